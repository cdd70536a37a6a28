//! Passel's XML files: one replicated automaton, with formulas in attributes.

mod actions;
mod automaton;
mod conversions;
mod formulas;
mod parameters;
mod plans;
mod relations;
mod symbols;

use itertools::Itertools;

use super::xml::Element;
use super::{Imported, tree};
use crate::front::syntax::ast::{Document, Property, Skipped};
use crate::front::syntax::expr::{Expr, Name};
use crate::model::PropertyKind;
use formulas::Scope;
use symbols::Symbols;

/// Translates a file whose root is `<holism>`.
pub fn import(root: Element, with_properties: bool) -> Imported<Document> {
    let mut document = Document::default();
    check_shape(root, &mut document)?;
    let element = root.required("automaton")?;
    let both = |tag| root.all(tag).chain(element.all(tag));
    let mut automaton = automaton::outline(element)?;
    let mut symbols = Symbols::new(element)?;
    for declaration in both("parameter").chain(both("variable")) {
        symbols.declare(declaration, &mut document, &mut automaton)?;
    }
    automaton.name = symbols.name_automaton(&automaton.name);
    parameters::assume(both("parameter").chain(both("assumption")), &mut symbols, &mut document)?;
    let of_variables = both("variable").filter_map(|variable| variable.attribute("initially"));
    let others = both("initial").filter_map(|initial| initial.attribute("equn"));
    for text in of_variables.chain(others) {
        document.initially.push(symbols.for_every_process(&text)?);
    }
    for (mode, location) in element.all("mode").zip(&mut automaton.locations) {
        automaton::fill_location(mode, &symbols, location, &mut document.notes)?;
    }
    for written in both("transition") {
        for transition in automaton::transitions(written, &symbols)? {
            if transition.sources.is_empty() {
                document.transitions.push(transition);
            } else {
                automaton.transitions.push(transition);
            }
        }
    }
    document.automata.push(automaton);
    if with_properties {
        let in_file_order = both("property").sorted_by_key(|property| property.span().range().start);
        properties(in_file_order, &symbols, &mut document)?;
    }
    Ok(document)
}

/// Refuses elements that the format does not have, and notes such attributes.
fn check_shape(element: Element, document: &mut Document) -> Imported<()> {
    let (children, attributes): (&[&str], &[&str]) = match element.tag() {
        "holism" => (&["parameter", "variable", "assumption", "automaton", "initial", "transition", "property"], &[]),
        "automaton" => {
            (&["parameter", "variable", "assumption", "mode", "initial", "transition", "property"], &["name"])
        }
        "mode" => (&["dai", "invariant", "stop"], &["id", "name", "initial"]),
        "transition" => (&["guard", "uguard", "action"], &["source", "destination"]),
        "parameter" => (&[], &["name", "type", "assumption", "value", "update_type"]),
        "variable" => (&[], &["name", "type", "update_type", "initially"]),
        "assumption" => (&[], &["equn", "type"]),
        "property" => (&[], &["equn", "type", "format", "expectation", "template"]),
        "dai" => (&[], &["equn", "variable"]),
        _ => (&[], &["equn"]),
    };
    element.allow_only(children)?;
    if attributes.contains(&"equn")
        && element.tag() != "property"
        && element.attribute_names().all(|name| name.text != "equn")
    {
        element.required_attribute("equn")?;
    }
    for Name { text, span, .. } in element.attribute_names() {
        if text != "comment" && !attributes.contains(&text.as_str()) {
            document
                .notes
                .push(tree::note(format!("`{text}` means nothing in <{}>, and is ignored", element.tag()), &span));
        }
    }
    element.children().try_for_each(|child| check_shape(child, document))
}

/// Adds the properties, which are named by their numbers. One about liveness is skipped.
fn properties<'a>(
    written: impl Iterator<Item = Element<'a>>,
    symbols: &Symbols,
    document: &mut Document,
) -> Imported<()> {
    let mut skipped = None;
    for (element, number) in written.zip(1..) {
        let name = Name::new(number.to_string(), &element.span());
        let kind = element.required_attribute("type")?.word();
        let polarity: fn(Expr) -> Expr = match kind.text.to_lowercase().as_str() {
            "safety" | "invariant" | "inductive_invariant" | "safety_weak" => |good| good,
            "bad" | "unreachable" => tree::opposite,
            "termination" | "eventually" => {
                document.skipped.push(Skipped { name, reason: format!("`{}` is not a safety property", kind.text) });
                skipped.get_or_insert(kind);
                continue;
            }
            _ => return Err(kind.span.error(format!("unknown property type `{}`", kind.text))),
        };
        let format = element.attribute("format").map(|text| text.word());
        if let Some(format) = format.filter(|word| word.text.eq_ignore_ascii_case("smt")) {
            let error = format.span.error("a property in SMT-LIB (`format=\"smt\"`) is not supported");
            return Err(error.with_help("write it like the other formulas"));
        }
        let formula = polarity(symbols.formula(&element.required_attribute("equn")?, Scope::default())?);
        document.properties.push(Property { name, kind: PropertyKind::Property, formula });
    }
    match skipped.filter(|_| document.properties.is_empty()) {
        Some(kind) => Err(kind.span.error(format!("the file has no safety property: `{}` is not one", kind.text))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use crate::base::source::Source;
    use crate::front::import::parse_model;

    #[test]
    fn what_is_no_safety_property_is_listed_as_skipped() {
        let text = "<holism><automaton><mode name='a' initial='true'/></automaton>
            <property type='termination'/> <property type='safety' equn='true'/>
            <property type='eventually' equn='true'/></holism>";
        let document = parse_model(&Source::new("model.xml", text), &[], Default::default()).unwrap();
        let skipped = document.skipped.iter().map(|one| format!("{}: {}", one.name.text, one.reason));
        let expected = ["1: `termination` is not a safety property", "3: `eventually` is not a safety property"];
        assert_eq!(skipped.collect::<Vec<_>>(), expected);
    }
}
