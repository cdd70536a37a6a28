//! Arguments, progress and exit codes. Each command has a file; what they share is in `options` and `output`.

mod batch;
mod certificate;
mod explore;
mod export;
mod mutate;
mod options;
mod output;
mod replay;
mod setup;
mod simulate;
mod synth;
mod verify;

use std::sync::LazyLock;

use clap::{Parser, Subcommand};
use throng::{Error, InputError, Verdict};

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (Z3 {})", env!("CARGO_PKG_VERSION"), throng::z3_version()));

/// Verifies networks of any number of rectangular hybrid automata.
#[derive(Parser)]
#[command(name = "throng", version = VERSION.as_str(), after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: options::Common,
}

const EXIT_CODES: &str =
    "Exit codes: 0 all proved, 1 violated, 2 bad usage or input, 3 not inductive, 4 unknown, 70 internal error.";

#[derive(Subcommand)]
enum Command {
    /// Are the listed properties inductive, for every N?
    Check(verify::Check),
    /// Are the properties true, for every N? Finds the lemmas or the bug
    Prove(verify::Prove),
    /// Find a shortest run that violates each property
    Search(verify::Search),
    /// Find the values of parameters for which the properties hold, for every N
    Synth(synth::Synth),
    /// Build an inductive invariant by hand, from counterexamples to induction
    Explore(explore::Explore),
    /// Run many models and variants against expected verdicts
    Batch(batch::Batch),
    /// Make buggy variants, and see which the properties catch
    Mutate(mutate::Mutate),
    /// Make a seeded random run
    Simulate(simulate::Simulate),
    /// Check saved runs against a model
    Replay(replay::Replay),
    /// Print a model in another form
    Export(export::Export),
    /// Write a commented starter model
    New(setup::New),
    /// Print a script that completes throng's arguments in a shell
    Completions(setup::Completions),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Violated = 1,
    BadInput = 2,
    NotInductive = 3,
    Unknown = 4,
    Internal = 70,
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        (exit as u8).into()
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Proved | Verdict::Reached => Self::Success,
            Verdict::Violated => Self::Violated,
            Verdict::NotInductive => Self::NotInductive,
            Verdict::Unknown | Verdict::Unreachable => Self::Unknown,
        }
    }
}

pub fn main() -> Exit {
    let Arguments { command, common } = Arguments::parse();
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| match command {
        Command::Check(check) => check.run(&common),
        Command::Prove(prove) => prove.run(&common),
        Command::Search(search) => search.run(&common),
        Command::Synth(synth) => synth.run(&common),
        Command::Explore(explore) => explore.run(&common),
        Command::Batch(batch) => batch.run(&common),
        Command::Mutate(mutate) => mutate.run(&common),
        Command::Simulate(simulate) => simulate.run(&common),
        Command::Replay(replay) => replay.run(&common),
        Command::Export(export) => export.run(&common),
        Command::New(new) => new.run(&common),
        Command::Completions(completions) => completions.run(),
    }));
    let error = match result {
        Ok(Ok(exit)) => return exit,
        Ok(Err(error)) => classify(error),
        Err(_) => Error::Internal("throng crashed".to_owned()),
    };
    output::print_error(&error, &common);
    if matches!(error, Error::Input(_)) { Exit::BadInput } else { Exit::Internal }
}

/// What the library does not know of, such as a file that cannot be written, is bad usage.
fn classify(error: anyhow::Error) -> Error {
    let as_input =
        |error: anyhow::Error| error.downcast().unwrap_or_else(|other| InputError::new(format!("{other:#}")));
    error.downcast().unwrap_or_else(|other| Error::Input(as_input(other)))
}
