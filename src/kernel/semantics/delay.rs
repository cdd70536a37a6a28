//! The time step, with no quantifier over time.
//!
//! Rates lie in intervals, so whatever a trajectory reaches, a straight line reaches too (Alur et al., "The Algorithmic
//! Analysis of Hybrid Systems", 1995). A delay is such a line: a duration, and a gain for each continuous cell. Convex
//! invariants hold along it if they hold at its ends, which are legal states. `watched` deals with the rest.
//!
//! The same holds of any convex set of rates that a delay cannot change: the mean rate lies in it. Where rates depend on
//! the state, `curves` says what is known instead.

use super::flows::{cell_value, obeys, obeys_flows, uniform_rate};
use super::watched::{Watched, watched_conditions};
use super::{Choice, Semantics, Step, StepKind};
use crate::logic::{Rational, Sort, Term};
use crate::model::{CELL, Rate, Update, Variable};

/// How many delays in a row a search allows, where one may not be enough.
const PIECES: usize = 3;

impl Semantics<'_> {
    pub(super) fn add_delays(&mut self) {
        if !self.model.is_timed() {
            return;
        }
        let watched = watched_conditions(self.model);
        let one_is_enough = watched.iter().all(|watched| watched.forbids_crossing(self.model));
        let pieces = if one_is_enough || self.model.is_curved() { 1 } else { PIECES };
        for piece in 0..pieces {
            let delay = self.delay(&"'".repeat(piece), &watched);
            self.delays.push(delay);
        }
    }

    /// `suffix` tells its inputs from those of the other pieces.
    fn delay(&mut self, suffix: &str, watched: &[Watched]) -> Step {
        let model = self.model;
        let duration = self.new_input(format!("delay{suffix}"), Sort::Real, 0).read([]);
        let mut guards = vec![Term::int(0).at_most(&duration)];
        let mut gains = Vec::new();
        for variable in model.variables.iter().filter(|variable| variable.continuous) {
            let gain = match uniform_rate(model, variable).as_ref().and_then(Rate::fixed) {
                Some(rate) => duration.times(rate),
                None => {
                    let name = format!("change of {}{suffix}", variable.name);
                    let gain = self.new_input(name, Sort::Real, variable.rank).read(variable.any_cell());
                    guards.push(obeys_flows(model, variable, &gain, &duration));
                    gain
                }
            };
            gains.push((variable, gain));
        }

        let curve = model.is_curved().then(|| self.new_curve(&duration));
        let gain_of = |cell: &Term| {
            let gain = gains.iter().find(|(variable, _)| model.moving(cell).is_some_and(|it| it.id == variable.id));
            gain.map_or(Term::int(0), |(_, gain)| cell_value(cell, gain))
        };
        // Each flow, integrated over the delay.
        for flow in &model.flows {
            let integral = match &curve {
                Some(curve) => curve.integral(model, &flow.offset).expect("what a flow reads has an integral"),
                None => flow.offset.multiplied_by(&duration),
            };
            // Along curves the derivatives say nearly as much as a product would, at far less cost.
            if curve.is_none() || !integral.has_product() {
                guards.push(duration.at_most(&Term::int(0)).or(&obeys(flow, gain_of, &integral)));
            }
        }

        let part_of_the_way = |share: &Rational| Step {
            kind: StepKind::Delay { duration: duration.clone() },
            movers: Vec::new(),
            guard: Term::truth(true),
            updates: gains.iter().map(|(variable, gain)| increase(variable, &gain.times(share))).collect(),
        };
        let whole = part_of_the_way(&Rational::ONE);
        if curve.is_none() {
            let middle = Choice::new(self, vec![part_of_the_way(&(&Rational::ONE / &2.into()))]);
            let end = Choice::new(self, vec![whole.clone()]);
            guards.extend(watched.iter().map(|watched| watched.lasts(model, &middle, &end, &duration)));
        }
        self.curve = curve;
        Step { guard: Term::all(guards), ..whole }
    }
}

/// Adds `gain` to every cell of `variable`.
pub(super) fn increase(variable: &Variable, gain: &Term) -> Update {
    Update {
        variable: variable.id,
        binders: CELL[..variable.rank].to_vec(),
        condition: Term::truth(true),
        subscripts: variable.any_cell(),
        value: variable.read(variable.any_cell()).plus(gain),
    }
}
