//! The typed network: names resolved, formulas as terms, channels turned into plain transitions.

pub mod family;
mod flow;
mod goal;
mod graph;
mod kinds;
mod transition;
mod variable;

pub use flow::Flow;
pub use goal::{Extremes, Goal, Observer, Response, Runs, Stuck};
pub use kinds::{KindId, KindSizes, Kinds, ProcessKind, Signature, Split, as_kindless, describe_sizes, kindless};
pub use transition::{Edge, Receiver, Transition, Update, apply_updates, value_after};
pub use variable::{Floor, Rate, Role, Variable, VariableId, admits};

use crate::base::limits::MAX_RANK;
use crate::base::source::Span;
use crate::logic::{BinderId, Op, Rational, Sort, Symbol, Term};

/// Stand for the subscripts in a formula about every cell of an array.
pub const CELL: [BinderId; MAX_RANK] = [0, 1, 2, 3];
/// Stands for the process itself in the formulas of the replicated automaton's locations.
pub const OWN: BinderId = 4;
/// Written quantifiers are numbered from here, each with a number of its own.
pub const FIRST_WRITTEN_BINDER: BinderId = 5;

/// The property that an importer adds to say that no value leaves its range.
pub const IN_RANGE: &str = "in-range";
/// The property that an importer adds to say that no loop goes round more often than it was unrolled.
pub const LOOP_BOUND: &str = "loop-bound";
/// The property that an importer adds to say that no variable gets two different values in one step.
pub const NO_CONFLICT: &str = "no-conflict";

/// A network of any number of processes. Its terms read frame 0.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub enums: Vec<Enum>,
    pub data_types: Vec<String>,
    /// The names of the written predicates, which hide the built-in ones.
    pub predicates: Vec<String>,
    pub variables: Vec<Variable>,
    /// About `N` and the constants.
    pub assumptions: Vec<Fact>,
    pub initial: Vec<Fact>,
    /// Hold in every state, like location invariants.
    pub constraints: Vec<Fact>,
    /// Time may reach these but not pass them, like the stops of locations.
    pub stops: Vec<Fact>,
    /// What the flows say beyond the [`Rate`]s of the variables and of the locations.
    pub flows: Vec<Flow>,
    pub automata: Vec<Automaton>,
    /// How the ids are shared out, if several automata are replicated.
    pub kinds: Kinds,
    pub transitions: Vec<Transition>,
    pub properties: Vec<Property>,
    /// The inputs that stand for `deadlock` and `timelock`, where a property reads them.
    pub stuck_variables: Vec<(Stuck, VariableId)>,
    pub notes: Vec<Note>,
    /// Reasons, plain from the text, to doubt that the model means what its author thinks.
    pub warnings: Vec<Note>,
}

#[derive(Clone, Debug)]
pub struct Enum {
    /// That of the type, or of the automaton whose locations it holds. Two enums may share it.
    pub name: String,
    /// For messages, as in "a location of `gate`".
    pub description: String,
    pub members: Vec<String>,
}

/// A formula and the text that it came from.
#[derive(Clone, Debug)]
pub struct Fact {
    pub formula: Term,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Binder {
    pub name: String,
    pub id: BinderId,
}

#[derive(Clone, Debug)]
pub struct Automaton {
    pub name: String,
    /// Every id has a location in it; otherwise it exists once.
    pub replicated: bool,
    /// The variable that holds its location.
    pub location: VariableId,
    pub locations: Vec<Location>,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub name: String,
    pub span: Span,
    /// The formula that says that the automaton is here.
    pub occupied: Term,
    pub invariants: Vec<Fact>,
    pub stops: Vec<Fact>,
    pub flows: Vec<(VariableId, Rate)>,
}

/// What is claimed of a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PropertyKind {
    /// It holds in every reachable state.
    Property,
    /// The same, and it is there to help prove the others.
    Lemma,
    /// Some run reaches it.
    Reachable,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub kind: PropertyKind,
    pub goal: Goal,
    pub span: Span,
    /// What engines try to prove. For `Reachable` it is the negation of what was written.
    pub formula: Term,
    /// The same formula in the pieces that a failure can be blamed on.
    pub conjuncts: Vec<Conjunct>,
}

impl Property {
    /// The one size that it speaks of, as in `N = 3 implies ...`, if it is plainly true for all others.
    pub fn only_size(&self) -> Option<usize> {
        let size_in = |atom: &Term| match (atom.op(), atom.args()) {
            (Op::Eq, [size, value]) if *size.op() == Op::Size => usize::try_from(value.as_value()?.to_i64()?).ok(),
            _ => None,
        };
        let atom = self.formula.has_size().then(|| self.formula.find(&mut |part| size_in(part).is_some()))??;
        size_in(atom).filter(|_| self.formula.replace(atom, &Term::truth(false)).is_true())
    }

    /// One that an engine asks about for itself. `span` is what it stems from.
    pub fn unwritten(formula: Term, span: &Span) -> Self {
        let whole = Conjunct {
            binders: Vec::new(),
            premises: Vec::new(),
            formula: formula.clone(),
            span: span.clone(),
            is_written_negated: false,
        };
        Self {
            name: span.excerpt(),
            kind: PropertyKind::Property,
            goal: Goal::Invariant,
            span: span.clone(),
            formula,
            conjuncts: vec![whole],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Conjunct {
    /// Free in `formula`, which holds for all of them.
    pub binders: Vec<Binder>,
    /// What it is written under, as in `premise and premise implies conjunct`. They are part of `formula`.
    pub premises: Vec<Fact>,
    pub formula: Term,
    pub span: Span,
    /// The text at `span` describes the bad states, as Cubicle's `unsafe` does, so it is the negation of `formula`.
    pub is_written_negated: bool,
}

/// Something that the user should know, which is not an error.
#[derive(Clone, Debug)]
pub struct Note {
    pub text: String,
    pub span: Option<Span>,
}

impl Model {
    pub fn variable(&self, symbol: Symbol) -> Option<&Variable> {
        self.variables.get(symbol.id as usize)
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.automata.iter().flat_map(|automaton| &automaton.locations)
    }

    /// Whether N makes any difference. If not, every size has the same runs and the same verdicts.
    pub fn has_processes(&self) -> bool {
        let is_about_processes = |term: &Term| term.has_size() || term.has_bound();
        let assumptions = self.assumptions.iter().flat_map(|assumption| assumption.formula.conjuncts());
        // An assumption about N alone only picks among sizes that are all alike.
        let mut of_constants = assumptions.filter(|conjunct| conjunct.has_read() || conjunct.has_quantifier());
        let of_goals = self.properties.iter().flat_map(|property| property.goal.terms());
        let properties = self.properties.iter().map(|property| &property.formula);
        let properties = properties.chain(of_goals);
        self.variables.iter().any(|variable| variable.rank > 0 || variable.sort.is_id())
            || self.transitions.iter().any(|transition| !transition.movers.is_empty())
            || of_constants.any(|conjunct| is_about_processes(&conjunct))
            || self.terms().skip(self.assumptions.len()).chain(properties).any(is_about_processes)
    }

    /// Whether some variable is an integer or a real.
    pub fn has_numbers(&self) -> bool {
        self.variables.iter().any(|variable| matches!(variable.sort, Sort::Int | Sort::Real))
    }

    /// Whether time can change anything.
    pub fn is_timed(&self) -> bool {
        self.variables.iter().any(|variable| variable.continuous)
    }

    pub fn reads_continuous(&self, term: &Term) -> bool {
        term.contains(|part| {
            part.as_symbol().and_then(|symbol| self.variable(symbol)).is_some_and(|read| read.continuous)
        })
    }

    /// Every term of the network itself, which leaves out the properties. The assumptions come first.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let of_locations = self.locations().flat_map(|location| location.invariants.iter().chain(&location.stops));
        let guards = self.transitions.iter().flat_map(|transition| &transition.guards);
        let facts = [&self.assumptions, &self.initial, &self.constraints, &self.stops].into_iter().flatten();
        let updates = self.transitions.iter().flat_map(|transition| &transition.updates);
        let of_flows = self.flows.iter().flat_map(Flow::terms);
        let of_updates = updates.flat_map(|update| update.subscripts.iter().chain([&update.condition, &update.value]));
        facts.chain(of_locations).chain(guards).map(|fact| &fact.formula).chain(of_updates).chain(of_flows)
    }

    /// Whether renaming the processes of a run gives another run.
    pub fn is_symmetric(&self) -> bool {
        let keeps_ids_and_numbers_apart = |update: &Update| {
            self.variables[update.variable].sort.is_id() == update.value.sort().is_id()
                && update.subscripts.iter().all(|subscript| subscript.sort().is_id())
        };
        let takes_no_id_for_a_number = |flow: &Flow| flow.terms().all(|term| !term.sort().is_id());
        self.terms().all(is_symmetric)
            && self.flows.iter().all(takes_no_id_for_a_number)
            && self.transitions.iter().flat_map(|transition| &transition.updates).all(keeps_ids_and_numbers_apart)
    }

    /// A value as the user writes it.
    pub fn show(&self, value: &Rational, sort: Sort) -> String {
        match sort {
            Sort::Bool => (!value.is_zero()).to_string(),
            Sort::Enum { id: Some(id), .. } => {
                self.enums[id as usize].members[value.to_i64().unwrap_or(0) as usize].clone()
            }
            Sort::Index if value.is_zero() => "none".to_owned(),
            _ => value.to_string(),
        }
    }

    /// The inverse of `show`.
    pub fn parse_value(&self, text: &str, sort: Sort) -> Option<Rational> {
        match sort {
            Sort::Bool => text.parse::<bool>().ok().map(Rational::from),
            Sort::Enum { id: Some(id), .. } => {
                self.enums[id as usize].members.iter().position(|member| member == text).map(|k| (k as i64).into())
            }
            Sort::Index if text == "none" => Some(Rational::ZERO),
            _ => text.parse().ok().filter(|value: &Rational| sort == Sort::Real || value.is_integer()),
        }
    }
}

/// Whether `term` treats all processes alike: it neither orders ids, computes with them nor names one.
pub fn is_symmetric(term: &Term) -> bool {
    let is_fixed = |id: &Term| *id.op() == Op::Size || id.as_value().is_some();
    let singles_out = |id: &Term| id.sort().is_id() && is_fixed(id) && !id.is_false();
    let varies = |id: &Term| id.sort().is_id() && !is_fixed(id);
    !singles_out(term)
        && !term.contains(|part| match part.op() {
            Op::Eq | Op::Less if part.args().iter().all(is_fixed) => false,
            Op::Less | Op::Sum(_) | Op::Product | Op::Integer(_) | Op::Compare(_) => part.args().iter().any(varies),
            Op::Ite if !part.sort().is_id() => part.args().iter().any(varies),
            Op::Read(_) => part.args().iter().any(|subscript| singles_out(subscript) || !subscript.sort().is_id()),
            _ => part.args().iter().any(singles_out),
        })
}
