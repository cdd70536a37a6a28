//! Reachable states of a small instance, found by random walks.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::budget::{Budget, GaveUp};
use crate::interpreter::{Arbitrary, Instance, Move, Readings, Run, State, Stride, Walker};
use crate::logic::Term;
use crate::search::Unrolling;
use crate::semantics::{Semantics, StepKind};

const WALK_LENGTH: usize = 40;
/// States whose numbers are longer than this are not walked on from.
const MAX_BITS: u64 = 48;

pub struct Sample {
    pub state: State,
    /// The arbitrary values that have been read in it.
    pub arbitrary: Readings,
    /// The sample before it, the move from there, and the arbitrary values of that move.
    origin: Option<(usize, Move, Readings)>,
}

/// Distinct reachable states, each with a run that reaches it.
pub struct Samples<'i> {
    pub instance: &'i Instance<'i>,
    pub walker: Walker<'i>,
    pub found: Vec<Sample>,
    index: FxHashMap<State, usize>,
    /// How often each transition has been taken.
    pub taken: Vec<usize>,
    /// Samples reached by a transition that was rare at the time: good places to walk on from.
    promising: Vec<usize>,
    last_start: usize,
    pub moves_made: usize,
}

impl<'i> Samples<'i> {
    /// `None` if the instance has no initial state.
    pub fn new(
        semantics: &Semantics,
        instance: &'i Instance<'i>,
        seed: u64,
        budget: &Budget,
    ) -> Result<Option<Self>, GaveUp> {
        let Some(run) = Unrolling::any_start(semantics, instance.n, budget)? else { return Ok(None) };
        let taken = vec![0; instance.model.transitions.len()];
        let (found, index, promising) = Default::default();
        let mut samples = Self {
            instance,
            walker: Walker::new(instance, seed),
            found,
            index,
            taken,
            promising,
            last_start: 0,
            moves_made: 0,
        };
        samples.add(Sample {
            state: run.start,
            arbitrary: run.arbitrary.into_iter().next().unwrap_or_default(),
            origin: None,
        });
        Ok(Some(samples))
    }

    fn add(&mut self, sample: Sample) -> usize {
        *self.index.entry(sample.state.clone()).or_insert_with(|| {
            self.found.push(sample);
            self.found.len() - 1
        })
    }

    /// Records a move from the sample at `from`, and returns where it leads.
    pub fn add_stride(&mut self, from: usize, stride: Stride) -> usize {
        const RARE: usize = 4;
        let is_rare = match stride.step {
            Move::Fire { transition, .. } => {
                self.taken[transition] += 1;
                self.taken[transition] <= RARE
            }
            Move::Wait { .. } => false,
        };
        self.moves_made += 1;
        let reached = self.add(Sample {
            state: stride.state,
            arbitrary: stride.after,
            origin: Some((from, stride.step, stride.before)),
        });
        self.promising.extend(is_rare.then_some(reached));
        reached
    }

    /// A new initial state near the last one.
    pub fn another_start(&mut self) -> usize {
        let Sample { state, arbitrary, .. } = &self.found[self.last_start];
        let attempts = if self.moves_made == 0 { 2 * state.len() } else { 8 };
        let (state, arbitrary) =
            (self.walker.vary_start(state.clone(), arbitrary, attempts.min(400)), arbitrary.clone());
        let start = self.add(Sample { state, arbitrary, origin: None });
        if self.found[start].origin.is_none() {
            self.last_start = start;
        }
        start
    }

    /// Returns the number of moves that were made.
    pub fn walk_from(&mut self, mut at: usize, length: usize) -> usize {
        let mut has_waited = false;
        for made in 0..length {
            let Sample { state, arbitrary, .. } = &self.found[at];
            let stride = self.walker.any_move(state, arbitrary, has_waited);
            let Some(stride) = stride.filter(|stride| stride.state.iter().all(|value| value.bits() <= MAX_BITS)) else {
                return made;
            };
            has_waited = matches!(stride.step, Move::Wait { .. });
            at = self.add_stride(at, stride);
        }
        length
    }

    /// Takes a step of this kind from a sample, in every way or, for a delay, in a few.
    pub fn branch(&mut self, from: usize, step: &StepKind) {
        const DELAYS: usize = 8;
        let Sample { state, arbitrary, .. } = &self.found[from];
        let strides: Vec<Stride> = match *step {
            StepKind::Delay { .. } => (0..DELAYS).filter_map(|_| self.walker.any_delay(state, arbitrary)).collect(),
            StepKind::Transition(transition) => {
                let movers =
                    (1..=self.instance.n as i64).permutations(self.instance.model.transitions[transition].movers.len());
                movers.filter_map(|movers| self.walker.fire(state, arbitrary, transition, &movers)).collect()
            }
        };
        for stride in strides {
            self.add_stride(from, stride);
        }
    }

    /// Whether `formula` holds in a sample, with the plainest values for what has not been read yet.
    pub fn satisfies(&self, sample: usize, formula: &Term) -> bool {
        let Sample { state, arbitrary, .. } = &self.found[sample];
        self.instance.holds(formula, state, &Arbitrary::from(&|reading| arbitrary.get(reading).cloned()))
    }

    /// Walks for about `moves` more moves, from initial states and from states found before.
    pub fn grow(&mut self, moves: usize, budget: &Budget) -> Result<(), GaveUp> {
        let mut made = 0;
        while made < moves {
            budget.check()?;
            let from = match self.walker.below(4) {
                0 if !self.promising.is_empty() => self.promising[self.walker.below(self.promising.len())],
                1 if self.moves_made > 0 => self.walker.below(self.found.len()),
                _ => self.another_start(),
            };
            made += 1 + self.walk_from(from, WALK_LENGTH.min(moves));
        }
        Ok(())
    }

    pub fn run_to(&self, sample: usize) -> Run {
        let (mut moves, mut arbitrary, mut at) = (Vec::new(), vec![self.found[sample].arbitrary.clone()], sample);
        while let Some((from, step, before)) = &self.found[at].origin {
            arbitrary.extend(matches!(step, Move::Fire { .. }).then(|| before.clone()));
            moves.push(step.clone());
            at = *from;
        }
        moves.reverse();
        arbitrary.reverse();
        Run { n: self.instance.n, start: self.found[at].state.clone(), moves, arbitrary }
    }
}
