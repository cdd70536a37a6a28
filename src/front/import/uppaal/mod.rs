//! UPPAAL's `.xml` and `.xta` models, and its queries.
//!
//! One translator gives two readings. In the *flat* one, each process of the written system is an automaton and each cell
//! a variable. In the *replicated* one, the range that a template is instantiated over becomes N. That is needed for
//! every N, and serves the written system too if its processes are all alike, since engines can then use the symmetry.

mod arguments;
mod arrays;
mod ast;
mod bounds;
mod built_in;
mod channels;
mod companions;
mod confinement;
mod conversions;
mod declarations;
mod dimensions;
mod edges;
mod expressions;
mod faults;
mod functions;
mod grouping;
mod in_range;
mod inference;
mod instances;
mod integers;
mod intervals;
mod lets;
mod levels;
mod loops;
mod members;
mod meta;
mod nta;
mod operators;
mod parse;
mod parse_expr;
mod parse_query;
mod parse_statement;
mod parse_template;
mod parties;
mod priority;
mod quantifiers;
mod queries;
mod records;
mod selects;
mod settings;
mod size;
mod statements;
mod steps;
mod store;
mod system;
mod translator;
mod types;
mod value;
mod wholes;
mod written;

use std::cell::RefCell;
use std::sync::Arc;

use super::text::Text;
use super::xml::Element;
use super::{Imported, tree};
use crate::base::source::{InputError, Source, Span};
use crate::front::elaborate::elaborate;
use crate::front::syntax::ast::{Breadth, Document};
use crate::front::syntax::expr::Operator;
use crate::front::syntax::parse_formula;
use crate::model::Note;
use ast::{File, Query};
use inference::Reading;
use parse::Reader;
use system::Replication;
use translator::Translator;

/// What the user asks of a file.
#[derive(Clone, Copy, Default)]
pub struct Request<'r> {
    pub breadth: Breadth,
    /// Constants, or `N`, each with an expression for its value.
    pub values: &'r [(String, String)],
}

/// Translates a file whose root is `<nta>`. `queries` are `.q` files, which take the place of its own.
pub fn import_xml(root: Element, queries: Option<&[Arc<Source>]>, request: Request) -> Imported<Document> {
    let notes = RefCell::default();
    let file = nta::read(root, queries.is_none(), &notes)?;
    import(file, queries.unwrap_or_default(), request, notes, &root.span())
}

/// Translates an `.xta` file, with the queries of these `.q` files.
pub fn import_xta(source: &Arc<Source>, queries: &[Arc<Source>], request: Request) -> Imported<Document> {
    let notes = RefCell::default();
    let mut file = File::default();
    Reader::new(&Text::whole(source), &notes).add_to(&mut file)?;
    let end = source.text().trim_end().len();
    import(file, queries, request, notes, &source.span(end..end))
}

fn import(
    mut file: File,
    queries: &[Arc<Source>],
    Request { breadth, values }: Request,
    notes: RefCell<Vec<Note>>,
    span: &Span,
) -> Imported<Document> {
    if file.system.is_empty() {
        return Err(span.error("the file has no `system` line"));
    }
    for source in queries {
        file.queries.extend(Reader::new(&Text::whole(source), &notes).query_lines()?);
    }
    let mut size = None;
    for (name, text) in values {
        let is_size = name == "N" && (breadth == Breadth::Every || !settings::has_constant(&mut file, name));
        if is_size && Replication::find(&file)?.is_some() {
            size = Some(parse_formula(&Source::new("<value of N>", text))?);
        } else {
            settings::set(&mut file, name, text)?;
        }
    }

    let reading = Reading { breadth, is_size_set: size.is_some(), ..Reading::default() };
    let mut document = match breadth {
        Breadth::Written if size.is_none() => match symmetric(&file) {
            Some(document) => document,
            None => flat(&file)?,
        },
        Breadth::Written | Breadth::Every => {
            let document = Replication::find(&file).and_then(|replication| replicated(&file, replication, reading));
            document.map_err(|error| if flat(&file).is_ok() { only_as_written(error) } else { error })?
        }
        Breadth::EveryUnasked | Breadth::WrittenAmongEvery => match Replication::find(&file)? {
            Some(replication) if size.is_none() => replicated(&file, Some(replication), reading)?,
            // There is no such reading.
            _ => return Ok(Document::default()),
        },
    };
    if let Some(size) = size {
        document.assumptions.push(tree::size(&size.span).infix(Operator::Eq, size).into());
    }
    document.breadth = Some(breadth);
    document.notes.extend(notes.into_inner());
    Ok(document)
}

fn flat(file: &File) -> Imported<Document> {
    Translator::new(file, &Reading::default()).model()?.with_queries()
}

/// `error`, with the hint that the written system does not have it.
fn only_as_written(error: InputError) -> InputError {
    let help = error.help().map(|help| format!("{help}; ")).unwrap_or_default();
    error.with_help(format!("{help}this file can be read only at its written size, with no `--every-n`"))
}

fn replicated(file: &File, replication: Option<Replication>, reading: Reading) -> Imported<Document> {
    let reading = inference::settle(file, Reading { replication, ..reading })?;
    Translator::new(file, &reading).model()?.with_queries()
}

/// The written system in the replicated reading, if its processes are all alike and nothing is lost on the way.
fn symmetric(file: &File) -> Option<Document> {
    // What depends on a process cannot be shared, so a loop could take long to fail.
    if file.has_loops() {
        return None;
    }
    let replication = Replication::find(file).ok()?.filter(Replication::has_several)?;
    let document = replicated(file, Some(replication), Reading::default()).ok()?;
    let unsupported = file.queries.iter().filter(|query| matches!(query, Query::Skipped(..) | Query::Malformed(..)));
    let is_complete = document.skipped.len() == unsupported.count();
    let has_no_witness = document.parameters.iter().all(|parameter| parameter.value.is_some());
    let has_no_companion = document.transitions.is_empty();
    (is_complete && has_no_witness && has_no_companion && elaborate(&document).ok()?.is_symmetric()).then_some(document)
}
