//! The words, numbers and signs of a formula.
//!
//! Generated models have megabytes of formulas, on which a pest grammar took longer than many a proof. So this one
//! reader is written by hand.

use std::ops::Range;

use crate::base::source::{InputError, Span};
use crate::base::wording::quoted;
use crate::front::import::text::Text;

/// A place in a text. Space and comments after a token are skipped with it, so it is always at a token or at the end.
#[derive(Clone)]
pub struct Scanner<'t> {
    text: &'t Text,
    /// The start of the next token.
    at: usize,
    /// The end of the last one.
    end: usize,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t Text) -> Self {
        let mut scanner = Self { text, at: 0, end: 0 };
        scanner.take(0);
        scanner
    }

    /// The text from the next token on.
    pub fn rest(&self) -> &'t str {
        &self.text.as_str()[self.at..]
    }

    /// Where the next token starts, to give to `span_from` later.
    pub fn position(&self) -> usize {
        self.at
    }

    /// From `start` to the end of the last token.
    pub fn span_from(&self, start: usize) -> Span {
        self.text.span_of(start..self.end.max(start))
    }

    /// Takes a token of `length` bytes.
    pub fn take(&mut self, length: usize) -> &'t str {
        let token = &self.rest()[..length];
        self.end = self.at + length;
        self.at = self.text.as_str().len() - after_space(&self.rest()[length..]).len();
        token
    }

    /// Takes `sign`, if it comes next.
    pub fn accept(&mut self, sign: &str) -> bool {
        let is_next = self.rest().starts_with(sign);
        if is_next {
            self.take(sign.len());
        }
        is_next
    }

    /// Takes a name, which may have dots. It is empty if none comes next.
    pub fn name(&mut self) -> &'t str {
        if !self.rest().starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return "";
        }
        self.take(prefix_length(self.rest(), is_in_names))
    }

    /// Takes the name of an instance or of a location, which may also start with a digit and have hyphens.
    pub fn place(&mut self) -> &'t str {
        self.take(prefix_length(self.rest(), |next| is_in_names(next) || next == '-'))
    }

    /// Takes the number that comes next, such as `00`, `.5` or `1e-3`.
    pub fn number(&mut self) -> &'t str {
        let rest = self.rest();
        let mantissa = prefix_length(rest, |next| next.is_ascii_digit() || next == '.');
        let Some(exponent) = rest[mantissa..].strip_prefix(['e', 'E']) else { return self.take(mantissa) };
        let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        match prefix_length(digits, |next| next.is_ascii_digit()) {
            0 => self.take(mantissa),
            length => self.take(rest.len() - digits.len() + length),
        }
    }

    /// The error for a next token that is not what was `expected`.
    pub fn unexpected(&self, expected: &str) -> InputError {
        let token = self.next_token();
        let found = match &self.text.as_str()[token.clone()] {
            "" => "the end of the formula".to_owned(),
            token => quoted(token),
        };
        self.text.span_of(token).error(format!("expected {expected}, found {found}"))
    }

    /// The start of the next word, or else the next character.
    fn next_token(&self) -> Range<usize> {
        const LONGEST_QUOTED: usize = 40;
        let rest = self.rest();
        let word = rest.floor_char_boundary(prefix_length(rest, is_in_names).min(LONGEST_QUOTED));
        self.at..self.at + word.max(rest.ceil_char_boundary(1))
    }
}

fn is_in_names(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

/// The bytes at the start of `text` whose characters pass `test`.
fn prefix_length(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|character| !test(character)).unwrap_or(text.len())
}

/// `text` without the space and the comments at its start.
fn after_space(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        text = match text.as_bytes() {
            [b'#', ..] | [b'/', b'/', ..] => text.split_once('\n').map_or("", |(_, rest)| rest),
            [b'/', b'*', ..] => match text[2..].split_once("*/") {
                Some((_, rest)) => rest,
                // A comment that is never closed stays, and is a syntax error.
                None => return text,
            },
            _ => return text,
        };
    }
}
