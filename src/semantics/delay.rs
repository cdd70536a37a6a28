//! The time step, with no quantifier over time.
//!
//! A delay is a straight line. Convex invariants hold along it if they hold at its ends. For stops
//! and other invariants, the delay may not cross any of their boundaries; each comparison then has
//! one truth value inside the line, which the midpoint shows. Every legal delay is a chain of
//! such delays, so the encoding is exact.

use itertools::Itertools;

use super::{Choice, Semantics, Step, StepKind};
use crate::logic::{Constraint, Op, Rational, Relation, Sort, Term};
use crate::model::{CELL, Fact, Location, Model, OWN, Rate, Update, Variable};

/// How many delays in a row a search allows, where one may not be enough.
const PIECES: usize = 3;

/// A condition that must last through a delay, wherever `occupied` holds.
struct Watched {
    occupied: Term,
    condition: Term,
    /// The negation of a stop, which need not hold at the very end.
    may_end_false: bool,
}

impl Semantics<'_> {
    pub(super) fn add_delays(&mut self) {
        if !self.model.is_timed() {
            return;
        }
        let watched = watched_conditions(self.model);
        let pieces = if watched.iter().all(|watched| watched.forbids_crossing(self.model)) { 1 } else { PIECES };
        for piece in 0..pieces {
            let delay = self.delay(&"'".repeat(piece), &watched);
            self.delays.push(delay);
        }
    }

    fn delay(&mut self, suffix: &str, watched: &[Watched]) -> Step {
        let model = self.model;
        let duration = self.new_input(format!("delay{suffix}"), Sort::Real, 0).read([]);
        let mut guards = vec![Term::int(0).at_most(&duration)];
        let mut gains = Vec::new();
        for variable in model.variables.iter().filter(|variable| variable.continuous) {
            let gain = match uniform_rate(model, variable).as_ref().and_then(Rate::fixed) {
                Some(rate) => duration.times(rate),
                None => {
                    let gain = self
                        .new_input(format!("change of {}{suffix}", variable.name), Sort::Real, variable.rank)
                        .read(variable.any_cell());
                    guards.push(obeys_flows(model, variable, &gain, &duration));
                    gain
                }
            };
            gains.push((variable, gain));
        }
        let moved = |share: &Rational| Step {
            kind: StepKind::Delay { duration: duration.clone() },
            movers: Vec::new(),
            guard: Term::truth(true),
            updates: gains.iter().map(|(variable, gain)| increase(variable, &gain.times(share))).collect(),
        };
        let whole = moved(&Rational::ONE);
        let (middle, end) =
            (Choice::new(self, vec![moved(&(&Rational::ONE / &2.into()))]), Choice::new(self, vec![whole.clone()]));
        guards.extend(watched.iter().map(|watched| watched.lasts(model, &middle, &end, &duration)));
        Step { guard: Term::all(guards), ..whole }
    }
}

fn increase(variable: &Variable, gain: &Term) -> Update {
    let (subscripts, binders) = (variable.any_cell(), CELL[..variable.rank].to_vec());
    let value = variable.read(subscripts.clone()).plus(gain);
    Update { variable: variable.id, binders, condition: Term::truth(true), subscripts, value }
}

fn flow<'a>(location: &'a Location, variable: &Variable) -> Option<&'a Rate> {
    location.flows.iter().find(|(flowing, _)| *flowing == variable.id).map(|(_, rate)| rate)
}

fn default_applies(model: &Model, variable: &Variable) -> bool {
    model.automata.iter().all(|automaton| automaton.locations.iter().any(|location| flow(location, variable).is_none()))
}

/// The rate of a variable that has the same one everywhere.
fn uniform_rate(model: &Model, variable: &Variable) -> Option<Rate> {
    let default = default_applies(model, variable).then_some(&variable.rate);
    model.locations().filter_map(|location| flow(location, variable)).chain(default).all_equal_value().ok().cloned()
}

fn within(rate: &Rate, gain: &Term, duration: &Term) -> Term {
    if let Some(rate) = rate.fixed() {
        return gain.equals(&duration.times(rate));
    }
    let (lower, upper) = (
        rate.lower.as_ref().map(|r| duration.times(r).at_most(gain)),
        rate.upper.as_ref().map(|r| gain.at_most(&duration.times(r))),
    );
    let no_jump =
        (lower.is_none() || upper.is_none()).then(|| Term::int(0).less(duration).or(&gain.equals(&Term::int(0))));
    Term::all([lower, upper, no_jump].into_iter().flatten())
}

fn obeys_flows(model: &Model, variable: &Variable, gain: &Term, duration: &Term) -> Term {
    if let Some(rate) = uniform_rate(model, variable) {
        return within(&rate, gain, duration).closed();
    }
    let gain = gain.bind(&CELL[..1], &[Term::bound(OWN)]);
    let governed = model
        .locations()
        .filter_map(|location| Some((flow(location, variable)?, location.occupied.clone())))
        .collect_vec();
    let rates = governed.iter().map(|(rate, _)| *rate).unique();
    let flows = rates.map(|rate| {
        let occupied = governed.iter().filter(|(other, _)| *other == rate).map(|(_, occupied)| occupied.clone());
        Term::any(occupied).implies(&within(rate, &gain, duration)).closed()
    });
    let default = default_applies(model, variable).then(|| {
        let free = Term::all(governed.iter().map(|(_, occupied)| occupied.not()));
        // A global is free only if no process at all governs it.
        let free = if variable.rank == 0 { free.closed() } else { free };
        free.implies(&within(&variable.rate, &gain, duration)).closed()
    });
    Term::all(flows.chain(default))
}

fn watched_conditions(model: &Model) -> Vec<Watched> {
    let mut watched = Vec::new();
    let mut add = |occupied: &Term, invariants: &[Fact], stops: Vec<&Fact>| {
        let lasting =
            invariants.iter().flat_map(|fact| fact.formula.conjuncts()).filter(|part| !is_convex(model, part, true));
        let conditions = lasting.map(|part| (part, false)).chain(stops.iter().map(|stop| (stop.formula.not(), true)));
        watched.extend(conditions.map(|(condition, may_end_false)| Watched {
            occupied: occupied.clone(),
            condition,
            may_end_false,
        }));
    };
    add(&Term::truth(true), &model.constraints, model.stops.iter().collect());
    for location in model.locations() {
        let stops = location.stops.iter().filter(|stop| !is_enforced_by_invariant(model, location, &stop.formula));
        add(&location.occupied, &location.invariants, stops.collect());
    }
    watched
}

/// Whether the points where `formula` has this truth are convex in the continuous variables.
fn is_convex(model: &Model, formula: &Term, truth: bool) -> bool {
    let mut moving = formula.args().iter().filter(|arg| model.reads_continuous(arg));
    match formula.op() {
        _ if !model.reads_continuous(formula) => true,
        Op::Not => moving.all(|arg| is_convex(model, arg, !truth)),
        op @ (Op::And | Op::Or) if (*op == Op::And) == truth => moving.all(|arg| is_convex(model, arg, truth)),
        Op::And | Op::Or => moving.exactly_one().is_ok_and(|arg| is_convex(model, arg, truth)),
        Op::Forall(_) => truth && moving.all(|arg| is_convex(model, arg, truth)),
        Op::Compare(relation) => truth || *relation != Relation::Eq,
        _ => false,
    }
}

/// The usual deadline, `invariant x <= B` with `stop x >= B` while `x` rises, needs no stop.
fn is_enforced_by_invariant(model: &Model, location: &Location, stop: &Term) -> bool {
    let Some(running) = Constraint::of(&stop.not()) else { return false };
    let bounds =
        location.invariants.iter().flat_map(|fact| fact.formula.conjuncts()).filter_map(|part| Constraint::of(&part));
    bounds.filter(|bound| matches!(bound.relation, Relation::Le | Relation::Lt)).any(|bound| {
        let inside = Constraint { expression: bound.expression.clone(), relation: Relation::Lt };
        bound.entails(&running)
            || (inside.entails(&running)
                && least_slope(model, location, &bound).is_some_and(|slope| slope.sign().is_gt()))
    })
}

fn least_slope(model: &Model, location: &Location, bound: &Constraint) -> Option<Rational> {
    let mut moving = bound.expression.terms.iter().filter(|(term, _)| model.reads_continuous(term));
    moving.try_fold(Rational::ZERO, |slope, (term, coefficient)| {
        let variable =
            model.variable(term.as_symbol()?).filter(|_| term.args().iter().all(|arg| *arg == Term::bound(OWN)))?;
        let own_default = (variable.rank == 1 && location.occupied.has_bound()).then(|| variable.rate.clone());
        let rate = flow(location, variable).cloned().or_else(|| uniform_rate(model, variable)).or(own_default)?;
        let extreme = if coefficient.sign().is_gt() { rate.lower } else { rate.upper }?;
        Some(&slope + &(coefficient * &extreme))
    })
}

impl Watched {
    /// Whether a delay that crosses one of its boundaries is illegal anyway.
    fn forbids_crossing(&self, model: &Model) -> bool {
        let is_single = |part: &Term| !model.reads_continuous(part) || matches!(part.atom().0.op(), Op::Compare(_));
        self.condition.conjuncts().iter().all(is_single)
    }

    fn lasts(&self, model: &Model, middle: &Choice, end: &Choice, duration: &Term) -> Term {
        let boundaries =
            self.condition.collect(|part| matches!(part.op(), Op::Compare(_)) && model.reads_continuous(part));
        let uncrossed = boundaries.iter().map(|comparison| {
            let (zero, ends) = (Term::int(0), [comparison.args()[0].clone(), end.after(&comparison.args()[0])]);
            let one_side = Term::all(ends.iter().map(|value| value.at_most(&zero)))
                .or(&Term::all(ends.iter().map(|value| zero.at_most(value))));
            let inner = one_side.free_binders().into_iter().filter(|&binder| binder != OWN).collect_vec();
            Term::forall(&inner, one_side)
        });
        let inside = Term::all([middle.after(&self.condition)].into_iter().chain(uncrossed));
        let lasts =
            if self.may_end_false { self.condition.and(&inside).or(&duration.equals(&Term::int(0))) } else { inside };
        self.occupied.implies(&lasts).closed()
    }
}
