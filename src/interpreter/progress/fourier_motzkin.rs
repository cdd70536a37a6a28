//! Fourier-Motzkin elimination over the rationals, for a conjunction of inequalities.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Undecided;
use crate::logic::{Linear, Rational, Sort, Term};

/// Each elimination can square the number of inequalities.
const MAX_INEQUALITIES: usize = 5000;

/// `expression <= 0`, or `expression < 0`.
#[derive(Clone, PartialEq)]
pub struct Inequality {
    pub expression: Linear,
    pub is_strict: bool,
}

/// Values that satisfy some inequalities.
pub struct Solution {
    pub values: FxHashMap<Term, Rational>,
    /// Other solutions give the term that was eliminated last any greater value.
    pub last_is_unbounded: bool,
}

/// The bounds on a term when it was eliminated. Each has 1 or -1 for its coefficient.
struct Eliminated {
    term: Term,
    lower: Vec<Inequality>,
    upper: Vec<Inequality>,
}

/// A solution of `inequalities`, if they have one. An integer gets a whole value where its bounds leave one.
pub fn solve(inequalities: &[Inequality], last: Option<&Term>) -> Result<Option<Solution>, Undecided> {
    let terms = inequalities.iter().flat_map(|inequality| &inequality.expression.terms).map(|(term, _)| term);
    // What is eliminated late gets its value early, while there is most room for a whole number.
    let others = terms.filter(|&term| Some(term) != last).unique().sorted_by_key(|term| term.sort() == Sort::Int);
    let mut rest = inequalities.to_vec();
    let mut stages = Vec::new();
    for term in others.chain(last) {
        stages.push(eliminate(term, &mut rest)?);
    }
    if !rest.iter().all(Inequality::holds_of_its_constant) {
        return Ok(None);
    }
    let mut values = FxHashMap::default();
    for stage in stages.iter().rev() {
        values.insert(stage.term.clone(), stage.value(&values));
    }
    Ok(Some(Solution { values, last_is_unbounded: stages.last().is_none_or(|stage| stage.upper.is_empty()) }))
}

/// Replaces the inequalities about `term` by the sums of each lower bound and each upper bound.
fn eliminate(term: &Term, inequalities: &mut Vec<Inequality>) -> Result<Eliminated, Undecided> {
    let mut stage = Eliminated { term: term.clone(), lower: Vec::new(), upper: Vec::new() };
    for inequality in std::mem::take(inequalities) {
        let Some(coefficient) = inequality.expression.coefficient(term) else {
            inequalities.push(inequality);
            continue;
        };
        let side = if coefficient.sign().is_gt() { &mut stage.upper } else { &mut stage.lower };
        let expression = inequality.expression.scaled(&(&Rational::ONE / &coefficient.abs()));
        let bound = Inequality { expression, is_strict: inequality.is_strict };
        if !side.contains(&bound) {
            side.push(bound);
        }
    }
    if inequalities.len() + stage.lower.len() * stage.upper.len() > MAX_INEQUALITIES {
        return Err(Undecided);
    }
    for (lower, upper) in stage.lower.iter().cartesian_product(&stage.upper) {
        let expression = lower.expression.clone().plus_scaled(&upper.expression, &Rational::ONE);
        inequalities.push(Inequality { expression, is_strict: lower.is_strict || upper.is_strict });
    }
    Ok(stage)
}

impl Inequality {
    fn holds_of_its_constant(&self) -> bool {
        let sign = self.expression.constant.sign();
        sign.is_lt() || sign.is_eq() && !self.is_strict
    }
}

impl Eliminated {
    /// A value between the bounds, given `values` for all other terms in them.
    fn value(&self, values: &FxHashMap<Term, Rational>) -> Rational {
        let rest = |bound: &Inequality| {
            let others = bound.expression.terms.iter().filter(|(term, _)| *term != self.term);
            others.fold(bound.expression.constant.clone(), |sum, (term, factor)| &sum + &(factor * &values[term]))
        };
        let lower = self.lower.iter().map(|bound| (rest(bound), bound.is_strict)).max();
        let upper = self.upper.iter().map(|bound| (rest(bound), bound.is_strict)).max();
        let whole_above =
            |(bound, is_strict): &(Rational, bool)| if *is_strict { &bound.floor() + &1.into() } else { bound.ceil() };
        match (lower, upper) {
            (None, None) => Rational::ZERO,
            (Some(lower), None) => whole_above(&lower),
            (None, Some(negated)) => -&whole_above(&negated),
            (Some(lower), Some(negated)) if whole_above(&lower) <= -&whole_above(&negated) => whole_above(&lower),
            (Some((lower, _)), Some((negated, _))) => &(&lower - &negated) / &2.into(),
        }
    }
}
