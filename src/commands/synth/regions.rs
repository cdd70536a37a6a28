//! From one run to all the values of the parameters that have a run like it.

use super::Refutation;
use super::freed::Freed;
use crate::base::budget::{Budget, GaveUp};
use crate::commands::progress::watched_transitions;
use crate::engines::bmc::Unrolling;
use crate::interpreter::trace::{Action, Tail, Trace};
use crate::kernel::progress::{Observed, StuckFormulas, with_stuck_expanded};
use crate::kernel::semantics::Semantics;
use crate::kernel::{Processes, initial_states};
use crate::logic::shadow::shadow;
use crate::logic::{Inexact, Sort, Term};
use crate::model::{Goal, is_symmetric};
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
    /// The values, outside `known`, for which the transitions of `run`, taken in that order by any
    /// of as many processes and with any delays, break a property.
    pub fn regions_like(&self, run: &Refutation, known: &Term, budget: &Budget) -> Result<Vec<Region>, GaveUp> {
        let plain = with_stuck_expanded(&self.network.model, budget);
        let broken = plain.properties.iter().find(|property| property.name == run.property);
        let broken = broken.expect("the run is one of this model");
        let observed = Observed::new(&plain, broken);
        let model = observed.as_ref().map_or(&plain, |observed| observed.model());
        let invariants = plain.properties[..self.goals].iter().filter(|property| property.goal.is_invariant());
        let safe = match &broken.goal {
            Goal::Invariant => Term::all(invariants.map(|property| property.formula.clone())),
            Goal::Response(_) if observed.is_some() => broken.formula.clone(),
            _ => return Ok(Vec::new()),
        };

        let semantics = &Semantics::new(model);
        let trace = &run.trace;
        let symmetric = model.is_symmetric() && is_symmetric(&safe);
        let mut unrolling =
            Unrolling::along(semantics, trace.n, symmetric, &watched_transitions(model, trace), budget)?;
        // For a response with no bound, `safe` says that no wait is pending.
        let mut conditions = vec![unrolling.at_end(&safe.not())?];
        match (trace.ending.map(|ending| ending.tail), broken.goal.response()) {
            (Some(Tail::Waits), _) => {
                let can_wait = StuckFormulas::new(semantics, budget).can_wait_for_ever();
                conditions.push(unrolling.at_end(&can_wait.unwrap_or(Term::truth(false)))?);
            }
            (Some(Tail::Loop { from }), Some(response)) => {
                // The observer's step comes before the loop.
                let start =
                    1 + trace.steps[..from].iter().filter(|it| !matches!(it.action, Action::Delay { .. })).count();
                let waited = model.variables[response.observer.waited].read([]);
                for cell in semantics.cells(trace.n) {
                    let before = semantics.shifted(&cell, start as u32);
                    let after = unrolling.at_end(&cell)?;
                    conditions.push(if cell == waited { before.less(&after) } else { before.equals(&after) });
                }
            }
            (Some(Tail::Stuck), _) => return Ok(Vec::new()),
            _ => {}
        }
        unrolling.query.solver.assert(&Term::all(conditions));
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
