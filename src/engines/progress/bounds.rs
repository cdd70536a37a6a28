//! Bounds within which a response may come. Any will do, so they need not be tight.

use itertools::Itertools;

use crate::kernel::progress::Observed;
use crate::logic::{Constraint, Linear, Op, Rational, Term};
use crate::model::{Goal, Model};

/// Each round of guesses is this many times the one before.
const GROWTH: i64 = 8;

/// The bounds that the lemmas of `plain` put on the observer's clock.
pub fn stated_bounds(plain: &Model, observed: &Observed) -> Vec<Term> {
    let response = observed.response();
    let waited = plain.variables[response.observer.waited].read([]);
    let processes = response.binders.iter().map(|binder| Term::bound(binder.id)).collect_vec();
    let mut bounds = Vec::new();
    for lemma in plain.properties.iter().filter(|property| matches!(property.goal, Goal::Observed)) {
        let comparisons = lemma.formula.collect(|part| matches!(part.op(), Op::Compare(_)));
        let solved = comparisons.iter().filter_map(|it| Constraint::of(it)?.expression.solved_for(&waited));
        bounds.extend(solved.filter_map(|bound| in_terms_of(&bound.to_term(), &processes)));
    }
    bounds.into_iter().filter(|bound| observed.is_fixed(bound)).unique().collect()
}

/// A lemma has binders of its own. They are taken to stand for `processes`, in order.
fn in_terms_of(bound: &Term, processes: &[Term]) -> Option<Term> {
    let binders = bound.free_binders().into_iter().sorted().collect_vec();
    Some(bound.bind(&binders, processes.get(..binders.len())?))
}

/// A multiple of the sum of all deadlines, and the same for each process. They grow with `round`, which counts from 0.
pub fn guessed_bounds(plain: &Model, observed: &Observed, round: u32) -> Vec<Term> {
    let once = sum_of_deadlines(plain, observed).times(&GROWTH.pow(round).into());
    let for_each = plain.has_processes().then(|| once.multiplied_by(&Term::size()));
    [once].into_iter().chain(for_each).collect()
}

/// Only invariants and stops force a step, so a wait is made up of the stretches that they allow.
fn sum_of_deadlines(model: &Model, observed: &Observed) -> Term {
    let of_locations = model.locations().flat_map(|location| location.invariants.iter().chain(&location.stops));
    let facts = of_locations.chain(&model.constraints).chain(&model.stops).chain([&observed.response().response]);
    let is_deadline = |part: &Term| matches!(part.op(), Op::Compare(_)) && model.reads_continuous(part);
    let mut deadlines = Vec::new();
    for comparison in facts.flat_map(|fact| fact.formula.collect(is_deadline)) {
        let Linear { terms, constant } = Linear::of(&comparison.args()[0]);
        let (moving, still): (Vec<_>, Vec<_>) = terms.into_iter().partition(|(term, _)| model.reads_continuous(term));
        let scale = moving.iter().map(|(_, coefficient)| coefficient.abs()).min().unwrap_or(Rational::ONE);
        let fixed = still.iter().filter(|(term, _)| observed.is_fixed(term) && !term.has_bound());
        let length = Term::total(fixed.map(|(term, coefficient)| term.times(&coefficient.abs())));
        deadlines.push(length.plus(&Term::number(constant.abs())).times(&(&Rational::ONE / &scale)));
    }
    let sum = Term::total(deadlines.into_iter().unique()).times(&(&Rational::ONE / &slowest_rate(model)));
    if sum.is_false() { Term::int(1) } else { sum }
}

/// The least bound on a rate, other than 0, or else 1.
fn slowest_rate(model: &Model) -> Rational {
    let of_locations = model.locations().flat_map(|location| &location.flows).map(|(_, rate)| rate);
    let rates = model.variables.iter().map(|variable| &variable.rate).chain(of_locations);
    let speeds = rates.flat_map(|rate| rate.lower.iter().chain(&rate.upper)).map(Rational::abs);
    speeds.filter(|speed| !speed.is_zero()).fold(Rational::ONE, Ord::min)
}
