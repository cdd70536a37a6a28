//! A model that is ready for proofs.

use std::sync::atomic::{AtomicU64, Ordering};

use super::coverage::{Coverage, coverage_by_kind};
use super::cutoff::{Cutoff, SmallModel};
use super::semantics::Semantics;
use super::sizes::Sizes;
use super::start::Start;
use crate::base::budget::Budget;
use crate::base::error::Halt;
use crate::base::source::InputError;
use crate::logic::{Rational, Term};
use crate::model::Model;

/// Tells the proofs of one system from those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SystemId(u64);

/// A model with its encoding. It has an initial state, so that no proof about it comes from a contradiction.
pub struct System<'m> {
    pub semantics: Semantics<'m>,
    pub sizes: Sizes,
    start: Start,
    coverage: Option<Coverage>,
    id: SystemId,
}

impl<'m> System<'m> {
    /// Refuses a model that has no initial state for any N.
    pub fn new(model: &'m Model, budget: &Budget) -> Result<Self, Halt> {
        static SYSTEMS_MADE: AtomicU64 = AtomicU64::new(0);
        let semantics = Semantics::new(model);
        let sizes = Sizes::of(&semantics, budget)?;
        let mut start = Start::find(&semantics, &sizes, budget)?;
        let coverage = if model.kinds.are_several() {
            Some(coverage_by_kind(&semantics, &sizes, &mut start, budget)?)
        } else {
            model.has_processes().then(|| Coverage::of(model, &sizes, &start))
        };
        let id = SystemId(SYSTEMS_MADE.fetch_add(1, Ordering::Relaxed));
        Ok(Self { semantics, sizes, start, coverage, id })
    }

    pub fn model(&self) -> &'m Model {
        self.semantics.model
    }

    /// The sizes that a proof speaks of. `None` if the model has no processes.
    pub fn coverage(&self) -> Option<&Coverage> {
        self.coverage.as_ref()
    }

    /// The least size that has an initial state, if that leaves out sizes which the assumptions allow.
    pub fn sizes_left_out_below(&self) -> Option<usize> {
        self.start.skips_allowed_sizes.then_some(self.start.least)
    }

    /// Fails if a size above the least has no initial state though the assumptions allow it.
    pub fn require_start_for_larger_sizes(&self) -> Result<(), InputError> {
        match &self.start.missing {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// For each variable, a value that all its cells can start with, if the model is so simple.
    pub fn plain_start(&self) -> Option<&[Rational]> {
        self.start.plain.as_deref()
    }

    /// The sizes in which runs are worth looking for, in ascending order. With no processes, all are alike.
    pub fn instances(&self) -> impl Iterator<Item = usize> {
        let most = if self.coverage.is_some() { usize::MAX } else { 1 };
        self.sizes.allowed().filter(|&n| n >= self.start.least).take(most)
    }

    /// The figures of the small model theorem for each of `formulas`, all of them being assumed.
    pub fn cutoffs(&self, formulas: &[Term]) -> Vec<Cutoff> {
        let theorem = SmallModel::new(&self.semantics, &self.sizes, formulas.iter());
        formulas.iter().map(|formula| theorem.cutoff(formula)).collect()
    }

    pub(super) fn id(&self) -> SystemId {
        self.id
    }
}
