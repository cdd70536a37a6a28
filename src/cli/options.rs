//! The options that commands share.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish};
use throng::counting::Family;
use throng::{Budget, Changes, InputError, Network, Source};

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
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0).ok_or("expected a positive number of seconds")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

impl Common {
    /// Ends at the time-out, if the user gave one.
    pub fn fresh_budget(&self) -> Budget {
        let budget = Budget::default().with_timeout(self.timeout.unwrap_or(Duration::MAX));
        self.jobs.map_or(budget.clone(), |jobs| budget.with_jobs(jobs.get()))
    }

    /// Ends on Ctrl-C, and at the time-out only if the user gave one. Call it once.
    pub fn open_ended_budget(&self) -> Budget {
        let budget = self.fresh_budget();
        let cancelled = budget.clone();
        // Without a handler Ctrl-C still ends the program, only with no report.
        ctrlc::set_handler(move || cancelled.cancel()).ok();
        budget
    }

    /// Runs `job` within the time limit, and shows its progress on a terminal if it takes a while.
    pub fn with_budget<R>(&self, job: impl FnOnce(&Budget) -> R) -> R {
        let budget = self.open_ended_budget().with_timeout(self.timeout.unwrap_or(DEFAULT_TIMEOUT));
        if !std::io::stderr().is_terminal() {
            return job(&budget);
        }
        let (spinner, started) = (ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear), Instant::now());
        let shown = spinner.clone();
        let result = job(&budget.with_progress(move |status| {
            if started.elapsed() > PATIENCE && !shown.is_finished() {
                shown.set_message(format!("{} s: {status}", started.elapsed().as_secs()));
            }
        }));
        spinner.finish_and_clear();
        result
    }
}

#[derive(Args)]
pub struct Input {
    /// The model: .rha, .xml (Passel or UPPAAL), .xta, .cub or .gram
    pub model: PathBuf,
    /// Give a parameter, or N, a value
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    values: Vec<(String, String)>,
    /// Look only at this property; may be repeated
    #[arg(long = "property", value_name = "NAME")]
    pub properties: Vec<String>,
    /// Take the properties from this file instead of the model, or add its lemmas; may be repeated
    #[arg(long, value_name = "FILE")]
    queries: Vec<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl Input {
    pub fn source(&self) -> Result<Arc<Source>, InputError> {
        Source::read(&self.model)
    }

    pub fn changes(&self) -> Result<Changes, InputError> {
        let queries = self.queries.iter().map(|path| Source::read(path)).collect::<Result<_, _>>()?;
        Ok(Changes { queries, values: self.values.clone(), only: self.properties.clone(), ..Changes::default() })
    }

    pub fn is_grammar(&self) -> bool {
        Family::is_named_by(&self.model)
    }

    pub fn family(&self) -> Result<Family, InputError> {
        Family::from_source(&self.source()?, &self.changes()?)
    }

    pub fn network(&self) -> Result<Network, InputError> {
        Network::from_source(&self.source()?, &self.changes()?)
    }
}
