//! The options that commands share.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{ArgAction, Args};
use indicatif::{ProgressBar, ProgressFinish};
use throng::Budget;

use super::output::printable;
use super::signals;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// Shorter jobs show no progress.
const PATIENCE: Duration = Duration::from_millis(700);

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// Give up after this long, and report what was decided [default: 120, for a batch each job]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Give up on what needs more memory, as in 512M or 4G [default: 3/4 of what the system allows]
    #[arg(long, global = true, value_name = "SIZE", value_parser = bytes)]
    memory: Option<usize>,
    /// Log what each engine does and where the time goes; twice, every turn
    #[arg(long, short, global = true, action = ArgAction::Count)]
    pub verbose: u8,
    /// Write each solver query as an SMT-LIB file into this folder, which must be empty or new
    #[arg(long, global = true, value_name = "DIR")]
    pub dump_queries: Option<PathBuf>,
}

/// As a model may write it, with a typeset minus in the exponent too.
fn positive_number(text: &str) -> Option<f64> {
    text.trim().replace(['\u{2013}', '\u{2212}'], "-").parse().ok().filter(|number| *number > 0.0)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = positive_number(text).ok_or("expected a positive number of seconds")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

/// As Slurm reads `--mem`: the units are powers of 1024, and a bare number is in mebibytes.
fn bytes(text: &str) -> Result<usize, &'static str> {
    const EXPECTED: &str = "expected a size, as in 512M or 4G";
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = match text[number.len()..].to_lowercase().as_str() {
        "k" | "kb" | "kib" => 1,
        "" | "m" | "mb" | "mib" => 2,
        "g" | "gb" | "gib" => 3,
        "t" | "tb" | "tib" => 4,
        _ => return Err(EXPECTED),
    };
    Ok((positive_number(number).ok_or(EXPECTED)? * 1024_f64.powi(power)) as usize)
}

impl Common {
    /// Ends at the time-out, if the user gave one.
    pub fn fresh_budget(&self) -> Budget {
        let mut budget = self.jobs.map_or_else(Budget::default, |jobs| Budget::for_jobs(jobs.get()));
        if let Some(bytes) = self.memory {
            budget = budget.with_memory(bytes);
        }
        budget.with_timeout(self.timeout.unwrap_or(Duration::MAX))
    }

    /// Ends on Ctrl-C or SIGTERM, and at the time-out only if the user gave one. Call it once.
    pub fn open_ended_budget(&self) -> Budget {
        let budget = self.fresh_budget();
        let cancelled = budget.clone();
        signals::stop_gracefully(self.json, move || cancelled.cancel());
        budget
    }

    /// Runs `job` within the time limit, and shows its progress on a terminal if it takes a while.
    pub fn with_budget<R>(&self, job: impl FnOnce(&Budget) -> R) -> R {
        let budget = self.open_ended_budget().with_timeout(self.timeout.unwrap_or(DEFAULT_TIMEOUT));
        if !std::io::stderr().is_terminal() || self.verbose > 0 {
            return job(&budget);
        }
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        let started = Instant::now();
        let shown = spinner.clone();
        let result = job(&budget.with_progress(move |status| {
            if started.elapsed() > PATIENCE && !shown.is_finished() {
                shown.set_message(format!("{} s: {}", started.elapsed().as_secs(), printable(status)));
            }
        }));
        spinner.finish_and_clear();
        result
    }
}
