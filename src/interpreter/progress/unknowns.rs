//! Unknown values, and whether some satisfy a formula: a search through its cases, with elimination for each.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;

use itertools::Itertools;

use super::Undecided;
use super::fourier_motzkin::{self, Inequality, Solution};
use crate::logic::{Constraint, Frame, Linear, Op, Rational, Relation, Sort, Symbol, Term};
use crate::model::{Variable, admits};

/// The cases that one question may be split into.
const MAX_CASES: usize = 50_000;

/// What values an unknown has.
#[derive(Clone)]
enum Domain {
    /// The numbers from 0 that are below this, or the truths.
    Finite(i64),
    /// The numbers of its sort that satisfy this.
    Infinite(Term),
}

/// The unknowns of one question. Each is a truth, an integer or a real.
#[derive(Default)]
pub struct Unknowns {
    domains: RefCell<Vec<Domain>>,
    /// Some formula allows more than the model does, so only "there are no such values" can be trusted.
    is_loose: Cell<bool>,
}

impl Unknowns {
    pub fn number(&self, sort: Sort) -> Term {
        self.add(sort, |_| Domain::Infinite(Term::truth(true)))
    }

    /// Any value that `variable` can hold with `n` processes.
    pub fn value_of(&self, variable: &Variable, n: usize) -> Term {
        match variable.sort {
            Sort::Bool => self.add(Sort::Bool, |_| Domain::Finite(2)),
            Sort::Enum { size, .. } => self.add(Sort::Int, |_| Domain::Finite(size.into())),
            Sort::Index => self.add(Sort::Int, |_| Domain::Finite(n as i64 + 1)),
            Sort::Id | Sort::Data(_) => self.number(Sort::Int),
            Sort::Int | Sort::Real => {
                self.add(variable.sort, |value| Domain::Infinite(admits(variable.sort, variable.floor, value)))
            }
        }
    }

    fn add(&self, sort: Sort, domain: impl FnOnce(&Term) -> Domain) -> Term {
        let mut domains = self.domains.borrow_mut();
        let unknown = Term::read(Symbol { id: domains.len() as u32, frame: Frame::NOW }, sort, []);
        domains.push(domain(&unknown));
        unknown
    }

    fn domain(&self, term: &Term) -> Option<Domain> {
        term.as_symbol().map(|symbol| self.domains.borrow()[symbol.id as usize].clone())
    }

    /// Records that a formula has been replaced by a weaker one.
    pub fn loosen(&self) {
        self.is_loose.set(true);
    }

    /// Whether some values satisfy `formula`.
    pub fn allow(&self, formula: &Term) -> Result<bool, Undecided> {
        self.search(formula, None)
    }

    /// Whether some that do give `unknown` values as great as one likes.
    pub fn allow_unbounded(&self, formula: &Term, unknown: &Term) -> Result<bool, Undecided> {
        self.search(formula, Some(unknown))
    }

    /// Whether `formula` surely holds for all values that satisfy `premise`.
    pub fn entail(&self, premise: &Term, formula: &Term) -> bool {
        matches!(self.allow(&premise.and(&formula.not())), Ok(false))
    }

    fn search(&self, formula: &Term, unbounded: Option<&Term>) -> Result<bool, Undecided> {
        let mut conditions = vec![formula.clone()];
        for unknown in formula.collect(|part| part.as_symbol().is_some()) {
            if let Some(Domain::Infinite(condition)) = self.domain(&unknown) {
                conditions.push(condition);
            }
        }
        let mut search = Search { unknowns: self, unbounded, cases: 0, assumed: Vec::new(), has_doubt: false };
        match search.satisfies(&Term::all(conditions))? {
            true if !self.is_loose.get() => Ok(true),
            false if !search.has_doubt => Ok(false),
            _ => Err(Undecided),
        }
    }
}

struct Search<'a> {
    unknowns: &'a Unknowns,
    unbounded: Option<&'a Term>,
    cases: usize,
    /// What the present case says of the unknowns with infinite domains.
    assumed: Vec<Inequality>,
    /// Some case has a solution only with a fraction for an integer, or with a wrong value for a product.
    has_doubt: bool,
}

impl Search<'_> {
    fn satisfies(&mut self, formula: &Term) -> Result<bool, Undecided> {
        self.cases += 1;
        if self.cases > MAX_CASES {
            return Err(Undecided);
        }
        if formula.is_false() {
            return Ok(false);
        }
        // Plain comparisons need no cases, and are taken all at once.
        let (plain, others): (Vec<Term>, Vec<Term>) =
            formula.conjuncts().into_iter().partition(|conjunct| self.inequalities(conjunct).is_some());
        let outer = self.assumed.len();
        let more = plain.iter().filter_map(|conjunct| self.inequalities(conjunct)).flatten().collect_vec();
        self.assumed.extend(more);
        let satisfied = match fourier_motzkin::solve(&self.assumed, self.unbounded)? {
            Some(solution) if self.unbounded.is_some() && !solution.last_is_unbounded => false,
            Some(solution) if others.is_empty() => self.accepts(&solution),
            Some(_) => self.satisfies_a_case(&Term::all(others))?,
            None => false,
        };
        self.assumed.truncate(outer);
        Ok(satisfied)
    }

    fn satisfies_a_case(&mut self, formula: &Term) -> Result<bool, Undecided> {
        if formula.as_value().is_some() {
            return self.satisfies(formula);
        }
        for case in self.cases_of(formula).ok_or(Undecided)? {
            if self.satisfies(&case)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Formulas whose disjunction is `formula`: one for each value of an unknown, or for each sign in a comparison.
    fn cases_of(&self, formula: &Term) -> Option<Vec<Term>> {
        let is_finite = |part: &Term| matches!(self.unknowns.domain(part), Some(Domain::Finite(_)));
        let pivot = formula.find(&mut |part| is_finite(part) || self.is_plain(part))?;
        if let Some(Domain::Finite(count)) = self.unknowns.domain(pivot) {
            let case = |value: i64| formula.replace(pivot, &Term::value(value.into(), pivot.sort()));
            return Some((0..count).map(case).collect());
        }
        let Op::Compare(relation) = pivot.op() else { unreachable!("what is plain is a comparison") };
        let expression = &pivot.args()[0];
        let zero = Term::int(0);
        let conditions = match relation {
            Relation::Eq => {
                vec![(pivot.clone(), true), (expression.less(&zero), false), (zero.less(expression), false)]
            }
            _ => vec![(pivot.clone(), true), (pivot.not(), false)],
        };
        let case = |(condition, truth): (Term, bool)| condition.and(&formula.replace(pivot, &Term::truth(truth)));
        Some(conditions.into_iter().map(case).collect())
    }

    /// Whether `atom` is a comparison with no cases inside it.
    fn is_plain(&self, atom: &Term) -> bool {
        let has_cases =
            |part: &Term| *part.op() == Op::Ite || matches!(self.unknowns.domain(part), Some(Domain::Finite(_)));
        matches!(atom.op(), Op::Compare(_)) && !atom.contains(has_cases)
    }

    /// What `literal` says, if it is a plain comparison other than `!=`.
    fn inequalities(&self, literal: &Term) -> Option<Vec<Inequality>> {
        let Constraint { expression, relation } =
            Constraint::of(literal).filter(|_| self.is_plain(literal.atom().0))?;
        let weak = |expression: Linear| Inequality { expression, is_strict: false };
        match relation {
            Relation::Eq => Some(vec![weak(expression.negated()), weak(expression)]),
            Relation::Le => Some(vec![weak(expression)]),
            Relation::Lt => Some(vec![Inequality { expression, is_strict: true }]),
            Relation::Ne => None,
        }
    }

    /// Elimination takes a product for a further unknown, and an integer for a real.
    fn accepts(&mut self, solution: &Solution) -> bool {
        let value_of = |unknown: &Term| solution.values.get(unknown).cloned().unwrap_or(Rational::ZERO);
        let is_right = |(term, value): (&Term, &Rational)| {
            let computed = term.rewrite(&mut |part| part.as_symbol().map(|_| Term::number(value_of(part))));
            computed.as_value() == Some(value) && (term.sort() == Sort::Real || value.is_integer())
        };
        let is_linear = || solution.values.keys().all(|term| term.as_symbol().is_some());
        let is_accepted = solution.values.iter().all(is_right) && (self.unbounded.is_none() || is_linear());
        self.has_doubt |= !is_accepted;
        is_accepted
    }
}

/// The sign of `expression` where every unknown is 0.
pub fn sign_at_zero(expression: &Linear) -> Option<Ordering> {
    expression.terms.iter().all(|(term, _)| term.as_symbol().is_some()).then(|| expression.constant.sign())
}
