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
    /// The value of an expression that is used as a truth value.
    ///
    /// To UPPAAL, `sum (i : id_t) P(i).cs <= 1` adds up comparisons that are all true. Nobody means that as a condition.
    pub fn truth(&mut self, node: &'a Node) -> Imported<Expr> {
        if let Form::Quantified(word, binding) = &node.form
            && let Node { form: Form::Binary(symbol), operands, span } = &node.operands[0]
            && let Some(operator) = comparison(&symbol.text).filter(|_| word == "sum")
        {
            let text = "the whole `sum` is compared here; UPPAAL needs parentheses round the sum for that";
            self.document.notes.push(tree::note(text, span));
            let (sum, limit) = (self.quantified(word, binding, &operands[0])?, self.pure(&operands[1])?);
            return Ok(self.compare(operator, sum, limit));
        }
        self.value(node).map(Value::into_formula)
    }

    fn body(&mut self, word: &str, body: &'a Node) -> Imported<Value> {
        if word == "sum" { self.pure(body) } else { self.formula(body).map(Value::truth) }
    }

    pub fn quantified(&mut self, word: &str, binding: &'a Binding, body: &'a Node) -> Imported<Value> {
        let (range, span) = (self.range(&binding.of)?, &body.span);
        let Some(values) = range.values(MAX_UNROLLED) else {
            return self.inside(self.scope, |this| this.over_processes(word, binding, &range, body));
        };
        let mut parts = Vec::new();
        for value in values {
            parts.push(self.inside(self.scope, |this| {
                this.define(&binding.name, Entity::Value(Value::number(value, span)))?;
                this.body(word, body)
            })?);
        }
        Ok(match word {
            "forall" => Value::truth(Expr::all(parts.into_iter().map(Value::into_formula), span)),
            "exists" => Value::truth(Expr::any(parts.into_iter().map(Value::into_formula), span)),
            _ => parts.into_iter().try_fold(Value::number(Rational::ZERO, span), |sum, part| {
                self.operate(&Name::new("+", span), sum, part)
            })?,
        })
    }

    fn over_processes(&mut self, word: &str, binding: &'a Binding, range: &Range, body: &'a Node) -> Imported<Value> {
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
        let body = self.body(word, body)?;
        Ok(match word {
            "forall" => Value::truth(tree::forall(&[binder], tree::implies(within, body.into_formula()))),
            "exists" => Value::truth(tree::exists(&[binder], tree::all([within, body.into_formula()], span))),
            _ => Value::integer(Expr::new(Kind::Count(binder), [tree::all([within, counted(body)?], span)], span)),
        })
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
