//! Rings, stars and trees: families of networks that a graph grammar generates, verified by counting abstraction.
//!
//! For each query, `engine` asks the kernel for a proof on folded Petri nets, and `search` explores instances one by one.

mod engine;
mod pnml;
mod search;
mod subject;

use std::path::Path;
use std::sync::Arc;

use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::base::source::{InputError, Source};
use crate::base::threads::on_deep_stack;
use crate::front::gram::{self, Declarations};
use crate::front::network::{Changes, unknown};
use crate::front::outline::Outline;
use crate::model::family::{Query, System};
pub use engine::Bounds;

/// The grammars of a `.gram` file, with their queries. The queries are named `1`, `2`, ... in file order.
#[derive(Clone, Debug)]
pub struct Family(Arc<Declarations>);

impl Family {
    /// The ending of a file that holds grammars.
    pub(crate) const FORMAT: &str = "gram";

    /// Whether a file of this name holds grammars.
    pub fn is_named_by(path: impl AsRef<Path>) -> bool {
        path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case(Self::FORMAT))
    }

    /// Reads a `.gram` file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::from_source(&Source::read(path.as_ref())?, &Changes::default())
    }

    /// Parses `.gram` text.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        Self::from_source(&Source::new("model.gram", text), &Changes::default())
    }

    /// Parses `source`. Of `changes`, only the files of queries and the choice of properties can apply.
    pub fn from_source(source: &Arc<Source>, changes: &Changes) -> Result<Self, InputError> {
        if let Some((name, _)) = changes.values.iter().chain(&changes.guards).chain(&changes.assumptions).next() {
            let message = format!("cannot set `{name}`: a grammar has no parameters, guards or assumptions");
            return Err(InputError::new(message).about(name));
        }
        let mut declared = on_deep_stack(|| gram::read(source, &changes.queries))?;
        let names = declared.queries.iter().map(|query| query.name.as_str());
        if let Some(name) = changes.only.iter().find(|name| !names.clone().any(|known| known == *name)) {
            return Err(unknown("property", name, names));
        }
        declared.queries.retain(|query| changes.only.is_empty() || changes.only.contains(&query.name));
        Ok(Self(Arc::new(declared)))
    }

    /// The names of the queries, in file order.
    pub fn properties(&self) -> impl Iterator<Item = &str> {
        self.0.queries.iter().map(|query| query.name.as_str())
    }

    /// The folded nets of every query, as one PNML document.
    pub fn to_pnml(&self, budget: &Budget) -> Result<String, Error> {
        let queries = self.queries()?.iter().map(|query| (self.system_of(query), query));
        let error = match on_deep_stack(|| pnml::to_pnml(queries, budget)) {
            Ok(Some(document)) => return Ok(document),
            Ok(None) => {
                let message = "there is no net to export: no instance has all the processes that a query chooses";
                self.0.queries[0].span.error(message)
            }
            Err(GaveUp::Internal(fault)) => return Err(Error::Internal(fault)),
            Err(GaveUp::TooLarge) => InputError::new("the folded nets are too large to export")
                .with_help("`--property` exports those of one query"),
            Err(stop) => InputError::new(format!("the nets were not exported: {stop}")),
        };
        Err(error.into())
    }

    /// What the HTML page draws of it.
    pub(crate) fn outline(&self) -> Outline {
        Outline::of_grammars(&self.0)
    }

    fn queries(&self) -> Result<&[Query], InputError> {
        if self.0.queries.is_empty() {
            let help = format!("add one, as in `with {} do {{ safety EF (...); }}`", self.0.grammars[0].name);
            return Err(InputError::new("the file has no query").with_help(help));
        }
        Ok(&self.0.queries)
    }

    fn system(&self, grammar: usize) -> System<'_> {
        System { terms: &self.0.terms, grammar: &self.0.grammars[grammar] }
    }

    fn system_of(&self, query: &Query) -> System<'_> {
        self.system(query.grammar)
    }
}
