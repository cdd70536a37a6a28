//! Picks the reader for a file. Importers only translate: each builds the syntax tree of `.rha`.

use std::sync::Arc;

use crate::source::{InputError, Source};
use crate::syntax::ast::Document;
use crate::syntax::parse_document;

/// Reads a model in the format that its name says.
pub fn parse_model(source: &Arc<Source>) -> Result<Document, InputError> {
    parse_document(source)
}

/// Reads a model with the properties of `queries` in place of its own.
pub fn parse_queries(source: &Arc<Source>, queries: &[Arc<Source>]) -> Result<Document, InputError> {
    let mut document = parse_model(source)?;
    document.properties.clear();
    for file in queries {
        let Document { predicates, properties, .. } = parse_document(file)?;
        document.predicates.extend(predicates);
        document.properties.extend(properties);
    }
    Ok(document)
}
