//! Model-based projection: eliminating unknowns from a conjunction of literals.
//!
//! The result holds in the model that guides it. Wherever it holds, real unknowns that occur with no power exist. For
//! integers and powers see [`Inexact`]; of ids and data the result may say less than that they exist.

use std::cmp::Reverse;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::bounds::Bounds;
use super::cube::{entails, is_numeric};
use super::{Constraint, Evaluator, Linear, Op, Rational, Relation, Sort, Term, Valuation};
use crate::base::limits::MAX_DEGREE;

/// What to do with a number that cannot be eliminated exactly, as the integer `k` in `2 * k = P`, or `v` in `v^2 <= h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inexact {
    /// Give it its value in the model. Every point of the result then extends to a solution.
    Pinned,
    /// Treat an integer as a real, and drop a literal with a power. The result may have points that extend to none.
    Relaxed,
}

/// Eliminates from `literals`, which hold in `model`, each subterm that `is_unknown`. Whatever is read through an
/// unknown must be unknown too.
pub fn project<V: Valuation + ?Sized>(
    literals: Vec<Term>,
    is_unknown: impl Fn(&Term) -> bool,
    inexact: Inexact,
    model: &mut Evaluator<V>,
) -> Vec<Term> {
    let mut projection = Projection::new(literals, is_unknown);
    while let Some(next) = projection.cheapest() {
        let touched = projection.take_literals_with(next);
        for literal in eliminate(&touched, &projection.unknowns[next], inexact, model) {
            projection.add(literal);
        }
    }
    projection.literals.into_iter().map(|literal| literal.term).collect()
}

/// A literal, with the positions of the unknowns in it.
struct Literal {
    term: Term,
    unknowns: SmallVec<[usize; 4]>,
}

struct Projection {
    unknowns: IndexSet<Term, FxBuildHasher>,
    /// For each unknown, whether another is read through it.
    is_subscript: Vec<bool>,
    literals: Vec<Literal>,
}

/// How one unknown occurs in the literals.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: usize,
    has_equation: bool,
}

impl Projection {
    fn new(literals: Vec<Term>, is_unknown: impl Fn(&Term) -> bool) -> Self {
        let everything = Term::raw(Op::And, Sort::Bool, literals);
        let unknowns: IndexSet<Term, FxBuildHasher> = everything.collect(is_unknown).into_iter().collect();
        let mut projection = Self { is_subscript: vec![false; unknowns.len()], unknowns, literals: Vec::new() };
        let mut in_subscripts = SmallVec::new();
        for subscript in projection.unknowns.iter().flat_map(Term::args) {
            projection.find_unknowns(subscript, &mut in_subscripts);
        }
        in_subscripts.into_iter().for_each(|k| projection.is_subscript[k] = true);
        projection.literals = everything.args().iter().map(|term| projection.literal(term.clone())).collect();
        projection
    }

    fn literal(&self, term: Term) -> Literal {
        let mut unknowns = SmallVec::new();
        self.find_unknowns(&term, &mut unknowns);
        Literal { term, unknowns }
    }

    fn find_unknowns(&self, term: &Term, found: &mut SmallVec<[usize; 4]>) {
        found.extend(self.unknowns.get_index_of(term).filter(|position| !found.contains(position)));
        term.args().iter().for_each(|arg| self.find_unknowns(arg, found));
    }

    /// The unknown to eliminate next. A subscript waits for all that is read through it. Otherwise reals go before
    /// integers, what an equation defines before what is only bounded, and the rarest first.
    fn cheapest(&self) -> Option<usize> {
        let mut uses = vec![Uses::default(); self.unknowns.len()];
        for literal in &self.literals {
            for &k in &literal.unknowns {
                uses[k].count += 1;
                uses[k].has_equation |= matches!(literal.term.op(), Op::Compare(Relation::Eq) | Op::Eq);
            }
        }
        (0..uses.len()).filter(|&k| uses[k].count > 0).min_by_key(|&k| {
            let unknown = &self.unknowns[k];
            let wait = self.is_subscript[k].then_some(Reverse(unknown.depth()));
            (wait, unknown.sort() == Sort::Int, !uses[k].has_equation, uses[k].count, Reverse(k))
        })
    }

    fn take_literals_with(&mut self, unknown: usize) -> Vec<Term> {
        let touched = self.literals.extract_if(.., |literal| literal.unknowns.contains(&unknown));
        touched.map(|literal| literal.term).collect()
    }

    /// Of two bounds on one expression, keeps the tighter, so that pairs of bounds do not pile up.
    fn add(&mut self, term: Term) {
        if term.is_true() || self.literals.iter().any(|known| entails(&known.term, &term)) {
            return;
        }
        if is_numeric(&term) {
            self.literals.retain(|known| !entails(&term, &known.term));
        }
        self.literals.push(self.literal(term));
    }
}

/// What `literals`, which all mention `unknown`, say of the rest.
fn eliminate<V: Valuation + ?Sized>(
    literals: &[Term],
    unknown: &Term,
    inexact: Inexact,
    model: &mut Evaluator<V>,
) -> Vec<Term> {
    let pinned = |model: &mut Evaluator<V>| {
        let value = Term::value(model.value(unknown), unknown.sort());
        substituted(literals, unknown, &value)
    };
    let is_operand = literals.iter().any(|literal| literal.has_integer_operand(unknown));
    if is_operand || inexact == Inexact::Pinned && !is_exact(literals, unknown) {
        return pinned(model);
    }
    let mut derived = match definition(literals, unknown) {
        Some(value) => substituted(literals, unknown, &value),
        None if matches!(unknown.sort(), Sort::Enum { .. }) => pinned(model),
        None => {
            let mut bounds = Bounds::default();
            for constraint in literals.iter().filter_map(Constraint::of) {
                bounds.add(unknown, &oriented(constraint, model), model);
            }
            bounds.in_model(model)
        }
    };
    // Such a literal could not be written in a lemma or a condition.
    let is_too_high = |literal: &Term| literal.has_product() && literal.contains(|part| part.degree() > MAX_DEGREE);
    if inexact == Inexact::Pinned && derived.iter().any(is_too_high) {
        return pinned(model);
    }
    derived.retain(|literal| !is_too_high(literal));
    derived
}

/// What `literals` imply whatever `unknown` is, with no model to guide it. Where it is a factor, they imply nothing.
pub fn eliminate_by_pairs(literals: &[Term], unknown: &Term) -> Vec<Term> {
    let (touched, mut rest): (Vec<Term>, Vec<Term>) =
        literals.iter().cloned().partition(|literal| literal.contains(|part| part == unknown));
    match definition(&touched, unknown) {
        Some(value) => rest.extend(substituted(&touched, unknown, &value)),
        None => {
            let mut bounds = Bounds::default();
            let plain = touched.iter().filter(|literal| !literal.has_integer_operand(unknown));
            plain.filter_map(Constraint::of).for_each(|constraint| bounds.add_linear(unknown, &constraint));
            rest.extend(bounds.all_pairs());
        }
    }
    rest.into_iter().filter(|literal| !literal.is_true()).unique().collect()
}

fn substituted(literals: &[Term], unknown: &Term, value: &Term) -> Vec<Term> {
    literals.iter().map(|literal| literal.replace(unknown, value)).collect()
}

/// A term without `unknown` that one of `literals` says it equals.
fn definition(literals: &[Term], unknown: &Term) -> Option<Term> {
    let value_in = |literal: &Term| match (literal.op(), literal.args()) {
        (Op::Eq, [a, b]) if a == unknown => Some(b.clone()),
        (Op::Eq, [a, b]) if b == unknown => Some(a.clone()),
        (Op::Compare(Relation::Eq), [sum]) => Some(Linear::of(sum).solved_for(unknown)?.to_term()),
        _ => None,
    };
    literals.iter().filter_map(value_in).find(|value| !value.contains(|part| part == unknown))
}

/// Whether bounds eliminate `unknown` exactly. An integer lies between whole bounds whenever a real does.
fn is_exact(literals: &[Term], unknown: &Term) -> bool {
    let suits = |Constraint { expression, .. }: Constraint| match unknown.sort() {
        Sort::Real => !expression.multiplies(unknown) || expression.split_at(unknown).is_some(),
        _ => {
            let is_unit = expression.coefficient(unknown).is_some_and(|it| it.abs() == Rational::ONE);
            is_unit && expression.is_integral() && !expression.multiplies(unknown)
        }
    };
    literals.iter().all(|literal| Constraint::of(literal).is_some_and(suits))
}

/// Turns a disequation of numbers into the strict inequality that the model satisfies.
fn oriented<V: Valuation + ?Sized>(constraint: Constraint, model: &mut Evaluator<V>) -> Constraint {
    let on_ids = constraint.expression.terms.iter().all(|(term, _)| term.sort().is_id());
    if constraint.relation != Relation::Ne || on_ids {
        return constraint;
    }
    let is_below = model.value(&constraint.expression.to_term()).sign().is_lt();
    let expression = if is_below { constraint.expression } else { constraint.expression.negated() };
    Constraint { expression, relation: Relation::Lt }.tightened()
}
