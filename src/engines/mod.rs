//! The guessers. Nothing here is trusted: lemmas go through the kernel, and runs through the interpreter.
//!
//! An [`Engine`] works on a [`Task`] in short turns, which `scheduler` hands out. `portfolio` says which engines
//! `prove` runs.

pub mod any_size;
mod aside;
pub mod bmc;
mod climb;
mod components;
mod dynamics;
pub mod horn;
pub mod induction;
pub mod inference;
mod invariant;
mod invisible;
mod linear;
mod local_time;
mod null_space;
pub mod paths;
mod population;
pub mod portfolio;
mod primes;
pub mod progress;
mod sampling;
mod scheduler;
mod small_support;
mod start_box;
mod starts;
mod symmetry;
#[cfg(test)]
mod testing;
mod unmet;
pub mod vacuity;
mod views;
pub mod zones;

use std::sync::Mutex;

pub use invariant::Invariant;

use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::{Instance, Run};
use crate::kernel::System;
use crate::kernel::semantics::Semantics;
use crate::logic::Term;
use crate::model::{Model, Property, is_symmetric};
use crate::outcome::{Board, GoalId};
use vacuity::Seen;

/// Something that looks for proofs or for runs. It stays on the thread that made it, so it may own solvers.
pub trait Engine {
    /// Works a little on `goal`, which is open, and posts what it finds. It may settle other goals on the way.
    ///
    /// The task's budget can end the turn at any query, with [`GaveUp::Preempted`]. The engine must then be able to go
    /// on in its next turn, which will be longer.
    fn turn(&mut self, goal: GoalId) -> Result<Turn, GaveUp>;
}

/// Whether an engine wants another turn on a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    MoreToDo,
    Exhausted,
}

/// What engines work on, and where they put what they find. All of it is shared among threads but the budget.
#[derive(Clone, Copy)]
pub struct Task<'s> {
    pub system: &'s System<'s>,
    /// In the order of the board.
    pub goals: &'s [Property],
    pub board: &'s Board,
    pub invariant: &'s Invariant<'s>,
    /// What random runs have come across.
    pub seen: &'s Mutex<Seen>,
    pub budget: &'s Budget,
}

impl<'s> Task<'s> {
    pub fn model(&self) -> &'s Model {
        self.system.model()
    }

    pub fn semantics(&self) -> &'s Semantics<'s> {
        &self.system.semantics
    }

    pub fn goal(&self, goal: GoalId) -> &'s Property {
        &self.goals[goal.0]
    }

    pub fn formula(&self, goal: GoalId) -> &'s Term {
        &self.goal(goal).formula
    }

    /// Whether renaming the processes of a run that breaks one of `goals` gives another.
    pub fn is_symmetric(&self, goals: &[GoalId]) -> bool {
        self.model().is_symmetric() && goals.iter().all(|&goal| is_symmetric(self.formula(goal)))
    }

    /// Has the interpreter replay `run`, and posts it as the violation of `goal`.
    pub fn post_run(&self, goal: GoalId, run: &Run) -> Result<(), GaveUp> {
        let violation =
            Instance::new(self.model(), run.n).violation(run, self.goal(goal), &self.budget.beyond_turns())?;
        self.board.post_violation(goal, violation)
    }
}
