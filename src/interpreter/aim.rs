//! Where along a curve a random delay is worth ending. These are guesses, so floating point will do.

use itertools::Itertools;

use super::curves::Polynomial;
use crate::logic::Rational;

/// Zeros are looked for at this many times, each a little later than the one before.
const PROBES: i32 = 60;
const FIRST_PROBE: f64 = 1.0 / 256.0;
const PROBE_RATIO: f64 = 1.2;
const BISECTIONS: usize = 50;
/// A zero is tried as a fraction with each of these denominators.
const DENOMINATORS: [i64; 2] = [1024, 720_720_000];

/// The times after 0 at which `curve` changes its sign: exactly if they are simple fractions, and else just before.
pub fn crossings(curve: &Polynomial) -> Vec<Rational> {
    if let [constant, slope] = curve.0.as_slice()
        && let (Some(constant), Some(slope)) = (constant.exact(), slope.exact())
    {
        let is_ahead = !slope.is_zero() && constant.sign() == slope.sign().reverse();
        return is_ahead.then(|| -&(constant / slope)).into_iter().collect();
    }
    let coefficients = curve.0.iter().map(|coefficient| coefficient.middle()).collect_vec();
    let is_positive = |time: f64| coefficients.iter().rev().fold(0.0, |value, it| value * time + it) > 0.0;
    let probes = (0..PROBES).map(|k| FIRST_PROBE * PROBE_RATIO.powi(k));
    let brackets = probes.tuple_windows().filter(|&(from, to)| is_positive(from) != is_positive(to));
    let zeros = brackets.map(|bracket| {
        let halve = |(from, to): (f64, f64), _| {
            let middle = f64::midpoint(from, to);
            if is_positive(middle) == is_positive(from) { (middle, to) } else { (from, middle) }
        };
        (0..BISECTIONS).fold(bracket, halve).0
    });
    zeros.map(|zero| as_fraction(curve, zero)).collect()
}

fn as_fraction(curve: &Polynomial, zero: f64) -> Rational {
    let [coarse, fine] = DENOMINATORS;
    let nearest = &Rational::from((zero * fine as f64).round() as i64) / &fine.into();
    if curve.at(&nearest).is_zero() {
        return nearest;
    }
    &Rational::from((zero * coarse as f64).floor() as i64) / &coarse.into()
}
