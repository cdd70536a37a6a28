//! Short conjunctions that no row of the table satisfies. Their denials are the guesses.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::table::Table;
use crate::logic::cube::entails;
use crate::logic::{Sort, Term};
use crate::model::{Model, OWN, Role, Variable};

/// Conjunctions that are looked at, of any one length.
const MAX_TRIED: usize = 200_000;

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
        Sort::Enum { size, .. } if size > 2 => {
            Some((0..size as usize).flat_map(|k| either_way(&cell.equals(&Term::member(cell.sort(), k)))).collect())
        }
        _ => None,
    }
}

/// A conjunction, as ascending positions among the literals, with the rows that satisfy it.
struct Met {
    literals: Vec<usize>,
    rows: FixedBitSet,
}

/// The denials of the minimal conjunctions of up to `longest` literals that no row satisfies and that are `wanted`, the
/// shortest first. The search is level by level, as in Agrawal and Srikant's Apriori (1994).
pub fn denials(table: &Table, subjects: &[Subject], longest: usize, wanted: impl Fn(&[&Term]) -> bool) -> Vec<Term> {
    let literals =
        subjects.iter().enumerate().flat_map(|(k, tests)| tests.iter().map(move |test| (k, test))).collect_vec();
    let truths = literals.iter().map(|(_, literal)| table.rows_where(literal)).collect_vec();
    let mut unmet: Vec<Vec<&Term>> = Vec::new();
    let mut level = vec![Met { literals: Vec::new(), rows: table.rows_where(&Term::truth(true)) }];
    for length in 1..=longest {
        let mut found = Vec::new();
        let mut next = Vec::new();
        let extensions = level.iter().flat_map(|met| {
            let is_later = |k: &usize| met.literals.last().is_none_or(|&last| literals[last].0 < literals[*k].0);
            (0..literals.len()).filter(is_later).map(move |k| (met, k))
        });
        for (met, added) in extensions.take(MAX_TRIED) {
            let longer = || [&met.literals[..], &[added]].concat();
            if met.rows.is_disjoint(&truths[added]) {
                found.push(longer().into_iter().map(|k| literals[k].1).collect_vec());
            } else if length < longest && !met.rows.is_subset(&truths[added]) {
                next.push(Met { literals: longer(), rows: &met.rows & &truths[added] });
            }
        }
        // Exclusions first, as they cover more.
        for conjunction in found.into_iter().sorted_by_key(|found| found.iter().filter(|it| it.atom().1).count()) {
            let covers = |known: &Vec<&Term>| known.iter().all(|b| conjunction.iter().any(|a| entails(a, b)));
            if !unmet.iter().any(covers) {
                unmet.push(conjunction);
            }
        }
        level = next;
    }
    let denial = |conjunction: &Vec<&Term>| Term::any(conjunction.iter().map(|literal| literal.not()));
    unmet.iter().filter(|conjunction| wanted(conjunction)).map(|it| Term::forall(&[OWN], denial(it))).collect()
}
