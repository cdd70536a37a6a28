//! Bounded model checking of exact instances: Biere et al., "Symbolic Model Checking without BDDs" (1999).
//!
//! [`Bmc`] is the one driver. `search` runs it within fixed bounds, and `engine` for as long as it gets turns.

mod engine;
pub mod extract;
mod horizon;
mod search;
mod shorten;
pub mod simple;
mod unrolling;

use itertools::Itertools;

pub use engine::{BugSearch, Sizes};
pub use search::{Bounds, SearchOptions, search};
pub use shorten::post_shortened;
pub use unrolling::Unrolling;

use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::Run;
use crate::kernel::semantics::Semantics;
use crate::logic::Term;
use crate::model::Property;

/// The runs of one instance, a length at a time.
pub struct Bmc<'s> {
    unrolling: Unrolling<'s>,
    /// The number of transitions in the runs that are being asked about.
    depth: usize,
    /// That the last property which `find` returned is false at the end.
    last_found: Vec<Term>,
}

impl<'s> Bmc<'s> {
    /// With `symmetric`, the model and all that will be asked about treat the processes alike.
    pub fn new(semantics: &'s Semantics<'s>, n: usize, symmetric: bool, budget: &Budget) -> Result<Self, GaveUp> {
        Ok(Self { unrolling: Unrolling::new(semantics, n, symmetric, budget)?, depth: 0, last_found: Vec::new() })
    }

    pub fn limit_effort(&mut self, effort: Option<u32>) {
        self.unrolling.query.solver.limit_effort(effort);
    }

    /// The alternatives in all steps together: a measure of its memory.
    pub fn size(&self) -> usize {
        self.unrolling.size()
    }

    /// From now on, asks about runs of `depth` transitions. That cannot be fewer than before.
    pub fn go_to(&mut self, depth: usize) {
        self.depth = depth;
    }

    /// The position of one of `claims` that is false at the end of some run of the present length.
    pub fn find(&mut self, claims: &[&Term]) -> Result<Option<usize>, GaveUp> {
        while (self.unrolling.depth as usize) < self.depth {
            self.unrolling.deepen()?;
        }
        let broken: Vec<Term> = claims.iter().map(|claim| self.unrolling.at_end(&claim.not())).try_collect()?;
        let solver = &mut self.unrolling.query.solver;
        if claims.is_empty() || !solver.check(&[Term::any(broken.iter().cloned())])?.is_sat() {
            // What cannot happen here need not be considered again on the way to a later violation.
            broken.iter().for_each(|broken| solver.assert(&broken.not()));
            return Ok(None);
        }
        let position = broken.iter().position(|broken| solver.model().holds(broken));
        let position = position.ok_or_else(|| GaveUp::Internal("a model breaks no property".to_owned()))?;
        self.last_found = vec![broken[position].clone()];
        Ok(Some(position))
    }

    /// Right after `find` has returned the position of `property`: the run.
    pub fn run(&mut self, property: &Property) -> Result<Run, GaveUp> {
        self.unrolling.run(&self.last_found, Some(property))
    }
}
