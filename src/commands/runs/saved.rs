//! The file that `--save-run` writes and `replay` reads.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::base::source::{InputError, Source};
use crate::interpreter::trace::Trace;
use crate::outcome::{FORMAT_VERSION, Outcome};

/// Runs, each with what it is meant to show. `report::json` writes them.
#[derive(Clone, Debug, Serialize)]
pub struct SavedRuns {
    /// In the order of the properties.
    pub runs: Vec<SavedRun>,
}

/// One run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedRun {
    /// The property that it violates, or the query that it reaches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
    /// The run itself.
    pub trace: Trace,
}

/// Read on its own, so that a newer file is refused for its version and not for some new key.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Header {
    version: u64,
}

/// Wherever a document of throng's keeps runs.
#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    runs: Vec<SavedRun>,
    trace: Option<Trace>,
    #[serde(default)]
    properties: Vec<Reported>,
}

/// A property in the `--json` output of a command.
#[derive(Deserialize)]
struct Reported {
    name: String,
    trace: Option<Trace>,
}

impl SavedRuns {
    /// Reads what `--save-run` wrote, or the `--json` output of a command that shows runs.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::from_source(&Source::read(path.as_ref())?)
    }

    /// Like `load`. A document with no run in it is an error.
    pub fn from_source(source: &Arc<Source>) -> Result<Self, InputError> {
        let name = source.name();
        let Header { version } = parse(source)?;
        if version != u64::from(FORMAT_VERSION) {
            return Err(InputError::new(format!(
                "{name} has format version {version}, and this throng reads version {FORMAT_VERSION}"
            )));
        }
        let Document { mut runs, trace, properties } = parse(source)?;
        runs.extend(trace.map(|trace| SavedRun { property: None, trace }));
        for Reported { name, trace } in properties {
            runs.extend(trace.map(|trace| SavedRun { property: Some(name), trace }));
        }
        if runs.is_empty() {
            return Err(InputError::new(format!("{name} holds no run"))
                .with_help("runs come from `simulate`, and with the verdicts `violated` and `reached`"));
        }
        Ok(Self { runs })
    }
}

fn parse<T: DeserializeOwned>(source: &Arc<Source>) -> Result<T, InputError> {
    serde_json::from_str(source.text()).map_err(|error| {
        let earlier_lines = source.text().split_inclusive('\n').take(error.line().saturating_sub(1));
        let at = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let message = error.to_string();
        // The parser gives its message only with the position appended.
        let position = format!(" at line {} column {}", error.line(), error.column());
        let cause = message.strip_suffix(&position).unwrap_or(&message);
        source.span(at..at + 1).error(format!("this is not a saved run: {cause}"))
    })
}

impl From<&Outcome> for SavedRuns {
    fn from(outcome: &Outcome) -> Self {
        let runs = outcome.properties.iter().filter_map(|property| {
            Some(SavedRun { property: Some(property.name.clone()), trace: property.finding.trace()?.clone() })
        });
        Self { runs: runs.collect() }
    }
}

impl From<&Simulation> for SavedRuns {
    fn from(simulation: &Simulation) -> Self {
        let mut saved = Self::from(&simulation.outcome);
        if let Some(whole) = &simulation.trace
            && saved.runs.iter().all(|run| run.trace != *whole)
        {
            saved.runs.push(SavedRun { property: None, trace: whole.clone() });
        }
        saved
    }
}
