//! One solution of the flows, enclosed by its Taylor series with a bound on the remainder.

use itertools::Itertools;

use super::Enclosure;
use super::demands::{Affine, Demand};
use super::interval::Interval;
use super::polynomial::Polynomial;
use crate::interpreter::{Arbitrary, Instance, Refusal};
use crate::logic::{Rational, Relation};

/// The degree at which a series is cut off.
const ORDER: usize = 12;
/// A longer delay than this many steps is not followed.
const MOST_STEPS: i64 = 512;

/// The system `x' = A x + b`, with the flows that do not hold by its very choice.
pub struct Motion<'m> {
    /// The rate of each cell.
    pub rates: Vec<Affine>,
    pub unmet: Vec<Demand<'m>>,
}

impl<'m> Motion<'m> {
    /// A cell follows its equation. With none, it follows the bound that is nearest to its entry in `speeds` if its bounds
    /// move, and else has just that speed.
    pub fn new(
        instance: &Instance<'m>,
        start: &Enclosure,
        speeds: &[Rational],
        arbitrary: &Arbitrary,
    ) -> Result<Self, Refusal<'m>> {
        let mut unmet = instance.rectangular_demands(&start.centre());
        unmet.extend(instance.demands(start, arbitrary)?);
        let mut rates = vec![Affine::number(Rational::ZERO); speeds.len()];
        for (position, _) in instance.cell_variables().enumerate().filter(|(_, variable)| variable.continuous) {
            let bounds = unmet.iter().enumerate().filter_map(|(k, demand)| Some((k, bound_on(position, demand)?)));
            let bounds = bounds.collect_vec();
            let equation = bounds.iter().find(|(k, _)| unmet[*k].relation == Relation::Eq);
            let is_steady = bounds.iter().all(|(_, bound)| bound.terms.is_empty());
            let distance = |(_, bound): &&(usize, Affine)| (&bound.at(&start.0).centre() - &speeds[position]).abs();
            rates[position] = match equation.or_else(|| bounds.iter().filter(|_| !is_steady).min_by_key(distance)) {
                Some((k, bound)) => {
                    unmet.swap_remove(*k);
                    bound.clone()
                }
                None => Affine::number(speeds[position].clone()),
            };
        }
        Ok(Self { rates, unmet })
    }

    /// Into how many equal steps `duration` must be cut for `enclose`. `None` if there are too many.
    pub fn steps(&self, start: &Enclosure, duration: &Rational) -> Option<i64> {
        if self.series(start, duration).1 {
            return Some(1);
        }
        let row_sum = |rate: &Affine| rate.terms.iter().fold(Rational::ZERO, |sum, (_, it)| &sum + &it.magnitude());
        let norm = self.rates.iter().map(row_sum).max()?;
        let steps = (&(&norm * duration) * &2.into()).floor().to_i64()?;
        (steps < MOST_STEPS).then_some(steps + 1)
    }

    /// The Taylor series of each cell, in a time that is scaled to run from 0 to 1, and whether it is all of the solution.
    pub fn series(&self, start: &Enclosure, duration: &Rational) -> (Vec<Polynomial>, bool) {
        let mut last = start.0.to_vec();
        let mut series = last.iter().cloned().map(Polynomial::from).collect_vec();
        for power in 1..=ORDER {
            let scale = duration / &(power as i64).into();
            let next = |rate: &Affine| if power == 1 { rate.at(&last) } else { rate.linear_part_at(&last) };
            last = self.rates.iter().map(|rate| next(rate).times(&scale).rounded()).collect();
            if last.iter().all(Interval::is_zero) {
                return (series, true);
            }
            for (series, coefficient) in series.iter_mut().zip(&last).filter(|(_, it)| !it.is_zero()) {
                series.0.resize(power, Interval::ZERO);
                series.0.push(coefficient.clone());
            }
        }
        (series, false)
    }

    /// Encloses each cell throughout one of the `steps`.
    pub fn enclose(&self, start: &Enclosure, step: &Rational) -> Vec<Polynomial> {
        let (mut series, is_whole) = self.series(start, step);
        if is_whole {
            return series;
        }
        // The norm of A times the step is at most 1/2. So each further term is at most half the one before, and all
        // together are no more than the last.
        let largest = series.iter().map(|series| series.coefficient(ORDER).magnitude()).max().unwrap_or(Rational::ZERO);
        let mut goes_on = series.iter().map(|series| series.0.len() > ORDER).collect_vec();
        while let Some(position) =
            (0..series.len()).find(|&k| !goes_on[k] && self.rates[k].terms.iter().any(|(other, _)| goes_on[*other]))
        {
            goes_on[position] = true;
        }
        for (series, _) in series.iter_mut().zip(goes_on).filter(|(_, goes_on)| *goes_on) {
            series.0.resize(ORDER + 1, Interval::ZERO);
            series.0.push(Interval::within(&largest));
        }
        series
    }
}

/// The rate at which the cell at `position` just meets `demand`, if that speaks of no other rate and is not strict.
fn bound_on(position: usize, demand: &Demand) -> Option<Affine> {
    let [(only, coefficient)] = demand.rates.as_slice() else { return None };
    let is_bound = *only == position && demand.relation != Relation::Lt;
    is_bound.then(|| demand.offset.times(&(&(-1).into() / coefficient)))
}
