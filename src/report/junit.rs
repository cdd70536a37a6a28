//! A batch as JUnit XML: a suite for each job, and a case for each property.

use serde::Serialize;

use super::batch::explanation;
use super::text::remark_line;
use crate::base::template::render;
use crate::commands::batch::{BatchResults, JobResult, Status};
use crate::outcome::Verdict;

#[derive(Serialize)]
struct Suite<'a> {
    name: &'a str,
    seconds: String,
    cases: Vec<Case<'a>>,
}

#[derive(Serialize)]
struct Case<'a> {
    name: &'a str,
    /// The element that says what is wrong, if anything is.
    problem: Option<&'static str>,
    message: String,
    details: String,
}

/// The results in the form that CI services read.
pub fn junit(results: &BatchResults) -> String {
    let suites = results.jobs.iter().map(|job| Suite {
        name: &job.name,
        seconds: format!("{:.3}", job.outcome.seconds),
        cases: cases(job),
    });
    let context = minijinja::context! {
        suites => suites.collect::<Vec<_>>(),
        seconds => format!("{:.3}", results.seconds),
    };
    render(&[("junit.xml", include_str!("junit.xml"))], context)
}

fn cases(job: &JobResult) -> Vec<Case<'_>> {
    let whole_job =
        |problem, message, details| vec![Case { name: &job.model, problem: Some(problem), message, details }];
    if let Some(error) = &job.error {
        return whole_job("error", error.headline(), error.to_string());
    }
    if job.outcome.properties.is_empty() {
        return whole_job("skipped", "the batch ended before this job began".to_owned(), String::new());
    }
    let cases = job.outcome.properties.iter().map(|property| {
        let is_open = job.status == Status::Unfinished && property.finding.verdict() == Verdict::Unknown;
        let (problem, message) = match job.mismatches.iter().find(|mismatch| mismatch.property == property.name) {
            Some(mismatch) => (Some("failure"), mismatch.to_string()),
            None => (is_open.then_some("skipped"), property.finding.gist()),
        };
        let details = problem.and_then(|_| explanation(property)).unwrap_or_default();
        Case { name: &property.name, problem, message, details }
    });
    let denied = job.warnings_denied.then(|| Case {
        name: &job.model,
        problem: Some("failure"),
        message: "the job has a warning, and warnings are denied".to_owned(),
        details: job.outcome.warnings.iter().map(|warning| remark_line("warning", warning) + "\n").collect(),
    });
    cases.chain(denied).collect()
}
