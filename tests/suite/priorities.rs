//! Priorities. Each case has a property that they make true, beside a near miss in which it is violated.

use throng::{Network, Verdict};

use crate::library::{network, prove};

#[track_caller]
fn assert_needs(text: &str, old: &str, new: &str) {
    assert!(text.contains(old));
    assert_eq!(prove(&network(text).to_rha()).summary(), Verdict::Proved);
    assert_eq!(prove(&text.replace(old, new)).summary(), Verdict::Violated, "with `{new}`");
}

const RACE: &str = "automaton A {
        var x: clock = 0
        initial location s  location high { invariant x <= 5 }  location low
        transition s -> high { priority 1  when x >= 0 }
        transition s -> low { when x <= 5 }
    }
    property p: q[A] != low";

#[test]
fn a_step_waits_only_for_one_that_can_be_taken() {
    assert_needs(RACE, "priority 1", "priority 0");
    assert_needs(RACE, "x >= 0", "x > 0");
    assert_needs(RACE, "invariant x <= 5", "invariant x < 5");
    let typed = format!("global n: nat = 1 {RACE}").replace("x >= 0", "x >= 0  n := n - 1");
    assert_needs(&typed, "nat = 1", "nat = 0");
}

#[test]
fn a_joint_step_has_the_highest_priority_of_its_parties() {
    for (declaration, alphabet, first, second) in [
        ("channel c", "", "send c", "receive c"),
        ("broadcast channel c", "", "send c", "receive c"),
        ("", "label c", "sync c", "sync c"),
    ] {
        let text = format!(
            "{declaration}  global on: bool = true
             automaton A {{ {alphabet} initial location s  location t  location low
                 transition s -> t {{ {first} }}  transition s -> low {{ priority 1 }} }}
             automaton B {{ {alphabet} initial location u  location v
                 transition u -> v {{ priority 2  when on  {second} }}  transition u -> u {{ {second} }} }}
             property p: q[A] != low"
        );
        assert_needs(&text, "priority 2", "priority 1");
        assert_needs(&text, "bool = true", "bool = false");
    }
}

#[test]
fn any_process_may_outrank_another() {
    let text = "automaton P(i) { initial location a  location b  location c
            transition a -> b  transition b -> c { priority 1 } }
        property p: forall i, j: q[i] = b and q[j] = b implies i = j";
    assert_needs(text, "priority 1", "");
}

#[test]
fn a_property_can_ask_whether_a_priority_is_outranked() {
    assert_needs(
        &RACE.replace("q[A] != low", "outranked(0) iff q[A] = s and A.x <= 5"),
        "outranked(0)",
        "outranked(1)",
    );
}

#[test]
fn what_has_no_such_guard_is_refused() {
    let error = |text: String| Network::parse(&text).expect_err("it should be refused").message().to_owned();
    assert!(error(RACE.replace("when x >= 0", "choose k: int  when x >= k")).contains("the choice of `k`"));
    assert!(error(RACE.replace("priority 1", "priority 0.5")).contains("a whole number"));
    assert!(error(RACE.replace("priority 1", "priority 1 priority 2")).contains("at most one priority"));
    assert!(error(RACE.replace("when x <= 5", "when outranked(0)")).contains("only in a property"));
}
