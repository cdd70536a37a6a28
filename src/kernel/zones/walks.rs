//! Random walks of the zone graph, for the states that lie too deep for a search. No proof rests on them.
//!
//! Each walk has its own liking for each written transition, as in swarm testing. So some walks do a thing many times
//! over, which one that picks evenly hardly ever does.

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Stop;
use super::graph::{Graph, State};
use super::search::Sighting;
use super::stepper::{Expansion, Stepper};
use crate::base::budget::Budget;

/// The length of a walk, and the weight of a transition, are powers of two with these exponents.
const LENGTHS: std::ops::RangeInclusive<u32> = 6..=11;
const WEIGHTS: std::ops::RangeInclusive<u32> = 0..=8;

pub struct Walks {
    random: Rng,
    /// For each transition, the first that is made of the same text, as the instances of a template are.
    families: Vec<usize>,
    /// The steps of all walks so far.
    pub steps: usize,
}

impl Walks {
    pub fn new(graph: &Graph) -> Self {
        let transitions = &graph.program.layout.model.transitions;
        let texts = transitions.iter().map(|transition| transition.span.range()).collect_vec();
        let first: FxHashMap<_, _> = texts.iter().enumerate().rev().map(|(position, text)| (text, position)).collect();
        Self { random: Rng::with_seed(0), families: texts.iter().map(|text| first[text]).collect(), steps: 0 }
    }

    /// Walks until it has made `steps` in all, or meets one of the formulas at the positions `watched`.
    pub fn go(
        &mut self,
        graph: &Graph,
        watched: &[usize],
        steps: usize,
        budget: &Budget,
    ) -> Result<Option<(usize, Sighting)>, Stop> {
        let mut stepper = Stepper::new(graph);
        let mut state = State::default();
        while self.steps < steps {
            budget.check()?;
            let weights = self.families.iter().map(|_| 1 << self.random.u32(WEIGHTS)).collect_vec();
            let mut ordinals = Vec::new();
            for _ in 0..1 << self.random.u32(LENGTHS) {
                self.steps += 1;
                let expansion = if ordinals.is_empty() { Expansion::Start } else { Expansion::Steps };
                let Some(ordinal) = self.pick(&mut stepper, expansion, &weights, &mut state)? else { break };
                ordinals.push(ordinal);
                stepper.leave(&state);
                for &formula in watched {
                    match stepper.meets(&graph.program.formulas[formula], None) {
                        Ok(false) => {}
                        Ok(true) => return Ok(Some((formula, Sighting::After(ordinals)))),
                        Err(Stop::Unfit(reason)) => return Ok(Some((formula, Sighting::Unfit(reason)))),
                        Err(stop) => return Err(stop),
                    }
                }
            }
        }
        Ok(None)
    }

    /// Sets `state` to a successor, by reservoir sampling, and returns its number.
    fn pick<'g>(
        &mut self,
        stepper: &mut Stepper<'g>,
        expansion: Expansion<'g>,
        weights: &[u64],
        state: &mut State,
    ) -> Result<Option<u32>, Stop> {
        let mut picked = None;
        let mut total = 0;
        let mut ordinal = 0;
        stepper.expand(expansion, &mut |stepper: &Stepper| {
            let weight = stepper.step.map_or(1, |step| weights[self.families[step.transition]]);
            total += weight;
            if self.random.u64(..total) < weight {
                picked = Some(ordinal);
                state.cells.clone_from(&stepper.next.cells);
                state.zone.clone_from(&stepper.next.zone);
            }
            ordinal += 1;
            Ok(())
        })?;
        Ok(picked)
    }
}
