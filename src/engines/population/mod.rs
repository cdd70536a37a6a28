//! Lemmas that no cube can say: about counts, about neighbours, and about what nothing writes.
//!
//! `counts` and `neighbours` guess facts that hold in the samples of a `table`, and Houdini keeps the inductive ones. If
//! those are not enough for a goal, inference gets a simpler problem with the facts given: `quorums` turns the counts in
//! guards and goals into processes that they say exist, and `neighbours` turns a claim about all pairs into one about
//! adjacent pairs.

mod affine;
mod counts;
mod cubes;
mod facts;
mod neighbours;
mod problems;
mod quorums;
mod stretches;
mod table;
mod trial;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::aside::{Aside, certifies};
use super::{Engine, Task, Turn};
use crate::base::budget::GaveUp;
use crate::kernel::Conjecture;
use crate::logic::Term;
use crate::outcome::GoalId;
use facts::{Facts, unwritten_facts};
use problems::{Problem, simpler_problems};
use trial::{needed_for_last, picked};

/// Whether a model and its goals have anything for [`Population`], and how much.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    None,
    /// Inference may well do without.
    Possible,
    /// Inference cannot say what the model says.
    Sure,
}

/// The engine that guesses those lemmas.
pub struct Population<'t> {
    task: Task<'t>,
    facts: Facts<'t>,
    goals: FxHashMap<GoalId, Progress>,
}

/// How far the work on one goal has come.
#[derive(Default)]
struct Progress {
    /// The facts and the number of proofs with which the goal was last tried by itself.
    tried_with: Option<(Vec<Term>, usize)>,
    /// The simpler problems that inference has not failed on. `None` until they are made for the present facts.
    problems: Option<Vec<Problem>>,
    /// How many turns inference last had on it. It starts anew each time, with one more.
    turns: usize,
}

impl Engine for Population<'_> {
    fn turn(&mut self, goal: GoalId) -> Result<Turn, GaveUp> {
        let task = self.task;
        if !self.facts.hold_with(task.formula(goal))? {
            return Ok(Turn::Exhausted);
        }
        let at_hand = Some((self.facts.inductive.clone(), task.invariant.proofs().len()));
        let progress = self.goals.entry(goal).or_default();
        if progress.tried_with != at_hand {
            if concludes(task, goal, &self.facts.inductive)? {
                return Ok(Turn::Exhausted);
            }
            progress.tried_with = at_hand;
            progress.problems = None;
        }
        if self.facts.may_grow() {
            self.facts.guess()?;
            return Ok(Turn::MoreToDo);
        }
        let problems = match &mut progress.problems {
            Some(problems) => problems,
            empty => empty.insert(simpler_problems(task, goal, &self.facts.inductive)?),
        };
        for position in (0..problems.len()).rev() {
            match problems[position].lemmas(task, goal, progress.turns + 1)? {
                Aside::Paused => continue,
                Aside::Proved(lemmas)
                    if concludes(task, goal, &[lemmas.as_slice(), &self.facts.inductive].concat())? =>
                {
                    return Ok(Turn::Exhausted);
                }
                Aside::Proved(_) | Aside::Failed => problems.remove(position),
            };
        }
        progress.turns += 1;
        Ok(if problems.is_empty() { Turn::Exhausted } else { Turn::MoreToDo })
    }
}

impl<'t> Population<'t> {
    pub fn new(task: Task<'t>) -> Self {
        Self { task, facts: Facts::new(task), goals: FxHashMap::default() }
    }

    pub fn need(task: Task) -> Need {
        let model = task.model();
        if task.system.coverage().is_none() || task.system.instances().next().is_none_or(|n| n > table::LARGEST) {
            return Need::None;
        }
        if counts::are_written(task) || unwritten_facts(model).iter().any(alternates) {
            return Need::Sure;
        }
        if counts::has_counter(model) || neighbours::are_read(task) { Need::Possible } else { Need::None }
    }
}

/// Hands the kernel those of `lemmas` that `goal` needs, if they are enough. With `goal`, they keep each other.
fn concludes(task: Task, goal: GoalId, lemmas: &[Term]) -> Result<bool, GaveUp> {
    let known = task.invariant.proofs();
    let is_new = |lemma: &&Term| *lemma != task.formula(goal) && known.iter().all(|it| it.formula() != Some(lemma));
    let candidates = lemmas.iter().filter(is_new).chain([task.formula(goal)]).cloned().collect_vec();
    let Some(needed) = needed_for_last(task, &candidates)? else { return Ok(false) };
    // What one instance needs is mostly enough for all.
    for candidates in [&needed, &candidates].into_iter().dedup() {
        let conjecture = Conjecture { system: task.system, known: &known, candidates, budget: task.budget };
        if let Some(support) = conjecture.support_of_last()? {
            return certifies(task, goal, &picked(candidates, support));
        }
    }
    Ok(false)
}

/// Whether `fact` says that some process exists.
fn alternates(fact: &Term) -> bool {
    fact.contains(|part| matches!(part.atom(), (atom, false) if atom.has_quantifier()))
}
