//! C's `/`, `%`, shifts and bit operators, by the integer functions of `.rha`.

use super::intervals::Interval;
use super::size::{Range, Size};
use super::translator::Translator;
use super::value::{Sort, Value, conditional};
use crate::base::limits::MAX_UNROLLED;
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::{IntegerOp, Rational};

/// The bits of the integers that UPPAAL computes with.
const WORD_BITS: i64 = 32;
/// A divisor with more values than this is not split into cases.
const MOST_DIVISORS: u64 = 32;

impl Translator<'_> {
    /// `a symbol b`, for an operator that only integers have.
    pub fn integer_operation(&mut self, symbol: &Name, a: Value, b: Value) -> Imported<Expr> {
        let Name { text, span, .. } = symbol;
        if a.sort == Sort::Real || b.sort == Sort::Real {
            return Err(span.error(format!("`{text}` is supported only on integers")));
        }
        let a = self.operand(a);
        let b = self.operand(b);
        let result = match text.as_str() {
            "/" | "%" => self.division(a, b, text == "%", span)?,
            "<<" | ">>" => self.shift(a, b, text == "<<", span)?,
            "**" => self.power(&a, &b, span)?,
            "&" => self.bitwise("bitand", a, b),
            "|" => self.bitwise("bitor", a, b),
            _ => self.bitwise("bitxor", a, b),
        };
        self.growth.admit(result)
    }

    /// A number if it is constant, and else something that is cheap to copy.
    fn operand(&mut self, value: Value) -> Expr {
        let expr = value.into_number();
        match self.number_of(&expr) {
            Some(number) => Expr::number(number, &expr.span),
            None => self.shared(expr),
        }
    }

    /// As in C, a quotient is rounded towards zero, and a remainder has the sign of the dividend.
    fn division(&mut self, dividend: Expr, divisor: Expr, remainder: bool, span: &Span) -> Imported<Expr> {
        let zero = || Expr::number(Rational::ZERO, span);
        match self.peek_size(&divisor) {
            Some(size) if Size::fixed(Rational::ZERO).is_below(&size) => {
                if let Some(cases) = self.by_cases(&dividend, &size, remainder) {
                    self.size_of(&divisor);
                    return Ok(cases);
                }
            }
            _ => {
                let is_zero = self.compare(Operator::Eq, Value::integer(divisor.clone()), Value::integer(zero()));
                self.fail_if(is_zero, "the divisor is 0", &dividend.span.to(&divisor.span))?;
            }
        }
        let function = if remainder { "mod" } else { "div" };
        let of_magnitude = self.by_divisor(function, &dividend, &divisor);
        let of_negative = negated(self.by_divisor(function, &negated(dividend.clone()), &divisor));
        let is_negative = self.compare(Operator::Lt, Value::integer(dividend.clone()), Value::integer(zero()));
        let is_natural =
            self.sure_range_of(&dividend).is_some_and(|range| Size::fixed((-1).into()).is_below(&range.lower));
        if is_natural || self.store_where(&is_negative, true).is_dead {
            return Ok(of_magnitude);
        }
        Ok(conditional(is_negative, of_negative, of_magnitude))
    }

    /// `div` or `mod`. A divisor with few values gets a case for each, which keeps the result linear for a solver.
    fn by_divisor(&self, function: &str, dividend: &Expr, divisor: &Expr) -> Expr {
        let Some(Interval { lower, upper }) = self.interval(divisor).filter(|it| it.count() <= MOST_DIVISORS) else {
            return applied(function, dividend.clone(), divisor.clone());
        };
        let number = |k: i64| Expr::number(k.into(), &divisor.span);
        let case = |k: i64| applied(function, dividend.clone(), number(k));
        let is = |k: i64| divisor.clone().infix(Operator::Eq, number(k));
        (lower..upper).rfold(case(upper), |otherwise, k| conditional(is(k), case(k), otherwise))
    }

    /// For a divisor that grows with N, as in `(id + 1) % N`: a case for each quotient, which keeps the result linear.
    fn by_cases(&mut self, dividend: &Expr, divisor: &Size, remainder: bool) -> Option<Expr> {
        if divisor.as_fixed().is_some() {
            return None;
        }
        let Range { lower, upper } = self.sure_range_of(dividend)?;
        let span = &dividend.span;
        let multiple = |k: i64| divisor.times(&k.into());
        if !Size::fixed((-1).into()).is_below(&lower) {
            return None;
        }
        let greatest = (0..MAX_UNROLLED as i64).find(|k| upper.is_below(&multiple(k + 1)))?;
        let case = |k: i64| match (remainder, k) {
            (false, _) => Expr::number(k.into(), span),
            (true, 0) => dividend.clone(),
            (true, _) => dividend.clone().infix(Operator::Sub, multiple(k).to_expr(span)),
        };
        let is_below = |k: i64| dividend.clone().infix(Operator::Lt, multiple(k + 1).to_expr(span));
        Some((0..greatest).rfold(case(greatest), |otherwise, k| tree::conditional(is_below(k), case(k), otherwise)))
    }

    /// A case for each count. One of 32 or more has no meaning in C, and is a fault like a negative one.
    fn shift(&mut self, value: Expr, count: Expr, is_left: bool, span: &Span) -> Imported<Expr> {
        let counts = Range::starting_at(Rational::ZERO, &Size::fixed(WORD_BITS.into()));
        self.require(&Value::integer(count.clone()), &counts, "the count of this shift", &value.span.to(&count.span))?;
        let interval = self.interval(&count);
        let mut result = None;
        for k in (0..WORD_BITS).rev().filter(|&k| interval.is_none_or(|interval| interval.contains(k))) {
            let factor = Expr::number((1_i64 << k).into(), span);
            let shifted = if is_left {
                self.wrapped(folded(value.clone().infix(Operator::Mul, factor)))
            } else {
                applied("div", value.clone(), factor)
            };
            let is_count = count.clone().infix(Operator::Eq, Expr::number(k.into(), span));
            result = Some(match result {
                Some(otherwise) => conditional(is_count, shifted, otherwise),
                None => shifted,
            });
        }
        Ok(result.unwrap_or(value))
    }

    fn power(&mut self, base: &Expr, exponent: &Expr, span: &Span) -> Imported<Expr> {
        let [Some(base), Some(exponent)] = [base, exponent].map(whole_number) else {
            return Err(span.error("`**` is supported only on constants"));
        };
        let power = u32::try_from(exponent).ok().and_then(|exponent| base.checked_pow(exponent));
        match power.filter(|power| Interval::WORD.contains(*power)) {
            Some(power) => Ok(Expr::number(power.into(), span)),
            None => Err(span.error(format!("{base} ** {exponent} has no value in 32 bits"))),
        }
    }

    /// A solver spells out every bit, so it is shown which are zero.
    fn bitwise(&mut self, function: &str, a: Expr, b: Expr) -> Expr {
        if whole_number(&a).is_some() || whole_number(&b).is_some() {
            return applied(function, a, b);
        }
        let narrow = |expr: Expr| match self.interval(&expr) {
            Some(Interval { lower: 0.., upper }) if upper <= Interval::WORD.upper && !matches!(expr.kind, Kind::If) => {
                let modulus = Expr::number(((upper as u64 + 1).next_power_of_two() as i64).into(), &expr.span);
                applied("mod", expr, modulus)
            }
            _ => expr,
        };
        applied(function, narrow(a), narrow(b))
    }

    /// `expr` in 32 bits, if it is known that it may not fit.
    pub fn wrapped(&self, expr: Expr) -> Expr {
        let interval = self.interval_given(&self.store.facts, &self.with_written_constants(&expr));
        if interval.is_none_or(|interval| interval.is_within(Interval::WORD)) {
            return expr;
        }
        let number = |value: i64| Expr::number(value.into(), &expr.span);
        let half = 1 << (WORD_BITS - 1);
        let raised = folded(expr.clone().infix(Operator::Add, number(half)));
        folded(applied("mod", raised, number(2 * half)).infix(Operator::Sub, number(half)))
    }
}

fn whole_number(expr: &Expr) -> Option<i64> {
    tree::evaluate(expr, &|_| None)?.to_i64()
}

/// Its value, if it mentions no name.
fn folded(expr: Expr) -> Expr {
    match tree::evaluate(&expr, &|_| None) {
        Some(value) => Expr::number(value, &expr.span),
        None => expr,
    }
}

fn negated(expr: Expr) -> Expr {
    let span = expr.span.clone();
    folded(Expr::new(Kind::Negate, [expr], &span))
}

/// One of the integer functions of `.rha`, computed if both operands are numbers.
pub fn applied(function: &str, a: Expr, b: Expr) -> Expr {
    let span = a.span.to(&b.span);
    match (&a.kind, &b.kind) {
        (Kind::Number(x), Kind::Number(y)) => Expr::number(computed(function, x, y), &span),
        _ => Expr::new(Kind::Call(Name::new(function, &span)), [a, b], &span),
    }
}

fn computed(function: &str, a: &Rational, b: &Rational) -> Rational {
    let common_bits = IntegerOp::BitAnd.on(a, b);
    match function {
        "div" => IntegerOp::Div.on(a, b),
        "mod" => IntegerOp::Mod.on(a, b),
        "bitand" => common_bits,
        "bitor" => &(a + b) - &common_bits,
        _ => &(&(a + b) - &common_bits) - &common_bits,
    }
}
