//! `check`, with both engines.

use itertools::Itertools;
use throng::outcome::Finding;
use throng::{Budget, CheckEngine, CheckOptions, Error, Verdict};

use crate::library::{case_study, check, check_with, network, report, verdicts};

const ENGINES: [CheckEngine; 2] = [CheckEngine::Auto, CheckEngine::Mbqi];

fn cutoffs(text: &str) -> Vec<(usize, bool)> {
    check(text)
        .properties
        .iter()
        .flat_map(|property| &property.cutoff)
        .map(|cutoff| (cutoff.n0, cutoff.applies))
        .collect()
}

#[test]
fn the_cutoffs_are_the_published_ones_and_the_theorem_applies() {
    assert_eq!(cutoffs(&case_study("sats")), [9, 12, 12, 12].map(|n0| (n0, true)));
    assert_eq!(cutoffs(&case_study("fischer")), [8, 6, 6, 8, 8, 8].map(|n0| (n0, true)));
}

/// Ways to demand that each colour leads to the next, so that all of them are needed.
fn colour_rings(colours: usize) -> Vec<String> {
    let members = (0..colours).map(|k| format!("c{k}")).join(", ");
    let each = |rule: &dyn Fn(usize, usize) -> String| {
        (0..colours).map(|k| format!("({})", rule(k, (k + 1) % colours))).join(" and ")
    };
    let by_pointer = each(&|k, next| format!("colour[j] = c{k} implies colour[next[j]] = c{next}"));
    let by_equation = each(&|k, next| format!("next[j] = k and colour[j] = c{k} implies colour[k] = c{next}"));
    let by_witness = each(&|k, next| format!("colour[j] = c{k} implies exists k: colour[k] = c{next}"));
    let rules = [
        format!("forall j: next[j] != none and {by_pointer}"),
        format!("forall j, k: next[j] != none and {by_equation}"),
        format!("forall j, k: next[j] > 0 and {by_equation}"),
        format!("forall j: {by_witness}"),
    ];
    let model = |rest: String, guard: &str| {
        format!(
            "enum Colour {{ {members} }}  automaton node(i) {{ const colour: Colour  const next: index
             initial location ok  location bad  transition ok -> bad {{ when {guard} }} }}  {rest}"
        )
    };
    let never_bad = "property never_bad: forall i: q[i] != bad";
    let variants = rules
        .iter()
        .flat_map(|rule| [model(never_bad.to_owned(), rule), model(format!("property p: not ({rule})"), "false")]);
    variants.collect()
}

#[test]
fn what_fails_only_past_the_cutoff_is_never_proved() {
    let counting = [
        "automaton p(i) { initial location a  location b  transition a -> b { when N >= 9 } }  property p: forall i: q[i] = a",
        "automaton p(i) { initial location a  location b  transition a -> b { when i > 8 } }  property p: forall i: q[i] = a",
        "automaton p(i) { initial location a  location b  transition a -> b { when count(j: true) > 5 } }  property p: forall i: q[i] = a",
        "assume N = 2 or N = 30  property p: forall i, j, k: i = j or j = k or i = k",
    ];
    for (text, engine) in colour_rings(9).iter().map(String::as_str).chain(counting).cartesian_product(ENGINES) {
        assert_ne!(check_with(engine, text).summary(), Verdict::Proved, "{engine:?}: {text}");
    }
}

#[test]
fn a_ring_within_the_cutoff_fails_at_its_size() {
    for engine in ENGINES {
        let Finding::NotInductive { counterexample } =
            check_with(engine, &colour_rings(5)[0]).properties.remove(0).finding
        else {
            panic!()
        };
        assert_eq!(counterexample.n, 5);
    }
}

#[test]
fn the_order_of_properties_does_not_matter() {
    let model = "global a, b, c: int = 0  transition step() { a := b; b := a; c := c + 1 }";
    let properties =
        [("a = 0", "proved"), ("b = 0", "proved"), ("c = 0", "not-inductive"), ("c <= 1", "not-inductive")];
    for (order, engine) in properties.iter().permutations(4).step_by(5).cartesian_product(ENGINES) {
        let text = order.iter().enumerate().map(|(k, (formula, _))| format!("property p{k}: {formula}")).join("\n");
        assert_eq!(
            verdicts(&check_with(engine, &format!("{model} {text}"))),
            order.iter().map(|(_, verdict)| verdict).join(", ")
        );
    }
}

#[test]
fn what_rests_on_an_undecided_property_is_unknown_too() {
    let text = format!(
        "{}  global seen: bool = false  transition look(i) {{ seen := q[i] = bad }}  property unseen: not seen",
        colour_rings(9)[0]
    );
    for engine in ENGINES {
        assert_eq!(verdicts(&check_with(engine, &text)), "unknown, unknown");
    }
}

#[test]
fn a_lemma_that_some_process_exists_is_checked() {
    let text = "global held: bool = false  automaton p(i) { initial location idle  location busy
            transition idle -> busy { when forall j: q[j] = idle; held := true }  transition busy -> idle { held := false } }
        lemma somebody: held implies exists i: q[i] = busy";
    for engine in ENGINES {
        assert_eq!(verdicts(&check_with(engine, text)), "proved");
    }
}

#[test]
fn what_is_false_at_the_start_is_violated_in_no_steps() {
    let text = "global untouched: int = 1  transition idle() {}  property a: false  property b: untouched = 0";
    for engine in ENGINES {
        assert_eq!(verdicts(&check_with(engine, text)), "violated 1/0, violated 1/0");
    }
}

#[test]
fn a_model_with_no_initial_state_is_an_error_that_names_the_cause() {
    let cases = [
        (
            "param A: real\nassume A > 1\nassume true\nassume A < 0",
            "the assumptions are contradictory: this cannot hold together with `A > 1` (line 2)",
        ),
        ("assume N = 0", "the assumptions are contradictory"),
        (
            "global x: int = 1\ninitially x = 2",
            "the model has no initial state: this cannot hold together with `x: int = 1` (line 1)",
        ),
        (
            "automaton p(i) { var x: clock = 5  initial location a { invariant x <= 1 } }",
            "the model has no initial state",
        ),
        (
            "assume N >= 2  global x[i]: real  initially forall i, j: i != j implies x[i] > x[j]",
            "the model has no initial state",
        ),
        (
            "assume 3 <= N <= 4  global b[i]: bool  initially forall i, j: i != j implies b[i] != b[j]",
            "the model has no initial state",
        ),
    ];
    for ((model, cause), engine) in cases.into_iter().cartesian_product(ENGINES) {
        let options = CheckOptions { engine, ..CheckOptions::default() };
        let result = throng::check(&network(&format!("{model}\nproperty p: true")), &options, &Budget::default());
        assert!(
            matches!(&result, Err(Error::Input(error)) if error.message().starts_with(cause)),
            "{model}: {result:?}"
        );
    }
}

#[test]
fn a_large_fixed_size_is_proved_too() {
    assert_eq!(check(&format!("{}\nassume N = 1000", case_study("fischer"))).summary(), Verdict::Proved);
}

#[test]
fn a_failure_blames_the_conjunct_and_the_process() {
    let text = "automaton p(i) {
    var a, b, c: bool = true
    initial location here
    transition spoil: here { when i = 2 and N = 2; b := false }
}
property all: forall i: a[i] and
    b[i] and
    c[i]";
    insta::assert_snapshot!(report(&check(text)));
}

#[test]
fn a_failed_trajectory_names_its_location() {
    let text = "automaton p(i) {\n var x: real = 0\n initial location rising { flow x' = 2  invariant x <= 1 }\n}
property low: forall i: x[i] = 0 or 0 < x[i] < 1 and false";
    let Finding::NotInductive { counterexample } = check(text).properties.remove(0).finding else { panic!() };
    assert_eq!((counterexample.place.unwrap().line, counterexample.before["x[1]"].as_str()), (3, "0"));
    assert!(report(&check(text)).contains("broken by a trajectory"));
}

#[test]
fn the_report_of_a_proof() {
    insta::assert_snapshot!(report(&check(&case_study("sats"))));
}

#[test]
fn a_proof_about_a_model_that_cannot_move_comes_with_a_warning() {
    let stuck =
        case_study("fischer").replace("when g = i and x[i] >= first[i]", "when g = i and x[i] >= first[i] and A < 0");
    let outcome = check(&stuck);
    assert_eq!(outcome.summary(), Verdict::Proved);
    let warnings = outcome.warnings.iter().map(|warning| warning.text.as_str()).collect_vec();
    assert_eq!(
        warnings,
        [
            "location `crit` is never reached",
            "transition `check -> crit` is never taken",
            "`e` holds only because its premise `q[i] = crit` is never true"
        ]
    );
}

#[test]
fn a_guard_that_random_runs_miss_raises_no_alarm() {
    let text =
        "global k: int = 0  transition jump() { choose v: int; when 3 * v = k + 3003; k := v }  property p: k >= 0";
    assert_eq!(check(text).warnings, []);
}

#[test]
fn threads_change_nothing_but_times() {
    let without_times = |mut outcome: throng::Outcome| {
        outcome.properties.iter_mut().flat_map(|property| &mut property.cost).for_each(|cost| cost.seconds = 0.0);
        report(&outcome)
    };
    for (text, engine) in [case_study("fischer-buggy"), colour_rings(5).remove(0)].iter().cartesian_product(ENGINES) {
        let options = CheckOptions { engine, ..CheckOptions::default() };
        let [one, eight] = [1, 8].map(|jobs| {
            without_times(throng::check(&network(text), &options, &Budget::default().with_jobs(jobs)).unwrap())
        });
        assert_eq!(one, eight);
    }
}
