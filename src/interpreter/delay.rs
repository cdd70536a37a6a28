//! Checks a delay at every point where an invariant or a stop can change its truth.

use std::cmp::Ordering;

use itertools::Itertools;

use super::{Arbitrary, Enclosure, Instance, Refusal, State};
use crate::logic::{BinderId, Evaluator, Op, Rational, Term};
use crate::model::{Fact, Model, OWN, Rate};

/// A comparison with zero that time can change, under all values of the binders that are free in it.
pub struct Boundary {
    pub(super) expression: Term,
    pub(super) binders: Vec<BinderId>,
}

impl Boundary {
    pub fn all_in<'a>(model: &Model, formulas: impl Iterator<Item = &'a Term>) -> Vec<Self> {
        let comparisons = formulas.flat_map(|formula| {
            formula.collect(|part| matches!(part.op(), Op::Compare(_)) && model.reads_continuous(part))
        });
        let expressions = comparisons.map(|comparison| comparison.args()[0].clone()).unique();
        expressions.map(|expression| Self { binders: expression.free_binders(), expression }).collect()
    }

    pub fn watched(model: &Model) -> Vec<Self> {
        let of_locations = model.locations().flat_map(|location| location.invariants.iter().chain(&location.stops));
        Self::all_in(model, of_locations.chain(&model.constraints).chain(&model.stops).map(|fact| &fact.formula))
    }
}

impl<'m> Instance<'m> {
    /// The rates that each cell may have in `state`.
    pub fn rates(&self, state: &[Rational]) -> Vec<Rate> {
        let mut governed: Vec<Option<Rate>> = vec![None; state.len()];
        for (process, location) in self.occupied(state) {
            for (variable, rate) in &location.flows {
                let subscripts = &[Rational::from(process)][..self.model.variables[*variable].rank];
                let position = self.position(*variable, subscripts).expect("a flow is for a global or an own cell");
                let earlier = governed[position].take().unwrap_or(Rate::ANY);
                governed[position] = Some(earlier.intersection(rate));
            }
        }
        let cells = governed.into_iter().zip(self.cell_variables());
        cells.map(|(rate, variable)| rate.unwrap_or_else(|| variable.rate.clone())).collect()
    }

    /// Where the line from `start` (at 0) through `end` (at 1) meets a boundary, past 0 and in order.
    pub fn crossings(
        &self,
        boundaries: &[Boundary],
        start: &[Rational],
        end: &[Rational],
        arbitrary: &Arbitrary,
    ) -> Vec<Rational> {
        let (start, end) = (self.view(start, arbitrary), self.view(end, arbitrary));
        let mut crossings = Vec::new();
        for Boundary { expression, binders } in boundaries {
            Evaluator::new(&start).for_all(binders, &mut |at_start| {
                let processes = binders.iter().map(|&binder| at_start.bound(binder)).collect_vec();
                let first = at_start.value(expression);
                let fall = &first - &Evaluator::new(&end).with(binders, &processes, |at_end| at_end.value(expression));
                if !fall.is_zero() && fall.sign() == first.sign() {
                    crossings.push(&first / &fall);
                }
                true
            });
        }
        crossings.into_iter().sorted().dedup().collect()
    }

    /// The `crossings` of the invariants and the stops.
    pub(super) fn watched_crossings(&self, start: &[Rational], end: &[Rational], at: &Arbitrary) -> Vec<Rational> {
        // Boundaries of locations that are not occupied would read through `none` to no purpose.
        let unrecorded = Arbitrary::from(at.source);
        unrecorded.read.replace(at.read.borrow().clone());
        self.crossings(&self.watched, start, end, &unrecorded)
    }

    /// Checks that time can take a legal `start` to `end` in a straight line.
    pub fn wait(
        &self,
        start: &[Rational],
        duration: &Rational,
        end: &[Rational],
        arbitrary: &Arbitrary,
    ) -> Result<(), Refusal<'m>> {
        if let Some(flow) = self.model.curved_flow() {
            return Err(Refusal { reason: "a straight line does not follow", span: &flow.span });
        }
        self.check_rates(start, duration, end)?;
        if duration.is_zero() {
            return Ok(());
        }
        if !self.model.flows.is_empty() {
            self.check_flows(start, duration, end, arbitrary)?;
        }
        let inside = self.watched_crossings(start, end, arbitrary).into_iter().filter(|share| *share < Rational::ONE);
        for (from, to) in [Rational::ZERO].into_iter().chain(inside).chain([Rational::ONE]).tuple_windows() {
            for share in [&(&from + &to) / &2.into(), from] {
                let state = along(start, end, &share);
                self.check_invariants(&state, arbitrary)?;
                self.check_running(&state, arbitrary)?;
            }
        }
        self.check_legal(end, arbitrary)
    }

    fn check_rates(&self, start: &[Rational], duration: &Rational, end: &[Rational]) -> Result<(), Refusal<'m>> {
        for (position, (rate, variable)) in self.rates(start).iter().zip(self.cell_variables()).enumerate() {
            let gain = &end[position] - &start[position];
            let is_fast_enough = || rate.lower.iter().all(|lower| lower * duration <= gain);
            let is_slow_enough = || rate.upper.iter().all(|upper| gain <= upper * duration);
            let is_allowed = match duration.sign() {
                Ordering::Less => false,
                Ordering::Equal => gain.is_zero(),
                Ordering::Greater => is_fast_enough() && is_slow_enough(),
            };
            if !is_allowed {
                return Err(Refusal { reason: "the delay does not fit the rate of", span: &variable.span });
            }
        }
        Ok(())
    }

    /// The flows that are not rectangular, for a positive `duration`.
    fn check_flows(
        &self,
        start: &[Rational],
        duration: &Rational,
        end: &[Rational],
        arbitrary: &Arbitrary,
    ) -> Result<(), Refusal<'m>> {
        for demand in self.demands(&Enclosure::exactly(start), arbitrary)? {
            let changes = demand.rates.iter().map(|(cell, coefficient)| coefficient * &(&end[*cell] - &start[*cell]));
            let sum = changes.fold(&demand.offset.constant.centre() * duration, |sum, change| &sum + &change);
            if !demand.relation.admits(sum.sign()) {
                return Err(Refusal { reason: "the delay does not fit", span: demand.span });
            }
        }
        Ok(())
    }

    /// The stops that apply in `state`, each with the process that it speaks of.
    pub(super) fn stops<'a>(&'a self, state: &'a [Rational]) -> impl Iterator<Item = (i64, &'m Fact)> + 'a {
        let of_locations = self.occupied(state).flat_map(|(process, at)| at.stops.iter().map(move |it| (process, it)));
        of_locations.chain(self.model.stops.iter().map(|stop| (0, stop)))
    }

    pub(super) fn check_running(&self, state: &[Rational], arbitrary: &Arbitrary) -> Result<(), Refusal<'m>> {
        let view = self.view(state, arbitrary);
        for (process, stop) in self.stops(state) {
            if Evaluator::new(&view).with(&[OWN], &[process], |own| own.holds(&stop.formula)) {
                return Err(Refusal { reason: "time passes the stop", span: &stop.span });
            }
        }
        Ok(())
    }
}

/// The point at `share` of the way from `start` to `end`, or beyond.
pub fn along(start: &[Rational], end: &[Rational], share: &Rational) -> State {
    let between = |(from, to): (&Rational, &Rational)| {
        if from == to { from.clone() } else { from + &(&(to - from) * share) }
    };
    start.iter().zip(end).map(between).collect()
}
