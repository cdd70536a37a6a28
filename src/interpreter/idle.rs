//! A run of a few processes as a run of many.

use super::{Instance, Move, Run, State};
use crate::logic::Rational;

impl Instance<'_> {
    /// `run`, which has fewer processes, with others that start as its last does and take no transition. The result is
    /// a guess, which a replay may refuse.
    pub fn with_idle_processes(&self, run: &Run) -> Option<Run> {
        let origins = self.origins_in(&Instance::new(self.model, run.n))?;
        let start: State = origins.iter().map(|origin| run.start[origin.position].clone()).collect();
        let rates = self.rates(&start);
        let widen = |step: &Move| {
            let Move::Wait { duration, gains } = step else { return step.clone() };
            let gains =
                origins.iter().zip(&rates).map(|(origin, rate)| match rate.lower.as_ref().or(rate.upper.as_ref()) {
                    _ if origin.is_same_cell => gains[origin.position].clone(),
                    Some(speed) => speed * duration,
                    None => Rational::ZERO,
                });
            Move::Wait { duration: duration.clone(), gains: gains.collect() }
        };
        Some(Run { n: self.n, moves: run.moves.iter().map(widen).collect(), start, arbitrary: run.arbitrary.clone() })
    }

    /// For each cell, the nearest one of the `smaller` instance.
    fn origins_in(&self, smaller: &Instance) -> Option<Vec<Origin>> {
        let last = smaller.n as i64;
        let mut origins = Vec::new();
        for variable in self.model.variables.iter().filter(|variable| !self.positions(variable.id).is_empty()) {
            for processes in self.tuples(variable.rank) {
                let nearest: Vec<Rational> = processes.iter().map(|&process| process.min(last).into()).collect();
                let position = smaller.position(variable.id, &nearest)?;
                origins.push(Origin { position, is_same_cell: processes.iter().all(|&process| process <= last) });
            }
        }
        Some(origins)
    }
}

/// The cell of a smaller instance that a cell takes after.
struct Origin {
    position: usize,
    is_same_cell: bool,
}
