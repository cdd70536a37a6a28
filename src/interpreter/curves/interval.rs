//! Interval arithmetic. Rationals stay exact among themselves; all else is floating point, rounded outwards.

use std::cmp::Ordering;
use std::ops::{Add, Mul};

use crate::logic::Rational;

/// A number that stands for an interval is a whole number divided by this.
const CENTRE_SCALE: i64 = 1 << 30;
/// Converting a rational rounds at most twice, by half a unit in the last place each time.
const CONVERSION_ERROR: f64 = 4.0 * f64::EPSILON;

/// What is known of a number.
#[derive(Clone, Debug, PartialEq)]
pub enum Interval {
    Exactly(Rational),
    /// Neither bound is NaN.
    Between(f64, f64),
}

impl From<Rational> for Interval {
    fn from(value: Rational) -> Self {
        Self::Exactly(value)
    }
}

impl Interval {
    pub const ZERO: Self = Self::Exactly(Rational::ZERO);

    /// Holds all numbers that round to `low`, to `high` or to a number between them.
    fn around(low: f64, high: f64) -> Self {
        match low.is_finite() && high.is_finite() {
            true => Self::Between(low.next_down(), high.next_up()),
            false => Self::Between(f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    pub fn within(radius: f64) -> Self {
        Self::around(-radius, radius)
    }

    fn bounds(&self) -> (f64, f64) {
        match self {
            Self::Between(low, high) => (*low, *high),
            Self::Exactly(value) => {
                let near = value.to_f64();
                let error = near.abs() * CONVERSION_ERROR;
                Self::around(near - error, near + error).bounds()
            }
        }
    }

    /// The same in floating point, unless it is 0.
    pub fn blurred(self) -> Self {
        let (low, high) = self.bounds();
        if self.is_zero() { self } else { Self::Between(low, high) }
    }

    pub fn exact(&self) -> Option<&Rational> {
        match self {
            Self::Exactly(value) => Some(value),
            Self::Between(..) => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.exact().is_some_and(Rational::is_zero)
    }

    /// The least and the greatest sign that it may have.
    pub fn signs(&self) -> (Ordering, Ordering) {
        let sign = |bound: &f64| bound.partial_cmp(&0.0).expect("no bound is NaN");
        match self {
            Self::Exactly(value) => (value.sign(), value.sign()),
            Self::Between(low, high) => (sign(low), sign(high)),
        }
    }

    /// No less than its absolute value.
    pub fn magnitude(&self) -> f64 {
        let (low, high) = self.bounds();
        low.abs().max(high.abs())
    }

    pub fn width(&self) -> f64 {
        let (low, high) = self.bounds();
        high - low
    }

    pub fn times(&self, factor: &Rational) -> Self {
        self * &factor.clone().into()
    }

    pub fn middle(&self) -> f64 {
        match self {
            Self::Exactly(value) => value.to_f64(),
            Self::Between(low, high) => low.midpoint(*high),
        }
    }

    /// The number itself, or a short one near the middle.
    pub fn centre(&self) -> Rational {
        let near_middle = || {
            let middle = self.middle();
            let fraction = &Rational::from((middle.fract() * CENTRE_SCALE as f64) as i64) / &CENTRE_SCALE.into();
            &Rational::from(middle as i64) + &fraction
        };
        self.exact().cloned().unwrap_or_else(near_middle)
    }
}

impl Add for &Interval {
    type Output = Interval;

    fn add(self, other: Self) -> Interval {
        if let (Some(a), Some(b)) = (self.exact(), other.exact()) {
            return (a + b).into();
        }
        let ((a, b), (c, d)) = (self.bounds(), other.bounds());
        Interval::around(a + c, b + d)
    }
}

impl Mul for &Interval {
    type Output = Interval;

    fn mul(self, other: Self) -> Interval {
        if self.is_zero() || other.is_zero() {
            return Interval::ZERO;
        }
        if let (Some(a), Some(b)) = (self.exact(), other.exact()) {
            return (a * b).into();
        }
        let ((a, b), (c, d)) = (self.bounds(), other.bounds());
        let mut corners = [a * c, a * d, b * c, b * d];
        // This order puts a NaN first or last.
        corners.sort_by(f64::total_cmp);
        Interval::around(corners[0], corners[3])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_loses_the_true_value() {
        let tenth = Interval::from(&Rational::ONE / &10.into()).blurred();
        let one = (0..10).fold(Interval::ZERO, |sum, _| &sum + &tenth);
        let difference = &(&one * &one) + &Rational::from(-1).into();
        assert_eq!(difference.signs(), (Ordering::Less, Ordering::Greater));
        assert!(difference.magnitude() < 1e-13);
    }

    #[test]
    fn an_overflow_leaves_every_sign_open() {
        let huge = Interval::Between(f64::MAX, f64::MAX);
        assert_eq!((&(&huge * &huge) * &Interval::within(0.0)).signs(), (Ordering::Less, Ordering::Greater));
    }
}
