//! The locations and the transitions of one instance.

use rustc_hash::{FxHashMap, FxHashSet};

use super::formulas::conjuncts;
use super::instances::{Instance, Meaning, System, one_of};
use super::{assignments, flows};
use crate::front::import::text::Text;
use crate::front::import::xml::Element;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Location, Transition, Urgency};
use crate::front::syntax::expr::Name;

/// Children that only place something in a drawing.
const DRAWING: [&str; 5] = ["note", "labelposition", "middlepoint", "waypoints", "waypoint"];

/// An instance as an automaton, but for what depends on the other instances.
pub struct Draft {
    pub name: Name,
    pub alphabet: Vec<Name>,
    pub locations: Vec<Location>,
    /// For each location in which time can pass, the variables that its flow primes.
    pub governed: Vec<FxHashSet<String>>,
    pub edges: Vec<Edge>,
}

/// A `<transition>` of one instance.
pub struct Edge {
    /// It has the edge's label, even if no other instance has.
    pub transition: Transition,
    /// How many of the transition's guards are the written guard. The rest come from the assignment.
    pub written_guards: usize,
    /// It is urgent: time stands still while it can be taken.
    pub asap: bool,
}

/// Translates a base component. Every location is initial, until the configuration says otherwise.
pub fn draft(instance: &Instance, system: &System) -> Imported<Draft> {
    let mut draft = Draft {
        name: instance.name.clone(),
        alphabet: alphabet(instance),
        locations: Vec::new(),
        governed: Vec::new(),
        edges: Vec::new(),
    };
    let mut names = FxHashMap::default();
    for element in instance.component.all("location") {
        let id = element.required_attribute("id")?.label()?;
        let name = match element.attribute("name") {
            Some(name) => name.label()?,
            None => id.clone(),
        };
        let name = tree::qualified("", &name)?;
        if names.insert(id.text.clone(), name.text.clone()).is_some() {
            return Err(id.span.error(format!("there is already a location with the id `{}`", id.text)));
        }
        add_location(&mut draft, name, element, instance, system)?;
    }
    if draft.locations.is_empty() {
        return Err(instance.component.span().error("this component has no location and no bind"));
    }
    refuse_priorities(instance.component)?;
    for element in instance.component.all("transition") {
        draft.edges.push(edge(element, &names, instance, system)?);
    }
    Ok(draft)
}

/// The labels that the instance declares. Two params may be mapped to the same one.
fn alphabet(instance: &Instance) -> Vec<Name> {
    let mut seen = FxHashSet::default();
    let mut labels = Vec::new();
    for param in instance.params.values() {
        if let Meaning::Label(label) = &param.meaning
            && seen.insert(label)
        {
            labels.push(Name::new(label, &param.name.span));
        }
    }
    labels
}

/// Adds a `<location>`, with its invariant and its flow.
fn add_location(draft: &mut Draft, name: Name, element: Element, instance: &Instance, system: &System) -> Imported<()> {
    element.allow_only(&[&["invariant", "flow"][..], &DRAWING].concat())?;
    let mut location = Location {
        name,
        initial: true,
        urgency: Urgency::Ordinary,
        invariants: conjuncts(text_of(element, "invariant")?.as_ref(), instance)?,
        stops: Vec::new(),
        flows: Vec::new(),
    };
    match flows::translate(text_of(element, "flow")?, instance, system)? {
        flows::Dynamics::TimeStops => location.urgency = Urgency::Urgent,
        flows::Dynamics::Rates { flows, governed } => {
            location.flows = flows;
            draft.governed.push(governed);
        }
    }
    draft.locations.push(location);
    Ok(())
}

/// Translates a `<transition>`. `names` has the name of each location by its id.
fn edge(element: Element, names: &FxHashMap<String, String>, instance: &Instance, system: &System) -> Imported<Edge> {
    element.allow_only(&[&["label", "guard", "assignment"][..], &DRAWING].concat())?;
    one_of(element, "timedriven", &["false"])?;
    let location = |attribute: &str| {
        let id = element.required_attribute(attribute)?.word();
        match names.get(&id.text) {
            Some(name) => Ok(Name::new(name, &id.span)),
            None => Err(id.span.error(format!("this component has no location with the id `{}`", id.text))),
        }
    };
    let mut transition = Transition::empty(&element.span());
    transition.sources = vec![location("source")?];
    transition.target = Some(location("target")?);
    if let Some(text) = text_of(element, "label")? {
        let written = text.word();
        let Meaning::Label(label) = instance.meaning(&written)? else {
            return Err(written.span.error(format!("`{}` is not a label", written.text)));
        };
        transition.label = Some(Name::new(label, &written.span));
    }
    let guards = conjuncts(text_of(element, "guard")?.as_ref(), instance)?;
    transition.guards = guards.into_iter().map(Into::into).collect();
    let written_guards = transition.guards.len();
    if let Some(text) = text_of(element, "assignment")? {
        assignments::add(&text, instance, system, &mut transition)?;
    }
    let asap = one_of(element, "asap", &["false", "true"])? == "true";
    Ok(Edge { transition, written_guards, asap })
}

/// Editors write one priority on every transition, which means nothing. Different ones would rule some steps out.
fn refuse_priorities(component: Element) -> Imported<()> {
    let mut priorities = component.all("transition").filter_map(|edge| Some(edge.attribute("priority")?.word()));
    let Some(first) = priorities.next() else { return Ok(()) };
    match priorities.find(|other| other.text != first.text) {
        Some(other) => Err(other.span.error("transitions with different priorities are not supported")),
        None => Ok(()),
    }
}

/// The text of the child `tag`, unless that is missing or blank.
fn text_of(parent: Element, tag: &str) -> Imported<Option<Text>> {
    let Some(child) = parent.optional(tag)? else { return Ok(None) };
    child.allow_only(&[])?;
    Ok(child.text())
}
