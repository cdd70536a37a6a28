//! What became of the jobs, as data.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::error::Error;
use crate::base::wording::count;
use crate::front::outline::Outline;
use crate::outcome::{Finding, Outcome, PropertyOutcome, Verdict};

/// The results of a batch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BatchResults {
    /// In file order.
    pub jobs: Vec<JobResult>,
    /// Wall-clock time.
    pub seconds: f64,
}

impl BatchResults {
    /// Whether every job met its expectations.
    pub fn as_expected(&self) -> bool {
        self.jobs.iter().all(|job| job.status == Status::Ok)
    }
}

/// The result of one job.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JobResult {
    /// Its name in the batch file.
    pub name: String,
    /// The path of its model.
    pub model: String,
    /// Whether it met its expectations.
    pub status: Status,
    /// Empty if the job had an error or never started.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The expectations that it missed.
    pub mismatches: Vec<Mismatch>,
    /// Whether it fails because warnings are denied.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub warnings_denied: bool,
    /// Why it has no outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// What to draw of its model, if `BatchOptions` asks for that.
    #[serde(skip)]
    pub outline: Option<Outline>,
}

impl JobResult {
    /// Whether it leaves anything undecided.
    pub(super) fn is_open(&self) -> bool {
        let is_unknown = |property: &PropertyOutcome| property.finding.verdict() == Verdict::Unknown;
        self.status != Status::Ok || self.outcome.properties.iter().any(is_unknown)
    }
}

/// Whether a job met its expectations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It met them all.
    Ok,
    /// It missed some, or has a warning that is denied.
    Failed,
    /// It has no outcome.
    Error,
    /// The batch was interrupted, or ran out of time, before the job was done; or a limit ended its loading.
    Unfinished,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Ok => "ok",
            Self::Failed => "FAILED",
            Self::Error => "ERROR",
            Self::Unfinished => "unfinished",
        })
    }
}

/// A verdict and, where they matter, the figures of its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The verdict.
    pub verdict: Verdict,
    /// The number of processes in the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub n: Option<usize>,
    /// The number of discrete steps in the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<usize>,
}

impl Expectation {
    /// Whether `found` has this verdict, and those figures that are given.
    pub(super) fn admits(&self, found: &Self) -> bool {
        let fits = |expected: Option<usize>, found| expected.is_none() || expected == found;
        self.verdict == found.verdict && fits(self.n, found.n) && fits(self.length, found.length)
    }
}

impl From<Verdict> for Expectation {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, n: None, length: None }
    }
}

impl From<&Finding> for Expectation {
    fn from(finding: &Finding) -> Self {
        let trace = finding.trace();
        Self { verdict: finding.verdict(), n: trace.map(|trace| trace.n), length: trace.map(|trace| trace.length) }
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.verdict)?;
        if let Some(length) = self.length {
            write!(out, " in {}", count(length, "step"))?;
        }
        if let Some(n) = self.n {
            write!(out, " with N = {n}")?;
        }
        Ok(())
    }
}

/// A missed expectation.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// The property's name.
    pub property: String,
    /// What the batch file says.
    pub expected: Expectation,
    /// What the job found.
    pub found: Expectation,
    /// The job found a run of a model with no processes, so `found.n` means nothing.
    #[serde(skip)]
    pub(super) lacks_processes: bool,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = if self.lacks_processes { Expectation { n: None, ..self.found } } else { self.found };
        write!(out, "`{}` should be {}, but is {found}", self.property, self.expected)?;
        if self.lacks_processes && self.expected.n.is_some() {
            write!(out, " in a model with no processes")?;
        }
        Ok(())
    }
}
