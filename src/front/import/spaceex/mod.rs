//! SpaceEx: a network of components in XML, with the initial and the forbidden states in a `.cfg` file.
//!
//! Each instance of a base component becomes an automaton that exists once. Each variable becomes a global, under the
//! dotted name that the configuration has for it.

mod assignments;
mod automata;
mod configuration;
mod flows;
mod formulas;
mod instances;
mod labels;
mod maps;
mod names;
mod scanner;
mod states;
mod variables;

use std::sync::Arc;

use super::Imported;
use super::xml::{self, Element};
use crate::base::source::{InputError, Source};
use crate::front::syntax::ast::Document;
use configuration::Configuration;
pub use configuration::beside as configuration_beside;
use instances::System;
use names::Names;

/// The root element of the format.
pub const ROOT: &str = "sspaceex";

/// Translates a model. Its configuration is the one of `given`, or else the file beside it.
pub fn import(root: Element, given: &[Arc<Source>], with_property: bool) -> Imported<Document> {
    let configuration = Configuration::of(root.span().source(), given)?;
    let system = System::instantiate(root, &configuration)?;
    let mut drafts = Vec::new();
    for instance in &system.instances {
        // A bad map is the likely cause of an error in the component that it binds.
        drafts.push(automata::draft(instance, &system).map_err(|error| system.bad_map.clone().unwrap_or(error))?);
    }

    let names = Names::new(&system, &drafts);
    let initially = formulas::conjuncts(configuration.initially.as_ref(), &names)?;
    let forbidden = match &configuration.forbidden {
        Some(text) if with_property => formulas::parse(text, &names)?,
        _ => None,
    };
    if let Some(error) = system.bad_map {
        return Err(error);
    }

    let mut document = Document { notes: configuration.notes, ..Document::default() };
    assignments::drop_identities(&mut drafts);
    variables::declare(&system, &drafts, &mut document);
    document.automata = labels::connect(drafts)?;
    states::start(initially, &mut document);
    document.properties.extend(forbidden.map(states::safety));
    Ok(document)
}

/// Fails if there is a configuration and `model` is in another format.
pub fn refuse_stray_configurations(model: &Arc<Source>, configurations: &[Arc<Source>]) -> Imported<()> {
    let Some(file) = configurations.first() else { return Ok(()) };
    if model.format() == "xml" && xml::with_root(model, |root| Ok(root.tag() == ROOT))? {
        return Ok(());
    }
    let message = format!("{} is a SpaceEx configuration, but {} is not a SpaceEx model", file.name(), model.name());
    Err(InputError::new(message))
}
