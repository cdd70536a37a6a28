//! The engines for rates that depend on the state.
//!
//! The kernel's delay then allows too much, and is dear to solve, so inference does not work on it. `conserved` guesses
//! lemmas from what the flows leave unchanged, `bands` lets inference work on a rectangular stand-in for the model, and
//! `simulation` looks for real runs.

mod bands;
mod conserved;
mod hybridise;
mod simulation;

use itertools::Itertools;

pub use simulation::Simulation;

use super::aside::{certifies, inductive_among};
use super::sampling::Samples;
use super::{Engine, Task, Turn};
use crate::base::budget::GaveUp;
use crate::interpreter::Arbitrary;
use crate::logic::{Evaluator, Rational, Term};
use crate::model::OWN;
use crate::outcome::{Cause, GoalId};
use bands::Bands;

/// Random moves whose states the guesses are drawn from.
const MOVES: usize = 200;

/// The engine that finds lemmas where trajectories are curves.
pub struct Dynamics<'t> {
    task: Task<'t>,
    samples: Option<Samples<'t>>,
    /// The guesses of `conserved` that are inductive, once they have been tried.
    conserved: Option<Vec<Term>>,
    bands: Vec<Option<Bands>>,
}

impl<'t> Dynamics<'t> {
    pub fn new(task: Task<'t>) -> Self {
        Self { task, samples: None, conserved: None, bands: task.goals.iter().map(|_| None).collect() }
    }
}

impl Engine for Dynamics<'_> {
    fn turn(&mut self, goal: GoalId) -> Result<Turn, GaveUp> {
        let task = self.task;
        if self.samples.is_none() {
            // Two processes show what one does to another.
            let Some(n) = task.system.instances().take(2).last() else { return Ok(Turn::Exhausted) };
            self.samples = Samples::new(task.system, n, task.budget)?;
        }
        let Some(samples) = &mut self.samples else { return Ok(Turn::Exhausted) };
        samples.grow(MOVES.saturating_sub(samples.moves_made), task.budget)?;
        if (0..samples.found.len()).any(|sample| !samples.satisfies(sample, task.formula(goal))) {
            return Ok(Turn::Exhausted);
        }

        let conserved = match &self.conserved {
            Some(known) => known,
            None => self.conserved.insert(inductive_among(task, &conserved::guesses(task.model(), samples))?),
        };
        let bands = match &mut self.bands[goal.0] {
            Some(bands) => bands,
            _ if !conserved.is_empty() && certifies(task, goal, conserved)? => return Ok(Turn::Exhausted),
            empty => empty.insert(Bands::first(task, goal, samples)),
        };
        if let Some(lemmas) = bands.lemmas(task, goal)?
            && certifies(task, goal, &[conserved.clone(), lemmas].concat())?
        {
            return Ok(Turn::Exhausted);
        }
        if bands.refine(task.model()) {
            return Ok(Turn::MoreToDo);
        }
        task.board.reason(goal, |reason| reason.cause = Cause::CoarseFlows);
        Ok(Turn::Exhausted)
    }
}

/// The least and the greatest value of `term` in those samples, and for those processes `OWN`, that meet `condition`.
fn sampled_range(samples: &Samples, condition: &Term, term: &Term) -> Option<(Rational, Rational)> {
    let mut values = Vec::new();
    for sample in &samples.found {
        let arbitrary = Arbitrary::plain();
        Evaluator::new(&samples.instance.view(&sample.state, &arbitrary)).for_all(&[OWN], &mut |own| {
            if own.holds(condition) {
                values.push(own.value(term));
            }
            true
        });
    }
    values.into_iter().minmax().into_option()
}
