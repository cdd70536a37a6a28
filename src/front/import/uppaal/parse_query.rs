//! UPPAAL's text to its syntax tree: the queries.

use super::ast::{Form, Node, Query};
use super::parse::{Reader, Rule};
use crate::front::import::Imported;
use crate::front::import::text::Text;
use crate::front::syntax::pest_support::Children;
use crate::front::syntax::temporal::Temporal;
use crate::model::PropertyKind;

impl Reader<'_> {
    /// The query, unless the text is only space and comments.
    pub fn query(self) -> Option<Query> {
        self.well_formed_query().unwrap_or_else(|error| Some(Query::Malformed(error, self.text.word().span)))
    }

    fn well_formed_query(self) -> Imported<Option<Query>> {
        let query = self.parse(Rule::query)?;
        let Some(first) = query.clone().into_inner().find(|part| part.as_rule() != Rule::EOI) else { return Ok(None) };
        let start = self.text.span(&first);
        let mut operands = self.nodes(&query)?;
        let span = operands.last().map_or(start.clone(), |last| start.to(&last.span));
        Ok(Some(match first.as_rule() {
            Rule::always => Query::Checked(PropertyKind::Property, operands.remove(0)),
            Rule::sometime => Query::Checked(PropertyKind::Reachable, operands.remove(0)),
            Rule::inevitably => Query::OfOneSize(Temporal::Inevitably, operands, span),
            Rule::possibly_always => Query::OfOneSize(Temporal::PossiblyAlways, operands, span),
            Rule::expr => Query::OfOneSize(Temporal::LeadsToOnAllPaths, operands, span),
            Rule::extremum => {
                let operator = if first.as_str().starts_with("sup") { Temporal::Supremum } else { Temporal::Infimum };
                let condition = self.nodes(&first)?.pop().unwrap_or_else(|| Node::new(Form::Truth(true), [], &span));
                Query::OfOneSize(operator, [vec![condition], self.listed(&first)?].concat(), span)
            }
            _ => Query::Skipped(format!("a `{}` query is not supported", span.excerpt()), span),
        }))
    }

    /// The queries of a `.q` file.
    pub fn query_lines(self) -> Imported<Vec<Query>> {
        let lines = self.parse(Rule::query_lines)?.all(Rule::query_line).map(|line| Text::at(&self.text.span(&line)));
        Ok(lines.filter_map(|line| Reader::new(&line, self.notes).query()).collect())
    }
}
