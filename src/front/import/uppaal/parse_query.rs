//! UPPAAL's text to its syntax tree: the queries.

use super::ast::{Form, Query};
use super::parse::{Reader, Rule};
use crate::front::import::Imported;
use crate::front::import::text::Text;
use crate::front::syntax::pest_support::Children;
use crate::model::PropertyKind;

impl Reader<'_> {
    /// The query, unless the text is only space and comments.
    pub fn query(self) -> Option<Query> {
        self.well_formed_query().unwrap_or_else(|error| Some(Query::Malformed(error, self.text.word().span)))
    }

    fn well_formed_query(self) -> Imported<Option<Query>> {
        let query = self.parse(Rule::query)?;
        let Some(first) = query.clone().into_inner().find(|part| part.as_rule() != Rule::EOI) else { return Ok(None) };
        let span = self.text.span(&first);
        let reason = match (first.as_rule(), self.nodes(&query)?.pop()) {
            (_, Some(formula)) if formula.parts().any(|part| matches!(part.form, Form::Deadlock)) => {
                "`deadlock` is not supported".to_owned()
            }
            (Rule::always, Some(formula)) => return Ok(Some(Query::Checked(PropertyKind::Property, formula))),
            (_, Some(formula)) => return Ok(Some(Query::Checked(PropertyKind::Reachable, formula))),
            (Rule::leads_to, _) => "`-->` is about liveness".to_owned(),
            (Rule::liveness, _) => format!("`{}` is about liveness", span.excerpt()),
            _ => format!("`{}` asks for neither safety nor reachability", span.excerpt()),
        };
        Ok(Some(Query::Skipped(reason, span)))
    }

    /// The queries of a `.q` file.
    pub fn query_lines(self) -> Imported<Vec<Query>> {
        let lines = self.parse(Rule::query_lines)?.all(Rule::query_line).map(|line| Text::at(&self.text.span(&line)));
        Ok(lines.filter_map(|line| Reader::new(&line, self.notes).query()).collect())
    }
}
