//! A model as written. The parser and the importers build it, and `elaborate` gives it meaning.

use super::expr::{Expr, Kind, Name, Operator};
use crate::base::source::Span;
use crate::model::{Note, PropertyKind};

/// Declarations may come in any order, except that each list keeps its own.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub enums: Vec<Enum>,
    pub data_types: Vec<Name>,
    pub parameters: Vec<Variable>,
    pub assumptions: Vec<Labelled>,
    pub globals: Vec<Variable>,
    pub channels: Vec<Channel>,
    pub predicates: Vec<Predicate>,
    /// Each may use those before it.
    pub lets: Vec<Let>,
    pub initially: Vec<Expr>,
    /// Hold in every state, as location invariants do.
    pub constraints: Vec<Expr>,
    pub stops: Vec<Expr>,
    /// Rates of globals, wherever no occupied location gives one.
    pub flows: Vec<Flow>,
    pub automata: Vec<Automaton>,
    /// Transitions that belong to no automaton.
    pub transitions: Vec<Transition>,
    pub properties: Vec<Property>,
    /// Queries of an imported file that no engine can answer. Each is reported as `unknown`.
    pub skipped: Vec<Skipped>,
    /// What an importer wants the user to know about its reading of the file.
    pub notes: Vec<Note>,
    /// `None` unless its file states one system. The importer has then given the constants the values that are set.
    pub breadth: Option<Breadth>,
}

/// Which systems a file that states one is read as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Breadth {
    /// The one that is written.
    #[default]
    Written,
    /// One for each N. A value for `N` picks one of them.
    Every,
    /// The same, tried beside `Written`. A value for `N` is for the file's constant, as it is there.
    EveryUnasked,
    /// Of those of `Every`, the one with the file's size.
    WrittenAmongEvery,
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: Name,
    pub members: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    /// In the replicated automaton, its own process comes before these.
    pub subscripts: Vec<Name>,
    pub type_name: Name,
    /// The initial value, or a parameter's definition.
    pub value: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Labelled {
    pub label: Option<Name>,
    pub formula: Expr,
}

impl From<Expr> for Labelled {
    fn from(formula: Expr) -> Self {
        Self { label: None, formula }
    }
}

/// Where a `send` meets a `receive`.
#[derive(Clone, Debug)]
pub struct Channel {
    pub name: Name,
    /// The sender never waits, and all that can receive do.
    pub broadcast: bool,
    /// Time stands still while a synchronisation on it is enabled.
    pub urgent: bool,
}

/// A macro: each use stands for the body, which may have any type.
#[derive(Clone, Debug)]
pub struct Predicate {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Expr,
}

/// A name for a value that the state determines. Unlike a predicate it is read once, and all its uses share the result.
#[derive(Clone, Debug)]
pub struct Let {
    pub name: Name,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Automaton {
    pub name: Name,
    /// What the replicated automaton calls its own process; `None` for one that exists once.
    pub process: Option<Name>,
    pub constants: Vec<Variable>,
    pub variables: Vec<Variable>,
    /// Rates of its own variables, wherever the location gives none.
    pub flows: Vec<Flow>,
    /// Its alphabet: no step on one of these labels happens without it.
    pub labels: Vec<Name>,
    pub locations: Vec<Location>,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Urgency {
    #[default]
    Ordinary,
    /// Time stands still here.
    Urgent,
    /// Time stands still, and the next step must leave some committed location.
    Committed,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub name: Name,
    pub initial: bool,
    pub urgency: Urgency,
    pub invariants: Vec<Expr>,
    pub stops: Vec<Expr>,
    pub flows: Vec<Flow>,
}

/// What rates may be. Several flows in one place all apply.
#[derive(Clone, Debug)]
pub enum Flow {
    Bounds(Box<Bounds>),
    /// Any other formula with derivatives.
    Formula(Expr),
}

/// Bounds on the rate of one variable. With neither, it may have any rate.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub variable: Expr,
    pub lower: Option<Expr>,
    pub upper: Option<Expr>,
    pub span: Span,
}

impl Flow {
    pub fn bounds(variable: Expr, lower: Option<Expr>, upper: Option<Expr>, span: &Span) -> Self {
        Self::Bounds(Box::new(Bounds { variable, lower, upper, span: span.clone() }))
    }

    /// The flow that says `formula`: bounds, if it has the form `x' = e`, `x' <= e` or `x' >= e`.
    pub fn of(mut formula: Expr, span: &Span) -> Self {
        if let (Kind::Infix(operator), [rate, bound]) = (&formula.kind, formula.operands.as_slice())
            && matches!(operator, Operator::Eq | Operator::Le | Operator::Ge)
            && matches!(rate.kind, Kind::Derivative)
            && !bound.has_derivative()
        {
            let unless = |other| (*operator != other).then(|| bound.clone());
            return Self::bounds(rate.operands[0].clone(), unless(Operator::Le), unless(Operator::Ge), span);
        }
        formula.span = span.clone();
        Self::Formula(formula)
    }

    pub fn span(&self) -> &Span {
        match self {
            Self::Bounds(bounds) => &bounds.span,
            Self::Formula(formula) => &formula.span,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Transition {
    pub name: Option<Name>,
    /// Empty outside an automaton.
    pub sources: Vec<Name>,
    /// `None` stays put.
    pub target: Option<Name>,
    /// Processes that take part, besides the automaton's own. All of them are distinct.
    pub movers: Vec<Name>,
    /// Values picked afresh for each step, which guards may restrict.
    pub choices: Vec<Variable>,
    pub guards: Vec<Labelled>,
    pub sync: Option<Sync>,
    /// It is taken only together with an edge of every other automaton that has this label.
    pub label: Option<Name>,
    /// A step has the highest priority of its transitions, and is taken only if none with a higher one can be.
    pub priority: u32,
    pub updates: Vec<Update>,
    pub span: Span,
}

impl Transition {
    /// A transition that is always enabled and does nothing.
    pub fn empty(span: &Span) -> Self {
        Self {
            name: None,
            sources: Vec::new(),
            target: None,
            movers: Vec::new(),
            choices: Vec::new(),
            guards: Vec::new(),
            sync: None,
            label: None,
            priority: 0,
            updates: Vec::new(),
            span: span.clone(),
        }
    }

    /// Its name, or else its locations, as in `test -> set`.
    pub fn title(&self) -> String {
        let sources = || self.sources.iter().map(|source| source.text.as_str()).collect::<Vec<_>>().join(", ");
        match (&self.name, &self.target) {
            (Some(name), _) => name.text.clone(),
            (None, Some(target)) => format!("{} -> {}", sources(), target.text),
            (None, None) => sources(),
        }
    }
}

/// A `send` or a `receive`.
#[derive(Clone, Debug)]
pub struct Sync {
    pub channel: Name,
    pub sends: bool,
    /// Sender and receiver must agree on this.
    pub subscript: Option<Expr>,
}

/// `forall binders where condition: target := value`.
#[derive(Clone, Debug)]
pub struct Update {
    /// Each is one of the target's subscripts.
    pub binders: Vec<Name>,
    /// Only with binders.
    pub condition: Option<Expr>,
    pub target: Expr,
    /// `None` is `any`.
    pub value: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: Name,
    pub kind: PropertyKind,
    pub formula: Expr,
}

#[derive(Clone, Debug)]
pub struct Skipped {
    /// Its span is the place of the query.
    pub name: Name,
    /// Completes "it is skipped: ...".
    pub reason: String,
}

impl Document {
    /// Whether it declares no state and no constant, as a file of queries does not.
    pub fn is_only_queries(&self) -> bool {
        self.automata.is_empty() && self.globals.is_empty() && self.parameters.is_empty()
    }

    /// Every transition: each automaton's, then those outside.
    pub fn all_transitions_mut(&mut self) -> impl Iterator<Item = &mut Transition> {
        self.automata.iter_mut().flat_map(|automaton| &mut automaton.transitions).chain(&mut self.transitions)
    }
}
