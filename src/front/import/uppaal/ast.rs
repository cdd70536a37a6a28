//! An UPPAAL model as written, whether it came from `.xml` or from `.xta`.

use std::rc::Rc;

use crate::base::source::{InputError, Span};
use crate::front::import::tree;
use crate::front::syntax::ast::Urgency;
use crate::front::syntax::expr::Name;
use crate::front::syntax::temporal::Temporal;
use crate::logic::Rational;
use crate::model::PropertyKind;

#[derive(Default)]
pub struct File {
    pub declarations: Vec<Declaration>,
    pub templates: Vec<Template>,
    pub instantiations: Vec<Instantiation>,
    /// The names on the `system` line.
    pub system: Vec<Name>,
    /// The priority of each of them, from 0.
    pub process_levels: Vec<u32>,
    pub channel_levels: Vec<ChannelLevel>,
    pub queries: Vec<Query>,
}

impl File {
    /// Every function, those of the templates included.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        let of_templates = self.templates.iter().flat_map(|template| &template.declarations);
        self.declarations.iter().chain(of_templates).filter_map(Declaration::as_function)
    }

    pub fn has_loops(&self) -> bool {
        let mut statements = self.functions().flat_map(|function| function.body.parts());
        statements.any(|statement| matches!(statement, Statement::Loop(_) | Statement::Each(..)))
    }
}

/// An entry of `chan priority`.
pub struct ChannelLevel {
    /// `None` is `default`.
    pub channel: Option<Node>,
    pub level: u32,
}

pub enum Declaration {
    Type(Variable),
    Variable(Variable),
    Function(Function),
}

impl Declaration {
    fn as_function(&self) -> Option<&Function> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }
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
    Variables(Vec<Variable>),
    Types(Vec<Variable>),
    Effects(Vec<Node>),
    /// The condition, and one or two branches.
    If(Vec<Node>, Vec<Statement>),
    Return(Option<Node>, Span),
    Loop(Box<Loop>),
    /// `for (i : range) body`.
    Each(Binding, Box<Statement>),
}

/// `while`, `do`, or `for (;;)` without its start.
pub struct Loop {
    /// The last is the condition. With none, it is true.
    pub tests: Vec<Node>,
    /// The body runs once before the first test.
    pub tests_last: bool,
    pub body: Statement,
    /// What runs after the body.
    pub steps: Vec<Node>,
    pub span: Span,
}

impl Loop {
    /// Whether it is `for (;;)`, `while (true)` or the like.
    pub fn is_unconditional(&self) -> bool {
        self.tests.last().is_none_or(|test| matches!(test.form, Form::Truth(_) | Form::Number(_)))
    }
}

impl Statement {
    /// It and all the statements inside it.
    fn parts(&self) -> impl Iterator<Item = &Statement> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|part| match part {
                Self::Block(inner) | Self::If(_, inner) => pending.extend(inner),
                Self::Loop(written) => pending.push(&written.body),
                Self::Each(_, body) => pending.push(body),
                _ => {}
            })
        })
    }

    /// The expressions that it runs itself.
    fn nodes(&self) -> Vec<&Node> {
        match self {
            Self::Variables(declared) => declared.iter().filter_map(|one| one.value.as_ref()).collect(),
            Self::Effects(nodes) | Self::If(nodes, _) => nodes.iter().collect(),
            Self::Return(node, _) => node.iter().collect(),
            Self::Loop(written) => written.tests.iter().chain(&written.steps).collect(),
            Self::Block(_) | Self::Types(_) | Self::Each(..) => Vec::new(),
        }
    }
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
    /// Whether something in it may change a variable called `name`, going by the text alone.
    pub fn may_change(&self, name: &Name, file: &File) -> bool {
        let is_it = |node: &Node| node.as_name().is_some_and(|other| other.text == name.text);
        let may_be_it = |target: &Node| {
            let mut inward = std::iter::successors(Some(target), |node| node.operands.first());
            inward.any(|node| is_it(node) || matches!(node.form, Form::Ternary) && node.parts().any(is_it))
        };
        let changes_it = |node: &Node| match (&node.form, node.operands.as_slice()) {
            (Form::Assign(_) | Form::StepAfter(_), [target, ..]) => may_be_it(target),
            (Form::Call, [callee, arguments @ ..]) => {
                let called = file.functions().filter(|one| callee.as_name().is_some_and(|it| it.text == one.name.text));
                let mut passed = called.flat_map(|function| function.parameters.iter().zip(arguments));
                passed.any(|(parameter, argument)| parameter.by_reference && may_be_it(argument))
            }
            _ => false,
        };
        let functions = self.declarations.iter().filter_map(Declaration::as_function);
        let in_functions = functions.flat_map(|function| function.body.parts()).flat_map(Statement::nodes);
        let updates = self.edges.iter().flat_map(|edge| &edge.updates);
        in_functions.chain(updates).flat_map(Node::parts).any(changes_it)
    }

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
    /// `A[]` or `E<>`.
    Checked(PropertyKind, Node),
    /// `-->`, `A<>` or `E[]` with its operands; or `sup` or `inf` with its condition and what it measures.
    OfOneSize(Temporal, Vec<Node>, Span),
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
