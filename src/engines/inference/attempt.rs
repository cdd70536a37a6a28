//! Both algorithms on one goal in one scope, a few queries at a time.

use super::conjectures::Conjectures;
use super::pdr::Pdr;
use super::workbench::{Path, Progress, Workbench};
use crate::base::budget::GaveUp;
use crate::logic::Term;
use crate::logic::cube::Cube;

/// Without numbers the pre-pass nearly always ends first, so it gets this many times the queries.
const DISCRETE_PREPASS_FACTOR: usize = 16;

pub struct Attempt {
    /// Between them they hold every state in which the goal is false.
    pub roots: Vec<Cube>,
    /// Each algorithm is dropped if it would need too wide a lemma.
    conjectures: Option<Conjectures>,
    pdr: Option<Pdr>,
    /// Once this is no longer `Paused` it stays, so that a turn that is cut off later loses nothing.
    progress: Progress,
}

/// The work for one turn.
pub struct Allowance {
    pub queries: usize,
    pub is_first: bool,
    pub has_numbers: bool,
}

impl Attempt {
    pub fn new(bench: &mut Workbench, goal: &Term) -> Result<Self, GaveUp> {
        let roots = bench.abstraction.roots(goal)?;
        let mut progress = Progress::Paused;
        for root in &roots {
            if let Some(from) = bench.reachable(root)? {
                progress = Progress::Counterexample(Path { from, steps: Vec::new(), width: root.width });
                break;
            }
        }
        let conjectures = bench.aids.prepass.then(|| Conjectures::new(&roots));
        Ok(Self { conjectures, pdr: Some(Pdr::new(&roots)), roots, progress })
    }

    pub fn status(&self) -> String {
        self.pdr.as_ref().map(Pdr::status).unwrap_or_default()
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn advance(&mut self, bench: &mut Workbench, allowance: &Allowance) -> Result<(), GaveUp> {
        if let Progress::Paused = self.progress {
            self.progress = self.run_algorithms(bench, allowance)?;
        }
        Ok(())
    }

    fn run_algorithms(&mut self, bench: &mut Workbench, allowance: &Allowance) -> Result<Progress, GaveUp> {
        let Allowance { queries, is_first, has_numbers } = *allowance;
        if let Some(conjectures) = &mut self.conjectures {
            let factor = if has_numbers { 1 } else { DISCRETE_PREPASS_FACTOR };
            match conjectures.advance(bench, bench.abstraction.queries + factor * queries)? {
                Progress::Paused if is_first && !has_numbers => return Ok(Progress::Paused),
                Progress::Paused => conjectures.salvage(bench)?,
                Progress::TooWide if self.pdr.is_some() => self.conjectures = None,
                end => return Ok(end),
            }
        }
        let Some(pdr) = &mut self.pdr else { return Ok(Progress::Paused) };
        match pdr.advance(bench, bench.abstraction.queries + 2 * queries)? {
            Progress::TooWide if self.conjectures.is_some() => {
                self.pdr = None;
                Ok(Progress::Paused)
            }
            progress => Ok(progress),
        }
    }
}
