//! The work on one version of a file: reading it, and then ever longer attempts at its proofs.

use std::time::{Duration, Instant};

use lsp_types::{Diagnostic, DiagnosticSeverity as Severity, Range};
use throng::editor::{self, Glance, Reading};
use throng::outcome::{Method, PropertyOutcome, Remark};
use throng::{
    Budget, Error, InputError, Outcome, Place, Problem, ProveEngine, ProveOptions, Question, Sanity, Verdict,
};

use super::buffer::Buffer;

/// An attempt tells nothing until it ends, so the first is short: one hard property must not hold up the others.
const FIRST_LIMIT: Duration = Duration::from_millis(500);
/// Each attempt starts afresh. With this growth, that costs a quarter more at most.
const LIMIT_GROWTH: u32 = 5;

/// What is known of one version of a file.
#[derive(Clone, Default)]
pub struct Review {
    /// The errors, or else the verdicts, the warnings and the notes.
    pub diagnostics: Vec<Diagnostic>,
    /// Each verdict, with the range of its diagnostic.
    pub verdicts: Vec<(Range, Glance)>,
    /// Lines of `.rha` with which `check` proves what is proved here.
    pub lemmas: Vec<String>,
}

/// A stage of the work.
#[derive(Clone)]
pub enum Stage {
    Read,
    Prove {
        problem: Problem,
        limit: Duration,
    },
    /// A full search of one size leaves no lemmas, so the `proofs` that `review` shows are made again without it.
    InferLemmas {
        problem: Problem,
        review: Review,
        proofs: usize,
    },
}

/// What a stage leaves.
pub struct Progress {
    pub review: Review,
    pub next: Option<Stage>,
}

impl Stage {
    /// How long it may take, where none may take more than `longest`.
    pub fn limit(&self, longest: Duration) -> Duration {
        match self {
            Self::Prove { limit, .. } => longest.min(*limit),
            Self::Read | Self::InferLemmas { .. } => longest,
        }
    }

    /// Low for what a user who has just typed is waiting for.
    pub fn rank(&self) -> Duration {
        match self {
            Self::Read => Duration::ZERO,
            Self::Prove { limit, .. } => *limit,
            Self::InferLemmas { .. } => Duration::MAX,
        }
    }

    pub fn run(self, buffer: &Buffer, budget: Budget, longest: Duration) -> Progress {
        let started = Instant::now();
        let limit = self.limit(longest);
        let budget = budget.with_timeout(limit);
        let progress = match self {
            Self::Read => read(buffer, &budget),
            Self::Prove { problem, .. } => {
                let result = problem.answer(&Question::Prove(ProveOptions::default()), &budget);
                let has_more_time = started.elapsed() >= limit && limit < longest;
                after_attempt(problem, result, has_more_time.then(|| limit.saturating_mul(LIMIT_GROWTH)), buffer)
            }
            Self::InferLemmas { problem, review, proofs } => {
                Progress::last(Review { lemmas: symbolic_lemmas(&problem, proofs, &budget), ..review })
            }
        };
        budget.recover_memory();
        progress
    }
}

impl Progress {
    pub fn last(review: Review) -> Self {
        Self { review, next: None }
    }
}

fn read(buffer: &Buffer, budget: &Budget) -> Progress {
    let source = buffer.source.clone();
    let diagnostics = match budget.load(move || Ok(editor::read(&source))) {
        Ok(Reading::Problem(problem)) => {
            let has_properties = !problem.properties().is_empty();
            let next = has_properties.then_some(Stage::Prove { problem, limit: FIRST_LIMIT });
            return Progress { review: Review::default(), next };
        }
        Ok(Reading::Queries) => {
            vec![at_place(None, Severity::HINT, "this file declares no model, so only its syntax is checked", buffer)]
        }
        Ok(Reading::Errors(errors)) => errors.iter().map(|error| of_input_error(error, buffer)).collect(),
        Err(error) => return Progress::last(Review::of_failure(&error, buffer)),
    };
    Progress::last(Review { diagnostics, ..Review::default() })
}

/// `next_limit` is the time for another attempt, if this one ran out of time and was not the last.
fn after_attempt(
    problem: Problem,
    result: Result<Outcome, Error>,
    next_limit: Option<Duration>,
    buffer: &Buffer,
) -> Progress {
    let again = next_limit.map(|limit| Stage::Prove { problem: problem.clone(), limit });
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(Error::Unknown(_)) if again.is_some() => return Progress { review: Review::default(), next: again },
        Err(error) => return Progress::last(Review::of_failure(&error, buffer)),
    };
    let mut review = Review::of_outcome(&outcome, again.is_some(), buffer);
    if buffer.source.format() != "rha" {
        return Progress { review, next: again };
    }
    let mut proofs = outcome.properties.iter().filter_map(|property| property.finding.proof());
    if !proofs.any(|proof| matches!(proof.method(), Method::Zones { .. })) {
        review.lemmas = outcome.lemmas;
        return Progress { review, next: again };
    }
    let next =
        again.unwrap_or_else(|| Stage::InferLemmas { problem, review: review.clone(), proofs: proofs_in(&outcome) });
    Progress { review, next: Some(next) }
}

fn proofs_in(outcome: &Outcome) -> usize {
    outcome.properties.iter().filter(|property| property.finding.proof().is_some()).count()
}

/// The lemmas for as many `proofs` as there are with zones. Empty if they are not found.
fn symbolic_lemmas(problem: &Problem, proofs: usize, budget: &Budget) -> Vec<String> {
    let options = ProveOptions { engine: ProveEngine::Symbolic, sanity: Sanity::Off, ..ProveOptions::default() };
    match problem.answer(&Question::Prove(options), budget) {
        Ok(outcome) if proofs_in(&outcome) >= proofs => outcome.lemmas,
        _ => Vec::new(),
    }
}

impl Review {
    pub fn of_failure(error: &Error, buffer: &Buffer) -> Self {
        let diagnostic = match error {
            Error::Input(error) => of_input_error(error, buffer),
            Error::Unknown(_) => at_place(None, Severity::WARNING, &error.to_string(), buffer),
            Error::Internal(_) => at_place(None, Severity::ERROR, &error.to_string(), buffer),
        };
        Self { diagnostics: vec![diagnostic], ..Self::default() }
    }

    /// If the work `goes_on`, what is unknown is shown as still being checked.
    fn of_outcome(outcome: &Outcome, goes_on: bool, buffer: &Buffer) -> Self {
        let mut review = Self::default();
        for property in &outcome.properties {
            let (severity, glance) = match property.finding.verdict() {
                Verdict::Unknown if goes_on => {
                    (Severity::HINT, Glance { headline: "checking...".to_owned(), run: None, details: None })
                }
                verdict => (severity_of(verdict), editor::glance(property, outcome)),
            };
            review.add_verdict(property, severity, glance, buffer);
        }
        for (severity, remarks) in [(Severity::WARNING, &outcome.warnings), (Severity::INFORMATION, &outcome.notes)] {
            let diagnostic = |remark: &Remark| at_place(remark.place.as_ref(), severity, &remark.text, buffer);
            review.diagnostics.extend(remarks.iter().map(diagnostic));
        }
        review
    }

    fn add_verdict(&mut self, property: &PropertyOutcome, severity: Severity, glance: Glance, buffer: &Buffer) {
        let run = glance.run.as_ref().map(|run| format!(": {run}")).unwrap_or_default();
        let message = format!("{}: {}{run}", property.name, glance.headline);
        let diagnostic = at_place(Some(&property.place), severity, &message, buffer);
        self.verdicts.push((diagnostic.range, glance));
        self.diagnostics.push(diagnostic);
    }
}

/// What holds is only a hint, so that an editor's list of problems is empty when there are none.
fn severity_of(verdict: Verdict) -> Severity {
    match verdict {
        Verdict::Proved | Verdict::Reached => Severity::HINT,
        Verdict::Unknown | Verdict::NotInductive => Severity::WARNING,
        Verdict::Violated | Verdict::Unreachable => Severity::ERROR,
    }
}

fn of_input_error(error: &InputError, buffer: &Buffer) -> Diagnostic {
    let help = error.help().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    let message = format!("{}{help}", error.message());
    let mut diagnostic = at_place(error.place().as_ref(), Severity::ERROR, &message, buffer);
    if let Some(places) = error.places().filter(|places| buffer.has(&places.start)) {
        diagnostic.range = buffer.range(&places);
    }
    diagnostic
}

/// It covers the rest of the line. What has no place in `buffer` goes on its first line.
fn at_place(place: Option<&Place>, severity: Severity, message: &str, buffer: &Buffer) -> Diagnostic {
    let (range, message) = match place {
        Some(place) if buffer.has(place) => (buffer.rest_of_line(place), message.to_owned()),
        Some(place) => (buffer.first_line(), format!("{place}: {message}")),
        None => (buffer.first_line(), message.to_owned()),
    };
    Diagnostic { range, severity: Some(severity), source: Some("throng".to_owned()), message, ..Diagnostic::default() }
}
