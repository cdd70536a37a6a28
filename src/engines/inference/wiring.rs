//! What no step changes of the processes, such as which of them a channel joins.
//!
//! A cube may need its processes wired up in one way, and random initial states seldom are. So samples are seeded with
//! the wiring of the cubes that come up, and a guess about several processes keeps their wiring.

use crate::logic::cube::{Cube, slots_of};
use crate::logic::{Op, Term};
use crate::model::{Model, Role};

pub struct Wiring {
    /// For each variable.
    is_fixed: Vec<bool>,
}

impl Wiring {
    pub fn of(model: &Model) -> Self {
        let mut is_fixed: Vec<bool> =
            model.variables.iter().map(|it| !it.continuous && it.role != Role::Input).collect();
        for update in model.transitions.iter().flat_map(|transition| &transition.updates) {
            is_fixed[update.variable] = false;
        }
        // The samples have each split of the processes among the kinds anyway.
        for last in model.kinds.all.iter().filter_map(|kind| kind.last.as_symbol()) {
            is_fixed[last.id as usize] = false;
        }
        Self { is_fixed }
    }

    /// Whether `cube` has none of the `slots`, given as bits, point at one of its other slots.
    pub fn is_closed(&self, cube: &Cube, slots: u32) -> bool {
        let leads_out = |literal: &Term| match (literal.op(), literal.args()) {
            (Op::Eq, [pointer, target]) if matches!(target.op(), Op::Slot(_)) => {
                slots_of(pointer) & !slots == 0 && slots_of(target) & slots == 0
            }
            _ => false,
        };
        !cube.literals.iter().any(|literal| leads_out(literal) && self.includes(literal))
    }

    /// Whether `literal` is about pointers of processes that no step changes.
    pub fn includes(&self, literal: &Term) -> bool {
        let is_other_read =
            |part: &Term| part.as_symbol().is_some_and(|read| !part.sort().is_id() || !self.is_fixed[read.id as usize]);
        literal.has_read() && literal.has_named() && !literal.contains(is_other_read)
    }
}
