//! Assertions attached to control flow.

use throng::mutate::{Fate, MutateOptions, mutate};
use throng::outcome::{FailedStep, Finding};
use throng::trace::Action;
use throng::{Budget, CheckOptions, Network, Outcome, ProveOptions, Verdict, report};

use crate::certificates::{audit, without_lemmas};

const TANK: &str = "case-studies/tank.rha";
/// A process writes its id, and reads it back a step later.
const ECHO: &str = "
    global g: index = none
    automaton process(i) {
        var echo: index = none
        initial location idle; location written; location done
        transition write: idle -> written { g := i }
        transition read: written -> done { echo := g }
        at done: echo = i
    }";

/// `check`, which must say the same of the model's export.
#[track_caller]
fn check(text: &str) -> Outcome {
    let network = Network::parse(text).unwrap_or_else(|error| panic!("{error}"));
    let exported = Network::parse(&network.to_rha()).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(exported.to_rha(), network.to_rha());
    let [outcome, again] = [network, exported]
        .map(|network| throng::check(&network, &CheckOptions::default(), &Budget::default()).unwrap());
    assert_eq!(verdicts(&outcome), verdicts(&again));
    outcome
}

fn verdicts(outcome: &Outcome) -> Vec<(&str, Verdict)> {
    outcome.properties.iter().map(|property| (property.name.as_str(), property.finding.verdict())).collect()
}

#[track_caller]
fn proves(text: &str) -> Vec<String> {
    let outcome = check(text);
    assert_eq!(outcome.summary(), Verdict::Proved, "{}", report::text(&outcome));
    outcome.lemmas
}

/// The edge that breaks the assertion `name`, with its movers.
#[track_caller]
fn failure<'o>(outcome: &'o Outcome, name: &str) -> (&'o str, &'o [usize], &'o FailedStep) {
    match &outcome.properties.iter().find(|property| property.name == name).unwrap().finding {
        Finding::NotInductive { counterexample } => match &counterexample.step.action {
            Action::Transition { transition, movers, .. } => (transition, movers, counterexample),
            Action::Delay { .. } => ("time", &[], counterexample),
        },
        other => panic!("{other:?}"),
    }
}

fn tank(assertions: &str) -> String {
    without_lemmas(TANK).to_rha() + assertions
}

#[test]
fn the_tank_is_proved_in_each_of_the_five_ways() {
    let boot = "at boot: c <= x <= 2 * c\n";
    assert_eq!(check(&tank("")).summary(), Verdict::NotInductive);
    assert!(proves(&tank(&format!("{boot} at fill: 2 <= x <= 9; at drain(k): 2 <= x[k] <= 9"))).is_empty());
    for cycle in ["scc drain: 2 <= x <= 9", "loop cycle {fill, drain}: 2 <= x <= 9"] {
        assert!(proves(&tank(&format!("{boot}{cycle}"))).is_empty());
        assert_eq!(
            proves(&tank(cycle)),
            ["lemma path_boot: forall i: q[i] = boot implies c[i] <= x[i] and x[i] <= 2 * c[i]"]
        );
    }
}

#[test]
fn a_lemma_for_a_path_can_be_pasted() {
    let model = std::fs::read_to_string(TANK).unwrap();
    assert!(proves(&(model.clone() + &proves(&model)[0])).is_empty());
}

#[test]
fn a_failure_names_the_assertion_and_the_edge() {
    let by_transition = check(&tank("at boot: true; scc fill: 2 <= x <= 9"));
    assert_eq!(failure(&by_transition, "scc fill").0, "boot -> fill");
    assert!(report::text(&by_transition).contains("broken by `boot -> fill`"));
    let by_path = check(&tank("loop cycle {fill, drain}: 2 <= x <= 9").replace("c[i] >= 2", "c[i] >= 1"));
    let (edge, _, failed) = failure(&by_path, "loop cycle");
    assert_eq!((edge, failed.assumed.last().unwrap().as_str()), ("boot -> fill", "path_boot"));
    assert_eq!(failure(&check(&tank("at boot: x <= 5")), "at boot").0, "time");
}

#[test]
fn a_path_forgets_what_others_can_write() {
    assert_eq!(proves(&format!("assume N = 1 {ECHO}")).len(), 2);
    assert_eq!(failure(&check(ECHO), "at process.done").0, "read");
    let outcome = throng::prove(&Network::parse(ECHO).unwrap(), &ProveOptions::default(), &Budget::default()).unwrap();
    let trace = outcome.properties[0].finding.trace().expect("the assertion is really false");
    assert_eq!((trace.n, trace.length), (2, 3));
}

#[test]
fn a_path_keeps_what_no_one_else_can_write() {
    let locked = ECHO.replace("{ g := i }", "{ when g = none; g := i }");
    let lemmas = proves(&locked);
    assert!(
        lemmas.iter().any(|lemma| lemma.contains("q[i] = written implies") && lemma.contains("g = i")),
        "{lemmas:?}"
    );
}

#[test]
fn another_process_can_break_an_assertion() {
    let outcome = check(&format!("{ECHO} at written(p): g = p"));
    let (edge, movers, failed) = failure(&outcome, "at written");
    assert_eq!(edge, "write");
    assert_ne!(movers, [failed.broken.processes["p"]]);
}

#[test]
fn paths_branch_and_pass_through_cycles() {
    let model = "
        automaton once {
            var y: int = 0; var spins: int = 0
            initial location start; location left; location right; location ping; location pong; location end
            transition start -> left { y := y + 1 }
            transition start -> right { y := y + 3 }
            transition left, right -> ping { y := 2 * y }
            transition ping -> pong { spins := spins + 1 }
            transition pong -> ping
            transition pong -> end
        }
        at end: y = 2 or y = 6";
    proves(model);
    assert_eq!(failure(&check(&model.replace("y = 6", "y = 5")), "at end").0, "once: pong -> end");
    assert_eq!(failure(&check(&model.replace("spins := spins + 1", "y := y + 1")), "at end").0, "once: pong -> end");
}

#[test]
fn assertions_prove_fischer_and_are_certified() {
    let text = without_lemmas("case-studies/fischer-classic.rha").to_rha()
        + "at cs: g = i and forall j: q[j] != req
           loop trying {req, wait}: x >= 0
           at wait: g = i implies forall j: q[j] = req implies x[i] <= x[j]";
    let outcome = check(&text);
    assert_eq!(outcome.summary(), Verdict::Proved, "{}", report::text(&outcome));
    audit(&Network::parse(&text).unwrap(), &outcome);
}

#[test]
fn prove_builds_on_assertions() {
    let network = Network::load(TANK).unwrap();
    let outcome = throng::prove(&network, &ProveOptions::default(), &Budget::default()).unwrap();
    assert_eq!(verdicts(&outcome), [("in_range", Verdict::Proved), ("scc fill", Verdict::Proved)]);
    assert!(matches!(&outcome.lemmas[..], [only] if only.starts_with("lemma path_boot")));
}

#[test]
fn mutate_follows_the_paths_of_each_variant() {
    let found = mutate(&Network::load(TANK).unwrap(), &MutateOptions::default(), &Budget::default()).unwrap();
    let later = found.variants.iter().find(|variant| variant.change.ends_with("becomes `c[i] <= 4`")).unwrap();
    assert!(matches!(later.fate, Fate::Survives));
}

#[test]
fn the_words_stay_free_and_a_location_may_have_several_assertions() {
    let outcome = check(
        "global at, scc: int = 0
         automaton loop(i) {
             var loop: int = at
             initial location at; location scc; location `two words`
             transition loop: at -> scc { loop := at }
             at at: loop = at
             scc scc: scc = 0
         }
         assume at: N > 0
         property loop: at = scc
         loop loop {loop.at, scc, `two words`,}(at): loop[at] = 0
         at loop.at: at = 0",
    );
    let names = ["at loop.at", "scc loop.scc", "loop", "loop loop", "at loop.at #2"];
    assert_eq!(verdicts(&outcome), names.map(|name| (name, Verdict::Proved)));
}

#[test]
fn a_bad_assertion_gets_a_located_message() {
    let model =
        "automaton a { initial location up; location low }\nautomaton b { initial location up; location high }\n";
    for (assertion, message) in [
        ("at lo: true", "unknown location `lo`"),
        ("at c.up: true", "unknown automaton `c`"),
        ("scc up: true", "several automata have a location `up`"),
        ("loop both {low, high}: true", "the locations of one assertion belong to one automaton"),
        ("at low(i): true", "`a` exists once, so there is no process to name"),
        ("at low: 1", "expected a truth value, found an integer"),
        ("loop empty {}: true", "expected a name"),
    ] {
        let error = Network::parse(&format!("{model}{assertion}")).unwrap_err();
        assert!(error.message().starts_with(message) && error.place().unwrap().line == 3, "{error}");
    }
}
