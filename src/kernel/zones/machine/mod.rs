//! Evaluates nodes in a symbolic state.
//!
//! Where the state does not settle a value, as for a choice or a comparison that cuts the zone, the machine takes a
//! decision and notes it on a trail. It then evaluates again for each other way to decide, so the ways cover all.

mod clocks;
mod values;

pub use clocks::Escapes;
pub use values::Reading;

use super::circuit::Circuit;
use super::dbm::{Constraint, Zone};
use super::graph::Graph;
use super::program::{Guard, Limit};
use super::{Stop, Unfit};
use crate::base::budget::GaveUp;
use values::Remembered;

const WAYS_BETWEEN_CHECKS: usize = 1024;

/// An entry of the trail: the value that is being tried, and the last that will be.
#[derive(Clone, Copy)]
struct Decision {
    value: i64,
    last: i64,
}

/// A symbolic state, and one *way* through the decisions that evaluating in it takes.
pub struct Machine<'g> {
    graph: &'g Graph<'g>,
    circuit: &'g Circuit,
    pub cells: Vec<i32>,
    pub whole: Zone,
    /// The part of `whole` that the decisions so far leave, once that is less than all.
    part: Zone,
    is_cut: bool,
    trail: Vec<Decision>,
    /// How many decisions the present way has taken.
    depth: usize,
    /// How many ways have been tried since the last restart.
    ways: usize,
    /// What the present guard says of its choices.
    limits: &'g [Limit],
    /// The choices of the present way.
    pub readings: Vec<Reading>,
    /// The comparisons of clocks that the present way relies on.
    pub constraints: Vec<Constraint>,
    /// A clock was compared that the zone does not track, and so both answers were taken to be possible.
    pub was_blind: bool,
    pub escapes: Escapes,
    /// For each node.
    memory: Vec<Remembered>,
    /// Marks the values that depend only on the cells, and were computed since those last changed.
    stamp_of_cells: u64,
    /// Marks the other values, if they were computed in the present way.
    stamp_of_way: u64,
    /// The first thing that went wrong since the last `check`.
    fault: Option<Stop>,
}

impl<'g> Machine<'g> {
    pub fn new(graph: &'g Graph<'g>, circuit: &'g Circuit) -> Self {
        Self {
            graph,
            circuit,
            cells: Vec::new(),
            whole: Zone::default(),
            part: Zone::default(),
            is_cut: false,
            trail: Vec::new(),
            depth: 0,
            ways: 0,
            limits: &[],
            readings: Vec::new(),
            constraints: Vec::new(),
            was_blind: false,
            escapes: Escapes::default(),
            memory: vec![Remembered::default(); circuit.size()],
            stamp_of_cells: 1,
            stamp_of_way: 1,
            fault: None,
        }
    }

    pub fn circuit(&self) -> &'g Circuit {
        self.circuit
    }

    /// Call it after any change to `cells`.
    pub fn forget(&mut self) {
        self.restart();
        self.start_way();
        self.stamp_of_cells = self.stamp_of_way;
    }

    /// The next call of `next_way` will give the first.
    #[inline]
    pub fn restart(&mut self) {
        self.trail.clear();
        self.ways = 0;
    }

    #[inline]
    fn start_way(&mut self) {
        self.stamp_of_way += 1;
        self.depth = 0;
        self.is_cut = false;
        self.readings.clear();
        self.constraints.clear();
    }

    /// Finds another way for `guard` to hold. What is evaluated before the next call belongs to that way.
    pub fn next_way(&mut self, guard: &'g Guard) -> Result<bool, Stop> {
        self.limits = &guard.limits;
        while self.ways == 0 || self.backtrack() {
            self.ways += 1;
            if self.ways.is_multiple_of(WAYS_BETWEEN_CHECKS) {
                self.check_limits()?;
            }
            self.start_way();
            let holds = guard.conjuncts.iter().all(|&conjunct| self.holds(conjunct))
                && guard.clocks.iter().all(|&comparison| self.require(comparison));
            self.check()?;
            if holds {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[cold]
    fn check_limits(&self) -> Result<(), Stop> {
        if self.ways > self.graph.reduction.breadth {
            return Err(Unfit::LargeInstance.into());
        }
        match self.graph.budget.check() {
            // The work on one state cannot be taken up again, so it runs past the end of a turn.
            Ok(()) | Err(GaveUp::Preempted) => Ok(()),
            Err(reason) => Err(reason.into()),
        }
    }

    /// Moves the latest decision that has another value on to that. `false` if none has.
    #[inline]
    fn backtrack(&mut self) -> bool {
        while let Some(decision) = self.trail.last_mut() {
            if decision.value < decision.last {
                decision.value += 1;
                return true;
            }
            self.trail.pop();
        }
        false
    }

    /// The value of the next decision in the present way. Over all ways, it is each from `first` to `last`.
    fn decide(&mut self, first: i64, last: i64) -> i64 {
        if self.depth == self.trail.len() {
            self.trail.push(Decision { value: first, last });
        }
        self.depth += 1;
        self.trail[self.depth - 1].value
    }

    /// Fails if some value since the last call was not what it should be. No value may be used before this.
    #[inline]
    pub fn check(&mut self) -> Result<(), Stop> {
        if self.fault.is_some() { Err(self.take_fault()) } else { Ok(()) }
    }

    #[cold]
    fn take_fault(&mut self) -> Stop {
        self.forget();
        self.fault.take().expect("there is a fault")
    }

    /// Notes `fault` for the next `check`, and gives a value to go on with until then.
    #[cold]
    pub fn fail(&mut self, fault: impl Into<Stop>) -> i64 {
        self.fault.get_or_insert(fault.into());
        0
    }

    /// The part of the zone that the present way is about.
    #[inline]
    pub fn zone(&self) -> &Zone {
        if self.is_cut { &self.part } else { &self.whole }
    }
}
