//! `leadsto`, with and without a bound: each proof beside a near miss.

use throng::Outcome;
use throng::report::text;
use throng::runs::SavedRuns;
use throng::trace::Tail;

use super::{FISCHER, assert_decided, budget, network, prove};

fn tail(outcome: &Outcome, position: usize) -> Tail {
    outcome.properties[position].finding.trace().unwrap().ending.unwrap().tail
}

#[test]
fn fischer_writes_in_time_and_may_never_enter() {
    let outcome = assert_decided(
        FISCHER,
        &[
            ("forall i: q[i] = req leadsto q[i] = wait within A", true),
            ("forall i: q[i] = req leadsto q[i] = wait within A - 1/1000", false),
            ("forall i: q[i] = req leadsto q[i] = wait", true),
            ("forall i: q[i] = req leadsto q[i] = cs", false),
            // Neither is the wait of the first.
            ("forall i: q[i] = idle leadsto q[i] = wait", false),
            ("forall i, j: q[i] = req leadsto q[j] = wait", false),
        ],
    );
    assert_eq!([tail(&outcome, 1), tail(&outcome, 3)], [Tail::Overdue, Tail::Waits]);
    assert!(outcome.warnings.is_empty(), "{}", text(&outcome));
    // A run is one of the model as it is written.
    let json = throng::report::json(&outcome.properties[1].finding.trace());
    assert!(!json.contains("pending") && !json.contains("wait for"), "{json}");
}

#[test]
fn a_premise_and_a_response_are_watched_inside_delays() {
    assert_decided(
        "global x: clock = 0",
        &[
            ("x = 1 leadsto x >= 3 within 2", true),
            // It first holds when more than 2 has passed.
            ("x = 1 leadsto x > 3 within 2", false),
            ("x = 1 leadsto x = 2 within 1", true),
            ("x = 3 leadsto x = 2 within 100", false),
            ("x <= 2 leadsto x = 2", true),
            ("x <= 3 leadsto x = 2", false),
            ("x = 1 leadsto x >= 1 within -1", true),
            ("x = 1 leadsto x > 1 within 0", false),
        ],
    );
}

#[test]
fn a_wait_outlasts_its_premise_and_a_response_need_not_last() {
    let model = "automaton m {
        var x: clock = 0
        initial urgent location asked
        location busy { invariant x <= 2 }
        urgent location answered
        location done
        transition asked -> busy
        transition busy -> answered
        transition answered -> done
    }";
    assert_decided(
        model,
        &[
            ("q[m] = asked leadsto q[m] = answered within 2", true),
            ("q[m] = asked leadsto q[m] = answered within 1", false),
            ("q[m] = done leadsto q[m] = answered", false),
        ],
    );
}

#[test]
fn the_processes_of_a_claim_need_not_differ_and_may_set_its_bound() {
    let model = "automaton p(i) {
        const limit: posreal
        var x: clock = 0
        initial location a { invariant x <= limit }
        location b
        transition a -> b
    }";
    assert_decided(
        model,
        &[
            ("forall i: q[i] = a leadsto q[i] = b within limit[i]", true),
            ("forall i, j: q[i] = a leadsto q[i] = b within limit[j]", false),
            ("forall i, j: q[i] = a and i = j leadsto false within limit[j]", false),
            ("forall i, j != i: q[i] = a leadsto q[i] = b or i = j within limit[i]", true),
        ],
    );
}

/// `m` goes round, one turn for each unit of time, and may leave only if `exit` holds.
fn roundabout(invariant: &str, turn: &str) -> String {
    format!(
        "global x, age: clock = 0
        global turns: int = 0
        automaton m {{
            initial location round {{ invariant x <= 1 and {invariant} }}
            location out
            transition turn: round {{ when x = 1; x := 0; {turn} }}
            transition round -> out
        }}"
    )
}

#[test]
fn a_loop_counts_only_if_nothing_can_tell_its_rounds_apart() {
    let claim = "q[m] = round leadsto q[m] = out";
    for (invariant, turn, holds) in [
        ("true", "", false),
        ("age <= 20", "", true),
        ("true", "when age >= 1", false),
        ("true", "when age <= 20", true),
        ("true", "turns := turns + 1", false),
        ("true", "when turns < 5; turns := turns + 1", true),
    ] {
        let outcome = assert_decided(&roundabout(invariant, turn), &[(claim, holds)]);
        assert!(holds || matches!(tail(&outcome, 0), Tail::Loop { .. }), "{}", text(&outcome));
    }
}

#[test]
fn only_runs_in_which_time_diverges_count() {
    let model = "automaton m {
        var x: clock = 0
        initial location busy { invariant x <= 1 }
        location done
        transition spin: busy
        transition busy -> done { when x >= 1 }
    }";
    let claim = "q[m] = busy leadsto q[m] = done";
    assert!(assert_decided(model, &[(claim, true)]).warnings.is_empty());
    assert_decided(&model.replace("spin: busy", "spin: busy { x := 0 }"), &[(claim, false)]);
    assert_decided("automaton m { initial location busy location done transition busy -> done }", &[(claim, false)]);
}

#[test]
fn a_bound_is_proved_along_curves_and_for_rates_in_an_interval() {
    let model = |flow: &str| {
        format!(
            "global x: real = 0
            automaton m {{ initial location a {{ flow {flow}; invariant x <= 4 }} location b transition a -> b }}"
        )
    };
    let within = |bound: &str| format!("q[m] = a leadsto q[m] = b within {bound}");
    assert_decided(&model("x' in [2, 3]"), &[(&within("2"), true), (&within("1.9"), false)]);
    // It takes ln 5, which is about 1.61.
    assert_decided(&model("x' = x + 1"), &[(&within("4"), true), (&within("1"), false)]);
}

#[test]
fn a_response_that_holds_for_no_good_reason_is_flagged() {
    let warnings = |model: &str, claim: &str| {
        let outcome = assert_decided(model, &[(claim, true)]);
        outcome.warnings.iter().map(|warning| warning.text.clone()).collect::<Vec<_>>().join("\n")
    };
    let claim = "forall i: q[i] = req leadsto q[i] = wait within A";
    let timelock = warnings(&FISCHER.replace("req -> wait {", "req -> wait { when x[i] >= B;"), claim);
    assert!(timelock.contains("`p0` holds only because time stops") && timelock.contains("`x[i] <= A`"), "{timelock}");

    let zeno = "automaton m { var x: clock = 0 initial location a { invariant x <= 1 } location b transition a }";
    let spinning = warnings(zeno, "q[m] = a leadsto q[m] = b within 1");
    assert!(spinning.contains("`p0` may hold only because time stops"), "{spinning}");

    let never = warnings(FISCHER, "forall i: q[i] = cs and x[i] < 0 leadsto false within 1");
    assert!(never.contains("`p0` says nothing"), "{never}");
}

#[test]
fn a_lemma_about_the_wait_is_judged_like_any_other() {
    let model = format!(
        "{FISCHER}property w: forall i: q[i] = req leadsto q[i] = wait within A
        lemma right: forall i: w.pending[i] implies w.waited <= x[i]
        lemma wrong: forall i: w.pending[i] implies w.waited = x[i]"
    );
    let outcome = prove(&model);
    let verdicts = outcome.properties.iter().map(|entry| entry.finding.verdict().to_string()).collect::<Vec<_>>();
    assert_eq!(verdicts, ["proved", "proved", "violated"]);
    assert!(SavedRuns::from(&outcome).replay(&network(&model), &budget()).unwrap().all_replay());
}
