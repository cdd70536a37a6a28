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

struct Advance<'s> {
    choice: Choice<'s>,
    /// From frame 0 to frame 1, and the wait there.
    formula: Term,
}

pub struct Unrolling<'s> {
    semantics: &'s Semantics<'s>,
    pub query: Query<'s>,
    n: usize,
    pub depth: u32,
    /// What may happen in each frame so far.
    frames: Vec<Rc<Advance<'s>>>,
    /// For any transition, and for single ones.
    advances: FxHashMap<Option<usize>, Rc<Advance<'s>>>,
    delays: Vec<Choice<'s>>,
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
            advances: FxHashMap::default(),
            delays: semantics.delays.iter().map(|delay| Choice::new(semantics, vec![delay.clone()])).collect(),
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
        query.is_sat(&[])?.then(|| confirmed(semantics, &query.solver, n, Vec::new(), None)).transpose()
    }

    fn after_delays(delays: &[Choice], term: &Term) -> Term {
        delays.iter().rfold(term.clone(), |term, delay| delay.after(&term))
    }

    fn wait(&self) -> Term {
        Term::all(
            self.delays.iter().enumerate().map(|(k, delay)| Self::after_delays(&self.delays[..k], &delay.possible())),
        )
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
    pub(super) fn deepen(&mut self) -> Result<(), GaveUp> {
        self.append(None)
    }

    fn append(&mut self, only: Option<usize>) -> Result<(), GaveUp> {
        let advance = match self.advances.get(&only) {
            Some(known) => known.clone(),
            None => {
                Rc::new(self.advance(only.map_or(&self.semantics.transitions, |k| &self.semantics.transitions[k..=k]))?)
            }
        };
        self.query.assert(&self.semantics.shifted(&advance.formula, self.depth))?;
        self.break_symmetry(&advance.choice);
        self.advances.insert(only, advance.clone());
        self.frames.push(advance);
        self.depth += 1;
        Ok(())
    }

    fn advance(&mut self, steps: &[Step]) -> Result<Advance<'s>, GaveUp> {
        let (semantics, choice) = (self.semantics, Choice::among(self.semantics, steps, self.n)?);
        let cells = semantics.cells(self.n).filter(|cell| semantics.shifted(cell, 1) != *cell);
        let updates = cells.map(|cell| semantics.shifted(&cell, 1).equals(&choice.cell_after(&cell)));
        let fire = Self::after_delays(&self.delays, &Term::all(updates.chain([choice.guard()])));
        let arrive = Term::all(semantics.legal.iter().cloned().chain([self.wait()]));
        Ok(Advance { formula: self.query.ground(&fire.and(&semantics.shifted(&arrive, 1)))?, choice })
    }

    fn break_symmetry(&mut self, choice: &Choice) {
        let Some(moved) = &mut self.moved else { return };
        for (k, has_moved) in moved.iter_mut().enumerate() {
            let involved = choice.steps.iter().positions(|step| step.movers.contains(&Term::id(k + 1)));
            let moves = self.semantics.shifted(&Term::any(involved.map(|step| choice.selects(step))), self.depth);
            let flag = self.query.solver.flag();
            self.query.solver.assert(&flag.equals(&has_moved.or(&moves)));
            *has_moved = flag;
        }
        moved.iter().tuple_windows().for_each(|(earlier, later)| self.query.solver.assert(&later.implies(earlier)));
    }

    /// After `Sat` under `assumptions`: a run with the same transitions and simple numbers.
    pub fn run(&mut self, assumptions: &[Term], property: Option<&Property>) -> Result<Run, GaveUp> {
        let (semantics, n) = (self.semantics, self.n);
        let frames = (0..).zip(&self.frames).map(|(frame, advance)| (frame, &advance.choice));
        let taken = frames
            .map(|(frame, choice)| (choice, choice.selected(&mut self.query.solver.model(), frame)))
            .collect_vec();
        let same_steps =
            (0..).zip(&taken).map(|(frame, (choice, step))| semantics.shifted(&choice.selects(*step), frame));
        let numbers = self.numbers();
        prefer_simple(&mut self.query, assumptions.iter().cloned().chain(same_steps).collect(), &numbers)?;
        let solver = &self.query.solver;
        let mut moves = Vec::new();
        for frame in 0..=self.depth {
            let steps =
                semantics.delays.iter().chain(taken.get(frame as usize).map(|(choice, step)| &choice.steps[*step]));
            moves.extend(steps.map(|step| move_of(semantics, solver, step, n, frame)));
        }
        confirmed(semantics, solver, n, moves, property)
    }

    /// What to make simple, in order: the constants, the start, then each delay.
    fn numbers(&self) -> Vec<(Term, Preference)> {
        let semantics = self.semantics;
        let reals = semantics.cells(self.n).filter(|cell| cell.sort() == Sort::Real).collect_vec();
        let (constants, variables): (Vec<_>, Vec<_>) =
            reals.into_iter().partition(|cell| semantics.variable_of(cell).is_some_and(|v| v.role == Role::Constant));
        let mut numbers =
            constants.into_iter().chain(variables.iter().cloned()).map(|cell| (cell, Preference::Round)).collect_vec();
        for (frame, delay) in (0..=self.depth).cartesian_product(&semantics.delays) {
            let StepKind::Delay { duration } = &delay.kind else { continue };
            numbers.push((semantics.shifted(duration, frame), Preference::Zero));
            numbers.extend(
                variables
                    .iter()
                    .map(|cell| gain(delay, cell))
                    .filter(|gain| gain.as_symbol().is_some() && gain != duration)
                    .map(|gain| (semantics.shifted(&gain, frame), Preference::Round)),
            );
        }
        numbers
    }
}
