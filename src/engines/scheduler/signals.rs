//! What the scheduler's threads tell each other.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::base::budget::Budget;

/// With no time limit, the engines in reserve get this much after the others have ended, and a third of their time.
const LAST_CHANCE: Duration = Duration::from_secs(3);
/// A thread that sleeps looks at the budget this often.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) struct Signals<'b> {
    budget: &'b Budget,
    started: Instant,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// Some engine is exhausted on some goal.
    head_start_is_over: bool,
    /// Threads that have work for an engine that is not in reserve.
    with_main_work: usize,
    /// Threads that have any work.
    with_work: usize,
    /// When the engines in reserve must end, if there is no time limit.
    end: Option<Instant>,
}

impl<'b> Signals<'b> {
    pub fn new(budget: &'b Budget, threads: usize) -> Self {
        let state = State { head_start_is_over: false, with_main_work: threads, with_work: threads, end: None };
        Self { budget, started: Instant::now(), state: Mutex::new(state), changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }

    /// Interrupts every thread.
    pub fn stop(&self) {
        self.change(|_| self.budget.cancel());
    }

    pub fn end_head_start(&self) {
        self.change(|state| state.head_start_is_over = true);
    }

    /// When a lane that waits for `delay` may start. `None` if it may now.
    pub fn start_of(&self, delay: Duration) -> Option<Instant> {
        let start = self.started + delay;
        (!self.state().head_start_is_over && Instant::now() < start).then_some(start)
    }

    pub fn wait_for_start(&self, start: Instant) {
        let is_early = |state: &mut State| !state.head_start_is_over && self.budget.check().is_ok();
        let timeout = start.saturating_duration_since(Instant::now());
        drop(self.changed.wait_timeout_while(self.state(), timeout, is_early));
    }

    /// Each thread calls this once.
    pub fn main_work_is_done(&self) {
        self.change(|state| {
            state.with_main_work -= 1;
            if state.with_main_work == 0 && !self.budget.has_deadline() {
                state.end = Some(Instant::now() + LAST_CHANCE + self.started.elapsed() / 3);
            }
        });
    }

    pub fn end(&self) -> Option<Instant> {
        self.state().end
    }

    /// Waits for the other threads. One of them may be in a turn that began before the end was set, so it is stopped.
    pub fn all_work_is_done(&self) {
        self.change(|state| state.with_work -= 1);
        let mut state = self.state();
        while state.with_work > 0 && self.budget.check().is_ok() {
            if state.end.is_some_and(|end| Instant::now() >= end) {
                self.budget.cancel();
            }
            state = self.changed.wait_timeout(state, POLL_INTERVAL).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}
