//! Finds most of the survivors at once. Judged one by one, the variants of a model take time that is quadratic in it.
//!
//! The solver is asked for a slip with which a step breaks the invariant, again and again until there is none. The slips
//! that are left keep the invariant inductive, for every N. They leave the initial states alone, so it holds at first too.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::edits::Edit;
use super::schema::{SLIP, schema};
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::front::elaborate::elaborate;
use crate::front::syntax::ast::Document;
use crate::kernel::semantics::Semantics;
use crate::kernel::{Obligation, Obligations};
use crate::logic::Term;
use crate::model::Model;

/// Fewer edits are as quickly judged one by one.
const LEAST_EDITS: usize = 4;
/// The effort for one query, and what each edit adds to that.
const EFFORT: u32 = 3_000_000;
const EFFORT_PER_EDIT: u32 = 30_000;

/// The positions of some `edits` with which the properties of `document` are still invariants. They must be proved of
/// the model itself.
pub fn survivors(document: &Document, edits: &[Edit], budget: &Budget) -> Result<FixedBitSet, Error> {
    // What an assertion says depends on the transitions.
    if document.properties.iter().any(|property| property.region().is_some()) {
        return Ok(FixedBitSet::new());
    }
    let by_part = edits.iter().enumerate().filter_map(|(position, edit)| Some((edit.part?, position))).into_group_map();
    let groups = by_part.into_values().filter(|group| group.len() >= LEAST_EDITS).sorted().collect_vec();
    let harmless = budget.map(&groups, |group| {
        let edits = group.iter().map(|&position| &edits[position]).collect_vec();
        match elaborate(&schema(document, &edits, &edits[0].span)) {
            Ok(model) => harmless_slips(&model, edits.len(), budget),
            // Some variant does not type-check, or the schema is past a limit.
            Err(_) => Ok(Vec::new()),
        }
    });
    let mut survivors = FixedBitSet::with_capacity(edits.len());
    for (group, harmless) in groups.iter().zip(harmless) {
        match harmless {
            Ok(slips) => survivors.extend(slips.into_iter().map(|slip| group[slip])),
            Err(GaveUp::Internal(fault)) => return Err(Error::Internal(fault)),
            Err(_) => {}
        }
    }
    Ok(survivors)
}

/// Those of the `count` slips of a schema with which the first window shows its properties inductive.
fn harmless_slips(model: &Model, count: usize, budget: &Budget) -> Result<Vec<usize>, GaveUp> {
    if !model.stuck_variables.is_empty() || !model.properties.iter().all(|property| property.goal.is_invariant()) {
        return Ok(Vec::new());
    }
    let slip = model.variables.iter().find(|variable| variable.name == SLIP).expect("a schema has it").read([]);
    let is_made = |position: usize| slip.equals(&Term::member(slip.sort(), position));
    let semantics = Semantics::new(model);
    let formulas = model.properties.iter().map(|property| property.formula.clone()).collect_vec();
    let all = (0..formulas.len()).collect_vec();
    let mut obligations = Obligations::in_first_window(&semantics, &formulas, budget)?;
    obligations.query.solver.limit_effort(Some(EFFORT.saturating_add(EFFORT_PER_EDIT.saturating_mul(count as u32))));

    let mut harmful = FixedBitSet::with_capacity(count);
    for &goal in &all {
        let mut is_first = true;
        while obligations.prove(Obligation::Consecution(&all), goal)?.is_none() {
            let culprit = obligations.query.solver.model().value(&slip).to_i64().expect("a member is a small number");
            // If the window is too small even with no slip, each would be blamed in turn.
            let with_no_slip = [&obligations.assumptions[..], &[is_made(count)]].concat();
            if culprit as usize == count || std::mem::take(&mut is_first) && obligations.query.is_sat(&with_no_slip)? {
                return Ok(Vec::new());
            }
            harmful.insert(culprit as usize);
            obligations.query.assert(&is_made(culprit as usize).not())?;
        }
    }
    Ok(harmful.zeroes().collect())
}
