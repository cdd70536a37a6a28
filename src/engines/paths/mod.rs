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

/// Each with the name of a location that it is about.
pub fn path_lemmas(network: &Network, budget: &Budget) -> Result<Vec<(String, Term)>, GaveUp> {
    let (model, mut known) = (&*network.model, Vec::new());
    let mut annotated = vec![Vec::new(); model.automata.len()];
    for (written, property) in network.document.properties.iter().zip(&model.properties) {
        if let Some(Ok((automaton, locations))) = written.region().map(|region| region.resolve(model)) {
            annotated[automaton].extend(locations);
            known.push(property.formula.clone());
        }
    }
    let (semantics, mut lemmas) = (&Semantics::new(model), Vec::new());
    for (position, automaton) in model.automata.iter().enumerate() {
        for locations in on_paths(model, position, &annotated[position]) {
            let lemma = match (Stretch { semantics, automaton, locations: &locations, known: &known, budget }).lemma() {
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
    let (arrows, mut wanted) = (model.arrows(automaton).collect_vec(), annotated.to_vec());
    let mut components = model.components(automaton, |location| !annotated.contains(&location));
    components.retain(|component| {
        let leads_on = arrows.iter().any(|(source, target)| component.contains(source) && wanted.contains(target));
        wanted.extend(component.iter().filter(|_| leads_on));
        leads_on
    });
    components.reverse();
    components
}
