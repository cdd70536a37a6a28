//! UPPAAL's binary operators.

use std::cmp::Ordering;

use super::ast::{Form, Node};
use super::size::shifted;
use super::translator::Translator;
use super::value::{Sort, Value, conditional, id};
use super::wholes::Whole;
use crate::base::limits::MAX_COMPUTED_BITS;
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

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
    // A counter stays a number, or a name plus a number.
    let amount = b.literal().filter(|_| a.sort != Sort::Real);
    let (a, b, sort) = numbers(a, b);
    let expr = match (operator, amount, &a.kind) {
        (Operator::Add, Some(amount), _) => shifted(a, &amount),
        (Operator::Sub, Some(amount), _) => shifted(a, &-&amount),
        (_, Some(factor), Kind::Number(number)) if number.bits() + factor.bits() <= MAX_COMPUTED_BITS => {
            Expr::number(number * &factor, &a.span)
        }
        _ => a.infix(operator, b),
    };
    Value { expr, sort }
}

impl<'a> Translator<'a> {
    /// `node`, whose operator is `symbol`.
    pub fn binary(&mut self, node: &'a Node, symbol: &Name) -> Imported<Value> {
        let [left, right] = node.operands.as_slice() else { unreachable!("it has two sides") };
        if let Some(operator) = connective(&symbol.text) {
            return self.lazy(node, operator).map(Value::truth);
        }
        if !matches!(symbol.text.as_str(), "==" | "!=") {
            let a = self.value(left)?;
            let b = self.value(right)?;
            return self.operate(symbol, a, b);
        }
        match (self.whole(left)?, self.whole(right)?) {
            (Whole::Single(a), Whole::Single(b)) => self.operate(symbol, a, b),
            (a, b) => {
                let mut equations = Vec::new();
                self.zipped(a, b, &node.span, &mut |this, a, b| {
                    equations.push(this.compare(Operator::Eq, a.clone(), b));
                    Ok(a)
                })?;
                let all = tree::all(equations, &node.span);
                Ok(Value::truth(if symbol.text == "==" { all } else { tree::not(all) }))
            }
        }
    }

    /// A run of `&&` or of `||`, or one `imply`.
    fn lazy(&mut self, node: &'a Node, operator: Operator) -> Imported<Expr> {
        let continues =
            |node: &Node| matches!(&node.form, Form::Binary(own) if connective(&own.text) == Some(operator));
        let mut operands = vec![&node.operands[1]];
        let mut first = &node.operands[0];
        while operator != Operator::Implies && continues(first) {
            operands.push(&first.operands[1]);
            first = &first.operands[0];
        }
        operands.push(first);
        operands.reverse();
        if operator != Operator::Implies {
            return self.until_decided(operands, operator, &node.span, Self::truth);
        }
        let either = self.until_decided([false, true], Operator::Or, &node.span, |this, is_conclusion| {
            let truth = this.truth(operands[usize::from(is_conclusion)])?;
            Ok(if is_conclusion { truth } else { tree::not(truth) })
        })?;
        Ok(match either.operands.as_slice() {
            [unless, conclusion] if either.is(Operator::Or) => {
                tree::implies(tree::not(unless.clone()), conclusion.clone())
            }
            _ => either,
        })
    }

    /// The conjunction or the disjunction of the truths of `items`. Each is evaluated only where those before it leave
    /// the result open, so it may name a cell that exists only then.
    pub fn until_decided<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        operator: Operator,
        span: &Span,
        mut truth_of: impl FnMut(&mut Self, T) -> Imported<Expr>,
    ) -> Imported<Expr> {
        let goes_on = operator == Operator::And;
        let outer = self.path.len();
        let mut parts = Vec::new();
        // The stores of the runs that stop at each operand, with the test that they fail.
        let mut stops = Vec::new();
        for item in items {
            let part = truth_of(self, item)?;
            let open = self.store_where(&part, goes_on);
            let decided = self.store_where(&part, !goes_on);
            if open.is_dead {
                parts.push(Expr::truth(!goes_on, &part.span));
                self.store = decided;
                break;
            }
            self.store = open;
            if !decided.is_dead {
                let test = if goes_on { part.clone() } else { tree::not(part.clone()) };
                self.path.push(test.clone());
                stops.push((test, decided));
                parts.push(part);
            }
        }
        self.path.truncate(outer);
        for (test, decided) in stops.into_iter().rev() {
            let later = std::mem::take(&mut self.store);
            self.store = self.merged(&test, later, decided)?;
        }
        Ok(match parts.len() {
            0 => Expr::truth(goes_on, span),
            _ if matches!(parts[parts.len() - 1].kind, Kind::Truth(_)) => Expr::truth(!goes_on, span),
            1 => parts.remove(0),
            _ => Expr::new(Kind::Infix(operator), parts, span),
        })
    }

    /// An operator that evaluates both its sides.
    pub fn operate(&mut self, symbol: &Name, a: Value, b: Value) -> Imported<Value> {
        let logical = |operator, a: Value, b: Value| Value::truth(a.into_formula().infix(operator, b.into_formula()));
        let are_truths = a.sort == Sort::Bool && b.sort == Sort::Bool;
        Ok(match symbol.text.as_str() {
            "+" => arithmetic(Operator::Add, a, b),
            "-" => arithmetic(Operator::Sub, a, b),
            "*" => {
                let product = arithmetic(Operator::Mul, a, b);
                Value { expr: self.wrapped(product.expr), ..product }
            }
            "xor" => logical(Operator::Ne, a, b),
            "&" if are_truths => logical(Operator::And, a, b),
            "|" if are_truths => logical(Operator::Or, a, b),
            "^" if are_truths => logical(Operator::Ne, a, b),
            extreme @ ("<?" | ">?") => {
                let operator = if extreme == "<?" { Operator::Le } else { Operator::Ge };
                let a = self.shared_value(a);
                let b = self.shared_value(b);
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
        if self.has_intervals() && a.sort == Sort::Int && b.sort == Sort::Int {
            let is_fixed =
                |this: &Self, value: &Value| this.peek_size(&value.expr).is_some_and(|it| it.as_fixed().is_some());
            if is_fixed(self, &a) && is_fixed(self, &b) {
                let order = self.number_of(&a.expr).cmp(&self.number_of(&b.expr));
                return Expr::truth(holds(operator, order), &a.expr.span);
            }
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
            (Sort::Bool, Sort::Bool) => return Value::truth(conditional(test, a.expr, b.expr)),
            (sort @ Sort::Id(offset), _) | (_, sort @ Sort::Id(offset)) => {
                self.as_id(&a, offset).zip(self.as_id(&b, offset)).map(|(a, b)| (a, b, sort.clone()))
            }
            _ => None,
        };
        let (a, b, sort) = ids.unwrap_or_else(|| numbers(a, b));
        Value { expr: conditional(test, a, b), sort }
    }
}
