//! Random delays: rates that the flows allow, and a duration that ends on a boundary or between two.

use itertools::Itertools;

use super::curves::{Demand, Enclosure, Motion, Sure};
use super::delay::{Boundary, along};
use super::{Arbitrary, Move, Readings, State, Stride, Walker, aim};
use crate::logic::Rational;
use crate::model::Rate;

/// Boundaries that one delay is aimed at; a model with more has them sampled.
pub(super) const MAX_BOUNDARIES: usize = 32;

impl Walker<'_> {
    /// A random delay, if time can pass.
    pub fn any_delay(&self, state: &[Rational], known: &Readings) -> Option<Stride> {
        let speeds = self.speeds(state, known)?;
        let first = self.below(self.boundaries.len().saturating_sub(MAX_BOUNDARIES) + 1);
        let boundaries = &self.boundaries[first..self.boundaries.len().min(first + MAX_BOUNDARIES)];
        if speeds.iter().all(Rational::is_zero) {
            None
        } else if self.instance.model.is_curved() {
            self.curved_delay(state, known, &speeds, boundaries)
        } else {
            self.straight_delay(state, known, &speeds, boundaries)
        }
    }

    fn straight_delay(
        &self,
        state: &[Rational],
        known: &Readings,
        speeds: &[Rational],
        boundaries: &[Boundary],
    ) -> Option<Stride> {
        let in_a_unit: State = state.iter().zip(speeds).map(|(value, speed)| value + speed).collect();
        let crossings = self.instance.crossings(boundaries, state, &in_a_unit, &Arbitrary::plain());
        self.durations(&crossings).find_map(|duration| {
            self.attempt(state, known, |before, _| {
                let end = along(state, &in_a_unit, &duration);
                self.instance.wait(state, &duration, &end, before).ok()?;
                Some((Move::Wait { duration, gains: differences(&end, state) }, end))
            })
        })
    }

    fn curved_delay(
        &self,
        state: &[Rational],
        known: &Readings,
        speeds: &[Rational],
        boundaries: &[Boundary],
    ) -> Option<Stride> {
        let instance = &*self.instance;
        let start = Enclosure::exactly(state);
        self.attempt(state, known, |before, _| {
            let motion = Motion::new(instance, &start, speeds, before).ok()?;
            let series = motion.series(&start, &Rational::ONE);
            let cell = |position: usize| series[position].clone();
            let plain = Arbitrary::plain();
            let sure = Sure::new(instance, &cell, &plain);
            let curves = boundaries.iter().flat_map(|Boundary { expression, binders }| {
                sure.each(binders).into_iter().filter_map(|each| each.value(expression))
            });
            let crossings = curves.flat_map(|curve| aim::crossings(&curve)).sorted().dedup().collect_vec();
            self.durations(&crossings).find_map(|duration| {
                let end = instance.flow(&motion, &start, &duration, before).ok()?.centre();
                let gains = differences(&end, state);
                // A replay knows only the gains, and must tell from them which bounds were followed.
                let mean_speeds = gains.iter().map(|gain| gain / &duration).collect_vec();
                let is_the_same = Motion::new(instance, &start, &mean_speeds, before).ok()?.rates == motion.rates;
                is_the_same.then_some((Move::Wait { duration, gains }, end))
            })
        })
    }

    /// A random one of the `crossings` or of the times between them, and then ever earlier ones.
    fn durations<'a>(&'a self, crossings: &'a [Rational]) -> impl Iterator<Item = Rational> {
        let halving = std::iter::successors(Some(self.below(2 * crossings.len() + 1)), |&k| (k > 0).then_some(k / 2));
        halving.map(|k| {
            let from = (k / 2).checked_sub(1).map_or(&Rational::ZERO, |previous| &crossings[previous]);
            match crossings.get(k / 2) {
                Some(to) if k.is_multiple_of(2) => simplest_between(from, to),
                Some(to) => to.clone(),
                None => &from.floor() + &(1 + self.below(3) as i64).into(),
            }
        })
    }

    /// A rate for each cell. They are picked one by one, so they may not fit flows that couple many.
    pub(super) fn speeds(&self, state: &[Rational], known: &Readings) -> Option<State> {
        let mut rates = self.instance.rates(state);
        if self.instance.model.flows.is_empty() {
            return Some(rates.iter().map(|rate| self.speed(rate)).collect());
        }
        let start = Enclosure::exactly(state);
        let demands = self.instance.demands(&start, &Arbitrary::known(known.clone())).ok()?;
        loop {
            for demand in &demands {
                narrow(&mut rates, demand, &start);
            }
            let open = rates.iter().enumerate().filter(|(_, rate)| rate.fixed().is_none());
            let missing_bounds = |rate: &Rate| usize::from(rate.lower.is_none()) + usize::from(rate.upper.is_none());
            let Some((position, rate)) = open.min_by_key(|(_, rate)| missing_bounds(rate)) else {
                return rates.into_iter().map(|rate| rate.lower).collect();
            };
            rates[position] = Rate::exactly(self.speed(rate));
        }
    }

    fn speed(&self, rate: &Rate) -> Rational {
        let spread = || Rational::from(self.below(4) as i64);
        match (&rate.lower, &rate.upper) {
            (Some(low), Some(high)) if low == high => low.clone(),
            (Some(low), Some(high)) => match self.below(5) {
                0 | 1 => low.clone(),
                2 | 3 => high.clone(),
                _ => &(low + high) / &2.into(),
            },
            (Some(low), None) => low + &spread(),
            (None, high) => high.as_ref().map_or_else(spread, |high| high - &spread()),
        }
    }
}

/// If just one rate of `demand` is not fixed yet, bounds it by what the others leave.
fn narrow(rates: &mut [Rate], demand: &Demand, start: &Enclosure) {
    let open = demand.rates.iter().filter(|(position, _)| rates[*position].fixed().is_none());
    let Ok((position, coefficient)) = open.exactly_one() else { return };
    let fixed = demand.rates.iter().filter_map(|(other, factor)| Some(rates[*other].fixed()? * factor));
    let rest = fixed.fold(demand.offset.at(&start.0).centre(), |sum, part| &sum + &part);
    let allowed = Rate::solving(coefficient, &rest, demand.relation);
    rates[*position] = rates[*position].intersection(&allowed);
}

pub fn differences(to: &[Rational], from: &[Rational]) -> State {
    to.iter().zip(from).map(|(to, from)| to - from).collect()
}

/// A number strictly between the two, with a small power of two for its denominator.
fn simplest_between(low: &Rational, high: &Rational) -> Rational {
    let middle = &(low + high) / &2.into();
    let scales = std::iter::successors(Some(Rational::ONE), |scale| Some(scale + scale));
    let mut roundings = scales.map(|scale| &(&middle * &scale).floor() / &scale);
    roundings.find(|rounded| rounded > low).expect("a fine enough rounding of the middle is above `low`")
}
