//! Flows that are more than an interval of numbers for one variable.

use super::{Model, Variable, VariableId};
use crate::base::source::{InputError, Span};
use crate::logic::{Relation, Term};

/// `coefficient * cell' + ... + offset`, compared with zero. It holds for all values of the binders that are free in it.
///
/// A variable of its owner's that it primes has an unbounded [`Rate`](super::Rate) there, unless one is written too.
#[derive(Clone, Debug)]
pub struct Flow {
    /// When it applies. No delay can change that.
    pub condition: Term,
    /// Cells, each with its coefficient. No delay can change a subscript or a coefficient.
    pub rates: Vec<(Term, Term)>,
    /// Affine in the continuous variables.
    pub offset: Term,
    /// Never `Relation::Ne`.
    pub relation: Relation,
    pub span: Span,
}

impl Flow {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let of_rates = self.rates.iter().flat_map(|(cell, coefficient)| [cell, coefficient]);
        [&self.condition, &self.offset].into_iter().chain(of_rates)
    }

    /// The rate at which `cell` just meets this flow, if it has a number for its coefficient and no other is primed.
    pub fn bound_on(&self, cell: &Term) -> Option<Term> {
        let [(primed, coefficient)] = self.rates.as_slice() else { return None };
        let coefficient = coefficient.as_value().filter(|_| primed == cell)?;
        Some(self.offset.times(&(&(-1).into() / coefficient)))
    }
}

impl Model {
    /// A flow whose rate changes while time passes, if there is one. Trajectories are then curves.
    pub fn curved_flow(&self) -> Option<&Flow> {
        self.flows.iter().find(|flow| self.reads_continuous(&flow.offset))
    }

    pub fn is_curved(&self) -> bool {
        self.curved_flow().is_some()
    }

    /// Whether two moving variables are multiplied somewhere in `term`.
    pub fn multiplies_moving(&self, term: &Term) -> bool {
        let moving_factors = |part: &Term| part.factors().iter().filter(|it| self.reads_continuous(it)).count();
        term.has_product() && term.contains(|part| moving_factors(part) > 1)
    }

    /// Fails if trajectories are curves. `what` is the command or the format that needs them straight.
    pub fn require_straight(&self, what: &str) -> Result<(), InputError> {
        match self.curved_flow() {
            Some(flow) => Err(flow.span.error(format!("{what} cannot take a rate that depends on a moving variable"))),
            None => Ok(()),
        }
    }

    /// Whether `variable` moves, and some rate depends on it.
    pub fn drives_a_rate(&self, variable: VariableId) -> bool {
        let is_read = |part: &Term| self.moving(part).is_some_and(|read| read.id == variable);
        self.flows.iter().any(|flow| flow.offset.contains(is_read))
    }

    /// That no occupied location gives `variable` a flow: for an array, its cell of the process [`OWN`](super::OWN).
    pub fn is_ungoverned(&self, variable: VariableId) -> Term {
        let governing = self.locations().filter(|location| location.flows.iter().any(|(id, _)| *id == variable));
        let elsewhere = Term::all(governing.map(|location| location.occupied.not()));
        // A global is free only if no process at all governs it.
        if self.variables[variable].rank == 0 { elsewhere.closed() } else { elsewhere }
    }

    /// The variable that `term` reads, if it is a read of one that time can change.
    pub fn moving(&self, term: &Term) -> Option<&Variable> {
        self.variable(term.as_symbol()?).filter(|variable| variable.continuous)
    }
}
