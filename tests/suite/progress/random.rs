//! The symbolic engines against the zone engine, whose reading of progress shares no code with theirs.

use std::time::Duration;

use fastrand::Rng;
use throng::{Budget, ProveEngine, ProveOptions, Sanity, Verdict};

use super::generator::{Class, Generator, seeds};
use super::network;

#[test]
fn the_symbolic_engines_and_the_zone_engine_never_disagree() {
    const KINDS: [&str; 4] = ["moves", "time_passes", "soon", "at_last"];
    // For each kind of claim, how often both prove it and how often both refute it.
    let mut agreed = [[0; 2]; KINDS.len()];
    let mut undecided = 0;
    for seed in seeds(6) {
        let mut generator = Generator { random: Rng::with_seed(seed), class: Class::Timed };
        let model = generator.model(1 + seed as usize % 2);
        let text = format!(
            "{model}property moves: not deadlock\nproperty time_passes: not timelock
            property soon: forall i: {} within {}\nproperty at_last: forall i: {}",
            generator.wait(),
            generator.random.u8(..5),
            generator.wait()
        );
        let [symbolic, zones] = [ProveEngine::Symbolic, ProveEngine::Zones].map(|engine| {
            let options = ProveOptions { engine, sanity: Sanity::Off, ..ProveOptions::default() };
            let outcome =
                throng::prove(&network(&text), &options, &Budget::default().with_timeout(Duration::from_secs(20)));
            outcome.unwrap_or_else(|error| panic!("seed {seed}, {engine:?}: {error}\n{text}"))
        });
        for (kind, agreed) in KINDS.iter().zip(&mut agreed) {
            match [&symbolic, &zones].map(|outcome| outcome.verdict(kind).unwrap()) {
                [Verdict::Proved, Verdict::Proved] => agreed[0] += 1,
                [Verdict::Violated, Verdict::Violated] => agreed[1] += 1,
                verdicts if verdicts.contains(&Verdict::Unknown) => {
                    println!("seed {seed}, {kind}: {verdicts:?}");
                    undecided += 1;
                }
                verdicts => panic!("seed {seed}, {kind}: {verdicts:?}\n{text}"),
            }
        }
    }
    println!("{KINDS:?}: {agreed:?}, and {undecided} undecided");
    assert!(agreed.iter().flatten().all(|&count| count > 0), "{agreed:?}");
}
