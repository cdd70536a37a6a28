//! `mutate`.

use anyhow::Result;
use clap::Args;
use throng::limits::MAX_PROCESSES;
use throng::mutate::{Fate, MutateOptions, mutate};
use throng::report;

use super::Exit;
use super::input::Input;
use super::options::Common;
use super::output::print_result;

#[derive(Args)]
pub struct Mutate {
    #[command(flatten)]
    input: Input,
    /// Infer lemmas for the model and for each variant
    #[arg(long)]
    prove: bool,
    /// The most processes in a run that catches a variant [default: 2, or the least N that the model allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_PROCESSES as u64))]
    max_n: Option<u64>,
    /// The most discrete steps in such a run [default: 8]
    #[arg(long, value_name = "STEPS")]
    depth: Option<usize>,
}

impl Mutate {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let options = MutateOptions { prove: self.prove, max_n: self.max_n.map(|n| n as usize), depth: self.depth };
        let mutants = common.with_budget(|budget| mutate(&self.input.network(budget)?, &options, budget))?;
        print_result(&mutants, report::mutants_text, common)?;
        let is_open = mutants.variants.iter().any(|variant| matches!(variant.fate, Fate::Unknown { .. }));
        Ok(if is_open { Exit::Unknown } else { Exit::Success })
    }
}
