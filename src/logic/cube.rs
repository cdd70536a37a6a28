//! A cube says that some distinct processes satisfy a conjunction of literals. A lemma denies a cube.

use itertools::Itertools;

use crate::logic::{BinderId, Constraint, Linear, Op, Rational, Relation, Sort, Term, eliminate_by_pairs};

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

fn variables_of(term: &Term) -> u128 {
    term.args().iter().map(variables_of).fold(term.as_symbol().map_or(0, |symbol| 1 << (symbol.id % 128)), |a, b| a | b)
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
pub(super) fn entails(a: &Term, b: &Term) -> bool {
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
        if used & (used + 1) != 0 {
            let renumbered = (0..u32::BITS - used.leading_zeros())
                .map(|k| Term::slot((used & ((1 << k) - 1)).count_ones() as usize))
                .collect_vec();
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
            op => !matches!(op, Op::And | Op::Or | Op::Ite | Op::Forall(_)),
        };
        let is_cube = distinct.iter().all(|difference| parts.contains(difference))
            && !parts.iter().any(|part| part.contains(|part| !is_plain(part)));
        let as_slot = |op: &Op| op.as_witness().map(Term::slot);
        let literals = parts.iter().map(|part| part.rename(&as_slot)).collect_vec();
        (is_cube && !literals.iter().any(Term::is_false)).then(|| Self::new(literals.into_iter().flat_map(as_bounds)))
    }

    pub fn retain(&self, mut keep: impl FnMut(&Term) -> bool) -> Self {
        Self::new(self.literals.iter().filter(|literal| keep(literal)).cloned())
    }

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

    /// `image` maps the first slots; the literals whose last slot is the last of those are checked here.
    fn extends_to(&self, other: &Self, image: &mut Vec<Term>) -> bool {
        let completed = self
            .literals
            .iter()
            .filter(|literal| (u32::BITS - slots_of(literal).leading_zeros()) as usize == image.len());
        if !completed
            .map(|literal| literal.fill_slots(image))
            .all(|literal| other.literals.iter().any(|given| entails(given, &literal)))
        {
            return false;
        }
        image.len() == self.width
            || (0..other.width).map(Term::slot).any(|slot| {
                !image.contains(&slot) && {
                    image.push(slot);
                    let found = self.extends_to(other, image);
                    image.pop();
                    found
                }
            })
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

/// Comparisons that follow from the cube's own and may make a shorter or more general lemma: with a
/// variable eliminated, with a constant dropped, and equations for pairs of bounds.
pub fn consequences(cube: &Cube) -> Vec<Term> {
    const MOST: usize = 16;
    let numeric = cube.literals.iter().filter(|literal| is_numeric(literal)).cloned().collect_vec();
    let cells = Term::raw(Op::And, Sort::Bool, numeric.clone()).collect(|part| part.as_symbol().is_some());
    let resolvents = cells.iter().flat_map(|cell| eliminate_by_pairs(&numeric, cell)).filter(is_numeric);
    let bounds = numeric
        .iter()
        .cloned()
        .chain(resolvents)
        .unique()
        .filter_map(|literal| Some((Constraint::of(&literal)?, literal)))
        .collect_vec();
    let relaxed =
        bounds.iter().filter(|(bound, _)| bound.relation != Relation::Ne && bound.expression.constant.sign().is_gt());
    let relaxed =
        relaxed.map(|(bound, _)| Linear { constant: Rational::ZERO, ..bound.expression.clone() }.compare(Relation::Lt));
    let is_bounded_above =
        |expression: &Linear| bounds.iter().any(|(_, other)| *other == expression.compare(Relation::Le));
    let tight = bounds
        .iter()
        .filter(|(bound, _)| bound.relation == Relation::Le && is_bounded_above(&bound.expression.negated()));
    let equations = tight.map(|(bound, _)| bound.expression.compare(Relation::Eq));
    let all = equations.chain(relaxed).chain(bounds.iter().map(|(_, literal)| literal.clone())).unique();
    all.filter(|literal| is_numeric(literal) && !numeric.contains(literal))
        .sorted_by_key(Term::weight)
        .take(MOST)
        .collect()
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
