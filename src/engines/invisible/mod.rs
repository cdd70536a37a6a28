//! Lemmas from the exact reachable states of small instances: the "invisible invariants" of Pnueli, Ruah and Zuck,
//! "Automatic Deductive Verification with Invisible Invariants" (2001).
//!
//! `oracle` holds the states of an instance. `learner` makes the goals inductive on an instance: each counterexample to
//! induction has a few processes that no reachable state has, and a lemma denies them. The kernel decides whether the
//! lemmas hold for every N.
//!
//! Instances are enumerated until a larger one shows nothing new of any two processes, as happens if only so many can be
//! active at a time. No lemma is then withdrawn, since all are true there. If that size is out of reach, the lemmas are
//! narrow, and one that cannot be made inductive is withdrawn: the view abstraction of Abdulla, Haziza and Holik, "All for
//! the Price of Few" (2013).

mod learner;
mod oracle;
mod projection;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use tracing::info;

use super::bmc::post_shortened;
use super::zones::Reachable;
use super::{Engine, Task, Turn};
use crate::base::budget::GaveUp;
use crate::interpreter::{Arbitrary, Instance, Run};
use crate::logic::{Sort, Term};
use crate::model::Role;
use crate::outcome::GoalId;
use learner::{Evidence, Learner};
use oracle::Oracle;

/// Lemmas that the kernel does not confirm are made inductive on instances with up to so many more processes than were
/// enumerated.
const FURTHER_SIZES: usize = 2;
const MAX_SIZE: usize = 8;
/// In all the states of an instance together: about 40 MB.
const MAX_CELLS: usize = 2_000_000;
/// An instance may have this many states, or `MAX_GROWTH` times as many as the one before. With more, the larger
/// ones would be out of reach.
const FEW_STATES: usize = 1500;
const MAX_GROWTH: usize = 12;
/// Narrow lemmas are drawn from an instance of at least this size, and made inductive on one with so many more processes.
const LEAST_FOR_NARROW: usize = 4;
const SPARE_FOR_NARROW: usize = 2;
/// The goals are tested when an enumeration has this many states, and then each time that those have doubled.
const FIRST_TEST: usize = 12_000;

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

    /// Enumerates the next instance, and starts the learner once a larger one is of no use or out of reach.
    fn enumerate(&mut self) -> Result<Turn, GaveUp> {
        let task = self.task;
        let Some(mut larger) = self.next_instance()? else {
            let is_large = self.oracle.as_ref().is_some_and(|oracle| oracle.n() >= LEAST_FOR_NARROW);
            return if is_large { self.start_narrow() } else { Ok(Turn::Exhausted) };
        };
        let pairs = larger.views(2, task.budget)?.len();
        info!("N = {} has {} states, with {pairs} views of two processes", larger.n(), larger.len());
        if let Some(smaller) = &mut self.oracle {
            self.growth = larger.len() / smaller.len().max(1);
            if smaller.views(2, task.budget)?.len() == pairs {
                // Lemmas that are just enough for this size may fail for the next, and the kernel is slow to find that out.
                let n = self.size_after(larger.n()).unwrap_or(larger.n());
                self.learner = Some(Learner::new(task, self.goals(), n, Evidence::Exact)?);
            }
        }
        self.oracle = Some(larger);
        Ok(Turn::MoreToDo)
    }

    fn size_after(&self, size: usize) -> Option<usize> {
        self.task.system.instances().find(|&n| n > size).filter(|&n| n <= MAX_SIZE)
    }

    fn start_narrow(&mut self) -> Result<Turn, GaveUp> {
        let task = self.task;
        let goals = self.goals();
        let Some(oracle) = self.oracle.as_mut().filter(|_| !goals.is_empty()) else { return Ok(Turn::Exhausted) };
        let size = task.system.instances().find(|&n| n >= oracle.n() + SPARE_FOR_NARROW).filter(|&n| n <= MAX_SIZE);
        let Some(n) = size else { return Ok(Turn::Exhausted) };
        // If this were cut off, the enumeration that has just failed would be made again.
        task.budget.start_turn(None);
        self.learner = Some(Learner::new(task, goals, n, Evidence::Narrow(oracle.narrow_views(task.budget)?))?);
        Ok(Turn::MoreToDo)
    }

    /// Explores the next instance, and posts the goals that it breaks. `None` unless that has come to an end.
    fn next_instance(&mut self) -> Result<Option<Oracle<'t>>, GaveUp> {
        let task = self.task;
        let goals = self.goals();
        let last = self.oracle.as_ref().map_or(1, Oracle::n);
        let Some(n) = self.size_after(last).filter(|_| !goals.is_empty()) else { return Ok(None) };
        let instance = Instance::new(task.model(), n);
        let known = self.oracle.as_ref().map_or(0, Oracle::len);
        let capacity = MAX_CELLS / instance.cell_count().max(1);
        if known * self.growth > capacity {
            return Ok(None);
        }
        task.budget.report(|| format!("enumerating the states, N = {n}"));
        // An enumeration that is cut off would start again from nothing, and its capacity keeps it short.
        task.budget.start_turn(None);
        let bad = goals.iter().map(|&goal| task.formula(goal).not()).collect_vec();
        let most = capacity.min(FEW_STATES.max(MAX_GROWTH * known));
        let mut cap = most.min(FIRST_TEST);
        let mut explored = Reachable::explore(task.model(), n, &bad, cap, task.budget)?;
        while let Some(reachable) = explored {
            for (position, &goal) in goals.iter().enumerate().filter(|(_, goal)| task.board.is_open(**goal)) {
                if let Some(run) = reachable.run_to(position, task.budget)?
                    && ends_in(&instance, &run, &bad[position])
                {
                    post_shortened(task, goal, &run)?;
                }
            }
            if reachable.is_complete() {
                return Ok(Some(Oracle::new(instance, &reachable)));
            }
            if cap == most || self.goals().is_empty() {
                break;
            }
            cap = most.min(2 * cap);
            explored = reachable.extended(cap, task.budget)?;
        }
        Ok(None)
    }

    fn learn(&mut self) -> Result<Turn, GaveUp> {
        let task = self.task;
        let (Some(oracle), Some(learner)) = (&mut self.oracle, &mut self.learner) else { return Ok(Turn::Exhausted) };
        task.budget.report(|| format!("learning lemmas from the states for N = {}", oracle.n()));
        if !learner.is_done() {
            learner.advance(oracle)?;
            return Ok(Turn::MoreToDo);
        }
        learner.prune()?;
        let lemmas = learner.lemmas();
        let goals = learner.goals().into_iter().filter(|&goal| task.board.is_open(goal)).collect_vec();
        info!("{} lemmas for {} goals go to the kernel", lemmas.len(), goals.len());
        if goals.is_empty() || task.invariant.certify_together(task, &goals, &lemmas)? {
            return Ok(Turn::Exhausted);
        }
        match task.system.instances().find(|&n| n > learner.n()).filter(|&n| n <= oracle.n() + FURTHER_SIZES) {
            Some(n) => *learner = learner.restarted(n)?,
            None => return Ok(Turn::Exhausted),
        }
        Ok(Turn::MoreToDo)
    }
}

/// Whether `formula` holds at the end of `run`. What it reads through `none` may differ from what the search has seen.
fn ends_in(instance: &Instance, run: &Run, formula: &Term) -> bool {
    let Ok(replayed) = instance.replay(run, None) else { return false };
    let last_read = Arbitrary::known(run.arbitrary.last().cloned().unwrap_or_default());
    replayed.states().last().is_some_and(|end| instance.holds(formula, end, &last_read))
}
