//! From one run to all the values of the parameters that have a run like it.

use super::freed::Freed;
use crate::base::budget::{Budget, GaveUp};
use crate::engines::bmc::Unrolling;
use crate::interpreter::trace::{Action, Trace};
use crate::kernel::semantics::Semantics;
use crate::kernel::{Processes, initial_states};
use crate::logic::shadow::shadow;
use crate::logic::{Inexact, Sort, Term};
use crate::model::is_symmetric;
use crate::solver::Solver;

/// Exact pieces for one sequence of transitions. Beyond this, pinned integers or powers are taken to be the cause.
const MAX_PIECES: usize = 16;

/// A set of values, given by a conjunction.
pub struct Region {
    pub formula: Term,
    /// Whether every point in it is known to be a solution.
    pub certain: bool,
}

impl Freed {
    /// The values, outside `known`, for which the transitions of `trace`, taken in that order by any
    /// of as many processes and with any delays, break a property.
    pub fn regions_like(&self, trace: &Trace, known: &Term, budget: &Budget) -> Result<Vec<Region>, GaveUp> {
        let model = &self.network.model;
        let safe = Term::all(model.properties[..self.goals].iter().map(|property| property.formula.clone()));
        let semantics = &Semantics::new(model);
        let mut transitions = Vec::new();
        for step in &trace.steps {
            if let Action::Transition { transition, .. } = &step.action {
                let position = model.transitions.iter().position(|known| known.name == *transition);
                transitions.push(position.expect("the run is one of this model"));
            }
        }
        let symmetric = model.is_symmetric() && is_symmetric(&safe);
        let mut unrolling = Unrolling::along(semantics, trace.n, symmetric, &transitions, budget)?;
        let broken = unrolling.at_end(&safe.not())?;
        unrolling.query.solver.assert(&broken);
        self.regions(&mut unrolling.query.solver, known, budget)
    }

    /// Values that have an initial state with `n` processes.
    pub fn starting_values(&self, n: usize, budget: &Budget) -> Result<Term, GaveUp> {
        let semantics = &Semantics::new(&self.network.model);
        let mut query = initial_states(semantics, Processes::Exactly(n), budget)?;
        let regions = self.regions(&mut query.solver, &Term::truth(false), budget)?;
        Ok(Term::any(regions.into_iter().map(|region| region.formula)))
    }

    /// The values of `trace` alone.
    pub fn point_of(&self, trace: &Trace) -> Term {
        Term::all(self.names.iter().zip(&self.parameters).map(|(name, parameter)| {
            let value = self.network.model.parse_value(&trace.parameters[name], parameter.sort());
            parameter.equals(&Term::value(value.expect("a run shows values of the right type"), parameter.sort()))
        }))
    }

    /// The values outside `known` for which what the solver has been told is satisfiable.
    fn regions(&self, solver: &mut Solver, known: &Term, budget: &Budget) -> Result<Vec<Region>, GaveUp> {
        let formulas = solver.asserted().to_vec();
        let mut regions = Vec::new();
        solver.assert(&known.not());
        while regions.len() < 2 * MAX_PIECES && solver.check(&[])?.is_sat() {
            let exact = self.region_around_model(solver, &formulas, Inexact::Pinned, budget)?;
            let formula = if regions.len() < MAX_PIECES {
                exact.clone()
            } else {
                self.region_around_model(solver, &formulas, Inexact::Relaxed, budget)?
            };
            solver.assert(&formula.not());
            regions.push(Region { certain: formula == exact, formula });
        }
        Ok(regions)
    }

    /// What `formulas` say of the parameters, in the case that the solver's model is in.
    fn region_around_model(
        &self,
        solver: &Solver,
        formulas: &[Term],
        inexact: Inexact,
        budget: &Budget,
    ) -> Result<Term, GaveUp> {
        let model = &mut solver.model();
        let numbers = shadow(formulas, model, |read| self.parameters.contains(read), inexact, budget)?;
        let discrete = self.parameters.iter().filter(|read| !matches!(read.sort(), Sort::Int | Sort::Real));
        let choices = discrete.map(|read| read.equals(&Term::value(model.value(read), read.sort())));
        Ok(Term::all(choices.chain(numbers)))
    }
}
