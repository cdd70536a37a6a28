//! Proofs for every instance at once, on folded nets of growing precision.

mod contract;
mod cover;
mod equation;
pub mod folding;
pub mod net;

use super::proof::{Method, Proof};
use crate::base::budget::{Budget, GaveUp};
use crate::base::meter::Meter;
use crate::model::family::{Query, System, Tag};
use equation::Equation;
use folding::Precision;
use net::{Net, fold};

/// Work for backward coverability, over all nets of one query.
const COVER_WORK: usize = 10_000_000;

const MERGED: Precision = Precision { split: false, contracts: false };
const MERGED_WITH_CONTRACTS: Precision = Precision { split: false, contracts: true };
const SPLIT: Precision = Precision { split: true, contracts: false };
const FINEST: Precision = Precision { split: true, contracts: true };

/// Why the folded nets give no proof. That says nothing of the instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoProof {
    /// The grammar has too many summaries or transitions to fold.
    TooManySummaries,
    /// The nets were too hard to decide.
    TooHard,
    /// A net of the finest folding reaches the condition.
    Reached,
    /// A coarser net reaches it, and the finest folding is too large.
    CoarseReached,
}

/// What the abstraction says of a query.
pub type Attempt = Result<Proof, NoProof>;

/// Nets that stand for all instances, and how many of them the state equation has dealt with.
struct Candidate {
    precision: Precision,
    nets: Vec<Net>,
    safe: usize,
}

pub fn prove(system: System, query: &Query, budget: &Budget) -> Result<Attempt, GaveUp> {
    let mut finest: Option<Candidate> = None;
    for precision in [MERGED, MERGED_WITH_CONTRACTS, FINEST, SPLIT] {
        let Some(nets) = fold_if_small(system, &query.tags, precision, budget)? else {
            // The finer ones have all its summaries and more.
            if precision == MERGED { break } else { continue }
        };
        if nets.is_empty() {
            return Ok(Ok(Proof::of_query(Method::NoSuchInstance)));
        }
        let candidate = finest.insert(Candidate { precision, nets, safe: 0 });
        if let Some(proof) = candidate.solve(query, budget)? {
            return Ok(Ok(proof));
        }
        if precision == FINEST {
            break;
        }
    }
    match finest.map(|candidate| candidate.cover(query, budget)) {
        None => Ok(Err(NoProof::TooManySummaries)),
        Some(Err(GaveUp::TooLarge)) => Ok(Err(NoProof::TooHard)),
        Some(attempt) => attempt,
    }
}

fn fold_if_small(
    system: System,
    tags: &[Tag],
    precision: Precision,
    budget: &Budget,
) -> Result<Option<Vec<Net>>, GaveUp> {
    match fold(system, tags, precision, budget) {
        Err(GaveUp::TooLarge) => Ok(None),
        nets => nets.map(Some),
    }
}

impl Candidate {
    /// Stops at the first net that the state equation cannot show safe.
    fn solve(&mut self, query: &Query, budget: &Budget) -> Result<Option<Proof>, GaveUp> {
        let mut has_traps = false;
        while let Some(net) = self.nets.get(self.safe) {
            let mut equation = Equation::new(net, budget);
            if !equation.excludes(query)? {
                return Ok(None);
            }
            has_traps |= equation.has_traps;
            self.safe += 1;
        }
        let method =
            Method::StateEquation { nets: self.nets.len(), traps: has_traps, contracts: self.precision.contracts };
        Ok(Some(Proof::of_query(method)))
    }

    fn cover(&self, query: &Query, budget: &Budget) -> Result<Attempt, GaveUp> {
        let meter = &mut Meter::new(budget, COVER_WORK);
        for net in &self.nets[self.safe..] {
            let mut equation = Equation::new(net, budget);
            if !equation.excludes(query)? && cover::is_coverable(net, query, &mut equation, meter)? {
                return Ok(Err(if self.precision == FINEST { NoProof::Reached } else { NoProof::CoarseReached }));
            }
        }
        Ok(Ok(Proof::of_query(Method::Coverability { nets: self.nets.len(), contracts: self.precision.contracts })))
    }
}

/// The nets of the most precise folding that fits.
pub fn finest_nets(system: System, tags: &[Tag], budget: &Budget) -> Result<Vec<Net>, GaveUp> {
    for precision in [FINEST, SPLIT, MERGED_WITH_CONTRACTS, MERGED] {
        if let Some(nets) = fold_if_small(system, tags, precision, budget)? {
            return Ok(nets);
        }
    }
    Err(GaveUp::TooLarge)
}

/// Whether it is certain that no process of any instance ever takes a step.
pub fn is_frozen(system: System, budget: &Budget) -> bool {
    let mut foldings =
        [MERGED_WITH_CONTRACTS, MERGED].into_iter().flat_map(|precision| fold(system, &[], precision, budget));
    foldings.next().is_some_and(|nets| !nets.iter().any(Net::can_move))
}
