use super::*;
use crate::base::budget::Budget;
use crate::front::network::Network;
use crate::interpreter::{Instance, Run};
use crate::kernel::{Conjecture, System};
use crate::outcome::Verdict;

/// A proof of the first property.
fn proof(network: &Network) -> Proof {
    let budget = &Budget::default();
    let system = &System::new(&network.model, budget).unwrap();
    let candidates = &[network.model.properties[0].formula.clone()];
    Conjecture { system, known: &[], candidates, budget }.prove_all().unwrap().unwrap().remove(0)
}

#[test]
fn a_proof_and_a_run_that_disagree_are_an_internal_error() {
    let safe = Network::parse("global on: bool = true  property p: on").unwrap();
    let buggy = Network::parse("global on: bool = false  property p: on").unwrap();
    let run = Run { n: 1, start: [false.into()].into(), moves: Vec::new(), arbitrary: Vec::new() };
    let violation = Instance::new(&buggy.model, 1).violation_by(&run, &buggy.model.properties[0]).unwrap().unwrap();
    let board = Board::for_model(&buggy.model);
    board.post_violation(GoalId(0), violation).unwrap();
    assert!(matches!(board.post_proof(GoalId(0), proof(&safe)), Err(GaveUp::Internal(_))));
    assert_eq!(board.verdict(GoalId(0)), Verdict::Violated);
}

#[test]
fn a_proof_settles_only_the_property_that_it_is_about() {
    let network = Network::parse("global on: bool = true  property p: on  property r: not on").unwrap();
    let board = Board::for_model(&network.model);
    assert!(matches!(board.post_proof(GoalId(1), proof(&network)), Err(GaveUp::Internal(_))));
    assert_eq!(board.open().len(), 2);
}

#[test]
fn an_engine_that_ignores_its_budget_loses_no_verdict() {
    let network = Network::parse("property p: true  property r: true").unwrap();
    let proof = proof(&network);
    let outcome = Board::for_model(&network.model).run(&Budget::default(), |board, budget| {
        board.post_proof(GoalId(0), proof)?;
        budget.cancel();
        loop {
            std::thread::park();
        }
    });
    let outcome = outcome.unwrap();
    assert_eq!([outcome.verdict("p"), outcome.verdict("r")], [Some(Verdict::Proved), Some(Verdict::Unknown)]);
}
