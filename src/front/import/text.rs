//! Text for a grammar to parse, which knows where each of its bytes stands in the file.

use std::ops::Range;
use std::sync::Arc;

use pest::iterators::Pair;
use pest::{Parser, RuleType};

use super::Imported;
use crate::base::source::{Source, Span};
use crate::front::syntax::expr::Name;
use crate::front::syntax::pest_support::{Children, syntax_error};
use crate::logic::Rational;

/// A whole file, or a part of an XML file with its entities decoded.
pub struct Text {
    source: Arc<Source>,
    content: String,
    /// From each offset in `content` up to the next, bytes follow those from an offset in the file.
    anchors: Vec<(usize, usize)>,
}

impl Text {
    /// All of a file.
    pub fn whole(source: &Arc<Source>) -> Self {
        Self::at(&source.span(0..source.text().len()))
    }

    /// A stretch of a file, as it is.
    pub fn at(span: &Span) -> Self {
        Self { source: span.source().clone(), content: span.text().to_owned(), anchors: vec![(0, span.range().start)] }
    }

    /// Joins pieces that an XML parser has decoded, each given with the offset where it starts in the file.
    pub fn decoded<'a>(source: &Arc<Source>, pieces: impl IntoIterator<Item = (usize, &'a str)>) -> Self {
        let mut text = Self { source: source.clone(), content: String::new(), anchors: vec![(0, 0)] };
        let rest = |at: usize| source.text().as_bytes().get(at..).unwrap_or_default();
        for (mut at, piece) in pieces {
            let mut in_cdata = false;
            for character in piece.chars() {
                let marker = |in_cdata| if in_cdata { b"]]>".as_slice() } else { b"<![CDATA[" };
                while rest(at).starts_with(marker(in_cdata)) {
                    at += marker(in_cdata).len();
                    in_cdata = !in_cdata;
                }
                text.anchor(at);
                text.content.push(character);
                at += match rest(at) {
                    entity @ [b'&', ..] if !in_cdata => entity.iter().take_while(|&&byte| byte != b';').count() + 1,
                    _ => character.len_utf8(),
                };
            }
            text.anchor(at);
        }
        text
    }

    /// Says that the next byte of `content` stands at this offset in the file.
    fn anchor(&mut self, at: usize) {
        if self.locate(self.content.len()) != at {
            self.anchors.push((self.content.len(), at));
        }
    }

    /// The parts between commas, without the space around them.
    pub fn items(&self) -> impl Iterator<Item = Name> {
        self.content.split(',').map(|item| self.part(item.trim()))
    }

    /// All of it, as it is.
    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// All of it, without the space around it.
    pub fn word(&self) -> Name {
        self.part(self.content.trim())
    }

    /// All of it as the name of a location or an automaton, which `.rha` must be able to spell.
    pub fn label(&self) -> Imported<Name> {
        let name = self.word();
        if name.text.contains(|c: char| matches!(c, '`' | char::REPLACEMENT_CHARACTER) || c.is_control()) {
            return Err(name
                .span
                .error("a name cannot hold a backtick, a control character or bytes that are not UTF-8"));
        }
        Ok(name)
    }

    /// A slice of `content`, with its place.
    fn part(&self, part: &str) -> Name {
        let start = part.as_ptr().addr() - self.content.as_ptr().addr();
        Name::new(part, &self.span_of(start..start + part.len()))
    }

    /// The offset in the file for one in `content`.
    fn locate(&self, offset: usize) -> usize {
        let (here, there) = self.anchors[self.anchors.partition_point(|&(here, _)| here <= offset) - 1];
        there + offset - here
    }

    /// Where these bytes of the text stand in the file.
    pub fn span_of(&self, bytes: Range<usize>) -> Span {
        self.source.span(self.locate(bytes.start)..self.locate(bytes.end))
    }

    /// Where a piece of the parsed text stands in the file.
    pub fn span<R: RuleType>(&self, pair: &Pair<R>) -> Span {
        self.span_of(pair.range())
    }

    /// A piece of the parsed text as a name.
    pub fn name<R: RuleType>(&self, pair: &Pair<R>) -> Name {
        Name::new(pair.as_str(), &self.span(pair))
    }

    /// The children of one rule as names.
    pub fn names<R: RuleType>(&self, parent: &Pair<R>, rule: R) -> Vec<Name> {
        parent.all(rule).map(|pair| self.name(&pair)).collect()
    }

    /// A piece of the parsed text as an exact number.
    pub fn number<R: RuleType>(&self, pair: &Pair<R>) -> Imported<Rational> {
        pair.as_str().trim_start_matches('#').parse().map_err(|error| self.span(pair).error(format!("{error}")))
    }

    /// Parses it all by `rule`. `describe` names the rules that an error says were expected.
    pub fn parse<G: Parser<R>, R: RuleType>(&self, rule: R, describe: fn(R) -> &'static str) -> Imported<Pair<'_, R>> {
        let mut pairs = G::parse(rule, &self.content)
            .map_err(|error| syntax_error(&self.source, &error, |offset| self.locate(offset), describe))?;
        Ok(pairs.next().expect("a successful parse has a root"))
    }
}
