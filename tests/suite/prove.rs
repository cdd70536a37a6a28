//! `prove`, and the case studies.

use throng::{Budget, Changes, CheckOptions, ProveEngine, ProveOptions, Source, Verdict};

use crate::library::{case_study, changed, check, network, prove, report, verdicts, without_lemmas};

const WITH_LEMMAS: [&str; 9] = [
    "barrier",
    "fischer-classic",
    "fischer-drift",
    "german",
    "leader-election",
    "lynch-shavit",
    "sats-separation",
    "ticket-lock",
    "train-gate",
];

/// Proves `text`, and has `check` confirm the printed lemmas, both pasted in and from a file.
fn assert_proved(text: &str, options: &ProveOptions, jobs: usize) -> Vec<String> {
    let outcome = throng::prove(&network(text), options, &Budget::default().with_jobs(jobs)).unwrap();
    assert_eq!(outcome.summary(), Verdict::Proved, "{}", report(&outcome));
    let lemmas = outcome.lemmas.join("\n");
    assert_eq!(check(&format!("{text}\n{lemmas}")).summary(), Verdict::Proved, "{lemmas}");
    let from_file = changed(text, Changes { queries: vec![Source::new("lemmas.rha", &lemmas)], ..Changes::default() });
    let checked = throng::check(&from_file, &CheckOptions::default(), &Budget::default()).unwrap();
    assert_eq!(
        (checked.summary(), checked.properties.len()),
        (Verdict::Proved, outcome.properties.len() + outcome.lemmas.len())
    );
    outcome.lemmas
}

fn only(text: &str, property: &str) -> String {
    changed(text, Changes { only: vec![property.to_owned()], ..Changes::default() }).to_rha()
}

#[test]
fn the_case_studies_are_inductive_with_their_lemmas_and_raise_no_alarm() {
    for name in WITH_LEMMAS.into_iter().chain(["sats", "timed-sats", "fischer"]) {
        let outcome = check(&case_study(name));
        assert_eq!((outcome.summary(), &outcome.warnings[..]), (Verdict::Proved, &[][..]), "{name}");
    }
}

#[test]
fn the_case_studies_are_proved_from_the_property_alone() {
    let bare = WITH_LEMMAS.map(|name| without_lemmas(&case_study(name)));
    for text in bare.into_iter().chain([only(&case_study("fischer"), "f"), only(&case_study("timed-sats"), "E")]) {
        assert_eq!(check(&text).summary(), Verdict::NotInductive, "{text}");
        assert_proved(&text, &ProveOptions::default(), 2);
    }
}

#[test]
fn each_algorithm_proves_by_itself_on_one_thread() {
    for name in ["fischer-classic", "sats-separation", "german"] {
        for (prepass, control_flow) in [(false, true), (true, false), (false, false)] {
            let options = ProveOptions { engine: ProveEngine::Pdr, prepass, control_flow, ..ProveOptions::default() };
            assert_proved(&without_lemmas(&case_study(name)), &options, 1);
        }
    }
}

#[test]
fn every_printed_lemma_is_needed() {
    let text = without_lemmas(&case_study("fischer-classic"));
    let lemmas = assert_proved(&text, &ProveOptions::default(), 1);
    for skipped in 0..lemmas.len() {
        let fewer = [&lemmas[..skipped], &lemmas[skipped + 1..]].concat().join("\n");
        assert_eq!(
            check(&format!("{text}\n{fewer}")).verdict("mutex"),
            Some(Verdict::NotInductive),
            "{}",
            lemmas[skipped]
        );
    }
}

#[test]
fn separation_fails_just_below_its_head_start() {
    let text = without_lemmas(&case_study("sats-separation")).replace("49/4", "12.2");
    assert_eq!(verdicts(&prove(&text)), "violated 2/4");
}

#[test]
fn the_published_crosses_on_sats_are_true() {
    for (name, gap) in [("sats", "G"), ("timed-sats", "LS")] {
        let guards = vec![("approach".to_owned(), format!("last != i and q[last] = Base and x[last] >= {gap}"))];
        let outcome = prove(&changed(&case_study(name), Changes { guards, ..Changes::default() }).to_rha());
        assert_eq!(verdicts(&outcome), "proved, proved, proved, proved");
        assert!(outcome.warnings[0].text.contains("`Base` is never reached"), "{:?}", outcome.warnings);
    }
}

#[test]
fn a_false_lemma_is_reported_and_not_used() {
    let text = without_lemmas(&case_study("fischer-classic")) + "\nlemma nobody: forall i: q[i] != cs";
    assert_eq!(verdicts(&prove(&text)), "proved, violated 1/3");
    assert_eq!(verdicts(&prove(&text.replace("A < B", "A >= B"))), "violated 2/6, violated 1/3");
}

#[test]
fn a_bug_that_needs_more_processes_than_are_sampled_is_found() {
    let text =
        "automaton p(i) { initial location a  location b  transition a -> b }  property few: count(i: q[i] = b) <= 5";
    assert_eq!(verdicts(&prove(text)), "violated 6/6");
}

#[test]
fn a_guard_on_all_processes_may_need_a_lemma_that_one_exists() {
    let text = "global held, twice: bool = false  automaton p(i) { initial location idle  location busy
            transition idle -> busy { when forall j: q[j] = idle; twice := held; held := true }
            transition busy -> idle { held := false } }
        property once: not twice";
    let lemmas = assert_proved(text, &ProveOptions::default(), 2);
    assert!(lemmas.iter().any(|lemma| lemma.contains("exists")), "{lemmas:?}");
}

#[test]
fn a_pointer_may_name_the_process_that_stops_time() {
    let text = "global owner: index = none  global age: clock = 0  global late: bool = false
        automaton p(i) { initial location idle  location busy { invariant age <= 1 }
            transition idle -> busy { when owner = none; owner := i; age := 0 }  transition busy -> idle { owner := none } }
        transition notice() { when owner != none and age > 1; late := true }
        property prompt: not late";
    assert_proved(text, &ProveOptions::default(), 2);
}

#[test]
fn counting_is_proved_for_bounded_n_and_for_all() {
    let text = "global inside: int = 0  automaton p(i) { initial location away  location here
            transition away -> here { inside := inside + 1 }  transition here -> away { inside := inside - 1 } }
        property fits: inside <= N";
    assert_proved(&format!("assume N <= 3  {text}"), &ProveOptions::default(), 2);
    assert_proved(text, &ProveOptions::default(), 2);
}

#[test]
fn lemmas_avoid_the_users_names() {
    let text = "global i, j: bool = false  automaton k(own) { initial location l  location `odd name`
            transition l -> `odd name` { when not i; i := true }  transition `odd name` -> l { i := false } }
        property inferred_1: count(a: q[a] = `odd name`) <= 1";
    assert_eq!(
        assert_proved(text, &ProveOptions::default(), 1),
        ["lemma inferred_2: forall m: q[m] = `odd name` implies i"]
    );
}

#[test]
fn one_lemma_does_for_a_long_chain_of_locations() {
    let chain: String = (1..40).map(|k| format!("location s{k}  transition s{k} -> s{}\n", k + 1)).collect();
    let text = format!(
        "global owner: index = none  automaton p(i) {{ initial location s0  {chain}  location s40
            transition s0 -> s1 {{ when owner = none; owner := i }}  transition s40 -> s0 {{ owner := none }} }}
        property apart: forall i, j: q[i] = s1 and q[j] = s9 implies i = j"
    );
    assert!(assert_proved(&text, &ProveOptions::default(), 1).len() <= 3);
}

#[test]
fn the_search_goes_on_to_larger_instances_where_that_is_cheap() {
    let text = "global bad: bool = false  transition t() { when 2 * N = 14; bad := true }  property p: not bad";
    assert_eq!(verdicts(&prove(text)), "violated 7/1");
}
