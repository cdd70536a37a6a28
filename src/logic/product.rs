//! Products. A polynomial is a `Linear` whose terms are monomials, so equal polynomials are equal terms.

use itertools::Itertools;

use super::{Linear, Op, Rational, Sort, Term};

impl Term {
    /// The product, multiplied out.
    pub fn multiplied_by(&self, other: &Term) -> Term {
        Linear::of(self).multiplied_by(&Linear::of(other)).to_term()
    }

    /// The product of `factors`, multiplied out.
    pub fn product(factors: impl IntoIterator<Item = Term>) -> Term {
        let one = Linear::number(Rational::ONE);
        factors.into_iter().fold(one, |product, factor| product.multiplied_by(&Linear::of(&factor))).to_term()
    }

    /// The Lie derivative of a polynomial. `moves` says whether a term reads a moving cell, and `rate_of` gives the
    /// rate of such a cell. No condition and no subscript in the polynomial may move.
    pub fn derivative(&self, moves: &impl Fn(&Term) -> bool, rate_of: &impl Fn(&Term) -> Term) -> Term {
        if !moves(self) {
            return Term::int(0);
        }
        let args = self.args();
        let of_arg = |k: usize| args[k].derivative(moves, rate_of);
        let sum = |parts: Vec<Term>| parts.iter().fold(Term::int(0), |sum, part| sum.plus(part));
        match self.op() {
            Op::Read(_) => rate_of(self),
            Op::Sum(coefficients) => sum((0..args.len()).map(|k| of_arg(k).times(&coefficients[k])).collect()),
            Op::Ite => Term::ite(&args[0], of_arg(1), of_arg(2)),
            // The product rule.
            _ => {
                let others = |k: usize| Term::product(args[..k].iter().chain(&args[k + 1..]).cloned());
                sum((0..args.len()).map(|k| of_arg(k).multiplied_by(&others(k))).collect())
            }
        }
    }

    /// The factors of a monomial, with repeats. Any other term is its own only factor.
    pub fn factors(&self) -> &[Term] {
        match self.op() {
            Op::Product => self.args(),
            _ => std::slice::from_ref(self),
        }
    }

    /// The most factors in a monomial of this number, whichever way its conditionals go.
    pub fn degree(&self) -> usize {
        let highest = |parts: &[Term]| parts.iter().map(Term::degree).max().unwrap_or(0);
        match self.op() {
            Op::Value(_) => 0,
            Op::Product => self.args().iter().map(Term::degree).sum(),
            Op::Sum(_) => highest(self.args()),
            Op::Ite => highest(&self.args()[1..]),
            _ => 1,
        }
    }
}

impl Linear {
    /// The product, multiplied out.
    pub fn multiplied_by(&self, other: &Self) -> Self {
        let pairs = self.terms.iter().cartesian_product(&other.terms);
        let monomials = pairs.map(|((left, a), (right, b))| (monomial(left, right), a * b));
        let mut product = Self::summed(monomials, Rational::ZERO);
        product = product.plus_scaled(other, &self.constant);
        product = product.plus_scaled(self, &other.constant);
        // Both of those added the product of the constants.
        product.constant = &self.constant * &other.constant;
        product
    }

    /// `[c, r]`, both free of `unknown`, such that this is `c * unknown + r`. `None` if it has a power of `unknown`.
    pub fn split_at(&self, unknown: &Term) -> Option<[Self; 2]> {
        let mut coefficient = Self::number(Rational::ZERO);
        let mut rest = Self::number(self.constant.clone());
        for (term, multiple) in &self.terms {
            match cofactor(term, unknown) {
                None => rest.terms.push((term.clone(), multiple.clone())),
                Some(others) if others.factors().contains(unknown) => return None,
                Some(others) => coefficient = coefficient.plus_scaled(&Self::of(&others), multiple),
            }
        }
        Some([coefficient, rest])
    }

    /// The quotient by long division, if nothing remains. `divisor` is not a number.
    pub(super) fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let (divisor_head, divisor_coefficient) = divisor.leading()?;
        let mut quotient = Self::number(Rational::ZERO);
        let mut remainder = self.clone();
        while let Some((head, coefficient)) = remainder.leading() {
            let part = Self::of(&cofactor(head, divisor_head)?).scaled(&(coefficient / divisor_coefficient));
            remainder = remainder.plus_scaled(&part.multiplied_by(divisor), &(-1).into());
            quotient = quotient.plus_scaled(&part, &Rational::ONE);
        }
        remainder.constant.is_zero().then_some(quotient)
    }

    /// The greatest monomial by degree and then by its factors, an order that multiplication keeps.
    fn leading(&self) -> Option<&(Term, Rational)> {
        self.terms.iter().max_by_key(|(term, _)| (term.factors().len(), term.factors()))
    }

    /// The sum of multiples of terms that are neither sums nor numbers, in any order and with repeats.
    fn summed(multiples: impl Iterator<Item = (Term, Rational)>, constant: Rational) -> Self {
        let sorted = multiples.sorted_by(|a, b| a.0.cmp(&b.0));
        let merged = sorted.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, &a.1 + &b.1)) } else { Err((a, b)) });
        Self { terms: merged.filter(|(_, coefficient)| !coefficient.is_zero()).collect(), constant }
    }
}

/// What `part` must be multiplied by to give `whole`, if it divides it. Both are monomials.
fn cofactor(whole: &Term, part: &Term) -> Option<Term> {
    let mut factors = whole.factors().to_vec();
    for factor in part.factors() {
        factors.remove(factors.iter().position(|own| own == factor)?);
    }
    Some(Term::product(factors))
}

/// The product of two terms that are neither sums nor numbers.
fn monomial(left: &Term, right: &Term) -> Term {
    let is_whole = left.sort().is_integral() && right.sort().is_integral();
    let factors = left.factors().iter().merge(right.factors()).cloned();
    Term::raw(Op::Product, if is_whole { Sort::Int } else { Sort::Real }, factors)
}
