//! `explore`.

use std::io::{ErrorKind, IsTerminal};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use clap::Args;
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};
use throng::explore::{Command, Reply, Session};
use throng::{Budget, Network, Outcome, report};

use super::input::Input;
use super::options::{Common, DEFAULT_TIMEOUT};
use super::output::{print, print_aside, set_document};
use super::signals::{self, Stop};
use super::{Exit, classify, lemmas};

const PROMPT: &str = "> ";

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    input: Input,
}

impl Explore {
    pub fn run(self, common: &Common) -> Result<Exit> {
        ensure!(!self.input.is_standard_input(), "`explore` reads commands from standard input, so name a file");
        let console = Console::open(common, &self.input);
        let mut work = console.within_budget(|budget| Work::start(&self.input, budget))?;
        let ended = console.converse(&mut work);
        console.say(&console.shared().farewell)?;
        ended?;
        Ok(work.session.outcome().summary().into())
    }
}

/// A session, and what saving it needs.
struct Work {
    network: Network,
    session: Session,
    /// Every lemma that the session has had. Those that it no longer has are taken out of a file on saving.
    seen: Vec<String>,
}

impl Work {
    fn start(input: &Input, budget: &Budget) -> Result<Self> {
        let (network, queries) = input
            .load(budget, |source, changes| Ok((Network::from_source(source, changes)?, changes.queries.clone())))?;
        let session = Session::start(&network, &queries, budget)?;
        Ok(Self { network, session, seen: Vec::new() })
    }
}

/// Reads commands and shows replies, on a terminal or through pipes.
struct Console<'a> {
    common: &'a Common,
    input: &'a Input,
    is_terminal: bool,
    shared: Arc<Mutex<Shared>>,
}

/// What the handler of signals needs.
#[derive(Default)]
struct Shared {
    running: Option<Budget>,
    /// What must not be lost if the session ends now.
    farewell: String,
}

/// With `--json`, standard output is kept for the one document.
fn say(text: &str, json: bool) -> Result<()> {
    if json {
        print_aside(text);
        return Ok(());
    }
    print(text)
}

fn complain(error: anyhow::Error) {
    print_aside(&format!("{}\n", classify(error)));
}

impl<'a> Console<'a> {
    /// On a terminal Ctrl-C stops the command that is running. Otherwise it ends the session, as SIGTERM does.
    fn open(common: &'a Common, input: &'a Input) -> Self {
        let is_terminal = std::io::stdin().is_terminal();
        let console = Self { common, input, is_terminal, shared: Arc::default() };
        let shared = console.shared.clone();
        let json = common.json;
        signals::on_stop(move |stop| {
            let shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
            match (&shared.running, stop) {
                (Some(budget), Stop::Interrupt) if is_terminal => budget.cancel(),
                _ => {
                    say(&shared.farewell, json).ok();
                    signals::exit_now(json)
                }
            }
        });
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
        budget.recover_memory();
        result
    }

    /// Records what has to be printed if the session ends now.
    fn take_stock(&self, work: &mut Work) -> Result<()> {
        let session = &work.session;
        let lemmas = session.lemmas();
        work.seen.retain(|lemma| !lemmas.contains(lemma));
        work.seen.extend(lemmas.clone());
        self.shared().farewell = if session.has_unsaved_lemmas() {
            format!("These lemmas are not saved:\n{}", session.lemma_file())
        } else {
            String::new()
        };
        set_document(&Outcome { lemmas, ..session.outcome().clone() })
    }

    /// Answers each line, until the input ends or says `quit`.
    fn converse(&self, work: &mut Work) -> Result<()> {
        self.take_stock(work)?;
        // The prompt goes to the terminal even if the output does not.
        let behavior = if self.is_terminal { Behavior::PreferTerm } else { Behavior::Stdio };
        let mut editor =
            DefaultEditor::with_config(Config::builder().auto_add_history(true).behavior(behavior).build())?;
        self.say(&report::reply_text(&work.session, &Reply::Standing))?;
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
                if self.answer(work, line)?.is_break() {
                    return Ok(());
                }
            }
        }
    }

    fn answer(&self, work: &mut Work, line: &str) -> Result<ControlFlow<()>> {
        if !self.is_terminal {
            self.say(&format!("{PROMPT}{line}\n"))?;
        }
        let reply = match line.parse() {
            Ok(Command::Quit) => return Ok(ControlFlow::Break(())),
            Ok(command) => self.obey(work, &command),
            Err(error) => Err(error.into()),
        };
        self.take_stock(work)?;
        match reply {
            Ok(text) => self.say(&text)?,
            Err(error) => complain(error),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn obey(&self, work: &mut Work, command: &Command) -> Result<String> {
        if let Command::Save(path) = command {
            return self.save(work, path);
        }
        let reply = self.within_budget(|budget| work.session.execute(command, budget))?;
        Ok(report::reply_text(&work.session, &reply))
    }

    fn save(&self, work: &mut Work, path: &Path) -> Result<String> {
        let kept = work.session.lemmas();
        ensure!(!kept.is_empty(), "there is no lemma to save; `lemma` adds the conjecture");
        lemmas::require_only_lemmas(path)?;
        self.input.files(Some(path), self.common.json).output("save", Some(path))?;
        let forgotten: Vec<String> = work.seen.iter().filter(|lemma| !kept.contains(lemma)).cloned().collect();
        lemmas::add(path, &work.session.lemma_file(), &forgotten, &work.network)?;
        work.session.mark_saved();
        Ok(format!("Saved to {}.\n", path.display()))
    }
}
