//! The supremum or the infimum of a number, over the reachable states that meet a condition.
//!
//! The states of a complete search give a bound that holds. It is the best one if some run gets there, or for a strict
//! bound to within one unit: the reachable values of a clock are intervals between whole numbers of units.

use super::conditions::Conditions;
use super::dbm::{Clock, Constraint, ORIGIN, UNBOUNDED, bound, constant_of, is_weak};
use super::graph::{Graph, State};
use super::path::{Path, Tracer};
use super::program::Formula;
use super::search::Search;
use super::stepper::Stepper;
use super::{Stop, Unfit};
use crate::base::budget::Budget;
use crate::logic::Rational;

/// A supremum or an infimum.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extreme {
    /// Some state has this value.
    Attained(Rational),
    /// States come as close to this as one likes.
    Approached(Rational),
    /// The clock can grow for ever.
    Unbounded,
    /// No reachable state meets the condition.
    Empty,
}

/// What is measured. The formulas are given by their positions in the program.
#[derive(Clone, Copy)]
pub struct Measure {
    pub condition: usize,
    pub quantity: Quantity,
    pub is_supremum: bool,
}

#[derive(Clone, Copy)]
pub enum Quantity {
    Clock(Clock),
    Number(usize),
}

/// How far one way through one state goes. More is further, for an infimum too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// The value in units, negated for an infimum; and whether it is attained.
    UpTo(i128, bool),
    /// Extrapolation has forgotten the bound, if there was one.
    Forgotten,
    Endless,
}

/// A bound, and a path that shows it to be the best if some run follows it. `None` if the zones are too coarse to tell.
pub fn measure(
    graph: &Graph,
    search: &Search,
    measure: Measure,
    budget: &Budget,
) -> Result<Option<(Extreme, Option<Path>)>, Stop> {
    let mut stepper = Stepper::new(graph);
    let mut state = State::default();
    let mut best = None;
    for id in search.kept() {
        budget.check()?;
        search.read(id, &mut stepper, &mut state);
        stepper.leave(&state);
        while let Some(reach) = measure.next_reach(&mut stepper)? {
            if best.is_none_or(|(known, _)| reach > known) {
                best = Some((reach, id));
            }
        }
    }
    let Some((reach, id)) = best else { return Ok(Some((Extreme::Empty, None))) };
    let mut tracer = Tracer::along(Stepper::new(graph), &search.ordinals(id))?;
    while measure.next_reach(&mut tracer.stepper)?.is_some_and(|found| found != reach) {}
    let extreme = match reach {
        Reach::Forgotten => return Ok(None),
        Reach::Endless => Extreme::Unbounded,
        Reach::UpTo(_, false) if !graph.program.rates.is_empty() => return Err(Unfit::Stopwatch.into()),
        Reach::UpTo(units, is_attained) => {
            let unit = match measure.quantity {
                Quantity::Number(number) => graph.program.formulas[number].unit,
                Quantity::Clock(clock) => {
                    let near = bound(i32::from(!is_attained) - units as i32, is_attained);
                    let Constraint { left, right, .. } = measure.bounding(clock, UNBOUNDED);
                    let beyond = Constraint { left: right, right: left, bound: near };
                    tracer.stepper.before.constraints.push(beyond);
                    graph.program.layout.scale
                }
            };
            let value = &Rational::from(if measure.is_supremum { units } else { -units } as i64) / &unit.into();
            if is_attained { Extreme::Attained(value) } else { Extreme::Approached(value) }
        }
    };
    Ok(Some((extreme, Some(Path { hops: tracer.observe(), wait: None }))))
}

impl Measure {
    /// The constraint that keeps `clock` from going further.
    fn bounding(&self, clock: Clock, bound: i32) -> Constraint {
        match self.is_supremum {
            true => Constraint { left: clock, right: ORIGIN, bound },
            false => Constraint { left: ORIGIN, right: clock, bound },
        }
    }

    /// For the next way in which the state that is left meets the condition.
    fn next_reach(&self, stepper: &mut Stepper) -> Result<Option<Reach>, Stop> {
        let program = &stepper.graph.program;
        if !stepper.before.next_way(&program.formulas[self.condition].guard)? {
            return Ok(None);
        }
        let clock = match self.quantity {
            Quantity::Clock(clock) => clock,
            Quantity::Number(number) => {
                let Formula { node, .. } = program.formulas[number];
                let value = i128::from(stepper.before.value(node));
                stepper.before.check()?;
                return Ok(Some(Reach::UpTo(if self.is_supremum { value } else { -value }, true)));
            }
        };
        let Constraint { left, right, .. } = self.bounding(clock, UNBOUNDED);
        if let Some(bound) = stepper.before.zone().difference(left, right).filter(|&bound| bound != UNBOUNDED) {
            return Ok(Some(Reach::UpTo(constant_of(bound).into(), is_weak(bound))));
        }
        let mut here = Conditions::default();
        stepper.after.cells.clone_from(&stepper.before.cells);
        stepper.after.forget();
        here.read(program, &mut stepper.after, None)?;
        // The condition has to last, too.
        here.invariant.extend(&stepper.before.constraints);
        let mut zone = stepper.before.zone().clone();
        let runs = self.is_supremum && !here.stopped.contains(&clock) && zone.constrain_all(&here.running);
        if !runs || !here.allow_endless_delay() {
            return Ok(Some(Reach::Forgotten));
        }
        stepper.before.constraints.extend(&here.running);
        Ok(Some(Reach::Endless))
    }
}
