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
use crate::commands::problem::{Problem, Question};
use crate::front::network::{Changes, unknown};
use crate::front::syntax::expr::Name;
use crate::model::PropertyKind;
use crate::outcome::{Outcome, PropertyOutcome, Verdict};

/// Every file that the jobs name, read once, by the first job that needs it.
pub type Files = FxHashMap<PathBuf, OnceLock<Result<Arc<Source>, InputError>>>;

/// A model, or a file of queries.
#[derive(Clone, Debug)]
pub struct File {
    pub path: PathBuf,
    /// Where the batch file names it.
    pub span: Span,
}

/// One `[[job]]` of a batch file, checked as far as that can be done without its model.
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
    pub question: Question,
    pub timeout: Duration,
    pub expected: Vec<(Name, Expectation)>,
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

    /// Whatever goes wrong stays inside the result. `budget` is that of the batch.
    pub fn run(&self, files: &Arc<Files>, options: &BatchOptions, budget: &Budget) -> JobResult {
        if budget.check_clock().is_err() {
            return self.unfinished();
        }
        let own_budget = budget.clone().with_jobs(1).with_timeout(self.timeout);
        let decided = catch_unwind(AssertUnwindSafe(|| self.decide(files, options, &own_budget)));
        match decided.unwrap_or_else(|_| Err(own_budget.reason_for_crash().into())) {
            Ok((problem, outcome)) => {
                let was_cut_short = budget.check_clock().is_err();
                let outline = options.outlines.then(|| problem.outline());
                JobResult { outline, ..self.compared(outcome, options, was_cut_short) }
            }
            Err(error) => self.without_outcome(error),
        }
    }

    fn unfinished(&self) -> JobResult {
        JobResult {
            name: self.name.clone(),
            model: self.model.path.display().to_string(),
            status: Status::Unfinished,
            outcome: Outcome::default(),
            mismatches: Vec::new(),
            warnings_denied: false,
            error: None,
            outline: None,
        }
    }

    fn without_outcome(&self, error: Error) -> JobResult {
        let status = if matches!(error, Error::Unknown(_)) { Status::Unfinished } else { Status::Error };
        let error = match error {
            Error::Input(error) => self.locate(error).into(),
            other => other,
        };
        JobResult { status, error: Some(error), ..self.unfinished() }
    }

    /// Holds `outcome` against the expectations. An `unknown` of a batch that `was_cut_short` neither meets nor misses one.
    fn compared(&self, outcome: Outcome, options: &BatchOptions, was_cut_short: bool) -> JobResult {
        let mut mismatches = Vec::new();
        let mut is_open = false;
        for property in &outcome.properties {
            if was_cut_short && property.finding.verdict() == Verdict::Unknown {
                is_open = true;
            } else {
                mismatches.extend(self.mismatch(property));
            }
        }
        let warnings_denied = options.deny_warnings && !outcome.warnings.is_empty();
        let status = if !mismatches.is_empty() || warnings_denied {
            Status::Failed
        } else if is_open {
            Status::Unfinished
        } else {
            Status::Ok
        };
        JobResult { status, outcome, mismatches, warnings_denied, ..self.unfinished() }
    }

    fn load(&self, files: &Arc<Files>, budget: &Budget) -> Result<Problem, Error> {
        let files = files.clone();
        let model = self.model.clone();
        let queries = self.queries.clone();
        let mut changes = self.changes.clone();
        budget.load(move || {
            let source = model.source(&files)?;
            if let Some(file) = queries {
                changes.queries.insert(0, file.source(&files)?);
            }
            Problem::from_source(&source, &changes)
        })
    }

    fn decide(&self, files: &Arc<Files>, options: &BatchOptions, budget: &Budget) -> Result<(Problem, Outcome), Error> {
        let problem = self.load(files, budget)?;
        self.require_expected(&problem.properties())?;
        let mut question = self.question;
        if let Question::Check(check) = &mut question {
            check.engine = options.engine.unwrap_or(check.engine);
        }
        let outcome = problem.answer(&question, budget)?;
        Ok((problem, outcome))
    }

    /// Fails if an expectation is about none of `properties`.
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
        let about = self.mentioned.iter().find(|name| error.subject() == Some(&name.text));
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
