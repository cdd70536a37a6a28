//! UPPAAL's binary operators.

use std::cmp::Ordering;

use super::ast::Node;
use super::translator::Translator;
use super::value::{Sort, Value, id};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

pub fn comparison(symbol: &str) -> Option<Operator> {
    use Operator::*;
    let symbols = [("==", Eq), ("!=", Ne), ("<", Lt), ("<=", Le), (">", Gt), (">=", Ge)];
    symbols.into_iter().find(|(other, _)| *other == symbol).map(|(_, operator)| operator)
}

/// Whether a comparison holds of two sides in this order.
pub fn holds(comparison: Operator, order: Ordering) -> bool {
    match order {
        Ordering::Less => matches!(comparison, Operator::Lt | Operator::Le | Operator::Ne),
        Ordering::Equal => matches!(comparison, Operator::Le | Operator::Ge | Operator::Eq),
        Ordering::Greater => matches!(comparison, Operator::Gt | Operator::Ge | Operator::Ne),
    }
}

pub fn connective(symbol: &str) -> Option<Operator> {
    match symbol {
        "&&" | "and" => Some(Operator::And),
        "||" | "or" => Some(Operator::Or),
        "imply" => Some(Operator::Implies),
        _ => None,
    }
}

/// Both as numbers, and the sort of their sum.
fn numbers(a: Value, b: Value) -> (Expr, Expr, Sort) {
    if a.sort == Sort::Real || b.sort == Sort::Real {
        (a.into_real(), b.into_real(), Sort::Real)
    } else {
        (a.into_number(), b.into_number(), Sort::Int)
    }
}

/// An id plus or minus a number stays an id, with another offset.
fn arithmetic(operator: Operator, a: Value, b: Value) -> Value {
    let moved = match (operator, &a.sort, &b.sort) {
        (Operator::Add, Sort::Id(offset), _) => b.literal().map(|amount| (&a, offset + &amount)),
        (Operator::Add, _, Sort::Id(offset)) => a.literal().map(|amount| (&b, offset + &amount)),
        (Operator::Sub, Sort::Id(offset), _) => b.literal().map(|amount| (&a, offset - &amount)),
        _ => None,
    };
    if let Some((process, offset)) = moved {
        return Value { expr: process.expr.clone(), sort: Sort::Id(offset) };
    }
    let (a, b, sort) = numbers(a, b);
    Value { expr: a.infix(operator, b), sort }
}

/// The operators that `.rha` lacks, as C computes them.
fn fold(symbol: &str, a: i64, b: i64) -> Option<i64> {
    match symbol {
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        "**" => a.checked_pow(b.try_into().ok()?),
        "<<" => a.checked_mul(2_i64.checked_pow(b.try_into().ok()?)?),
        ">>" => a.checked_shr(b.try_into().ok()?),
        "&" => Some(a & b),
        "|" => Some(a | b),
        _ => Some(a ^ b),
    }
}

impl<'a> Translator<'a> {
    /// `left symbol right`. The right side of a connective is evaluated only if the left leaves the result open.
    pub fn binary(&mut self, symbol: &Name, left: &'a Node, right: &'a Node) -> Imported<Value> {
        let Some(operator) = connective(&symbol.text) else {
            if matches!(symbol.text.as_str(), "==" | "!=") {
                return self.equation(symbol, left, right);
            }
            let a = self.value(left)?;
            let b = self.value(right)?;
            return self.operate(symbol, a, b);
        };
        let a = self.truth(left)?;
        // What is never evaluated may name a cell that does not exist.
        if matches!(a.kind, Kind::Truth(truth) if truth == (operator == Operator::Or)) {
            return Ok(Value::truth(Expr::truth(operator != Operator::And, &a.span)));
        }
        // The left side is lent to the path, since a copy for each link of a long chain would take quadratic time.
        let is_negated = operator == Operator::Or;
        self.path.push(if is_negated { a.negation() } else { a });
        let b = self.truth(right)?;
        let mut lent = self.path.pop().expect("the left side is on the path");
        let a = if is_negated { lent.operands.remove(0) } else { lent };
        Ok(Value::truth(a.infix(operator, b)))
    }

    /// `==` or `!=`, which also compare structs and arrays.
    fn equation(&mut self, symbol: &Name, left: &'a Node, right: &'a Node) -> Imported<Value> {
        let a = self.entity(left)?;
        let span = left.span.to(&right.span);
        if !a.is_compound() {
            let a = self.load(&a, &left.span)?.placed(&left.span);
            let b = self.value(right)?;
            return self.operate(symbol, a, b);
        }
        let b = self.entity(right)?;
        let mut equations = Vec::new();
        for (part, other) in self.paired(&a, &b, &span)? {
            let own = self.load(&part, &span)?;
            equations.push(self.compare(Operator::Eq, own, other));
        }
        let all = tree::all(equations, &span);
        Ok(Value::truth(if symbol.text == "==" { all } else { tree::not(all) }))
    }

    /// An operator that evaluates both its sides.
    pub fn operate(&mut self, symbol: &Name, a: Value, b: Value) -> Imported<Value> {
        let logical = |operator, a: Value, b: Value| Value::truth(a.into_formula().infix(operator, b.into_formula()));
        let are_truths = a.sort == Sort::Bool && b.sort == Sort::Bool;
        Ok(match symbol.text.as_str() {
            "+" => arithmetic(Operator::Add, a, b),
            "-" => arithmetic(Operator::Sub, a, b),
            "*" => arithmetic(Operator::Mul, a, b),
            "xor" => logical(Operator::Ne, a, b),
            "&" if are_truths => logical(Operator::And, a, b),
            "|" if are_truths => logical(Operator::Or, a, b),
            "^" if are_truths => logical(Operator::Ne, a, b),
            extreme @ ("<?" | ">?") => {
                let operator = if extreme == "<?" { Operator::Le } else { Operator::Ge };
                let test = self.compare(operator, a.clone(), b.clone());
                self.either(self.growth.admit(test)?, a, b)
            }
            other => match comparison(other) {
                Some(operator) => Value::truth(self.compare(operator, a, b)),
                None => Value::integer(self.integer_operation(symbol, a, b)?),
            },
        })
    }

    /// A comparison, between ids where the sides allow it, since that keeps the processes symmetric.
    pub fn compare(&mut self, operator: Operator, a: Value, b: Value) -> Expr {
        if let Some((x, y)) = a.literal().zip(b.literal()) {
            return Expr::truth(holds(operator, x.cmp(&y)), &a.expr.span);
        }
        let is_equation = matches!(operator, Operator::Eq | Operator::Ne);
        match (&a.sort, &b.sort) {
            (Sort::Bool, Sort::Bool) if is_equation => a.expr.infix(operator, b.expr),
            (Sort::Int, Sort::Id(_)) if !matches!(a.expr.kind, Kind::Count(_)) => {
                self.compare(operator.mirrored(), b, a)
            }
            (Sort::Id(offset), Sort::Id(_) | Sort::Int) => {
                let other = b.less(offset);
                let number = if is_equation { self.number_of(&other) } else { None };
                let other = match number {
                    Some(number) => id(number, &other.span),
                    None => other,
                };
                a.clone().less(offset).infix(operator, other)
            }
            _ => {
                let (a, b, _) = numbers(a, b);
                a.infix(operator, b)
            }
        }
    }

    /// `test ? a : b`, which is an id if both are.
    pub fn either(&mut self, test: Expr, a: Value, b: Value) -> Value {
        if let Kind::Truth(truth) = test.kind {
            return if truth { a } else { b };
        }
        let ids = match (&a.sort, &b.sort) {
            (Sort::Bool, Sort::Bool) => return Value::truth(tree::conditional(test, a.expr, b.expr)),
            (sort @ Sort::Id(offset), _) | (_, sort @ Sort::Id(offset)) => {
                self.as_id(&a, offset).zip(self.as_id(&b, offset)).map(|(a, b)| (a, b, sort.clone()))
            }
            _ => None,
        };
        let (a, b, sort) = ids.unwrap_or_else(|| numbers(a, b));
        Value { expr: tree::conditional(test, a, b), sort }
    }

    /// An operator that `.rha` lacks. It is computed if both sides are constant, and a division may be spelled out.
    fn integer_operation(&mut self, symbol: &Name, a: Value, b: Value) -> Imported<Expr> {
        let (a, b, sort) = numbers(a, b);
        let result = match (self.number_of(&a), self.number_of(&b)) {
            _ if sort == Sort::Real => None,
            (Some(x), Some(y)) => Some(Expr::number(computed(symbol, &x, &y)?, &a.span)),
            _ if symbol.text == "/" || symbol.text == "%" => self.division(&a, &b, symbol.text == "%"),
            _ => None,
        };
        let Some(result) = result else {
            let help = "it works on constants; `/` and `%` also on variables whose declared ranges are not negative \
                and hold few multiples of the divisor";
            return Err(symbol.span.error(format!("this use of `{}` is not supported", symbol.text)).with_help(help));
        };
        self.growth.admit(result)
    }
}

/// The value of `x symbol y`, which must fit UPPAAL's 32 bits.
fn computed(symbol: &Name, x: &Rational, y: &Rational) -> Imported<Rational> {
    let result = x.to_i64().zip(y.to_i64()).and_then(|(x, y)| fold(&symbol.text, x, y));
    match result {
        Some(result) if i32::try_from(result).is_ok() => Ok(result.into()),
        _ => Err(symbol.span.error(format!("{x} {} {y} has no value in 32 bits", symbol.text))),
    }
}
