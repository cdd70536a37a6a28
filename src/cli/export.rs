//! `export`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use throng::report;

use super::Exit;
use super::options::{Common, Input};
use super::output::{print_result, write_file};

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The model in throng's own language
    Rha,
    /// The automata, for Graphviz
    Dot,
    /// The folded Petri nets of a .gram file
    Pnml,
    /// Horn clauses for a relational invariant, in the form of CHC-COMP
    Horn,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    input: Input,
    /// What to print
    #[arg(long, value_enum, default_value = "rha")]
    format: Format,
    /// For Horn clauses: how many processes a relation speaks of [default: as many as a property does]
    #[arg(long, value_name = "K")]
    k: Option<usize>,
    /// Write to this file instead
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(serde::Serialize)]
struct Exported {
    text: String,
}

impl Export {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let text = match self.format {
            Format::Horn => common.with_budget(|budget| self.input.network()?.to_horn(self.k, budget))?,
            _ if self.k.is_some() => bail!("`--k` goes with `--format horn`"),
            Format::Rha => self.input.network()?.to_rha(),
            Format::Dot => report::dot(&(&self.input.network()?).into()),
            Format::Pnml if !self.input.is_grammar() => bail!("only a .gram file can be exported as PNML"),
            Format::Pnml => common.with_budget(|budget| self.input.family()?.to_pnml(budget))?,
        };
        match &self.output {
            Some(path) => write_file(path, &text)?,
            None => print_result(&Exported { text }, |exported| exported.text.clone(), common)?,
        }
        Ok(Exit::Success)
    }
}
