//! The outline of a network.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Automaton, Edge, Location, Outline, Part, Shape};
use crate::base::threads::on_deep_stack;
use crate::front::network::Network;
use crate::front::syntax::ast::{self, Document, Urgency};
use crate::front::syntax::expr::Kind;
use crate::logic::Sort;
use crate::model::{self, IN_RANGE, LOOP_BOUND, Model, PropertyKind, Role};

impl From<&Network> for Outline {
    fn from(Network { document, model, .. }: &Network) -> Self {
        let in_state = model.variables.iter().filter(|variable| variable.role == Role::State);
        let free = |written: &ast::Transition| edge(document, written, Vec::new(), vec![written.title()]);
        on_deep_stack(|| Self {
            automata: (0..document.automata.len()).map(|position| automaton(document, model, position)).collect(),
            free: document.transitions.iter().map(free).collect(),
            variables: in_state.map(|variable| (variable.name.clone(), shape(model, variable))).collect(),
            formulas: formulas(document),
            constants: constants(document),
            assumptions: assumptions(document),
        })
    }
}

fn shape(model: &Model, variable: &model::Variable) -> Shape {
    match variable.sort {
        _ if model.automata.iter().any(|automaton| automaton.location == variable.id) => Shape::Location,
        Sort::Index | Sort::Id => Shape::Pointer,
        Sort::Real | Sort::Int => Shape::Number,
        Sort::Enum { .. } => Shape::Member,
        Sort::Bool | Sort::Data(_) => Shape::Other,
    }
}

fn formulas(document: &Document) -> IndexMap<String, String> {
    let mut formulas = IndexMap::new();
    for ast::Property { name, kind, formula } in &document.properties {
        // The name of an UPPAAL query has the place of its text, which its author knows better than our translation.
        let is_uppaal_query = document.breadth.is_some()
            && ![IN_RANGE, LOOP_BOUND].contains(&name.text.as_str())
            && matches!(name.span.source().format(), "xml" | "q");
        let text = match kind {
            _ if is_uppaal_query && matches!(formula.kind, Kind::Temporal(_)) => name.span.excerpt(),
            PropertyKind::Property if is_uppaal_query => format!("A[] {}", name.span.excerpt()),
            PropertyKind::Reachable if is_uppaal_query => format!("E<> {}", name.span.excerpt()),
            PropertyKind::Reachable => format!("reachable: {formula}"),
            PropertyKind::Property | PropertyKind::Lemma => formula.to_string(),
        };
        formulas.insert(name.text.clone(), text);
    }
    formulas
}

fn constants(document: &Document) -> Vec<String> {
    let mut constants = document.parameters.iter().filter_map(definition).collect_vec();
    for automaton in &document.automata {
        let own = automaton.constants.iter().filter_map(definition);
        constants.extend(own.map(|definition| format!("{}.{definition}", automaton.name)));
    }
    constants
}

/// As in `A = 5`. `None` if the constant is open.
fn definition(constant: &ast::Variable) -> Option<String> {
    let value = constant.value.as_ref()?;
    let written = value.span.text();
    // Whoever wrote `21.3` would not know it as `213/10`.
    let is_as_written = matches!(&value.kind, Kind::Number(number) if written.parse().ok().as_ref() == Some(number));
    Some(format!("{} = {}", constant.name, if is_as_written { written.to_owned() } else { value.to_string() }))
}

/// The assumptions, but for those by which an importer only repeats the value of a parameter.
fn assumptions(document: &Document) -> Vec<String> {
    let definitions: HashSet<_> = document.parameters.iter().filter_map(definition).collect();
    let assumptions = document.assumptions.iter().map(|assumption| assumption.formula.to_string());
    assumptions.filter(|assumption| !definitions.contains(assumption)).collect()
}

fn automaton(document: &Document, model: &Model, position: usize) -> Automaton {
    let written = &document.automata[position];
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
        edge(document, transition, ends.collect(), steps)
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
    let mut lines = match written.urgency {
        Urgency::Ordinary => Vec::new(),
        Urgency::Urgent => vec!["urgent".to_owned()],
        Urgency::Committed => vec!["committed".to_owned()],
    };
    lines.extend(written.flows.iter().map(ToString::to_string));
    lines.extend(written.invariants.iter().map(ToString::to_string));
    let stops = written.stops.iter().filter(|stop| !matches!(stop.kind, Kind::Truth(false)));
    lines.extend(stops.map(|stop| format!("stop {stop}")));
    Location {
        name: written.name.text.clone(),
        initial: written.initial,
        place: Some(written.name.span.place()),
        lines,
    }
}

fn edge(document: &Document, written: &ast::Transition, ends: Vec<(usize, usize)>, steps: Vec<String>) -> Edge {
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
        part: part(document, written),
    }
}

fn part(document: &Document, written: &ast::Transition) -> Part {
    let is_broadcast =
        |name: &str| document.channels.iter().any(|channel| channel.broadcast && channel.name.text == name);
    match &written.sync {
        _ if written.label.is_some() => Part::Labelled { title: written.title() },
        Some(sync) if !sync.sends && is_broadcast(&sync.channel.text) => Part::Listens,
        Some(sync) if !sync.sends => Part::Receives,
        _ => Part::Leads,
    }
}
