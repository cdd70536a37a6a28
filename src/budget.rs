//! How long work may take, how many threads it may use, and why it stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::solver::isolated;

/// Terms are walked recursively, and a long chain of `if`s is as deep as a model has transitions.
pub(crate) const STACK_BYTES: usize = 128 << 20;

/// Limits on one command. Clones share their deadline and are cancelled together.
#[derive(Clone)]
pub struct Budget {
    deadline: Option<Instant>,
    /// The last is this budget's own; the others belong to the budgets that it was cut from.
    cancelled: Vec<Arc<AtomicBool>>,
    jobs: usize,
    progress: Option<Arc<Listener>>,
}

type Listener = dyn Fn(&str) + Send + Sync;

/// Why a question was left open.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GaveUp {
    /// The deadline passed.
    #[error("the time limit was reached")]
    OutOfTime,
    /// The budget was cancelled.
    #[error("interrupted")]
    Cancelled,
    /// One query used up the effort allowed for it, or the solver could not decide it.
    #[error("the solver could not decide a query")]
    Undecided,
    /// A query would not fit in memory.
    #[error("a query grew too large")]
    TooLarge,
    /// The model may have no initial state, and then a proof would be empty.
    #[error("no initial state was found, though there may be one for a larger N")]
    NoStartFound,
    /// Two parts of the program disagree, or the solver reported a fault. Never a verdict.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Default for Budget {
    /// No deadline, and one thread for each core.
    fn default() -> Self {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Self { deadline: None, cancelled: vec![Arc::default()], jobs, progress: None }
    }
}

impl Budget {
    /// Ends `limit` from now, or at the present deadline if that is sooner.
    pub fn with_timeout(mut self, limit: Duration) -> Self {
        self.deadline = self.deadline.into_iter().chain(Instant::now().checked_add(limit)).min();
        self
    }

    /// Uses at most `jobs` threads.
    pub fn with_jobs(mut self, jobs: usize) -> Self {
        self.jobs = jobs.max(1);
        self
    }

    /// Tells `listener`, from any thread and perhaps often, what a long job is doing.
    pub fn with_progress(mut self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(listener));
        self
    }

    pub(crate) fn report(&self, status: impl FnOnce() -> String) {
        if let Some(listener) = &self.progress {
            listener(&status());
        }
    }

    /// Stops all work under this budget, from any thread.
    pub fn cancel(&self) {
        self.cancelled[self.cancelled.len() - 1].store(true, Ordering::Relaxed);
    }

    /// A budget that ends with this one, and can be cancelled without it.
    pub(crate) fn child(&self) -> Self {
        let mut child = self.clone();
        child.cancelled.push(Arc::default());
        child
    }

    /// The same budget with only this part of the time that is left.
    pub(crate) fn share(&self, part: f64) -> Self {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        self.clone().with_timeout(left.map_or(Duration::MAX, |left| left.mul_f64(part)))
    }

    pub(crate) fn jobs(&self) -> usize {
        self.jobs
    }

    /// Once this fails, it always does.
    pub(crate) fn check(&self) -> Result<(), GaveUp> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(GaveUp::OutOfTime)
        } else if self.cancelled.iter().any(|flag| flag.load(Ordering::Relaxed)) {
            Err(GaveUp::Cancelled)
        } else {
            Ok(())
        }
    }

    /// Maps `items` on this budget's threads, keeping their order. Items are started in order too.
    pub(crate) fn map<T: Sync, R: Send>(&self, items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let job = |item| if items.len() > 1 { isolated(|| job(item)) } else { job(item) };
        let threads = self.jobs.min(items.len());
        let pool =
            (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build());
        let Some(Ok(pool)) = pool else { return items.iter().map(job).collect() };
        let mut results: Vec<(usize, R)> =
            pool.install(|| items.iter().enumerate().par_bridge().map(|(k, item)| (k, job(item))).collect());
        results.sort_by_key(|(k, _)| *k);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

/// Runs `job` where recursion over the largest allowed input cannot overflow the stack.
pub(crate) fn on_deep_stack<R: Send>(job: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, job);
        worker.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
