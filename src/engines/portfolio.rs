//! Which engines `prove` runs, and how they share the threads.

use std::sync::Arc;
use std::time::Duration;

use super::bmc::{BugSearch, Sizes};
use super::dynamics::{Dynamics, Simulation};
use super::horn::Horn;
use super::induction::{Induction, prove_plainly};
use super::inference::{Aids, Inference};
use super::invisible::Invisible;
use super::local_time::LocalTimeSearch;
use super::population::{Need, Population};
use super::primes::is_long;
use super::scheduler::{Lane, Stage, schedule};
use super::vacuity::Sanity;
use super::zones::Zones;
use super::{Task, Turn};
use crate::base::budget::GaveUp;
use crate::logic::Op;
use crate::outcome::Board;

/// Most proofs take less than this, and other engines would only take a core from them.
const HEAD_START: Duration = Duration::from_millis(100);
/// The same where the search in local time has looked for the plainest bugs already.
const HEAD_START_AFTER_PLANNING: Duration = Duration::from_millis(250);
/// Most explorations that end at all take less than this.
const HEAD_START_OF_ZONES: Duration = Duration::from_secs(1);
/// Enumerating instances takes seconds where it succeeds, so it waits a little longer.
const BEFORE_ENUMERATING: Duration = Duration::from_millis(300);
/// The first engine's share of a thread, where the others have 1.
const MAIN_WEIGHT: u32 = 3;
/// Where zones apply at all, they mostly end first.
const ZONES_WEIGHT: u32 = 8;
/// A model with more transitions than this is slow for a solver.
const MANY_TRANSITIONS: usize = 24;
/// Each further search takes memory, and there are only so many sizes worth searching.
const MOST_LANES: usize = 8;

/// Where `prove` gets its lemmas from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProveEngine {
    /// Infer lemmas, beside `check` and a search for bugs; then try Horn clauses. For one size, also explore zones
    #[default]
    Auto,
    /// The same without zones, so that each proof has lemmas and a certificate
    Symbolic,
    /// Only explore the states of one size, with zones for the clocks
    Zones,
    /// Property-directed reachability with its pre-pass, and no separate search for bugs
    Pdr,
    /// Relational invariants over k = 1, 2, ... processes, from Horn clauses, beside a search for bugs
    Horn,
}

impl ProveEngine {
    fn has_all_symbolic(self) -> bool {
        matches!(self, Self::Auto | Self::Symbolic)
    }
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
    /// Explore zones up to a renaming of the processes.
    pub symmetry: bool,
    /// How hard to look, after a proof, for signs that it is hollow.
    pub sanity: Sanity,
}

impl Default for ProveOptions {
    fn default() -> Self {
        Self {
            engine: ProveEngine::default(),
            prepass: true,
            control_flow: true,
            symmetry: true,
            sanity: Sanity::default(),
        }
    }
}

/// Works on the open goals until `is_enough` says so of the board, or no engine can go on.
pub fn prove(task: Task, options: &ProveOptions, is_enough: &(dyn Fn(&Board) -> bool + Sync)) -> Result<(), GaveUp> {
    if options.engine == ProveEngine::Zones {
        return Zones::alone(task, options.symmetry).decide(&task.board.open());
    }
    let try_zones = || Zones::beside_others(task, options.symmetry).try_briefly().map(|turn| turn == Turn::MoreToDo);
    let mut has_zones = uses_zones(task, options);
    let zones_come_first = has_zones && is_slow_for_a_solver(task);
    if zones_come_first {
        has_zones = try_zones()?;
    }
    if is_enough(task.board) {
        return Ok(());
    }
    if options.engine.has_all_symbolic() && suits_local_time(task) {
        LocalTimeSearch::new(task).try_briefly()?;
    }
    // Inference would first shorten such a goal, and then try the same.
    let is_one_long_goal = matches!(task.goals, [only] if is_long(&only.formula)) && task.system.coverage().is_none();
    if !is_one_long_goal || options.engine == ProveEngine::Horn {
        prove_plainly(task)?;
    }
    if has_zones && !zones_come_first {
        has_zones = try_zones()?;
    }
    if is_enough(task.board) {
        return Ok(());
    }
    let lanes = if task.model().is_curved() { lanes_for_curves() } else { lanes(task, options, has_zones) };
    schedule(task, &lanes, is_enough)
}

/// Works on the open goals that are about progress, if zones may be used. The others share the exploration.
pub fn explore_for_progress(task: Task, options: &ProveOptions) -> Result<(), GaveUp> {
    let mut goals = task.board.open();
    goals.retain(|&goal| !task.goal(goal).goal.is_invariant());
    match options.engine {
        ProveEngine::Zones => Zones::alone(task, options.symmetry).decide(&goals),
        _ if uses_zones(task, options) => Zones::beside_others(task, options.symmetry).decide(&goals),
        _ => Ok(()),
    }
}

/// Whether even the first symbolic queries may take longer than a brief exploration.
fn is_slow_for_a_solver(task: Task) -> bool {
    let mut terms = task.model().terms().chain(task.goals.iter().map(|goal| &goal.formula));
    task.model().transitions.len() > MANY_TRANSITIONS
        || terms.any(|term| term.contains(|part| matches!(part.op(), Op::Integer(_))))
}

fn uses_zones(task: Task, options: &ProveOptions) -> bool {
    options.engine == ProveEngine::Auto && Zones::may_suit(task)
}

/// Where rates depend on the state, no other engine applies.
fn lanes_for_curves() -> Vec<Lane> {
    let dynamics = Stage::new("dynamics", |task| Box::new(Dynamics::new(task))).weighing(MAIN_WEIGHT);
    let induction = Stage::new("induction", |task| Box::new(Induction::new(task)));
    let simulation = Stage::new("simulation", |task| Box::new(Simulation::new(task)));
    [vec![dynamics, induction], vec![simulation]].map(|stages| Lane { stages, starts_after: Duration::ZERO }).into()
}

/// Whether the model has no processes, and a solver's delays are its real ones.
fn suits_local_time(task: Task) -> bool {
    task.system.coverage().is_none() && !task.model().is_curved()
}

fn lanes(task: Task, options: &ProveOptions, has_zones: bool) -> Vec<Lane> {
    let threads = task.budget.jobs();
    let has_processes = task.system.coverage().is_some();
    let aids = Aids { prepass: options.prepass, control_flow: options.control_flow, ..Aids::default() };
    let sizes = Arc::new(Sizes::default());
    let inference = |name, aids| Stage::new(name, move |task| Box::new(Inference::new(task, aids)));
    let induction = || Stage::new("induction", |task| Box::new(Induction::new(task)));
    let horn = || Stage::new("horn", |task| Box::new(Horn::new(task)));
    let search = || {
        let sizes = sizes.clone();
        Stage::new("bmc", move |task| Box::new(BugSearch::new(task, sizes.clone()))).in_reserve()
    };
    let head_start = if suits_local_time(task) { HEAD_START_AFTER_PLANNING } else { HEAD_START };
    let starts_after = if has_zones { HEAD_START_OF_ZONES } else { head_start };
    let beside = |stages| Lane { stages, starts_after };

    // What inference has proved of one goal may make another inductive, so induction has a second go after it.
    let main = match options.engine {
        ProveEngine::Auto | ProveEngine::Symbolic | ProveEngine::Zones => {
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
    // Without processes, induction has no larger windows to try.
    lanes.push(beside(if has_processes { vec![induction()] } else { Vec::new() }));
    if options.engine.has_all_symbolic() && threads > 2 {
        // Without samples, PDR takes another path, and is sometimes the quicker for it.
        let unaided = inference("pdr", Aids { prepass: false, ..aids });
        lanes[2].stages.extend([unaided.in_reserve(), search()]);
    }
    lanes.retain(|lane| !lane.stages.is_empty());
    if suits_local_time(task) {
        let starts_after = if threads > 1 { Duration::ZERO } else { head_start };
        let local_time = Stage::new("local time", |task| Box::new(LocalTimeSearch::new(task)));
        lanes.insert(1, Lane { stages: vec![local_time.weighing(MAIN_WEIGHT).in_reserve()], starts_after });
    }
    let need = if options.engine.has_all_symbolic() { Population::need(task) } else { Need::None };
    if need != Need::None {
        let population = Stage::new("population", |task| Box::new(Population::new(task))).weighing(MAIN_WEIGHT);
        let starts_after = if need == Need::Sure { Duration::ZERO } else { starts_after };
        lanes.insert(1, Lane { stages: vec![population], starts_after });
    }
    // It would explore the same states again.
    if options.engine.has_all_symbolic() && options.prepass && !has_zones && Invisible::suits(task) {
        let invisible = Stage::new("invisible", |task| Box::new(Invisible::new(task)));
        lanes.insert(1, Lane { stages: vec![invisible.weighing(ZONES_WEIGHT)], starts_after: BEFORE_ENUMERATING });
    }
    if has_zones {
        let symmetry = options.symmetry;
        let zones = Stage::new("zones", move |task| Box::new(Zones::beside_others(task, symmetry)));
        let starts_after = if threads > 1 { Duration::ZERO } else { HEAD_START };
        lanes.insert(1, Lane { stages: vec![zones.weighing(ZONES_WEIGHT).in_reserve()], starts_after });
    }
    while has_processes && lanes.len() < threads.min(MOST_LANES) {
        lanes.push(beside(vec![search()]));
    }
    lanes
}
