//! Which engines `prove` runs, and how they share the threads.

use std::sync::Arc;
use std::time::Duration;

use super::Task;
use super::bmc::{BugSearch, Sizes};
use super::dynamics::{Dynamics, Simulation};
use super::horn::Horn;
use super::induction::{Induction, prove_plainly};
use super::inference::{Aids, Inference};
use super::scheduler::{Lane, Stage, schedule};
use super::vacuity::Sanity;
use crate::base::budget::GaveUp;
use crate::outcome::Board;

/// Most proofs take less than this, and other engines would only take a core from them.
const HEAD_START: Duration = Duration::from_millis(100);
/// The first engine's share of a thread, where the others have 1.
const MAIN_WEIGHT: u32 = 3;
/// Each further search takes memory, and there are only so many sizes worth searching.
const MOST_LANES: usize = 8;

/// Where `prove` gets its lemmas from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProveEngine {
    /// Infer lemmas, beside `check` and a search for bugs; then try Horn clauses
    #[default]
    Auto,
    /// Property-directed reachability with its pre-pass, and no separate search for bugs
    Pdr,
    /// Relational invariants over k = 1, 2, ... processes, from Horn clauses, beside a search for bugs
    Horn,
}

/// How `prove` works. The defaults need no tuning; the switches are there to measure what each buys.
#[derive(Clone, Copy, Debug)]
pub struct ProveOptions {
    /// Where lemmas come from.
    pub engine: ProveEngine,
    /// Draw candidate lemmas from samples of small instances.
    pub prepass: bool,
    /// Prove facts about the discrete part first, and try each cube without its numbers.
    pub control_flow: bool,
    /// How hard to look, after a proof, for signs that it is hollow.
    pub sanity: Sanity,
}

impl Default for ProveOptions {
    fn default() -> Self {
        Self { engine: ProveEngine::default(), prepass: true, control_flow: true, sanity: Sanity::default() }
    }
}

/// Works on the open goals until `is_enough` says so of the board, or no engine can go on.
pub fn prove(task: Task, options: &ProveOptions, is_enough: &(dyn Fn(&Board) -> bool + Sync)) -> Result<(), GaveUp> {
    prove_plainly(task)?;
    if is_enough(task.board) {
        return Ok(());
    }
    let lanes = if task.model().is_curved() { lanes_for_curves() } else { lanes(options, task.budget.jobs()) };
    schedule(task, &lanes, is_enough)
}

/// Where rates depend on the state, no other engine applies.
fn lanes_for_curves() -> Vec<Lane> {
    let dynamics = Stage::new("dynamics", |task| Box::new(Dynamics::new(task))).weighing(MAIN_WEIGHT);
    let induction = Stage::new("induction", |task| Box::new(Induction::new(task)));
    let simulation = Stage::new("simulation", |task| Box::new(Simulation::new(task)));
    [vec![dynamics, induction], vec![simulation]].map(|stages| Lane { stages, starts_after: Duration::ZERO }).into()
}

fn lanes(options: &ProveOptions, threads: usize) -> Vec<Lane> {
    let aids = Aids { prepass: options.prepass, control_flow: options.control_flow, ..Aids::default() };
    let sizes = Arc::new(Sizes::default());
    let inference = |name, aids| Stage::new(name, move |task| Box::new(Inference::new(task, aids)));
    let induction = || Stage::new("induction", |task| Box::new(Induction::new(task)));
    let horn = || Stage::new("horn", |task| Box::new(Horn::new(task)));
    let search = || {
        let sizes = sizes.clone();
        Stage::new("bmc", move |task| Box::new(BugSearch::new(task, sizes.clone()))).in_reserve()
    };
    let beside = |stages| Lane { stages, starts_after: HEAD_START };

    // What inference has proved of one goal may make another inductive, so induction has a second go after it.
    let main = match options.engine {
        ProveEngine::Auto => {
            vec![inference("inference", aids).weighing(MAIN_WEIGHT), induction(), horn().in_reserve(), search()]
        }
        ProveEngine::Pdr => vec![inference("inference", aids).weighing(MAIN_WEIGHT), induction()],
        ProveEngine::Horn => vec![horn().weighing(MAIN_WEIGHT), search()],
    };
    let mut lanes = vec![Lane { stages: main, starts_after: Duration::ZERO }];
    if options.engine == ProveEngine::Pdr {
        lanes.push(beside(vec![induction()]));
        return lanes;
    }
    lanes.push(beside(vec![search()]));
    lanes.push(beside(vec![induction()]));
    if options.engine == ProveEngine::Auto && threads > 2 {
        // Without samples, PDR takes another path, and is sometimes the quicker for it.
        let unaided = inference("pdr", Aids { prepass: false, ..aids });
        lanes[2].stages.extend([unaided.in_reserve(), search()]);
    }
    while lanes.len() < threads.min(MOST_LANES) {
        lanes.push(beside(vec![search()]));
    }
    lanes
}
