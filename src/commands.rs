//! The library's entry points. Each composes engines, and neither prints nor exits.

use itertools::Itertools;

use crate::assertions::with_paths;
use crate::board::{Board, Halt};
use crate::budget::Budget;
use crate::check::{CheckEngine, Task};
use crate::error::Error;
use crate::infer::ProveOptions;
use crate::network::Network;
use crate::outcome::{Finding, Outcome};
use crate::sanity::{Coverage, Sanity};
use crate::search::SearchOptions;
use crate::semantics::Semantics;
use crate::sizes::Sizes;
use crate::source::InputError;

/// How `check` works.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckOptions {
    /// How obligations are decided.
    pub engine: CheckEngine,
    /// How hard to look, after a proof, for parts of the model that never run.
    pub sanity: Sanity,
}

/// Runs `engine` on a network that has properties and an initial state.
pub(crate) fn run(
    network: &Network,
    budget: &Budget,
    engine: impl FnOnce(Task) -> Result<(), Halt> + Send + 'static,
) -> Result<Outcome, Error> {
    let model = network.model.clone();
    if model.properties.is_empty() {
        let help = "add one, as in `property safe: ...`, or name a file of them with `--queries`";
        // The notes say which queries of an imported file were skipped, and why.
        let help = model.notes.iter().map(|note| note.text.as_str()).chain([help]).join("\n");
        return Err(InputError::new("there is no property to verify").with_help(help).into());
    }
    Board::for_model(&model).run(budget, move |board, budget| {
        let semantics = &Semantics::new(&model);
        let sizes = &Sizes::of(semantics, budget)?;
        let formulas = &model.properties.iter().map(|property| property.formula.clone()).collect_vec();
        let task = Task { semantics, sizes, formulas, board, budget };
        task.post_cutoffs();
        sizes.require_initial_state(semantics, budget)?;
        engine(task)
    })
}

/// Are the properties inductive, for every N? Keeps the greatest subset that is.
pub fn check(network: &Network, options: &CheckOptions, budget: &Budget) -> Result<Outcome, Error> {
    let options = *options;
    let engine = move |task: Task| {
        task.check(options.engine)?;
        task.search(&task.board.open(), &SearchOptions::default())?;
        Ok(task.warn_of_dead_parts(options.sanity, Coverage::new(task.semantics.model))?)
    };
    with_paths(network, budget, |network| run(network, budget, engine))
}

/// Are the properties true, for every N? Finds the lemmas that it takes, or a run that breaks them.
pub fn prove(network: &Network, options: &ProveOptions, budget: &Budget) -> Result<Outcome, Error> {
    with_paths(network, budget, |network| {
        let (options, own) = (*options, network.clone());
        run(network, budget, move |task| Ok(task.prove(&own, options)?))
    })
}

/// Looks for a shortest run that breaks each property. It never proves: finding none is `unknown`.
pub fn search(network: &Network, options: &SearchOptions, budget: &Budget) -> Result<Outcome, Error> {
    let options = *options;
    run(network, budget, move |task| {
        let Some(&largest) = task.searched_sizes(&options).last() else {
            return Err(InputError::new("the model allows no N within the bounds of the search")
                .with_help("raise `--max-n`")
                .into());
        };
        // No run breaks what is inductive, and exhausting the bounds to see that takes far longer.
        for goal in task.plainly_inductive()? {
            let reason = format!("no violation in {} steps for N <= {largest}; `check` can decide it", options.depth);
            task.board.post(goal, Finding::unknown(reason))?;
        }
        Ok(task.search(&task.board.open(), &options)?)
    })
}
