//! The parts of a model that its author expects to come into play.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::base::source::Span;
use crate::logic::Term;
use crate::model::{Conjunct, Edge, Model, NO_CONFLICT, Property, PropertyKind, Receiver, Role};

#[derive(Clone)]
pub struct Part {
    pub kind: Kind,
    /// Says that it never comes into play.
    pub complaint: String,
    pub span: Span,
    /// The position of the property that it is part of.
    pub goal: Option<usize>,
}

#[derive(Clone)]
pub enum Kind {
    Location {
        automaton: usize,
        location: usize,
    },
    /// A transition as it is written. On a channel it is part of several of the model's, one for each partner.
    Transition {
        taken_in: Vec<usize>,
        edge: Option<Edge>,
        /// An edge with a label is one of many in its step. This closed formula holds where the step may take it.
        enabled: Option<Term>,
    },
    /// A closed formula that should be true in some state.
    Condition(Term),
}

impl Part {
    /// Equal for the copies of one written part in the instances of a template. It is dead only if they all are.
    pub fn identity(&self) -> (Range<usize>, String) {
        // An importer may make several locations, with names of their own, of one label.
        let is_location = matches!(self.kind, Kind::Location { .. });
        (self.span.range(), if is_location { String::new() } else { self.complaint.clone() })
    }
}

pub fn parts(model: &Model) -> Vec<Part> {
    let mut parts = Vec::new();
    for (automaton, declared) in model.automata.iter().enumerate() {
        parts.extend(declared.locations.iter().enumerate().map(|(position, location)| Part {
            kind: Kind::Location { automaton, location: position },
            complaint: format!("location `{}` is never reached", location.name),
            span: location.span.clone(),
            goal: None,
        }));
    }
    parts.extend(transitions(model));
    parts.extend(receivers(model));
    for (goal, property) in model.properties.iter().enumerate() {
        let conjuncts = property.conjuncts.iter().filter(|_| property.kind == PropertyKind::Property);
        let conjuncts = conjuncts.filter(|conjunct| !is_of_conflicts(model, conjunct));
        let premises = conjuncts.flat_map(|conjunct| premises(goal, property, conjunct));
        parts.extend(premises.unique_by(|premise| premise.span.range()));
    }
    parts
}

/// Whether an importer has put it in, to say that a write does not conflict with another.
fn is_of_conflicts(model: &Model, conjunct: &Conjunct) -> bool {
    let added = model.properties.iter().filter(|property| property.name == NO_CONFLICT);
    added.flat_map(|property| &property.conjuncts).any(|other| other.formula == conjunct.formula)
}

/// An importer may make several transitions of one that is written, so they are told apart by their places.
fn transitions(model: &Model) -> Vec<Part> {
    let mut written: IndexMap<_, Part> = IndexMap::new();
    for (position, transition) in model.transitions.iter().enumerate() {
        let mut add = |title: &str, span: &Span, edge: Option<&Edge>| {
            let taken = edge.and_then(|edge| edge.taken.as_ref());
            let enabled = taken.map(|taken| in_some_way(model, &taken.and(&transition.guard())));
            let part = written.entry((span.range(), edge.map(|edge| edge.automaton))).or_insert_with(|| Part {
                kind: Kind::Transition { taken_in: Vec::new(), edge: edge.cloned(), enabled },
                complaint: format!("transition `{title}` is never taken"),
                span: span.clone(),
                goal: None,
            });
            if let Kind::Transition { taken_in, .. } = &mut part.kind {
                taken_in.push(position);
            }
        };
        if transition.edges.is_empty() {
            add(&transition.name, &transition.span, None);
        }
        for edge in &transition.edges {
            add(&edge.title, &edge.span, Some(edge));
        }
    }
    written.into_values().collect()
}

/// The receivers of broadcasts. The sender never waits for them, so a run does not show whether they take part.
fn receivers(model: &Model) -> Vec<Part> {
    let mut written: IndexMap<_, (&Receiver, Vec<Term>)> = IndexMap::new();
    for transition in &model.transitions {
        let movers = transition.movers.iter().map(|mover| Term::bound(mover.id)).collect_vec();
        for receiver in &transition.receivers {
            let enabled = Term::all([Term::distinct(&movers), transition.guard(), receiver.taken.clone()]);
            let (_, ways) = written.entry(receiver.span.range()).or_insert((receiver, Vec::new()));
            ways.push(in_some_way(model, &enabled));
        }
    }
    let part = |(receiver, ways): (&Receiver, Vec<Term>)| Part {
        kind: Kind::Condition(Term::any(ways)),
        complaint: format!("transition `{}` never receives a broadcast", receiver.title),
        span: receiver.span.clone(),
        goal: None,
    };
    written.into_values().map(part).collect()
}

/// A closed formula about the state that holds wherever `condition` does, for some processes and choices.
fn in_some_way(model: &Model, condition: &Term) -> Term {
    let is_choice = |part: &Term| {
        part.as_symbol().and_then(|read| model.variable(read)).is_some_and(|read| read.role == Role::Input)
    };
    // Without what it says of the step's choices, the condition is weaker, and never wrongly taken for false.
    condition.weakened_without(&is_choice).not().closed().not()
}

/// In `a and b implies false` the whole premise is what the property denies, so only `a` and `b` should each be true.
fn premises(goal: usize, property: &Property, conjunct: &Conjunct) -> Vec<Part> {
    let Some((first, last)) = conjunct.premises.first().zip(conjunct.premises.last()) else { return Vec::new() };
    let part = |formula: &Term, span: Span| Part {
        kind: Kind::Condition(formula.not().closed().not()),
        complaint: format!("`{}` holds only because its premise `{}` is never true", property.name, span.excerpt()),
        span,
        goal: Some(goal),
    };
    let whole = Term::all(conjunct.premises.iter().map(|premise| premise.formula.clone()));
    let is_denial = conjunct.formula == whole.not();
    match conjunct.premises.as_slice() {
        [_] if is_denial => Vec::new(),
        each if is_denial => each.iter().map(|fact| part(&fact.formula, fact.span.clone())).collect(),
        _ => vec![part(&whole, first.span.to(&last.span))],
    }
}
