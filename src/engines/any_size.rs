//! A model whose N is fixed at a large number is first tried for every N.
//!
//! Inference learns from small instances, and such a model has none. Lemmas that hold for every N hold for this one,
//! and a run of a few processes is often a run of many in which the others stay idle.

use std::sync::Mutex;
use std::time::Duration;

use itertools::Itertools;

use super::aside::{certifies, infer_for};
use super::bmc::Unrolling;
use super::induction::prove_plainly;
use super::inference::{Aids, Inference};
use super::vacuity::Seen;
use super::{Invariant, Task};
use crate::base::budget::GaveUp;
use crate::base::error::Halt;
use crate::interpreter::trace::{Action, Trace};
use crate::interpreter::{Instance, Run};
use crate::kernel::{System, restricts_size};
use crate::logic::Term;
use crate::model::{Fact, Model};
use crate::outcome::{Board, GoalId};

/// Up to this size, the instance itself is quick enough to sample.
const LARGEST_SAMPLED: usize = 16;
/// The other engines may know better what to do with this size, so they wait no longer than this,
const PATIENCE: Duration = Duration::from_secs(2);
/// nor more than this share of the time.
const SHARE: f64 = 0.5;
const TURNS: usize = 4;

/// Settles what it can of the open goals, if the assumptions allow no small N.
pub fn try_for_every_n(task: Task) -> Result<(), GaveUp> {
    let has_small_size = task.system.sizes.up_to(LARGEST_SAMPLED).next().is_some();
    if has_small_size || task.system.coverage().is_none() || task.model().is_curved() {
        return Ok(());
    }
    prove_plainly(task)?;
    let budget = &task.budget.share(SHARE).with_timeout(PATIENCE);
    match work_aside(Task { budget, ..task }) {
        Err(Halt::GaveUp(fault @ GaveUp::Internal(_))) => Err(fault),
        _ => task.budget.check(),
    }
}

fn work_aside(task: Task) -> Result<(), Halt> {
    let model = &for_every_n(task.model());
    let system = &System::new(model, task.budget)?;
    let board = &Board::for_goals(task.goals);
    let invariant = &Invariant::unprinted();
    let own_seen = &Mutex::new(Seen::new(model));
    // Idle processes cannot keep others from a part of the model, unless something speaks of all of them.
    let is_local = model.transitions.iter().all(|transition| !transition.guard().has_quantifier());
    let seen = if is_local && !model.terms().any(Term::has_size) { task.seen } else { own_seen };
    let aside = Task { system, board, invariant, seen, ..task };

    let open = task.board.open();
    for goal in board.goals().filter(|goal| !open.contains(goal) && !task.board.verdict(*goal).is_proof()) {
        board.give_up(goal);
    }
    prove_plainly(aside)?;
    let mut inference = Inference::new(aside, Aids::default());
    for goal in open {
        infer_for(&mut inference, board, goal, TURNS)?;
        let finding = board.edit(|outcome| outcome.properties[goal.0].finding.clone());
        if let Some(trace) = finding.trace() {
            post_among_idle(task, aside, goal, trace)?;
        } else if finding.verdict().is_proof() && task.board.is_open(goal) {
            certifies(task, goal, &invariant.lemmas())?;
        }
    }
    Ok(())
}

/// `model` without what it assumes of N alone.
fn for_every_n(model: &Model) -> Model {
    let weakened = |fact: &Fact| {
        let kept = fact.formula.conjuncts().into_iter().filter(|conjunct| !restricts_size(conjunct));
        Fact { formula: Term::all(kept), span: fact.span.clone() }
    };
    Model { assumptions: model.assumptions.iter().map(weakened).collect(), ..model.clone() }
}

/// Posts the run of `trace` with idle processes added, if that is a run and still breaks `goal`.
fn post_among_idle(task: Task, aside: Task, goal: GoalId, trace: &Trace) -> Result<(), GaveUp> {
    let Some(n) = task.system.instances().find(|&n| n >= trace.n) else { return Ok(()) };
    let Some(run) = run_along(aside, goal, trace)? else { return Ok(()) };
    let instance = Instance::new(task.model(), n);
    let run = instance.with_idle_processes(&run);
    match run.filter(|run| instance.replay(run, Some(task.goal(goal))).is_ok_and(|it| it.broken().is_some())) {
        Some(run) => task.post_run(goal, &run),
        None => Ok(()),
    }
}

/// A run with the transitions of `trace` that breaks `goal`.
fn run_along(task: Task, goal: GoalId, trace: &Trace) -> Result<Option<Run>, GaveUp> {
    let position = |action: &Action| match action {
        Action::Transition { transition, .. } => task.model().transitions.iter().position(|it| it.name == *transition),
        Action::Delay { .. } => None,
    };
    let transitions = trace.steps.iter().filter_map(|step| position(&step.action)).collect_vec();
    let mut unrolling = Unrolling::along(task.semantics(), trace.n, false, &transitions, task.budget)?;
    let broken = [unrolling.at_end(&task.formula(goal).not())?];
    unrolling.query.is_sat(&broken)?.then(|| unrolling.run(&broken, Some(task.goal(goal)))).transpose()
}
