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

#[test]
fn a_choice_may_be_between_none_and_a_computed_id() {
    let model = "automaton p(i) { var next: index = none  initial location a
            transition a { next[i] := if i = N then none else i + 1 } }
        property unlinked: forall i: next[i] = none
        predicate is_unset(k) = k = none
        property sums: forall i: not is_unset(i + 1)
        property onwards: forall i: next[i] = none or next[i] > i";
    assert_eq!(shortest_run(model), Some((2, 1)));
    assert_eq!(check(model).verdict("onwards"), Some(Verdict::Proved));
}

#[test]
fn a_parameter_of_a_predicate_hides_a_location_of_its_name() {
    let model = "predicate is_in(k, crit) = q[k] = crit
        automaton p(i) { initial location idle  location wait  location crit  transition idle -> wait }
        property never_waits: forall i: not is_in(i, wait)";
    assert_eq!(shortest_run(model), Some((1, 1)));
}

#[test]
fn a_name_with_two_readings_is_refused() {
    let automaton = |members: &str, guard: &str| {
        format!("automaton p(i) {{ {members}  initial location a  transition a {{ when {guard} }} }}")
    };
    for (declared, members) in [
        ("global fast: Mode", ""),
        ("param fast: Mode = slow", ""),
        ("predicate fast = slow", ""),
        ("", "var fast: Mode"),
    ] {
        let model =
            format!("enum Mode {{ slow, fast }}  global m: Mode  {declared}  {}", automaton(members, "m = fast"));
        let error = Network::parse(&model).unwrap_err();
        assert_eq!(error.message(), "`fast` is both a variable and a member of its type", "{model}");
    }
    let error = Network::parse(&automaton("var x: bool", "exists i: x")).unwrap_err();
    assert_eq!(error.message(), "there are two processes named `i` here, so whose is `x`?");
}

#[test]
fn a_file_of_queries_cannot_change_the_model() {
    let model =
        Source::new("m.rha", "automaton gate { var ready: bool  initial location up }  initially adjacent(N, 1)");
    let load = |text| {
        Network::from_source(&model, &Changes { queries: vec![Source::new("q.rha", text)], ..Changes::default() })
    };
    for text in ["predicate ready = false", "predicate up = false", "predicate adjacent(a, b) = false"] {
        assert!(load(text).unwrap_err().message().ends_with("already has a meaning in the model"), "{text}");
    }
    assert!(load("predicate up(a) = a").is_ok());
}

#[test]
fn assigning_a_location_leaves_a_committed_one() {
    let model = "automaton p(i) { initial committed location c  location bad }
        transition go(i) { when q[i] = c; q[i] := bad }
        property safe: forall i: q[i] != bad";
    assert_eq!(shortest_run(model), Some((1, 1)));
}

#[test]
fn a_cycle_may_close_by_assigning_a_location() {
    let model = "automaton p(i) { initial location s  location a  location b  transition s -> a  transition a -> b }
        transition back(i) { when q[i] = b; q[i] := a }
        scc a: q[i] = a";
    assert_eq!(shortest_run(model), Some((1, 2)));
}

#[test]
fn broadcast_receivers_update_in_the_order_of_their_declarations() {
    let writer = "automaton writer { initial location a  transition a { receive c; g := 1 } }";
    let reader = "automaton reader { var seen: int = 5  initial location a  transition a { receive c; seen := g } }";
    let model = |first, second| {
        format!(
            "broadcast channel c  global g: int = 0  transition t() {{ send c }}  {first}  {second}  property p: seen != 0"
        )
    };
    assert_eq!([shortest_run(&model(writer, reader)), shortest_run(&model(reader, writer))], [None, Some((1, 1))]);
}

#[test]
fn a_sum_of_many_quantified_choices_is_refused_before_it_is_split() {
    let sum: String = (0..40).map(|k| format!("(if exists j: k[j] = {k} then 1 else 0) + ")).collect();
    let error = Network::parse(&format!("global k[i]: int  property p: {sum} 0 <= 13")).unwrap_err();
    assert!(error.message().contains("expands past the limit"), "{error}");
}
