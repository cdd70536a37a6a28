//! Entry by path: lemmas for the locations that have no assertion and lead to one that has.
//!
//! They are only proposed here. The engines prove them like any other lemma, interference included.

mod image;

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::front::network::Network;
use crate::kernel::semantics::Semantics;
use crate::logic::Term;
use crate::model::Model;
use image::Stretch;

/// The lemmas for the stretches of every automaton, each with the name of a location that it is about.
pub fn path_lemmas(network: &Network, budget: &Budget) -> Result<Vec<(String, Term)>, GaveUp> {
    let model = &*network.model;
    let mut known = Vec::new();
    let mut annotated = vec![Vec::new(); model.automata.len()];
    for (written, property) in network.document.properties.iter().zip(&model.properties) {
        if let Some(Ok((automaton, locations))) = written.region().map(|region| region.resolve(model)) {
            annotated[automaton].extend(locations);
            known.push(property.formula.clone());
        }
    }
    let semantics = &Semantics::new(model);
    let mut lemmas = Vec::new();
    for (position, automaton) in model.automata.iter().enumerate() {
        for locations in on_paths(model, position, &annotated[position]) {
            let stretch = Stretch { semantics, automaton, locations: &locations, known: &known, budget };
            let lemma = match stretch.lemma() {
                Err(GaveUp::TooLarge | GaveUp::Undecided) => continue,
                lemma => lemma?,
            };
            if !lemma.is_true() {
                known.push(lemma.clone());
                lemmas.push((automaton.locations[locations[0]].name.clone(), lemma));
            }
        }
    }
    Ok(lemmas)
}

/// The components of the other locations that lead to an `annotated` one, each after those that lead to it.
fn on_paths(model: &Model, automaton: usize, annotated: &[usize]) -> Vec<Vec<usize>> {
    let arrows = model.arrows(automaton).collect_vec();
    let mut wanted = annotated.to_vec();
    let mut stretches = Vec::new();
    // A component comes after those that it leads to, so one pass finds them all.
    for component in model.components(automaton, |location| !annotated.contains(&location)) {
        if arrows.iter().any(|(source, target)| component.contains(source) && wanted.contains(target)) {
            wanted.extend(&component);
            stretches.push(component);
        }
    }
    stretches.reverse();
    stretches
}
