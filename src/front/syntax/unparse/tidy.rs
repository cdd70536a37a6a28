//! Shorter forms of a conjunction, for reading.

use itertools::Itertools;

use crate::logic::{Constraint, Op, Relation, Sort, Term};

/// The cell and the member, if `atom` compares an enum with one of its members.
pub(super) fn membership(atom: &Term) -> Option<(&Term, &Term)> {
    match (atom.op(), atom.args()) {
        (Op::Eq, [cell, member]) if matches!(cell.sort(), Sort::Enum { .. }) && member.as_value().is_some() => {
            Some((cell, member))
        }
        _ => None,
    }
}

/// The same conjunction with bounds joined into equations and long exclusions turned round, the plainest parts first.
pub(super) fn tidied(parts: &[Term]) -> Vec<Term> {
    let tidy = |part: &Term| as_equation(part, parts).or_else(|| as_members(part, parts)).unwrap_or(part.clone());
    parts.iter().map(tidy).unique().sorted_by_key(rank).collect()
}

/// `e = 0`, if `part` is `e <= 0` and `e >= 0` is among `parts`.
fn as_equation(part: &Term, parts: &[Term]) -> Option<Term> {
    let bound = Constraint::of(part).filter(|bound| bound.relation == Relation::Le)?;
    let opposite = bound.expression.negated().compare(Relation::Le);
    parts.contains(&opposite).then(|| bound.expression.compare(Relation::Eq))
}

/// The members that a cell may be, if `part` excludes one, and `parts` exclude more than half.
fn as_members(part: &Term, parts: &[Term]) -> Option<Term> {
    let (atom, false) = part.atom() else { return None };
    let (cell, _) = membership(atom)?;
    let Sort::Enum { size, .. } = cell.sort() else { return None };
    let tests = (0..size as usize).map(|k| cell.equals(&Term::member(cell.sort(), k)));
    let allowed = tests.filter(|test| !parts.contains(&test.not())).collect_vec();
    (2 * allowed.len() < size as usize).then(|| Term::any(allowed))
}

/// The order in which the parts of a conjunction are written.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    OnlyIds,
    Affirmed,
    Denied,
    Arithmetic,
}

fn rank(part: &Term) -> Rank {
    match part.atom() {
        (atom, _) if !atom.has_read() => Rank::OnlyIds,
        (atom, _) if matches!(atom.op(), Op::Compare(_)) => Rank::Arithmetic,
        (_, true) => Rank::Affirmed,
        (_, false) => Rank::Denied,
    }
}
