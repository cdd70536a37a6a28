//! Groups a flat run of operators and operands. Every input format has its own binding powers.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::expr::{Expr, Kind, Operator, too_deep};
use crate::base::limits::MAX_NESTING;
use crate::base::source::{InputError, Span};

/// How a run of operators of one power is bracketed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Left,
    Right,
    /// `a < b < c` is `a < b and b < c`.
    Chain,
}

type Complete = Box<dyn FnOnce(Expr, &Span) -> Expr>;

/// A part of an expression before it is grouped. An operator of higher power binds tighter.
pub enum Token {
    Operand(Expr),
    /// Takes in all that follows and binds tighter than `power`; `complete` gets that and the whole span.
    Prefix {
        power: u8,
        span: Span,
        complete: Complete,
    },
    Infix {
        operator: Operator,
        power: u8,
        grouping: Grouping,
    },
}

impl Token {
    /// A prefix whose node has `leading` operands before the one that follows it.
    pub fn prefix(kind: Kind, leading: Vec<Expr>, power: u8, span: Span) -> Self {
        let complete = move |last, span: &Span| Expr::new(kind, leading.into_iter().chain([last]), span);
        Self::Prefix { power, span, complete: Box::new(complete) }
    }
}

/// `tokens` follow the pattern `prefix* operand (infix prefix* operand)*`, with powers from 1.
pub fn group(tokens: Vec<Token>) -> Result<Expr, InputError> {
    tighter_than(0, 0, &mut tokens.into_iter().peekable())
}

/// Precedence climbing: reads an operand, and all that operators of a power above `floor` join to it.
fn tighter_than(floor: u8, depth: usize, tokens: &mut Peekable<IntoIter<Token>>) -> Result<Expr, InputError> {
    let mut left = match tokens.next() {
        Some(Token::Operand(Expr { span, .. }) | Token::Prefix { span, .. }) if depth > MAX_NESTING => {
            return Err(too_deep(&span));
        }
        Some(Token::Operand(operand)) => operand,
        Some(Token::Prefix { power, span, complete }) => {
            let operand = tighter_than(power, depth + 1, tokens)?;
            let span = span.to(&operand.span);
            complete(operand, &span).within_limit()?
        }
        _ => unreachable!("the grammar puts an operand after each operator"),
    };
    // In a chain, the right side of the last comparison, which is also the left side of the next.
    let mut shared: Option<Expr> = None;
    let binds_here = |token: &Token| matches!(token, Token::Infix { power, .. } if *power > floor);
    while let Some(Token::Infix { operator, power, grouping }) = tokens.next_if(binds_here) {
        let right = tighter_than(power - u8::from(grouping == Grouping::Right), depth + 1, tokens)?;
        let continues = matches!(tokens.peek(), Some(Token::Infix { power: next, .. }) if *next == power);
        let next_shared = (grouping == Grouping::Chain && continues).then(|| right.clone());
        let joined = match shared {
            Some(middle) => left.infix(Operator::And, middle.infix(operator, right)),
            None => left.infix(operator, right),
        };
        left = joined.within_limit()?;
        shared = next_shared;
    }
    Ok(left)
}
