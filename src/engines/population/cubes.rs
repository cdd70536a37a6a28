//! Short conjunctions that no row of the table satisfies. Their denials are the guesses.

use itertools::Itertools;

use super::table::Table;
use crate::engines::unmet::{Column, minimal_unmet};
use crate::logic::cube::entails;
use crate::logic::{Sort, Term};
use crate::model::{Model, OWN, Role, Variable};

/// Of a larger enum only the first member is tested, as the pairs of all would take seconds.
const MAX_TESTED_MEMBERS: u32 = 64;

/// The literals that can be said of one thing, such as a cell. A conjunction has one of them at most.
pub type Subject = Vec<Term>;

pub fn either_way(atom: &Term) -> Subject {
    vec![atom.clone(), atom.not()]
}

/// The locations, flags and pointers of `process`.
pub fn subjects_of(model: &Model, process: &Term) -> Vec<Subject> {
    let own = model.variables.iter().filter(|variable| variable.rank == 1 && variable.role != Role::Input);
    let mut subjects = own.filter_map(|variable| tests(&variable.read([process.clone()]))).collect_vec();
    let pointers = model.variables.iter().filter(|it| it.rank == 0 && it.sort == Sort::Index && it.role != Role::Input);
    subjects.extend(pointers.map(|pointer| either_way(&pointer.read([]).equals(process))));
    subjects
}

/// Whether two pointers of `process` agree, and whether the target of one points back. Such links make counts equal.
pub fn links_of(model: &Model, process: &Term) -> Vec<Subject> {
    const MAX_POINTERS: usize = 4;
    let pointers = model.variables.iter().filter(|it| it.rank == 1 && it.sort == Sort::Index && it.role == Role::State);
    let pointers = pointers.take(MAX_POINTERS).collect_vec();
    let target = |pointer: &Variable| pointer.read([process.clone()]);
    let agree = pointers.iter().tuple_combinations().map(|(a, b)| target(a).equals(&target(b)));
    let point_back = pointers.iter().cartesian_product(&pointers).map(|(a, b)| b.read([target(a)]).equals(process));
    agree.chain(point_back).map(|link| either_way(&link)).collect()
}

/// The flags, enums and pointers that belong to no process.
pub fn global_subjects(model: &Model) -> Vec<Subject> {
    let globals = model.variables.iter().filter(|variable| variable.rank == 0 && variable.role != Role::Input);
    globals.filter_map(|variable| tests(&variable.read([]))).collect()
}

fn tests(cell: &Term) -> Option<Subject> {
    match cell.sort() {
        Sort::Bool => Some(either_way(cell)),
        Sort::Index => Some(either_way(&cell.equals(&Term::none()))),
        Sort::Enum { size: 2, .. } => Some((0..2).map(|k| cell.equals(&Term::member(cell.sort(), k))).collect()),
        Sort::Enum { size, .. } if size > MAX_TESTED_MEMBERS => {
            Some(either_way(&cell.equals(&Term::member(cell.sort(), 0))))
        }
        Sort::Enum { size, .. } if size > 2 => {
            Some((0..size as usize).flat_map(|k| either_way(&cell.equals(&Term::member(cell.sort(), k)))).collect())
        }
        _ => None,
    }
}

/// The denials of the minimal conjunctions of up to `longest` literals that no row satisfies and that are `wanted`, the
/// shortest first.
pub fn denials(table: &Table, subjects: &[Subject], longest: usize, wanted: impl Fn(&[&Term]) -> bool) -> Vec<Term> {
    let mut literals = Vec::new();
    let mut columns = Vec::new();
    for (subject, tests) in subjects.iter().enumerate() {
        literals.extend(tests);
        columns.extend(tests.iter().map(|test| Column { subject, truth: table.truth(test) }));
    }
    let literals_at = |positions: Vec<usize>| positions.into_iter().map(|k| literals[k]).collect_vec();
    let found = minimal_unmet(&columns, longest).into_iter().map(literals_at);
    let mut unmet: Vec<Vec<&Term>> = Vec::new();
    // Of one length, exclusions come first, as they cover more.
    for conjunction in found.sorted_by_key(|found| (found.len(), found.iter().filter(|it| it.atom().1).count())) {
        let covers = |known: &Vec<&Term>| known.iter().all(|b| conjunction.iter().any(|a| entails(a, b)));
        if !unmet.iter().any(covers) {
            unmet.push(conjunction);
        }
    }
    let denial = |conjunction: &Vec<&Term>| Term::any(conjunction.iter().map(|literal| literal.not()));
    unmet.iter().filter(|conjunction| wanted(conjunction)).map(|it| Term::forall(&[OWN], denial(it))).collect()
}
