//! `replay`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use throng::report;
use throng::runs::{Ruling, SavedRuns};

use super::Exit;
use super::input::Input;
use super::options::Common;
use super::output::print_result;

#[derive(Args)]
pub struct Replay {
    #[command(flatten)]
    input: Input,
    /// What `--save-run` wrote, or the `--json` output of `search`, `prove` or `simulate`
    run: PathBuf,
}

impl Replay {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let replays = common.with_budget(|budget| {
            let path = self.run.clone();
            let mut saved = budget.load(move || SavedRuns::load(path))?;
            let only = &self.input.properties;
            saved.runs.retain(|run| only.is_empty() || run.property.as_ref().is_some_and(|name| only.contains(name)));
            ensure!(!saved.runs.is_empty(), "{} holds no run for `{}`", self.run.display(), only.join("` or `"));
            Ok(self.input.problem(budget)?.replay(&saved, budget)?)
        })?;
        print_result(&replays, report::replay_text, common)?;
        if replays.runs.iter().any(|run| matches!(run.ruling, Ruling::Refused(_))) {
            return Ok(Exit::Violated);
        }
        Ok(if replays.all_replay() { Exit::Success } else { Exit::Unknown })
    }
}
