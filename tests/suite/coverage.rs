//! What a proof covers, and what the exit code and the lemmas promise.

use throng::outcome::Finding;
use throng::{Budget, Changes, CheckOptions, Network, ProveOptions, SearchOptions, Source, Verdict};

use crate::library::{case_study, changed, check, network, prove, report, search, verdicts};

const LOCK: &str = "automaton p(i) { initial location idle  location cs
        transition idle -> cs { when forall j: q[j] = idle }  transition cs -> idle }
    property mutex: forall i, j: q[i] = cs and q[j] = cs implies i = j";

#[test]
fn the_summary_and_the_json_say_which_sizes_are_covered() {
    let table = [
        ("", "for every N"),
        ("assume N >= 2", "for every N >= 2"),
        ("assume 2 * N > 5", "for every N >= 3"),
        ("assume N = 1", "for N = 1"),
        ("assume N = 1000", "for N = 1000"),
        ("assume N <= 40", "for every N <= 40"),
        ("assume 2 <= N < 6", "for every N from 2 to 5"),
        ("assume N != 3", "for every N that the model allows"),
        ("param K: int  assume K >= 1 and 3 * K < N", "for every N >= 4 that the model allows"),
        ("initially exists i, j: i != j", "for every N >= 2"),
    ];
    for (restriction, sizes) in table {
        let outcome = check(&format!("{restriction}\n{LOCK}"));
        let text = report(&outcome);
        assert!(text.ends_with(&format!("1 proved {sizes} (0.000 s)\n")), "{restriction}: {text}");
        assert_eq!(text.contains("query for every N"), restriction.is_empty(), "{text}");
        let json: serde_json::Value = serde_json::from_str(&throng::report::json(&outcome)).unwrap();
        assert_eq!(json["sizes"]["text"], sizes);
    }
}

#[test]
fn a_size_that_is_set_is_the_only_one_covered() {
    let network = changed(LOCK, Changes { values: vec![("N".into(), "1".into())], ..Changes::default() });
    let text = report(&throng::prove(&network, &ProveOptions::default(), &Budget::default()).unwrap());
    assert!(text.contains("1 proved for N = 1") && !text.contains("every N"), "{text}");
}

#[test]
fn sizes_that_only_the_initial_condition_leaves_out_get_a_note() {
    let notes = |restriction| check(&format!("{restriction}\n{LOCK}")).notes;
    assert_eq!(
        notes("initially exists i, j: i != j")[0].text,
        "sizes below N = 2 have no initial state, and are left out"
    );
    assert_eq!(notes("assume N >= 2"), []);
}

#[test]
fn a_larger_size_with_no_initial_state_is_refused_with_the_assumption_that_would_say_so() {
    let table = [
        ("global owner: index  initially forall i: owner = i", 2, "N = 1"),
        ("global rank[i]: nat = 3 - i", 4, "N <= 3"),
        ("global rank[i]: nat = 40 - i", 41, "N <= 40"),
        ("global on[i]: bool  initially forall i, j: on[i] = on[j] implies i = j", 3, "N <= 2"),
        ("initially N != 3 or 1 > 2", 3, "N != 3"),
    ];
    for (restriction, missing, assumption) in table {
        let text = format!("{restriction}\n{LOCK}");
        let error = throng::prove(&network(&text), &ProveOptions::default(), &Budget::default()).unwrap_err();
        let message = error.to_string();
        assert!(message.contains("model.rha:1:") && message.contains(&format!("for N = {missing},")), "{message}");
        assert!(message.contains(&format!("`assume {assumption}`")), "{message}");
        assert_eq!(check(&format!("assume {assumption}\n{text}")).summary(), Verdict::Proved);
        // A search claims nothing of the sizes that it leaves out.
        assert_eq!(verdicts(&search(&text)), "unknown");
    }
}

#[test]
fn a_model_with_no_processes_mentions_neither_n_nor_n0() {
    let text = "global x: int = 0  transition up { x := x + 1 }
        property low: x <= 2  property signed: x >= 0  property far: x != 1000000";
    let outcomes = [check(text), search(text)];
    for outcome in outcomes {
        let shown = report(&outcome);
        assert!(
            !shown.contains("N =") && !shown.contains("N <") && !shown.contains("every N") && !shown.contains("N0"),
            "{shown}"
        );
        assert!(outcome.sizes.is_none() && outcome.properties.iter().all(|property| property.cutoff.is_none()));
    }
    assert!(report(&check("global x: int = 0  property p: x <= N")).contains("for every N"));
}

#[test]
fn everything_that_is_asked_for_counts_for_the_summary() {
    let model = "automaton p(i) { initial location a  location b  location c  transition a -> b }
        property fine: forall i: q[i] != c";
    assert_eq!(prove(&format!("{model}  reachable works: exists i: q[i] = b")).summary(), Verdict::Proved);
    assert_eq!(prove(&format!("{model}  reachable works: exists i: q[i] = c")).summary(), Verdict::Unreachable);
    let far = "global x: int = 0  transition up { x := x + 1 }  property signed: x >= 0  reachable far: x = 100";
    assert_eq!(check(far).summary(), Verdict::Unknown);
}

#[test]
fn a_skipped_query_is_unknown_in_its_place() {
    let model = Source::new("m.xta", "process P() { state a; init a; }  system P;");
    let load = |queries: &str, only: &[&str]| {
        let only = only.iter().map(ToString::to_string).collect();
        let changes = Changes { queries: vec![Source::new("m.q", queries)], only, ..Changes::default() };
        Network::from_source(&model, &changes).unwrap()
    };
    let queries = "A[] P.a\nPr[<=10](<> P.a)\nE<> P.a";
    let check = |network| throng::check(&network, &CheckOptions::default(), &Budget::default()).unwrap();
    let outcome = check(load(queries, &[]));
    assert_eq!((verdicts(&outcome).as_str(), outcome.summary()), ("proved, unknown, reached 1/0", Verdict::Unknown));
    let Finding::Unknown { reason } = &outcome.properties[1].finding else { unreachable!() };
    assert_eq!(reason.cause.code(), "skipped");
    assert_eq!(verdicts(&check(load(queries, &["2"]))), "unknown");
    assert_eq!(check(load(queries, &["1"])).summary(), Verdict::Proved);
    let searched = throng::search(&load(queries, &[]), &SearchOptions::default(), &Budget::default()).unwrap();
    assert_eq!(verdicts(&searched), "unknown, unknown, reached 1/0");
}

fn check_only(text: &str, property: &str, lemmas: &str) -> throng::Outcome {
    let changes = Changes {
        only: vec![property.to_owned()],
        queries: vec![Source::new("lemmas.rha", lemmas)],
        ..Changes::default()
    };
    throng::check(&changed(text, changes), &CheckOptions::default(), &Budget::default()).unwrap()
}

#[test]
fn the_printed_lemmas_prove_each_property_when_it_alone_is_asked_for() {
    let text = case_study("fischer");
    let alone = changed(&text, Changes { only: vec!["f".to_owned()], ..Changes::default() });
    let for_f = throng::prove(&alone, &ProveOptions::default(), &Budget::default()).unwrap().lemmas;
    assert_eq!(verdicts(&check_only(&text, "f", &for_f.join("\n"))), "proved");

    // With the whole list no lemma is needed, as the properties carry each other.
    let for_all = prove(&text).lemmas;
    for (name, _) in network(&text).properties() {
        assert_eq!(verdicts(&check_only(&text, name, &for_all.join("\n"))), "proved", "{name}");
    }
}

#[test]
fn a_false_helper_proves_nothing_and_is_named() {
    let unguarded = LOCK.replace("{ when forall j: q[j] = idle }", "");
    let outcome = check_only(&unguarded, "mutex", "lemma nobody: forall i: q[i] = idle");
    assert_eq!(verdicts(&outcome), "not-inductive");
    assert_eq!(outcome.notes[0].text, "`nobody` is not-inductive, so it is not assumed");
}

#[test]
fn prove_proves_whatever_check_does() {
    let rods = include_str!("../fixtures/rods.rha");
    assert_eq!(check(rods).summary(), Verdict::Proved);
    for jobs in [1, 2] {
        let outcome = throng::prove(&network(rods), &ProveOptions::default(), &Budget::default().with_jobs(jobs));
        assert_eq!(outcome.unwrap().summary(), Verdict::Proved);
    }
}

#[test]
fn a_property_about_one_size_is_not_proved_for_every_n() {
    let folder = crate::process::Folder::new();
    let model = "automaton p(i) { var x: int = 0  initial location l }
        property one: N = 3 implies forall i: x[i] = 0
        property all: forall i: N = 3 or x[i] = 0";
    folder.write("m.rha", model);
    let out = folder.throng("check m.rha").out;
    assert!(out.contains("1 proved for N = 3, 1 proved for every N"), "{out}");
}
