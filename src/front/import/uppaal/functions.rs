//! Calls, which run the function's body where they stand.

use itertools::Itertools;

use super::arguments::check_count;
use super::ast::{Form, Function, Node};
use super::faults::grown_for_ids;
use super::statements::{Frame, Returned};
use super::translator::{Entity, ScopeId, Translator};
use super::types::Type;
use super::value::Value;
use super::wholes::Whole;
use crate::base::source::{InputError, Span};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::Rational;

impl<'a> Translator<'a> {
    /// Its value, unless the function is `void`.
    pub fn call(&mut self, call: &'a Node) -> Imported<Option<Whole>> {
        if let Some(argument) = self.built_in_argument(call, "abs") {
            return Ok(Some(Whole::Single(self.absolute(argument, &call.span)?)));
        }
        if let Some(claim) = self.built_in_argument(call, "assert") {
            return self.assertion(claim, &call.span).map(|()| None);
        }
        let callee = &call.operands[0];
        let Entity::Function(function, scope) = self.entity(callee)? else {
            return Err(callee.span.error("this is not a function"));
        };
        let faults = self.faults.len();
        let result = self.nested(&call.span, |this| this.run_function(function, scope, call))?;
        if !matches!(callee.form, Form::Member(_)) {
            return Ok(result);
        }
        // In `P(1).f()`, the template's own process is the one that is named.
        let (instance, process) = self.instance(&callee.operands[0])?;
        let Some(process) = process else { return Ok(result) };
        let own = self.document.automata[instance.automaton].process.as_slice();
        let of_process = |expr: &Expr| tree::substitute(expr, own, std::slice::from_ref(&process));
        for condition in self.faults[faults..].iter_mut().flat_map(|fault| &mut fault.conditions) {
            *condition = of_process(condition);
        }
        let value = result.map(Whole::single).transpose()?;
        Ok(value.map(|value| Whole::Single(Value { expr: of_process(&value.expr), ..value })))
    }

    /// The value of `call`, in a form that can take a subscript or a field.
    pub fn result_of(&mut self, call: &'a Node) -> Imported<Entity<'a>> {
        let whole = match self.whole(call)? {
            Whole::Single(value) => return Ok(Entity::Value(value)),
            parts => parts,
        };
        let Entity::Function(function, scope) = self.entity(&call.operands[0])? else {
            unreachable!("no built-in function gives parts")
        };
        let of = self.inside(scope, |this| this.resolve(&function.returns))?;
        self.temporary(&function.name, &of, &whole)
    }

    /// Passes the arguments of `call`, and runs the body. `declared_in` is the scope that the body sees.
    fn run_function(
        &mut self,
        function: &'a Function,
        declared_in: ScopeId,
        call: &'a Node,
    ) -> Imported<Option<Whole>> {
        let arguments = &call.operands[1..];
        check_count(&function.parameters, arguments, &call.span)?;
        let caller = self.scope;
        let locals = self.store.locals.len();
        let result = self.inside(declared_in, |this| {
            // The result's type is written before the parameters, which may hide names in it.
            let frame = Frame { name: &function.name, result: this.resolve(&function.returns)?, locals };
            if this.cells_of(&frame.result) > this.most_unrolled() {
                return Err(function.returns.span.error("this result has too many cells"));
            }
            let mut lent = Vec::new();
            for (parameter, argument) in function.parameters.iter().zip(arguments) {
                lent.extend(this.pass_to_function(parameter, argument, caller)?);
            }
            if this.calls.iter().any(|other| std::ptr::eq(*other, function)) {
                return Err(call.span.error("recursion is not supported"));
            }
            let before = this.store.clone();
            this.calls.push(function);
            let result = this.run_body(function, &frame);
            this.calls.pop();
            if lent.iter().any(|array| this.store.differences(&before).contains(array.as_str())) {
                let text = "an array over the processes is passed by value here and changes, which is not supported";
                return Err(call.span.error(text));
            }
            result.map_err(|cause| if this.calls.is_empty() { in_call(cause, function, &call.span) } else { cause })
        });
        self.store.locals.truncate(locals);
        result
    }

    fn run_body(&mut self, function: &'a Function, frame: &Frame<'a>) -> Imported<Option<Whole>> {
        let span = &function.name.span;
        let returned = self.statement(&function.body, frame)?;
        self.store.locals.truncate(frame.locals);
        let is_void = frame.result.is_void();
        if !is_void {
            let goes_on = returned.as_ref().map_or(Expr::truth(true, span), |it| tree::not(it.when.clone()));
            self.fail_if(goes_on, &format!("`{}` ends with no `return`", function.name.text), span)?;
            self.store.is_dead = true;
        }
        let Some(Returned { when, result, store }) = returned else {
            return Ok((!is_void).then(|| placeholder(&frame.result, span)));
        };
        let fallen_through = std::mem::take(&mut self.store);
        self.store = self.merged(&when, store, fallen_through)?;
        Ok(result)
    }

    /// `whole` as the result of `function`, which has the type `of`.
    pub fn as_result(&mut self, whole: Whole, of: &Type, function: &Name) -> Imported<Whole> {
        let count = of.part_count(&self.written_size());
        if count == 0 {
            let value = self.shared_value(whole.single()?);
            if let Some(limits) = of.limits() {
                let limits = grown_for_ids(&limits, &value, &self.written_size());
                self.require(&value, &limits, &format!("the result of `{}`", function.text), &value.expr.span)?;
            }
            return self.cast(value, &of.sort()).map(Whole::Single);
        }
        let parts = whole.parts(count)?.iter().cloned().enumerate();
        let parts = parts.map(|(k, part)| self.as_result(part, &of.part(k), function)).try_collect()?;
        Ok(Whole::Parts(parts, function.span.clone()))
    }
}

/// A value of this type, for a call from which no run returns.
fn placeholder(of: &Type, span: &Span) -> Whole {
    let count = of.part_count(&Rational::ONE);
    if count == 0 {
        return Whole::Single(Value::number(Rational::ZERO, span));
    }
    Whole::Parts((0..count).map(|k| placeholder(&of.part(k), span)).collect(), span.clone())
}

/// `cause`, which is in the body of `function`, with where that was called.
fn in_call(cause: InputError, function: &Function, call: &Span) -> InputError {
    let help = cause.help().map(|help| format!("{help}; ")).unwrap_or_default();
    cause.with_help(format!("{help}`{}` is called on line {}", function.name.text, call.line()))
}
