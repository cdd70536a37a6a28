//! For each discrete state, the clocks that still matter and the constants that they will be compared with.
//!
//! It is the static guard analysis of Behrmann, Bouyer, Fleury and Larsen. No proof rests on it: constants that are too
//! small only make zones too large, and then a run is found that the interpreter does not accept.

use rustc_hash::FxHashMap;

use super::circuit::Cell;
use super::dbm::{Clock, Constraint, NO_CONSTANT, ORIGIN};
use super::program::Program;
use super::uses::Uses;

/// How much of a zone is forgotten. Each keeps more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// Too coarse on purpose: every constant is taken to be 0.
    #[cfg(test)]
    Planted,
    /// Lower and upper bounds are told apart. That keeps what is reachable, but may add a deadlock.
    LowerUpper,
    /// The greater of the two serves for both, which keeps deadlocks too.
    Greatest,
    /// Nothing is forgotten of a clock that matters, so the search need not end.
    Exact,
}

impl Precision {
    pub fn finer(self) -> Option<Self> {
        [Self::Greatest, Self::Exact].into_iter().find(|&other| other > self)
    }
}

/// The greatest constants that bound a clock from below and from above.
#[derive(Clone, Copy)]
pub struct Constants {
    pub clock: Clock,
    pub lower: i32,
    pub upper: i32,
}

pub struct ClockBounds {
    everywhere: Local,
    /// For a cell that holds a location, and for each of its locations.
    by_location: Vec<(Cell, Vec<Vec<Constants>>)>,
    /// For each clock, the greatest value that has been allowed for where it is compared with a term that varies.
    pub ceilings: Vec<i32>,
    /// The comparisons of two clocks, across which no zone may be widened.
    pub diagonals: Vec<Constraint>,
    /// The greatest of the constants.
    pub greatest: i32,
}

/// The constants of one discrete state, by clock.
#[derive(Clone, Default)]
pub struct Local {
    pub lower: Vec<i32>,
    pub upper: Vec<i32>,
}

impl ClockBounds {
    /// `ceilings` are what an earlier search has met, if there was one.
    pub fn new(program: &Program, precision: Precision, ceilings: Vec<i32>) -> Self {
        let uses = Uses::of(program, ceilings);
        // One more is for the clock that times a wait.
        let none = vec![NO_CONSTANT; program.layout.clocks.len() + 2];
        let mut everywhere = Local { lower: none.clone(), upper: none };
        let mut tables: FxHashMap<Cell, Vec<Vec<Constants>>> = FxHashMap::default();
        let greatest = uses.live.iter().map(|(constants, _)| constants.lower.max(constants.upper)).max().unwrap_or(0);
        for (constants, place) in uses.live {
            let constants = constants.at(precision);
            let Some((cell, locations)) = place else {
                everywhere.add(&constants);
                continue;
            };
            let table = tables.entry(cell).or_insert_with(|| vec![Vec::new(); locations.len()]);
            for location in locations.ones() {
                match table[location].iter_mut().find(|known| known.clock == constants.clock) {
                    Some(known) => {
                        known.lower = known.lower.max(constants.lower);
                        known.upper = known.upper.max(constants.upper);
                    }
                    None => table[location].push(constants),
                }
            }
        }
        let diagonals = if precision == Precision::Exact { Vec::new() } else { uses.diagonals };
        Self { everywhere, by_location: tables.into_iter().collect(), ceilings: uses.ceilings, diagonals, greatest }
    }

    pub fn read(&self, cells: &[i32], local: &mut Local) {
        local.lower.clone_from(&self.everywhere.lower);
        local.upper.clone_from(&self.everywhere.upper);
        for (cell, table) in &self.by_location {
            table[cells[*cell as usize] as usize].iter().for_each(|constants| local.add(constants));
        }
    }
}

impl Constants {
    fn at(self, precision: Precision) -> Self {
        let both = match precision {
            #[cfg(test)]
            Precision::Planted => 0,
            Precision::LowerUpper => return self,
            Precision::Greatest => self.lower.max(self.upper),
            Precision::Exact => 1 << 28,
        };
        Self { lower: both, upper: both, ..self }
    }
}

impl Local {
    #[inline]
    pub fn add(&mut self, constants: &Constants) {
        let clock = constants.clock as usize;
        self.lower[clock] = self.lower[clock].max(constants.lower);
        self.upper[clock] = self.upper[clock].max(constants.upper);
    }

    /// The clocks that a zone has to track.
    pub fn active(&self, clocks: &mut Vec<Clock>) {
        clocks.clear();
        clocks.push(ORIGIN);
        for (clock, (&lower, &upper)) in (0..).zip(self.lower.iter().zip(&self.upper)) {
            if lower.max(upper) != NO_CONSTANT {
                clocks.push(clock);
            }
        }
    }
}
