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
const MOST_STEPS: f64 = 512.0;
/// The steps in one time constant. The remainder needs 2, and the rest covers the rounding of the norm.
const STEPS_PER_UNIT: f64 = 2.001;

/// The system `x' = A x + b`, with the flows that do not hold by its very choice.
pub struct Motion<'m> {
    /// The rate of each cell.
    pub rates: Vec<Affine>,
    pub unmet: Vec<Demand<'m>>,
    /// For each cell, whether its solution is a polynomial of a degree below `ORDER`.
    is_polynomial: Vec<bool>,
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
        let mut unbounded = Vec::new();
        for (position, _) in instance.cell_variables().enumerate().filter(|(_, variable)| variable.continuous) {
            let bounds = unmet.iter().enumerate().filter_map(|(k, demand)| Some((k, bound_on(position, demand)?)));
            let bounds = bounds.collect_vec();
            unbounded.extend(bounds.is_empty().then_some(position));
            let equation = bounds.iter().find(|(k, _)| unmet[*k].relation == Relation::Eq);
            let is_steady = bounds.iter().all(|(_, bound)| bound.terms.is_empty());
            let distance = |(_, bound): &&(usize, Affine)| (&bound.at(&start.0).centre() - &speeds[position]).abs();
            rates[position] = match equation.or_else(|| bounds.iter().filter(|_| !is_steady).min_by_key(distance)) {
                Some((k, bound)) => {
                    unmet.remove(*k);
                    bound.clone()
                }
                None => Affine::number(speeds[position].clone()),
            };
        }
        let mut motion = Self { is_polynomial: vec![false; rates.len()], rates, unmet };
        motion.solve_couplings(unbounded);
        // Each round adds the cells whose degree is one higher.
        for _ in 1..ORDER {
            let is_next = |rate: &Affine| rate.terms.iter().all(|(other, _)| motion.is_polynomial[*other]);
            motion.is_polynomial = motion.rates.iter().map(is_next).collect();
        }
        Ok(motion)
    }

    /// Lets each equation between rates decide one of the `open` cells. Its other rates then stay as they are.
    fn solve_couplings(&mut self, mut open: Vec<usize>) {
        self.unmet.retain(|demand| {
            let decided = demand.rates.iter().rfind(|(position, _)| open.contains(position));
            let Some((decided, coefficient)) = decided.filter(|_| demand.relation == Relation::Eq) else { return true };
            let others = demand.rates.iter().filter(|(position, _)| position != decided);
            let rest =
                others.fold(demand.offset.clone(), |sum, (other, factor)| sum.plus(self.rates[*other].times(factor)));
            self.rates[*decided] = rest.times(&(&(-1).into() / coefficient));
            open.retain(|cell| demand.rates.iter().all(|(position, _)| position != cell));
            false
        });
    }

    /// Into how many equal steps `duration` must be cut for `enclose`. `None` if there are too many.
    pub fn steps(&self, duration: &Rational) -> Option<i64> {
        if !self.is_polynomial.contains(&false) {
            return Some(1);
        }
        let row_sum = |rate: &Affine| rate.terms.iter().map(|(_, coefficient)| coefficient.magnitude()).sum();
        let norm = self.rates.iter().map(row_sum).fold(0.0, f64::max);
        let steps = norm * duration.to_f64() * STEPS_PER_UNIT;
        (steps < MOST_STEPS).then_some(steps as i64 + 1)
    }

    /// The Taylor series of each cell, in a time that is scaled to run from 0 to 1. Zeros at its end are left out.
    pub fn series(&self, start: &Enclosure, duration: &Rational) -> Vec<Polynomial> {
        let mut last = start.0.to_vec();
        let mut series = last.iter().cloned().map(Polynomial::from).collect_vec();
        for power in 1..=ORDER {
            let scale = duration / &(power as i64).into();
            let next = |(rate, is_polynomial): (&Affine, &bool)| {
                let slope = if power == 1 { rate.at(&last) } else { rate.linear_part_at(&last) };
                if *is_polynomial { slope.times(&scale) } else { slope.blurred().times(&scale) }
            };
            last = self.rates.iter().zip(&self.is_polynomial).map(next).collect();
            for (series, coefficient) in series.iter_mut().zip(&last).filter(|(_, it)| !it.is_zero()) {
                series.0.resize(power, Interval::ZERO);
                series.0.push(coefficient.clone());
            }
        }
        series
    }

    /// Encloses each cell throughout one of the `steps`.
    pub fn enclose(&self, start: &Enclosure, step: &Rational) -> Vec<Polynomial> {
        let mut series = self.series(start, step);
        // The norm of A times the step is at most 1/2. So each further term is at most half the one before, and all
        // together are no more than the last.
        let last_terms = series.iter().filter_map(|series| series.0.get(ORDER));
        let Some(largest) = last_terms.map(Interval::magnitude).reduce(f64::max) else { return series };
        for (series, _) in series.iter_mut().zip(&self.is_polynomial).filter(|(_, is_polynomial)| !**is_polynomial) {
            series.0.resize(ORDER + 1, Interval::ZERO);
            series.0.push(Interval::within(largest));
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
