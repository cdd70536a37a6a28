//! `.rha` text to syntax tree: the expressions.

use itertools::Itertools;

use super::expr::{Expr, Kind, Name, Operator, too_deep};
use super::parse::{Pair, Reader, Rule};
use super::pest_support::Children;
use super::precedence::{Grouping, Token};
use super::temporal::{Section, Temporal, group_sections, restricted};
use crate::base::limits::MAX_NESTING;
use crate::base::source::{InputError, Span};

// The binding powers of prefixes, on the scale of `binding`.
/// Quantifiers and `else` run as far right as they can.
pub(super) const OPEN_ENDED: u8 = 0;
pub(super) const NOT: u8 = 5;
pub(super) const NEGATE: u8 = 9;

/// How tightly `operator` binds, from 1 for the loosest, and how a run of it is bracketed.
pub(super) fn binding(operator: Operator) -> (u8, Grouping) {
    match operator {
        Operator::Iff => (1, Grouping::Left),
        Operator::Implies => (2, Grouping::Right),
        Operator::Or => (3, Grouping::Left),
        Operator::And => (4, Grouping::Left),
        Operator::Add | Operator::Sub => (7, Grouping::Left),
        Operator::Mul | Operator::Div => (8, Grouping::Left),
        Operator::Pow => (10, Grouping::Right),
        Operator::Eq | Operator::Ne | Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge => (6, Grouping::Chain),
    }
}

fn operator(rule: Rule) -> Operator {
    match rule {
        Rule::iff => Operator::Iff,
        Rule::implies => Operator::Implies,
        Rule::or => Operator::Or,
        Rule::and => Operator::And,
        Rule::le => Operator::Le,
        Rule::ge => Operator::Ge,
        Rule::ne => Operator::Ne,
        Rule::eq => Operator::Eq,
        Rule::lt => Operator::Lt,
        Rule::gt => Operator::Gt,
        Rule::plus => Operator::Add,
        Rule::minus => Operator::Sub,
        Rule::times => Operator::Mul,
        Rule::divide => Operator::Div,
        Rule::power => Operator::Pow,
        other => unreachable!("{other:?} cannot follow an operand"),
    }
}

impl Reader<'_> {
    pub fn only_expr(self, parent: &Pair) -> Result<Expr, InputError> {
        self.expr(parent.required(Rule::expr), 0)
    }

    pub fn optional_expr(self, parent: &Pair) -> Result<Option<Expr>, InputError> {
        Ok(self.exprs(parent, 0)?.pop())
    }

    /// The expressions directly under `parent`, which is nested `depth` deep.
    pub fn exprs(self, parent: &Pair, depth: usize) -> Result<Vec<Expr>, InputError> {
        parent.all(Rule::expr).map(|expr| self.expr(expr, depth + 1)).collect()
    }

    fn expr(self, pair: Pair, depth: usize) -> Result<Expr, InputError> {
        if depth > MAX_NESTING {
            return Err(too_deep(&self.span(&pair)));
        }
        let opening = pair.clone().into_inner().take_while(|part| part.as_rule() == Rule::quantifier).count();
        let mut first = Vec::new();
        let mut sections: Vec<Section> = Vec::new();
        for part in pair.into_inner() {
            let temporal = Temporal::of(part.as_rule());
            if temporal.is_some() || part.as_rule() == Rule::within {
                sections.push(Section { operator: temporal, span: self.span(&part), tokens: Vec::new() });
                continue;
            }
            let tokens = sections.last_mut().map_or(&mut first, |section| &mut section.tokens);
            if part.as_rule() == Rule::prime {
                let Some(Token::Operand(operand)) = tokens.pop() else { unreachable!("a prime follows an operand") };
                let span = operand.span.to(&self.span(&part));
                tokens.push(Token::Operand(Expr::new(Kind::Derivative, [operand], &span)));
                continue;
            }
            tokens.push(match part.as_rule() {
                rule if matches!(tokens.last(), Some(Token::Operand(_))) => {
                    let (power, grouping) = binding(operator(rule));
                    Token::Infix { operator: operator(rule), power, grouping }
                }
                Rule::not => Token::prefix(Kind::Not, Vec::new(), NOT, self.span(&part)),
                Rule::minus => Token::prefix(Kind::Negate, Vec::new(), NEGATE, self.span(&part)),
                Rule::conditional => Token::prefix(Kind::If, self.exprs(&part, depth)?, OPEN_ENDED, self.span(&part)),
                Rule::quantifier => self.quantifier(&part)?,
                _ => Token::Operand(self.operand(&part, depth)?),
            });
        }
        group_sections(first, opening, sections)
    }

    fn quantifier(self, pair: &Pair) -> Result<Token, InputError> {
        let binders = self.binders(pair);
        let exclusions = self.exclusions(&binders, pair)?;
        let is_universal = pair.has(Rule::forall);
        let kind = if is_universal { Kind::Forall(binders) } else { Kind::Exists(binders) };
        let complete = move |body: Expr, span: &Span| match exclusions {
            Some(exclusions) if is_universal => Expr::new(kind, [restricted(exclusions, body)], span),
            Some(exclusions) => Expr::new(kind, [exclusions.infix(Operator::And, body)], span),
            None => Expr::new(kind, [body], span),
        };
        Ok(Token::Prefix { power: OPEN_ENDED, span: self.span(pair), complete: Box::new(complete) })
    }

    /// What `j, k != i` says of the binders `j` and `k`. In `i, j != i`, the binder `i` is not excluded from itself.
    pub fn exclusions(self, binders: &[Name], parent: &Pair) -> Result<Option<Expr>, InputError> {
        let Some(others) = parent.optional(Rule::others) else { return Ok(None) };
        let mut differences = Vec::new();
        for excluded in self.binders(&others) {
            if let Some(kind) = &excluded.kind {
                let error = kind.span.error("a kind comes before `!=`");
                return Err(error.with_help(format!("write `{} in {kind} != {excluded}`", binders.iter().format(", "))));
            }
            let restricted = binders.iter().filter(|binder| binder.text != excluded.text).collect_vec();
            if restricted.is_empty() {
                let error = excluded.span.error(format!("`{}` cannot differ from itself", excluded.text));
                return Err(error.with_help(format!(
                    "to leave out an outer `{}`, give the new process another name",
                    excluded.text
                )));
            }
            for binder in restricted {
                differences.push(Expr::reference(binder, []).infix(Operator::Ne, Expr::reference(&excluded, [])));
            }
        }
        Ok(Some(Expr::all(differences, &self.span(&others))))
    }

    pub fn operand(self, pair: &Pair, depth: usize) -> Result<Expr, InputError> {
        let mut operands = self.exprs(pair, depth)?;
        let span = self.span(pair);
        let kind = match pair.as_rule() {
            Rule::number => Kind::Number(pair.as_str().parse().map_err(|error| span.error(format!("{error}")))?),
            Rule::truth => Kind::Truth(true),
            Rule::falsity => Kind::Truth(false),
            Rule::none => Kind::None,
            Rule::count => {
                let binder = self.ranged_names(pair).remove(0);
                if let Some(exclusions) = self.exclusions(std::slice::from_ref(&binder), pair)? {
                    operands = vec![exclusions.infix(Operator::And, operands.remove(0))];
                }
                Kind::Count(binder)
            }
            Rule::call => Kind::Call(self.only_name(pair)),
            Rule::reference => {
                let qualified = pair.required(Rule::qualified);
                let text = qualified.all(Rule::name).map(|part| self.name(&part).text).join(".");
                Kind::Reference(Name::new(text, &self.span(&qualified)))
            }
            // Parentheses leave no node, and only widen the span.
            _ => {
                let mut inner = operands.remove(0);
                inner.span = span;
                return Ok(inner);
            }
        };
        Expr::new(kind, operands, &span).within_limit()
    }
}
