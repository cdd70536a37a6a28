//! Backward coverability: decides whether a net reaches a bad marking, where the state equation cannot.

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

type Marking = Vec<u32>;

/// A part that is still to be derived only ever adds tokens, so bad markings may ignore such places.
pub fn is_coverable(net: &Net, query: &Query, equation: &mut Equation, meter: &mut Meter) -> Result<bool, GaveUp> {
    let by_size = |marking: Marking| Reverse((marking.iter().sum::<u32>(), marking));
    let mut queue = BinaryHeap::new();
    for conjunction in &query.bad {
        queue.extend(least_markings(net, conjunction, meter)?.into_iter().map(by_size));
    }
    // Whatever covers one of these leads to a bad marking or cannot be reached.
    let mut settled: Vec<Marking> = Vec::new();
    while let Some(Reverse((size, marking))) = queue.pop() {
        if size == marking[Net::START] && size <= 1 {
            return Ok(true);
        }
        meter.spend(settled.len() + marking.len())?;
        if settled.iter().any(|least| least.iter().zip(&marking).all(|(least, tokens)| least <= tokens)) {
            continue;
        }
        meter.spend(SOLVER_WORK * (net.places.len() + net.transitions.len()))?;
        if equation.may_cover(&marking)? {
            for transition in net.transitions.keys().filter(|step| step.put.iter().any(|&place| marking[place] > 0)) {
                meter.spend(marking.len())?;
                queue.push(by_size(before(transition, &marking)));
            }
        }
        settled.push(marking);
    }
    Ok(false)
}

/// The least marking from which `transition` leads to one that covers `after`.
fn before(transition: &Transition, after: &[u32]) -> Marking {
    let mut marking = after.to_vec();
    transition.put.iter().for_each(|&place| marking[place] = marking[place].saturating_sub(1));
    transition.take.iter().for_each(|&place| marking[place] += 1);
    marking
}

/// Markings that satisfy the conjunction, such that any other that does covers one of them.
fn least_markings(net: &Net, conjunction: &[Comparison], meter: &mut Meter) -> Result<Vec<Marking>, GaveUp> {
    let sums = conjunction.iter().map(|sum| (net.counted(sum), u64::from(sum.at_least))).collect_vec();
    let (mut seen, mut least, mut next) = (IndexSet::from([vec![0; net.places.len()]]), Vec::new(), 0);
    while let Some(marking) = seen.get_index(next).cloned() {
        next += 1;
        meter.spend(sums.iter().map(|(places, _)| places.len()).sum())?;
        let total = |places: &[usize]| places.iter().map(|&place| u64::from(marking[place])).sum::<u64>();
        let Some((places, _)) = sums.iter().find(|(places, at_least)| total(places) < *at_least) else {
            least.push(marking);
            continue;
        };
        for &place in places {
            meter.spend(8 + marking.len())?;
            let mut more = marking.clone();
            more[place] += 1;
            seen.insert(more);
        }
    }
    Ok(least)
}
