//! Merges the local runs of the components into one run of the network.

use itertools::Itertools;

use crate::engines::bmc::extract::{reading_in, state_in};
use crate::interpreter::{Instance, Move, Reading, Run};
use crate::kernel::semantics::Semantics;
use crate::logic::Rational;
use crate::model::{Property, VariableId};
use crate::solver::Solver;

#[derive(Default)]
pub struct Timeline {
    /// Those of each component are in its own order.
    pub firings: Vec<Firing<Rational>>,
    /// Those of each component cover all the time from 0 to the end.
    pub segments: Vec<Segment>,
}

/// A transition that is taken, with its time as a term or as a number.
pub struct Firing<Time> {
    pub time: Time,
    pub transition: usize,
    /// Where the solver has its inputs.
    pub frame: u32,
}

/// A straight delay of one component, of positive length.
pub struct Segment {
    pub from: Rational,
    pub until: Rational,
    pub gains: Vec<(VariableId, Rational)>,
}

impl Timeline {
    /// The run from the solver's first state, if the interpreter accepts it and it breaks `property`.
    pub fn run(mut self, semantics: &Semantics, solver: &Solver, property: &Property) -> Option<Run> {
        let instance = Instance::new(semantics.model, 1);
        // The sort is stable, so what happens in one instant stays in order.
        self.firings.sort_by(|a, b| a.time.cmp(&b.time));
        let ends = self.segments.iter().map(|segment| &segment.until);
        let instants = ends.chain([&Rational::ZERO]).sorted().dedup().collect_vec();

        let mut firings = self.firings.iter().peekable();
        let mut moves = Vec::new();
        for (k, &now) in instants.iter().enumerate() {
            while let Some(firing) = firings.next_if(|firing| firing.time == *now) {
                moves.push(Move::Fire { transition: firing.transition, movers: Vec::new() });
            }
            if let Some(next) = instants.get(k + 1) {
                moves.push(self.wait(&instance, now, next));
            }
        }
        let run = Run { n: 1, start: state_in(semantics, solver, 1), moves, arbitrary: Vec::new() };
        let inputs = |stretch: usize, reading: &Reading| {
            Some(reading_in(semantics, solver, self.firings.get(stretch)?.frame, reading))
        };
        let replayed =
            instance.follow(&run, &inputs, |start, arbitrary| instance.check_initial(start, arbitrary), Some(property));
        replayed.ok().filter(|replayed| replayed.broken().is_some()).map(|replayed| replayed.run().clone())
    }

    /// The delay between two instants at which segments end, with none between them.
    fn wait(&self, instance: &Instance, from: &Rational, until: &Rational) -> Move {
        let duration = until - from;
        let mut gains = vec![Rational::ZERO; instance.cell_count()];
        for segment in self.segments.iter().filter(|segment| segment.from <= *from && *until <= segment.until) {
            let share = &duration / &(&segment.until - &segment.from);
            for (variable, gain) in &segment.gains {
                gains[instance.positions(*variable).start] = gain * &share;
            }
        }
        Move::Wait { duration, gains: gains.into() }
    }
}
