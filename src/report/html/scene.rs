//! States in a row, as all the pictures of a run or of a failed step see them.

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use super::when::{Stay, When, stays};
use crate::front::outline::{Outline, Shape};
use crate::interpreter::trace::{Instance, Sizes, Step, Trace, Values, id_of, kind_and_number, parse_process};
use crate::outcome::{Blame, FailedStep};

/// The states of a run, or the two of a failed step, with the steps between them.
pub struct Scene<'a> {
    /// Here a process is its id from 1 to N. These say which kind and number the user knows it by.
    pub sizes: &'a Sizes,
    pub steps: &'a [Step],
    /// One more than there are steps.
    states: Vec<Values>,
    pub broken: Option<&'a Blame>,
    /// For the run of a grammar.
    pub instance: Option<&'a Instance>,
    pub cells: Vec<Cell>,
    /// The processes in the order of their ids, and then the automata that exist once.
    pub parties: Vec<Party>,
    /// Locations and whatever stands in for them, numbered for their colours.
    palette: IndexSet<String>,
}

/// A variable with its subscripts, such as `x[2]`.
#[derive(Clone)]
pub struct Cell {
    pub name: String,
    pub variable: String,
    /// The id in its first subscript.
    pub owner: Option<usize>,
    pub shape: Shape,
}

/// A process, or an automaton that exists once.
pub struct Party {
    /// As in `process 2`, `train 1`, `fork[4]` or `gate`.
    pub name: String,
    /// `None` for an automaton that exists once.
    pub token: Option<Token>,
    pub cells: Vec<Cell>,
    /// The cell that says best where it is: its location, or else a variable with few values.
    pub lead: Option<Cell>,
}

/// What stands for a process in the pictures.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct Token {
    /// From 1 to N. It gives the colour.
    pub id: usize,
    /// Within its kind.
    pub number: usize,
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
            let qualified = first.and_then(|(kind, _)| kind).map(|kind| format!("{kind}.{array}"));
            variable = qualified.filter(|it| outline.variables.contains_key(it)).unwrap_or_else(|| array.to_owned());
        }
        let shape = outline.variables.get(&variable).copied().unwrap_or(Shape::Member);
        Self { name: name.to_owned(), variable, owner, shape }
    }
}

impl Party {
    /// `None` for an automaton that exists once.
    pub fn id(&self) -> Option<usize> {
        self.token.map(|token| token.id)
    }

    /// The cell that holds its location, if it runs an automaton.
    pub fn location(&self) -> Option<&Cell> {
        self.lead.as_ref().filter(|lead| lead.shape == Shape::Location)
    }
}

impl<'a> Scene<'a> {
    /// `broken` is what is false at the end, if anything is.
    pub fn of_run(outline: &Outline, trace: &'a Trace, broken: Option<&'a Blame>) -> Self {
        let mut scene = Self::new(outline, &trace.sizes, &trace.steps, trace.states(), broken);
        scene.instance = trace.instance.as_ref();
        scene.with_parties(outline, if trace.has_processes { trace.n } else { 0 })
    }

    /// `before` has the cells of `failed.after`.
    pub fn of_failed_step(outline: &Outline, failed: &'a FailedStep, before: Values) -> Self {
        let steps = std::slice::from_ref(&failed.step);
        let scene = Self::new(outline, &failed.sizes, steps, vec![before, failed.after.clone()], Some(&failed.broken));
        scene.with_parties(outline, if failed.has_processes { failed.n } else { 0 })
    }

    fn new(
        outline: &Outline,
        sizes: &'a Sizes,
        steps: &'a [Step],
        states: Vec<Values>,
        broken: Option<&'a Blame>,
    ) -> Self {
        let cells = states[0].keys().map(|name| Cell::new(name, outline, sizes)).collect();
        Self { sizes, steps, states, broken, instance: None, cells, parties: Vec::new(), palette: palette(outline) }
    }

    fn with_parties(mut self, outline: &Outline, processes: usize) -> Self {
        self.parties = (1..=processes).map(|id| self.process(id)).collect();
        for automaton in outline.automata.iter().filter(|automaton| !automaton.replicated) {
            let Some(location) = self.cells.iter().find(|cell| cell.name == automaton.variable) else { continue };
            let prefix = format!("{}.", automaton.name);
            let own = self.cells.iter().filter(|cell| cell.owner.is_none() && cell.name.starts_with(&prefix));
            let cells = [location].into_iter().chain(own).cloned().collect();
            self.parties.push(Party { name: automaton.name.clone(), token: None, cells, lead: Some(location.clone()) });
        }
        for lead in self.parties.iter().filter_map(|party| party.lead.as_ref()) {
            self.palette.extend(self.states.iter().map(|state| state[&lead.name].clone()));
        }
        self
    }

    fn process(&self, id: usize) -> Party {
        let (kind, number) = kind_and_number(self.sizes, id);
        let name = match self.instance {
            Some(instance) => instance.cell(id),
            None => format!("{} {number}", kind.unwrap_or("process")),
        };
        let cells = self.cells.iter().filter(|cell| cell.owner == Some(id)).cloned().collect_vec();
        let may_lead = |cell: &&Cell| !matches!(cell.shape, Shape::Pointer | Shape::Number) && !cell.name.contains(',');
        let rank = |cell: &&Cell| (cell.shape != Shape::Location, !self.is_quoted(cell), cell.shape != Shape::Member);
        let lead = cells.iter().filter(may_lead).min_by_key(rank).cloned();
        Party { name, token: Some(Token { id, number }), cells, lead }
    }

    /// The position of the last state.
    pub fn last(&self) -> usize {
        self.steps.len()
    }

    /// The step that leads to a state. `None` for the first.
    pub fn step_into(&self, state: usize) -> Option<&'a Step> {
        self.steps.get(state.checked_sub(1)?)
    }

    /// What `cell` holds in a state.
    pub fn value(&self, state: usize, cell: &Cell) -> &str {
        &self.states[state][&cell.name]
    }

    /// The values of `cell`, one after the other.
    pub fn stays_of(&self, cell: &Cell) -> Vec<Stay<&str>> {
        stays(self.last(), |state| self.value(state, cell))
    }

    /// Whether the step into a state gives `cell` a new value.
    pub fn changes(&self, state: usize, cell: &Cell) -> bool {
        self.step_into(state).is_some_and(|step| step.changes.contains_key(&cell.name))
    }

    /// The states in which `cell` has just changed.
    pub fn changed(&self, cell: &Cell) -> When {
        When::matching(self.last(), |state| self.changes(state, cell))
    }

    /// The id that `cell` points to in a state.
    pub fn target(&self, state: usize, cell: &Cell) -> Option<usize> {
        parse_process(self.value(state, cell)).map(|(kind, number)| id_of(self.sizes, kind, number))
    }

    /// The ids that the step into a state names as its movers.
    pub fn movers(&self, state: usize) -> Vec<usize> {
        self.step_into(state).map(|step| step.mover_ids(self.sizes)).unwrap_or_default()
    }

    /// The edges that the step into a state lists for `party`, if that step is on a label.
    pub fn listed_edges(&self, state: usize, party: &Party) -> impl Iterator<Item = &str> {
        let listed = self.step_into(state).into_iter().flat_map(|step| &step.edges);
        listed.filter_map(|edge| edge.strip_prefix(&party.name)?.strip_prefix(": "))
    }

    /// The number of the colour for a location, or for the value of another lead.
    pub fn colour(&self, value: &str) -> Option<usize> {
        self.palette.get_index_of(value)
    }

    /// Whether the property is false of `party`.
    pub fn is_blamed(&self, party: &Party) -> bool {
        self.broken.is_some_and(|blame| blame.ids(self.sizes).any(|id| party.id() == Some(id)))
    }

    /// Whether the text that is blamed has the name of `cell`'s variable in it.
    pub fn is_quoted(&self, cell: &Cell) -> bool {
        let ends_a_name = |character: char| !character.is_alphanumeric() && !matches!(character, '_' | '.');
        self.broken.is_some_and(|blame| blame.conjunct.split(ends_a_name).contains(&cell.variable.as_str()))
    }
}

/// The names of all locations. Their order gives their colours.
pub fn palette(outline: &Outline) -> IndexSet<String> {
    outline.automata.iter().flat_map(|automaton| &automaton.locations).map(|location| location.name.clone()).collect()
}
