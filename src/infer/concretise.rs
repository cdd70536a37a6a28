//! From an abstract path to a real run, where there is one.

use itertools::Itertools;

use super::oracle::Oracle;
use super::workbench::Path;
use crate::budget::GaveUp;
use crate::check::Task;
use crate::interpreter::{Move, Run};
use crate::search::Unrolling;
use crate::semantics::StepKind;

/// Cubes forget processes that no longer matter, so a run may need a few more than any cube has.
const SPARE_PROCESSES: usize = 2;

impl Task<'_> {
    /// A run that takes the path's transitions in order, with any movers and delays, and breaks the property.
    pub(super) fn concretise(&self, oracle: &Oracle, path: &Path, goal: usize) -> Result<Option<Run>, GaveUp> {
        let prefix = path.from.map(|hit| oracle.run_to(hit));
        let sampled = prefix
            .iter()
            .flat_map(|run| &run.moves)
            .filter_map(|step| if let Move::Fire { transition, .. } = step { Some(*transition) } else { None });
        let abstracted = path
            .steps
            .iter()
            .filter_map(|(step, _)| if let StepKind::Transition(transition) = step { Some(*transition) } else { None });
        let transitions = sampled.chain(abstracted).collect_vec();
        let movers = transitions.iter().map(|&k| self.semantics.transitions[k].movers.len());
        let least = movers.chain([path.width]).chain(prefix.iter().map(|run| run.n)).max().unwrap_or(0);
        let witnesses = self.formulas[goal].quantifier_depth().max(least);
        let wide_enough = self.sizes.allowed().filter(|&n| n >= least).take(1 + SPARE_PROCESSES + witnesses - least);
        for n in wide_enough {
            let mut unrolling = Unrolling::new(self.semantics, n, self.is_symmetric(&[goal]), self.budget)?;
            transitions.iter().try_for_each(|&transition| unrolling.deepen_by(transition))?;
            let broken = [unrolling.at_end(&self.formulas[goal].not())?];
            if unrolling.query.is_sat(&broken)? {
                return unrolling.run(&broken, Some(&self.semantics.model.properties[goal])).map(Some);
            }
        }
        Ok(None)
    }
}
