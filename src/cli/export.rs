//! `export`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::Exit;
use super::options::{Common, Input};
use super::output::{print_result, write_file};

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The model in throng's own language
    Rha,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    input: Input,
    /// What to print
    #[arg(long, value_enum, default_value = "rha")]
    format: Format,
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
            Format::Rha => self.input.network()?.to_rha(),
        };
        match &self.output {
            Some(path) => write_file(path, &text)?,
            None => print_result(&Exported { text }, |exported| exported.text.clone(), common)?,
        }
        Ok(Exit::Success)
    }
}
