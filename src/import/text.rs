//! Text for a grammar to parse, which knows where each of its bytes stands in the file.

use std::ops::Range;
use std::sync::Arc;

use pest::iterators::Pair;
use pest::{Parser, RuleType};

use super::Imported;
use crate::logic::Rational;
use crate::source::{Source, Span};
use crate::syntax::expr::Name;
use crate::syntax::pest_support::{Children, syntax_error};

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
        Self { source: source.clone(), content: source.text().to_owned(), anchors: vec![(0, 0)] }
    }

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
