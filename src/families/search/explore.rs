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
    /// Who moves, and the state after.
    pub steps: Vec<(Vec<Port>, State)>,
}

/// A shortest run to a bad state, if there is one of at most `depth` steps.
pub fn shortest_run(
    terms: &[Automaton],
    wiring: &Wiring,
    query: &Query,
    depth: usize,
    meter: &mut Meter,
) -> Result<Option<Run>, GaveUp> {
    let automata = wiring.processes.iter().map(|&term| &terms[term]).collect_vec();
    meter.spend(automata.iter().map(|automaton| 1 + 4 * automaton.internal_labels().len()).sum())?;
    let alone = automata
        .iter()
        .enumerate()
        .flat_map(|(process, automaton)| automaton.internal_labels().map(move |label| vec![Port { process, label }]));
    let moves = wiring.links.iter().cloned().chain(alone.take(MOST_BYTES / STATE_OVERHEAD + 1)).collect_vec();
    if moves.len() > MOST_BYTES / STATE_OVERHEAD {
        return Err(GaveUp::TooLarge);
    }
    let initial: State = automata.iter().map(|automaton| automaton.start as u16).collect();
    // Each state, with the position of the state before it and of the move between them.
    let mut seen = IndexMap::<State, (usize, usize), FxBuildHasher>::from_iter([(initial, (0, 0))]);
    let (mut next, mut level, mut level_end) = (0, 0, 1);
    while let Some(state) = seen.get_index(next).map(|(state, _)| state.clone()) {
        if next == level_end {
            (level, level_end) = (level + 1, seen.len());
        }
        if choose_bad(query, &wiring.processes, &state, meter)?.is_some() {
            return Ok(Some(run_to(next, &seen, &moves)));
        }
        for (position, ports) in moves.iter().enumerate().filter(|_| level < depth) {
            let edges = |port: &Port| automata[port.process].edges[port.label].iter();
            let targets = |port: &Port| {
                let current = usize::from(state[port.process]);
                edges(port).filter(move |(from, _)| *from == current).map(|(_, to)| *to as u16)
            };
            meter.spend(1 + edges(&ports[0]).len())?;
            if ports.iter().any(|port| targets(port).next().is_none()) {
                continue;
            }
            for choice in ports.iter().map(targets).multi_cartesian_product() {
                meter.spend(32 + state.len() / 4)?;
                let mut after = state.clone();
                ports.iter().zip(choice).for_each(|(port, to)| after[port.process] = to);
                seen.entry(after).or_insert((next, position));
                if seen.len() * (STATE_OVERHEAD + 2 * state.len()) > MOST_BYTES {
                    return Err(GaveUp::TooLarge);
                }
            }
        }
        next += 1;
    }
    Ok(None)
}

fn run_to(mut last: usize, seen: &IndexMap<State, (usize, usize), FxBuildHasher>, moves: &[Vec<Port>]) -> Run {
    let mut steps = Vec::new();
    loop {
        let (state, &(before, taken)) = seen.get_index(last).expect("a state comes after the one before it");
        if last == 0 {
            steps.reverse();
            return Run { initial: state.clone(), steps };
        }
        steps.push((moves[taken].clone(), state.clone()));
        last = before;
    }
}
