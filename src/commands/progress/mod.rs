//! A model with claims about progress, as several jobs for the engines for safety.
//!
//! Claims about states share one job, on the model itself. Each response has a model of its own, with its observer, so
//! that it slows no other claim. One with no bound has two jobs: one tries bounds, and the other looks for a loop.

mod hollow;
mod jobs;
mod ledger;
#[cfg(test)]
mod tests;
mod unobserved;
mod waits;

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

pub(super) use unobserved::{model_of_runs, watched_transitions};

use super::loop_bound::heed_loop_bound;
use super::verify;
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::{Error, Halt};
use crate::base::threads::on_deep_stack;
use crate::engines::Task;
use crate::engines::bmc::SearchOptions;
use crate::engines::vacuity::{Sanity, warn_if_hollow};
use crate::front::network::Network;
use crate::model::PropertyKind;
use crate::outcome::{Board, Cause, Outcome, Verdict};
use jobs::{Job, Jobs};

/// With more jobs than threads, each gets this long at first, so that a hard one starves none.
const FIRST_SLICE: Duration = Duration::from_secs(4);
/// A job starts afresh in each round. With this growth, that costs a third more at most.
const SLICE_GROWTH: u32 = 4;

/// Says of a board that the work on it may end.
pub type IsEnough<'a> = &'a (dyn Fn(&Board) -> bool + Sync);

type Engines = dyn Fn(Task, IsEnough) -> Result<(), Halt> + Send + Sync;

/// What a command does with the goals of a model.
#[derive(Clone)]
pub struct Plan {
    /// Works on the goals of a task. It calls [`keep_to_invariants`] before any engine for safety.
    pub engines: Arc<Engines>,
    pub aim: Aim,
    /// Responses are tried with observers, besides being given to the engines as they are.
    pub observes: bool,
    /// How many of the properties were asked for. The rest only help.
    pub asked: usize,
    /// How far to look for a loop.
    pub loops: SearchOptions,
    pub sanity: Sanity,
    /// The work ends when one property is violated.
    pub stops_at_first: bool,
}

/// How far the engines of a [`Plan`] go towards a proof.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// They only look for runs.
    Search,
    /// They take the lemmas as they are written.
    Check,
    /// They infer lemmas.
    Prove,
}

impl Plan {
    /// For all properties of `network`, with no look for signs that a proof is hollow.
    pub fn new(
        network: &Network,
        aim: Aim,
        engines: impl Fn(Task, IsEnough) -> Result<(), Halt> + Send + Sync + 'static,
    ) -> Self {
        /// `prove` has time for longer loops than `search` looks for by default.
        const DEPTH_FOR_PROVE: usize = 40;
        let mut loops = SearchOptions::default();
        if aim == Aim::Prove {
            loops.depth = DEPTH_FOR_PROVE;
        }
        let asked = network.model.properties.len();
        Self {
            engines: Arc::new(engines),
            aim,
            observes: true,
            asked,
            loops,
            sanity: Sanity::Off,
            stops_at_first: false,
        }
    }

    /// The verdicts on the properties of `network`, of whatever kind.
    pub fn carry_out(&self, network: &Network, budget: &Budget) -> Result<Outcome, Error> {
        let mut outcome = self.on_any_model(network, budget)?;
        heed_loop_bound(network, &mut outcome);
        Ok(outcome)
    }

    /// Makes jobs of the claims about progress, if there are any.
    fn on_any_model(&self, network: &Network, budget: &Budget) -> Result<Outcome, Error> {
        if network.model.properties.iter().all(|property| property.goal.is_invariant()) {
            return self.on_plain_model(network, budget);
        }
        let started = Instant::now();
        let outcome = on_deep_stack(|| in_rounds(Jobs::new(network, self, budget), budget))?;
        Ok(Outcome { seconds: started.elapsed().as_secs_f64(), ..outcome })
    }

    /// Gives the goals of `network` to the engines as they are.
    fn on_plain_model(&self, network: &Network, budget: &Budget) -> Result<Outcome, Error> {
        let plan = self.clone();
        verify::run(network, budget, move |task| {
            (plan.engines)(task, &|board| plan.is_enough(task, board))?;
            Ok(warn_if_hollow(task, plan.asked, plan.sanity)?)
        })
    }

    fn is_enough(&self, task: Task, board: &Board) -> bool {
        let asked = || board.goals().take(self.asked);
        asked().any(|goal| self.is_last_straw(task.goal(goal).kind, board.verdict(goal)))
            || asked().all(|goal| !board.is_open(goal))
    }

    /// Whether this verdict on a property of this kind ends all work.
    fn is_last_straw(&self, kind: PropertyKind, verdict: Verdict) -> bool {
        self.stops_at_first && kind == PropertyKind::Property && verdict == Verdict::Violated
    }
}

/// Settles as `unknown` each open goal that is no invariant, so that no engine for safety takes it up.
pub fn keep_to_invariants(task: Task) {
    for goal in task.board.open().into_iter().filter(|&goal| !task.goal(goal).goal.is_invariant()) {
        task.board.reason(goal, |reason| {
            if reason.cause == Cause::Bounds {
                reason.cause = Cause::NoEngine;
            }
        });
        task.board.give_up(goal);
    }
}

/// Runs the jobs side by side, and again with more time those that their slice has cut short.
fn in_rounds(jobs: Jobs, budget: &Budget) -> Result<Outcome, Error> {
    let mut pending = jobs.list();
    let mut slice = FIRST_SLICE;
    while !pending.is_empty() {
        let limit = if pending.len() > budget.jobs() { slice } else { Duration::MAX };
        let threads = (budget.jobs() / pending.len()).max(1);
        let is_cut_short = budget.map(&pending, |&job| {
            let mut own = jobs.budget_of(job).with_timeout(limit);
            if !matches!(job, Job::States | Job::AsWritten) {
                own = own.with_jobs(threads);
            }
            jobs.run(job, &own)?;
            Ok::<_, Error>(own.check_clock() == Err(GaveUp::OutOfTime) && budget.check().is_ok())
        });
        let is_cut_short: Vec<bool> = is_cut_short.into_iter().try_collect()?;
        let unfinished = pending.into_iter().zip(is_cut_short).filter(|(job, is_cut)| *is_cut && jobs.is_open(*job));
        pending = unfinished.map(|(job, _)| job).collect();
        slice = slice.saturating_mul(SLICE_GROWTH);
    }
    Ok(jobs.finish())
}
