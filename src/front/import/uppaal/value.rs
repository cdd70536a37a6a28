//! Translated expressions with their sorts. UPPAAL mixes truth values, integers and ids freely, and `.rha` does not.

use super::size::shifted;
use crate::base::source::Span;
use crate::front::import::tree;
use crate::front::syntax::expr::{Expr, Kind, Operator};
use crate::logic::Rational;

#[derive(Clone, PartialEq, Eq)]
pub enum Sort {
    Bool,
    Int,
    Real,
    /// The expression is a process or `none`, and UPPAAL's integer is that plus this offset.
    Id(Rational),
}

#[derive(Clone)]
pub struct Value {
    pub expr: Expr,
    pub sort: Sort,
}

impl Value {
    pub fn truth(expr: Expr) -> Self {
        Self { expr, sort: Sort::Bool }
    }

    pub fn integer(expr: Expr) -> Self {
        Self { expr, sort: Sort::Int }
    }

    pub fn number(value: Rational, span: &Span) -> Self {
        Self { sort: if value.is_integer() { Sort::Int } else { Sort::Real }, expr: Expr::number(value, span) }
    }

    pub fn placed(self, span: &Span) -> Self {
        Self { expr: tree::placed(self.expr, span), ..self }
    }

    /// Its value, if it is an integer that mentions no name.
    pub fn literal(&self) -> Option<Rational> {
        (self.sort == Sort::Int).then(|| tree::evaluate(&self.expr, &|_| None))?
    }

    /// Any number but 0 is true.
    pub fn into_formula(self) -> Expr {
        let span = self.expr.span.clone();
        match (&self.sort, &self.expr.kind) {
            (Sort::Bool, _) => self.expr,
            (Sort::Id(offset), _) => {
                let zero = id(-offset, &span);
                self.expr.infix(Operator::Ne, zero)
            }
            (_, Kind::Number(value)) => Expr::truth(!value.is_zero(), &span),
            _ => self.expr.infix(Operator::Ne, Expr::number(Rational::ZERO, &span)),
        }
    }

    /// UPPAAL's number.
    pub fn into_number(self) -> Expr {
        self.less(&Rational::ZERO)
    }

    /// UPPAAL's number, less `amount`.
    pub fn less(self, amount: &Rational) -> Expr {
        let span = self.expr.span.clone();
        let number = |truth: bool| Expr::number(&Rational::from(truth) - amount, &span);
        match (&self.sort, &self.expr.kind) {
            (Sort::Bool, Kind::Truth(truth)) => number(*truth),
            (Sort::Bool, _) => tree::conditional(self.expr, number(true), number(false)),
            (Sort::Id(offset), Kind::None) => Expr::number(offset - amount, &span),
            (Sort::Id(offset), _) => shifted(self.expr, &(offset - amount)),
            _ => shifted(self.expr, &-amount),
        }
    }

    /// UPPAAL's number, in a form that may meet a clock, as a bare id may not.
    pub fn into_real(self) -> Expr {
        let zero = Expr::number(Rational::ZERO, &self.expr.span);
        if self.sort == Sort::Id(Rational::ZERO) {
            self.into_number().infix(Operator::Add, zero)
        } else {
            self.into_number()
        }
    }
}

/// The process with this number, or `none`.
pub fn id(number: Rational, span: &Span) -> Expr {
    if number.is_zero() { Expr::new(Kind::None, [], span) } else { Expr::number(number, span) }
}

/// `if test then a else b`, without the cases that make no difference.
pub fn conditional(test: Expr, a: Expr, b: Expr) -> Expr {
    let span = test.span.clone();
    match (&test.kind, &a.kind, &b.kind) {
        (Kind::Truth(false), ..) => b,
        (Kind::Truth(true), ..) => a,
        (_, Kind::Number(x), Kind::Number(y)) if x == y => a,
        (_, Kind::Truth(x), Kind::Truth(y)) if x == y => a,
        (_, Kind::Truth(true), Kind::Truth(false)) => test,
        (_, Kind::Truth(true), _) => test.infix(Operator::Or, b),
        (_, Kind::Truth(false), _) => tree::all([tree::not(test), b], &span),
        (_, _, Kind::Truth(false)) => tree::all([test, a], &span),
        _ => tree::conditional(test, a, b),
    }
}
