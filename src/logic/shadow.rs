//! What a satisfied formula says of some of its numbers, once everything else in it is eliminated.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::base::budget::{Budget, GaveUp};
use crate::logic::cube::Cube;
use crate::logic::{Constraint, Evaluator, Op, Rational, Relation, Sort, Term, Valuation, implicant, project};

/// What to do with an integer that linear constraints cannot eliminate exactly, as `k` in `2 * k = P`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Integers {
    /// Give it its value in the model. Every point of the shadow then extends to a solution.
    Pinned,
    /// Treat it as a real. The shadow may then have points that extend to none.
    Relaxed,
}

/// Comparisons of the `kept` numbers that hold in `model`, in which the quantifier-free
/// `formulas` hold too. Locations, flags and ids stay as the model has them.
pub fn shadow<V: Valuation>(
    formulas: &[Term],
    model: &mut Evaluator<V>,
    kept: impl Fn(&Term) -> bool,
    integers: Integers,
    budget: &Budget,
) -> Result<Vec<Term>, GaveUp> {
    let mut found = Vec::new();
    let mut literals = Vec::new();
    for formula in formulas {
        budget.check()?;
        implicant(formula, model, &mut found);
    }
    for literal in found {
        let numeric = numbers_only(&literal, model, &mut literals);
        literals.push(numeric);
    }
    literals = literals.into_iter().filter(|literal| !literal.is_true()).unique().collect();
    let mut unknowns = Term::raw(Op::And, Sort::Bool, literals.iter().cloned())
        .collect(|part| part.as_symbol().is_some() && !kept(part));
    while let Some(cheapest) = cheapest(&literals, &unknowns) {
        budget.check()?;
        let (unknown, before) = (unknowns.swap_remove(cheapest), literals.len());
        if integers == Integers::Pinned && !projects_exactly(&literals, &unknown) {
            literals.insert(0, unknown.equals(&Term::number(model.value(&unknown))));
        }
        literals = project(literals, &unknown, model);
        if literals.len() > before {
            literals = Cube::new(literals).literals;
        }
    }
    match literals.iter().all(|literal| model.holds(literal)) {
        true => Ok(Cube::new(literals).literals),
        false => Err(GaveUp::Internal("a projection excludes the point that it started from".to_owned())),
    }
}

/// `term` with the model's value for each subscript and for all that is no number. What fixes the
/// subscripts joins `literals`.
fn numbers_only<V: Valuation>(term: &Term, model: &mut Evaluator<V>, literals: &mut Vec<Term>) -> Term {
    if term.as_symbol().is_none() {
        return term.map_args(|arg| numbers_only(arg, model, literals));
    }
    let cell = term.map_args(|subscript| {
        let (subscript, value) = (numbers_only(subscript, model, literals), model.value(subscript));
        let value = Term::value(value, subscript.sort());
        literals.push(subscript.equals(&value));
        value
    });
    match term.sort() {
        Sort::Int | Sort::Real => cell,
        sort => Term::value(model.value(term), sort),
    }
}

fn mentioning<'a>(literals: &'a [Term], unknown: &'a Term) -> impl Iterator<Item = &'a Term> {
    literals.iter().filter(move |literal| literal.contains(|part| part == unknown))
}

/// Reals go before integers, and what an equation defines before what is only bounded.
fn cheapest(literals: &[Term], unknowns: &[Term]) -> Option<usize> {
    let mut uses: FxHashMap<Term, (bool, usize)> = FxHashMap::default();
    for literal in literals {
        for cell in literal.collect(|part| part.as_symbol().is_some()) {
            let (is_defined, count) = uses.entry(cell).or_default();
            (*is_defined, *count) = (*is_defined || *literal.op() == Op::Compare(Relation::Eq), *count + 1);
        }
    }
    unknowns.iter().position_min_by_key(|unknown| {
        let (is_defined, count) = uses.get(unknown).copied().unwrap_or_default();
        (unknown.sort() == Sort::Int, !is_defined, count)
    })
}

/// An integer lies between whole bounds whenever a real does.
fn projects_exactly(literals: &[Term], unknown: &Term) -> bool {
    let is_whole = |Constraint { expression, .. }: Constraint| {
        expression.to_term().sort().is_integral()
            && expression.coefficient(unknown).is_some_and(|coefficient| coefficient.abs() == Rational::ONE)
    };
    let is_multiplied = |literal: &Term| Constraint::of(literal).is_some_and(|it| it.expression.multiplies(unknown));
    if mentioning(literals, unknown).any(is_multiplied) {
        return false;
    }
    unknown.sort() == Sort::Real
        || mentioning(literals, unknown).all(|literal| Constraint::of(literal).is_some_and(is_whole))
}
