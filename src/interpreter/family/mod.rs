//! Runs of the networks that a grammar generates: whether one belongs to the grammar, and ends as it claims.

mod replay;
pub mod witness;

use super::ruling::{Refusal, Ruling};
use super::trace::Trace;
use super::{Blame, Violation};
use crate::base::budget::{Budget, GaveUp};
use crate::base::meter::Meter;
use crate::model::family::{Query, System};
use replay::replay;
use witness::choose_bad;

pub const NO_INSTANCE: &str = "the run names no instance of a grammar";

/// Derives the run's instance again, takes its steps, and checks that it violates `query`.
pub fn audit(system: System, trace: &Trace, query: Option<&Query>, budget: &Budget) -> Result<Ruling, GaveUp> {
    let Some(instance) = &trace.instance else { return Ok(Ruling::Refused(Refusal::at_start(NO_INSTANCE.into()))) };
    let end = match replay(system, instance, trace) {
        Ok(end) => end,
        Err(refusal) => return Ok(Ruling::Refused(refusal)),
    };
    let Some(query) = query else { return Ok(Ruling::Replays { broken: None }) };
    let Some(chosen) = choose_bad(query, &end.terms, &end.states, &mut Meter::new(budget, usize::MAX))? else {
        let reason = format!("the grammar allows the run, but query {} holds", query.name);
        return Ok(Ruling::Refused(Refusal::at_end(trace, reason)));
    };
    let processes = query.tags.iter().zip(chosen).map(|(tag, process)| (tag.name.clone(), process + 1)).collect();
    let broken = Blame { conjunct: query.text.clone(), processes, ..Blame::of(&query.span, true) };
    Ok(Ruling::Replays { broken: Some(broken) })
}

/// Replays a run that a search says violates `query`.
pub fn violation(system: System, trace: Trace, query: &Query, budget: &Budget) -> Result<Violation, GaveUp> {
    match audit(system, &trace, Some(query), budget)? {
        Ruling::Replays { broken: Some(broken) } => Ok(Violation::new(trace, broken)),
        other => Err(GaveUp::Internal(format!("a run that the search found does not replay: {other:?}"))),
    }
}
