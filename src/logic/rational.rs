//! Exact numbers that stay off the heap while they are small.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::str::FromStr;
use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::limits::MAX_DIGITS;

/// An exact rational number. It prints as `7`, `-7` or `49/3`, and also parses from `12.25`, `.5` and `1e-3`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rational(Repr);

/// In lowest terms, and `Big` only where `Small` does not fit, so equality is structural.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Small(i64, u32),
    Big(Arc<BigRational>),
}

/// The text is not a decimal or a fraction, divides by zero, or has too many digits.
#[derive(Debug, thiserror::Error)]
#[error("expected a number such as 7, 12.25, 1e-3 or 49/3, of at most {MAX_DIGITS} digits")]
pub struct NotANumber;

impl Rational {
    /// The number 0.
    pub const ZERO: Self = Self(Repr::Small(0, 1));
    /// The number 1.
    pub const ONE: Self = Self(Repr::Small(1, 1));

    /// The fraction in lowest terms. `denominator` is positive.
    fn reduced(numerator: i128, denominator: i128) -> Self {
        if let (Ok(numerator), Ok(denominator)) = (i64::try_from(numerator), u32::try_from(denominator)) {
            if denominator == 1 {
                return Self(Repr::Small(numerator, 1));
            }
            let common = numerator.unsigned_abs().gcd(&u64::from(denominator));
            return Self(Repr::Small(numerator / common as i64, denominator / common as u32));
        }
        BigRational::new(numerator.into(), denominator.into()).into()
    }

    /// The same, where `is_reduced` says that the two have no common factor. Most of the time goes into looking for one.
    #[inline]
    fn reduced_unless(is_reduced: bool, numerator: i128, denominator: i128) -> Self {
        match (i64::try_from(numerator), u32::try_from(denominator)) {
            (Ok(numerator), Ok(denominator)) if is_reduced => Self(Repr::Small(numerator, denominator)),
            _ => Self::reduced(numerator, denominator),
        }
    }

    fn big(&self) -> BigRational {
        match &self.0 {
            Repr::Small(n, d) => BigRational::new_raw((*n).into(), (*d).into()),
            Repr::Big(big) => (**big).clone(),
        }
    }

    /// `[a, b, c, d]` for `a/b` and `c/d`, if both are small. Then no sum of their products overflows.
    fn small_pair(&self, other: &Self) -> Option<[i128; 4]> {
        match (&self.0, &other.0) {
            (&Repr::Small(a, b), &Repr::Small(c, d)) => Some([a.into(), b.into(), c.into(), d.into()]),
            _ => None,
        }
    }

    /// Whether this is 0.
    pub(crate) fn is_zero(&self) -> bool {
        matches!(self.0, Repr::Small(0, _))
    }

    /// How this compares with 0.
    pub fn sign(&self) -> Ordering {
        match &self.0 {
            Repr::Small(n, _) => n.cmp(&0),
            Repr::Big(big) if big.is_negative() => Ordering::Less,
            Repr::Big(_) => Ordering::Greater,
        }
    }

    /// Whether this is a whole number.
    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small(_, d) => *d == 1,
            Repr::Big(big) => big.is_integer(),
        }
    }

    /// The value, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(n, 1) => Some(n),
            _ => None,
        }
    }

    /// An approximation, for drawing only.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Small(n, d) => *n as f64 / f64::from(*d),
            Repr::Big(big) => big.to_f64().unwrap_or(f64::NAN),
        }
    }

    /// The absolute value.
    pub fn abs(&self) -> Self {
        if self.sign().is_lt() { -self } else { self.clone() }
    }

    /// The greatest whole number that is not above this.
    pub fn floor(&self) -> Self {
        match &self.0 {
            Repr::Small(n, d) => n.div_euclid(i64::from(*d)).into(),
            Repr::Big(big) => big.floor().into(),
        }
    }

    /// The least whole number that is not below this.
    pub(crate) fn ceil(&self) -> Self {
        -&(-self).floor()
    }

    /// The positive denominator in lowest terms.
    pub(crate) fn denominator(&self) -> Self {
        BigRational::from(self.big().denom().clone()).into()
    }

    /// The number of bits in the longer of numerator and denominator.
    pub(crate) fn bits(&self) -> u64 {
        match &self.0 {
            Repr::Small(n, d) => (64 - (n.unsigned_abs() | u64::from(*d)).leading_zeros()).into(),
            Repr::Big(big) => big.numer().bits().max(big.denom().bits()),
        }
    }

    /// The greatest positive number of which both are whole multiples.
    pub(crate) fn common_measure(&self, other: &Self) -> Self {
        match self.small_pair(other) {
            Some([a, b, c, d]) => Self::reduced(a.gcd(&c), b.lcm(&d)),
            None => {
                let x = self.big();
                let y = other.big();
                BigRational::new(x.numer().gcd(y.numer()), x.denom().lcm(y.denom())).into()
            }
        }
    }
}

impl From<BigRational> for Rational {
    fn from(big: BigRational) -> Self {
        match (big.numer().to_i64(), big.denom().to_u32()) {
            (Some(n), Some(d)) => Self(Repr::Small(n, d)),
            _ => Self(Repr::Big(Arc::new(big))),
        }
    }
}

impl From<i64> for Rational {
    fn from(whole: i64) -> Self {
        Self(Repr::Small(whole, 1))
    }
}

impl From<bool> for Rational {
    fn from(truth: bool) -> Self {
        i64::from(truth).into()
    }
}

/// An operator, given its formula for the small numbers `a/b` and `c/d`.
macro_rules! arithmetic {
    ($name:ident, $method:ident, |$a:ident, $b:ident, $c:ident, $d:ident| $small:expr) => {
        impl $name for &Rational {
            type Output = Rational;
            fn $method(self, other: Self) -> Rational {
                match self.small_pair(other) {
                    Some([$a, $b, $c, $d]) => $small,
                    None => self.big().$method(other.big()).into(),
                }
            }
        }
    };
}
arithmetic!(Add, add, |a, b, c, d| Rational::reduced_unless(b == 1 || d == 1, a * d + c * b, b * d));
arithmetic!(Sub, sub, |a, b, c, d| Rational::reduced_unless(b == 1 || d == 1, a * d - c * b, b * d));
arithmetic!(Mul, mul, |a, b, c, d| Rational::reduced_unless(d == 1 && (b == 1 || c.abs() == 1), a * c, b * d));
arithmetic!(Div, div, |a, b, c, d| Rational::reduced(a * d * c.signum(), b * c.abs()));

impl Neg for &Rational {
    type Output = Rational;
    fn neg(self) -> Rational {
        &Rational::ZERO - self
    }
}

impl Ord for Rational {
    fn cmp(&self, other: &Self) -> Ordering {
        match self.small_pair(other) {
            Some([a, b, c, d]) => (a * d).cmp(&(c * b)),
            None => self.big().cmp(&other.big()),
        }
    }
}

impl PartialOrd for Rational {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Rational {
    /// A decimal or a fraction, with no exponent and no limit on digits: a solver's answers may be longer than any input.
    pub(crate) fn parse_unbounded(text: &str) -> Option<Self> {
        if let Ok(whole) = text.parse::<i64>() {
            return Some(whole.into());
        }
        let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
        let denominator = decimal(denominator.trim()).filter(|d| !d.is_zero())?;
        Some((decimal(numerator.trim())? / denominator).into())
    }
}

fn decimal(text: &str) -> Option<BigRational> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
    Some(BigRational::new(digits, BigInt::from(10).pow(fraction.len() as u32)))
}

/// A decimal with an optional exponent. Each place that the exponent shifts counts as a digit, so that a short text
/// cannot stand for a huge number.
fn scientific(text: &str) -> Option<BigRational> {
    let (mantissa, exponent) = text.trim().split_once(['e', 'E']).unwrap_or((text.trim(), "0"));
    let exponent: i16 = exponent.parse().ok()?;
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() + usize::from(exponent.unsigned_abs());
    if digits > MAX_DIGITS {
        return None;
    }
    Some(decimal(mantissa)? * BigRational::from(BigInt::from(10)).pow(exponent.into()))
}

impl FromStr for Rational {
    type Err = NotANumber;

    fn from_str(text: &str) -> Result<Self, NotANumber> {
        // Most numbers are small and whole, and need no big integers.
        if let Ok(whole) = text.parse::<u32>() {
            return Ok(i64::from(whole).into());
        }
        // Text copied from a paper has the minus sign or the en dash for `-`.
        let text = text.replace(['−', '–'], "-");
        let Some((numerator, denominator)) = text.split_once('/') else {
            return scientific(&text).map(Self::from).ok_or(NotANumber);
        };
        match (scientific(numerator), scientific(denominator)) {
            (Some(numerator), Some(denominator)) if !denominator.is_zero() => Ok((numerator / denominator).into()),
            _ => Err(NotANumber),
        }
    }
}

impl fmt::Display for Rational {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small(n, 1) => n.fmt(out),
            _ => self.big().fmt(out),
        }
    }
}

impl fmt::Debug for Rational {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Serialize for Rational {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Rational {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_arithmetic_agrees_with_big_at_the_edges() {
        let edges =
            ["0", "1", "-1", "49/3", "-1/4294967295", "9223372036854775807", "-9223372036854775808", "1/4294967296"];
        let numbers = edges.map(|text| text.parse::<Rational>().unwrap());
        for (a, b) in itertools::iproduct!(&numbers, &numbers) {
            assert_eq!(a + b, (a.big() + b.big()).into());
            assert_eq!(a - b, (a.big() - b.big()).into());
            assert_eq!(a * b, (a.big() * b.big()).into());
            assert_eq!(a.cmp(b), a.big().cmp(&b.big()));
            if !b.is_zero() {
                assert_eq!(a / b, (a.big() / b.big()).into());
            }
        }
    }

    #[test]
    fn parses_decimals_and_fractions_exactly() {
        let plain =
            [("12.25", "49/4"), ("-0.5", "-1/2"), ("1/-2", "-1/2"), ("2.", "2"), (".5", "1/2"), ("-.5", "-1/2")];
        let typeset = [("1e-3", "1/1000"), ("2.5E+2", "250"), ("−5e−1", "-1/2"), ("–1", "-1"), ("1e2/3", "100/3")];
        for (text, shown) in plain.into_iter().chain(typeset) {
            assert_eq!(text.parse::<Rational>().unwrap().to_string(), shown);
        }
        for text in ["", "1/0", "1.-5", "1,5", "x", ".", "1e", "e1", "1e1.5", "1e1000", "1e-1000", "1e99999999999"] {
            assert!(text.parse::<Rational>().is_err(), "{text}");
        }
    }
}
