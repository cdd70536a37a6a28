//! A search within fixed bounds: fewest processes first, then fewest steps.

use itertools::Itertools;
use tracing::debug;

use super::{Bmc, horizon};
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::dynamics::Simulation;
use crate::interpreter::Run;
use crate::kernel::System;
use crate::kernel::semantics::Semantics;
use crate::outcome::{GoalId, Searched};

/// How far `search` looks.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions {
    /// The most processes. By default 4, or the least N that the model allows if that is more.
    pub max_n: Option<usize>,
    /// The most discrete steps.
    pub depth: usize,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { max_n: None, depth: 12 }
    }
}

/// The runs to look at.
pub struct Bounds {
    pub sizes: Vec<usize>,
    pub depth: usize,
    /// For each query. An instance on which that is not enough is left.
    pub effort: Option<u32>,
    /// The search ends when one goal is broken.
    pub stops_at_first: bool,
}

impl Bounds {
    pub fn new(system: &System, options: &SearchOptions) -> Self {
        const DEFAULT_MAX_N: usize = 4;
        let least = system.instances().next().unwrap_or(1);
        let max_n = options.max_n.unwrap_or(DEFAULT_MAX_N.max(least));
        let sizes = system.instances().take_while(|&n| n <= max_n).collect();
        Self { sizes, depth: options.depth, effort: None, stops_at_first: false }
    }
}

/// Posts a shortest run for each of `goals` that has one within `bounds`, and records how far it got with the others.
pub fn search(task: Task, goals: &[GoalId], bounds: &Bounds) -> Result<(), GaveUp> {
    let _span = tracing::info_span!("bmc").entered();
    // No fixed number of pieces makes up a curved delay, so an unrolling could rule out no run.
    if task.model().is_curved() {
        return Simulation::search(task, goals, &bounds.sizes);
    }
    let near = horizon::within(task.model(), bounds.depth);
    let near = near.as_ref().map(Semantics::new);
    let semantics = near.as_ref().unwrap_or(task.semantics());
    for &n in &bounds.sizes {
        let mut search = InstanceSearch { semantics, ..InstanceSearch::new(task, goals.to_vec(), n) };
        while search.searched <= bounds.depth {
            let open = search.open_goals().len();
            if open == 0 || bounds.stops_at_first && open < goals.len() {
                return Ok(());
            }
            task.budget.report(|| format!("searching runs of {} steps, N = {n}", search.searched));
            match search.next_depth(bounds.effort, &|goal, run| task.post_run(goal, run)) {
                Err(GaveUp::Undecided) if bounds.effort.is_some() => break,
                result => result?,
            }
        }
    }
    Ok(())
}

/// The search for runs that break some goals, on one instance.
pub(super) struct InstanceSearch<'t> {
    task: Task<'t>,
    /// That of the task, or of a model that has the same runs as far as the search goes.
    semantics: &'t Semantics<'t>,
    pub goals: Vec<GoalId>,
    pub n: usize,
    /// Runs of fewer transitions than this have been searched.
    pub searched: usize,
    /// Made when it is first needed.
    bmc: Option<Bmc<'t>>,
}

impl<'t> InstanceSearch<'t> {
    pub fn new(task: Task<'t>, goals: Vec<GoalId>, n: usize) -> Self {
        Self { task, semantics: task.semantics(), goals, n, searched: 0, bmc: None }
    }

    pub fn open_goals(&self) -> Vec<GoalId> {
        self.goals.iter().copied().filter(|&goal| self.task.board.is_open(goal)).collect()
    }

    pub fn size(&self) -> usize {
        self.bmc.as_ref().map_or(0, Bmc::size)
    }

    /// Searches the runs of the next length, and hands `found` one for each open goal that has one.
    pub fn next_depth(
        &mut self,
        effort: Option<u32>,
        found: &dyn Fn(GoalId, &Run) -> Result<(), GaveUp>,
    ) -> Result<(), GaveUp> {
        let open = self.open_goals();
        self.ask(open.clone(), effort, found)?;
        debug!("no more violations in {} steps, N = {}", self.searched, self.n);
        let system = self.task.system;
        let searched = Searched { n: system.coverage().map(|_| self.n), steps: self.searched };
        let previous = system.instances().take_while(|&n| n < self.n).last();
        for goal in open {
            self.task.board.reason(goal, |reason| reason.established.add_search(searched, previous));
        }
        self.searched += 1;
        Ok(())
    }

    /// Asks about some of its goals at the next length, without moving on.
    pub fn ask(
        &mut self,
        mut goals: Vec<GoalId>,
        effort: Option<u32>,
        found: &dyn Fn(GoalId, &Run) -> Result<(), GaveUp>,
    ) -> Result<(), GaveUp> {
        let task = self.task;
        let bmc = match &mut self.bmc {
            Some(bmc) => bmc,
            empty => empty.insert(Bmc::new(self.semantics, self.n, task.is_symmetric(&self.goals), task.budget)?),
        };
        bmc.unrolling.rounds_numbers = task.invariant.is_shown();
        bmc.limit_effort(effort);
        bmc.go_to(self.searched);
        while let Some(position) = bmc.find(&goals.iter().map(|&goal| task.formula(goal)).collect_vec())? {
            let goal = goals.remove(position);
            found(goal, &bmc.run(task.goal(goal))?)?;
        }
        Ok(())
    }
}
