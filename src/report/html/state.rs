//! One state as a picture: what is shared on top, the processes under it, and an arrow for each pointer.

use itertools::Itertools;
use minijinja::{Value, context};

use super::scene::{Cell, Scene, clipped, width_of};
use crate::front::outline::Shape;

const HEAD_HEIGHT: f64 = 26.0;
const LINE_HEIGHT: f64 = 17.0;
const GAP: f64 = 14.0;
const TOP_MARGIN: f64 = 4.0;
/// Between the two rows, and under the second, where there are pointers.
const ARROW_ROOM: f64 = 30.0;
const LINE_LENGTH: usize = 30;
/// With several kinds, each process in a line is named with its kind.
const LINE_LENGTH_WITH_KINDS: usize = 48;

/// A box with the same place in every state.
struct Card<'a> {
    title: String,
    /// 0 for the shared variables, and for an automaton that exists once.
    process: usize,
    /// The cell whose value stands in the head.
    lead: Option<&'a Cell>,
    cells: Vec<&'a Cell>,
    x: f64,
    y: f64,
    width: f64,
}

impl<'a> Card<'a> {
    fn new(scene: &Scene, title: &str, process: usize, lead: Option<&'a Cell>, mut cells: Vec<&'a Cell>) -> Self {
        let lead = lead.filter(|lead| lead.shape == Shape::Location || process > 0);
        cells.retain(|cell| cell.shape != Shape::Location);
        let mut card = Self { title: title.to_owned(), process, lead, cells, x: 0.0, y: 0.0, width: 0.0 };
        let mut texts = Vec::new();
        for state in 0..scene.states.len() {
            texts.extend(card.cells.iter().map(|cell| line(scene, state, cell)));
            // The spaces leave room for the process's token.
            texts.push(format!("{} {}    ", card.title, card.location(scene, state)));
        }
        card.width = width_of(&texts);
        card
    }

    fn location(&self, scene: &Scene, state: usize) -> String {
        self.lead.map(|cell| clipped(scene.value(state, cell), LINE_LENGTH)).unwrap_or_default()
    }

    fn height(&self) -> f64 {
        HEAD_HEIGHT + if self.cells.is_empty() { 0.0 } else { self.cells.len() as f64 * LINE_HEIGHT + 8.0 }
    }

    fn in_state(&self, scene: &Scene, state: usize) -> Value {
        let changed = |cell: &Cell| state > 0 && scene.steps[state - 1].changes.contains_key(&cell.name);
        let lines = self.cells.iter().map(|cell| {
            context! { text => line(scene, state, cell), tip => scene.value(state, cell), changed => changed(cell) }
        });
        context! {
            title => self.title,
            process => self.process,
            number => scene.kind_and_number(self.process).1,
            location => self.location(scene, state),
            colour => self.lead.and_then(|cell| scene.colour(scene.value(state, cell))),
            moved => self.lead.is_some_and(changed),
            blamed => state == scene.steps.len() && scene.is_blamed(self.process),
            frame => [self.x, self.y, self.width, self.height()],
            lines => lines.collect::<Value>(),
        }
    }
}

fn line(scene: &Scene, state: usize, cell: &Cell) -> String {
    let room = if scene.sizes.is_empty() { LINE_LENGTH } else { LINE_LENGTH_WITH_KINDS };
    clipped(&format!("{} = {}", cell.name, scene.value(state, cell)), room)
}

/// A picture of each state of the scene.
pub fn pictures(scene: &Scene) -> Vec<Value> {
    let mut shared = shared_cards(scene);
    let mut processes = (1..=scene.n).map(|process| process_card(scene, process)).collect_vec();
    let width = row_width(&shared).max(row_width(&processes));
    let middle = place_row(&mut shared, width, TOP_MARGIN);
    let height = place_row(&mut processes, width, middle);

    let cards = || shared.iter().chain(&processes);
    let picture = |state| {
        context! {
            size => (width, height),
            cards => cards().map(|card| card.in_state(scene, state)).collect::<Value>(),
            pointers => cards().flat_map(|card| pointers(scene, state, card, &processes)).collect::<Value>(),
        }
    };
    (0..scene.states.len()).map(picture).collect()
}

/// One card for the globals, if there are any, and one for each automaton that exists once.
fn shared_cards<'a>(scene: &'a Scene) -> Vec<Card<'a>> {
    let is_global = |cell: &&Cell| cell.owner.is_none() && !scene.singles().any(|(name, _)| cell.belongs_to(name));
    let globals = Card::new(scene, "shared", 0, None, scene.cells.iter().filter(is_global).collect());
    let mut cards = Vec::new();
    if !globals.cells.is_empty() {
        cards.push(globals);
    }
    for (name, location) in scene.singles() {
        let cells = scene.cells.iter().filter(|cell| cell.belongs_to(name)).collect();
        cards.push(Card::new(scene, name, 0, Some(location), cells));
    }
    cards
}

fn process_card<'a>(scene: &'a Scene, process: usize) -> Card<'a> {
    let cells = scene.cells.iter().filter(|cell| cell.owner == Some(process)).collect();
    Card::new(scene, scene.kind_and_number(process).0.unwrap_or_default(), process, scene.lead(process), cells)
}

fn row_width(row: &[Card]) -> f64 {
    row.iter().map(|card| card.width + GAP).sum::<f64>() + GAP
}

/// Centres `row` in a picture of this `width`, from `top` down. Returns where the next row starts.
fn place_row(row: &mut [Card], width: f64, top: f64) -> f64 {
    if row.is_empty() {
        return top;
    }
    let mut x = ((width - row_width(row)) / 2.0).round() + GAP;
    for card in row.iter_mut() {
        card.x = x;
        card.y = top;
        x += card.width + GAP;
    }
    let height = row.iter().map(Card::height).fold(0.0, f64::max);
    let has_pointers = row.iter().flat_map(|card| &card.cells).any(|cell| cell.shape == Shape::Pointer);
    top + height + GAP + if has_pointers { ARROW_ROOM } else { 0.0 }
}

/// An arrow for each pointer on `card` that names a process.
fn pointers(scene: &Scene, state: usize, card: &Card, processes: &[Card]) -> Vec<Value> {
    const LABEL_LENGTH: usize = 12;
    let cells = card.cells.iter().filter(|cell| cell.shape == Shape::Pointer).collect_vec();
    let mut arrows = Vec::new();
    for (position, cell) in cells.iter().enumerate() {
        let named = scene.target(state, cell);
        let Some(target) = processes.iter().find(|target| Some(target.process) == named) else { continue };
        let share = (position + 1) as f64 / (cells.len() + 1) as f64;
        let Arrow { x1, y1, x2, y2, bend } = Arrow::between(card, target, share, scene.n);
        let path = format!("M{x1:.0} {y1:.0}C{x1:.0} {bend:.0} {x2:.0} {bend:.0} {x2:.0} {y2:.0}");
        // The curve's point at t = 1/2.
        let middle = [(x1 + x2) / 2.0, (y1 + 6.0 * bend + y2) / 8.0].map(f64::round);
        arrows.push(context! { path, middle, name => clipped(&cell.variable, LABEL_LENGTH) });
    }
    arrows
}

/// A cubic Bézier curve from (x1, y1) to (x2, y2), with both control points at the height `bend`.
struct Arrow {
    x1: f64,
    y1: f64,
    x2: f64,
    y2: f64,
    bend: f64,
}

impl Arrow {
    /// From the bottom of `card`: down to a process, or in an arc to one beside it. `share`, between 0 and 1, keeps the
    /// arrows of one card apart.
    fn between(card: &Card, target: &Card, share: f64, processes: usize) -> Self {
        let bottom = card.y + card.height();
        if card.process == 0 {
            return Self {
                x1: card.x + card.width * share,
                y1: bottom,
                x2: target.x + target.width * share,
                y2: target.y,
                bend: target.y - ARROW_ROOM * 0.8,
            };
        }
        Self {
            x1: card.x + card.width * share / 2.0,
            y1: bottom,
            x2: target.x + target.width * (1.0 + share) / 2.0,
            y2: bottom,
            // Each process has a depth of its own, so that arcs do not coincide.
            bend: bottom + ARROW_ROOM * (0.7 + 0.8 * card.process as f64 / processes as f64),
        }
    }
}
