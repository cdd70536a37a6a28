//! The graph that the written edges make of an automaton's locations.

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::{Automaton, Model};
use crate::logic::Term;

impl Automaton {
    /// The formula that says that it is in one of these locations.
    pub fn is_among(&self, locations: &[usize]) -> Term {
        Term::any(locations.iter().map(|&location| self.locations[location].occupied.clone()))
    }
}

impl Model {
    /// The source and the target of each edge of `automaton`.
    pub fn arrows(&self, automaton: usize) -> impl Iterator<Item = (usize, usize)> {
        let edges = self.transitions.iter().flat_map(|transition| &transition.edges);
        let own = edges.filter(move |edge| edge.automaton == automaton);
        own.flat_map(|edge| edge.sources.iter().copied().cartesian_product(edge.target)).unique()
    }

    /// The strongly connected components of the locations that are `kept`. Each comes before those that lead to it.
    pub fn components(&self, automaton: usize, kept: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let arrows = self.arrows(automaton).filter(|&(source, target)| kept(source) && kept(target));
        let mut graph = DiGraphMap::<usize, ()>::from_edges(arrows);
        for location in (0..self.automata[automaton].locations.len()).filter(|&location| kept(location)) {
            graph.add_node(location);
        }
        kosaraju_scc(&graph).into_iter().map(|component| component.into_iter().sorted().collect()).collect()
    }
}
