//! A network's text, in pieces that can be put in another order.

use std::fmt;

use fastrand::Rng;
use itertools::Itertools;

#[derive(Clone)]
pub enum Item {
    Line(String),
    Automaton { head: String, members: Vec<String> },
}

#[derive(Clone)]
pub struct Sketch(pub Vec<Item>);

impl fmt::Display for Sketch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|item| match item {
            Item::Line(line) => writeln!(out, "{line};"),
            Item::Automaton { head, members } => {
                writeln!(out, "automaton {head} {{\n    {}\n}}", members.join("\n    "))
            }
        })
    }
}

impl Sketch {
    pub fn with(&self, lines: impl IntoIterator<Item = String>) -> Self {
        Self(self.0.iter().cloned().chain(lines.into_iter().map(Item::Line)).collect())
    }

    /// Automata keep their order among themselves: it is the order in which they hear a broadcast.
    pub fn shuffled(&self, random: &mut Rng) -> Self {
        let is_automaton = |item: &&mut Item| matches!(item, Item::Automaton { .. });
        let (mut items, mut original) = (self.0.clone(), self.0.clone());
        random.shuffle(&mut items);
        for (place, automaton) in items.iter_mut().filter(is_automaton).zip(original.iter_mut().filter(is_automaton)) {
            if let Item::Automaton { members, .. } = automaton {
                random.shuffle(members);
            }
            std::mem::swap(place, automaton);
        }
        Self(items)
    }
}

/// Gives all but the properties new names, which sort the other way round.
pub fn renamed(text: &str) -> String {
    let words = text.chars().chunk_by(char::is_ascii_alphanumeric);
    let rename = |word: String| match word.as_bytes() {
        [letter @ b'a'..=b'z', b'0'..=b'9', ..] if *letter != b'p' => {
            format!("{}_{}", char::from(b'z' - (letter - b'a')), 999 - word[1..].parse::<u32>().expect("digits"))
        }
        _ => word,
    };
    words.into_iter().map(|(_, word)| rename(word.collect())).collect()
}
