//! Sampled states of small instances, which show at once that most cubes are reachable.
//!
//! Samples only propose and reject candidates, so they cannot make a proof unsound.

use std::collections::VecDeque;
use std::rc::Rc;

use itertools::Itertools;

use super::mirrors::Mirrors;
use super::placed::{Placement, placements};
use super::sampled_instance::SampledInstance;
use super::wiring::Wiring;
use crate::base::budget::{Budget, GaveUp};
use crate::engines::sampling::Samples;
use crate::engines::symmetry::Symmetries;
use crate::engines::unmet::Bits;
use crate::interpreter::Run;
use crate::kernel::System;
use crate::kernel::semantics::StepKind;
use crate::logic::Term;
use crate::logic::cube::{Cube, slots_of};

/// Reachable states of several instances.
pub struct SampledStates<'i> {
    /// The smallest first.
    instances: Vec<SampledInstance<'i>>,
    /// The sizes that are not sampled yet, smallest first.
    waiting: VecDeque<usize>,
    system: &'i System<'i>,
    /// The random moves that each instance is to have.
    moves: usize,
    /// Only instances of this size count, if it is set.
    pub only: Option<usize>,
    /// The images of a sample under these count too, as its processes do under every placement.
    mirrors: Option<Mirrors<'i>>,
    /// Cubes that each instance is to have initial states in, if it can.
    seeds: Vec<Cube>,
    pub wiring: Wiring,
    pub budget: &'i Budget,
}

/// One of the [`SampledStates`].
#[derive(Clone, Copy)]
pub struct SampleId {
    instance: usize,
    sample: usize,
}

impl<'i> SampledStates<'i> {
    /// Samples nothing yet. `sizes` are in ascending order.
    pub fn new(system: &'i System<'i>, sizes: Vec<usize>, budget: &'i Budget) -> Self {
        Self {
            instances: Vec::new(),
            waiting: sizes.into(),
            system,
            moves: 0,
            only: None,
            mirrors: None,
            seeds: Vec::new(),
            wiring: Wiring::of(system.model()),
            budget,
        }
    }

    /// From now on, `truths` and `is_met` take the images of the samples for reachable too.
    pub fn mirror_by(&mut self, group: Rc<Symmetries<'i>>) {
        self.mirrors = Some(Mirrors::new(group));
    }

    /// Samples further instances, until one has at least `n` processes or there are no more.
    pub fn extend_to(&mut self, n: usize) -> Result<(), GaveUp> {
        while self.instances.iter().all(|instance| instance.n() < n) {
            let Some(&size) = self.waiting.front() else { break };
            if let Some(samples) = Samples::new(self.system, size, self.budget)? {
                self.instances.push(SampledInstance::new(samples));
            }
            self.waiting.pop_front();
            self.catch_up()?;
        }
        Ok(())
    }

    /// Has walks begin with the wiring of `cube`, unless some do already.
    pub fn seed(&mut self, cube: &Cube) -> Result<(), GaveUp> {
        let wiring = cube.retain(|literal| self.wiring.includes(literal));
        // Random initial states have a global pointer at each process often enough.
        let is_cell = |part: &Term| part.as_symbol().is_some() && part.has_named();
        let is_rare = wiring.literals.iter().any(|literal| literal.contains(is_cell));
        if is_rare && !self.seeds.iter().any(|seed| wiring.covers(seed)) {
            self.extend_to(wiring.width)?;
            self.seeds.push(wiring);
        }
        self.catch_up()
    }

    /// Adds an initial state in `cube`, on the smallest instance that is wide enough, if that has one.
    pub fn start_in(&mut self, cube: &Cube) -> Result<Option<SampleId>, GaveUp> {
        let fits = |instance: &SampledInstance| instance.n() >= cube.width && self.counts(instance);
        let Some(position) = self.instances.iter().position(fits) else { return Ok(None) };
        let instance = &mut self.instances[position];
        let start = instance.starts(self.system, self.budget)?.satisfying(&cube.literals)?;
        Ok(start.map(|start| SampleId { instance: position, sample: instance.table.samples.add_start(start) }))
    }

    pub fn is_seeded(&self) -> bool {
        !self.seeds.is_empty()
    }

    pub fn samples(&self) -> impl Iterator<Item = &Samples<'i>> {
        self.instances.iter().map(|instance| &instance.table.samples)
    }

    fn counts(&self, instance: &SampledInstance) -> bool {
        self.only.is_none_or(|only| only == instance.n())
    }

    /// The most processes that a cube can have for the samples to say anything of it.
    pub fn max_width(&self) -> usize {
        self.instances.iter().filter(|instance| self.counts(instance)).map(SampledInstance::n).max().unwrap_or(0)
    }

    /// Walks on each instance until it has had `moves` random moves.
    pub fn grow_to(&mut self, moves: usize) -> Result<(), GaveUp> {
        self.moves = moves;
        self.catch_up()
    }

    fn catch_up(&mut self) -> Result<(), GaveUp> {
        for instance in &mut self.instances {
            instance.catch_up(self.system, &self.seeds, self.moves, self.budget)?;
        }
        Ok(())
    }

    /// The positions of the instances that count.
    fn counting(&self) -> Vec<usize> {
        self.instances.iter().positions(|instance| self.counts(instance)).collect()
    }

    /// For each literal, its truth in every sample under every placement of the `slots`, given as bits.
    pub fn truths(&mut self, literals: &[&Term], slots: u32) -> Vec<Bits> {
        assert!(
            literals.iter().all(|literal| slots_of(literal) & !slots == 0),
            "a literal has a slot that is not placed"
        );
        let mut truths = vec![Bits::new(); literals.len()];
        let rank = |slot: u32| (slots & ((1 << slot) - 1)).count_ones() as usize;
        let by_slot =
            |processes: Placement| (0..u32::BITS - slots.leading_zeros()).map(|k| processes[rank(k)]).collect();
        for position in self.counting() {
            let instance = &mut self.instances[position];
            let placements = placements(instance.n(), slots.count_ones() as usize).map(by_slot).collect_vec();
            for (literal, bits) in literals.iter().zip(&mut truths) {
                instance.append_truths(literal, &placements, bits);
                for image in self.mirrors.iter_mut().flat_map(|mirrors| mirrors.images_of(literal)) {
                    instance.table.append_truth(image, bits);
                }
            }
        }
        truths
    }

    /// Whether a sample, or the image of one, is in `cube`.
    pub fn is_met(&mut self, cube: &Cube) -> bool {
        if self.mirrors.is_none() || cube.literals.is_empty() {
            return self.sample_in(cube).is_some();
        }
        let truths = self.truths(&cube.literals.iter().collect_vec(), 0);
        (0..truths[0].len()).any(|k| truths.iter().fold(u64::MAX, |common, bits| common & bits[k]) != 0)
    }

    /// A sample in `cube`, from the smallest instance that has one.
    pub fn sample_in(&mut self, cube: &Cube) -> Option<SampleId> {
        let counting = self.counting();
        let sample_of =
            |instance: usize| Some(SampleId { instance, sample: self.instances[instance].sample_in(cube)? });
        counting.into_iter().find_map(sample_of)
    }

    pub fn run_to(&self, id: SampleId) -> Run {
        self.instances[id.instance].table.samples.run_to(id.sample)
    }

    /// Samples what lies one step of this kind beyond `from`.
    pub fn explore(&mut self, from: SampleId, step: &StepKind) {
        self.instances[from.instance].table.samples.branch(from.sample, step);
    }

    /// Samples the neighbourhood of `from`.
    pub fn wander(&mut self, from: SampleId, moves: usize) {
        const WALK_LENGTH: usize = 20;
        let instance = &mut self.instances[from.instance];
        if !instance.is_full() {
            for _ in 0..moves.div_ceil(WALK_LENGTH) {
                instance.table.samples.walk_from(from.sample, WALK_LENGTH);
            }
        }
    }

    /// A run to a sample in which `property` is false.
    pub fn violation(&mut self, property: &Term) -> Option<Run> {
        let has_processes = self.system.coverage().is_some();
        self.instances.iter_mut().find_map(|instance| instance.violation(property, has_processes, self.budget))
    }
}
