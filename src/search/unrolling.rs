//! All runs of an exact instance with a given number of transitions, in one incremental solver.
//!
//! Frame k is the state after k transitions. Time may pass before each transition and at the end.

use itertools::Itertools;

use super::extract::{confirmed, gain, move_of};
use crate::budget::{Budget, GaveUp};
use crate::interpreter::Run;
use crate::logic::{Sort, Term};
use crate::model::{Property, Role};
use crate::query::Query;
use crate::semantics::{Choice, Processes, Semantics, StepKind};
use crate::sizes::initial_states;

pub struct Unrolling<'s> {
    semantics: &'s Semantics<'s>,
    pub query: Query<'s>,
    n: usize,
    pub depth: u32,
    transitions: Choice<'s>,
    delays: Vec<Choice<'s>>,
    /// From frame 0 to frame 1, and the wait there.
    advance: Option<Term>,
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
            transitions: Choice::among(semantics, &semantics.transitions, n)?,
            delays: semantics.delays.iter().map(|delay| Choice::new(semantics, vec![delay.clone()])).collect(),
            advance: None,
            moved: symmetric.then(|| vec![Term::truth(false); n]),
        };
        let wait = unrolling.wait();
        unrolling.query.assert(&wait)?;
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

    /// That the last transition so far is this one, by these movers if they are given.
    pub fn last_is(&self, transition: usize, movers: Option<&[Term]>) -> Term {
        let steps = self.transitions.steps.iter();
        let matching = steps.positions(|step| {
            step.kind == StepKind::Transition(transition) && movers.is_none_or(|movers| step.movers == movers)
        });
        self.semantics.shifted(&Term::any(matching.map(|k| self.transitions.selects(k))), self.depth - 1)
    }

    /// Adds one transition to the runs.
    pub fn deepen(&mut self) -> Result<(), GaveUp> {
        let semantics = self.semantics;
        if self.advance.is_none() {
            let cells = semantics.cells(self.n).filter(|cell| semantics.shifted(cell, 1) != *cell);
            let updates = cells.map(|cell| semantics.shifted(&cell, 1).equals(&self.transitions.cell_after(&cell)));
            let fire =
                Self::after_delays(&self.delays, &Term::all(updates.chain([self.transitions.guard(Term::clone)])));
            let arrive = Term::all(semantics.legal.iter().cloned().chain([self.wait()]));
            self.advance = Some(self.query.ground(&fire.and(&semantics.shifted(&arrive, 1)))?);
        }
        self.query.assert(&semantics.shifted(self.advance.as_ref().expect("made just above"), self.depth))?;
        self.break_symmetry();
        self.depth += 1;
        Ok(())
    }

    fn break_symmetry(&mut self) {
        let Some(moved) = &mut self.moved else { return };
        for (k, has_moved) in moved.iter_mut().enumerate() {
            let involved = self.transitions.steps.iter().positions(|step| step.movers.contains(&Term::id(k + 1)));
            let moves =
                self.semantics.shifted(&Term::any(involved.map(|step| self.transitions.selects(step))), self.depth);
            let flag = self.query.solver.flag();
            self.query.solver.assert(&flag.equals(&has_moved.or(&moves)));
            *has_moved = flag;
        }
        moved.iter().tuple_windows().for_each(|(earlier, later)| self.query.solver.assert(&later.implies(earlier)));
    }

    /// After `Sat` under `assumptions`: a run with the same transitions and simple numbers.
    pub fn run(&mut self, assumptions: &[Term], property: Option<&Property>) -> Result<Run, GaveUp> {
        let (semantics, n) = (self.semantics, self.n);
        let taken =
            (0..self.depth).map(|frame| self.transitions.selected(&mut self.query.solver.model(), frame)).collect_vec();
        let same_steps =
            (0..).zip(&taken).map(|(frame, &step)| semantics.shifted(&self.transitions.selects(step), frame));
        self.query.prefer_simple(assumptions.iter().cloned().chain(same_steps).collect(), &self.numbers())?;
        let solver = &self.query.solver;
        let mut moves = Vec::new();
        for frame in 0..=self.depth {
            let steps =
                semantics.delays.iter().chain(taken.get(frame as usize).map(|&step| &self.transitions.steps[step]));
            moves.extend(steps.map(|step| move_of(semantics, solver, step, n, frame)));
        }
        confirmed(semantics, solver, n, moves, property)
    }

    /// What to make simple, in order: the constants, the start, then each delay.
    fn numbers(&self) -> Vec<(Term, bool)> {
        let semantics = self.semantics;
        let reals = semantics.cells(self.n).filter(|cell| cell.sort() == Sort::Real).collect_vec();
        let (constants, variables): (Vec<_>, Vec<_>) =
            reals.into_iter().partition(|cell| semantics.variable_of(cell).is_some_and(|v| v.role == Role::Constant));
        let mut numbers =
            constants.into_iter().chain(variables.iter().cloned()).map(|cell| (cell, false)).collect_vec();
        for (frame, delay) in (0..=self.depth).cartesian_product(&semantics.delays) {
            let StepKind::Delay { duration } = &delay.kind else { continue };
            numbers.push((semantics.shifted(duration, frame), true));
            numbers.extend(
                variables
                    .iter()
                    .map(|cell| gain(delay, cell))
                    .filter(|gain| gain.as_symbol().is_some() && gain != duration)
                    .map(|gain| (semantics.shifted(&gain, frame), false)),
            );
        }
        numbers
    }
}
