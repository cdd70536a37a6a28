//! One state as a picture: what is shared on top, the processes under it, and an arrow for each pointer.

use itertools::Itertools;
use minijinja::{Value, context};

use super::scene::{Cell, Scene, clipped, width_of};
use crate::front::outline::Shape;

const HEAD_HEIGHT: f64 = 26.0;
const LINE_HEIGHT: f64 = 17.0;
const GAP: f64 = 14.0;
/// Between the two rows, and under the second, where there are pointers.
const ARROW_ROOM: f64 = 30.0;
const LINE_LENGTH: usize = 30;

/// A box with the same place in every state.
struct Card<'a> {
    title: String,
    process: usize,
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
        let texts = (0..scene.states.len()).flat_map(|state| {
            let lines = card.cells.iter().map(|cell| line(scene, state, cell)).collect_vec();
            lines.into_iter().chain([format!("{} {}    ", card.title, card.location(scene, state))])
        });
        card.width = width_of(&texts.collect_vec());
        card
    }

    fn location(&self, scene: &Scene, state: usize) -> String {
        self.lead.map(|cell| clipped(&scene.states[state][&cell.name], LINE_LENGTH)).unwrap_or_default()
    }

    fn height(&self) -> f64 {
        HEAD_HEIGHT + if self.cells.is_empty() { 0.0 } else { self.cells.len() as f64 * LINE_HEIGHT + 8.0 }
    }

    fn in_state(&self, scene: &Scene, state: usize) -> Value {
        let changed = |cell: &Cell| state > 0 && scene.steps[state - 1].changes.contains_key(&cell.name);
        let lines = self.cells.iter().map(|cell| {
            context! { text => line(scene, state, cell), tip => scene.states[state][&cell.name], changed => changed(cell) }
        });
        context! {
            title => self.title,
            process => self.process,
            location => self.location(scene, state),
            colour => self.lead.and_then(|cell| scene.colour(&scene.states[state][&cell.name])),
            moved => self.lead.is_some_and(changed),
            blamed => state == scene.steps.len() && scene.is_blamed(self.process),
            frame => [self.x, self.y, self.width, self.height()],
            lines => lines.collect::<Value>(),
        }
    }
}

fn line(scene: &Scene, state: usize, cell: &Cell) -> String {
    clipped(&format!("{} = {}", cell.name, scene.states[state][&cell.name]), LINE_LENGTH)
}

/// A picture of each state of the scene.
pub fn pictures(scene: &Scene) -> Vec<Value> {
    let cells_where = |wanted: &dyn Fn(&Cell) -> bool| scene.cells.iter().filter(|cell| wanted(cell)).collect_vec();
    let belongs_to =
        |cell: &Cell, single: &str| cell.name.strip_prefix(single).is_some_and(|rest| rest.starts_with('.'));
    let globals = cells_where(&|cell| cell.owner.is_none() && !scene.singles().any(|(name, _)| belongs_to(cell, name)));
    let singles = scene.singles().map(|(name, lead)| {
        Card::new(scene, name, 0, Some(lead), cells_where(&|cell| cell.owner.is_none() && belongs_to(cell, name)))
    });
    let globals = Some(Card::new(scene, "shared", 0, None, globals)).filter(|card| !card.cells.is_empty());
    let mut shared = globals.into_iter().chain(singles).collect_vec();
    let own =
        |process| Card::new(scene, "", process, scene.lead(process), cells_where(&|cell| cell.owner == Some(process)));
    let mut processes = (1..=scene.n).map(own).collect_vec();

    let row_width = |cards: &[Card]| cards.iter().map(|card| card.width + GAP).sum::<f64>() + GAP;
    let width = row_width(&shared).max(row_width(&processes));
    let mut y = 4.0;
    for row in [&mut shared, &mut processes].into_iter().filter(|row| !row.is_empty()) {
        let mut x = ((width - row_width(row)) / 2.0).round() + GAP;
        for card in row.iter_mut() {
            (card.x, card.y) = (x, y);
            x += card.width + GAP;
        }
        let has_pointers = row.iter().flat_map(|card| &card.cells).any(|cell| cell.shape == Shape::Pointer);
        y += row.iter().map(Card::height).fold(0.0, f64::max) + if has_pointers { ARROW_ROOM + GAP } else { GAP };
    }
    let picture = |state| {
        let cards = || shared.iter().chain(&processes);
        context! {
            size => (width, y),
            cards => cards().map(|card| card.in_state(scene, state)).collect::<Value>(),
            pointers => cards().flat_map(|card| pointers(scene, state, card, &processes)).collect::<Value>(),
        }
    };
    (0..scene.states.len()).map(picture).collect()
}

/// Arrows from the bottom of `card`: down to a process, or in an arc to one beside it.
fn pointers(scene: &Scene, state: usize, card: &Card, processes: &[Card]) -> Vec<Value> {
    let cells = card.cells.iter().filter(|cell| cell.shape == Shape::Pointer).collect_vec();
    let arrows = cells.iter().enumerate().filter_map(|(k, cell)| {
        let target = processes.get(scene.states[state][&cell.name].parse::<usize>().ok()?.checked_sub(1)?)?;
        let (share, y1) = ((k + 1) as f64 / (cells.len() + 1) as f64, card.y + card.height());
        let (x1, x2, y2, bend) = match card.process {
            0 => (card.x + card.width * share, target.x + target.width * share, target.y, target.y - ARROW_ROOM * 0.8),
            _ => {
                let bend = y1 + ARROW_ROOM * (0.7 + 0.8 * card.process as f64 / scene.n as f64);
                (card.x + card.width * share / 2.0, target.x + target.width * (1.0 + share) / 2.0, y1, bend)
            }
        };
        let path = format!("M{x1:.0} {y1:.0}C{x1:.0} {bend:.0} {x2:.0} {bend:.0} {x2:.0} {y2:.0}");
        let middle = [(x1 + x2) / 2.0, (y1 + 6.0 * bend + y2) / 8.0].map(f64::round);
        Some(context! { path, middle, name => clipped(&cell.variable, 12) })
    });
    arrows.collect()
}
