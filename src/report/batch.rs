//! A batch for the terminal.

use indexmap::IndexMap;
use itertools::Itertools;

use super::text::{evidence, remark_line, size_and_length, table, tally};
use crate::base::wording::count;
use crate::commands::batch::{BatchResults, JobResult, Status};
use crate::outcome::{Finding, PropertyOutcome};

/// A line for each job, then what went wrong in each, then a summary.
pub fn batch_text(results: &BatchResults) -> String {
    let rows = results.jobs.iter().map(|job| vec![job.status.to_string(), printable(&job.name), verdicts(job)]);
    let details = results.jobs.iter().filter_map(details);
    let sections = [table(&rows.collect_vec())].into_iter().chain(details).chain([batch_summary(results)]);
    sections.filter(|section| !section.is_empty()).join("\n\n") + "\n"
}

fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
}

fn verdicts(job: &JobResult) -> String {
    if let Some(error) = &job.error {
        return printable(&error.headline());
    }
    let mut groups: IndexMap<_, Vec<String>> = IndexMap::new();
    for PropertyOutcome { name, finding, .. } in &job.outcome.properties {
        let run =
            finding.trace().map(|trace| format!(" ({})", size_and_length(trace.n, trace.has_processes, trace.length)));
        groups.entry(finding.verdict()).or_default().push(format!("{name}{}", run.unwrap_or_default()));
    }
    groups.iter().map(|(verdict, names)| format!("{verdict}: {}", names.join(", "))).join("; ")
}

fn details(job: &JobResult) -> Option<String> {
    let errors = job.error.iter().map(ToString::to_string);
    let mismatches = job.mismatches.iter().map(|mismatch| {
        let property = job.outcome.properties.iter().find(|property| property.name == mismatch.property);
        [mismatch.to_string()].into_iter().chain(property.and_then(explanation)).join("\n")
    });
    let warnings = job.outcome.warnings.iter().map(|warning| remark_line("warning", warning));
    let denial = job.warnings_denied.then(|| "it fails because warnings are denied".to_owned());
    let body = errors.chain(mismatches).chain(warnings).chain(denial).join("\n");
    (!body.is_empty()).then(|| format!("{}:\n  {}", printable(&job.name), body.lines().join("\n  ")))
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
