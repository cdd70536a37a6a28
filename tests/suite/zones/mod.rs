//! The zone engine.

mod export;
mod grid;
mod progress;
mod random;
mod safety;

use std::time::Duration;

use throng::{Budget, Network, Outcome, ProveEngine, ProveOptions, Sanity};

fn options(symmetry: bool) -> ProveOptions {
    ProveOptions { engine: ProveEngine::Zones, sanity: Sanity::Off, symmetry, ..ProveOptions::default() }
}

/// `prove --engine zones`. The time limit is only there to end a search that never would.
fn explore(network: &Network, symmetry: bool) -> Outcome {
    throng::prove(network, &options(symmetry), &Budget::for_jobs(1).with_timeout(Duration::from_secs(30))).unwrap()
}
