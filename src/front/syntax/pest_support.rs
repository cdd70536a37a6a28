//! What all the pest grammars share: picking children out of a pair, and readable syntax errors.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use pest::RuleType;
use pest::error::{Error, ErrorVariant, InputLocation};
use pest::iterators::Pair;

use super::expr::too_deep;
use crate::base::source::{InputError, Source};

pub trait Children<'i, R: RuleType> {
    fn all(&self, rule: R) -> impl Iterator<Item = Pair<'i, R>> + use<'i, R, Self>;

    fn optional(&self, rule: R) -> Option<Pair<'i, R>> {
        self.all(rule).next()
    }

    /// A child that the grammar always puts there.
    fn required(&self, rule: R) -> Pair<'i, R> {
        self.optional(rule).unwrap_or_else(|| unreachable!("the grammar requires {rule:?}"))
    }

    fn has(&self, rule: R) -> bool {
        self.optional(rule).is_some()
    }

    /// The bytes of the pair. pest counts in the space and comments after an absent optional ending.
    fn range(&self) -> Range<usize>;
}

impl<'i, R: RuleType> Children<'i, R> for Pair<'i, R> {
    fn all(&self, rule: R) -> impl Iterator<Item = Pair<'i, R>> + use<'i, R> {
        self.clone().into_inner().filter(move |child| child.as_rule() == rule)
    }

    fn range(&self) -> Range<usize> {
        let innermost = std::iter::successors(Some(self.clone()), |pair| pair.clone().into_inner().next_back()).last();
        self.as_span().start()..innermost.as_ref().unwrap_or(self).as_span().end()
    }
}

/// Says what was expected and what was found. A rule `kw_word` is described as the word itself;
/// `describe` names the others. `locate` maps an offset in the parsed text to one in `source`.
pub fn syntax_error<R: RuleType>(
    source: &Arc<Source>,
    error: &Error<R>,
    locate: impl Fn(usize) -> usize,
    describe: impl Fn(R) -> &'static str,
) -> InputError {
    const LONGEST_QUOTED: usize = 40;
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let start = source.text().floor_char_boundary(locate(offset));
    let rest = &source.text()[start..];
    let word: String = rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').take(LONGEST_QUOTED).collect();
    let found = if word.is_empty() { rest.chars().take(1).collect() } else { word };
    let span = match found.is_empty() {
        true => source.span(source.text().trim_end().len()..source.text().trim_end().len()),
        false => source.span(start..start + found.len()),
    };
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else { return too_deep(&span) };
    let keyword = |rule: &R| format!("{rule:?}").strip_prefix("kw_").map(str::to_owned);
    let expected = positives
        .iter()
        .map(|rule| keyword(rule).map_or_else(|| describe(*rule).to_owned(), |word| format!("`{word}`")));
    let expected = match expected.unique().collect_vec().as_slice() {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        few => few.first().map_or("something else", String::as_str).to_owned(),
    };
    let shown = if found.is_empty() { "the end of the text".to_owned() } else { format!("`{}`", found.escape_debug()) };
    span.error(format!("expected {expected}, found {shown}")).suggesting(&found, positives.iter().filter_map(keyword))
}
