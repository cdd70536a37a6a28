//! What a scene marks in the automata: the arrows that are taken, who is where, and what is to blame.

use itertools::Itertools;
use minijinja::{Value, context};

use super::scene::{Cell, Party, Scene};
use super::when::{When, stays};
use crate::base::source::Place;
use crate::front::outline::{Automaton, Edge, Location, Part};
use crate::interpreter::trace::{Action, id_of};
use crate::outcome::Blocked;

/// The places beside a location. Where more are in it, the last place counts the rest.
pub const MOST_TOKENS: usize = 3;

/// What is red in the last state.
#[derive(Clone, Copy)]
pub enum Culprit<'a> {
    Nothing,
    LastTransition,
    /// Where the processes are of which the property is false.
    LocationsOfTheBlamed,
    /// The location that is written here.
    Location(&'a Place),
}

/// A scene, as the drawings of the automata ask about it.
#[derive(Clone, Copy)]
pub struct Marks<'a> {
    pub scene: &'a Scene<'a>,
    pub culprit: Culprit<'a>,
}

/// An edge, from one of the locations that it may leave.
#[derive(Clone, Copy)]
pub struct Arrow<'a> {
    pub automaton: &'a Automaton,
    pub edge: &'a Edge,
    pub from: &'a Location,
    pub to: &'a Location,
}

impl<'a> Marks<'a> {
    /// The parties that run `automaton`, each with the cell that holds its location.
    pub fn parties(&self, automaton: &Automaton) -> impl Iterator<Item = (&'a Party, &'a Cell)> {
        let located = self.scene.parties.iter().filter_map(|party| Some((party, party.location()?)));
        located.filter(|(_, location)| location.variable == automaton.variable)
    }

    /// The marks of a transition that is listed, and so stands for all its arrows.
    pub fn of_listed(&self, automaton: Option<&Automaton>, edge: &Edge) -> Value {
        let taken = When::matching(self.scene.last(), |state| match automaton {
            Some(automaton) => arrows(automaton, edge).any(|arrow| self.is_taken(arrow, state)),
            None => self.may_be_taken(edge, state),
        });
        let blocked = self.blocked().any(|blocked| edge.steps.contains(&blocked.transition));
        context! { failing => self.is_failing(&taken), taken, blocked }
    }

    /// When an arrow has just been taken, and whether it is to blame or blocked at the end.
    pub fn of_arrow(&self, arrow: Arrow) -> Value {
        let taken = When::matching(self.scene.last(), |state| self.is_taken(arrow, state));
        let blocked = self.blocked().any(|blocked| self.is_blocked(arrow, blocked));
        context! { failing => self.is_failing(&taken), taken, blocked }
    }

    fn is_failing(&self, taken: &When) -> bool {
        taken.last && matches!(self.culprit, Culprit::LastTransition)
    }

    /// Whether the step into a state is one of those that `edge` can be part of.
    fn may_be_taken(&self, edge: &Edge, state: usize) -> bool {
        match self.scene.step_into(state).map(|step| &step.action) {
            Some(Action::Transition { transition, .. }) => edge.part == Part::Fires || edge.steps.contains(transition),
            Some(Action::Delay { .. }) | None => false,
        }
    }

    /// Whether some party goes along `arrow` in the step into a state.
    fn is_taken(&self, Arrow { automaton, edge, from, to }: Arrow, state: usize) -> bool {
        self.may_be_taken(edge, state)
            && self.parties(automaton).any(|(party, location)| {
                self.scene.value(state - 1, location) == from.name
                    && self.scene.value(state, location) == to.name
                    && self.plays_part(party, edge, state)
            })
    }

    /// Whether `party` has the part of `edge` in the step into a state, and does not merely stand by.
    fn plays_part(&self, party: &Party, edge: &Edge, state: usize) -> bool {
        let movers = self.scene.movers(state);
        let position = movers.iter().position(|&mover| party.id() == Some(mover));
        let exists_once = party.id().is_none();
        match &edge.part {
            Part::Leads => exists_once || position == Some(0),
            Part::Receives => exists_once || position.is_some(),
            // A run does not list who receives a broadcast, so only a change shows it.
            Part::Listens => position != Some(0) && party.cells.iter().any(|cell| self.scene.changes(state, cell)),
            Part::Labelled { title } => self.scene.listed_edges(state, party).contains(&title.as_str()),
            Part::Fires => match (&self.scene.steps[state - 1].action, position) {
                (Action::Transition { transition, .. }, Some(position)) => {
                    transition.split('+').nth(position) == edge.name.as_deref()
                }
                _ => false,
            },
        }
    }

    /// The steps that a deadlock at the end holds up, though all their parties are in place.
    fn blocked(&self) -> impl Iterator<Item = &'a Blocked> {
        let standstill = self.scene.broken.and_then(|blame| blame.standstill.as_deref());
        standstill.into_iter().flat_map(|standstill| &standstill.blocked).filter(|blocked| !blocked.absent)
    }

    fn is_blocked(&self, Arrow { automaton, edge, from, .. }: Arrow, blocked: &Blocked) -> bool {
        let is_mover = |id: usize| {
            let kind = |position: usize| blocked.kinds.get(position).map(String::as_str);
            let mut movers = blocked.movers.iter().enumerate();
            movers.any(|(position, &number)| id_of(self.scene.sizes, kind(position), number) == id)
        };
        edge.steps.contains(&blocked.transition)
            && self.parties(automaton).any(|(party, location)| {
                self.scene.value(self.scene.last(), location) == from.name && party.id().is_none_or(is_mover)
            })
    }

    /// Who is in a location in which states, and whether it is to blame at the end.
    pub fn of_location(&self, automaton: &Automaton, location: &Location) -> Value {
        let last = self.scene.last();
        let parties = self.parties(automaton).collect_vec();
        let present = |state: usize| {
            let here = parties.iter().filter(move |(_, cell)| self.scene.value(state, cell) == location.name);
            here.map(|&(party, _)| party)
        };
        let crowd = |state: usize| {
            let mut here = present(state).collect_vec();
            let count = here.len();
            if count > MOST_TOKENS {
                let movers = self.scene.movers(state);
                let is_mover = |party: &Party| party.id().is_some_and(|id| movers.contains(&id));
                here.sort_by_key(|party| (!self.scene.is_blamed(party), !is_mover(party)));
                here.truncate(MOST_TOKENS - 1);
            }
            (here.iter().map(|party| party.token).collect_vec(), count)
        };
        let mut crowds = Vec::new();
        for stay in stays(last, crowd) {
            let (tokens, count) = stay.value;
            if count > 0 {
                crowds.push(
                    context! { when => When::during(&stay.states, last), others => count - tokens.len(), tokens },
                );
            }
        }
        let failing = match self.culprit {
            Culprit::Location(place) => location.place.as_ref() == Some(place),
            Culprit::LocationsOfTheBlamed => present(last).any(|party| self.scene.is_blamed(party)),
            Culprit::Nothing | Culprit::LastTransition => false,
        };
        context! { crowds, failing }
    }
}

/// An arrow for each location that `edge` may leave.
pub fn arrows<'a>(automaton: &'a Automaton, edge: &'a Edge) -> impl Iterator<Item = Arrow<'a>> {
    let locations = &automaton.locations;
    edge.ends.iter().map(move |&(from, to)| Arrow { automaton, edge, from: &locations[from], to: &locations[to] })
}
