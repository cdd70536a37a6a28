//! Interrupts Z3 when a budget ends. Z3's own time-outs are polled too rarely to rely on.

use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use z3_sys::{Z3_context, Z3_interrupt};

use crate::base::budget::Budget;

const INTERVAL: Duration = Duration::from_millis(5);

/// A context in which a query is running.
struct Watched {
    context: Z3_context,
    budget: Budget,
}

// Safety: the context is used only for `Z3_interrupt`, which any thread may call, and only while
// its owner is inside `watch`.
unsafe impl Send for Watched {}

static WATCHED: Mutex<Vec<Watched>> = Mutex::new(Vec::new());
static WORK_ARRIVED: Condvar = Condvar::new();

fn watched() -> MutexGuard<'static, Vec<Watched>> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `query`, interrupting `context` for as long as it outlasts `budget`.
pub(super) fn watch<R>(context: Z3_context, budget: &Budget, query: impl FnOnce() -> R) -> R {
    static START: Once = Once::new();
    START.call_once(|| drop(std::thread::spawn(patrol)));
    watched().push(Watched { context, budget: budget.clone() });
    WORK_ARRIVED.notify_one();
    let result = query();
    watched().retain(|entry| entry.context != context);
    result
}

fn patrol() {
    loop {
        let entries =
            WORK_ARRIVED.wait_while(watched(), |entries| entries.is_empty()).unwrap_or_else(PoisonError::into_inner);
        for entry in entries.iter().filter(|entry| entry.budget.check().is_err()) {
            // Safety: the entry is listed, and the lock is held, so its owner is still inside `watch`.
            unsafe { Z3_interrupt(entry.context) };
        }
        drop(entries);
        std::thread::sleep(INTERVAL);
    }
}
