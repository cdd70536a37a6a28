//! A quick test that a transition is not enabled. A random walk tries many for each one that it takes.

use super::Instance;
use crate::logic::{Op, Rational, Relation, Term};
use crate::model::{Transition, VariableId};

/// A conjunct of a guard that compares one cell with a value.
pub(super) struct Gate {
    variable: VariableId,
    /// The position of the mover whose cell it is, if the variable has one for each process.
    mover: Option<usize>,
    value: Rational,
    is_equal: bool,
}

impl Gate {
    /// The gates with which the guard of `transition` begins. Reading them draws no arbitrary value.
    pub fn leading(instance: &Instance, transition: &Transition) -> Vec<Self> {
        let conjuncts = transition.guards.iter().flat_map(|guard| match guard.formula.op() {
            Op::And => guard.formula.args(),
            _ => std::slice::from_ref(&guard.formula),
        });
        conjuncts.map_while(|conjunct| Self::of(instance, transition, conjunct)).collect()
    }

    fn of(instance: &Instance, transition: &Transition, conjunct: &Term) -> Option<Self> {
        let (atom, is_equal) = conjunct.atom();
        let (cell, value) = match (atom.op(), atom.args()) {
            (Op::Eq, [cell, value]) => (cell, value.as_value()?.clone()),
            (Op::Compare(Relation::Eq), [sum]) => match (sum.op(), sum.args()) {
                (Op::Sum(coefficients), [cell]) => (cell, &-&coefficients[1] / &coefficients[0]),
                _ => (sum, Rational::ZERO),
            },
            _ => (atom, true.into()),
        };
        let variable = cell.as_symbol()?.id as VariableId;
        let mover = match cell.args() {
            [] => None,
            [process] => Some(transition.movers.iter().position(|mover| *process.op() == Op::Bound(mover.id))?),
            _ => return None,
        };
        (!instance.positions(variable).is_empty()).then_some(Self { variable, mover, value, is_equal })
    }

    /// `movers` are processes of `instance`, as many as the transition has.
    pub fn is_open(&self, instance: &Instance, state: &[Rational], movers: &[i64]) -> bool {
        let process = self.mover.map_or(0, |mover| movers[mover] as usize - 1);
        (state[instance.positions(self.variable).start + process] == self.value) == self.is_equal
    }
}
