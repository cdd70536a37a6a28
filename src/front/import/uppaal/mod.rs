//! UPPAAL's `.xml` and `.xta` models, and its queries. The range that a template is instantiated over becomes N.

mod arguments;
mod arrays;
mod ast;
mod bounds;
mod built_in;
mod channels;
mod companions;
mod conversions;
mod declarations;
mod dimensions;
mod division;
mod edges;
mod expressions;
mod faults;
mod functions;
mod grouping;
mod in_range;
mod inference;
mod instances;
mod meta;
mod nta;
mod operators;
mod parse;
mod parse_expr;
mod parse_query;
mod parse_template;
mod parties;
mod priority;
mod quantifiers;
mod queries;
mod records;
mod selects;
mod size;
mod steps;
mod system;
mod translator;
mod types;
mod value;
mod written;

use std::cell::RefCell;
use std::sync::Arc;

use super::Imported;
use super::text::Text;
use super::xml::Element;
use crate::base::source::{Source, Span};
use crate::front::syntax::ast::Document;
use crate::model::Note;
use parse::Reader;
use system::Replication;
use translator::Translator;

/// Translates a file whose root is `<nta>`. `queries` are `.q` files, which take the place of its own.
///
/// `set` names the constants that will be given other values, perhaps with `N`.
pub fn import_xml(root: Element, queries: Option<&[Arc<Source>]>, set: &[String]) -> Imported<Document> {
    let notes = RefCell::default();
    let file = nta::read(root, queries.is_none(), &notes)?;
    translate(file, queries.unwrap_or_default(), set, notes, &root.span())
}

/// Translates an `.xta` file, with the queries of these `.q` files.
pub fn import_xta(source: &Arc<Source>, queries: &[Arc<Source>], set: &[String]) -> Imported<Document> {
    let notes = RefCell::default();
    let mut file = ast::File::default();
    Reader::new(&Text::whole(source), &notes).add_to(&mut file)?;
    let end = source.text().trim_end().len();
    translate(file, queries, set, notes, &source.span(end..end))
}

fn translate(
    mut file: ast::File,
    queries: &[Arc<Source>],
    set: &[String],
    notes: RefCell<Vec<Note>>,
    span: &Span,
) -> Imported<Document> {
    if file.system.is_empty() {
        return Err(span.error("the file has no `system` line"));
    }
    for source in queries {
        file.queries.extend(Reader::new(&Text::whole(source), &notes).query_lines()?);
    }
    let mut reading = inference::settle(&file, Replication::find(&file)?)?;
    reading.set = set.to_vec();
    let mut document = Translator::new(&file, &reading).model()?.with_queries()?;
    document.notes.extend(notes.into_inner());
    Ok(document)
}
