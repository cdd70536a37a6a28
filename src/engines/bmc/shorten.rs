//! A run that inference or sampling comes across is seldom the shortest. A little search often finds that.

use super::{Bounds, search};
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::interpreter::{Instance, Run};
use crate::outcome::GoalId;

/// Alternatives in the unrolling of one instance, summed over its steps.
const MAX_UNROLLED: usize = 120;
const EFFORT: u32 = 200_000;

/// Posts `run`, or a smaller one, as the violation of `goal`.
pub fn post_shortened(task: Task, goal: GoalId, run: &Run) -> Result<(), GaveUp> {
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
        search(task, &[goal], &Bounds { sizes: vec![n], depth, effort: Some(EFFORT), stops_at_first: true })?;
    }
    Ok(())
}
