//! A program as it is written. Names are plain text here: what each means is for `scope` to say.

pub type Name = &'static str;
/// Truths are 0 and 1, `none` is 0, and a member or a location is its position in `MEMBERS`.
pub type Value = i64;

pub const MEMBERS: [Name; 5] = ["red", "green", "a", "b", "c"];
pub const COLOURS: [Name; 2] = ["red", "green"];
pub const LOCATIONS: [Name; 3] = ["a", "b", "c"];
/// One is the name of a channel too.
pub const LABELS: [Name; 2] = ["tick", "go"];

pub fn member_value(name: Name) -> Value {
    MEMBERS.iter().position(|member| *member == name).expect("every member is listed") as Value
}

#[derive(Default)]
pub struct Program {
    /// It has the clock `t`. Transitions may reset it, and only queries read it.
    pub timed: bool,
    pub automata: Vec<Automaton>,
    /// Those of the automata too, and a variable `q` for the location of each.
    pub variables: Vec<Variable>,
    pub predicates: Vec<Predicate>,
    pub channels: Vec<Channel>,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Bool,
    Index,
    Colour,
    /// Of the automaton at this position.
    Location(usize),
}

pub struct Automaton {
    pub name: Name,
    /// Only the replicated automaton has one.
    pub process: Option<Name>,
    pub labels: Vec<Name>,
    pub locations: Vec<Location>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Urgency {
    Ordinary,
    Urgent,
    Committed,
}

pub struct Location {
    pub name: Name,
    pub initial: bool,
    pub urgency: Urgency,
    pub invariant: Option<Expr>,
}

pub struct Variable {
    pub name: Name,
    pub automaton: Option<usize>,
    pub constant: bool,
    pub type_: Type,
    /// As declared, so without the process of the replicated automaton.
    pub subscripts: Vec<Name>,
    pub initial: Option<Expr>,
}

pub struct Predicate {
    pub name: Name,
    pub parameters: Vec<(Name, Type)>,
    pub body: Expr,
}

pub struct Channel {
    pub name: Name,
    pub broadcast: bool,
    pub urgent: bool,
    pub subscripted: bool,
}

#[derive(Default)]
pub struct Transition {
    pub name: String,
    pub automaton: Option<usize>,
    pub sources: Vec<Name>,
    pub target: Option<Name>,
    /// Besides the automaton's own process.
    pub movers: Vec<Name>,
    pub choice: Option<Choice>,
    pub guard: Option<Expr>,
    pub sync: Option<Sync>,
    pub label: Option<Name>,
    pub updates: Vec<Update>,
    pub resets_clock: bool,
}

pub struct Choice {
    pub name: Name,
    pub type_: Type,
    pub per_process: bool,
}

pub struct Sync {
    pub channel: usize,
    pub sends: bool,
    pub subscript: Option<Expr>,
}

pub struct Update {
    pub binders: Binders,
    pub condition: Option<Expr>,
    pub target: Reference,
    /// `None` is `any`.
    pub value: Option<Expr>,
}

/// `names != excluded`.
#[derive(Clone, Default)]
pub struct Binders {
    pub names: Vec<Name>,
    pub excluded: Vec<Name>,
}

/// `automaton.name[subscripts]`.
#[derive(Clone)]
pub struct Reference {
    pub automaton: Option<Name>,
    pub name: Name,
    pub subscripts: Vec<Expr>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Iff,
    Implies,
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Plus,
}

#[derive(Clone)]
pub enum Expr {
    Truth(bool),
    Number(Value),
    None,
    /// A name that stands where this type is expected, and is one of its members.
    Member(Name, Type),
    Read(Reference),
    Call(Name, Vec<Expr>),
    Not(Box<Expr>),
    Binary(Box<Expr>, Operator, Box<Expr>),
    If(Box<[Expr; 3]>),
    Forall(Binders, Box<Expr>),
    Exists(Binders, Box<Expr>),
    Count(Binders, Box<Expr>),
    /// `t > 0`.
    TimeHasPassed,
}

impl Reference {
    pub fn bare(name: Name) -> Self {
        Self { automaton: None, name, subscripts: Vec::new() }
    }
}

impl Expr {
    pub fn named(name: Name) -> Self {
        Self::Read(Reference::bare(name))
    }

    pub fn binary(self, operator: Operator, right: Self) -> Self {
        Self::Binary(Box::new(self), operator, Box::new(right))
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }
}

impl Program {
    pub fn is_replicated(&self, automaton: Option<usize>) -> bool {
        automaton.is_some_and(|automaton| self.automata[automaton].process.is_some())
    }

    /// The name of the automaton that a variable belongs to, if that exists once.
    pub fn single_owner(&self, variable: &Variable) -> Option<Name> {
        let owner = &self.automata[variable.automaton?];
        owner.process.is_none().then_some(owner.name)
    }

    /// How many subscripts a variable takes.
    pub fn rank(&self, variable: &Variable) -> usize {
        variable.subscripts.len() + usize::from(self.is_replicated(variable.automaton))
    }

    pub fn location_variable(&self, automaton: usize) -> usize {
        let holds_it = |variable: &Variable| variable.type_ == Type::Location(automaton);
        self.variables.iter().position(holds_it).expect("every automaton has one")
    }
}
