//! Exit codes, JSON, time-outs and output, through the binary.

use std::io::Read;
use std::process::{Command, Stdio};

use itertools::Itertools;
use serde_json::json;

use crate::process::{Folder, throng};

const FISCHER: &str = "case-studies/fischer.rha";
const BUGGY: &str = "case-studies/fischer-buggy.rha";

/// A quick property, and one that asks for a pigeonhole argument on many integers.
pub fn hard_model() -> String {
    let pigeons = (0..16).map(|k| format!("x{k}")).collect_vec();
    let holes = pigeons.iter().map(|pigeon| format!("1 <= {pigeon} <= 15"));
    let crowded = holes.chain(pigeons.iter().tuple_combinations().map(|(a, b)| format!("{a} != {b}"))).join(" and ");
    format!(
        "global {}: int  global bad: bool = false  transition t() {{ when {crowded}; bad := true }}
         property easy: x0 >= 0 or x0 < 0  property hard: not bad",
        pigeons.join(", ")
    )
}

#[test]
fn each_result_has_its_exit_code_and_its_json() {
    let cases: [(&[&str], i32); 17] = [
        (&["check", FISCHER], 0),
        (&["check", FISCHER, "--engine", "mbqi", "--property", "a"], 0),
        (&["prove", FISCHER], 0),
        (&["export", FISCHER], 0),
        (&["prove", BUGGY], 1),
        (&["search", BUGGY], 1),
        (&["check", "missing.rha"], 2),
        (&["check", "case-studies"], 2),
        (&["check", "Cargo.toml"], 2),
        (&["check", FISCHER, "--set", "A=5", "--set", "B=3"], 2),
        (&["check", FISCHER, "--set", "C=1"], 2),
        (&["check", FISCHER, "--set", "A=\"1\n"], 2),
        (&["check", FISCHER, "--property", "z"], 2),
        (&["search", FISCHER, "--set", "N=5", "--max-n", "2"], 2),
        (&["check", BUGGY], 3),
        (&["check", FISCHER, "--property", "f"], 3),
        (&["search", FISCHER], 4),
    ];
    for (arguments, exit) in cases {
        assert_eq!(throng(arguments).exit, exit, "{arguments:?}");
        let ran = throng(&[arguments, &["--json"]].concat());
        assert_eq!(
            (ran.exit, &ran.json()["version"], ran.json()["error"].is_object()),
            (exit, &json!(1), exit == 2),
            "{arguments:?}"
        );
    }
    for arguments in
        [&["check"][..], &["check", FISCHER, "--jobs", "0"], &["check", FISCHER, "--timeout", "nan"], &["chekc"]]
    {
        assert_eq!(throng(arguments).exit, 2, "{arguments:?}");
    }
}

#[test]
fn json_has_the_fixed_fields_and_exact_numbers() {
    let f = &throng(&["search", BUGGY, "--json"]).json()["properties"][5];
    assert_eq!(json!([f["name"], f["verdict"], f["trace"]["n"], f["trace"]["length"]]), json!(["f", "violated", 2, 8]));
    assert_eq!(f["cutoff"], json!({"e": 1, "k": 2, "n0": 8, "applies": true}));
    let (folder, huge) = (Folder::new(), format!("1{}", "0".repeat(30)));
    let model =
        folder.write("m.rha", &format!("global a: real = 1/3  global b: int = {huge}  property `say \"no\"`: a >\n b"));
    let property = &throng(&["check", &model, "--json"]).json()["properties"][0];
    assert_eq!(json!([property["name"], property["trace"]["initial"]]), json!(["say \"no\"", {"a": "1/3", "b": huge}]));
}

#[test]
fn an_error_in_a_file_of_queries_points_into_that_file() {
    let folder = Folder::new();
    let queries = folder.write("more.rha", "// ünïcödé\r\nproperty é: forall i: q[i] != crti\r\n");
    let error = &throng(&["check", FISCHER, "--queries", &queries, "--json"]).json()["error"];
    assert_eq!(
        json!([error["place"], error["help"]]),
        json!([{"file": queries, "line": 2, "column": 31}, "did you mean `crit`?"])
    );
}

#[test]
fn bytes_that_are_not_utf8_matter_only_outside_comments() {
    let folder = Folder::new();
    let check = |bytes: &[u8]| {
        std::fs::write(folder.path("m.rha"), bytes).unwrap();
        throng(&["check", &folder.path("m.rha")])
    };
    assert_eq!(check(b"// Za\xefdi\nproperty p: true").exit, 0);
    let ran = check(b"property caf\xe9: true");
    assert!(ran.exit == 2 && ran.err.contains("m.rha:1:") && ran.err.contains("not UTF-8"), "{}", ran.err);
}

#[test]
fn with_every_query_skipped_the_report_says_why() {
    let folder = Folder::new();
    let model = folder.write("m.xta", "process P() { state a; init a; } system P;");
    let ran = throng(&["check", &model, "--queries", &folder.write("m.q", "Pr[<=5](<> P.a)")]);
    assert!(ran.exit == 4 && ran.out.contains("1  unknown  it is skipped: "), "{}", ran.out);
}

#[test]
fn a_time_out_keeps_the_verdicts_so_far() {
    let folder = Folder::new();
    let model = folder.write("hard.rha", &hard_model());
    for command in ["check", "prove"] {
        let ran = throng(&[command, &model, "--json", "--timeout", "4"]);
        let properties = &ran.json()["properties"];
        assert_eq!(
            json!([ran.exit, properties[0]["verdict"], properties[1]["verdict"]]),
            json!([4, "proved", "unknown"])
        );
        assert!(properties[1]["reason"].as_str().unwrap().starts_with("the time limit was reached"));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut child = Command::new(env!("CARGO_BIN_EXE_throng"))
        .args(["check", BUGGY])
        .stdout(writer)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut complaints = String::new();
    child.stderr.take().unwrap().read_to_string(&mut complaints).unwrap();
    assert_eq!((child.wait().unwrap().code(), complaints.as_str()), (Some(3), ""));
}

#[test]
fn lemmas_are_saved_only_with_a_proof_and_a_failed_write_loses_no_verdict() {
    let folder = Folder::new();
    let saved = folder.write("lemmas.rha", "// worth keeping");
    assert_eq!(throng(&["prove", BUGGY, "--property", "f", "--lemmas", &saved]).exit, 1);
    assert_eq!(folder.read("lemmas.rha"), "// worth keeping");
    assert_eq!(throng(&["prove", FISCHER, "--property", "f", "--lemmas", &saved]).exit, 0);
    assert_eq!(throng(&["check", FISCHER, "--queries", &saved]).exit, 0);
    let ran = throng(&["prove", FISCHER, "--property", "f", "--lemmas", "/dev/full"]);
    assert!(ran.exit == 2 && ran.out.contains("lemma inferred_1") && ran.err.contains("cannot write"), "{}", ran.err);
}

#[test]
fn a_file_named_as_standard_output_is_added_to_the_report() {
    let folder = Folder::new();
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.args(["prove", FISCHER, "--property", "f", "--lemmas", "/dev/stdout"]);
    assert!(command.stdout(std::fs::File::create(folder.path("log")).unwrap()).status().unwrap().success());
    assert_eq!(folder.read("log").matches("lemma inferred_1").count(), 2);
}

#[test]
fn new_writes_a_model_that_is_proved_and_never_overwrites() {
    let folder = Folder::new();
    assert_eq!(throng(&["new", &folder.path("lock")]).exit, 0);
    let checked = throng(&["check", &folder.path("lock.rha")]);
    assert!(checked.exit == 0 && !checked.out.contains("warning"), "{}", checked.out);
    assert_eq!(throng(&["new", &folder.write("mine.rha", "mine")]).exit, 2);
    assert_eq!(folder.read("mine.rha"), "mine");
}

#[test]
fn version_names_z3_and_completions_know_the_commands() {
    assert!(throng(&["--version"]).out.contains(&format!("(Z3 {})", throng::z3_version())));
    assert!(throng(&["completions", "bash"]).out.contains("--max-n"));
}

#[test]
fn a_denied_warning_fails_what_would_have_passed() {
    let folder = Folder::new();
    let lock = include_str!("../fixtures/lock.rha");
    folder.write("clean.rha", lock);
    folder.write("dead.rha", &lock.replace("location busy", "location lost  location busy"));
    folder.write("false.rha", &format!("{}property p: false", folder.read("dead.rha")));
    for command in ["check", "prove"] {
        let options =
            ["dead.rha", "dead.rha --deny-warnings", "clean.rha --deny-warnings", "false.rha --deny-warnings"];
        assert_eq!(options.map(|options| folder.throng(&format!("{command} {options}")).exit), [0, 5, 0, 1]);
    }
    folder.write("b.toml", "job = [{ model = 'clean.rha' }, { model = 'dead.rha' }]");
    assert_eq!(folder.throng("batch b.toml").exit, 0);
    let ran = folder.throng("batch b.toml --deny-warnings --json --junit out.xml");
    let jobs = &ran.json()["jobs"];
    assert_eq!(json!([ran.exit, jobs[0]["status"], jobs[1]["status"]]), json!([1, "ok", "failed"]));
    assert_eq!(folder.read("out.xml").matches("<failure").count(), 1);
}
