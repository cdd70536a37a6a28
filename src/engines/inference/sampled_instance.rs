//! The samples of one instance.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::placed::{PlacedLiterals, Placement, placements};
use super::truth_table::{TruthTable, WORD, first_set};
use crate::base::budget::{Budget, GaveUp};
use crate::engines::sampling::Samples;
use crate::engines::starts::Starts;
use crate::engines::unmet::Bits;
use crate::interpreter::Run;
use crate::kernel::{Processes, System};
use crate::logic::Term;
use crate::logic::cube::Cube;

/// Cells of all the samples of one instance: about 100 MB.
const MAX_CELLS: usize = 3_000_000;

/// A property about this many processes takes the interpreter longer to judge than a walk takes to make a sample.
const WIDE: usize = 3;

const FIRST_SEED_MOVES: usize = 4000;
const SEED_MOVES: usize = 500;

pub struct SampledInstance<'i> {
    pub table: TruthTable<'i>,
    literals: PlacedLiterals,
    /// The random moves that it has had.
    moves: usize,
    /// For each property, the number of samples in which it has been seen to hold.
    inspected: FxHashMap<Term, usize>,
    /// Made when it is first needed.
    starts: Option<Starts<'i>>,
    /// How many of the seeds it has been given.
    seeded: usize,
}

impl<'i> SampledInstance<'i> {
    pub fn new(samples: Samples<'i>) -> Self {
        let table = TruthTable::new(samples);
        Self {
            table,
            literals: PlacedLiterals::default(),
            moves: 0,
            inspected: FxHashMap::default(),
            starts: None,
            seeded: 0,
        }
    }

    pub fn starts(&mut self, system: &'i System<'i>, budget: &Budget) -> Result<&mut Starts<'i>, GaveUp> {
        let n = self.n();
        match &mut self.starts {
            Some(starts) => Ok(starts),
            empty => Ok(empty.insert(Starts::new(&system.semantics, n, budget)?)),
        }
    }

    pub fn n(&self) -> usize {
        self.table.samples.instance.n
    }

    pub fn is_full(&self) -> bool {
        self.table.len() * self.table.samples.instance.cell_count() > MAX_CELLS
    }

    /// A sample in which some processes satisfy `cube`.
    pub fn sample_in(&mut self, cube: &Cube) -> Option<usize> {
        let numbers = cube.literals.iter().map(|literal| self.literals.number(literal)).collect_vec();
        let mut common = vec![0; self.table.len().div_ceil(WORD)];
        placements(self.n(), cube.width).find_map(|placement| {
            common.fill(u64::MAX);
            for &number in &numbers {
                let literal = self.literals.placed(number, &placement, &mut self.table);
                let mut left = 0;
                for (word, other) in common.iter_mut().zip(self.table.words(literal)) {
                    *word &= other;
                    left |= *word;
                }
                if left == 0 {
                    return None;
                }
            }
            first_set(&common)
        })
    }

    /// Appends the truth of `literal` in each sample, under one of `placements` after another.
    pub fn append_truths(&mut self, literal: &Term, placements: &[Placement], bits: &mut Bits) {
        let number = self.literals.number(literal);
        for placement in placements {
            let literal = self.literals.placed(number, placement, &mut self.table);
            bits.extend(self.table.words(literal));
        }
    }

    /// Takes up the `seeds` that are new and of its width, and the first if it is narrower. Then it walks until it has had `moves`. It walks in stretches,
    /// so that a turn that is cut off loses little.
    pub fn catch_up(
        &mut self,
        system: &'i System<'i>,
        seeds: &[Cube],
        moves: usize,
        budget: &Budget,
    ) -> Result<(), GaveUp> {
        const STRETCH: usize = 200;
        while let Some(seed) = seeds.get(self.seeded).filter(|_| !self.is_full()) {
            if (seed.width == self.n() || self.seeded == 0 && seed.width < self.n())
                && let Some(seed) = self.starts(system, budget)?.within(seed)?
            {
                // The first is that of the goal.
                let moves = if self.seeded == 0 { FIRST_SEED_MOVES } else { SEED_MOVES };
                self.table.samples.add_seed(seed, moves);
            }
            self.seeded += 1;
        }
        while self.moves < moves && !self.is_full() {
            let stretch = STRETCH.min(moves - self.moves);
            self.table.samples.grow(stretch, budget)?;
            self.moves += stretch;
        }
        Ok(())
    }

    /// A run to a sample in which `property` is false. It looks again only once there are new samples.
    pub fn violation(&mut self, property: &Term, has_processes: bool, budget: &Budget) -> Option<Run> {
        let count = self.table.len();
        let first = self.inspected.insert(property.clone(), count).unwrap_or(0);
        if first == count {
            return None;
        }
        let ground = if has_processes { self.grounded_if_wide(property, budget) } else { Some(property.clone()) };
        let suspect = match ground {
            Some(ground) => first_set(&self.table.truth(&ground.not()))?,
            None => first,
        };
        let broken = (suspect..count).find(|&sample| !self.table.samples.satisfies(sample, property));
        broken.map(|sample| self.table.samples.run_to(sample))
    }

    /// `property` with its quantifiers spelt out, if the table can judge that, and sooner than the interpreter.
    fn grounded_if_wide(&self, property: &Term, budget: &Budget) -> Option<Term> {
        let is_process = |subscript: &Term| subscript.as_value().is_some_and(|id| !id.is_zero());
        let may_read_none = |part: &Term| part.as_symbol().is_some() && !part.args().iter().all(is_process);
        if property.quantifier_depth() < WIDE || property.has_count() {
            return None;
        }
        let ground = Processes::Exactly(self.n()).ground(property, &mut 0, budget).ok()?;
        (!ground.contains(may_read_none)).then_some(ground)
    }
}
