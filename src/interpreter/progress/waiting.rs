//! All the delays from one state.
//!
//! Where every rate is fixed they lie on one ray, which is followed from boundary to boundary. Otherwise a delay is a
//! straight line with unknown gains, and that misses nothing as long as the states that time may pass are convex.

use itertools::Itertools;

use super::Undecided;
use super::symbolic::{Condition, Outside, Symbolic, constant};
use super::unknowns::{Unknowns, sign_at_zero};
use crate::interpreter::delay::along;
use crate::interpreter::{Arbitrary, Enclosure, Instance, State};
use crate::logic::{Constraint, Linear, Rational, Relation, Sort, Term};
use crate::model::Rate;

/// Any delay from one state, that of no time included.
pub struct Wait<'a, 'm> {
    pub duration: Term,
    /// The state after it.
    pub end: Symbolic<'a, 'm>,
    /// What it must meet, besides lasting no less than 0.
    pub limits: Vec<Condition<'m>>,
}

impl Wait<'_, '_> {
    /// That the delay meets `limits`.
    pub fn meets(&self, limits: &[Condition]) -> Term {
        Term::int(0).at_most(&self.duration).and(&super::symbolic::all_of(limits))
    }

    pub fn is_possible(&self) -> Term {
        self.meets(&self.limits)
    }
}

impl<'m> Instance<'m> {
    /// `outside` must read through `none` as `arbitrary` does.
    pub(super) fn any_wait<'a>(
        &'a self,
        state: &[Rational],
        arbitrary: &Arbitrary,
        unknowns: &'a Unknowns,
        outside: Outside<'a>,
    ) -> Result<Wait<'a, 'm>, Undecided> {
        if self.model.is_curved() {
            return Err(Undecided);
        }
        let duration = unknowns.number(Sort::Real);
        let is_instant = duration.equals(&Term::int(0));
        let rates = self.rates(state);
        let gain = |rate: &Rate| rate.fixed().map_or_else(|| unknowns.number(Sort::Real), |rate| duration.times(rate));
        let gains = rates.iter().map(gain).collect_vec();

        let mut cells = Vec::new();
        let mut limits = Vec::new();
        for ((value, variable), gain) in state.iter().zip(self.cell_variables()).zip(&gains) {
            let cell = constant(value, variable.sort);
            cells.push(if variable.continuous { cell.plus(gain) } else { cell });
            limits.push(Condition { formula: is_instant.implies(&gain.equals(&Term::int(0))), span: &variable.span });
        }
        let demands = self.demands(&Enclosure::exactly(state), arbitrary).map_err(|_| Undecided)?;
        for demand in self.rectangular_demands(state).into_iter().chain(demands) {
            let offset = duration.times(&demand.offset.constant.centre());
            let sum = demand.rates.iter().fold(offset, |sum, (cell, factor)| sum.plus(&gains[*cell].times(factor)));
            let fits = Linear::of(&sum).compare(demand.relation);
            limits.push(Condition { formula: is_instant.or(&fits), span: demand.span });
        }

        let end = Symbolic::new(self, unknowns, cells, outside);
        let legality = end.legality();
        match rates.iter().map(Rate::fixed).collect::<Option<Vec<_>>>() {
            Some(fixed) => {
                let later: State = state.iter().zip(fixed).map(|(value, rate)| value + rate).collect();
                limits.extend(self.end_of_ray(state, &later, &duration, arbitrary));
            }
            None => {
                let stop = self.check_running(state, arbitrary).err();
                limits.extend(stop.map(|stop| Condition { formula: is_instant.clone(), span: stop.span }));
                for Condition { formula, span } in legality.iter().chain(&end.running()) {
                    limits.push(Condition { formula: is_instant.or(&closure(formula, unknowns)), span });
                }
            }
        }
        limits.extend(legality);
        limits.retain(|limit| !limit.formula.is_true());
        Ok(Wait { duration, end, limits })
    }

    /// The bound on the `duration` of a delay that takes `state` to `later` in one unit of time, if it has one.
    fn end_of_ray(
        &self,
        state: &[Rational],
        later: &[Rational],
        duration: &Term,
        arbitrary: &Arbitrary,
    ) -> Option<Condition<'m>> {
        let mut moments = self.watched_crossings(state, later, arbitrary);
        moments.insert(0, Rational::ZERO);
        moments.push(&moments[moments.len() - 1] + &Rational::ONE);
        for (from, to) in moments.iter().tuple_windows() {
            let boundary = along(state, later, from);
            let inside = along(state, later, &(&(from + to) / &2.into()));
            let from = Term::number(from.clone());
            if let Err(refusal) = self.check_invariants(&boundary, arbitrary) {
                return Some(Condition { formula: duration.less(&from), span: refusal.span });
            }
            let goes_on = self
                .check_running(&boundary, arbitrary)
                .and_then(|()| self.check_invariants(&inside, arbitrary))
                .and_then(|()| self.check_running(&inside, arbitrary));
            if let Err(refusal) = goes_on {
                return Some(Condition { formula: duration.at_most(&from), span: refusal.span });
            }
        }
        None
    }
}

/// What is true at the end of a delay if `formula` is at all times before. Unless that is convex, it says too little.
fn closure(formula: &Term, unknowns: &Unknowns) -> Term {
    let of_conjunct = |conjunct: Term| {
        if conjunct.is_false() {
            return Some(conjunct);
        }
        let Constraint { expression, relation } = Constraint::of(&conjunct)?;
        let sign = sign_at_zero(&expression)?;
        Some(match relation {
            Relation::Eq => conjunct,
            // It stays on the side on which it starts.
            Relation::Ne if sign.is_gt() => expression.negated().compare(Relation::Le),
            _ => expression.compare(Relation::Le),
        })
    };
    let parts = formula.conjuncts().into_iter().map(of_conjunct).collect_vec();
    if parts.contains(&None) {
        unknowns.loosen();
    }
    Term::all(parts.into_iter().flatten())
}
