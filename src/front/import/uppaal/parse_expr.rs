//! UPPAAL's text to its syntax tree: the expressions.

use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::ast::{Form, Node};
use super::grouping;
use super::parse::{Pair, Reader, Rule};
use crate::base::limits::MAX_NESTING;
use crate::front::import::Imported;
use crate::front::syntax::expr::{Name, deeper_than};
use crate::front::syntax::pest_support::Children;
use crate::logic::Rational;

/// Bounds the depth of a tree before it is built. A long `&&` counts in full here, and is flattened later.
pub const MAX_DEPTH: usize = 10 * MAX_NESTING;

/// How tightly each operator binds, as in C.
static BINDING: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    use Rule::*;
    let left = |rule| Op::infix(rule, Assoc::Left);
    let right = |rule| Op::infix(rule, Assoc::Right);
    let loosest_first = [Op::prefix(quantifier), right(assign), right(ternary)]
        .into_iter()
        .chain([or, and, bit_or, bit_xor, bit_and, equality, order, extreme, shift, sum, product, power].map(left))
        .chain([Op::prefix(unary) | Op::prefix(not_word) | Op::prefix(step_before)])
        .chain([subscript, arguments, member, step_after, rate].map(Op::postfix).into_iter().reduce(|a, b| a | b));
    loosest_first.fold(PrattParser::new(), PrattParser::op)
});

impl Reader<'_> {
    /// The reader for what is inside `pair`. Each operator of an expression may add a level to its tree.
    pub fn deeper(self, pair: &Pair) -> Imported<Self> {
        let levels = match pair.as_rule() {
            Rule::expr | Rule::sync | Rule::ranked => pair.clone().into_inner().len(),
            _ => 1,
        };
        let depth = self.depth + levels;
        if depth > MAX_DEPTH {
            return Err(deeper_than(MAX_DEPTH, &self.text.span(pair)));
        }
        Ok(Self { depth, ..self })
    }

    /// The expressions directly in `parent`.
    pub fn nodes(self, parent: &Pair) -> Imported<Vec<Node>> {
        let children = parent.clone().into_inner().filter(|child| matches!(child.as_rule(), Rule::expr | Rule::list));
        children.map(|child| self.node(&child)).collect()
    }

    /// The expressions of the comma list in `parent`, if it has one.
    pub fn listed(self, parent: &Pair) -> Imported<Vec<Node>> {
        parent.optional(Rule::exprs).map_or(Ok(Vec::new()), |list| self.nodes(&list))
    }

    /// An expression, or a list in braces.
    pub fn node(self, pair: &Pair) -> Imported<Node> {
        let inner = self.deeper(pair)?;
        if pair.as_rule() == Rule::list {
            return Ok(Node::new(Form::List, inner.nodes(pair)?, &self.text.span(pair)));
        }
        self.check_grouping(pair)?;
        BINDING
            .map_primary(|operand| inner.operand(&operand))
            .map_prefix(|operator, operand| inner.prefix(&operator, operand?))
            .map_postfix(|operand, operator| inner.postfix(operand?, &operator))
            .map_infix(|left, operator, right| inner.infix(left?, &operator, right?))
            .parse(pair.clone().into_inner())
    }

    /// Refuses an expression that versions of UPPAAL group differently.
    fn check_grouping(self, expression: &Pair) -> Imported<()> {
        let Some((word, symbol)) = grouping::unclear(expression) else { return Ok(()) };
        let symbol = if symbol.as_rule() == Rule::ternary { "?" } else { symbol.as_str() };
        let text = format!(
            "`{}` with `{symbol}` needs brackets, since versions of UPPAAL group them differently",
            word.as_str()
        );
        let help =
            "current versions read `not`, `and` and `or` like `!`, `&&` and `||`; in 4.0 the words bind more loosely";
        Err(self.text.span(&word).error(text).with_help(help))
    }

    fn operand(self, pair: &Pair) -> Imported<Node> {
        let span = self.text.span(pair);
        let form = match pair.as_rule() {
            Rule::number => Form::Number(self.text.number(pair)?),
            Rule::truth | Rule::falsity => Form::Truth(pair.as_rule() == Rule::truth),
            Rule::deadlock => Form::Deadlock,
            Rule::name => Form::Name(self.text.name(pair)),
            _ => return Ok(Node { span, ..self.node(&pair.required(Rule::expr))? }),
        };
        Ok(Node::new(form, [], &span))
    }

    fn prefix(self, operator: &Pair, operand: Node) -> Imported<Node> {
        let span = self.text.span(operator).to(&operand.span);
        Ok(match operator.as_rule() {
            Rule::quantifier => {
                let word = operator.required(Rule::quantifier_word).as_str().to_owned();
                let binding = self.binding(&operator.required(Rule::binding))?;
                Node::new(Form::Quantified(word, binding.into()), [operand], &span)
            }
            Rule::step_before => {
                let one = Node::new(Form::Number(Rational::ONE), [], &span);
                Node::new(Form::Assign(Name::new(&operator.as_str()[..1], &span)), [operand, one], &span)
            }
            _ => Node::new(Form::Unary(self.text.name(operator)), [operand], &span),
        })
    }

    pub fn postfix(self, operand: Node, operator: &Pair) -> Imported<Node> {
        let span = operand.span.to(&self.text.span(operator));
        let form = match operator.as_rule() {
            Rule::subscript => Form::Subscript,
            Rule::arguments => Form::Call,
            Rule::member => Form::Member(self.text.name(&operator.required(Rule::member_name))),
            Rule::rate => Form::Rate,
            _ => Form::StepAfter(Name::new(&operator.as_str()[..1], &span)),
        };
        Ok(Node::new(form, [operand].into_iter().chain(self.nodes(operator)?), &span))
    }

    fn infix(self, left: Node, operator: &Pair, right: Node) -> Imported<Node> {
        let span = left.span.to(&right.span);
        let form = match operator.as_rule() {
            Rule::ternary => Form::Ternary,
            Rule::assign => {
                Form::Assign(Name::new(operator.as_str().trim_matches([':', '=']), &self.text.span(operator)))
            }
            _ => Form::Binary(self.text.name(operator)),
        };
        Ok(Node::new(form, [left].into_iter().chain(self.nodes(operator)?).chain([right]), &span))
    }
}
