//! What the name at a place in a `.rha` file stands for.
//!
//! This reads the syntax tree alone, by the rules of docs/language.md, so it also answers where the type checker does
//! not go: in a formula with an error, and in a predicate that nothing uses. No verdict depends on it.

mod finder;
mod scope;

use super::syntax::ast::{Automaton, Channel, Document, Enum, Let, Location, Predicate, Property, Variable};
use super::syntax::expr::Name;
pub use finder::find;

/// A declaration, with what it stands in.
#[derive(Clone, Copy)]
pub enum Symbol<'a> {
    Parameter(&'a Variable),
    Global(&'a Variable),
    Constant(&'a Automaton, &'a Variable),
    Variable(&'a Automaton, &'a Variable),
    Choice(&'a Variable),
    Predicate(&'a Predicate),
    /// A parameter of a predicate.
    Argument(&'a Predicate, &'a Name),
    Let(&'a Let),
    /// What a replicated automaton calls the process that runs it.
    OwnProcess(&'a Automaton, &'a Name),
    /// A binder or a mover.
    Process(&'a Name),
    Enum(&'a Enum),
    Member(&'a Enum, &'a Name),
    DataType(&'a Name),
    Automaton(&'a Automaton),
    Location(&'a Automaton, &'a Location),
    /// The `q` of an automaton.
    Whereabouts(&'a Automaton),
    Channel(&'a Channel),
    Label(&'a Automaton, &'a Name),
    /// A response, whose observer a lemma speaks of.
    Observed(&'a Property),
}

impl<'a> Symbol<'a> {
    /// The name in its declaration.
    pub fn name(self) -> &'a Name {
        match self {
            Self::Parameter(variable) | Self::Global(variable) | Self::Choice(variable) => &variable.name,
            Self::Constant(_, variable) | Self::Variable(_, variable) => &variable.name,
            Self::Argument(_, name) | Self::OwnProcess(_, name) | Self::Member(_, name) | Self::Label(_, name) => name,
            Self::Process(name) | Self::DataType(name) => name,
            Self::Automaton(automaton) | Self::Whereabouts(automaton) => &automaton.name,
            Self::Predicate(predicate) => &predicate.name,
            Self::Let(shared) => &shared.name,
            Self::Enum(declared) => &declared.name,
            Self::Location(_, location) => &location.name,
            Self::Channel(channel) => &channel.name,
            Self::Observed(property) => &property.name,
        }
    }

    /// Its declaration, if that has a type.
    pub fn variable(self) -> Option<&'a Variable> {
        match self {
            Self::Parameter(variable) | Self::Global(variable) | Self::Choice(variable) => Some(variable),
            Self::Constant(_, variable) | Self::Variable(_, variable) => Some(variable),
            _ => None,
        }
    }

    /// The constants and variables of `automaton`.
    fn owned_by(automaton: &'a Automaton) -> impl Iterator<Item = Self> {
        let constants = automaton.constants.iter().map(|constant| Self::Constant(automaton, constant));
        constants.chain(automaton.variables.iter().map(|variable| Self::Variable(automaton, variable)))
    }

    /// What `document` declares outside any automaton, and an expression can name.
    fn globals(document: &'a Document) -> Vec<Self> {
        let mut globals = Vec::new();
        globals.extend(document.parameters.iter().map(Self::Parameter));
        globals.extend(document.globals.iter().map(Self::Global));
        globals.extend(document.predicates.iter().map(Self::Predicate));
        globals.extend(document.lets.iter().map(Self::Let));
        globals
    }

    /// The enums, the data types and the automata, which are the types of their locations and processes.
    fn types(document: &'a Document) -> Vec<Self> {
        let mut types = Vec::new();
        types.extend(document.enums.iter().map(Self::Enum));
        types.extend(document.data_types.iter().map(Self::DataType));
        types.extend(document.automata.iter().map(Self::Automaton));
        types
    }

    /// The members of an enum, or the locations that a `q` can be.
    fn members(self) -> Vec<Self> {
        match self {
            Self::Enum(declared) => declared.members.iter().map(|name| Self::Member(declared, name)).collect(),
            Self::Whereabouts(owner) => owner.locations.iter().map(|place| Self::Location(owner, place)).collect(),
            _ => Vec::new(),
        }
    }
}

/// Those of `symbols` that have this name.
fn named<'a>(symbols: impl IntoIterator<Item = Symbol<'a>>, name: &str) -> Vec<Symbol<'a>> {
    symbols.into_iter().filter(|symbol| symbol.name().text == name).collect()
}
