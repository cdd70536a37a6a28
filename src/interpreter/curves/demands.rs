//! The flows that apply in a state, as comparisons over the cells of an instance.

use std::cell::RefCell;

use itertools::Itertools;

use super::Enclosure;
use super::interval::Interval;
use super::polynomial::Polynomial;
use super::sure::Sure;
use crate::base::source::Span;
use crate::interpreter::{Arbitrary, Instance, Refusal};
use crate::logic::{BinderId, Rational, Relation, Term};
use crate::model::{Flow, VariableId};

/// A constant plus multiples of moving cells, which are given by position.
#[derive(Clone, Debug, PartialEq)]
pub struct Affine {
    pub terms: Vec<(usize, Interval)>,
    pub constant: Interval,
}

impl Affine {
    pub fn number(constant: Rational) -> Self {
        Self { terms: Vec::new(), constant: constant.into() }
    }

    pub fn times(&self, factor: &Rational) -> Self {
        let terms = self.terms.iter().map(|(position, coefficient)| (*position, coefficient.times(factor)));
        Self { terms: terms.collect(), constant: self.constant.times(factor) }
    }

    pub fn plus(mut self, other: Self) -> Self {
        self.terms.extend(other.terms);
        Self { constant: &self.constant + &other.constant, ..self }
    }

    /// Without the constant.
    pub fn linear_part_at(&self, cells: &[Interval]) -> Interval {
        let add =
            |sum: Interval, (position, coefficient): &(usize, Interval)| &sum + &(coefficient * &cells[*position]);
        self.terms.iter().fold(Interval::ZERO, add)
    }

    pub fn at(&self, cells: &[Interval]) -> Interval {
        &self.linear_part_at(cells) + &self.constant
    }

    pub fn along(&self, cells: &[Polynomial]) -> Polynomial {
        let add = |sum: Polynomial, (position, coefficient): &(usize, Interval)| {
            sum.plus(&cells[*position].times(&coefficient.clone().into()))
        };
        self.terms.iter().fold(self.constant.clone().into(), add)
    }
}

/// A sum of multiples of rates and an offset, compared with zero.
pub struct Demand<'m> {
    /// Distinct positions, each with a coefficient that is not zero.
    pub rates: Vec<(usize, Rational)>,
    pub offset: Affine,
    pub relation: Relation,
    pub span: &'m Span,
}

impl<'m> Instance<'m> {
    /// What the flows that are not rectangular ask of a delay from `start`.
    pub fn demands(&self, start: &Enclosure, arbitrary: &Arbitrary) -> Result<Vec<Demand<'m>>, Refusal<'m>> {
        let mut demands = Vec::new();
        for flow in &self.model.flows {
            let binders = flow.terms().flat_map(Term::free_binders).unique().collect_vec();
            for processes in self.tuples(binders.len()) {
                let applied = Applied { instance: self, start, arbitrary, binders: &binders, processes: &processes };
                let doubt = Refusal { reason: "the values are not known well enough for", span: &flow.span };
                demands.extend(applied.demand(flow).ok_or(doubt)?);
            }
        }
        Ok(demands)
    }

    /// The bounds on the rate of each moving cell, in the same form.
    pub fn rectangular_demands(&self, state: &[Rational]) -> Vec<Demand<'m>> {
        let mut demands = Vec::new();
        let rates = self.rates(state).into_iter().zip(self.cell_variables()).enumerate();
        for (position, (rate, variable)) in rates.filter(|(_, (_, variable))| variable.continuous) {
            let demand = |sign: i64, bound: &Rational, relation| Demand {
                rates: vec![(position, sign.into())],
                offset: Affine::number(bound * &(-sign).into()),
                relation,
                span: &variable.span,
            };
            match rate.fixed() {
                Some(rate) => demands.push(demand(1, rate, Relation::Eq)),
                None => {
                    demands.extend(rate.lower.map(|lower| demand(-1, &lower, Relation::Le)));
                    demands.extend(rate.upper.map(|upper| demand(1, &upper, Relation::Le)));
                }
            }
        }
        demands
    }
}

/// A state, and processes for the binders of a flow.
struct Applied<'a> {
    instance: &'a Instance<'a>,
    start: &'a Enclosure,
    arbitrary: &'a Arbitrary<'a>,
    binders: &'a [BinderId],
    processes: &'a [i64],
}

impl Applied<'_> {
    fn evaluate<T>(&self, cell: &dyn Fn(usize) -> Polynomial, job: impl FnOnce(&Sure) -> T) -> T {
        job(&Sure::new(self.instance, cell, self.arbitrary).with(self.binders, self.processes))
    }

    /// `Some(None)` if `flow` does not apply.
    fn demand<'m>(&self, flow: &'m Flow) -> Option<Option<Demand<'m>>> {
        self.evaluate(&|position| self.start.0[position].clone().into(), |sure| {
            if !sure.holds(&flow.condition)? {
                return Some(None);
            }
            let mut rates: Vec<(usize, Rational)> = Vec::new();
            for (cell, coefficient) in &flow.rates {
                let variable = cell.as_symbol()?.id as VariableId;
                // What is read through `none` stays put.
                let Some(position) = self.instance.position(variable, &sure.subscripts(cell.args())?) else { continue };
                let coefficient = sure.exact(coefficient)?;
                match rates.iter_mut().find(|(other, _)| *other == position) {
                    Some((_, earlier)) => *earlier = &*earlier + &coefficient,
                    None => rates.push((position, coefficient)),
                }
            }
            rates.retain(|(_, coefficient)| !coefficient.is_zero());
            Some(Some(Demand { rates, offset: self.affine(&flow.offset)?, relation: flow.relation, span: &flow.span }))
        })
    }

    /// The constant is the value with all moving cells at 0, and a coefficient is the slope as one of them leaves 0.
    fn affine(&self, offset: &Term) -> Option<Affine> {
        let read = RefCell::new(Vec::new());
        let value_with = |leaving: Option<usize>| {
            let cell = |position: usize| match self.instance.variable_at(position).continuous {
                false => self.start.0[position].clone().into(),
                true => {
                    read.borrow_mut().push(position);
                    Polynomial(vec![Interval::ZERO, Rational::from(leaving == Some(position)).into()])
                }
            };
            self.evaluate(&cell, |sure| sure.value(offset))
        };
        let constant = value_with(None)?.coefficient(0);
        let term = |position: usize| Some((position, value_with(Some(position))?.coefficient(1)));
        let terms = read.take().into_iter().unique().map(term).collect::<Option<_>>()?;
        Some(Affine { terms, constant })
    }
}
