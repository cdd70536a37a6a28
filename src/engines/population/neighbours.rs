//! Guesses about a process and the next, on a line or a ring.

use itertools::Itertools;

use super::cubes::{denials, either_way, global_subjects, subjects_of};
use super::table::Table;
use crate::engines::Task;
use crate::logic::{Op, Term};
use crate::model::{Model, OWN};

const LONGEST: usize = 4;
const MAX_GUESSES: usize = 150;

/// Whether some subscript is computed from an id.
pub fn are_read(task: Task) -> bool {
    let is_computed = |id: &Term| id.contains(|part| matches!(part.op(), Op::Sum(_)) && part.has_bound());
    let reads_one =
        |term: &Term| term.contains(|part| part.as_symbol().is_some() && part.args().iter().any(is_computed));
    let model = task.model();
    let updates = model.transitions.iter().flat_map(|transition| &transition.updates);
    model.terms().chain(task.goals.iter().map(|goal| &goal.formula)).any(reads_one)
        || updates.flat_map(|update| &update.subscripts).any(is_computed)
}

/// What is never seen of the locations and flags of a process and its successor, at an end of the line or elsewhere.
pub fn guesses(model: &Model, table: &Table) -> Vec<Term> {
    let own = Term::bound(OWN);
    let next = own.successor();
    let ends = [Term::size(), Term::id(1)].map(|end| either_way(&own.equals(&end)));
    let is_last_but_one = either_way(&next.equals(&Term::size()));
    let of_next = subjects_of(model, &next);
    let subjects =
        [&subjects_of(model, &own)[..], &of_next, &ends, &[is_last_but_one], &global_subjects(model)].concat();
    let is_of_next = |literal: &&Term| literal.contains(|part| *part == next);
    // What speaks of the next process alone is said of `OWN` as well.
    let is_of_own = |literal: &&Term| literal.has_read() && literal.has_bound() && !is_of_next(literal);
    let mut guesses = denials(table, &subjects, LONGEST, |it| it.iter().any(is_of_own) || !it.iter().any(is_of_next));
    guesses.retain(Term::has_read);
    guesses.truncate(MAX_GUESSES);
    guesses
}

/// What `goal` says of adjacent processes, if it is about all pairs. The kernel's induction over the ids may do the rest.
pub fn for_adjacent_pairs(task: Task, goal: &Term) -> Option<Term> {
    let own = Term::bound(OWN);
    let next = own.plus(&Term::int(1));
    let of_adjacent = |conjunct: &Term| {
        let (Op::Forall(first), [inner]) = (conjunct.op(), conjunct.args()) else { return None };
        let (Op::Forall(second), [body]) = (inner.op(), inner.args()) else { return None };
        let both_ways =
            [[&own, &next], [&next, &own]].map(|pair| body.bind(&[*first, *second], &pair.map(Term::clone)));
        Some(Term::forall(&[OWN], next.is_process().implies(&Term::all(both_ways))))
    };
    let conjuncts = goal.conjuncts();
    let applies = conjuncts.iter().any(|conjunct| of_adjacent(conjunct).is_some()) && are_read(task);
    applies.then(|| Term::all(conjuncts.iter().map(|it| of_adjacent(it).unwrap_or_else(|| it.clone())).collect_vec()))
}
