//! What all the pest grammars share: picking children out of a pair, and readable syntax errors.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use pest::RuleType;
use pest::error::{Error, ErrorVariant, InputLocation};
use pest::iterators::Pair;

use super::expr::too_deep;
use crate::base::source::{InputError, Source};
use crate::base::wording::quoted;

/// The direct children of a pair, by their rule.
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
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let start = source.text().floor_char_boundary(locate(offset));
    let found = first_word(&source.text()[start..]);
    let end_of_text = source.text().trim_end().len();
    let span = source.span(if found.is_empty() { end_of_text..end_of_text } else { start..start + found.len() });
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else { return too_deep(&span) };
    let expected = one_of(positives, describe);
    let shown = if found.is_empty() { "the end of the text".to_owned() } else { quoted(&found) };
    span.error(format!("expected {expected}, found {shown}")).suggesting(&found, positives.iter().filter_map(keyword))
}

/// Names the `rules` that were expected, as in "a name or `{`".
pub fn one_of<R: RuleType>(rules: &[R], describe: impl Fn(R) -> &'static str) -> String {
    let names = rules.iter().map(|rule| match keyword(rule) {
        Some(word) => format!("`{word}`"),
        None => describe(*rule).to_owned(),
    });
    match names.unique().collect_vec().as_slice() {
        [] => "something else".to_owned(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}

/// The word that `text` starts with, or else its first character.
fn first_word(text: &str) -> String {
    const LONGEST_QUOTED: usize = 40;
    let word: String = text.chars().take_while(|c| c.is_alphanumeric() || *c == '_').take(LONGEST_QUOTED).collect();
    if word.is_empty() { text.chars().take(1).collect() } else { word }
}

/// The word that a rule `kw_word` matches.
fn keyword<R: RuleType>(rule: &R) -> Option<String> {
    format!("{rule:?}").strip_prefix("kw_").map(str::to_owned)
}
