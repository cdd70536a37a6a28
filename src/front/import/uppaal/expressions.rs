//! UPPAAL's expressions, with their side effects.

use itertools::Itertools;

use super::ast::{Form, Node};
use super::built_in;
use super::parse_expr::MAX_DEPTH;
use super::translator::{Entity, Translator};
use super::value::{Sort, Value};
use super::wholes::Whole;
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, deeper_than};
use crate::logic::Rational;

/// What `.rha` calls it too. It is a reserved word of UPPAAL's, so no declaration hides it.
pub const DEADLOCK: &str = "deadlock";

impl<'a> Translator<'a> {
    /// The value of an expression that must not change anything.
    pub fn pure(&mut self, node: &'a Node) -> Imported<Value> {
        self.without_effects(node, Self::value)
    }

    /// What `read` makes of `node`, which is refused if it writes anything.
    pub fn without_effects<T>(&mut self, node: &'a Node, read: fn(&mut Self, &'a Node) -> Imported<T>) -> Imported<T> {
        let before = self.store.clone();
        let value = read(self, node)?;
        if !self.store.is_as(&before) {
            return Err(node.span.error("a variable cannot change here"));
        }
        Ok(value)
    }

    /// The truth of an expression that must not change anything.
    pub fn formula(&mut self, node: &'a Node) -> Imported<Expr> {
        self.without_effects(node, Self::truth)
    }

    /// Counts one level and one term against the limits.
    pub fn nested<T>(&mut self, span: &Span, job: impl FnOnce(&mut Self) -> Imported<T>) -> Imported<T> {
        self.growth.admit(Expr::truth(true, span))?;
        self.depth += 1;
        let result = if self.depth <= MAX_DEPTH { job(self) } else { Err(deeper_than(MAX_DEPTH, span)) };
        self.depth -= 1;
        result
    }

    /// Runs an expression, and gives its value, which must be a single one.
    pub fn value(&mut self, node: &'a Node) -> Imported<Value> {
        self.whole(node)?.single()
    }

    /// Runs an expression, and gives its value.
    pub fn whole(&mut self, node: &'a Node) -> Imported<Whole> {
        match self.nested(&node.span, |this| this.unchecked_whole(node))? {
            Whole::Single(Value { expr, sort }) => {
                Ok(Whole::Single(Value { expr: tree::placed(expr, &node.span).within_limit()?, sort }))
            }
            Whole::Parts(parts, _) => Ok(Whole::Parts(parts, node.span.clone())),
        }
    }

    fn unchecked_whole(&mut self, node: &'a Node) -> Imported<Whole> {
        let operands = &node.operands;
        let span = &node.span;
        let single = match &node.form {
            Form::List => {
                return Ok(Whole::Parts(operands.iter().map(|part| self.whole(part)).try_collect()?, span.clone()));
            }
            Form::Name(_) | Form::Subscript | Form::Member(_) => {
                let entity = self.entity(node)?;
                return self.load_whole(&entity, span);
            }
            Form::Call => return self.call(node)?.ok_or_else(|| span.error("this function gives no value")),
            Form::Assign(_) | Form::StepAfter(_) => return self.assign(node, &operands[0]),
            Form::Ternary => {
                let test = self.truth(&operands[0])?;
                let branches = self.branch(test, |this, truth| this.whole(&operands[if truth { 1 } else { 2 }]))?;
                return self.taken(branches);
            }
            Form::Number(number) => Value::number(number.clone(), span),
            Form::Truth(truth) => Value::truth(Expr::truth(*truth, span)),
            Form::Unary(operator) if matches!(operator.text.as_str(), "!" | "not") => {
                Value::truth(tree::not(self.truth(&operands[0])?))
            }
            Form::Unary(operator) => signed(operator, self.value(&operands[0])?),
            Form::Binary(operator) => self.binary(node, operator)?,
            Form::Quantified(word, binding) => self.quantified(word, binding, &operands[0])?,
            Form::Rate => return Err(span.error("a rate is supported only in an invariant, as in `x' == 0`")),
            Form::Deadlock if self.owner.is_some() || !self.calls.is_empty() => {
                return Err(span.error("only a query can speak of `deadlock`"));
            }
            Form::Deadlock => Value::truth(tree::named(&Name::new(DEADLOCK, span))),
        };
        Ok(Whole::Single(single))
    }

    /// Runs an expression for its effects.
    pub fn run(&mut self, node: &'a Node) -> Imported<()> {
        if matches!(node.form, Form::Call) { self.call(node).map(drop) } else { self.whole(node).map(drop) }
    }

    /// What a name, a cell or a member stands for; for anything else, its value.
    pub fn entity(&mut self, node: &'a Node) -> Imported<Entity<'a>> {
        match &node.form {
            Form::Name(name) => {
                self.lookup(name).or_else(|unknown| built_in::constant(name).map(Entity::Value).ok_or(unknown))
            }
            Form::Member(name) if self.is_process_name(&node.operands[0]) => self.member(&node.operands[0], name),
            Form::Member(name) => match self.nested(&node.span, |this| this.entity(&node.operands[0]))? {
                Entity::Record(record) => record.field(name),
                _ => Err(node.operands[0].span.error("this is not a struct")),
            },
            Form::Subscript => match self.nested(&node.span, |this| this.entity(&node.operands[0]))? {
                array if array.rank() > 0 => {
                    let subscript = self.value(&node.operands[1])?;
                    let subscript = self.shared_value(subscript);
                    self.require_cell(&array, &subscript, &node.span)?;
                    Ok(array.at(&subscript))
                }
                _ => Err(node.operands[0].span.error("this is not an array")),
            },
            Form::Call => self.result_of(node),
            _ => self.value(node).map(Entity::Value),
        }
    }

    /// The present value of what a name or a cell stands for.
    pub fn load(&mut self, entity: &Entity, span: &Span) -> Imported<Value> {
        let value = match entity {
            Entity::Place(place) => return self.read(place, span),
            Entity::Value(value) => value.clone(),
            Entity::Record(_) => return Err(span.error("expected a single value, found a struct")),
            Entity::Type(_) | Entity::Function(..) => {
                return Err(span.error("expected a value, found a type or a function"));
            }
        };
        Ok(Value { expr: self.growth.admit(value.expr)?, ..value })
    }

    /// Runs `assignment`, which may be `a = b`, `a += b` or `a++`, with `target` on its left, and gives its value.
    fn assign(&mut self, assignment: &'a Node, target: &'a Node) -> Imported<Whole> {
        let span = &assignment.span;
        if let (Form::Ternary, [test, then, otherwise]) = (&target.form, target.operands.as_slice()) {
            let test = self.truth(test)?;
            let branches = self.branch(test, |this, truth| {
                this.nested(span, |this| this.assign(assignment, if truth { then } else { otherwise }))
            })?;
            return self.taken(branches);
        }
        let target = self.entity(target)?;
        let whole = match &assignment.form {
            Form::StepAfter(operator) => {
                let before = self.load(&target, span)?;
                let after = self.operate(operator, before.clone(), Value::number(Rational::ONE, span))?;
                self.write_whole(&target, Whole::Single(after), span)?;
                return Ok(Whole::Single(before));
            }
            Form::Assign(operator) if !operator.text.is_empty() => {
                let operand = self.value(&assignment.operands[1])?;
                let before = self.load(&target, span)?;
                Whole::Single(self.operate(operator, before, operand)?)
            }
            _ => self.whole(&assignment.operands[1])?,
        };
        self.write_whole(&target, whole, span)?;
        self.load_whole(&target, span)
    }

    /// Whether what stands before a `.` is meant as a process, and not as a struct.
    fn is_process_name(&self, owner: &Node) -> bool {
        match &owner.form {
            Form::Name(name) => !matches!(self.lookup(name), Ok(Entity::Record(_))),
            Form::Call => {
                let callee = owner.operands[0].as_name();
                callee.is_some_and(|name| !matches!(self.lookup(name), Ok(Entity::Function(..))))
            }
            _ => false,
        }
    }
}

/// `+operand` or `-operand`.
fn signed(operator: &Name, operand: Value) -> Value {
    let sort = if operand.sort == Sort::Real { Sort::Real } else { Sort::Int };
    match (operator.text.as_str(), &operand.expr.kind) {
        ("+", _) => operand,
        ("-", Kind::Number(number)) if operand.sort == sort => Value::number(-number, &operator.span),
        _ => Value { expr: Expr::new(Kind::Negate, [operand.into_number()], &operator.span), sort },
    }
}
