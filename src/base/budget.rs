//! How long work may take, how many threads and how much memory it may use, and why it stopped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::error::{CutShort, Error};
use crate::base::memory;
use crate::base::source::InputError;
use crate::base::threads::supervise;

/// Limits on one command. Clones share their deadline and are cancelled together.
#[derive(Clone)]
pub struct Budget {
    deadline: Option<Instant>,
    /// The last is this budget's own; the others belong to the budgets that it was cut from.
    cancelled: Vec<Arc<AtomicBool>>,
    /// When the present turn of an engine ends, if a scheduler has set that.
    turn_ends: Option<Arc<Mutex<Option<Instant>>>>,
    jobs: usize,
    memory: Arc<memory::Limit>,
    progress: Option<Arc<Listener>>,
}

type Listener = dyn Fn(&str) + Send + Sync;

/// Why a question was left open. Each has a stable [`code`](Self::code).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GaveUp {
    /// The deadline passed.
    #[error("the time limit was reached")]
    OutOfTime,
    /// The process holds more memory than the budget allows, or the system has refused it more.
    #[error("the memory limit was reached")]
    OutOfMemory,
    /// The budget was cancelled.
    #[error("interrupted")]
    Cancelled,
    /// The scheduler wants the thread for other work. The engine gets another turn later.
    #[error("the turn is over")]
    Preempted,
    /// One query used up the effort allowed for it, or the solver could not decide it.
    #[error("the solver could not decide a query")]
    Undecided,
    /// A query would not fit in memory.
    #[error("a query grew too large")]
    TooLarge,
    /// The model may have no initial state, and then a proof would be empty.
    #[error("no initial state was found, though there may be one for a larger N")]
    NoStartFound,
    /// Rates depend on the state, and the encoding allows a run that the interpreter could not confirm.
    #[error("the abstraction of the flows allows a run that could not be confirmed")]
    Spurious,
    /// Two parts of the program disagree, or the solver reported a fault. Never a verdict.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Default for Budget {
    /// No deadline, one thread for each core, and most of the memory that the system allows.
    fn default() -> Self {
        Self::for_jobs(std::thread::available_parallelism().map_or(1, usize::from))
    }
}

impl Budget {
    /// The default budget for `jobs` threads. Under `ulimit -v`, their stacks lower its limit on memory.
    pub fn for_jobs(jobs: usize) -> Self {
        let jobs = jobs.max(1);
        let memory = Arc::new(memory::Limit::new(memory::default_limit(jobs)));
        Self { deadline: None, cancelled: vec![Arc::default()], turn_ends: None, jobs, memory, progress: None }
    }

    /// Ends once the whole process holds more than `bytes`. This replaces the earlier limit, even if that was reached.
    pub fn with_memory(mut self, bytes: usize) -> Self {
        self.memory = Arc::new(memory::Limit::new(bytes));
        self
    }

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

    pub(crate) fn memory(&self) -> usize {
        self.memory.bytes
    }

    /// Whether memory is what ended this budget.
    pub(crate) fn ran_out_of_memory(&self) -> bool {
        self.memory.was_reached()
    }

    /// If memory ended this budget, waits until the work that was stopped has freed it for the next budget.
    pub fn recover_memory(&self) {
        if self.ran_out_of_memory() {
            memory::recover();
        }
    }

    pub(crate) fn has_deadline(&self) -> bool {
        self.deadline.is_some()
    }

    /// This budget for the engines of one thread, which work in turns.
    pub(crate) fn in_turns(&self) -> Self {
        Self { turn_ends: Some(Arc::default()), ..self.clone() }
    }

    /// This budget for a short piece of work that would be lost if the end of a turn cut it off.
    pub(crate) fn beyond_turns(&self) -> Self {
        Self { turn_ends: None, ..self.clone() }
    }

    /// Starts a turn, for all clones of a budget from `in_turns`. No work under them may be in progress.
    pub(crate) fn start_turn(&self, ends: Option<Instant>) {
        if let Some(turn_ends) = &self.turn_ends {
            *turn_ends.lock().unwrap_or_else(PoisonError::into_inner) = ends;
        }
    }

    fn is_preempted(&self) -> bool {
        let Some(turn_ends) = &self.turn_ends else { return false };
        turn_ends.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|end| Instant::now() >= end)
    }

    /// Once this fails, it always does, or if it was preempted, until the next turn.
    pub(crate) fn check(&self) -> Result<(), GaveUp> {
        if self.memory.was_reached() {
            return Err(GaveUp::OutOfMemory);
        }
        self.check_clock()?;
        if self.memory.is_reached() { Err(GaveUp::OutOfMemory) } else { Ok(()) }
    }

    /// Like `check`, for the deadline and for cancellation alone.
    pub(crate) fn check_clock(&self) -> Result<(), GaveUp> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(GaveUp::OutOfTime)
        } else if self.cancelled.iter().any(|flag| flag.load(Ordering::Relaxed)) {
            Err(GaveUp::Cancelled)
        } else if self.is_preempted() {
            Err(GaveUp::Preempted)
        } else {
            Ok(())
        }
    }

    /// Why work under this budget panicked. A library that is refused memory can fail anywhere.
    pub(crate) fn reason_for_crash(&self) -> GaveUp {
        self.check().err().unwrap_or_else(|| GaveUp::Internal("a thread crashed".to_owned()))
    }

    /// Runs `read`, which reads and parses input, and gives it up soon after this budget ends.
    pub fn load<R: Send + 'static>(
        &self,
        read: impl FnOnce() -> Result<R, InputError> + Send + 'static,
    ) -> Result<R, Error> {
        match supervise(self, read) {
            Ok(result) => Ok(result?),
            Err(GaveUp::Internal(fault)) => Err(Error::Internal(fault)),
            Err(reason) => Err(Error::Unknown(CutShort { reason, while_loading: true })),
        }
    }
}
