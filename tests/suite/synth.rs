//! `synth`: its conditions, and that fixed values on each side of them agree.

use std::time::Duration;

use serde_json::json;
use throng::synth::{Synthesis, synth};
use throng::{Budget, Changes, Network, ProveOptions, SearchOptions, Source, Verdict};

use crate::library::without_lemmas;
use crate::process::{Folder, throng};

fn case_study(name: &str) -> String {
    std::fs::read_to_string(format!("case-studies/{name}.rha")).unwrap()
}

fn without_timing(name: &str) -> String {
    let text = case_study(name);
    assert!(text.contains("assume timing:"));
    text.replace("assume timing:", "//")
}

fn budget() -> Budget {
    Budget::default().with_timeout(Duration::from_secs(300))
}

fn solve(text: &str, parameters: &str) -> Synthesis {
    synth(&Network::parse(text).unwrap(), &parameters.split(',').collect::<Vec<_>>(), &budget()).unwrap()
}

#[track_caller]
fn assert_exactly(text: &str, parameters: &str, condition: &str) {
    let synthesis = solve(text, parameters);
    assert_eq!((synthesis.condition.as_deref(), synthesis.exact), (Some(condition), true), "{synthesis:?}");
}

/// With values such as `A=1,B=2`, `prove` and `search` must both agree with `safe`.
#[track_caller]
fn assert_fixed(text: &str, values: &str, safe: bool) {
    let pairs = values.split(',').map(|pair| pair.split_once('=').unwrap());
    let changes =
        Changes { values: pairs.map(|(name, value)| (name.into(), value.into())).collect(), ..Changes::default() };
    let network = Network::from_source(&Source::new("model.rha", &without_lemmas(text)), &changes).unwrap();
    let proved = throng::prove(&network, &ProveOptions::default(), &budget()).unwrap().summary();
    let searched = throng::search(&network, &SearchOptions { max_n: Some(3), depth: 8 }, &budget()).unwrap().summary();
    let expected = if safe { (Verdict::Proved, Verdict::Unknown) } else { (Verdict::Violated, Verdict::Violated) };
    assert_eq!((proved, searched), expected, "{values}");
}

#[test]
fn fischer_needs_to_wait_longer_than_it_takes_to_write() {
    for name in ["fischer", "fischer-classic"] {
        let text = without_timing(name);
        assert_exactly(&text, "A,B", "A < B");
        for (values, safe) in [("A=1,B=5", true), ("A=2,B=2.001", true), ("A=2,B=2", false), ("A=3,B=2", false)] {
            assert_fixed(&text, values, safe);
        }
    }
}

#[test]
fn drifting_clocks_need_a_margin_that_is_a_product() {
    let text = without_lemmas(&without_timing("fischer-drift-symbolic"));
    assert_exactly(&text, "A,B,rho", "A * (1 + rho) < B * (1 - rho)");
    for (values, safe) in [("A=1,B=3.001,rho=0.5", true), ("A=1,B=3,rho=0.5", false)] {
        assert_fixed(&text, values, safe);
    }
}

#[test]
fn sats_has_a_least_head_start() {
    let text = case_study("sats-separation");
    assert_exactly(&without_lemmas(&text), "G", "G >= 49/4");
    assert_exactly(&text, "G", "G >= 49/4");
    for (values, safe) in [("G=20", true), ("G=49/4", true), ("G=12.249", false)] {
        assert_fixed(&text, values, safe);
    }
}

#[test]
fn conditions_are_short_and_leave_out_the_assumptions() {
    let table = [
        ("param P: real = 1 property p: P < 2 or P = 2", "P", "P <= 2"),
        ("param P: real property p: P < 1 or P > 3", "P", "P < 1 or P > 3"),
        ("param P: real assume P > 0 property p: P > -1 and P < 3", "P", "P < 3"),
        ("param P: posreal property p: P > -1", "P", "true"),
        ("param P, Q: int property p: P != 3 and P < Q", "P,Q", "P != 3 and P < Q"),
        ("param P: real = 1 param D: real = 2 * P + 1 property p: D <= 6", "P", "P <= 5/2"),
        ("param b: bool = true param P: real property p: b or P > 0", "b", "b"),
        ("enum Mode { off, slow, fast } param m: Mode = off property p: m != fast", "m", "m != fast"),
    ];
    for (text, parameters, condition) in table {
        assert_exactly(text, parameters, condition);
    }
}

#[test]
fn a_bug_that_needs_many_processes_narrows_the_condition() {
    let text = "param K: nat = 2 global c: int = 0
        automaton a(i) { initial location out location inside
            transition out -> inside { when c < K; c := c + 1 } transition inside -> out { c := c - 1 } }
        property p: c <= 3";
    assert_exactly(text, "K", "K <= 3");
}

#[test]
fn the_condition_holds_for_every_value_of_the_other_parameters() {
    let text = without_timing("fischer-classic");
    assert_exactly(&format!("{text}\nassume A <= 3"), "B", "B > 3");
    let synthesis = solve(&text, "B");
    assert_eq!((synthesis.verdict, synthesis.condition.as_deref()), (Verdict::Violated, Some("false")));
    assert!(synthesis.notes[0].text.contains("every allowed value of `A`"));
}

#[test]
fn lemmas_and_queries_are_not_goals_and_values_with_no_start_are_named() {
    let synthesis = solve(
        "param P: real = 1
         automaton a(i) { var x: clock = 0 initial location l { invariant x[i] <= P } }
         lemma tight: forall i: x[i] <= 1 lemma inverse: 1 / P >= 0 reachable far: exists i: x[i] > 2
         property p: forall i: x[i] < 5",
        "P",
    );
    assert_eq!((synthesis.condition.as_deref(), synthesis.exact), (Some("P < 5"), true));
    assert!(synthesis.notes[0].text.contains("`inverse` is left out"));
    assert!(synthesis.warnings[0].text.contains("where `P < 0`"));
}

#[test]
fn a_border_that_keeps_moving_gives_a_sufficient_condition() {
    let synthesis =
        solve("param P: real = 2 global x: real = 0 transition t { x := (x + 1) / 2 } property p: x < P", "P");
    assert_eq!((synthesis.condition.as_deref(), synthesis.exact), (Some("P >= 1"), false));
    assert!(synthesis.known_unsafe.starts_with("P <= ") && synthesis.reason.is_some());
}

const EVEN_IS_BAD: &str =
    "global bad: bool = false transition t { choose k: int; when 2 * k = P; bad := true } property p: not bad";

#[test]
fn divisibility_is_never_rounded_into_an_exact_answer() {
    let unbounded = solve(&format!("param P: int = 1 {EVEN_IS_BAD}"), "P");
    assert_eq!((unbounded.verdict, unbounded.exact), (Verdict::Proved, false), "{unbounded:?}");
    assert_exactly(&format!("param P: int assume 0 <= P and P <= 2 {EVEN_IS_BAD}"), "P", "P = 1");
}

#[test]
fn the_command_gives_json_and_an_exit_code_for_each_answer() {
    let folder = Folder::new();
    let run = |text: &str, names: &str| {
        let ran = throng(&["synth", &folder.write("model.rha", text), "--for", names, "--json"]);
        json!([ran.exit, ran.json()["condition"], ran.json()["exact"]])
    };
    assert_eq!(run(&without_timing("fischer"), "A, B"), json!([0, "A < B", true]));
    assert_eq!(run(&case_study("fischer"), "A,B"), json!([0, "true", true]));
    assert_eq!(run("param P: real property p: P < 0 and P > 0", "P"), json!([1, "false", true]));
    assert_eq!(run(&format!("param P: int {EVEN_IS_BAD}"), "P"), json!([4, null, false]));
}

#[test]
fn bad_requests_are_explained() {
    let (folder, sats) = (Folder::new(), "case-studies/sats-separation.rha");
    let quotient = folder.write("quotient.rha", "param P, Q: real = 2 property p: P / Q > 0");
    let array = folder.write("array.rha", "param P[i]: real property p: forall i: P[i] > 0");
    let table = [
        (sats, "vmn", "did you mean `vmin`?"),
        (sats, "N", "holds for every N"),
        (sats, "G,", "name of a parameter is missing"),
        (&quotient, "P,Q", "`Q` cannot be freed"),
        (&array, "P", "only a single number"),
        ("case-studies/barrier.rha", "P", "has no parameters"),
    ];
    for (model, names, message) in table {
        let ran = throng(&["synth", model, "--for", names]);
        assert!(ran.exit == 2 && ran.err.contains(message), "{names}: {}", ran.err);
    }
}
