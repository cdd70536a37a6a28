//! Running one job.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{BatchOptions, Expectation, JobResult, Mismatch, Status};
use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::base::source::{InputError, Source, Span};
use crate::commands::verify::{self, CheckOptions};
use crate::engines::portfolio::ProveOptions;
use crate::families::{Bounds, Family};
use crate::front::network::{Changes, Network, unknown};
use crate::front::outline::Outline;
use crate::front::syntax::expr::Name;
use crate::model::PropertyKind;
use crate::outcome::{Outcome, PropertyOutcome, Verdict};

/// Every file that the jobs name, read once, by the first job that needs it.
pub type Files = FxHashMap<PathBuf, OnceLock<Result<Arc<Source>, InputError>>>;

#[derive(Clone, Debug)]
pub struct File {
    pub path: PathBuf,
    /// Where the batch file names it.
    pub span: Span,
}

#[derive(Debug)]
pub enum Command {
    Check(CheckOptions),
    Prove(ProveOptions),
    Search(Bounds),
}

#[derive(Debug)]
pub struct Job {
    pub name: String,
    pub model: File,
    /// The file beside a SpaceEx model, which its importer reads.
    pub configuration: Option<PathBuf>,
    pub queries: Option<File>,
    pub changes: Changes,
    /// The names in `changes`, for errors about them.
    pub mentioned: Vec<Name>,
    pub command: Command,
    pub timeout: Duration,
    pub expected: Vec<(Name, Expectation)>,
}

enum Loaded {
    Network(Network),
    Family(Family),
}

impl File {
    fn source(&self, files: &Files) -> Result<Arc<Source>, InputError> {
        let source = files[&self.path].get_or_init(|| Source::read(&self.path));
        source.clone().map_err(|error| error.or_at(&self.span))
    }
}

impl Job {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let named = [&self.model].into_iter().chain(&self.queries).map(|file| file.path.as_path());
        named.chain(self.configuration.as_deref())
    }

    /// Whatever goes wrong stays inside the result.
    pub fn run(&self, files: &Arc<Files>, options: &BatchOptions, budget: &Budget) -> JobResult {
        let mut result = JobResult {
            name: self.name.clone(),
            model: self.model.path.display().to_string(),
            status: Status::Unfinished,
            outcome: Outcome::default(),
            mismatches: Vec::new(),
            warnings_denied: false,
            error: None,
            outline: None,
        };
        if budget.check_clock().is_err() {
            return result;
        }
        let own_budget = budget.clone().with_jobs(1).with_timeout(self.timeout);
        let decided = catch_unwind(AssertUnwindSafe(|| self.decide(files, options, &own_budget)));
        match decided.unwrap_or_else(|_| Err(own_budget.reason_for_crash().into())) {
            Ok((outcome, network)) => {
                // An `unknown` that the end of the batch caused neither meets nor misses an expectation.
                let was_cut_short = budget.check_clock().is_err();
                let (open, decided): (Vec<_>, Vec<_>) = (outcome.properties.iter())
                    .partition(|property| was_cut_short && property.finding.verdict() == Verdict::Unknown);
                result.mismatches = decided.iter().filter_map(|property| self.mismatch(property)).collect();
                result.warnings_denied = options.deny_warnings && !outcome.warnings.is_empty();
                result.status = if !result.mismatches.is_empty() || result.warnings_denied {
                    Status::Failed
                } else if open.is_empty() {
                    Status::Ok
                } else {
                    Status::Unfinished
                };
                result.outcome = outcome;
                result.outline = options.outlines.then(|| network.as_ref().map(Outline::from).unwrap_or_default());
            }
            Err(Error::Input(error)) => {
                result.status = Status::Error;
                result.error = Some(self.locate(error).into());
            }
            Err(error @ Error::Unknown(_)) => result.error = Some(error),
            Err(error @ Error::Internal(_)) => {
                result.status = Status::Error;
                result.error = Some(error);
            }
        }
        result
    }

    fn load(&self, files: &Arc<Files>, budget: &Budget) -> Result<Loaded, Error> {
        let files = files.clone();
        let model = self.model.clone();
        let queries = self.queries.clone();
        let mut changes = self.changes.clone();
        budget.load(move || {
            let source = model.source(&files)?;
            if let Some(file) = queries {
                changes.queries.insert(0, file.source(&files)?);
            }
            if Family::is_named_by(&model.path) {
                Family::from_source(&source, &changes).map(Loaded::Family)
            } else {
                Network::from_source(&source, &changes).map(Loaded::Network)
            }
        })
    }

    fn decide(
        &self,
        files: &Arc<Files>,
        options: &BatchOptions,
        budget: &Budget,
    ) -> Result<(Outcome, Option<Network>), Error> {
        let network = match self.load(files, budget)? {
            Loaded::Network(network) => network,
            Loaded::Family(family) => {
                self.require_expected(&family.properties().collect::<Vec<_>>())?;
                let outcome = match self.command {
                    Command::Search(bounds) => family.search(bounds, budget),
                    _ => family.prove(Bounds::default(), budget),
                };
                return Ok((outcome?, None));
            }
        };
        self.require_expected(&network.properties().map(|(name, _)| name).collect::<Vec<_>>())?;
        let outcome = match &self.command {
            Command::Check(own) => {
                verify::check(&network, &CheckOptions { engine: options.engine.unwrap_or(own.engine), ..*own }, budget)
            }
            Command::Search(bounds) => verify::search(&network, &(*bounds).into(), budget),
            Command::Prove(own) => verify::prove(&network, own, budget),
        };
        Ok((outcome?, Some(network)))
    }

    fn require_expected(&self, properties: &[&str]) -> Result<(), InputError> {
        match self.expected.iter().find(|(name, _)| !properties.contains(&name.text.as_str())) {
            None => Ok(()),
            Some((name, _)) if !self.changes.only.is_empty() => {
                Err(name.span.error(format!("`{}` is not among the job's `properties`", name.text)))
            }
            Some((name, _)) => Err(unknown("property", &name.text, properties.iter().copied()).or_at(&name.span)),
        }
    }

    /// An error with no place of its own points at the name that it is about, or else at the model.
    fn locate(&self, error: InputError) -> InputError {
        let about = self.mentioned.iter().find(|name| error.message().ends_with(&format!("`{}`", name.text)));
        error.or_at(about.map_or(&self.model.span, |name| &name.span))
    }

    fn mismatch(&self, property: &PropertyOutcome) -> Option<Mismatch> {
        let expected = match self.expected.iter().find(|(name, _)| name.text == property.name) {
            Some((_, expected)) => *expected,
            None if property.kind == PropertyKind::Reachable => Verdict::Reached.into(),
            None => Verdict::Proved.into(),
        };
        let found = Expectation::from(&property.finding);
        if expected.admits(&found) {
            return None;
        }
        let lacks_processes = property.finding.trace().is_some_and(|trace| !trace.has_processes);
        Some(Mismatch { property: property.name.clone(), expected, found, lacks_processes })
    }
}
