//! Fourier-Motzkin elimination of one number: it exists just if each of its lower bounds is below each upper one.
//!
//! Its coefficients may be polynomials. Whether such a constraint bounds it from below or from above depends on their
//! signs, which a model supplies, and which then become part of the result.

use std::cmp::Ordering;

use itertools::Itertools;

use super::{Constraint, Evaluator, Linear, Rational, Relation, Term, Valuation};

/// With more pairs of bounds than this, only the case that the model is in is kept.
const MAX_PAIRS: usize = 48;

/// The unknown lies on one side of `limit / divisor`.
struct Bound {
    limit: Linear,
    /// A polynomial that is known to be positive. `None` is 1.
    divisor: Option<Linear>,
    strict: bool,
}

impl Bound {
    fn value<V: Valuation + ?Sized>(&self, model: &mut Evaluator<V>) -> Rational {
        let limit = model.value(&self.limit.to_term());
        match &self.divisor {
            Some(divisor) => &limit / &model.value(&divisor.to_term()),
            None => limit,
        }
    }

    /// The limit, brought to a common divisor with that of `other`.
    fn limit_beside(&self, other: &Bound) -> Linear {
        match &other.divisor {
            Some(divisor) => self.limit.multiplied_by(divisor),
            None => self.limit.clone(),
        }
    }
}

/// What some constraints say of one unknown.
#[derive(Default)]
pub(super) struct Bounds {
    lower: Vec<Bound>,
    upper: Vec<Bound>,
    /// The distinct divisors of the bounds.
    divisors: Vec<Linear>,
    /// The signs that the bounds rest on, and what is left of constraints whose coefficient is zero.
    conditions: Vec<Term>,
}

impl Bounds {
    /// Takes in `constraint` if the coefficient of `unknown` in it is a number. A disequation bounds nothing.
    pub fn add_linear(&mut self, unknown: &Term, constraint: &Constraint) {
        let Constraint { expression, relation } = constraint;
        if let Some(coefficient) = expression.coefficient(unknown)
            && let Some(limit) = expression.solved_for(unknown)
        {
            self.add_bound(limit, None, coefficient.sign(), *relation);
        }
    }

    /// Takes in `constraint`, which holds in `model`, unless it has a power of `unknown`.
    pub fn add<V: Valuation + ?Sized>(&mut self, unknown: &Term, constraint: &Constraint, model: &mut Evaluator<V>) {
        if !constraint.expression.multiplies(unknown) {
            return self.add_linear(unknown, constraint);
        }
        let Some([coefficient, rest]) = constraint.expression.split_at(unknown) else { return };
        let sign = model.value(&coefficient.to_term()).sign();
        if rest == Linear::number(Rational::ZERO) && constraint.relation == Relation::Le {
            // Weak signs are enough for `c * u <= 0`, and save a separate case for c = 0.
            let is_above_zero = sign.is_lt() || sign.is_eq() && model.value(unknown).sign().is_ge();
            let non_positive = if is_above_zero { coefficient } else { coefficient.negated() };
            self.conditions.push(non_positive.compare(Relation::Le));
            let side = if is_above_zero { Ordering::Less } else { Ordering::Greater };
            return self.add_bound(rest, None, side, Relation::Le);
        }
        let (divisor, limit) = match sign {
            Ordering::Greater => (coefficient, rest.negated()),
            Ordering::Less => (coefficient.negated(), rest),
            Ordering::Equal => {
                self.conditions.push(coefficient.compare(Relation::Eq));
                self.conditions.push(rest.compare(constraint.relation));
                return;
            }
        };
        if !self.divisors.contains(&divisor) {
            self.conditions.push(divisor.negated().compare(Relation::Lt));
            self.divisors.push(divisor.clone());
        }
        self.add_bound(limit, Some(divisor), sign, constraint.relation);
    }

    /// `sign` is that of the unknown's coefficient in the constraint.
    fn add_bound(&mut self, limit: Linear, divisor: Option<Linear>, sign: Ordering, relation: Relation) {
        let strict = relation == Relation::Lt;
        match relation {
            Relation::Ne => {}
            Relation::Eq => {
                self.lower.push(Bound { limit: limit.clone(), divisor: divisor.clone(), strict });
                self.upper.push(Bound { limit, divisor, strict });
            }
            _ if sign.is_gt() => self.upper.push(Bound { limit, divisor, strict }),
            _ => self.lower.push(Bound { limit, divisor, strict }),
        }
    }

    /// The literal that `low` is below `high`. Divisors are cancelled, or the degree would grow with each elimination.
    fn below(&self, low: &Bound, high: &Bound, strict: bool) -> Term {
        let mut gap = low.limit_beside(high).plus_scaled(&high.limit_beside(low), &(-1).into());
        for divisor in &self.divisors {
            while !gap.terms.is_empty()
                && let Some(quotient) = gap.divided_by(divisor)
            {
                gap = quotient;
            }
        }
        gap.compare(if strict { Relation::Lt } else { Relation::Le })
    }

    /// Literals that say that the unknown exists, as a real.
    pub fn all_pairs(&self) -> Vec<Term> {
        let pairs = self.lower.iter().cartesian_product(&self.upper);
        let ordered = pairs.map(|(low, high)| self.below(low, high, low.strict || high.strict));
        self.conditions.iter().cloned().chain(ordered).collect()
    }

    /// `all_pairs` while they are few. Otherwise, that the lower bound which is greatest in `model` is the greatest,
    /// and is below each upper one (Loos and Weispfenning's substitution, for the one case that holds there).
    pub fn in_model<V: Valuation + ?Sized>(&self, model: &mut Evaluator<V>) -> Vec<Term> {
        if self.lower.len() * self.upper.len() <= MAX_PAIRS {
            return self.all_pairs();
        }
        let greatest = self.lower.iter().max_by_key(|low| (low.value(model), low.strict));
        let greatest = greatest.expect("there are many pairs");
        let mut literals = self.conditions.clone();
        literals.extend(self.lower.iter().map(|low| self.below(low, greatest, low.strict && !greatest.strict)));
        literals.extend(self.upper.iter().map(|high| self.below(greatest, high, greatest.strict || high.strict)));
        literals
    }
}
