//! `export`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use throng::{Budget, Problem, report};

use super::Exit;
use super::files::write_file;
use super::input::Input;
use super::options::Common;
use super::output::{print_text, set_document};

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
    /// The one size that the model has, for TChecker
    Tchecker,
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

impl Export {
    pub fn run(self, common: &Common) -> Result<Exit> {
        self.input.files(None, common.json).output("--output", self.output.as_deref())?;
        let text = common.with_budget(|budget| self.text(budget))?;
        match &self.output {
            Some(path) => {
                write_file(path, &text)?;
                set_document(&serde_json::json!({ "file": path.display().to_string() }))?;
            }
            None => print_text(&text, common.json)?,
        }
        Ok(Exit::Success)
    }

    fn text(&self, budget: &Budget) -> Result<String> {
        Ok(match self.format {
            Format::Horn => self.input.network(budget)?.to_horn(self.k, budget)?,
            _ if self.k.is_some() => bail!("`--k` goes with `--format horn`"),
            Format::Rha => self.input.network(budget)?.to_rha(),
            Format::Tchecker => self.input.network(budget)?.to_tchecker(budget)?,
            Format::Dot => report::dot(&(&self.input.network(budget)?).into()),
            Format::Pnml => match self.input.problem(budget)? {
                Problem::Family(family) => family.to_pnml(budget)?,
                _ => bail!("only a .gram file can be exported as PNML"),
            },
        })
    }
}
