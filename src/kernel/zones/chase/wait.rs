//! What is waited for, and how a run can end while it is.

use crate::kernel::zones::conditions::Conditions;
use crate::kernel::zones::dbm::{Constraint, ORIGIN, bound};
use crate::kernel::zones::graph::Graph;
use crate::kernel::zones::layout::Process;
use crate::kernel::zones::path::End;
use crate::kernel::zones::stepper::{Confinement, Expansion, Stepper};
use crate::kernel::zones::symmetry::Symmetry;
use crate::kernel::zones::{Stop, Unfit};

/// A response, for one choice of its processes. The formulas are given by their positions in the program.
#[derive(Clone)]
pub struct Wait {
    /// `None` if it is awaited from the start.
    pub premise: Option<usize>,
    /// That the response does not hold.
    pub silence: usize,
    pub processes: Vec<Process>,
    pub runs: Runs,
}

/// The runs without a response that break the claim.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runs {
    /// Those in which more than this passes.
    Longer(i32),
    /// All that have endlessly many steps, end in an endless delay, or end in a deadlock.
    Maximal,
    /// The same without deadlocks. They include those in which time grows without bound.
    Endless,
    /// Just those in which it does: the timer reaches this and is reset, again and again.
    Ticking(i32),
}

impl Wait {
    /// Keeps `stepper` to the states in which the response is false, with a timer if the runs need one.
    pub(super) fn confine<'g>(&self, stepper: &mut Stepper<'g>, symmetry: &'g Symmetry) {
        let timer = match self.runs {
            Runs::Longer(time) | Runs::Ticking(time) => Some(time.max(0)),
            Runs::Maximal | Runs::Endless => None,
        };
        stepper.symmetry = symmetry;
        stepper.confinement = Confinement { formula: Some(stepper.graph.program.formulas[self.silence].node), timer };
    }

    /// How the first states of the wait are found.
    pub(super) fn seeding<'g>(&self, graph: &'g Graph) -> Expansion<'g> {
        self.premise.map_or(Expansion::Start, |premise| Expansion::Where(&graph.program.formulas[premise].guard))
    }

    /// How the later ones are: by steps, and perhaps by ticks.
    pub(super) fn expansions(&self) -> Vec<Expansion<'static>> {
        match self.runs {
            Runs::Ticking(time) => vec![Expansion::Steps, Expansion::Tick(time)],
            _ => vec![Expansion::Steps],
        }
    }

    /// How a run can end in the state that is left, if it can. `before` of the stepper then says where.
    pub(super) fn ending(&self, stepper: &mut Stepper) -> Result<Option<End>, Stop> {
        if let Runs::Longer(time) = self.runs {
            return Ok(is_overdue(stepper, time)?.then_some(End::Overdue));
        }
        let program = &stepper.graph.program;
        let silence = stepper.confinement.formula;
        let mut here = Conditions::default();
        here.read(program, &mut stepper.before, silence)?;
        if !here.stopped.is_empty() {
            return Err(Unfit::Stopwatch.into());
        }
        if here.allow_endless_delay() && stepper.before.narrow(&here.running) {
            return Ok(Some(End::Waits));
        }
        let is_stuck = self.runs == Runs::Maximal && stepper.meets(&program.deadlock, silence)?;
        Ok(is_stuck.then_some(End::Stuck))
    }
}

/// Whether the timer can pass `time` in the state that is left. The stepper gets that state's conditions.
fn is_overdue(stepper: &mut Stepper, time: i32) -> Result<bool, Stop> {
    let graph = stepper.graph;
    stepper.conditions.read(&graph.program, &mut stepper.before, None)?;
    if stepper.before.narrow(&[is_past(graph, time)]) {
        return Ok(true);
    }
    // A response that comes just after the bound is late too, so it is enough that time can pass from there.
    let Some(mut limits) = stepper.conditions.to_wait_a_little() else { return Ok(false) };
    limits.push(Constraint { left: ORIGIN, right: graph.timer(), bound: bound(-time, true) });
    Ok(stepper.before.narrow(&limits))
}

/// That the timer is beyond `time`.
pub(super) fn is_past(graph: &Graph, time: i32) -> Constraint {
    Constraint { left: ORIGIN, right: graph.timer(), bound: bound(-time, false) }
}
