//! Leaves out of a run the moves that a violation does not need.

use super::run::{Move, Replayed, Run};
use super::{Arbitrary, Instance, Reading};
use crate::base::budget::Budget;
use crate::model::Property;

impl Instance<'_> {
    /// `best` breaks `property`, and so does the result, which has been replayed too.
    pub(super) fn sliced(&self, mut best: Replayed, property: &Property, budget: &Budget) -> Replayed {
        let still_breaks = |run: Run| self.replay(&run, Some(property)).ok().filter(|run| run.broken().is_some());
        let mut position = best.run().moves.len();
        while position > 0 && budget.check().is_ok() {
            position -= 1;
            let without_move = match self.model.is_curved() {
                true => Some(best.run().without(position)),
                false => self.without_what_follows_from(&best, position, property),
            };
            let candidates = [without_move, best.run().with_delays_joined(position), best.without_cycle_from(position)];
            if let Some(shorter) = candidates.into_iter().flatten().find_map(still_breaks) {
                position = (position + 1).min(shorter.run().moves.len());
                best = shorter;
            }
        }
        best
    }

    /// The run without the move at `position`, nor the later ones that cannot be made then. So a detour goes as a
    /// whole, although none of its steps can go alone. `None` if `property` holds at the end of what is left.
    fn without_what_follows_from(&self, whole: &Replayed, position: usize, property: &Property) -> Option<Run> {
        let run = whole.run();
        let recorded = run.recorded();
        let mut state = whole.states()[position].clone();
        let mut stretch = run.stretch_at(position + 1);
        let mut left_out = vec![position];
        for (k, step) in run.moves.iter().enumerate().skip(position + 1) {
            let before = |reading: &Reading| recorded(stretch, reading);
            let after = |reading: &Reading| recorded(stretch + 1, reading);
            match self.apply(&state, step, &Arbitrary::from(&before), &Arbitrary::from(&after)) {
                Ok(next) => state = next,
                Err(_) => left_out.push(k),
            }
            stretch += usize::from(matches!(step, Move::Fire { .. }));
        }
        self.blame(property, &state, &Arbitrary::from(&|reading| recorded(stretch, reading)))?;
        Some(left_out.into_iter().rev().fold(run.clone(), |shorter, k| shorter.without(k)))
    }
}
