//! A second reading of docs/language.md, against which throng's is tested on random programs. See docs/testing.md.
//!
//! It shares no code with throng: it has its own tree, printer, rules on names and explicit-state evaluator, and
//! throng sees only the text. So it finds the faults of the parser and the elaborator, which all engines share.

mod expressions;
mod labels;
mod print;
mod programs;
mod reach;
mod rules;
mod scope;
mod state;
mod steps;
mod tree;
mod trial;
mod updates;

use std::collections::BTreeMap;

use programs::Meeting;
use rules::Breach;
use trial::{Agreement, Trial};

/// How often the readings agreed in each way. Fails with the seeds on which they did not.
fn compare(seeds: impl IntoIterator<Item = u64>, meeting: Meeting) -> BTreeMap<Agreement, usize> {
    let mut tally = BTreeMap::new();
    let mut faulty = Vec::new();
    for seed in seeds {
        let (trial, compared) = Trial::run(seed, meeting);
        if let Err(fault) = compared {
            println!("// seed {seed}: {fault}\n{}", trial.text);
            faulty.push(seed);
        }
        for agreement in trial.agreements {
            *tally.entry(agreement).or_default() += 1;
        }
    }
    println!("{tally:?}");
    assert_eq!(faulty, [0; 0], "these seeds show faults");
    tally
}

#[test]
fn throng_reads_a_slice_of_random_programs_as_documented() {
    // With the last two, these seeds show each of the faults that docs/testing.md lists.
    let tally = compare((0..100).chain([126, 445]), Meeting::Channels);
    // Agreement means little unless every kind of answer is common.
    for agreement in [Agreement::Run(1), Agreement::Run(2), Agreement::NoRun, Agreement::Refused(Breach::HidesSize)] {
        assert!(tally[&agreement] >= 5, "{tally:?}");
    }
}

#[test]
fn throng_reads_a_slice_of_random_programs_with_labels_as_documented() {
    let tally = compare(0..60, Meeting::Labels);
    for agreement in [Agreement::Run(1), Agreement::Run(2), Agreement::NoRun] {
        assert!(tally[&agreement] >= 5, "{tally:?}");
    }
}

#[test]
#[ignore = "runs the seeds in THRONG_SEEDS, as in `0..5000`"]
fn throng_reads_many_random_programs_as_documented() {
    compare(crate::library::chosen_seeds(), Meeting::Channels);
}

#[test]
#[ignore = "runs the seeds in THRONG_SEEDS, as in `0..5000`"]
fn throng_reads_many_random_programs_with_labels_as_documented() {
    compare(crate::library::chosen_seeds(), Meeting::Labels);
}
