//! UPPAAL's XML to its syntax tree.

use std::cell::RefCell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::{Edge, File, Node, State, Template};
use super::parse::{Pair, Reader, Rule};
use super::parse_template::IGNORED_RATE;
use crate::front::import::xml::Element;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Urgency;
use crate::front::syntax::expr::Name;
use crate::model::Note;

type Notes = RefCell<Vec<Note>>;

/// Reads a file whose root is `<nta>`.
pub fn read(root: Element, with_queries: bool, notes: &Notes) -> Imported<File> {
    root.allow_only(&["imports", "declaration", "template", "instantiation", "system", "queries"])?;
    if let Some(imports) = root.all("imports").find(|imports| imports.text().is_some()) {
        return Err(imports.span().error("<imports> is not supported"));
    }
    let mut file = File::default();
    let texts = |tag| root.all(tag).filter_map(Element::text);
    for text in texts("declaration") {
        Reader::new(&text, notes).add_to(&mut file)?;
    }
    for element in root.all("template") {
        file.templates.push(template(element, file.declarations.len(), notes)?);
    }
    for text in texts("instantiation").chain(texts("system")) {
        Reader::new(&text, notes).add_to(&mut file)?;
    }
    let queries = root.all("queries").filter(|_| with_queries).flat_map(|queries| queries.all("query"));
    for text in queries.flat_map(|query| query.all("formula")).filter_map(Element::text) {
        file.queries.extend(Reader::new(&text, notes).query());
    }
    Ok(file)
}

/// What `read` makes of the text of each element, one after the other.
fn parsed<'a, T, Items: IntoIterator<Item = T>>(
    elements: impl Iterator<Item = Element<'a>>,
    rule: Rule,
    notes: &Notes,
    read: impl Fn(Reader, &Pair) -> Imported<Items>,
) -> Imported<Vec<T>> {
    let read_one = |text| {
        let reader = Reader::new(&text, notes);
        read(reader, &reader.parse(rule)?)
    };
    elements.filter_map(Element::text).map(read_one).flatten_ok().collect()
}

fn labels<'a>(element: Element<'a>, kind: &'a str) -> impl Iterator<Item = Element<'a>> {
    element.all("label").filter(move |label| label.attribute("kind").is_some_and(|text| text.word().text == kind))
}

fn expressions(element: Element, kind: &str, notes: &Notes) -> Imported<Vec<Node>> {
    parsed(labels(element, kind), Rule::exprs_text, notes, |reader, pair| reader.listed(pair))
}

/// Refuses labels that are neither `known` nor without effect on the runs.
fn check_labels(element: Element, known: &[&str], notes: &Notes) -> Imported<()> {
    for label in element.all("label").filter(|label| label.text().is_some()) {
        let Name { text: kind, span, .. } = label.required_attribute("kind")?.word();
        if kind == "exponentialrate" {
            notes.borrow_mut().push(tree::note(IGNORED_RATE, &span));
        } else if !(known.contains(&kind.as_str()) || kind.starts_with("comment") || kind.starts_with("testcode")) {
            return Err(span.error(format!("a label of kind `{kind}` is not supported here")));
        }
    }
    Ok(())
}

fn written_name(element: Element) -> Imported<Option<Name>> {
    element.optional("name")?.and_then(Element::text).map(|text| text.label()).transpose()
}

fn template(element: Element, globals: usize, notes: &Notes) -> Imported<Template> {
    element.allow_only(&["name", "parameter", "declaration", "location", "init", "transition"])?;
    let written: Vec<Option<Name>> = element.all("location").map(written_name).try_collect()?;
    let mut taken: FxHashSet<String> = written.iter().flatten().map(|name| name.text.clone()).collect();
    let mut states = Vec::new();
    let mut by_id = FxHashMap::default();
    for (location, name) in element.all("location").zip(written) {
        let id = location.required_attribute("id")?.label()?;
        let name = name.unwrap_or_else(|| tree::fresh(&id, |text| taken.contains(text)));
        taken.insert(name.text.clone());
        if by_id.insert(id.text.clone(), name.text.clone()).is_some() {
            return Err(id.span.error(format!("there is already a location with the id `{}`", id.text)));
        }
        states.push(state(location, name, notes)?);
    }
    let end = |parent: Element, tag: &str| {
        let Name { text: id, span, .. } = parent.required(tag)?.required_attribute("ref")?.word();
        match by_id.get(&id) {
            Some(name) => Ok(Name::new(name, &span)),
            None => Err(span.error(format!("no location has the id `{id}`"))),
        }
    };
    Ok(Template {
        name: written_name(element)?.ok_or_else(|| element.span().error("this <template> has no name"))?,
        globals,
        parameters: parsed(element.all("parameter"), Rule::parameters_text, notes, |reader, pair| {
            reader.parameters(pair)
        })?,
        declarations: parsed(element.all("declaration"), Rule::declarations_text, notes, |reader, pair| {
            reader.declarations(pair)
        })?,
        states,
        initial: end(element, "init")?,
        edges: element
            .all("transition")
            .map(|one| edge(one, end(one, "source")?, end(one, "target")?, notes))
            .try_collect()?,
    })
}

fn state(location: Element, name: Name, notes: &Notes) -> Imported<State> {
    location.allow_only(&["name", "label", "urgent", "committed"])?;
    check_labels(location, &["invariant"], notes)?;
    let urgency = match (location.optional("committed")?, location.optional("urgent")?) {
        (Some(_), _) => Urgency::Committed,
        (_, Some(_)) => Urgency::Urgent,
        _ => Urgency::Ordinary,
    };
    Ok(State { name, urgency, invariants: expressions(location, "invariant", notes)? })
}

fn edge(element: Element, source: Name, target: Name, notes: &Notes) -> Imported<Edge> {
    element.allow_only(&["source", "target", "label", "nail"])?;
    check_labels(element, &["select", "guard", "synchronisation", "assignment"], notes)?;
    let syncs = parsed(labels(element, "synchronisation"), Rule::sync_text, notes, |reader, pair| reader.sync(pair))?;
    Ok(Edge {
        source,
        target,
        selects: parsed(labels(element, "select"), Rule::selects_text, notes, |reader, pair| reader.selects(pair))?,
        guards: expressions(element, "guard", notes)?,
        sync: syncs.into_iter().at_most_one().map_err(|_| element.span().error("an edge synchronises at most once"))?,
        updates: expressions(element, "assignment", notes)?,
        span: element.span(),
    })
}
