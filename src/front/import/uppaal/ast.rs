//! An UPPAAL model as written, whether it came from `.xml` or from `.xta`.

use std::rc::Rc;

use crate::base::source::{InputError, Span};
use crate::front::import::tree;
use crate::front::syntax::ast::Urgency;
use crate::front::syntax::expr::Name;
use crate::logic::Rational;
use crate::model::PropertyKind;

#[derive(Default)]
pub struct File {
    pub declarations: Vec<Declaration>,
    pub templates: Vec<Template>,
    pub instantiations: Vec<Instantiation>,
    /// The names on the `system` line.
    pub system: Vec<Name>,
    pub queries: Vec<Query>,
}

pub enum Declaration {
    Type(Variable),
    Variable(Variable),
    Function(Function),
}

/// A variable, a constant, a channel or a parameter.
pub struct Variable {
    pub name: Name,
    pub of: Type,
    pub by_reference: bool,
    pub dimensions: Vec<Dimension>,
    pub value: Option<Node>,
}

#[derive(Clone)]
pub enum Dimension {
    /// A number of cells, or the name of a type.
    Size(Node),
    Range(Type),
}

#[derive(Clone)]
pub struct Type {
    pub base: Base,
    pub constant: bool,
    pub urgent: bool,
    pub broadcast: bool,
    pub meta: bool,
    pub span: Span,
}

#[derive(Clone)]
pub enum Base {
    Int,
    Range(Node, Node),
    Scalar(Node),
    Bool,
    Clock,
    Channel,
    Void,
    Struct(Rc<[Variable]>),
    Named(Name),
}

pub struct Function {
    pub name: Name,
    pub returns: Type,
    pub parameters: Vec<Variable>,
    pub body: Statement,
}

pub enum Statement {
    Block(Vec<Statement>),
    Local(Vec<Variable>),
    Effects(Vec<Node>),
    /// The condition, and one or two branches.
    If(Vec<Node>, Vec<Statement>),
    Return(Option<Node>, Span),
    Loop(Span),
}

pub struct Template {
    pub name: Name,
    /// How many of the file's declarations come before it.
    pub globals: usize,
    pub parameters: Vec<Variable>,
    pub declarations: Vec<Declaration>,
    pub states: Vec<State>,
    pub initial: Name,
    pub edges: Vec<Edge>,
}

impl Template {
    /// Our name for one of its locations. In `.rha`, `N` is the number of processes.
    pub fn location(&self, written: &Name) -> Name {
        if written.text != "N" {
            return written.clone();
        }
        let is_taken = |text: &str| self.states.iter().any(|state| state.name.text == text);
        tree::fresh(&Name::new("at_N", &written.span), is_taken)
    }
}

pub struct State {
    pub name: Name,
    pub urgency: Urgency,
    pub invariants: Vec<Node>,
}

/// `channel!` or `channel?`.
pub struct Synchronisation {
    pub channel: Node,
    pub sends: bool,
}

pub struct Edge {
    pub source: Name,
    pub target: Name,
    pub selects: Vec<Binding>,
    pub guards: Vec<Node>,
    pub sync: Option<Synchronisation>,
    pub updates: Vec<Node>,
    pub span: Span,
}

impl Edge {
    pub fn receives(&self) -> bool {
        self.sync.as_ref().is_some_and(|sync| !sync.sends)
    }
}

#[derive(Clone)]
pub struct Binding {
    pub name: Name,
    pub of: Type,
}

/// `name(parameters) = template(arguments)`.
pub struct Instantiation {
    pub name: Name,
    /// How many of the file's declarations come before it.
    pub globals: usize,
    /// Whether it is written with `:=`.
    pub has_old_sign: bool,
    pub parameters: Vec<Variable>,
    pub template: Name,
    pub arguments: Vec<Node>,
}

pub enum Query {
    Checked(PropertyKind, Node),
    /// With the reason.
    Skipped(String, Span),
    Malformed(InputError, Span),
}

/// An expression.
#[derive(Clone)]
pub struct Node {
    pub form: Form,
    pub operands: Vec<Node>,
    pub span: Span,
}

#[derive(Clone)]
pub enum Form {
    Number(Rational),
    Truth(bool),
    Name(Name),
    Deadlock,
    /// `{ 1, 2 }` in an initialiser.
    List,
    Subscript,
    /// The first operand is what is called.
    Call,
    Member(Name),
    Rate,
    Unary(Name),
    Binary(Name),
    /// With the operator before the `=`, which may be empty.
    Assign(Name),
    /// `++` or `--` after its operand.
    StepAfter(Name),
    Ternary,
    /// With `forall`, `exists` or `sum`.
    Quantified(String, Box<Binding>),
}

impl Node {
    pub fn new(form: Form, operands: impl IntoIterator<Item = Node>, span: &Span) -> Self {
        Self { form, operands: operands.into_iter().collect(), span: span.clone() }
    }

    pub fn as_name(&self) -> Option<&Name> {
        match &self.form {
            Form::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The `a` of `a[1][2]`.
    pub fn root(&self) -> Option<&Name> {
        std::iter::successors(Some(self), |node| node.operands.first()).last()?.as_name()
    }

    /// It and all that is inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|part| pending.extend(&part.operands)))
    }

    /// The operands of a conjunction at any depth, or else the node itself.
    pub fn conjuncts(&self) -> Vec<&Node> {
        match &self.form {
            Form::Binary(operator) if matches!(operator.text.as_str(), "&&" | "and") => {
                self.operands.iter().flat_map(Node::conjuncts).collect()
            }
            _ => vec![self],
        }
    }
}
