//! The drawing of each automaton.

use indexmap::IndexSet;
use itertools::{Itertools, chain, izip};
use minijinja::{Value, context};
use serde::Serialize;

use super::layout::{Arc, Size, lay_out};
use super::marks::{Arrow, MOST_TOKENS, Marks, arrows};
use super::scene::palette;
use super::words::{clipped, width_of};
use crate::front::outline::{Automaton, Edge, Location, Outline};

/// An automaton with more locations and arrows than this is listed, not drawn.
const MOST_DRAWN: usize = 150;
const LINE_HEIGHT: f64 = 14.0;
const LINE_LENGTH: usize = 28;
/// A box shows no more. Its tooltip has the rest.
const MOST_LINES: usize = 7;
/// From one token beside a location to the next.
const TOKEN_PITCH: f64 = 18.0;

/// A drawing of each automaton that is small enough, and a list of all other transitions.
pub fn drawings(outline: &Outline, marks: Option<Marks>) -> Value {
    let colours = palette(outline);
    let entry = |automaton: Option<&Automaton>, edge: &Edge| {
        context! {
            title => edge.steps.first().or(edge.name.as_ref()),
            guards => edge.guards,
            effects => edge.effects,
            marks => marks.map(|marks| marks.of_listed(automaton, edge)),
        }
    };
    let mut drawn = Vec::new();
    let mut listed = Vec::new();
    for automaton in &outline.automata {
        // An instance of a grammar need not have a process of every term.
        if marks.is_some_and(|marks| marks.scene.instance.is_some() && marks.parties(automaton).next().is_none()) {
            continue;
        }
        let arrows: usize = automaton.edges.iter().map(|edge| edge.ends.len()).sum();
        if automaton.locations.len() + arrows <= MOST_DRAWN {
            drawn.push(drawing(automaton, &colours, marks));
        } else {
            listed.extend(automaton.edges.iter().map(|edge| entry(Some(automaton), edge)));
        }
    }
    listed.extend(outline.free.iter().map(|edge| entry(None, edge)));
    let has_kinds = outline.automata.iter().filter(|automaton| automaton.replicated).count() > 1;
    context! { drawn, listed, has_kinds }
}

fn drawing(automaton: &Automaton, colours: &IndexSet<String>, marks: Option<Marks>) -> Value {
    let locations = &automaton.locations;
    let arrows = automaton.edges.iter().flat_map(|edge| arrows(automaton, edge)).collect_vec();
    let texts = locations.iter().map(Text::of_location).collect_vec();
    let labels = arrows.iter().map(Text::of_arrow).collect_vec();

    let ends = automaton.edges.iter().flat_map(|edge| &edge.ends);
    let arcs = ends.zip(&labels).map(|(&(from, to), label)| Arc { from, to, label: label.size() }).collect_vec();
    let sizes = texts.iter().map(Text::node_size).collect_vec();
    let initial_first = (0..locations.len()).sorted_by_key(|&position| !locations[position].initial).collect_vec();
    let layout = lay_out(&sizes, &arcs, &initial_first);

    // Tokens stand to the right of their location, where the layout leaves no room for them.
    let most_tokens = marks.map_or(0, |marks| marks.parties(automaton).count().min(MOST_TOKENS));
    let rightmost = layout.nodes.iter().map(|frame| frame.x + frame.width / 2.0).fold(0.0, f64::max);
    let width = layout.size.width.max(rightmost + TOKEN_PITCH * (most_tokens as f64 + 0.5));

    let nodes = izip!(locations, &texts, &layout.nodes).map(|(location, text, frame)| {
        context! {
            frame,
            lines => text.lines,
            tip => chain([&location.name], &location.lines).join("\n"),
            initial => location.initial,
            colour => colours.get_index_of(&location.name),
            marks => marks.map(|marks| marks.of_location(automaton, location)),
        }
    });
    let arrows = izip!(&arrows, &labels, &layout.routes).map(|(&arrow, label, route)| {
        context! {
            frame => route.label,
            path => route.path,
            lines => label.lines,
            tip => chain!(&arrow.edge.name, &arrow.edge.guards, &arrow.edge.effects).join("\n"),
            marks => marks.map(|marks| marks.of_arrow(arrow)),
        }
    });
    context! {
        name => automaton.name,
        replicated => automaton.replicated,
        width,
        height => layout.size.height,
        line_height => LINE_HEIGHT,
        token_pitch => TOKEN_PITCH,
        nodes => nodes.collect::<Value>(),
        arrows => arrows.collect::<Value>(),
    }
}

/// What stands in a location or on an arrow.
struct Text {
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    /// Its class in the style sheet.
    style: &'static str,
    text: String,
}

impl Text {
    fn of_location(location: &Location) -> Self {
        Self::new(chain(styled("name", [&location.name]), styled("guard", &location.lines)))
    }

    fn of_arrow(Arrow { edge, from, to, .. }: &Arrow) -> Self {
        // The names that Quartz gives begin with the two locations, which the arrow shows already.
        let ends = format!("{} -> {}", from.name, to.name);
        let name = edge.name.as_deref().map(|name| name.strip_prefix(&ends).unwrap_or(name));
        Self::new(chain!(styled("name", name), styled("guard", &edge.guards), styled("effect", &edge.effects)))
    }

    fn new(lines: impl Iterator<Item = Line>) -> Self {
        let mut lines = lines.take(MOST_LINES + 1).collect_vec();
        if let Some(one_too_many) = lines.get_mut(MOST_LINES) {
            one_too_many.text = "…".to_owned();
        }
        Self { lines }
    }

    /// The size of the label of an arrow that holds this text.
    fn size(&self) -> Size {
        const PADDING: Size = Size { width: 12.0, height: 6.0 };
        let width = self.lines.iter().map(|line| width_of(&line.text)).fold(0.0, f64::max) + PADDING.width;
        let height = match self.lines.len() {
            0 => 0.0,
            lines => lines as f64 * LINE_HEIGHT + PADDING.height,
        };
        Size { width, height }
    }

    /// The size of a location that holds this text.
    fn node_size(&self) -> Size {
        const LEAST_WIDTH: f64 = 64.0;
        const MORE_PADDING: Size = Size { width: 8.0, height: 12.0 };
        let Size { width, height } = self.size();
        Size { width: width.max(LEAST_WIDTH) + MORE_PADDING.width, height: height + MORE_PADDING.height }
    }
}

/// `texts`, wrapped into lines of one style. The backticks that `.rha` needs round some names are left out.
fn styled(style: &'static str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> impl Iterator<Item = Line> {
    texts.into_iter().flat_map(|text| wrapped(&text.as_ref().replace('`', ""))).map(move |text| Line { style, text })
}

/// Breaks `text` between words. A word that is longer than a line gets one of its own, up to twice as long.
fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < LINE_LENGTH => *line += &format!(" {word}"),
            _ => lines.push(clipped(word, 2 * LINE_LENGTH)),
        }
    }
    lines
}
