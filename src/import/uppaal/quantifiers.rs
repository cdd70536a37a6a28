//! `forall`, `exists` and `sum`: over the processes, or spelled out over a fixed range.

use super::ast::{Binding, Form, Node};
use super::operators::comparison;
use super::size::{Range, Size};
use super::translator::{Entity, Translator};
use super::value::{Sort, Value};
use crate::import::{Imported, tree};
use crate::limits::MAX_UNROLLED;
use crate::logic::Rational;
use crate::syntax::expr::{Expr, Kind, Name, Operator};

impl<'a> Translator<'a> {
    pub fn quantified(&mut self, word: &str, binding: &'a Binding, body: &'a Node) -> Imported<Value> {
        // To UPPAAL, `sum (i : id_t) P(i).cs <= 1` adds up comparisons that are all true. Nobody means that.
        if let ("sum", Form::Binary(symbol), [Node { form: Form::Member(_), .. }, Node { form: Form::Number(_), .. }]) =
            (word, &body.form, body.operands.as_slice())
            && let Some(operator) = comparison(&symbol.text)
            && let (sum, true) = self
                .over_range(word, binding, &body.operands[0])
                .unwrap_or((Value::number(Rational::ZERO, &body.span), false))
        {
            let text = "the whole `sum` is compared with the number; UPPAAL needs parentheses round the sum for that";
            self.document.notes.push(tree::note(text, &body.span));
            let limit = self.pure(&body.operands[1])?;
            return Ok(Value::truth(self.compare(operator, sum, limit)));
        }
        self.over_range(word, binding, body).map(|(value, _)| value)
    }

    /// The value, and whether the body is a truth value.
    fn over_range(&mut self, word: &str, binding: &'a Binding, body: &'a Node) -> Imported<(Value, bool)> {
        let (range, span) = (self.range(&binding.of)?, &body.span);
        let Some(values) = range.values(MAX_UNROLLED) else {
            return self.inside(self.scope, |this| this.over_processes(word, binding, &range, body));
        };
        let mut parts = Vec::new();
        for value in values {
            parts.push(self.inside(self.scope, |this| {
                this.define(&binding.name, Entity::Value(Value::number(value, span)))?;
                this.pure(body)
            })?);
        }
        let are_truths = parts.iter().all(|part| part.sort == Sort::Bool);
        let value = match word {
            "forall" => Value::truth(Expr::all(parts.into_iter().map(Value::into_formula), span)),
            "exists" => Value::truth(Expr::any(parts.into_iter().map(Value::into_formula), span)),
            _ => parts.into_iter().try_fold(Value::number(Rational::ZERO, span), |sum, part| {
                self.operate(&Name::new("+", span), sum, part)
            })?,
        };
        Ok((value, are_truths))
    }

    fn over_processes(
        &mut self,
        word: &str,
        binding: &'a Binding,
        range: &Range,
        body: &'a Node,
    ) -> Imported<(Value, bool)> {
        let (count, span) = (range.count(), &body.span);
        let (offset, excess) =
            range.offset().zip(count.beyond_processes().filter(|excess| excess.sign().is_le())).ok_or_else(|| {
                binding
                    .of
                    .span
                    .error(format!("`{word}` is supported over the ids, or over at most {MAX_UNROLLED} fixed values"))
            })?;
        let binder = self.bind(&binding.name, Range::up_to_processes(Rational::ONE))?;
        self.define(&binding.name, Entity::Value(Value { expr: tree::named(&binder), sort: Sort::Id(offset) }))?;
        let last = Size::processes_plus(excess.clone()).to_expr(span);
        let within = tree::all((!excess.is_zero()).then(|| tree::named(&binder).infix(Operator::Le, last)), span);
        let body = self.pure(body)?;
        let is_truth = body.sort == Sort::Bool;
        let value = match word {
            "forall" => Value::truth(tree::forall(&[binder], tree::implies(within, body.into_formula()))),
            "exists" => Value::truth(tree::exists(&[binder], tree::all([within, body.into_formula()], span))),
            _ => Value::integer(Expr::new(Kind::Count(binder), [tree::all([within, counted(body)?], span)], span)),
        };
        Ok((value, is_truth))
    }
}

/// The formula `f` of a term `f` or `f ? 1 : 0`.
fn counted(term: Value) -> Imported<Expr> {
    let is = |expr: &Expr, wanted: Rational| matches!(&expr.kind, Kind::Number(number) if *number == wanted);
    match (&term.expr.kind, term.expr.operands.as_slice()) {
        _ if term.sort == Sort::Bool => Ok(term.expr),
        (Kind::If, [test, one, zero]) if is(one, Rational::ONE) && is(zero, Rational::ZERO) => Ok(test.clone()),
        _ => Err(term.expr.span.error("a `sum` over the processes is supported only for truth values")),
    }
}
