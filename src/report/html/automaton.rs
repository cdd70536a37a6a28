//! The drawing of each automaton, with what a scene marks in it.

use itertools::{Itertools, izip};
use minijinja::{Value, context};

use super::layout::{Arc, Size, lay_out};
use super::scene::{Scene, clipped, locations, width_of};
use crate::base::source::Place;
use crate::front::outline::{Automaton, Edge, Location, Outline};

/// An automaton with more locations and arrows than this is listed, not drawn.
const MOST_DRAWN: usize = 150;
const LINE_HEIGHT: f64 = 14.0;
const LINE_LENGTH: usize = 28;
const MOST_LINES: usize = 7;

/// What to mark in the drawings.
#[derive(Clone, Copy, Default)]
pub struct Marks<'a> {
    pub scene: Option<&'a Scene<'a>>,
    /// The transition to blame.
    pub transition: Option<&'a String>,
    /// The location to blame, for a trajectory.
    pub location: Option<&'a Place>,
}

impl Marks<'_> {
    /// The text of an edge, whether it is to blame, and the states that it leads into.
    fn edge(&self, edge: &Edge) -> Value {
        let is_this_edge = |transition: Option<&String>| transition.is_some_and(|name| edge.steps.contains(name));
        let states = match self.scene {
            Some(scene) => {
                (0..scene.states.len()).filter(|&state| is_this_edge(scene.transition_into(state))).join(" ")
            }
            None => String::new(),
        };
        context! {
            name => edge.name,
            guards => edge.guards,
            effects => edge.effects,
            failing => is_this_edge(self.transition),
            states,
        }
    }

    /// Who is in a location, for each state where anyone is. An automaton that exists once is 0.
    fn tokens(&self, automaton: &Automaton, location: &str) -> Vec<Value> {
        let Some(scene) = self.scene else { return Vec::new() };
        let cells = scene.cells.iter().filter(|cell| cell.variable == automaton.variable).collect_vec();
        let mut tokens = Vec::new();
        for state in 0..scene.states.len() {
            let here = cells.iter().filter(|cell| scene.value(state, cell) == location);
            let here = here.map(|cell| cell.owner.unwrap_or(0));
            let here = here.map(|process| [process, scene.kind_and_number(process).1]).collect_vec();
            if !here.is_empty() {
                tokens.push(context! { state, here });
            }
        }
        tokens
    }
}

/// A drawing of each automaton that is small enough, and a list of all other transitions.
pub fn drawings(outline: &Outline, marks: Marks) -> Value {
    let colours = locations(outline).collect_vec();
    let entry = |title: Option<&String>, edge| context! { title, edge => marks.edge(edge) };
    let mut drawn = Vec::new();
    let mut listed = Vec::new();
    for automaton in &outline.automata {
        let arrows: usize = automaton.edges.iter().map(|edge| edge.ends.len()).sum();
        if automaton.locations.len() + arrows <= MOST_DRAWN {
            drawn.push(drawing(automaton, &colours, marks));
        } else {
            listed.extend(automaton.edges.iter().map(|edge| entry(edge.steps.first(), edge)));
        }
    }
    listed.extend(outline.free.iter().map(|edge| entry(edge.name.as_ref(), edge)));
    context! { drawn, listed }
}

fn drawing(automaton: &Automaton, colours: &[String], marks: Marks) -> Value {
    let texts = automaton.locations.iter().map(Text::of_location).collect_vec();
    let mut arcs = Vec::new();
    let mut labels = Vec::new();
    for edge in &automaton.edges {
        for &(from, to) in &edge.ends {
            let label = Text::of_edge(edge);
            arcs.push(Arc { from, to, label: label.size() });
            labels.push((edge, label));
        }
    }
    let sizes = texts.iter().map(Text::node_size).collect_vec();
    let initial_first = (0..texts.len()).sorted_by_key(|&k| !automaton.locations[k].initial).collect_vec();
    let layout = lay_out(&sizes, &arcs, &initial_first);

    let nodes = izip!(&automaton.locations, &texts, &layout.nodes).map(|(location, text, frame)| {
        context! {
            frame,
            lines => text.0,
            tip => [&location.name].into_iter().chain(&location.lines).join("\n"),
            initial => location.initial,
            colour => colours.iter().position(|name| *name == location.name),
            failing => marks.location == Some(&location.place),
            tokens => marks.tokens(automaton, &location.name),
        }
    });
    let arrows = labels.iter().zip(&layout.routes).map(|((edge, label), route)| {
        context! { frame => route.label, path => route.path, lines => label.0, edge => marks.edge(edge) }
    });
    context! {
        name => automaton.name,
        replicated => automaton.replicated,
        size => [layout.size.width, layout.size.height],
        nodes => nodes.collect::<Value>(),
        arrows => arrows.collect::<Value>(),
    }
}

/// Short lines, each with its style.
struct Text(Vec<(&'static str, String)>);

impl Text {
    fn of_location(location: &Location) -> Self {
        Self::new([("name", std::slice::from_ref(&location.name)), ("guard", &location.lines)])
    }

    fn of_edge(edge: &Edge) -> Self {
        Self::new([("name", edge.name.as_slice()), ("guard", &edge.guards), ("effect", &edge.effects)])
    }

    /// Wraps the lines of each part, and cuts the whole off after `MOST_LINES`.
    fn new<'a>(parts: impl IntoIterator<Item = (&'static str, &'a [String])>) -> Self {
        let mut lines = Vec::new();
        for (style, part) in parts {
            for line in part.iter().flat_map(|line| wrapped(line)) {
                if lines.len() == MOST_LINES {
                    lines.push((style, "…".to_owned()));
                    return Self(lines);
                }
                lines.push((style, line));
            }
        }
        Self(lines)
    }

    fn size(&self) -> Size {
        if self.0.is_empty() {
            return Size { width: 16.0, height: 0.0 };
        }
        let width = width_of(self.0.iter().map(|(_, line)| line)) - 4.0;
        Size { width, height: self.0.len() as f64 * LINE_HEIGHT + 6.0 }
    }

    /// The size of a location that holds this text.
    fn node_size(&self) -> Size {
        const LEAST_WIDTH: f64 = 64.0;
        let Size { width, height } = self.size();
        Size { width: width.max(LEAST_WIDTH) + 8.0, height: height + 12.0 }
    }
}

fn wrapped(line: &str) -> Vec<String> {
    let words = line.split_whitespace().map(|word| clipped(word, LINE_LENGTH));
    let fits = |a: &String, b: &String| a.chars().count() + b.chars().count() < LINE_LENGTH;
    words.coalesce(|a, b| if fits(&a, &b) { Ok(format!("{a} {b}")) } else { Err((a, b)) }).collect()
}
