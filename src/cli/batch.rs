//! `batch`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use throng::batch::{BatchOptions, Shard};
use throng::{CheckEngine, report};

use super::Exit;
use super::options::Common;
use super::output::{print_result, progress_bar, write_file};

#[derive(Args)]
pub struct Batch {
    /// The batch file, in TOML
    config: PathBuf,
    /// Use this engine for every `check` job
    #[arg(long, value_enum)]
    engine: Option<CheckEngine>,
    /// Run only the K-th of M parts: jobs K, K + M, K + 2M and so on
    #[arg(long, value_name = "K/M")]
    shard: Option<Shard>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a page with the verdicts, the automata and the counterexamples
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Batch {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let budget = common.open_ended_budget();
        let batch = self.shard.into_iter().fold(throng::batch::Batch::load(&self.config)?, throng::batch::Batch::shard);
        let bar = progress_bar(batch.job_count(), "jobs");
        let options = BatchOptions { engine: self.engine, outlines: self.html.is_some() };
        let results = batch.run(&options, &budget, |_| bar.inc(1));
        bar.finish_and_clear();
        print_result(&results, report::batch_text, common)?;
        if let Some(path) = &self.junit {
            write_file(path, &report::junit(&results))?;
        }
        if let Some(path) = &self.html {
            write_file(path, &report::batch_html(&self.config.display().to_string(), &results))?;
        }
        Ok(if results.as_expected() { Exit::Success } else { Exit::Violated })
    }
}
