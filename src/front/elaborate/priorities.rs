//! Priorities as guards: a step is taken only if none of a higher priority can be.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::transitions::Part;
use super::{Checked, Elaborator};
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::{Rational, Sort, Term};
use crate::model::{CELL, Fact, Transition, VariableId, apply_updates, value_after};

/// The priority of a written transition in a step. That of the step is the highest among those that take part.
#[derive(Clone)]
pub(super) struct Rank {
    pub priority: u32,
    pub takes_part: Term,
}

/// For each priority above 0, the formula that says that a transition with it is part of a step that can be taken.
#[derive(Default)]
pub(super) struct Contenders(BTreeMap<u32, Term>);

impl Contenders {
    fn above(&self, priority: u32) -> Term {
        Term::any(self.0.iter().filter(|(own, _)| **own > priority).map(|(_, possible)| possible.clone()))
    }
}

impl<'a> Elaborator<'a> {
    /// Adds to each step the guard that no other outranks it. All their other guards must be in place.
    pub(super) fn apply_priorities(&mut self, steps: &mut [Part<'a>]) -> Checked<()> {
        let mut cases: BTreeMap<u32, Vec<Term>> = BTreeMap::new();
        for step in steps.iter() {
            for rank in step.ranks.iter().filter(|rank| rank.priority > 0) {
                let possible = self.can_be_taken(&step.transition, &rank.takes_part)?;
                cases.entry(rank.priority).or_default().push(possible);
            }
        }
        let contenders = Contenders(cases.into_iter().map(|(priority, cases)| (priority, Term::any(cases))).collect());
        let mut unopposed = BTreeMap::new();
        for step in steps {
            let ways = step.ranks.iter().map(|Rank { priority, takes_part }| {
                takes_part.and(unopposed.entry(*priority).or_insert_with(|| contenders.above(*priority).not()))
            });
            let formula = Term::any(ways);
            if !formula.is_true() {
                step.transition.guards.push(Fact { formula, span: step.transition.span.clone() });
            }
        }
        self.contenders = Some(contenders);
        Ok(())
    }

    /// `outranked(k)`: a step with a priority above `k` can be taken.
    pub(super) fn outranked(&mut self, name: &Name, arguments: &'a [Expr]) -> Checked<Term> {
        let priority = match arguments {
            [only] => self.numeric(only)?.as_value().and_then(Rational::to_i64).and_then(|it| it.try_into().ok()),
            _ => None,
        };
        match (priority, &self.contenders) {
            (Some(priority), Some(contenders)) => Ok(contenders.above(priority)),
            (None, _) => Err(name.span.error("`outranked` takes one priority, such as `0`")),
            (_, None) => Err(name.span.error("`outranked` can stand only in a property")),
        }
    }

    /// The state formula that says that some movers and choices satisfy `condition`, and lead to a legal state.
    fn can_be_taken(&mut self, step: &Transition, condition: &Term) -> Checked<Term> {
        let movers = step.movers.iter().map(|mover| mover.id).collect_vec();
        let distinct = Term::distinct(&movers.iter().map(|&mover| Term::bound(mover)).collect_vec());
        let mut conditions = Term::all([distinct, step.guard(), condition.clone()]).conjuncts();
        for requirement in self.requirements() {
            let after = apply_updates(&requirement, &mut |cell| value_after(&step.updates, cell), &Term::clone);
            if after != requirement {
                conditions.push(after);
            }
        }
        for written in step.updates.iter().map(|update| update.variable).unique() {
            let variable = &self.model.variables[written];
            let stored = value_after(&step.updates, &variable.read(variable.any_cell()));
            conditions.push(Term::forall(&CELL, variable.admits(&stored)));
        }
        for &choice in &step.choices {
            conditions = self.for_some_value(conditions, choice)?;
        }
        let formula = Term::exists(&movers, Term::all(conditions));
        self.spend(self.cost(&formula), &step.span)?;
        Ok(formula)
    }

    /// What every state satisfies, but for the types.
    fn requirements(&self) -> Vec<Term> {
        let mut formulas = self.model.constraints.iter().map(|fact| fact.formula.clone()).collect_vec();
        for location in self.model.locations() {
            let invariants = location.invariants.iter();
            formulas.extend(invariants.map(|invariant| location.occupied.implies(&invariant.formula).closed()));
        }
        formulas
    }

    /// Conjuncts that say that `conditions` hold for some value of `choice`.
    fn for_some_value(&mut self, conditions: Vec<Term>, choice: VariableId) -> Checked<Vec<Term>> {
        let variable = self.model.variables[choice].clone();
        let reads_it = |condition: &Term| condition.contains(|part| part.as_symbol() == Some(variable.symbol(0)));
        let (touched, mut rest): (Vec<Term>, Vec<Term>) = conditions.into_iter().partition(reads_it);
        if touched.is_empty() {
            return Ok(rest);
        }
        let touched = Term::all(touched);
        let with = |value: &Term| touched.replace(&variable.read([]), value);
        let formula = match variable.sort {
            Sort::Bool if variable.rank == 0 => with(&Term::truth(false)).or(&with(&Term::truth(true))),
            Sort::Enum { size, .. } if variable.rank == 0 => {
                Term::any((0..size as usize).map(|member| with(&Term::member(variable.sort, member))))
            }
            Sort::Index if variable.rank == 0 => {
                let process = self.fresh_binder();
                with(&Term::none()).or(&Term::exists(&[process], with(&Term::bound(process))))
            }
            _ => {
                let text = format!("whether this step outranks others depends on the choice of `{}`", variable.name);
                let help = "with a priority above 0, it may depend on one truth value, member or process at a time";
                return Err(variable.span.error(text).with_help(help));
            }
        };
        self.spend(self.cost(&formula), &variable.span)?;
        rest.push(formula);
        Ok(rest)
    }
}
