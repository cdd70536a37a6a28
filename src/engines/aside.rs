//! What engines that guess lemmas have in common: Houdini, inference on a model of their own making, and the kernel.

use std::sync::Mutex;

use itertools::Itertools;
use tracing::info;

use super::induction::prove_plainly;
use super::inference::{Aids, Inference};
use super::vacuity::Seen;
use super::{Engine, Invariant, Task, Turn};
use crate::base::budget::GaveUp;
use crate::base::error::Halt;
use crate::kernel::{Conjecture, System};
use crate::logic::Term;
use crate::model::{Model, Property};
use crate::outcome::{Board, GoalId};

/// What inference makes of a problem that stands in for a goal. Its lemmas are only guesses about the real one.
pub enum Aside {
    Proved(Vec<Term>),
    /// More turns may help.
    Paused,
    Failed,
}

impl Aside {
    /// Gives inference so many `turns` on each of `wanted` in `model`. It may assume those of `given` that are plainly
    /// inductive there.
    pub fn infer(
        task: Task,
        goal: GoalId,
        model: &Model,
        given: &[Term],
        wanted: &[Term],
        turns: usize,
    ) -> Result<Self, GaveUp> {
        let system = &match System::new(model, task.budget) {
            Ok(system) => system,
            Err(Halt::GaveUp(reason)) => return Err(reason),
            Err(_) => return Ok(Self::Failed),
        };
        let Property { name, span, .. } = task.goal(goal);
        let as_goal = |formula: &Term| Property {
            name: format!("guess for {name}"),
            ..Property::unwritten(formula.clone(), span)
        };
        let goals = &wanted.iter().chain(given).map(as_goal).collect_vec();
        let board = &Board::for_goals(goals);
        let invariant = &Invariant::unprinted();
        let seen = &Mutex::new(Seen::new(model));
        let inner = Task { system, goals, board, invariant, seen, budget: task.budget };

        prove_plainly(inner)?;
        board.goals().skip(wanted.len()).filter(|&fact| board.is_open(fact)).for_each(|fact| board.give_up(fact));
        let mut inference = Inference::new(inner, Aids { shortens_runs: false, ..Aids::default() });
        for goal in board.goals().take(wanted.len()) {
            if infer_for(&mut inference, board, goal, turns)? == Turn::MoreToDo {
                return Ok(Self::Paused);
            }
            if !board.verdict(goal).is_proof() {
                return Ok(Self::Failed);
            }
        }
        Ok(Self::Proved(invariant.lemmas()))
    }
}

/// Up to so many `turns` on `goal`, for as long as it is open.
pub fn infer_for(inference: &mut Inference, board: &Board, goal: GoalId, turns: usize) -> Result<Turn, GaveUp> {
    for _ in 0..turns {
        if !board.is_open(goal) || inference.turn(goal)? == Turn::Exhausted {
            return Ok(Turn::Exhausted);
        }
    }
    Ok(if board.is_open(goal) { Turn::MoreToDo } else { Turn::Exhausted })
}

/// The greatest subset of `guesses` that is plainly inductive.
pub fn inductive_among(task: Task, guesses: &[Term]) -> Result<Vec<Term>, GaveUp> {
    let known = task.invariant.proofs();
    let conjecture = Conjecture { system: task.system, known: &known, candidates: guesses, budget: task.budget };
    let results = if guesses.is_empty() { Vec::new() } else { conjecture.check_quickly()? };
    Ok(guesses.iter().zip(results).filter(|(_, result)| result.is_ok()).map(|(guess, _)| guess.clone()).collect())
}

/// Hands `lemmas` to the kernel. A query that it cannot decide only means that they will not do.
pub fn certifies(task: Task, goal: GoalId, lemmas: &[Term]) -> Result<bool, GaveUp> {
    info!("{} lemmas for `{}` go to the kernel", lemmas.len(), task.goal(goal).name);
    match task.invariant.certify(task, goal, lemmas) {
        Err(GaveUp::Undecided | GaveUp::TooLarge) => Ok(false),
        result => result,
    }
}
