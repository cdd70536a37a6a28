//! What ties the instances together: the labels that several share, and urgent transitions.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::automata::{Draft, Edge};
use super::formulas::is_in;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Automaton, Transition};
use crate::front::syntax::expr::Expr;

/// For each label, the positions of the instances that declare it.
type Parties = FxHashMap<String, Vec<usize>>;

/// Finishes the automata. A label that only one of them has joins nothing, so its edges become plain transitions.
pub fn connect(mut drafts: Vec<Draft>) -> Imported<Vec<Automaton>> {
    let mut parties = Parties::default();
    for (position, draft) in drafts.iter().enumerate() {
        for label in &draft.alphabet {
            parties.entry(label.text.clone()).or_default().push(position);
        }
    }
    let growth = tree::Growth::default();
    for position in 0..drafts.len() {
        stop_at_urgent_edges(position, &mut drafts, &parties, &growth)?;
    }
    Ok(drafts.into_iter().map(|draft| automaton(draft, &parties)).collect())
}

/// Time stands still while the guard of an `asap` edge holds, and every other party to its label has such an edge.
fn stop_at_urgent_edges(
    position: usize,
    drafts: &mut [Draft],
    parties: &Parties,
    growth: &tree::Growth,
) -> Imported<()> {
    let mut stops: FxHashMap<String, Vec<Expr>> = FxHashMap::default();
    for edge in drafts[position].edges.iter().filter(|edge| edge.asap) {
        let Transition { label, sources, span, .. } = &edge.transition;
        let mut conditions = written_guards(edge).collect_vec();
        if let Some(label) = label {
            for &other in parties[&label.text].iter().filter(|&&other| other != position) {
                conditions.push(growth.admit(is_ready(&drafts[other], &label.text))?);
            }
        }
        stops.entry(sources[0].text.clone()).or_default().push(tree::all(conditions, span));
    }
    for location in &mut drafts[position].locations {
        location.stops = stops.remove(&location.name.text).unwrap_or_default();
    }
    Ok(())
}

/// The formula that says that `party` has an edge with `label` whose guard holds.
fn is_ready(party: &Draft, label: &str) -> Expr {
    let edges = party.edges.iter().filter(|edge| edge.transition.label.as_ref().is_some_and(|own| own.text == label));
    let enabled = edges.map(|edge| {
        let in_source = is_in(&party.name, &edge.transition.sources[0]);
        tree::all([in_source].into_iter().chain(written_guards(edge)), &edge.transition.span)
    });
    Expr::any(enabled, &party.name.span)
}

/// The conjuncts of the `<guard>` of `edge`, without those that its assignment has added.
fn written_guards(edge: &Edge) -> impl Iterator<Item = Expr> {
    edge.transition.guards[..edge.written_guards].iter().map(|guard| guard.formula.clone())
}

/// The automaton of `draft`, whose alphabet has only the labels that it shares.
fn automaton(draft: Draft, parties: &Parties) -> Automaton {
    let is_shared = |label: &str| parties[label].len() > 1;
    let mut transitions = draft.edges.into_iter().map(|edge| edge.transition).collect_vec();
    let uses = transitions.iter().filter_map(|transition| Some(transition.label.as_ref()?.text.clone())).counts();
    for transition in &mut transitions {
        // Runs still show such a label, where it tells the edge from all others.
        let unshared = transition.label.take_if(|label| !is_shared(&label.text));
        transition.name = unshared.filter(|label| uses[&label.text] == 1);
    }
    Automaton {
        labels: draft.alphabet.into_iter().filter(|label| is_shared(&label.text)).collect(),
        locations: draft.locations,
        transitions,
        ..tree::automaton(draft.name, None)
    }
}
