//! `synth`.

use anyhow::Result;
use clap::Args;
use throng::report;
use throng::synth::synth;

use super::Exit;
use super::input::Input;
use super::options::Common;
use super::output::print_result;

#[derive(Args)]
pub struct Synth {
    #[command(flatten)]
    input: Input,
    /// The parameters to free of their values
    #[arg(long = "for", value_name = "P[,Q...]", value_delimiter = ',', required = true)]
    parameters: Vec<String>,
}

impl Synth {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let synthesis = common.with_budget(|budget| synth(&self.input.network(budget)?, &self.parameters, budget))?;
        print_result(&synthesis, report::synthesis_text, common)?;
        Ok(synthesis.verdict.into())
    }
}
