//! What a saved run is about.

use super::Family;
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::family::{NO_INSTANCE, audit};
use crate::interpreter::ruling::{Refusal, Ruling};
use crate::interpreter::trace::Trace;
use crate::model::family::{Query, System};

impl Family {
    /// Whether `trace` is a run of the grammar that it names, and violates the query called `property`.
    pub(crate) fn audit(&self, trace: &Trace, property: Option<&str>, budget: &Budget) -> Result<Ruling, GaveUp> {
        match self.subject(trace, property) {
            Ok((system, query)) => audit(system, trace, query, budget),
            Err(reason) => Ok(Ruling::Refused(Refusal::at_start(reason))),
        }
    }

    /// The grammar and the query that a run names.
    fn subject(&self, trace: &Trace, property: Option<&str>) -> Result<(System<'_>, Option<&Query>), String> {
        let name = &trace.instance.as_ref().ok_or(NO_INSTANCE)?.grammar;
        let grammar = self.0.grammars.iter().position(|grammar| grammar.name == *name);
        let grammar = grammar.ok_or_else(|| format!("the file has no grammar `{name}`"))?;
        let Some(property) = property else { return Ok((self.system(grammar), None)) };
        match self.0.queries.iter().find(|query| query.name == property) {
            Some(query) if query.grammar == grammar => Ok((self.system(grammar), Some(query))),
            Some(query) => {
                let other = &self.0.grammars[query.grammar].name;
                Err(format!("query {property} is about `{other}`, and the run about `{name}`"))
            }
            None => Err(format!("the file has no query `{property}`")),
        }
    }
}
