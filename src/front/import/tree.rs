//! Building and rewriting expressions, for all importers.
//!
//! Importers give each binder a name that nothing in scope has, so no rewrite here can capture one.

use itertools::Itertools;

use super::Imported;
use crate::base::limits::{MAX_COMPUTED_BITS, MAX_EXPANDED_SIZE, MAX_NAME_LENGTH, MAX_QUANTIFIED};
use crate::base::source::{InputError, Span};
use crate::front::syntax::ast::{Automaton, Update, Variable};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::front::syntax::precedence::{Grouping, Token};
use crate::logic::Rational;
use crate::model::Note;

/// `wanted`, or else the first of `wanted_2`, `wanted_3`, ... that is not taken.
pub fn fresh(wanted: &Name, taken: impl Fn(&str) -> bool) -> Name {
    let numbered = (2..).map(|k| format!("{}_{k}", wanted.text));
    let mut candidates = [wanted.text.clone()].into_iter().chain(numbered);
    Name::new(candidates.find(|text| !taken(text)).expect("there is no end to them"), &wanted.span)
}

/// `name` after the `prefix` of the instance that declares it. Each use copies the result, so its length has a limit.
pub fn qualified(prefix: &str, name: &Name) -> Imported<Name> {
    let text = format!("{prefix}{}", name.text);
    if text.chars().count() > MAX_NAME_LENGTH {
        let whole = if prefix.is_empty() { "this name" } else { "with those of the instances around it, this name" };
        return Err(name.span.error(format!("{whole} is longer than the limit of {MAX_NAME_LENGTH} characters")));
    }
    Ok(Name::new(text, &name.span))
}

/// Something to tell the user about this place.
pub fn note(text: impl Into<String>, span: &Span) -> Note {
    Note { text: text.into(), span: Some(span.clone()) }
}

/// A variable with no initial value.
pub fn variable(name: Name, subscripts: Vec<Name>, type_name: &str) -> Variable {
    Variable { type_name: Name::new(type_name, &name.span), name, subscripts, value: None }
}

/// An automaton with nothing in it. `process` names its own process, if it is the replicated one.
pub fn automaton(name: Name, process: Option<Name>) -> Automaton {
    Automaton {
        name,
        process,
        constants: Vec::new(),
        variables: Vec::new(),
        flows: Vec::new(),
        labels: Vec::new(),
        locations: Vec::new(),
        transitions: Vec::new(),
    }
}

/// `target := value`.
pub fn assignment(target: Expr, value: Expr, span: &Span) -> Update {
    Update { binders: Vec::new(), condition: None, target, value: Some(value), span: span.clone() }
}

/// A binary operator for `precedence::group`.
pub fn infix(operator: Operator, power: u8, grouping: Grouping) -> Token {
    Token::Infix { operator, power, grouping }
}

/// A name with no subscripts.
pub fn named(name: &Name) -> Expr {
    Expr::reference(name, [])
}

/// The number of processes.
pub fn size(span: &Span) -> Expr {
    named(&Name::new("N", span))
}

/// The same expression, as though written at `span`.
pub fn placed(mut expr: Expr, span: &Span) -> Expr {
    expr.span = span.clone();
    expr
}

/// The negation, with no double `not`.
pub fn not(mut formula: Expr) -> Expr {
    match formula.kind {
        Kind::Not => formula.operands.remove(0),
        Kind::Truth(truth) => Expr::truth(!truth, &formula.span),
        _ => formula.negation(),
    }
}

/// The comparison that holds exactly where this one does not.
pub fn negated(comparison: Operator) -> Operator {
    match comparison {
        Operator::Eq => Operator::Ne,
        Operator::Ne => Operator::Eq,
        Operator::Lt => Operator::Ge,
        Operator::Le => Operator::Gt,
        Operator::Gt => Operator::Le,
        _ => Operator::Lt,
    }
}

/// The negation, with a leading `exists` turned into `forall`.
pub fn opposite(mut formula: Expr) -> Expr {
    match formula.kind {
        Kind::Exists(binders) => forall(&binders, opposite(formula.operands.remove(0))),
        _ => not(formula),
    }
}

/// Whether it is the literal `true`.
pub fn is_true(formula: &Expr) -> bool {
    matches!(formula.kind, Kind::Truth(true))
}

/// The conjunction, without the operands that are `true`, at `span`.
pub fn all(operands: impl IntoIterator<Item = Expr>, span: &Span) -> Expr {
    let mut operands = operands.into_iter().filter(|operand| !is_true(operand)).collect_vec();
    match operands.len() {
        0 => Expr::truth(true, span),
        1 => operands.remove(0),
        _ => Expr::new(Kind::Infix(Operator::And), operands, span),
    }
}

/// `premise implies conclusion`, at the conclusion's place.
pub fn implies(premise: Expr, conclusion: Expr) -> Expr {
    let span = conclusion.span.clone();
    if is_true(&premise) { conclusion } else { placed(premise.infix(Operator::Implies, conclusion), &span) }
}

/// `if condition then value else otherwise`.
pub fn conditional(condition: Expr, value: Expr, otherwise: Expr) -> Expr {
    let span = condition.span.to(&otherwise.span);
    if is_true(&condition) { value } else { Expr::new(Kind::If, [condition, value, otherwise], &span) }
}

/// `forall` over those of `binders` that the body mentions; there is always a process.
pub fn forall(binders: &[Name], body: Expr) -> Expr {
    quantified(Kind::Forall, binders, body)
}

/// `exists` over those of `binders` that the body mentions.
pub fn exists(binders: &[Name], body: Expr) -> Expr {
    quantified(Kind::Exists, binders, body)
}

fn quantified(kind: fn(Vec<Name>) -> Kind, binders: &[Name], body: Expr) -> Expr {
    let used = mentioned(binders, &body);
    let span = body.span.clone();
    if used.is_empty() { body } else { Expr::new(kind(used), [body], &span) }
}

/// Those of `names` that `expr` mentions.
pub fn mentioned(names: &[Name], expr: &Expr) -> Vec<Name> {
    names.iter().filter(|name| mentions(expr, &name.text)).cloned().collect()
}

/// Refuses a list of processes that is too long, before anything is built for each pair of them.
pub fn check_width(processes: &[Name]) -> Imported<()> {
    match processes.get(MAX_QUANTIFIED) {
        Some(name) => {
            Err(name.span.error(format!("this speaks of more than the limit of {MAX_QUANTIFIED} processes at once")))
        }
        None => Ok(()),
    }
}

/// `a != b` for each pair.
pub fn distinct(processes: &[Name]) -> impl Iterator<Item = Expr> {
    processes.iter().tuple_combinations().map(|(a, b)| named(a).infix(Operator::Ne, named(b)))
}

/// The expression and all that is inside it, outermost first.
pub fn parts(expr: &Expr) -> impl Iterator<Item = &Expr> {
    let mut pending = vec![expr];
    std::iter::from_fn(move || pending.pop().inspect(|part| pending.extend(part.operands.iter().rev())))
}

/// The name that it refers to, with or without subscripts.
pub fn referent(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        Kind::Reference(name) => Some(&name.text),
        _ => None,
    }
}

/// Whether any part of `expr` refers to `name`.
pub fn mentions(expr: &Expr, name: &str) -> bool {
    parts(expr).any(|part| referent(part) == Some(name))
}

/// Whether the two are written alike.
pub fn same(a: &Expr, b: &Expr) -> bool {
    a.to_string() == b.to_string()
}

/// Applies `change` to each part, innermost first.
pub fn rewrite(expr: &Expr, change: &mut impl FnMut(Expr) -> Expr) -> Expr {
    let operands = expr.operands.iter().map(|operand| rewrite(operand, change)).collect_vec();
    change(Expr::new(expr.kind.clone(), operands, &expr.span))
}

/// Puts each of `values` in place of the name at the same position.
pub fn substitute(expr: &Expr, names: &[Name], values: &[Expr]) -> Expr {
    rewrite(expr, &mut |part| {
        let position = part.as_name().and_then(|name| names.iter().position(|other| other.text == name.text));
        match position {
            Some(k) => placed(values[k].clone(), &part.span),
            None => part,
        }
    })
}

/// The value of an arithmetic expression, if `known` has one for each name in it.
pub fn evaluate(expr: &Expr, known: &impl Fn(&Name) -> Option<Rational>) -> Option<Rational> {
    let operand = |k: usize| evaluate(&expr.operands[k], known);
    let value = match &expr.kind {
        Kind::Number(value) => value.clone(),
        Kind::Reference(_) => known(expr.as_name()?)?,
        Kind::Negate => -&operand(0)?,
        Kind::Infix(Operator::Add) => &operand(0)? + &operand(1)?,
        Kind::Infix(Operator::Sub) => &operand(0)? - &operand(1)?,
        Kind::Infix(Operator::Mul) => &operand(0)? * &operand(1)?,
        Kind::Infix(Operator::Div) => &operand(0)? / &operand(1).filter(|divisor| !divisor.is_zero())?,
        _ => return None,
    };
    (value.bits() <= MAX_COMPUTED_BITS).then_some(value)
}

/// Both orders of the sides of an equation; none for anything else.
pub fn sides(formula: &Expr) -> impl Iterator<Item = (&Expr, &Expr)> {
    formula.operands.iter().zip(formula.operands.iter().rev()).filter(|_| formula.is(Operator::Eq))
}

/// Counts what macros and substitutions build, which may double at each use.
#[derive(Default)]
pub struct Growth(std::cell::Cell<usize>);

impl Growth {
    /// Passes `expr` on, unless it is too deep or brings the total past the limit.
    pub fn admit(&self, expr: Expr) -> Imported<Expr> {
        self.count(&expr)?;
        expr.within_limit()
    }

    /// Adds the size of `expr` to the total.
    pub fn count(&self, expr: &Expr) -> Imported<()> {
        self.0.set(self.0.get() + parts(expr).count());
        if self.0.get() > MAX_EXPANDED_SIZE {
            return Err(too_many_terms(&expr.span));
        }
        Ok(())
    }
}

/// The error for a model that expands past the limit at `span`.
pub fn too_many_terms(span: &Span) -> InputError {
    span.error(format!("here the model expands past the limit of {MAX_EXPANDED_SIZE} terms"))
}
