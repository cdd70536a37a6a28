//! Initial states of an exact instance that meet further conditions, from a solver.

use itertools::Itertools;

use super::bmc::extract::confirmed;
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::{Arbitrary, Instance, Readings, State, Walker};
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

/// Initial states that random changes would seldom find.
pub struct Seed {
    start: Start,
    /// What they have in common.
    condition: Term,
}

impl Seed {
    /// Another of them or, as often, an initial state that differs from one in a single pointer of the condition.
    pub fn next_start(&mut self, instance: &Instance, walker: &Walker) -> Start {
        let Start { state, arbitrary } = &mut self.start;
        for _ in 0..state.len() / 2 {
            let varied = walker.vary_start(state.clone(), arbitrary, 1);
            if instance.holds(&self.condition, &varied, &Arbitrary::plain()) {
                *state = varied;
            }
        }
        let mut rewired = self.start.clone();
        let pointers = self.condition.collect(|part| part.as_symbol().is_some());
        let position = pointers.get(walker.below(2 * pointers.len() + 1)).and_then(|pointer| {
            let subscripts = pointer.args().iter().filter_map(Term::as_value).cloned().collect_vec();
            instance.position(pointer.as_symbol()?.id as usize, &subscripts)
        });
        if let Some(position) = position {
            rewired.state[position] = (1 + walker.below(instance.n) as i64).into();
        }
        let is_initial = instance.check_initial(&rewired.state, &Arbitrary::known(rewired.arbitrary.clone())).is_ok();
        if is_initial { rewired } else { self.start.clone() }
    }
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

    /// Those in which some fixed processes satisfy `cube`.
    pub fn within(&mut self, cube: &Cube) -> Result<Option<Seed>, GaveUp> {
        let Some(start) = self.satisfying(&cube.literals)? else { return Ok(None) };
        let id_of = |slot: Term| Term::number(self.query.solver.model().value(&slot)).into_id_if_whole();
        let ids = (0..cube.width).map(Term::slot).map(id_of).collect_vec();
        let condition = Term::all(cube.literals.iter().map(|literal| literal.fill_slots(&ids)));
        Ok(Some(Seed { start, condition }))
    }
}

/// The state in which all processes are alike, if that is initial. Otherwise the solver finds one.
pub fn first_start(system: &System, instance: &Instance, budget: &Budget) -> Result<Option<Start>, GaveUp> {
    Ok(first_starts(system, instance, 1, budget)?.pop())
}

/// One initial state or, with several kinds, one for each of the `most` most even splits of the processes.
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
