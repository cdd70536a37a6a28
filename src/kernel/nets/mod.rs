//! Counting abstraction: proofs for every instance of a grammar at once.
//!
//! The method is that of Bozga, Iosif, Sangnier and Villani, "Counting Abstraction for the Verification of Structured
//! Parameterized Networks", as their talk of 2024 gives it. Processes of one kind are *folded* together, so that a state
//! is only a count for each kind and local state: a marking of a Petri net. The argument has two halves.
//!
//! 1. Each run of each instance is, counted, a firing sequence of one of finitely many nets.
//! 2. No such net reaches a bad marking.
//!
//! | File | Job |
//! |---|---|
//! | `folding` | 1: finitely many summaries for all that the grammar derives |
//! | `contract` | 1: the rendezvous that can never fire, which the nets may leave out |
//! | `net` | 1: a net for each summary of a whole instance |
//! | `equation` | 2: the state equation with traps, which is quick and incomplete |
//! | `cover` | 2: backward coverability, which is slow and complete |
//!
//! A net can do more than its instances, so one that reaches a bad marking shows nothing.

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

/// The nets of one folding, which together stand for all instances.
struct Abstraction {
    precision: Precision,
    nets: Vec<Net>,
    /// The state equation has shown the first so many nets safe.
    safe: usize,
}

/// Tries the state equation on foldings of growing precision, and then backward coverability on the last that fits.
pub fn prove(system: System, query: &Query, budget: &Budget) -> Result<Attempt, GaveUp> {
    let mut last = None;
    // `SPLIT` is only for when `FINEST` is too large.
    for precision in [MERGED, MERGED_WITH_CONTRACTS, FINEST, SPLIT] {
        let nets = match fold(system, &query.tags, precision, budget) {
            // The finer ones have all its summaries and more.
            Err(GaveUp::TooLarge) if precision == MERGED => break,
            Err(GaveUp::TooLarge) => continue,
            nets => nets?,
        };
        if nets.is_empty() {
            return Ok(Ok(Proof::of_query(Method::NoSuchInstance)));
        }
        let mut abstraction = Abstraction { precision, nets, safe: 0 };
        if let Some(proof) = abstraction.by_state_equation(query, budget)? {
            return Ok(Ok(proof));
        }
        last = Some(abstraction);
        if precision == FINEST {
            break;
        }
    }
    let Some(abstraction) = last else { return Ok(Err(NoProof::TooManySummaries)) };
    match abstraction.by_coverability(query, budget) {
        Err(GaveUp::TooLarge) => Ok(Err(NoProof::TooHard)),
        attempt => attempt,
    }
}

impl Abstraction {
    /// A proof if the state equation shows every net safe. It stops at the first for which it cannot.
    fn by_state_equation(&mut self, query: &Query, budget: &Budget) -> Result<Option<Proof>, GaveUp> {
        let mut traps = false;
        while let Some(net) = self.nets.get(self.safe) {
            let mut equation = Equation::new(net, budget);
            if !equation.excludes(query)? {
                return Ok(None);
            }
            traps |= equation.has_traps;
            self.safe += 1;
        }
        let method = Method::StateEquation { nets: self.nets.len(), traps, contracts: self.precision.contracts };
        Ok(Some(Proof::of_query(method)))
    }

    /// Decides the nets that are not yet shown safe.
    fn by_coverability(&self, query: &Query, budget: &Budget) -> Result<Attempt, GaveUp> {
        let meter = &mut Meter::new(budget, COVER_WORK);
        for net in &self.nets[self.safe..] {
            let mut equation = Equation::new(net, budget);
            if equation.excludes(query)? {
                continue;
            }
            if cover::is_coverable(net, query, &mut equation, meter)? {
                let obstacle = if self.precision == FINEST { NoProof::Reached } else { NoProof::CoarseReached };
                return Ok(Err(obstacle));
            }
        }
        let method = Method::Coverability { nets: self.nets.len(), contracts: self.precision.contracts };
        Ok(Ok(Proof::of_query(method)))
    }
}

/// The nets of the most precise folding that fits.
pub fn finest_nets(system: System, tags: &[Tag], budget: &Budget) -> Result<Vec<Net>, GaveUp> {
    for precision in [FINEST, SPLIT, MERGED_WITH_CONTRACTS, MERGED] {
        match fold(system, tags, precision, budget) {
            Err(GaveUp::TooLarge) => continue,
            nets => return nets,
        }
    }
    Err(GaveUp::TooLarge)
}

/// Whether it is certain that no process of any instance ever takes a step.
pub fn is_frozen(system: System, budget: &Budget) -> bool {
    for precision in [MERGED_WITH_CONTRACTS, MERGED] {
        if let Ok(nets) = fold(system, &[], precision, budget) {
            return !nets.iter().any(Net::can_move);
        }
    }
    false
}
