//! Refuses an expression that takes a process of one kind for one of another.

use rustc_hash::FxHashSet;

use crate::base::source::Span;
use crate::front::elaborate::{Checked, Elaborator};
use crate::front::syntax::expr::{Expr, Name};
use crate::logic::{Op, Rational, Term};
use crate::model::{KindId, VariableId, as_kindless};

const CONVERSION: &str = "where that is meant, `number(p)` is the number of `p` within its kind";

impl Elaborator<'_> {
    /// The kind of a binder, or of what a pointer holds.
    pub(super) fn id_kind(&self, term: &Term) -> Option<KindId> {
        match term.op() {
            Op::Bound(binder) => self.model.kinds.ranges.get(binder).copied(),
            Op::Read(symbol) => self.model.kinds.target(symbol.id as VariableId),
            _ => None,
        }
    }

    /// The kind of process that `term` stands for. `i + 1` has that of `i`, while `i - j` is a plain number.
    pub(super) fn kind_of(&self, term: &Term) -> Option<KindId> {
        self.model.kinds.are_several().then(|| self.first_kind(term, &mut FxHashSet::default()))?
    }

    /// `kindless` holds the terms that are known to have none.
    fn first_kind(&self, term: &Term, kindless: &mut FxHashSet<Term>) -> Option<KindId> {
        if kindless.contains(term) || as_kindless(term).is_some() {
            return None;
        }
        let kind = match term.op() {
            Op::Ite => term.args()[1..].iter().find_map(|branch| self.first_kind(branch, kindless)),
            Op::Sum(coefficients) => {
                let mut kind = None;
                let mut net = Rational::ZERO;
                for (summand, coefficient) in term.args().iter().zip(coefficients) {
                    if let Some(own) = self.first_kind(summand, kindless) {
                        kind = Some(own);
                        net = &net + coefficient;
                    }
                }
                kind.filter(|_| !net.is_zero())
            }
            _ => self.id_kind(term),
        };
        if kind.is_none() {
            kindless.insert(term.clone());
        }
        kind
    }

    /// Fails if the operands of the expression at `span` are of different kinds.
    pub fn require_one_kind(&self, a: &Term, b: &Term, span: &Span) -> Checked<()> {
        match (self.kind_of(a), self.kind_of(b)) {
            (Some(a), Some(b)) if a != b => {
                let [a, b] = [a, b].map(|kind| &self.model.kinds.all[kind].name);
                Err(span.error(format!("this mixes two kinds of process: a `{a}` and a `{b}`")).with_help(CONVERSION))
            }
            _ => Ok(()),
        }
    }

    /// Fails if `term`, which is written at `span`, is of another kind than the `expected` one.
    pub fn require_kind(&self, expected: Option<KindId>, term: &Term, span: &Span) -> Checked<()> {
        match (expected, self.kind_of(term)) {
            (Some(expected), Some(found)) if expected != found => {
                let [expected, found] = [expected, found].map(|kind| &self.model.kinds.all[kind].name);
                Err(span.error(format!("expected a `{expected}`, found a `{found}`")).with_help(CONVERSION))
            }
            _ => Ok(()),
        }
    }

    /// Fails unless `subscripts` are of the kinds that `variable` is declared with. `cell` is how they are written.
    pub fn require_subscript_kinds(&self, variable: VariableId, subscripts: &[Term], cell: &Expr) -> Checked<()> {
        let kinds = self.model.kinds.subscripts(variable);
        for (position, (&kind, subscript)) in kinds.iter().zip(subscripts).enumerate() {
            match cell.operands.get(position) {
                Some(written) => self.require_kind(Some(kind), subscript, &written.span)?,
                None if self.kind_of(subscript) == Some(kind) => {}
                None => {
                    let owner = &self.model.kinds.all[kind].name;
                    let error = cell.span.error(format!("`{cell}` has a value for each `{owner}`"));
                    return Err(error.with_help("say whose, with a subscript"));
                }
            }
        }
        Ok(())
    }

    /// Fails unless each of a predicate's `parameters` that names a kind is given a value of it.
    pub fn require_argument_kinds(&self, parameters: &[Name], values: &[Term], arguments: &[Expr]) -> Checked<()> {
        for ((parameter, value), argument) in parameters.iter().zip(values).zip(arguments) {
            let Some(kind) = &parameter.kind else { continue };
            if !value.sort().is_integral() {
                return Err(argument.span.error(format!("expected a `{kind}`, found {}", self.describe(value.sort()))));
            }
            self.require_kind(self.kind_named(kind)?, value, &argument.span)?;
        }
        Ok(())
    }
}
