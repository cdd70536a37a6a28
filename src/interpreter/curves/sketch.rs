//! Points on the curves of a delay, for drawings. Nothing relies on them, so floating point will do.

use itertools::Itertools;

use super::{Enclosure, Motion};
use crate::interpreter::{Arbitrary, Instance};
use crate::logic::Rational;

/// A delay is drawn as this many straight lines.
const LINES: i64 = 16;

impl Instance<'_> {
    /// For each cell, its values at evenly spaced times strictly inside a delay that the interpreter has accepted.
    pub fn sketch(
        &self,
        start: &Enclosure,
        duration: &Rational,
        gains: &[Rational],
        arbitrary: &Arbitrary,
    ) -> Option<Vec<Vec<f64>>> {
        let duration = Some(duration).filter(|duration| !duration.is_zero())?;
        let speeds = gains.iter().map(|gain| gain / duration).collect_vec();
        let motion = Motion::new(self, start, &speeds, arbitrary).ok()?;
        let steps = motion.steps(duration)?;
        let step = duration.to_f64() / (LINES * steps) as f64;
        let rows = motion.rates.iter().map(|rate| {
            let terms = rate.terms.iter().map(|(position, coefficient)| (*position, coefficient.middle()));
            (terms.collect_vec(), rate.constant.middle())
        });
        let rows = rows.collect_vec();
        let moved = |from: &[f64], rates_at: &[f64], time: f64| {
            let rate = |(terms, constant): &(Vec<(usize, f64)>, f64)| {
                constant + terms.iter().map(|(position, coefficient)| coefficient * rates_at[*position]).sum::<f64>()
            };
            from.iter().zip(&rows).map(|(value, row)| value + time * rate(row)).collect_vec()
        };

        let mut now = start.centre().iter().map(Rational::to_f64).collect_vec();
        let mut curves = vec![Vec::new(); now.len()];
        for _ in 1..LINES {
            // The midpoint method.
            now = (0..steps).fold(now, |now, _| moved(&now, &moved(&now, &now, step / 2.0), step));
            curves.iter_mut().zip(&now).for_each(|(curve, value)| curve.push(*value));
        }
        Some(curves)
    }
}
