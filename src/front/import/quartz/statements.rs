//! Statements, from the parse tree to the forms of a `Program`.

use itertools::Itertools;

use super::expressions::Context;
use super::parse::{Pair, Rule, trimmed_span};
use super::program::{Action, Effect, Flow, Form, Label, LabelGroup, Statement, Timing, Type};
use super::reader::Reader;
use super::references::{Case, Reading};
use crate::base::limits::MAX_NESTING;
use crate::base::source::Span;
use crate::front::import::Imported;
use crate::front::import::tree::{is_true, placed};
use crate::front::syntax::expr::{Expr, Name, Operator, too_deep};
use crate::front::syntax::pest_support::Children;
use crate::logic::Rational;

/// A write to one cell, and the condition under which an assignment hits that cell.
struct CellWrite {
    condition: Expr,
    write: Action,
}

/// A statement in which control cannot rest.
fn instant(form: Form) -> Statement {
    Statement { form, labels: 0..0 }
}

fn action(effect: Effect, value: Expr, span: &Span) -> Form {
    Form::Action(Action { effect, value, span: span.clone() })
}

/// The actions that claim these `checks`.
fn in_range(checks: Vec<Expr>) -> impl Iterator<Item = Action> {
    checks.into_iter().map(|check| Action { effect: Effect::InRange, span: check.span.clone(), value: check })
}

fn in_sequence(actions: Vec<Action>) -> Vec<Statement> {
    actions.into_iter().map(|action| instant(Form::Action(action))).collect()
}

fn nothing() -> Statement {
    instant(Form::Sequence(Vec::new()))
}

impl<'i> Reader<'i> {
    /// The statement whose labels are those from `first` to the latest.
    fn since(&self, first: Label, form: Form) -> Statement {
        Statement { form, labels: first..self.symbols.labels.len() }
    }

    /// A `block`: the scope of its variables, around its threads.
    pub fn block(&mut self, block: &Pair<'i>) -> Imported<Statement> {
        let first = self.symbols.labels.len();
        let locals = self.enter(block)?;
        let mut threads = Vec::new();
        for thread in block.all(Rule::thread) {
            let first = self.symbols.labels.len();
            let parts = thread.into_inner().map(|part| self.statement(&part)).try_collect()?;
            threads.push(self.since(first, Form::Sequence(parts)));
        }
        self.instance.scopes.pop();
        let body = self.since(first, Form::Parallel(threads));
        Ok(self.since(first, Form::Scope(locals, Box::new(body))))
    }

    /// A `statement`, after the checks of the subscripts that it evaluates first.
    fn statement(&mut self, statement: &Pair<'i>) -> Imported<Statement> {
        let pair = statement.clone().into_inner().next_back().expect("a statement has a part");
        let span = &trimmed_span(self.text, &pair);
        self.grow(1, span)?;
        if self.depth == MAX_NESTING {
            return Err(too_deep(span));
        }
        let labels = self.text.names(statement, Rule::name);
        match (pair.as_rule(), labels.as_slice()) {
            (Rule::flow, [only]) => return Err(only.span.error("a flow has two labels, or none")),
            (Rule::flow, _) | (_, [] | [_]) => {}
            _ => return Err(labels[1].span.error("only a flow has two labels")),
        }
        let first = self.symbols.labels.len();
        let mut checks = Vec::new();
        self.depth += 1;
        let form = match pair.as_rule() {
            Rule::block => self.block(&pair)?.form,
            Rule::call => self.inline(&pair, labels.first())?.form,
            Rule::assignment => self.assignment(&pair, span, &mut checks)?,
            Rule::pause => Form::Pause(self.label(labels.first(), "pause", span)?),
            Rule::flow => Form::Flow(self.flow(&pair, &labels, span)?),
            Rule::assumption => action(Effect::Assume, self.condition(&pair, &mut checks)?, span),
            Rule::assertion => {
                let effect = self.add_assertion(labels.first(), span)?;
                action(effect, self.condition(&pair, &mut checks)?, span)
            }
            Rule::conditional => self.conditional(&pair, &mut checks)?,
            Rule::endless | Rule::repetition => self.repetition(&pair, labels.first(), span)?,
            _ => nothing().form,
        };
        self.depth -= 1;
        let mut parts = in_sequence(checks);
        parts.push(self.since(first, form));
        Ok(self.since(first, Form::Sequence(parts)))
    }

    /// Adds a property for the assertion at `span`, and gives the effect that claims it.
    fn add_assertion(&mut self, written: Option<&Name>, span: &Span) -> Imported<Effect> {
        let name = match written {
            Some(name) => self.qualified(name)?,
            None => self.made_up_name("assert", span),
        };
        self.symbols.assertions.push(name);
        Ok(Effect::Assert(self.symbols.assertions.len() - 1))
    }

    /// An `if`, with or without an `else`.
    fn conditional(&mut self, pair: &Pair<'i>, checks: &mut Vec<Action>) -> Imported<Form> {
        let condition = self.condition(pair, checks)?;
        let then = self.statement(&pair.required(Rule::statement))?;
        let otherwise = match pair.all(Rule::statement).nth(1) {
            Some(branch) => self.statement(&branch)?,
            None => nothing(),
        };
        Ok(Form::If(condition, Box::new([then, otherwise])))
    }

    /// A name such as `pause_12` for a statement in line 12. It stands at the statement's first word.
    fn made_up_name(&mut self, keyword: &str, span: &Span) -> Name {
        let wanted = format!("{}{keyword}_{}", self.instance.prefix, span.line());
        let start = span.range().start;
        let length = keyword.len().min(span.range().len());
        self.symbols.claim(&wanted, &self.text.span_of(start..start + length))
    }

    /// The name by which queries refer to the statement at `span`.
    fn name_of(&mut self, written: Option<&Name>, keyword: &str, span: &Span) -> Imported<Name> {
        let Some(written) = written else { return Ok(self.made_up_name(keyword, span)) };
        let wanted = self.qualified(written)?;
        if self.symbols.is_taken(&wanted.text) {
            return Err(written.span.error(format!("the name `{}` is taken, so it cannot be a label", written.text)));
        }
        Ok(self.symbols.claim(&wanted.text, &written.span))
    }

    /// Adds a place at which control can rest.
    fn label(&mut self, written: Option<&Name>, keyword: &str, span: &Span) -> Imported<Label> {
        let name = self.name_of(written, keyword, span)?;
        self.symbols.labels.push(name);
        Ok(self.symbols.labels.len() - 1)
    }

    /// The condition of `statement`. `checks` gets what must hold for it to have a value.
    fn condition(&self, statement: &Pair, checks: &mut Vec<Action>) -> Imported<Expr> {
        let written = self.written(&statement.required(Rule::expr))?;
        let context = if statement.as_rule() == Rule::flow { Context::Flow } else { Context::Step };
        let typed = self.typed_as(&written, Type::Bool, context)?;
        checks.extend(in_range(typed.checks));
        Ok(typed.expr)
    }

    /// A `loop`, or a `do` with its `while`.
    fn repetition(&mut self, pair: &Pair<'i>, label: Option<&Name>, span: &Span) -> Imported<Form> {
        let is_endless = pair.as_rule() == Rule::endless;
        let name = self.name_of(label, if is_endless { "loop" } else { "do" }, span)?;
        let first = self.symbols.labels.len();
        let body = self.statement(&pair.required(Rule::statement))?;
        if body.may_take_no_time() {
            let error = name.span.error("the body of this loop need not pause, so a macro step might never end");
            return Err(error.with_help("put a `pause` or a `flow` on every path through it"));
        }
        self.symbols.loops.push(LabelGroup { name, labels: body.labels.clone() });
        let mut checks = Vec::new();
        let again = if is_endless { Expr::truth(true, span) } else { self.condition(pair, &mut checks)? };
        let mut parts = vec![body];
        parts.extend(in_sequence(checks));
        Ok(Form::Loop(Box::new(self.since(first, Form::Sequence(parts))), again))
    }

    /// An assignment, as a conditional write to each cell that it may hit.
    fn assignment(&mut self, pair: &Pair, span: &Span, checks: &mut Vec<Action>) -> Imported<Form> {
        let timing = if pair.has(Rule::kw_next) { Timing::Next } else { Timing::Now };
        let mut writes = Vec::new();
        for CellWrite { condition, write } in self.writes(pair, timing, span, checks)? {
            let branches = [instant(Form::Action(write)), nothing()];
            writes.push(instant(Form::If(condition, Box::new(branches))));
        }
        Ok(Form::Sequence(writes))
    }

    /// The writes of an assignment or of an equation. `checks` gets what must hold for them to be in range.
    fn writes(
        &mut self,
        pair: &Pair,
        timing: Timing,
        span: &Span,
        checks: &mut Vec<Action>,
    ) -> Imported<Vec<CellWrite>> {
        let context = if pair.as_rule() == Rule::equation { Context::Flow } else { Context::Step };
        let reading = if context == Context::Flow { Reading::Moving } else { Reading::Held };
        let written = self.written(&pair.required(Rule::cell))?;
        let target = self.reference(&written, reading)?;
        if !target.is_writable {
            return Err(written.span.error("an input cannot be assigned"));
        }
        // A `nat` may be given any integer, with a check that it is not negative.
        let wanted = if target.values == Type::Nat { Type::Int } else { target.values };
        let value = self.typed_as(&self.written(&pair.required(Rule::expr))?, wanted, context)?;
        checks.extend(in_range(target.checks));
        checks.extend(in_range(value.checks));
        if !value.values.fits_into(target.values) {
            let is_natural = value.expr.clone().infix(Operator::Ge, Expr::number(Rational::ZERO, span));
            checks.extend(in_range(vec![placed(is_natural, &written.span)]));
        }
        self.grow(target.cases.len() - 1, span)?;
        let mut writes = Vec::new();
        for Case { condition, cell } in target.cases {
            let value = self.growth.admit(value.expr.clone())?;
            let write = Action { effect: Effect::Write(timing, cell), value, span: span.clone() };
            writes.push(CellWrite { condition, write });
        }
        Ok(writes)
    }

    /// A flow with its two `labels`, or with none.
    fn flow(&mut self, pair: &Pair, labels: &[Name], span: &Span) -> Imported<Flow> {
        let mut checks = Vec::new();
        let mut equations = Vec::new();
        for equation in pair.all(Rule::equation) {
            let timing = if equation.has(Rule::kw_drv) { Timing::Rate } else { Timing::Now };
            let span = self.text.span(&equation);
            self.grow(1, &span)?;
            for CellWrite { condition, write } in self.writes(&equation, timing, &span, &mut checks)? {
                if !is_true(&condition) {
                    return Err(span.error("a flow cannot pick the cell that it moves: the subscript must be a number"));
                }
                equations.push(write);
            }
        }
        let until = self.condition(pair, &mut checks)?;
        let running = self.label(labels.first(), "flow", span)?;
        let released = self.label(labels.get(1), "done", span)?;
        Ok(Flow { running, released, checks, equations, until })
    }
}
