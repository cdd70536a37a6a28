//! Search for a violation in the concrete instances, smallest first.

mod explore;
mod instances;

use itertools::Itertools;

use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::interpreter::trace::{Action, Instance, Participant, Step, Trace, Values};
use crate::model::family::{Query, System};
use explore::Run;
use instances::{Instances, Port, Wiring};

/// How much of the family has been searched to the end without finding a violation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cleared {
    /// Every instance with at most this many processes.
    pub size: usize,
    /// How many instances those are.
    pub instances: usize,
}

/// A shortest violating run of at most `depth` steps, among the smallest instances that have one.
pub fn search(
    system: System,
    query: &Query,
    (max_n, depth): (usize, usize),
    meter: &mut Meter,
    cleared: &mut Cleared,
) -> Result<Option<Trace>, GaveUp> {
    let mut instances = Instances::new(system);
    for size in 1..=max_n {
        let derived = instances.grow(meter)?;
        if size <= cleared.size {
            continue;
        }
        let (mut shortest, mut depth) = (None, depth);
        for (wiring, derivation) in derived {
            match explore::shortest_run(system.terms, wiring, query, depth, meter) {
                Ok(Some(run)) if run.steps.is_empty() => return Ok(Some(trace(system, wiring, derivation, &run))),
                Ok(Some(run)) => {
                    (shortest, depth) = (Some(trace(system, wiring, derivation, &run)), run.steps.len() - 1)
                }
                Ok(None) => {}
                Err(stop) => return shortest.map(Some).ok_or(stop),
            }
        }
        if shortest.is_some() {
            return Ok(shortest);
        }
        *cleared = Cleared { size, instances: cleared.instances + derived.len() };
    }
    Ok(None)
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
    let befores = [&run.initial].into_iter().chain(run.steps.iter().map(|(_, after)| after));
    let steps = run.steps.iter().zip(befores).map(|((ports, after), before)| {
        let moving = participants(ports);
        let changed = ports.iter().map(|port| port.process).filter(|&process| before[process] != after[process]);
        Step {
            edges: Vec::new(),
            action: Action::Transition {
                transition: moving.iter().map(|participant| &participant.label).join("+"),
                movers: moving.iter().map(|participant| participant.process).collect(),
                choices: Values::new(),
            },
            changes: changed.map(|process| cell(process, after)).collect(),
            through_none: Values::new(),
        }
    });
    Trace {
        has_processes: true,
        n: wiring.processes.len(),
        length: run.steps.len(),
        parameters: Values::new(),
        initial: (0..wiring.processes.len()).map(|process| cell(process, &run.initial)).collect(),
        through_none: Values::new(),
        steps: steps.collect(),
        instance: Some(instance),
    }
}
