//! Stops, and invariants that are not convex: what must be watched inside a delay.
//!
//! A delay may not cross any boundary of such a condition. Each of its comparisons then has one truth value inside the
//! line, which the midpoint shows. Every legal trajectory is a chain of such delays, cut at the boundaries, so the
//! encoding is exact for proofs and for counterexamples alike.

use itertools::Itertools;

use super::Choice;
use super::flows::{flow, uniform_rate};
use crate::logic::{Constraint, Op, Rational, Relation, Term};
use crate::model::{Fact, Location, Model, OWN, Rate, Variable};

/// A condition that must last through a delay, wherever `occupied` holds.
pub(super) struct Watched {
    occupied: Term,
    condition: Term,
    /// It is the negation of a stop, so it need not hold at the very end.
    may_end_false: bool,
}

pub(super) fn watched_conditions(model: &Model) -> Vec<Watched> {
    let mut watched = Vec::new();
    let mut watch = |occupied: &Term, invariants: &[Fact], stops: Vec<&Fact>| {
        for condition in invariants.iter().flat_map(|fact| fact.formula.conjuncts()) {
            if !is_convex(model, &condition, true) {
                watched.push(Watched { occupied: occupied.clone(), condition, may_end_false: false });
            }
        }
        for stop in stops {
            watched.push(Watched { occupied: occupied.clone(), condition: stop.formula.not(), may_end_false: true });
        }
    };
    watch(&Term::truth(true), &model.constraints, model.stops.iter().collect());
    for location in model.locations() {
        let stops = location.stops.iter().filter(|stop| !is_enforced_by_invariant(model, location, &stop.formula));
        watch(&location.occupied, &location.invariants, stops.collect());
    }
    watched
}

impl Watched {
    /// Whether a delay that crosses one of its boundaries is illegal anyway.
    pub fn forbids_crossing(&self, model: &Model) -> bool {
        let is_single = |part: &Term| !model.reads_continuous(part) || matches!(part.atom().0.op(), Op::Compare(_));
        self.condition.conjuncts().iter().all(is_single)
    }

    /// The formula that says that it holds throughout a delay that crosses none of its boundaries.
    pub fn lasts(&self, model: &Model, middle: &Choice, end: &Choice, duration: &Term) -> Term {
        let is_boundary = |part: &Term| matches!(part.op(), Op::Compare(_)) && model.reads_continuous(part);
        let mut inside = vec![middle.after(&self.condition)];
        inside.extend(self.condition.collect(is_boundary).iter().map(|boundary| stays_on_one_side(boundary, end)));
        let mut lasts = Term::all(inside);
        // An invariant holds at both ends since they are legal. A stop must be false at the start, if time passes.
        if self.may_end_false {
            lasts = self.condition.and(&lasts).or(&duration.equals(&Term::int(0)));
        }
        self.occupied.implies(&lasts).closed()
    }
}

/// That the expression which `boundary` compares with zero does not change its sign, for any process that it speaks of.
fn stays_on_one_side(boundary: &Term, end: &Choice) -> Term {
    let zero = Term::int(0);
    let before = &boundary.args()[0];
    let after = end.after(before);
    let below = before.at_most(&zero).and(&after.at_most(&zero));
    let above = zero.at_most(before).and(&zero.at_most(&after));
    let one_side = below.or(&above);
    let others = one_side.free_binders().into_iter().filter(|&binder| binder != OWN).collect_vec();
    Term::forall(&others, one_side)
}

/// Whether the points where `formula` has this truth are convex in the continuous variables.
fn is_convex(model: &Model, formula: &Term, truth: bool) -> bool {
    if !model.reads_continuous(formula) {
        return true;
    }
    let mut moving = formula.args().iter().filter(|arg| model.reads_continuous(arg));
    match (formula.op(), truth) {
        (Op::Not, _) => moving.all(|arg| is_convex(model, arg, !truth)),
        // An intersection of convex sets.
        (Op::And | Op::Forall(_), true) | (Op::Or, false) => moving.all(|arg| is_convex(model, arg, truth)),
        // A union, of which time cannot change the other parts.
        (Op::And | Op::Or, _) => moving.exactly_one().is_ok_and(|arg| is_convex(model, arg, truth)),
        (Op::Compare(relation), _) => truth || *relation != Relation::Eq,
        _ => false,
    }
}

/// The usual deadline, `invariant x <= B` with `stop x >= B` while `x` rises, needs no stop.
fn is_enforced_by_invariant(model: &Model, location: &Location, stop: &Term) -> bool {
    let Some(running) = Constraint::of(&stop.not()) else { return false };
    let conjuncts = location.invariants.iter().flat_map(|fact| fact.formula.conjuncts());
    let mut bounds = conjuncts.filter_map(|part| Constraint::of(&part));
    bounds.any(|bound| {
        if !matches!(bound.relation, Relation::Le | Relation::Lt) {
            return false;
        }
        // If the bounded expression rises, only the end of a delay can lie on the bound.
        let rises = || least_slope(model, location, &bound).is_some_and(|slope| slope.sign().is_gt());
        let interior = Constraint { expression: bound.expression.clone(), relation: Relation::Lt };
        bound.entails(&running) || interior.entails(&running) && rises()
    })
}

/// A lower bound on the rate of the expression of `bound` in `location`, if one is known.
fn least_slope(model: &Model, location: &Location, bound: &Constraint) -> Option<Rational> {
    let mut slope = Rational::ZERO;
    for (term, coefficient) in bound.expression.terms.iter().filter(|(term, _)| model.reads_continuous(term)) {
        if term.args().iter().any(|subscript| *subscript != Term::bound(OWN)) {
            return None;
        }
        let rate = rate_in(model, location, model.variable(term.as_symbol()?)?)?;
        let slowest = if coefficient.sign().is_gt() { rate.lower? } else { rate.upper? };
        slope = &slope + &(coefficient * &slowest);
    }
    Some(slope)
}

/// The rate of a global, or of the process's own cell, while `location` is occupied, if that alone fixes it.
fn rate_in(model: &Model, location: &Location, variable: &Variable) -> Option<Rate> {
    let is_own_cell = variable.rank == 1 && location.occupied.has_bound();
    let own_default = is_own_cell.then(|| variable.rate.clone());
    flow(location, variable).cloned().or_else(|| uniform_rate(model, variable)).or(own_default)
}
