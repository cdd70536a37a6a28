//! A state as cards: what is shared on top, and the processes under it, each with the pointers that name it.
//!
//! One set of cards serves all the states of a scene. It holds every value that a cell ever has, and shows one.

use std::collections::HashSet;

use itertools::Itertools;
use minijinja::{Value, context};

use super::scene::{Cell, Party, Scene};
use super::when::{When, stays};
use super::words::{clipped, width_of};
use crate::front::outline::Shape;
use crate::interpreter::trace::kind_and_number;

/// A longer value is cut short, and has a tooltip.
const VALUE_LENGTH: usize = 40;
/// A shared card with more lines gets several columns.
const COLUMN_LENGTH: usize = 8;
/// What a process's token takes in the head of its card.
const TOKEN_WIDTH: f64 = 24.0;

/// The cards of a scene.
pub fn cards(scene: &Scene) -> Value {
    let (processes, singles): (Vec<_>, Vec<_>) = scene.parties.iter().partition(|party| party.token.is_some());
    let owned: HashSet<_> = scene.parties.iter().flat_map(|party| &party.cells).map(|cell| &cell.name).collect();
    let cells = scene.cells.iter().filter(|cell| !owned.contains(&cell.name)).cloned().collect();
    let globals = Party { name: "globals".to_owned(), token: None, cells, lead: None };
    let shared = (!globals.cells.is_empty()).then_some(&globals).into_iter().chain(singles).collect_vec();

    let shared_pointers = pointers(&shared);
    let own_pointers = pointers(&processes);
    let process = |party: &&Party| {
        context! {
            card => card(scene, party),
            from_above => incoming(scene, &shared_pointers, party),
            from_beside => incoming(scene, &own_pointers, party),
        }
    };
    context! {
        shared => shared.iter().map(|party| card(scene, party)).collect::<Value>(),
        processes => processes.iter().map(process).collect::<Value>(),
        process_width => processes.iter().map(|party| width(scene, party)).fold(0.0, f64::max),
    }
}

fn card(scene: &Scene, party: &Party) -> Value {
    let last = scene.last();
    let heads = stays(last, |state| party.lead.as_ref().map(|lead| scene.value(state, lead)));
    let heads = heads.iter().map(|stay| {
        context! {
            when => When::during(&stay.states, last),
            colour => stay.value.and_then(|value| scene.colour(value)),
            location => party.location().and(stay.value),
        }
    });
    context! {
        title => title(scene, party),
        token => party.token,
        heads => heads.collect::<Value>(),
        moved => party.location().map(|location| scene.changed(location)).unwrap_or_default(),
        blamed => scene.is_blamed(party),
        lines => listed(party).map(|cell| line(scene, cell)).collect::<Value>(),
        width => width(scene, party),
        columns => listed(party).count().div_ceil(COLUMN_LENGTH).max(1),
    }
}

/// What stands in the head of a card, between the token and the location.
fn title<'a>(scene: &'a Scene, party: &'a Party) -> &'a str {
    match party.id() {
        Some(id) if scene.instance.is_none() => {
            let (kind, _) = kind_and_number(scene.sizes, id);
            kind.unwrap_or(if party.location().is_some() { "" } else { "process" })
        }
        _ => &party.name,
    }
}

/// The cells that get a line. A location stands in the head.
fn listed(party: &Party) -> impl Iterator<Item = &Cell> {
    party.cells.iter().filter(|cell| cell.shape != Shape::Location)
}

fn line(scene: &Scene, cell: &Cell) -> Value {
    let values = scene.stays_of(cell).into_iter().map(|stay| {
        let text = clipped(stay.value, VALUE_LENGTH);
        let tip = (text != stay.value).then_some(stay.value);
        context! { when => When::during(&stay.states, scene.last()), text, tip }
    });
    context! {
        name => cell.name,
        is_pointer => cell.shape == Shape::Pointer,
        changed => scene.changed(cell),
        values => values.collect::<Value>(),
    }
}

/// The width in pixels of the longest line that a card ever shows.
fn width(scene: &Scene, party: &Party) -> f64 {
    let widest_value = |cell: &Cell| {
        let stays = scene.stays_of(cell);
        stays.iter().map(|stay| width_of(&clipped(stay.value, VALUE_LENGTH))).fold(0.0, f64::max)
    };
    let token = if party.token.is_some() { TOKEN_WIDTH } else { 0.0 };
    let head = token + width_of(&format!("{} ", title(scene, party))) + party.location().map_or(0.0, widest_value);
    listed(party).map(|cell| width_of(&format!("{} = ", cell.name)) + widest_value(cell)).fold(head, f64::max)
}

fn pointers<'a>(parties: &[&'a Party]) -> Vec<&'a Cell> {
    parties.iter().flat_map(|party| &party.cells).filter(|cell| cell.shape == Shape::Pointer).collect()
}

/// The names of those of `pointers` that point to `process`, for each stretch of states in which some do.
fn incoming(scene: &Scene, pointers: &[&Cell], process: &Party) -> Value {
    let names_in = |state: usize| {
        let pointing = pointers.iter().filter(|cell| scene.target(state, cell) == process.id());
        pointing.map(|cell| &cell.name).collect_vec()
    };
    let stays = stays(scene.last(), names_in).into_iter().filter(|stay| !stay.value.is_empty());
    stays.map(|stay| context! { when => When::during(&stay.states, scene.last()), names => stay.value }).collect()
}
