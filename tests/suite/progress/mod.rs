//! Deadlock, timelock and response.

mod commands;
mod generator;
mod random;
mod response;
mod saved;
mod stuck;
mod syntax;

use std::time::Duration;

use throng::{Budget, Network, Outcome, ProveEngine, ProveOptions, Verdict};

const FISCHER: &str = "param A, B: real
assume 0 < A < B
global g: index = none
automaton process(i) {
    var x: clock = 0
    initial location idle
    location req { invariant x[i] <= A }
    location wait
    location cs
    transition idle -> req { when g = none; x[i] := 0 }
    transition req -> wait { g := i; x[i] := 0 }
    transition wait -> req { when g = none; x[i] := 0 }
    transition wait -> cs { when g = i and x[i] >= B }
    transition cs -> idle { g := none }
}
";

fn budget() -> Budget {
    Budget::default().with_timeout(Duration::from_secs(300))
}

fn network(text: &str) -> Network {
    Network::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Without the zone engine, which has a reading of its own.
fn prove(text: &str) -> Outcome {
    let options = ProveOptions { engine: ProveEngine::Symbolic, ..ProveOptions::default() };
    throng::prove(&network(text), &options, &budget()).unwrap_or_else(|it| panic!("{it}\n{text}"))
}

/// Each of `claims` is a formula, with whether it holds of `model`.
#[track_caller]
fn assert_decided(model: &str, claims: &[(&str, bool)]) -> Outcome {
    let properties = claims.iter().enumerate().map(|(k, (formula, _))| format!("\nproperty p{k}: {formula}"));
    let outcome = prove(&properties.fold(model.to_owned(), |text, property| text + &property));
    for ((formula, holds), entry) in claims.iter().zip(&outcome.properties) {
        let expected = if *holds { Verdict::Proved } else { Verdict::Violated };
        assert_eq!(entry.finding.verdict(), expected, "{formula}\n{model}\n{}", throng::report::text(&outcome));
    }
    outcome
}
