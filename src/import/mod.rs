//! Picks the reader for a file. Importers only translate: each builds the syntax tree of `.rha`.

mod cubicle;
mod text;
mod tree;

use std::path::Path;
use std::sync::Arc;

use crate::source::{InputError, Source};
use crate::syntax::ast::Document;
use crate::syntax::parse_document;

type Imported<T> = Result<T, InputError>;

/// Reads a model in the format that its name says.
pub fn parse_model(source: &Arc<Source>) -> Imported<Document> {
    match extension(source).as_str() {
        "rha" => parse_document(source),
        "cub" => cubicle::import(source),
        "gram" => {
            Err(InputError::new(format!("{} holds grammars, and this needs a network of automata", source.name()))
                .with_help(
                    "a .gram file works with `prove`, `check`, `search`, `replay`, `batch` and `export --format pnml`",
                ))
        }
        _ => Err(InputError::new(format!("cannot tell the format of {} from its name", source.name()))
            .with_help("a model's name ends in .rha, .xml (Passel or UPPAAL), .xta, .cub or .gram")),
    }
}

/// Reads a model with the properties of `queries` in place of its own.
pub fn parse_queries(source: &Arc<Source>, queries: &[Arc<Source>]) -> Imported<Document> {
    let mut document = parse_model(source)?;
    document.properties.clear();
    for file in queries {
        let Document { predicates, properties, .. } = parse_document(file)?;
        document.predicates.extend(predicates);
        document.properties.extend(properties);
    }
    Ok(document)
}

fn extension(source: &Source) -> String {
    Path::new(source.name()).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
