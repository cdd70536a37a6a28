//! Relational invariants: Horn clauses over k processes at a time, for Spacer or for export.

mod clauses;
mod engine;
mod lemmas;
mod relation;
mod text;

use itertools::Itertools;

pub use engine::Ascent;

use crate::budget::{Budget, GaveUp, on_deep_stack};
use crate::error::Error;
use crate::limits::MAX_HORN_WIDTH;
use crate::model::PropertyKind;
use crate::network::Network;
use crate::semantics::{Semantics, name_witnesses};
use crate::source::InputError;
use clauses::System;

impl Network {
    /// Horn clauses, in the form of CHC-COMP, that are satisfiable only if the properties and lemmas hold for every N.
    ///
    /// Their relations speak of up to `k` processes; by default, of as many as the widest property does.
    pub fn to_horn(&self, k: Option<usize>, budget: &Budget) -> Result<String, Error> {
        let properties = &self.model.properties;
        let goals = properties.iter().positions(|property| property.kind != PropertyKind::Reachable).collect_vec();
        let widths = goals.iter().map(|&goal| name_witnesses(&properties[goal].formula.not(), 0).1);
        let widest = widths.max().ok_or_else(|| InputError::new("there is no property to write Horn clauses for"))?;
        let k = k.unwrap_or(widest.clamp(1, MAX_HORN_WIDTH));
        if !(1..=MAX_HORN_WIDTH).contains(&k) {
            return Err(InputError::new(format!("k must be between 1 and {MAX_HORN_WIDTH}")).into());
        }
        let text = on_deep_stack(|| Ok(System::new(&Semantics::new(&self.model), k, &goals, &[], budget)?.to_string()));
        text.map_err(|reason: GaveUp| {
            InputError::new(format!("cannot write the Horn clauses for k = {k}: {reason}")).into()
        })
    }
}
