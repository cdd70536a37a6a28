//! A model as Horn clauses, for another solver.

use std::fmt::Display;

use itertools::Itertools;

use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::base::limits::MAX_HORN_WIDTH;
use crate::base::source::InputError;
use crate::base::threads::on_deep_stack;
use crate::engines::horn::System;
use crate::front::network::Network;
use crate::kernel::progress::{with_observers, with_stuck_expanded};
use crate::kernel::semantics::Semantics;
use crate::kernel::width;
use crate::model::PropertyKind;

impl Network {
    /// Horn clauses, in the form of CHC-COMP, that are satisfiable only if the properties and lemmas hold for all sizes.
    ///
    /// Their relations speak of up to `k` processes; by default, of as many as the widest property does.
    pub fn to_horn(&self, k: Option<usize>, budget: &Budget) -> Result<String, Error> {
        self.model.require_straight("an export as Horn clauses")?;
        let model = on_deep_stack(|| with_observers(&with_stuck_expanded(&self.model, budget)));
        let mut claims = self.model.properties.iter().filter(|claim| claim.kind != PropertyKind::Reachable);
        if let Some(lost) = claims.find(|claim| model.properties.iter().all(|it| it.name != claim.name)) {
            let error = lost.span.error(format!("Horn clauses cannot state `{}`, as it is no invariant", lost.name));
            return Err(error.with_help("pick the other properties with `--property`").into());
        }
        let goals = model.properties.iter().filter(|goal| goal.kind != PropertyKind::Reachable).collect_vec();
        let widest = goals.iter().map(|goal| width(&goal.formula)).max();
        let widest = widest.ok_or_else(|| InputError::new("there is no property to write Horn clauses for"))?;
        let k = k.unwrap_or(widest.clamp(1, MAX_HORN_WIDTH));
        if !(1..=MAX_HORN_WIDTH).contains(&k) {
            return Err(InputError::new(format!("k must be between 1 and {MAX_HORN_WIDTH}")).into());
        }
        let refusal =
            |reason: &dyn Display| InputError::new(format!("cannot write the Horn clauses for k = {k}: {reason}"));
        on_deep_stack(|| {
            let semantics = Semantics::new(&model);
            let system = System::new(&semantics, k, &goals, &[], budget).map_err(|reason| refusal(&reason))?;
            if system.has_products() {
                let error = refusal(&"they have products of variables, and the format is linear");
                return Err(error.with_help("give the parameters in products a value with `--set`").into());
            }
            Ok(system.to_string())
        })
    }
}
