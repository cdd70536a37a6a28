//! The transitions of a network, grouped by the components that they touch.

use indexmap::IndexMap;
use itertools::Itertools;

use super::encoding::Jump;
use crate::engines::components::Components;
use crate::kernel::semantics::{Choice, Semantics, Step};
use crate::logic::Term;

/// The position, in the choice of each group, of a step that does nothing.
pub const IDLE: usize = 0;

/// The transitions that read or write the same components.
pub struct Group<'s> {
    pub choice: Choice<'s>,
    /// What the choice does.
    pub jump: Jump,
}

impl<'s> Group<'s> {
    fn new(semantics: &'s Semantics<'s>, footprint: Vec<usize>, mut steps: Vec<Step>) -> Self {
        steps.insert(IDLE, Step { guard: Term::truth(true), updates: Vec::new(), ..steps[0].clone() });
        let choice = Choice::new(semantics, steps);
        Self { jump: Jump::of(semantics, &choice, footprint), choice }
    }

    /// The size of its formulas.
    pub fn weight(&self) -> usize {
        let values = self.jump.updates.iter().map(|update| update.value.weight());
        self.jump.guard.weight() + values.sum::<usize>()
    }
}

/// Neighbours follow each other, so that one pass can take a message down a chain of automata.
pub fn groups<'s>(semantics: &'s Semantics<'s>, components: &Components) -> Vec<Group<'s>> {
    let mut by_footprint: IndexMap<Vec<usize>, Vec<Step>> = IndexMap::new();
    for step in semantics.transitions.iter().filter(|step| !step.updates.is_empty()) {
        by_footprint.entry(components.footprint(step)).or_default().push(step.clone());
    }
    let numbers = depth_first_numbers(by_footprint.keys(), components.count);
    by_footprint.sort_by_cached_key(|footprint, _| footprint.iter().map(|&k| numbers[k]).sorted().rev().collect_vec());
    by_footprint.into_iter().map(|(footprint, steps)| Group::new(semantics, footprint, steps)).collect()
}

/// The place of each component in a depth-first search from one with the fewest neighbours.
fn depth_first_numbers<'a>(footprints: impl Iterator<Item = &'a Vec<usize>>, components: usize) -> Vec<Option<usize>> {
    let mut neighbours = vec![Vec::new(); components];
    for (&a, &b) in footprints.flat_map(|footprint| footprint.iter().tuple_combinations()) {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let mut pending = (0..components).sorted_by_key(|&component| neighbours[component].len()).rev().collect_vec();
    let mut numbers = vec![None; components];
    let mut visited = 0;
    while let Some(component) = pending.pop() {
        if numbers[component].is_none() {
            numbers[component] = Some(visited);
            visited += 1;
            pending.extend(neighbours[component].iter().rev());
        }
    }
    numbers
}
