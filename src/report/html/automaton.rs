//! The drawing of each automaton, with what a scene marks in it.

use itertools::Itertools;
use minijinja::{Value, context};

use super::layout::{Size, lay_out};
use super::scene::{Scene, clipped, locations, width_of};
use crate::base::source::Place;
use crate::front::outline::{Automaton, Edge, Outline};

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
    fn edge(&self, edge: &Edge) -> Value {
        let leads_to = |scene: &Scene| {
            let states = 0..scene.states.len();
            states.filter(|&k| scene.transition_into(k).is_some_and(|name| edge.steps.contains(name))).join(" ")
        };
        context! {
            name => edge.name,
            guards => edge.guards,
            effects => edge.effects,
            failing => self.transition.is_some_and(|name| edge.steps.contains(name)),
            states => self.scene.map(leads_to).unwrap_or_default(),
        }
    }

    /// Who is in a location, for each state where anyone is. An automaton that exists once is 0.
    fn tokens(&self, automaton: &Automaton, location: &str) -> Value {
        let Some(scene) = self.scene else { return Value::from(Vec::<Value>::new()) };
        let cells = scene.cells.iter().filter(|cell| cell.variable == automaton.variable).collect_vec();
        let tokens = scene.states.iter().enumerate().filter_map(|(state, values)| {
            let here = cells.iter().filter(|cell| values[&cell.name] == location);
            let here = here.map(|cell| cell.owner.unwrap_or(0)).collect_vec();
            (!here.is_empty()).then(|| context! { state, here })
        });
        tokens.collect()
    }
}

pub fn drawings(outline: &Outline, marks: Marks) -> Value {
    let (small, large): (Vec<_>, Vec<_>) = outline.automata.iter().partition(|automaton| {
        automaton.locations.len() + automaton.edges.iter().map(|edge| edge.ends.len()).sum::<usize>() <= MOST_DRAWN
    });
    let colours = locations(outline).collect_vec();
    let undrawn = large.iter().flat_map(|automaton| automaton.edges.iter().map(|edge| (edge.steps.first(), edge)));
    let listed = undrawn.chain(outline.free.iter().map(|edge| (edge.name.as_ref(), edge)));
    context! {
        drawn => small.iter().map(|automaton| drawing(automaton, &colours, marks)).collect::<Value>(),
        listed => listed.map(|(title, edge)| context! { title, edge => marks.edge(edge) }).collect::<Value>(),
    }
}

fn drawing(automaton: &Automaton, colours: &[String], marks: Marks) -> Value {
    let texts = automaton
        .locations
        .iter()
        .map(|location| Text::new([("name", std::slice::from_ref(&location.name)), ("guard", &location.lines)]));
    let texts = texts.collect_vec();
    let labels = automaton.edges.iter().flat_map(|edge| {
        let parts = [("name", edge.name.as_slice()), ("guard", &edge.guards), ("effect", &edge.effects)];
        edge.ends.iter().map(move |&ends| (edge, ends, Text::new(parts)))
    });
    let labels = labels.collect_vec();
    let layout = lay_out(
        &texts.iter().map(|text| (text.size().0.max(64.0) + 8.0, text.size().1 + 12.0)).collect_vec(),
        &labels.iter().map(|(_, (from, to), text)| (*from, *to, text.size())).collect_vec(),
        &(0..texts.len()).sorted_by_key(|&k| !automaton.locations[k].initial).collect_vec(),
    );
    let nodes = automaton.locations.iter().zip(&texts).zip(&layout.nodes).map(|((location, text), frame)| {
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
    let arrows = labels.iter().zip(&layout.edges).map(|((edge, _, text), (frame, path))| {
        context! { frame, path, lines => text.0, edge => marks.edge(edge) }
    });
    context! {
        name => automaton.name,
        replicated => automaton.replicated,
        size => layout.size,
        nodes => nodes.collect::<Value>(),
        arrows => arrows.collect::<Value>(),
    }
}

/// Short lines, each with its style.
struct Text(Vec<(&'static str, String)>);

impl Text {
    fn new<'a>(parts: impl IntoIterator<Item = (&'static str, &'a [String])>) -> Self {
        let lines = parts
            .into_iter()
            .flat_map(|(style, part)| part.iter().flat_map(|line| wrapped(line)).map(move |line| (style, line)));
        let mut lines = lines.take(MOST_LINES + 1).collect_vec();
        if lines.len() > MOST_LINES {
            lines[MOST_LINES].1 = "…".to_owned();
        }
        Self(lines)
    }

    fn size(&self) -> Size {
        match self.0.len() {
            0 => (16.0, 0.0),
            count => (width_of(self.0.iter().map(|(_, line)| line)) - 4.0, count as f64 * LINE_HEIGHT + 6.0),
        }
    }
}

fn wrapped(line: &str) -> Vec<String> {
    let words = line.split_whitespace().map(|word| clipped(word, LINE_LENGTH));
    let fits = |a: &String, b: &String| a.chars().count() + b.chars().count() < LINE_LENGTH;
    words.coalesce(|a, b| if fits(&a, &b) { Ok(format!("{a} {b}")) } else { Err((a, b)) }).collect()
}
