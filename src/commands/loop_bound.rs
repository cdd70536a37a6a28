//! An importer blocks the step in which a loop goes round too often, and adds `loop-bound`, which says that none does.

use crate::front::network::Network;
use crate::model::{Goal, IN_RANGE, LOOP_BOUND};
use crate::outcome::{Cause, Finding, Outcome, PropertyOutcome, Verdict};

/// Takes back all that rests on `loop-bound`, as far as that has not been shown.
pub fn heed_loop_bound(network: &Network, outcome: &mut Outcome) {
    let has_cut_loops = network.properties().any(|(name, _)| name == LOOP_BOUND);
    if !has_cut_loops || outcome.verdict(LOOP_BOUND) == Some(Verdict::Proved) {
        return;
    }
    // No loop is cut short within so many steps.
    let uncut = outcome.properties.iter().find(|entry| entry.name == LOOP_BOUND).and_then(steps_searched);
    for entry in outcome.properties.iter_mut().filter(|entry| entry.name != LOOP_BOUND) {
        let steps = entry.finding.trace().map(|trace| trace.length).or(steps_searched(entry));
        let is_within_uncut = steps.is_some() && steps <= uncut;
        if !is_within_uncut && !entry.finding.is_skipped() && !is_run_despite_cuts(network, entry) {
            entry.finding = Finding::Unknown { reason: Box::new(Cause::LoopCutShort.into()) };
        }
    }
}

/// Of a property with no verdict, the length up to which no run breaks it, if there is just one size to search.
fn steps_searched(entry: &PropertyOutcome) -> Option<usize> {
    let Finding::Unknown { reason } = &entry.finding else { return None };
    let [only] = reason.established.searched[..] else { return None };
    Some(only.steps)
}

/// A blocked step may make a deadlock, or let a step of lower priority go, and the values that it would go on with may
/// be out of range. It spoils no other run.
fn is_run_despite_cuts(network: &Network, entry: &PropertyOutcome) -> bool {
    let edges = network.document.automata.iter().flat_map(|automaton| &automaton.transitions);
    let has_priorities = edges.chain(&network.document.transitions).any(|edge| edge.priority > 0);
    let own = network.model.properties.iter().find(|property| property.name == entry.name);
    let is_about_states = own.is_some_and(|property| matches!(property.goal, Goal::Invariant));
    entry.finding.trace().is_some() && is_about_states && !has_priorities && entry.name != IN_RANGE
}
