//! A rough split of `.rha` text into words and signs, which works on text that does not parse.

use std::ops::Range;

/// A word, a name in backticks, `:=`, or any other single character.
#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub text: &'t str,
    pub start: usize,
    /// The bytes before it on its line, if it is the first token there.
    pub indentation: Option<usize>,
}

/// The token that stands for a comment with no end. It is the last.
pub const ENDLESS_COMMENT: &str = "/*";

impl<'t> Token<'t> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn bytes(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// The name, keyword or number that it is, without backticks. `None` for a sign.
    pub fn word(&self) -> Option<&'t str> {
        let is_quoted = self.text.len() > 1 && self.text.starts_with('`');
        (is_quoted || self.text.starts_with(is_in_word)).then(|| self.text.trim_matches('`'))
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The tokens of `text`, without its comments.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    // Where the present line starts, until it has a token.
    let mut fresh_line = Some(0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        if first.is_whitespace() {
            start += first.len_utf8();
            if first == '\n' {
                fresh_line = Some(start);
            }
        } else if let Some(length) = comment_length(rest) {
            start += length;
        } else {
            let indentation = fresh_line.take().map(|line| start - line);
            let token = Token { text: &rest[..token_length(rest, first)], start, indentation };
            tokens.push(token);
            start = if token.text == ENDLESS_COMMENT { text.len() } else { token.end() };
        }
    }
    tokens
}

/// The length of the comment that `text` starts with, if it has an end.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    let (inside, _) = text.strip_prefix("/*")?.split_once("*/")?;
    Some(inside.len() + "/**/".len())
}

/// The length of the token that `text` starts with, whose first character is `first`.
fn token_length(text: &str, first: char) -> usize {
    if is_in_word(first) {
        return text.find(|character| !is_in_word(character)).unwrap_or(text.len());
    }
    if let Some(sign) = [":=", ENDLESS_COMMENT].into_iter().find(|sign| text.starts_with(sign)) {
        return sign.len();
    }
    if let Some(quoted) = text.strip_prefix('`')
        && let Some(length) = quoted.find(['`', '\n'])
        && quoted[length..].starts_with('`')
    {
        return length + "``".len();
    }
    first.len_utf8()
}
