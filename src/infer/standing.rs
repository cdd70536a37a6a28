//! What inference and the search for bugs have each established of the open properties.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::board::Board;

#[derive(Default)]
struct Known {
    inferred: FxHashMap<usize, Vec<String>>,
    searched: Option<String>,
}

/// Either thread may be the last to learn something, so each puts both parts on the board.
pub struct Standing<'b> {
    board: &'b Board,
    known: Mutex<Known>,
}

impl<'b> Standing<'b> {
    pub fn new(board: &'b Board) -> Self {
        Self { board, known: Mutex::default() }
    }

    pub fn after_inference(&self, of_goal: &dyn Fn(usize) -> Vec<String>) {
        self.update(|known| known.inferred = self.board.open().into_iter().map(|goal| (goal, of_goal(goal))).collect());
    }

    pub fn after_search(&self, bounds: Option<String>) {
        self.update(|known| known.searched = bounds);
    }

    fn update(&self, change: impl FnOnce(&mut Known)) {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut known);
        for goal in self.board.open() {
            self.board
                .establish(goal, known.inferred.get(&goal).into_iter().flatten().chain(&known.searched).join("; "));
        }
    }
}
