//! Reachable states from which time cannot pass without bound.
//!
//! The interpreter proposes them among its samples, and an exact query confirms each in one of two ways: the state lies
//! in a finite set that no transition leaves and in which no time passes; or no transition can ever follow it, and
//! every delay from it is bounded.

use itertools::Itertools;

use super::Audit;
use super::probe::only;
use super::seen::Walks;
use crate::base::budget::GaveUp;
use crate::base::source::Span;
use crate::base::wording::count;
use crate::engines::sampling::Samples;
use crate::interpreter::{Arbitrary, Instance, Move, State};
use crate::kernel::semantics::{Choice, Semantics, Step, StepKind};
use crate::kernel::{Processes, Query};
use crate::logic::{Rational, Term};
use crate::model::{Model, Rate};
use crate::outcome::Remark;

/// The two smallest sizes are looked at. With one process nothing else can move, which shows a timelock soonest.
const SIZES: usize = 2;
/// With more processes than this, a delay costs so much that fewer moves are made.
const FEW_PROCESSES: usize = 16;
/// States in a set that no transition leaves.
const MAX_TRAP: usize = 40;
/// Exact queries on one instance.
const MAX_CONFIRMATIONS: usize = 6;
/// Random moves that look for a way out of a delay, before a query does.
const WAY_OUT: usize = 8;
/// A delay that cannot last this long is bounded.
const LONG: i64 = 1 << 40;

pub(super) fn where_time_stops<'t>(audit: &Audit<'t>, walks: &mut Walks<'t>) -> Result<Option<Remark>, GaveUp> {
    let task = audit.task;
    // It reasons about intervals of rates.
    let applies = task.model().flows.is_empty() && can_stop_time(task.model());
    let Some(delay) = task.semantics().delays.first().filter(|_| applies) else { return Ok(None) };
    let mut time_has_passed = walks.seen.time_has_passed;
    for n in task.system.instances().take(SIZES) {
        let Some(samples) = walks.samples(n)? else { continue };
        let moves = audit.plan.timed_moves * FEW_PROCESSES / n.max(FEW_PROCESSES);
        samples.grow(moves.saturating_sub(samples.moves_made), task.budget)?;
        time_has_passed |= samples.has_waited;
        let mut search = Search { audit, delay, samples, query: None, confirmations: 0 };
        if let Some(stuck) = search.find(2 * moves)? {
            return Ok(Some(warning(audit, search.samples, stuck, time_has_passed)));
        }
    }
    Ok(None)
}

fn can_stop_time(model: &Model) -> bool {
    let mut always = model.constraints.iter().chain(model.locations().flat_map(|location| &location.invariants));
    let governs_a_global = |(variable, _): &(usize, Rate)| model.variables[*variable].rank == 0;
    !model.stops.is_empty()
        || always.any(|fact| model.reads_continuous(&fact.formula))
        || model.variables.iter().any(|variable| variable.continuous && variable.floor.is_some())
        || model.locations().any(|location| !location.stops.is_empty() || location.flows.iter().any(governs_a_global))
}

/// What the random runs have done after a sample.
#[derive(Clone, Copy, Default)]
struct Future {
    waits: bool,
    acts: bool,
}

fn futures(samples: &Samples) -> Vec<Future> {
    let mut futures = vec![Future::default(); samples.found.len()];
    for sample in (0..futures.len()).rev() {
        let Some((earlier, step)) = samples.origin(sample) else { continue };
        let is_delay = matches!(step, Move::Wait { .. });
        futures[earlier].waits |= is_delay || futures[sample].waits;
        futures[earlier].acts |= !is_delay || futures[sample].acts;
    }
    futures
}

struct Search<'a, 't> {
    audit: &'a Audit<'t>,
    delay: &'t Step,
    samples: &'a mut Samples<'t>,
    /// About any legal state of the instance, with its transitions. Made for the first confirmation.
    query: Option<(Query<'t>, Choice<'t>)>,
    confirmations: usize,
}

impl<'t> Search<'_, 't> {
    /// The first sample from which time stops for good, among so many.
    fn find(&mut self, most: usize) -> Result<Option<usize>, GaveUp> {
        let mut tried = Vec::new();
        for (sample, future) in futures(self.samples).into_iter().enumerate().take(most) {
            self.audit.task.budget.check()?;
            if self.confirmations == MAX_CONFIRMATIONS {
                break;
            }
            let control = self.control(sample);
            if tried.contains(&control) {
                continue;
            }
            let before = self.confirmations;
            if self.stops_for_good(sample, future)? {
                return Ok(Some(sample));
            }
            tried.extend((self.confirmations > before).then_some(control));
        }
        Ok(None)
    }

    /// The cells of a sample that time does not change.
    fn control(&self, sample: usize) -> Vec<Rational> {
        let cells = self.samples.instance.cell_variables().zip(&self.samples.found[sample].state);
        cells.filter(|(variable, _)| !variable.continuous).map(|(_, value)| value.clone()).collect()
    }

    fn stops_for_good(&mut self, sample: usize, future: Future) -> Result<bool, GaveUp> {
        if future.waits || self.samples.can_wait(sample) {
            let is_suspect = !future.acts && self.samples.is_only_waiting(sample);
            return Ok(is_suspect && self.ends_in_a_bounded_delay(sample)?);
        }
        let Some(trap) = self.timeless_closure(sample) else { return Ok(false) };
        // A walk makes no delay in which nothing moves, although time passes in it.
        if trap.iter().any(|&state| why_time_stops(self.samples, state).is_none()) {
            return Ok(false);
        }
        self.is_trap(&trap)
    }

    /// All that transitions lead to from `sample`, unless time passes in one of those states or they are many.
    fn timeless_closure(&mut self, sample: usize) -> Option<Vec<usize>> {
        let mut closure = vec![sample];
        let mut done = 0;
        while let Some(&from) = closure.get(done) {
            for transition in 0..self.samples.taken.len() {
                let reached = self.samples.branch(from, &StepKind::Transition(transition));
                let new = reached.into_iter().unique().filter(|state| !closure.contains(state)).collect_vec();
                if closure.len() + new.len() > MAX_TRAP || new.iter().any(|&state| self.samples.can_wait(state)) {
                    return None;
                }
                closure.extend(new);
            }
            done += 1;
        }
        Some(closure)
    }

    fn is_trap(&mut self, trap: &[usize]) -> Result<bool, GaveUp> {
        let inside = Term::any(trap.iter().map(|&sample| self.is_at(sample)));
        let waits = self.waits_longer_than(0);
        let (query, jump) = self.query()?;
        let leaves = jump.possible().and(&jump.after(&inside).not());
        let escapes = query.ground(&inside.and(&waits.or(&leaves)))?;
        Ok(!query.is_sat(&[escapes])?)
    }

    fn ends_in_a_bounded_delay(&mut self, sample: usize) -> Result<bool, GaveUp> {
        let semantics = self.audit.task.semantics();
        // One straight delay shows all that time can reach only if none has to be cut.
        if semantics.delays.len() > 1 || why_time_stops(self.samples, sample).is_none() {
            return Ok(false);
        }
        if self.walks_to_a_transition(sample) {
            return Ok(false);
        }
        let here = self.is_at(sample);
        let waits_long = self.waits_longer_than(LONG);
        let wait = only(semantics, self.delay);
        let (query, jump) = self.query()?;
        let acts = wait.possible().and(&wait.after(&jump.possible()));
        let escapes = query.ground(&here.and(&waits_long.or(&acts)))?;
        Ok(!query.is_sat(&[escapes])?)
    }

    fn walks_to_a_transition(&mut self, sample: usize) -> bool {
        let taken_before = self.samples.taken.clone();
        self.samples.walk_from(sample, WAY_OUT);
        self.samples.taken != taken_before
    }

    fn query(&mut self) -> Result<&mut (Query<'t>, Choice<'t>), GaveUp> {
        let task = self.audit.task;
        let n = self.samples.instance.n;
        self.confirmations += 1;
        Ok(match &mut self.query {
            Some(known) => known,
            empty => {
                let jump = Choice::among(task.semantics(), &task.semantics().transitions, n)?;
                empty.insert((Query::new(task.semantics(), Processes::Exactly(n), task.budget)?, jump))
            }
        })
    }

    fn is_at(&self, sample: usize) -> Term {
        is_in_state(self.audit.task.semantics(), self.samples.instance.n, &self.samples.found[sample].state)
    }

    fn waits_longer_than(&self, time: i64) -> Term {
        let StepKind::Delay { duration } = &self.delay.kind else { unreachable!("it is a delay") };
        only(self.audit.task.semantics(), self.delay).possible().and(&Term::int(time).less(duration))
    }
}

fn is_in_state(semantics: &Semantics, n: usize, state: &State) -> Term {
    let cells = semantics.cells(n).zip(state);
    Term::all(cells.map(|(cell, value)| cell.equals(&Term::value(value.clone(), cell.sort()))))
}

/// What keeps a long delay from `sample`, and where that is written.
fn why_time_stops<'m>(samples: &Samples<'m>, sample: usize) -> Option<(String, &'m Span)> {
    let instance: &Instance<'m> = &samples.instance;
    let state = &samples.found[sample].state;
    let rates = instance.rates(state);
    if let Some((variable, _)) = instance.cell_variables().zip(&rates).find(|(_, rate)| rate.is_empty()) {
        let governs = |flows: &[(usize, Rate)]| flows.iter().any(|(flowing, _)| *flowing == variable.id);
        let locations = instance.occupied(state).map(|(_, location)| location).filter(|at| governs(&at.flows));
        let locations = locations.collect_vec();
        let named = locations.iter().map(|at| format!("`{}` (line {})", at.name, at.span.line())).unique();
        let cause = format!("the flows of `{}` in {} have no rate in common", variable.name, named.format(" and "));
        return Some((cause, &locations.first()?.span));
    }
    let long = Rational::from(LONG);
    let slowest = |rate: &Rate| rate.lower.iter().fold(Rational::ZERO, |least, lower| least.max(lower.clone()));
    let speed = |rate: &Rate| rate.upper.iter().fold(slowest(rate), |speed, upper| speed.min(upper.clone()));
    let end: State = state.iter().zip(&rates).map(|(value, rate)| value + &(&speed(rate) * &long)).collect();
    let refusal = instance.wait(state, &long, &end, &Arbitrary::plain()).err()?;
    Some((format!("it cannot get past `{}`", refusal.span.excerpt()), refusal.span))
}

fn warning(audit: &Audit, samples: &Samples, stuck: usize, time_has_passed: bool) -> Remark {
    let run = samples.run_to(stuck);
    let size = audit.task.system.coverage().map(|_| format!(" with N = {}", run.n)).unwrap_or_default();
    let steps = run.length();
    let what = match time_has_passed {
        true if steps == 0 => format!("time stops for good before the first step{size}"),
        true => format!("time can stop for good, after {}{size}", count(steps, "step")),
        false if steps == 0 => "time never passes".to_owned(),
        false => format!("time never passes in a run of {}{size}, nor ever after", count(steps, "step")),
    };
    match why_time_stops(samples, stuck) {
        Some((cause, span)) => Remark::at(span, format!("{what}: {cause}")),
        None => Remark::new(what),
    }
}
