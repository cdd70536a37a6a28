//! Deadlock, responses, `sup` and `inf`, each beside a near miss.

use itertools::Itertools;
use throng::outcome::Finding;

use super::explore;
use crate::library::{network, report};

fn verdicts(text: &str) -> String {
    explore(&network(text), true).properties.iter().map(|entry| entry.finding.verdict()).join(" ")
}

/// Waits in `a` as `invariant` allows, and may leave for `b`, where it is busy for ever.
fn door(invariant: &str, guard: &str, more: &str) -> String {
    format!(
        "global x: clock = 0
        automaton d {{
            initial location a {{ {invariant} }}  location b {{ invariant x <= 1 }}
            transition a -> b {{ when {guard}; x := 0 }}
            transition b {{ when x = 1; x := 0 }}
            {more}
        }}\n"
    )
}

#[test]
fn a_deadlock_is_exact_to_the_bound() {
    let claims = "property d: not deadlock  property t: not timelock";
    assert_eq!(verdicts(&(door("invariant x <= 5", "x >= 5", "") + claims)), "proved proved");
    assert_eq!(verdicts(&(door("invariant x <= 5", "x < 5", "") + claims)), "violated violated");
    assert_eq!(verdicts(&(door("invariant x < 5", "x < 5", "") + claims)), "proved proved");
    assert_eq!(verdicts(&(door("", "x <= 5", "") + claims)), "violated proved");
    assert_eq!(verdicts(&(door("stop x >= 5", "x > 5", "") + claims)), "violated violated");
}

#[test]
fn a_deadlock_that_only_the_coarse_zones_have_is_refined_away() {
    // No guard bounds `x` from below, so the first zones forget that it is at most 3.
    let text = "global x: clock = 0  global y: clock = 0
        automaton d {
            initial location a { invariant y <= 3 }  location b
            transition a -> b { when x <= 3 }  transition b
        }
        property d: not deadlock";
    assert_eq!(verdicts(text), "proved");
    assert_eq!(verdicts(&text.replace("x <= 3", "x < 3")), "violated");
}

#[test]
fn maximal_paths_may_wait_stop_or_take_no_time() {
    let claims = "property all: q[d] = a --> q[d] = b  property some: A<> q[d] = b  property stays: E[] q[d] = a
        property divergent: q[d] = a leadsto q[d] = b";
    let answer = |invariant, guard, more| verdicts(&(door(invariant, guard, more) + claims));
    assert_eq!(answer("invariant x <= 5", "true", ""), "proved proved violated proved");
    assert_eq!(answer("", "true", ""), "violated violated proved violated");
    assert_eq!(answer("invariant x <= 5", "x < 5", ""), "violated violated proved proved");
    assert_eq!(answer("invariant x <= 5", "true", "transition a"), "violated violated proved proved");
    assert_eq!(answer("invariant x <= 5", "true", "transition a { x := 0 }"), "violated violated proved violated");
}

#[test]
fn a_response_is_watched_while_time_passes() {
    let claims = "property passes: A<> x >= 5  property beyond: A<> x > 5
        property soon: q[d] = a leadsto q[d] = b within 5  property sooner: q[d] = a leadsto q[d] = b within 4.9";
    assert_eq!(verdicts(&(door("invariant x <= 5", "x = 5", "") + claims)), "proved violated proved violated");
}

#[test]
fn a_response_that_comes_just_after_the_bound_is_late() {
    let claims = "global x: clock = 0
        property open: x = 0 leadsto x > 3 within 3  property closed: x = 0 leadsto x >= 3 within 3";
    assert_eq!(verdicts(claims), "violated proved");
    assert_eq!(verdicts(&format!("constraint x <= 3  {claims}")), "proved proved");
}

#[test]
fn a_read_through_none_is_no_way_out_of_a_deadlock() {
    let text = "assume N = 1  global p: index = none  global flag[i]: bool = true
        transition t() { when flag[p] }  property d: not deadlock";
    assert_ne!(verdicts(text), "proved");
    assert_eq!(verdicts(&format!("{text} transition u() {{}}")), "proved");
}

#[test]
fn a_run_for_one_value_of_a_parameter_does_not_show_that_there_always_is_one() {
    let text = "param k: int  global n: int = 0  property e: E[] n < k";
    assert_eq!(verdicts(&format!("{text}  assume 0 <= k <= 1")), "unknown");
    assert_eq!(verdicts(&format!("{text}  assume k = 1")), "proved");
    assert_eq!(verdicts(&format!("{text}  assume -1 <= k <= 0")), "violated");
}

#[test]
fn a_loop_among_alike_processes_is_found_with_their_own_names() {
    let text = "assume N = 3
        global owner: index = none  global t: clock = 0  constraint t <= 2
        automaton p(i) {
            initial location idle  location busy
            transition idle -> busy { when owner = none and t >= 1; owner := i; t := 0 }
            transition busy -> idle { owner := none; t := 0 }
        }
        property served: forall i: q[i] = idle --> q[i] = busy
        property done: forall i: q[i] = busy --> q[i] = idle";
    assert_eq!(verdicts(text), "violated proved");
}

#[test]
fn extremes_are_exact() {
    let model = "global x: clock = 0  global t: clock = 0  global n: int = 2
        automaton d {
            initial location a { invariant x < 100.5 }  location b  location c
            transition a { when x > 3 and n > -1; n := n - 1; x := 0 }
            transition a -> b { when n = -1 }
        }";
    let cases = [
        ("sup: n, 1 - 2 * n", "n <= 2, 1 - 2 * n <= 3"),
        ("inf: n", "n >= -1"),
        ("sup{q[d] = a}: x, t", "x < 201/2, t < 402"),
        ("inf{q[d] = b}: t, x", "t > 9, x >= 0"),
        ("sup{x <= 7}: x", "x <= 7"),
        ("sup: x", "x is unbounded"),
        ("inf{q[d] = c}: n", "n has no value, as no state meets the condition"),
    ];
    for (query, expected) in cases {
        let parsed = network(&format!("{model} property p: {query}"));
        let outcome = explore(&network(&parsed.to_rha()), true);
        let Finding::Measured { values, .. } = &outcome.properties[0].finding else { panic!("{}", report(&outcome)) };
        assert_eq!(values.iter().join(", "), expected, "{query}");
    }
    let outcome = explore(&network(&format!("{model} property p: sup{{q[d] = a}}: x")), true);
    let json = serde_json::to_value(&outcome.properties[0]).unwrap();
    assert_eq!(json["verdict"], "proved");
    assert_eq!(json["values"], serde_json::json!([{ "expression": "x", "sup": "201/2", "code": "approached" }]));
}
