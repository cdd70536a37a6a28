//! Which processes a query names, and what becomes of quantifiers over them.

use rustc_hash::FxHashMap;

use crate::budget::{Budget, GaveUp};
use crate::logic::{Op, Term};
use crate::solver::Population;

/// Instances of quantified formulas in one query, by weight. About a gigabyte in the solver.
const MAX_INSTANTIATED_WEIGHT: usize = 30_000_000;
/// Witnesses that instantiation introduces are numbered from here, clear of those named up front.
const FIRST_LATE_WITNESS: usize = 1 << 20;

pub enum Processes {
    /// Exactly this many. Quantifiers are expanded, which loses nothing.
    Exactly(usize),
    /// Quantifiers are left to the solver.
    Quantified(Population),
    /// Any number, of which some are named. The result is weaker, so only `Unsat` means anything.
    Window(Window),
}

pub struct Window {
    /// Ids, which need not be processes.
    terms: Vec<Term>,
    population: Population,
    /// For each existential under a universal, once the universal is instantiated.
    late_witnesses: FxHashMap<Term, Term>,
}

impl Window {
    pub fn over(terms: Vec<Term>) -> Self {
        Self { terms, population: Population::Any, late_witnesses: FxHashMap::default() }
    }

    pub fn among(self, population: Population) -> Self {
        Self { population, ..self }
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The same window with more terms. Witnesses keep their names, so `more` may mention them.
    pub fn widened(&self, more: impl IntoIterator<Item = Term>) -> Self {
        let more = more.into_iter().filter(|term| !self.terms.contains(term));
        Self {
            terms: self.terms.iter().cloned().chain(more).collect(),
            late_witnesses: self.late_witnesses.clone(),
            population: self.population,
        }
    }
}

impl Processes {
    pub fn population(&self) -> Population {
        match self {
            Self::Exactly(n) => Population::Exactly(*n),
            Self::Quantified(population) => *population,
            Self::Window(window) => window.population,
        }
    }

    /// A formula that is satisfiable if `formula` is. `spent` counts the weight of the instances.
    pub fn ground(&mut self, formula: &Term, spent: &mut usize, budget: &Budget) -> Result<Term, GaveUp> {
        let mut grounding = Grounding { processes: self, spent, budget, status: Ok(()) };
        let ground = grounding.ground(formula, true);
        grounding.status.map(|()| ground)
    }
}

struct Grounding<'a> {
    processes: &'a mut Processes,
    spent: &'a mut usize,
    budget: &'a Budget,
    status: Result<(), GaveUp>,
}

impl Grounding<'_> {
    fn ground(&mut self, formula: &Term, positive: bool) -> Term {
        if !formula.has_quantifier() || self.status.is_err() {
            return formula.clone();
        }
        let Op::Forall(binder) = formula.op() else {
            return formula.map_args(|arg| self.ground(arg, positive != (*formula.op() == Op::Not)));
        };
        let instances = match &mut *self.processes {
            Processes::Quantified(_) => return formula.clone(),
            Processes::Exactly(n) => (1..=*n).map(|process| (Term::id(process), Term::truth(true))).collect(),
            Processes::Window(window) if positive => {
                window.terms.iter().map(|id| (id.clone(), id.is_process())).collect()
            }
            Processes::Window(window) => {
                let next = Term::witness(FIRST_LATE_WITNESS + window.late_witnesses.len());
                vec![(window.late_witnesses.entry(formula.clone()).or_insert(next).clone(), Term::truth(true))]
            }
        };
        let body = &formula.args()[0];
        self.spend(instances.len() * body.weight().min(1000));
        Term::all(
            instances
                .into_iter()
                .map(|(id, is_process)| is_process.implies(&self.ground(&body.bind(&[*binder], &[id]), positive))),
        )
    }

    fn spend(&mut self, weight: usize) {
        const CLOCK_INTERVAL: usize = 20_000;
        let before = *self.spent;
        *self.spent += weight;
        if *self.spent > MAX_INSTANTIATED_WEIGHT {
            self.status = Err(GaveUp::TooLarge);
        } else if before / CLOCK_INTERVAL != *self.spent / CLOCK_INTERVAL {
            self.status = self.budget.check();
        }
    }
}

/// Names the processes that `formula` says exist, outside any universal, from witness `first` on.
/// Alternatives share witnesses. Also returns the first witness that is still free.
pub fn name_witnesses(formula: &Term, first: usize) -> (Term, usize) {
    let mut next = first;
    (name(formula, true, &mut next), next)
}

fn name(formula: &Term, positive: bool, next: &mut usize) -> Term {
    match formula.op() {
        _ if !formula.has_quantifier() => formula.clone(),
        Op::Forall(_) if positive => formula.clone(),
        Op::Forall(binder) => {
            *next += 1;
            name(&formula.args()[0].bind(&[*binder], &[Term::witness(*next - 1)]), positive, next)
        }
        Op::Not => formula.map_args(|arg| name(arg, !positive, next)),
        op if (*op == Op::And) == positive => formula.map_args(|arg| name(arg, positive, next)),
        _ => {
            let first = *next;
            formula.map_args(|arg| {
                let mut own = first;
                let named = name(arg, positive, &mut own);
                *next = own.max(*next);
                named
            })
        }
    }
}
