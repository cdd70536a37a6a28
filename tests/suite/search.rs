//! `search`.

use itertools::Itertools;
use throng::trace::Action;
use throng::{Budget, SearchOptions};

use crate::library::{case_study, network, report, search, verdicts};

#[test]
fn the_published_bugs_have_their_shortest_tidy_runs() {
    let cases = [
        ("fischer-buggy", "unknown, unknown, unknown, violated 2/5, violated 2/6, violated 2/8"),
        ("sats-no-guard", "unknown, unknown, violated 2/3, violated 2/4"),
    ];
    for (name, expected) in cases {
        let outcome = search(&case_study(name));
        assert_eq!(verdicts(&outcome), expected);
        for trace in outcome.properties.iter().filter_map(|property| property.finding.trace()) {
            let delays = trace
                .steps
                .iter()
                .map(|step| if let Action::Delay { delay } = &step.action { Some(delay) } else { None });
            assert!(delays.clone().flatten().all(|delay| delay.sign().is_gt() && delay.is_integer()), "{trace:?}");
            assert!(delays.tuple_windows().all(|(a, b)| a.is_none() || b.is_none()), "{trace:?}");
        }
    }
}

#[test]
fn fewer_processes_come_before_fewer_steps() {
    let text =
        "global k: int = 0  transition slow(i) { k := k + 1 }  transition fast(i, j) { k := 3 }  property p: k < 3";
    assert_eq!(verdicts(&search(text)), "violated 1/3");
    assert_eq!(verdicts(&search(&format!("assume N >= 2 {text}"))), "violated 2/1");
}

#[test]
fn symmetry_is_broken_only_where_it_holds() {
    let model =
        |guard| format!("automaton p(i) {{ initial location a  location b  transition a -> b {{ when {guard} }} }}");
    assert_eq!(
        verdicts(&search(&format!("{} property p: forall i: q[i] = a", model("exists j: j < i")))),
        "violated 2/1"
    );
    assert_eq!(verdicts(&search(&format!("{} property p: q[1] = a implies q[N] = a", model("true")))), "violated 2/1");
}

#[test]
fn finding_nothing_is_unknown_with_the_bounds() {
    let network = network("global k: int = 0  transition up() { k := k + 1 }  property p: k < 4");
    let outcome = throng::search(&network, &SearchOptions { max_n: Some(2), depth: 3 }, &Budget::default()).unwrap();
    assert!(report(&outcome).contains("p  unknown  no violation in 3 steps\n"));
    let network = crate::library::network("global k: int = 0  transition up(i) { k := k + 1 }  property p: k < 4");
    let outcome = throng::search(&network, &SearchOptions { max_n: Some(2), depth: 3 }, &Budget::default()).unwrap();
    assert!(report(&outcome).contains("p  unknown  N0 = 2 (e = 0, k = 0)  no violation in 3 steps for N <= 2"));
}

#[test]
fn the_report_of_a_run() {
    let text = "param limit: real  assume limit = 49/3
automaton p(i) {
    var x: clock = 0
    initial location a
    location b
    transition go: a -> b { when x = limit and i = 2; x := 0 }
}
property stays: forall i: q[i] = a or x[i] != 0";
    insta::assert_snapshot!(report(&search(text)));
}
