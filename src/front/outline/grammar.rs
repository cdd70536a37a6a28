//! The outline of a `.gram` file: the terms of the grammars that it asks about.

use super::{Automaton, Edge, Location, Outline, Part, Shape};
use crate::front::gram::Declarations;
use crate::model::family::{self, Query};

impl Outline {
    pub(crate) fn of_grammars(Declarations { terms, grammars, queries, .. }: &Declarations) -> Self {
        let is_asked_about = |&term: &usize| queries.iter().any(|query| grammars[query.grammar].uses(term));
        let formula = |query: &Query| format!("with {}: safety EF ({})", grammars[query.grammar].name, query.text);
        Self {
            automata: (0..terms.len()).filter(is_asked_about).map(|term| automaton(&terms[term])).collect(),
            variables: terms.iter().map(|term| (term.name.clone(), Shape::Location)).collect(),
            formulas: queries.iter().map(|query| (query.name.clone(), formula(query))).collect(),
            ..Self::default()
        }
    }
}

fn automaton(term: &family::Automaton) -> Automaton {
    let locations = term.states.iter().enumerate().map(|(state, name)| Location {
        name: name.clone(),
        initial: state == term.start,
        place: None,
        lines: Vec::new(),
    });
    let edges = term.labels.iter().zip(&term.edges).map(|(label, ends)| Edge {
        name: Some(label.clone()),
        ends: ends.clone(),
        guards: Vec::new(),
        effects: Vec::new(),
        steps: Vec::new(),
        part: Part::Fires,
    });
    Automaton {
        name: term.name.clone(),
        replicated: true,
        // A run calls the state of a process by its term, as in `fork[4]`.
        variable: term.name.clone(),
        locations: locations.collect(),
        edges: edges.collect(),
    }
}
