//! `forall`, `exists` and `sum`: over the processes, or spelled out over a fixed range.

use super::ast::{Binding, Form, Node};
use super::operators::{comparison, connective};
use super::size::{Range, Size};
use super::translator::{Entity, Translator};
use super::value::{Sort, Value};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

impl<'a> Translator<'a> {
    /// The value of an expression that is used as a truth value.
    ///
    /// To UPPAAL, `sum (i : id_t) P(i).cs <= 1` adds up comparisons that are all true. Nobody means that as a condition.
    pub fn truth(&mut self, node: &'a Node) -> Imported<Expr> {
        if matches!(&node.form, Form::Quantified(word, _) if word == "sum") && starts_with_comparison(&node.operands[0])
        {
            let help = "to compare the sum, put it in brackets: `(sum (i : id_t) P(i).cs) <= 1`";
            return Err(node
                .span
                .error("this `sum` needs brackets, since UPPAAL adds up the comparisons")
                .with_help(help));
        }
        self.value(node).map(Value::into_formula)
    }

    fn body(&mut self, word: &str, body: &'a Node) -> Imported<Value> {
        if word == "sum" { self.pure(body) } else { self.formula(body).map(Value::truth) }
    }

    /// `word (binding) body`, where the word is `forall`, `exists` or `sum`.
    pub fn quantified(&mut self, word: &str, binding: &'a Binding, body: &'a Node) -> Imported<Value> {
        let range = self.range(&binding.of)?;
        let span = &body.span;
        let Some(values) = range.values(self.most_unrolled()) else {
            return self.inside(self.scope, |this| this.over_processes(word, binding, &range, body));
        };
        let part = |this: &mut Self, value| {
            this.inside(this.scope, |this| {
                this.in_case(&binding.name, Value::number(value, span), |this| this.body(word, body))
            })
        };
        if word != "sum" {
            let operator = if word == "forall" { Operator::And } else { Operator::Or };
            return self
                .until_decided(values, operator, span, |this, value| Ok(part(this, value)?.expr))
                .map(Value::truth);
        }
        let mut sum = Value::number(Rational::ZERO, span);
        for value in values {
            let summand = part(self, value)?;
            let earlier = self.shared_value(sum);
            sum = self.operate(&Name::new("+", span), earlier, summand)?;
        }
        Ok(sum)
    }

    /// A quantifier over the ids, or over all but the last few.
    fn over_processes(&mut self, word: &str, binding: &'a Binding, range: &Range, body: &'a Node) -> Imported<Value> {
        let span = &body.span;
        let count = range.count();
        let excess = count.beyond_processes().filter(|excess| excess.sign().is_le());
        let (Some(offset), Some(excess)) = (range.offset(), excess) else {
            let text =
                format!("`{word}` is supported over the ids, or over at most {} fixed values", self.most_unrolled());
            return Err(binding.of.span.error(text));
        };
        let binder = self.bind(&binding.name, Range::up_to_processes(Rational::ONE))?;
        self.define(&binding.name, Entity::Value(Value { expr: tree::named(&binder), sort: Sort::Id(offset) }))?;
        let last = Size::processes_plus(excess.clone()).to_expr(span);
        let within = tree::all((!excess.is_zero()).then(|| tree::named(&binder).infix(Operator::Le, last)), span);
        let faults = self.faults.len();
        // What is learnt about one process is forgotten afterwards.
        let before = self.store.clone();
        self.path.push(within.clone());
        let body = self.body(word, body)?;
        self.path.pop();
        self.store = before;
        self.quantify_faults(faults, &binder, goes_on(word, &body));
        Ok(match word {
            "forall" => Value::truth(tree::forall(&[binder], tree::implies(within, body.into_formula()))),
            "exists" => Value::truth(tree::exists(&[binder], tree::all([within, body.into_formula()], span))),
            _ => Value::integer(Expr::new(Kind::Count(binder), [tree::all([within, self.counted(body)?], span)], span)),
        })
    }

    /// Makes the faults from position `first` on speak of any process that the quantifier gets to.
    fn quantify_faults(&mut self, first: usize, binder: &Name, goes_on: Option<Expr>) {
        let gets_there = goes_on.filter(|_| first < self.faults.len()).map(|goes_on| {
            let earlier = tree::fresh(binder, |text| self.is_in_use(text) || tree::mentions(&goes_on, text));
            self.quantified.insert(earlier.text.clone());
            let is_earlier = tree::named(&earlier).infix(Operator::Lt, tree::named(binder));
            let goes_on = tree::substitute(&goes_on, std::slice::from_ref(binder), &[tree::named(&earlier)]);
            tree::forall(&[earlier], tree::implies(is_earlier, goes_on))
        });
        for fault in &mut self.faults[first..] {
            let inner = fault.conditions.split_off(self.path.len());
            let body = tree::all(inner.into_iter().chain(gets_there.clone()), &binder.span);
            fault.conditions.push(tree::exists(std::slice::from_ref(binder), body));
        }
    }

    /// The formula that says that a term is 1, if it can only be 0 or 1.
    fn counted(&mut self, term: Value) -> Imported<Expr> {
        let is = |expr: &Expr, wanted: Rational| matches!(&expr.kind, Kind::Number(number) if *number == wanted);
        let flag = Range::starting_at(Rational::ZERO, &Size::fixed(2.into()));
        match (&term.expr.kind, term.expr.operands.as_slice()) {
            _ if term.sort == Sort::Bool => Ok(term.expr),
            (Kind::If, [test, one, zero]) if is(one, Rational::ONE) && is(zero, Rational::ZERO) => Ok(test.clone()),
            _ if term.sort == Sort::Int && self.sure_range_of(&term.expr) == Some(flag) => Ok(term.into_formula()),
            _ => Err(term
                .expr
                .span
                .error("a `sum` over the processes is supported only for truth values and `int[0, 1]`")
                .with_help("an `int[0, 1]` must plainly keep to its range for every N")),
        }
    }
}

/// The condition under which a quantifier goes on to its next value. A `sum` always does.
fn goes_on(word: &str, body: &Value) -> Option<Expr> {
    match word {
        "forall" => Some(body.expr.clone()),
        "exists" => Some(tree::not(body.expr.clone())),
        _ => None,
    }
}

fn starts_with_comparison(node: &Node) -> bool {
    let Form::Binary(symbol) = &node.form else { return false };
    comparison(&symbol.text).is_some()
        || connective(&symbol.text).is_some() && starts_with_comparison(&node.operands[0])
}
