//! Random networks, on which the engines, exact instances and random runs must agree. See docs/testing.md.

mod expressions;
mod fixed;
mod ledger;
mod networks;
mod properties;
mod sketch;
mod transitions;
mod trial;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use itertools::Itertools;
use throng::Verdict;

use trial::Trial;

const SEEDS_IN_A_REPORT: u64 = 500;

#[derive(Default)]
struct Tally {
    /// Networks that could start, and so were compared.
    compared: usize,
    faulty: Vec<u64>,
    /// For each command: how often it ran, for how long, and how often it gave each verdict.
    commands: BTreeMap<String, (u32, Duration, BTreeMap<String, usize>)>,
}

impl Tally {
    fn of(seeds: Range<u64>, timeout: Duration) -> Self {
        let mut tally = Self::default();
        for seed in seeds.clone() {
            tally.add(seed, Trial::run(seed, timeout));
            if (seed + 1) % SEEDS_IN_A_REPORT == 0 || seed + 1 == seeds.end {
                tally.print(seeds.start..seed + 1);
            }
        }
        tally
    }

    fn add(&mut self, seed: u64, trial: Trial) {
        if !trial.ledger.faults.is_empty() {
            println!("// seed {seed}: {}\n{}", trial.ledger.faults.join("\n// "), trial.text);
            self.faulty.push(seed);
        }
        self.compared += usize::from(!trial.ledger.verdicts.is_empty());
        for (source, time) in trial.times {
            let (calls, total, _) = self.commands.entry(source).or_default();
            (*calls, *total) = (*calls + 1, *total + time);
        }
        for (source, verdict) in trial.ledger.verdicts {
            *self.commands.entry(source).or_default().2.entry(verdict.to_string()).or_default() += 1;
        }
    }

    fn print(&self, seeds: Range<u64>) {
        println!("seeds {seeds:?}: {} networks compared, {} with faults", self.compared, self.faulty.len());
        for (source, (calls, time, verdicts)) in &self.commands {
            let verdicts = verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).join(", ");
            println!("  {source:24}{calls:6} calls {:6.0} s  {verdicts}", time.as_secs_f64());
        }
    }

    fn count(&self, source: &str, verdict: Verdict) -> usize {
        self.commands[source].2.get(&verdict.to_string()).copied().unwrap_or(0)
    }
}

#[test]
fn engines_agree_on_a_slice_of_random_networks() {
    const SEEDS: usize = 70;
    let tally = Tally::of(0..SEEDS as u64, Duration::from_secs(1));
    assert_eq!(tally.faulty, [0; 0], "these seeds show faults");
    // Agreement means little unless the networks start, and both answers are common.
    assert!(tally.compared > SEEDS / 2);
    assert!(tally.count("check", Verdict::Proved) > SEEDS / 2);
    assert!(tally.count("search", Verdict::Violated) > SEEDS / 2);
}

#[test]
#[ignore = "runs the seeds in THRONG_SEEDS, as in `0..24000`"]
fn engines_agree_on_a_range_of_random_networks() {
    let milliseconds = std::env::var("THRONG_TIMEOUT_MS").map_or(1000, |text| text.parse().expect("a whole number"));
    assert_eq!(
        Tally::of(crate::library::chosen_seeds(), Duration::from_millis(milliseconds)).faulty,
        [0; 0],
        "these seeds show faults"
    );
}
