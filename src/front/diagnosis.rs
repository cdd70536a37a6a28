//! Every error of a `.rha` file. The ordinary reader stops at the first, and alone decides whether a file has any.

use std::sync::Arc;

use crate::base::limits::{MAX_DIAGNOSED_BYTES, MAX_ERRORS};
use crate::base::source::{InputError, Source};
use crate::front::elaborate::examine;
use crate::front::syntax::ast::Document;
use crate::front::syntax::{Recovered, parse_document, recover};
use crate::logic::Rational;

/// What can be said of a file that may have errors.
pub struct Diagnosis {
    /// The declarations that parse.
    pub document: Document,
    /// The syntax errors, and then the others.
    pub errors: Vec<InputError>,
    /// The values of the constants that are plain numbers, by the names that they have outside any automaton.
    pub numbers: Vec<(String, Rational)>,
}

impl Diagnosis {
    /// `None` for another format, or a file that is too large. `change` edits the tree before its names are resolved.
    pub fn of(source: &Arc<Source>, change: impl FnOnce(&mut Document) -> Result<(), InputError>) -> Option<Self> {
        if source.format() != "rha" || source.text().len() > MAX_DIAGNOSED_BYTES {
            return None;
        }
        let Recovered { mut document, mut errors, lost_names } = recover(source);
        let mut numbers = Vec::new();
        if let Some(lost_names) = lost_names
            && !document.is_only_queries()
            && change(&mut document).is_ok()
        {
            let findings = examine(&document, lost_names);
            errors.extend(findings.errors);
            numbers = findings.numbers;
        }
        errors.truncate(MAX_ERRORS);
        Some(Self { document, errors, numbers })
    }

    /// `first`, at which the ordinary reader has stopped, with the other errors attached.
    pub fn beside(self, first: InputError, source: &Arc<Source>) -> InputError {
        // If `first` is a syntax error, the first one here is the same mistake, though perhaps worded and placed otherwise.
        let others = self.errors.into_iter().skip(usize::from(parse_document(source).is_err()));
        let others = others.filter(|other| other.offset() != first.offset()).collect();
        first.with_others(others)
    }
}
