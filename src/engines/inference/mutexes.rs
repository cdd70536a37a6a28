//! Pairs of locations that are never occupied together, read off the graphs of the automata with no solver.
//!
//! It is the least fixed point of reachable pairs, with guards left out: the h² of Haslum and Geffner, "Admissible
//! Heuristics for Optimal Planning" (2000). What lies outside a fixed point is inductive.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::kernel::semantics::Semantics;
use crate::logic::Term;
use crate::logic::cube::Cube;
use crate::model::{Model, Transition};

/// With more locations than this in all, their pairs take too much room.
const MAX_LOCATIONS: usize = 2000;

/// A move of one automaton. Locations are numbered across all the automata.
struct Arrow {
    from: usize,
    to: usize,
}

/// An automaton that takes one of these arrows whenever a transition is taken.
struct Party {
    locations: Range<usize>,
    arrows: Vec<Arrow>,
}

/// For each location, those that may be occupied with it. That includes itself, unless it is never occupied.
struct Pairs(Vec<FixedBitSet>);

/// Cubes that no run reaches, at most one for each location. Their denials are inductive together.
///
/// The model must have no processes.
pub fn mutexes(semantics: &Semantics, budget: &Budget) -> Result<Vec<Cube>, GaveUp> {
    let model = semantics.model;
    let occupied = model.locations().map(|location| &location.occupied).collect_vec();
    if occupied.len() > MAX_LOCATIONS {
        return Ok(Vec::new());
    }
    let mut ranges = Vec::new();
    for automaton in &model.automata {
        let first = ranges.last().map_or(0, |range: &Range<usize>| range.end);
        ranges.push(first..first + automaton.locations.len());
    }

    let stated = semantics.initial.conjuncts();
    let mut initial = FixedBitSet::with_capacity(occupied.len());
    for range in &ranges {
        match range.clone().find(|&location| stated.contains(occupied[location])) {
            Some(only) => initial.insert(only),
            None => initial.insert_range(range.clone()),
        }
    }
    let mut pairs = Pairs(vec![FixedBitSet::with_capacity(occupied.len()); occupied.len()]);
    for location in initial.ones() {
        pairs.add(location, &initial);
    }
    let transitions = model.transitions.iter().map(|transition| parties(model, &ranges, transition)).collect_vec();
    while transitions.iter().filter(|parties| pairs.take(parties)).count() > 0 {
        budget.check()?;
    }

    let mut cubes = Vec::new();
    for (location, with) in pairs.0.iter().enumerate() {
        if !with.contains(location) {
            cubes.push(Cube::new([occupied[location].clone()]));
            continue;
        }
        // Each pair is stated once, under the earlier of its automata.
        let mut elsewhere = Vec::new();
        for range in ranges.iter().filter(|range| range.start > location) {
            let live = range.clone().filter(|&other| pairs.0[other].contains(other));
            let (allowed, excluded): (Vec<usize>, Vec<usize>) = live.partition(|&other| with.contains(other));
            match allowed[..] {
                _ if excluded.is_empty() => {}
                [only] => elsewhere.push(occupied[only].not()),
                _ => elsewhere.extend(excluded.into_iter().map(|other| occupied[other].clone())),
            }
        }
        if !elsewhere.is_empty() {
            cubes.push(Cube::new([occupied[location].clone(), Term::any(elsewhere)]));
        }
    }
    Ok(cubes)
}

fn parties(model: &Model, ranges: &[Range<usize>], transition: &Transition) -> Vec<Party> {
    let mut parties = Vec::new();
    for (position, (automaton, range)) in model.automata.iter().zip(ranges).enumerate() {
        let edges = transition.edges.iter().filter(|edge| edge.automaton == position).collect_vec();
        let updates = transition.updates.iter().filter(|update| update.variable == automaton.location).count();
        let mut arrows = Vec::new();
        if updates > edges.iter().filter(|edge| edge.target.is_some()).count() {
            // It receives a broadcast, or its location is assigned.
            arrows.extend(range.clone().cartesian_product(range.clone()).map(|(from, to)| Arrow { from, to }));
        }
        for edge in edges {
            let arrow =
                |&from: &usize| Arrow { from: range.start + from, to: range.start + edge.target.unwrap_or(from) };
            arrows.extend(edge.sources.iter().map(arrow));
        }
        if !arrows.is_empty() {
            parties.push(Party { locations: range.clone(), arrows });
        }
    }
    parties
}

impl Pairs {
    /// Pairs `location` with each of `others`. `false` if none of that is new.
    fn add(&mut self, location: usize, others: &FixedBitSet) -> bool {
        let new = others.difference(&self.0[location]).collect_vec();
        for &other in &new {
            self.0[location].insert(other);
            self.0[other].insert(location);
        }
        !new.is_empty()
    }

    /// Adds the pairs that a transition leads to. `false` if none is new.
    fn take(&mut self, parties: &[Party]) -> bool {
        let mut has_grown = false;
        for (position, party) in parties.iter().enumerate() {
            for arrow in &party.arrows {
                let others = parties[..position].iter().chain(&parties[position + 1..]);
                if let Some(mut after) = self.beside(arrow.from, others) {
                    after.remove_range(party.locations.clone());
                    after.insert(arrow.to);
                    has_grown |= self.add(arrow.to, &after);
                }
            }
        }
        has_grown
    }

    /// The locations that may be occupied after a step in which one party leaves `from`, if the `others` can join it.
    fn beside<'p>(&self, from: usize, others: impl Iterator<Item = &'p Party>) -> Option<FixedBitSet> {
        let with = &self.0[from];
        let mut staying = with.clone();
        let mut entered = Vec::new();
        for other in others {
            let mut with_other = FixedBitSet::with_capacity(with.len());
            for arrow in other.arrows.iter().filter(|arrow| with.contains(arrow.from)) {
                with_other.union_with(&self.0[arrow.from]);
                entered.push(arrow.to);
            }
            if with_other.is_clear() {
                return None;
            }
            staying.intersect_with(&with_other);
            staying.remove_range(other.locations.clone());
        }
        staying.extend(entered);
        with.contains(from).then_some(staying)
    }
}
