//! Lemmas that no cube can say: about counts, about neighbours, and about what nothing writes.
//!
//! `counts` and `neighbours` guess facts that hold in the samples of a `table`, and Houdini keeps the inductive ones. If
//! those are not enough for a goal, inference gets a simpler problem with the facts given: `quorums` turns the counts in
//! guards and goals into processes that they say exist, and `neighbours` turns a claim about all pairs into one about
//! adjacent pairs.

mod affine;
mod counts;
mod cubes;
mod neighbours;
mod problems;
mod quorums;
mod table;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracing::{debug, info};

use super::aside::{Aside, inductive_among};
use super::{Engine, Task, Turn};
use crate::base::budget::GaveUp;
use crate::front::syntax::unparse;
use crate::kernel::{Conjecture, Houdini, Obligation, Obligations};
use crate::logic::Term;
use crate::model::Model;
use crate::outcome::GoalId;
use problems::{Problem, simpler_problems};
use table::Table;

/// Random moves on each instance before the first guesses. Each later round has twice as many.
const FIRST_MOVES: usize = 400;
const ROUNDS: u32 = 4;
/// Most guesses that are not inductive fail with this many processes.
const REFUTING_SIZE: usize = 3;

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
    table: Option<Table<'t>>,
    /// The inductive guesses of the latest round.
    facts: Vec<Term>,
    /// The others. Runs that break them make the next round's guesses better.
    doubtful: Vec<Term>,
    rounds: u32,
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
        if self.rounds == 0 {
            self.guess()?;
        }
        if self.table.as_ref().is_none_or(|table| !table.holds(task.formula(goal))) {
            return Ok(Turn::Exhausted);
        }
        let at_hand = Some((self.facts.clone(), task.invariant.proofs().len()));
        let progress = self.goals.entry(goal).or_default();
        if progress.tried_with != at_hand {
            if concludes(task, goal, &self.facts)? {
                return Ok(Turn::Exhausted);
            }
            progress.tried_with = at_hand;
            progress.problems = None;
        }
        if !self.doubtful.is_empty() && self.rounds < ROUNDS {
            self.guess()?;
            return Ok(Turn::MoreToDo);
        }
        let problems = match &mut progress.problems {
            Some(problems) => problems,
            empty => empty.insert(simpler_problems(task, goal, &self.facts)?),
        };
        for position in (0..problems.len()).rev() {
            match problems[position].lemmas(task, goal, progress.turns + 1)? {
                Aside::Proved(lemmas) if concludes(task, goal, &[&lemmas[..], &self.facts].concat())? => {
                    problems.clear()
                }
                Aside::Paused => continue,
                Aside::Proved(_) | Aside::Failed => drop(problems.remove(position)),
            }
            if problems.is_empty() {
                break;
            }
        }
        progress.turns += 1;
        Ok(if problems.is_empty() { Turn::Exhausted } else { Turn::MoreToDo })
    }
}

impl<'t> Population<'t> {
    pub fn new(task: Task<'t>) -> Self {
        Self { task, table: None, facts: Vec::new(), doubtful: Vec::new(), rounds: 0, goals: FxHashMap::default() }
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

    /// One more round of samples, guesses and Houdini.
    fn guess(&mut self) -> Result<(), GaveUp> {
        let task = self.task;
        let table = match &mut self.table {
            Some(table) => table,
            empty => empty.insert(Table::new(task)?),
        };
        table.grow_to(FIRST_MOVES << self.rounds, task.budget)?;
        table.add_runs_against(task, &self.doubtful)?;
        if self.rounds > 0 && self.doubtful.iter().all(|guess| table.holds(guess)) {
            self.doubtful.clear();
            return Ok(());
        }
        let mut guesses = self.facts.clone();
        if counts::are_written(task) || counts::has_counter(task.model()) {
            guesses.extend(counts::guesses(task, table)?);
        }
        if neighbours::are_read(task) {
            guesses.extend(neighbours::guesses(task.model(), table));
        }
        let guesses = guesses.into_iter().unique().collect_vec();
        guesses.iter().for_each(|guess| debug!("guess: {}", unparse(task.model(), guess)));
        let unrefuted = inductive_on_an_instance(task, &guesses)?;
        let inductive = inductive_among(task, &unrefuted)?;
        info!("{} of {} guesses about counts and neighbours are inductive", inductive.len(), guesses.len());
        self.doubtful = guesses.into_iter().filter(|guess| !inductive.contains(guess)).collect();
        self.facts = inductive.into_iter().chain(unwritten_facts(task.model())).unique().collect();
        self.rounds += 1;
        Ok(())
    }
}

/// Houdini on a small instance, where a counterexample is far cheaper to find than in the all-N query.
fn inductive_on_an_instance(task: Task, guesses: &[Term]) -> Result<Vec<Term>, GaveUp> {
    let sizes = task.system.instances().take(REFUTING_SIZE).collect_vec();
    let Some(&n) = sizes.iter().find(|&&n| n >= REFUTING_SIZE).or(sizes.last()) else { return Ok(Vec::new()) };
    let formulas = [guesses, &task.invariant.formulas()].concat();
    let goals = (0..guesses.len()).collect_vec();
    let mut obligations = Obligations::of_instance(task.semantics(), &formulas, &goals, n, task.budget)?;
    let mut houdini = Houdini::new(formulas.len());
    (guesses.len()..formulas.len()).for_each(|proved| houdini.keep(proved, Vec::new()));
    for &goal in &goals {
        if obligations.prove(Obligation::Initiation, goal)?.is_none() {
            houdini.drop(goal);
        }
    }
    loop {
        let Some(goal) = houdini.pending().next_back() else { break };
        match obligations.prove(Obligation::Consecution(&houdini.alive()), goal)? {
            Some(needs) => houdini.keep(goal, needs),
            None => houdini.drop(goal),
        }
    }
    Ok(goals.into_iter().filter(|&goal| houdini.is_alive(goal)).map(|goal| guesses[goal].clone()).collect())
}

/// Hands the kernel those of `lemmas` that `goal` needs, if they are enough.
fn concludes(task: Task, goal: GoalId, lemmas: &[Term]) -> Result<bool, GaveUp> {
    let known = task.invariant.proofs();
    let is_new = |lemma: &&Term| *lemma != task.formula(goal) && known.iter().all(|it| it.formula() != Some(lemma));
    let candidates = lemmas.iter().filter(is_new).chain([task.formula(goal)]).cloned().collect_vec();
    let candidates = inductive_on_an_instance(task, &candidates)?;
    if candidates.last() != Some(task.formula(goal)) {
        return Ok(false);
    }
    let conjecture = Conjecture { system: task.system, known: &known, candidates: &candidates, budget: task.budget };
    let Some(support) = conjecture.support_of_last()? else { return Ok(false) };
    super::aside::certifies(task, goal, &support.into_iter().map(|k| candidates[k].clone()).collect_vec())
}

/// The initial conditions on variables that no step writes.
fn unwritten_facts(model: &Model) -> Vec<Term> {
    let updates = model.transitions.iter().flat_map(|transition| &transition.updates);
    let written = updates.map(|update| update.variable).unique().collect_vec();
    let may_change = |part: &Term| {
        let Some(variable) = part.as_symbol().and_then(|symbol| model.variable(symbol)) else { return false };
        variable.continuous || written.contains(&variable.id) || !part.args().iter().all(Term::names_a_process)
    };
    let conjuncts = model.initial.iter().flat_map(|fact| fact.formula.conjuncts());
    conjuncts.filter(|conjunct| conjunct.has_read() && !conjunct.contains(may_change)).collect()
}

/// Whether `fact` says that some process exists.
fn alternates(fact: &Term) -> bool {
    fact.contains(|part| matches!(part.atom(), (atom, false) if atom.has_quantifier()))
}
