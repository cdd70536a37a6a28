//! Warnings of hollow proofs: each cause beside a near miss that must raise no alarm.

use itertools::Itertools;
use throng::{Budget, CheckOptions, Sanity, Verdict};

use crate::library::{network, prove};

/// Each warning as `line: text`.
fn warnings(text: &str) -> Vec<String> {
    let outcome = prove(text);
    assert_eq!(outcome.summary(), Verdict::Proved, "{text}");
    let line = |warning: &throng::outcome::Remark| warning.place.as_ref().expect("a warning has a place").line;
    outcome.warnings.iter().map(|warning| format!("{}: {}", line(warning), warning.text)).collect()
}

/// `hollow` gets a warning that starts with `expected`, and gets none once `wrong` is replaced by `right`.
fn assert_warns(hollow: &str, expected: &str, (wrong, right): (&str, &str)) {
    let found = warnings(hollow);
    assert!(found.iter().any(|warning| warning.starts_with(expected)), "{found:#?}");
    assert!(hollow.contains(wrong));
    assert_eq!(warnings(&hollow.replace(wrong, right)), [""; 0]);
}

#[test]
fn time_never_passes() {
    let flows = "global level: real = 0
        automaton pump { initial location on { flow level' in [2, 3] } }
        automaton leak { initial location open { flow level' = -1 } }
        property signed: level >= 0";
    let cause =
        "2: time never passes: the flows of `level` in `on` (line 2) and `open` (line 3) have no rate in common";
    assert_warns(flows, cause, ("-1", "2"));
    let urgent = "automaton p(i) { var x: clock = 0
            initial urgent location a  location b  transition a -> a  transition b -> b }
        property signed: forall i: x[i] >= 0";
    assert_warns(urgent, "2: time never passes", ("a -> a", "a -> b"));
}

#[test]
fn time_stops_for_good() {
    let deadline = "automaton p(i) { var x: clock = 0  initial location idle
            location busy { invariant x <= 5 }
            transition idle -> busy { x := 0 }  transition busy -> idle { when x >= 6 }
            transition busy { when x <= 5 } }
        property signed: forall i: x[i] >= 0";
    assert_warns(deadline, "2: time can stop for good", ("x >= 6", "x >= 5"));
    let never_quite = deadline.replace("x <= 5 }\n", "x < 5 }\n").replace("transition busy { when x <= 5 }", "");
    assert_warns(&never_quite, "2: time can stop for good", ("x >= 6", "x >= 4"));
}

#[test]
fn a_real_has_no_flow() {
    let text = "automaton p(i) {
            var x: real = 0
            initial location idle  location work  transition idle -> work { x := 0 }  transition work -> idle }
        property signed: forall i: x[i] >= 0";
    assert_warns(text, "2: `x` is always 0: it has no flow", ("real", "clock"));
}

#[test]
fn a_premise_is_never_true() {
    let text = "global alarm, siren: bool = false  transition reset { alarm := false; siren := false }
        property loud: alarm implies siren";
    assert_warns(
        text,
        "2: `loud` holds only because its premise `alarm` is never true",
        ("false;", "true; siren := true } transition t { alarm := false;"),
    );
    let denial = "global a, b: bool = false  transition set { when not b; a := true }  transition other { when not a }
        property apart: a and b implies false";
    assert_warns(
        denial,
        "2: `apart` holds only because its premise `b` is never true",
        ("not a }", "not a; b := true }"),
    );
}

#[test]
fn a_property_simplifies_to_true() {
    let text = "global x: int = 0  transition up { x := x + 1 }\nproperty p: x > -1 or x < 0";
    assert_warns(text, "2: `p` simplifies to true", ("x < 0", "x < -5"));
    assert_warns("global x: int = 0\nproperty p: x = x", "2: `p` simplifies to true", ("x = x", "x = 0"));
}

#[test]
fn a_property_restates_what_blocks_a_step() {
    let stock = "global stock: nat = 50\ntransition take { stock := stock - 1 }\nproperty p: stock >= 0";
    let cause = "3: `p` only restates the type of `stock` (line 1), which blocks `take` (line 2)";
    assert_warns(stock, cause, ("{ stock", "{ when stock > 0; stock"));
    let turn = "global turn: index = 1\ntransition pass { turn := turn + 1 }\nproperty p: turn != none and turn <= N";
    assert_eq!(warnings(turn), [""; 0]);
    let bound = "global x: int = 0\nconstraint x <= 5\ntransition up { x := x + 1 }\nproperty p: x <= 5";
    assert_warns(bound, "4: `p` only restates `x <= 5` (line 2), which blocks `up`", ("{ x :=", "{ when x < 5; x :="));
    let tank =
        "global level: real = 0\nautomaton tank { initial location filling { flow level' = 1; invariant level <= 9 }
        transition filling { when level = 9; level := 0 } }\nproperty p: level <= 9";
    assert_warns(
        tank,
        "4: `p` only restates `level <= 9` (line 2), which stops time",
        ("p: level <= 9", "p: level >= 0"),
    );
}

#[test]
fn a_type_that_blocks_only_unreachable_steps_is_no_cause() {
    let text = "global inside: nat = 0  automaton a { initial location out  location in
            transition out -> in { inside := inside + 1 }  transition in -> out { inside := inside - 1 } }
        property p: inside >= 0";
    assert_eq!(warnings(text), [""; 0]);
}

#[test]
fn some_values_of_a_parameter_have_no_initial_state() {
    let text = "param D: real  assume D >= 0
        automaton p(i) { var x: clock = 0  initial location idle { invariant x <= D - 10 }  transition idle { x := 0 } }
        property p: forall i: x[i] >= 0";
    assert_warns(text, "2: the assumptions allow D = ", ("D >= 0", "D > 10"));
}

#[test]
fn a_channel_end_has_no_partner_or_never_takes_part() {
    let misspelt = "channel open  channel opne  global count: int = 0
        automaton a { initial location s  transition s { send open } }
        automaton b { initial location s  transition s { receive opne; count := count + 1 } }
        property p: count >= 0";
    assert_warns(misspelt, "3: ", ("receive opne", "receive open"));
    let silent = "broadcast channel go  automaton a { initial location s  transition s { send go } }
        automaton p(i) { var k: int = 0  initial location s  transition s { receive go; when k > 0; k := k + 1 } }
        property p: forall i: k[i] >= 0";
    assert_warns(silent, "2: transition `s` never receives a broadcast", ("k > 0", "k >= 0"));
}

#[test]
fn dead_parts_are_found_at_the_least_size_however_large() {
    let text = "assume N >= 13  global x: int = 0\nautomaton p(i) { initial location idle  location cs  transition idle -> cs { when x < 0 } }
        property p: x <= 0";
    assert_warns(text, "2: location `cs` is never reached", ("x < 0", "x < 1"));
}

#[test]
fn what_a_property_denies_is_not_flagged_nor_what_follows_on_it() {
    let text = "global x: int = 0  automaton a { initial location run  location fault  location halt
            transition run { x := x + 1 }  transition run -> fault { when x < 0 }  transition fault -> halt }
        property p: q[a] != fault";
    assert_eq!(warnings(text), [""; 0]);
    assert_eq!(warnings(&text.replace("q[a] != fault", "x != -1")).len(), 3);
}

#[test]
fn what_a_longer_or_wider_run_reaches_is_never_flagged() {
    let far = "global x: int = 0  transition up { x := x + 1 }  transition wrap { when x = 100000; x := 0 }
        property p: x >= 0";
    let many = "global n: int = 0  automaton p(i) { initial location a  location b  transition a -> b { n := n + 1 } }
        transition crowd { when n = 9 }  property p: n >= 0";
    let rare = "param K: int  global x: int = 0  transition lucky { when 7 * K = 86415; x := 1 }  property p: x >= 0";
    for text in [far, many, rare] {
        assert_eq!(warnings(text), [""; 0], "{text}");
    }
    assert_eq!(prove(far).notes.iter().map(|note| &note.text[..17]).collect_vec(), ["no run was found "]);
}

#[test]
fn a_pair_of_partners_that_never_meet_is_no_dead_transition() {
    let text = "channel c  global x: int = 0
        automaton a { initial location s  location t  transition s -> t { send c }  transition t -> s { send c } }
        automaton b { initial location s  location t  transition s -> t { receive c }  transition t -> s { receive c; x := 1 } }
        property p: x >= 0";
    assert_eq!(warnings(text), [""; 0]);
}

#[test]
fn sanity_off_looks_for_nothing() {
    let options = CheckOptions { sanity: Sanity::Off, ..CheckOptions::default() };
    let outcome = throng::check(&network("property p: true"), &options, &Budget::default()).unwrap();
    assert_eq!((outcome.summary(), outcome.warnings.len()), (Verdict::Proved, 0));
}
