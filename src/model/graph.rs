//! The graph that the transitions make of an automaton's locations.

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::{Automaton, Model};
use crate::logic::{Op, Term};

impl Automaton {
    /// The formula that says that it is in one of these locations.
    pub fn is_among(&self, locations: &[usize]) -> Term {
        Term::any(locations.iter().map(|&location| self.locations[location].occupied.clone()))
    }
}

impl Model {
    /// The source and the target of each edge of `automaton`, and of each move that an assignment to `q` may make.
    pub fn arrows(&self, automaton: usize) -> impl Iterator<Item = (usize, usize)> {
        let variable = &self.variables[self.automata[automaton].location];
        let arrows = self.transitions.iter().flat_map(move |transition| {
            let edges = transition.edges.iter().filter(|edge| edge.automaton == automaton && edge.target.is_some());
            let updates = transition.updates.iter().filter(|update| update.variable == variable.id);
            let mut arrows = Vec::new();
            if updates.clone().count() == edges.clone().count() {
                arrows.extend(edges.flat_map(|edge| edge.sources.iter().copied().cartesian_product(edge.target)));
                return arrows;
            }
            let locations = 0..self.automata[automaton].locations.len();
            for (update, source) in updates.cartesian_product(locations.clone()) {
                let place = variable.read(update.subscripts.iter().cloned());
                let from_there = |term: &Term| term.replace(&place, &Term::member(place.sort(), source));
                if !from_there(&transition.guard().and(&update.condition)).is_false() {
                    let value = from_there(&update.value);
                    let may_be = |&target: &usize| can_equal(&value, &Term::member(place.sort(), target));
                    arrows.extend(locations.clone().filter(may_be).map(|target| (source, target)));
                }
            }
            arrows
        });
        arrows.unique()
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

fn can_equal(value: &Term, member: &Term) -> bool {
    match value.op() {
        Op::Ite => value.args()[1..].iter().any(|branch| can_equal(branch, member)),
        _ => !value.equals(member).is_false(),
    }
}
