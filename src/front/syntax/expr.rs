//! Expressions as written, before names and types are resolved.

use super::assertion::Region;
use super::temporal::Temporal;
use crate::base::limits::MAX_NESTING;
use crate::base::source::{InputError, Span};
use crate::logic::Rational;

/// A name and where it was written. A variable of a single automaton is one name: `gate.y`.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
    /// For a binder: the replicated automaton that it ranges over, if that is written.
    pub kind: Option<Box<Name>>,
}

impl Name {
    pub fn new(text: impl Into<String>, span: &Span) -> Self {
        Self { text: text.into(), span: span.clone(), kind: None }
    }

    /// This name as a binder that ranges over the processes of `kind`.
    pub fn of_kind(self, kind: Option<Name>) -> Self {
        Self { kind: kind.map(Box::new), ..self }
    }
}

/// An operator that stands between its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Iff,
    Implies,
    Or,
    And,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Add,
    Sub,
    Mul,
    Div,
    Pow,
}

impl Operator {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    /// The comparison that says the same with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            other => other,
        }
    }
}

/// The form of an expression, which says what its operands are.
#[derive(Clone, Debug)]
pub enum Kind {
    Number(Rational),
    Truth(bool),
    None,
    /// A variable, parameter, process, member, location or `N`; the operands are its subscripts.
    Reference(Name),
    /// A predicate or a built-in, applied to the operands.
    Call(Name),
    Not,
    Negate,
    /// The rate of the operand, written `x'`. Only flows have one.
    Derivative,
    /// Two operands, or any number for `and` and `or`.
    Infix(Operator),
    /// The operands are the condition and the two branches.
    If,
    Forall(Vec<Name>),
    Exists(Vec<Name>),
    /// How many processes satisfy the operand.
    Count(Name),
    /// An assertion: the operand holds in these locations. Only the whole of a lemma is one.
    Within(Box<Region>),
    /// A claim about runs. Only the whole of a property is one, under its universal quantifiers.
    Temporal(Temporal),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub operands: Vec<Expr>,
    pub span: Span,
    /// How deeply it nests, so that the limit can be checked with no recursion.
    depth: usize,
}

impl Expr {
    pub fn new(kind: Kind, operands: impl IntoIterator<Item = Expr>, span: &Span) -> Self {
        let operands: Vec<Expr> = operands.into_iter().collect();
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        Self { kind, operands, span: span.clone(), depth }
    }

    pub fn truth(truth: bool, span: &Span) -> Self {
        Self::new(Kind::Truth(truth), [], span)
    }

    pub fn number(value: Rational, span: &Span) -> Self {
        Self::new(Kind::Number(value), [], span)
    }

    pub fn reference(name: &Name, subscripts: impl IntoIterator<Item = Expr>) -> Self {
        Self::new(Kind::Reference(name.clone()), subscripts, &name.span)
    }

    /// A chain of `and`, or of `or`, becomes one node, however long it is.
    pub fn infix(mut self, operator: Operator, right: Expr) -> Self {
        let span = self.span.to(&right.span);
        if matches!(operator, Operator::And | Operator::Or) && self.is(operator) {
            self.depth = self.depth.max(right.depth + 1);
            self.span = span;
            self.operands.push(right);
            return self;
        }
        Self::new(Kind::Infix(operator), [self, right], &span)
    }

    /// The conjunction; `true`, at `span`, when there are no operands.
    pub fn all(operands: impl IntoIterator<Item = Expr>, span: &Span) -> Self {
        operands.into_iter().reduce(|a, b| a.infix(Operator::And, b)).unwrap_or_else(|| Self::truth(true, span))
    }

    /// The disjunction; `false`, at `span`, when there are no operands.
    pub fn any(operands: impl IntoIterator<Item = Expr>, span: &Span) -> Self {
        operands.into_iter().reduce(|a, b| a.infix(Operator::Or, b)).unwrap_or_else(|| Self::truth(false, span))
    }

    pub fn negation(self) -> Self {
        let span = self.span.clone();
        Self::new(Kind::Not, [self], &span)
    }

    pub fn has_derivative(&self) -> bool {
        matches!(self.kind, Kind::Derivative) || self.operands.iter().any(Self::has_derivative)
    }

    pub fn is(&self, operator: Operator) -> bool {
        matches!(self.kind, Kind::Infix(own) if own == operator)
    }

    /// The name, if this is one with no subscripts.
    pub fn as_name(&self) -> Option<&Name> {
        match &self.kind {
            Kind::Reference(name) if self.operands.is_empty() => Some(name),
            _ => None,
        }
    }

    /// The operands of a conjunction at any depth, or else the expression itself.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        if self.is(Operator::And) { self.operands.iter().flat_map(Expr::conjuncts).collect() } else { vec![self] }
    }

    /// Whatever builds expressions in a loop calls this each time round.
    pub fn within_limit(self) -> Result<Self, InputError> {
        if self.depth <= MAX_NESTING { Ok(self) } else { Err(too_deep(&self.span)) }
    }
}

/// The error for nesting past the usual limit.
pub fn too_deep(span: &Span) -> InputError {
    deeper_than(MAX_NESTING, span)
}

pub fn deeper_than(limit: usize, span: &Span) -> InputError {
    span.error(format!("this is nested deeper than the limit of {limit} levels")).made_final()
}
