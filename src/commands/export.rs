//! A model as Horn clauses, for another solver.

use itertools::Itertools;

use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::base::limits::MAX_HORN_WIDTH;
use crate::base::source::InputError;
use crate::base::threads::on_deep_stack;
use crate::engines::horn::System;
use crate::front::network::Network;
use crate::kernel::semantics::Semantics;
use crate::kernel::width;
use crate::model::PropertyKind;

impl Network {
    /// Horn clauses, in the form of CHC-COMP, that are satisfiable only if the properties and lemmas hold for all sizes.
    ///
    /// Their relations speak of up to `k` processes; by default, of as many as the widest property does.
    pub fn to_horn(&self, k: Option<usize>, budget: &Budget) -> Result<String, Error> {
        let goals = self.model.properties.iter().filter(|goal| goal.kind != PropertyKind::Reachable).collect_vec();
        let widest = goals.iter().map(|goal| width(&goal.formula)).max();
        let widest = widest.ok_or_else(|| InputError::new("there is no property to write Horn clauses for"))?;
        let k = k.unwrap_or(widest.clamp(1, MAX_HORN_WIDTH));
        if !(1..=MAX_HORN_WIDTH).contains(&k) {
            return Err(InputError::new(format!("k must be between 1 and {MAX_HORN_WIDTH}")).into());
        }
        on_deep_stack(|| match System::new(&Semantics::new(&self.model), k, &goals, &[], budget) {
            Ok(system) => Ok(system.to_string()),
            Err(reason) => Err(InputError::new(format!("cannot write the Horn clauses for k = {k}: {reason}")).into()),
        })
    }
}
