//! The work on one version of a file: reading it, and then ever longer attempts at its proofs.

use std::time::{Duration, Instant};

use throng::editor::{self, Reading};
use throng::outcome::{Method, Proof};
use throng::{Budget, Error, Outcome, Problem, ProveEngine, ProveOptions, Question, Sanity};

use super::buffer::Buffer;
use super::review::Review;

/// An attempt tells nothing until it ends, so the first is short: one hard property must not hold up the others.
const FIRST_LIMIT: Duration = Duration::from_millis(500);
/// Each attempt starts afresh. With this growth, that costs about a quarter more.
const LIMIT_GROWTH: u32 = 5;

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

impl Progress {
    pub fn last(review: Review) -> Self {
        Self { review, next: None }
    }
}

impl Stage {
    /// Low for what a user who has just typed is waiting for.
    pub fn rank(&self) -> Duration {
        match self {
            Self::Read => Duration::ZERO,
            Self::Prove { limit, .. } => *limit,
            Self::InferLemmas { .. } => Duration::MAX,
        }
    }

    /// No stage takes more than `longest`, and an attempt that has had that long is the last.
    pub fn run(self, buffer: &Buffer, budget: &Budget, longest: Duration) -> Progress {
        let budget = &budget.clone().with_timeout(longest);
        match self {
            Self::Read => read(buffer, budget),
            Self::Prove { problem, limit } => {
                let started = Instant::now();
                let result =
                    problem.answer(&Question::Prove(ProveOptions::default()), &budget.clone().with_timeout(limit));
                let goes_on = started.elapsed() >= limit && limit < longest;
                let again = goes_on
                    .then(|| Self::Prove { problem: problem.clone(), limit: limit.saturating_mul(LIMIT_GROWTH) });
                match result {
                    Ok(outcome) => after_attempt(problem, outcome, again, buffer),
                    Err(Error::Unknown(_)) if goes_on => Progress { review: Review::default(), next: again },
                    Err(error) => Progress::last(Review::of_failure(&error, buffer)),
                }
            }
            Self::InferLemmas { problem, review, proofs } => {
                Progress::last(Review { lemmas: symbolic_lemmas(&problem, proofs, budget), ..review })
            }
        }
    }
}

fn read(buffer: &Buffer, budget: &Budget) -> Progress {
    let source = buffer.source.clone();
    match budget.load(move || Ok(editor::read(&source))) {
        Ok(Reading::Problem(problem)) if problem.properties().is_empty() => Progress::last(Review::default()),
        Ok(Reading::Problem(problem)) => {
            Progress { review: Review::default(), next: Some(Stage::Prove { problem, limit: FIRST_LIMIT }) }
        }
        Ok(Reading::Queries) => Progress::last(Review::of_queries(buffer)),
        Ok(Reading::Errors(errors)) => Progress::last(Review::of_errors(&errors, buffer)),
        Err(error) => Progress::last(Review::of_failure(&error, buffer)),
    }
}

/// `again` is the next attempt, if this one ran out of time and was not the last.
fn after_attempt(problem: Problem, outcome: Outcome, again: Option<Stage>, buffer: &Buffer) -> Progress {
    let review = Review::of_outcome(&outcome, again.is_some(), buffer);
    // Lemmas are written in `.rha`.
    if buffer.source.format() != "rha" {
        return Progress { review, next: again };
    }
    if !proofs_in(&outcome).any(|proof| matches!(proof.method(), Method::Zones { .. })) {
        return Progress { review: Review { lemmas: outcome.lemmas, ..review }, next: again };
    }
    let infer_lemmas = Stage::InferLemmas { problem, review: review.clone(), proofs: proofs_in(&outcome).count() };
    Progress { review, next: again.or(Some(infer_lemmas)) }
}

fn proofs_in(outcome: &Outcome) -> impl Iterator<Item = &Proof> {
    outcome.properties.iter().filter_map(|property| property.finding.proof())
}

/// The lemmas for as many `proofs` as there are with zones. Empty if they are not found.
fn symbolic_lemmas(problem: &Problem, proofs: usize, budget: &Budget) -> Vec<String> {
    let options = ProveOptions { engine: ProveEngine::Symbolic, sanity: Sanity::Off, ..ProveOptions::default() };
    match problem.answer(&Question::Prove(options), budget) {
        Ok(outcome) if proofs_in(&outcome).count() >= proofs => outcome.lemmas,
        _ => Vec::new(),
    }
}
