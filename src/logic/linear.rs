//! Linear expressions and their comparisons, in one normal form.

use std::cmp::Ordering;

use itertools::{EitherOrBoth, Itertools};

use super::{Op, Rational, Sort, Term};

/// How an expression compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    Eq,
    Ne,
    Le,
    Lt,
}

impl Relation {
    /// Whether it holds of an expression with this sign.
    pub fn admits(self, sign: Ordering) -> bool {
        match self {
            Self::Eq => sign.is_eq(),
            Self::Ne => sign.is_ne(),
            Self::Le => sign.is_le(),
            Self::Lt => sign.is_lt(),
        }
    }
}

/// A constant plus non-zero multiples of distinct terms, in term order. A monomial counts as one term.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linear {
    pub terms: Vec<(Term, Rational)>,
    pub constant: Rational,
}

impl Linear {
    pub fn number(constant: Rational) -> Self {
        Self { terms: Vec::new(), constant }
    }

    /// `term` as a sum. What is neither a sum nor a number is its only term.
    pub fn of(term: &Term) -> Self {
        match term.op() {
            Op::Value(value) => Self::number(value.clone()),
            Op::Sum(coefficients) => Self {
                terms: term.args().iter().cloned().zip(coefficients.iter().cloned()).collect(),
                constant: coefficients[term.args().len()].clone(),
            },
            _ => Self { terms: vec![(term.clone(), Rational::ONE)], constant: Rational::ZERO },
        }
    }

    pub fn difference(a: &Term, b: &Term) -> Self {
        Self::of(a).plus_scaled(&Self::of(b), &(-1).into())
    }

    /// `coefficients` ends with the constant, as in `Op::Sum`.
    pub(super) fn weighted(coefficients: &[Rational], args: impl Iterator<Item = Term>) -> Self {
        let start = Self::number(coefficients[coefficients.len() - 1].clone());
        args.zip(coefficients).fold(start, |sum, (arg, factor)| sum.plus_scaled(&Self::of(&arg), factor))
    }

    /// `self + factor * other`.
    pub fn plus_scaled(self, other: &Self, factor: &Rational) -> Self {
        let merged = self.terms.into_iter().merge_join_by(&other.terms, |a, b| a.0.cmp(&b.0));
        let terms = merged.map(|pair| match pair {
            EitherOrBoth::Left(own) => own,
            EitherOrBoth::Right((term, c)) => (term.clone(), c * factor),
            EitherOrBoth::Both((term, own), (_, c)) => (term, &own + &(c * factor)),
        });
        Self {
            terms: terms.filter(|(_, c)| !c.is_zero()).collect(),
            constant: &self.constant + &(&other.constant * factor),
        }
    }

    pub fn scaled(&self, factor: &Rational) -> Self {
        Self::number(Rational::ZERO).plus_scaled(self, factor)
    }

    pub fn negated(&self) -> Self {
        self.scaled(&(-1).into())
    }

    pub fn coefficient(&self, term: &Term) -> Option<&Rational> {
        self.terms.iter().find(|(own, _)| own == term).map(|(_, c)| c)
    }

    /// Whether `term` is a factor of one of its monomials.
    pub fn multiplies(&self, term: &Term) -> bool {
        self.terms.iter().any(|(own, _)| *own.op() == Op::Product && own.args().contains(term))
    }

    /// What `unknown` must be for this expression to be zero, if its coefficient is a number.
    pub fn solved_for(&self, unknown: &Term) -> Option<Self> {
        if self.multiplies(unknown) {
            return None;
        }
        let factor = &Rational::from(-1) / self.coefficient(unknown)?;
        let mut rest = self.scaled(&factor);
        rest.terms.retain(|(term, _)| term != unknown);
        Some(rest)
    }

    /// Whether its form shows that its value is always whole.
    pub fn is_integral(&self) -> bool {
        self.constant.is_integer() && self.terms.iter().all(|(term, c)| term.sort().is_integral() && c.is_integer())
    }

    pub fn to_term(&self) -> Term {
        match self.terms.as_slice() {
            [] => Term::number(self.constant.clone()),
            [(term, c)] if *c == Rational::ONE && self.constant.is_zero() => term.clone(),
            terms => {
                let sort = if self.is_integral() { Sort::Int } else { Sort::Real };
                let coefficients = terms.iter().map(|(_, c)| c).chain([&self.constant]).cloned().collect();
                Term::raw(Op::Sum(coefficients), sort, terms.iter().map(|(term, _)| term.clone()))
            }
        }
    }

    /// The literal `self relation 0`. Its atom has coprime coefficients, the first of them positive.
    pub fn compare(&self, relation: Relation) -> Term {
        let Some((_, first)) = self.terms.first() else {
            return Term::truth(relation.admits(self.constant.sign()));
        };
        let is_flipped = first.sign().is_lt();
        let measure = self.terms.iter().fold(first.abs(), |measure, (_, c)| measure.common_measure(c));
        let mut normal = self.scaled(&(&Rational::from(if is_flipped { -1 } else { 1 }) / &measure));
        // `-e <= 0` is the negation of `e < 0`, and `-e < 0` that of `e <= 0`.
        let (mut relation, positive) = match (relation, is_flipped) {
            (Relation::Ne, _) => (Relation::Eq, false),
            (Relation::Le, true) => (Relation::Lt, false),
            (Relation::Lt, true) => (Relation::Le, false),
            _ => (relation, true),
        };
        // A sum of whole terms is whole, so the constant can be rounded and no bound need be strict.
        if normal.terms.iter().all(|(term, _)| term.sort().is_integral()) {
            match relation {
                Relation::Eq if !normal.constant.is_integer() => return Term::truth(!positive),
                Relation::Le => normal.constant = normal.constant.ceil(),
                Relation::Lt => {
                    relation = Relation::Le;
                    normal.constant = &normal.constant.floor() + &Rational::ONE;
                }
                _ => {}
            }
            if let Some(on_ids) = normal.compare_ids(relation) {
                return on_ids.with_sign(positive);
            }
        }
        let atom = Term::raw(Op::Compare(relation), Sort::Bool, [normal.to_term()]);
        atom.hoist_quantifiers().with_sign(positive)
    }

    /// The same comparison with no arithmetic, where it only relates two ids.
    fn compare_ids(&self, relation: Relation) -> Option<Term> {
        if !self.terms.iter().all(|(term, _)| term.sort().is_id()) {
            return None;
        }
        // The expression is `a - b + offset`.
        let (a, b, offset) = match self.terms.as_slice() {
            [(a, _)] => (a, Term::value(-&self.constant, Sort::Id), 0),
            [(a, one), (b, minus_one)] if *one == Rational::ONE && *minus_one == (-1).into() => {
                (a, b.clone(), self.constant.to_i64()?)
            }
            _ => return None,
        };
        match (relation, offset) {
            (Relation::Eq, 0) => Some(a.equals(&b)),
            (Relation::Le, 0) => Some(a.at_most(&b)),
            (Relation::Le, 1) => Some(a.less(&b)),
            _ => None,
        }
    }
}

/// A literal over numbers or ids, seen as `expression relation 0`.
#[derive(Clone, Debug)]
pub struct Constraint {
    pub expression: Linear,
    pub relation: Relation,
}

impl Constraint {
    /// `None` if `literal` compares neither numbers nor ids.
    pub fn of(literal: &Term) -> Option<Self> {
        let (atom, positive) = literal.atom();
        let (expression, relation) = match (atom.op(), atom.args()) {
            (Op::Compare(relation), [term]) => (Linear::of(term), *relation),
            (Op::Less, [a, b]) => (Linear::difference(a, b), Relation::Lt),
            (Op::Eq, [a, b]) if a.sort().is_id() => (Linear::difference(a, b), Relation::Eq),
            _ => return None,
        };
        let constraint = match relation {
            _ if positive => Self { expression, relation },
            Relation::Eq => Self { expression, relation: Relation::Ne },
            Relation::Ne => Self { expression, relation: Relation::Eq },
            Relation::Le => Self { expression: expression.negated(), relation: Relation::Lt },
            Relation::Lt => Self { expression: expression.negated(), relation: Relation::Le },
        };
        Some(constraint.tightened())
    }

    /// Over the integers, `e < 0` is `e + 1 <= 0`.
    pub(super) fn tightened(mut self) -> Self {
        if self.relation == Relation::Lt && self.expression.is_integral() {
            self.relation = Relation::Le;
            self.expression.constant = &self.expression.constant + &Rational::ONE;
        }
        self
    }

    /// Whether this alone makes `other` true, judged only where both bound the same expression.
    pub fn entails(&self, other: &Self) -> bool {
        let mut own = self.expression.clone();
        if self.relation == Relation::Eq && own.terms != other.expression.terms {
            own = own.negated();
        }
        if own.terms != other.expression.terms {
            return false;
        }
        // The sign of the other expression where this one is zero.
        let slack = other.expression.constant.cmp(&own.constant);
        match (self.relation, other.relation) {
            (Relation::Eq, relation) => relation.admits(slack),
            (Relation::Ne, relation) => relation == Relation::Ne && slack.is_eq(),
            (_, Relation::Eq) => false,
            (Relation::Le, Relation::Lt | Relation::Ne) => slack.is_lt(),
            _ => slack.is_le(),
        }
    }
}
