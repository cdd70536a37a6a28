//! The initial values that a model's equations give, read off without a solver.

use crate::kernel::semantics::Semantics;
use crate::logic::{Constraint, Op, Rational, Relation, Sort, Symbol, Term};
use crate::model::{Role, Variable};

/// For each variable, a value of its sort that some cell of it starts with. `None` unless equations give them all.
pub(super) fn written_values(semantics: &Semantics) -> Option<Vec<Rational>> {
    let variables = &semantics.model.variables;
    let of_input = |variable: &Variable| (variable.role == Role::Input).then(|| variable.plainest_value());
    let mut values: Vec<Option<Rational>> = variables.iter().map(of_input).collect();
    for conjunct in semantics.legal.iter().chain(&semantics.initial.conjuncts()) {
        if let Some((symbol, value)) = solved(conjunct) {
            values[symbol.id as usize] = Some(value);
        }
    }
    variables.iter().zip(values).map(|(variable, value)| value.filter(|value| fits(value, variable.sort))).collect()
}

/// The variable and the value of which `formula` says that they are equal, perhaps for all processes.
fn solved(formula: &Term) -> Option<(Symbol, Rational)> {
    match (formula.op(), formula.args()) {
        (Op::Forall(_), [body]) => solved(body),
        (Op::Read(symbol), _) => Some((*symbol, Rational::ONE)),
        (Op::Not, [flag]) => Some((flag.as_symbol()?, Rational::ZERO)),
        (Op::Eq, [a, b]) => {
            let [read, value] = if a.as_value().is_some() { [b, a] } else { [a, b] };
            Some((read.as_symbol()?, value.as_value()?.clone()))
        }
        (Op::Compare(Relation::Eq), _) => {
            let expression = Constraint::of(formula)?.expression;
            let [(read, coefficient)] = expression.terms.as_slice() else { return None };
            Some((read.as_symbol()?, -&(&expression.constant / coefficient)))
        }
        _ => None,
    }
}

/// Whether `value` is of this sort, whatever N is.
fn fits(value: &Rational, sort: Sort) -> bool {
    match sort {
        Sort::Bool | Sort::Index | Sort::Id => value.is_zero() || *value == Rational::ONE,
        Sort::Enum { size, .. } => value.to_i64().is_some_and(|member| (0..size.into()).contains(&member)),
        Sort::Int => value.is_integer(),
        Sort::Real => true,
        Sort::Data(_) => false,
    }
}
