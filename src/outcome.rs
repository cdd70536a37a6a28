//! What the engines found, as data. Reports are made from this alone.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::model::{Note, PropertyKind};
use crate::source::Place;
use crate::trace::{Step, Trace, Values};

/// The result of one command on one model.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Outcome {
    /// In file order.
    pub properties: Vec<PropertyOutcome>,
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

impl From<&Note> for Remark {
    fn from(note: &Note) -> Self {
        Self { text: note.text.clone(), place: note.span.as_ref().map(|span| span.place()) }
    }
}

/// What became of one property.
#[derive(Clone, Debug, Serialize)]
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
    /// The published cutoff. Grammar-defined networks have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<Cutoff>,
    /// What the `mbqi` engine spent on it.
    #[serde(flatten)]
    pub cost: Option<Cost>,
}

/// Solver work.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    /// Time in the solver, summed over threads.
    pub seconds: f64,
    /// Quantifier instantiations.
    pub instantiations: u64,
}

/// The figures of the small model theorem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cutoff {
    /// Variables that hold an id, global or not.
    pub e: usize,
    /// Universally quantified processes in the property.
    pub k: usize,
    /// (e + 1)(k + 2).
    pub n0: usize,
    /// Whether a finite sweep decides the property's obligations for every N.
    pub applies: bool,
    /// Why not, if not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
}

/// A verdict with its evidence.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Finding {
    /// True in every reachable state, for every allowed N.
    Proved {
        /// What the proof rests on.
        method: String,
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
        reason: String,
    },
    /// For a `reachable` query: a replayed run gets there.
    Reached {
        /// The run.
        trace: Box<Trace>,
    },
    /// For a `reachable` query: no run gets there, for any N.
    Unreachable {
        /// What the proof rests on.
        method: String,
    },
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
            Self::Proved { .. } => Verdict::Proved,
            Self::Violated { .. } => Verdict::Violated,
            Self::NotInductive { .. } => Verdict::NotInductive,
            Self::Unknown { .. } => Verdict::Unknown,
            Self::Reached { .. } => Verdict::Reached,
            Self::Unreachable { .. } => Verdict::Unreachable,
        }
    }

    /// The run that it shows, if any.
    pub fn trace(&self) -> Option<&Trace> {
        match self {
            Self::Violated { trace, .. } | Self::Reached { trace } => Some(trace),
            _ => None,
        }
    }

    pub(crate) fn unknown(reason: impl fmt::Display) -> Self {
        Self::Unknown { reason: reason.to_string() }
    }
}

/// The part of a property that fails, and for which processes.
#[derive(Clone, Debug, Serialize)]
pub struct Blame {
    /// The conjunct, as written.
    pub conjunct: String,
    /// What that text comes to: `false`, unless it describes the bad states.
    pub value: bool,
    /// Where it is written.
    pub place: Place,
    /// The process that each quantified name stands for.
    pub processes: IndexMap<String, usize>,
}

/// A counterexample to induction. Its first state need not be reachable.
#[derive(Clone, Debug, Serialize)]
pub struct FailedStep {
    /// The number of processes.
    pub n: usize,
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

impl Outcome {
    /// The verdict on the property with this name.
    pub fn verdict(&self, property: &str) -> Option<Verdict> {
        self.properties.iter().find(|outcome| outcome.name == property).map(|outcome| outcome.finding.verdict())
    }

    /// The worst verdict: `Violated`, else `NotInductive`, else `Unknown`, else `Proved`.
    ///
    /// `reachable` queries count only in a model that has nothing else, and then as proved if reached.
    pub fn summary(&self) -> Verdict {
        let is_query = |outcome: &&PropertyOutcome| outcome.kind == PropertyKind::Reachable;
        let only_queries = self.properties.iter().all(|outcome| is_query(&outcome));
        let counted = self.properties.iter().filter(|outcome| only_queries || !is_query(outcome));
        let verdicts: Vec<Verdict> = counted.map(|outcome| outcome.finding.verdict()).collect();
        let worst = [Verdict::Violated, Verdict::NotInductive, Verdict::Unknown, Verdict::Unreachable]
            .into_iter()
            .find(|v| verdicts.contains(v));
        worst.map_or(Verdict::Proved, |worst| if worst == Verdict::Unreachable { Verdict::Unknown } else { worst })
    }
}
