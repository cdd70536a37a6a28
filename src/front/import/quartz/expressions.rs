//! The types of expressions, and the subscripts in them that must be in range.

use itertools::Itertools;

use super::program::Type;
use super::reader::{Meaning, Reader};
use super::references::{Case, Reading, Reference};
use crate::front::import::Imported;
use crate::front::import::tree::{self, implies, not, placed, referent};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

/// Where an expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// Where no time passes.
    Step,
    /// In a flow or its `until`, which alone may read a `cont`.
    Flow,
}

/// An expression in the names of the whole program, with its type.
#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub values: Type,
    /// Formulas that say that the subscripts which it evaluates are in range, each at the place of its cell.
    pub checks: Vec<Expr>,
}

impl Typed {
    /// One with no subscript to check.
    pub fn plain(expr: Expr, values: Type) -> Self {
        Self { expr, values, checks: Vec::new() }
    }
}

/// Fails unless `typed` may stand where `wanted` is.
fn require(typed: &Typed, wanted: Type) -> Imported<()> {
    if typed.values.fits_into(wanted) {
        return Ok(());
    }
    Err(typed.expr.span.error(format!("expected a value of type `{}`, found `{}`", wanted.name(), typed.values.name())))
}

/// The least type that holds all `operands`, which must be numbers.
fn widest(operands: &[Typed]) -> Imported<Type> {
    let mut widest = Type::Nat;
    for operand in operands {
        require(operand, Type::Real)?;
        widest = widest.max(operand.values);
    }
    Ok(widest)
}

/// `bool`, which all `operands` must be.
fn truths(operands: &[Typed]) -> Imported<Type> {
    for operand in operands {
        require(operand, Type::Bool)?;
    }
    Ok(Type::Bool)
}

/// The type of `written`, given those of its operands.
fn type_of(written: &Expr, operands: &[Typed]) -> Imported<Type> {
    use Operator::*;
    match written.kind {
        Kind::Number(_) if written.span.text().contains(['.', 'e', 'E']) => Ok(Type::Real),
        Kind::Number(_) => Ok(Type::Nat),
        Kind::Negate | Kind::Infix(Sub) => Ok(widest(operands)?.max(Type::Int)),
        Kind::Infix(Add | Mul) => widest(operands),
        Kind::Infix(Div) if widest(operands)? == Type::Real => Ok(Type::Real),
        Kind::Infix(Div) => {
            let error = written.span.error("the division of whole numbers is not in the subset of Quartz that is read");
            Err(error.with_help("to divide reals, write one side as in `2.0`"))
        }
        Kind::Infix(Eq | Ne) if operands[0].values == Type::Bool => truths(operands),
        Kind::Infix(operator) if operator.is_comparison() => {
            widest(operands)?;
            Ok(Type::Bool)
        }
        Kind::If if operands[1].values != Type::Bool => {
            require(&operands[0], Type::Bool)?;
            widest(&operands[1..])
        }
        _ => truths(operands),
    }
}

/// What must hold for the operand at `position` to be evaluated at all.
fn is_evaluated(written: &Expr, operands: &[Typed], position: usize) -> Expr {
    let before = operands[..position].iter().map(|operand| operand.expr.clone());
    match (&written.kind, position) {
        (Kind::Infix(Operator::And | Operator::Implies), _) | (Kind::If, 1) => tree::all(before, &written.span),
        (Kind::Infix(Operator::Or), _) => tree::all(before.map(not), &written.span),
        (Kind::If, 2) => not(operands[0].expr.clone()),
        _ => Expr::truth(true, &written.span),
    }
}

impl Reader<'_> {
    /// Like `typed`, for a place where the type is `wanted`.
    pub fn typed_as(&self, written: &Expr, wanted: Type, context: Context) -> Imported<Typed> {
        let typed = self.typed(written, context)?;
        require(&typed, wanted)?;
        Ok(typed)
    }

    /// Resolves the names of `written`, and checks its types.
    pub fn typed(&self, written: &Expr, context: Context) -> Imported<Typed> {
        match &written.kind {
            Kind::Reference(name) => match self.meaning(name)? {
                Meaning::Value(value) if written.operands.is_empty() => self.copy_at(written, value),
                _ => self.value_of(self.reference(written, Reading::Held)?),
            },
            Kind::Call(_) if context == Context::Flow => {
                let typed = self.value_of(self.reference(&written.operands[0], Reading::Moving)?)?;
                Ok(Typed { expr: placed(typed.expr, &written.span), ..typed })
            }
            Kind::Call(_) => Err(written.span.error("`cont` can stand only in a flow, and in its `until`")),
            _ => self.operation(written, context),
        }
    }

    /// The `value` of a macro or an argument, in place of the name that is `written`.
    fn copy_at(&self, written: &Expr, value: &Typed) -> Imported<Typed> {
        for check in &value.checks {
            self.growth.count(check)?;
        }
        let expr = self.growth.admit(placed(value.expr.clone(), &written.span))?;
        Ok(Typed { expr, values: value.values, checks: value.checks.clone() })
    }

    /// A literal, or an operator with its operands.
    fn operation(&self, written: &Expr, context: Context) -> Imported<Typed> {
        let operands: Vec<Typed> = written.operands.iter().map(|part| self.typed(part, context)).try_collect()?;
        let values = type_of(written, &operands)?;
        let mut checks = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            for check in &operand.checks {
                let where_needed = implies(is_evaluated(written, &operands, position), check.clone());
                checks.push(self.growth.admit(where_needed)?);
            }
        }
        // `==` on truths becomes `iff`, so that from here on only numbers are compared.
        let is_of_truths = operands.first().is_some_and(|first| first.values == Type::Bool);
        let node = |kind| Expr::new(kind, operands.into_iter().map(|operand| operand.expr), &written.span);
        let expr = match &written.kind {
            Kind::Infix(Operator::Eq) if is_of_truths => node(Kind::Infix(Operator::Iff)),
            Kind::Infix(Operator::Ne) if is_of_truths => node(Kind::Infix(Operator::Iff)).negation(),
            kind => node(kind.clone()),
        };
        Ok(Typed { expr: expr.within_limit()?, values, checks })
    }

    /// The value of whichever cell `reference` picks.
    fn value_of(&self, reference: Reference) -> Imported<Typed> {
        let Reference { mut cases, values, checks, .. } = reference;
        // A subscript that is out of range reads the last cell, and fails its check.
        let mut expr = cases.pop().expect("a variable has a cell").cell;
        for Case { condition, cell } in cases.into_iter().rev() {
            let span = cell.span.clone();
            expr = Expr::new(Kind::If, [condition, cell, expr], &span);
        }
        Ok(Typed { expr: self.growth.admit(expr)?, values, checks })
    }
}

/// `expr` with other names for those of its variables for which `new_name` has one.
pub fn renamed(expr: &Expr, new_name: impl Fn(&str) -> Option<String>) -> Expr {
    tree::rewrite(expr, &mut |part| match referent(&part).and_then(&new_name) {
        Some(name) => Expr::new(Kind::Reference(Name::new(name, &part.span)), part.operands, &part.span),
        None => part,
    })
}
