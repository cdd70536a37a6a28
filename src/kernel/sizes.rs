//! Which numbers of processes the assumptions allow.

use super::semantics::Semantics;
use crate::base::budget::{Budget, GaveUp};
use crate::base::limits::MAX_PROCESSES;
use crate::logic::Term;
use crate::solver::{Population, Solver};

/// An upper bound on N is put to use, by trying every size, only up to here.
const MAX_ENUMERATED: usize = 16;

/// A superset of the sizes that have a legal state: only what is assumed of N alone narrows it.
pub struct Sizes {
    condition: Term,
    /// All allowed sizes are at most this. Set only for a bound that is small enough to enumerate.
    pub largest: Option<usize>,
}

/// Whether a conjunct of the assumptions speaks of N alone.
pub fn restricts_size(conjunct: &Term) -> bool {
    !conjunct.has_read() && !conjunct.has_quantifier()
}

impl Sizes {
    pub fn of(semantics: &Semantics, budget: &Budget) -> Result<Self, GaveUp> {
        let about_size = semantics.legal.iter().filter(|fact| restricts_size(fact));
        let mut sizes = Self { condition: Term::all(about_size.cloned()), largest: None };
        if sizes.is_enumerable(budget)? {
            let largest = (1..=MAX_ENUMERATED).rfind(|&n| sizes.allows(n));
            sizes.largest = Some(largest.unwrap_or(0));
        }
        Ok(sizes)
    }

    fn is_enumerable(&self, budget: &Budget) -> Result<bool, GaveUp> {
        if !self.condition.has_size() || self.allows(MAX_ENUMERATED + 1) {
            return Ok(false);
        }
        let larger = Term::id(MAX_ENUMERATED).less(&Term::size());
        let answer = Solver::new(Population::Any, budget).check(&[self.condition.clone(), larger])?;
        Ok(!answer.is_sat())
    }

    pub(super) fn condition(&self) -> &Term {
        &self.condition
    }

    pub fn allows(&self, n: usize) -> bool {
        !self.condition.replace(&Term::size(), &Term::id(n)).is_false()
    }

    /// In ascending order, as far as exact instances go.
    pub fn allowed(&self) -> impl Iterator<Item = usize> {
        (1..=self.largest.unwrap_or(MAX_PROCESSES)).filter(|&n| self.allows(n))
    }

    pub fn up_to(&self, limit: usize) -> impl Iterator<Item = usize> {
        self.allowed().take_while(move |&n| n <= limit)
    }
}
