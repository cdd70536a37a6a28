//! `deadlock` and `timelock`: each way to be enabled, beside a near miss that is stuck.

use throng::Verdict;
use throng::report::text;

use super::{FISCHER, assert_decided, prove};

/// One automaton that is in `a`, with `members`, and can always move in `b`.
fn machine(declarations: &str, location: &str, step: &str) -> String {
    format!(
        "{declarations}
        automaton m {{
            initial location a {{ {location} }}
            location b
            transition a -> b {{ {step} }}
            transition b
        }}"
    )
}

/// Whether the start of `model` is a deadlock, and whether it is a timelock.
#[track_caller]
fn assert_start(model: &str, deadlock: bool, timelock: bool) {
    let claim =
        |word: &str, is_so: bool| format!("q[m] = a and t = 0 implies {}{word}", if is_so { "" } else { "not " });
    let claims = [("deadlock", deadlock), ("timelock", timelock)];
    let claims = claims.map(|(word, is_so)| [(claim(word, is_so), true), (claim(word, !is_so), false)]).concat();
    let claims: Vec<_> = claims.iter().map(|(formula, holds)| (formula.as_str(), *holds)).collect();
    assert_decided(&format!("global t: clock = 0\n{model}"), &claims);
}

#[test]
fn a_guard_counts_if_time_can_reach_it() {
    for (location, guard, deadlock, timelock) in [
        ("invariant t <= 2", "t >= 2", false, false),
        ("invariant t <= 2", "t > 2", true, true),
        ("invariant t < 2", "t >= 2", true, true),
        ("stop t >= 2", "t = 2", false, false),
        ("stop t = 2", "t = 3", true, true),
        ("", "t < 0", true, false),
        ("invariant t <= 1 or t >= 2", "t = 2", true, true),
        ("invariant t <= 2 or t >= 2", "t = 3", false, false),
        ("stop t > 1 and t < 2", "t > 1", true, true),
    ] {
        assert_start(&machine("", location, &format!("when {guard}")), deadlock, timelock);
    }
}

#[test]
fn any_allowed_rate_may_reach_a_guard() {
    let flying = "flow x' in [1, 2]; invariant t <= 3";
    for (guard, is_stuck) in
        [("x >= 6", false), ("x > 6", true), ("x <= 3 and t = 3", false), ("x < 3 and t = 3", true)]
    {
        assert_start(&machine("global x: real = 0", flying, &format!("when {guard}")), is_stuck, is_stuck);
    }
    // Time can pass without bound only where the rate may be 0.
    for (rate, timelock) in [("[0, 1]", false), ("[1/100, 1]", true)] {
        let location = format!("flow x' in {rate}; invariant x <= 1");
        assert_start(&machine("global x: real = 0", &location, "when false"), true, timelock);
    }
}

#[test]
fn a_step_needs_a_choice_and_a_legal_state_afterwards() {
    for (step, deadlock) in [
        ("choose k: int; when 1 < k < 3", false),
        ("choose k: int; when 1 < k < 2", true),
        ("choose k: real; when 1 < k < 2", false),
        ("choose k: bool; when k; n := if k then 0 else -1", false),
        ("choose k: bool; when not k; n := if k then 0 else -1", true),
        ("choose d[j]: nat; when d[nobody] < 1", false),
        ("choose d[j]: nat; when d[nobody] < 0", true),
        ("n := n - 1", true),
        ("n := n + 5", false),
        ("n := n + 6", true),
    ] {
        assert_start(
            &machine("global n: nat = 0\nglobal nobody: index = none\nconstraint n <= 5", "", step),
            deadlock,
            false,
        );
    }
}

#[test]
fn urgency_stops_time_in_a_model_with_no_clock() {
    let model = |kind: &str| format!("automaton m {{ initial {kind} location a }}");
    assert_decided(&model(""), &[("deadlock", true), ("not timelock", true)]);
    assert_decided(&model("urgent"), &[("timelock", true), ("not timelock", false)]);
}

#[test]
fn the_deadline_of_another_process_counts() {
    // A sleeper may wake at 5, but only if nobody who is stuck stops time before.
    let model = |deadline: u32| {
        format!(
            "automaton p(i) {{
                var x: clock = 0
                initial location sleeping
                initial location stuck {{ invariant x <= {deadline} }}
                transition sleeping {{ when x >= 5 }}
            }}"
        )
    };
    let claim = "(exists i: q[i] = sleeping) implies not deadlock";
    assert_decided(&model(5), &[(claim, true)]);
    let outcome = assert_decided(&model(4), &[(claim, false)]);
    assert_eq!(outcome.properties[0].finding.trace().unwrap().n, 2);
}

#[test]
fn movers_are_distinct() {
    let model = "automaton p(i) { initial location a transition a with j }";
    assert_decided(model, &[("deadlock iff N = 1", true), ("not deadlock", false)]);
}

#[test]
fn fischers_lock_is_never_stuck_and_a_slip_is_blamed() {
    let outcome = assert_decided(FISCHER, &[("not deadlock", true), ("not timelock", true)]);
    assert!(outcome.warnings.is_empty(), "{}", text(&outcome));

    let slipped = FISCHER.replace("req -> wait {", "req -> wait { when g = none and x[i] >= B;");
    let report = text(&assert_decided(&slipped, &[("not timelock", false)]));
    assert!(report.contains("It is stuck in this state:"), "{report}");
    assert!(report.contains("process 1: req -> wait is blocked by `x[i] >= B` (model.rha:11:48)"), "{report}");
    assert!(report.contains("Time cannot get past `x[i] <= A` (model.rha:7:30)"), "{report}");
    assert!(!report.contains("cs -> idle"), "{report}");
}

#[test]
fn whoever_holds_the_token_can_move() {
    let model = |start: &str| {
        format!(
            "global turn: index {start}
            automaton p(i) {{
                initial location idle
                location want
                transition idle -> want {{ when turn != i }}
                transition idle, want -> idle {{ when turn = i; turn := if i = N then 1 else i + 1 }}
            }}"
        )
    };
    assert_decided(&model("= 1"), &[("not deadlock", true)]);
    assert_decided(&model(""), &[("not deadlock", false)]);
}

#[test]
fn a_missing_partner_and_a_broken_invariant_are_blamed() {
    let model = "channel c
        global n: int = 0
        automaton sender { initial location a location b { invariant n > 0 } transition a { send c } transition a -> b }
        automaton receiver { initial location deaf location awake transition awake { receive c } }";
    let report = text(&assert_decided(model, &[("not deadlock", false)]));
    assert!(report.contains("sender: a -> b would break `n > 0`"), "{report}");
    assert!(report.contains("sender: a & receiver: awake needs a party in `awake`"), "{report}");
}

#[test]
fn what_cannot_be_eliminated_is_unknown() {
    let curved = machine("global x: real = 1", "flow x' = -x", "when x <= 0");
    let odd = machine("global n: int", "", "choose k: int; when 2 * k = n");
    for model in [curved, odd] {
        let outcome = prove(&format!("{model}\nproperty p: not deadlock"));
        assert_eq!(outcome.verdict("p"), Some(Verdict::Unknown), "{}", text(&outcome));
    }
}
