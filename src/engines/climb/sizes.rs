//! The numbers of processes that a model's constants suggest.

use itertools::Itertools;

use crate::kernel::System;
use crate::logic::{Op, Rational, Term};

/// Bounded search takes care of smaller sizes.
const LEAST: usize = 6;
const LARGEST: usize = 260;
/// Instances of the quantifiers in one formula, and cells of one array.
const MAX_INSTANCES: usize = 5000;
/// A bug at a threshold takes up to this many processes more.
const MARGIN: usize = 2;
const MAX_THRESHOLDS: usize = 4;

/// The magnitudes of the numbers in `term`, other than 0 and 1.
fn constants(term: &Term) -> Vec<Rational> {
    let mut found = Vec::new();
    for part in term.collect(|part| part.sort().is_numeric()) {
        match part.op() {
            Op::Value(value) => found.push(value.abs()),
            Op::Sum(coefficients) => found.extend(coefficients.iter().map(Rational::abs)),
            _ => {}
        }
    }
    found.retain(|constant| !constant.is_zero() && *constant != Rational::ONE);
    found
}

/// Sizes at which `goal` may first fail: just past a constant, or past the quotient of two, as where each process adds
/// 5 towards 100. Powers of two fill the gaps, for a bug that needs a size which no constant shows.
pub fn suggested_sizes(system: &System, goal: &Term) -> Vec<usize> {
    let model = system.model();
    if system.coverage().is_none() || model.is_curved() {
        return Vec::new();
    }
    let all = [goal].into_iter().chain(model.terms()).flat_map(constants).unique().collect_vec();
    let quotients = all.iter().cartesian_product(&all).map(|(total, share)| total / share);
    let whole = all.iter().cloned().chain(quotients).filter_map(|it| usize::try_from(it.floor().to_i64()?).ok());
    let thresholds = whole.filter(|n| (LEAST - MARGIN..=LARGEST - MARGIN).contains(n)).unique().collect_vec();
    let Some(&highest) = thresholds.iter().max() else { return Vec::new() };

    let past_thresholds = thresholds.into_iter().take(MAX_THRESHOLDS).flat_map(|n| n..=n + MARGIN);
    let powers = (3..usize::BITS).map(|k| 1 << k).take_while(|&n| n <= LARGEST.min(4 * highest));
    let depths = model.terms().chain([goal]).map(Term::quantifier_depth);
    let depth = depths.chain(model.variables.iter().map(|variable| variable.rank)).max().unwrap_or(0);
    let wanted = past_thresholds.chain(powers).filter(|&n| n >= LEAST);
    let allowed = system.instances().take_while(|&n| n <= LARGEST).collect_vec();
    let nearest = wanted.filter_map(|n| allowed.iter().find(|&&other| other >= n).or(allowed.last())).copied();
    nearest.filter(|&n| n >= LEAST && n.saturating_pow(depth as u32) <= MAX_INSTANCES).unique().collect()
}
