//! Tries guesses on one small instance, where a query is far cheaper than one for every N. If the model has no such
//! instance, all guesses pass.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::small_support::small_support;
use crate::kernel::{Houdini, Obligation, Obligations};
use crate::logic::Term;

/// Most guesses that are not inductive fail with this many processes.
const REFUTING_SIZE: usize = 3;
/// With more than this, a solver takes longer over the sums than over the regions.
const LARGEST_REFUTING: usize = 6;
/// Trying to do without each guess in turn is worth it up to this many.
const MAX_PRUNED: usize = 80;

/// The obligations of the first `count` of the `formulas`. `None` if no instance is small enough.
fn on_an_instance<'s>(task: Task<'s>, formulas: &'s [Term], count: usize) -> Result<Option<Obligations<'s>>, GaveUp> {
    let sizes = task.system.instances().take(REFUTING_SIZE).collect_vec();
    let size = sizes.iter().find(|&&n| n >= REFUTING_SIZE).or(sizes.last()).filter(|&&n| n <= LARGEST_REFUTING);
    let goals = (0..count).collect_vec();
    size.map(|&n| Obligations::of_instance(task.semantics(), formulas, &goals, n, task.budget)).transpose()
}

/// The `guesses` and then what is proved, with a Houdini that has only the guesses to check.
fn with_the_proved(task: Task, guesses: &[Term]) -> (Vec<Term>, Houdini) {
    let formulas = [guesses, &task.invariant.formulas()].concat();
    let mut houdini = Houdini::new(formulas.len());
    (guesses.len()..formulas.len()).for_each(|proved| houdini.keep(proved, Vec::new()));
    (formulas, houdini)
}

/// The greatest subset of `guesses` that is inductive on the instance.
pub fn unrefuted(task: Task, guesses: &[Term]) -> Result<Vec<Term>, GaveUp> {
    let (formulas, mut houdini) = with_the_proved(task, guesses);
    let Some(mut obligations) = on_an_instance(task, &formulas, guesses.len())? else { return Ok(guesses.to_vec()) };
    for goal in 0..guesses.len() {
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
    Ok(picked(guesses, houdini.alive()))
}

/// Few of the `guesses` that keep the last one and each other on the instance, with the last. `None` if all do not.
pub fn needed_for_last(task: Task, guesses: &[Term]) -> Result<Option<Vec<Term>>, GaveUp> {
    let (formulas, houdini) = with_the_proved(task, guesses);
    let Some(mut obligations) = on_an_instance(task, &formulas, guesses.len())? else {
        return Ok(Some(guesses.to_vec()));
    };
    let last = guesses.len() - 1;
    // Each further count splits the regions of the query for every N.
    let cost = |guess: &Term| (guess.collect(Term::is_count).len(), guess.weight());
    let dearest_first = (0..last).rev().sorted_by_key(|&guess| Reverse(cost(&guesses[guess])));
    let check = |guess: usize, assumed: &[usize]| obligations.prove(Obligation::Consecution(assumed), guess);
    // The instance has just one or two processes of each kind, and so does without guesses that larger ones need.
    let most_pruned = if task.model().kinds.are_several() { 0 } else { MAX_PRUNED };
    let support = small_support(houdini, &[last], dearest_first, most_pruned, check)?;
    Ok(support.map(|support| picked(guesses, support)))
}

/// The formulas at these positions. Those past the end are proved already.
pub fn picked(formulas: &[Term], positions: Vec<usize>) -> Vec<Term> {
    positions.into_iter().filter_map(|position| formulas.get(position).cloned()).collect()
}
