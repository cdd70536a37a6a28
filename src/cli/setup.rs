//! `new` and `completions`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::options::Common;
use super::output::{print_result, print_text};
use super::{Arguments, Exit};

#[derive(Args)]
pub struct New {
    /// The file to make; `.rha` is added if it has no ending
    #[arg(default_value = "model.rha")]
    file: PathBuf,
}

#[derive(serde::Serialize)]
struct Created {
    file: String,
}

impl New {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let path = if self.file.extension().is_none() { self.file.with_extension("rha") } else { self.file };
        let file = path.display().to_string();
        ensure!(
            path.extension().is_some_and(|ending| ending == "rha"),
            "{file} has to end in .rha, to be read as a model"
        );
        let text = include_str!("starter.rha").replace("FILE", &file.replace(char::is_control, " "));
        let written = std::fs::File::create_new(&path).and_then(|mut new| new.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot make {file}"))?;
        let message = format!("Wrote {file}. Next: throng check {file}\n");
        print_result(&Created { file }, |_| message, common)?;
        Ok(Exit::Success)
    }
}

#[derive(Args)]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

impl Completions {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "throng", &mut script);
        print_text(&String::from_utf8(script)?, common.json).map(|()| Exit::Success)
    }
}
