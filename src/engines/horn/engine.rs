//! Raises k until Spacer has an invariant that the kernel confirms.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracing::info;

use super::clauses::System;
use super::lemmas::{lemmas, without_repeats};
use super::text::relation_name;
use crate::base::budget::GaveUp;
use crate::base::limits::MAX_HORN_WIDTH;
use crate::base::threads::supervise_until_cancelled;
use crate::engines::{Engine, Task, Turn};
use crate::outcome::{GoalId, Relations, Remark};
use crate::solver::{HornAnswer, solve_horn};

/// Spacer may never end on one k and be quick on the next, so each gets this much, and then more and more.
const FIRST_EFFORT: u32 = 40_000_000;
const GROWTH: u32 = 4;

/// The search for a relational invariant for each goal.
pub struct Horn<'t> {
    task: Task<'t>,
    /// For each goal, from k = 1 on.
    attempts: FxHashMap<GoalId, Vec<Attempt>>,
}

/// The last try with one k.
#[derive(Clone, Copy)]
struct Attempt {
    effort: u32,
    result: Relations,
}

impl<'t> Horn<'t> {
    pub fn new(task: Task<'t>) -> Self {
        Self { task, attempts: FxHashMap::default() }
    }

    /// Gives Spacer the clauses over `k` processes, and the kernel whatever solves them.
    fn attempt(&self, goal: GoalId, k: usize, effort: u32) -> Result<Relations, GaveUp> {
        let task = self.task;
        let known = task.invariant.proved_goals();
        let system = System::new(task.semantics(), k, &[task.goal(goal)], &known, task.budget)?;
        if system.has_products() {
            return Ok(Relations::NotLinear);
        }
        let relations = (1..).map(relation_name).zip(system.relations.iter().cloned()).collect_vec();
        let clauses = system.to_string();
        let budget = task.budget.clone();
        // Spacer hears no interrupt while it prepares the clauses, and that can take for ever.
        let answer =
            match supervise_until_cancelled(task.budget, move || solve_horn(&clauses, &relations, effort, &budget)) {
                Err(fault @ GaveUp::Internal(_)) => return Err(fault),
                Err(_) => return Ok(Relations::TooLarge),
                Ok(answer) => answer,
            };
        let solution = match answer? {
            HornAnswer::Solved(solution) => solution,
            HornAnswer::Unsolvable => return Ok(Relations::NoInvariant),
            HornAnswer::Unreadable => return Ok(Relations::Unconfirmed),
        };
        // A lemma reads better without the processes that it does not mention, and nearly always holds so.
        for lemmas in [true, false].map(|narrowed| lemmas(&solution, narrowed)).into_iter().dedup() {
            if task.invariant.certify(task, goal, &without_repeats(task.semantics(), lemmas, task.budget)?)? {
                return Ok(Relations::Proved);
            }
        }
        Ok(Relations::Unconfirmed)
    }
}

impl Engine for Horn<'_> {
    /// Makes the cheapest attempt that is left.
    fn turn(&mut self, goal: GoalId) -> Result<Turn, GaveUp> {
        let task = self.task;
        let widest = if task.system.coverage().is_some() { MAX_HORN_WIDTH } else { 1 };
        let Some(Plan { k, effort }) = cheapest(self.attempts.entry(goal).or_default(), widest) else {
            return Ok(Turn::Exhausted);
        };
        let name = &task.goal(goal).name;
        info!("Horn clauses for `{name}`, k = {k}");
        task.budget.report(|| format!("Horn clauses for `{name}`, k = {k}"));
        let result = match self.attempt(goal, k, effort) {
            Err(GaveUp::Undecided) => Relations::Undecided,
            Err(GaveUp::TooLarge) => Relations::TooLarge,
            result => result?,
        };

        let attempts = self.attempts.entry(goal).or_default();
        match attempts.get_mut(k - 1) {
            Some(earlier) => *earlier = Attempt { effort, result },
            None => attempts.push(Attempt { effort, result }),
        }
        let results = attempts.iter().map(|attempt| attempt.result).collect_vec();
        if result == Relations::Proved {
            let each = (1..=k).zip(&results).map(|(k, result)| format!("k = {k} {result}"));
            let text = format!("Horn clauses for `{name}`: {}", each.format(", "));
            task.board.edit(|outcome| outcome.notes.push(Remark::new(text)));
        }
        task.board.reason(goal, |reason| reason.established.relations = results);
        Ok(if result == Relations::NotLinear { Turn::Exhausted } else { Turn::MoreToDo })
    }
}

/// An attempt that is yet to be made.
struct Plan {
    k: usize,
    effort: u32,
}

/// What to try next. A larger k counts as costlier, so the smaller ones get most of the time.
fn cheapest(attempts: &[Attempt], widest: usize) -> Option<Plan> {
    let mut plans = Vec::new();
    for k in 1..=widest.min(attempts.len() + 1) {
        let effort = match attempts.get(k - 1) {
            None => Some(FIRST_EFFORT),
            Some(Attempt { effort, result: Relations::Undecided }) => effort.checked_mul(GROWTH),
            Some(_) => None,
        };
        plans.extend(effort.map(|effort| Plan { k, effort }));
    }
    let cost = |(rank, plan): &(u32, Plan)| u64::from(plan.effort) * u64::from(GROWTH).pow(*rank);
    let (_, plan) = (0..).zip(plans).min_by_key(cost)?;
    Some(plan)
}
