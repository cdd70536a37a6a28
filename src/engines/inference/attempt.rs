//! Both algorithms on one goal in one scope, a few queries at a time.

use super::brab::Brab;
use super::context::{AbstractTrace, Context, Progress};
use super::pdr::Pdr;
use crate::base::budget::GaveUp;
use crate::logic::Term;
use crate::logic::cube::Cube;

/// Without numbers the pre-pass nearly always ends first, so it gets this many times the queries.
const DISCRETE_PREPASS_FACTOR: usize = 16;
const PDR_FACTOR: usize = 2;

/// The state of the search for one goal's lemmas in one scope.
pub struct Attempt {
    /// Between them they hold every state in which the goal is false.
    pub roots: Vec<Cube>,
    /// Each algorithm is dropped if it would need too wide a lemma.
    brab: Option<Brab>,
    pdr: Option<Pdr>,
    /// Once this is no longer `Paused` it stays, so that a turn that is cut off later loses nothing.
    progress: Progress,
}

/// The work for one turn.
pub struct Allowance {
    pub queries: usize,
    /// It is the goal's first turn.
    pub is_first: bool,
    /// The model has integers or reals.
    pub has_numbers: bool,
}

impl Attempt {
    pub fn new(context: &mut Context, goal: &Term) -> Result<Self, GaveUp> {
        let roots = context.abstraction.roots(goal)?;
        let mut progress = Progress::Paused;
        for root in &roots {
            if let Some(from) = context.source_in(root)? {
                progress = Progress::Counterexample(AbstractTrace { from, steps: Vec::new(), width: root.width });
                break;
            }
        }
        let brab = context.aids.prepass.then(|| Brab::new(&roots));
        Ok(Self { brab, pdr: Some(Pdr::new(&roots)), roots, progress })
    }

    pub fn status(&self) -> String {
        self.pdr.as_ref().map(Pdr::status).unwrap_or_default()
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Takes one turn, unless the attempt has ended.
    pub fn advance(&mut self, context: &mut Context, allowance: &Allowance) -> Result<(), GaveUp> {
        if let Progress::Paused = self.progress {
            self.progress = self.run_algorithms(context, allowance)?;
        }
        Ok(())
    }

    fn run_algorithms(&mut self, context: &mut Context, allowance: &Allowance) -> Result<Progress, GaveUp> {
        let Allowance { queries, is_first, has_numbers } = *allowance;
        if let Some(brab) = &mut self.brab {
            let factor = if has_numbers { 1 } else { DISCRETE_PREPASS_FACTOR };
            match brab.advance(context, context.abstraction.queries + factor * queries)? {
                Progress::Paused if is_first && !has_numbers => return Ok(Progress::Paused),
                Progress::Paused => brab.salvage(context)?,
                Progress::TooWide if self.pdr.is_some() => self.brab = None,
                end => return Ok(end),
            }
        }
        let Some(pdr) = &mut self.pdr else { return Ok(Progress::Paused) };
        match pdr.advance(context, context.abstraction.queries + PDR_FACTOR * queries)? {
            Progress::TooWide if self.brab.is_some() => {
                self.pdr = None;
                Ok(Progress::Paused)
            }
            progress => Ok(progress),
        }
    }
}
