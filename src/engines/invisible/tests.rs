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
