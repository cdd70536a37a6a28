//! What the interpreter says of a run that is given in the user's names.

use serde::Serialize;

use super::Blame;
use super::trace::{Action, Step, Trace};
use crate::base::budget::GaveUp;

/// Whether a run replays.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Ruling {
    /// The model allows it, with the saved values, and it ends as it claims.
    Replays {
        /// What is false at its end, if it violates a property.
        #[serde(skip_serializing_if = "Option::is_none")]
        broken: Option<Blame>,
    },
    /// It is not a run of this model, or does not end as it claims.
    Refused(Refusal),
    /// The budget ended first.
    Unknown {
        /// How it ended.
        #[serde(flatten)]
        reason: GaveUp,
    },
}

/// Where and why a run is refused.
#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    /// The number of the transition at fault. For a delay it is that of the one before, and 0 is the start.
    pub step: usize,
    /// The same in words, such as "at step 3 (process 1: set -> check)".
    pub at: String,
    /// What is wrong there.
    pub reason: String,
}

impl Refusal {
    pub(crate) fn at_start(reason: String) -> Self {
        Self { step: 0, at: "at the start".to_owned(), reason }
    }

    pub(crate) fn at_end(trace: &Trace, reason: String) -> Self {
        Self { step: trace.length, at: "at the end".to_owned(), reason }
    }

    /// `position` counts delays too.
    pub(crate) fn in_step(trace: &Trace, position: usize, reason: String) -> Self {
        let step = transitions(&trace.steps[..=position]);
        let title = trace.steps[position].title();
        let at = match trace.steps[position].action {
            Action::Transition { .. } => format!("at step {step} ({title})"),
            Action::Delay { .. } if step == 0 => format!("before step 1 ({title})"),
            Action::Delay { .. } => format!("after step {step} ({title})"),
        };
        Self { step, at, reason }
    }
}

/// How many of `steps` are not delays.
pub(super) fn transitions(steps: &[Step]) -> usize {
    steps.iter().filter(|step| matches!(step.action, Action::Transition { .. })).count()
}
