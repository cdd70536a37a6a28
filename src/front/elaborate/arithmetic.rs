//! Sums, products, quotients and powers, within the limits on their size.

use super::{Checked, Elaborator};
use crate::base::limits::{MAX_COMPUTED_BITS, MAX_DEGREE, MAX_DIGITS, MAX_EXPONENT, MAX_SUMMANDS};
use crate::base::source::Span;
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::logic::{IntegerOp, Linear, Rational, Sort, Term};

const POLYNOMIALS_ONLY: &str = "only polynomials are supported: sums, products, whole powers such as `v^2`, and quotients \
                                by a number. A parameter counts as a number once it has a value, in the model or from `--set`";

/// Functions that people expect of a calculator.
const FUNCTIONS: [&str; 16] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "ln", "sqrt", "pow", "floor",
    "ceil",
];

/// The language's own functions of two integers.
pub(super) const INTEGER_FUNCTIONS: [&str; 5] = ["div", "mod", "bitand", "bitor", "bitxor"];

impl<'a> Elaborator<'a> {
    /// One of `INTEGER_FUNCTIONS`, applied.
    pub(super) fn integer_function(&mut self, name: &Name, arguments: &'a [Expr]) -> Checked<Term> {
        let [a, b] = arguments else { return Err(name.span.error(format!("`{}` takes two integers", name.text))) };
        let a = self.typed(a, Sort::Int)?;
        let b = self.typed(b, Sort::Int)?;
        let common_bits = || Term::integer(IntegerOp::BitAnd, &a, &b);
        Ok(match name.text.as_str() {
            "div" => Term::integer(IntegerOp::Div, &a, &b),
            "mod" => Term::integer(IntegerOp::Mod, &a, &b),
            "bitand" => common_bits(),
            "bitor" => a.plus(&b).minus(&common_bits()),
            _ => a.plus(&b).minus(&common_bits().times(&2.into())),
        })
    }

    pub(super) fn arithmetic(&mut self, expr: &'a Expr, operator: Operator) -> Checked<Term> {
        let left = self.numeric(&expr.operands[0])?;
        let right = self.numeric(&expr.operands[1])?;
        let span = &expr.span;
        self.require_one_kind(&left, &right, span)?;
        match operator {
            Operator::Add => with_short_numbers(left.plus(&right), span),
            Operator::Sub => with_short_numbers(left.minus(&right), span),
            Operator::Mul => product(&left, &right, span),
            Operator::Div => quotient(&left, &right, span),
            _ => power(&left, exponent(&right, &expr.operands[1].span)?, span),
        }
    }
}

/// Fails if `name` is a well-known function that is no polynomial.
pub(super) fn refuse_function(name: &Name) -> Checked<()> {
    if FUNCTIONS.contains(&name.text.as_str()) {
        return Err(name.span.error(format!("`{}` is not supported", name.text)).with_help(POLYNOMIALS_ONLY));
    }
    Ok(())
}

fn product(left: &Term, right: &Term, span: &Span) -> Checked<Term> {
    let has_number = left.as_value().is_some() || right.as_value().is_some();
    if !has_number {
        if left.degree() + right.degree() > MAX_DEGREE {
            return Err(span.error(format!("the degree of this product is above the limit of {MAX_DEGREE}")));
        }
        if Linear::of(left).terms.len() * Linear::of(right).terms.len() > MAX_SUMMANDS {
            return Err(span.error(format!("this multiplies out to more than the limit of {MAX_SUMMANDS} summands")));
        }
    }
    with_short_numbers(left.multiplied_by(right), span)
}

fn quotient(dividend: &Term, divisor: &Term, span: &Span) -> Checked<Term> {
    match divisor.as_value() {
        None => Err(span.error("this divisor is not a number").with_help(POLYNOMIALS_ONLY)),
        Some(divisor) if divisor.is_zero() => Err(span.error("division by zero")),
        Some(divisor) => with_short_numbers(dividend.times(&(&Rational::ONE / divisor)), span),
    }
}

fn exponent(term: &Term, span: &Span) -> Checked<usize> {
    let whole = term.as_value().and_then(Rational::to_i64);
    match whole.map(usize::try_from) {
        Some(Ok(exponent)) if exponent <= MAX_EXPONENT => Ok(exponent),
        _ => {
            let error = span.error(format!("an exponent is a whole number from 0 to {MAX_EXPONENT}"));
            Err(error.with_help(POLYNOMIALS_ONLY))
        }
    }
}

fn power(base: &Term, exponent: usize, span: &Span) -> Checked<Term> {
    (0..exponent).try_fold(Term::int(1), |power, _| product(&power, base, span))
}

/// `term`, unless one of its coefficients has grown too long.
fn with_short_numbers(term: Term, span: &Span) -> Checked<Term> {
    let Linear { terms, constant } = Linear::of(&term);
    let mut numbers = terms.iter().map(|(_, coefficient)| coefficient).chain([&constant]);
    if numbers.any(|number| number.bits() > MAX_COMPUTED_BITS) {
        return Err(span.error(format!("this number is longer than the limit of {} digits", 4 * MAX_DIGITS)));
    }
    Ok(term)
}
