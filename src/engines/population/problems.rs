//! Problems that inference can take, whose lemmas may also prove a goal that it cannot.

use itertools::Itertools;

use super::counts::{explains_a_counter, is_counter, reads_a_counter};
use super::neighbours::for_adjacent_pairs;
use super::quorums::{goal_with_member, model_with_members};
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::aside::Aside;
use crate::logic::Term;
use crate::model::Model;
use crate::outcome::GoalId;

pub struct Problem {
    /// `None` for the model itself.
    model: Option<Model>,
    given: Vec<Term>,
    wanted: Term,
    /// Kept, in case the turn is cut off before the kernel has confirmed them.
    found: Option<Vec<Term>>,
}

/// The problems for `goal` that differ from what the main inference has, the most promising last. `guessed` are invariants.
pub fn simpler_problems(task: Task, goal: GoalId, guessed: &[Term]) -> Result<Vec<Problem>, GaveUp> {
    let facts = [guessed, &task.invariant.formulas()].concat();
    let asked = task.formula(goal);
    let model = model_with_members(task, &facts, &Term::is_count)?;
    let problem = |model: Option<Model>, wanted: &Term, is_given: &dyn Fn(&Term) -> bool| Problem {
        model,
        given: facts.iter().filter(|fact| is_given(fact)).cloned().collect_vec(),
        wanted: wanted.clone(),
        found: None,
    };
    let mut problems = Vec::new();
    // Counts slow every query, so only those are given that tell something of a variable.
    let is_useful = |fact: &Term| !fact.has_count() || reads_a_counter(task.model(), fact);
    if model.is_some() || guessed.iter().any(is_useful) {
        problems.push(problem(model.clone(), asked, &is_useful));
    }
    let weaker = match for_adjacent_pairs(task, asked) {
        Some(adjacent) => adjacent,
        None => goal_with_member(task, asked, &facts)?,
    };
    if weaker != *asked {
        problems.push(problem(model, &weaker, &|fact| !fact.has_count()));
    }
    // A counter leads inference to bounds such as "two at work leave it below N - 1", of which there is no end.
    let explained = facts.iter().filter(|fact| explains_a_counter(task.model(), fact));
    let cells = explained.flat_map(|fact| fact.collect(|part| is_counter(task.model(), part)));
    let counters = cells.filter_map(|cell| cell.as_symbol()).collect_vec();
    let is_hidden = |part: &Term| part.is_count() || part.as_symbol().is_some_and(|it| counters.contains(&it));
    if !counters.is_empty() && !weaker.contains(is_hidden) {
        let model = model_with_members(task, &facts, &is_hidden)?;
        problems.push(problem(model, &weaker, &|fact| !fact.contains(is_hidden)));
    }
    problems.retain(|problem| !problem.wanted.has_count());
    Ok(problems)
}

impl Problem {
    /// What inference finds in so many turns. What was wanted is among the lemmas.
    pub fn lemmas(&mut self, task: Task, goal: GoalId, turns: usize) -> Result<Aside, GaveUp> {
        if let Some(lemmas) = &self.found {
            return Ok(Aside::Proved(lemmas.clone()));
        }
        let model = self.model.as_ref().unwrap_or(task.model());
        let wanted = std::slice::from_ref(&self.wanted);
        Ok(match Aside::infer(task, goal, model, &self.given, wanted, turns)? {
            Aside::Proved(lemmas) => Aside::Proved(self.found.insert([&lemmas, wanted].concat()).clone()),
            other => other,
        })
    }
}
