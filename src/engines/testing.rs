//! What the unit tests of the engines share.

use std::sync::Mutex;

use super::vacuity::Seen;
use super::{Invariant, Task};
use crate::base::budget::Budget;
use crate::front::network::Network;
use crate::kernel::System;
use crate::outcome::Board;

/// Runs `test` on the task of proving the properties of the model in `text`.
pub fn with_task<R>(text: &str, budget: &Budget, test: impl FnOnce(Task) -> R) -> R {
    let network = Network::parse(text).unwrap();
    let model = &*network.model;
    test(Task {
        system: &System::new(model, budget).unwrap(),
        goals: &model.properties,
        board: &Board::for_model(model),
        invariant: &Invariant::new(&network),
        seen: &Mutex::new(Seen::new(model)),
        budget,
    })
}
