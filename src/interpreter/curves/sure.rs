//! Evaluation on values that are only enclosed. `None` says that the enclosure leaves the answer open.

use itertools::Itertools;

use super::polynomial::Polynomial;
use crate::interpreter::{Arbitrary, Instance};
use crate::logic::{BinderId, Op, Rational, Relation, Term, Valuation};
use crate::model::VariableId;

/// Evaluates terms at all times strictly between 0 and 1 at once. For a single state, every cell is a constant.
#[derive(Clone)]
pub struct Sure<'a> {
    instance: &'a Instance<'a>,
    /// The value of the cell at each position.
    cell: &'a dyn Fn(usize) -> Polynomial,
    arbitrary: &'a Arbitrary<'a>,
    bindings: Vec<(BinderId, i64)>,
}

impl<'a> Sure<'a> {
    pub fn new(
        instance: &'a Instance<'a>,
        cell: &'a dyn Fn(usize) -> Polynomial,
        arbitrary: &'a Arbitrary<'a>,
    ) -> Self {
        Self { instance, cell, arbitrary, bindings: Vec::new() }
    }

    /// With each of `binders` standing for the matching process.
    pub fn with(&self, binders: &[BinderId], processes: &[i64]) -> Self {
        let mut inner = self.clone();
        inner.bindings.extend(binders.iter().copied().zip(processes.iter().copied()));
        inner
    }

    /// One evaluator for each choice of processes for `binders`.
    pub fn each(&self, binders: &[BinderId]) -> Vec<Self> {
        self.instance.tuples(binders.len()).map(|processes| self.with(binders, &processes)).collect()
    }

    pub fn holds(&self, formula: &Term) -> Option<bool> {
        let args = formula.args();
        let difference = || Some(self.value(&args[0])?.plus(&self.value(&args[1])?.times(&Rational::from(-1).into())));
        match formula.op() {
            Op::Not => self.holds(&args[0]).map(|truth| !truth),
            Op::And => all(args.iter().map(|arg| self.holds(arg))),
            Op::Or => all(args.iter().map(|arg| self.holds(arg).map(|truth| !truth))).map(|none| !none),
            Op::Forall(binder) => all(self.each(&[*binder]).iter().map(|inner| inner.holds(&args[0]))),
            Op::Eq => compares(&difference()?, Relation::Eq),
            Op::Less => compares(&difference()?, Relation::Lt),
            Op::Compare(relation) => compares(&self.value(&args[0])?, *relation),
            _ => Some(!self.exact(formula)?.is_zero()),
        }
    }

    pub fn exact(&self, term: &Term) -> Option<Rational> {
        self.value(term)?.exact().cloned()
    }

    pub fn subscripts(&self, subscripts: &[Term]) -> Option<Vec<Rational>> {
        subscripts.iter().map(|subscript| self.exact(subscript)).collect()
    }

    pub fn value(&self, term: &Term) -> Option<Polynomial> {
        let args = term.args();
        Some(match term.op() {
            Op::Value(value) => value.clone().into(),
            Op::Bound(binder) => Rational::from(self.bindings.iter().rfind(|(own, _)| own == binder)?.1).into(),
            Op::Slot(_) | Op::Witness(_) | Op::Size => Rational::from(self.instance.n as i64).into(),
            Op::Read(symbol) => {
                let subscripts = self.subscripts(args)?;
                match self.instance.position(symbol.id as VariableId, &subscripts) {
                    Some(position) => (self.cell)(position),
                    None => self.instance.view(&[], self.arbitrary).read(*symbol, term.sort(), &subscripts).into(),
                }
            }
            Op::Ite => self.value(&args[if self.holds(&args[0])? { 1 } else { 2 }])?,
            Op::Sum(coefficients) => {
                let add = |sum: Polynomial, (arg, coefficient): (&Term, &Rational)| {
                    Some(sum.plus(&self.value(arg)?.times(&coefficient.clone().into())))
                };
                args.iter().zip(coefficients).try_fold(coefficients[args.len()].clone().into(), add)?
            }
            Op::Count(binder) => {
                let truths = self.each(&[*binder]).into_iter().map(|inner| inner.holds(&args[0]).map(i64::from));
                Rational::from(truths.sum::<Option<i64>>()?).into()
            }
            Op::Product => {
                let multiply = |product: Polynomial, factor| Some(product.times(&self.value(factor)?));
                args.iter().try_fold(Rational::ONE.into(), multiply)?
            }
            Op::Integer(operator) => operator.on(&self.exact(&args[0])?, &self.exact(&args[1])?).into(),
            Op::Not | Op::And | Op::Or | Op::Eq | Op::Less | Op::Compare(_) | Op::Forall(_) => {
                Rational::from(self.holds(term)?).into()
            }
        })
    }
}

/// Whether `value` stands in this relation to zero at all times, or at none.
pub fn compares(value: &Polynomial, relation: Relation) -> Option<bool> {
    value.possible_signs().into_iter().map(|sign| relation.admits(sign)).all_equal_value().ok()
}

/// Kleene's conjunction.
fn all(truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(true);
    for truth in truths {
        match truth {
            Some(false) => return truth,
            Some(true) => {}
            None => result = None,
        }
    }
    result
}
