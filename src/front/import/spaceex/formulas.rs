//! Formulas, in the model and in the configuration.
//!
//! A primed variable becomes a reference whose name ends in the prime. Flows and assignments each give it a meaning.

use super::scanner::Scanner;
use crate::base::limits::MAX_NESTING;
use crate::base::source::Span;
use crate::front::import::text::Text;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator, too_deep};
use crate::front::syntax::precedence::{Grouping, Token, group};
use crate::logic::Rational;

pub const PRIME: char = '\'';

// How tightly each operator binds.
const OR: u8 = 1;
const AND: u8 = 2;
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SUM: u8 = 5;
const PRODUCT: u8 = 6;
const SIGN: u8 = 7;

/// What names mean where a formula stands.
pub trait Scope {
    /// A variable or a number.
    fn value(&self, name: Name) -> Imported<Expr>;

    /// The name with a prime after it.
    fn primed(&self, name: Name) -> Imported<Expr> {
        Err(name.span.error("only a flow or an assignment can have a prime"))
    }

    /// The formula that says that `instance` is in `location`.
    fn located(&self, instance: Name, _location: Name) -> Imported<Expr> {
        Err(instance.span.error("only the configuration can have `loc(...)`"))
    }

    /// Whether `x := e` and `x = e` stand for `x' == e`.
    fn assigns(&self) -> bool {
        false
    }
}

/// Parses `text`, unless it holds nothing but comments.
pub fn parse(text: &Text, scope: &dyn Scope) -> Imported<Option<Expr>> {
    let mut reader = Reader { scanner: Scanner::new(text), scope, depth: 0 };
    if reader.scanner.rest().is_empty() {
        return Ok(None);
    }
    let formula = reader.expr()?;
    if !reader.scanner.rest().is_empty() {
        return Err(reader.scanner.unexpected("an operator"));
    }
    Ok(Some(formula))
}

/// The conjuncts of `text`, if there is one.
pub fn conjuncts(text: Option<&Text>, scope: &dyn Scope) -> Imported<Vec<Expr>> {
    let Some(text) = text else { return Ok(Vec::new()) };
    Ok(parse(text, scope)?.map(|formula| operands(formula, Operator::And)).unwrap_or_default())
}

/// The operands of a conjunction or a disjunction at any depth, without those that change nothing.
pub fn operands(formula: Expr, operator: Operator) -> Vec<Expr> {
    let mut found = Vec::new();
    let mut pending = vec![formula];
    while let Some(part) = pending.pop() {
        match part.kind {
            Kind::Infix(own) if own == operator => pending.extend(part.operands.into_iter().rev()),
            Kind::Truth(truth) if truth == (operator == Operator::And) => {}
            _ => found.push(part),
        }
    }
    found
}

/// A variable with a prime.
pub fn with_prime(variable: &str, span: &Span) -> Expr {
    tree::named(&Name::new(format!("{variable}{PRIME}"), span))
}

/// The variable, if `expr` is one with a prime.
pub fn primed_variable(expr: &Expr) -> Option<&str> {
    tree::referent(expr)?.strip_suffix(PRIME)
}

/// The variables that have a prime in `expr`, with repeats.
pub fn primed_variables(expr: &Expr) -> impl Iterator<Item = &str> {
    tree::parts(expr).filter_map(primed_variable)
}

/// The formula `q[automaton] = location`.
pub fn is_in(automaton: &Name, location: &Name) -> Expr {
    let place = Expr::reference(&Name::new("q", &automaton.span), [tree::named(automaton)]);
    place.infix(Operator::Eq, tree::named(location))
}

/// A recursive-descent parser, which leaves the precedence of operators to `group`.
struct Reader<'a> {
    scanner: Scanner<'a>,
    scope: &'a dyn Scope,
    /// How many brackets are open.
    depth: usize,
}

/// The operator that `text` starts with, and its length.
fn operator(text: &str) -> Option<(Operator, usize)> {
    Some(match text.as_bytes() {
        [b'|', b'|', ..] => (Operator::Or, 2),
        [b'|', ..] => (Operator::Or, 1),
        [b'&', b'&', ..] => (Operator::And, 2),
        [b'&', ..] => (Operator::And, 1),
        [b'=', b'=', ..] => (Operator::Eq, 2),
        [b'=', ..] => (Operator::Eq, 1),
        [b'!', b'=', ..] => (Operator::Ne, 2),
        [b'<', b'=', ..] => (Operator::Le, 2),
        [b'<', ..] => (Operator::Lt, 1),
        [b'>', b'=', ..] => (Operator::Ge, 2),
        [b'>', ..] => (Operator::Gt, 1),
        [b'+', ..] => (Operator::Add, 1),
        [b'-', ..] => (Operator::Sub, 1),
        [b'*', ..] => (Operator::Mul, 1),
        [b'/', ..] => (Operator::Div, 1),
        _ => return None,
    })
}

/// `operator` with its binding power.
fn infix(operator: Operator) -> Token {
    match operator {
        Operator::Or => tree::infix(operator, OR, Grouping::Left),
        Operator::And => tree::infix(operator, AND, Grouping::Left),
        Operator::Add | Operator::Sub => tree::infix(operator, SUM, Grouping::Left),
        Operator::Mul | Operator::Div => tree::infix(operator, PRODUCT, Grouping::Left),
        _ => tree::infix(operator, COMPARISON, Grouping::Chain),
    }
}

impl Reader<'_> {
    /// Operands with signs before them and operators between them, as far as they go.
    fn expr(&mut self) -> Imported<Expr> {
        let mut tokens = Vec::new();
        loop {
            self.signs(&mut tokens);
            let opens_a_comparison = matches!(tokens.last(), None | Some(Token::Infix { power: AND | OR, .. }));
            if opens_a_comparison && let Some(variable) = self.assigned() {
                tokens.extend([Token::Operand(self.scope.primed(variable)?), infix(Operator::Eq)]);
                continue;
            }
            let mut operand = self.operand()?;
            if self.scanner.accept("^") {
                operand = self.power(operand)?;
            }
            tokens.push(Token::Operand(operand));
            let Some((operator, length)) = operator(self.scanner.rest()) else { break };
            self.scanner.take(length);
            tokens.push(infix(operator));
        }
        let start = self.scanner.position();
        if self.scanner.accept(":=") {
            return Err(self.scanner.span_from(start).error("`:=` stands only in an assignment, after a variable"));
        }
        group(tokens)
    }

    /// Adds the signs and negations that come next to `tokens`.
    fn signs(&mut self, tokens: &mut Vec<Token>) {
        while self.scanner.rest().starts_with(['-', '+', '!']) {
            let start = self.scanner.position();
            let (kind, power) = match self.scanner.take(1) {
                "-" => (Kind::Negate, SIGN),
                "!" => (Kind::Not, NOT),
                _ => continue,
            };
            tokens.push(Token::prefix(kind, Vec::new(), power, self.scanner.span_from(start)));
        }
    }

    /// In an assignment, takes `x :=` or `x =` if that comes next. A prime on `x` changes nothing.
    fn assigned(&mut self) -> Option<Name> {
        if !self.scope.assigns() {
            return None;
        }
        let mut ahead = self.scanner.clone();
        let name = ahead.name();
        ahead.accept("'");
        let variable = Name::new(name, &ahead.span_from(self.scanner.position()));
        if name.is_empty() || ahead.rest().starts_with("==") || !(ahead.accept(":=") || ahead.accept("=")) {
            return None;
        }
        self.scanner = ahead;
        Some(variable)
    }

    /// A number, a name, a truth, a `loc(...)` test or a formula in brackets.
    fn operand(&mut self) -> Imported<Expr> {
        let start = self.scanner.position();
        if self.scanner.accept("(") {
            return self.bracketed(start);
        }
        let word = self.scanner.name();
        if word.is_empty() {
            return self.number();
        }
        let is_primed = self.scanner.accept("'");
        let span = self.scanner.span_from(start);
        match word {
            _ if is_primed => self.scope.primed(Name::new(word, &span)),
            "true" | "false" => Ok(Expr::truth(word == "true", &span)),
            _ if !self.scanner.accept("(") => self.scope.value(Name::new(word, &span)),
            "loc" => self.located(start),
            _ => {
                let error = span.error(format!("the function `{word}` is not supported"));
                Err(error.with_help("a formula has sums, products and whole powers"))
            }
        }
    }

    fn number(&mut self) -> Imported<Expr> {
        let start = self.scanner.position();
        if !self.scanner.rest().starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return Err(self.scanner.unexpected("an expression"));
        }
        let digits = self.scanner.number();
        let span = self.scanner.span_from(start);
        let value = digits.parse::<Rational>().map_err(|error| span.error(error.to_string()))?;
        Ok(Expr::number(value, &span))
    }

    /// What follows a `(` at `start`.
    fn bracketed(&mut self, start: usize) -> Imported<Expr> {
        if self.depth == MAX_NESTING {
            return Err(too_deep(&self.scanner.span_from(start)));
        }
        self.depth += 1;
        let inner = self.expr()?;
        self.depth -= 1;
        if !self.scanner.accept(")") {
            return Err(self.scanner.unexpected("an operator or `)`"));
        }
        Ok(tree::placed(inner, &self.scanner.span_from(start)))
    }

    /// What follows a `loc(` at `start`.
    fn located(&mut self, start: usize) -> Imported<Expr> {
        let instance = self.place();
        if !self.scanner.accept(")") {
            return Err(self.scanner.unexpected("`)`"));
        }
        let Some((relation @ (Operator::Eq | Operator::Ne), length)) = operator(self.scanner.rest()) else {
            return Err(self.scanner.unexpected("`==` and a location"));
        };
        self.scanner.take(length);
        let location = self.place();
        if location.text.is_empty() {
            return Err(self.scanner.unexpected("a location"));
        }
        let mut formula = self.scope.located(instance, location)?;
        formula.kind = Kind::Infix(relation);
        Ok(tree::placed(formula, &self.scanner.span_from(start)))
    }

    /// The name of an instance or of a location.
    fn place(&mut self) -> Name {
        let start = self.scanner.position();
        let name = self.scanner.place();
        Name::new(name, &self.scanner.span_from(start))
    }

    /// `base` to the whole power that follows its `^`. A negative one becomes a quotient.
    fn power(&mut self, base: Expr) -> Imported<Expr> {
        let is_negated = self.scanner.accept("-");
        let written = self.operand()?;
        let value = tree::evaluate(&written, &|_| None);
        let is_negative = value.as_ref().is_some_and(|value| value.sign().is_lt());
        let exponent = match value {
            Some(value) => Expr::number(value.abs(), &written.span),
            None => written,
        };
        let mut power = base.infix(Operator::Pow, exponent);
        if is_negated != is_negative {
            power = Expr::number(Rational::ONE, &power.span).infix(Operator::Div, power);
        }
        power.within_limit()
    }
}
