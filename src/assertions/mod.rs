//! Entry by path: lemmas for the locations that have no assertion and lead to one that has.
//!
//! They are only proposed here. The engines prove them like any other lemma, interference included.

mod image;

use std::time::Instant;

use itertools::Itertools;

use crate::budget::{Budget, GaveUp, on_deep_stack};
use crate::error::Error;
use crate::logic::Term;
use crate::model::{Model, PropertyKind};
use crate::network::Network;
use crate::outcome::{Outcome, Remark, Verdict};
use crate::semantics::Semantics;
use crate::source::Source;
use crate::syntax::ast::Property;
use crate::syntax::expr::{Expr, Name};
use crate::syntax::{parse_document, unparse};
use image::Stretch;

/// Runs `engine` on `network` with the lemmas for its paths. Those that it proves join the outcome's lemmas.
pub fn with_paths(
    network: &Network,
    budget: &Budget,
    engine: impl FnOnce(&Network) -> Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    let started = Instant::now();
    if network.document.properties.iter().all(|property| property.region().is_none()) {
        return engine(network);
    }
    let (extended, lemmas) = on_deep_stack(|| extend(network, budget))?;
    let mut outcome = engine(&extended)?;
    let computed = outcome.properties.split_off(network.model.properties.len());
    for (row, lemma) in computed.into_iter().zip(lemmas).rev() {
        match row.finding.verdict() {
            Verdict::Proved => outcome.lemmas.insert(0, lemma),
            _ => outcome
                .notes
                .push(Remark { text: format!("computed for a path, and not proved: {lemma}"), place: None }),
        }
    }
    Ok(Outcome { seconds: started.elapsed().as_secs_f64(), ..outcome })
}

/// The network with the lemmas, and the text of each.
fn extend(network: &Network, budget: &Budget) -> Result<(Network, Vec<String>), Error> {
    let lemmas = match path_lemmas(network, budget) {
        Err(GaveUp::Internal(fault)) => return Err(Error::Internal(fault)),
        // The engine finds the budget spent, and says so.
        lemmas => lemmas.unwrap_or_default(),
    };
    let (mut document, mut property_names) = ((*network.document).clone(), network.property_names.clone());
    let stated = document.properties.iter().map(|property| property.formula.to_string()).collect_vec();
    let formulas = lemmas.into_iter().map(|(location, lemma)| (location, unparse(&network.model, &lemma)));
    let write = |(location, formula): (String, Expr)| {
        let numbered = (2..).map(|k| format!("path_{location}_{k}"));
        let name = [format!("path_{location}")].into_iter().chain(numbered).find(|name| !property_names.contains(name));
        let name = name.expect("there are ever more names");
        property_names.push(name.clone());
        Property { name: Name::new(name, &formula.span), kind: PropertyKind::Lemma, formula }.to_string()
    };
    let text = formulas.filter(|(_, formula)| !stated.contains(&formula.to_string())).map(write).collect_vec();
    let read_back = parse_document(&Source::new("<path lemmas>", &text.join("\n"))).and_then(|read| {
        document.properties.extend(read.properties);
        Network::from_document(document)
    });
    Ok(read_back.map_or((network.clone(), Vec::new()), |extended| (Network { property_names, ..extended }, text)))
}

/// Each with the name of a location that it is about.
fn path_lemmas(network: &Network, budget: &Budget) -> Result<Vec<(String, Term)>, GaveUp> {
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
