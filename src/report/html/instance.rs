//! A drawing of the instance of a grammar on which a run takes place.

use std::f64::consts::TAU;

use indexmap::IndexMap;
use itertools::Itertools;
use minijinja::{Value, context};

use super::scene::{Party, Scene};
use super::when::When;
use super::words::width_of;
use crate::interpreter::trace::{Instance, Participant};

const NODE_HEIGHT: f64 = 40.0;
const PADDING: f64 = 16.0;
/// The least room between two nodes.
const GAP: f64 = 28.0;

/// The processes in their states, with a line for those that synchronise. `None` unless the run is a grammar's.
pub fn instance(scene: &Scene) -> Option<Value> {
    let instance = scene.instance?;
    let last = scene.last();
    let circle = Circle::new(scene.parties.len(), node_width(scene));
    let nodes = scene.parties.iter().zip(1..).map(|(party, id)| {
        let states = party.lead.iter().flat_map(|lead| scene.stays_of(lead)).map(|stay| {
            context! { when => When::during(&stay.states, last), name => stay.value, colour => scene.colour(stay.value) }
        });
        context! {
            name => party.name,
            at => circle.centre(&[id]),
            states => states.collect::<Value>(),
            moved => When::matching(last, |state| scene.movers(state).contains(&id)),
        }
    });
    let links = bundles(instance).into_iter().map(|(processes, rendezvous)| {
        context! {
            ends => processes.iter().map(|&process| circle.centre(&[process])).collect_vec(),
            hub => circle.centre(&processes),
            fired => When::matching(last, |state| scene.movers(state) == processes),
            rendezvous,
        }
    });
    Some(context! {
        grammar => instance.grammar,
        nodes => nodes.collect::<Value>(),
        links => links.collect::<Value>(),
        node_width => circle.node_width,
        node_height => NODE_HEIGHT,
        width => (2.0 * circle.radius + circle.node_width + GAP).ceil(),
        height => (2.0 * circle.radius + NODE_HEIGHT + GAP).ceil(),
    })
}

/// Enough for the name of any process, and for any state that one is ever in.
fn node_width(scene: &Scene) -> f64 {
    let widest = |party: &Party| {
        let states = party.lead.iter().flat_map(|lead| scene.stays_of(lead));
        states.map(|stay| width_of(stay.value)).fold(width_of(&party.name), f64::max)
    };
    scene.parties.iter().map(widest).fold(0.0, f64::max) + PADDING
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
