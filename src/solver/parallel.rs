//! Jobs side by side, each with solvers of its own.

use rayon::prelude::*;

use super::isolated;
use crate::base::budget::Budget;
use crate::base::memory;
use crate::base::threads::{SHALLOW_STACK_BYTES, STACK_BYTES};

impl Budget {
    /// Maps `items` on this budget's threads, keeping their order. Items are started in order too.
    pub(crate) fn map<T: Sync, R: Send>(&self, items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.map_with_stacks(STACK_BYTES, items, job)
    }

    /// Like `map`, for a `job` that leaves its deep recursion to other threads.
    pub(crate) fn map_shallow<T: Sync, R: Send>(&self, items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.map_with_stacks(SHALLOW_STACK_BYTES, items, job)
    }

    fn map_with_stacks<T: Sync, R: Send>(&self, bytes: usize, items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let job = |item| if items.len() > 1 { isolated(|| job(item)) } else { job(item) };
        // Each job may start an engine, which has a stack of its own.
        let threads = self.jobs().min(items.len()).min(memory::most_threads(bytes + STACK_BYTES));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(bytes);
        // If the system refuses the threads, the work is done on this one.
        let pool = if threads > 1 { pool.build().ok() } else { None };
        let Some(pool) = pool else { return items.iter().map(job).collect() };
        let mut results: Vec<(usize, R)> =
            pool.install(|| items.iter().enumerate().par_bridge().map(|(k, item)| (k, job(item))).collect());
        results.sort_by_key(|(k, _)| *k);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
