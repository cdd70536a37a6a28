//! Functions with no loops, expanded where they are called.

use itertools::Itertools;

use super::arrays::Role;
use super::ast::{Base, Declaration, Form, Function, Node, Statement, Variable};
use super::translator::{Entity, ScopeId, Translator};
use super::value::{Sort, Value};
use crate::import::{Imported, tree};
use crate::logic::Rational;
use crate::source::{InputError, Span};
use crate::syntax::expr::{Expr, Kind};

/// The `return`s so far: when each is reached, and its value.
type Returns = Vec<(Expr, Option<Value>)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Function,
    Template,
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
        let arguments = self.arguments(Callee::Function, &function.parameters, arguments, &call.span)?;
        let locals = self.locals.len();
        self.calls.push(function);
        let result = self.nested(&call.span, |this| this.expand(function, scope, arguments));
        self.calls.pop();
        self.locals.truncate(locals);
        let result =
            result.map_err(|cause| if self.calls.is_empty() { self.refusal(function, &cause) } else { cause })?;
        if !matches!(callee.form, Form::Member(_)) {
            return Ok(result);
        }
        // In `P(1).f()`, the template's own process is the one that is named.
        let (instance, process) = self.instance(&callee.operands[0])?;
        let own = self.document.automata[instance.automaton].process.as_slice();
        Ok(result.map(|value| Value { expr: tree::substitute(&value.expr, own, process.as_slice()), ..value }))
    }

    fn refusal(&self, function: &Function, cause: &InputError) -> InputError {
        const MOST_LISTED: usize = 12;
        let all =
            self.file.declarations.iter().chain(self.file.templates.iter().flat_map(|template| &template.declarations));
        let names =
            all.filter_map(|declared| if let Declaration::Function(one) = declared { Some(&one.name) } else { None });
        let listed =
            names.take(MOST_LISTED).map(|name| format!("`{}` (line {})", name.text, name.span.line())).join(", ");
        let line = cause.place().map_or(function.name.span.line(), |place| place.line);
        let text =
            format!("the function `{}` is not supported: on line {line}, {}", function.name.text, cause.message());
        let help =
            format!("a function must have no loop, and must not keep a queue in an array; this model has {listed}");
        function.name.span.error(text).with_help(help)
    }

    /// A place for each parameter that is passed by reference, and a value for each other one.
    pub fn arguments(
        &mut self,
        callee: Callee,
        parameters: &[Variable],
        given: &'a [Node],
        span: &Span,
    ) -> Imported<Vec<Entity<'a>>> {
        if parameters.len() != given.len() {
            return Err(span.error(format!("expected {} arguments, found {}", parameters.len(), given.len())));
        }
        let argument = |(parameter, node): (&Variable, &'a Node)| {
            let entity = self.entity(node)?;
            let role = if let Entity::Place(place) = &entity { Some(place.array.role) } else { None };
            // Only the old syntax lets a template take a variable with no `&`, and there it is a reference.
            let is_shared = matches!(parameter.of.base, Base::Channel | Base::Clock)
                || parameter.of.constant && !parameter.dimensions.is_empty()
                || callee == Callee::Template && role == Some(Role::Variable);
            match parameter.by_reference || is_shared {
                true => Ok(entity),
                false => self.snapshot(&entity, &node.span),
            }
        };
        parameters.iter().zip(given).map(argument).collect()
    }

    fn expand(
        &mut self,
        function: &'a Function,
        scope: ScopeId,
        arguments: Vec<Entity<'a>>,
    ) -> Imported<Option<Value>> {
        self.inside(scope, |this| {
            for (parameter, argument) in function.parameters.iter().zip(arguments) {
                match argument {
                    Entity::Value(value) => this.local(parameter, |_| Ok(value))?,
                    shared => this.define(&parameter.name, shared)?,
                }
            }
            let (mut returns, span) = (Returns::new(), &function.name.span);
            this.statement(&function.body, this.path.len(), &mut returns, span)?;
            let of = this.resolve(&function.returns)?;
            if matches!(of.written.base, Base::Void) {
                return Ok(None);
            }
            let mut result = None;
            for (test, value) in returns.into_iter().rev() {
                let value =
                    this.cast(value.ok_or_else(|| test.span.error("this `return` has no value"))?, &of.sort())?;
                let value = result.take().map_or(value.clone(), |otherwise| this.either(test, value, otherwise));
                result = Some(Value { expr: value.expr.within_limit()?, ..value });
            }
            result.map(Some).ok_or_else(|| span.error("it has no `return`"))
        })
    }

    fn local(&mut self, declared: &'a Variable, value: impl FnOnce(&mut Self) -> Imported<Value>) -> Imported<()> {
        let of = self.type_of(declared)?;
        if !of.dimensions.is_empty() || !of.fields.is_empty() || of.sort() == Sort::Real {
            return Err(declared.name.span.error("it has an array, a struct or a clock of its own"));
        }
        let value = value(self)?;
        let value = self.cast(value, &of.sort())?;
        self.define(&declared.name, Entity::Local(self.locals.len()))?;
        self.locals.push((self.path.len(), value));
        Ok(())
    }

    /// `start` is the length of the path where the function was called.
    fn statement(
        &mut self,
        statement: &'a Statement,
        start: usize,
        returns: &mut Returns,
        span: &Span,
    ) -> Imported<()> {
        match statement {
            Statement::Block(statements) => self.inside(self.scope, |this| {
                let outer = this.path.len();
                for statement in statements {
                    let earlier = returns.len();
                    this.nested(span, |this| this.statement(statement, start, returns, span))?;
                    this.path.extend(returns[earlier..].iter().map(|(test, _)| tree::not(test.clone())));
                    if this.path.last().is_some_and(|test| matches!(test.kind, Kind::Truth(false))) {
                        break;
                    }
                }
                this.path.truncate(outer);
                Ok(())
            }),
            Statement::Local(declared) => declared.iter().try_for_each(|one| {
                let zero = Value::number(Rational::ZERO, &one.name.span);
                self.local(one, |this| one.value.as_ref().map_or(Ok(zero), |node| this.value(node)))
            }),
            Statement::Effects(nodes) => nodes.iter().try_for_each(|node| self.run(node)),
            Statement::If(tests, branches) => {
                let (last, effects) = tests.split_last().expect("an `if` has a condition");
                effects.iter().try_for_each(|node| self.run(node))?;
                let test = self.truth(last)?;
                let cases = [test.clone(), tree::not(test)].into_iter().zip(branches);
                let mut cases = cases.filter(|(test, _)| !matches!(test.kind, Kind::Truth(false)));
                cases.try_for_each(|(test, branch)| {
                    self.given(test, |this| this.nested(span, |this| this.statement(branch, start, returns, span)))
                })
            }
            Statement::Return(node, span) => {
                let value = node.as_ref().map(|node| self.value(node)).transpose()?;
                returns.push((self.growth.admit(self.condition(start, span))?, value));
                Ok(())
            }
            Statement::Loop(span) => Err(span.error("there is a loop")),
        }
    }
}
