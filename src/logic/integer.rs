//! Division, remainder and bitwise conjunction of integers. Each has a value for all operands.

use super::{Op, Rational, Sort, Term};

/// `BitAnd` reads this many bits of each operand, of which the last is the sign.
const WORD_BITS: u32 = 32;

/// An operator on two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum IntegerOp {
    /// Euclidean division, as in SMT-LIB: what remains is never negative. Dividing by 0 gives 0.
    Div,
    /// `a - b * div(a, b)`.
    Mod,
    /// On the low 32 bits, in two's complement.
    BitAnd,
}

impl IntegerOp {
    /// What `.rha` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Div => "div",
            Self::Mod => "mod",
            Self::BitAnd => "bitand",
        }
    }

    /// Its value, unless that overflows.
    pub fn on_i64(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Div if b == 0 => Some(0),
            Self::Div => a.checked_div_euclid(b),
            Self::Mod if b == 0 => Some(a),
            Self::Mod => a.checked_rem_euclid(b),
            Self::BitAnd => Some((a as i32 & b as i32).into()),
        }
    }

    /// Its value, for whole numbers of any size.
    pub fn on(self, a: &Rational, b: &Rational) -> Rational {
        if let Some(value) = a.to_i64().zip(b.to_i64()).and_then(|(a, b)| self.on_i64(a, b)) {
            return value.into();
        }
        match self {
            Self::Div if b.is_zero() => Rational::ZERO,
            Self::Div if b.sign().is_gt() => (a / b).floor(),
            Self::Div => (a / b).ceil(),
            Self::Mod => a - &(b * &Self::Div.on(a, b)),
            Self::BitAnd => {
                let low_bits = |number| Self::Mod.on(number, &(1_i64 << WORD_BITS).into());
                self.on(&low_bits(a), &low_bits(b))
            }
        }
    }
}

impl Term {
    /// `operator` applied to two integers.
    pub fn integer(operator: IntegerOp, a: &Term, b: &Term) -> Term {
        match (a.as_value(), b.as_value()) {
            (Some(a), Some(b)) => Term::number(operator.on(a, b)),
            (Some(_), None) if operator == IntegerOp::BitAnd => Term::integer(operator, b, a),
            (None, Some(divisor)) if divisor.is_zero() && operator == IntegerOp::Mod => a.clone(),
            (None, Some(other)) if other.is_zero() => Term::int(0),
            _ => Term::raw(Op::Integer(operator), Sort::Int, [a.clone(), b.clone()]),
        }
    }

    /// Whether `part` stands in an operand of a division, a remainder or a bitwise conjunction.
    pub fn has_integer_operand(&self, part: &Term) -> bool {
        self.contains(|outer| matches!(outer.op(), Op::Integer(_)) && outer.contains(|inner| inner == part))
    }

    /// The bitwise conjunction in terms of remainders by powers of two, for a solver that knows no bits.
    pub fn bit_and_by_remainders(a: &Term, b: &Term) -> Term {
        if let Some(mask) = b.as_value() {
            return masked(a, mask);
        }
        for (choice, other) in [(a, b), (b, a)] {
            // As for `1 << k`, which is a choice among masks.
            if let (Op::Ite, [condition, then, otherwise]) = (choice.op(), choice.args())
                && let Some(mask) = then.as_value()
            {
                return Term::ite(condition, masked(other, mask), Term::bit_and_by_remainders(other, otherwise));
            }
        }
        let mut sum = Term::int(0);
        for bit in 0..width(a).min(width(b)) {
            let is_set = |operand| Term::int(1 << bit).at_most(&low_bits(operand, bit + 1));
            let weight = if bit == WORD_BITS - 1 { -(1 << bit) } else { 1 << bit };
            sum = sum.plus(&Term::ite(&is_set(a).and(&is_set(b)), Term::int(weight), Term::int(0)));
        }
        sum
    }
}

/// The number that the lowest `count` bits of `term` make.
fn low_bits(term: &Term, count: u32) -> Term {
    if count == 0 { Term::int(0) } else { Term::integer(IntegerOp::Mod, term, &Term::int(1 << count)) }
}

/// The sum of the bits of `term` that `mask` has. Within a run of ones, the remainders cancel.
fn masked(term: &Term, mask: &Rational) -> Term {
    let mut sum = Term::int(0);
    for bit in 0..WORD_BITS {
        if !IntegerOp::BitAnd.on(mask, &(1_i64 << bit).into()).is_zero() {
            let part = low_bits(term, bit + 1).minus(&low_bits(term, bit));
            sum = if bit == WORD_BITS - 1 { sum.minus(&part) } else { sum.plus(&part) };
        }
    }
    sum
}

/// How many of its low bits may be set, as far as its form shows.
fn width(term: &Term) -> u32 {
    let modulus = match (term.op(), term.args()) {
        (Op::Integer(IntegerOp::Mod), [_, divisor]) => divisor.as_value().and_then(Rational::to_i64),
        _ => None,
    };
    match modulus {
        Some(modulus) if modulus > 0 => (i64::BITS - (modulus - 1).leading_zeros()).min(WORD_BITS),
        _ => WORD_BITS,
    }
}
