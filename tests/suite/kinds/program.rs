//! Models with several kinds as trees, and their text.

use std::fmt::{Display, Formatter, Result};

use itertools::Itertools;

/// A position among the kinds, which are called `k0`, `k1` and so on.
pub type Kind = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int,
    Pointer(Kind),
    /// `l0` or `l1`.
    Location,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: &'static str,
    /// The automaton that declares it, whose process is its first subscript.
    pub owner: Option<Kind>,
    pub subscripts: Vec<Kind>,
    pub of_type: Type,
}

/// A name for a process, and its kind.
pub type Binder = (String, Kind);

#[derive(Clone, Debug)]
pub enum Expr {
    Number(i64),
    None,
    Location(i64),
    Name(String),
    Read(Cell),
    Size(Kind),
    /// `succ`, `pred`, `distance`, `between` or `adjacent` on the ring of a kind.
    Ring(&'static str, Kind, Vec<Expr>),
    /// `number(e)`.
    Plain(Box<Expr>),
    Not(Box<Expr>),
    Infix(&'static str, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    /// `forall`, `exists` or `count`.
    Over(&'static str, Binder, Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct Cell {
    /// A position among the variables.
    pub variable: usize,
    /// As it is written here.
    pub name: String,
    pub subscripts: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Update {
    pub binder: Option<(Binder, Expr)>,
    pub cell: Cell,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub enum Port {
    None,
    Send(Expr),
    Receive(Expr),
    Announce,
    Hear,
    Label,
}

/// Its own process is called `i`, and what it chooses `d`.
#[derive(Clone, Debug)]
pub struct Transition {
    pub name: String,
    pub kind: Kind,
    pub source: i64,
    pub target: i64,
    pub partner: Option<Binder>,
    pub choice: Option<Kind>,
    pub port: Port,
    pub guard: Expr,
    pub updates: Vec<Update>,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub kinds: usize,
    pub variables: Vec<Variable>,
    pub transitions: Vec<Transition>,
    pub properties: Vec<Expr>,
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Number(number) => write!(out, "({number})"),
            Self::None => write!(out, "none"),
            Self::Location(location) => write!(out, "l{location}"),
            Self::Name(name) => write!(out, "{name}"),
            Self::Read(cell) => cell.fmt(out),
            Self::Size(kind) => write!(out, "size(k{kind})"),
            Self::Ring(function, _, ids) => write!(out, "{function}({})", ids.iter().format(", ")),
            Self::Plain(id) => write!(out, "number({id})"),
            Self::Not(formula) => write!(out, "(not {formula})"),
            Self::Infix(operator, sides) => write!(out, "({} {operator} {})", sides[0], sides[1]),
            Self::If(parts) => write!(out, "(if {} then {} else {})", parts[0], parts[1], parts[2]),
            Self::Over("count", (name, kind), body) => write!(out, "count({name} in k{kind}: {body})"),
            Self::Over(quantifier, (name, kind), body) => write!(out, "({quantifier} {name} in k{kind}: {body})"),
        }
    }
}

impl Display for Cell {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self.subscripts.as_slice() {
            [] => write!(out, "{}", self.name),
            subscripts => write!(out, "{}[{}]", self.name, subscripts.iter().format(", ")),
        }
    }
}

impl Display for Variable {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        write!(out, "{} {}", if self.owner.is_some() { "var" } else { "global" }, self.name)?;
        let written = self.subscripts.iter().enumerate().skip(self.owner.iter().len());
        let written = written.map(|(position, kind)| format!("s{position} in k{kind}")).join(", ");
        if !written.is_empty() {
            write!(out, "[{written}]")?;
        }
        match self.of_type {
            Type::Pointer(kind) => writeln!(out, ": k{kind}"),
            Type::Int => writeln!(out, ": int"),
            _ => writeln!(out, ": bool"),
        }
    }
}

impl Display for Transition {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let partner = self.partner.iter().map(|(name, kind)| format!(" with {name} in k{kind}")).join("");
        writeln!(out, "transition {}: l{} -> l{}{partner} {{", self.name, self.source, self.target)?;
        self.choice.iter().try_for_each(|kind| writeln!(out, "choose d: k{kind};"))?;
        writeln!(out, "when {};", self.guard)?;
        match &self.port {
            Port::None => Ok(()),
            Port::Send(subscript) => writeln!(out, "send call[{subscript}];"),
            Port::Receive(subscript) => writeln!(out, "receive call[{subscript}];"),
            Port::Announce => writeln!(out, "send news;"),
            Port::Hear => writeln!(out, "receive news;"),
            Port::Label => writeln!(out, "sync tick;"),
        }?;
        for Update { binder, cell, value } in &self.updates {
            if let Some(((name, kind), condition)) = binder {
                write!(out, "forall {name} in k{kind} where {condition}: ")?;
            }
            writeln!(out, "{cell} := {value};")?;
        }
        writeln!(out, "}}")
    }
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let declared = |owner: Option<Kind>| {
            self.variables.iter().filter(|it| it.owner == owner && it.of_type != Type::Location).join("")
        };
        writeln!(out, "channel call\nbroadcast channel news\n{}", declared(None))?;
        for kind in 0..self.kinds {
            let own = self.transitions.iter().filter(|transition| transition.kind == kind).collect_vec();
            let label = if own.iter().any(|it| matches!(it.port, Port::Label)) { "label tick\n" } else { "" };
            let locations = "initial location l0\ninitial location l1\n";
            writeln!(
                out,
                "automaton k{kind}(i) {{\n{}{label}{locations}{}}}",
                declared(Some(kind)),
                own.iter().join("")
            )?;
        }
        self.properties.iter().enumerate().try_for_each(|(k, formula)| writeln!(out, "property p{k}: {formula}"))
    }
}
