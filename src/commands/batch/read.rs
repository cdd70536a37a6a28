//! From the text of a batch file to jobs.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use clap::ValueEnum;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use toml::Spanned;

use super::config::{CommandName, Config, Entry, Header, Text, VerdictOrTable};
use super::job::{File, Job};
use super::{DEFAULT_TIMEOUT, Expectation};
use crate::base::limits::MAX_PROCESSES;
use crate::base::source::{InputError, Source, Span};
use crate::commands::problem::Question;
use crate::commands::verify::CheckOptions;
use crate::engines::portfolio::ProveOptions;
use crate::front::network::{Changes, Network};
use crate::front::syntax::expr::Name;
use crate::outcome::{FORMAT_VERSION, Verdict};

type Read<T> = Result<T, InputError>;

/// The jobs of a batch file, in its order.
pub fn jobs(source: &Arc<Source>) -> Read<Vec<Job>> {
    let reader = Reader(source);
    if let Some(version) = reader.parse::<Header>()?.version.filter(|version| *version.as_ref() != FORMAT_VERSION) {
        let message = format!("this throng reads batch files of version {FORMAT_VERSION}, not {version}");
        return Err(reader.span(&version).error(message));
    }
    let config: Config = reader.parse()?;
    if config.jobs.is_empty() {
        return Err(InputError::new(format!("{} has no jobs", source.name()))
            .with_help("each job starts with a line `[[job]]`, and names a `model`"));
    }
    let mut names = FxHashSet::default();
    if let Some(name) = config.jobs.iter().map(Entry::title).find(|&name| !names.insert(name.as_ref())) {
        let error = reader.span(name).error(format!("there is already a job named `{name}`"));
        return Err(error.with_help("give each job a `name` of its own"));
    }
    let timeout = reader.timeout(&config.timeout, DEFAULT_TIMEOUT)?;
    config.jobs.iter().map(|entry| reader.job(entry, timeout)).collect()
}

impl Entry {
    fn title(&self) -> &Text {
        self.name.as_ref().unwrap_or(&self.model)
    }
}

/// The batch file, into which errors point.
struct Reader<'a>(&'a Arc<Source>);

impl Reader<'_> {
    fn parse<T: DeserializeOwned>(&self) -> Read<T> {
        toml::from_str(self.0.text()).map_err(|error| {
            let span = self.0.span(error.span().unwrap_or(0..0));
            let located = span.error(error.message());
            if span.text().contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
                return located.with_help("there is a no-break space or the like here: TOML needs a plain one");
            }
            located
        })
    }

    fn span<T>(&self, value: &Spanned<T>) -> Span {
        self.0.span(value.span())
    }

    fn name(&self, text: &Text) -> Name {
        Name::new(text.as_ref(), &self.span(text))
    }

    /// A path is relative to the folder of the batch file.
    fn file(&self, path: &Text) -> File {
        let folder = Path::new(self.0.name()).parent().unwrap_or(Path::new(""));
        File { path: folder.join(path.as_ref()), span: self.span(path) }
    }

    fn job(&self, entry: &Entry, timeout: Duration) -> Read<Job> {
        let only = entry.properties.iter().flat_map(Spanned::as_ref);
        if let Some(list) = entry.properties.as_ref().filter(|list| list.get_ref().is_empty()) {
            return Err(self.span(list).error("this names no property").with_help("leave it out to take them all"));
        }
        let formulas = |table: &IndexMap<Text, String>| {
            table.iter().map(|(name, formula)| (name.to_string(), formula.clone())).collect()
        };
        let mut values = Vec::new();
        for (name, value) in &entry.set {
            values.push((name.to_string(), self.value(value)?));
        }
        let changes = Changes {
            queries: entry.inline.iter().map(|text| Source::new("<inline>", text)).collect(),
            values,
            guards: formulas(&entry.guards),
            assumptions: formulas(&entry.assumptions),
            only: only.clone().map(Text::to_string).collect(),
            every_n: entry.every_n,
        };
        let mentioned = entry.set.keys().chain(entry.guards.keys()).chain(entry.assumptions.keys()).chain(only);
        let model = self.file(&entry.model);
        Ok(Job {
            name: entry.title().to_string(),
            configuration: Network::configuration_beside(&model.path),
            model,
            queries: entry.queries.as_ref().map(|path| self.file(path)),
            changes,
            mentioned: mentioned.map(|name| self.name(name)).collect(),
            question: self.question(entry)?,
            timeout: self.timeout(&entry.timeout, timeout)?,
            expected: entry.expect.iter().map(|(name, expected)| self.expectation(name, expected)).try_collect()?,
        })
    }

    /// As an expression of the model's language.
    fn value(&self, value: &Spanned<toml::Value>) -> Read<String> {
        match value.as_ref() {
            toml::Value::String(text) => Ok(text.clone()),
            toml::Value::Float(number) if !number.is_finite() => {
                Err(self.span(value).error("expected a finite number"))
            }
            // As written, since the nearest binary fraction is another number.
            toml::Value::Float(_) => Ok(self.span(value).text().replace(['_', '+'], "")),
            plain @ (toml::Value::Integer(_) | toml::Value::Boolean(_)) => Ok(plain.to_string()),
            _ => Err(self.span(value).error("expected a number, a truth value, or an expression in quotes")),
        }
    }

    fn timeout(&self, seconds: &Option<Spanned<f64>>, otherwise: Duration) -> Read<Duration> {
        match seconds {
            None => Ok(otherwise),
            Some(seconds) if *seconds.as_ref() > 0.0 => {
                Ok(Duration::try_from_secs_f64(*seconds.as_ref()).unwrap_or(Duration::MAX))
            }
            Some(seconds) => Err(self.span(seconds).error("expected a positive number of seconds")),
        }
    }

    fn question(&self, entry: &Entry) -> Read<Question> {
        let misplaced = match entry.command {
            CommandName::Search => {
                entry.engine.as_ref().map(Spanned::span).or(entry.sanity.as_ref().map(Spanned::span))
            }
            _ => entry.max_n.as_ref().or(entry.depth.as_ref()).map(Spanned::span),
        };
        if let Some(range) = misplaced {
            let error = self.0.span(range).error("this does not apply to the job's command");
            return Err(error.with_help("`max-n` and `depth` are for `search`; `engine` and `sanity` for the others"));
        }
        if let Some(n) = entry.max_n.as_ref().filter(|n| !(1..=MAX_PROCESSES).contains(n.get_ref())) {
            return Err(self.span(n).error(format!("expected a number from 1 to {MAX_PROCESSES}")));
        }
        let sanity = entry.sanity.as_ref().map(|sanity| *sanity.as_ref()).unwrap_or_default();
        Ok(match entry.command {
            CommandName::Check => Question::Check(CheckOptions { engine: self.engine(entry)?, sanity }),
            CommandName::Prove => {
                Question::Prove(ProveOptions { engine: self.engine(entry)?, sanity, ..ProveOptions::default() })
            }
            CommandName::Search => Question::Search {
                max_n: entry.max_n.as_ref().map(|n| *n.as_ref()),
                depth: entry.depth.as_ref().map(|depth| *depth.as_ref()),
            },
        })
    }

    fn engine<E: ValueEnum + Default>(&self, entry: &Entry) -> Read<E> {
        let Some(name) = &entry.engine else { return Ok(E::default()) };
        E::from_str(name.as_ref(), false).map_err(|_| {
            let known = E::value_variants().iter().filter_map(E::to_possible_value);
            let known = known.map(|engine| format!("`{}`", engine.get_name())).join(", ");
            self.span(name)
                .error(format!("the job's command has no engine `{name}`"))
                .with_help(format!("it has {known}"))
        })
    }

    fn expectation(&self, name: &Text, VerdictOrTable(expected): &VerdictOrTable) -> Read<(Name, Expectation)> {
        let has_run = matches!(expected.verdict, Verdict::Violated | Verdict::Reached);
        if !has_run && expected.n.or(expected.length).is_some() {
            let message = format!("`n` and `length` describe a run, and `{}` comes with none", expected.verdict);
            return Err(self.span(name).error(message));
        }
        Ok((self.name(name), *expected))
    }
}
