//! Lemmas from the exact reachable states of small instances: the "invisible invariants" of Pnueli, Ruah and Zuck,
//! "Automatic Deductive Verification with Invisible Invariants" (2001).
//!
//! `oracle` enumerates instances until a larger one shows nothing new of any two processes. `learner` then makes the
//! goals inductive on that instance: each counterexample to induction has a few processes that no reachable state has,
//! and a lemma denies them. No lemma is ever withdrawn, since all are true there. The kernel decides whether they hold
//! for every N, as they do if only so many processes can be active at a time.

mod learner;
mod oracle;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use tracing::info;

use super::bmc::post_shortened;
use super::{Engine, Task, Turn};
use crate::base::budget::GaveUp;
use crate::interpreter::Instance;
use crate::logic::{Sort, Term};
use crate::model::Role;
use crate::outcome::GoalId;
use learner::Learner;
use oracle::Oracle;

/// Lemmas that the kernel does not confirm are made inductive on so many larger instances.
const FURTHER_SIZES: usize = 1;
const MAX_SIZE: usize = 8;
/// In all the states of an instance together: about 40 MB.
const MAX_CELLS: usize = 2_000_000;
/// An instance may have this many states, or `MAX_GROWTH` times as many as the one before. With more, the larger
/// ones would be out of reach.
const FEW_STATES: usize = 1500;
const MAX_GROWTH: usize = 12;
/// A goal is tested on each state at once only if that takes no more instances of its quantifiers than this.
const CHEAP_TEST: usize = 100_000;

pub struct Invisible<'t> {
    task: Task<'t>,
    /// For the largest instance so far.
    oracle: Option<Oracle<'t>>,
    /// By what factor it has more states than the one before.
    growth: usize,
    /// Made once the oracle is good enough.
    learner: Option<Learner<'t>>,
    is_exhausted: bool,
}

impl Engine for Invisible<'_> {
    /// It works on all the goals at once.
    fn turn(&mut self, _: GoalId) -> Result<Turn, GaveUp> {
        if !self.is_exhausted {
            let result = if self.learner.is_some() { self.learn() } else { self.enumerate() };
            self.is_exhausted = match result {
                Ok(turn) => turn == Turn::Exhausted,
                Err(GaveUp::TooLarge | GaveUp::Undecided) => true,
                Err(reason) => return Err(reason),
            };
        }
        Ok(if self.is_exhausted { Turn::Exhausted } else { Turn::MoreToDo })
    }
}

impl<'t> Invisible<'t> {
    pub fn new(task: Task<'t>) -> Self {
        Self { task, oracle: None, growth: 1, learner: None, is_exhausted: false }
    }

    /// Whether each instance has finitely many states, the processes are alike, and N has no bound.
    pub fn suits(task: Task) -> bool {
        let model = task.model();
        let mut state = model.variables.iter().filter(|variable| variable.role != Role::Input);
        let is_finite = state.all(|variable| matches!(variable.sort, Sort::Bool | Sort::Enum { .. } | Sort::Index));
        let counts = model.terms().any(Term::has_count);
        is_finite
            && !counts
            && task.system.coverage().is_some()
            && task.system.sizes.largest.is_none()
            && model.is_symmetric()
    }

    fn goals(&self) -> Vec<GoalId> {
        let task = self.task;
        let suits = |goal: &GoalId| task.is_symmetric(&[*goal]) && !task.formula(*goal).has_count();
        task.board.open().into_iter().filter(suits).collect()
    }

    /// Enumerates the next instance, and posts the goals that it breaks.
    fn enumerate(&mut self) -> Result<Turn, GaveUp> {
        let task = self.task;
        let last = self.oracle.as_ref().map_or(1, Oracle::n);
        let next = task.system.instances().find(|&n| n > last).filter(|&n| n <= MAX_SIZE && !self.goals().is_empty());
        let Some(n) = next else { return Ok(Turn::Exhausted) };
        let known = self.oracle.as_ref().map_or(0, Oracle::len);
        let capacity = MAX_CELLS / Instance::new(task.model(), n).cell_count().max(1);
        if known * self.growth > capacity {
            return Ok(Turn::Exhausted);
        }
        task.budget.report(|| format!("enumerating the states, N = {n}"));
        // An enumeration that is cut off would start again from nothing, and its capacity keeps it short.
        task.budget.start_turn(None);
        let mut larger = Oracle::new(task.model(), n, capacity.min(FEW_STATES.max(MAX_GROWTH * known)), task.budget)?;
        for goal in self.goals() {
            let instances = n.saturating_pow(task.formula(goal).quantifier_depth() as u32);
            if larger.len().saturating_mul(instances) <= CHEAP_TEST {
                post_violation(task, &larger, goal)?;
            }
        }
        let pairs = larger.views(2, task.budget)?.rows.len();
        info!("N = {n} has {} states, with {pairs} views of two processes", larger.len());
        if let Some(smaller) = &mut self.oracle
            && smaller.views(2, task.budget)?.rows.len() == pairs
        {
            self.learner = Some(Learner::new(task, self.goals(), n)?);
        }
        self.growth = larger.len().checked_div(known).unwrap_or(1);
        self.oracle = Some(larger);
        Ok(Turn::MoreToDo)
    }

    fn learn(&mut self) -> Result<Turn, GaveUp> {
        let task = self.task;
        let (Some(oracle), Some(learner)) = (&mut self.oracle, &mut self.learner) else { return Ok(Turn::Exhausted) };
        task.budget.report(|| format!("learning lemmas from the states for N = {}", oracle.n()));
        if !learner.is_done() {
            let stuck = learner.advance(oracle)?;
            if !stuck.is_empty() {
                stuck.iter().try_for_each(|&goal| post_violation(task, oracle, goal))?;
                *learner = learner.restarted(learner.n, &stuck)?;
            }
            return Ok(Turn::MoreToDo);
        }
        let lemmas = learner.lemmas();
        let goals = learner.goals.iter().copied().filter(|&goal| task.board.is_open(goal)).collect_vec();
        info!("{} lemmas for {} goals go to the kernel", lemmas.len(), goals.len());
        if goals.is_empty() || task.invariant.certify_together(task, &goals, &lemmas)? {
            return Ok(Turn::Exhausted);
        }
        match task.system.instances().find(|&n| n > learner.n).filter(|&n| n <= oracle.n() + FURTHER_SIZES) {
            Some(n) => *learner = learner.restarted(n, &[])?,
            None => return Ok(Turn::Exhausted),
        }
        Ok(Turn::MoreToDo)
    }
}

fn post_violation(task: Task, oracle: &Oracle, goal: GoalId) -> Result<(), GaveUp> {
    match oracle.violation(task.formula(goal), task.budget)? {
        Some(run) => post_shortened(task, goal, &run),
        None => Ok(()),
    }
}
