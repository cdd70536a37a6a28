//! What a satisfied formula says of some of its numbers, once everything else in it is eliminated.

use itertools::Itertools;

use super::cube::Cube;
use super::{Evaluator, Inexact, Literals, Sort, Term, Valuation, implicant, project};
use crate::base::budget::{Budget, GaveUp};

/// Comparisons of the `kept` numbers that hold in `model`, in which the quantifier-free
/// `formulas` hold too. Locations, flags and ids stay as the model has them.
pub fn shadow<V: Valuation>(
    formulas: &[Term],
    model: &mut Evaluator<V>,
    kept: impl Fn(&Term) -> bool,
    inexact: Inexact,
    budget: &Budget,
) -> Result<Vec<Term>, GaveUp> {
    let mut found = Literals::default();
    for formula in formulas {
        budget.check()?;
        implicant(formula, model, &mut found);
    }
    let mut literals = Vec::new();
    for literal in found {
        let numeric = numbers_only(&literal, model, &mut literals);
        literals.push(numeric);
    }
    let literals = literals.into_iter().filter(|literal| !literal.is_true()).unique().collect();
    let projected = project(literals, |part| part.as_symbol().is_some() && !kept(part), inexact, model);
    if !projected.iter().all(|literal| model.holds(literal)) {
        return Err(GaveUp::Internal("a projection excludes the point that it started from".to_owned()));
    }
    Ok(Cube::new(projected).literals)
}

/// `term` with the model's value for each subscript and for all that is no number. What fixes the
/// subscripts joins `literals`.
fn numbers_only<V: Valuation>(term: &Term, model: &mut Evaluator<V>, literals: &mut Vec<Term>) -> Term {
    if term.as_symbol().is_none() {
        return term.map_args(|arg| numbers_only(arg, model, literals));
    }
    let cell = term.map_args(|subscript| {
        let value = model.value(subscript);
        let subscript = numbers_only(subscript, model, literals);
        let value = Term::value(value, subscript.sort());
        literals.push(subscript.equals(&value));
        value
    });
    match term.sort() {
        Sort::Int | Sort::Real => cell,
        sort => Term::value(model.value(term), sort),
    }
}
