//! Shares the threads among the engines, and each engine's time among the open goals.
//!
//! It is fair queueing: the next turn goes to the engine that has had the least time for its weight, and there to the
//! goal that has had the least. A turn that keeps others waiting is cut off once it has lasted as long as all the
//! earlier turns of its engine, so a hard query costs the others a constant factor at most, and still ends some time.

mod signals;
mod worker;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::Builder;
use std::time::Duration;

use super::{Engine, Task};
use crate::base::budget::GaveUp;
use crate::base::memory;
use crate::base::threads::STACK_BYTES;
use crate::outcome::Board;
use signals::Signals;
use worker::Worker;

type Factory = dyn for<'t> Fn(Task<'t>) -> Box<dyn Engine + 't> + Send + Sync;

/// An engine, with its claim on a thread. It is made when it first gets a turn.
pub struct Stage {
    name: &'static str,
    make: Box<Factory>,
    weight: u32,
    is_in_reserve: bool,
}

impl Stage {
    /// `name` is for the log.
    pub fn new(
        name: &'static str,
        make: impl for<'t> Fn(Task<'t>) -> Box<dyn Engine + 't> + Send + Sync + 'static,
    ) -> Self {
        Self { name, make: Box::new(make), weight: 1, is_in_reserve: false }
    }

    pub fn weighing(self, weight: u32) -> Self {
        Self { weight, ..self }
    }

    /// Marks an engine that may never end. With no time limit, it is stopped a while after all others have ended.
    pub fn in_reserve(self) -> Self {
        Self { is_in_reserve: true, ..self }
    }
}

/// Engines on one thread, each of which takes up a goal when those before it are exhausted on that goal.
pub struct Lane {
    pub stages: Vec<Stage>,
    /// It waits this long, unless some engine is exhausted sooner.
    pub starts_after: Duration,
}

/// Runs `lanes` until `is_enough` says so of the board, every engine is exhausted, or the budget ends.
///
/// The first lane has a thread to itself if there are several, and the others share the rest.
pub fn schedule(task: Task, lanes: &[Lane], is_enough: &(dyn Fn(&Board) -> bool + Sync)) -> Result<(), GaveUp> {
    let threads = task.budget.jobs().min(lanes.len()).min(memory::most_threads(STACK_BYTES)).max(1);
    let thread_of = |lane: usize| if lane == 0 || threads == 1 { 0 } else { 1 + (lane - 1) % (threads - 1) };
    // Whichever thread sees that the work is done cancels this, and so interrupts the others.
    let shared_budget = task.budget.child();
    let signals = Signals::new(&shared_budget, threads);
    let work = |thread: usize| {
        let own = lanes.iter().enumerate().filter(|(lane, _)| thread_of(*lane) == thread).map(|(_, lane)| lane);
        let budget = shared_budget.in_turns();
        let worker = Worker::new(Task { budget: &budget, ..task }, own, &signals);
        let result = catch_unwind(AssertUnwindSafe(|| worker.run(is_enough)));
        let result = result.unwrap_or_else(|_| Err(task.budget.reason_for_crash()));
        if result.is_err() {
            signals.stop();
        }
        result
    };
    let results = std::thread::scope(|scope| {
        let mut others = Vec::new();
        for thread in 1..threads {
            match Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || work(thread)) {
                Ok(other) => others.push(other),
                Err(_) => {
                    signals.stop();
                    return vec![Err(GaveUp::OutOfMemory)];
                }
            }
        }
        let mut results = vec![work(0)];
        results.extend(others.into_iter().map(|other| other.join().expect("a worker catches its panics")));
        results
    });
    let mut errors: Vec<GaveUp> = results.into_iter().filter_map(Result::err).collect();
    if let Some(fault) = errors.iter().position(|error| matches!(error, GaveUp::Internal(_))) {
        return Err(errors.swap_remove(fault));
    }
    if is_enough(task.board) {
        return Ok(());
    }
    task.budget.check()?;
    errors.into_iter().find(|error| *error != GaveUp::Cancelled).map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests;
