//! As much of a model as pictures need, in the user's own words.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::base::source::Place;
use crate::base::threads::on_deep_stack;
use crate::front::network::Network;
use crate::front::syntax::ast::{self, Urgency};
use crate::logic::Sort;
use crate::model::{self, Model, Role};

/// What `html` and `dot` draw of a network. The default draws no automaton.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub(crate) automata: Vec<Automaton>,
    /// The transitions that belong to no automaton.
    pub(crate) free: Vec<Edge>,
    pub(crate) variables: IndexMap<String, Shape>,
    /// The text of each property.
    pub(crate) formulas: IndexMap<String, String>,
}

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
    pub place: Place,
    /// Its flows, invariants and stops.
    pub lines: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub name: Option<String>,
    /// Each location that it leaves, with the one that it enters.
    pub ends: Vec<(usize, usize)>,
    pub guards: Vec<String>,
    pub effects: Vec<String>,
    /// What runs call the steps that it takes part in.
    pub steps: Vec<String>,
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

impl From<&Network> for Outline {
    fn from(Network { document, model, .. }: &Network) -> Self {
        let shape = |variable: &model::Variable| match variable.sort {
            _ if model.automata.iter().any(|automaton| automaton.location == variable.id) => Shape::Location,
            Sort::Index | Sort::Id => Shape::Pointer,
            Sort::Real | Sort::Int => Shape::Number,
            Sort::Enum { .. } => Shape::Member,
            Sort::Bool | Sort::Data(_) => Shape::Other,
        };
        let in_state = model.variables.iter().filter(|variable| variable.role == Role::State);
        on_deep_stack(|| Self {
            automata: document.automata.iter().enumerate().map(|(k, written)| automaton(model, k, written)).collect(),
            free: document.transitions.iter().map(|written| edge(written, Vec::new(), vec![written.title()])).collect(),
            variables: in_state.map(|variable| (variable.name.clone(), shape(variable))).collect(),
            formulas: document.properties.iter().map(|p| (p.name.text.clone(), p.formula.to_string())).collect(),
        })
    }
}

fn automaton(model: &Model, position: usize, written: &ast::Automaton) -> Automaton {
    let typed = &model.automata[position];
    let uses = model.transitions.iter().flat_map(|step| step.edges.iter().map(move |edge| (edge, &step.name)));
    let uses = uses.filter(|(edge, _)| edge.automaton == position);
    let steps = uses.map(|(edge, name)| ((edge.span.range(), edge.title.clone()), name.clone())).into_group_map();
    let numbers: IndexMap<&str, usize> =
        typed.locations.iter().map(|location| location.name.as_str()).zip(0..).collect();
    let edges = written.transitions.iter().map(|transition| {
        let ends = transition.sources.iter().map(|source| {
            let target = transition.target.as_ref().unwrap_or(source);
            (numbers[source.text.as_str()], numbers[target.text.as_str()])
        });
        let steps = steps.get(&(transition.span.range(), transition.title())).cloned().unwrap_or_default();
        edge(transition, ends.collect(), steps)
    });
    Automaton {
        name: typed.name.clone(),
        replicated: typed.replicated,
        variable: model.variables[typed.location].name.clone(),
        locations: written.locations.iter().map(location).collect(),
        edges: edges.collect(),
    }
}

fn location(written: &ast::Location) -> Location {
    let urgency = match written.urgency {
        Urgency::Ordinary => None,
        Urgency::Urgent => Some("urgent".to_owned()),
        Urgency::Committed => Some("committed".to_owned()),
    };
    let lines = (urgency.into_iter().chain(written.flows.iter().map(ToString::to_string)))
        .chain(written.invariants.iter().map(ToString::to_string))
        .chain(written.stops.iter().map(|stop| format!("stop {stop}")));
    Location {
        name: written.name.text.clone(),
        initial: written.initial,
        place: written.name.span.place(),
        lines: lines.collect(),
    }
}

fn edge(written: &ast::Transition, ends: Vec<(usize, usize)>, steps: Vec<String>) -> Edge {
    let guards = written.guards.iter().flat_map(|guard| guard.formula.conjuncts());
    let label = written.label.iter().map(|label| format!("sync {label}"));
    let partners = written.sync.iter().map(ToString::to_string).chain(label);
    let effects = partners.chain(written.updates.iter().map(ToString::to_string));
    Edge {
        name: written.name.as_ref().map(|name| name.text.clone()),
        ends,
        guards: guards.map(|guard| format!("when {guard}")).collect(),
        effects: effects.collect(),
        steps,
    }
}
