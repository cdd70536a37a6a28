//! Other literals that a cube implies, from which a more general lemma may be made.

use itertools::Itertools;

use super::{Cube, is_numeric, slots_of};
use crate::logic::{Constraint, Linear, Op, Rational, Relation, Sort, Term, eliminate_by_pairs};

/// Only this many consequences are kept, the shortest first.
const MAX_CONSEQUENCES: usize = 16;

/// Comparisons that follow from the cube's own and may make a shorter or more general lemma: with a
/// variable eliminated, with a constant dropped, and equations for pairs of bounds.
pub fn consequences(cube: &Cube) -> Vec<Term> {
    let own = cube.literals.iter().filter(|literal| is_numeric(literal)).cloned().collect_vec();
    let cells = Term::raw(Op::And, Sort::Bool, own.clone()).collect(|part| part.as_symbol().is_some());
    let resolvents = cells.iter().flat_map(|cell| eliminate_by_pairs(&own, cell)).filter(is_numeric);
    let known = own.iter().cloned().chain(resolvents).unique().collect_vec();

    let mut equations = Vec::new();
    let mut without_constants = Vec::new();
    for Constraint { expression, relation } in known.iter().filter_map(Constraint::of) {
        if relation == Relation::Le && known.contains(&expression.negated().compare(Relation::Le)) {
            equations.push(expression.compare(Relation::Eq));
        }
        if relation != Relation::Ne && expression.constant.sign().is_gt() {
            without_constants.push(Linear { constant: Rational::ZERO, ..expression }.compare(Relation::Lt));
        }
    }
    let all = equations.into_iter().chain(without_constants).chain(known).unique();
    let new = all.filter(|literal| is_numeric(literal) && !own.contains(literal));
    new.sorted_by_key(Term::weight).take(MAX_CONSEQUENCES).collect()
}

/// `cell = member` as the members that the cell is not, so that the set can be widened one at a time.
pub fn as_exclusions(literal: &Term) -> Option<Vec<Term>> {
    let (Op::Eq, [cell, member]) = (literal.op(), literal.args()) else { return None };
    let Sort::Enum { size, .. } = cell.sort() else { return None };
    let others = (0..size as usize).map(|k| Term::member(cell.sort(), k)).filter(|other| other != member);
    (size > 2 && member.as_value().is_some()).then(|| others.map(|other| cell.differs(&other)).collect())
}

/// The term that `literal` says is one of the cube's processes.
fn pointer_to_a_slot(literal: &Term) -> Option<&Term> {
    let (Op::Eq, [a, b]) = (literal.op(), literal.args()) else { return None };
    [(a, b), (b, a)].into_iter().find(|(_, slot)| matches!(slot.op(), Op::Slot(_))).map(|(pointer, _)| pointer)
}

/// `cube`, also saying that each pointer to one of its processes differs from the ids that `denied` shows to be no
/// process. A lemma can say that without a process for the pointer's target.
pub fn with_outsiders_excluded<'a>(cube: &Cube, denied: impl Iterator<Item = &'a Cube>) -> Cube {
    let alone = denied.filter_map(|cube| cube.literals.iter().exactly_one().ok());
    let outsiders = alone.filter_map(pointer_to_a_slot).filter(|id| slots_of(id) == 0).collect_vec();
    let pointers = cube.literals.iter().filter_map(pointer_to_a_slot);
    let differences = pointers.cartesian_product(outsiders).map(|(pointer, outsider)| pointer.differs(outsider));
    Cube::new(cube.literals.iter().cloned().chain(differences.filter(|difference| !difference.is_false())))
}
