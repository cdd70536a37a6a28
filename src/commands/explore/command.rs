//! The commands of a session, and reading them from a line.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use itertools::Itertools;

use crate::base::source::InputError;

const DEFAULT_DEPTH: usize = 8;
const MAX_DEPTH: usize = 100;

/// Each command's name, its arguments and what it does.
pub const COMMANDS: [(&str, &str, &str); 15] = [
    ("show", "", "show the counterexample as facts, or the verdicts"),
    ("values", "", "show the counterexample with values"),
    ("drop", "FACTS", "leave these facts out of the conjecture"),
    ("keep", "FACTS", "put these facts into the conjecture"),
    ("only", "FACTS", "keep these facts and drop the rest"),
    ("test", "[STEPS]", "search for a run that breaks the conjecture"),
    ("minimise", "[STEPS]", "drop every fact that the conjecture can lose and still pass `test`"),
    ("lemma", "[NAME]", "add the conjecture as a lemma"),
    ("lemma", "[NAME:] FORMULA", "add this lemma"),
    ("forget", "NAME", "remove a lemma"),
    ("check", "", "check again, as after an interrupt"),
    ("undo", "", "take back the last change"),
    ("list", "", "list the properties and the lemmas"),
    ("save", "FILE", "write the lemmas to a file, for `check --queries`"),
    ("quit", "", "leave, printing any lemmas that are not saved"),
];

/// One line of a session. [`COMMANDS`] says what each does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is explained in `COMMANDS`")]
#[non_exhaustive]
pub enum Command {
    Show,
    Values,
    Drop(Vec<Selector>),
    Keep(Vec<Selector>),
    Only(Vec<Selector>),
    Test(usize),
    Minimise(usize),
    /// Nothing, a name, a formula, or a name with a colon and a formula.
    Lemma(String),
    Forget(String),
    Check,
    Undo,
    List,
    Save(PathBuf),
    Help,
    Quit,
    /// An empty line or a comment.
    Blank,
}

/// A way to name facts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// By their numbers, which count from 1.
    Numbers(RangeInclusive<usize>),
    /// By a formula. One that is true but not listed joins the list.
    Text(String),
}

impl FromStr for Command {
    type Err = InputError;

    fn from_str(line: &str) -> Result<Self, InputError> {
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || line.starts_with("//") || line.starts_with('#') {
            return Ok(Self::Blank);
        }
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        // The name of a file may hold `//`. Anywhere else that starts a comment.
        let whole = rest.trim();
        let rest = whole.split("//").next().unwrap_or_default().trim();
        let bare = |command| match rest {
            "" => Ok(command),
            _ => Err(InputError::new(format!("`{word}` takes nothing after it"))),
        };
        let required = |text: &str, what: &str| match text {
            "" => Err(InputError::new(format!("`{word}` needs {what}"))),
            _ => Ok(text.to_owned()),
        };
        let facts = || selectors(&required(rest, "facts, by number or by text, as in `1 3-5, x[i] > 0`")?);
        match word.to_lowercase().as_str() {
            "show" => bare(Self::Show),
            "values" => bare(Self::Values),
            "drop" => facts().map(Self::Drop),
            "keep" => facts().map(Self::Keep),
            "only" => facts().map(Self::Only),
            "test" => depth(rest).map(Self::Test),
            "minimise" | "minimize" => depth(rest).map(Self::Minimise),
            "lemma" => Ok(Self::Lemma(rest.to_owned())),
            "forget" => required(rest, "the name of a lemma").map(Self::Forget),
            "check" => bare(Self::Check),
            "undo" => bare(Self::Undo),
            "list" => bare(Self::List),
            "save" => {
                required(whole.trim_matches(['"', '\'']), "the name of a file").map(|path| Self::Save(path.into()))
            }
            "help" | "?" => Ok(Self::Help),
            "quit" | "exit" => bare(Self::Quit),
            _ => Err(InputError::new(format!("there is no command `{}`", word.escape_debug()))
                .with_help("`help` lists the commands")
                .suggesting(word, COMMANDS.iter().map(|(name, ..)| *name).chain(["help"]))),
        }
    }
}

fn depth(text: &str) -> Result<usize, InputError> {
    if text.is_empty() {
        return Ok(DEFAULT_DEPTH);
    }
    match text.parse() {
        Ok(depth) if depth <= MAX_DEPTH => Ok(depth),
        _ => Err(InputError::new(format!("expected a number of steps from 0 to {MAX_DEPTH}, found `{text}`"))),
    }
}

/// Commas outside brackets separate the items. An item is a formula, or numbers and ranges.
fn selectors(text: &str) -> Result<Vec<Selector>, InputError> {
    let mut open_brackets = 0;
    let items = text.split(|letter| {
        match letter {
            '(' | '[' => open_brackets += 1,
            ')' | ']' => open_brackets -= 1,
            _ => {}
        }
        letter == ',' && open_brackets == 0
    });
    let mut selectors = Vec::new();
    for item in items.map(str::trim).filter(|item| !item.is_empty()) {
        if item.chars().all(|letter| letter.is_ascii_digit() || letter.is_whitespace() || letter == '-') {
            let joined = item.split('-').map(str::trim).join("-");
            for word in joined.split_whitespace() {
                selectors.push(numbers(word)?);
            }
        } else {
            selectors.push(Selector::Text(item.to_owned()));
        }
    }
    if selectors.is_empty() { Err(InputError::new("no fact is named")) } else { Ok(selectors) }
}

fn numbers(word: &str) -> Result<Selector, InputError> {
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    match (first.parse::<usize>(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(Selector::Numbers(first..=last)),
        _ => Err(InputError::new(format!("`{word}` is neither the number of a fact nor a range such as `3-5`"))),
    }
}
