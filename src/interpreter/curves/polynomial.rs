//! Polynomials with intervals for coefficients, over a time that runs from 0 to 1.

use std::cmp::Ordering;

use itertools::{EitherOrBoth, Itertools};

use super::interval::Interval;
use crate::logic::Rational;

/// Encloses a function: at each time, its value is that of some choice of the coefficients. The constant comes first.
#[derive(Clone, Debug)]
pub struct Polynomial(pub Vec<Interval>);

impl From<Interval> for Polynomial {
    fn from(constant: Interval) -> Self {
        Self(vec![constant])
    }
}

impl From<Rational> for Polynomial {
    fn from(constant: Rational) -> Self {
        Self(vec![constant.into()])
    }
}

impl Polynomial {
    pub fn coefficient(&self, power: usize) -> Interval {
        self.0.get(power).cloned().unwrap_or(Interval::ZERO)
    }

    /// Its value, if that is one number at all times.
    pub fn exact(&self) -> Option<&Rational> {
        self.0[0].exact().filter(|_| self.0[1..].iter().all(Interval::is_zero))
    }

    pub fn plus(&self, other: &Self) -> Self {
        let add = |pair: EitherOrBoth<&Interval>| match pair {
            EitherOrBoth::Both(a, b) => a + b,
            EitherOrBoth::Left(only) | EitherOrBoth::Right(only) => only.clone(),
        };
        Self(self.0.iter().zip_longest(&other.0).map(add).collect())
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut product = vec![Interval::ZERO; self.0.len() + other.0.len() - 1];
        for ((j, a), (k, b)) in self.0.iter().enumerate().cartesian_product(other.0.iter().enumerate()) {
            product[j + k] = &product[j + k] + &(a * b);
        }
        Self(product)
    }

    pub fn at(&self, time: &Rational) -> Interval {
        self.0.iter().rev().fold(Interval::ZERO, |value, coefficient| &value.times(time) + coefficient)
    }

    /// The half that starts at `from`, stretched to run from 0 to 1.
    pub fn half_from(&self, from: &Rational) -> Self {
        let time = Self(vec![from.clone().into(), (&Rational::ONE / &2.into()).into()]);
        let mut coefficients = self.0.iter().rev().cloned().map(Self::from);
        let highest = coefficients.next().expect("there is a constant");
        coefficients.fold(highest, |value, coefficient| value.times(&time).plus(&coefficient))
    }

    /// The signs that it may have strictly between 0 and 1, by Descartes' rule on its Bernstein coefficients.
    pub fn possible_signs(&self) -> Vec<Ordering> {
        // A Taylor shift of the reversed coefficients gives those of Bernstein, each times a positive number.
        let mut bernstein = self.0.iter().rev().cloned().collect_vec();
        for done in 0..bernstein.len() {
            for k in (done..bernstein.len() - 1).rev() {
                bernstein[k] = &bernstein[k] + &bernstein[k + 1];
            }
        }
        let may_be_negative = bernstein.iter().any(|it| it.signs().0.is_lt());
        let may_be_positive = bernstein.iter().any(|it| it.signs().1.is_gt());
        let is_positive = !may_be_negative && bernstein.iter().any(|it| it.signs().0.is_gt());
        let is_negative = !may_be_positive && bernstein.iter().any(|it| it.signs().1.is_lt());
        let signs = [
            (Ordering::Less, may_be_negative),
            (Ordering::Equal, !is_positive && !is_negative),
            (Ordering::Greater, may_be_positive),
        ];
        signs.into_iter().filter(|(_, is_possible)| *is_possible).map(|(sign, _)| sign).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn polynomial(coefficients: &[i64]) -> Polynomial {
        Polynomial(coefficients.iter().map(|&it| Rational::from(it).into()).collect())
    }

    #[test]
    fn a_zero_at_an_end_is_not_inside() {
        assert_eq!(polynomial(&[0, 1, -1]).possible_signs(), [Ordering::Greater]);
        assert_eq!(polynomial(&[-1, 1]).possible_signs(), [Ordering::Less]);
        assert_eq!(polynomial(&[0, 0]).possible_signs(), [Ordering::Equal]);
    }

    #[test]
    fn a_dip_between_positive_ends_is_seen() {
        let dips = polynomial(&[1, -5, 5]);
        assert!(dips.possible_signs().contains(&Ordering::Less));
        let half = &Rational::ONE / &2.into();
        assert_eq!(dips.half_from(&half).at(&Rational::ZERO), dips.at(&half));
    }
}
