//! The words for stuck states, and for runs that never respond.

use itertools::Itertools;

use super::evidence::for_whom;
use crate::base::wording::count;
use crate::interpreter::trace::{Action, Ending, Step, Tail, Trace};
use crate::outcome::{Blame, Blocked, Quotation, Standstill};

/// JSON has them all.
const MOST_BLOCKED_SHOWN: usize = 30;

/// How long a run is, as in `in 3 steps` or `by a loop of 4 steps after 1`.
pub(super) fn extent(trace: &Trace) -> String {
    let steps = count(trace.length, "step");
    match trace.ending.map(|ending| ending.tail) {
        Some(Tail::Loop { from }) => {
            let is_transition = |step: &&Step| matches!(step.action, Action::Transition { .. });
            let before = trace.steps.iter().take(from).filter(is_transition).count();
            format!("by a loop of {} after {before}", count(trace.length - before, "step"))
        }
        Some(Tail::Waits) => format!("by an endless delay after {steps}"),
        Some(Tail::Stuck) => format!("by a deadlock after {steps}"),
        Some(Tail::Overdue) | None => format!("in {steps}"),
    }
}

/// What is special about the state of a run that follows so many steps, delays included.
pub(super) fn marks(trace: &Trace, position: usize) -> Vec<&'static str> {
    let Some(Ending { since, tail }) = trace.ending else { return Vec::new() };
    let is_last = position == trace.steps.len();
    let of_tail = match tail {
        Tail::Loop { from } if from == position => Some("the loop begins"),
        Tail::Loop { .. } if is_last => Some("the loop repeats for ever"),
        Tail::Waits if is_last => Some("the delay goes on for ever"),
        _ => None,
    };
    (since == position).then_some("the wait begins").into_iter().chain(of_tail).collect()
}

/// The sentence that says which response does not come.
pub(super) fn unanswered(blame: &Blame) -> Option<String> {
    let wait = blame.unanswered.as_ref()?;
    let whom = for_whom(blame);
    let opening = match &wait.premise {
        Some(premise) => format!("When the wait begins, `{premise}` holds{whom}. From then on"),
        None => format!("From the start{whom}"),
    };
    let how_long = match &wait.bound {
        Some(bound) => format!("throughout the bound of {bound}, and the run goes on to {}", wait.waited),
        None => "for ever".to_owned(),
    };
    Some(format!("{opening}, `{}` ({}) stays {} {how_long}.", blame.conjunct, blame.place, blame.value))
}

/// What blocks each transition and time, a line for each.
pub(super) fn standstill(standstill: &Standstill) -> Vec<String> {
    let Standstill { blocked, time_stops_at } = standstill;
    let mut lines = vec![match blocked.is_empty() {
        true => "No transition leaves these locations.".to_owned(),
        false => "No transition can be taken, now or after any delay:".to_owned(),
    }];
    // A step whose parties are all in place says more than one that lacks a partner.
    let shown = blocked.iter().sorted_by_key(|blocked| blocked.absent).take(MOST_BLOCKED_SHOWN);
    lines.extend(shown.map(|blocked| format!("  {}", blocked_line(blocked))));
    if blocked.len() > MOST_BLOCKED_SHOWN {
        lines.push(format!("  and {} more", blocked.len() - MOST_BLOCKED_SHOWN));
    }
    lines.extend(time_stops_at.iter().map(|limit| format!("Time cannot get past {}.", quoted(limit))));
    lines
}

fn blocked_line(blocked: &Blocked) -> String {
    let Blocked { transition, movers, kinds, by, afterwards, absent } = blocked;
    let step =
        Action::Transition { transition: transition.clone(), movers: movers.clone(), choices: Default::default() };
    let how = match (afterwards, absent) {
        (true, _) => "would break",
        (_, true) => "needs a party in",
        _ => "is blocked by",
    };
    format!("{} {how} {}", Step { kinds: kinds.clone(), ..Step::from(step) }.title(), quoted(by))
}

fn quoted(Quotation { conjunct, place }: &Quotation) -> String {
    format!("`{conjunct}` ({place})")
}
