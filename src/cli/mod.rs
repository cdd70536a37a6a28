//! Arguments, progress and exit codes. Each command has a file; the other files hold what they share.

#[allow(unsafe_code, reason = "mimalloc is set up through its C interface")]
mod allocator;
mod batch;
mod certificate;
mod explore;
mod export;
mod files;
mod input;
mod lemmas;
mod logging;
mod lsp;
mod mutate;
mod options;
mod output;
mod replay;
mod setup;
#[allow(unsafe_code, reason = "handlers of signals call the C library")]
mod signals;
mod simulate;
mod synth;
mod verify;

use std::sync::LazyLock;

use clap::{Parser, Subcommand};
use throng::{Error, InputError, Verdict};

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (Z3 {})", env!("CARGO_PKG_VERSION"), throng::z3_version()));

/// Verifies networks of any number of hybrid automata.
#[derive(Parser)]
#[command(name = "throng", version = VERSION.as_str(), after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: options::Common,
}

const EXIT_CODES: &str = "Exit codes: 0 all proved or reached, 1 violated or unreachable, 2 bad usage or input, \
    3 not inductive, 4 unknown, 5 a denied warning, 70 internal error.";

// Building the options of every command would take longer than reading a small model.
#[derive(Subcommand)]
#[command(defer = true)]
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
    /// Serve an editor: errors and verdicts as you type, by the Language Server Protocol
    Lsp(lsp::Lsp),
    /// Write a commented starter model
    New(setup::New),
    /// Print a script that completes throng's arguments in a shell
    Completions(setup::Completions),
}

/// The exit codes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Violated = 1,
    BadInput = 2,
    NotInductive = 3,
    Unknown = 4,
    Warned = 5,
    Internal = 70,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Proved | Verdict::Reached => Self::Success,
            Verdict::Violated | Verdict::Unreachable => Self::Violated,
            Verdict::NotInductive => Self::NotInductive,
            Verdict::Unknown => Self::Unknown,
        }
    }
}

pub fn main() -> Exit {
    allocator::set_up();
    // This must be known even if the arguments cannot be parsed.
    let json = std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json");
    signals::report_crashes(json);
    let ended = match std::panic::catch_unwind(|| run(json)) {
        Ok(ended) => ended.map_err(classify),
        Err(_) => Err(Error::Internal("throng crashed".to_owned())),
    };
    let printed = output::finish(ended.as_ref().err(), json);
    match (ended, printed) {
        (Ok(exit), Ok(())) => exit,
        (Ok(_), Err(error)) => {
            output::print_aside(&format!("{}\n", classify(error)));
            Exit::BadInput
        }
        (Err(Error::Input(_)), _) => Exit::BadInput,
        (Err(Error::Unknown(_)), _) => Exit::Unknown,
        (Err(Error::Internal(_)), _) => Exit::Internal,
    }
}

/// Answers `--help`, `--version` or a mistake in the arguments.
fn explain_usage(answer: &clap::Error, json: bool) -> anyhow::Result<Exit> {
    let text = answer.render().to_string();
    match (answer.use_stderr(), json) {
        (true, true) => {
            let message = text.trim_start_matches("error: ");
            anyhow::bail!("{}", message.split("\n\nUsage:").next().unwrap_or(message).trim_end())
        }
        (true, false) => {
            output::print_aside(&text);
            Ok(Exit::BadInput)
        }
        (false, true) => output::print_text(&text, json).map(|()| Exit::Success),
        // Help holds nothing of the user's, so it can keep its styles.
        (false, false) => answer.exit(),
    }
}

fn run(json: bool) -> anyhow::Result<Exit> {
    let Arguments { command, common } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(answer) => return explain_usage(&answer, json),
    };
    logging::set_up(common.verbose, common.dump_queries.as_deref())?;
    match command {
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
        Command::Lsp(lsp) => lsp.run(&common),
        Command::New(new) => new.run(&common),
        Command::Completions(completions) => completions.run(&common),
    }
}

/// What the library does not know of, such as a file that cannot be written, is bad usage.
fn classify(error: anyhow::Error) -> Error {
    let other = match error.downcast::<Error>() {
        Ok(error) => return error,
        Err(other) => other,
    };
    match other.downcast::<InputError>() {
        Ok(error) => error.into(),
        Err(other) => InputError::new(format!("{other:#}")).into(),
    }
}
