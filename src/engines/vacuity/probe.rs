//! Asks the engines, briefly, whether some states can be reached.

use std::sync::Mutex;

use itertools::Itertools;

use super::Audit;
use super::seen::{Seen, Walks};
use crate::base::budget::GaveUp;
use crate::base::source::Span;
use crate::engines::Task;
use crate::engines::aside::infer_for;
use crate::engines::bmc::{Bounds, search};
use crate::engines::induction::prove_plainly;
use crate::engines::inference::{Aids, Inference};
use crate::kernel::semantics::{Choice, Semantics, Step};
use crate::logic::{Frame, Op, Term};
use crate::model::{FIRST_WRITTEN_BINDER, Property, PropertyKind};
use crate::outcome::{Board, Finding, Verdict};

/// Queries for inference in its first turn on a probe.
const FIRST_ALLOWANCE: usize = 40;

/// For each of `targets`: `Unreachable`, `Reached` or `Unknown`.
pub(super) fn probe(audit: &Audit, targets: Vec<(Term, &Span)>) -> Result<Vec<Verdict>, GaveUp> {
    Ok(findings(audit, targets)?.iter().map(Finding::verdict).collect())
}

/// The same, with the evidence.
pub(super) fn findings(audit: &Audit, targets: Vec<(Term, &Span)>) -> Result<Vec<Finding>, GaveUp> {
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let plan = audit.plan;
    let goals = targets.into_iter().map(|(target, span)| query_for(&target, span)).collect_vec();
    let board = &Board::for_goals(&goals);
    let task = Task {
        goals: &goals,
        board,
        invariant: &audit.task.invariant.fork(),
        seen: &Mutex::new(Seen { missing: Vec::new(), time_has_passed: true }),
        ..audit.task
    };
    prove_plainly(task)?;

    let sizes = Walks::sizes(task, plan).into_iter().take(plan.searched_sizes).collect();
    let depth = plan.depth.min(plan.unrolled / task.model().transitions.len().max(1));
    match search(task, &board.open(), &Bounds { sizes, depth, effort: plan.effort, stops_at_first: false }) {
        Ok(()) | Err(GaveUp::TooLarge) => {}
        Err(reason) => return Err(reason),
    }

    let aids = Aids { first_allowance: FIRST_ALLOWANCE, shortens_runs: false, ..Aids::default() };
    let mut inference = Inference::new(task, aids);
    for goal in board.open().into_iter().take(plan.inferred) {
        infer_for(&mut inference, board, goal, plan.turns)?;
    }
    // What follows a dead part in a chain is often plain once that part is known to be dead.
    if !board.open().is_empty() && task.invariant.proofs().len() > audit.task.invariant.proofs().len() {
        prove_plainly(task)?;
    }
    Ok(board.edit(|outcome| outcome.properties.iter().map(|entry| entry.finding.clone()).collect()))
}

fn query_for(target: &Term, span: &Span) -> Property {
    Property { kind: PropertyKind::Reachable, ..Property::unwritten(target.not(), span) }
}

/// A closed formula about the state alone that holds wherever `condition` holds for some movers and inputs.
///
/// It leaves out each literal that reads an input, or what `none` gives after the step.
pub(super) fn for_some_movers(semantics: &Semantics, step: &Step, condition: &Term) -> Term {
    let is_foreign =
        |part: &Term| semantics.is_input(part) || part.as_symbol().is_some_and(|symbol| symbol.frame != Frame::NOW);
    let of_state = condition.weakened_without(&is_foreign);
    let first_binder = of_state.first_unused_binder().max(FIRST_WRITTEN_BINDER);
    let binders = (first_binder..).take(step.movers.len()).collect_vec();
    let bound = |op: &Op| match op {
        Op::Witness(_) => Some(Term::bound(binders[op.as_witness()?])),
        _ => None,
    };
    Term::exists(&binders, of_state.rename(&bound))
}

/// `step` by itself, with nothing to select.
pub(super) fn only<'s>(semantics: &'s Semantics<'s>, step: &Step) -> Choice<'s> {
    Choice::new(semantics, vec![step.clone()])
}
