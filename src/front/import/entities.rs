//! Bounds on the entities and the namespaces of an XML file, taken before the parser gets to them.
//!
//! Whatever looks like a declaration or a reference counts as one, even in a comment, so the bound is never too low.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Imported;
use crate::base::limits::{MAX_FILE_BYTES, MAX_XML_DECLARATIONS};
use crate::base::source::Source;

/// The parser refuses entities that are nested deeper.
const MAX_DEPTH: usize = 10;

/// Refuses a file with too many entities or namespace prefixes. The parser goes through them all at each use.
pub fn require_few_declarations(source: &Arc<Source>) -> Imported<()> {
    let text = source.text();
    let too_many = |at: usize, keyword: &str, what: &str| {
        let message = format!("the file declares more than the limit of {MAX_XML_DECLARATIONS} {what}");
        Err(source.span(at..at + keyword.len()).error(message))
    };
    if let Some((at, keyword)) = text.match_indices("<!ENTITY").nth(MAX_XML_DECLARATIONS) {
        return too_many(at, keyword, "entities");
    }
    // Some writers repeat a prefix on every element, which costs nothing.
    let prefix = |&(at, keyword): &(usize, &str)| text[at + keyword.len()..].split(['=', ':']).next();
    if let Some((at, keyword)) = text.match_indices("xmlns:").unique_by(prefix).nth(MAX_XML_DECLARATIONS) {
        return too_many(at, keyword, "namespace prefixes");
    }
    Ok(())
}

/// Refuses a file that would be past the size limit with its entities written out.
pub fn require_bounded_expansion(source: &Arc<Source>) -> Imported<()> {
    let text = source.text();
    let sizes = expanded_sizes(&declarations(text));
    if sizes.is_empty() {
        return Ok(());
    }
    let mut total = text.len();
    for (at, name) in references(text) {
        total = total.saturating_add(sizes.get(name).copied().unwrap_or(0));
        if total as u64 > MAX_FILE_BYTES {
            let message = format!("entities expand the file past the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(source.span(at..at + name.len() + 2).error(message));
        }
    }
    Ok(())
}

/// The name and the value of each `<!ENTITY name "value"`.
fn declarations<'a>(text: &'a str) -> Vec<(&'a str, &'a str)> {
    let declaration = |(at, keyword): (usize, &str)| -> Option<(&'a str, &'a str)> {
        let rest = text[at + keyword.len()..].strip_prefix(|c: char| c.is_ascii_whitespace())?;
        let (name, rest) = rest.trim_ascii_start().split_once(|c: char| c.is_ascii_whitespace())?;
        let rest = rest.trim_ascii_start();
        let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\''))?;
        let (value, _) = rest[1..].split_once(quote)?;
        Some((name, value))
    };
    text.match_indices("<!ENTITY").filter_map(declaration).collect()
}

/// The offset and the name of each `&name;`.
fn references(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices('&').filter_map(|(at, _)| Some((at, text[at + 1..].split(['&', ';']).next()?)))
}

/// The bytes that the parser reads for each entity. Round k takes in the references that are nested k deep.
fn expanded_sizes<'a>(declarations: &[(&'a str, &str)]) -> FxHashMap<&'a str, usize> {
    let mut sizes: FxHashMap<&str, usize> = FxHashMap::default();
    for _ in 0..MAX_DEPTH {
        for &(name, value) in declarations {
            let inner = references(value).filter_map(|(_, inner)| sizes.get(inner).copied());
            let size = inner.fold(value.len(), usize::saturating_add);
            let largest = sizes.entry(name).or_default();
            *largest = size.max(*largest);
        }
    }
    sizes
}
