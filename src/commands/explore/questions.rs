//! What is worth knowing about a state: its discrete values, and how its numbers relate.

use itertools::Itertools;

use crate::kernel::semantics::Semantics;
use crate::logic::cube::is_numeric;
use crate::logic::{Op, Relation, Sort, Term};
use crate::model::{Model, Role, is_symmetric};

/// With more numbers than this, only the cells of one variable are compared with each other.
const MAX_FULLY_COMPARED: usize = 8;

/// Formulas over slots of which exactly one is true, the plainest first.
pub type Question = Vec<Term>;

/// `term` with a slot for each of the first `n` ids.
pub fn with_slots(term: &Term, n: usize) -> Term {
    term.rewrite(&mut |part| {
        let id = part.as_value().filter(|_| part.sort().is_id())?.to_i64()?;
        (1..=n as i64).contains(&id).then(|| Term::slot(id as usize - 1))
    })
}

fn either(formula: Term) -> Question {
    vec![formula.not(), formula]
}

/// Equality comes last, as a coincidence generalises badly.
fn order(a: &Term, b: &Term) -> Question {
    vec![b.less(a), a.less(b), a.equals(b)]
}

/// About locations, flags, pointers and data.
pub fn discrete(semantics: &Semantics, n: usize) -> Vec<Question> {
    let model = semantics.model;
    let slots = (0..n).map(Term::slot).collect_vec();
    let cells = semantics.cells(n).map(|cell| with_slots(&cell, n)).collect_vec();
    let mut questions = Vec::new();
    for (k, cell) in cells.iter().enumerate() {
        match cell.sort() {
            _ if model.kinds.all.iter().any(|kind| kind.last == *cell) => {}
            Sort::Bool => questions.push(either(cell.clone())),
            sort @ Sort::Enum { size, .. } => {
                questions.push((0..size as usize).map(|member| cell.equals(&Term::member(sort, member))).collect());
            }
            Sort::Index | Sort::Id => {
                questions.push(either(cell.differs(&Term::none())));
                questions.extend(slots.iter().map(|slot| either(cell.equals(slot))));
            }
            sort @ Sort::Data(_) => {
                let alike = cells[..k].iter().filter(|other| other.sort() == sort);
                questions.extend(alike.map(|other| either(other.equals(cell))));
            }
            Sort::Int | Sort::Real => {}
        }
    }
    if !model.is_symmetric() || !terms(model).all(is_symmetric) {
        questions.extend(slots.iter().tuple_combinations().map(|(a, b)| vec![a.less(b)]));
    }
    let is_assumed = |term: &Term| model.assumptions.iter().any(|assumption| assumption.formula == *term);
    if terms(model).any(|term| term.has_size() && !is_assumed(term)) {
        questions.push(vec![Term::size().equals(&Term::id(n))]);
    }
    questions
}

/// The sign of each number, the comparisons that the model makes, and the order of the numbers.
pub fn numeric(semantics: &Semantics, n: usize) -> Vec<Question> {
    let numbers = semantics.cells(n).filter(|cell| matches!(cell.sort(), Sort::Int | Sort::Real));
    let (parameters, cells): (Vec<_>, Vec<_>) =
        numbers.map(|cell| with_slots(&cell, n)).partition(|cell| is_parameter(semantics, cell));
    let zero = Term::int(0);
    let mut questions = Vec::new();
    for cell in &cells {
        questions.push(vec![zero.less(cell), cell.equals(&zero), cell.less(&zero)]);
    }
    for atom in comparisons(semantics, n) {
        questions.push(match atom.op() {
            Op::Compare(Relation::Eq) => order(&atom.args()[0], &zero),
            _ => either(atom),
        });
    }
    let is_compared = |(a, b): &(&Term, &Term)| cells.len() <= MAX_FULLY_COMPARED || a.as_symbol() == b.as_symbol();
    let among_cells = cells.iter().tuple_combinations().filter(is_compared);
    let with_parameters = cells.iter().cartesian_product(&parameters);
    for (a, b) in among_cells.chain(with_parameters) {
        if a.sort() == b.sort() {
            questions.push(order(a, b));
        }
    }
    questions
}

fn is_parameter(semantics: &Semantics, term: &Term) -> bool {
    semantics.variable_of(term).is_some_and(|variable| variable.role == Role::Constant && variable.rank == 0)
}

/// Whether `term` reads more than parameters.
pub fn is_about_state(semantics: &Semantics, term: &Term) -> bool {
    term.contains(|part| part.as_symbol().is_some() && !is_parameter(semantics, part))
}

fn terms(model: &Model) -> impl Iterator<Item = &Term> {
    model.terms().chain(model.properties.iter().map(|property| &property.formula))
}

/// The plain comparisons in the model and its properties, for every choice of up to two slots.
fn comparisons(semantics: &Semantics, n: usize) -> Vec<Term> {
    let is_indirect = |part: &Term| match part.op() {
        Op::Read(_) => semantics.is_input(part) || !part.args().iter().all(|arg| matches!(arg.op(), Op::Bound(_))),
        op => *op == Op::Ite,
    };
    let atoms = terms(semantics.model).flat_map(|term| term.collect(|part| part.atom().1 && is_numeric(part)));
    let plain = atoms.filter(|atom| !atom.contains(is_indirect) && atom.free_binders().len() <= 2);
    let instances = plain.flat_map(|atom| {
        let binders = atom.free_binders();
        let choices = itertools::repeat_n((0..n).map(Term::slot), binders.len()).multi_cartesian_product();
        choices.map(move |slots| atom.bind(&binders, &slots))
    });
    instances.filter(|instance| is_about_state(semantics, instance)).unique().collect()
}
