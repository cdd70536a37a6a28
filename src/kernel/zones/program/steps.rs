//! The steps of an instance, as guards and writes.

use itertools::Itertools;

use super::guards::{Conjuncts, Guard};
use crate::kernel::zones::Stop;
use crate::kernel::zones::circuit::{Cell, FALSE, NodeId};
use crate::kernel::zones::dbm::{Clock, ORIGIN};
use crate::kernel::zones::index::Test;
use crate::kernel::zones::layout::{Place, Process, tuples};
use crate::kernel::zones::translate::Translator;
use crate::logic::Rational;
use crate::model::{Transition, Update};

/// Where `condition` holds, `target` gets `value`. Both are read in the state before the step.
#[derive(Clone, Copy)]
pub struct Write {
    pub condition: NodeId,
    pub target: Target,
    pub value: NodeId,
}

/// What a write changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Cell(Cell),
    /// It gets the value plus the old value of `source`.
    Clock {
        clock: Clock,
        source: Clock,
    },
}

impl Target {
    pub fn is_same_place(self, other: Self) -> bool {
        match (self, other) {
            (Self::Clock { clock, .. }, Self::Clock { clock: other, .. }) => clock == other,
            _ => self == other,
        }
    }
}

/// A transition, with a process for each of its movers.
#[derive(Clone, Default)]
pub struct Step {
    pub transition: usize,
    pub movers: Vec<Process>,
    /// The conjuncts of the guard that the index tests.
    pub tests: Vec<Test>,
    pub guard: Guard,
    /// Of two to one place, the later wins.
    pub writes: Vec<Write>,
}

/// One for each transition and each way to pick its movers, but for those that are plainly never enabled.
pub(super) fn steps(translator: &mut Translator) -> Result<Vec<Step>, Stop> {
    let layout = translator.layout;
    let mut steps = Vec::new();
    for (position, transition) in layout.model.transitions.iter().enumerate() {
        let binders = transition.movers.iter().map(|mover| mover.id).collect_vec();
        for movers in tuples(layout.n, binders.len()).filter(|movers| movers.iter().all_unique()) {
            if let Some(step) = translator.with(&binders, &movers, |moving| step(moving, transition))? {
                steps.push(Step { transition: position, movers, ..step });
            }
        }
    }
    Ok(steps)
}

/// `None` if it is plainly never enabled.
fn step(translator: &mut Translator, transition: &Transition) -> Result<Option<Step>, Stop> {
    let guards = translator.nodes(transition.guards.iter().map(|guard| &guard.formula))?;
    let guard = translator.circuit.all(guards);
    if guard == FALSE {
        return Ok(None);
    }
    let Conjuncts { tests, others } = Conjuncts::of(&mut translator.circuit, guard);
    let mut writes = Vec::new();
    for update in &transition.updates {
        for processes in tuples(translator.layout.n, update.binders.len()) {
            translator.with(&update.binders, &processes, |each| add_writes(each, update, &mut writes))?;
        }
    }
    Ok(Some(Step { tests, guard: Guard::new(&mut translator.circuit, others), writes, ..Step::default() }))
}

/// Adds one for each cell that `update` may name, and each case of its value.
fn add_writes(translator: &mut Translator, update: &Update, writes: &mut Vec<Write>) -> Result<(), Stop> {
    let layout = translator.layout;
    let applies = translator.node(&update.condition)?;
    if applies == FALSE {
        return Ok(());
    }
    let unit = layout.unit(&layout.model.variables[update.variable]);
    for (is_named, subscripts) in translator.cells_named(&update.subscripts)? {
        for case in translator.cases(&update.value)? {
            let target = match (layout.place(update.variable, &subscripts), &case.clocks[..]) {
                (Some(Place::Cell(cell)), []) => Target::Cell(cell),
                (Some(Place::Clock(clock)), []) => Target::Clock { clock, source: ORIGIN },
                (Some(Place::Clock(clock)), [(source, factor)]) if *factor == Rational::ONE => {
                    Target::Clock { clock, source: *source }
                }
                (_, [(clock, _), ..]) => return Err(translator.misuse_of(*clock).into()),
                _ => unreachable!("what is written has a place"),
            };
            let condition = translator.circuit.all([applies, is_named, case.condition]);
            writes.push(Write { condition, target, value: translator.in_units(case.rest, unit)? });
        }
    }
    Ok(())
}
