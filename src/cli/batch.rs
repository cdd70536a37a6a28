//! `batch`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use throng::batch::{BatchOptions, Shard};
use throng::{CheckEngine, report};

use super::Exit;
use super::files::{Files, write_file};
use super::options::Common;
use super::output::{print_result, progress_bar};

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
    /// Fail each job that has a warning
    #[arg(long)]
    deny_warnings: bool,
}

impl Batch {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let budget = common.open_ended_budget();
        let config = self.config.clone();
        let mut batch = budget.load(move || throng::batch::Batch::load(config))?;
        // The files of the other shards are inputs too.
        let mut files = Files::new(common.json);
        files.input("the batch file", &self.config);
        for path in batch.files() {
            files.input("an input of a job", path);
        }
        files.output("--junit", self.junit.as_deref())?;
        files.output("--html", self.html.as_deref())?;
        if let Some(shard) = self.shard {
            batch = batch.shard(shard);
        }
        let bar = progress_bar(batch.job_count(), "jobs");
        let options =
            BatchOptions { engine: self.engine, outlines: self.html.is_some(), deny_warnings: self.deny_warnings };
        let results = batch.run(&options, &budget, |_| bar.inc(1));
        bar.finish_and_clear();
        // One output that fails does not keep the others from being written.
        let title = self.config.display().to_string();
        let printed = print_result(&results, report::batch_text, common);
        let junit = self.junit.map_or(Ok(()), |path| write_file(&path, report::junit(&results)));
        let html = self.html.map_or(Ok(()), |path| write_file(&path, report::batch_html(&title, &results)));
        printed.and(junit).and(html)?;
        Ok(if results.as_expected() { Exit::Success } else { Exit::Violated })
    }
}
