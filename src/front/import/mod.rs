//! Picks the reader for a file. Importers only translate: each builds the syntax tree of `.rha`.

mod cubicle;
mod entities;
mod passel;
mod quartz;
mod spaceex;
mod text;
mod tree;
mod uppaal;
mod xml;

use std::sync::Arc;

use crate::base::source::{InputError, Source, Span};
use crate::front::elaborate::is_built_in_predicate;
use crate::front::syntax::ast::{Document, Predicate};
use crate::front::syntax::parse_document;
use crate::model::{LOOP_BOUND, PropertyKind};
pub use spaceex::configuration_beside;
pub use uppaal::Request;

type Imported<T> = Result<T, InputError>;

/// Reads a model in the format that its name says. `request` has the parameters that are given new values.
///
/// The properties of `queries` take the place of its own, but lemmas alone are added to them. A `.q` file holds
/// UPPAAL's queries, and a `.cfg` is the configuration of a SpaceEx model. Any other holds properties, lemmas and
/// predicates in `.rha`.
pub fn parse_model(source: &Arc<Source>, queries: &[Arc<Source>], request: Request) -> Imported<Document> {
    let (of_uppaal, others): (Vec<_>, Vec<_>) = queries.iter().cloned().partition(|file| file.format() == "q");
    let (configurations, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|file| file.format() == "cfg");
    let mut files: Vec<Document> = others.iter().map(parse_document).collect::<Imported<_>>()?;
    let only_lemmas =
        files.iter().flat_map(|file| &file.properties).all(|property| property.kind == PropertyKind::Lemma);
    let replaces_own = !only_lemmas || !of_uppaal.is_empty();
    let mut document = read(source, replaces_own.then_some(&of_uppaal), &configurations, &mut files, request)?;
    for added in files {
        if let Some(span) = model_parts(&added).min_by_key(|span| span.range().start) {
            return Err(span.error("a file of queries holds only properties, lemmas and predicates"));
        }
        if let Some(Predicate { name, .. }) =
            added.predicates.iter().find(|predicate| hides_a_name(predicate, &document))
        {
            return Err(name.span.error(format!("`{}` already has a meaning in the model", name.text)));
        }
        document.predicates.extend(added.predicates);
        document.properties.extend(added.properties);
    }
    Ok(document)
}

/// Whether the model's own text could come to mean `predicate`. A clash with a global is a plain repeat.
fn hides_a_name(predicate: &Predicate, model: &Document) -> bool {
    let of_automata = model.automata.iter().flat_map(|automaton| {
        let variables = automaton.constants.iter().chain(&automaton.variables).map(|variable| &variable.name);
        variables.chain(automaton.locations.iter().map(|location| &location.name))
    });
    let mut names = of_automata.chain(model.enums.iter().flat_map(|declared| &declared.members));
    let own = &predicate.name.text;
    (is_built_in_predicate(own) && calls(model, own))
        || (predicate.parameters.is_empty() && names.any(|name| name.text == *own))
}

/// Whether `model`, as it is printed, applies something of this name.
fn calls(model: &Document, name: &str) -> bool {
    let text = model.to_string();
    let is_whole_word =
        |start: usize| !text[..start].ends_with(|before: char| before.is_alphanumeric() || before == '_');
    text.match_indices(&format!("{name}(")).any(|(start, _)| is_whole_word(start))
}

/// With `queries`, which are `.q` files, the model's own properties are left out. `in_rha` are the other files of
/// queries, which an importer may put in its own names.
fn read(
    source: &Arc<Source>,
    queries: Option<&[Arc<Source>]>,
    configurations: &[Arc<Source>],
    in_rha: &mut [Document],
    request: Request,
) -> Imported<Document> {
    spaceex::refuse_stray_configurations(source, configurations)?;
    let not_uppaal = |mut document: Document| match queries {
        None => Ok(document),
        Some([]) => {
            // The verdicts on other queries rest on `loop-bound` too.
            document.properties.retain(|property| property.name.text == LOOP_BOUND);
            document.skipped.clear();
            Ok(document)
        }
        Some([file, ..]) => Err(InputError::new(format!(
            "{} holds UPPAAL queries, but {} is not an UPPAAL model",
            file.name(),
            source.name()
        ))),
    };
    match source.format() {
        "rha" => not_uppaal(parse_document(source)?),
        "cub" => not_uppaal(cubicle::import(source)?),
        "qrz" => {
            let set: Vec<String> = request.values.iter().map(|(name, _)| name.clone()).collect();
            not_uppaal(quartz::import(source, in_rha, &set)?)
        }
        "xta" => uppaal::import_xta(source, queries.unwrap_or_default(), request),
        "xml" => xml::with_root(source, |root| match root.tag() {
            "holism" => not_uppaal(passel::import(root, queries.is_none())?),
            "nta" => uppaal::import_xml(root, queries, request),
            spaceex::ROOT => not_uppaal(spaceex::import(root, configurations, queries.is_none())?),
            other => Err(root
                .span()
                .error(format!("expected <holism> (Passel), <nta> (UPPAAL) or <sspaceex> (SpaceEx), found <{other}>"))),
        }),
        "gram" => {
            Err(InputError::new(format!("{} holds grammars, and this needs a network of automata", source.name()))
                .with_help(
                    "a .gram file works with `prove`, `check`, `search`, `replay`, `batch` and `export --format pnml`",
                ))
        }
        "cfg" | "q" => Err(InputError::new(format!("{} goes with a model, and is not one", source.name()))
            .with_help("name the model, and give this file to `--queries`")),
        "toml" => Err(InputError::new(format!("{} is not a model", source.name()))
            .with_help("`throng batch` runs a file of jobs")),
        _ => Err(InputError::new(format!("cannot tell the format of {} from its name", source.name()))
            .with_help("a model's name ends in .rha, .xml (Passel, SpaceEx or UPPAAL), .xta, .cub, .qrz or .gram")),
    }
}

/// The places of all declarations but properties and predicates.
fn model_parts(document: &Document) -> impl Iterator<Item = &Span> {
    let Document {
        enums,
        data_types,
        parameters,
        assumptions,
        globals,
        channels,
        lets,
        initially,
        constraints,
        stops,
        flows,
        automata,
        transitions,
        predicates: _,
        properties: _,
        skipped: _,
        notes: _,
        breadth: _,
    } = document;
    let names = data_types
        .iter()
        .chain(enums.iter().map(|one| &one.name))
        .chain(parameters.iter().chain(globals).map(|one| &one.name));
    let names = names.chain(channels.iter().map(|one| &one.name)).chain(automata.iter().map(|one| &one.name));
    let names = names.chain(lets.iter().map(|one| &one.name));
    let formulas = assumptions.iter().map(|one| &one.formula).chain(initially).chain(constraints).chain(stops);
    let others = flows.iter().map(|one| one.span()).chain(transitions.iter().map(|one| &one.span));
    names.map(|name| &name.span).chain(formulas.map(|formula| &formula.span)).chain(others)
}
