//! Formulas, in the model and in the configuration.
//!
//! A primed variable becomes a reference whose name ends in the prime. Flows and assignments each give it a meaning.

use crate::base::limits::MAX_NESTING;
use crate::base::source::Span;
use crate::front::import::text::Text;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator, too_deep};
use crate::front::syntax::pest_support::Children;
use crate::front::syntax::precedence::{Grouping, Token, group};
use crate::logic::Rational;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/spaceex.pest"]
pub struct Grammar;

type Pair<'i> = pest::iterators::Pair<'i, Rule>;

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

/// Names a rule in a syntax error.
pub fn describe(rule: Rule) -> &'static str {
    match rule {
        Rule::configuration | Rule::setting | Rule::key => "`key = value`",
        Rule::equals => "`=`",
        Rule::close_quote => "`\"`",
        Rule::infix | Rule::power => "an operator",
        Rule::relation => "`==`",
        Rule::location => "a location",
        Rule::close_paren => "`)`",
        Rule::EOI => "the end",
        _ => "an expression",
    }
}

/// Parses `text`. One with nothing but comments is `true`.
pub fn parse(text: &Text, scope: &dyn Scope) -> Imported<Expr> {
    let root = text.parse::<Grammar, _>(Rule::formula, describe)?;
    match root.optional(Rule::expr) {
        Some(expr) => Reader { text, scope }.expr(expr, 0),
        None => Ok(Expr::truth(true, &text.word().span)),
    }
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

struct Reader<'a> {
    text: &'a Text,
    scope: &'a dyn Scope,
}

impl Reader<'_> {
    fn span(&self, pair: &Pair) -> Span {
        let bytes = pair.as_span();
        self.text.span_of(bytes.start()..bytes.end())
    }

    fn name(&self, pair: &Pair) -> Name {
        Name::new(pair.as_str(), &self.span(pair))
    }

    fn expr(&self, pair: Pair, depth: usize) -> Imported<Expr> {
        if depth > MAX_NESTING {
            return Err(too_deep(&self.span(&pair)));
        }
        let mut tokens = Vec::new();
        let mut parts = pair.into_inner();
        while let Some(part) = parts.next() {
            match part.as_rule() {
                Rule::prefix => match part.as_str() {
                    "-" => tokens.push(Token::prefix(Kind::Negate, Vec::new(), SIGN, self.span(&part))),
                    "!" => tokens.push(Token::prefix(Kind::Not, Vec::new(), NOT, self.span(&part))),
                    _ => {}
                },
                Rule::infix => tokens.push(self.infix(&part)?),
                Rule::power => {
                    let Some(Token::Operand(base)) = tokens.pop() else { unreachable!("a power follows an operand") };
                    tokens.push(Token::Operand(self.power(base, part, depth)?));
                }
                Rule::word if self.is_assigned(&tokens, || parts.peek()) => {
                    tokens.push(Token::Operand(self.scope.primed(self.variable(&part))?));
                    tokens.push(tree::infix(Operator::Eq, COMPARISON, Grouping::Chain));
                    parts.next();
                }
                _ => tokens.push(Token::Operand(self.operand(part, depth)?)),
            }
        }
        group(tokens)
    }

    /// Whether a name is the `x` of `x := e`, given the tokens `before` it and the one that comes `next`.
    fn is_assigned<'i>(&self, before: &[Token], next: impl FnOnce() -> Option<Pair<'i>>) -> bool {
        let opens_a_comparison = matches!(before.last(), None | Some(Token::Infix { power: AND | OR, .. }));
        self.scope.assigns() && opens_a_comparison && next().is_some_and(|next| matches!(next.as_str(), ":=" | "="))
    }

    fn infix(&self, pair: &Pair) -> Imported<Token> {
        let comparison = |operator| tree::infix(operator, COMPARISON, Grouping::Chain);
        Ok(match pair.as_str() {
            "|" | "||" => tree::infix(Operator::Or, OR, Grouping::Left),
            "&" | "&&" => tree::infix(Operator::And, AND, Grouping::Left),
            "=" | "==" => comparison(Operator::Eq),
            "!=" => comparison(Operator::Ne),
            "<" => comparison(Operator::Lt),
            "<=" => comparison(Operator::Le),
            ">" => comparison(Operator::Gt),
            ">=" => comparison(Operator::Ge),
            "+" => tree::infix(Operator::Add, SUM, Grouping::Left),
            "-" => tree::infix(Operator::Sub, SUM, Grouping::Left),
            "*" => tree::infix(Operator::Mul, PRODUCT, Grouping::Left),
            "/" => tree::infix(Operator::Div, PRODUCT, Grouping::Left),
            _ => return Err(self.span(pair).error("`:=` stands only in an assignment, after a variable")),
        })
    }

    /// A word without its prime.
    fn variable(&self, word: &Pair) -> Name {
        Name::new(word.as_str().trim_end_matches([PRIME, ' ']), &self.span(word))
    }

    fn operand(&self, pair: Pair, depth: usize) -> Imported<Expr> {
        match (pair.as_rule(), pair.as_str()) {
            (Rule::word, truth @ ("true" | "false")) => Ok(Expr::truth(truth == "true", &self.span(&pair))),
            (Rule::word, word) if word.ends_with(PRIME) => self.scope.primed(self.variable(&pair)),
            (Rule::word, _) => self.scope.value(self.name(&pair)),
            (Rule::number, _) => Ok(Expr::number(self.text.number(&pair)?, &self.span(&pair))),
            (Rule::located, _) => self.located(pair),
            (Rule::group, _) => Ok(tree::placed(self.expr(pair.required(Rule::expr), depth + 1)?, &self.span(&pair))),
            _ => {
                let function = self.name(&pair.required(Rule::function));
                let help = match function.text.as_str() {
                    "loc" => "compare it with a location, as in `loc(instance) == name`",
                    _ => "a formula has sums, products and whole powers",
                };
                Err(function.span.error(format!("the function `{}` is not supported", function.text)).with_help(help))
            }
        }
    }

    fn located(&self, pair: Pair) -> Imported<Expr> {
        let span = self.span(&pair);
        let mut parts = pair.into_inner();
        let mut next = || parts.next().expect("the grammar requires an instance, a relation and a location");
        let instance = self.name(&next());
        let is_negated = next().as_str() == "!=";
        let mut formula = self.scope.located(instance, self.name(&next()))?;
        if is_negated {
            formula.kind = Kind::Infix(Operator::Ne);
        }
        Ok(tree::placed(formula, &span))
    }

    /// `base` to a whole power. A negative one becomes a quotient.
    fn power(&self, base: Expr, pair: Pair, depth: usize) -> Imported<Expr> {
        let is_negated = pair.optional(Rule::prefix).is_some_and(|sign| sign.as_str() == "-");
        let written = self.operand(pair.into_inner().next_back().expect("a power has an exponent"), depth)?;
        let (is_negative, exponent) = match tree::evaluate(&written, &|_| None) {
            Some(value) => (value.sign().is_lt(), Expr::number(value.abs(), &written.span)),
            None => (false, written),
        };
        let mut power = base.infix(Operator::Pow, exponent);
        if is_negated != is_negative {
            power = Expr::number(Rational::ONE, &power.span).infix(Operator::Div, power);
        }
        power.within_limit()
    }
}
