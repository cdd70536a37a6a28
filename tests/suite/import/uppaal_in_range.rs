//! The property `in-range`. Each range error stands beside a near miss, in which the faulty step is never enabled.

use throng::outcome::{Finding, PropertyOutcome};
use throng::{Budget, CheckOptions, Network, SearchOptions, Verdict};

use super::Model;
use super::uppaal_meaning::model;
use super::uppaal_ranges::xta;

const COUNTER: &str = "int[0, 3] c; process P() { state a; init a; trans a -> a { assign c++; }; } system P;";

fn searched(network: &Network) -> Option<PropertyOutcome> {
    let options = SearchOptions { max_n: Some(4), depth: 4 };
    let outcome = throng::search(network, &options, &Budget::default()).unwrap();
    outcome.properties.into_iter().find(|property| property.name == "in-range")
}

/// The length of the shortest run to a state in which UPPAAL stops.
#[track_caller]
fn stops_after(model: &Model) -> Option<usize> {
    let length = |network: &Network| {
        network.properties().find(|(name, _)| *name == "in-range")?;
        searched(network)?.finding.trace().map(|trace| trace.length)
    };
    let answer = model.answer(length);
    assert_eq!(model.flat().answer(length), answer, "in the flat reading");
    answer
}

/// UPPAAL stops after so many steps, and does not once `old` is replaced by `new`.
#[track_caller]
fn assert_stops(model: &Model, steps: usize, old: &str, new: &str) {
    assert_eq!(stops_after(model), Some(steps));
    assert_eq!(stops_after(&model.replacing(old, new)), None, "with `{new}`");
}

fn names(model: &Model) -> Vec<String> {
    model.load().unwrap().properties().map(|(name, _)| name.to_owned()).collect()
}

#[test]
fn the_blame_is_on_the_faulty_expression() {
    let text = COUNTER.replace("assign c++", "assign a2[c / 2] = 1, c++").replace("process", "int a2[2]; process");
    let Finding::Violated { trace, broken, .. } =
        searched(&model(&text, "A[] c >= 0").load().unwrap()).unwrap().finding
    else {
        panic!("it should be violated");
    };
    assert_eq!((trace.length, broken.conjunct.as_str(), broken.out_of_range), (3, "c++", true));
}

#[test]
fn it_is_proved_if_no_faulty_step_is_enabled() {
    let verdict = |model: &Model| {
        let outcome = throng::check(&model.load().unwrap(), &CheckOptions::default(), &Budget::default()).unwrap();
        outcome.properties.last().unwrap().finding.verdict()
    };
    let guarded = model(COUNTER, "").replacing("assign", "guard 2 * c < 6; assign");
    assert_eq!(verdict(&guarded), Verdict::Proved);
    assert_ne!(verdict(&guarded.replacing("< 6", "< 7")), Verdict::Proved);
}

#[test]
fn it_comes_with_queries_of_either_kind() {
    assert_eq!(names(&model(COUNTER, "A[] c >= 0")), ["1", "in-range"]);
    let mut own = Model::new("model.xta", COUNTER).with_queries("own.rha", "property small: c <= 3");
    assert_eq!(names(&own), ["in-range", "small"]);
    assert_eq!(stops_after(&own), Some(3));
    own.changes.only.push("in-range".to_owned());
    assert_eq!(names(&own), ["in-range"]);
}

#[test]
fn it_speaks_of_the_written_size_or_of_the_one_that_is_set() {
    let model = xta("int[0, 2] last;", "a -> b { assign last = id + n; }", "", "");
    assert_stops(&model.replacing("N = 3", "N = 4"), 0, "N = 4", "N = 3");
    assert_eq!(stops_after(&model.with_value("N", "4")), Some(0));
}

#[test]
fn a_constant_that_is_set_is_checked() {
    let model = xta("const int K = 3; int[0, 3] k;", "", "u -> v { assign k = K; }", "E<> G.v");
    assert_eq!(names(&model), ["1"]);
    assert_eq!(stops_after(&model.clone().with_value("K", "2")), None);
    assert_eq!(stops_after(&model.with_value("K", "4")), Some(0));
}

#[test]
fn a_guard_and_a_channel_are_evaluated_at_their_source() {
    for edge in ["guard t[k] == 0;", "sync go[k]!;", "sync go[k]?;"] {
        let model =
            xta("int t[2], k = 1; chan go[2];", "", &format!("u -> v {{ assign k = 2; }}, v -> v {{ {edge} }}"), "");
        assert_stops(&model, 1, "k = 2", "k = 0");
    }
    let model = xta("int t[2], k = 2;", "", "u -> v { guard m == 0 && t[k] == 0; }", "");
    assert_stops(&model, 0, "m == 0", "m == 1");
}

#[test]
fn every_selected_value_and_quotient_counts() {
    let with = |edge: &str| xta("int[0, 3] k; int[0, 2] j; int t[N];", &format!("a -> b {{ {edge} }}"), "", "");
    assert_stops(&with("select e : int[0, 99]; guard 2 * e < 9; assign k = e;"), 0, "< 9", "< 8");
    assert_stops(&with("select e : id_t; guard e < id + 1; assign t[e + 1] = 1;"), 0, "id + 1", "id");
    assert_stops(&with("assign j = (n + 7) % 4;"), 0, "+ 7", "+ 6");
}

#[test]
fn the_updates_of_a_handshake_need_a_partner() {
    let sender = xta(
        "chan go[N]; int[0, 1] k = 1;",
        "a -> b { guard id == 2; sync go[id]?; }",
        "u -> v { sync go[2]!; assign k++; }",
        "",
    );
    assert_stops(&sender, 0, "id == 2", "id == 1");
    let edges = "a -> b { guard id == 0; sync go!; assign n = 2; }, a -> c { guard id <= 1; sync go?; assign k = n; }";
    let receiver = xta("chan go; int[0, 1] k;", edges, "", "");
    assert_stops(&receiver, 0, "n = 2", "n = 1");
    assert_stops(&receiver, 0, "id <= 1", "id <= 0");
}

#[test]
fn the_receivers_of_a_broadcast_update_in_turn() {
    let text = "broadcast chan go; int[0, 2] k; bool on = true;
        process S() { state a, b; init a; trans a -> b { sync go!; assign k++; }; }
        process A() { state a, b; init a; trans a -> b { guard on; sync go?; assign k++; }; }
        process B() { state a, b; init a; trans a -> b { sync go?; assign k++; }; }
        system S, A, B;";
    assert_stops(&model(text, ""), 0, "on = true", "on = false");
    let alone = model(text, "").replacing("S, A, B", "S").replacing("] k;", "] k = 2;");
    assert_stops(&alone, 0, "k = 2", "k = 1");
}

/// Each guard reads `k` as it was before the sender and the earlier receivers changed it.
#[test]
fn many_receivers_need_no_case_for_each_set_of_them() {
    let text = "broadcast chan go; int[0, 24] k;
        process S() { state a, b; init a; trans a -> b { sync go!; assign k++; }; }
        process R(const int[1, 24] id) { state a, b; init a; trans a -> b { guard k == 0 && id > 0; sync go?; assign k++; }; }
        system S, R;";
    assert_stops(&model(text, ""), 0, "id > 0", "id > 1");
}

#[test]
fn what_other_processes_write_as_they_receive_is_not_guessed() {
    let text = "typedef int[0, 1] id_t; broadcast chan go; int t[id_t]; int[0, 1] k;
        process S() { state a, b; init a; trans a -> b { sync go!; }; }
        process P(const id_t id) { state a, b; init a; trans a -> b { sync go?; assign t[id] = 2; }; }
        process B() { state a, b; init a; trans a -> b { sync go?; assign k = t[0]; }; }
        system S, P, B;";
    assert_eq!(stops_after(&model(text, "")), Some(0));
    let late = model(text, "E<> B.b").every_n();
    let outcome = throng::check(&late.load().unwrap(), &CheckOptions::default(), &Budget::default()).unwrap();
    let last = outcome.properties.last().unwrap();
    assert_eq!((last.name.as_str(), last.finding.verdict()), ("in-range", Verdict::Unknown));
    assert_eq!(stops_after(&late.replacing("S, P, B", "S, B, P")), None);
}

#[test]
fn a_committed_location_holds_back_a_faulty_step() {
    for edge in ["assign k = n;", "guard t[n] == 0;"] {
        let single = "u -> v { assign n = 2; }, v -> u { assign n = 0; }";
        let model = xta("int[0, 1] k; int t[2];", &format!("a -> b {{ {edge} }}"), single, "");
        assert_stops(&model, 1, "init u;", "commit v; init u;");
    }
    let heard = xta(
        "broadcast chan go; int[0, 1] k = 1;",
        "a -> b { guard n == 0; sync go?; }",
        "u -> v { sync go!; assign k++; }",
        "",
    );
    assert_stops(&heard.replacing("init a;", "commit a; init a;"), 0, "n == 0", "n == 1");
}

#[test]
fn an_invariant_is_evaluated_after_each_step() {
    let entered = xta("int t[2];", "a -> b { assign n = 2; }", "", "").replacing("a, b,", "a, b { x <= t[n] },");
    assert_stops(&entered, 0, "n = 2", "n = 1");
    assert_stops(&entered, 0, "x <= t[n]", "n < 2 && x <= t[n]");
    let disturbed = xta("int t[2];", "a -> b { assign n = 0; }", "u -> v { guard m == 0; assign n = 2; }", "")
        .replacing("a, b,", "a, b { x <= t[n] },");
    assert_stops(&disturbed, 1, "m == 0", "forall (i : id_t) m == 1");
    let left = disturbed
        .replacing("int t[2];", "int t[2]; broadcast chan go;")
        .replacing("guard m == 0;", "sync go!;")
        .replacing("trans a", "trans b -> c { guard m == 1; sync go?; }, a");
    assert_stops(&left, 1, "m == 1", "m == 0");
}

#[test]
fn a_query_is_evaluated_too() {
    let model = xta("int t[2];", "", "u -> v { assign n = 2; }", "A[] t[n] == 0");
    assert_stops(&model, 1, "n = 2", "n = 1");
}

#[test]
fn a_second_template_over_the_ids_is_checked() {
    let text = "typedef int[0, 1] id_t; chan go[id_t]; int[0, 1] k;
        process P(const id_t i) { state a, b; init a; trans a -> b { sync go[i]!; }; }
        process Q(const id_t j) { state a, b; init a; trans a -> b { sync go[j]?; assign k++; }; }
        system P, Q;";
    assert_stops(&model(text, ""), 1, "int[0, 1] k", "int[0, 2] k");
    assert_stops(&model(text, "").every_n(), 1, "int[0, 1] k", "int[0, 2] k");
}
