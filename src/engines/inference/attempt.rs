//! Both algorithms on one goal in one scope, a few queries at a time.

use super::brab::Brab;
use super::context::{AbstractTrace, Context, Progress};
use super::orbits::Orbits;
use super::pdr::Pdr;
use super::prune::{MAX_PRUNED, needed_for};
use crate::base::budget::GaveUp;
use crate::logic::cube::Cube;

/// Without numbers the pre-pass nearly always ends first, so it gets this many times the queries.
const DISCRETE_PREPASS_FACTOR: usize = 16;
/// So it does without processes, where the cubes of PDR speak of every automaton.
const NETWORK_PREPASS_FACTOR: usize = 3;
/// Once the samples have proved a poor guide, it gets only this part of them.
const ASTRAY_DIVISOR: usize = 16;
const PDR_FACTOR: usize = 2;
/// Without processes each query is about the whole network, so fewer lemmas are pruned one by one.
const MAX_PRUNED_IN_NETWORK: usize = 16;

/// The state of the search for one goal's lemmas in one scope.
pub struct Attempt<'s> {
    /// Between them, and up to the symmetries of `orbits`, they hold every state in which the goal is false.
    roots: Vec<Cube>,
    orbits: Option<Orbits<'s>>,
    /// Each algorithm is dropped if it would need too wide a lemma.
    brab: Option<Brab>,
    pdr: Option<Pdr>,
    has_discrete_facts: bool,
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

impl<'s> Attempt<'s> {
    pub fn new(context: &mut Context<'_, 's>, roots: Vec<Cube>, orbits: Option<Orbits<'s>>) -> Result<Self, GaveUp> {
        let roots = orbits.as_ref().map_or(roots, |orbits| orbits.representatives.clone());
        let mut progress = Progress::Paused;
        for root in &roots {
            if let Some(from) = context.source_in(root)? {
                progress = Progress::Counterexample(AbstractTrace { first: root.clone(), from, steps: Vec::new() });
                break;
            }
        }
        let brab = context.aids.prepass.then(|| Brab::new(&roots));
        Ok(Self { brab, pdr: Some(Pdr::new(&roots)), has_discrete_facts: false, roots, orbits, progress })
    }

    pub fn uses_symmetry(&self) -> bool {
        self.orbits.is_some()
    }

    /// Once it has `Proved`: the invariants that the goal needs, or all if that cannot be told.
    ///
    /// The `mutexes` are invariants that are symmetric as a whole.
    pub fn lemmas(&self, context: &mut Context, mutexes: &[Cube]) -> Result<Vec<Cube>, GaveUp> {
        let is_worth_pruning = context.abstraction.has_processes() || self.uses_symmetry();
        let most = if is_worth_pruning { MAX_PRUNED } else { MAX_PRUNED_IN_NETWORK };
        let needed = needed_for(context.abstraction, context.invariants, &self.roots, most)?;
        let lemmas = needed.unwrap_or_else(|| context.invariants.iter().map(|lemma| (*lemma.cube).clone()).collect());
        Ok(match &self.orbits {
            Some(orbits) => orbits.spread(&lemmas, mutexes),
            None => lemmas,
        })
    }

    pub fn roots(&self) -> &[Cube] {
        &self.roots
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
            let factor = match has_numbers {
                false => DISCRETE_PREPASS_FACTOR,
                true if context.abstraction.has_processes() => 1,
                true => NETWORK_PREPASS_FACTOR,
            };
            let share =
                if brab.is_astray() && self.pdr.is_some() { queries / ASTRAY_DIVISOR } else { factor * queries };
            match brab.advance(context, context.abstraction.queries + share)? {
                Progress::Paused if is_first && !has_numbers => return Ok(Progress::Paused),
                Progress::Paused => brab.salvage(context)?,
                Progress::TooWide if self.pdr.is_some() => self.brab = None,
                end => return Ok(end),
            }
        }
        let Some(pdr) = &mut self.pdr else { return Ok(Progress::Paused) };
        // With numbers, the scope has them from the start.
        if !has_numbers && context.aids.control_flow && !self.has_discrete_facts {
            context.learn_discrete_facts()?;
            self.has_discrete_facts = true;
        }
        match pdr.advance(context, context.abstraction.queries + PDR_FACTOR * queries)? {
            Progress::TooWide if self.brab.is_some() => {
                self.pdr = None;
                Ok(Progress::Paused)
            }
            progress => Ok(progress),
        }
    }
}
