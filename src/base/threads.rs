//! Threads with stacks deep enough for any allowed input, and work that is left behind if it will not stop.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::channel;
use std::thread::Builder;
use std::time::Duration;

use crate::base::budget::{Budget, GaveUp};
use crate::base::memory;

/// Terms are walked recursively, and a long chain of `if`s is as deep as a model has transitions.
pub const STACK_BYTES: usize = 128 << 20;
/// For a thread that hands its work to one with a deep stack, as the main thread does.
pub const SHALLOW_STACK_BYTES: usize = 16 << 20;

/// How long work gets to wind down once its budget has ended.
const GRACE: Duration = Duration::from_millis(300);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

thread_local! {
    static TETHER: RefCell<Option<Arc<Tether>>> = const { RefCell::new(None) };
}

static ABANDONED: AtomicUsize = AtomicUsize::new(0);

/// Whether `supervise` started the present thread.
pub fn is_supervised() -> bool {
    // An allocation can ask while the thread's own variables are being dropped.
    TETHER.try_with(|tether| tether.borrow().is_some()).unwrap_or(false)
}

/// Unwinds the present thread if it has been left behind, which frees its memory.
///
/// Parsers and elaboration have no budget to ask, so making a span or a term calls this.
#[inline]
pub fn stop_if_abandoned() {
    #[cold]
    fn stop_if_this_one() {
        let is_abandoned = |tether: &Arc<Tether>| tether.0.load(Ordering::Relaxed);
        if TETHER.with_borrow(|tether| tether.as_ref().is_some_and(is_abandoned)) && !std::thread::panicking() {
            resume_unwind(Box::new("abandoned"));
        }
    }
    if abandoned() > 0 {
        stop_if_this_one();
    }
}

/// How many threads that `supervise` left behind are still running.
#[inline]
pub fn abandoned() -> usize {
    ABANDONED.load(Ordering::Relaxed)
}

/// Shared by a thread and its supervisor. If the thread is left behind, it counts as abandoned until it ends.
#[derive(Default)]
struct Tether(AtomicBool);

impl Tether {
    fn abandon(&self) {
        self.0.store(true, Ordering::Relaxed);
        ABANDONED.fetch_add(1, Ordering::Relaxed);
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        if *self.0.get_mut() {
            ABANDONED.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

/// Runs `job` on a deep stack of its own, and returns soon after `budget` ends even if `job` does not.
pub fn supervise<R: Send + 'static>(budget: &Budget, job: impl FnOnce() -> R + Send + 'static) -> Result<R, GaveUp> {
    supervise_with_grace(budget, GRACE, job)
}

/// `supervise`, for a job whose result is of no use once `budget` is cancelled, so that nobody waits for it then.
pub fn supervise_until_cancelled<R: Send + 'static>(
    budget: &Budget,
    job: impl FnOnce() -> R + Send + 'static,
) -> Result<R, GaveUp> {
    supervise_with_grace(budget, Duration::ZERO, job)
}

fn supervise_with_grace<R: Send + 'static>(
    budget: &Budget,
    grace_if_cancelled: Duration,
    job: impl FnOnce() -> R + Send + 'static,
) -> Result<R, GaveUp> {
    let (sender, receiver) = channel();
    let tether = Arc::new(Tether::default());
    let held = tether.clone();
    let work = move || {
        TETHER.set(Some(held));
        sender.send(catch_unwind(AssertUnwindSafe(job))).ok();
    };
    let Ok(worker) = Builder::new().stack_size(STACK_BYTES).spawn(work) else {
        memory::note_shortage();
        return Err(budget.check().err().unwrap_or(GaveUp::OutOfMemory));
    };
    let ended = loop {
        let status = budget.check();
        let patience = match status {
            Ok(()) => POLL_INTERVAL,
            Err(GaveUp::Cancelled) => grace_if_cancelled,
            Err(_) => GRACE,
        };
        if let Ok(ended) = receiver.recv_timeout(patience) {
            break ended;
        }
        if let Err(reason) = status {
            tether.abandon();
            return Err(reason);
        }
    };
    // This frees the stack before the caller asks for another.
    worker.join().ok();
    ended.map_err(|_| budget.reason_for_crash())
}

/// Runs `job` where recursion over the largest allowed input cannot overflow the stack.
pub fn on_deep_stack<R: Send>(job: impl FnOnce() -> R + Send) -> R {
    if is_supervised() {
        return job();
    }
    let mut job = Some(job);
    let mut attempt = || {
        std::thread::scope(|scope| {
            let worker = Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || job.take().map(|job| job()));
            worker.ok()?.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    };
    attempt().or_else(|| memory::insist(attempt)).expect("there is memory for a thread")
}
