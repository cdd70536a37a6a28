//! With several kinds of process: which ways of sharing N among them have an initial state.

use itertools::Itertools;

use super::Coverage;
use crate::base::budget::{Budget, GaveUp};
use crate::base::source::InputError;
use crate::kernel::instantiate::Processes;
use crate::kernel::query::Query;
use crate::kernel::semantics::Semantics;
use crate::kernel::sizes::Sizes;
use crate::kernel::start::{Start, initial_states};
use crate::model::{KindSizes, Model, Split};

/// The values of N whose splits are tried, from the least that can start.
const TOTALS_TRIED: usize = 6;
const MOST_SPLITS_TRIED: usize = 64;

/// The sizes of each kind that a proof covers. Records in `start` a split that the assumptions allow, and that has no
/// initial state though smaller ones have.
pub(in crate::kernel) fn coverage_by_kind(
    semantics: &Semantics,
    sizes: &Sizes,
    start: &mut Start,
    budget: &Budget,
) -> Result<Coverage, GaveUp> {
    let model = semantics.model;
    let (starting, others) = survey(semantics, sizes, start, budget)?;
    let mut kinds = Vec::new();
    for (position, kind) in model.kinds.all.iter().enumerate() {
        let least = starting.iter().map(|split| split.sizes[position]).min().unwrap_or(kind.least);
        kinds.push(KindSizes { kind: kind.name.clone(), least, greatest: kind.greatest });
    }
    let is_covered = |split: &&Split| split.sizes.iter().zip(&kinds).all(|(size, kind)| *size >= kind.least);
    let gaps = others.iter().filter(is_covered).collect_vec();
    for gap in &gaps {
        if assumptions_allow(semantics, gap, budget)? {
            start.missing = Some(explain_missing(model, gap));
            break;
        }
    }
    let is_single = kinds.iter().all(|kind| kind.greatest == Some(kind.least));
    let complete = is_single || gaps.is_empty() && !start.has_gaps && !model.kinds.are_sizes_tied;
    Ok(Coverage { complete, kinds, ..Coverage::of(model, sizes, start) })
}

/// The first few splits: those that have an initial state, and those that have none.
fn survey(
    semantics: &Semantics,
    sizes: &Sizes,
    start: &Start,
    budget: &Budget,
) -> Result<(Vec<Split>, Vec<Split>), GaveUp> {
    let kinds = &semantics.model.kinds;
    let mut starting = Vec::new();
    let mut others = Vec::new();
    for n in sizes.allowed().filter(|&n| n >= start.least).take(TOTALS_TRIED) {
        if starting.len() + others.len() >= MOST_SPLITS_TRIED {
            break;
        }
        let mut query = initial_states(semantics, Processes::Exactly(n), budget)?;
        for split in kinds.splits(n, MOST_SPLITS_TRIED) {
            let is_this = query.ground(&kinds.have_sizes(&split))?;
            match query.is_sat(&[is_this]) {
                Ok(false) => others.push(split),
                Ok(true) | Err(GaveUp::Undecided) => starting.push(split),
                Err(reason) => return Err(reason),
            }
        }
    }
    Ok((starting, others))
}

fn assumptions_allow(semantics: &Semantics, split: &Split, budget: &Budget) -> Result<bool, GaveUp> {
    let mut query = Query::empty(semantics, Processes::Exactly(split.total()), budget);
    query.assert(&semantics.model.kinds.have_sizes(split))?;
    for assumption in &semantics.model.assumptions {
        query.assert(&assumption.formula)?;
    }
    query.is_sat(&[])
}

fn explain_missing(model: &Model, split: &Split) -> InputError {
    let sizes = model.kinds.describe(split);
    let cause = format!("the model has no initial state for {sizes}, though the assumptions allow those sizes");
    InputError::new(cause).with_help("if that is meant, say which sizes are, with `assume`")
}
