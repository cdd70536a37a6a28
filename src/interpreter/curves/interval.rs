//! Interval arithmetic on rationals. A number that is known exactly stays so.

use std::ops::{Add, Mul};

use crate::logic::Rational;

/// Bounds that are rounded are multiples of 2 to the minus this.
const BOUND_BITS: u32 = 60;
/// A number that stands for an interval is a multiple of 2 to the minus this.
const CENTRE_BITS: u32 = 30;

/// A number that lies from `low` to `high`.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    pub low: Rational,
    pub high: Rational,
}

impl From<Rational> for Interval {
    fn from(value: Rational) -> Self {
        Self { low: value.clone(), high: value }
    }
}

impl Interval {
    pub const ZERO: Self = Self { low: Rational::ZERO, high: Rational::ZERO };

    pub fn within(radius: &Rational) -> Self {
        Self { low: -radius, high: radius.clone() }
    }

    pub fn exact(&self) -> Option<&Rational> {
        (self.low == self.high).then_some(&self.low)
    }

    pub fn is_zero(&self) -> bool {
        self.low.is_zero() && self.high.is_zero()
    }

    pub fn magnitude(&self) -> Rational {
        self.low.abs().max(self.high.abs())
    }

    pub fn times(&self, factor: &Rational) -> Self {
        match self.exact() {
            Some(value) => (value * factor).into(),
            None if factor.sign().is_lt() => Self { low: &self.high * factor, high: &self.low * factor },
            None => Self { low: &self.low * factor, high: &self.high * factor },
        }
    }

    /// With shorter bounds, rounded outwards.
    pub fn rounded(self) -> Self {
        if self.exact().is_some() {
            return self;
        }
        Self { low: rounded_down(&self.low, BOUND_BITS), high: -&rounded_down(&-&self.high, BOUND_BITS) }
    }

    /// The number itself, or a short one near the middle.
    pub fn centre(&self) -> Rational {
        let middle = || rounded_down(&(&(&self.low + &self.high) / &2.into()), CENTRE_BITS);
        self.exact().cloned().unwrap_or_else(middle)
    }
}

fn rounded_down(value: &Rational, bits: u32) -> Rational {
    let scale = Rational::from(1i64 << bits);
    &(value * &scale).floor() / &scale
}

impl Add for &Interval {
    type Output = Interval;

    fn add(self, other: Self) -> Interval {
        match (self.exact(), other.exact()) {
            (Some(a), Some(b)) => (a + b).into(),
            _ => Interval { low: &self.low + &other.low, high: &self.high + &other.high },
        }
    }
}

impl Mul for &Interval {
    type Output = Interval;

    fn mul(self, other: Self) -> Interval {
        if let Some(factor) = self.exact() {
            return other.times(factor);
        }
        let (a, b) = (other.times(&self.low), other.times(&self.high));
        Interval { low: a.low.min(b.low), high: a.high.max(b.high) }
    }
}
