//! Search for a violation in the concrete instances, smallest first.

mod explore;
mod instances;

use itertools::Itertools;

use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::interpreter::trace::{Action, Instance, Participant, Step, Trace, Values};
use crate::model::family::{Query, System};
use explore::{Firing, Run};
use instances::{Derived, Instances, Port, Wiring};

/// How much of the family has been searched to the end without finding a violation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cleared {
    /// Every instance with at most this many processes.
    pub size: usize,
    /// How many instances those are.
    pub instances: usize,
}

/// How far a search goes.
#[derive(Clone, Copy)]
pub struct Reach {
    /// The most processes.
    pub max_n: usize,
    /// The most steps.
    pub depth: usize,
}

/// A shortest violating run, among the smallest instances that have one. It skips what is `cleared`, and adds to that.
pub fn search(
    system: System,
    query: &Query,
    reach: Reach,
    meter: &mut Meter,
    cleared: &mut Cleared,
) -> Result<Option<Trace>, GaveUp> {
    let mut instances = Instances::new(system);
    for size in 1..=reach.max_n {
        let derived = instances.grow(meter)?;
        if size <= cleared.size {
            continue;
        }
        if let Some(trace) = shortest_among(system, derived, query, reach.depth, meter)? {
            return Ok(Some(trace));
        }
        *cleared = Cleared { size, instances: cleared.instances + derived.len() };
    }
    Ok(None)
}

/// The shortest violating run of any of `instances`. If the work runs out, one that has been found will do.
fn shortest_among(
    system: System,
    instances: &Derived,
    query: &Query,
    mut depth: usize,
    meter: &mut Meter,
) -> Result<Option<Trace>, GaveUp> {
    let mut shortest = None;
    for (wiring, derivation) in instances {
        let run = match explore::shortest_run(system.terms, wiring, query, depth, meter) {
            Ok(Some(run)) => run,
            Ok(None) => continue,
            Err(_) if shortest.is_some() => break,
            Err(stop) => return Err(stop),
        };
        shortest = Some(trace(system, wiring, derivation, &run));
        if run.steps.is_empty() {
            break;
        }
        depth = run.steps.len() - 1;
    }
    Ok(shortest)
}

/// Puts a run into the user's names.
fn trace(system: System, wiring: &Wiring, derivation: &[usize], run: &Run) -> Trace {
    let term = |process: usize| &system.terms[wiring.processes[process]];
    let participants = |ports: &Vec<Port>| {
        let named = |port: &Port| Participant {
            process: port.process + 1,
            label: term(port.process).labels[port.label].clone(),
        };
        ports.iter().map(named).collect_vec()
    };
    let instance = Instance {
        grammar: system.grammar.name.clone(),
        derivation: derivation.iter().map(|&rule| system.grammar.rules[rule].name.clone()).collect(),
        processes: (0..wiring.processes.len()).map(|process| term(process).name.clone()).collect(),
        synchronisations: wiring.links.iter().map(participants).collect(),
    };
    let cell = |process: usize, state: &[u16]| {
        (instance.cell(process + 1), term(process).states[usize::from(state[process])].clone())
    };
    let mut steps = Vec::new();
    let mut before = &run.initial;
    for Firing { ports, after } in &run.steps {
        let moving = participants(ports);
        let changed = ports.iter().map(|port| port.process).filter(|&process| before[process] != after[process]);
        steps.push(Step {
            waypoints: Default::default(),
            kinds: Vec::new(),
            edges: Vec::new(),
            action: Action::Transition {
                transition: moving.iter().map(|participant| &participant.label).join("+"),
                movers: moving.iter().map(|participant| participant.process).collect(),
                choices: Values::new(),
            },
            changes: changed.map(|process| cell(process, after)).collect(),
            through_none: Values::new(),
        });
        before = after;
    }
    Trace {
        has_processes: true,
        n: wiring.processes.len(),
        sizes: Default::default(),
        length: run.steps.len(),
        parameters: Values::new(),
        initial: (0..wiring.processes.len()).map(|process| cell(process, &run.initial)).collect(),
        through_none: Values::new(),
        steps,
        ending: None,
        instance: Some(instance),
    }
}
