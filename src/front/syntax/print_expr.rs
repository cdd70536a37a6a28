//! Expressions as `.rha` text that parses back to the same meaning.

use std::fmt::{Display, Formatter, Result};

use itertools::Itertools;

use super::expr::{Expr, Kind, Name, Operator};
use super::parse::is_plain_name;
use super::parse_expr::{NEGATE, NOT, OPEN_ENDED, binding};
use super::precedence::Grouping;

/// Nothing binds tighter than an operand.
const OPERAND: u8 = u8::MAX;

impl Display for Name {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        if is_plain_name(&self.text) { out.write_str(&self.text) } else { write!(out, "`{}`", self.text) }
    }
}

/// As in `a, b in train, s in segment`.
pub(super) fn binder_list(binders: &[Name]) -> String {
    let kind = |binder: &Name| binder.kind.as_ref().map(|kind| format!(" in {kind}")).unwrap_or_default();
    let groups = binders.chunk_by(|a, b| kind(a) == kind(b));
    groups.map(|group| group.iter().join(", ") + &kind(&group[0])).join(", ")
}

impl Display for Operator {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        out.write_str(match self {
            Self::Iff => "iff",
            Self::Implies => "implies",
            Self::Or => "or",
            Self::And => "and",
            Self::Eq => "=",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Pow => "^",
        })
    }
}

impl Expr {
    /// How tightly its top binds. A fraction is written as a quotient, and a negative number as a negation.
    fn power(&self) -> u8 {
        match &self.kind {
            Kind::Number(value) if !value.is_integer() => binding(Operator::Div).0,
            Kind::Number(value) if value.sign().is_lt() => NEGATE,
            Kind::Negate => NEGATE,
            Kind::Not => NOT,
            Kind::Infix(operator) => binding(*operator).0,
            Kind::If | Kind::Forall(_) | Kind::Exists(_) | Kind::Temporal(_) => OPEN_ENDED,
            _ => OPERAND,
        }
    }

    /// In parentheses unless it binds at least as tightly as `power`.
    pub(super) fn at(&self, power: u8) -> String {
        if self.power() >= power { self.to_string() } else { format!("({self})") }
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let operands = &self.operands;
        match &self.kind {
            Kind::Number(value) => write!(out, "{value}"),
            Kind::Truth(truth) => write!(out, "{truth}"),
            Kind::None => write!(out, "none"),
            Kind::Reference(name) => {
                let is_qualified = name.text.split_once('.').is_some_and(|(a, b)| is_plain_name(a) && is_plain_name(b));
                if is_qualified {
                    out.write_str(&name.text)?;
                } else {
                    name.fmt(out)?;
                }
                if operands.is_empty() { Ok(()) } else { write!(out, "[{}]", operands.iter().format(", ")) }
            }
            Kind::Call(name) => write!(out, "{name}({})", operands.iter().format(", ")),
            Kind::Not => write!(out, "not {}", operands[0].at(NEGATE)),
            Kind::Negate => write!(out, "-{}", operands[0].at(OPERAND)),
            Kind::Derivative => write!(out, "{}'", operands[0].at(OPERAND)),
            Kind::Infix(operator) => {
                let (power, grouping) = binding(*operator);
                // The operand on the side that it groups to may bind as loosely as the operator itself.
                let loose_side = match grouping {
                    Grouping::Left => Some(0),
                    Grouping::Right => Some(1),
                    Grouping::Chain => None,
                };
                let sides =
                    operands.iter().enumerate().map(|(k, side)| side.at(power + u8::from(Some(k) != loose_side)));
                let space = if *operator == Operator::Pow { "" } else { " " };
                write!(out, "{}", sides.format(&format!("{space}{operator}{space}")))
            }
            Kind::If => write!(out, "if {} then {} else {}", operands[0], operands[1].at(OPEN_ENDED + 1), operands[2]),
            Kind::Forall(binders) => write!(out, "forall {}: {}", binder_list(binders), operands[0]),
            Kind::Exists(binders) => write!(out, "exists {}: {}", binder_list(binders), operands[0]),
            Kind::Within(region) => write!(out, "{region}: {}", operands[0]),
            Kind::Temporal(operator) => operator.write(operands, out),
            Kind::Count(binder) => write!(out, "count({}: {})", binder_list(std::slice::from_ref(binder)), operands[0]),
        }
    }
}
