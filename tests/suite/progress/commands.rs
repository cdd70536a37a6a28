//! Claims about progress in `check`, `search`, `batch`, `mutate`, `synth` and the exports.

use throng::Verdict;
use throng::synth::synth;

use super::{FISCHER, budget, network};
use crate::process::Folder;

const CLAIMS: &str = "property moves: not deadlock
property soon: forall i: q[i] = req leadsto q[i] = wait within A
property at_last: forall i: q[i] = req leadsto q[i] = wait
";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("m.rha", &format!("{FISCHER}{CLAIMS}"));
    folder
}

#[test]
fn check_repeats_the_proofs_with_the_lemmas_that_prove_found() {
    let folder = folder();
    let bare = folder.throng("check m.rha --json").json();
    let verdicts = [0, 1, 2].map(|k| bare["properties"][k]["verdict"].as_str().unwrap().to_owned());
    assert_eq!(verdicts, ["proved", "not-inductive", "unknown"]);
    assert_eq!(bare["properties"][2]["code"], "no-bound");

    assert_eq!(folder.throng("prove m.rha --lemmas lemmas.rha").exit, 0);
    for options in ["", "--property at_last", "--property soon --jobs 1"] {
        let checked = folder.throng(&format!("check m.rha --queries lemmas.rha {options}"));
        assert_eq!(checked.exit, 0, "{}{}", checked.out, checked.err);
    }
}

#[test]
fn search_proves_nothing() {
    let outcome = throng::search(
        &network(&format!("{FISCHER}{CLAIMS}")),
        &throng::SearchOptions { max_n: Some(1), depth: 4 },
        &budget(),
    );
    assert!(outcome.unwrap().properties.iter().all(|entry| entry.finding.verdict() == Verdict::Unknown));
}

#[test]
fn mutate_catches_slips_that_only_progress_shows() {
    let folder = Folder::new();
    let model = "automaton m {
        var x: clock = 0
        initial location a { invariant x <= 2 }
        location b
        transition a -> b { when x >= 2 }
        transition b -> a { x := 0 }
    }
    property moves: not deadlock
    property soon: q[m] = a leadsto q[m] = b within 2";
    folder.write("m.rha", model);
    let report = folder.throng("mutate m.rha --prove --json").json();
    let catchers: Vec<_> =
        report["variants"].as_array().unwrap().iter().filter_map(|it| it["property"].as_str()).collect();
    assert!(catchers.contains(&"moves") && catchers.contains(&"soon"), "{report}");
}

#[test]
fn horn_clauses_state_what_is_an_invariant_and_refuse_the_rest() {
    let folder = folder();
    let refused = folder.throng("export m.rha --format horn");
    assert!(refused.exit == 2 && refused.err.contains("cannot state `at_last`"), "{}", refused.err);
    let written = folder.throng("export m.rha --format horn --property moves --property soon");
    assert!(written.out.contains("property moves") && written.out.contains("property soon"), "{}", written.err);
}

#[test]
fn synth_finds_the_response_time_in_the_other_parameters() {
    let model = format!("{FISCHER}param W: real\nproperty p: forall i: q[i] = req leadsto q[i] = wait within W");
    let found = synth(&network(&model), &["W"], &budget()).unwrap();
    assert_eq!((found.condition.as_deref(), found.exact), (Some("W >= A"), true));
}

#[test]
fn synth_finds_a_response_time_that_grows_with_the_size() {
    let model = |limit: &str| {
        format!(
            "param W: real
            automaton m {{ var x: clock = 0 initial location a {{ invariant x <= {limit} }} location b transition a -> b }}
            property p: q[m] = a leadsto q[m] = b within W"
        )
    };
    let found = synth(&network(&model("3 * N + 1")), &["W"], &budget()).unwrap();
    assert_eq!((found.condition.as_deref(), found.exact), (Some("W >= 3 * N + 1"), false));
    // The line through the first two sizes is proved, but is not the least.
    let found = synth(&network(&model("(if N = 1 then 2 else 5)")), &["W"], &budget()).unwrap();
    assert_eq!((found.condition.as_deref(), found.exact), (Some("W >= 5"), true));
}

#[test]
fn synth_rules_out_values_that_are_stuck_or_wait_for_ever() {
    let model = |claim: &str| {
        format!(
            "param L: real
            automaton m {{
                var x: clock = 0
                initial location a {{ invariant x <= 3 or L > 7 }}
                location b
                transition a -> b {{ when x >= L }}
            }}
            property p: {claim}"
        )
    };
    for (claim, condition) in [("not timelock", "L <= 3 or L > 7"), ("q[m] = a leadsto q[m] = b", "L <= 7")] {
        let found = synth(&network(&model(claim)), &["L"], &budget()).unwrap();
        assert_eq!((found.condition.as_deref(), found.exact), (Some(condition), true));
    }
}
