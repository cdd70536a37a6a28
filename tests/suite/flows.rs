//! Flows that are not rectangular: what they mean, what is refused, and each way to `proved` with a near miss.

use std::time::Duration;

use throng::outcome::Finding;
use throng::{Budget, CheckOptions, Network, Outcome, ProveOptions, SearchOptions, Verdict};

use crate::certificates::audit;
use crate::process::Folder;

const PLANE: &str = "global x, y: real = 0  global t: clock = 0\n";
const BALL: &str = "global h: real = 15  global v: real = 0  flow h' = v and v' = -9.81  constraint h >= 0
    transition bounce { when h = 0 and v < 0; v := -v / 2 }\n";
const COOLING: &str = "global T: real = 20  global t: clock = 0  flow T' = -T / 10  constraint t <= 10\n";

fn budget() -> Budget {
    Budget::default().with_timeout(Duration::from_secs(120))
}

fn prove(text: &str) -> Outcome {
    throng::prove(&Network::parse(text).unwrap(), &ProveOptions::default(), &budget()).unwrap()
}

fn check(text: &str) -> Verdict {
    throng::check(&Network::parse(text).unwrap(), &CheckOptions::default(), &budget()).unwrap().summary()
}

/// `holds` is proved of `model`, and a run breaks `fails`.
fn assert_tight(model: &str, holds: &str, fails: &str) {
    assert_eq!(prove(&format!("{model} property p: {holds}")).summary(), Verdict::Proved, "{model} {holds}");
    assert_eq!(prove(&format!("{model} property p: {fails}")).summary(), Verdict::Violated, "{model} {fails}");
}

#[test]
fn straight_flows_are_exact() {
    let table = [
        ("flow x' + 2 * y' <= 4 and y' >= 1", "x <= 2 * t", "x < 2 * t or t = 0"),
        ("flow x' - y' = 1 flow y' in [0, 1]", "t <= x <= 2 * t", "x <= 1.9 * t"),
        ("flow x' < 1", "x < t or t = 0", "x <= 0.5 * t"),
        ("flow x' = any", "t > 0 or x = 0", "x <= 2 * t"),
        ("param r: real assume 0 <= r <= 1 flow x' = 1 + r", "x <= 2 * t", "x <= 1.9 * t"),
        ("global on: bool = false flow on implies x' = 1 flow not on implies x' = 0", "x = 0", "t = 0"),
        ("flow x' = y' and y' = 1 automaton a { initial location l { flow y' = 2 and x' = 0 } }", "x = 0", "y <= t"),
        ("global b[i]: bool = true flow x' = if exists j: b[j] then 1 else 2", "x = t", "x = 2 * t"),
    ];
    for (flows, holds, fails) in table {
        assert_tight(&format!("{PLANE}{flows}"), holds, fails);
    }
}

#[test]
fn a_neighbour_is_not_governed_and_none_stays_put() {
    let model = "global t: clock = 0
        automaton car(i) { var x: real = 0  flow x[i]' = x[i - 1]' + 1  initial location l }";
    assert_tight(model, "forall i: i = 1 implies x[i] = t", "forall i: x[i] = t");
}

#[test]
fn an_id_as_a_rate_tells_processes_apart() {
    let model = "assume N = 2  global t: clock = 0  global taken: bool = false
        automaton a(i) { var x: real = 0  initial location l  location m { flow x[i]' + i = 0 }
            transition l -> m { when not taken; taken := true } }
        property p: forall i: x[i] + t >= 0";
    let outcome = throng::search(&Network::parse(model).unwrap(), &SearchOptions::default(), &budget()).unwrap();
    assert_eq!(outcome.summary(), Verdict::Violated);
}

#[test]
fn what_bands_cannot_express_is_no_fault() {
    let table = [
        "global x: real = -2  global y: real = 0  flow x' = 1 and y' = -y  constraint x^2 >= 1
            global hit: bool = false  transition go { when 1 <= x <= 2; hit := true }  property p: not hit",
        "global c[i, j]: clock = 0  automaton a(i) { var x: real = 0  initial location l { flow x[i]' = c[i, i] } }
            property p: forall i: x[i] != -1",
    ];
    for model in table {
        let budget = Budget::default().with_timeout(Duration::from_secs(3));
        let outcome = throng::prove(&Network::parse(model).unwrap(), &ProveOptions::default(), &budget).unwrap();
        assert_ne!(outcome.summary(), Verdict::Violated, "{model}");
    }
}

#[test]
fn a_flow_that_cannot_be_handled_is_refused_where_it_stands() {
    let table = [
        ("flow x' = sin(y)", "`sin` is not supported"),
        ("flow x' = x * t", "multiplies two moving variables"),
        ("flow t * x' = 1", "multiplies a derivative by a moving variable"),
        ("flow x' * y' = 1", "multiplies two derivatives"),
        ("flow t > 1 implies x' = 1", "a delay can change a condition"),
        ("flow x' = if t > 1 then 1 else 2", "a delay can change a condition"),
        ("flow x' = 1 or x' = 2", "a choice between rates"),
        ("flow x' != 1", "a choice between rates"),
        ("flow x' = y' automaton a { initial location l { flow y' = 2 } }", "replaces it for `y` alone"),
        ("flow x = 1", "has no derivative"),
        ("flow x' = 1 and t <= 2", "says nothing of any rate"),
        ("flow (x + y)' = 1", "only a variable has a derivative"),
        ("property p: x' = 1", "only in a flow"),
    ];
    for (text, message) in table {
        let error = Network::parse(&format!("{PLANE}{text}")).err().unwrap_or_else(|| panic!("{text}")).to_string();
        assert!(error.contains(message) && error.contains(":2:"), "{text}: {error}");
    }
}

#[test]
fn a_slope_of_zero_on_the_boundary_proves_nothing() {
    let model = format!("{PLANE} flow x' = y and y' = 1");
    for formula in ["x <= 0", "x^2 <= 0", "x^3 <= 0"] {
        assert_ne!(check(&format!("{model} property p: {formula}")), Verdict::Proved, "{formula}");
    }
    assert_tight(&model, "x >= 0", "x <= 0");
}

#[test]
fn a_strict_slope_on_the_boundary_is_enough() {
    let model = "global x: real = 0  flow x' = 1 - x";
    assert_eq!(check(&format!("{model} property p: x <= 2")), Verdict::Proved);
    assert_eq!(prove(&format!("{model} property p: x <= 0.99")).summary(), Verdict::Violated);
}

#[test]
fn an_invariant_holds_in_the_middle_of_a_delay() {
    let model = |ceiling: &str| {
        format!(
            "global x: real = 0  global v: real = 3  global t: clock = 0  flow x' = v and v' = -2
            automaton a {{ initial location l {{ invariant x <= {ceiling} }}  location m
                transition l -> m {{ when t = 3 }} }}
            property p: q[a] = l"
        )
    };
    assert_eq!(prove(&model("2")).summary(), Verdict::Proved);
    assert_eq!(prove(&model("2.25")).summary(), Verdict::Violated);
}

#[test]
fn a_conserved_quantity_is_found_and_certified() {
    assert_tight(BALL, "h <= 15", "h >= 1");
    let text = format!("{BALL} property p: v <= 9");
    audit(&Network::parse(&text).unwrap(), &prove(&text));
    assert_ne!(check(&format!("{BALL} lemma e: 19.62 * h + v^2 <= 294.3 property p: v <= 8.5")), Verdict::Proved);
}

#[test]
fn a_damped_spring_loses_energy() {
    assert_tight("global x: real = 1  global v: real = 0  flow x' = v and v' = -x - v / 2", "x >= -1.1", "x >= -0.4");
}

#[test]
fn a_quantity_may_be_conserved_in_one_location_only() {
    let train = "automaton train(i) { var x: real = 0  var v: real = 10  flow x' = v
        initial location go { flow v' = 0; invariant x <= 100 }
        location brake { flow v' = -1; invariant v >= 0 }
        transition go -> brake { when x >= 80 } }";
    assert_tight(train, "forall i: x[i] <= 150", "forall i: x[i] <= 149");
}

#[test]
fn bands_are_cut_until_they_prove() {
    // After 10 units it is at 20 / e, which is 7.358.
    assert_tight(COOLING, "T >= 5", "T >= 7.4");
}

#[test]
fn a_run_with_irrational_values_is_saved_replayed_and_drawn() {
    let folder = Folder::new();
    folder.write("m.rha", &format!("{COOLING} property p: t < 10"));
    let found = folder.throng("prove m.rha --save-run run.json --html run.html");
    assert!(found.exit == 1 && found.out.contains("~7.35759"), "{}", found.out);
    assert_eq!(folder.throng("replay m.rha run.json").exit, 0);
    let page = folder.read("run.html");
    assert!(page.lines().any(|line| line.contains("class=\"line") && line.matches('L').count() >= 16));

    folder.write("run.json", &folder.read("run.json").replace("~7.35759", "~7.36"));
    let refused = folder.throng("replay m.rha run.json");
    assert!(refused.exit == 1 && refused.out.contains("the model gives ~7.35759"), "{}", refused.out);
}

#[test]
fn commands_that_need_straight_lines_refuse_curves_by_name() {
    let folder = Folder::new();
    folder.write("m.rha", &format!("{COOLING} param low: real = 5 property p: T >= low"));
    for command in ["synth m.rha --for low", "export m.rha --format horn"] {
        let ran = folder.throng(command);
        assert!(ran.exit == 2 && ran.err.contains("cannot take a rate that depends"), "{command}: {}", ran.err);
    }
}

#[test]
fn a_search_among_curves_that_finds_nothing_does_not_advise_more_depth() {
    let network = Network::parse(&format!("{COOLING} property p: T >= 7")).unwrap();
    let outcome = throng::search(&network, &SearchOptions::default(), &budget()).unwrap();
    let Finding::Unknown { reason } = &outcome.properties[0].finding else { panic!("{outcome:?}") };
    assert_eq!(reason.cause.code(), "not-on-random-runs");
    assert!(!reason.advice().unwrap().contains("--depth"));
}
