//! A solver that takes quantified formulas about a model, over some choice of processes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::instantiate::Processes;
use super::semantics::Semantics;
use crate::base::budget::{Budget, GaveUp};
use crate::logic::Term;
use crate::solver::Solver;

/// Invariant: if the formulas that it is given hold together in some state of the model, the solver's do too.
pub struct Query<'s> {
    pub solver: Solver,
    pub processes: Processes,
    semantics: &'s Semantics<'s>,
    budget: Budget,
    /// The weight of the instances so far.
    spent: usize,
    /// Subterms whose reads have been given their types. `None` if no array has a type with a floor.
    typed: Option<FxHashSet<Term>>,
    flags: FxHashMap<Term, Term>,
}

impl<'s> Query<'s> {
    /// Knows nothing yet, not even that the state is legal.
    pub fn empty(semantics: &'s Semantics<'s>, processes: Processes, budget: &Budget) -> Self {
        let has_floors = semantics.symbols.iter().any(|variable| variable.floor.is_some() && variable.rank > 0);
        let mut solver = Solver::new(processes.population(), budget);
        if let Processes::Quantified(_) = processes {
            solver.expect_quantifiers();
        }
        Self {
            solver,
            processes,
            semantics,
            budget: budget.clone(),
            spent: 0,
            typed: has_floors.then(FxHashSet::default),
            flags: FxHashMap::default(),
        }
    }

    /// About any legal state.
    pub fn new(semantics: &'s Semantics<'s>, processes: Processes, budget: &Budget) -> Result<Self, GaveUp> {
        let mut query = Self::empty(semantics, processes, budget);
        for fact in &semantics.legal {
            query.assert(fact)?;
        }
        Ok(query)
    }

    /// `formula` in a form that the solver can assert or assume. Over a window, the result may not be negated.
    pub fn ground(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        let ground = self.processes.ground(formula, &mut self.spent, &self.budget)?;
        self.state_types(&ground);
        Ok(ground)
    }

    /// What is read through `none` is in no state, so the legal facts do not say that it is of its type.
    fn state_types(&mut self, ground: &Term) {
        let Some(typed) = &mut self.typed else { return };
        ground.visit(typed, &mut |part| {
            if let Some(floor) = self.semantics.floor_through_none(part) {
                self.solver.assert(&floor);
            }
        });
    }

    pub fn assert(&mut self, formula: &Term) -> Result<(), GaveUp> {
        let ground = self.ground(formula)?;
        self.solver.assert(&ground);
        Ok(())
    }

    /// A new flag which, while it is assumed, makes `formula` hold.
    pub fn guarded(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        let ground = self.ground(formula)?;
        Ok(self.solver.guarded(&ground))
    }

    /// The flag which makes `formula` hold, made when it is first asked for.
    pub fn flag_for(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        if let Some(known) = self.flags.get(formula) {
            return Ok(known.clone());
        }
        let flag = self.guarded(formula)?;
        self.flags.insert(formula.clone(), flag.clone());
        Ok(flag)
    }

    /// The number of formulas that `flag_for` has made a flag for.
    pub fn flag_count(&self) -> usize {
        self.flags.len()
    }

    pub fn is_sat(&mut self, assumptions: &[Term]) -> Result<bool, GaveUp> {
        Ok(self.solver.check(assumptions)?.is_sat())
    }
}
