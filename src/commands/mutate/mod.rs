//! `mutate`: do the properties notice when the model has a bug?

mod edits;
mod flows;
mod schema;
mod screen;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::helpers::with_paths;
use super::progress::{Aim, Plan, keep_to_invariants};
use super::verify::{self, CheckOptions};
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::base::source::{InputError, Place};
use crate::base::threads::on_deep_stack;
use crate::engines::bmc::{self, Bounds, SearchOptions};
use crate::engines::portfolio::{self, ProveOptions};
use crate::engines::vacuity::Sanity;
use crate::engines::{Task, induction};
use crate::front::network::Network;
use crate::front::syntax::ast::Document;
use crate::interpreter::trace::Trace;
use crate::kernel::CheckEngine;
use crate::model::PropertyKind;
use crate::outcome::{Cause, Finding, Outcome, Reason, Verdict};
use edits::Edit;
pub use edits::Slip;

/// `prove` has no bound of its own, and one hard variant must not starve the rest.
const TIME_TO_PROVE: Duration = Duration::from_secs(10);

/// How `mutate` judges a variant.
#[derive(Clone, Copy, Debug, Default)]
pub struct MutateOptions {
    /// Infer lemmas for the model and for each variant, for properties that are not inductive as written.
    pub prove: bool,
    /// The most processes in a run that catches a variant. By default 2, or the least N that the model allows.
    pub max_n: Option<usize>,
    /// The most discrete steps in such a run. By default 8.
    pub depth: Option<usize>,
}

/// All the variants of a model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mutants {
    /// The properties that are proved of the model itself. Only these judge the variants.
    pub judges: Vec<String>,
    /// The other properties.
    pub ignored: Vec<String>,
    /// In file order.
    pub variants: Vec<Mutant>,
    /// Wall-clock time.
    pub seconds: f64,
}

/// The model with one slip.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mutant {
    /// The kind of slip.
    pub slip: Slip,
    /// Where it is made.
    pub place: Place,
    /// What it changes.
    pub change: String,
    /// Whether the properties notice.
    #[serde(flatten)]
    pub fate: Fate,
}

/// Whether the properties notice a slip.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "fate", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fate {
    /// A replayed run violates a property.
    Caught {
        /// That property.
        property: String,
        /// That run.
        trace: Box<Trace>,
    },
    /// The proof fails, but no run within the bounds violates a property.
    BreaksProof {
        /// The properties that are no longer inductive.
        properties: Vec<String>,
    },
    /// Every property is still proved, for every size that the variant allows.
    Survives,
    /// Not settled.
    Unknown {
        /// Why not.
        #[serde(flatten)]
        reason: Box<Reason>,
    },
    /// The variant is no model: it has no initial state, or does not type-check.
    Invalid {
        /// Which, and why.
        #[serde(flatten)]
        reason: Flaw,
    },
}

/// Why a variant is no model. Each has a stable [`code`](Self::code), and displays as one line.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// The front end refuses it.
    #[error("{}", .0.message())]
    IllFormed(InputError),
    /// It has no initial state, for any size or for one that it allows.
    #[error("{}", .0.message())]
    NoStart(InputError),
}

impl Flaw {
    /// Its name in JSON, which no release changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::IllFormed(_) => "ill-formed",
            Self::NoStart(_) => "no-start",
        }
    }
}

/// Makes every variant with one slip, and judges each on one thread of `budget`.
pub fn mutate(network: &Network, options: &MutateOptions, budget: &Budget) -> Result<Mutants, Error> {
    let started = Instant::now();
    let outcome = verify_original(network, options, budget)?;
    let names = network.properties().map(|(name, _)| name.to_owned());
    let is_proved = |name: &str| outcome.verdict(name) == Some(Verdict::Proved);
    // A lemma about the wait for a response cannot be stated without it.
    let is_judge =
        |name: &String| is_proved(name) && network.model.observer_in(name).is_none_or(|it| is_proved(&it.name));
    let (judges, ignored): (Vec<_>, Vec<_>) = names.partition(is_judge);
    if judges.is_empty() && budget.check().is_ok() {
        let error = InputError::new("no property is proved of the model itself, so none can judge its variants");
        let help = if options.prove { "`throng prove` says why" } else { "if they need lemmas, add `--prove`" };
        return Err(error.with_help(help).into());
    }
    let variants = on_deep_stack(|| {
        let mut document = (*network.document).clone();
        document.properties.retain(|property| judges.contains(&property.name.text));
        judge_all(&document, &outcome.lemmas, *options, budget)
    })?;
    Ok(Mutants { judges, ignored, variants, seconds: started.elapsed().as_secs_f64() })
}

/// `lemmas` are those that the proofs of the model itself took.
fn judge_all(
    document: &Document,
    lemmas: &[String],
    options: MutateOptions,
    budget: &Budget,
) -> Result<Vec<Mutant>, Error> {
    let edits = edits::edits(document);
    let mut with_lemmas = document.clone();
    with_lemmas.properties.extend(Network::parse_lemmas("<lemmas>", lemmas)?);
    let survivors = screen::survivors(&with_lemmas, &edits, budget)?;

    let done = AtomicUsize::new(0);
    let quiet = budget.clone().with_jobs(1).with_progress(|_| {});
    let numbered: Vec<_> = edits.iter().enumerate().collect();
    let mutants = budget.map(&numbered, |&(position, edit)| {
        let fate = if survivors.contains(position) { Fate::Survives } else { fate(document, edit, options, &quiet)? };
        budget.report(|| format!("{} of {} variants", done.fetch_add(1, Ordering::Relaxed) + 1, edits.len()));
        Ok(Mutant { slip: edit.slip, place: edit.span.place(), change: edit.description.clone(), fate })
    });
    mutants.into_iter().collect()
}

/// What becomes of `document` with this one edit. Only an internal fault is an error.
fn fate(document: &Document, edit: &Edit, options: MutateOptions, budget: &Budget) -> Result<Fate, Error> {
    let unknown = |reason: &GaveUp| Fate::Unknown { reason: Box::new(Cause::from(reason).into()) };
    if let Err(reason) = budget.check() {
        return Ok(unknown(&reason));
    }
    let variant = match Network::from_document(edit.applied_to(document)) {
        Ok(variant) => variant,
        Err(error) => return Ok(Fate::Invalid { reason: Flaw::IllFormed(error) }),
    };
    match with_paths(&variant, budget, |variant| verify_variant(variant, options, budget)) {
        Ok(outcome) => Ok(Fate::from(outcome)),
        Err(Error::Input(error)) => Ok(Fate::Invalid { reason: Flaw::NoStart(error) }),
        Err(Error::Unknown(stop)) => Ok(unknown(&stop.reason)),
        Err(Error::Internal(fault)) => Err(Error::Internal(format!("{}: {fault}", edit.description))),
    }
}

fn prove_options() -> ProveOptions {
    ProveOptions { sanity: Sanity::Off, ..ProveOptions::default() }
}

fn verify_original(network: &Network, options: &MutateOptions, budget: &Budget) -> Result<Outcome, Error> {
    if options.prove {
        verify::prove_as_read(network, &prove_options(), budget)
    } else {
        verify::check(network, &CheckOptions { sanity: Sanity::Off, ..CheckOptions::default() }, budget)
    }
}

/// The cheapest first: a plain induction, then a search for a run, and only then a full attempt at a proof.
fn verify_variant(variant: &Network, options: MutateOptions, budget: &Budget) -> Result<Outcome, Error> {
    let budget = budget.clone().with_timeout(if options.prove { TIME_TO_PROVE } else { Duration::MAX });
    let aim = if options.prove { Aim::Prove } else { Aim::Check };
    let plan = Plan::new(variant, aim, move |task, is_enough| {
        keep_to_invariants(task);
        induction::prove_plainly(task)?;
        if task.board.open().is_empty() || finds_a_run(task, options)? {
            return Ok(());
        }
        if options.prove {
            portfolio::prove(task, &prove_options(), is_enough)?;
        } else {
            induction::check(task, CheckEngine::Auto)?;
        }
        Ok(())
    });
    Plan { loops: search_bounds(options, 1), stops_at_first: true, ..plan }.carry_out(variant, &budget)
}

/// How far to look for a run, where the model allows no fewer than `least` processes.
fn search_bounds(options: MutateOptions, least: usize) -> SearchOptions {
    const DEFAULT_MAX_N: usize = 2;
    const DEFAULT_DEPTH: usize = 8;
    let max_n = options.max_n.unwrap_or(least.max(DEFAULT_MAX_N));
    SearchOptions { max_n: Some(max_n), depth: options.depth.unwrap_or(DEFAULT_DEPTH) }
}

/// Stops at the first. A run that breaks only a lemma shows no more than that the proof is broken.
fn finds_a_run(task: Task, options: MutateOptions) -> Result<bool, GaveUp> {
    let only_lemmas = task.goals.iter().all(|goal| goal.kind == PropertyKind::Lemma);
    let mut goals = task.board.open();
    goals.retain(|&goal| only_lemmas || task.goal(goal).kind != PropertyKind::Lemma);
    let search = search_bounds(options, task.system.instances().next().unwrap_or(1));
    bmc::search(task, &goals, &Bounds { stops_at_first: true, ..Bounds::new(task.system, &search) })?;
    Ok(goals.iter().any(|&goal| !task.board.is_open(goal)))
}

impl From<Outcome> for Fate {
    fn from(outcome: Outcome) -> Self {
        let only_lemmas = outcome.properties.iter().all(|property| property.kind == PropertyKind::Lemma);
        let mut broken = Vec::new();
        let mut doubt = None;
        for property in outcome.properties {
            match property.finding {
                Finding::Violated { trace, .. } if only_lemmas || property.kind != PropertyKind::Lemma => {
                    return Self::Caught { property: property.name, trace };
                }
                Finding::Violated { .. } | Finding::Refuted { .. } | Finding::NotInductive { .. } => {
                    broken.push(property.name)
                }
                Finding::Unknown { reason } => doubt = doubt.or(Some(reason)),
                _ => {}
            }
        }
        if !broken.is_empty() {
            return Self::BreaksProof { properties: broken };
        }
        match doubt {
            Some(reason) => Self::Unknown { reason },
            None => Self::Survives,
        }
    }
}
