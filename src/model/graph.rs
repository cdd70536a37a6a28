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
    /// The source and the target of each move that `automaton` may make, by an edge or by an assignment to `q`.
    pub fn arrows(&self, automaton: usize) -> impl Iterator<Item = (usize, usize)> {
        let variable = &self.variables[self.automata[automaton].location];
        let locations = 0..self.automata[automaton].locations.len();
        let member = |location| Term::member(variable.sort, location);
        let mut arrows = Vec::new();
        for transition in &self.transitions {
            for update in transition.updates.iter().filter(|update| update.variable == variable.id) {
                let place = variable.read(update.subscripts.iter().cloned());
                let happens = transition.guard().and(&update.condition);
                for source in locations.clone() {
                    if happens.replace(&place, &member(source)).is_false() {
                        continue;
                    }
                    let value = update.value.replace(&place, &member(source));
                    let targets = locations.clone().filter(|&target| can_equal(&value, &member(target)));
                    arrows.extend(targets.map(|target| (source, target)));
                }
            }
        }
        arrows.into_iter().unique()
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

/// Whether some branch of `value` is not plainly another member.
fn can_equal(value: &Term, member: &Term) -> bool {
    match value.op() {
        Op::Ite => value.args()[1..].iter().any(|branch| can_equal(branch, member)),
        _ => !value.equals(member).is_false(),
    }
}
