//! Expressions to typed terms.

use itertools::Itertools;

use super::arithmetic::refuse_function;
use super::names::Meaning;
use super::{Checked, Elaborator};
use crate::base::limits::{MAX_EXPANDED_SIZE, MAX_NESTING};
use crate::base::source::Span;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator, too_deep};
use crate::logic::{BinderId, Rational, Sort, Term};

/// Expansion may deepen a term beyond what one expression is allowed.
const MAX_EXPANDED_DEPTH: usize = 3 * MAX_NESTING;

/// Each with the number of its arguments.
const BUILT_IN_PREDICATES: [(&str, usize); 2] = [("between", 3), ("adjacent", 2)];

/// Whether the language itself has a predicate of this name.
pub fn is_built_in_predicate(name: &str) -> bool {
    BUILT_IN_PREDICATES.iter().any(|(built_in, _)| *built_in == name)
}

impl<'a> Elaborator<'a> {
    pub(super) fn formula(&mut self, expr: &'a Expr) -> Checked<Term> {
        self.typed(expr, Sort::Bool)
    }

    /// A term that can be stored in a variable of this sort.
    pub(super) fn typed(&mut self, expr: &'a Expr, sort: Sort) -> Checked<Term> {
        let term = self.term(expr, Some(sort))?;
        let fits = match sort {
            _ if matches!(expr.kind, Kind::None) => sort.is_id(),
            Sort::Real => term.sort().is_numeric() && !is_written_as_id(expr, &term),
            _ if sort.is_integral() => term.sort().is_integral(),
            _ => term.sort() == sort,
        };
        match fits {
            true => Ok(if sort.is_id() { term.into_id_if_whole() } else { term }),
            false => {
                Err(expr.span.error(format!("expected {}, found {}", self.describe(sort), self.describe(term.sort()))))
            }
        }
    }

    fn describe(&self, sort: Sort) -> String {
        match sort {
            Sort::Bool => "a truth value".to_owned(),
            Sort::Enum { id: Some(id), .. } => self.model.enums[id as usize].description.clone(),
            Sort::Enum { id: None, .. } => "a step".to_owned(),
            Sort::Index | Sort::Id => "a process".to_owned(),
            Sort::Data(id) => format!("a `{}`", self.model.data_types[id as usize]),
            Sort::Int => "an integer".to_owned(),
            Sort::Real => "a real number".to_owned(),
        }
    }

    pub(super) fn numeric(&mut self, expr: &'a Expr) -> Checked<Term> {
        let term = self.term(expr, None)?;
        match term.sort() {
            _ if matches!(expr.kind, Kind::None) => Err(expr.span.error("`none` is not a number")),
            sort if sort.is_numeric() => Ok(term),
            sort => Err(expr.span.error(format!("expected a number, found {}", self.describe(sort)))),
        }
    }

    /// Counts `size` against the limit on what a model may expand to.
    pub(super) fn spend(&mut self, size: usize, span: &Span) -> Checked<()> {
        self.work = self.work.saturating_add(size);
        match self.work <= MAX_EXPANDED_SIZE {
            true => Ok(()),
            false => Err(span.error(format!("here the model expands past the limit of {MAX_EXPANDED_SIZE} terms"))),
        }
    }

    /// An atom over these is split on each quantified condition in them, so that is paid for before it is done.
    pub(super) fn spend_on_cases(&mut self, operands: &[Term], span: &Span) -> Checked<()> {
        let quantified = operands.iter().filter(|operand| operand.has_quantifier() && operand.sort() != Sort::Bool);
        let choices = quantified.flat_map(|operand| operand.collect(|part| part.quantified_choice() == Some(part)));
        let cases = 2usize.saturating_pow(choices.count() as u32) - 1;
        self.spend(cases.saturating_mul(operands.iter().map(Term::weight).sum()), span)
    }

    /// `expected` only settles which enum a member's name belongs to.
    pub(super) fn term(&mut self, expr: &'a Expr, expected: Option<Sort>) -> Checked<Term> {
        if self.depth > MAX_EXPANDED_DEPTH {
            return Err(too_deep(&expr.span));
        }
        let before = self.work;
        self.depth += 1;
        let term = self.unchecked_term(expr, expected);
        self.depth -= 1;
        let term = term?;
        self.spend(term.weight().saturating_sub(self.work - before).max(1), &expr.span)?;
        if term.depth() > MAX_EXPANDED_DEPTH { Err(too_deep(&expr.span)) } else { Ok(term) }
    }

    fn unchecked_term(&mut self, expr: &'a Expr, expected: Option<Sort>) -> Checked<Term> {
        let operands = &expr.operands;
        Ok(match &expr.kind {
            Kind::Number(value) => Term::number(value.clone()),
            Kind::Truth(truth) => Term::truth(*truth),
            Kind::None => Term::none(),
            Kind::Reference(name) => self.reference(expr, name, expected)?,
            Kind::Call(name) => self.call(name, operands)?,
            Kind::Derivative => self.derivative(&operands[0])?,
            Kind::Not => self.formula(&operands[0])?.not(),
            Kind::Negate => self.numeric(&operands[0])?.times(&(-1).into()),
            Kind::Infix(operator) if operator.is_comparison() => self.comparison(expr, *operator)?,
            Kind::Infix(operator @ (Operator::Add | Operator::Sub | Operator::Mul | Operator::Div | Operator::Pow)) => {
                self.arithmetic(expr, *operator)?
            }
            Kind::Infix(operator) => {
                let parts: Vec<Term> = operands.iter().map(|operand| self.formula(operand)).try_collect()?;
                match operator {
                    Operator::And => Term::all(parts),
                    Operator::Or => Term::any(parts),
                    Operator::Implies => parts[0].implies(&parts[1]),
                    _ => parts[0].equals(&parts[1]),
                }
            }
            Kind::If => {
                let condition = self.formula(&operands[0])?;
                let (then, otherwise) = self.alike(&operands[1], &operands[2], expected, expr)?;
                Term::ite(&condition, then, otherwise)
            }
            Kind::Forall(names) => {
                self.quantified(names, &operands[0]).map(|(binders, body)| Term::forall(&binders, body))?
            }
            Kind::Exists(names) => {
                self.quantified(names, &operands[0]).map(|(binders, body)| Term::exists(&binders, body))?
            }
            Kind::Within(_) => return Err(expr.span.error("an assertion cannot be part of a formula")),
            Kind::Count(_) => {
                return Err(expr.span.error("`count` can only be compared with a number, as in `count(i: ...) <= 1`"));
            }
        })
    }

    fn quantified(&mut self, names: &'a [Name], body: &'a Expr) -> Checked<(Vec<BinderId>, Term)> {
        self.scoped(|this| Ok((this.bind(names)?.iter().map(|binder| binder.id).collect(), this.formula(body)?)))
    }

    /// Two terms that can be compared. The one that surely has a sort is read first.
    fn alike(
        &mut self,
        left: &'a Expr,
        right: &'a Expr,
        expected: Option<Sort>,
        whole: &Expr,
    ) -> Checked<(Term, Term)> {
        let may_be_member = |expr: &Expr| match expr.as_name() {
            Some(name) => self.members.contains_key(name.text.as_str()) || self.meaning(&name.text).is_none(),
            None => matches!(expr.kind, Kind::If),
        };
        let swapped = may_be_member(left) && !may_be_member(right);
        if expected.is_none() {
            self.reject_crossed_members(left, right, whole)?;
        }
        let (first, second) = if swapped { (right, left) } else { (left, right) };
        let a = self.term(first, expected)?;
        let b = self.term(second, Some(a.sort()))?;
        // `none` goes with any computed id, as in `if i = N then none else i + 1`. Comparing a variable that holds
        // integers with it is more likely a slip.
        let is_counter = |expr: &Expr, term: &Term| {
            let is_variable =
                |name: &Name| matches!(self.meaning(&name.text), Some(Meaning::Variable(_) | Meaning::OwnVariable(_)));
            term.sort() == Sort::Int && matches!(&expr.kind, Kind::Reference(name) if is_variable(name))
        };
        let misfit = |(expr, term): (&Expr, &Term), (beside, other): (&Expr, &Term)| match expr.kind {
            Kind::None => !other.sort().is_integral() || (!matches!(whole.kind, Kind::If) && is_counter(beside, other)),
            _ => is_written_as_id(expr, term) && other.sort() == Sort::Real,
        };
        let comparable = a.sort() == b.sort() || (a.sort().is_numeric() && b.sort().is_numeric());
        let fits = comparable && !misfit((first, &a), (second, &b)) && !misfit((second, &b), (first, &a));
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        match fits {
            true => Ok((a, b)),
            false => Err(whole.span.error(format!(
                "one side is {}, and the other {}",
                self.describe(a.sort()),
                self.describe(b.sort())
            ))),
        }
    }

    fn comparison(&mut self, expr: &'a Expr, operator: Operator) -> Checked<Term> {
        let [left, right] = expr.operands.as_slice() else { unreachable!("a comparison has two sides") };
        match (&left.kind, &right.kind) {
            (Kind::Count(binder), _) => return self.count(binder, &left.operands[0], operator, right),
            (_, Kind::Count(binder)) => return self.count(binder, &right.operands[0], operator.mirrored(), left),
            _ => {}
        }
        let (a, b) = self.alike(left, right, None, expr)?;
        self.spend_on_cases(&[a.clone(), b.clone()], &expr.span)?;
        Ok(match operator {
            Operator::Eq => a.equals(&b),
            Operator::Ne => a.differs(&b),
            _ if !a.sort().is_numeric() => {
                return Err(expr.span.error(format!("{} has no order; use `=` or `!=`", self.describe(a.sort()))));
            }
            Operator::Lt => a.less(&b),
            Operator::Le => a.at_most(&b),
            Operator::Gt => b.less(&a),
            _ => b.at_most(&a),
        })
    }

    fn count(&mut self, binder: &'a Name, body: &'a Expr, operator: Operator, limit: &'a Expr) -> Checked<Term> {
        let value = self.numeric(limit)?.as_value().and_then(Rational::to_i64);
        let value = value
            .ok_or_else(|| limit.span.error("`count` can only be compared with a whole number that has a value"))?;
        let mut at_least = |extra: i64| {
            self.scoped(|this| {
                let wanted = usize::try_from(value.saturating_add(extra)).unwrap_or(0);
                this.widen(wanted.saturating_sub(1), &limit.span)?;
                let (own, body) = this.quantified(std::slice::from_ref(binder), body)?;
                let binders = (0..wanted).map(|_| this.fresh_binder()).collect_vec();
                let processes = binders.iter().map(|&binder| Term::bound(binder)).collect_vec();
                let each = processes.iter().map(|process| body.bind(&own, std::slice::from_ref(process)));
                Ok(Term::exists(&binders, Term::all([Term::distinct(&processes)].into_iter().chain(each))))
            })
        };
        Ok(match operator {
            Operator::Ge => at_least(0)?,
            Operator::Gt => at_least(1)?,
            Operator::Le => at_least(1)?.not(),
            Operator::Lt => at_least(0)?.not(),
            _ => at_least(0)?.and(&at_least(1)?.not()).with_sign(operator == Operator::Eq),
        })
    }

    fn call(&mut self, name: &'a Name, arguments: &'a [Expr]) -> Checked<Term> {
        if let Some(&Meaning::Predicate(predicate)) = self.globals.get(&name.text) {
            return self.expand(name, predicate, arguments);
        }
        let arity = match BUILT_IN_PREDICATES.iter().find(|(built_in, _)| *built_in == name.text) {
            Some(&(_, arity)) => arity,
            None => {
                refuse_function(name)?;
                let predicates = self.globals.iter().filter(|(_, meaning)| matches!(meaning, Meaning::Predicate(_)));
                let known =
                    predicates.map(|(key, _)| key.as_str()).chain(BUILT_IN_PREDICATES.map(|(built_in, _)| built_in));
                return Err(name
                    .span
                    .error(format!("unknown predicate `{}`", name.text))
                    .suggesting(&name.text, known));
            }
        };
        let ids: Vec<Term> = arguments.iter().map(|argument| self.typed(argument, Sort::Id)).try_collect()?;
        self.spend_on_cases(&ids, &name.span)?;
        match ids.as_slice() {
            [a, b, c] if arity == 3 => Ok(between(a, b, c)),
            [a, b] if arity == 2 => {
                let binder = self.fresh_binder();
                let other = Term::bound(binder);
                let beyond = Term::any([other.equals(a), other.equals(b), between(a, b, &other)]);
                Ok(Term::all([a.is_process(), b.is_process(), Term::forall(&[binder], beyond)]))
            }
            _ => Err(name.span.error(format!("`{}` takes {arity} processes", name.text))),
        }
    }
}

/// Going up the ring from `a`, `b` comes strictly before `c`, and `c` before `a` comes again.
fn between(a: &Term, b: &Term, c: &Term) -> Term {
    Term::any([(a, b, c), (b, c, a), (c, a, b)].map(|(x, y, z)| x.less(y).and(&y.less(z))))
}

/// Ids are integers, but one that is named outright where a real belongs is surely a slip.
fn is_written_as_id(expr: &Expr, term: &Term) -> bool {
    matches!(expr.kind, Kind::Reference(_)) && term.sort().is_id() && *term != Term::size()
}
