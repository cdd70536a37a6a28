//! All runs of an exact instance with a given number of transitions, in one incremental solver.
//!
//! Frame k is the state after k transitions. Time may pass before each transition and at the end.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::extract::{confirmed, gain, move_of};
use super::simple::{Preference, prefer_simple};
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::Run;
use crate::kernel::semantics::{Choice, Semantics, Step, StepKind};
use crate::kernel::{Processes, Query, initial_states};
use crate::logic::{Sort, Term};
use crate::model::{Property, Role};

/// The transition relation: one of some transitions, and the wait after it.
struct TransitionRelation<'s> {
    choice: Choice<'s>,
    /// Relates frame 0 to frame 1.
    formula: Term,
}

/// The initial states, and a copy of the transition relation for each step.
pub struct Unrolling<'s> {
    semantics: &'s Semantics<'s>,
    pub query: Query<'s>,
    n: usize,
    /// The number of transitions.
    pub depth: u32,
    /// What may happen in each frame so far.
    frames: Vec<Rc<TransitionRelation<'s>>>,
    /// For single transitions, and under `None` for any.
    relations: FxHashMap<Option<usize>, Rc<TransitionRelation<'s>>>,
    delays: Vec<Choice<'s>>,
    /// Whether `run` spends queries on making its numbers easy to read.
    pub rounds_numbers: bool,
    /// With symmetry breaking: whether each process has moved yet.
    moved: Option<Vec<Term>>,
}

impl<'s> Unrolling<'s> {
    /// With `symmetric`, processes first move in the order of their ids.
    pub fn new(semantics: &'s Semantics<'s>, n: usize, symmetric: bool, budget: &Budget) -> Result<Self, GaveUp> {
        let mut unrolling = Self {
            semantics,
            query: initial_states(semantics, Processes::Exactly(n), budget)?,
            n,
            depth: 0,
            frames: Vec::new(),
            relations: FxHashMap::default(),
            delays: semantics.delays.iter().map(|delay| Choice::new(semantics, vec![delay.clone()])).collect(),
            rounds_numbers: true,
            moved: symmetric.then(|| vec![Term::truth(false); n]),
        };
        let wait = unrolling.wait();
        unrolling.query.assert(&wait)?;
        Ok(unrolling)
    }

    /// The runs that take these transitions in order, with any movers and delays.
    pub fn along(
        semantics: &'s Semantics<'s>,
        n: usize,
        symmetric: bool,
        transitions: &[usize],
        budget: &Budget,
    ) -> Result<Self, GaveUp> {
        let mut unrolling = Self::new(semantics, n, symmetric, budget)?;
        for &transition in transitions {
            unrolling.append(Some(transition))?;
        }
        Ok(unrolling)
    }

    /// A run of no steps, if the instance has an initial state.
    pub fn any_start(semantics: &'s Semantics<'s>, n: usize, budget: &Budget) -> Result<Option<Run>, GaveUp> {
        let mut query = initial_states(semantics, Processes::Exactly(n), budget)?;
        if !query.is_sat(&[])? {
            return Ok(None);
        }
        confirmed(semantics, &query.solver, n, Vec::new(), None).map(Some)
    }

    /// `term` after each of `delays` in turn, as a term about the state before them.
    fn after_delays(delays: &[Choice], term: &Term) -> Term {
        delays.iter().rfold(term.clone(), |term, delay| delay.after(&term))
    }

    /// The delays can be taken one after the other, from frame 0.
    fn wait(&self) -> Term {
        let delays = self.delays.iter().enumerate();
        Term::all(delays.map(|(k, delay)| Self::after_delays(&self.delays[..k], &delay.possible())))
    }

    /// `formula` at the end of the run, ready to be assumed, asserted or negated.
    pub fn at_end(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        let ground = self.query.ground(&Self::after_delays(&self.delays, formula))?;
        self.query.ground(&self.semantics.shifted(&ground, self.depth))
    }

    /// The alternatives in all frames together.
    pub fn size(&self) -> usize {
        self.frames.iter().map(|frame| frame.choice.steps.len()).sum()
    }

    /// Adds any one transition to the runs.
    pub fn deepen(&mut self) -> Result<(), GaveUp> {
        self.append(None)
    }

    /// Adds the transition at the position `only`, or any.
    fn append(&mut self, only: Option<usize>) -> Result<(), GaveUp> {
        let relation = match self.relations.get(&only) {
            Some(known) => known.clone(),
            None => {
                let all = &self.semantics.transitions;
                let steps = only.map_or(&all[..], |position| &all[position..=position]);
                Rc::new(self.relation(steps)?)
            }
        };
        self.query.assert(&self.semantics.shifted(&relation.formula, self.depth))?;
        self.break_symmetry(&relation.choice);
        self.relations.insert(only, relation.clone());
        self.frames.push(relation);
        self.depth += 1;
        Ok(())
    }

    fn relation(&mut self, steps: &[Step]) -> Result<TransitionRelation<'s>, GaveUp> {
        let semantics = self.semantics;
        let choice = Choice::among(semantics, steps, self.n)?;
        // Constants have no frames.
        let cells = semantics.cells(self.n).filter(|cell| semantics.shifted(cell, 1) != *cell);
        let updates = cells.map(|cell| semantics.shifted(&cell, 1).equals(&choice.cell_after(&cell)));
        let fire = Self::after_delays(&self.delays, &Term::all(updates.chain([choice.guard()])));
        let arrive = Term::all(semantics.legal.iter().cloned().chain([self.wait()]));
        Ok(TransitionRelation { formula: self.query.ground(&fire.and(&semantics.shifted(&arrive, 1)))?, choice })
    }

    /// After the step from the last frame, a process has moved only if those before it have.
    fn break_symmetry(&mut self, choice: &Choice) {
        let Some(moved) = &mut self.moved else { return };
        for (k, has_moved) in moved.iter_mut().enumerate() {
            let involved = choice.steps.iter().positions(|step| step.movers.contains(&Term::id(k + 1)));
            let moves = self.semantics.shifted(&Term::any(involved.map(|step| choice.selects(step))), self.depth);
            let flag = self.query.solver.flag();
            self.query.solver.assert(&flag.equals(&has_moved.or(&moves)));
            *has_moved = flag;
        }
        for (earlier, later) in moved.iter().tuple_windows() {
            self.query.solver.assert(&later.implies(earlier));
        }
    }

    /// After `Sat` under `assumptions`: a run with the same transitions and simple numbers.
    pub fn run(&mut self, assumptions: &[Term], property: Option<&Property>) -> Result<Run, GaveUp> {
        let semantics = self.semantics;
        let mut taken = Vec::new();
        let mut same_steps = assumptions.to_vec();
        for (frame, relation) in (0..).zip(&self.frames) {
            let position = relation.choice.selected(&mut self.query.solver.model(), frame);
            taken.push(&relation.choice.steps[position]);
            same_steps.push(semantics.shifted(&relation.choice.selects(position), frame));
        }
        let numbers = if self.rounds_numbers { self.numbers() } else { Vec::new() };
        prefer_simple(&mut self.query, same_steps, &numbers)?;

        let solver = &self.query.solver;
        let mut moves = Vec::new();
        for frame in 0..=self.depth {
            let steps = semantics.delays.iter().chain(taken.get(frame as usize).copied());
            moves.extend(steps.map(|step| move_of(semantics, solver, step, self.n, frame)));
        }
        confirmed(semantics, solver, self.n, moves, property)
    }

    /// What to make simple, in order: the constants, the start, then each delay.
    fn numbers(&self) -> Vec<(Term, Preference)> {
        let semantics = self.semantics;
        let reals = semantics.cells(self.n).filter(|cell| cell.sort() == Sort::Real).collect_vec();
        let (constants, variables): (Vec<_>, Vec<_>) =
            reals.into_iter().partition(|cell| semantics.variable_of(cell).is_some_and(|v| v.role == Role::Constant));
        let mut numbers = constants.into_iter().map(|constant| (constant, Preference::Small)).collect_vec();
        numbers.extend(variables.iter().map(|cell| (cell.clone(), Preference::Round)));
        for (frame, delay) in (0..=self.depth).cartesian_product(&semantics.delays) {
            let StepKind::Delay { duration } = &delay.kind else { continue };
            numbers.push((semantics.shifted(duration, frame), Preference::Zero));
            for gain in variables.iter().map(|cell| gain(delay, cell)) {
                let is_chosen = gain.as_symbol().is_some() && gain != *duration;
                if is_chosen {
                    numbers.push((semantics.shifted(&gain, frame), Preference::Round));
                }
            }
        }
        numbers
    }
}
