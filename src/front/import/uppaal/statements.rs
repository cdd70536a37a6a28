//! The statements of a function. Each leaves the store of the runs that get past it, and gives those that return.

use super::ast::{Binding, Node, Statement};
use super::store::{Branches, Store};
use super::translator::Translator;
use super::types::Type;
use super::value::{Value, conditional};
use super::wholes::Whole;
use crate::base::source::Span;
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Name};

/// Each fault has a copy of the path, so a longer stretch of it than this becomes one condition.
const LONGEST_STRETCH: usize = 4;

/// A call that is running.
pub struct Frame<'a> {
    pub name: &'a Name,
    pub result: Type<'a>,
    /// How many locals its callers have.
    pub locals: usize,
}

/// The runs that return from within a statement.
pub struct Returned {
    /// Which they are, among those that get to the statement.
    pub when: Expr,
    pub result: Option<Whole>,
    /// With the callers' locals only.
    pub store: Store,
}

impl<'a> Translator<'a> {
    pub fn statement(&mut self, statement: &'a Statement, frame: &Frame<'a>) -> Imported<Option<Returned>> {
        self.nested(&frame.name.span, |this| match statement {
            Statement::Block(statements) => {
                this.block(|this| this.in_turn(statements, |this, statement| this.statement(statement, frame)))
            }
            Statement::Variables(declared) => {
                declared.iter().try_for_each(|one| this.declare_local(one, None)).map(|()| None)
            }
            Statement::Types(declared) => declared.iter().try_for_each(|one| this.declare_type(one)).map(|()| None),
            Statement::Effects(nodes) => nodes.iter().try_for_each(|node| this.run(node)).map(|()| None),
            Statement::If(tests, branches) => this.if_statement(tests, branches, frame),
            Statement::Return(node, span) => this.return_statement(node.as_ref(), span, frame),
            Statement::Loop(written) => this.unroll(written, frame),
            Statement::Each(binding, body) => this.each(binding, body, frame),
        })
    }

    /// Runs `job` in a scope of its own, whose variables end with it.
    pub fn block<T>(&mut self, job: impl FnOnce(&mut Self) -> Imported<T>) -> Imported<T> {
        let locals = self.store.locals.len();
        let result = self.inside(self.scope, job);
        self.store.locals.truncate(locals);
        result
    }

    /// Runs `job` on each item, where none before it has returned.
    fn in_turn<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut job: impl FnMut(&mut Self, T) -> Imported<Option<Returned>>,
    ) -> Imported<Option<Returned>> {
        let outer = self.path.len();
        let mut returned = None;
        for item in items {
            if self.store.is_dead {
                break;
            }
            if let Some(new) = job(self, item)? {
                self.extend_path(outer, tree::not(new.when.clone()));
                returned = Some(self.followed_by(returned, new)?);
            }
        }
        self.path.truncate(outer);
        Ok(returned)
    }

    /// Adds `test` to the stretch of the path that starts at `outer`.
    pub fn extend_path(&mut self, outer: usize, test: Expr) {
        let span = test.span.clone();
        self.path.push(test);
        if self.path.len() > outer + LONGEST_STRETCH {
            let stretch = tree::all(self.path.split_off(outer), &span);
            let stretch = self.shared(stretch);
            self.path.push(stretch);
        }
    }

    /// The runs of `earlier`, and of the rest those of `later`.
    pub fn followed_by(&mut self, earlier: Option<Returned>, later: Returned) -> Imported<Returned> {
        let Some(earlier) = earlier else { return Ok(later) };
        let test = earlier.when.clone();
        self.returned_either(&test, Returned { when: Expr::truth(true, &test.span), ..earlier }, later)
    }

    fn returned_either(&mut self, test: &Expr, then: Returned, otherwise: Returned) -> Imported<Returned> {
        let when = self.growth.admit(conditional(test.clone(), then.when, otherwise.when))?;
        let mut result = None;
        if let Some((a, b)) = then.result.zip(otherwise.result) {
            let either = self.either_whole(test, a, b)?;
            result = Some(self.shared_whole(either));
        }
        Ok(Returned { when: self.shared(when), result, store: self.merged(test, then.store, otherwise.store)? })
    }

    /// Those runs of `returned` in which `test` holds.
    pub fn only_where(&mut self, test: Expr, returned: Returned) -> Imported<Returned> {
        let span = test.span.clone();
        let when = self.growth.admit(tree::all([test, returned.when], &span))?;
        Ok(Returned { when: self.shared(when), ..returned })
    }

    /// The truth of the last of a list, after the effects of the others. An empty list is true.
    pub fn condition(&mut self, tests: &'a [Node], span: &Span) -> Imported<Expr> {
        let Some((last, effects)) = tests.split_last() else { return Ok(Expr::truth(true, span)) };
        effects.iter().try_for_each(|node| self.run(node))?;
        self.truth(last)
    }

    fn if_statement(
        &mut self,
        tests: &'a [Node],
        branches: &'a [Statement],
        frame: &Frame<'a>,
    ) -> Imported<Option<Returned>> {
        let test = self.condition(tests, &frame.name.span)?;
        let Branches { test, then, otherwise } =
            self.branch(test, |this, truth| match branches.get(usize::from(!truth)) {
                Some(branch) => this.block(|this| this.statement(branch, frame)),
                None => Ok(None),
            })?;
        match (then, otherwise) {
            (Some(Some(a)), Some(Some(b))) => self.returned_either(&test, a, b).map(Some),
            (Some(Some(a)), Some(None)) => self.only_where(test, a).map(Some),
            (Some(None), Some(Some(b))) => self.only_where(tree::not(test), b).map(Some),
            (a, b) => Ok(a.or(b).flatten()),
        }
    }

    fn return_statement(
        &mut self,
        node: Option<&'a Node>,
        span: &Span,
        frame: &Frame<'a>,
    ) -> Imported<Option<Returned>> {
        let result = match node {
            None if frame.result.is_void() => None,
            None => return Err(span.error("this `return` has no value")),
            Some(node) if frame.result.is_void() => self.run(node).map(|()| None)?,
            Some(node) => {
                let whole = self.whole(node)?;
                Some(self.as_result(whole, &frame.result, frame.name)?)
            }
        };
        let mut store = self.store.clone();
        store.locals.truncate(frame.locals);
        self.store.is_dead = true;
        Ok((!store.is_dead).then(|| Returned { when: Expr::truth(true, span), result, store }))
    }

    /// `for (name : range) body`.
    fn each(
        &mut self,
        Binding { name, of }: &'a Binding,
        body: &'a Statement,
        frame: &Frame<'a>,
    ) -> Imported<Option<Returned>> {
        let most = self.most_unrolled();
        let Some(values) = self.range(of)?.values(most) else {
            return Err(of.span.error(format!("a loop runs over at most {most} values, which cannot grow with N")));
        };
        self.in_turn(values, |this, value| {
            this.block(|this| this.in_case(name, Value::number(value, &name.span), |this| this.statement(body, frame)))
        })
    }
}
