//! Saved runs, `replay` and `simulate`.

use itertools::Itertools;
use serde_json::{Value, json};
use throng::runs::{Ruling, SavedRuns};
use throng::{Budget, Network, Source};

use crate::process::{Folder, Ran, throng};

const LOCK: &str = "tests/fixtures/lock.rha";
const FISCHER: &str = "case-studies/fischer-buggy.rha";
const SAVED: &str = include_str!("../fixtures/run-v1.json");
/// Has a choice, and a read through `none`.
const ARBITRARY: &str = "global sum: int = 0
    automaton process(i) {
        var next: index = none
        var v: int = 0
        initial location idle
        transition add: idle { choose d: int; when d > 0 and d < 3 and v[next[i]] = 7; sum := sum + d }
    }
    property small: sum < 2";

fn replay(model: &str, run: &str) -> Ran {
    throng(&["replay", model, &Folder::new().write("run.json", run)])
}

/// The JSON pointer of each string and number.
fn leaves(value: &Value, path: String) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, field)| leaves(field, format!("{path}/{key}"))).collect()
        }
        Value::Array(items) => {
            items.iter().zip(0..).flat_map(|(item, k)| leaves(item, format!("{path}/{k}"))).collect()
        }
        _ => vec![path],
    }
}

fn altered(value: &Value) -> Value {
    match value.as_str() {
        None => json!(value.as_u64().unwrap() + 1),
        Some("none") => json!("1"),
        Some(text) => {
            json!(text.parse::<i64>().map_or_else(
                |_| if text == "rem" { "test" } else { "rem" }.to_owned(),
                |number| (number + 1).to_string()
            ))
        }
    }
}

#[test]
fn a_run_with_any_one_value_altered_is_refused() {
    let folder = Folder::new();
    for (model, property) in [(FISCHER, "f"), (&folder.write("arbitrary.rha", ARBITRARY), "small")] {
        throng(&["search", model, "--property", property, "--save-run", &folder.path("run.json")]);
        let (network, saved) =
            (Network::load(model).unwrap(), serde_json::from_str::<Value>(&folder.read("run.json")).unwrap());
        let ruling = |document: &Value| {
            let runs = SavedRuns::from_source(&Source::new("run.json", &document.to_string())).unwrap();
            runs.replay(&network, &Budget::default()).unwrap().runs.remove(0).ruling
        };
        assert!(matches!(ruling(&saved), Ruling::Replays { broken: Some(_) }));
        let paths = leaves(&saved["runs"], "/runs".to_owned());
        assert!(paths.len() > 10);
        for path in paths {
            let mut changed = saved.clone();
            *changed.pointer_mut(&path).unwrap() = altered(saved.pointer(&path).unwrap());
            assert!(matches!(ruling(&changed), Ruling::Refused(_)), "{path}");
        }
    }
}

#[test]
fn a_refusal_names_the_step_and_the_cause() {
    assert_eq!(replay(LOCK, SAVED).out, "The run (N = 2, 3 steps) replays.\n");
    for (old, new, message) in [
        (
            r#""owner": "2""#,
            r#""owner": "1""#,
            "at step 3 (process 2: enter):\n  the run has `owner` = 1, but the model gives 2",
        ),
        (
            r#""x[2]": "3/2""#,
            r#""x[2]": "2""#,
            "after step 1 (wait 3/2):\n  the run has `x[2]` = 2, but the model gives 3/2",
        ),
        (r#", "x[2]": "0" } }"#, "} }", "the run has `x[2]` = 3/2, but the model gives 0"),
        (r#""hold": "3/2""#, r#""hold": "2""#, "at step 2 (process 1: leave):\n  this does not hold: `x[i] >= hold`"),
        (r#""hold": "3/2""#, r#""hold": "1""#, "it breaks the invariant `x[i] <= hold`"),
        (r#""hold": "3/2""#, "", "gives `hold` no value"),
        (r#""delay": "3/2""#, r#""delay": "-1""#, "backwards"),
        (r#""owner": "2""#, r#""owner": "3""#, "outside its type"),
        (r#""owner": "2""#, r#""ownr": "2""#, "no variable `ownr`"),
        ("leave", "quit", "no transition `quit`"),
        ("[2], ", "[18446744073709551615], ", "movers do not fit"),
        (r#""n": 2"#, r#""n": 4000000000000"#, "from 1 to 256 processes"),
        (r#""length": 3"#, r#""length": 4"#, "`length` is 4"),
        (r#""trace""#, r#""property": "mutex", "trace""#, "at the end:\n  the model allows the run, but `mutex` holds"),
    ] {
        let ran = replay(LOCK, &SAVED.replacen(old, new, 1));
        assert!(ran.exit == 1 && ran.out.contains(message), "{new}: {}{}", ran.out, ran.err);
    }
}

#[test]
fn a_changed_model_says_where_it_stops_allowing_the_run() {
    let found = throng(&["search", "case-studies/sats-no-guard.rha", "--property", "C", "--json"]).out;
    assert_eq!(replay("case-studies/sats-no-guard.rha", &found).exit, 0);
    let ran = replay("case-studies/sats.rha", &found);
    assert!(ran.exit == 1 && ran.out.contains("refused at step 3 (process 2: approach)"), "{}", ran.out);
    let with_hold = |value| throng(&["replay", LOCK, "tests/fixtures/run-v1.json", "--set", value]).exit;
    assert_eq!(["hold=1.5", "hold=2"].map(with_hold), [0, 1]);
}

#[test]
fn an_unreadable_file_is_bad_input() {
    for (text, message) in [
        (r#"{"version": 2, "runs": "something new"}"#, "format version 2"),
        (r#"{"version": 1, "runs": []}"#, "holds no run"),
        (&SAVED[..200], "run.json:9:"),
        (&SAVED.replace("\"length\"", "\"lenght\""), "unknown field `lenght`"),
        ("", "not a saved run"),
    ] {
        let ran = replay(LOCK, text);
        assert!(ran.exit == 2 && ran.err.contains(message), "{}", ran.err);
    }
}

#[test]
fn a_simulation_follows_its_seed_and_replays() {
    let folder = Folder::new();
    let simulate = |model, seed| {
        throng(&[
            "simulate",
            model,
            "--n",
            "4",
            "--steps",
            "12",
            "--seed",
            seed,
            "--json",
            "--save-run",
            &folder.path("run.json"),
        ])
    };
    for model in ["case-studies/fischer.rha", "case-studies/sats.rha"] {
        let [first, other, again] = ["1", "2", "1"].map(|seed| simulate(model, seed));
        let trace = &first.json()["trace"];
        assert!(*trace == again.json()["trace"] && *trace != other.json()["trace"]);
        assert_eq!([&trace["n"], &trace["length"]], [4, 12]);
        let is_delay = |step: &Value| step.get("delay").is_some();
        assert!(!trace["steps"].as_array().unwrap().iter().tuple_windows().any(|(a, b)| is_delay(a) && is_delay(b)));
        assert!(first.exit == 0 && !first.out.contains("proved"));
        assert_eq!([replay(model, &first.out).exit, replay(model, &folder.read("run.json")).exit], [0, 0]);
    }
}

#[test]
fn a_simulation_stops_at_a_violation_or_a_dead_end() {
    let folder = Folder::new();
    let model = folder.write(
        "count.rha",
        "global c: int = 0  transition up { when c < 5; c := c + 1 }  property p: c < 3  property r: true",
    );
    let ran = throng(&["simulate", &model, "--json"]);
    assert_eq!((ran.exit, &ran.json()["properties"][0]["trace"]["length"]), (1, &json!(3)));
    assert_eq!(replay(&model, &ran.out).exit, 0);
    let ran = throng(&["simulate", &model, "--property", "r"]);
    assert!(ran.exit == 0 && ran.out.contains("5 steps, from seed 0; then no enabled transition"), "{}", ran.out);
    for refused in [&["--n", "0"][..], &["--n", "100000"], &["--steps", "1000000000"], &["--set", "N=2", "--n", "3"]] {
        assert_eq!(throng(&[&["simulate", &model], refused].concat()).exit, 2, "{refused:?}");
    }
}
