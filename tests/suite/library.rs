//! Runs the library, and puts what comes back into a form that a table can hold.

use std::ops::Range;

use itertools::Itertools;
use throng::outcome::Finding;
use throng::{Budget, Changes, CheckEngine, CheckOptions, Network, Outcome, ProveOptions, SearchOptions, Source};

pub fn network(text: &str) -> Network {
    Network::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

pub fn case_study(name: &str) -> String {
    std::fs::read_to_string(format!("{}/case-studies/{name}.rha", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn changed(text: &str, changes: Changes) -> Network {
    Network::from_source(&Source::new("model.rha", text), &changes).unwrap_or_else(|error| panic!("{error}"))
}

pub fn without_lemmas(text: &str) -> String {
    let is_help = |line: &&str| ["lemma ", "at ", "scc ", "loop "].iter().any(|word| line.starts_with(word));
    network(text).to_rha().lines().filter(|line| !is_help(line)).join("\n")
}

pub fn check_with(engine: CheckEngine, text: &str) -> Outcome {
    throng::check(&network(text), &CheckOptions { engine, ..CheckOptions::default() }, &Budget::default()).unwrap()
}

pub fn check(text: &str) -> Outcome {
    check_with(CheckEngine::Auto, text)
}

pub fn prove(text: &str) -> Outcome {
    throng::prove(&network(text), &ProveOptions::default(), &Budget::default()).unwrap()
}

pub fn search(text: &str) -> Outcome {
    throng::search(&network(text), &SearchOptions { max_n: Some(3), depth: 8 }, &Budget::default()).unwrap()
}

/// As in `proved, violated 2/5`, where a run has 2 processes and 5 steps.
pub fn verdicts(outcome: &Outcome) -> String {
    let brief = |finding: &Finding| match finding.trace() {
        Some(trace) => format!("{} {}/{}", finding.verdict(), trace.n, trace.length),
        None => finding.verdict().to_string(),
    };
    outcome.properties.iter().map(|property| brief(&property.finding)).join(", ")
}

/// The text report, with no times in it.
pub fn report(outcome: &Outcome) -> String {
    throng::report::text(&Outcome { seconds: 0.0, ..outcome.clone() })
}

/// The seeds that `THRONG_SEEDS` asks a random test to run.
pub fn chosen_seeds() -> Range<u64> {
    let seeds = std::env::var("THRONG_SEEDS").expect("THRONG_SEEDS is set");
    let bounds = seeds.split("..").map(|bound| bound.parse().expect("a seed is a whole number")).collect_tuple();
    let (first, end) = bounds.expect("THRONG_SEEDS is a range, as in `0..24000`");
    first..end
}
