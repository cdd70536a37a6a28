//! A run that inference or sampling comes across is seldom the shortest. A little search often finds that.

use super::{Bounds, search};
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::interpreter::{Instance, Run};
use crate::kernel::{Processes, width};
use crate::outcome::GoalId;

/// Alternatives in the unrolling of one instance, summed over its steps.
const MAX_UNROLLED: usize = 120;
const EFFORT: u32 = 200_000;

/// Posts `run`, or a smaller one, as the violation of `goal`.
pub fn post_shortened(task: Task, goal: GoalId, run: &Run) -> Result<(), GaveUp> {
    // A search that was cut off would never be taken up again, and the run that is shown would depend on the clock.
    let task = Task { budget: &task.budget.beyond_turns(), ..task };
    let violation = Instance::new(task.model(), run.n).violation(run, task.goal(goal), task.budget)?;
    tracing::info!("a run of {} steps breaks `{}`", violation.trace().length, task.goal(goal).name);
    let searched = search_below(task, goal, run.n, violation.trace().length);
    // The first finding stands, so this counts only if the search has found none.
    task.board.post_violation(goal, violation)?;
    match searched {
        Err(fault @ GaveUp::Internal(_)) => Err(fault),
        _ => Ok(()),
    }
}

fn search_below(task: Task, goal: GoalId, largest: usize, length: usize) -> Result<(), GaveUp> {
    for n in task.system.instances().take_while(|&n| n <= largest) {
        let steps = task.semantics().transitions.iter();
        let alternatives: usize = steps.map(|step| n.saturating_pow(step.movers.len() as u32)).sum();
        let depth = length.min(MAX_UNROLLED / alternatives.max(1));
        // A search that falls far short of the run in hand is unlikely to find another.
        if 3 * depth < length || task.model().is_curved() {
            break;
        }
        if !has_too_few_processes(task, goal, n)? {
            search(task, &[goal], &Bounds { sizes: vec![n], depth, effort: Some(EFFORT), stops_at_first: true })?;
        }
    }
    Ok(())
}

/// Whether `goal` holds in every state of this size, as mutual exclusion does of one process.
fn has_too_few_processes(task: Task, goal: GoalId, n: usize) -> Result<bool, GaveUp> {
    let formula = task.formula(goal);
    Ok(n < width(formula) && Processes::Exactly(n).ground(formula, &mut 0, task.budget)?.is_true())
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;
    use crate::base::budget::Budget;
    use crate::engines::testing::with_task;
    use crate::interpreter::{Move, Readings};

    /// `borrow` and `give_back` make a detour, of which neither step can be left out alone.
    const MODEL: &str = "global lent: bool = false
        automaton p(i) {
            initial location idle  location ready  location done
            transition borrow: idle -> idle { when not lent; lent := true }
            transition give_back: idle -> idle { when lent; lent := false }
            transition prepare: idle -> ready { when not lent }
            transition finish: ready -> done
        }
        property never: forall i: q[i] != done";

    /// The size and the length of what `post` makes of a run with that detour, at the very end of a turn.
    fn shown(post: fn(Task, GoalId, &Run) -> Result<(), GaveUp>) -> (usize, usize) {
        with_task(MODEL, &Budget::default().in_turns(), |task| {
            let start = vec![0.into(); Instance::new(task.model(), 3).cell_count()].into();
            let moves = (0..4).map(|transition| Move::Fire { transition, movers: vec![2] }).collect();
            let run = Run { n: 3, start, moves, arbitrary: vec![Readings::new(); 5] };
            task.budget.start_turn(Some(Instant::now()));
            post(task, GoalId(0), &run).unwrap();
            let trace = task.board.edit(|outcome| outcome.properties[0].finding.trace().cloned()).unwrap();
            (trace.n, trace.length)
        })
    }

    #[test]
    fn a_detour_is_left_out_with_no_search() {
        assert_eq!(shown(|task, goal, run| task.post_run(goal, run)), (3, 2));
    }

    #[test]
    fn the_end_of_a_turn_does_not_keep_a_run_from_being_shortened() {
        assert_eq!(shown(post_shortened), (1, 2));
    }
}
