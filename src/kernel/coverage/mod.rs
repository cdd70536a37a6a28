//! The sizes that a proof speaks of, as a range.

mod splits;

use itertools::Itertools;

pub(super) use splits::coverage_by_kind;

use super::sizes::{Sizes, restricts_size};
use super::start::Start;
use crate::logic::{Constraint, Op, Term};
use crate::model::{KindSizes, Model};

/// The numbers of processes that a proof covers. It displays as in "for every N >= 2".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// No smaller size is covered.
    pub least: usize,
    /// No larger size is covered.
    pub greatest: Option<usize>,
    /// Every size in that range is covered. Otherwise the model leaves some out.
    pub complete: bool,
    /// The range for each kind of process, if there are several. N is then the sum of their sizes, and `complete` says
    /// that every combination is covered.
    pub kinds: Vec<KindSizes>,
}

impl Coverage {
    /// Every N, from 1.
    pub const EVERY_N: Self = Self { least: 1, greatest: None, complete: true, kinds: Vec::new() };

    pub(super) fn of(model: &Model, sizes: &Sizes, start: &Start) -> Self {
        let Some(borders) = borders(sizes.condition(), start.least) else {
            return Self { least: start.least, greatest: sizes.largest, complete: false, kinds: Vec::new() };
        };
        let first = borders.iter().position(|&n| sizes.allows(n)).unwrap_or(0);
        let last = borders.iter().rposition(|&n| sizes.allows(n)).unwrap_or(first);
        let greatest = (last + 1 < borders.len()).then(|| borders[last]);
        let is_range = borders[first..=last].iter().all(|&n| sizes.allows(n));
        let is_single = greatest == Some(borders[first]);
        let complete = is_single || is_range && !start.has_gaps && !ties_size_to_parameters(model);
        Self { least: borders[first], greatest, complete, kinds: Vec::new() }
    }
}

/// Sizes from `least` on, among which are both ends of every stretch on which `condition` keeps its truth. The last
/// stands for all that are larger. `None` unless each comparison in `condition` is of a multiple of N with a number.
fn borders(condition: &Term, least: usize) -> Option<Vec<usize>> {
    let mut borders = vec![least as i64, least as i64 + 1];
    for comparison in condition.collect(|part| matches!(part.op(), Op::Compare(_) | Op::Less | Op::Eq)) {
        let root = Constraint::of(&comparison)?.expression.solved_for(&Term::size())?;
        if !root.terms.is_empty() {
            return None;
        }
        let below = root.constant.floor().to_i64()?;
        borders.extend([below.checked_sub(1)?, below, below.checked_add(1)?]);
    }
    let borders = borders.into_iter().filter(|&n| n >= least as i64).map(|n| n as usize);
    Some(borders.sorted().dedup().collect())
}

/// An assumption such as `N <= K` covers a size only with the values of K that fit it, and there may be none.
fn ties_size_to_parameters(model: &Model) -> bool {
    let mut conjuncts = model.assumptions.iter().flat_map(|assumption| assumption.formula.conjuncts());
    conjuncts.any(|conjunct| conjunct.has_size() && !restricts_size(&conjunct))
}
