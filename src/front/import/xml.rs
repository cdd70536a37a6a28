//! XML elements, with places in the file. A DTD is allowed, and never fetched.

use std::sync::Arc;

use itertools::Itertools;
use roxmltree::{Document, Node, ParsingOptions};

use super::Imported;
use super::entities::{require_bounded_expansion, require_few_declarations};
use super::text::Text;
use crate::base::source::{Source, Span};
use crate::front::syntax::expr::Name;

/// Parses the file, and gives its root element to `read`.
pub fn with_root<T>(source: &Arc<Source>, read: impl FnOnce(Element) -> Imported<T>) -> Imported<T> {
    require_few_declarations(source)?;
    require_bounded_expansion(source)?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(source.text(), options).map_err(|error| {
        let row = error.pos().row as usize;
        let column = error.pos().col as usize;
        let line: usize = source.text().split_inclusive('\n').take(row - 1).map(str::len).sum();
        let at = line + source.text()[line..].chars().take(column - 1).map(char::len_utf8).sum::<usize>();
        let located = source.span(at..at + 1).error(format!("malformed XML: {error}"));
        match error {
            roxmltree::Error::UnknownToken(_) => located.with_help("one root element must hold all the others"),
            _ => located,
        }
    })?;
    read(Element { source, node: document.root_element() })
}

/// An element of a file.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    source: &'a Arc<Source>,
    node: Node<'a, 'a>,
}

impl<'a> Element<'a> {
    /// Its name.
    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    /// The place of its name in the opening tag.
    pub fn span(self) -> Span {
        let start = self.node.range().start + 1;
        self.source.span(start..start + self.tag().len())
    }

    /// Its length in the file, in bytes.
    pub fn size(self) -> usize {
        self.node.range().len()
    }

    /// The elements directly inside it.
    pub fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    /// The children with this name.
    pub fn all(self, tag: &str) -> impl Iterator<Item = Element<'a>> {
        self.children().filter(move |child| child.tag() == tag)
    }

    /// The child with this name, of which there must not be two.
    pub fn optional(self, tag: &str) -> Imported<Option<Element<'a>>> {
        match self.all(tag).nth(1) {
            Some(second) => Err(second.span().error(format!("<{}> can have only one <{tag}>", self.tag()))),
            None => Ok(self.all(tag).next()),
        }
    }

    /// The one child with this name.
    pub fn required(self, tag: &str) -> Imported<Element<'a>> {
        self.optional(tag)?.ok_or_else(|| self.span().error(format!("this <{}> has no <{tag}>", self.tag())))
    }

    /// Refuses any child that is not one of these.
    pub fn allow_only(self, tags: &[&str]) -> Imported<()> {
        let Some(other) = self.children().find(|child| !tags.contains(&child.tag())) else { return Ok(()) };
        let message = format!("<{}> is not supported in <{}>", other.tag(), self.tag());
        Err(other.span().error(message).suggesting(other.tag(), tags))
    }

    /// The names of its attributes.
    pub fn attribute_names(self) -> impl Iterator<Item = Name> {
        self.node.attributes().map(move |found| Name::new(found.name(), &self.source.span(found.range_qname())))
    }

    /// The value of an attribute, unless it is missing or blank.
    pub fn attribute(self, name: &str) -> Option<Text> {
        let found = self.node.attribute_node(name).filter(|found| !found.value().trim().is_empty())?;
        Some(Text::decoded(self.source, [(found.range_value().start, found.value())]))
    }

    /// The value of an attribute that must be there.
    pub fn required_attribute(self, name: &str) -> Imported<Text> {
        self.attribute(name).ok_or_else(|| self.span().error(format!("this <{}> has no `{name}`", self.tag())))
    }

    /// The text directly inside it, unless that is blank.
    pub fn text(self) -> Option<Text> {
        let nodes = self.node.children().filter(Node::is_text);
        let pieces = nodes.map(|node| (node.range().start, node.text().unwrap_or_default())).collect_vec();
        pieces.iter().any(|(_, piece)| !piece.trim().is_empty()).then(|| Text::decoded(self.source, pieces))
    }
}
