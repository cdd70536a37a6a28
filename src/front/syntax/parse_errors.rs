//! The words for a syntax error in `.rha` text.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::parse::{Reader, Rule};
use super::pest_support::{one_of, syntax_error};
use super::temporal::foreign_operator_near;
use super::tokens::Token;
use crate::base::source::InputError;

/// The words that open a declaration or a statement.
pub(super) const OPENING_WORDS: [&str; 27] = [
    "assume",
    "automaton",
    "channel",
    "choose",
    "const",
    "constraint",
    "enum",
    "flow",
    "global",
    "initial",
    "initially",
    "invariant",
    "label",
    "lemma",
    "location",
    "loop",
    "param",
    "predicate",
    "property",
    "receive",
    "scc",
    "send",
    "stop",
    "sync",
    "transition",
    "var",
    "when",
];

impl Reader<'_> {
    /// The parser's `error`, in the user's terms.
    pub fn explain(self, error: &Error<Rule>) -> InputError {
        if let InputLocation::Pos(offset) = error.location
            && let Some(foreign) = foreign_operator_near(self.source, self.locate(offset))
        {
            return foreign;
        }
        let located = syntax_error(self.source, error, |offset| self.locate(offset), describe);
        let first_word =
            error.line().split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
        let may_be_a_typo = located.help().is_none() && first_word.len() > 2 && !OPENING_WORDS.contains(&first_word);
        if may_be_a_typo { located.suggesting(first_word, OPENING_WORDS) } else { located }
    }

    /// The `error` in a piece that ends with `last`. An unfinished piece is blamed itself, and not what follows it.
    pub fn explain_in_piece(self, error: &Error<Rule>, last: Token) -> InputError {
        if let InputLocation::Pos(offset) = error.location
            && self.locate(offset) >= last.end()
            && let ErrorVariant::ParsingError { positives, .. } = &error.variant
        {
            let message = format!("expected {} after this", one_of(positives, describe));
            return self.source.span(last.bytes()).error(message);
        }
        self.explain(error)
    }
}

/// What an error calls a rule that was expected.
fn describe(rule: Rule) -> &'static str {
    use Rule::*;
    match rule {
        iff | implies | or | and | le | ge | ne | eq | lt | gt | plus | minus | times | divide | power => "an operator",
        expr | formula | condition | not | quantifier | conditional | exists | number | truth | falsity | none
        | group | count | call => "an expression",
        leadsto | within | long_arrow => "an operator",
        inevitably | possibly_always => "an expression",
        name | label | qualified | reference | declarator | binders | sources | target | subject => "a name",
        type_name => "a type",
        guard | choice | sync | joint | priority | kw_priority | update | forall => "a guard or an update",
        others => "`!=`",
        arrow => "`->`",
        assign => "`:=`",
        colon => "`:`",
        comma => "`,`",
        equals => "`=`",
        prime => "`'`",
        open_brace => "`{`",
        close_brace => "`}`",
        open_bracket => "`[`",
        close_bracket => "`]`",
        open_paren => "`(`",
        close_paren => "`)`",
        EOI => "the end of the text",
        _ => "a declaration",
    }
}
