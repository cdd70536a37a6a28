//! Runs whose rates depend on the state. Their values need not be rational, so each is enclosed in an interval.
//!
//! Invariant: there is one real run whose every value lies in its enclosure. A move counts only if all that it needs
//! holds on the whole enclosure, and for a delay at every moment. What is in doubt is refused.

mod demands;
mod interval;
mod motion;
mod polynomial;
mod sketch;
mod sure;

use itertools::Itertools;

pub(super) use demands::Demand;
use interval::Interval;
pub(super) use motion::Motion;
pub(super) use polynomial::Polynomial;
pub(super) use sure::Sure;
use sure::compares;

use super::{Arbitrary, Instance, Move, Refusal, State};
use crate::logic::{Rational, Term};
use crate::model::{Fact, OWN};

/// How often a stretch of time is halved to settle whether something holds throughout.
const MOST_HALVINGS: usize = 14;
/// No value that is not exact may pass this.
const LARGEST: f64 = 1e15;
/// Nor may its interval be wider than this, relative to a value above 1.
const WIDEST: f64 = 1e-3;
/// Comes before a value that is not exact.
pub const APPROXIMATELY: &str = "~";

/// An interval for each cell of a state.
#[derive(Clone, Debug, PartialEq)]
pub struct Enclosure(pub(super) Box<[Interval]>);

impl Enclosure {
    pub fn exactly(state: &[Rational]) -> Self {
        Self(state.iter().cloned().map(Interval::from).collect())
    }

    fn at(curves: &[Polynomial], time: &Rational) -> Self {
        Self(curves.iter().map(|curve| curve.at(time)).collect())
    }

    /// The exact values, and short numbers near the others.
    pub fn centre(&self) -> State {
        self.0.iter().map(Interval::centre).collect()
    }

    fn constants(&self) -> Vec<Polynomial> {
        self.0.iter().cloned().map(Polynomial::from).collect()
    }

    /// As in `~21.4381`, if the cell at `position` is not exact.
    pub fn approximate(&self, position: usize) -> Option<String> {
        const DIGITS: f64 = 6.0;
        let interval = &self.0[position];
        if interval.exact().is_some() {
            return None;
        }
        let value = interval.middle();
        let significant = DIGITS - 1.0 - value.abs().log10().floor();
        let certain = (-interval.width().log10()).floor();
        let decimals = significant.min(certain).clamp(0.0, 2.0 * DIGITS) as usize;
        Some(format!("{APPROXIMATELY}{value:.decimals$}"))
    }
}

/// Something that a move needs, and that does not surely hold.
struct Doubt<'m> {
    refusal: Refusal<'m>,
    surely_fails: bool,
}

fn require<'m>(truth: Option<bool>, refusal: Refusal<'m>) -> Result<(), Doubt<'m>> {
    match truth {
        Some(true) => Ok(()),
        Some(false) => Err(Doubt { refusal, surely_fails: true }),
        None => Err(Doubt { refusal: Refusal { reason: "it may break", ..refusal }, surely_fails: false }),
    }
}

fn require_all<'m>(sure: &Sure, facts: &'m [Fact], reason: &'static str) -> Result<(), Doubt<'m>> {
    facts.iter().try_for_each(|fact| require(sure.holds(&fact.formula), Refusal { reason, span: &fact.span }))
}

impl<'m> From<Doubt<'m>> for Refusal<'m> {
    fn from(doubt: Doubt<'m>) -> Self {
        doubt.refusal
    }
}

impl<'m> Instance<'m> {
    /// Like `apply`. The gains of a delay only choose among the rates that the flows allow.
    pub fn advance(
        &self,
        from: &Enclosure,
        step: &Move,
        before: &Arbitrary,
        after: &Arbitrary,
    ) -> Result<Enclosure, Refusal<'m>> {
        match step {
            Move::Fire { transition, movers } => self.fire_enclosed(from, *transition, movers, before, after),
            Move::Wait { duration, .. } if duration.is_zero() => Ok(from.clone()),
            Move::Wait { duration, gains } => {
                let speeds = gains.iter().map(|gain| gain / duration).collect_vec();
                self.flow(&Motion::new(self, from, &speeds, before)?, from, duration, before)
            }
        }
    }

    pub fn surely_breaks(&self, formula: &Term, state: &Enclosure, arbitrary: &Arbitrary) -> bool {
        Sure::new(self, &|position| state.0[position].clone().into(), arbitrary).holds(formula) == Some(false)
    }

    fn fire_enclosed(
        &self,
        from: &Enclosure,
        transition: usize,
        movers: &[i64],
        before: &Arbitrary,
        after: &Arbitrary,
    ) -> Result<Enclosure, Refusal<'m>> {
        // Next to the centre, this checks the movers and the types of the discrete values.
        let near = self.fire(&from.centre(), transition, movers, before, after)?;
        if from.0.iter().all(|cell| cell.exact().is_some()) {
            return Ok(Enclosure::exactly(&near));
        }
        let cell = |position: usize| from.0[position].clone().into();
        let sure = Sure::new(self, &cell, before).with(&self.movers[transition], movers);
        let transition = &self.model.transitions[transition];
        require_all(&sure, &transition.guards, "this does not hold:")?;
        let doubt = || Refusal { reason: "the values are not known well enough for", span: &transition.span };
        let mut next = from.clone();
        for update in &transition.updates {
            for each in sure.each(&update.binders) {
                if each.holds(&update.condition).ok_or_else(doubt)? {
                    let subscripts = each.subscripts(&update.subscripts).ok_or_else(doubt)?;
                    if let Some(position) = self.position(update.variable, &subscripts) {
                        next.0[position] = each.value(&update.value).ok_or_else(doubt)?.coefficient(0);
                    }
                }
            }
        }
        if next.0.iter().zip(&near).any(|(cell, near)| cell.exact().is_some_and(|value| value != near)) {
            return Err(doubt());
        }
        self.stays_legal(&next.constants(), &near, after)?;
        Ok(next)
    }

    /// Follows `motion` from a legal `start`.
    pub(super) fn flow(
        &self,
        motion: &Motion<'m>,
        start: &Enclosure,
        duration: &Rational,
        arbitrary: &Arbitrary,
    ) -> Result<Enclosure, Refusal<'m>> {
        let span = &self.model.curved_flow().expect("only curves are enclosed").span;
        let steps = motion.steps(duration).filter(|_| duration.sign().is_gt());
        let steps = steps.ok_or(Refusal { reason: "the delay is negative, or too long to follow", span })?;
        let step = duration / &steps.into();
        let delay = Delay { instance: self, motion, places: &start.centre(), arbitrary };
        let mut now = start.clone();
        for _ in 0..steps {
            let curves = motion.enclose(&now, &step);
            delay.goes_on(&now.constants())?;
            now = Enclosure::at(&curves, &Rational::ONE);
            delay.may_end(&now.constants())?;
            delay.goes_on_inside(&curves, MOST_HALVINGS)?;
        }
        let is_lost = |cell: &Interval| cell.magnitude() > LARGEST || cell.width() > WIDEST * cell.magnitude().max(1.0);
        if now.0.iter().any(|cell| cell.exact().is_none() && is_lost(cell)) {
            return Err(Refusal { reason: "the values grow too large or too uncertain under", span });
        }
        Ok(now)
    }

    /// Checks the types of the reals, the constraints and the invariants. `places` has the locations.
    fn stays_legal(&self, cells: &[Polynomial], places: &[Rational], arbitrary: &Arbitrary) -> Result<(), Doubt<'m>> {
        let cell = |position: usize| cells[position].clone();
        let sure = Sure::new(self, &cell, arbitrary);
        for variable in self.cell_variables().dedup_by(|a, b| a.id == b.id).filter(|it| it.floor.is_some()) {
            let is_typed = variable.admits(&variable.read(variable.any_cell())).closed();
            require(sure.holds(&is_typed), Refusal { reason: "a value is outside the type of", span: &variable.span })?;
        }
        require_all(&sure, &self.model.constraints, "it breaks the constraint")?;
        self.occupied(places).try_for_each(|(process, location)| {
            require_all(&sure.with(&[OWN], &[process]), &location.invariants, "it breaks the invariant")
        })
    }
}

/// What is checked while time passes.
struct Delay<'a, 'm> {
    instance: &'a Instance<'m>,
    motion: &'a Motion<'m>,
    /// A state with the locations.
    places: &'a [Rational],
    arbitrary: &'a Arbitrary<'a>,
}

impl<'m> Delay<'_, 'm> {
    /// The state is legal, and the flows hold.
    fn may_end(&self, cells: &[Polynomial]) -> Result<(), Doubt<'m>> {
        self.instance.stays_legal(cells, self.places, self.arbitrary)?;
        self.motion.unmet.iter().try_for_each(|demand| {
            let add = |sum: Polynomial, (position, coefficient): &(usize, Rational)| {
                sum.plus(&self.motion.rates[*position].times(coefficient).along(cells))
            };
            let sum = demand.rates.iter().fold(demand.offset.along(cells), add);
            require(compares(&sum, demand.relation), Refusal { reason: "the delay does not fit", span: demand.span })
        })
    }

    /// The same, and no stop holds.
    fn goes_on(&self, cells: &[Polynomial]) -> Result<(), Doubt<'m>> {
        self.may_end(cells)?;
        let cell = |position: usize| cells[position].clone();
        let sure = Sure::new(self.instance, &cell, self.arbitrary);
        self.instance.stops(self.places).try_for_each(|(process, stop)| {
            let is_running = sure.with(&[OWN], &[process]).holds(&stop.formula).map(|holds| !holds);
            require(is_running, Refusal { reason: "time passes the stop", span: &stop.span })
        })
    }

    /// `goes_on` at every moment strictly between the ends, by bisection.
    fn goes_on_inside(&self, curves: &[Polynomial], halvings: usize) -> Result<(), Doubt<'m>> {
        match self.goes_on(curves) {
            Err(Doubt { surely_fails: false, .. }) if halvings > 0 => {}
            settled => return settled,
        }
        let middle = &Rational::ONE / &2.into();
        self.goes_on(&Enclosure::at(curves, &middle).constants())?;
        [middle, Rational::ZERO].iter().try_for_each(|from| {
            let half = curves.iter().map(|curve| curve.half_from(from)).collect_vec();
            self.goes_on_inside(&half, halvings - 1)
        })
    }
}
