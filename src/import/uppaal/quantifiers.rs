//! `forall`, `exists` and `sum`: over the processes, or spelled out over a fixed range.

use super::ast::{Binding, Form, Node};
use super::operators::{comparison, connective};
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
        match &node.form {
            Form::Quantified(word, binding) if word == "sum" && starts_with_comparison(&node.operands[0]) => {
                let text = "the whole `sum` is compared here; UPPAAL needs parentheses round the sum for that";
                self.document.notes.push(tree::note(text, &node.operands[0].span));
                self.compared_sum(binding, &node.operands[0])
            }
            _ => self.value(node).map(Value::into_formula),
        }
    }

    /// The condition in which the sum ends at the first comparison of `rest`.
    fn compared_sum(&mut self, binding: &'a Binding, rest: &'a Node) -> Imported<Expr> {
        let (Form::Binary(symbol), [left, right]) = (&rest.form, rest.operands.as_slice()) else {
            unreachable!("it starts with a comparison")
        };
        if let Some(operator) = connective(&symbol.text) {
            let left = self.nested(&rest.span, |this| this.compared_sum(binding, left))?;
            return left.infix(operator, self.formula(right)?).within_limit();
        }
        let (sum, limit) = (self.quantified("sum", binding, left)?, self.pure(right)?);
        self.operate(symbol, sum, limit).map(Value::into_formula)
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
            _ => Value::integer(Expr::new(Kind::Count(binder), [tree::all([within, self.counted(body)?], span)], span)),
        })
    }

    /// The formula that says that a term is 1, if it can only be 0 or 1.
    fn counted(&mut self, term: Value) -> Imported<Expr> {
        let is = |expr: &Expr, wanted: Rational| matches!(&expr.kind, Kind::Number(number) if *number == wanted);
        let flag = Range::starting_at(Rational::ZERO, &Size::fixed(2.into()));
        match (&term.expr.kind, term.expr.operands.as_slice()) {
            _ if term.sort == Sort::Bool => Ok(term.expr),
            (Kind::If, [test, one, zero]) if is(one, Rational::ONE) && is(zero, Rational::ZERO) => Ok(test.clone()),
            _ if term.sort == Sort::Int && self.range_of(&term.expr) == Some(flag) => Ok(term.into_formula()),
            _ => Err(term
                .expr
                .span
                .error("a `sum` over the processes is supported only for truth values and `int[0, 1]`")),
        }
    }
}

fn starts_with_comparison(node: &Node) -> bool {
    let Form::Binary(symbol) = &node.form else { return false };
    comparison(&symbol.text).is_some()
        || connective(&symbol.text).is_some() && starts_with_comparison(&node.operands[0])
}
