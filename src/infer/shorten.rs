//! A run that inference or sampling comes across is seldom the shortest. A little search often finds that.

use crate::budget::GaveUp;
use crate::check::Task;
use crate::interpreter::Run;
use crate::search::Hunt;

/// Alternatives in the unrolling of one instance, summed over its steps.
const MAX_UNROLLED: usize = 120;
const EFFORT: u32 = 200_000;

impl Task<'_> {
    /// Posts `run`, or a smaller one, as the violation of a property.
    pub(super) fn post_shortened(&self, goal: usize, run: &Run) -> Result<(), GaveUp> {
        let finding = self.violation(goal, run)?;
        let length = finding.trace().map_or(0, |trace| trace.length);
        let result = self.search_below(goal, run.n, length);
        self.board.post(goal, finding)?;
        result.or_else(|reason| if matches!(reason, GaveUp::Internal(_)) { Err(reason) } else { Ok(()) })
    }

    fn search_below(&self, goal: usize, largest: usize, length: usize) -> Result<(), GaveUp> {
        for n in self.sizes.up_to(largest) {
            let alternatives: usize =
                self.semantics.transitions.iter().map(|step| n.saturating_pow(step.movers.len() as u32)).sum();
            let depth = length.min(MAX_UNROLLED / alternatives.max(1));
            if 3 * depth < length {
                break;
            }
            match self.search_with_little_effort(goal, n, depth) {
                Ok(()) | Err(GaveUp::Undecided) if self.board.is_open(goal) => {}
                result => return result,
            }
        }
        Ok(())
    }

    fn search_with_little_effort(&self, goal: usize, n: usize, depth: usize) -> Result<(), GaveUp> {
        let mut hunt = Hunt::new(self, &[goal], n)?;
        hunt.unrolling.query.solver.limit_effort(Some(EFFORT));
        while hunt.searched <= depth && self.board.is_open(goal) {
            hunt.next_depth(&[goal])?;
        }
        Ok(())
    }
}
