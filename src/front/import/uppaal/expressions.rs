//! UPPAAL's expressions, with their side effects.

use itertools::Itertools;

use super::ast::{Form, Node};
use super::built_in;
use super::parse_expr::MAX_DEPTH;
use super::translator::{Entity, Translator};
use super::value::{Sort, Value};
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, too_deep};
use crate::logic::Rational;

impl<'a> Translator<'a> {
    /// The value of an expression that must not change anything.
    pub fn pure(&mut self, node: &'a Node) -> Imported<Value> {
        self.without_effects(node, Self::value)
    }

    /// What `read` makes of `node`, which is refused if it writes anything.
    fn without_effects<T>(&mut self, node: &'a Node, read: fn(&mut Self, &'a Node) -> Imported<T>) -> Imported<T> {
        let state = |this: &Self| {
            let writes = this.writes.iter().chain(this.copies.iter().flatten());
            let written = writes.map(|(cell, value)| format!("{cell}={value}"));
            written.chain(this.locals.iter().map(|local| local.value.expr.to_string())).collect_vec()
        };
        let before = state(self);
        let value = read(self, node)?;
        if state(self) != before {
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
        let result = if self.depth <= MAX_DEPTH { job(self) } else { Err(too_deep(span)) };
        self.depth -= 1;
        result
    }

    /// Runs an expression, and gives its value.
    pub fn value(&mut self, node: &'a Node) -> Imported<Value> {
        let value = self.nested(&node.span, |this| this.unchecked_value(node))?.placed(&node.span);
        Ok(Value { expr: value.expr.within_limit()?, ..value })
    }

    fn unchecked_value(&mut self, node: &'a Node) -> Imported<Value> {
        let operands = &node.operands;
        let span = &node.span;
        match &node.form {
            Form::Number(number) => Ok(Value::number(number.clone(), span)),
            Form::Truth(truth) => Ok(Value::truth(Expr::truth(*truth, span))),
            Form::Name(_) | Form::Subscript | Form::Member(_) => {
                let entity = self.entity(node)?;
                self.load(&entity, span)
            }
            Form::Call => self.call(node)?.ok_or_else(|| span.error("this function gives no value")),
            Form::Unary(operator) if matches!(operator.text.as_str(), "!" | "not") => {
                Ok(Value::truth(tree::not(self.truth(&operands[0])?)))
            }
            Form::Unary(operator) => self.value(&operands[0]).map(|operand| signed(operator, operand)),
            Form::Binary(operator) => self.binary(operator, &operands[0], &operands[1]),
            Form::Assign(operator) => {
                let target = self.entity(&operands[0])?;
                if target.is_compound() && operator.text.is_empty() {
                    let source = self.entity(&operands[1])?;
                    for (part, value) in self.paired(&target, &source, span)? {
                        self.assign(&part, operator, value, span)?;
                    }
                    return Ok(Value::truth(Expr::truth(true, span)));
                }
                let value = self.value(&operands[1])?;
                self.assign(&target, operator, value, span)?;
                self.load(&target, span)
            }
            Form::StepAfter(operator) => {
                let target = self.entity(&operands[0])?;
                let before = self.load(&target, span)?;
                self.assign(&target, operator, Value::number(Rational::ONE, span), span)?;
                Ok(before)
            }
            Form::Ternary => {
                let test = self.truth(&operands[0])?;
                if let Kind::Truth(truth) = test.kind {
                    return self.value(&operands[if truth { 1 } else { 2 }]);
                }
                let then = self.given(test.clone(), |this| this.value(&operands[1]))?;
                let otherwise = self.given(tree::not(test.clone()), |this| this.value(&operands[2]))?;
                Ok(self.either(test, then, otherwise))
            }
            Form::Quantified(word, binding) => self.quantified(word, binding, &operands[0]),
            Form::Rate => Err(span.error("a rate is supported only in an invariant, as in `x' == 0`")),
            Form::Deadlock => Err(span.error("`deadlock` is not supported")),
            Form::List => Err(span.error("expected a single value, found a list")),
        }
    }

    /// Runs an expression for its effects.
    pub fn run(&mut self, node: &'a Node) -> Imported<()> {
        if matches!(node.form, Form::Call) { self.call(node).map(drop) } else { self.value(node).map(drop) }
    }

    /// Runs `job` with effects only where `test` holds.
    pub fn given<T>(&mut self, test: Expr, job: impl FnOnce(&mut Self) -> Imported<T>) -> Imported<T> {
        self.path.push(test);
        let result = job(self);
        self.path.pop();
        result
    }

    /// When the present statement runs, given the first `known` conditions of the path.
    pub fn condition(&self, known: usize, span: &Span) -> Expr {
        tree::all(self.path.iter().skip(known).cloned(), span)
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
                    self.require_cell(&array, &subscript, &node.span)?;
                    Ok(array.at(&subscript))
                }
                _ => Err(node.operands[0].span.error("this is not an array")),
            },
            _ => self.value(node).map(Entity::Value),
        }
    }

    /// The present value of what a name or a cell stands for.
    pub fn load(&mut self, entity: &Entity, span: &Span) -> Imported<Value> {
        let value = match entity {
            Entity::Place(place) => return self.read(place, span),
            Entity::Value(value) => value.clone(),
            Entity::Local(position) => self.locals[*position].value.clone(),
            Entity::Record(_) => return Err(span.error("expected a single value, found a struct")),
            Entity::Type(_) | Entity::Function(..) => {
                return Err(span.error("expected a value, found a type or a function"));
            }
        };
        Ok(Value { expr: self.growth.admit(value.expr)?, ..value })
    }

    /// `target operator= value`. The operator of a plain assignment is empty.
    fn assign(&mut self, target: &Entity, operator: &Name, mut value: Value, span: &Span) -> Imported<()> {
        if !operator.text.is_empty() {
            let before = self.load(target, span)?;
            value = self.operate(operator, before, value)?;
        }
        match target {
            Entity::Place(place) => self.write(place, value, span),
            Entity::Local(position) => self.assign_local(*position, value, span),
            _ => Err(span.error("only a variable can change")),
        }
    }

    /// Whether what stands before a `.` is meant as a process, and not as a struct.
    fn is_process_name(&self, owner: &Node) -> bool {
        match &owner.form {
            Form::Name(name) => !matches!(self.lookup(name), Ok(Entity::Record(_))),
            form => matches!(form, Form::Call),
        }
    }

    /// `P(1).cs`, `Gate.len` or `P(i).x`, in a query.
    fn member(&mut self, owner: &'a Node, name: &Name) -> Imported<Entity<'a>> {
        let (instance, process) = self.instance(owner)?;
        let automaton = &self.document.automata[instance.automaton];
        if instance.template.states.iter().any(|state| state.name.text == name.text) {
            if self.declared_in(instance.scope, &name.text).is_some() {
                return Err(name.span.error(format!("`{}` is both a location and a declared name", name.text)));
            }
            let is_there = self.is_at(instance.automaton, process, &instance.template.location(name));
            return Ok(Entity::Value(Value::truth(is_there)));
        }
        let own = automaton.process.as_slice();
        let of_process =
            |value: &Value| Value { expr: tree::substitute(&value.expr, own, process.as_slice()), ..value.clone() };
        match self.declared_in(instance.scope, &name.text) {
            Some(entity) => Ok(entity.map(&of_process)),
            None => Err(name
                .span
                .error(format!("`{}` has no location or variable `{}`", instance.template.name.text, name.text))
                .suggesting(&name.text, instance.template.states.iter().map(|state| &state.name.text))),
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
