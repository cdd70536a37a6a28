//! Where one declaration or statement ends and the next begins, judged from the tokens alone.
//!
//! The language reserves no opening word and needs no `;`, so this is a guess. The parser has the last word on each piece.

use super::parse_errors::OPENING_WORDS;
use super::tokens::Token;

/// These stand before `location` or `channel`.
const MODIFIERS: [&str; 4] = ["broadcast", "committed", "initial", "urgent"];
/// The opening words that are too short or too rare to be offered for a typo.
const MINOR_OPENING_WORDS: [&str; 5] = ["at", "let", "priority", "reachable", "type"];
/// These continue what stands before them.
const JOINING_WORDS: [&str; 11] =
    ["and", "else", "iff", "implies", "in", "leadsto", "or", "then", "where", "with", "within"];
/// These need something after them.
const PREFIX_WORDS: [&str; 4] = ["exists", "forall", "if", "not"];

/// What a piece stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Block {
    File,
    Automaton,
    Location,
    Transition,
}

impl Block {
    pub const ALL: [Self; 4] = [Self::File, Self::Automaton, Self::Location, Self::Transition];

    /// The texts that make a whole document of a piece of this block, to go before and after it.
    pub fn frame(self) -> (&'static str, &'static str) {
        match self {
            Self::File => ("", ""),
            Self::Automaton => ("automaton a {\n", "}"),
            Self::Location => ("automaton a { location l {\n", "}}"),
            Self::Transition => ("transition t {\n", "}"),
        }
    }

    /// The blocks that this one can stand in, at any depth.
    pub fn enclosing(self) -> &'static [Self] {
        match self {
            Self::File => &[],
            Self::Automaton => &[Self::File],
            Self::Location | Self::Transition => &[Self::Automaton, Self::File],
        }
    }

    /// The block that a `{` opens in the piece that `tokens` start with. The braces of an `enum` open none.
    pub fn opened_by(tokens: &[Token]) -> Option<Self> {
        match keyword(tokens)? {
            "automaton" => Some(Self::Automaton),
            "location" => Some(Self::Location),
            "transition" => Some(Self::Transition),
            _ => None,
        }
    }
}

fn is_opening(word: &str) -> bool {
    OPENING_WORDS.contains(&word) || MINOR_OPENING_WORDS.contains(&word) || MODIFIERS.contains(&word)
}

/// The word that says what the piece at the start of `tokens` is. An update has none, and nor has a misspelt piece.
fn keyword<'t>(tokens: &[Token<'t>]) -> Option<&'t str> {
    let first = tokens.iter().find(|token| !MODIFIERS.contains(&token.text))?;
    is_opening(first.text).then_some(first.text)
}

/// Whether `tokens[position]`, which has a token before it, seems to start a piece.
pub fn starts_piece(tokens: &[Token], position: usize) -> bool {
    let token = tokens[position];
    let previous = tokens[position - 1];
    if (token.word().is_none() && token.text != "∀") || JOINING_WORDS.contains(&token.text) {
        return false;
    }
    match token.indentation {
        Some(_) => is_opening(token.text) || can_end_piece(previous) || starts_update(&tokens[position..]),
        None => is_opening(token.text) && can_end_piece(previous),
    }
}

/// Whether `tokens` start with a line such as `initial location a`.
///
/// After an unfinished `var x:`, the parser takes the `initial` for the missing name, and finds nothing wrong.
pub fn starts_with_modifier(tokens: &[Token]) -> bool {
    let [first, second, ..] = tokens else { return false };
    let is_modified = MODIFIERS.contains(&second.text) || matches!(second.text, "location" | "channel");
    first.indentation.is_some() && MODIFIERS.contains(&first.text) && second.indentation.is_none() && is_modified
}

fn can_end_piece(token: Token) -> bool {
    let text = token.text;
    match token.word() {
        Some(_) => !is_opening(text) && !JOINING_WORDS.contains(&text) && !PREFIX_WORDS.contains(&text),
        None => matches!(text, ")" | "]" | "}" | "'" | "′" | "’"),
    }
}

/// Whether the line that `tokens` start with opens with an update.
fn starts_update(tokens: &[Token]) -> bool {
    let line = tokens[1..].iter().take_while(|token| token.indentation.is_none());
    line.take_while(|token| !matches!(token.text, "{" | "}" | ";")).any(|token| token.text == ":=")
}

/// Whether `piece`, a member of an automaton that does not parse, may be meant as its initial location.
pub fn may_be_initial(piece: &[Token]) -> bool {
    piece[0].text == "initial" || keyword(piece).is_none()
}

/// The names that `piece` may be meant to declare. In doubt a word counts, as that only keeps an error back.
pub fn declared_names<'t>(piece: &[Token<'t>]) -> Vec<&'t str> {
    let has = |text: &str| piece.iter().any(|token| token.text == text);
    match keyword(piece) {
        Some("automaton") => [names_at_head(piece), vec!["q"]].concat(),
        Some("channel" | "choose" | "const" | "enum" | "global" | "label" | "let") => names_at_head(piece),
        Some("location" | "param" | "predicate" | "type" | "var") => names_at_head(piece),
        // Lemmas can speak of the observer of a response.
        Some("property" | "lemma") if has("leadsto") => names_at_head(piece),
        Some(_) => Vec::new(),
        None if has("{") => piece.iter().filter_map(Token::word).chain(["q"]).collect(),
        None if has(":=") => Vec::new(),
        None => piece.iter().filter_map(Token::word).collect(),
    }
}

/// The words before the type or the value of a declaration, but for those in brackets.
fn names_at_head<'t>(piece: &[Token<'t>]) -> Vec<&'t str> {
    let mut names = Vec::new();
    let mut is_in_brackets = false;
    for token in piece {
        match token.text {
            "(" | "[" => is_in_brackets = true,
            ")" | "]" => is_in_brackets = false,
            ":" | "=" if names.len() > 1 => break,
            _ if is_in_brackets => {}
            _ => names.extend(token.word()),
        }
    }
    names
}
