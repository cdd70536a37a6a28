//! `prove --engine horn`: raises k until Spacer has an invariant that `check` confirms.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::clauses::System;
use super::lemmas::{lemmas, without_repeats};
use super::text::relation_name;
use crate::budget::GaveUp;
use crate::check::Task;
use crate::infer::Certifier;
use crate::limits::MAX_HORN_WIDTH;
use crate::outcome::Remark;
use crate::solver::{HornAnswer, solve_horn};

/// Spacer may never end on one k and be quick on the next, so each gets this much, and then more and more.
const FIRST_EFFORT: u32 = 40_000_000;
const GROWTH: u32 = 4;

/// How one k has fared.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    /// With this effort.
    Undecided(u32),
    NoInvariant,
    TooLarge,
    Unconfirmed,
    Proved,
}

/// The search for a relational invariant for each open property.
pub struct Ascent<'a> {
    task: &'a Task<'a>,
    certifier: Certifier<'a>,
    /// For each property, from k = 1 on.
    attempts: BTreeMap<usize, Vec<Attempt>>,
}

impl<'a> Ascent<'a> {
    pub fn new(task: &'a Task<'a>, certifier: Certifier<'a>) -> Self {
        Self { task, certifier, attempts: task.board.open().into_iter().map(|goal| (goal, Vec::new())).collect() }
    }

    /// What each k has come to for `goal`.
    pub fn standing(&self, goal: usize) -> Vec<String> {
        let words = |attempt: &Attempt| match attempt {
            Attempt::Undecided(_) => "is undecided",
            Attempt::NoInvariant => "fails",
            Attempt::TooLarge => "is too large",
            Attempt::Unconfirmed => "gives lemmas that `check` does not confirm",
            Attempt::Proved => "succeeds",
        };
        let attempts = self.attempts.get(&goal).into_iter().flatten();
        (1..).zip(attempts).map(|(k, attempt)| format!("k = {k} {}", words(attempt))).collect()
    }

    /// Makes the cheapest attempt that is left. `false` if there is none.
    pub fn step(&mut self) -> Result<bool, GaveUp> {
        let open = self.attempts.iter().filter(|(goal, _)| self.task.board.is_open(**goal));
        let next = open.filter_map(|(&goal, attempts)| Some((next_attempt(attempts)?, goal))).min();
        let Some(((_, k, effort), goal)) = next else { return Ok(false) };
        let name = &self.task.semantics.model.properties[goal].name;
        self.task.budget.report(|| format!("Horn clauses for `{name}`, k = {k}"));
        let attempt = match self.attempt(goal, k, effort) {
            Err(GaveUp::Undecided) => Attempt::Undecided(effort),
            Err(GaveUp::TooLarge) => Attempt::TooLarge,
            other => other?,
        };
        let attempts = self.attempts.entry(goal).or_default();
        attempts.resize(attempts.len().max(k), attempt);
        attempts[k - 1] = attempt;
        if attempt == Attempt::Proved {
            attempts.truncate(k);
            let text = format!("Horn clauses for `{name}`: {}", self.standing(goal).join(", "));
            self.task.board.edit(|outcome| outcome.notes.push(Remark { text, place: None }));
        }
        Ok(true)
    }

    fn attempt(&mut self, goal: usize, k: usize, effort: u32) -> Result<Attempt, GaveUp> {
        let Task { semantics, budget, .. } = self.task;
        let system = System::new(semantics, k, &[goal], &self.certifier.proved, budget)?;
        let relations = (1..).map(relation_name).zip(system.relations.iter().cloned()).collect_vec();
        let solution = match solve_horn(&system.to_string(), &relations, effort, budget)? {
            HornAnswer::Solved(solution) => solution,
            HornAnswer::Unsolvable => return Ok(Attempt::NoInvariant),
            HornAnswer::Unreadable => return Ok(Attempt::Unconfirmed),
        };
        // A lemma reads better without the processes that it does not mention, and nearly always holds so.
        for lemmas in [true, false].map(|narrowed| lemmas(&solution, narrowed)).into_iter().dedup() {
            if self.certifier.certify(self.task, goal, &without_repeats(semantics, lemmas, budget)?)? {
                return Ok(Attempt::Proved);
            }
        }
        Ok(Attempt::Unconfirmed)
    }
}

/// Its cost, its k and its effort. A larger k counts as costlier, so the smaller ones get most of the time.
fn next_attempt(attempts: &[Attempt]) -> Option<(u64, usize, u32)> {
    let effort = |k: usize| match attempts.get(k - 1) {
        None => Some(FIRST_EFFORT),
        Some(Attempt::Undecided(effort)) => effort.checked_mul(GROWTH),
        Some(_) => None,
    };
    let left = (1..=MAX_HORN_WIDTH.min(attempts.len() + 1)).filter_map(|k| Some((k, effort(k)?)));
    (0..).zip(left).map(|(rank, (k, effort))| (u64::from(effort) * u64::from(GROWTH).pow(rank), k, effort)).min()
}
