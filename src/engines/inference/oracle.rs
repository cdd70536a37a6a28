//! Sampled states of small instances, which show at once that most cubes are reachable.
//!
//! Samples only propose and reject candidates, so they cannot make a proof unsound.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::base::budget::{Budget, GaveUp};
use crate::engines::sampling::Samples;
use crate::interpreter::{Arbitrary, Run};
use crate::kernel::System;
use crate::kernel::semantics::StepKind;
use crate::logic::cube::{Cube, slots_of};
use crate::logic::{Op, Sort, Term};

/// Cells of all the samples of one instance: about 100 MB.
const MAX_CELLS: usize = 3_000_000;

/// One bit for each sample.
pub type Bits = Vec<u64>;

/// The samples of one instance, with the truth of ground atoms in them.
struct World<'i> {
    samples: Samples<'i>,
    /// The random moves that it has had.
    moves: usize,
    /// For each cell that holds small whole numbers, its value in each sample.
    codes: Vec<Option<Vec<i32>>>,
    /// For each atom: the samples evaluated so far, and its truth in them.
    truths: FxHashMap<Term, (usize, Bits)>,
    /// Samples in which each property has been seen to hold.
    inspected: FxHashMap<Term, usize>,
}

/// A sample in a cube.
#[derive(Clone, Copy)]
pub struct Hit {
    world: usize,
    sample: usize,
}

pub struct Oracle<'i> {
    worlds: Vec<World<'i>>,
    /// The sizes that are not sampled yet, smallest first.
    waiting: VecDeque<usize>,
    system: &'i System<'i>,
    /// The random moves that each instance is to have.
    moves: usize,
    /// Only instances of this size count, if it is set.
    pub only: Option<usize>,
    budget: &'i Budget,
}

enum Operand<'a> {
    Fixed(i32),
    Column(&'a [i32]),
}

impl<'i> World<'i> {
    fn new(samples: Samples<'i>) -> Self {
        let codes = samples.instance.cell_variables().map(|variable| (variable.sort != Sort::Real).then(Vec::new));
        Self {
            codes: codes.collect(),
            samples,
            moves: 0,
            truths: FxHashMap::default(),
            inspected: FxHashMap::default(),
        }
    }

    fn len(&self) -> usize {
        self.samples.found.len()
    }

    fn is_full(&self) -> bool {
        self.len() * self.codes.len() > MAX_CELLS
    }

    fn transpose(&mut self) {
        let done = self.codes.iter().flatten().next().map_or(self.len(), Vec::len);
        for sample in &self.samples.found[done..] {
            for (column, value) in self.codes.iter_mut().zip(&sample.state) {
                match (&mut *column, value.to_i64().and_then(|value| i32::try_from(value).ok())) {
                    (Some(codes), Some(code)) => codes.push(code),
                    _ => *column = None,
                }
            }
        }
    }

    fn operand(&self, term: &Term) -> Option<Operand<'_>> {
        if let Some(value) = term.as_value() {
            return i32::try_from(value.to_i64()?).ok().map(Operand::Fixed);
        }
        let subscripts: Vec<_> =
            term.args().iter().map(|subscript| subscript.as_value().cloned()).collect::<Option<_>>()?;
        let position = self.samples.instance.position(term.as_symbol()?.id as usize, &subscripts)?;
        self.codes[position].as_deref().map(Operand::Column)
    }

    /// The truth of a ground atom in the samples from `first` on, which is a multiple of 64.
    fn evaluate(&self, atom: &Term, first: usize) -> Bits {
        let pack = |test: &dyn Fn(usize) -> bool| {
            let word = |start: usize| {
                (start..self.len().min(start + 64)).fold(0, |word, k| word | u64::from(test(k)) << (k - start))
            };
            (first..self.len()).step_by(64).map(word).collect()
        };
        let sides = match (atom.op(), atom.args()) {
            (Op::Eq, [a, b]) => self.operand(a).zip(self.operand(b)),
            (Op::Read(_), _) => self.operand(atom).zip(Some(Operand::Fixed(1))),
            _ => None,
        };
        match sides {
            Some((Operand::Column(codes), Operand::Fixed(value))) => codes[first..]
                .chunks(64)
                .map(|chunk| chunk.iter().rfold(0, |word, code| word << 1 | u64::from(*code == value)))
                .collect(),
            Some((Operand::Column(a), Operand::Column(b))) => pack(&|k| a[k] == b[k]),
            _ => {
                let arbitrary = Arbitrary::plain();
                pack(&|k| self.samples.instance.holds(atom, &self.samples.found[k].state, &arbitrary))
            }
        }
    }

    /// Appends the truth of a ground literal in each sample.
    fn append_truth(&mut self, literal: &Term, bits: &mut Bits) {
        let (atom, positive) = literal.atom();
        let done = self.truths.get(atom).map_or(0, |(done, _)| *done);
        if done < self.len() {
            self.transpose();
            let (fresh, count) = (self.evaluate(atom, done / 64 * 64), self.len());
            let (done, known) = self.truths.entry(atom.clone()).or_default();
            known.truncate(*done / 64);
            known.extend(fresh);
            *done = count;
        }
        bits.extend(self.truths[atom].1.iter().map(|&word| if positive { word } else { !word }));
        let spare = self.len().next_multiple_of(64) - self.len();
        *bits.last_mut().expect("a world has a sample") &= u64::MAX >> spare;
    }
}

impl<'i> Oracle<'i> {
    pub fn new(system: &'i System<'i>, sizes: Vec<usize>, budget: &'i Budget) -> Self {
        Self { worlds: Vec::new(), waiting: sizes.into(), system, moves: 0, only: None, budget }
    }

    /// Samples further instances, until one has at least `n` processes or there are no more.
    pub fn extend_to(&mut self, n: usize) -> Result<(), GaveUp> {
        while self.samples().all(|samples| samples.instance.n < n) {
            let Some(&size) = self.waiting.front() else { break };
            self.worlds.extend(Samples::new(self.system, size, self.budget)?.map(World::new));
            self.waiting.pop_front();
            self.catch_up()?;
        }
        Ok(())
    }

    pub fn samples(&self) -> impl Iterator<Item = &Samples<'i>> {
        self.worlds.iter().map(|world| &world.samples)
    }

    /// The most processes that a cube can have for the samples to say anything of it.
    pub fn reach(&self) -> usize {
        self.samples()
            .map(|samples| samples.instance.n)
            .filter(|&n| self.only.is_none_or(|only| only == n))
            .max()
            .unwrap_or(0)
    }

    /// Walks on each instance until it has had `moves` random moves.
    pub fn grow_to(&mut self, moves: usize) -> Result<(), GaveUp> {
        self.moves = moves;
        self.catch_up()
    }

    /// Walks in stretches, so that a turn that is cut off loses little.
    fn catch_up(&mut self) -> Result<(), GaveUp> {
        const STRETCH: usize = 200;
        for world in &mut self.worlds {
            while world.moves < self.moves && !world.is_full() {
                world.samples.grow(STRETCH, self.budget)?;
                world.moves += STRETCH;
            }
        }
        Ok(())
    }

    /// Each world that counts, with each way to place `width` slots on its processes.
    fn views(&self, width: usize) -> Vec<(usize, Vec<Term>)> {
        let counted =
            self.worlds.iter().enumerate().filter(|(_, world)| self.only.is_none_or(|n| n == world.samples.instance.n));
        counted
            .flat_map(|(k, world)| {
                (1..=world.samples.instance.n).map(Term::id).permutations(width).map(move |placed| (k, placed))
            })
            .collect()
    }

    /// For each literal, its truth in every sample under every placement of the `slots`, given as bits.
    pub fn truths(&mut self, literals: &[&Term], slots: u32) -> Vec<Bits> {
        let mut truths = vec![Bits::new(); literals.len()];
        for (world, placed) in self.views(slots.count_ones() as usize) {
            let rank = |k: u32| (slots & ((1 << k) - 1)).count_ones() as usize;
            let processes = (0..u32::BITS - slots.leading_zeros()).map(|k| placed[rank(k)].clone()).collect_vec();
            for (literal, bits) in literals.iter().zip(&mut truths) {
                debug_assert_eq!(slots_of(literal) & !slots, 0);
                self.worlds[world].append_truth(&literal.fill_slots(&processes), bits);
            }
        }
        truths
    }

    /// A sample in `cube`, from the smallest instance that has one.
    pub fn hit(&mut self, cube: &Cube) -> Option<Hit> {
        let mut bits = Bits::new();
        self.views(cube.width).into_iter().find_map(|(world, placed)| {
            let mut common = vec![u64::MAX; self.worlds[world].len().div_ceil(64)];
            for literal in &cube.literals {
                bits.clear();
                self.worlds[world].append_truth(&literal.fill_slots(&placed), &mut bits);
                if common.iter_mut().zip(&bits).fold(0, |any, (word, other)| (*word &= other, any | *word).1) == 0 {
                    return None;
                }
            }
            let (k, word) = common.iter().find_position(|word| **word != 0)?;
            Some(Hit { world, sample: k * 64 + word.trailing_zeros() as usize })
        })
    }

    pub fn run_to(&self, hit: Hit) -> Run {
        self.worlds[hit.world].samples.run_to(hit.sample)
    }

    /// Samples what lies one step of this kind beyond `hit`.
    pub fn explore(&mut self, hit: Hit, step: &StepKind) {
        self.worlds[hit.world].samples.branch(hit.sample, step);
    }

    /// Samples the neighbourhood of `hit`.
    pub fn wander(&mut self, hit: Hit, moves: usize) {
        const WALK_LENGTH: usize = 20;
        let world = &mut self.worlds[hit.world];
        if !world.is_full() {
            for _ in 0..moves.div_ceil(WALK_LENGTH) {
                world.samples.walk_from(hit.sample, WALK_LENGTH);
            }
        }
    }

    /// A run to a sample in which `property` is false.
    pub fn violation(&mut self, property: &Term) -> Option<Run> {
        self.worlds.iter_mut().find_map(|world| {
            let count = world.len();
            let first = world.inspected.insert(property.clone(), count).unwrap_or(0);
            let samples = &world.samples;
            (first..count).find(|&k| !samples.satisfies(k, property)).map(|k| samples.run_to(k))
        })
    }
}
