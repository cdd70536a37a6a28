//! Errors and verdicts, as an editor shows them.

use lsp_types::{Diagnostic, DiagnosticSeverity as Severity, Range};
use throng::editor::{self, Glance};
use throng::outcome::{PropertyOutcome, Remark};
use throng::{Error, InputError, Outcome, Place, Verdict};

use super::buffer::Buffer;

/// What is known of one version of a file.
#[derive(Clone, Default)]
pub struct Review {
    /// The errors, or else the verdicts, the warnings and the notes.
    pub diagnostics: Vec<Diagnostic>,
    /// Each verdict, with the range of its diagnostic.
    pub verdicts: Vec<(Range, Glance)>,
    /// Lines of `.rha` with which `check` proves what is proved here.
    pub lemmas: Vec<String>,
}

impl Review {
    pub fn of_errors(errors: &[InputError], buffer: &Buffer) -> Self {
        Self { diagnostics: errors.iter().map(|error| of_input_error(error, buffer)).collect(), ..Self::default() }
    }

    /// For a file of properties alone.
    pub fn of_queries(buffer: &Buffer) -> Self {
        let message = "this file declares no model, so only its syntax is checked";
        Self { diagnostics: vec![at_place(None, Severity::HINT, message, buffer)], ..Self::default() }
    }

    /// For work that has ended with no outcome.
    pub fn of_failure(error: &Error, buffer: &Buffer) -> Self {
        let diagnostic = match error {
            Error::Input(error) => of_input_error(error, buffer),
            Error::Unknown(_) => at_place(None, Severity::WARNING, &error.to_string(), buffer),
            Error::Internal(_) => at_place(None, Severity::ERROR, &error.to_string(), buffer),
        };
        Self { diagnostics: vec![diagnostic], ..Self::default() }
    }

    /// If the work `goes_on`, what is unknown is shown as still being checked.
    pub fn of_outcome(outcome: &Outcome, goes_on: bool, buffer: &Buffer) -> Self {
        let mut review = Self::default();
        for property in &outcome.properties {
            let (severity, glance) = match property.finding.verdict() {
                Verdict::Unknown if goes_on => {
                    (Severity::HINT, Glance { headline: "checking...".to_owned(), run: None, details: None })
                }
                verdict => (severity_of(verdict), editor::glance(property, outcome)),
            };
            review.add_verdict(property, severity, glance, buffer);
        }
        for (severity, remarks) in [(Severity::WARNING, &outcome.warnings), (Severity::INFORMATION, &outcome.notes)] {
            let diagnostic = |remark: &Remark| at_place(remark.place.as_ref(), severity, &remark.text, buffer);
            review.diagnostics.extend(remarks.iter().map(diagnostic));
        }
        review
    }

    fn add_verdict(&mut self, property: &PropertyOutcome, severity: Severity, glance: Glance, buffer: &Buffer) {
        let run = glance.run.as_ref().map(|run| format!(": {run}")).unwrap_or_default();
        let message = format!("{}: {}{run}", property.name, glance.headline);
        let diagnostic = at_place(Some(&property.place), severity, &message, buffer);
        self.verdicts.push((diagnostic.range, glance));
        self.diagnostics.push(diagnostic);
    }
}

/// What holds is only a hint, so that an editor's list of problems is empty when there are none.
fn severity_of(verdict: Verdict) -> Severity {
    match verdict {
        Verdict::Proved | Verdict::Reached => Severity::HINT,
        Verdict::Unknown | Verdict::NotInductive => Severity::WARNING,
        Verdict::Violated | Verdict::Unreachable => Severity::ERROR,
    }
}

fn of_input_error(error: &InputError, buffer: &Buffer) -> Diagnostic {
    let help = error.help().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    let message = format!("{}{help}", error.message());
    let mut diagnostic = at_place(error.place().as_ref(), Severity::ERROR, &message, buffer);
    if let Some(places) = error.places().filter(|places| buffer.has(&places.start)) {
        diagnostic.range = buffer.range(&places);
    }
    diagnostic
}

/// It covers the rest of the line. What has no place in `buffer` goes on its first line.
fn at_place(place: Option<&Place>, severity: Severity, message: &str, buffer: &Buffer) -> Diagnostic {
    let (range, message) = match place {
        Some(place) if buffer.has(place) => (buffer.rest_of_line(place), message.to_owned()),
        Some(place) => (buffer.first_line(), format!("{place}: {message}")),
        None => (buffer.first_line(), message.to_owned()),
    };
    Diagnostic { range, severity: Some(severity), source: Some("throng".to_owned()), message, ..Diagnostic::default() }
}
