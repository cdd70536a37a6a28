//! Breadth-first search of the states of one instance.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::instances::{Port, Wiring};
use crate::base::budget::GaveUp;
use crate::base::meter::Meter;
use crate::interpreter::family::witness::choose_bad;
use crate::model::family::{Automaton, Query};

/// What the states of one instance may take.
const MOST_BYTES: usize = 128 << 20;
/// What a state takes apart from its cells.
const STATE_OVERHEAD: usize = 64;

/// The state of each process.
pub type State = Box<[u16]>;

/// A run from the start.
pub struct Run {
    pub initial: State,
    pub steps: Vec<Firing>,
}

/// One step of a run.
pub struct Firing {
    /// Who moves, and along which labels.
    pub ports: Vec<Port>,
    pub after: State,
}

/// How a state was first reached, by positions: from which state, and by which move.
#[derive(Clone, Copy, Default)]
struct Arrival {
    from: usize,
    by: usize,
}

/// The states in the order in which they were found, which is also the queue.
type Seen = IndexMap<State, Arrival, FxBuildHasher>;

/// A shortest run to a bad state, if there is one of at most `depth` steps.
pub fn shortest_run(
    terms: &[Automaton],
    wiring: &Wiring,
    query: &Query,
    depth: usize,
    meter: &mut Meter,
) -> Result<Option<Run>, GaveUp> {
    let automata = wiring.processes.iter().map(|&term| &terms[term]).collect_vec();
    let moves = moves(&automata, wiring, meter)?;
    let initial: State = automata.iter().map(|automaton| automaton.start as u16).collect();
    let mut seen = Seen::from_iter([(initial, Arrival::default())]);
    let mut next = 0;
    // The states before `level_end` are at most `level` steps from the start.
    let mut level = 0;
    let mut level_end = 1;
    while let Some(state) = seen.get_index(next).map(|(state, _)| state.clone()) {
        if next == level_end {
            level += 1;
            level_end = seen.len();
        }
        if choose_bad(query, &wiring.processes, &state, meter)?.is_some() {
            return Ok(Some(run_to(next, &seen, &moves)));
        }
        if level < depth {
            for (by, ports) in moves.iter().enumerate() {
                add_successors(&automata, &state, ports, Arrival { from: next, by }, &mut seen, meter)?;
            }
        }
        next += 1;
    }
    Ok(None)
}

/// The rendezvous of the instance, and then each label that fires alone.
fn moves(automata: &[&Automaton], wiring: &Wiring, meter: &mut Meter) -> Result<Vec<Vec<Port>>, GaveUp> {
    let internal: usize = automata.iter().map(|automaton| automaton.internal_labels().len()).sum();
    meter.spend(automata.len() + 4 * internal)?;
    if wiring.links.len() + internal > MOST_BYTES / STATE_OVERHEAD {
        return Err(GaveUp::TooLarge);
    }
    let mut moves = wiring.links.clone();
    for (process, automaton) in automata.iter().enumerate() {
        moves.extend(automaton.internal_labels().map(|label| vec![Port { process, label }]));
    }
    Ok(moves)
}

/// Adds the states that `ports` lead to from `state`: one for each choice of an edge for every port.
fn add_successors(
    automata: &[&Automaton],
    state: &State,
    ports: &[Port],
    arrival: Arrival,
    seen: &mut Seen,
    meter: &mut Meter,
) -> Result<(), GaveUp> {
    let edges = |port: &Port| automata[port.process].edges[port.label].iter();
    let targets = |port: &Port| {
        let current = usize::from(state[port.process]);
        edges(port).filter(move |(from, _)| *from == current).map(|(_, to)| *to as u16)
    };
    meter.spend(1 + edges(&ports[0]).len())?;
    if ports.iter().any(|port| targets(port).next().is_none()) {
        return Ok(());
    }
    for choice in ports.iter().map(targets).multi_cartesian_product() {
        meter.spend(32 + state.len() / 4)?;
        let mut after = state.clone();
        for (port, to) in ports.iter().zip(choice) {
            after[port.process] = to;
        }
        seen.entry(after).or_insert(arrival);
        if seen.len() * (STATE_OVERHEAD + 2 * state.len()) > MOST_BYTES {
            return Err(GaveUp::TooLarge);
        }
    }
    Ok(())
}

/// Follows the arrivals back from the state at position `last`.
fn run_to(mut last: usize, seen: &Seen, moves: &[Vec<Port>]) -> Run {
    let mut steps = Vec::new();
    loop {
        let (state, arrival) = seen.get_index(last).expect("a state comes after the one before it");
        if last == 0 {
            steps.reverse();
            return Run { initial: state.clone(), steps };
        }
        steps.push(Firing { ports: moves[arrival.by].clone(), after: state.clone() });
        last = arrival.from;
    }
}
