//! The commands on `.gram` files.

use serde_json::{Value, json};

const RING: &str = "case-studies/grammars/token-ring.gram";

/// The exit code, and the JSON document.
fn throng(arguments: &[&str]) -> (i32, Value) {
    let output = assert_cmd::cargo::cargo_bin_cmd!("throng").args(arguments).arg("--json").output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

fn verdicts(document: &Value) -> Value {
    document["properties"].as_array().unwrap().iter().map(|query| json!([query["name"], query["verdict"]])).collect()
}

#[test]
fn queries_are_properties_in_file_order() {
    for command in ["prove", "check"] {
        let (exit, document) = throng(&[command, RING]);
        assert_eq!((exit, verdicts(&document)), (1, json!([["1", "proved"], ["2", "proved"], ["3", "violated"]])));
        let trace = &document["properties"][2]["trace"];
        assert_eq!([&trace["n"], &trace["length"]], [3, 6]);
        assert_eq!(trace["instance"]["processes"], json!(["hasty", "station", "station"]));
        let (exit, document) = throng(&[command, RING, "--property", "2", "--jobs", "1"]);
        assert_eq!((exit, verdicts(&document)), (0, json!([["2", "proved"]])));
    }
}

#[test]
fn search_takes_its_bounds() {
    let exit = |bounds: &[&str]| throng(&[&["search", RING], bounds].concat()).0;
    assert_eq!([exit(&["--max-n", "3"]), exit(&["--max-n", "2"]), exit(&["--max-n", "3", "--depth", "5"])], [1, 4, 4]);
}

#[test]
fn pnml_is_for_grammars_and_rha_is_not() {
    let (exit, document) = throng(&["export", RING, "--format", "pnml"]);
    let nets = roxmltree::Document::parse(document["text"].as_str().unwrap()).unwrap();
    assert_eq!((exit, nets.descendants().filter(|node| node.has_tag_name("net")).count()), (0, 6));
    let refusals = [
        (["export", RING, "--format", "rha"], "holds grammars"),
        (["export", "case-studies/tank.rha", "--format", "pnml"], "only a .gram"),
    ];
    for (arguments, expected) in refusals {
        let (exit, document) = throng(&arguments);
        assert_eq!(exit, 2);
        assert!(document["error"]["message"].as_str().unwrap().contains(expected), "{document}");
    }
}

#[test]
fn a_batch_job_may_be_a_grammar() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(RING, folder.path().join("ring.gram")).unwrap();
    let batch = |length: usize| {
        let (path, expected) =
            (folder.path().join("jobs.toml"), format!(r#"{{ verdict = "violated", length = {length} }}"#));
        let jobs = format!(
            r#"version = 1
            [[job]]
            name = "all"
            model = "ring.gram"
            expect.3 = {expected}
            [[job]]
            name = "shallow"
            model = "ring.gram"
            command = "search"
            properties = ["3"]
            depth = 5
            expect.3 = "unknown"
            "#
        );
        std::fs::write(&path, jobs).unwrap();
        throng(&["batch", path.to_str().unwrap()])
    };
    let (exit, document) = batch(6);
    assert_eq!((exit, verdicts(&document["jobs"][1])), (0, json!([["3", "unknown"]])));
    assert_eq!(batch(5).0, 1);
}

#[test]
fn a_saved_run_replays_until_the_fault_is_mended() {
    let folder = tempfile::tempdir().unwrap();
    let [run, mended] = ["run.json", "mended.gram"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    assert_eq!(throng(&["prove", RING, "--save-run", &run]).0, 1);
    let (exit, document) = throng(&["replay", RING, &run]);
    assert_eq!((exit, &document["runs"][0]["result"]), (0, &json!("replays")));
    let text = std::fs::read_to_string(RING).unwrap().replace("[time_out] -> (holding)", "[time_out] -> (watching)");
    std::fs::write(&mended, text).unwrap();
    let (exit, document) = throng(&["replay", &mended, &run]);
    let reason = json!("`hasty[1]` has no edge `(watching) -> [time_out] -> (holding)`");
    assert_eq!((exit, &document["runs"][0]["reason"]), (1, &reason));
}
