//! A solver that takes quantified formulas about a model, over some choice of processes.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::{Budget, GaveUp};
use crate::logic::{Op, Rational, Sort, Term};
use crate::semantics::{Processes, Semantics};
use crate::solver::Solver;

pub struct Query<'s> {
    pub solver: Solver,
    pub processes: Processes,
    semantics: &'s Semantics<'s>,
    budget: Budget,
    spent: usize,
    /// Subterms whose reads have been given their types; `None` if no type has a floor.
    typed: Option<FxHashSet<Term>>,
}

impl<'s> Query<'s> {
    /// Knows nothing yet, not even that the state is legal.
    pub fn empty(semantics: &'s Semantics<'s>, processes: Processes, budget: &Budget) -> Self {
        let typed = semantics
            .symbols
            .iter()
            .any(|variable| variable.floor.is_some() && variable.rank > 0)
            .then(FxHashSet::default);
        let mut solver = Solver::new(processes.population(), budget);
        if let Processes::Quantified(_) = processes {
            solver.expect_quantifiers();
        }
        Self { solver, processes, semantics, budget: budget.clone(), spent: 0, typed }
    }

    /// About any legal state.
    pub fn new(semantics: &'s Semantics<'s>, processes: Processes, budget: &Budget) -> Result<Self, GaveUp> {
        let mut query = Self::empty(semantics, processes, budget);
        semantics.legal.iter().try_for_each(|fact| query.assert(fact))?;
        Ok(query)
    }

    /// `formula` in a form that the solver can assert or assume. It may not be negated afterwards.
    pub fn ground(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        let ground = self.processes.ground(formula, &mut self.spent, &self.budget)?;
        let mut floors = Vec::new();
        if let Some(typed) = &mut self.typed {
            ground.visit(typed, &mut |part| floors.extend(self.semantics.floor_through_none(part)));
        }
        floors.iter().for_each(|floor| self.solver.assert(floor));
        Ok(ground)
    }

    pub fn assert(&mut self, formula: &Term) -> Result<(), GaveUp> {
        let ground = self.ground(formula)?;
        self.solver.assert(&ground);
        Ok(())
    }

    /// A flag which, while it is assumed, makes `formula` hold.
    pub fn guarded(&mut self, formula: &Term) -> Result<Term, GaveUp> {
        let ground = self.ground(formula)?;
        Ok(self.solver.guarded(&ground))
    }

    /// `guarded`, once for each formula.
    pub fn flag_for(&mut self, formula: &Term, flags: &mut FxHashMap<Term, Term>) -> Result<Term, GaveUp> {
        if let Some(known) = flags.get(formula) {
            return Ok(known.clone());
        }
        let flag = self.guarded(formula)?;
        flags.insert(formula.clone(), flag.clone());
        Ok(flag)
    }

    pub fn is_sat(&mut self, assumptions: &[Term]) -> Result<bool, GaveUp> {
        Ok(self.solver.check(assumptions)?.is_sat())
    }

    /// After `Sat` under `assumptions`: moves to a model where each of `numbers`, in turn, is as
    /// simple as it can be. One that is marked is made zero if possible.
    pub fn prefer_simple(&mut self, mut assumptions: Vec<Term>, numbers: &[(Term, bool)]) -> Result<(), GaveUp> {
        let current = |solver: &Solver| numbers.iter().map(|(number, _)| solver.model().value(number)).collect_vec();
        let (mut values, mut has_model) = (current(&self.solver), true);
        for (k, (number, prefer_zero)) in numbers.iter().enumerate() {
            let pinned = |value: &Rational| number.equals(&Term::number(value.clone()));
            for candidate in simpler_than(&values[k], *prefer_zero) {
                has_model = self.is_sat(&[&assumptions[..], &[pinned(&candidate)]].concat())?;
                if has_model {
                    values = current(&self.solver);
                    break;
                }
            }
            assumptions.push(pinned(&values[k]));
        }
        match has_model || self.is_sat(&assumptions)? {
            true => Ok(()),
            false => Err(GaveUp::Internal("the solver rejects values that it gave".to_owned())),
        }
    }
}

/// Numbers worth trying in place of `value`, simplest first.
fn simpler_than(value: &Rational, prefer_zero: bool) -> Vec<Rational> {
    let nearby = [1, 2, 4, 10].into_iter().map(Rational::from).flat_map(|parts| {
        let scaled = value * &parts;
        [&scaled.ceil() / &parts, &scaled.floor() / &parts]
    });
    let simpler = nearby.filter(|near| near.denominator() < value.denominator());
    prefer_zero
        .then_some(Rational::ZERO)
        .into_iter()
        .chain(simpler)
        .filter(|candidate| candidate != value)
        .unique()
        .collect()
}

/// The ids in `formula` that mention no binder. With `subscripts_only`, just those that are read through.
pub fn ground_ids(formula: &Term, subscripts_only: bool, seen: &mut FxHashSet<Term>, ids: &mut Vec<Term>) {
    fn add(id: &Term, ids: &mut Vec<Term>) {
        match id.op() {
            Op::Ite => id.args()[1..].iter().for_each(|branch| add(branch, ids)),
            _ if id.has_bound() || id.is_false() || ids.contains(id) => {}
            _ => ids.push(id.clone()),
        }
    }
    formula.visit(seen, &mut |part| match part.op() {
        _ if !subscripts_only && matches!(part.sort(), Sort::Index | Sort::Id) => {
            add(part, ids);
            part.args().iter().filter(|_| part.as_symbol().is_some()).for_each(|subscript| add(subscript, ids));
        }
        Op::Read(_) => part.args().iter().for_each(|subscript| add(subscript, ids)),
        _ => {}
    });
}
