//! The numbers for a plan. With its locations known, that is most often a linear program.

use itertools::Itertools;

use super::encoding::{Encoding, Jump, Taken, View};
use super::planner::Plan;
use super::timeline::{Firing, Segment, Timeline};
use crate::base::budget::{Budget, GaveUp};
use crate::engines::bmc::simple::{Preference, prefer_simple};
use crate::engines::components::Components;
use crate::interpreter::Run;
use crate::kernel::semantics::Choice;
use crate::kernel::{Processes, Query};
use crate::logic::Term;
use crate::model::Property;

const EFFORT: u32 = 20_000_000;
/// Longer runs are not worth the queries that make their times round.
const MAX_ROUNDED: usize = 24;

/// A solver whose model times a plan.
pub struct Timing<'s> {
    encoding: Encoding<'s>,
    query: Query<'s>,
    firings: Vec<Firing<Term>>,
}

impl<'s> Timing<'s> {
    /// `None` if no run of `view` follows `plan` and breaks `claim`.
    pub fn solve(
        view: View<'s>,
        components: &Components,
        plan: &Plan,
        claim: &Term,
        budget: &Budget,
    ) -> Result<Option<Self>, GaveUp> {
        let semantics = view.semantics;
        let mut encoding = Encoding::new(view, &plan.start);
        let mut firings = Vec::new();
        for planned in &plan.steps {
            let step = &semantics.transitions[planned.transition];
            let jump = Jump::of(semantics, &Choice::new(semantics, vec![step.clone()]), components.footprint(step));
            let Taken { time, frame } = encoding.take(&encoding.view.shown_jump(&jump), &planned.inputs);
            firings.push(Firing { time, transition: planned.transition, frame });
        }
        encoding.end_against(claim);

        let mut query = Query::empty(semantics, Processes::Exactly(1), budget);
        query.solver.limit_effort(Some(EFFORT));
        query.assert(&Term::all(encoding.facts.drain(..)))?;
        Ok(query.is_sat(&[])?.then_some(Self { encoding, query, firings }))
    }

    /// `None` if the interpreter refuses it, as it may where the solver's delays allow more than the flows do.
    pub fn run(mut self, property: &Property) -> Result<Option<Run>, GaveUp> {
        if self.firings.len() <= MAX_ROUNDED {
            let times = self.encoding.waits.iter().map(|wait| wait.until.clone()).unique();
            prefer_simple(&mut self.query, Vec::new(), &times.map(|time| (time, Preference::Round)).collect_vec())?;
        }
        let model = &mut self.query.solver.model();
        let mut timeline = Timeline::default();
        for &Firing { ref time, transition, frame } in &self.firings {
            timeline.firings.push(Firing { time: model.value(time), transition, frame });
        }
        for wait in &self.encoding.waits {
            let from = model.value(&wait.from);
            let until = model.value(&wait.until);
            if from < until {
                let gains = wait.gains.iter().map(|gain| (gain.variable, model.value(&gain.value))).collect();
                timeline.segments.push(Segment { from, until, gains });
            }
        }
        Ok(timeline.run(self.encoding.view.semantics, &self.query.solver, property))
    }
}
