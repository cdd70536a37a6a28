//! As much of a model as pictures need, in the user's own words.

mod grammar;
mod network;

use indexmap::IndexMap;

use crate::base::source::Place;

/// What `html` and `dot` draw of a network. The default draws no automaton.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub(crate) automata: Vec<Automaton>,
    /// The transitions that belong to no automaton.
    pub(crate) free: Vec<Edge>,
    pub(crate) variables: IndexMap<String, Shape>,
    /// The text of each property.
    pub(crate) formulas: IndexMap<String, String>,
    /// The constants that have a value, as in `A = 5`.
    pub(crate) constants: Vec<String>,
    /// What is assumed of N and of the constants.
    pub(crate) assumptions: Vec<String>,
}

/// An automaton of a network, or a term of a grammar.
#[derive(Clone, Debug)]
pub(crate) struct Automaton {
    pub name: String,
    pub replicated: bool,
    /// The variable that holds its location.
    pub variable: String,
    pub locations: Vec<Location>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub name: String,
    pub initial: bool,
    /// The states of a grammar's terms have none.
    pub place: Option<Place>,
    /// Its flows, invariants and stops.
    pub lines: Vec<String>,
}

/// A transition as it is written.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub name: Option<String>,
    /// Each location that it leaves, with the one that it enters.
    pub ends: Vec<(usize, usize)>,
    pub guards: Vec<String>,
    pub effects: Vec<String>,
    /// What runs call the steps that it may take part in.
    pub steps: Vec<String>,
    pub part: Part,
}

/// Who takes an edge in one of its steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// The first mover, or the automaton that exists once.
    Leads,
    /// The partner in a handshake.
    Receives,
    /// Whoever can receive a broadcast, which may be nobody.
    Listens,
    /// The parties that a step on a label lists with this title.
    Labelled { title: String },
    /// In a grammar, the mover that fires the label which names the edge.
    Fires,
}

/// How a variable is best shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Location,
    Pointer,
    Number,
    Member,
    Other,
}
