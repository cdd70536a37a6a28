//! Claims about runs: how they are read and printed.
//!
//! Such an operator binds more loosely than any other, and only the quantifiers that open the text reach over it.

use std::fmt::{Formatter, Result as Written};

use itertools::Itertools;

use super::ast::Property;
use super::expr::{Expr, Kind, Operator};
use super::parse::Rule;
use super::parse_expr::OPEN_ENDED;
use super::precedence::{Token, group};
use crate::base::source::{InputError, Source, Span};

/// An operator about runs, which says what its operands are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    /// `a leadsto b`, or with a third operand, `a leadsto b within T`.
    LeadsTo,
    /// UPPAAL's `a --> b`.
    LeadsToOnAllPaths,
    /// UPPAAL's `A<> b`.
    Inevitably,
    /// UPPAAL's `E[] a`.
    PossiblyAlways,
    /// UPPAAL's `sup{a}: x, y`. The first operand is the condition, which is `true` if none is written.
    Supremum,
    /// The same for `inf`.
    Infimum,
}

/// What an error about a claim on runs offers in its place.
pub const SUPPORTED_FORM: &str =
    "the supported form is `property p: forall i: a leadsto b`, with `within T` after it for a bound";

/// Words of temporal logics that the language does not have.
const FOREIGN_WORDS: [&str; 3] = ["eventually", "always", "until"];

impl Temporal {
    pub(super) fn of(rule: Rule) -> Option<Self> {
        match rule {
            Rule::leadsto => Some(Self::LeadsTo),
            Rule::long_arrow => Some(Self::LeadsToOnAllPaths),
            Rule::inevitably => Some(Self::Inevitably),
            Rule::possibly_always => Some(Self::PossiblyAlways),
            _ => None,
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::LeadsTo => "leadsto",
            Self::LeadsToOnAllPaths => "-->",
            Self::Inevitably => "A<>",
            Self::PossiblyAlways => "E[]",
            Self::Supremum => "sup",
            Self::Infimum => "inf",
        }
    }

    /// Whether its first operand is a premise.
    pub fn has_premise(self) -> bool {
        matches!(self, Self::LeadsTo | Self::LeadsToOnAllPaths)
    }

    /// Whether it asks for values, and claims nothing.
    pub fn measures(self) -> bool {
        matches!(self, Self::Supremum | Self::Infimum)
    }

    pub(super) fn write(self, operands: &[Expr], out: &mut Formatter<'_>) -> Written {
        let mut operands = operands.iter().map(|operand| operand.at(OPEN_ENDED + 1));
        if self.measures() {
            let condition = operands.next().unwrap_or_default();
            return write!(out, "{}{{{condition}}}: {}", self.symbol(), operands.format(", "));
        }
        if self.has_premise() {
            write!(out, "{} ", operands.next().unwrap_or_default())?;
        }
        write!(out, "{} {}", self.symbol(), operands.next().unwrap_or_default())?;
        operands.try_for_each(|bound| write!(out, " within {bound}"))
    }
}

/// A temporal operator, or `within`, and the tokens between it and the next.
pub(super) struct Section {
    /// `None` is `within`.
    pub operator: Option<Temporal>,
    pub span: Span,
    pub tokens: Vec<Token>,
}

/// Groups an expression that begins with `first`, of which `opening` are quantifiers, and goes on with `sections`.
pub(super) fn group_sections(
    mut first: Vec<Token>,
    opening: usize,
    sections: Vec<Section>,
) -> Result<Expr, InputError> {
    // A prefix such as `A<>` that comes later would leave the tokens before it with no last operand.
    let is_prefix = |section: &&Section| section.operator.is_some_and(|operator| !operator.has_premise());
    if let Some(late) = sections.iter().skip(1).find(is_prefix) {
        return Err(stray(&late.span));
    }
    let mut sections = sections.into_iter();
    let Some(Section { operator, span, tokens }) = sections.next() else { return group(first) };
    let Some(operator) = operator else { return Err(stray(&span)) };
    let premise = first.split_off(opening);
    let mut operands = Vec::new();
    if operator.has_premise() {
        operands.push(group(premise)?);
    } else if !premise.is_empty() {
        return Err(stray(&span));
    }
    let mut last = tokens;
    for section in sections {
        let is_bound = section.operator.is_none() && operator == Temporal::LeadsTo && operands.len() == 1;
        if !is_bound {
            return Err(stray(&section.span));
        }
        operands.push(group(std::mem::replace(&mut last, section.tokens))?);
    }
    operands.push(group(last)?);

    let start = if operator.has_premise() { &operands[0].span } else { &span };
    let whole = start.to(&operands[operands.len() - 1].span);
    first.push(Token::Operand(Expr::new(Kind::Temporal(operator), operands, &whole).within_limit()?));
    group(first)
}

fn stray(operator: &Span) -> InputError {
    operator.error(format!("`{}` has no meaning here", operator.text())).with_help(SUPPORTED_FORM)
}

/// `condition implies body`, where `condition` is about processes alone. It joins the premise of a claim about runs.
pub(super) fn restricted(condition: Expr, body: Expr) -> Expr {
    let Some(claim) = body.temporal_claim() else { return condition.infix(Operator::Implies, body) };
    let has_premise = matches!(claim.kind, Kind::Temporal(operator) if operator.has_premise());
    let Expr { kind, mut operands, span, .. } = body;
    let first = operands.remove(0);
    let first_span = first.span.clone();
    let mut first = match kind {
        Kind::Temporal(_) if has_premise => condition.infix(Operator::And, first),
        Kind::Temporal(_) => condition.infix(Operator::Implies, first),
        _ => restricted(condition, first),
    };
    first.span = first_span;
    operands.insert(0, first);
    Expr::new(kind, operands, &span)
}

impl Expr {
    /// The claim about runs that this is, under any universal quantifiers.
    pub fn temporal_claim(&self) -> Option<&Expr> {
        match self.kind {
            Kind::Temporal(operator) if !operator.measures() => Some(self),
            Kind::Forall(_) => self.operands[0].temporal_claim(),
            _ => None,
        }
    }
}

impl Property {
    pub fn is_about_runs(&self) -> bool {
        self.formula.temporal_claim().is_some()
    }
}

/// The error for `word` at `span`, which means nothing in the model, if it is an operator of some temporal logic.
pub fn foreign_operator(word: &str, span: &Span) -> Option<InputError> {
    let is_foreign = FOREIGN_WORDS.contains(&word);
    is_foreign.then(|| span.error(format!("the language has no `{word}`")).with_help(SUPPORTED_FORM))
}

/// The same, for the word at `offset` or the one before it, where the parser has stopped.
pub(super) fn foreign_operator_near(source: &std::sync::Arc<Source>, offset: usize) -> Option<InputError> {
    let (before, after) = source.text().split_at_checked(offset)?;
    let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
    let before = before.trim_end_matches(' ');
    let previous = before.rsplit(is_gap).next()?;
    let next = after.split(is_gap).next()?;
    foreign_operator(previous, &source.span(before.len() - previous.len()..before.len()))
        .or_else(|| foreign_operator(next, &source.span(offset..offset + next.len())))
}
