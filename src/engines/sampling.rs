//! Reachable states of a small instance, found by random walks.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::components::Components;
use super::start_box::StartBox;
use super::starts::{Seed, Start, first_starts};
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::{Arbitrary, Instance, Move, Readings, Run, State, Stride, Walker};
use crate::kernel::System;
use crate::kernel::semantics::StepKind;
use crate::logic::Term;

const WALK_LENGTH: usize = 40;
/// With more transitions than this, a walk lasts for as long as it finds new ones, or it would never get through a chain.
const MANY_TRANSITIONS: usize = 4 * WALK_LENGTH;
/// States whose numbers are longer than this are not walked on from.
const MAX_BITS: u64 = 48;
/// A transition counts as rare until it has been taken this often.
const RARE: usize = 4;
/// Changes that are tried on one initial state to get the next.
const VARIATIONS: usize = 8;
const MOST_FIRST_VARIATIONS: usize = 400;
/// A focused walk moves the components of this many transitions, in a network of at least `LEAST_FOCUSED` components.
const FOCUS: usize = 3;
const LEAST_FOCUSED: usize = 8;
/// Ways to share the processes among several kinds that are walked on.
const MOST_SPLITS: usize = 8;
/// Delays that `branch` tries.
const DELAYS: usize = 8;

pub struct Sample {
    pub state: State,
    /// The arbitrary values that have been read in it.
    pub arbitrary: Readings,
    /// `None` for an initial state.
    origin: Option<Origin>,
}

struct Origin {
    sample: usize,
    step: Move,
    /// The arbitrary values that the step read.
    arbitrary: Readings,
}

/// Distinct reachable states, each with a run that reaches it. They are the same in every run of the program.
pub struct Samples<'m> {
    pub instance: Rc<Instance<'m>>,
    walker: Walker<'m>,
    pub found: Vec<Sample>,
    index: FxHashMap<State, usize>,
    /// How often each transition has been taken.
    pub taken: Vec<usize>,
    pub has_waited: bool,
    /// Samples reached by a transition that was rare at the time: good places to walk on from.
    promising: Vec<usize>,
    /// One for each split of the processes among the kinds, as random changes never lead from one to another.
    last_starts: Vec<usize>,
    seeds: Vec<Seed>,
    /// Only for a model without processes.
    start_box: Option<StartBox>,
    /// The components that each transition touches. Empty unless some walks are focused.
    footprints: Vec<Vec<usize>>,
    pub moves_made: usize,
}

impl<'m> Samples<'m> {
    /// `None` if the instance has no initial state.
    pub fn new(system: &'m System<'m>, n: usize, budget: &Budget) -> Result<Option<Self>, GaveUp> {
        let instance = Rc::new(Instance::new(system.model(), n));
        let starts = first_starts(system, &instance, MOST_SPLITS, budget)?;
        if starts.is_empty() {
            return Ok(None);
        }
        let mut samples = Self {
            walker: Walker::new(instance.clone(), 0),
            found: Vec::new(),
            index: FxHashMap::default(),
            taken: vec![0; instance.model.transitions.len()],
            has_waited: false,
            promising: Vec::new(),
            last_starts: Vec::new(),
            seeds: Vec::new(),
            start_box: system.coverage().is_none().then(|| StartBox::of(system, &instance)),
            footprints: footprints(system),
            moves_made: 0,
            instance,
        };
        samples.last_starts = starts.into_iter().map(|start| samples.add_start(start)).collect();
        Ok(Some(samples))
    }

    pub fn add_start(&mut self, Start { state, arbitrary }: Start) -> usize {
        self.add(Sample { state, arbitrary, origin: None })
    }

    /// Walks for about `moves` moves from the states of `seed`. From now on, many other walks begin there too.
    pub fn add_seed(&mut self, seed: Seed, moves: usize) {
        self.seeds.push(seed);
        let mut made = 0;
        while made < moves {
            let start = self.seeded_start(self.seeds.len() - 1);
            made += 1 + self.walk_from(start, WALK_LENGTH);
        }
    }

    fn seeded_start(&mut self, position: usize) -> usize {
        let start = self.seeds[position].next_start(&self.instance, &self.walker);
        self.add_start(start)
    }

    fn add(&mut self, sample: Sample) -> usize {
        *self.index.entry(sample.state.clone()).or_insert_with(|| {
            self.found.push(sample);
            self.found.len() - 1
        })
    }

    /// Records a move from the sample at `from`, and returns where it leads.
    fn add_stride(&mut self, from: usize, stride: Stride) -> usize {
        self.moves_made += 1;
        let is_rare = match stride.step {
            Move::Fire { transition, .. } => {
                self.taken[transition] += 1;
                self.taken[transition] <= RARE
            }
            Move::Wait { .. } => {
                self.has_waited = true;
                false
            }
        };
        let origin = Origin { sample: from, step: stride.step, arbitrary: stride.before };
        let reached = self.add(Sample { state: stride.state, arbitrary: stride.after, origin: Some(origin) });
        if is_rare {
            self.promising.push(reached);
        }
        reached
    }

    /// A new initial state near the last one.
    fn another_start(&mut self) -> usize {
        let split = if self.last_starts.len() > 1 { self.walker.below(self.last_starts.len()) } else { 0 };
        let Sample { state, arbitrary, .. } = &self.found[self.last_starts[split]];
        let mut state = state.clone();
        if let Some(start_box) = &self.start_box {
            let corner = start_box.some_corner(&state, &self.walker);
            if self.instance.check_initial(&corner, &Arbitrary::plain()).is_ok() {
                state = corner;
            }
        }
        if self.start_box.as_ref().is_none_or(|start_box| !start_box.has_every_cell) {
            let variations = if self.moves_made == 0 { MOST_FIRST_VARIATIONS.min(2 * state.len()) } else { VARIATIONS };
            state = self.walker.vary_start(state, arbitrary, variations);
        }
        let start = self.add(Sample { state, arbitrary: arbitrary.clone(), origin: None });
        if self.found[start].origin.is_none() {
            self.last_starts[split] = start;
        }
        start
    }

    /// Returns the number of moves that were made.
    pub fn walk_from(&mut self, at: usize, length: usize) -> usize {
        self.walk(at, length, None)
    }

    /// With `only`, it takes no other transitions.
    fn walk(&mut self, mut at: usize, length: usize, only: Option<&[usize]>) -> usize {
        let mut has_waited = false;
        let mut made = 0;
        let mut end = length;
        while made < end {
            let sample = &self.found[at];
            let stride = match only {
                Some(only) => move_among(&self.walker, sample, only, has_waited),
                None => self.walker.any_move(&sample.state, &sample.arbitrary, has_waited),
            };
            let Some(stride) = stride else { return made };
            if stride.state.iter().any(|value| value.bits() > MAX_BITS) {
                return made;
            }
            has_waited = matches!(stride.step, Move::Wait { .. });
            made += 1;
            let is_new = matches!(stride.step, Move::Fire { transition, .. } if self.taken[transition] == 0);
            if is_new && self.taken.len() > MANY_TRANSITIONS {
                end = made + length;
            }
            at = self.add_stride(at, stride);
        }
        made
    }

    /// Takes a step of this kind from a sample, in every way or, for a delay, in a few. Returns where they lead.
    pub fn branch(&mut self, from: usize, step: &StepKind) -> Vec<usize> {
        let Sample { state, arbitrary, .. } = &self.found[from];
        let strides: Vec<Stride> = match *step {
            StepKind::Delay { .. } => (0..DELAYS).filter_map(|_| self.walker.any_delay(state, arbitrary)).collect(),
            StepKind::Transition(transition) => {
                let count = self.instance.model.transitions[transition].movers.len();
                let movers = (1..=self.instance.n as i64).permutations(count);
                movers.filter_map(|movers| self.walker.fire(state, arbitrary, transition, &movers)).collect()
            }
        };
        strides.into_iter().map(|stride| self.add_stride(from, stride)).collect()
    }

    /// Whether a random delay from a sample succeeds.
    pub fn can_wait(&self, sample: usize) -> bool {
        let Sample { state, arbitrary, .. } = &self.found[sample];
        self.walker.any_delay(state, arbitrary).is_some()
    }

    /// Whether two delays in a row led to a sample, which a walk makes only where it finds no transition to take.
    pub fn is_only_waiting(&self, sample: usize) -> bool {
        let before_a_delay = |sample: usize| match &self.found[sample].origin {
            Some(Origin { sample, step: Move::Wait { .. }, .. }) => Some(*sample),
            _ => None,
        };
        before_a_delay(sample).and_then(before_a_delay).is_some()
    }

    /// The earlier sample from which this one was first reached, and by what move.
    pub fn origin(&self, sample: usize) -> Option<(usize, &Move)> {
        self.found[sample].origin.as_ref().map(|origin| (origin.sample, &origin.step))
    }

    /// Whether `formula` holds in a sample, with the plainest values for what has not been read yet.
    pub fn satisfies(&self, sample: usize, formula: &Term) -> bool {
        let Sample { state, arbitrary, .. } = &self.found[sample];
        self.instance.holds(formula, state, &Arbitrary::from(&|reading| arbitrary.get(reading).cloned()))
    }

    /// Whether `formula` is false in some legal state that a few random changes find. It need not be reachable.
    pub fn finds_legal_breach(&self, formula: &Term) -> bool {
        const ATTEMPTS: usize = 200;
        self.walker.finds_legal_breach(&self.found[0].state, formula, ATTEMPTS)
    }

    /// Walks for about `moves` more moves, from initial states and from states found before.
    pub fn grow(&mut self, moves: usize, budget: &Budget) -> Result<(), GaveUp> {
        let mut made = 0;
        while made < moves {
            budget.check()?;
            let from = match self.walker.below(4) {
                0 if !self.promising.is_empty() => self.promising[self.walker.below(self.promising.len())],
                1 if self.moves_made > 0 => self.walker.below(self.found.len()),
                _ if !self.seeds.is_empty() && self.walker.below(4) > 0 => {
                    self.seeded_start(self.walker.below(self.seeds.len()))
                }
                _ => self.another_start(),
            };
            let is_focused = !self.footprints.is_empty() && self.walker.below(3) > 0;
            let only = is_focused.then(|| self.some_focus());
            made += 1 + self.walk(from, WALK_LENGTH.min(moves), only.as_deref());
        }
        Ok(())
    }

    /// The transitions among a few components. With all of a large network moving, no automaton gets far in one walk:
    /// Groce et al., "Swarm Testing" (2012).
    fn some_focus(&self) -> Vec<usize> {
        let picked = (0..FOCUS).flat_map(|_| &self.footprints[self.walker.below(self.footprints.len())]).collect_vec();
        self.footprints.iter().positions(|footprint| footprint.iter().all(|own| picked.contains(&own))).collect()
    }

    pub fn run_to(&self, sample: usize) -> Run {
        let mut moves = Vec::new();
        let mut arbitrary = vec![self.found[sample].arbitrary.clone()];
        let mut at = sample;
        while let Some(origin) = &self.found[at].origin {
            if let Move::Fire { .. } = origin.step {
                arbitrary.push(origin.arbitrary.clone());
            }
            moves.push(origin.step.clone());
            at = origin.sample;
        }
        moves.reverse();
        arbitrary.reverse();
        Run { n: self.instance.n, start: self.found[at].state.clone(), moves, arbitrary }
    }
}

fn footprints(system: &System) -> Vec<Vec<usize>> {
    let components = system.coverage().is_none().then(|| Components::of(&system.semantics));
    match components.filter(|components| components.count >= LEAST_FOCUSED) {
        Some(components) => system.semantics.transitions.iter().map(|step| components.footprint(step)).collect(),
        None => Vec::new(),
    }
}

/// One of `transitions`, which have no movers, or a delay.
fn move_among(walker: &Walker, from: &Sample, transitions: &[usize], has_waited: bool) -> Option<Stride> {
    let wait = || walker.any_delay(&from.state, &from.arbitrary);
    if !has_waited
        && walker.below(2) == 0
        && let Some(stride) = wait()
    {
        return Some(stride);
    }
    let (before, after) = transitions.split_at(walker.below(transitions.len()));
    let fired = after.iter().chain(before).find_map(|&k| walker.fire(&from.state, &from.arbitrary, k, &[]));
    // A focus in which nothing can happen is soon left.
    fired.or_else(|| if walker.below(3) > 0 { wait() } else { None })
}
