//! The proof obligations of a list of formulas, in one incremental solver.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::{Budget, GaveUp};
use crate::logic::Term;
use crate::query::{Query, ground_ids};
use crate::semantics::{Choice, Processes, Semantics, Step, Window, name_witnesses};

/// What is asked of a formula.
#[derive(Clone, Copy)]
pub enum Obligation<'a> {
    /// It holds in every initial state.
    Initiation,
    /// It holds after any step from a state that satisfies the formulas at these positions.
    Consecution(&'a [usize]),
}

/// Where a query's quantifiers are instantiated is fixed before anything is asserted, so the
/// obligations are first written down, and then solved.
pub struct Statement<'s> {
    semantics: &'s Semantics<'s>,
    pub choice: Choice<'s>,
    formulas: &'s [Term],
    step: Term,
    /// For each goal: that it is false now, and that it is false after the step.
    broken: FxHashMap<usize, (Term, Term)>,
    goals: Vec<usize>,
    witnesses: usize,
}

impl<'s> Statement<'s> {
    pub fn new(semantics: &'s Semantics<'s>, choice: Choice<'s>, formulas: &'s [Term], goals: &[usize]) -> Self {
        let (step, first_free) = choice.possible_with_witnesses();
        let mut witnesses = first_free;
        let broken = goals.iter().map(|&goal| {
            let (now, next) = name_witnesses(&formulas[goal].not(), first_free);
            let (after, next) = name_witnesses(&choice.after(&now), next);
            witnesses = witnesses.max(next);
            (goal, (now, after))
        });
        let broken = broken.collect();
        Self { semantics, step, choice, formulas, broken, goals: goals.to_vec(), witnesses }
    }

    /// For any of `steps`, taken by any processes.
    pub fn of_steps(semantics: &'s Semantics<'s>, steps: Vec<Step>, formulas: &'s [Term], goals: &[usize]) -> Self {
        Self::new(semantics, Choice::new(semantics, steps), formulas, goals)
    }

    /// The witnesses, the movers, and the pointers that the step or a goal reads through.
    pub fn first_window(&self) -> Window {
        let (mut terms, mut seen) = ((0..self.witnesses.max(1)).map(Term::witness).collect_vec(), FxHashSet::default());
        let goals = self.goals.iter().flat_map(|goal| [&self.broken[goal].0, &self.broken[goal].1]);
        goals.chain([&self.step]).for_each(|formula| ground_ids(formula, true, &mut seen, &mut terms));
        Window::over(terms)
    }

    /// `window` with every id that its instances mention.
    pub fn next_window(&self, window: Window, obligation: Obligation, budget: &Budget) -> Result<Window, GaveUp> {
        let mut formulas = self.semantics.legal.clone();
        match obligation {
            Obligation::Initiation => formulas.extend(
                self.goals.iter().map(|goal| self.broken[goal].0.clone()).chain([self.semantics.initial.clone()]),
            ),
            Obligation::Consecution(assumed) => {
                formulas.extend(self.goals.iter().map(|goal| self.broken[goal].1.clone()).chain([self.step.clone()]));
                formulas.extend(assumed.iter().map(|&k| self.formulas[k].clone()));
            }
        }
        let (mut processes, mut ids, mut seen) = (Processes::Window(window), Vec::new(), FxHashSet::default());
        for formula in &formulas {
            ground_ids(&processes.ground(formula, &mut 0, budget)?, false, &mut seen, &mut ids);
        }
        if ids.contains(&Term::size()) {
            ids.push(Term::id(1));
        }
        let Processes::Window(window) = processes else { unreachable!("made just above") };
        Ok(window.widened(ids.into_iter().unique()))
    }

    pub fn solve(self, processes: Processes, budget: &Budget) -> Result<Obligations<'s>, GaveUp> {
        let query = Query::new(self.semantics, processes, budget)?;
        Ok(Obligations { statement: self, query, flags: FxHashMap::default(), assumptions: Vec::new() })
    }
}

pub struct Obligations<'s> {
    pub statement: Statement<'s>,
    pub query: Query<'s>,
    flags: FxHashMap<Term, Term>,
    /// Those of the last query.
    pub assumptions: Vec<Term>,
}

impl Obligations<'_> {
    /// The assumed formulas that the proof needs; or `None`, and then the solver has a model.
    pub fn prove(&mut self, obligation: Obligation, goal: usize) -> Result<Option<Vec<usize>>, GaveUp> {
        let Statement { semantics, formulas, step, broken, .. } = &self.statement;
        let (premise, assumed, broken) = match obligation {
            Obligation::Initiation => (semantics.initial.clone(), &[][..], broken[&goal].0.clone()),
            Obligation::Consecution(assumed) => (step.clone(), assumed, broken[&goal].1.clone()),
        };
        let needed = [premise, broken].into_iter().chain(assumed.iter().map(|&k| formulas[k].clone())).collect_vec();
        self.assumptions = needed.iter().map(|formula| self.query.flag_for(formula, &mut self.flags)).try_collect()?;
        if self.query.is_sat(&self.assumptions)? {
            return Ok(None);
        }
        Ok(Some(self.query.solver.core().into_iter().filter_map(|k| k.checked_sub(2)).map(|k| assumed[k]).collect()))
    }
}
