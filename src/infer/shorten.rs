//! A run that inference or sampling comes across is seldom the shortest. A little search often finds that.

use crate::budget::GaveUp;
use crate::check::Task;
use crate::interpreter::{Instance, Run};
use crate::search::Hunt;

/// Alternatives in the unrollings, summed over sizes and depths, that shortening may cost.
const MAX_UNROLLED: usize = 250;
const EFFORT: u32 = 30_000;

impl Task<'_> {
    /// Posts `run`, or a smaller one, as the violation of a property.
    pub(super) fn post_shortened(&self, goal: usize, run: &Run) -> Result<(), GaveUp> {
        let model = self.semantics.model;
        let finding = Instance::new(model, run.n).violation(run, &model.properties[goal], self.budget)?;
        let length = finding.trace().map_or(0, |trace| trace.length);
        let result = self.search_below(goal, run.n, length);
        self.board.post(goal, finding)?;
        result.or_else(|reason| if matches!(reason, GaveUp::Internal(_)) { Err(reason) } else { Ok(()) })
    }

    fn search_below(&self, goal: usize, largest: usize, length: usize) -> Result<(), GaveUp> {
        let mut spent = 0;
        for n in self.sizes.up_to(largest) {
            let alternatives: usize =
                self.semantics.transitions.iter().map(|step| n.saturating_pow(step.movers.len() as u32)).sum();
            spent += alternatives.saturating_mul(length);
            if spent > MAX_UNROLLED {
                break;
            }
            let mut hunt = Hunt::new(self, &[goal], n)?;
            hunt.unrolling.query.solver.limit_effort(Some(EFFORT));
            while hunt.searched <= length {
                hunt.next_depth(&[goal])?;
                if !self.board.is_open(goal) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
