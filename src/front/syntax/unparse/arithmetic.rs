//! Sums and comparisons as a person would write them: with few minus signs, and with common factors taken out.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Unparser;
use crate::front::syntax::expr::{Expr, Kind, Operator};
use crate::logic::{Constraint, Linear, Rational, Relation, Sort, Term};

/// A part of a polynomial: `sum * factor`.
struct Group {
    sum: Linear,
    factor: Linear,
}

impl Unparser<'_> {
    pub(super) fn comparison(&mut self, Constraint { mut expression, relation }: Constraint) -> Expr {
        // Over the integers, `a < b` is kept as `a - b + 1 <= 0`.
        let was_strict = relation == Relation::Le
            && expression.is_integral()
            && expression.constant == Rational::ONE
            && expression.terms.len() > 1;
        if was_strict {
            expression.constant = Rational::ZERO;
        }
        let mut operator = match relation {
            Relation::Eq => Operator::Eq,
            Relation::Ne => Operator::Ne,
            Relation::Le if !was_strict => Operator::Le,
            Relation::Le | Relation::Lt => Operator::Lt,
        };
        if expression.terms.iter().all(|(_, coefficient)| coefficient.sign().is_lt()) {
            expression = expression.negated();
            operator = operator.mirrored();
        }
        // An id that stood alone on one side could not be compared with a real.
        let has_id = expression.terms.iter().any(|(term, _)| term.factors().iter().any(|it| it.sort().is_id()));
        if !has_id && let Some(groups) = grouped(&expression) {
            let (left, right): (Vec<Group>, Vec<Group>) = groups.into_iter().partition(Group::leads_with_plus);
            let right = right.into_iter().map(|group| Group { sum: group.sum.negated(), ..group }).collect_vec();
            return self.groups(&left).infix(operator, self.groups(&right));
        }
        let stays_together = has_id && expression.to_term().sort() == Sort::Real;
        let (left, moved) = expression.terms.into_iter().partition(|(_, it)| stays_together || it.sign().is_gt());
        let left = Linear { terms: left, constant: Rational::ZERO };
        let right = Linear { terms: moved, constant: expression.constant }.negated();
        self.sum(&left).infix(operator, self.sum(&right))
    }

    fn groups(&mut self, groups: &[Group]) -> Expr {
        let one = Linear::number(Rational::ONE);
        let mut total: Option<Expr> = None;
        for Group { sum, factor } in groups {
            let product = match (*sum == one, *factor == one) {
                (_, true) => self.sum(sum),
                (true, false) => self.sum(factor),
                (false, false) => self.sum(sum).infix(Operator::Mul, self.sum_from_constant(factor)),
            };
            total = Some(match total {
                Some(earlier) => earlier.infix(Operator::Add, product),
                None => product,
            });
        }
        total.unwrap_or_else(|| Expr::number(Rational::ZERO, &self.span))
    }

    /// What is added comes first, then what is subtracted, then the constant.
    pub(super) fn sum(&mut self, linear: &Linear) -> Expr {
        let mut summands = linear.terms.iter().cloned().sorted_by_key(|(_, it)| it.sign().is_lt()).collect_vec();
        if !linear.constant.is_zero() || summands.is_empty() {
            summands.push((Term::int(1), linear.constant.clone()));
        }
        self.added_up(&summands)
    }

    /// As in `1 - rho`.
    fn sum_from_constant(&mut self, linear: &Linear) -> Expr {
        let constant = (!linear.constant.is_zero()).then(|| (Term::int(1), linear.constant.clone()));
        self.added_up(&constant.into_iter().chain(linear.terms.iter().cloned()).collect_vec())
    }

    fn added_up(&mut self, summands: &[(Term, Rational)]) -> Expr {
        let mut total: Option<Expr> = None;
        for (term, coefficient) in summands {
            let size = self.multiple(&coefficient.abs(), term);
            total = Some(match (total, coefficient.sign().is_lt()) {
                (None, false) => size,
                (None, true) => self.node(Kind::Negate, [size]),
                (Some(earlier), false) => earlier.infix(Operator::Add, size),
                (Some(earlier), true) => earlier.infix(Operator::Sub, size),
            });
        }
        total.expect("a sum has a summand")
    }

    /// `coefficient` times a monomial or 1, with a power for each factor that repeats.
    fn multiple(&mut self, coefficient: &Rational, term: &Term) -> Expr {
        let number = Expr::number(coefficient.clone(), &self.span);
        if term.as_value().is_some() {
            return number;
        }
        let mut factors = if *coefficient == Rational::ONE { Vec::new() } else { vec![number] };
        for (count, factor) in term.factors().iter().dedup_with_count() {
            let base = self.expr(factor);
            let exponent = Expr::number((count as i64).into(), &self.span);
            factors.push(if count == 1 { base } else { base.infix(Operator::Pow, exponent) });
        }
        factors.into_iter().reduce(|a, b| a.infix(Operator::Mul, b)).expect("a term has a factor")
    }
}

impl Group {
    fn leads_with_plus(&self) -> bool {
        self.sum.terms.first().map_or(&self.sum.constant, |(_, coefficient)| coefficient).sign().is_gt()
    }
}

/// `polynomial` as linear sums times factors such as `1 + rho`, if all its products have one variable in common, and
/// that makes it shorter.
fn grouped(polynomial: &Linear) -> Option<Vec<Group>> {
    let products = polynomial.terms.iter().map(|(term, _)| term.factors()).filter(|it| it.len() > 1).collect_vec();
    let is_common = |factor: &&Term| products.iter().all(|factors| factors.contains(factor));
    let common = products.first()?.iter().rfind(is_common)?;
    let [slope, rest] = polynomial.split_at(common)?;

    // Each summand of either part is multiplied by `a + b * common`.
    let terms = rest.terms.iter().chain(&slope.terms).map(|(term, _)| term.clone()).sorted().dedup();
    let mut sums: IndexMap<Term, Linear> = IndexMap::new();
    for term in terms.chain([Term::int(1)]) {
        let [a, b] = [&rest, &slope].map(|part| match term.as_value() {
            Some(_) => part.constant.clone(),
            None => part.coefficient(&term).cloned().unwrap_or(Rational::ZERO),
        });
        let weight = if a.is_zero() { &b } else { &a };
        if !weight.is_zero() {
            let factor = common.times(&(&b / weight)).plus(&Term::number(&a / weight));
            let sum = sums.entry(factor).or_insert(Linear::number(Rational::ZERO));
            *sum = sum.clone().plus_scaled(&Linear::of(&term), weight);
        }
    }
    let groups = sums.into_iter().map(|(factor, sum)| Group { sum, factor: Linear::of(&factor) }).collect_vec();
    let summands: usize = groups.iter().map(|group| group.sum.terms.len()).sum();
    (summands + 1 < polynomial.terms.len()).then_some(groups)
}
