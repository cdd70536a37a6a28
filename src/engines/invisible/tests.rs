//! The engine by itself.

use super::*;
use crate::base::budget::Budget;
use crate::engines::testing::with_task;
use crate::outcome::Verdict;

/// A queue of at most three, of which only the head is served.
const QUEUE: &str = "global last: index = none
    automaton p(i) {
        var lead: index = none
        initial location out  location queued  location served
        transition join: out -> queued { when count(j: q[j] != out) < 3; lead[i] := last; last := i }
        transition serve: queued -> served { when lead[i] = none }
        transition leave: served -> out {
            last := if last = i then none else last
            forall j where lead[j] = i: lead[j] := none
        }
    }
    property alone: forall i, j: q[i] = served and q[j] = served implies i = j
    property short: count(i: q[i] = queued) <= 2";

fn verdicts(text: &str) -> Vec<Verdict> {
    with_task(text, &Budget::default(), |task| {
        assert!(Invisible::suits(task));
        let mut engine = Invisible::new(task);
        while engine.turn(GoalId(0)).unwrap() == Turn::MoreToDo {}
        task.board.goals().map(|goal| task.board.verdict(goal)).collect()
    })
}

#[test]
fn it_proves_one_goal_and_breaks_another() {
    assert_eq!(verdicts(QUEUE), [Verdict::Proved, Verdict::Violated]);
}

#[test]
fn what_holds_only_of_the_enumerated_sizes_is_not_proved() {
    // Any two of these look the same from three processes on, but it takes five to break it.
    let text = "automaton p(i) { initial location a  location b  transition a -> b }
        property few: count(i: q[i] = b) <= 4";
    assert_eq!(verdicts(text), [Verdict::Unknown]);
}

#[test]
fn a_narrow_claim_that_holds_only_of_the_enumerated_size_is_withdrawn() {
    // With three processes, none is ever at `c` beside one at `a`. That would be one reason why `d` is empty.
    let text = "global open: bool = false
        automaton p(i) {
            initial location a  location b  location c  location d
            transition a -> b
            transition b -> c { when count(j: q[j] = b) >= 3 }
            transition c -> d with k { when q[k] = a and open }
            transition c with k { when q[k] = d; open := true }
        }
        property empty: forall i: q[i] != d
        property apart: forall i, j: not (q[i] = a and q[j] = c)";
    let verdicts = with_task(text, &Budget::default(), |task| {
        let mut engine = Invisible::new(task);
        for n in [2, 3] {
            engine.oracle = engine.next_instance().unwrap();
            assert_eq!(engine.oracle.as_ref().map(Oracle::n), Some(n));
        }
        engine.start_narrow().unwrap();
        while engine.turn(GoalId(0)).unwrap() == Turn::MoreToDo {}
        task.board.goals().map(|goal| task.board.verdict(goal)).collect_vec()
    });
    assert_eq!(verdicts, [Verdict::Proved, Verdict::Unknown]);
}
