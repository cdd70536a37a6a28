//! Initial states of an exact instance that meet further conditions, from a solver.

use itertools::Itertools;

use super::bmc::extract::confirmed;
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::{Arbitrary, Instance, Readings, State};
use crate::kernel::semantics::Semantics;
use crate::kernel::{Processes, Query, System, initial_states};
use crate::logic::Term;
use crate::logic::cube::Cube;

/// An initial state, with the arbitrary values that make it one.
#[derive(Clone)]
pub struct Start {
    pub state: State,
    pub arbitrary: Readings,
}

pub struct Starts<'s> {
    semantics: &'s Semantics<'s>,
    n: usize,
    query: Query<'s>,
}

impl<'s> Starts<'s> {
    pub fn new(semantics: &'s Semantics<'s>, n: usize, budget: &Budget) -> Result<Self, GaveUp> {
        Ok(Self { semantics, n, query: initial_states(semantics, Processes::Exactly(n), budget)? })
    }

    /// One in which `conditions` hold. They have no quantifiers.
    pub fn satisfying(&mut self, conditions: &[Term]) -> Result<Option<Start>, GaveUp> {
        if !self.query.is_sat(conditions)? {
            return Ok(None);
        }
        let run = confirmed(self.semantics, &self.query.solver, self.n, Vec::new(), None)?;
        Ok(Some(Start { state: run.start, arbitrary: run.arbitrary.into_iter().next().unwrap_or_default() }))
    }

    /// One in `cube`, and the cube's literals with the ids of the processes that satisfy it.
    pub fn within(&mut self, cube: &Cube) -> Result<Option<(Start, Term)>, GaveUp> {
        let Some(start) = self.satisfying(&cube.literals)? else { return Ok(None) };
        let id_of = |slot: Term| Term::number(self.query.solver.model().value(&slot)).into_id_if_whole();
        let ids = (0..cube.width).map(Term::slot).map(id_of).collect_vec();
        Ok(Some((start, Term::all(cube.literals.iter().map(|literal| literal.fill_slots(&ids))))))
    }
}

/// The state in which all processes are alike, if that is initial. Otherwise the solver finds one.
pub fn first_start(system: &System, instance: &Instance, budget: &Budget) -> Result<Option<Start>, GaveUp> {
    Ok(first_starts(system, instance, 1, budget)?.pop())
}

/// The same, but with several kinds one for each of the `most` most even splits of the processes.
pub fn first_starts(system: &System, instance: &Instance, most: usize, budget: &Budget) -> Result<Vec<Start>, GaveUp> {
    if let Some(values) = system.plain_start() {
        let state: State = instance.cell_variables().map(|variable| values[variable.id].clone()).collect();
        let arbitrary = Arbitrary::plain();
        if instance.check_initial(&state, &arbitrary).is_ok() {
            return Ok(vec![Start { state, arbitrary: arbitrary.read.into_inner() }]);
        }
    }
    let mut starts = Starts::new(&system.semantics, instance.n, budget)?;
    let kinds = &system.model().kinds;
    let mut found = Vec::new();
    for split in kinds.splits(instance.n, most) {
        found.extend(starts.satisfying(&[kinds.have_sizes(&split)])?);
    }
    if found.is_empty() {
        found.extend(starts.satisfying(&[])?);
    }
    Ok(found)
}
