//! A batch as JUnit XML: a suite for each job, and a case for each property.

use serde::Serialize;

use super::batch::explanation;
use super::text::remark_line;
use crate::base::template::render;
use crate::commands::batch::{BatchResults, JobResult, Status};
use crate::outcome::{PropertyOutcome, Verdict};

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
    let whole_job = |problem, message, details| Case { name: &job.model, problem: Some(problem), message, details };
    if let Some(error) = &job.error {
        return vec![whole_job("error", error.headline(), error.to_string())];
    }
    if job.outcome.properties.is_empty() {
        return vec![whole_job("skipped", "the batch ended before this job began".to_owned(), String::new())];
    }
    let mut cases: Vec<_> = job.outcome.properties.iter().map(|property| case(job, property)).collect();
    if job.warnings_denied {
        let warnings = job.outcome.warnings.iter().map(|warning| remark_line("warning", warning) + "\n").collect();
        cases.push(whole_job("failure", "the job has a warning, and warnings are denied".to_owned(), warnings));
    }
    cases
}

fn case<'a>(job: &JobResult, property: &'a PropertyOutcome) -> Case<'a> {
    let name = &property.name;
    let with_problem = |problem, message| Case {
        name,
        problem: Some(problem),
        message,
        details: explanation(property).unwrap_or_default(),
    };
    if let Some(mismatch) = job.mismatches.iter().find(|mismatch| mismatch.property == *name) {
        with_problem("failure", mismatch.to_string())
    } else if job.status == Status::Unfinished && property.finding.verdict() == Verdict::Unknown {
        with_problem("skipped", property.finding.gist())
    } else {
        Case { name, problem: None, message: String::new(), details: String::new() }
    }
}
