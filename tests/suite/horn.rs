//! Relational invariants from Horn clauses.

use std::time::Duration;

use itertools::Itertools;
use throng::{Budget, Network, Outcome, ProveEngine, ProveOptions, Verdict, report};

use crate::certificates::{audit, cvc5, models_with_taken_words, without_lemmas, z3};
use crate::process::throng;

const FISCHER: &str = "case-studies/fischer-classic.rha";

fn prove(network: &Network, budget: &Budget) -> Outcome {
    throng::prove(network, &ProveOptions { engine: ProveEngine::Horn, ..ProveOptions::default() }, budget).unwrap()
}

/// What each k came to, on the way to a proof that `check` and cvc5 confirm.
#[track_caller]
fn ascent(network: &Network) -> String {
    let outcome = prove(network, &Budget::default());
    assert_eq!(outcome.summary(), Verdict::Proved, "{}", report::text(&outcome));
    audit(network, &outcome);
    let notes = outcome.notes.iter().filter(|note| note.text.starts_with("Horn"));
    notes.map(|note| note.text.split_once(": ").unwrap().1).join("; ")
}

#[test]
fn classic_fischer_takes_two_processes() {
    assert_eq!(ascent(&without_lemmas(FISCHER)), "k = 1 fails, k = 2 succeeds");
}

#[test]
fn the_train_gate_and_the_barrier_are_proved() {
    for name in ["train-gate", "barrier"] {
        assert_eq!(ascent(&without_lemmas(format!("case-studies/{name}.rha"))), "k = 1 succeeds");
    }
}

#[test]
fn two_tokens_take_three_processes() {
    let network = Network::parse(
        "global free: int = 2
         automaton user(i) {
             initial location idle; location busy
             transition idle -> busy { when free > 0; free := free - 1 }
         }
         property two: count(i: q[i] = busy) <= 2",
    );
    assert_eq!(ascent(&network.unwrap()), "k = 1 fails, k = 2 fails, k = 3 succeeds");
}

#[test]
fn the_target_of_a_pointer_is_one_of_the_processes() {
    let network = Network::parse(
        "global last: index = none; global seen: int = 0
         automaton node(i) {
             var mark: int = 0
             initial location idle
             transition idle { last := i; mark[i] := mark[i] + 1 }
             transition idle { when last != none; seen := mark[last] }
         }
         property sign: seen >= 0",
    );
    assert_eq!(ascent(&network.unwrap()), "k = 1 succeeds");
}

#[test]
fn an_update_may_hold_a_quantifier() {
    let network = Network::parse(
        "global all_done: bool = false
         automaton worker(i) {
             initial location busy; location done; location gone
             transition busy -> done
             transition done { all_done := forall j: q[j] != busy }
             transition done -> gone { when all_done }
         }
         property together: forall i, j: q[i] = gone implies q[j] != busy",
    );
    assert_eq!(ascent(&network.unwrap()), "k = 1 fails, k = 2 succeeds");
}

#[test]
fn ids_may_be_ordered() {
    let network = Network::parse(
        "global best: index = none
         automaton node(i) {
             initial location idle; location offered; location done
             transition idle -> offered { best := if i > best then i else best }
             transition offered -> done
         }
         property greatest: forall i: q[i] = done implies i <= best",
    );
    assert_eq!(ascent(&network.unwrap()), "k = 1 succeeds");
}

#[test]
fn a_bug_is_shown_by_a_run_and_not_by_spacer() {
    let text = without_lemmas(FISCHER).to_rha().replace("A < B", "A >= B");
    for jobs in [1, 2] {
        let outcome = prove(&Network::parse(&text).unwrap(), &Budget::default().with_jobs(jobs));
        let trace = outcome.properties[0].finding.trace().expect("a run");
        assert_eq!((outcome.summary(), trace.n), (Verdict::Violated, 2));
    }
}

#[test]
fn what_no_k_proves_is_unknown() {
    // True, but only by counting all processes.
    let network = Network::parse(
        "global inside: int = 0
         automaton user(i) {
             initial location away; location here
             transition away -> here { inside := inside + 1 }
             transition here -> away { inside := inside - 1 }
         }
         property counted: inside >= 0",
    );
    let outcome = prove(&network.unwrap(), &Budget::default());
    assert_eq!(outcome.summary(), Verdict::Unknown);
    assert!(report::text(&outcome).contains("k = 1 fails, k = 2 fails"), "{}", report::text(&outcome));
}

#[test]
fn spacer_stops_with_the_budget() {
    let budget = Budget::default().with_jobs(1).with_timeout(Duration::from_secs(600));
    let cancelled = budget.clone();
    let budget = budget.with_progress(move |status| {
        if status.ends_with("k = 2") {
            cancelled.cancel();
        }
    });
    let text = report::text(&prove(&without_lemmas(FISCHER), &budget));
    assert!(text.contains("interrupted; ") && text.contains("k = 1 fails"), "{text}");
}

#[test]
fn the_export_is_well_formed_and_has_interference() {
    let text = without_lemmas(FISCHER).to_horn(None, &Budget::default()).unwrap();
    assert!(text.contains("(set-logic HORN)") && text.ends_with("(check-sat)\n"));
    let declared = text.lines().filter_map(|line| line.strip_prefix("(declare-fun ")?.split(' ').next());
    assert_eq!(declared.collect_vec(), ["Inv1", "Inv2"]);
    let interference = text.rsplit("; interference by transition write\n").next().unwrap();
    assert_eq!(interference.split("\n\n").next().unwrap().matches("(Inv2").count(), 4);
    // cvc5 solves no Horn clauses, but it checks their syntax and their sorts.
    if let Some(answers) = cvc5(&text.replace("HORN", "UFLIRA"), &["--parse-only", "--strict-parsing"]) {
        assert_eq!(answers, Vec::<String>::new());
    }
}

/// Checks that the export has one query, as its last clause, and that Z3 gives this answer.
#[track_caller]
fn assert_export_is(answer: &str, model: &str) {
    let text = Network::parse(model).unwrap().to_horn(None, &Budget::default()).unwrap();
    let commands = text.lines().filter(|line| !line.starts_with(';')).flat_map(str::split_whitespace).join(" ");
    let clauses = commands.strip_suffix(" (check-sat)").unwrap().split(" (assert ").skip(1).collect_vec();
    assert!(clauses.iter().all(|clause| clause.starts_with("(forall ((")), "{text}");
    let queries = clauses.iter().positions(|clause| clause.ends_with(" false)))")).collect_vec();
    assert_eq!(queries, [clauses.len() - 1], "{text}");
    if let Some(answers) = cvc5(&text.replace("HORN", "ALL"), &["--parse-only"]) {
        assert_eq!(answers, Vec::<String>::new());
    }
    let options = ["fp.xform.slice=false", "fp.xform.inline_eager=false", "fp.xform.inline_linear=false"];
    if let Some(answers) = z3(&text, &options) {
        assert_eq!(answers, [answer], "{text}");
    }
}

#[test]
fn the_export_has_exactly_one_query() {
    for (properties, answer) in [
        ("property a: true", "sat"),
        ("property a: x >= 0", "sat"),
        ("property a: x >= 1", "unsat"),
        ("property a: x >= 0; property b: x != -1", "sat"),
        ("property a: x >= 0; property b: x != 2", "unsat"),
        ("property a: x != 2; property b: x >= 0", "unsat"),
    ] {
        assert_export_is(answer, &format!("global x: int = 0; transition up() {{ x := x + 1 }} {properties}"));
    }
}

#[test]
fn the_export_takes_any_name() {
    for model in models_with_taken_words() {
        assert_export_is("sat", &model);
    }
}

#[test]
fn the_command_line_takes_k() {
    let export = |more: &[&str]| {
        let ran = throng(&[&["export", FISCHER], more].concat());
        (ran.exit, ran.out.matches("(declare-fun Inv").count())
    };
    let with_k = |k| export(&["--format", "horn", "--k", k]);
    assert_eq!(
        [with_k("1"), with_k("3"), with_k("0"), with_k("5"), export(&["--k", "2"])],
        [(0, 1), (0, 3), (2, 0), (2, 0), (2, 0)]
    );
}
