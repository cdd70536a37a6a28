//! Linear lemmas, bugs that take many processes, and instantiation on demand.

use throng::{Changes, Verdict};

use crate::certificates::audit;
use crate::library::{case_study, changed, check, network, prove, report, verdicts};
use crate::process::throng;

fn only(name: &str, property: &str) -> String {
    changed(&case_study(name), Changes { only: vec![property.to_owned()], ..Changes::default() }).to_rha()
}

/// Proves `text`, and has `check` confirm the printed lemmas, which are returned.
fn assert_proved(text: &str) -> String {
    let outcome = prove(text);
    assert_eq!(outcome.summary(), Verdict::Proved, "{}", report(&outcome));
    let lemmas = outcome.lemmas.join("\n");
    assert_eq!(check(&format!("{text}\n{lemmas}")).summary(), Verdict::Proved, "{lemmas}");
    lemmas
}

#[test]
fn a_wait_on_a_ring_is_bounded_by_the_distance_of_the_token_and_by_no_less() {
    let text = only("rings/round-robin", "response");
    assert!(assert_proved(&text).contains("5 * turn"));
    assert_eq!(prove(&text.replace("5 * (N - 1)", "5 * (N - 1) - 1/2")).summary(), Verdict::Violated);
}

#[test]
fn a_bound_may_rest_on_the_order_of_two_clocks() {
    assert_proved(&case_study("rings/timed-token"));
}

#[test]
fn a_difference_of_clocks_may_take_just_two_values() {
    assert_proved(&case_study("rings/tdma"));
}

#[test]
fn a_bound_may_be_approached_and_never_reached() {
    assert_proved(
        "global at: index = 1  global hop, total: clock = 0
        automaton relay(i) {
            initial location waiting { invariant at = i implies hop < 7 }
            location done
            transition waiting -> done { when at = i and hop > 2; at := if i = N then none else i + 1; hop := 0 }
        }
        property late: at != none implies total <= 7 * N
        property early: at = none implies total >= 2 * N",
    );
}

#[test]
fn a_guard_on_all_processes_may_fail_only_because_there_are_enough() {
    let text = "global T: real = 510
        channel add, remove
        automaton rod(i) {
            var x: clock = 50
            initial location out  location inside
            transition out -> inside { when x[i] >= 50; receive add }
            transition inside -> out { receive remove; x[i] := 0 }
        }
        automaton core {
            initial location heat { flow T' in [1, 5]; invariant T <= 550 }
            location cool { flow T' in [-5, -1]; invariant T >= 510 }
            location shutdown
            transition heat -> cool { when T = 550; send add }
            transition cool -> heat { when T = 510; send remove }
            transition heat -> shutdown { when T = 550 and forall j: x[j] < 50 }
        }
        assume N >= 4
        property running: q[core] != shutdown";
    assert_proved(text);
    assert_eq!(prove(&text.replace("N >= 4", "N >= 3")).summary(), Verdict::Violated);
}

#[test]
fn a_step_may_compute_a_cell_from_that_of_a_neighbour() {
    assert_proved(
        "automaton car(i) { var gap: real  var v: real = 0  initial location drive }
        transition step() {
            choose a[j]: real
            when forall j: -5 <= a[j] <= 2 and 0 <= v[j] + a[j] <= 15
            when forall j: j > 1 implies gap[j] >= 2 + 4 * (v[j] + a[j]) or a[j] = -5 or v[j] + a[j] = 0
            forall j: v[j] := v[j] + a[j]
            forall j where j > 1: gap[j] := gap[j] + (v[j-1] + a[j-1]) - (v[j] + a[j])
        }
        initially forall i: gap[i] >= 2
        property safe: forall i: gap[i] >= 2",
    );
}

#[test]
fn a_counter_is_driven_to_its_threshold_with_no_more_processes_than_that_takes() {
    let model = "global c: int = 0  global alarm: bool = false
        automaton p(i) {
            initial location idle  location ready  location inside
            transition idle -> ready
            transition ready -> inside { c := c + 1 }
            transition inside -> idle { c := c - 1 }
        }
        transition ring() { when c >= 24; alarm := true }";
    assert_eq!(verdicts(&prove(&format!("{model} property low: c < 20"))), "violated 20/40");
    assert_eq!(verdicts(&prove(&format!("{model} property quiet: not alarm"))), "violated 24/49");
}

#[test]
fn an_abstract_counterexample_says_how_many_processes_it_takes() {
    let text = "automaton p(i) { initial location a  location b  location c
            transition a -> b { when 3 * i > 2 * N + 20 }  transition b -> c }
        property early: forall i: q[i] != c";
    assert_eq!(verdicts(&prove(text)), "violated 21/2");
}

#[test]
#[ignore = "takes minutes in a debug build"]
fn the_case_studies_on_rings_and_on_full_sats_give_what_they_expect() {
    for config in ["case-studies/rings.toml", "case-studies/sats-full.toml"] {
        let ran = throng(&["batch", config]);
        assert_eq!(ran.exit, 0, "{}", ran.out);
    }
}

/// The lemma has 4^5 instances over the ids of a step, so it gets them on demand.
const WIDE: &str = "global p: index = none  global bad: bool = false
    automaton a(i) { var ok: bool = true  initial location l  transition point: l -> l { p := i } }
    transition notice(u, v, w) { when p != none and not ok[p]; bad := true }
    lemma wide: forall i, j, k, m, n: ok[i] or ok[j] or ok[k] or ok[m] or ok[n]
    property never: not bad";

#[test]
fn an_instance_on_demand_says_nothing_of_none() {
    let outcome = check(WIDE);
    assert_eq!(verdicts(&outcome), "proved, proved");
    audit(&network(WIDE), &outcome);
    let through_none = check(&WIDE.replace("p != none and ", ""));
    assert_eq!(through_none.verdict("never"), Some(Verdict::NotInductive));
}

#[test]
fn a_universal_on_demand_holds_only_where_it_is_stated() {
    let all_or_none = "(forall i, j, k, m, n: ok[i] or ok[j] or ok[k] or ok[m] or ok[n]) or (forall i: not ok[i])";
    let text = WIDE.replace("forall i, j, k, m, n: ok[i] or ok[j] or ok[k] or ok[m] or ok[n]", all_or_none);
    let outcome = check(&text);
    assert_eq!(outcome.verdict("wide"), Some(Verdict::Proved));
    assert_eq!(outcome.verdict("never"), Some(Verdict::NotInductive));
}
