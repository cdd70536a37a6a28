//! Proofs for every instance at once, on folded nets of growing precision.

mod contract;
mod cover;
mod equation;
mod folding;
mod net;
mod pnml;

use super::meter::Meter;
use super::model::{Query, System, Tag};
use crate::budget::{Budget, GaveUp};
use crate::wording::count;
use equation::Equation;
use folding::Precision;
use net::{Net, fold};
pub use pnml::to_pnml;

/// Work for backward coverability, over all nets of one query.
const COVER_WORK: usize = 10_000_000;

const MERGED: Precision = Precision { split: false, contracts: false };
const MERGED_WITH_CONTRACTS: Precision = Precision { split: false, contracts: true };
const SPLIT: Precision = Precision { split: true, contracts: false };
const FINEST: Precision = Precision { split: true, contracts: true };

/// What the abstraction says of a query.
#[derive(Debug)]
pub enum Attempt {
    /// No instance reaches the condition, for this reason.
    Proved(String),
    /// No instance has all the processes that the query chooses.
    Vacuous,
    /// No proof, for this reason. That says nothing of the instances.
    Failed(&'static str),
}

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
            return Ok(Attempt::Vacuous);
        }
        let candidate = finest.insert(Candidate { precision, nets, safe: 0 });
        if let Some(proof) = candidate.solve(query, budget)? {
            return Ok(proof);
        }
        if precision == FINEST {
            break;
        }
    }
    match finest.map(|candidate| candidate.cover(query, budget)) {
        None => Ok(Attempt::Failed("the grammar has too many summaries or transitions to fold")),
        Some(Err(GaveUp::TooLarge)) => Ok(Attempt::Failed("the folded nets were too hard to decide")),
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
    fn solve(&mut self, query: &Query, budget: &Budget) -> Result<Option<Attempt>, GaveUp> {
        let mut has_traps = false;
        while let Some(net) = self.nets.get(self.safe) {
            let mut equation = Equation::new(net, budget);
            if !equation.excludes(query)? {
                return Ok(None);
            }
            has_traps |= equation.has_traps;
            self.safe += 1;
        }
        Ok(Some(self.proved(if has_traps { "the state equation and traps" } else { "the state equation" })))
    }

    fn cover(&self, query: &Query, budget: &Budget) -> Result<Attempt, GaveUp> {
        let meter = &mut Meter::new(budget, COVER_WORK);
        for net in &self.nets[self.safe..] {
            let mut equation = Equation::new(net, budget);
            if !equation.excludes(query)? && cover::is_coverable(net, query, &mut equation, meter)? {
                return Ok(Attempt::Failed(match self.precision {
                    FINEST => "a folded net reaches the condition, which may be a false alarm",
                    _ => {
                        "a coarse folded net reaches the condition, and the grammar has too many summaries to refine it"
                    }
                }));
            }
        }
        Ok(self.proved("backward coverability"))
    }

    fn proved(&self, technique: &str) -> Attempt {
        let nets = count(self.nets.len(), "folded net");
        let contracts = if self.precision.contracts { ", with contracts" } else { "" };
        Attempt::Proved(format!("{technique} on {nets}{contracts}"))
    }
}

/// Whether it is certain that no process of any instance ever takes a step.
pub fn is_frozen(system: System, budget: &Budget) -> bool {
    let mut foldings =
        [MERGED_WITH_CONTRACTS, MERGED].into_iter().flat_map(|precision| fold(system, &[], precision, budget));
    foldings.next().is_some_and(|nets| !nets.iter().any(Net::can_move))
}
