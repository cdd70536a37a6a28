//! A drawing of the instance of a grammar on which a run takes place.

use std::f64::consts::TAU;

use indexmap::IndexMap;
use itertools::Itertools;
use minijinja::{Value, context};

use crate::base::template::render;
use crate::interpreter::trace::{Action, Instance, Participant, Trace};

/// Upper estimates for the template's monospace font, in pixels.
const CHARACTER_WIDTH: f64 = 8.0;
const NODE_HEIGHT: f64 = 40.0;
const GAP: f64 = 28.0;

/// The run's processes in their last states, with a line for those that synchronise, as an `<svg>` element.
///
/// `None` unless the run belongs to a grammar.
pub(super) fn instance_svg(trace: &Trace) -> Option<String> {
    let instance = trace.instance.as_ref()?;
    let last = trace.states().pop()?;
    let longest = last.iter().flat_map(|(cell, state)| [cell, state]).map(|text| text.chars().count()).max()?;
    let circle = Circle::new(last.len(), CHARACTER_WIDTH * (longest + 2) as f64);
    let fired = trace.steps.iter().filter_map(|step| match &step.action {
        Action::Transition { movers, .. } => Some(movers.as_slice()),
        Action::Delay { .. } => None,
    });
    let fired = fired.unique().collect_vec();
    let nodes = last.iter().zip(1..).map(|((cell, state), process)| {
        let moved = fired.iter().any(|movers| movers.contains(&process));
        context! { cell, state, at => circle.centre(&[process]), moved }
    });
    let links = bundles(instance).into_iter().map(|(processes, rendezvous)| {
        let ends = processes.iter().map(|&process| circle.centre(&[process])).collect_vec();
        context! { ends, hub => circle.centre(&processes), fired => fired.contains(&processes.as_slice()), rendezvous }
    });
    let drawing = context! {
        grammar => instance.grammar,
        nodes => nodes.collect::<Value>(),
        links => links.collect::<Value>(),
        node => [circle.node_width, NODE_HEIGHT],
        size => [circle.node_width, NODE_HEIGHT].map(|extent| (2.0 * circle.radius + extent + GAP).ceil()),
    };
    Some(render(&[("instance", include_str!("instance.svg"))], drawing))
}

/// The rendezvous in words, for each set of processes that has any.
fn bundles(instance: &Instance) -> IndexMap<Vec<usize>, Vec<String>> {
    let mut bundles = IndexMap::<_, Vec<_>>::new();
    for ports in &instance.synchronisations {
        let port = |Participant { process, label }: &Participant| format!("{}.{label}", instance.cell(*process));
        let processes = ports.iter().map(|port| port.process).collect();
        bundles.entry(processes).or_default().push(ports.iter().map(port).join(" + "));
    }
    bundles
}

/// Processes stand clockwise in the order of the derivation, so the lines of a ring, a star or a tree seldom cross.
struct Circle {
    count: usize,
    radius: f64,
    node_width: f64,
}

impl Circle {
    fn new(count: usize, node_width: f64) -> Self {
        let spacing = node_width.hypot(NODE_HEIGHT) + GAP;
        let radius = if count < 2 { 0.0 } else { spacing / 2.0 / (TAU / 2.0 / count as f64).sin() };
        Self { count, radius, node_width }
    }

    /// The mean position of these processes, from the middle of the drawing.
    fn centre(&self, processes: &[usize]) -> [f64; 2] {
        let angles = processes.iter().map(|process| TAU * (process - 1) as f64 / self.count as f64);
        let x: f64 = angles.clone().map(f64::sin).sum();
        let y: f64 = angles.map(|angle| -angle.cos()).sum();
        [x, y].map(|sum| (self.radius * sum / processes.len() as f64).round())
    }
}
