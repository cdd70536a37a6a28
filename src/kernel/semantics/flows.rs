//! What the flows allow a variable to gain in a delay.

use itertools::Itertools;

use crate::logic::{Linear, Term};
use crate::model::{CELL, Flow, Location, Model, OWN, Rate, Variable};

/// The rate that `location` gives `variable`, if it gives one.
pub(super) fn flow<'a>(location: &'a Location, variable: &Variable) -> Option<&'a Rate> {
    location.flows.iter().find(|(flowing, _)| *flowing == variable.id).map(|(_, rate)| rate)
}

/// Whether all automata can be, at once, where no location gives `variable` a rate.
fn default_applies(model: &Model, variable: &Variable) -> bool {
    let leaves_it_free = |location: &Location| flow(location, variable).is_none();
    model.automata.iter().all(|automaton| automaton.locations.iter().any(leaves_it_free))
}

/// The rate of a variable that has the same one everywhere.
pub(super) fn uniform_rate(model: &Model, variable: &Variable) -> Option<Rate> {
    let of_locations = model.locations().filter_map(|location| flow(location, variable));
    let default = default_applies(model, variable).then_some(&variable.rate);
    of_locations.chain(default).all_equal_value().ok().cloned()
}

/// The formula that says that each cell of `variable` may gain `gain` in `duration`, where the automata now are.
pub(super) fn obeys_flows(model: &Model, variable: &Variable, gain: &Term, duration: &Term) -> Term {
    if let Some(rate) = uniform_rate(model, variable) {
        return within(&rate, gain, duration).closed();
    }
    // A location governs only globals and the cell of the process that is there.
    let gain = gain.bind(&CELL[..1], &[Term::bound(OWN)]);
    let governing = model.locations().filter_map(|location| Some((flow(location, variable)?, location))).collect_vec();
    let mut conditions = Vec::new();
    for rate in governing.iter().map(|(rate, _)| *rate).unique() {
        let with_this_rate = governing.iter().filter(|(other, _)| *other == rate);
        let occupied = Term::any(with_this_rate.map(|(_, location)| location.occupied.clone()));
        conditions.push(occupied.implies(&within(rate, &gain, duration)).closed());
    }
    if default_applies(model, variable) {
        let is_free = model.is_ungoverned(variable.id);
        conditions.push(is_free.implies(&within(&variable.rate, &gain, duration)).closed());
    }
    Term::all(conditions)
}

/// The formula that says that `flow` holds, with `rate` for the derivative of each cell and this `offset`.
pub(super) fn obeys(flow: &Flow, rate: impl Fn(&Term) -> Term, offset: &Term) -> Term {
    let add = |sum: Term, (cell, coefficient): &(Term, Term)| sum.plus(&rate(cell).multiplied_by(coefficient));
    let sum = flow.rates.iter().fold(offset.clone(), add);
    flow.condition.implies(&Linear::of(&sum).compare(flow.relation)).closed()
}

/// `of_any_cell`, a gain or a rate, said of `cell`. What is read through `none` stays put.
pub(super) fn cell_value(cell: &Term, of_any_cell: &Term) -> Term {
    let subscripts = cell.args();
    let is_in_state = Term::all(subscripts.iter().map(Term::is_process));
    Term::ite(&is_in_state, of_any_cell.bind(&CELL[..subscripts.len()], subscripts), Term::int(0))
}

fn within(rate: &Rate, gain: &Term, duration: &Term) -> Term {
    if let Some(rate) = rate.fixed() {
        return gain.equals(&duration.times(rate));
    }
    let mut bounds = Vec::new();
    if let Some(lower) = &rate.lower {
        bounds.push(duration.times(lower).at_most(gain));
    }
    if let Some(upper) = &rate.upper {
        bounds.push(gain.at_most(&duration.times(upper)));
    }
    // Even an unbounded rate gains nothing in no time.
    if bounds.len() < 2 {
        bounds.push(Term::int(0).less(duration).or(&gain.equals(&Term::int(0))));
    }
    Term::all(bounds)
}
