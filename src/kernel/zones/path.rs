//! Paths of the zone graph, with all that a run along one has to meet.
//!
//! A search keeps only the number of each successor. The path is found by computing the successors again.

use super::Stop;
use super::conditions::Conditions;
use super::dbm::{Constraint, Reset};
use super::graph::State;
use super::layout::Process;
use super::machine::Reading;
use super::stepper::{Expansion, Stepper};
use super::symmetry::Renaming;
use crate::base::budget::GaveUp;

/// A delay under the conditions of the hop before, and then something that takes no time.
#[derive(Clone, Debug)]
pub struct Hop {
    pub action: Action,
    pub readings: Vec<Reading>,
    pub guard: Vec<Constraint>,
    pub resets: Vec<Reset>,
    /// Of the state that it enters.
    pub conditions: Conditions,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// The run starts with these cells.
    Start(Vec<i32>),
    Fire {
        transition: usize,
        movers: Vec<Process>,
    },
    /// Nothing happens, but the guard holds.
    Observe,
}

/// A path from an initial state. The processes keep their names all along it.
#[derive(Clone, Debug)]
pub struct Path {
    pub hops: Vec<Hop>,
    /// For a response that never comes: the hop from which it is awaited, and how the run goes on.
    pub wait: Option<(usize, End)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The time for the response has passed.
    Overdue,
    /// Time passes for ever.
    Waits,
    /// It is a deadlock.
    Stuck,
    /// The hops from this one on lead back to the same node of the graph.
    Loop { from: usize },
}

/// Follows successors by their numbers, and notes the hops.
pub struct Tracer<'g> {
    pub stepper: Stepper<'g>,
    pub state: State,
    pub hops: Vec<Hop>,
    /// From the names in `state` to those of the start.
    names: Renaming,
}

impl<'g> Tracer<'g> {
    /// Follows `ordinals`, of which the first picks an initial state.
    pub fn along(stepper: Stepper<'g>, ordinals: &[u32]) -> Result<Self, Stop> {
        let names = Renaming::identity(stepper.graph.program.layout.n);
        let mut tracer = Self { stepper, state: State::default(), hops: Vec::new(), names };
        for (position, &ordinal) in ordinals.iter().enumerate() {
            tracer.follow(if position == 0 { Expansion::Start } else { Expansion::Steps }, ordinal)?;
        }
        Ok(tracer)
    }

    pub fn follow(&mut self, expansion: Expansion<'g>, ordinal: u32) -> Result<(), Stop> {
        let mut found = None;
        let mut ordinals = 0..;
        self.stepper.expand(expansion, &mut |stepper: &Stepper| {
            if ordinals.next() == Some(ordinal) {
                let action = match (expansion, stepper.step) {
                    (Expansion::Start, _) => Action::Start(stepper.after.cells.clone()),
                    (_, Some(step)) => Action::Fire { transition: step.transition, movers: step.movers.clone() },
                    (_, None) => Action::Observe,
                };
                found = Some((hop_of(stepper, action), stepper.next.clone(), stepper.renaming.clone()));
            }
            Ok(())
        })?;
        let (hop, state, renaming) = found.ok_or_else(|| GaveUp::Internal("a successor has vanished".to_owned()))?;
        self.push(hop);
        self.names = self.names.after_undoing(&renaming);
        self.state = state;
        self.stepper.leave(&self.state);
        Ok(())
    }

    /// Ends in the part of the zone that `before` of the stepper has come to.
    pub fn observe(mut self) -> Vec<Hop> {
        let hop = hop_of(&self.stepper, Action::Observe);
        self.push(Hop { resets: Vec::new(), conditions: Conditions::default(), ..hop });
        self.hops
    }

    fn push(&mut self, mut hop: Hop) {
        let layout = &self.stepper.graph.program.layout;
        let rename = |id: &mut i64| *id = self.names.id(*id);
        if let Action::Fire { movers, .. } = &mut hop.action {
            movers.iter_mut().for_each(rename);
        }
        for reading in &mut hop.readings {
            reading.subscripts.iter_mut().for_each(rename);
            if layout.model.variables[reading.variable].sort.is_id() {
                rename(&mut reading.value);
            }
        }
        let Conditions { invariant, running, stopped, .. } = &mut hop.conditions;
        let compared =
            hop.guard.iter_mut().chain(invariant).chain(running).flat_map(|it| [&mut it.left, &mut it.right]);
        let set = hop.resets.iter_mut().flat_map(|reset| [&mut reset.clock, &mut reset.source]);
        compared.chain(set).chain(stopped).for_each(|clock| *clock = self.names.clock(layout, *clock));
        self.hops.push(hop);
    }
}

fn hop_of(stepper: &Stepper, action: Action) -> Hop {
    Hop {
        action,
        readings: stepper.before.readings.clone(),
        guard: stepper.before.constraints.clone(),
        resets: stepper.resets.clone(),
        conditions: stepper.conditions.clone(),
    }
}
