//! From an abstract path to a real run, where there is one.

use super::oracle::Oracle;
use super::workbench::Path;
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::bmc::Unrolling;
use crate::front::syntax::unparse;
use crate::interpreter::{Move, Run};
use crate::kernel::semantics::StepKind;
use crate::model::Model;
use crate::outcome::{AbstractStep, GoalId};

/// Cubes forget processes that no longer matter, so a run may need a few more than any cube has.
const SPARE_PROCESSES: usize = 2;

/// A run that takes the path's transitions in order, with any movers and delays, and breaks `goal`.
pub fn concretise(task: Task, oracle: &Oracle, path: &Path, goal: GoalId) -> Result<Option<Run>, GaveUp> {
    let semantics = task.semantics();
    let mut transitions = Vec::new();
    let mut least = path.width;
    if let Some(hit) = path.from {
        let prefix = oracle.run_to(hit);
        least = least.max(prefix.n);
        for step in prefix.moves {
            if let Move::Fire { transition, .. } = step {
                transitions.push(transition);
            }
        }
    }
    transitions.extend(path.steps.iter().filter_map(|(step, _)| transition_of(step)));
    for &transition in &transitions {
        least = least.max(semantics.transitions[transition].movers.len());
    }

    let unnamed = task.formula(goal).quantifier_depth().saturating_sub(least);
    for n in task.system.instances().filter(|&n| n >= least).take(1 + SPARE_PROCESSES + unnamed) {
        let mut unrolling = Unrolling::along(semantics, n, task.is_symmetric(&[goal]), &transitions, task.budget)?;
        let broken = [unrolling.at_end(&task.formula(goal).not())?];
        if unrolling.query.is_sat(&broken)? {
            return unrolling.run(&broken, Some(task.goal(goal))).map(Some);
        }
    }
    Ok(None)
}

/// The steps of `path` for the user. The first starts from a state that is initial or has been sampled.
pub fn describe(model: &Model, path: &Path) -> Vec<AbstractStep> {
    let steps = path.steps.iter().map(|(step, cube)| AbstractStep {
        transition: transition_of(step).map(|position| model.transitions[position].name.clone()),
        reaches: unparse(model, &cube.denial().not()).to_string(),
    });
    steps.collect()
}

fn transition_of(step: &StepKind) -> Option<usize> {
    match step {
        StepKind::Transition(position) => Some(*position),
        StepKind::Delay { .. } => None,
    }
}
