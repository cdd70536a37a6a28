//! What the engines found, as data. Reports are made from this alone.

mod board;
mod reason;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use board::{Board, GoalId};
pub use reason::{AbstractStep, Cause, Established, OpenObligation, Reason, Relations, Searched};

use crate::base::source::{Place, Span};
use crate::interpreter::trace::{Sizes, Step, Trace, Values, size_text};
pub use crate::interpreter::{Blame, Blocked, Quotation, Standstill, Unanswered};
pub use crate::kernel::nets::NoProof;
pub use crate::kernel::zones::{Extreme, Unfit};
pub use crate::kernel::{Cost, Coverage, Cutoff, Method, Obstacle, Proof};
pub use crate::model::KindSizes;
use crate::model::{Note, PropertyKind};

/// The `version` of every JSON document and batch file.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// The result of one command on one model.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Outcome {
    /// In file order.
    pub properties: Vec<PropertyOutcome>,
    /// The sizes that a proof covers. `None` if the model has no processes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sizes: Option<Coverage>,
    /// The names of properties and lemmas that were not asked for, and were proved to help those that were.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub helpers: Vec<String>,
    /// Lemmas that `prove` found, as `.rha`. With them, `check` proves what `prove` did.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lemmas: Vec<String>,
    /// Reasons to doubt that the model means what its author thinks.
    pub warnings: Vec<Remark>,
    /// How the input was read, and what was tried.
    pub notes: Vec<Remark>,
    /// Wall-clock time.
    pub seconds: f64,
}

/// A sentence for the user, and the place that it is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remark {
    /// The sentence.
    pub text: String,
    /// The place, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

impl Remark {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), place: None }
    }

    pub(crate) fn at(span: &Span, text: impl Into<String>) -> Self {
        Self { text: text.into(), place: Some(span.place()) }
    }
}

impl From<&Note> for Remark {
    fn from(note: &Note) -> Self {
        Self { text: note.text.clone(), place: note.span.as_ref().map(|span| span.place()) }
    }
}

/// What became of one property.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PropertyOutcome {
    /// Its name in the model.
    pub name: String,
    /// What the model claims of it.
    pub kind: PropertyKind,
    /// Where it is written.
    pub place: Place,
    /// The verdict, with its evidence.
    #[serde(flatten)]
    pub finding: Finding,
    /// The published cutoff. A grammar has none, nor has a model with no processes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<Cutoff>,
    /// The one size that it speaks of, if it says nothing of any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_n: Option<usize>,
    /// Where the verdict is about an UPPAAL system as written: what the attempt for every N found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every_n: Option<Elsewhere>,
    /// Where the verdict for every N is `unknown`: what holds at the size that the file has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_written: Option<Elsewhere>,
    /// What the `mbqi` engine spent on it.
    #[serde(flatten)]
    pub cost: Option<Cost>,
}

impl PropertyOutcome {
    /// A property of which nothing is known yet.
    pub(crate) fn open(name: &str, kind: PropertyKind, span: &Span) -> Self {
        let finding = Finding::Unknown { reason: Box::default() };
        Self {
            name: name.to_owned(),
            kind,
            place: span.place(),
            finding,
            cutoff: None,
            only_n: None,
            every_n: None,
            as_written: None,
            cost: None,
        }
    }
}

/// The verdict on a property at other sizes than were asked about.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Elsewhere {
    /// The verdict.
    pub verdict: Verdict,
    /// The number of processes in its run, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub n: Option<usize>,
    /// The sizes that its proof covers, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sizes: Option<Coverage>,
}

/// A verdict with its evidence.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Finding {
    /// True in every reachable state, for every size that is covered.
    Proved {
        /// What the proof rests on.
        #[serde(flatten)]
        method: Proof,
    },
    /// A run that the interpreter has replayed breaks it.
    Violated {
        /// The run.
        trace: Box<Trace>,
        /// What is false in its last state.
        broken: Blame,
    },
    /// A step from a state that satisfies the assumed properties breaks it. It may still be true.
    NotInductive {
        /// Such a step, on a smallest instance.
        counterexample: Box<FailedStep>,
    },
    /// Neither proved nor refuted.
    Unknown {
        /// Why, and what was established.
        #[serde(flatten)]
        reason: Box<Reason>,
    },
    /// For a `reachable` query: a replayed run gets there.
    Reached {
        /// The run.
        trace: Box<Trace>,
    },
    /// For a `reachable` query: no run gets there, for any N.
    Unreachable {
        /// What the proof rests on.
        #[serde(flatten)]
        method: Proof,
    },
    /// For `E[]`, which claims that there is a run: this one, replayed. Its verdict is `proved`.
    #[serde(rename = "proved")]
    Witnessed {
        /// The run.
        trace: Box<Trace>,
    },
    /// For `E[]`: there is no such run. Its verdict is `violated`.
    #[serde(rename = "violated")]
    Refuted {
        /// What the proof of that rests on.
        #[serde(flatten)]
        method: Proof,
    },
    /// For `sup` and `inf`. Its verdict is `proved`.
    #[serde(rename = "proved")]
    Measured {
        /// One for each expression.
        values: Vec<Measured>,
        /// What the proof that no state goes further rests on.
        #[serde(flatten)]
        method: Proof,
    },
}

/// How far one number goes. It displays as in `x <= 5`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measured {
    /// As written.
    pub expression: String,
    /// Otherwise it is the infimum.
    pub is_supremum: bool,
    /// The answer.
    pub extreme: Extreme,
}

/// A verdict without its evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "each is explained at the `Finding` of the same name")]
pub enum Verdict {
    Proved,
    Violated,
    NotInductive,
    Unknown,
    Reached,
    Unreachable,
}

impl Verdict {
    /// Whether it comes with a proof.
    pub(crate) fn is_proof(self) -> bool {
        matches!(self, Self::Proved | Self::Unreachable)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Proved => "proved",
            Self::Violated => "violated",
            Self::NotInductive => "not-inductive",
            Self::Unknown => "unknown",
            Self::Reached => "reached",
            Self::Unreachable => "unreachable",
        })
    }
}

impl Finding {
    /// The verdict alone.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Proved { .. } | Self::Witnessed { .. } | Self::Measured { .. } => Verdict::Proved,
            Self::Violated { .. } | Self::Refuted { .. } => Verdict::Violated,
            Self::NotInductive { .. } => Verdict::NotInductive,
            Self::Unknown { .. } => Verdict::Unknown,
            Self::Reached { .. } => Verdict::Reached,
            Self::Unreachable { .. } => Verdict::Unreachable,
        }
    }

    /// Whether it is of a query that the importer skipped.
    pub(crate) fn is_skipped(&self) -> bool {
        matches!(self, Self::Unknown { reason } if matches!(reason.cause, Cause::Skipped(_)))
    }

    /// The run that it shows, if any.
    pub fn trace(&self) -> Option<&Trace> {
        match self {
            Self::Violated { trace, .. } | Self::Reached { trace } | Self::Witnessed { trace } => Some(trace),
            _ => None,
        }
    }

    /// Whether one of the two has a proof, and the other a run.
    pub(crate) fn contradicts(&self, other: &Self) -> bool {
        self.trace().is_some() && other.proof().is_some() || self.proof().is_some() && other.trace().is_some()
    }

    /// The proof that it shows, if any.
    pub fn proof(&self) -> Option<&Proof> {
        match self {
            Self::Proved { method } | Self::Unreachable { method } | Self::Refuted { method } => Some(method),
            Self::Measured { method, .. } => Some(method),
            _ => None,
        }
    }
}

/// A counterexample to induction. Its first state need not be reachable.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FailedStep {
    /// The number of processes.
    pub n: usize,
    /// How they are shared among the kinds.
    #[serde(skip_serializing_if = "Sizes::is_empty")]
    pub sizes: Sizes,
    /// Whether the model has processes at all. If not, `n` means nothing.
    #[serde(skip)]
    pub has_processes: bool,
    /// The properties that hold before the step.
    pub assumed: Vec<String>,
    /// The constants that the model leaves open.
    pub parameters: Values,
    /// The state before.
    pub before: Values,
    /// The transition or the delay.
    pub step: Step,
    /// Where the transition is written; for a delay, the location of a process that is blamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The state after.
    pub after: Values,
    /// What is false after.
    pub broken: Blame,
}

impl FailedStep {
    /// As in `N = 2`. `None` if the model has no processes.
    pub(crate) fn size(&self) -> Option<String> {
        size_text(self.n, self.has_processes, &self.sizes)
    }
}

impl Outcome {
    /// The verdict on the property with this name.
    pub fn verdict(&self, property: &str) -> Option<Verdict> {
        self.properties.iter().find(|outcome| outcome.name == property).map(|outcome| outcome.finding.verdict())
    }

    /// A copy with no cutoffs, for a report to readers who do not compare with the published method.
    pub fn without_cutoffs(&self) -> Self {
        let mut outcome = self.clone();
        for property in &mut outcome.properties {
            property.cutoff = None;
        }
        outcome
    }

    /// The worst verdict: `Violated`, else `Unreachable`, else `NotInductive`, else `Unknown`. It is `Proved` only if
    /// everything that was asked for holds: each property is proved, and each `reachable` query is reached.
    pub fn summary(&self) -> Verdict {
        let is_present = |verdict: &Verdict| self.properties.iter().any(|entry| entry.finding.verdict() == *verdict);
        let worst_first = [Verdict::Violated, Verdict::Unreachable, Verdict::NotInductive, Verdict::Unknown];
        worst_first.into_iter().find(is_present).unwrap_or(Verdict::Proved)
    }
}
