//! Looks for bugs that take many processes, where an unrolling would be too large: a counter that has to reach 20, or a
//! token that has to go round 22 stations.
//!
//! It simulates instances whose sizes come from the model's constants, and steers each run by how far the state is from
//! breaking the goal: the falsification of Annpureddy et al., "S-TaLiRo" (2011), by hill climbing.

mod distance;
mod sizes;
mod walk;

use itertools::Itertools;
use tracing::debug;

use super::Task;
use super::bmc::post_shortened;
use crate::base::budget::GaveUp;
use crate::interpreter::Run;
use crate::outcome::GoalId;
use sizes::suggested_sizes;
use walk::Terrain;

/// Walks on each size for each goal. Each has its own strategy.
const STRATEGIES: u64 = 12;
/// Further strategies that are tried on a smaller size, once one has broken the goal.
const STRATEGIES_WHEN_SMALLER: u64 = 8;

/// One walk.
#[derive(Clone, Copy)]
struct Trial {
    goal: GoalId,
    n: usize,
    strategy: u64,
}

pub struct Climber<'t> {
    task: Task<'t>,
    /// The next one is last.
    trials: Vec<Trial>,
}

impl<'t> Climber<'t> {
    pub fn new(task: Task<'t>) -> Self {
        let mut trials = Vec::new();
        for goal in task.board.open() {
            let walks = suggested_sizes(task.system, task.formula(goal)).into_iter().cartesian_product(0..STRATEGIES);
            trials.extend(walks.map(|(n, strategy)| Trial { goal, n, strategy }));
        }
        // A walk takes about n * n, and the first strategy is the likeliest.
        trials.sort_by_key(|trial| std::cmp::Reverse(trial.n * trial.n * (1 + 2 * trial.strategy as usize)));
        Self { task, trials }
    }

    pub fn is_done(&self) -> bool {
        self.trials.iter().all(|trial| !self.task.board.is_open(trial.goal))
    }

    /// Makes one walk, and posts what it finds.
    pub fn advance(&mut self) -> Result<(), GaveUp> {
        self.trials.retain(|trial| self.task.board.is_open(trial.goal));
        let Some(&Trial { goal, n, strategy }) = self.trials.last() else { return Ok(()) };
        self.task.budget.report(|| format!("simulating runs, N = {n}"));
        if let Some(run) = self.walk(goal, n, [strategy])? {
            let smallest = self.smallest(goal, run, strategy)?;
            post_shortened(self.task, goal, &smallest)?;
        }
        self.trials.pop();
        Ok(())
    }

    /// A run that breaks `goal`, by the first of `strategies` that finds one.
    fn walk(&self, goal: GoalId, n: usize, strategies: impl IntoIterator<Item = u64>) -> Result<Option<Run>, GaveUp> {
        let terrain = match Terrain::new(self.task.system, n, self.task.budget) {
            Ok(Some(terrain)) => terrain,
            Ok(None) | Err(GaveUp::TooLarge | GaveUp::Undecided) => return Ok(None),
            Err(reason) => return Err(reason),
        };
        for strategy in strategies {
            let run = terrain.climb(self.task.formula(goal), strategy, self.task.budget)?;
            debug!(n, strategy, breaks = run.is_some(), "a walk for `{}`", self.task.goal(goal).name);
            if run.is_some() {
                return Ok(run);
            }
        }
        Ok(None)
    }

    /// Bisects for the fewest processes with which a walk breaks `goal`, as `run` does.
    fn smallest(&self, goal: GoalId, mut run: Run, strategy: u64) -> Result<Run, GaveUp> {
        let sizes = self.task.system.instances().take_while(|&n| n < run.n).collect_vec();
        let mut untried = &sizes[..];
        // A size that a constant has suggested is often the least.
        let mut next = untried.len().saturating_sub(1);
        while let Some(&n) = untried.get(next) {
            match self.walk(goal, n, [strategy].into_iter().chain(0..STRATEGIES_WHEN_SMALLER).unique())? {
                Some(smaller) => {
                    run = smaller;
                    untried = &untried[..next];
                }
                None => untried = &untried[next + 1..],
            }
            next = untried.len() / 2;
        }
        Ok(run)
    }
}
