//! `explore`.

use std::io::{ErrorKind, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use clap::Args;
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};
use throng::explore::{Command, Reply, Session, holds_only_lemmas};
use throng::{Budget, Network, Outcome, Source, report};

use super::options::{Common, DEFAULT_TIMEOUT, Input};
use super::output::{print, write_file};
use super::{Exit, classify};

const PROMPT: &str = "> ";

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    input: Input,
}

impl Explore {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let changes = self.input.changes()?;
        let network = Network::from_source(&self.input.source()?, &changes)?;
        let console = Console::open(common);
        let mut session = console.within_budget(|budget| Session::start(&network, &changes.queries, budget))?;
        let ended = console.converse(&mut session);
        console.say(&console.shared().farewell)?;
        ended?;
        if common.json {
            print(&report::json(&Outcome { lemmas: session.lemmas(), ..session.outcome().clone() }))?;
        }
        Ok(session.outcome().summary().into())
    }
}

struct Console<'a> {
    common: &'a Common,
    is_terminal: bool,
    shared: Arc<Mutex<Shared>>,
}

/// What Ctrl-C needs.
#[derive(Default)]
struct Shared {
    running: Option<Budget>,
    /// What must not be lost if the session ends now.
    farewell: String,
}

/// With `--json`, standard output is kept for the one document.
fn say(text: &str, json: bool) -> Result<()> {
    if json { std::io::stderr().write_all(text.as_bytes()).context("cannot write the output") } else { print(text) }
}

fn complain(error: anyhow::Error) {
    writeln!(std::io::stderr(), "{}", classify(error)).ok();
}

impl<'a> Console<'a> {
    /// On a terminal Ctrl-C stops the command that is running; otherwise it ends the session.
    fn open(common: &'a Common) -> Self {
        let (shared, is_terminal, json) =
            (Arc::<Mutex<Shared>>::default(), std::io::stdin().is_terminal(), common.json);
        let console = Self { common, is_terminal, shared: shared.clone() };
        let interrupt = move || {
            let shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
            match &shared.running {
                Some(budget) if is_terminal => budget.cancel(),
                _ => {
                    say(&shared.farewell, json).ok();
                    std::process::exit(Exit::Unknown as i32);
                }
            }
        };
        ctrlc::set_handler(interrupt).ok();
        console
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn say(&self, text: &str) -> Result<()> {
        say(text, self.common.json)
    }

    /// Each command has the whole time limit.
    fn within_budget<R>(&self, job: impl FnOnce(&Budget) -> R) -> R {
        let budget = self.common.fresh_budget().with_timeout(self.common.timeout.unwrap_or(DEFAULT_TIMEOUT));
        self.shared().running = Some(budget.clone());
        let result = job(&budget);
        self.shared().running = None;
        result
    }

    fn converse(&self, session: &mut Session) -> Result<()> {
        // The prompt goes to the terminal even if the output does not.
        let behavior = if self.is_terminal { Behavior::PreferTerm } else { Behavior::Stdio };
        let mut editor =
            DefaultEditor::with_config(Config::builder().auto_add_history(true).behavior(behavior).build())?;
        self.say(&report::reply_text(session, &Reply::Standing))?;
        if self.is_terminal {
            self.say("Type `help` for the commands.\n")?;
        }
        loop {
            let line = match editor.readline(if self.is_terminal { PROMPT } else { "" }) {
                Err(ReadlineError::Eof | ReadlineError::Interrupted) => return Ok(()),
                Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                    complain(anyhow::anyhow!("a line that is not UTF-8 text is left out"));
                    continue;
                }
                line => line.context("cannot read a command")?,
            };
            // What is pasted comes in one piece.
            for line in line.lines().map(str::trim).filter(|line| !line.is_empty()) {
                if self.answer(session, line)?.is_break() {
                    return Ok(());
                }
            }
        }
    }

    fn answer(&self, session: &mut Session, line: &str) -> Result<ControlFlow<()>> {
        if !self.is_terminal {
            self.say(&format!("{PROMPT}{line}\n"))?;
        }
        let reply = match line.parse() {
            Ok(Command::Quit) => return Ok(ControlFlow::Break(())),
            Ok(command) => self.obey(session, &command),
            Err(error) => Err(error.into()),
        };
        self.shared().farewell = match session.has_unsaved_lemmas() {
            true => format!("These lemmas are not saved:\n{}", session.lemma_file()),
            false => String::new(),
        };
        match reply {
            Ok(text) => self.say(&text)?,
            Err(error) => complain(error),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn obey(&self, session: &mut Session, command: &Command) -> Result<String> {
        if let Command::Save(path) = command {
            return save(session, path);
        }
        let reply = self.within_budget(|budget| session.execute(command, budget))?;
        Ok(report::reply_text(session, &reply))
    }
}

fn save(session: &mut Session, path: &Path) -> Result<String> {
    ensure!(!session.lemmas().is_empty(), "there is no lemma to save; `lemma` adds the conjecture");
    let may_replace = !path.is_file() || Source::read(path).is_ok_and(|existing| holds_only_lemmas(&existing));
    ensure!(may_replace, "{} holds more than lemmas, so it is not replaced; choose another name", path.display());
    write_file(path, &session.lemma_file())?;
    session.mark_saved();
    Ok(format!("Saved to {}.\n", path.display()))
}
