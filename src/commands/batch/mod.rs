//! Many models, property lists and variants, in parallel and against expected verdicts.
//!
//! ```
//! use throng::Budget;
//! use throng::batch::{Batch, BatchOptions};
//!
//! let batch = Batch::load("case-studies/published.toml")?;
//! let results = batch.run(&BatchOptions::default(), &Budget::default(), |_| {});
//! assert!(results.as_expected());
//! # Ok::<(), throng::InputError>(())
//! ```

mod config;
mod job;
mod read;
mod results;

use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::base::budget::Budget;
use crate::base::source::{InputError, Source};
use crate::kernel::CheckEngine;
use job::{Files, Job};
pub use results::{BatchResults, Expectation, JobResult, Mismatch, Status};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// The jobs of a batch file.
#[derive(Debug)]
pub struct Batch {
    jobs: Vec<Job>,
}

/// How a batch is run.
#[derive(Clone, Copy, Debug, Default)]
pub struct BatchOptions {
    /// The engine of every `check` job, whatever the file says.
    pub engine: Option<CheckEngine>,
    /// Keep what `report::batch_html` needs for its pictures.
    pub outlines: bool,
    /// A job with a warning fails.
    pub deny_warnings: bool,
}

/// The K-th of M parts of a batch, written `K/M`: jobs K, K + M, K + 2M and so on.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    part: usize,
    parts: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split('/').map(|number| number.trim().parse().ok()).collect_tuple();
        match numbers {
            Some((Some(part), Some(parts))) if (1..=parts).contains(&part) => Ok(Self { part, parts }),
            _ => Err("expected K/M with K from 1 to M, as in 2/8"),
        }
    }
}

impl Batch {
    /// Reads a batch file. The models are not read until it runs.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::from_source(&Source::read(path.as_ref())?)
    }

    /// Parses a batch file. Its paths are relative to the folder in the name of `source`.
    pub fn from_source(source: &Arc<Source>) -> Result<Self, InputError> {
        Ok(Self { jobs: read::jobs(source)? })
    }

    /// Keeps only the jobs of `shard`.
    pub fn shard(self, shard: Shard) -> Self {
        Self { jobs: self.jobs.into_iter().skip(shard.part - 1).step_by(shard.parts).collect() }
    }

    /// The files that the jobs read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.jobs.iter().flat_map(Job::files).unique()
    }

    /// The number of jobs.
    pub fn job_count(&self) -> usize {
        self.jobs.len()
    }

    /// Runs each job on one thread of `budget`, and tells `on_result` of each as it ends.
    ///
    /// When the budget ends, the results hold all that was decided until then. Its limit on memory ends only the job
    /// that reaches it.
    pub fn run(&self, options: &BatchOptions, budget: &Budget, on_result: impl Fn(&JobResult) + Sync) -> BatchResults {
        let started = Instant::now();
        let files: Arc<Files> = Arc::new(self.files().map(|path| (path.to_owned(), OnceLock::new())).collect());
        let turn = RwLock::new(());
        let has_company = budget.jobs() > 1 && self.jobs.len() > 1;
        let with_fresh_memory = || budget.clone().with_memory(budget.memory());
        let jobs = budget.map_shallow(&self.jobs, |job| {
            let shared_turn = turn.read().unwrap_or_else(PoisonError::into_inner);
            let own = with_fresh_memory();
            let mut result = job.run(&files, options, &own);
            drop(shared_turn);
            if own.ran_out_of_memory() {
                // Memory is measured for the whole process, so any running job may be to blame. Alone, it shows.
                let _sole_turn = turn.write().unwrap_or_else(PoisonError::into_inner);
                own.recover_memory();
                if has_company && result.is_open() && budget.check_clock().is_ok() {
                    let alone = with_fresh_memory();
                    result = job.run(&files, options, &alone);
                    alone.recover_memory();
                }
            }
            on_result(&result);
            result
        });
        BatchResults { jobs, seconds: started.elapsed().as_secs_f64() }
    }
}
