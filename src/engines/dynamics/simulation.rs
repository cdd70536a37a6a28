//! Looks for violations by random runs. Where trajectories are curves, a solver's runs are seldom real, and these are.

use itertools::Itertools;

use crate::base::budget::GaveUp;
use crate::engines::sampling::Samples;
use crate::engines::{Engine, Task, Turn};
use crate::outcome::{Cause, GoalId};

/// How many of the smallest sizes get runs.
const SIZES: usize = 4;
const MOVES_IN_A_TURN: usize = 40;
/// After this many moves on each instance, there is little hope.
const MOST_MOVES: usize = 20_000;
/// The same for a search that has to end by itself.
const MOST_MOVES_OF_A_SEARCH: usize = 3_000;

/// The engine of random runs.
pub struct Simulation<'t> {
    task: Task<'t>,
    /// Each size, with its runs once they have begun.
    instances: Vec<(usize, Option<Runs<'t>>)>,
    most_moves: usize,
}

struct Runs<'t> {
    samples: Samples<'t>,
    /// How many of the samples have been tested against the goals.
    tested: usize,
    turns: usize,
}

impl<'t> Simulation<'t> {
    pub fn new(task: Task<'t>) -> Self {
        let instances = task.system.instances().take(SIZES).map(|n| (n, None)).collect();
        Self { task, instances, most_moves: MOST_MOVES }
    }

    /// Posts the violations of `goals` that some random runs of these sizes come across.
    pub fn search(task: Task<'t>, goals: &[GoalId], sizes: &[usize]) -> Result<(), GaveUp> {
        let instances = sizes.iter().map(|&n| (n, None)).collect();
        let mut simulation = Self { task, instances, most_moves: MOST_MOVES_OF_A_SEARCH };
        while let Some(&goal) = goals.iter().find(|&&goal| task.board.is_open(goal)) {
            if simulation.turn(goal)? == Turn::Exhausted {
                break;
            }
        }
        for &goal in goals.iter().filter(|&&goal| task.board.is_open(goal)) {
            task.board.reason(goal, |reason| reason.cause = Cause::NotOnRandomRuns);
        }
        Ok(())
    }
}

impl Engine for Simulation<'_> {
    /// The runs serve all goals. A move costs more in a larger instance, so it gets fewer turns.
    fn turn(&mut self, _: GoalId) -> Result<Turn, GaveUp> {
        let task = self.task;
        let turns = |runs: &Option<Runs>| runs.as_ref().map_or(0, |runs| runs.turns);
        self.instances.retain(|(_, runs)| turns(runs) * MOVES_IN_A_TURN < self.most_moves);
        let Some(next) = self.instances.iter().position_min_by_key(|(n, runs)| (turns(runs) + 1) * n) else {
            return Ok(Turn::Exhausted);
        };
        let (n, runs) = &mut self.instances[next];
        if runs.is_none() {
            *runs = Samples::new(task.system, *n, task.budget)?.map(|samples| Runs { samples, tested: 0, turns: 0 });
        }
        match runs {
            Some(runs) => runs.go_on(task)?,
            None => drop(self.instances.remove(next)),
        }
        Ok(Turn::MoreToDo)
    }
}

impl Runs<'_> {
    fn go_on(&mut self, task: Task) -> Result<(), GaveUp> {
        self.turns += 1;
        self.samples.grow(MOVES_IN_A_TURN, task.budget)?;
        for goal in task.board.open() {
            let mut fresh = self.tested..self.samples.found.len();
            let Some(sample) = fresh.find(|&sample| !self.samples.satisfies(sample, task.formula(goal))) else {
                continue;
            };
            // A sample has rounded values, so the true run may stay on the other side of a boundary.
            match task.post_run(goal, &self.samples.run_to(sample)) {
                Err(GaveUp::Spurious) => {}
                posted => posted?,
            }
        }
        self.tested = self.samples.found.len();
        Ok(())
    }
}
