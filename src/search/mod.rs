//! `search`: bounded model checking, fewest processes first, then fewest steps.

pub mod extract;
mod unrolling;

use itertools::Itertools;

pub use unrolling::Unrolling;

use crate::budget::GaveUp;
use crate::check::Task;
use crate::interpreter::{Instance, Run};
use crate::logic::Term;
use crate::model::is_symmetric;
use crate::outcome::Finding;

/// How far `search` looks.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions {
    /// The most processes. By default 4, or the least N that the model allows if that is more.
    pub max_n: Option<usize>,
    /// The most discrete steps.
    pub depth: usize,
}

impl SearchOptions {
    const DEFAULT_MAX_N: usize = 4;
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { max_n: None, depth: 12 }
    }
}

impl Task<'_> {
    pub fn searched_sizes(&self, options: &SearchOptions) -> Vec<usize> {
        let least = self.sizes.allowed().next().unwrap_or(1);
        self.sizes.up_to(options.max_n.unwrap_or(SearchOptions::DEFAULT_MAX_N.max(least))).collect()
    }

    pub fn is_symmetric(&self, goals: &[usize]) -> bool {
        self.semantics.model.is_symmetric() && goals.iter().all(|&goal| is_symmetric(&self.formulas[goal]))
    }

    /// What the interpreter makes of a run that breaks the property at `goal`.
    pub fn violation(&self, goal: usize, run: &Run) -> Result<Finding, GaveUp> {
        let model = self.semantics.model;
        Instance::new(model, run.n).violation(run, &model.properties[goal], self.budget)
    }

    /// Posts a shortest run for each of `goals` that has one within the bounds.
    pub fn search(&self, goals: &[usize], options: &SearchOptions) -> Result<(), GaveUp> {
        let mut exhausted = None;
        for &goal in goals {
            self.board.establish(goal, "no instance within the bounds has been searched".to_owned());
        }
        for n in self.searched_sizes(options) {
            let mut hunt = None;
            for depth in 0..=options.depth {
                let open = goals.iter().copied().filter(|&goal| self.board.is_open(goal)).collect_vec();
                if open.is_empty() {
                    return Ok(());
                }
                self.budget.report(|| format!("searching runs of {depth} steps, N = {n}"));
                let hunt = match &mut hunt {
                    Some(hunt) => hunt,
                    none => none.insert(Hunt::new(self, &open, n)?),
                };
                hunt.next_depth(&open)?;
                let earlier =
                    exhausted.map(|n| format!("in {} steps for N <= {n}, nor ", options.depth)).unwrap_or_default();
                let known = match depth == options.depth {
                    true => format!("no violation in {depth} steps for N <= {n}"),
                    false => format!("no violation {earlier}in {depth} steps for N = {n}"),
                };
                open.iter().for_each(|&goal| self.board.establish(goal, known.clone()));
            }
            exhausted = Some(n);
        }
        Ok(())
    }
}

/// The search on one instance, a depth at a time.
pub struct Hunt<'t> {
    task: &'t Task<'t>,
    pub unrolling: Unrolling<'t>,
    /// The number of depths that are done.
    pub searched: usize,
}

impl<'t> Hunt<'t> {
    pub fn new(task: &'t Task<'t>, goals: &[usize], n: usize) -> Result<Self, GaveUp> {
        let symmetric = task.is_symmetric(goals);
        Ok(Self { task, unrolling: Unrolling::new(task.semantics, n, symmetric, task.budget)?, searched: 0 })
    }

    /// Posts a run for each of `goals` that has one of the next length.
    pub fn next_depth(&mut self, goals: &[usize]) -> Result<(), GaveUp> {
        let task = self.task;
        self.next_depth_with(goals, |goal, run| task.board.post(goal, task.violation(goal, run)?))
    }

    /// `next_depth`, leaving it to `found` what becomes of each run.
    pub fn next_depth_with(
        &mut self,
        goals: &[usize],
        found: impl Fn(usize, &Run) -> Result<(), GaveUp>,
    ) -> Result<(), GaveUp> {
        let Task { semantics, formulas, .. } = *self.task;
        if (self.unrolling.depth as usize) < self.searched {
            self.unrolling.deepen()?;
        }
        let mut open: Vec<(usize, Term)> =
            goals.iter().map(|&goal| Ok((goal, self.unrolling.at_end(&formulas[goal].not())?))).try_collect()?;
        while !open.is_empty()
            && self.unrolling.query.is_sat(&[Term::any(open.iter().map(|(_, broken)| broken.clone()))])?
        {
            let position = open.iter().position(|(_, broken)| self.unrolling.query.solver.model().holds(broken));
            let (goal, broken) =
                open.remove(position.ok_or_else(|| GaveUp::Internal("a model breaks no property".to_owned()))?);
            found(goal, &self.unrolling.run(&[broken], Some(&semantics.model.properties[goal]))?)?;
        }
        // What cannot happen here need not be considered again on the way to a later violation.
        open.iter().for_each(|(_, broken)| self.unrolling.query.solver.assert(&broken.not()));
        self.searched += 1;
        Ok(())
    }
}
