//! From an abstract trace to a real run, where there is one.

use itertools::Itertools;

use super::context::{AbstractTrace, Context, Source};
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

/// The most processes that a trace which speaks of ids or N can ask for.
const MAX_SIZE: usize = 128;

/// Looks for a run along an abstract counterexample: first with the interpreter, then with a solver.
pub fn follow(task: Task, context: &mut Context, goal: GoalId, trace: &AbstractTrace) -> Result<Option<Run>, GaveUp> {
    context.follow(trace);
    if let Some(run) = context.sampled.violation(task.formula(goal)) {
        return Ok(Some(run));
    }
    let run = concretise(task, context, trace, goal)?;
    if run.is_none() {
        task.board.reason(goal, |reason| {
            if reason.abstract_counterexample.is_empty() {
                reason.abstract_counterexample = describe(task.model(), trace);
            }
        });
    }
    Ok(run)
}

/// A run that takes the trace's transitions in order, with any movers and delays, and breaks `goal`.
fn concretise(task: Task, context: &mut Context, trace: &AbstractTrace, goal: GoalId) -> Result<Option<Run>, GaveUp> {
    let semantics = task.semantics();
    let mut transitions = Vec::new();
    let mut least = trace.width();
    if let Source::Sample(sample) = trace.from {
        let prefix = context.sampled.run_to(sample);
        least = least.max(prefix.n);
        for step in prefix.moves {
            if let Move::Fire { transition, .. } = step {
                transitions.push(transition);
            }
        }
    }
    if matches!(trace.from, Source::Abstract) && !task.is_symmetric(&[goal]) {
        let sizes = task.system.instances().take_while(|&n| n <= MAX_SIZE).collect_vec();
        least = least.max(context.abstraction.least_size(&trace.first, &sizes)?.unwrap_or(0));
    }
    transitions.extend(trace.steps.iter().filter_map(|(step, _)| transition_of(step)));
    for &transition in &transitions {
        least = least.max(semantics.transitions[transition].movers.len());
    }

    let unnamed = task.formula(goal).quantifier_depth().saturating_sub(least);
    for n in task.system.instances().filter(|&n| n >= least).take(1 + SPARE_PROCESSES + unnamed) {
        let mut unrolling = Unrolling::along(semantics, n, task.is_symmetric(&[goal]), &transitions, task.budget)?;
        unrolling.rounds_numbers = task.invariant.is_shown();
        let broken = [unrolling.at_end(&task.formula(goal).not())?];
        if unrolling.query.is_sat(&broken)? {
            return unrolling.run(&broken, Some(task.goal(goal))).map(Some);
        }
    }
    Ok(None)
}

/// The steps of `trace` for the user. The first starts from a state that is initial or has been sampled.
fn describe(model: &Model, trace: &AbstractTrace) -> Vec<AbstractStep> {
    let steps = trace.steps.iter().map(|(step, cube)| AbstractStep {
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
