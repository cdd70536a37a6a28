//! What no input can show: a planted fault, and the states that other engines get.

use itertools::Itertools;

use super::Reachable;
use super::timing::time;
use crate::base::budget::Budget;
use crate::front::network::Network;
use crate::interpreter::Instance;
use crate::kernel::System;
use crate::kernel::zones::{Answer, Precision, Prover, Reduction};
use crate::logic::Rational;

const LATE: &str = "global x: clock = 0
    automaton a {
        initial location first  location second  location early
        transition first -> second { when x >= 2 }
        transition second -> early { when x < 1 }
    }
    property never: q[a] != early";

#[test]
fn a_planted_extrapolation_that_is_too_coarse_gives_a_path_that_no_run_follows() {
    let budget = &Budget::for_jobs(1);
    let model = &Network::parse(LATE).unwrap().model;
    let system = &System::new(model, budget).unwrap();
    for precision in [Precision::Planted, Precision::LowerUpper] {
        let reduction = Reduction { precision, ..Reduction::default() };
        let mut prover = Prover::new(system, model.properties.iter().collect(), reduction, budget).unwrap();
        let (_, answer) = std::iter::repeat_with(|| prover.advance(100, 1, budget).unwrap()).flatten().next().unwrap();
        match answer {
            Answer::Path(path) => {
                assert_eq!(precision, Precision::Planted);
                assert!(time(prover.layout(), &path, false, budget).unwrap().is_none());
            }
            answer => assert!(matches!(answer, Answer::Proved(_)) && precision == Precision::LowerUpper),
        }
    }
}

#[test]
fn the_reachable_states_are_listed_once_up_to_renaming_and_an_asked_one_has_a_run() {
    let budget = &Budget::for_jobs(1);
    // Each process may point to any other, once. On 3 nodes there are 7 such graphs.
    let text = "automaton p(i) { var next: index = none  initial location a
        transition a with j { when next[i] = none; next[i] := j } }
        reachable all: forall i: next[i] != none
        reachable own: exists i: next[i] = i";
    let model = &Network::parse(text).unwrap().model;
    let asked = model.properties.iter().map(|query| query.formula.not()).collect_vec();
    let reachable = Reachable::explore(model, 3, &asked, 1000, budget).unwrap().unwrap();
    assert!(reachable.is_complete());
    // The cycle of three has two renamings that colours cannot tell apart.
    assert!((7..=8).contains(&reachable.states().count()));
    let run = reachable.run_to(0, budget).unwrap().unwrap();
    let replayed = Instance::new(model, 3).replay(&run, None).unwrap();
    assert_eq!(replayed.states().last().unwrap().iter().filter(|&cell| *cell != Rational::ZERO).count(), 3);
    assert!(reachable.run_to(1, budget).unwrap().is_none());
}
