//! Random walks of the zone graph, for the states that lie too deep for a search. No proof rests on them.
//!
//! Each walk has its own liking for each written transition, as in swarm testing. So some walks do a thing many times
//! over, which one that picks evenly hardly ever does. A fair walk takes the step that has waited longest instead.
//! That keeps processes in step and messages in order, round after round.

use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::Stop;
use super::graph::{Graph, State};
use super::program::Step;
use super::search::Sighting;
use super::stepper::{Expansion, Stepper};
use super::store::Store;
use crate::base::budget::Budget;

/// The patience of a walk, and the weight of a transition, are powers of two with these exponents.
const PATIENCES: RangeInclusive<u32> = 6..=11;
const WEIGHTS: RangeInclusive<u32> = 0..=8;
const LONGEST_WALK: usize = 4096;
/// The fair walks get this many steps whenever a walk finds a value that the search has not.
const STEPS_FOR_A_DISCOVERY: usize = 256;

/// The walks of one graph.
pub struct Walks {
    drawn: Walker,
    fair: Walker,
}

/// The walks of one kind, and what they have seen.
#[derive(Clone)]
struct Walker {
    is_fair: bool,
    random: Rng,
    /// For each transition, the first that is made of the same text, as the instances of a template are.
    families: Vec<usize>,
    /// Of the search up to the first walk, and of all walks.
    seen: Spread,
    /// The steps of all walks so far.
    steps: usize,
    /// How many of them gave a cell a value beyond all that were seen. They show that the search is too shallow.
    discoveries: usize,
}

/// For each cell, the least and the greatest value that it has had.
#[derive(Clone, Default)]
struct Spread {
    least: Vec<i32>,
    greatest: Vec<i32>,
}

/// How one walk picks its steps.
struct Scheduler {
    /// For each family of transitions.
    weights: Vec<u64>,
    is_fair: bool,
    /// The length of the walk when each step was first possible since it was last taken.
    waits_since: FxHashMap<*const Step, usize>,
}

impl Spread {
    /// Takes in `cells`, and says whether one of them was outside.
    fn widen(&mut self, cells: &[i32]) -> bool {
        if self.least.is_empty() {
            self.least.extend(cells);
            self.greatest.extend(cells);
        }
        let mut has_grown = false;
        for (least, greatest, &value) in izip!(&mut self.least, &mut self.greatest, cells) {
            has_grown |= value < *least || value > *greatest;
            *least = value.min(*least);
            *greatest = value.max(*greatest);
        }
        has_grown
    }
}

impl Walks {
    /// `searched` has the states that the search has found so far.
    pub fn new(graph: &Graph, searched: &Store) -> Self {
        let mut first_of_text = FxHashMap::default();
        let mut families = Vec::new();
        for (position, transition) in graph.program.layout.model.transitions.iter().enumerate() {
            families.push(*first_of_text.entry(transition.span.range()).or_insert(position));
        }
        let mut seen = Spread::default();
        searched.each_discrete_state(|cells| _ = seen.widen(cells));
        let drawn = Walker { is_fair: false, random: Rng::with_seed(0), families, seen, steps: 0, discoveries: 0 };
        Self { fair: Walker { is_fair: true, ..drawn.clone() }, drawn }
    }

    /// Walks until one of the formulas at the positions `watched` is met, or the walks have had their share.
    ///
    /// That is `steps` in all, and up to `most_fair_steps` more for the fair ones, as far as discoveries earn them.
    pub fn go(
        &mut self,
        graph: &Graph,
        watched: &[usize],
        steps: usize,
        most_fair_steps: usize,
        budget: &Budget,
    ) -> Result<Option<(usize, Sighting)>, Stop> {
        if let Some(found) = self.drawn.go(graph, watched, steps, budget)? {
            return Ok(Some(found));
        }
        let earned = (self.drawn.discoveries + self.fair.discoveries) * STEPS_FOR_A_DISCOVERY;
        self.fair.go(graph, watched, earned.min(most_fair_steps), budget)
    }
}

impl Walker {
    /// Walks until it has made `steps` in all, or meets one of the formulas at the positions `watched`.
    fn go(
        &mut self,
        graph: &Graph,
        watched: &[usize],
        steps: usize,
        budget: &Budget,
    ) -> Result<Option<(usize, Sighting)>, Stop> {
        let mut stepper = Stepper::new(graph);
        while self.steps < steps {
            budget.check()?;
            if let Some(found) = self.walk(&mut stepper, watched)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// One walk from the start. It lasts as long as its patience, which a new value in a cell renews if it is fair.
    fn walk(&mut self, stepper: &mut Stepper, watched: &[usize]) -> Result<Option<(usize, Sighting)>, Stop> {
        let mut scheduler = Scheduler {
            weights: self.families.iter().map(|_| 1 << self.random.u32(WEIGHTS)).collect_vec(),
            is_fair: self.is_fair,
            waits_since: FxHashMap::default(),
        };
        let patience = 1 << self.random.u32(PATIENCES);
        let mut end = patience;
        let mut own_spread = Spread::default();
        let mut state = State::default();
        let mut ordinals = Vec::new();
        while ordinals.len() < end {
            self.steps += 1;
            let Some(ordinal) = self.pick(stepper, &mut scheduler, ordinals.len(), &mut state)? else { break };
            ordinals.push(ordinal);
            self.discoveries += usize::from(self.seen.widen(&state.cells));
            if self.is_fair && own_spread.widen(&state.cells) {
                end = LONGEST_WALK.min(ordinals.len() + patience);
            }
            stepper.leave(&state);
            for &formula in watched {
                match stepper.meets(&stepper.graph.program.formulas[formula], None) {
                    Ok(false) => {}
                    Ok(true) => return Ok(Some((formula, Sighting::After(ordinals)))),
                    Err(Stop::Unfit(reason)) => return Ok(Some((formula, Sighting::Unfit(reason)))),
                    Err(stop) => return Err(stop),
                }
            }
        }
        Ok(None)
    }

    /// Sets `state` to the next one of a walk of this `length`, and returns its number among the successors.
    ///
    /// The fair scheduler ranks steps by their waiting time times their weight. Among those of the highest rank, one is
    /// drawn by reservoir sampling.
    fn pick(
        &mut self,
        stepper: &mut Stepper,
        scheduler: &mut Scheduler,
        length: usize,
        state: &mut State,
    ) -> Result<Option<u32>, Stop> {
        let mut picked = None;
        let mut taken = None;
        let mut highest_rank = 0;
        let mut total_weight = 0;
        let mut ordinal = 0;
        let expansion = if length == 0 { Expansion::Start } else { Expansion::Steps };
        stepper.expand(expansion, &mut |stepper: &Stepper| {
            let step = stepper.step.map(std::ptr::from_ref);
            let weight = stepper.step.map_or(1, |step| scheduler.weights[self.families[step.transition]]);
            let rank = step.map_or(0, |step| scheduler.waiting_time(step, length)) * weight;
            if rank > highest_rank {
                highest_rank = rank;
                total_weight = 0;
            }
            if rank == highest_rank {
                total_weight += weight;
                if self.random.u64(..total_weight) < weight {
                    picked = Some(ordinal);
                    taken = step;
                    state.cells.clone_from(&stepper.next.cells);
                    state.zone.clone_from(&stepper.next.zone);
                }
            }
            ordinal += 1;
            Ok(())
        })?;
        if let Some(step) = taken {
            scheduler.waits_since.remove(&step);
        }
        Ok(picked)
    }
}

impl Scheduler {
    /// For how many states `step`, which is possible now, has been waiting. It is 0 for all unless the walk is fair.
    fn waiting_time(&mut self, step: *const Step, now: usize) -> u64 {
        if !self.is_fair {
            return 0;
        }
        let since = *self.waits_since.entry(step).or_insert(now);
        (now - since + 1) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::front::network::Network;
    use crate::kernel::zones::Reduction;

    #[test]
    fn a_spread_grows_only_by_a_value_outside_it() {
        let mut spread = Spread::default();
        let grown = [[0, 0], [0, 0], [2, 0], [1, 0], [1, -1], [2, -1]].map(|cells| spread.widen(&cells));
        assert_eq!(grown, [false, false, true, false, true, false]);
    }

    #[test]
    fn a_fair_walk_keeps_processes_in_step_for_longer_than_chance_would() {
        let text = "global skewed: bool = false
            automaton p(i) { var turns: int = 0  initial location a
                transition a {
                    when turns[i] < 20
                    turns[i] := turns[i] + 1
                    skewed := skewed or (exists j: turns[j] < turns[i])
                } }
            property drifts: skewed or (exists i: turns[i] < 20)";
        let budget = &Budget::for_jobs(1);
        let model = &Network::parse(text).unwrap().model;
        let in_step = model.properties[0].formula.not();
        let reduction = Reduction { symmetry: false, ..Reduction::default() };
        let graph = Graph::new(model, 5, &[in_step.into()], reduction, budget).unwrap();
        let found = Walks::new(&graph, &Store::default()).go(&graph, &[0], 200, 2000, budget).unwrap();
        assert!(matches!(found, Some((0, Sighting::After(ordinals))) if ordinals.len() == 101));
    }
}
