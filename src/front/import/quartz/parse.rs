//! The grammar, its errors, and expressions as they are written.

use itertools::Itertools;

use crate::base::limits::MAX_NESTING;
use crate::base::source::Span;
use crate::front::import::Imported;
use crate::front::import::text::Text;
use crate::front::import::tree::{infix, placed};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator, too_deep};
use crate::front::syntax::pest_support::Children;
use crate::front::syntax::precedence::{Grouping, Token, group};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/quartz.pest"]
struct Grammar;

pub type Pair<'i> = pest::iterators::Pair<'i, Rule>;

// How tightly each operator binds.
const IFF: u8 = 1;
const IMPLIES: u8 = 2;
const OR: u8 = 3;
const AND: u8 = 4;
const COMPARISON: u8 = 5;
const SUM: u8 = 6;
const PRODUCT: u8 = 7;
const PREFIX: u8 = 8;

/// Parses a whole file. If that fails and the file has a construct outside the subset, the error names the construct.
pub fn file(text: &Text) -> Imported<Pair<'_>> {
    let error = match text.parse::<Grammar, _>(Rule::file, describe) {
        Ok(file) => return Ok(file),
        Err(error) => error,
    };
    let Ok(scanned) = text.parse::<Grammar, _>(Rule::first_unread, describe) else { return Err(error) };
    let foreign = text.name(&scanned.required(Rule::foreign));
    let message = format!("`{}` is not in the subset of Quartz that is read", foreign.text);
    Err(foreign.span.error(message).with_help("docs/quartz.md lists the subset"))
}

/// Names a rule in a syntax error.
fn describe(rule: Rule) -> &'static str {
    use Rule::*;
    match rule {
        iff | implies | or | and | le | ge | ne | eq | lt | gt | plus | minus | times | over | then => "an operator",
        name | cell => "a name",
        parameter => "a parameter",
        type_name | length => "a type",
        declaration => "a declaration",
        thread | statement | conditional | assignment | endless | repetition | call => "a statement",
        pause | flow | assumption | assertion => "a statement",
        equation => "`drv(x) <- ...` or `x <- ...`",
        arrow => "`<-`",
        bang => "`!`",
        colon => "`:`",
        comma => "`,`",
        equals => "`=`",
        parallel => "`||`",
        question => "`?`",
        semicolon => "`;`",
        open_brace | block => "`{`",
        close_brace => "`}`",
        close_bracket => "`]`",
        open_paren => "`(`",
        close_paren => "`)`",
        EOI => "the end of the text",
        file | definition | module => "`module` or `macro`",
        _ => "an expression",
    }
}

/// The place of `pair`, without the space that pest counts in after it.
pub fn trimmed_span(text: &Text, pair: &Pair) -> Span {
    let start = pair.as_span().start();
    text.span_of(start..start + pair.as_str().trim_end().len())
}

/// An `expr` or a `cell`, with its names as they are written. `cont(x)` is a call.
pub fn expression(text: &Text, pair: &Pair) -> Imported<Expr> {
    nested(text, pair, 0)
}

/// An expression that stands inside `depth` others.
fn nested(text: &Text, pair: &Pair, depth: usize) -> Imported<Expr> {
    let span = trimmed_span(text, pair);
    if depth > MAX_NESTING {
        return Err(too_deep(&span));
    }
    let inside = |rule| pair.all(rule).map(|part| nested(text, &part, depth + 1)).collect::<Imported<Vec<_>>>();
    let expr = match pair.as_rule() {
        Rule::number => Expr::number(text.number(pair)?, &span),
        Rule::truth | Rule::falsity => Expr::truth(pair.as_rule() == Rule::truth, &span),
        Rule::cell => {
            let name = text.name(&pair.required(Rule::name));
            Expr::new(Kind::Reference(name), inside(Rule::expr)?, &text.span(pair))
        }
        Rule::moving => Expr::new(Kind::Call(Name::new("cont", &span)), inside(Rule::cell)?, &span),
        Rule::group => match inside(Rule::expr)?.remove(0) {
            // The text of a number tells whether it is a real.
            number @ Expr { kind: Kind::Number(_), .. } => number,
            inner => placed(inner, &span),
        },
        _ => {
            let chain = pair.required(Rule::chain).into_inner();
            let first = group(chain.map(|part| token(text, &part, depth)).try_collect()?)?;
            // Those of `c ? a : b`, if the chain is such a `c`.
            let branches = inside(Rule::expr)?;
            let Some(last) = branches.last() else { return Ok(first) };
            let span = first.span.to(&last.span);
            Expr::new(Kind::If, [first].into_iter().chain(branches), &span)
        }
    };
    expr.within_limit()
}

/// An operator or an operand of a `chain`.
fn token(text: &Text, pair: &Pair, depth: usize) -> Imported<Token> {
    let left = |operator, power| infix(operator, power, Grouping::Left);
    Ok(match pair.as_rule() {
        Rule::not => Token::prefix(Kind::Not, Vec::new(), PREFIX, text.span(pair)),
        Rule::negate => Token::prefix(Kind::Negate, Vec::new(), PREFIX, text.span(pair)),
        Rule::iff => left(Operator::Iff, IFF),
        Rule::implies => infix(Operator::Implies, IMPLIES, Grouping::Right),
        Rule::or => left(Operator::Or, OR),
        Rule::and => left(Operator::And, AND),
        Rule::eq => left(Operator::Eq, COMPARISON),
        Rule::ne => left(Operator::Ne, COMPARISON),
        Rule::lt => left(Operator::Lt, COMPARISON),
        Rule::le => left(Operator::Le, COMPARISON),
        Rule::gt => left(Operator::Gt, COMPARISON),
        Rule::ge => left(Operator::Ge, COMPARISON),
        Rule::plus => left(Operator::Add, SUM),
        Rule::minus => left(Operator::Sub, SUM),
        Rule::times => left(Operator::Mul, PRODUCT),
        Rule::over => left(Operator::Div, PRODUCT),
        _ => Token::Operand(nested(text, pair, depth)?),
    })
}
