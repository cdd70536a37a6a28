//! `batch`.

use itertools::Itertools;
use serde_json::{Value, json};
use throng::Budget;
use throng::batch::{Batch, BatchOptions, Status};

use crate::process::{Folder, Ran, throng};

const LOCK: &str = include_str!("../fixtures/lock.rha");

fn batch(config: &str, options: &[&str]) -> Ran {
    let folder = Folder::new();
    folder.write("models/lock.rha", LOCK);
    folder.write("models/broken.rha", "property p: (");
    throng(&[&["batch", &folder.write("models/jobs.toml", config)], options].concat())
}

fn of_jobs(ran: &Ran, field: &str) -> Value {
    ran.json()["jobs"].as_array().unwrap().iter().map(|job| job[field].clone()).collect()
}

#[test]
fn the_published_table_comes_out_with_both_engines() {
    let published = ["++++", "++--", "++++", "++--", "++++++", "+++---"];
    for engine in ["auto", "mbqi"] {
        let ran = throng(&["batch", "case-studies/published.toml", "--json", "--engine", engine]);
        let jobs = of_jobs(&ran, "properties");
        let jobs = jobs.as_array().unwrap().iter().map(|job| job.as_array().unwrap()).collect_vec();
        let sign = |property: &Value| if property["verdict"] == "proved" { '+' } else { '-' };
        assert_eq!(jobs.iter().map(|job| job.iter().map(sign).join("")).collect_vec(), published);
        let cutoffs = [0, 2, 4].map(|k| jobs[k].iter().map(|property| &property["cutoff"]["n0"]).join(" "));
        assert_eq!(cutoffs, ["9 12 12 12", "9 12 12 12", "8 6 6 8 8 8"]);
        assert_eq!((ran.exit, jobs[0][0]["instantiations"].is_u64()), (0, engine == "mbqi"));
    }
}

#[test]
fn the_real_bugs_have_their_known_lengths() {
    let ran = throng(&["batch", "case-studies/bugs.toml"]);
    assert!(ran.out.contains("violated: d (N = 2, 5 steps), e (N = 2, 6 steps), f (N = 2, 8 steps)"), "{}", ran.out);
    assert!(ran.out.contains("violated: C (N = 2, 3 steps), D (N = 2, 4 steps)"));
    assert_eq!(ran.exit, 0);
}

#[test]
fn a_file_of_version_1_runs_the_same_on_any_number_of_threads() {
    let [one, eight] = ["1", "8"].map(|jobs| throng(&["batch", "tests/fixtures/batch-v1.toml", "--jobs", jobs]));
    let untimed = |ran: &Ran| ran.out.rsplit_once('(').unwrap().0.to_owned();
    assert_eq!((one.exit, untimed(&one)), (0, untimed(&eight)), "{}{}", one.out, one.err);
    assert!(one.out.contains("5 jobs, 5 as expected: 5 proved for every N, 1 not-inductive, 1 violated"));
}

#[test]
fn a_fault_in_the_file_is_located() {
    for (last_line, message) in [
        ("modle = 'x'", "unknown field `modle`"),
        ("expect.mutex = 'safe'", "unknown variant `safe`"),
        ("expect.mutex = { verdict = 'violated', steps = 2 }", "unknown field `steps`"),
        ("expect.mutex = { verdict = 'proved', n = 2 }", "describe a run"),
        ("expect.mutex = true", "expected a verdict"),
        ("command = 'verify'", "unknown variant `verify`"),
        ("engine = 'pdr'", "no engine `pdr`"),
        ("depth = 3", "does not apply"),
        ("timeout = 0", "positive number"),
        ("timeout = nan", "positive number"),
        ("properties = []", "names no property"),
        ("set.hold = [1]", "expected a number"),
        ("name = ", "string"),
    ] {
        let ran = batch(&format!("\u{feff}[[job]] # é\r\nmodel = 'lock.rha'\r\n{last_line}\r\n"), &[]);
        assert!(ran.exit == 2 && ran.err.contains("jobs.toml:3:") && ran.err.contains(message), "{}", ran.err);
    }
    for (config, message) in [
        ("version = 2\nnovelty = 1", "version 1, not 2"),
        ("", "has no jobs"),
        ("[[job]]\nmodel = 'lock.rha'\n[[job]]\nmodel = 'lock.rha'", "already a job named"),
    ] {
        let ran = batch(config, &[]);
        assert!(ran.exit == 2 && ran.err.contains(message), "{}", ran.err);
    }
}

const MIXED: &str = "job = [
    { model = 'missing.rha' },
    { model = 'broken.rha' },
    { name = 'typo', model = 'lock.rha', expect.mutx = 'proved' },
    { name = 'guard', model = 'lock.rha', guards.entre = 'true' },
    { name = 'empty', model = 'lock.rha', set.hold = -1 },
    { name = 'unexpected', model = 'lock.rha', guards.enter = 'true', expect.owned = 'not-inductive' },
    { name = 'length', model = 'lock.rha', guards.enter = 'true', command = 'search', properties = ['mutex'], \
      expect.mutex = { verdict = 'violated', length = 3 } },
    { name = \"</script><b>\\u0001\\\"&\", model = 'lock.rha' },
]";

#[test]
fn a_bad_job_loses_no_other_result() {
    let ran = batch(MIXED, &["--json"]);
    let statuses = json!(["error", "error", "error", "error", "error", "failed", "failed", "ok"]);
    assert_eq!((ran.exit, of_jobs(&ran, "status")), (1, statuses));
    let errors = of_jobs(&ran, "error");
    assert_eq!([0, 1, 2, 3].map(|k| errors[k]["place"]["line"].clone()), [2, 1, 4, 5]);
    assert_eq!([&errors[2]["help"], &errors[3]["help"]], ["did you mean `mutex`?", "did you mean `enter`?"]);
    let text = batch(MIXED, &[]).out;
    assert!(text.contains("`mutex` should be proved, but is not-inductive"));
    assert!(text.contains("`mutex` should be violated in 3 steps, but is violated in 2 steps with N = 2"));
}

#[test]
fn junit_counts_each_case_and_keeps_names_as_text() {
    let folder = Folder::new();
    batch(MIXED, &["--junit", &folder.path("out.xml")]);
    let xml = folder.read("out.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let suites = document.descendants().filter(|node| node.has_tag_name("testsuite")).collect_vec();
    for (attribute, element, total) in [("tests", "testcase", 10), ("errors", "error", 5), ("failures", "failure", 2)] {
        let stated: usize =
            suites.iter().map(|suite| suite.attribute(attribute).unwrap().parse::<usize>().unwrap()).sum();
        assert_eq!((stated, document.descendants().filter(|node| node.has_tag_name(element)).count()), (total, total));
    }
    assert_eq!(suites[7].attribute("name"), Some("</script><b>\u{fffd}\"&"));
}

#[test]
fn shards_share_out_the_jobs() {
    let config = (1..=5).map(|k| format!("[[job]]\nname = '{k}'\nmodel = 'lock.rha'\n")).join("");
    let names = |shard| of_jobs(&batch(&config, &["--json", "--shard", shard]), "name");
    assert_eq!(["1/2", "2/2", "6/6"].map(names), [json!(["1", "3", "5"]), json!(["2", "4"]), json!([])]);
    assert_eq!(["0/2", "3/2", "1", "1/0"].map(|shard| batch(&config, &["--shard", shard]).exit), [2; 4]);
}

#[test]
fn an_interrupt_keeps_what_was_decided() {
    let (batch, budget) = (Batch::load("case-studies/published.toml").unwrap(), Budget::default().with_jobs(1));
    let results = batch.run(&BatchOptions::default(), &budget, |_| budget.cancel());
    let statuses = results.jobs.iter().map(|job| job.status).dedup_with_count().collect_vec();
    assert_eq!(statuses, [(1, Status::Ok), (5, Status::Unfinished)]);
    assert!(!results.as_expected() && throng::report::junit(&results).contains("<skipped"));
}

#[test]
fn a_job_that_runs_out_of_time_fails_alone() {
    let ran =
        batch("job = [{ name = 'hasty', model = 'lock.rha', timeout = 1e-9 }, { model = 'lock.rha' }]", &["--json"]);
    assert_eq!(of_jobs(&ran, "status"), json!(["failed", "ok"]));
    assert_eq!(ran.json()["jobs"][0]["properties"][0]["verdict"], "unknown");
}

#[test]
fn a_query_with_no_expectation_must_be_reached() {
    let job = |name: &str, goal: &str, expect: &str| {
        let inline = format!("property p: forall i: x[i] >= 0  reachable r: exists i: {goal}");
        format!("[[job]]\nname = '{name}'\nmodel = 'lock.rha'\ninline = '{inline}'\n{expect}\n")
    };
    let jobs =
        [job("a", "q[i] = idle", ""), job("b", "x[i] < 0", ""), job("c", "x[i] < 0", "expect.r = 'unreachable'")];
    assert_eq!(of_jobs(&batch(&jobs.concat(), &["--json"]), "status"), json!(["ok", "failed", "ok"]));
}

#[test]
fn a_space_that_cannot_be_seen_is_named() {
    let ran = batch("version = 1\u{a0}\n[[job]]\nmodel = 'lock.rha'", &[]);
    assert!(ran.exit == 2 && ran.err.contains("no-break space"), "{}", ran.err);
}
