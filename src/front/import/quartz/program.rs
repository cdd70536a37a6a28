//! A program with its calls inlined, its names made unique and its types checked.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::base::source::Span;
use crate::front::import::tree::{Growth, referent};
use crate::front::syntax::ast;
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::Rational;
use crate::model::Note;

/// A position in `Program::labels`.
pub type Label = usize;

/// A name for some labels in a row: a loop with those inside it, or one label by itself.
#[derive(Clone)]
pub struct LabelGroup {
    pub name: Name,
    pub labels: Range<Label>,
}

/// All that a program declares.
#[derive(Default)]
pub struct Symbols {
    pub parameters: Vec<ast::Variable>,
    pub variables: IndexMap<String, Variable>,
    /// In the order of the text, so that those of a statement are a range.
    pub labels: Vec<Name>,
    pub loops: Vec<LabelGroup>,
    pub assertions: Vec<Name>,
    pub notes: Vec<Note>,
    /// How often each name has been asked for.
    uses: FxHashMap<String, usize>,
}

/// The main module, with its calls inlined.
pub struct Program {
    /// That of the main module.
    pub name: Name,
    /// The brace at which it ends.
    pub end: Span,
    pub body: Statement,
    pub symbols: Symbols,
    pub growth: Growth,
}

/// The values of a variable or an expression. Each kind of number fits into those after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Bool,
    Nat,
    Int,
    Real,
}

/// What a variable's value is in a macro step that does not assign it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// That of the step before.
    Memory,
    /// `false` or 0.
    Event,
    /// Any.
    Input,
    /// The one that its `cont` had reached.
    Hybrid,
}

/// A scalar, one cell of an array of known length, or a whole array of length N.
#[derive(Clone)]
pub struct Variable {
    pub name: Name,
    pub values: Type,
    pub storage: Storage,
    pub is_array: bool,
}

/// A statement with its names resolved.
pub struct Statement {
    pub form: Form,
    /// Where control can rest inside it.
    pub labels: Range<Label>,
}

/// What a statement does.
pub enum Form {
    Action(Action),
    Pause(Label),
    Flow(Flow),
    Sequence(Vec<Statement>),
    Parallel(Vec<Statement>),
    If(Expr, Box<[Statement; 2]>),
    /// The body, and the condition for running it again.
    Loop(Box<Statement>, Expr),
    /// Local variables, and the statement that they live in.
    Scope(Vec<String>, Box<Statement>),
}

/// A statement that takes no time.
#[derive(Clone)]
pub struct Action {
    pub effect: Effect,
    pub value: Expr,
    pub span: Span,
}

/// What an action does with its value.
#[derive(Clone)]
pub enum Effect {
    /// Gives the value to this variable or cell.
    Write(Timing, Expr),
    Assume,
    /// A position in `Symbols::assertions`.
    Assert(usize),
    /// Claims that a subscript is inside its array, or that a `nat` is not negative.
    InRange,
}

/// When a write takes effect.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Timing {
    /// `x = e`, and in a flow `x <- e`, whose target is `cont(x)`.
    Now,
    /// `next(x) = e`.
    Next,
    /// `drv(x) <- e`, whose target is `cont(x)`.
    Rate,
}

/// A statement in which time passes, until its condition releases it.
#[derive(Clone)]
pub struct Flow {
    /// Where control rests if another flow ends the delay. The flow then starts again.
    pub running: Label,
    pub released: Label,
    pub equations: Vec<Action>,
    /// The claims that its subscripts are in range.
    pub checks: Vec<Action>,
    pub until: Expr,
}

/// The name of the variable that holds the moving value of a hybrid one.
pub fn cont(variable: &str) -> String {
    format!("cont({variable})")
}

impl Symbols {
    /// Whether the program, or `.rha` itself, already has this name.
    pub fn is_taken(&self, name: &str) -> bool {
        ["q", "N"].contains(&name) || self.uses.contains_key(name)
    }

    /// `wanted`, or else the first of `wanted_2`, `wanted_3`, ... that is free.
    pub fn claim(&mut self, wanted: &str, span: &Span) -> Name {
        let mut text = wanted.to_owned();
        while self.is_taken(&text) {
            let uses = self.uses.entry(wanted.to_owned()).or_insert(1);
            *uses += 1;
            text = format!("{wanted}_{uses}");
        }
        self.uses.insert(text.clone(), 1);
        Name::new(text, span)
    }
}

impl Type {
    /// The type of the same values in `.rha`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Nat => "nat",
            Self::Int => "int",
            Self::Real => "real",
        }
    }

    /// Whether each of its values is one of `other`.
    pub fn fits_into(self, other: Self) -> bool {
        self <= other && (self == Self::Bool) == (other == Self::Bool)
    }
}

impl Variable {
    /// What it starts with, and what an event falls back to.
    pub fn zero(&self) -> Expr {
        match self.values {
            Type::Bool => Expr::truth(false, &self.name.span),
            _ => Expr::number(Rational::ZERO, &self.name.span),
        }
    }
}

impl Statement {
    /// Whether some path through it neither pauses nor flows.
    pub fn may_take_no_time(&self) -> bool {
        match &self.form {
            Form::Action(_) => true,
            Form::Pause(_) | Form::Flow(_) | Form::Loop(..) => false,
            Form::Sequence(parts) | Form::Parallel(parts) => parts.iter().all(Self::may_take_no_time),
            Form::If(_, branches) => branches.iter().any(Self::may_take_no_time),
            Form::Scope(_, body) => body.may_take_no_time(),
        }
    }
}

impl Action {
    /// The variable that it writes, if it does so with this `timing`.
    pub fn writes(&self, timing: Timing) -> Option<&str> {
        match &self.effect {
            Effect::Write(own, target) if *own == timing => referent(target),
            _ => None,
        }
    }

    /// The cell that it writes, if it writes to an array of length N.
    pub fn subscript(&self) -> Option<&Expr> {
        match &self.effect {
            Effect::Write(_, target) => target.operands.first(),
            _ => None,
        }
    }

    /// The same action, with `change` applied to its target and its value.
    pub fn map(&self, change: impl Fn(&Expr) -> Expr) -> Self {
        let effect = match &self.effect {
            Effect::Write(timing, target) => Effect::Write(*timing, change(target)),
            other => other.clone(),
        };
        Self { effect, value: change(&self.value), span: self.span.clone() }
    }
}
