//! The evidence for `violated`. Its fields are private, so only the interpreter can make it.

use super::run::{Replayed, Run};
use super::trace::Trace;
use super::{Arbitrary, Blame, Instance};
use crate::base::budget::{Budget, GaveUp};
use crate::model::Property;

/// A run from an initial state that the interpreter has replayed, and at whose end a property is false.
#[derive(Clone, Debug)]
pub struct Violation {
    trace: Trace,
    broken: Blame,
}

impl Violation {
    pub(super) fn new(trace: Trace, broken: Blame) -> Self {
        Self { trace, broken }
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn into_parts(self) -> (Trace, Blame) {
        (self.trace, self.broken)
    }
}

impl Instance<'_> {
    /// Replays `run` just as it is. `None` if `property` holds at its end.
    pub fn violation_by(&self, run: &Run, property: &Property) -> Result<Option<Violation>, GaveUp> {
        let replayed = self.replay_for(run, property)?;
        Ok(replayed.broken().map(|broken| Violation::new(self.trace(&replayed), broken.clone())))
    }

    /// Replays `run`, which an engine says breaks `property`, and leaves out the moves that it does not need.
    pub fn violation(&self, run: &Run, property: &Property, budget: &Budget) -> Result<Violation, GaveUp> {
        let whole = self.replay_for(run, property)?;
        if whole.broken().is_none() {
            if !self.can_judge(property, &whole) {
                return Err(GaveUp::Undecided);
            }
            return Err(self.does_not_replay(&property.name, "the property holds at its end"));
        }
        let best = self.sliced(whole, property, budget);
        let broken = best.broken().expect("only breaking runs are kept").clone();
        Ok(Violation::new(self.trace(&best), broken))
    }

    /// Whether the interpreter can tell, at the end of a run, all that `property` says of being stuck.
    fn can_judge(&self, property: &Property, replayed: &Replayed) -> bool {
        let Run { moves, arbitrary, .. } = replayed.run();
        let state = &replayed.states()[moves.len()];
        let arbitrary = &Arbitrary::known(arbitrary[arbitrary.len() - 1].clone());
        property.conjuncts.iter().all(|conjunct| self.with_stuck_decided(&conjunct.formula, state, arbitrary).is_some())
    }

    fn replay_for(&self, run: &Run, property: &Property) -> Result<Replayed, GaveUp> {
        let replayed = self.replay(run, Some(property));
        replayed.map_err(|(step, refusal)| self.does_not_replay(&property.name, &format!("at step {step}, {refusal}")))
    }

    /// A fault, unless trajectories are curves: engines then work with an abstraction, or with rounded values.
    pub fn does_not_replay(&self, property: &str, why: &str) -> GaveUp {
        if self.model.is_curved() {
            tracing::debug!("a run against `{property}` is not confirmed: {why}");
            return GaveUp::Spurious;
        }
        GaveUp::Internal(format!("a run against `{property}` does not replay: {why}"))
    }
}
