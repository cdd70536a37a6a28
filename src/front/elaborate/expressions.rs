//! Expressions to typed terms.

use itertools::Itertools;

use super::arithmetic::{INTEGER_FUNCTIONS, refuse_function};
use super::names::Meaning;
use super::progress::misplaced;
use super::{Checked, Elaborator};
use crate::base::limits::{MAX_EXPANDED_SIZE, MAX_NESTING};
use crate::base::source::Span;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator, deeper_than};
use crate::front::syntax::temporal::foreign_operator;
use crate::logic::{BinderId, RingFunction, Sort, Term};

/// Expansion may deepen a term beyond what one expression is allowed.
const MAX_EXPANDED_DEPTH: usize = 3 * MAX_NESTING;

/// Where terms are shared, their weight says little of the work that they took. None then counts as more than this.
const MAX_SHARED_COST: usize = 32;

/// Each with the number of its arguments.
const BUILT_IN_PREDICATES: [(&str, usize); 5] =
    [("between", 3), ("adjacent", 2), ("succ", 1), ("pred", 1), ("distance", 2)];

/// Whether the language itself has a predicate of this name.
pub fn is_built_in_predicate(name: &str) -> bool {
    BUILT_IN_PREDICATES.iter().any(|(built_in, _)| *built_in == name) || INTEGER_FUNCTIONS.contains(&name)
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
        if !fits {
            return Err(expr.span.error(format!(
                "expected {}, found {}",
                self.describe(sort),
                self.describe(term.sort())
            )));
        }
        Ok(if sort.is_id() { term.into_id_if_whole() } else { term })
    }

    /// A sort in the words of an error message.
    pub(super) fn describe(&self, sort: Sort) -> String {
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

    /// What `term` counts as against the limit on expansion.
    pub(super) fn cost(&self, term: &Term) -> usize {
        if self.shares_terms { term.weight().min(MAX_SHARED_COST + term.args().len()) } else { term.weight() }
    }

    /// Counts `size` against the limit on what a model may expand to.
    pub(super) fn spend(&mut self, size: usize, span: &Span) -> Checked<()> {
        self.work = self.work.saturating_add(size);
        if self.work > MAX_EXPANDED_SIZE {
            let message = format!("here the model expands past the limit of {MAX_EXPANDED_SIZE} terms");
            return Err(span.error(message).made_final());
        }
        Ok(())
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
            return Err(deeper_than(MAX_EXPANDED_DEPTH, &expr.span));
        }
        let before = self.work;
        self.depth += 1;
        let term = self.unchecked_term(expr, expected);
        self.depth -= 1;
        let term = term?;
        self.spend(self.cost(&term).saturating_sub(self.work - before).max(1), &expr.span)?;
        if term.depth() > MAX_EXPANDED_DEPTH { Err(deeper_than(MAX_EXPANDED_DEPTH, &expr.span)) } else { Ok(term) }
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
            Kind::Infix(operator) if operator.is_comparison() => {
                self.comparison(expr, *operator).map_err(|error| self.blame_unknown_names(operands, error))?
            }
            Kind::Infix(operator @ (Operator::Add | Operator::Sub | Operator::Mul | Operator::Div | Operator::Pow)) => {
                self.arithmetic(expr, *operator)?
            }
            Kind::Infix(operator) => {
                let parts = self.each(operands, Self::formula)?;
                match operator {
                    Operator::And => Term::all(parts),
                    Operator::Or => Term::any(parts),
                    Operator::Implies => parts[0].implies(&parts[1]),
                    _ => parts[0].equals(&parts[1]),
                }
            }
            Kind::If => {
                let condition = self.formula(&operands[0])?;
                let [then, otherwise] = self.alike(&operands[1], &operands[2], expected, expr)?;
                Term::ite(&condition, then, otherwise)
            }
            Kind::Forall(names) => {
                let (binders, body) = self.quantified(names, &operands[0])?;
                self.written_forall(&binders, body, true)
            }
            Kind::Exists(names) => {
                let (binders, body) = self.quantified(names, &operands[0])?;
                // An existential about adjacent processes is kept free of arithmetic, so that the cutoff applies.
                self.written_forall(&binders, body.not(), false).not()
            }
            Kind::Within(_) => return Err(expr.span.error("an assertion cannot be part of a formula")),
            Kind::Temporal(operator) => return Err(misplaced(*operator, &expr.span)),
            Kind::Count(name) => {
                let (binders, body) = self.quantified(std::slice::from_ref(name), &operands[0])?;
                self.written_count(binders[0], body)
            }
        })
    }

    /// The binders that `names` become, and `body` with them in scope.
    pub(super) fn quantified(&mut self, names: &'a [Name], body: &'a Expr) -> Checked<(Vec<BinderId>, Term)> {
        self.scoped(|this| {
            let binders = this.bind(names)?.iter().map(|binder| binder.id).collect();
            Ok((binders, this.formula(body)?))
        })
    }

    /// A predicate of the model or of the language, applied.
    fn call(&mut self, name: &'a Name, arguments: &'a [Expr]) -> Checked<Term> {
        if let Some(&Meaning::Predicate(predicate)) = self.globals.get(&name.text) {
            return self.expand(name, predicate, arguments);
        }
        if INTEGER_FUNCTIONS.contains(&name.text.as_str()) {
            return self.integer_function(name, arguments);
        }
        if let Some(term) = self.kind_function(name, arguments)? {
            return Ok(term);
        }
        if name.text == "outranked" {
            return self.outranked(name, arguments);
        }
        let Some(&(_, arity)) = BUILT_IN_PREDICATES.iter().find(|(built_in, _)| *built_in == name.text) else {
            refuse_function(name)?;
            if let Some(error) = foreign_operator(&name.text, &name.span) {
                return Err(error);
            }
            let declared = self.globals.iter().filter(|(_, meaning)| matches!(meaning, Meaning::Predicate(_)));
            let known = declared.map(|(key, _)| key.as_str()).chain(BUILT_IN_PREDICATES.map(|(built_in, _)| built_in));
            let error = name.span.error(format!("unknown predicate `{}`", name.text));
            return Err(error.suggesting(&name.text, known));
        };
        let ids: Vec<Term> = arguments.iter().map(|argument| self.typed(argument, Sort::Id)).try_collect()?;
        self.spend_on_cases(&ids, &name.span)?;
        if ids.len() != arity {
            let wanted = if arity == 1 { "one process".to_owned() } else { format!("{arity} processes") };
            return Err(name.span.error(format!("`{}` takes {wanted}", name.text)));
        }
        if self.model.kinds.are_several() {
            return self.on_ring_of_kind(name, &ids);
        }
        let function = RingFunction::ALL.into_iter().find(|function| function.name() == name.text);
        Ok(match (function, ids.as_slice()) {
            (Some(function), _) => function.on_ring(&Term::size(), &ids),
            (None, [a, b]) => {
                Term::all([a.is_process(), b.is_process(), Term::none_between(a, b, self.fresh_binder())])
            }
            (None, _) => Term::between(&ids[0], &ids[1], &ids[2]),
        })
    }
}

/// Ids are integers, but one that is named outright where a real belongs is surely a slip.
pub(super) fn is_written_as_id(expr: &Expr, term: &Term) -> bool {
    matches!(expr.kind, Kind::Reference(_)) && term.sort().is_id() && *term != Term::size()
}
