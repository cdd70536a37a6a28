//! Numbers and ranges that may grow with the number of processes.

use super::translator::Translator;
use crate::base::source::Span;
use crate::front::import::tree;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

/// A line through the values at N = 0 and N = 1 is tested at this size, which tells it from a product such as `N * N`.
const THIRD_POINT: i64 = 1000;

/// `per_process * N + constant`.
#[derive(Clone, PartialEq, Eq)]
pub struct Size {
    pub per_process: Rational,
    pub constant: Rational,
}

impl Size {
    pub fn fixed(constant: Rational) -> Self {
        Self { per_process: Rational::ZERO, constant }
    }

    pub fn processes_plus(constant: Rational) -> Self {
        Self { per_process: Rational::ONE, constant }
    }

    pub fn as_fixed(&self) -> Option<&Rational> {
        self.per_process.is_zero().then_some(&self.constant)
    }

    /// `c`, if this is `N + c`.
    pub fn beyond_processes(&self) -> Option<&Rational> {
        (self.per_process == Rational::ONE).then_some(&self.constant)
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self { per_process: &self.per_process + &other.per_process, constant: &self.constant + &other.constant }
    }

    pub fn times(&self, factor: &Rational) -> Self {
        Self { per_process: &self.per_process * factor, constant: &self.constant * factor }
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.times(&(-1).into()))
    }

    pub fn at(&self, processes: &Rational) -> Rational {
        &(&self.per_process * processes) + &self.constant
    }

    /// Whether this is the smaller for every N.
    pub fn is_below(&self, other: &Self) -> bool {
        self.per_process <= other.per_process && self.at(&Rational::ONE) < other.at(&Rational::ONE)
    }

    pub fn to_expr(&self, span: &Span) -> Expr {
        let number = |value: &Rational| Expr::number(value.clone(), span);
        match &self.per_process {
            factor if factor.is_zero() => number(&self.constant),
            factor if *factor == Rational::ONE => shifted(tree::size(span), &self.constant),
            factor => shifted(number(factor).infix(Operator::Mul, tree::size(span)), &self.constant),
        }
    }
}

/// `expr + amount`, written plainly.
pub fn shifted(expr: Expr, amount: &Rational) -> Expr {
    let span = expr.span.clone();
    match (&expr.kind, expr.operands.last().map(|last| &last.kind)) {
        (Kind::Number(value), _) => Expr::number(value + amount, &span),
        _ if amount.is_zero() => expr,
        // Two writes to one cell are merged only if their subscripts are written alike.
        (Kind::Infix(operator @ (Operator::Add | Operator::Sub)), Some(Kind::Number(earlier))) => {
            let total = if *operator == Operator::Add { amount + earlier } else { amount - earlier };
            tree::placed(shifted(expr.operands[0].clone(), &total), &span)
        }
        _ => {
            let operator = if amount.sign().is_lt() { Operator::Sub } else { Operator::Add };
            expr.infix(operator, Expr::number(amount.abs(), &span))
        }
    }
}

/// The integers from `lower` to `upper`.
#[derive(Clone, PartialEq, Eq)]
pub struct Range {
    pub lower: Size,
    pub upper: Size,
}

impl Range {
    pub fn starting_at(lower: Rational, count: &Size) -> Self {
        Self { upper: count.plus(&Size::fixed(&lower - &Rational::ONE)), lower: Size::fixed(lower) }
    }

    /// From `lower` to N.
    pub fn up_to_processes(lower: Rational) -> Self {
        Self { lower: Size::fixed(lower), upper: Size::processes_plus(Rational::ZERO) }
    }

    /// UPPAAL's numbers for the processes, of which the first is one above `offset`.
    pub fn of_ids(offset: &Rational) -> Self {
        Self::starting_at(offset + &Rational::ONE, &Size::processes_plus(Rational::ZERO))
    }

    pub fn count(&self) -> Size {
        self.upper.minus(&self.lower).plus(&Size::fixed(Rational::ONE))
    }

    /// The number just below it, unless that depends on N.
    pub fn offset(&self) -> Option<Rational> {
        self.lower.as_fixed().map(|lower| lower - &Rational::ONE)
    }

    /// Its offset, if it has one value for each process.
    pub fn id_offset(&self) -> Option<Rational> {
        self.offset().filter(|_| self.count().beyond_processes().is_some_and(Rational::is_zero))
    }

    /// Its values, if they are the same for every N and at most `limit`.
    pub fn values(&self, limit: usize) -> Option<Vec<Rational>> {
        let lower = self.lower.as_fixed()?;
        let count = self.count().as_fixed()?.to_i64()?;
        (count <= limit as i64).then(|| (0..count).map(|k| lower + &k.into()).collect())
    }
}

impl Translator<'_> {
    /// The value of an expression over constants. The translation then depends on it, so those are pinned.
    pub fn size_of(&mut self, expr: &Expr) -> Option<Size> {
        let size = self.peek_size(expr)?;
        self.pinned.extend(tree::parts(expr).filter_map(tree::referent).filter(|name| *name != "N").map(str::to_owned));
        Some(size)
    }

    /// Like `size_of`, for a use that does not shape the translation.
    pub fn peek_size(&self, expr: &Expr) -> Option<Size> {
        let at = |processes: i64| {
            let known = |name: &Name| self.constants.get(&name.text).map(|size| size.at(&processes.into()));
            tree::evaluate(expr, &known)
        };
        let constant = at(0)?;
        let size = Size { per_process: &at(1)? - &constant, constant };
        (size.at(&THIRD_POINT.into()) == at(THIRD_POINT)?).then_some(size)
    }

    /// Like `size_of`, if the value does not depend on N.
    pub fn number_of(&mut self, expr: &Expr) -> Option<Rational> {
        self.peek_size(expr)?.as_fixed()?;
        self.size_of(expr).map(|size| size.constant)
    }

    /// Bounds on a sum, from the declared ranges of its variables.
    pub fn range_of(&mut self, expr: &Expr) -> Option<Range> {
        if let Some(size) = self.size_of(expr) {
            return Some(Range { lower: size.clone(), upper: size });
        }
        match (&expr.kind, expr.operands.as_slice()) {
            (Kind::Reference(name), _) => self.ranges.get(&name.text).cloned(),
            (Kind::Infix(operator @ (Operator::Add | Operator::Sub)), [a, b]) => {
                let a = self.range_of(a)?;
                let b = self.range_of(b)?;
                Some(match operator {
                    Operator::Add => Range { lower: a.lower.plus(&b.lower), upper: a.upper.plus(&b.upper) },
                    _ => Range { lower: a.lower.minus(&b.upper), upper: a.upper.minus(&b.lower) },
                })
            }
            _ => None,
        }
    }
}
