//! Why a property is `unknown`, as data. `report` has the words.

use serde::Serialize;

use crate::base::budget::GaveUp;
use crate::base::source::Place;
use crate::kernel::Obstacle;
use crate::kernel::nets::NoProof;
use crate::kernel::zones::Unfit;

/// Why a property is neither proved nor refuted, and what is known of it. It displays as one line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reason {
    /// What is in the way.
    pub cause: Cause,
    /// The limit that ended the work, where that is not the cause itself.
    pub stopped: Option<Cause>,
    /// A part of the induction that is not shown, with the lemmas that are known.
    pub obligation: Option<OpenObligation>,
    /// What has been ruled out.
    pub established: Established,
    /// Steps that lead to a bad state as far as inference can tell, and that no run follows.
    pub abstract_counterexample: Vec<AbstractStep>,
    /// The model has no processes, so advice about their number is no use.
    pub(crate) lacks_processes: bool,
}

/// What keeps a property from a verdict. Each has a stable [`code`](Self::code).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Every engine has gone as far as its bounds allow.
    #[default]
    Bounds,
    /// The time limit was reached.
    TimeLimit,
    /// The user or a signal ended the work.
    Interrupted,
    /// The memory limit was reached.
    MemoryLimit,
    /// The solver could not decide a query.
    SolverUndecided,
    /// A query grew too large.
    QueryTooLarge,
    /// No initial state was found, and a proof without one might be empty.
    NoStartFound,
    /// It is inductive up to the cutoff, but the theorem does not apply.
    NoCutoff(Obstacle),
    /// Its proof needs these properties, which are undecided.
    NeedsUndecided(Vec<String>),
    /// Inference ends in an abstract counterexample that no run follows.
    SpuriousCounterexample,
    /// Rates depend on the state, and what is known of the curves allows a bad step that no run was found to take.
    CoarseFlows,
    /// A lemma would have to speak of more processes than this.
    LemmaTooWide(usize),
    /// Lemmas were found, but the kernel could not confirm them.
    LemmasUnconfirmed,
    /// It is inductive, and `search` proves nothing.
    Inductive,
    /// The one run of `simulate` does not decide it.
    NotOnThisRun,
    /// Rates depend on the state, so the search made only random runs, and none of those decides it.
    NotOnRandomRuns,
    /// For a response with no bound: none could be proved, and no loop was found either.
    NoBound,
    /// It was decided with a loop cut short, and `loop-bound` is not proved.
    LoopCutShort,
    /// No engine that was asked decides a claim of this kind about this model.
    NoEngine,
    /// Zones cannot express the model or the property.
    NoZones(Unfit),
    /// The zones allow a bad path, and no run was found that follows it.
    CoarseZones,
    /// For `sup` or `inf`: a clock goes further than it was followed.
    NoExtreme,
    /// A query of an imported file that throng cannot answer, with the importer's explanation.
    Skipped(String),
    /// The folded nets of a grammar do not prove it.
    Nets(NoProof),
}

/// A part of an induction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum OpenObligation {
    /// That it holds in every initial state.
    Initiation,
    /// That this transition keeps it.
    Transition {
        /// Its name in the model.
        name: String,
        /// Where it is written.
        place: Place,
    },
    /// That a delay keeps it.
    Delay,
    /// That every step keeps it. The solver gave up before it named one.
    Consecution,
}

/// What has been ruled out. "Up to" a size speaks of the sizes that the model allows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Established {
    /// No step breaks it, from a state that satisfies the assumed properties, up to this size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inductive_up_to: Option<usize>,
    /// No run breaks it, however long, up to this size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe_up_to: Option<usize>,
    /// The searches that found no violation, from the least size on and with none left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub searched: Vec<Searched>,
    /// What the Horn clauses over k = 1, 2, ... processes have come to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub relations: Vec<Relations>,
    /// How many states the zone engine has come across.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub states: Option<usize>,
    /// For a grammar: how many of its instances were searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<usize>,
}

/// No run of up to `steps` transitions breaks the property with `n` processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Searched {
    /// `None` if the model has no processes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub n: Option<usize>,
    /// The most discrete steps.
    pub steps: usize,
}

/// How the search for a relational invariant over some number of processes has fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Relations {
    /// Spacer has not ended.
    Undecided,
    /// There is none.
    NoInvariant,
    /// The clauses are too large.
    TooLarge,
    /// The clauses multiply variables, which Spacer does not allow.
    NotLinear,
    /// The kernel does not confirm what Spacer found.
    Unconfirmed,
    /// The kernel confirms it.
    Proved,
}

/// One step of an abstract counterexample.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct AbstractStep {
    /// The transition. `None` is a delay.
    pub transition: Option<String>,
    /// What holds after it, as a `.rha` formula.
    pub reaches: String,
}

impl Cause {
    /// Its name in JSON, which no release changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Bounds => "bounds",
            Self::TimeLimit => "time-limit",
            Self::Interrupted => "interrupted",
            Self::MemoryLimit => "memory-limit",
            Self::SolverUndecided => "solver-undecided",
            Self::QueryTooLarge => "query-too-large",
            Self::NoStartFound => "no-start-found",
            Self::NoCutoff(_) => "no-cutoff",
            Self::NeedsUndecided(_) => "needs-undecided",
            Self::SpuriousCounterexample => "spurious-counterexample",
            Self::CoarseFlows => "coarse-flows",
            Self::LemmaTooWide(_) => "lemma-too-wide",
            Self::LemmasUnconfirmed => "lemmas-unconfirmed",
            Self::Inductive => "inductive",
            Self::NotOnThisRun => "not-on-this-run",
            Self::NotOnRandomRuns => "not-on-random-runs",
            Self::NoBound => "no-bound",
            Self::LoopCutShort => "loop-cut-short",
            Self::NoEngine => "no-engine",
            Self::NoZones(_) => "no-zones",
            Self::NoExtreme => "no-extreme",
            Self::CoarseZones => "coarse-zones",
            Self::Skipped(_) => "skipped",
            Self::Nets(NoProof::TooManySummaries) => "nets-too-large",
            Self::Nets(NoProof::TooHard) => "nets-too-hard",
            Self::Nets(NoProof::Reached | NoProof::CoarseReached) => "nets-reach",
        }
    }
}

impl From<&GaveUp> for Cause {
    fn from(reason: &GaveUp) -> Self {
        match reason {
            GaveUp::OutOfTime | GaveUp::Preempted => Self::TimeLimit,
            GaveUp::OutOfMemory => Self::MemoryLimit,
            GaveUp::Cancelled => Self::Interrupted,
            GaveUp::Undecided | GaveUp::Internal(_) => Self::SolverUndecided,
            GaveUp::TooLarge => Self::QueryTooLarge,
            GaveUp::Spurious => Self::CoarseFlows,
            GaveUp::NoStartFound => Self::NoStartFound,
        }
    }
}

impl From<Cause> for Reason {
    fn from(cause: Cause) -> Self {
        Self { cause, ..Self::default() }
    }
}

impl Reason {
    /// Records that `limit` ended the work. It is the cause, unless an engine has named another.
    pub(crate) fn stop(&mut self, limit: Cause) {
        if self.cause == Cause::Bounds {
            self.cause = limit;
        } else {
            self.stopped = Some(limit);
        }
    }
}

impl Established {
    /// Records a search. It is left out while the allowed size before it, `previous`, has not been searched.
    pub(crate) fn add_search(&mut self, searched: Searched, previous: Option<usize>) {
        if let Some(known) = self.searched.iter_mut().find(|known| known.n == searched.n) {
            known.steps = known.steps.max(searched.steps);
        } else if previous <= self.safe_up_to || self.searched.iter().any(|known| known.n == previous) {
            self.searched.push(searched);
            self.searched.sort_by_key(|searched| searched.n);
        }
    }
}
