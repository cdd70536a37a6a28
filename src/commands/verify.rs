//! `check`, `prove` and `search`.

use std::sync::Mutex;

use itertools::Itertools;
use tracing::info;

use super::helpers::{with_helpers, with_paths};
use super::other_sizes::with_other_sizes;
use super::progress::{Aim, Plan, keep_to_invariants};
use crate::base::budget::Budget;
use crate::base::error::{Error, Halt};
use crate::base::source::InputError;
use crate::engines::bmc::{self, Bounds, SearchOptions};
use crate::engines::portfolio::{self, ProveEngine, ProveOptions};
use crate::engines::vacuity::{Sanity, Seen};
use crate::engines::{Invariant, Task, any_size, induction};
use crate::front::network::Network;
use crate::kernel::{CheckEngine, Conjecture, System};
use crate::model::PropertyKind;
use crate::outcome::{Board, Cause, Finding, Outcome, PropertyOutcome, Remark, Searched};

/// How `check` works.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckOptions {
    /// How obligations are decided.
    pub engine: CheckEngine,
    /// How hard to look, after a proof, for signs that it is hollow.
    pub sanity: Sanity,
}

/// Are the properties inductive, for every N? Keeps the greatest subset that is.
pub fn check(network: &Network, options: &CheckOptions, budget: &Budget) -> Result<Outcome, Error> {
    let options = *options;
    let plan = Plan::new(network, Aim::Check, move |task, _| {
        begin(task)?;
        keep_to_invariants(task);
        induction::check(task, options.engine)?;
        // Only `reachable` queries are still open.
        Ok(bmc::search(task, &task.board.open(), &Bounds::new(task.system, &SearchOptions::default()))?)
    });
    verify(network, &Plan { sanity: options.sanity, ..plan }, budget)
}

/// Are the properties true, for every N? Finds the lemmas that it takes, or a run that breaks them.
///
/// It goes on for as long as `budget` allows. With no time limit, the search for bugs ends soon after inference does.
///
/// For an UPPAAL file the question is the written system, unless it was loaded with `every_n`. The other of the two is
/// tried too, for about a second.
pub fn prove(network: &Network, options: &ProveOptions, budget: &Budget) -> Result<Outcome, Error> {
    with_other_sizes(network, options, budget, prove_as_read)
}

/// `prove`, in the network's own reading of its file alone.
pub(super) fn prove_as_read(network: &Network, options: &ProveOptions, budget: &Budget) -> Result<Outcome, Error> {
    let options = *options;
    let plan = Plan::new(network, Aim::Prove, move |task, is_enough| {
        begin(task)?;
        portfolio::explore_for_progress(task, &options)?;
        keep_to_invariants(task);
        if matches!(options.engine, ProveEngine::Auto | ProveEngine::Symbolic) {
            any_size::try_for_every_n(task)?;
        }
        Ok(portfolio::prove(task, &options, is_enough)?)
    });
    let observes = options.engine != ProveEngine::Zones;
    verify(network, &Plan { sanity: options.sanity, observes, ..plan }, budget)
}

/// Looks for a shortest run that breaks each property. It never proves: finding none is `unknown`.
pub fn search(network: &Network, options: &SearchOptions, budget: &Budget) -> Result<Outcome, Error> {
    let options = *options;
    let plan = Plan::new(network, Aim::Search, move |task, _| {
        keep_to_invariants(task);
        let bounds = Bounds::new(task.system, &options);
        let Some(&largest) = bounds.sizes.last() else {
            let error = InputError::new("the model allows no N within the bounds of the search");
            return Err(error.with_help("raise `--max-n`").into());
        };
        // No run breaks what is inductive, and exhausting the bounds to see that takes far longer.
        let candidates = task.goals.iter().map(|goal| goal.formula.clone()).collect_vec();
        let conjecture = Conjecture { system: task.system, known: &[], candidates: &candidates, budget: task.budget };
        for (goal, proof) in task.board.goals().zip(conjecture.check_quickly()?) {
            // A goal that is no invariant has been given up, and its formula says nothing.
            if proof.is_err() || !task.board.is_open(goal) {
                continue;
            }
            task.board.reason(goal, |reason| {
                reason.cause = Cause::Inductive;
                let n = task.system.coverage().map(|_| largest);
                reason.established.searched = vec![Searched { n, steps: options.depth }];
            });
            task.board.give_up(goal);
        }
        Ok(bmc::search(task, &task.board.open(), &bounds)?)
    });
    Ok(with_skipped(network, Plan { loops: options, ..plan }.carry_out(network, budget)?))
}

/// What `check` and `prove` share.
fn verify(network: &Network, plan: &Plan, budget: &Budget) -> Result<Outcome, Error> {
    let outcome = with_helpers(network, |network| with_paths(network, budget, |it| plan.carry_out(it, budget)))?;
    Ok(with_skipped(network, outcome))
}

/// What precedes the engines of `check` and `prove`.
fn begin(task: Task) -> Result<(), InputError> {
    task.system.require_start_for_larger_sizes()?;
    let warnings = task.model().warnings.iter().map(Remark::from).collect();
    task.board.edit(|outcome| outcome.warnings = warnings);
    Ok(())
}

/// Runs `engine` on a network that has properties and an initial state.
pub(super) fn run(
    network: &Network,
    budget: &Budget,
    engine: impl FnOnce(Task) -> Result<(), Halt> + Send + 'static,
) -> Result<Outcome, Error> {
    if network.model.properties.is_empty() {
        return without_properties(network);
    }
    let network = network.clone();
    Board::for_model(&network.model).run(budget, move |board, budget| {
        let model = &*network.model;
        let system = &System::new(model, budget)?;
        describe(system, board);
        info!("the model is encoded, and has an initial state");
        let invariant = &Invariant::new(&network);
        engine(Task { system, goals: &model.properties, board, invariant, seen: &Mutex::new(Seen::new(model)), budget })
    })
}

/// Puts the sizes that are covered, and the cutoffs, on the board.
fn describe(system: &System, board: &Board) {
    let Some(coverage) = system.coverage().cloned() else { return };
    let formulas = system.model().properties.iter().map(|property| property.formula.clone()).collect_vec();
    let cutoffs = system.cutoffs(&formulas);
    board.edit(|outcome| {
        outcome.sizes = Some(coverage);
        for (entry, cutoff) in outcome.properties.iter_mut().zip(cutoffs) {
            entry.cutoff = Some(cutoff);
        }
        if let Some(least) = system.sizes_left_out_below() {
            outcome.notes.push(Remark::new(format!("sizes below N = {least} have no initial state, and are left out")));
        }
    });
}

/// Nothing to work on is an error, unless the queries are there and all skipped.
fn without_properties(network: &Network) -> Result<Outcome, Error> {
    if !network.document.skipped.is_empty() {
        return Ok(Outcome { notes: network.model.notes.iter().map(Remark::from).collect(), ..Outcome::default() });
    }
    let help = "add one, or name a file of them with `--queries`: `property safe: ...` in .rha, a query in UPPAAL, \
                `forbidden` in a SpaceEx configuration, an `assert` in Quartz";
    Err(InputError::new("there is no property to verify").with_help(help).into())
}

/// Adds an `unknown` for each query that the importer skipped, at its place among the others.
fn with_skipped(network: &Network, mut outcome: Outcome) -> Outcome {
    for skipped in &network.document.skipped {
        let reason = Box::new(Cause::Skipped(skipped.reason.clone()).into());
        let open = PropertyOutcome::open(&skipped.name.text, PropertyKind::Property, &skipped.name.span);
        let is_later = |other: &PropertyOutcome| {
            other.place.file == open.place.file
                && (other.place.line, other.place.column) > (open.place.line, open.place.column)
        };
        let position = outcome.properties.iter().position(is_later).unwrap_or(outcome.properties.len());
        outcome.properties.insert(position, PropertyOutcome { finding: Finding::Unknown { reason }, ..open });
    }
    outcome
}
