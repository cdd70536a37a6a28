//! Sampled states of small instances, which show at once that most cubes are reachable.
//!
//! Samples only propose and reject candidates, so they cannot make a proof unsound.

use std::collections::VecDeque;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::mirrors::Mirrors;
use super::truth_table::{Bits, TruthTable, WORD, first_set};
use super::wiring::Wiring;
use crate::base::budget::{Budget, GaveUp};
use crate::engines::sampling::Samples;
use crate::engines::starts::Starts;
use crate::engines::symmetry::Symmetries;
use crate::interpreter::Run;
use crate::kernel::System;
use crate::kernel::semantics::StepKind;
use crate::logic::Term;
use crate::logic::cube::{Cube, slots_of};

/// Cells of all the samples of one instance: about 100 MB.
const MAX_CELLS: usize = 3_000_000;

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
    budget: &'i Budget,
}

struct SampledInstance<'i> {
    table: TruthTable<'i>,
    /// The random moves that it has had.
    moves: usize,
    /// For each property, the number of samples in which it has been seen to hold.
    inspected: FxHashMap<Term, usize>,
    /// Made when it is first needed.
    starts: Option<Starts<'i>>,
    /// How many of the seeds it has been given.
    seeded: usize,
}

/// One of the [`SampledStates`].
#[derive(Clone, Copy)]
pub struct SampleId {
    instance: usize,
    sample: usize,
}

/// Distinct processes of an instance, one for each slot.
struct Placement {
    instance: usize,
    processes: Vec<Term>,
}

impl<'i> SampledInstance<'i> {
    fn starts(&mut self, system: &'i System<'i>, budget: &Budget) -> Result<&mut Starts<'i>, GaveUp> {
        let n = self.n();
        match &mut self.starts {
            Some(starts) => Ok(starts),
            empty => Ok(empty.insert(Starts::new(&system.semantics, n, budget)?)),
        }
    }

    fn n(&self) -> usize {
        self.table.samples.instance.n
    }

    fn is_full(&self) -> bool {
        self.table.len() * self.table.samples.instance.cell_count() > MAX_CELLS
    }

    /// The first sample in which `cube` holds of `processes`.
    fn sample_in(&mut self, cube: &Cube, processes: &[Term]) -> Option<usize> {
        let mut common = vec![u64::MAX; self.table.len().div_ceil(WORD)];
        let mut bits = Bits::new();
        for literal in &cube.literals {
            bits.clear();
            self.table.append_truth(&literal.fill_slots(processes), &mut bits);
            let mut left = 0;
            for (word, other) in common.iter_mut().zip(&bits) {
                *word &= other;
                left |= *word;
            }
            if left == 0 {
                return None;
            }
        }
        first_set(&common)
    }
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
                let table = TruthTable::new(samples);
                self.instances.push(SampledInstance {
                    table,
                    moves: 0,
                    inspected: FxHashMap::default(),
                    starts: None,
                    seeded: 0,
                });
            }
            self.waiting.pop_front();
            self.catch_up()?;
        }
        Ok(())
    }

    /// Has walks begin with the wiring of `cube`, unless some do already.
    pub fn seed(&mut self, cube: &Cube) -> Result<(), GaveUp> {
        let wiring = cube.retain(|literal| self.wiring.includes(literal));
        if wiring.width > 0 && !self.seeds.iter().any(|seed| wiring.covers(seed)) {
            self.extend_to(wiring.width)?;
            self.seeds.push(wiring);
        }
        self.catch_up()
    }

    /// Adds an initial state in `cube`, on the smallest instance that is wide enough, if that has one.
    pub fn start_in(&mut self, cube: &Cube) -> Result<Option<SampleId>, GaveUp> {
        let fits = |instance: &SampledInstance| instance.n() >= cube.width && self.counts(instance.n());
        let Some(position) = self.instances.iter().position(fits) else { return Ok(None) };
        let instance = &mut self.instances[position];
        let start = instance.starts(self.system, self.budget)?.within(cube)?;
        Ok(start.map(|(start, _)| SampleId { instance: position, sample: instance.table.samples.add_start(start) }))
    }

    pub fn samples(&self) -> impl Iterator<Item = &Samples<'i>> {
        self.instances.iter().map(|instance| &instance.table.samples)
    }

    fn counts(&self, n: usize) -> bool {
        self.only.is_none_or(|only| only == n)
    }

    /// The most processes that a cube can have for the samples to say anything of it.
    pub fn max_width(&self) -> usize {
        self.instances.iter().map(SampledInstance::n).filter(|&n| self.counts(n)).max().unwrap_or(0)
    }

    /// Walks on each instance until it has had `moves` random moves.
    pub fn grow_to(&mut self, moves: usize) -> Result<(), GaveUp> {
        self.moves = moves;
        self.catch_up()
    }

    /// Walks in stretches, so that a turn that is cut off loses little.
    fn catch_up(&mut self) -> Result<(), GaveUp> {
        const STRETCH: usize = 200;
        for instance in &mut self.instances {
            while let Some(seed) = self.seeds.get(instance.seeded) {
                if seed.width == instance.n()
                    && !instance.is_full()
                    && let Some((start, condition)) = instance.starts(self.system, self.budget)?.within(seed)?
                {
                    instance.table.samples.add_seed(start, condition);
                }
                instance.seeded += 1;
            }
            while instance.moves < self.moves && !instance.is_full() {
                let stretch = STRETCH.min(self.moves - instance.moves);
                instance.table.samples.grow(stretch, self.budget)?;
                instance.moves += stretch;
            }
        }
        Ok(())
    }

    /// Each way to place `width` slots in each instance that counts.
    fn placements(&self, width: usize) -> Vec<Placement> {
        let mut placements = Vec::new();
        for (instance, n) in self.instances.iter().map(SampledInstance::n).enumerate() {
            if self.counts(n) {
                let choices = (1..=n).map(Term::id).permutations(width);
                placements.extend(choices.map(|processes| Placement { instance, processes }));
            }
        }
        placements
    }

    /// For each literal, its truth in every sample under every placement of the `slots`, given as bits.
    pub fn truths(&mut self, literals: &[&Term], slots: u32) -> Vec<Bits> {
        let mut truths = vec![Bits::new(); literals.len()];
        let rank = |slot: u32| (slots & ((1 << slot) - 1)).count_ones() as usize;
        for Placement { instance, processes } in self.placements(slots.count_ones() as usize) {
            let by_slot = (0..u32::BITS - slots.leading_zeros()).map(|k| processes[rank(k)].clone()).collect_vec();
            for (literal, bits) in literals.iter().zip(&mut truths) {
                debug_assert_eq!(slots_of(literal) & !slots, 0);
                let table = &mut self.instances[instance].table;
                table.append_truth(&literal.fill_slots(&by_slot), bits);
                for image in self.mirrors.iter_mut().flat_map(|mirrors| mirrors.images_of(literal)) {
                    table.append_truth(image, bits);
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
        for Placement { instance, processes } in self.placements(cube.width) {
            if let Some(sample) = self.instances[instance].sample_in(cube, &processes) {
                return Some(SampleId { instance, sample });
            }
        }
        None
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

    /// A run to a sample in which `property` is false. It looks again only once there are new samples.
    pub fn violation(&mut self, property: &Term) -> Option<Run> {
        for instance in &mut self.instances {
            let count = instance.table.len();
            let first = instance.inspected.insert(property.clone(), count).unwrap_or(0);
            let broken = match self.system.coverage() {
                Some(_) => (first..count).find(|&sample| !instance.table.samples.satisfies(sample, property)),
                None if first < count => first_set(&instance.table.truth(&property.not())),
                None => None,
            };
            if let Some(sample) = broken {
                return Some(instance.table.samples.run_to(sample));
            }
        }
        None
    }
}
