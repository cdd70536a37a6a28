//! The smallest model for each wrong answer that throng has given.

use throng::{Budget, Changes, CheckOptions, Network, Outcome, ProveOptions, SearchOptions, Source, Verdict};

fn check(model: &str) -> Outcome {
    throng::check(&Network::parse(model).unwrap(), &CheckOptions::default(), &Budget::default()).unwrap()
}

fn prove(model: &str) -> Outcome {
    throng::prove(&Network::parse(model).unwrap(), &ProveOptions::default(), &Budget::default()).unwrap()
}

/// The processes and the steps of a shortest run that breaks the first property.
fn shortest_run(model: &str) -> Option<(usize, usize)> {
    let options = SearchOptions { max_n: Some(3), depth: 3 };
    let outcome = throng::search(&Network::parse(model).unwrap(), &options, &Budget::default()).unwrap();
    outcome.properties[0].finding.trace().map(|run| (run.n, run.length))
}

#[test]
fn a_write_through_an_integer_tells_processes_apart() {
    let model = "global k: int = 2
        global on[j]: bool = false
        automaton p(i) { initial location a  location b  transition a -> b { on[k] := true } }
        property never: forall i: not (q[i] = b and on[i])";
    assert_eq!(shortest_run(model), Some((2, 1)));
}

#[test]
fn a_sender_can_name_its_receiver() {
    let model = "channel go
        automaton p(i) { initial location a  location b  transition a -> b { receive go[i] } }
        automaton boss { initial location s  transition s with j { send go[j] } }
        property never: forall i: q[i] = a";
    assert_eq!(check(model).verdict("never"), Some(Verdict::NotInductive));
    assert_eq!(shortest_run(model), Some((1, 1)));
}

#[test]
fn a_receiver_can_name_its_sender_but_cannot_be_it() {
    let model = "channel go
        automaton p(i) {
            var caller: index = none
            initial location a
            transition call: a { send go[i] }
            transition answer: a with j { receive go[j]; caller := j }
        }
        property never: forall i: caller[i] = none
        property another: forall i: caller[i] != i";
    assert_eq!(shortest_run(model), Some((2, 1)));
    assert_eq!(prove(model).verdict("another"), Some(Verdict::Proved));
}

#[test]
fn one_default_flow_does_not_silently_replace_another() {
    let model = "global x: real = 0
        automaton up { flow x' = 1  initial location a }
        automaton down { flow x' = -1  initial location b }";
    let error = Network::parse(model).unwrap_err();
    assert_eq!(error.message(), "`x` already has a flow outside any location");
}

#[test]
fn blame_says_that_a_description_of_bad_states_is_true() {
    let model = "array On[proc] : bool  init (z) { On[z] = False }  unsafe (x) { On[x] = True }
        transition set (x) { On[x] := True }";
    let network = Network::from_source(&Source::new("on.cub", model), &Changes::default()).unwrap();
    let outcome = throng::search(&network, &SearchOptions::default(), &Budget::default()).unwrap();
    let report = throng::report::text(&outcome);
    assert!(report.contains("Now `On[x] = True` (on.cub:1:65) is true for x = 1."), "{report}");
}
