//! Delays that end on a boundary or as late as they can, for searches that are after extremes.

use itertools::Itertools;

use super::delay::along;
use super::random_delay::differences;
use super::{Arbitrary, Move, Readings, State, Stride, Walker};
use crate::logic::Rational;

/// A strict bound is approached, or passed, by one over this.
const FINENESS: i64 = 1 << 16;
/// Of more boundaries than this on the way, the later ones are passed over.
const MAX_STOPS: usize = 6;

/// A straight trajectory from one state, at random rates.
struct Ray<'a> {
    walker: &'a Walker<'a>,
    state: &'a [Rational],
    known: &'a Readings,
    in_a_unit: State,
    /// When it meets a boundary, in order.
    crossings: Vec<Rational>,
}

impl Ray<'_> {
    fn delay(&self, duration: &Rational) -> Option<Stride> {
        self.walker.attempt(self.state, self.known, |before, _| {
            let end = along(self.state, &self.in_a_unit, duration);
            self.walker.instance.wait(self.state, duration, &end, before).ok()?;
            Some((Move::Wait { duration: duration.clone(), gains: differences(&end, self.state) }, end))
        })
    }

    /// How many of the crossings time can reach, and the longest delay. If time has no end, that passes them all.
    fn longest(&self) -> (usize, Option<Stride>) {
        let reached = self.crossings.partition_point(|crossing| self.delay(crossing).is_some());
        let last = reached.checked_sub(1).map(|k| &self.crossings[k]);
        let beyond = match self.crossings.get(reached) {
            Some(limit) => limit - &hair(),
            None => &last.map_or(Rational::ZERO, Rational::floor) + &Rational::ONE,
        };
        (reached, self.delay(&beyond).or_else(|| self.delay(last?)))
    }
}

fn hair() -> Rational {
    &Rational::ONE / &FINENESS.into()
}

impl Walker<'_> {
    /// `None` if nothing moves, or trajectories are curves.
    fn ray<'a>(&'a self, state: &'a [Rational], known: &'a Readings) -> Option<Ray<'a>> {
        if !self.instance.model.is_timed() || self.instance.model.is_curved() {
            return None;
        }
        let speeds = self.speeds(state, known).filter(|speeds| !speeds.iter().all(Rational::is_zero))?;
        let in_a_unit: State = state.iter().zip(&speeds).map(|(value, speed)| value + speed).collect();
        let crossings = self.instance.crossings(&self.boundaries, state, &in_a_unit, &Arbitrary::plain());
        Some(Ray { walker: self, state, known, in_a_unit, crossings })
    }

    pub fn longest_delay(&self, state: &[Rational], known: &Readings) -> Option<Stride> {
        self.ray(state, known)?.longest().1
    }

    /// Delays at the same rates, the shortest first: to each boundary and just past it, and last the longest.
    pub fn delays_to_boundaries(&self, state: &[Rational], known: &Readings) -> Vec<Stride> {
        let Some(ray) = self.ray(state, known) else { return Vec::new() };
        let (reached, Some(longest)) = ray.longest() else { return Vec::new() };
        let stops = ray.crossings[..reached.min(MAX_STOPS)].iter().flat_map(|at| [at.clone(), at + &hair()]);
        let is_shorter = |stop: &Rational| matches!(&longest.step, Move::Wait { duration, .. } if stop < duration);
        let mut delays =
            [hair()].into_iter().chain(stops).filter(is_shorter).filter_map(|it| ray.delay(&it)).collect_vec();
        delays.push(longest);
        delays
    }
}
