//! A cube says that some distinct processes satisfy a conjunction of literals. A lemma denies a cube.

mod widening;

use itertools::Itertools;

use super::{BinderId, Constraint, Op, Relation, Term};
pub use widening::{as_exclusions, consequences, with_outsiders_excluded};

/// Its literals are sorted, and none plainly follows from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cube {
    /// The literals mention each of the slots below this.
    pub width: usize,
    pub literals: Vec<Term>,
    /// A bit for each variable that is read, to rule out most subsumptions at once.
    variables: u128,
}

/// The slots that `term` mentions, as bits.
pub fn slots_of(term: &Term) -> u32 {
    match term.op() {
        Op::Slot(k) => 1 << k,
        _ if term.has_named() => term.args().iter().map(slots_of).fold(0, |a, b| a | b),
        _ => 0,
    }
}

/// The variables that `term` reads, as bits. Variables may share a bit.
fn variables_of(term: &Term) -> u128 {
    let own = term.as_symbol().map_or(0, |symbol| 1 << (symbol.id % u128::BITS));
    term.args().iter().map(variables_of).fold(own, |a, b| a | b)
}

/// One more than the highest of `slots`, which are bits.
fn slots_needed(slots: u32) -> u32 {
    u32::BITS - slots.leading_zeros()
}

/// Whether the literal compares numbers, rather than locations, flags or ids.
pub fn is_numeric(literal: &Term) -> bool {
    matches!(literal.atom().0.op(), Op::Compare(_))
}

/// The terms that a comparison of numbers adds up.
fn summands(literal: &Term) -> &[Term] {
    let comparison = literal.atom().0;
    match comparison.args() {
        [sum] if matches!(sum.op(), Op::Sum(_)) => sum.args(),
        single => single,
    }
}

/// Whether `a` makes `b` true, as far as can be seen at a glance.
pub fn entails(a: &Term, b: &Term) -> bool {
    if a == b {
        return true;
    }
    match (a.op(), a.args(), b.op(), b.atom().0.args()) {
        (Op::Eq, [cell, value], Op::Not, [same, other]) if cell == same && *b.atom().0.op() == Op::Eq => {
            value.equals(other).is_false()
        }
        _ if is_numeric(a) && is_numeric(b) && summands(a) == summands(b) => {
            Constraint::of(a).zip(Constraint::of(b)).is_some_and(|(a, b)| a.entails(&b))
        }
        _ => false,
    }
}

impl Cube {
    /// Drops redundant literals, and renumbers the slots that are left, keeping their order.
    pub fn new(literals: impl IntoIterator<Item = Term>) -> Self {
        let mut literals = literals.into_iter().filter(|literal| !literal.is_true()).sorted().dedup().collect_vec();
        let mut k = 0;
        while k < literals.len() {
            if (0..literals.len()).any(|other| other != k && entails(&literals[other], &literals[k])) {
                literals.remove(k);
            } else {
                k += 1;
            }
        }
        let used = literals.iter().map(slots_of).fold(0, |a, b| a | b);
        if used.count_ones() < slots_needed(used) {
            let used_below = |slot: u32| (used & ((1 << slot) - 1)).count_ones() as usize;
            let renumbered = (0..slots_needed(used)).map(used_below).map(Term::slot).collect_vec();
            literals = literals.iter().map(|literal| literal.fill_slots(&renumbered)).sorted().collect();
        }
        Self {
            width: used.count_ones() as usize,
            variables: literals.iter().map(variables_of).fold(0, |a, b| a | b),
            literals,
        }
    }

    /// The cube that `formula` is, if it is a conjunction of plain literals about distinct witnesses.
    pub fn stated_by(formula: &Term, witnesses: usize) -> Option<Self> {
        let parts = formula.conjuncts();
        let distinct = Term::distinct(&(0..witnesses).map(Term::witness).collect_vec()).conjuncts();
        let is_plain = |part: &Term| match part.op() {
            Op::Read(_) => part.args().iter().all(|subscript| matches!(subscript.op(), Op::Witness(_))),
            op => !matches!(op, Op::And | Op::Or | Op::Ite | Op::Forall(_) | Op::Count(_)),
        };
        let are_distinct = distinct.iter().all(|difference| parts.contains(difference));
        if !are_distinct || parts.iter().any(|part| part.contains(|inner| !is_plain(inner))) {
            return None;
        }
        let as_slot = |op: &Op| op.as_witness().map(Term::slot);
        let literals = parts.iter().map(|part| part.rename(&as_slot)).collect_vec();
        if literals.iter().any(Term::is_false) {
            return None;
        }
        Some(Self::new(literals.into_iter().flat_map(as_bounds)))
    }

    /// The cube of the literals that pass `keep`.
    pub fn retain(&self, mut keep: impl FnMut(&Term) -> bool) -> Self {
        Self::new(self.literals.iter().filter(|literal| keep(literal)).cloned())
    }

    /// The cube of the literals at these positions.
    pub fn select(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        Self::new(positions.into_iter().map(|k| self.literals[k].clone()))
    }

    /// The formula that no processes satisfy this cube.
    pub fn denial(&self) -> Term {
        let binders = (0..self.width as BinderId).collect_vec();
        let processes = binders.iter().map(|&binder| Term::bound(binder)).collect_vec();
        let literals = self.literals.iter().map(|literal| literal.fill_slots(&processes).not());
        Term::forall(&binders, Term::any([Term::distinct(&processes).not()].into_iter().chain(literals)))
    }

    /// Whether every state in `other` is plainly in this cube too.
    pub fn covers(&self, other: &Self) -> bool {
        if self.width > other.width || self.variables & !other.variables != 0 {
            return false;
        }
        self.extends_to(other, &mut Vec::new())
    }

    /// Whether `image`, which maps the first slots to those of `other`, can be completed so that `other` entails each
    /// literal. A literal is checked as soon as its last slot is mapped.
    fn extends_to(&self, other: &Self, image: &mut Vec<Term>) -> bool {
        for literal in self.literals.iter().filter(|literal| slots_needed(slots_of(literal)) as usize == image.len()) {
            let mapped = literal.fill_slots(image);
            if !other.literals.iter().any(|given| entails(given, &mapped)) {
                return false;
            }
        }
        if image.len() == self.width {
            return true;
        }
        for slot in (0..other.width).map(Term::slot) {
            if !image.contains(&slot) {
                image.push(slot);
                if self.extends_to(other, image) {
                    return true;
                }
                image.pop();
            }
        }
        false
    }
}

/// An equation between numbers as two bounds, so that either can be dropped.
pub fn as_bounds(literal: Term) -> Vec<Term> {
    match Constraint::of(&literal).filter(|_| is_numeric(&literal)) {
        Some(Constraint { expression, relation: Relation::Eq }) => {
            vec![expression.compare(Relation::Le), expression.negated().compare(Relation::Le)]
        }
        _ => vec![literal],
    }
}
