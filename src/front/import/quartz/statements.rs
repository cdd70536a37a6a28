//! Statements, from the parse tree to the forms of a `Program`.

use itertools::Itertools;

use super::modules::Reader;
use super::parse::{Pair, Rule, expression};
use super::program::{Action, Effect, Flow, Form, Label, Statement, Timing, Type};
use crate::base::limits::{MAX_NESTING, MAX_STATEMENTS};
use crate::base::source::Span;
use crate::front::import::Imported;
use crate::front::import::tree::{is_true, placed};
use crate::front::syntax::expr::{Expr, Name, Operator, too_deep};
use crate::front::syntax::pest_support::Children;
use crate::logic::Rational;

/// A statement in which control cannot rest.
fn instant(form: Form) -> Statement {
    Statement { form, labels: 0..0 }
}

fn action(effect: Effect, value: Expr, span: &Span) -> Form {
    Form::Action(Action { effect, value, span: span.clone() })
}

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
    /// Counts statements or variables against the limit. Calls can double them at each level.
    pub fn grow(&mut self, more: usize, span: &Span) -> Imported<()> {
        self.size += more;
        if self.size > MAX_STATEMENTS {
            let message =
                format!("here the program expands past the limit of {MAX_STATEMENTS} statements and variables");
            return Err(span.error(message));
        }
        Ok(())
    }

    /// The statement whose labels are those from `first` to the latest.
    fn since(&self, first: Label, form: Form) -> Statement {
        Statement { form, labels: first..self.symbols.labels.len() }
    }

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
        Ok(self.since(first, Form::Scope(locals, Box::new(self.since(first, Form::Parallel(threads))))))
    }

    fn statement(&mut self, statement: &Pair<'i>) -> Imported<Statement> {
        let pair = statement.clone().into_inner().next_back().expect("a statement has a part");
        let start = pair.as_span().start();
        let span = &self.text.span_of(start..start + pair.as_str().trim_end().len());
        self.grow(1, span)?;
        if self.depth == MAX_NESTING {
            return Err(too_deep(span));
        }
        let names = self.text.names(statement, Rule::name);
        match (pair.as_rule(), names.as_slice()) {
            (Rule::flow, [only]) => return Err(only.span.error("a flow has two labels, or none")),
            (Rule::flow, _) | (_, [] | [_]) => {}
            _ => return Err(names[1].span.error("only a flow has two labels")),
        }
        let first = self.symbols.labels.len();
        let mut checks = Vec::new();
        self.depth += 1;
        let form = match pair.as_rule() {
            Rule::block => self.block(&pair)?.form,
            Rule::call => self.inline(&pair, names.first())?.form,
            Rule::assignment => self.assignment(&pair, span, &mut checks)?,
            Rule::pause => Form::Pause(self.label(names.first(), "pause", span)?),
            Rule::flow => Form::Flow(self.flow(&pair, &names, span)?),
            Rule::assumption => action(Effect::Assume, self.condition(&pair, &mut checks)?, span),
            Rule::assertion => {
                let name = match names.first() {
                    Some(name) => Name::new(format!("{}{}", self.instance.prefix, name.text), &name.span),
                    None => self.made_up_name("assert", span),
                };
                self.symbols.assertions.push(name);
                action(Effect::Assert(self.symbols.assertions.len() - 1), self.condition(&pair, &mut checks)?, span)
            }
            Rule::conditional => {
                let condition = self.condition(&pair, &mut checks)?;
                let mut branches = pair.all(Rule::statement).map(|branch| self.statement(&branch));
                let then = branches.next().expect("the grammar requires a statement")?;
                let otherwise = branches.next().transpose()?.unwrap_or_else(nothing);
                Form::If(condition, Box::new([then, otherwise]))
            }
            Rule::endless | Rule::repetition => self.repetition(&pair, names.first(), span)?,
            _ => nothing().form,
        };
        self.depth -= 1;
        let mut parts = in_sequence(checks);
        parts.push(self.since(first, form));
        Ok(self.since(first, Form::Sequence(parts)))
    }

    /// A name such as `pause_12` for a statement in line 12.
    fn made_up_name(&mut self, keyword: &str, span: &Span) -> Name {
        let start = span.range().start;
        let wanted = format!("{}{keyword}_{}", self.instance.prefix, span.line());
        self.symbols.claim(&wanted, &self.text.span_of(start..start + keyword.len().min(span.range().len())))
    }

    /// The name by which queries refer to the statement at `span`.
    fn name_of(&mut self, written: Option<&Name>, keyword: &str, span: &Span) -> Imported<Name> {
        let Some(written) = written else { return Ok(self.made_up_name(keyword, span)) };
        let wanted = format!("{}{}", self.instance.prefix, written.text);
        if self.symbols.is_taken(&wanted) {
            return Err(written.span.error(format!("the name `{}` is taken, so it cannot be a label", written.text)));
        }
        Ok(self.symbols.claim(&wanted, &written.span))
    }

    fn label(&mut self, written: Option<&Name>, keyword: &str, span: &Span) -> Imported<Label> {
        let name = self.name_of(written, keyword, span)?;
        self.symbols.labels.push(name);
        Ok(self.symbols.labels.len() - 1)
    }

    fn condition(&self, statement: &Pair, checks: &mut Vec<Action>) -> Imported<Expr> {
        let written = expression(self.text, &statement.required(Rule::expr))?;
        let typed = self.typed_as(&written, Type::Bool, statement.as_rule() == Rule::flow)?;
        checks.extend(in_range(typed.checks));
        Ok(typed.expr)
    }

    fn repetition(&mut self, pair: &Pair<'i>, label: Option<&Name>, span: &Span) -> Imported<Form> {
        let is_endless = pair.as_rule() == Rule::endless;
        let name = self.name_of(label, if is_endless { "loop" } else { "do" }, span)?;
        let first = self.symbols.labels.len();
        let body = self.statement(&pair.required(Rule::statement))?;
        if body.may_take_no_time() {
            let error = name.span.error("the body of this loop need not pause, so a macro step might never end");
            return Err(error.with_help("put a `pause` or a `flow` on every path through it"));
        }
        self.symbols.loops.push((name, body.labels.clone()));
        let mut checks = Vec::new();
        let again = if is_endless { Expr::truth(true, span) } else { self.condition(pair, &mut checks)? };
        let parts = [body].into_iter().chain(in_sequence(checks)).collect();
        Ok(Form::Loop(Box::new(self.since(first, Form::Sequence(parts))), again))
    }

    fn assignment(&mut self, pair: &Pair, span: &Span, checks: &mut Vec<Action>) -> Imported<Form> {
        let timing = if pair.has(Rule::kw_next) { Timing::Next } else { Timing::Now };
        let mut writes = Vec::new();
        for (condition, write) in self.writes(pair, timing, span, checks)? {
            writes.push(instant(Form::If(condition, Box::new([instant(Form::Action(write)), nothing()]))));
        }
        Ok(Form::Sequence(writes))
    }

    /// An assignment or an equation as a write to each cell that it may hit, with the condition under which it does.
    fn writes(
        &mut self,
        pair: &Pair,
        timing: Timing,
        span: &Span,
        checks: &mut Vec<Action>,
    ) -> Imported<Vec<(Expr, Action)>> {
        let is_in_flow = pair.as_rule() == Rule::equation;
        let written = expression(self.text, &pair.required(Rule::cell))?;
        let target = self.reference(&written, is_in_flow)?;
        if !target.is_writable {
            return Err(written.span.error("an input cannot be assigned"));
        }
        let wanted = if target.values == Type::Nat { Type::Int } else { target.values };
        let value = self.typed_as(&expression(self.text, &pair.required(Rule::expr))?, wanted, is_in_flow)?;
        checks.extend(in_range([target.checks, value.checks].concat()));
        if !value.values.fits_into(target.values) {
            let is_natural = value.expr.clone().infix(Operator::Ge, Expr::number(Rational::ZERO, span));
            checks.extend(in_range(vec![placed(is_natural, &written.span)]));
        }
        self.grow(target.cases.len() - 1, span)?;
        let write = |(condition, cell)| {
            let value = self.growth.admit(value.expr.clone())?;
            Ok((condition, Action { effect: Effect::Write(timing, cell), value, span: span.clone() }))
        };
        target.cases.into_iter().map(write).collect()
    }

    fn flow(&mut self, pair: &Pair, labels: &[Name], span: &Span) -> Imported<Flow> {
        let mut checks = Vec::new();
        let mut equations = Vec::new();
        for equation in pair.all(Rule::equation) {
            let timing = if equation.has(Rule::kw_drv) { Timing::Rate } else { Timing::Now };
            let span = self.text.span(&equation);
            self.grow(1, &span)?;
            for (condition, write) in self.writes(&equation, timing, &span, &mut checks)? {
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
