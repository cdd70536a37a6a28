//! A batch for the terminal.

use indexmap::IndexMap;
use itertools::Itertools;

use super::evidence::{evidence, size_and_length};
use super::table::{paragraphs, table};
use super::text::{remark_line, tally};
use crate::base::wording::count;
use crate::commands::batch::{BatchResults, JobResult, Status};
use crate::outcome::{Finding, PropertyOutcome};

/// A line for each job, then what went wrong in each, then a summary.
pub fn batch_text(results: &BatchResults) -> String {
    let rows = results.jobs.iter().map(|job| vec![job.status.to_string(), printable(&job.name), verdicts(job)]);
    let mut sections = vec![table(&rows.collect_vec())];
    sections.extend(results.jobs.iter().filter_map(details));
    sections.push(batch_summary(results));
    paragraphs(sections)
}

fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
}

/// The properties of a job, grouped by verdict; or its error.
fn verdicts(job: &JobResult) -> String {
    if let Some(error) = &job.error {
        return printable(&error.headline());
    }
    let mut groups: IndexMap<_, Vec<String>> = IndexMap::new();
    for PropertyOutcome { name, finding, .. } in &job.outcome.properties {
        let run = finding.trace().map(|trace| format!(" ({})", size_and_length(trace.size(), trace.length)));
        groups.entry(finding.verdict()).or_default().push(format!("{name}{}", run.unwrap_or_default()));
    }
    groups.iter().map(|(verdict, names)| format!("{verdict}: {}", names.join(", "))).join("; ")
}

/// What went wrong in a job, if anything did.
fn details(job: &JobResult) -> Option<String> {
    let mut parts = job.error.iter().map(ToString::to_string).collect_vec();
    for mismatch in &job.mismatches {
        parts.push(mismatch.to_string());
        let property = job.outcome.properties.iter().find(|property| property.name == mismatch.property);
        parts.extend(property.and_then(explanation));
    }
    parts.extend(job.outcome.warnings.iter().map(|warning| remark_line("warning", warning)));
    if job.warnings_denied {
        parts.push("it fails because warnings are denied".to_owned());
    }
    if parts.is_empty() {
        return None;
    }
    Some(format!("{}:\n  {}", printable(&job.name), parts.join("\n").lines().join("\n  ")))
}

/// Why a property is not proved.
pub(super) fn explanation(property: &PropertyOutcome) -> Option<String> {
    match &property.finding {
        Finding::Unknown { reason } => Some(reason.to_string()),
        _ => evidence(property),
    }
}

pub(super) fn batch_summary(results: &BatchResults) -> String {
    let statuses = results.jobs.iter().map(|job| job.status).counts();
    let wording = [
        (Status::Ok, "as expected"),
        (Status::Failed, "not as expected"),
        (Status::Error, "with an error"),
        (Status::Unfinished, "unfinished"),
    ];
    let parts = wording.iter().filter_map(|(status, words)| Some(format!("{} {words}", statuses.get(status)?)));
    let jobs = [count(results.jobs.len(), "job")].into_iter().chain(parts).join(", ");
    let verdicts = tally(results.jobs.iter().map(|job| &job.outcome));
    format!("{jobs}{}{verdicts} ({:.3} s)", if verdicts.is_empty() { "" } else { ": " }, results.seconds)
}
