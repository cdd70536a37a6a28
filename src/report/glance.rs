//! A verdict in one line, for an editor to show beside its property.

use itertools::Itertools;

use super::evidence::evidence;
use super::text::{covering, other_sizes};
use crate::interpreter::trace::{Action, Step, Trace};
use crate::outcome::{Finding, Outcome, PropertyOutcome};

/// Of a longer run, only so many transitions at the end are listed.
const MOST_STEPS_LISTED: usize = 12;

/// The verdict on one property, at three lengths.
#[derive(Clone, Debug)]
pub struct Glance {
    /// As in `proved for every N` or `violated in 8 steps, with N = 2`. An `unknown` says why.
    pub headline: String,
    /// The transitions of its run on one line, if it has any.
    pub run: Option<String>,
    /// The run in full, what the proof rests on, or what to try next.
    pub details: Option<String>,
}

/// The words for `property`, which is one of those in `outcome`.
pub fn glance(property: &PropertyOutcome, outcome: &Outcome) -> Glance {
    let finding = &property.finding;
    let verdict = finding.verdict();
    let sizes = match property.only_n {
        Some(n) => format!(" for N = {n}"),
        None => covering(outcome.sizes.as_ref()),
    };
    let headline = match finding {
        Finding::Proved { .. } | Finding::Unreachable { .. } => format!("{verdict}{sizes}"),
        Finding::Measured { values, .. } => format!("{verdict}{sizes}: {}", values.iter().format(", ")),
        Finding::Violated { .. } | Finding::Reached { .. } => format!("{verdict} {}", finding.gist()),
        _ => format!("{verdict}: {}", finding.gist()),
    };
    let details = match finding {
        Finding::Unknown { reason } => reason.advice().map(|advice| format!("next: {advice}")),
        _ => evidence(property).or_else(|| finding.proof().map(ToString::to_string)),
    };
    Glance { headline: headline + &other_sizes(property), run: finding.trace().and_then(transitions), details }
}

fn transitions(trace: &Trace) -> Option<String> {
    let is_transition = |step: &&Step| matches!(step.action, Action::Transition { .. });
    let mut titles = trace.steps.iter().filter(is_transition).map(Step::title).collect_vec();
    if titles.len() > MOST_STEPS_LISTED {
        titles.splice(..titles.len() - MOST_STEPS_LISTED, ["...".to_owned()]);
    }
    (!titles.is_empty()).then(|| titles.join("; "))
}
