//! Invariants: each construct beside a near miss, what is refused, and the limits.

use itertools::Itertools;
use throng::outcome::{Cause, Finding, Method};
use throng::{Budget, Outcome, Verdict};

use super::{explore, options};
use crate::library::{network, prove, report};

fn verdicts(text: &str) -> String {
    explore(&network(text), true).properties.iter().map(|entry| entry.finding.verdict()).join(" ")
}

fn states(outcome: &Outcome) -> usize {
    match outcome.properties[0].finding.proof().map(|proof| proof.method()) {
        Some(Method::Zones { states, .. }) => states,
        _ => panic!("{}", report(outcome)),
    }
}

fn fischer(n: usize, wait: &str) -> String {
    format!(
        "assume N = {n}
        global id: index = none
        automaton p(i) {{
            var x: clock = 0
            initial location idle  location ask {{ invariant x <= 2 }}  location wait  location crit
            transition idle, wait -> ask {{ when id = none; x := 0 }}
            transition ask -> wait {{ id := i; x := 0 }}
            transition wait -> crit {{ when x {wait} and id = i }}
            transition crit -> idle {{ id := none }}
        }}
        property mutex: forall i, j != i: not (q[i] = crit and q[j] = crit)"
    )
}

#[test]
fn a_strict_bound_is_told_from_a_weak_one() {
    assert_eq!(verdicts(&fischer(4, "> 2")), "proved");
    assert_eq!(verdicts(&fischer(4, ">= 2")), "violated");
    assert_eq!(verdicts(&fischer(3, ">= 2.001")), "proved");
    assert_eq!(verdicts(&fischer(3, "> 1.999")), "violated");
}

#[test]
fn symmetry_and_threads_change_only_the_number_of_states() {
    let six = network(&fischer(6, "> 2"));
    let plain = states(&explore(&six, false));
    assert!(20 * states(&explore(&six, true)) < plain);
    for (wait, verdict) in [("> 2", Verdict::Proved), (">= 2", Verdict::Violated)] {
        let shared = throng::prove(&network(&fischer(7, wait)), &options(false), &Budget::for_jobs(3)).unwrap();
        assert_eq!(shared.summary(), verdict);
    }
}

#[test]
fn a_process_that_is_singled_out_is_not_renamed() {
    // Sorting would always put the process that has moved at one end.
    let ring = "assume N = 3\nautomaton p(i) { initial location a  location b  location c
        transition a -> b { when forall j: q[j] = a }  transition b -> c { when GUARD } }";
    for guard in ["i = 1", "i = 2", "i = N", "1 < i and i < 3", "i + 1 = 3", "exists j: j = 2 and q[j] = b"] {
        assert_eq!(verdicts(&(ring.replace("GUARD", guard) + "reachable r: exists i: q[i] = c")), "reached", "{guard}");
    }
    let each =
        "reachable r1: q[1] = c  reachable r2: q[2] = c  reachable r3: q[3] = c  reachable two: q[1] = c and q[2] = c";
    assert_eq!(verdicts(&(ring.replace("GUARD", "true") + each)), "reached reached reached unreachable");
    for lucky in 1..=3 {
        let table = ring.replace("GUARD", "lucky[i]").replace("initial", "const lucky: bool  initial");
        let text = format!("{table} assume forall i: lucky[i] = (i = {lucky})  reachable r: exists i: q[i] = c");
        assert_eq!(verdicts(&text), "reached");
    }
}

#[test]
fn open_values_choices_and_reads_through_none_take_every_value() {
    let text = "assume N = 2
        enum Side { left, right }
        param k: int  assume 1 <= k <= 3
        global last: index = none  global seen: Side = left  global sum: int = 0
        automaton p(i) {
            var side: Side  initial location a  location b
            transition a -> b { choose d: int; when -1 <= d and d < k; sum := sum + d; last := i }
            transition b { when sum = 100; side := any }
        }
        transition peek() { when last = none and forall j: side[j] = left; seen := side[last] }
        reachable most: sum = 4  reachable more: sum = 5  reachable least: sum = -2  reachable less: sum = -3
        reachable mixed: exists i, j: side[i] != side[j]
        reachable peeked: seen = right";
    assert_eq!(verdicts(text), "reached unreachable reached unreachable reached reached");
}

#[test]
fn a_diagonal_survives_extrapolation() {
    // The difference is made while both clocks are small, and read when both are past every constant.
    let text = "global x: clock = 0  global y: clock = 0  global z: clock = 0
        automaton a {
            initial location s { invariant x <= 2 }  location t { invariant z <= 1 }  location near  location far
            transition s -> t { when x >= 1; y := 0; z := 0 }
            transition t { when z = 1; z := 0 }
            transition t -> near { when y > 3 and x - y >= 2 }
            transition t -> far { when y > 3 and x - y > 2 }
        }
        reachable near: q[a] = near  reachable far: q[a] = far";
    assert_eq!(verdicts(text), "reached unreachable");
}

#[test]
fn a_bound_that_grows_is_followed() {
    let text = "global x: clock = 0  global y: clock = 0  global n: int = 1
        automaton a {
            initial location s { invariant x <= n }
            transition s { when x = n and n < 40; n := 3 * n; x := 0 }
        }
        property late: n = 81 implies y >= 40  property later: n = 81 implies y > 40";
    assert_eq!(verdicts(text), "proved violated");
}

#[test]
fn time_reaches_a_stop_and_does_not_pass_it() {
    let text = "global x: clock = 0  stop x >= 5  reachable there: x = 5  reachable past: x > 5";
    assert_eq!(verdicts(text), "reached unreachable");
}

#[test]
fn a_stopwatch_stands_still() {
    let text = "global work: clock = 0  global t: clock = 0
        automaton a {
            initial location on { invariant t <= 1 }  location off { flow work' = 0 }
            transition on -> off { when t = 1 }
        }
        property little: work <= 1  reachable late: t > 5 and work = 1  property none_: work < 1";
    assert_eq!(verdicts(text), "proved reached violated");
}

#[test]
fn what_zones_cannot_do_is_refused_by_name() {
    let cases = [
        ("automaton p(i) { initial location a }  property p: forall i: q[i] = a", "more than one size"),
        ("param A: real  global x: clock = 0  property p: x >= A", "`A` may take too many values"),
        ("global n: int  property p: n != 7", "`n` may take too many values"),
        ("global x: real = 0  flow x' in [1, 2]  property p: x >= 0", "`x` has a rate other than"),
        ("global x: clock  property p: x >= 0", "`x` may be below 0"),
        ("global x: clock = 0  transition t() { x := x - 1 }  property p: x >= 0", "`x` may be below 0"),
        ("global x: clock = 0  global y: clock = 0  property p: x + y < 3", "is used otherwise than a clock"),
        ("global x: clock = 0  constraint x <= 1 or x >= 2  property p: x <= 1", "a choice among bounds"),
        ("global n: int = 1  transition t() { n := 1000 * n }  property p: n > 0", "a number is too large"),
        ("global r: real = 1  transition t() { r := r / 2 }  property p: r > 0", "no common unit"),
    ];
    for (text, words) in cases {
        let printed = report(&explore(&network(text), true));
        assert!(printed.contains("unknown") && printed.contains(words), "{text}\n{printed}");
    }
}

#[test]
fn a_property_that_does_not_fit_costs_the_others_nothing() {
    let text = "global x: clock = 0  global y: clock = 0  property sum: x + y >= 0  property same: x = y";
    assert_eq!(verdicts(text), "unknown proved");
    assert_eq!(prove(text).summary(), Verdict::Proved);
}

#[test]
fn a_state_space_that_does_not_fit_ends_as_unknown_with_how_far_it_got() {
    let endless = network("global a: int = 0  transition up() { a := a + 1 }  property p: a >= 0");
    let budget = Budget::for_jobs(1);
    let to_cancel = budget.clone();
    let budget = budget.with_progress(move |status| {
        let states: usize = status.split(' ').find_map(|word| word.parse().ok()).unwrap_or(0);
        if states > 2000 {
            to_cancel.cancel();
        }
    });
    let outcome = throng::prove(&endless, &options(true), &budget).unwrap();
    let Finding::Unknown { reason } = &outcome.properties[0].finding else { panic!("{}", report(&outcome)) };
    assert_eq!(reason.cause, Cause::Interrupted);
    assert!(reason.established.states > Some(2000) && reason.to_string().contains("states explored"), "{reason}");
}
