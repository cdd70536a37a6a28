//! Reading a file for an editor, where having errors is the usual state.

use std::sync::Arc;

use super::problem::Problem;
use crate::base::limits::MAX_FILE_BYTES;
use crate::base::source::{InputError, Source, too_large};
use crate::base::threads::on_deep_stack;
use crate::front::diagnosis::Diagnosis;
use crate::front::network::Changes;

/// What a text in an editor holds.
#[derive(Clone, Debug)]
pub enum Reading {
    /// A model with no errors.
    Problem(Problem),
    /// Properties or lemmas with no model. Their syntax is right, and no more can be said.
    Queries,
    /// Every error of a `.rha` file, in its order, or the first of a file in another format.
    Errors(Vec<InputError>),
}

/// Reads `source` in the format that its name says.
pub fn read(source: &Arc<Source>) -> Reading {
    if source.text().len() as u64 > MAX_FILE_BYTES {
        return Reading::Errors(vec![too_large(source.name())]);
    }
    let first = match Problem::from_source(source, &Changes::default()) {
        Ok(problem) => return Reading::Problem(problem),
        Err(first) if first.is_final() => return Reading::Errors(vec![first]),
        Err(first) => first,
    };
    on_deep_stack(|| match Diagnosis::of(source, |_| Ok(())) {
        Some(Diagnosis { mut errors, .. }) if !errors.is_empty() => {
            errors.sort_by_key(InputError::offset);
            Reading::Errors(errors)
        }
        Some(Diagnosis { document, .. }) if document.is_only_queries() => Reading::Queries,
        _ => Reading::Errors(vec![first]),
    })
}
