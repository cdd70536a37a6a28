//! `simulate`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use throng::report;
use throng::runs::{Ending, SavedRuns, SimulateOptions, simulate};

use super::Exit;
use super::files::save_runs;
use super::input::Input;
use super::options::Common;
use super::output::print_result;

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    input: Input,
    /// The number of processes, of all kinds together [default: 3, or 2 of each of several kinds, or the nearest allowed]
    #[arg(long)]
    n: Option<usize>,
    /// The most discrete steps
    #[arg(long, default_value_t = 20)]
    steps: usize,
    /// The same seed gives the same run
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Save the run, for `replay`
    #[arg(long, value_name = "FILE")]
    save_run: Option<PathBuf>,
}

impl Simulate {
    pub fn run(self, common: &Common) -> Result<Exit> {
        self.input.files(None, common.json).output("--save-run", self.save_run.as_deref())?;
        let simulation = common.with_budget(|budget| {
            let network = self.input.network(budget)?;
            let n = self.n.unwrap_or_else(|| SimulateOptions::usual_size(&network));
            simulate(&network, &SimulateOptions { n, steps: self.steps, seed: self.seed }, budget)
        })?;
        print_result(&simulation, report::simulation_text, common)?;
        if let Some(path) = &self.save_run {
            save_runs(path, &SavedRuns::from(&simulation))?;
        }
        Ok(match simulation.ending {
            Ending::Violation => Exit::Violated,
            Ending::CutShort => Exit::Unknown,
            Ending::Complete | Ending::Stuck | Ending::LongNumbers => Exit::Success,
        })
    }
}
