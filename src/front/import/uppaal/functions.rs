//! Functions with no loops, expanded where they are called.

use itertools::Itertools;

use super::ast::{Base, Declaration, Form, Function, Node, Statement, Variable};
use super::faults::grown_for_ids;
use super::size::Range;
use super::translator::{Entity, ScopeId, Translator};
use super::value::{Sort, Value};
use crate::base::source::{InputError, Span};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name};
use crate::logic::Rational;

/// A variable of a function, or a parameter that is passed by value.
pub struct Local<'a> {
    name: &'a Name,
    limits: Option<Range>,
    /// The length of the path where it was declared.
    start: usize,
    pub value: Value,
}

/// A call that is being expanded.
struct Frame<'a> {
    name: &'a Name,
    /// The values that it may return.
    limits: Option<Range>,
    /// The length of the path where it was called.
    start: usize,
    returns: Vec<Return>,
}

struct Return {
    /// When it is reached.
    test: Expr,
    value: Option<Value>,
}

impl<'a> Translator<'a> {
    /// Its value, unless the function is `void`.
    pub fn call(&mut self, call: &'a Node) -> Imported<Option<Value>> {
        if let Some(value) = self.absolute(call)? {
            return Ok(Some(value));
        }
        let (callee, arguments) = call.operands.split_first().expect("a call has a callee");
        let Entity::Function(function, scope) = self.entity(callee)? else {
            return Err(callee.span.error("this is not a function"));
        };
        if self.calls.iter().any(|other| std::ptr::eq(*other, function)) {
            return Err(callee.span.error("recursion is not supported"));
        }
        let copies = self.copies.len();
        let arguments = self.function_arguments(&function.parameters, arguments, &call.span)?;
        let locals = self.locals.len();
        let faults = self.faults.len();
        self.calls.push(function);
        let result = self.nested(&call.span, |this| this.expand(function, scope, arguments));
        self.calls.pop();
        self.locals.truncate(locals);
        self.copies.truncate(copies);
        let result =
            result.map_err(|cause| if self.calls.is_empty() { self.refusal(function, &cause) } else { cause })?;
        if !matches!(callee.form, Form::Member(_)) {
            return Ok(result);
        }
        // In `P(1).f()`, the template's own process is the one that is named.
        let (instance, process) = self.instance(&callee.operands[0])?;
        let own = self.document.automata[instance.automaton].process.as_slice();
        for condition in self.faults[faults..].iter_mut().flat_map(|fault| &mut fault.conditions) {
            *condition = tree::substitute(condition, own, process.as_slice());
        }
        Ok(result.map(|value| Value { expr: tree::substitute(&value.expr, own, process.as_slice()), ..value }))
    }

    /// The error for a function that cannot be expanded because of `cause`.
    fn refusal(&self, function: &Function, cause: &InputError) -> InputError {
        const MOST_LISTED: usize = 12;
        let local = self.file.templates.iter().flat_map(|template| &template.declarations);
        let names = self.file.declarations.iter().chain(local).filter_map(|declared| match declared {
            Declaration::Function(one) => Some(&one.name),
            _ => None,
        });
        let listed =
            names.take(MOST_LISTED).map(|name| format!("`{}` (line {})", name.text, name.span.line())).join(", ");
        let line = cause.place().map_or(function.name.span.line(), |place| place.line);
        let text =
            format!("the function `{}` is not supported: on line {line}, {}", function.name.text, cause.message());
        let help =
            format!("a function must have no loop, and must not keep a queue in an array; this model has {listed}");
        function.name.span.error(text).with_help(help)
    }

    /// Runs the function's body, and joins its `return`s into one value.
    fn expand(
        &mut self,
        function: &'a Function,
        scope: ScopeId,
        arguments: Vec<Entity<'a>>,
    ) -> Imported<Option<Value>> {
        self.inside(scope, |this| {
            // The result's type is written before the parameters, which may hide names in it.
            let of = this.resolve(&function.returns)?;
            for (parameter, argument) in function.parameters.iter().zip(arguments) {
                match argument {
                    Entity::Value(value) => this.local(parameter, Some(value))?,
                    shared => this.define(&parameter.name, shared)?,
                }
            }
            let span = &function.name.span;
            let mut frame =
                Frame { name: &function.name, limits: of.limits(), start: this.path.len(), returns: Vec::new() };
            this.statement(&function.body, &mut frame)?;
            if matches!(of.written.base, Base::Void) {
                return Ok(None);
            }
            let mut result = None;
            for Return { test, value } in frame.returns.into_iter().rev() {
                let value = value.ok_or_else(|| test.span.error("this `return` has no value"))?;
                let mut value = this.cast(value, &of.sort())?;
                if let Some(otherwise) = result {
                    value = this.either(test, value, otherwise);
                }
                result = Some(Value { expr: value.expr.within_limit()?, ..value });
            }
            result.map(Some).ok_or_else(|| span.error("it has no `return`"))
        })
    }

    /// Declares it with the argument, or else with its own initialiser.
    fn local(&mut self, declared: &'a Variable, argument: Option<Value>) -> Imported<()> {
        let of = self.type_of(declared)?;
        if !of.dimensions.is_empty() || !of.fields.is_empty() || of.sort() == Sort::Real {
            return Err(declared.name.span.error("it has an array, a struct or a clock of its own"));
        }
        let name = &declared.name;
        let given = match &declared.value {
            Some(node) if argument.is_none() => Some(self.value(node)?),
            _ => argument,
        };
        if let Some(value) = &given {
            self.require_of_local(value, of.limits().as_ref(), &format!("`{}`", name.text))?;
        }
        let value = self.cast(given.unwrap_or_else(|| Value::number(Rational::ZERO, &name.span)), &of.sort())?;
        self.define(name, Entity::Local(self.locals.len()))?;
        self.locals.push(Local { name, limits: of.limits(), start: self.path.len(), value });
        Ok(())
    }

    pub fn assign_local(&mut self, position: usize, value: Value, span: &Span) -> Imported<()> {
        let before = self.load(&Entity::Local(position), span)?;
        let value = self.cast(value, &before.sort)?;
        let Local { name, limits, start, .. } = &self.locals[position];
        let condition = self.condition(*start, span);
        self.require_of_local(&value, limits.clone().as_ref(), &format!("`{}`", name.text))?;
        self.locals[position].value = self.either(condition, value, before);
        Ok(())
    }

    fn require_of_local(&mut self, value: &Value, limits: Option<&Range>, subject: &str) -> Imported<()> {
        let Some(limits) = limits else { return Ok(()) };
        self.require(value, &grown_for_ids(limits, value, &self.written_size()), subject, &value.expr.span)
    }

    /// Runs a statement where the present path is taken. What follows a `return` runs only where that is not reached.
    fn statement(&mut self, statement: &'a Statement, frame: &mut Frame<'a>) -> Imported<()> {
        let span = &frame.name.span;
        match statement {
            Statement::Block(statements) => self.inside(self.scope, |this| {
                let outer = this.path.len();
                for statement in statements {
                    let earlier = frame.returns.len();
                    this.nested(span, |this| this.statement(statement, frame))?;
                    this.path.extend(frame.returns[earlier..].iter().map(|one| tree::not(one.test.clone())));
                    if this.path.last().is_some_and(|test| matches!(test.kind, Kind::Truth(false))) {
                        break;
                    }
                }
                this.path.truncate(outer);
                Ok(())
            }),
            Statement::Local(declared) => declared.iter().try_for_each(|one| self.local(one, None)),
            Statement::Effects(nodes) => nodes.iter().try_for_each(|node| self.run(node)),
            Statement::If(tests, branches) => {
                let (last, effects) = tests.split_last().expect("an `if` has a condition");
                effects.iter().try_for_each(|node| self.run(node))?;
                let test = self.truth(last)?;
                for (test, branch) in [test.clone(), tree::not(test)].into_iter().zip(branches) {
                    if !matches!(test.kind, Kind::Truth(false)) {
                        self.given(test, |this| this.nested(span, |this| this.statement(branch, frame)))?;
                    }
                }
                Ok(())
            }
            Statement::Return(node, span) => {
                let value = node.as_ref().map(|node| self.value(node)).transpose()?;
                if let Some(value) = &value {
                    self.require_of_local(
                        value,
                        frame.limits.as_ref(),
                        &format!("the result of `{}`", frame.name.text),
                    )?;
                }
                let test = self.growth.admit(self.condition(frame.start, span))?;
                frame.returns.push(Return { test, value });
                Ok(())
            }
            Statement::Loop(span) => Err(span.error("there is a loop")),
        }
    }
}
