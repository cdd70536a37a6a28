//! The verdicts reached so far, so that a time-out or an interrupt loses none of them.
//!
//! It is the only way to an [`Outcome`], and takes `proved` only from a [`Proof`] and `violated` only from a
//! [`Violation`].

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::{Cause, FailedStep, Finding, Measured, Outcome, PropertyOutcome, Reason, Remark, Verdict};
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::{Error, Halt};
use crate::base::threads::supervise;
use crate::interpreter::Violation;
use crate::kernel::Proof;
use crate::logic::Term;
use crate::model::{Goal, Model, Property, PropertyKind};

/// A property that engines work on, by its position on the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GoalId(pub usize);

pub struct Board {
    /// What a proof of each goal must be about. The queries of a grammar have no formula, and nor has a claim about
    /// runs, so no proof of an invariant can be posted for those.
    formulas: Vec<Option<Term>>,
    /// The goals that claim that there is a run, as `E[]` does.
    denials: Vec<GoalId>,
    entries: Mutex<Entries>,
}

struct Entries {
    /// An open goal is `unknown` here, with what is known of it so far.
    outcome: Outcome,
    settled: Vec<bool>,
}

impl Board {
    /// For goals that are not formulas. `outcome` lists them, each as [`PropertyOutcome::open`].
    pub fn new(outcome: Outcome) -> Self {
        let count = outcome.properties.len();
        Self {
            formulas: vec![None; count],
            denials: Vec::new(),
            entries: Mutex::new(Entries { outcome, settled: vec![false; count] }),
        }
    }

    pub fn for_goals(goals: &[Property]) -> Self {
        let open = |goal: &Property| PropertyOutcome {
            only_n: goal.only_size(),
            ..PropertyOutcome::open(&goal.name, goal.kind, &goal.span)
        };
        let board = Self::new(Outcome { properties: goals.iter().map(open).collect(), ..Outcome::default() });
        let formula = |goal: &Property| match goal.goal {
            Goal::Response(_) | Goal::Extremes(_) => None,
            _ => Some(goal.formula.clone()),
        };
        let is_denial = |id: &GoalId| goals[id.0].goal.response().is_some_and(|response| response.is_denied);
        Self {
            formulas: goals.iter().map(formula).collect(),
            denials: board.goals().filter(is_denial).collect(),
            ..board
        }
    }

    /// For the properties of `model`, with what the front end has to say of it.
    pub fn for_model(model: &Model) -> Self {
        let board = Self::for_goals(&model.properties);
        board.edit(|outcome| outcome.notes = model.notes.iter().map(Remark::from).collect());
        let lacks_processes = !model.has_processes();
        for goal in board.goals() {
            board.reason(goal, |reason| reason.lacks_processes = lacks_processes);
        }
        board
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn post_proof(&self, goal: GoalId, proof: Proof) -> Result<(), GaveUp> {
        if proof.formula() != self.formulas[goal.0].as_ref() {
            return Err(GaveUp::Internal("a proof is posted for a property that it is not about".to_owned()));
        }
        self.settle(goal, |kind| match kind {
            PropertyKind::Reachable => Finding::Unreachable { method: proof },
            _ if self.denials.contains(&goal) => Finding::Refuted { method: proof },
            _ => Finding::Proved { method: proof },
        })
    }

    /// `proof` says that no state goes beyond `values`. The caller has replayed a run that gets to each.
    pub fn post_values(&self, goal: GoalId, proof: Proof, values: Vec<Measured>) -> Result<(), GaveUp> {
        self.settle(goal, |_| Finding::Measured { values, method: proof })
    }

    pub fn post_violation(&self, goal: GoalId, violation: Violation) -> Result<(), GaveUp> {
        let (trace, broken) = violation.into_parts();
        self.settle(goal, |kind| match kind {
            PropertyKind::Reachable => Finding::Reached { trace: Box::new(trace) },
            _ if self.denials.contains(&goal) => Finding::Witnessed { trace: Box::new(trace) },
            _ => Finding::Violated { trace: Box::new(trace), broken },
        })
    }

    pub fn post_failed_step(&self, goal: GoalId, step: FailedStep) -> Result<(), GaveUp> {
        self.settle(goal, |_| Finding::NotInductive { counterexample: Box::new(step) })
    }

    /// The first finding stands. A proof and a run that disagree are an internal error.
    fn settle(&self, goal: GoalId, finding: impl FnOnce(PropertyKind) -> Finding) -> Result<(), GaveUp> {
        let mut entries = self.entries();
        let was_settled = std::mem::replace(&mut entries.settled[goal.0], true);
        let entry = &mut entries.outcome.properties[goal.0];
        let finding = finding(entry.kind);
        if finding.contradicts(&entry.finding) {
            let fault = format!("one engine proves `{}`, and another has a run that breaks it", entry.name);
            return Err(GaveUp::Internal(fault));
        }
        if !was_settled {
            entry.finding = finding;
        }
        Ok(())
    }

    /// Settles a goal as `unknown`, with what has been recorded of it.
    pub fn give_up(&self, goal: GoalId) {
        self.entries().settled[goal.0] = true;
    }

    /// Reads or adds to what is known of a goal, for the case that it gets no verdict. `None` if it has one.
    pub fn reason<R>(&self, goal: GoalId, edit: impl FnOnce(&mut Reason) -> R) -> Option<R> {
        match &mut self.entries().outcome.properties[goal.0].finding {
            Finding::Unknown { reason } => Some(edit(reason)),
            _ => None,
        }
    }

    pub fn is_open(&self, goal: GoalId) -> bool {
        !self.entries().settled[goal.0]
    }

    pub fn goals(&self) -> impl Iterator<Item = GoalId> + use<> {
        (0..self.formulas.len()).map(GoalId)
    }

    pub fn open(&self) -> Vec<GoalId> {
        let entries = self.entries();
        self.goals().filter(|goal| !entries.settled[goal.0]).collect()
    }

    pub fn verdict(&self, goal: GoalId) -> Verdict {
        self.entries().outcome.properties[goal.0].finding.verdict()
    }

    /// For all but verdicts: warnings, notes, lemmas and figures.
    pub fn edit<R>(&self, edit: impl FnOnce(&mut Outcome) -> R) -> R {
        edit(&mut self.entries().outcome)
    }

    /// Runs `engine` on a thread of its own, and returns soon after `budget` ends even if it does not.
    pub fn run(
        self,
        budget: &Budget,
        engine: impl FnOnce(&Board, &Budget) -> Result<(), Halt> + Send + 'static,
    ) -> Result<Outcome, Error> {
        let started = Instant::now();
        let board = Arc::new(self);
        let own_board = board.clone();
        let own_budget = budget.clone();
        let result = supervise(budget, move || engine(&own_board, &own_budget));
        let limit = match result.unwrap_or_else(|reason| Err(reason.into())) {
            Ok(()) => None,
            Err(Halt::Input(error)) => return Err(Error::Input(error)),
            Err(Halt::GaveUp(GaveUp::Internal(fault))) => return Err(Error::Internal(fault)),
            Err(Halt::GaveUp(reason)) => Some(Cause::from(&reason)),
        };
        Ok(Outcome { seconds: started.elapsed().as_secs_f64(), ..board.outcome(limit) })
    }

    /// What stands now. If `limit` ended the work, each open goal says so.
    fn outcome(&self, limit: Option<Cause>) -> Outcome {
        let entries = self.entries();
        let mut outcome = entries.outcome.clone();
        for (entry, is_settled) in outcome.properties.iter_mut().zip(&entries.settled) {
            if let (Finding::Unknown { reason }, false, Some(limit)) = (&mut entry.finding, is_settled, &limit) {
                reason.stop(limit.clone());
            }
        }
        outcome
    }
}

#[cfg(test)]
mod tests;
