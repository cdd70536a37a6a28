//! Sets of locations that are worth counting, in an automaton that has too many to count one by one.
//!
//! A step that changes no integer must keep a linear equation among counts and integers true, so its source and its
//! target have one weight there, as in a place invariant of a Petri net. Such locations are counted together.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::logic::{Sort, Term};
use crate::model::{Model, Transition};

/// With up to this many locations, each is counted.
const FEW_LOCATIONS: usize = 12;

/// Formulas that split the values of `cell`, an enum, into sets. The first member's is left out, as its count is N less
/// the others.
pub fn sets_to_count(model: &Model, cell: &Term) -> Vec<Term> {
    let Sort::Enum { size, .. } = cell.sort() else { return Vec::new() };
    let size = size as usize;
    let variable = cell.as_symbol().map(|symbol| symbol.id as usize);
    let automaton = model.automata.iter().position(|automaton| Some(automaton.location) == variable);
    let mut stretches = UnionFind::new(size);
    if let Some(automaton) = automaton.filter(|_| size > FEW_LOCATIONS) {
        let edges = model.transitions.iter().filter(|it| is_neutral(model, it)).flat_map(|it| &it.edges);
        for edge in edges.filter(|edge| edge.automaton == automaton) {
            for (&source, target) in edge.sources.iter().cartesian_product(edge.target) {
                stretches.union(source, target);
            }
        }
    }
    let is_among =
        |members: Vec<usize>| Term::any(members.into_iter().map(|k| cell.equals(&Term::member(cell.sort(), k))));
    let describe = |stretch: usize| {
        let (inside, outside): (Vec<usize>, Vec<usize>) = (0..size).partition(|&k| stretches.find(k) == stretch);
        // Each test splits the regions of the all-N query.
        if inside.len() <= outside.len() { is_among(inside) } else { is_among(outside).not() }
    };
    (0..size).map(|member| stretches.find(member)).unique().skip(1).map(describe).collect()
}

/// Whether it moves one party, and nothing else that is counted.
fn is_neutral(model: &Model, transition: &Transition) -> bool {
    let sorts = transition.updates.iter().map(|update| model.variables[update.variable].sort);
    sorts.filter(|sort| *sort != Sort::Real).count() == 1
}
