//! Linear bounds, for where the algorithms on cubes would learn one lemma for each distance and never stop.
//!
//! `linear` guesses them, a round at a time. Those that are inductive become invariants of every scope.

use std::collections::VecDeque;

use itertools::Itertools;
use tracing::{debug, info};

use super::candidates::discrete_candidates;
use super::context::Sifting;
use super::plan::instances_decide;
use super::prune::{MAX_PRUNED, needed_for};
use super::scope::Scope;
use super::shared::Shared;
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::linear::{ROUNDS, guesses, ties_numbers_to_ids};
use crate::front::syntax::unparse;
use crate::logic::cube::Cube;
use crate::logic::{Sort, Term};
use crate::model::{Role, Variable};
use crate::outcome::GoalId;

/// The turn of a goal in which its first round is due, if the model looks as if it needed bounds.
const EARLY: u32 = 1;
/// In any other model, by then the rounds are a small part of the work.
const LATE: u32 = 4;
/// For each query about a guess. With integers and reals in one sum, a solver may branch for ever.
const EFFORT: u32 = 200_000;

pub struct Bounds<'t> {
    task: Task<'t>,
    first_turn: u32,
    /// A goal or an assumption bounds a real by N, so the first round goes before all else.
    is_urgent: bool,
    /// Where the guesses are sifted.
    sifted_in: Scope,
    /// Of the scopes whose lemmas hold for every size.
    pub finest: Scope,
    rounds_done: usize,
    /// The round that a turn has ended in.
    unfinished: Option<Sifting>,
}

impl<'t> Bounds<'t> {
    /// `None` unless the model has many processes and a number that changes. `scopes` are those of each goal.
    pub fn new(task: Task<'t>, scopes: &VecDeque<Scope>) -> Option<Self> {
        let model = task.model();
        let is_number = |it: &Variable| it.role == Role::State && matches!(it.sort, Sort::Int | Sort::Real);
        if task.system.coverage().is_none() || instances_decide(task) || !model.variables.iter().any(is_number) {
            return None;
        }
        let sifted_in = if scopes.contains(&Scope::PointedAt) { Scope::PointedAt } else { Scope::NoOthers };
        let crowd = scopes.iter().copied().find(|scope| matches!(scope, Scope::Crowd(_)));
        let first_turn = if crowd.is_some() || ties_numbers_to_ids(model) { EARLY } else { LATE };
        let has_n_and_real = |part: &Term| part.sort() == Sort::Real && part.has_size() && part.has_numeric_read();
        let assumptions = model.assumptions.iter().map(|fact| &fact.formula);
        let is_urgent =
            task.goals.iter().map(|goal| &goal.formula).chain(assumptions).any(|it| it.contains(has_n_and_real));
        Some(Self {
            task,
            first_turn,
            is_urgent,
            sifted_in,
            finest: crowd.unwrap_or(sifted_in),
            rounds_done: 0,
            unfinished: None,
        })
    }

    /// Whether it is time for `round` on a goal that has had so many `turns`, or has failed in all scopes but instances.
    pub fn is_due(&self, round: usize, turns: u32, has_failed: bool) -> bool {
        let is_likely = self.first_turn == EARLY;
        let is_wanted =
            round < self.rounds_done || turns >= self.first_turn + round as u32 / 2 || has_failed && is_likely;
        round < ROUNDS && is_wanted || round == 0 && self.is_urgent
    }

    /// Learns the bounds of `round`, unless another goal has, and posts `goal` if it follows.
    pub fn try_round(&mut self, shared: &mut Shared<'t>, round: usize, goal: GoalId) -> Result<(), GaveUp> {
        let task = self.task;
        if round >= self.rounds_done {
            self.learn(shared, round, goal)?;
        }
        let context = shared.context(self.finest)?;
        let roots = context.abstraction.roots(task.formula(goal))?;
        for root in &roots {
            if context.abstraction.meets_start(root)? {
                return Ok(());
            }
        }
        context.abstraction.effort = Some(EFFORT);
        let needed = needed_for(context.abstraction, context.invariants, &roots, MAX_PRUNED);
        context.abstraction.effort = None;
        if let Some(needed) = needed? {
            info!("{} lemmas for `{}` go to the kernel", needed.len(), task.goal(goal).name);
            task.invariant.certify(task, goal, &needed.iter().map(Cube::denial).collect_vec())?;
        }
        Ok(())
    }

    fn learn(&mut self, shared: &mut Shared<'t>, round: usize, goal: GoalId) -> Result<(), GaveUp> {
        let task = self.task;
        let mut context = shared.context(self.sifted_in)?;
        let sifting = match &mut self.unfinished {
            Some(sifting) => sifting,
            empty => {
                task.budget.report(|| format!("fitting linear bounds for `{}`", task.goal(goal).name));
                let bounds = guesses(task.system, round, task.budget)?;
                info!("round {round} guesses {} linear bounds", bounds.len());
                bounds.iter().for_each(|bound| debug!("{}", unparse(task.model(), &bound.denial())));
                // The bounds may lean on the goal, and on discrete facts that lean on them.
                let roots = context.abstraction.roots(task.formula(goal))?;
                let discrete = discrete_candidates(context.sampled, task.model());
                empty.insert(Sifting::new(context.candidates([roots, discrete, bounds].concat())?))
            }
        };
        context.abstraction.effort = Some(EFFORT);
        let sifted = context.sift(sifting);
        context.abstraction.effort = None;
        sifted?;
        self.unfinished = None;
        self.rounds_done = round + 1;
        let invariants = context.invariants.clone();
        let is_new = |cube: &Cube| shared.common.iter().all(|known| *known.cube != *cube);
        let new = invariants.into_iter().filter(|lemma| is_new(&lemma.cube)).collect_vec();
        info!("{} more invariants are known", new.len());
        new.iter().for_each(|lemma| debug!("{}", unparse(task.model(), &lemma.denial)));
        shared.common.extend(new);
        Ok(())
    }
}
