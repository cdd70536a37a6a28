//! "For some number" as a disjunction over test points: Loos and Weispfenning, "Applying Linear Quantifier Elimination"
//! (1993).
//!
//! The numbers that satisfy a formula are a union of intervals. If there are any, then the formula holds at minus
//! infinity, or at the lower end of an interval, or just above that end, which is where one of its literals becomes
//! true. A literal under a quantifier has such a point for each process, and an instance has finitely many processes.

use itertools::Itertools;

use crate::logic::{BinderId, Constraint, Linear, Op, Rational, Relation, Sort, Term};

/// Where to try a number.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum TestPoint {
    At(Term),
    JustAbove(Term),
    MinusInfinity,
    PlusInfinity,
}

fn mentions(term: &Term, unknown: &Term) -> bool {
    term.contains(|part| part == unknown)
}

fn is_comparison(term: &Term) -> bool {
    term.sort() == Sort::Bool && !is_connective(term)
}

fn is_connective(term: &Term) -> bool {
    match term.op() {
        Op::Not | Op::And | Op::Or | Op::Forall(_) => true,
        Op::Ite | Op::Eq => term.args()[1].sort() == Sort::Bool,
        _ => false,
    }
}

/// `formula`, with a case for each branch of an `if` that keeps `unknown` from being a summand of its comparison.
pub fn with_plain_comparisons(formula: &Term, unknown: &Term) -> Term {
    formula.rewrite(&mut |part| {
        if !mentions(part, unknown) {
            return Some(part.clone());
        }
        if !is_comparison(part) || part.has_count() {
            return None;
        }
        let Some(choice) = part.find(&mut |inner| *inner.op() == Op::Ite && mentions(inner, unknown)) else {
            return Some(part.clone());
        };
        let [then, otherwise] = [1, 2].map(|branch| part.replace(choice, &choice.args()[branch]));
        Some(with_plain_comparisons(&Term::ite(&choice.args()[0], then, otherwise), unknown))
    })
}

/// A literal as `coefficient * unknown + rest`, compared with zero.
struct Bound {
    coefficient: Rational,
    rest: Linear,
    relation: Relation,
}

impl Bound {
    /// `None` unless `unknown` has a number for its coefficient, and if it is an integer, is bounded by integers.
    fn of(literal: &Term, unknown: &Term) -> Option<Self> {
        let Constraint { expression, relation } = Constraint::of(literal)?;
        let coefficient = expression.coefficient(unknown)?.clone();
        let rest = expression.plus_scaled(&Linear::of(unknown), &-&coefficient);
        let is_exact = unknown.sort() == Sort::Real || coefficient.abs() == Rational::ONE && rest.is_integral();
        let is_linear = rest.terms.iter().all(|(term, _)| !mentions(term, unknown));
        (is_exact && is_linear).then_some(Self { coefficient, rest, relation })
    }

    /// Where it becomes true as the unknown rises, if it ever does.
    fn lower_end(&self, sort: Sort) -> Option<TestPoint> {
        let root = self.rest.scaled(&(&(-1).into() / &self.coefficient)).to_term();
        match self.relation {
            Relation::Le | Relation::Lt if self.coefficient.sign().is_gt() => None,
            Relation::Le | Relation::Eq => Some(TestPoint::At(root)),
            Relation::Lt | Relation::Ne if sort == Sort::Real => Some(TestPoint::JustAbove(root)),
            Relation::Lt | Relation::Ne => Some(TestPoint::At(root.plus(&Term::int(1)))),
        }
    }

    fn at(&self, point: &TestPoint) -> Term {
        let rises = self.coefficient.sign().is_gt();
        let value = |number: &Term| self.rest.clone().plus_scaled(&Linear::of(number), &self.coefficient);
        match (point, self.relation) {
            (TestPoint::At(number), relation) => value(number).compare(relation),
            (_, Relation::Eq) => Term::truth(false),
            (_, Relation::Ne) => Term::truth(true),
            (TestPoint::JustAbove(number), _) => value(number).compare(if rises { Relation::Lt } else { Relation::Le }),
            (TestPoint::MinusInfinity, _) => Term::truth(rises),
            (TestPoint::PlusInfinity, _) => Term::truth(!rises),
        }
    }
}

/// The points at which to try `unknown`. They may mention the binders of the quantifiers in `formula`.
pub fn test_points(formula: &Term, unknown: &Term) -> Option<Vec<TestPoint>> {
    let mut points = vec![TestPoint::MinusInfinity];
    for literal in formula.literals(&|part| mentions(part, unknown)) {
        points.extend(Bound::of(&literal, unknown)?.lower_end(unknown.sort()));
    }
    Some(points.into_iter().unique().collect())
}

impl TestPoint {
    /// `formula` with `unknown` here. None of its quantifiers may bind a binder of this point.
    pub fn tried_in(&self, formula: &Term, unknown: &Term) -> Option<Term> {
        let mut is_linear = true;
        let tried = formula.rewrite(&mut |part| {
            if !mentions(part, unknown) {
                return Some(part.clone());
            }
            if !is_comparison(part) {
                return None;
            }
            let bound = Bound::of(part, unknown);
            is_linear &= bound.is_some();
            Some(bound.map_or(part.clone(), |bound| bound.at(self)))
        });
        is_linear.then_some(tried)
    }

    pub fn binders(&self) -> Vec<BinderId> {
        match self {
            Self::At(number) | Self::JustAbove(number) => number.free_binders(),
            Self::MinusInfinity | Self::PlusInfinity => Vec::new(),
        }
    }

    pub fn bind(&self, binders: &[BinderId], values: &[Term]) -> Self {
        match self {
            Self::At(number) => Self::At(number.bind(binders, values)),
            Self::JustAbove(number) => Self::JustAbove(number.bind(binders, values)),
            infinity => infinity.clone(),
        }
    }
}

impl Term {
    /// The atoms in it that are `wanted`, each with every sign with which it occurs. No part of what is not is wanted.
    pub(crate) fn literals(&self, wanted: &impl Fn(&Term) -> bool) -> Vec<Term> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![(self, true)];
        let mut literals = Vec::new();
        while let Some((part, sign)) = pending.pop() {
            if !seen.insert((part, sign)) || !wanted(part) {
                continue;
            }
            let args = part.args().iter().rev();
            match part.op() {
                _ if is_comparison(part) => literals.push(part.with_sign(sign)),
                Op::Not => pending.extend(args.map(|arg| (arg, !sign))),
                Op::Ite | Op::Eq => pending.extend(args.cartesian_product([true, false])),
                _ => pending.extend(args.map(|arg| (arg, sign))),
            }
        }
        literals
    }
}
