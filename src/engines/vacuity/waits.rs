//! Signs that the proof of a response is hollow: no wait ever begins, or time stops before one ends.

use super::probe::findings;
use super::seen::{Seen, Walks};
use super::{Audit, Plan, QUICK, Sanity, time};
use crate::base::budget::GaveUp;
use crate::base::source::Span;
use crate::engines::Task;
use crate::interpreter::trace::Trace;
use crate::logic::Term;
use crate::outcome::{Finding, Remark};

/// It often takes two processes to block each other, and the observer's step counts too.
const QUICK_FOR_WAITS: Plan = Plan { searched_sizes: 2, depth: 11, unrolled: 200, ..QUICK };

/// Why a response holds for no good reason.
pub enum HollowWait {
    /// The premise never holds without the response.
    NeverBegins,
    /// This run of the observed model ends in a timelock, with a wait pending.
    TimeStops(Box<Trace>),
}

/// `task` is about an observed model, in which `no_wait` says that none is pending. `timelock` is that of the plain one.
pub fn hollow_wait(
    task: Task,
    no_wait: &Term,
    timelock: Option<&Term>,
    span: &Span,
    sanity: Sanity,
) -> Result<Option<HollowWait>, GaveUp> {
    let plan = if sanity == Sanity::Quick { Some(&QUICK_FOR_WAITS) } else { sanity.plan(task) };
    let Some(plan) = plan else { return Ok(None) };
    let mut targets = vec![(no_wait.not(), span)];
    targets.extend(timelock.map(|timelock| (no_wait.not().and(timelock), span)));
    Ok(match findings(&Audit { task, plan, proved: Vec::new() }, targets)?.as_slice() {
        [Finding::Unreachable { .. }, ..] => Some(HollowWait::NeverBegins),
        [_, Finding::Reached { trace }] => Some(HollowWait::TimeStops(trace.clone())),
        _ => None,
    })
}

/// Where random runs show that time can stop for good, even while transitions go on.
pub fn where_time_stops(task: Task, sanity: Sanity) -> Result<Option<Remark>, GaveUp> {
    let Some(plan) = sanity.plan(task) else { return Ok(None) };
    let mut walks = Walks::new(task, plan, Seen::new(task.model()));
    walks.cover()?;
    time::where_time_stops(&Audit { task, plan, proved: Vec::new() }, &mut walks)
}
