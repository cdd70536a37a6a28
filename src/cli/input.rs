//! The model that a command reads, and the options that change it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use throng::{Budget, Changes, Error, InputError, Network, Problem, Source};

use super::files::Files;

/// The endings of the models that can be read.
pub const FORMATS: [&str; 6] = ["rha", "xml", "xta", "cub", "qrz", "gram"];

#[derive(Args, Clone)]
pub struct Input {
    /// The model: .rha, .xml (Passel, SpaceEx or UPPAAL), .xta, .cub, .qrz or .gram; or - for standard input
    model: PathBuf,
    /// Read the model as if its name had this ending [default for standard input: rha]
    #[arg(long, value_name = "ENDING", value_parser = FORMATS)]
    input_format: Option<String>,
    /// Give a parameter, or N, a value
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    values: Vec<(String, String)>,
    /// Take an UPPAAL file to stand for every number of processes, not for the system as written
    #[arg(long)]
    every_n: bool,
    /// Look only at this property; may be repeated
    #[arg(long = "property", value_name = "NAME")]
    pub properties: Vec<String>,
    /// Take the properties from this file instead of the model, or add its lemmas; may be repeated
    #[arg(long, value_name = "FILE")]
    pub queries: Vec<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl Input {
    pub fn is_standard_input(&self) -> bool {
        self.model == Path::new("-")
    }

    /// What reports call the model.
    pub fn name(&self) -> String {
        if self.is_standard_input() { "<stdin>".to_owned() } else { self.model.display().to_string() }
    }

    /// The files that it reads, to keep outputs from them. `extended` is a file of queries that is only added to.
    pub fn files(&self, extended: Option<&Path>, json: bool) -> Files {
        let mut files = Files::new(json);
        files.input("the model", if self.is_standard_input() { Path::new("/dev/stdin") } else { &self.model });
        if let Some(path) = Network::configuration_beside(&self.model) {
            files.input("the model's configuration", &path);
        }
        for path in &self.queries {
            if !extended.is_some_and(|extended| super::files::is_same_file(extended, path)) {
                files.input("a file of queries", path);
            }
        }
        files
    }

    fn source(&self) -> Result<Arc<Source>, InputError> {
        let format = self.input_format.as_deref();
        if self.is_standard_input() {
            return Ok(Source::from_reader(&self.name(), std::io::stdin())?.with_format(format.unwrap_or("rha")));
        }
        let source = Source::read(&self.model)?;
        Ok(match format {
            Some(format) => source.with_format(format),
            None => source,
        })
    }

    fn changes(&self) -> Result<Changes, InputError> {
        let queries = self.queries.iter().map(|path| Source::read(path)).collect::<Result<_, _>>()?;
        Ok(Changes {
            queries,
            values: self.values.clone(),
            only: self.properties.clone(),
            every_n: self.every_n,
            ..Changes::default()
        })
    }

    /// Reads the files and has `parse` make something of them, all within `budget`.
    pub fn load<R: Send + 'static>(
        &self,
        budget: &Budget,
        parse: fn(&Arc<Source>, &Changes) -> Result<R, InputError>,
    ) -> Result<R, Error> {
        let input = self.clone();
        budget.load(move || parse(&input.source()?, &input.changes()?))
    }

    pub fn problem(&self, budget: &Budget) -> Result<Problem, Error> {
        self.load(budget, Problem::from_source)
    }

    /// For a command that has no use for a grammar.
    pub fn network(&self, budget: &Budget) -> Result<Network, Error> {
        self.load(budget, Network::from_source)
    }
}
