//! Backward coverability: decides whether a net reaches a bad marking, where the state equation cannot.
//!
//! One marking *covers* another if it has at least as many tokens on every place. A query has only lower bounds, so
//! whatever covers a bad marking is bad, and whatever covers a marking can fire what that can. So the markings that lead
//! to a bad one are closed upwards, and the search keeps only least ones. It ends by Dickson's lemma.
//!
//! Invariant: call a marking *caught* if it covers one that is queued or settled. Every bad marking is caught. If a
//! reachable marking covers a settled one, every marking from which one transition leads to it is caught. So once the
//! queue is empty, every marking on a run to a bad one covers a settled one. The initial marking covers none, and
//! there is no such run.
//!
//! This is the standard backward algorithm, pruned by the state equation. The talk leaves coverability to another tool.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexSet;
use itertools::Itertools;

use super::equation::Equation;
use super::net::{Net, Transition};
use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::model::family::{Comparison, Query};

/// What a question to the solver counts as, for each place and transition.
const SOLVER_WORK: usize = 200;

/// The tokens on each place.
type Marking = Vec<u32>;

/// Markings, those with the fewest tokens first, as they subsume the most.
#[derive(Default)]
struct Queue(BinaryHeap<Reverse<(u32, Marking)>>);

impl Queue {
    fn push(&mut self, marking: Marking) {
        self.0.push(Reverse((marking.iter().sum(), marking)));
    }

    fn pop(&mut self) -> Option<Marking> {
        self.0.pop().map(|Reverse((_, marking))| marking)
    }
}

fn covers(marking: &[u32], least: &[u32]) -> bool {
    marking.iter().zip(least).all(|(tokens, least)| tokens >= least)
}

/// Whether `net` reaches a marking that satisfies the query's bad condition.
///
/// A part that is still to be derived only ever adds tokens, so bad markings may ignore such places.
pub fn is_coverable(net: &Net, query: &Query, equation: &mut Equation, meter: &mut Meter) -> Result<bool, GaveUp> {
    let mut initial = vec![0; net.places.len()];
    initial[Net::START] = 1;
    let mut queue = Queue::default();
    for conjunction in &query.bad {
        for marking in least_markings(net, conjunction, meter)? {
            queue.push(marking);
        }
    }
    let mut settled: Vec<Marking> = Vec::new();
    while let Some(marking) = queue.pop() {
        if covers(&initial, &marking) {
            return Ok(true);
        }
        meter.spend(settled.len() + marking.len())?;
        if settled.iter().any(|least| covers(&marking, least)) {
            continue;
        }
        meter.spend(SOLVER_WORK * (net.places.len() + net.transitions.len()))?;
        // If no reachable marking covers this one, what leads to it does not matter.
        if equation.may_cover(&marking)? {
            for transition in net.transitions.keys() {
                // The predecessor under any other transition covers `marking` itself.
                if transition.put.iter().any(|&place| marking[place] > 0) {
                    meter.spend(marking.len())?;
                    queue.push(predecessor(transition, &marking));
                }
            }
        }
        settled.push(marking);
    }
    Ok(false)
}

/// The least marking from which `transition` leads to one that covers `after`.
fn predecessor(transition: &Transition, after: &[u32]) -> Marking {
    let mut marking = after.to_vec();
    for &place in &transition.put {
        marking[place] = marking[place].saturating_sub(1);
    }
    for &place in &transition.take {
        marking[place] += 1;
    }
    marking
}

/// A comparison in terms of places: the tokens on these add up to at least so many.
struct Demand {
    places: Vec<usize>,
    at_least: u32,
}

impl Demand {
    fn is_met_by(&self, marking: &[u32]) -> bool {
        let total: u64 = self.places.iter().map(|&place| u64::from(marking[place])).sum();
        total >= u64::from(self.at_least)
    }
}

/// Markings that satisfy the conjunction, such that any other that does covers one of them.
///
/// It starts from no tokens. Whatever covers a marking and meets a demand which that misses has more tokens on one of
/// the demand's places, so adding a token to each of those in turn loses nothing.
fn least_markings(net: &Net, conjunction: &[Comparison], meter: &mut Meter) -> Result<Vec<Marking>, GaveUp> {
    let demand = |sum: &Comparison| Demand { places: net.counted(sum), at_least: sum.at_least };
    let demands = conjunction.iter().map(demand).collect_vec();
    let mut least = Vec::new();
    let mut seen = IndexSet::from([vec![0; net.places.len()]]);
    let mut next = 0;
    while let Some(marking) = seen.get_index(next).cloned() {
        next += 1;
        meter.spend(demands.iter().map(|demand| demand.places.len()).sum())?;
        let Some(missed) = demands.iter().find(|demand| !demand.is_met_by(&marking)) else {
            least.push(marking);
            continue;
        };
        for &place in &missed.places {
            meter.spend(8 + marking.len())?;
            let mut more = marking.clone();
            more[place] += 1;
            seen.insert(more);
        }
    }
    Ok(least)
}
