//! From one run to all the values of the parameters that have a run like it.

use itertools::Itertools;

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

/// Convex pieces for one sequence of transitions. Beyond this, integers are taken to be the cause.
const MAX_PIECES: usize = 16;

/// A convex set of values.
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
        let (formulas, mut regions) = (solver.asserted().to_vec(), Vec::new());
        solver.assert(&known.not());
        while regions.len() < 2 * MAX_PIECES && solver.check(&[])?.is_sat() {
            let region = |integers| -> Result<Term, GaveUp> {
                let numbers =
                    shadow(&formulas, &mut solver.model(), |read| self.parameters.contains(read), integers, budget)?;
                let choices = self.parameters.iter().filter(|read| !matches!(read.sort(), Sort::Int | Sort::Real));
                let choices = choices.map(|read| read.equals(&Term::value(solver.model().value(read), read.sort())));
                Ok(Term::all(choices.chain(numbers).collect_vec()))
            };
            let exact = region(Inexact::Pinned)?;
            let formula = if regions.len() < MAX_PIECES { exact.clone() } else { region(Inexact::Relaxed)? };
            solver.assert(&formula.not());
            regions.push(Region { certain: formula == exact, formula });
        }
        Ok(regions)
    }
}
