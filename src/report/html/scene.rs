//! States in a row, as all the pictures of a run or of a failed step see them.

use indexmap::IndexSet;
use itertools::Itertools;

use crate::front::outline::{Outline, Shape};
use crate::interpreter::trace::{Action, Sizes, Step, Values, id_of, kind_and_number, parse_process};
use crate::outcome::Blame;

/// The states of a run, or the two of a failed step, with the steps between them.
pub struct Scene<'a> {
    pub outline: &'a Outline,
    /// The number of processes: 0 if the model has none.
    pub n: usize,
    /// Here a process is its id from 1 to `n`. These say which kind and number the user knows it by.
    pub sizes: &'a Sizes,
    pub steps: &'a [Step],
    /// One more than there are steps.
    pub states: Vec<Values>,
    pub broken: Option<&'a Blame>,
    pub cells: Vec<Cell>,
    /// Locations and whatever stands in for them, numbered for their colours.
    palette: IndexSet<String>,
}

/// A variable with its subscripts, such as `x[2]`.
pub struct Cell {
    pub name: String,
    pub variable: String,
    /// The process in its first subscript.
    pub owner: Option<usize>,
    pub shape: Shape,
}

impl Cell {
    fn new(name: &str, outline: &Outline, sizes: &Sizes) -> Self {
        let mut variable = name.to_owned();
        let mut owner = None;
        // The name of an imported variable may itself hold a bracket.
        if !outline.variables.contains_key(name)
            && let Some((array, subscripts)) = name.rsplit_once('[')
        {
            let first = subscripts.split([',', ']']).next().and_then(parse_process);
            owner = first.map(|(kind, number)| id_of(sizes, kind, number));
            // A name that several kinds share is that of the owner's variable.
            let qualified = first.and_then(|(kind, _)| Some(format!("{}.{array}", kind?)));
            variable = qualified.filter(|it| outline.variables.contains_key(it)).unwrap_or_else(|| array.to_owned());
        }
        let shape = outline.variables.get(&variable).copied().unwrap_or(Shape::Member);
        Self { name: name.to_owned(), variable, owner, shape }
    }

    /// Whether it is a variable of the automaton with this name, which exists once.
    pub fn belongs_to(&self, automaton: &str) -> bool {
        self.owner.is_none() && self.name.strip_prefix(automaton).is_some_and(|rest| rest.starts_with('.'))
    }
}

impl<'a> Scene<'a> {
    pub fn new(
        outline: &'a Outline,
        n: usize,
        sizes: &'a Sizes,
        steps: &'a [Step],
        states: Vec<Values>,
        broken: Option<&'a Blame>,
    ) -> Self {
        let cells = states[0].keys().map(|name| Cell::new(name, outline, sizes)).collect();
        let mut scene = Self { outline, n, sizes, steps, states, broken, cells, palette: locations(outline).collect() };
        let leads = (1..=n).filter_map(|process| scene.lead(process)).map(|cell| cell.name.clone()).collect_vec();
        for state in &scene.states {
            scene.palette.extend(leads.iter().map(|lead| state[lead].clone()));
        }
        scene
    }

    /// The kind of a process, if there are several, and its number within that.
    pub fn kind_and_number(&self, process: usize) -> (Option<&str>, usize) {
        kind_and_number(self.sizes, process)
    }

    /// The process that `cell` points to in a state.
    pub fn target(&self, state: usize, cell: &Cell) -> Option<usize> {
        parse_process(self.value(state, cell)).map(|(kind, number)| id_of(self.sizes, kind, number))
    }

    /// What `cell` holds in a state.
    pub fn value(&self, state: usize, cell: &Cell) -> &str {
        &self.states[state][&cell.name]
    }

    /// The cell that says best where a process is: its location, or else a member of an enum.
    pub fn lead(&self, process: usize) -> Option<&Cell> {
        let own = || self.cells.iter().filter(|cell| cell.owner == Some(process) && !cell.name.contains(','));
        [Shape::Location, Shape::Member, Shape::Other].iter().find_map(|&shape| own().find(|cell| cell.shape == shape))
    }

    /// Each automaton that exists once, with the cell that holds its location.
    pub fn singles(&self) -> impl Iterator<Item = (&str, &Cell)> {
        let singles = self.outline.automata.iter().filter(|automaton| !automaton.replicated);
        singles.filter_map(|single| Some((&*single.name, self.cells.iter().find(|cell| cell.name == single.variable)?)))
    }

    pub fn colour(&self, location: &str) -> Option<usize> {
        self.palette.get_index_of(location)
    }

    /// Whether the property is false of `process`.
    pub fn is_blamed(&self, process: usize) -> bool {
        self.broken.is_some_and(|blame| blame.ids(self.sizes).contains(&process))
    }

    /// The name of the transition that leads to a state.
    pub fn transition_into(&self, state: usize) -> Option<&String> {
        match &self.steps.get(state.checked_sub(1)?)?.action {
            Action::Transition { transition, .. } => Some(transition),
            Action::Delay { .. } => None,
        }
    }
}

/// The names of all locations. Their order gives their colours.
pub fn locations(outline: &Outline) -> impl Iterator<Item = String> {
    outline.automata.iter().flat_map(|automaton| &automaton.locations).map(|location| location.name.clone()).unique()
}

/// At most `room` characters.
pub fn clipped(text: &str, room: usize) -> String {
    if text.chars().count() <= room {
        text.to_owned()
    } else {
        text.chars().take(room.saturating_sub(1)).collect::<String>() + "…"
    }
}

/// An upper estimate for the page's monospace font at 12 pixels.
pub const CHARACTER_WIDTH: f64 = 7.3;

/// The width of a box round these lines.
pub fn width_of<'a>(lines: impl IntoIterator<Item = &'a String>) -> f64 {
    const PADDING: f64 = 16.0;
    let longest = lines.into_iter().map(|line| line.chars().count()).max().unwrap_or(0);
    (longest as f64 * CHARACTER_WIDTH).ceil() + PADDING
}
