//! Each rule of the semantics, from both sides: something that it makes true, and a run that it allows.

use throng::CheckEngine;

use crate::library::{check_with, network, prove, search, verdicts};

/// `holds` is proved, and `fails` has the given shortest run.
pub fn assert_meaning(model: &str, holds: &str, fails: &str, run: &str) {
    let text = format!("{model}\nproperty holds: {holds}\nproperty fails: {fails}");
    for text in [network(&text).to_rha(), text] {
        assert_eq!(verdicts(&search(&text)), format!("unknown, violated {run}"), "{text}");
        assert!(verdicts(&prove(&text)).starts_with("proved, violated"), "{text}");
        for engine in [CheckEngine::Auto, CheckEngine::Mbqi] {
            assert!(!verdicts(&check_with(engine, &text)).ends_with("proved"), "{text}");
        }
    }
}

fn one_location(variables: &str, body: &str) -> String {
    format!("automaton p(i) {{ {variables} initial location a {{ {body} }} }}")
}

#[test]
fn time_reaches_a_stop_and_does_not_pass_it() {
    for stop in ["x >= 5", "x = 5", "x > 5"] {
        let model = one_location("var x: clock = 0", &format!("stop {stop}"));
        assert_meaning(&model, "forall i: x[i] <= 5", "forall i: x[i] < 5", "1/0");
    }
}

#[test]
fn a_stop_does_not_restrict_a_transition() {
    let model = "automaton p(i) { var x: clock = 0  initial location a { stop x >= 5 }  location b
        transition a -> b { when x < 1; x := 9 } }";
    assert_meaning(model, "forall i: q[i] = a implies x[i] <= 5", "forall i: q[i] = a", "1/1");
}

#[test]
fn a_delay_may_cross_part_of_a_conjunctive_stop() {
    let model = one_location("var x: clock = 0  var y: clock = 0", "stop x >= 1 and y >= 3");
    assert_meaning(&model, "forall i: y[i] <= 3 or x[i] < 1", "forall i: x[i] < 3", "1/0");
}

#[test]
fn invariants_hold_throughout_a_delay() {
    let model = one_location("var x: clock = 0", "invariant x <= 1 or x >= 2");
    assert_meaning(&model, "forall i: x[i] <= 1", "forall i: x[i] < 1", "1/0");
    let overlapping = one_location("var x: clock = 0", "invariant x <= 2 or 1 <= x <= 4");
    assert_meaning(&overlapping, "forall i: x[i] <= 4", "forall i: x[i] < 4", "1/0");
}

#[test]
fn a_slow_process_may_reach_its_bound() {
    let model = one_location("var x: real = 0  var t: clock = 0", "flow x' in [1, 2]  invariant x <= 4");
    assert_meaning(&model, "forall i: t[i] <= x[i] <= 2 * t[i]", "forall i: t[i] < 4", "1/0");
}

#[test]
fn processes_pick_their_own_rates_and_a_real_without_a_flow_stays() {
    let model = one_location("var x: real = 0  var y: real = 1", "flow x' in [1, 2]");
    assert_meaning(&model, "forall i: y[i] = 1", "forall i, j: x[i] = x[j]", "2/0");
}

#[test]
fn an_unbounded_rate_still_takes_time() {
    let model = one_location("var x: real = 0  var t: clock = 0", "flow x' >= 1");
    assert_meaning(
        &model,
        "forall i: t[i] >= 0 and (t[i] = 0 implies x[i] = 0)",
        "forall i: x[i] <= 1000 * t[i]",
        "1/0",
    );
}

#[test]
fn a_global_obeys_every_occupied_location() {
    let model = "global w: real = 0  global t: clock = 0
        automaton p(i) { initial location a { flow w' in [1, 3] }  location b { flow w' in [2, 5] }  transition a -> b }";
    assert_meaning(model, "t <= w <= 5 * t", "w <= 3 * t", "1/1");
}

#[test]
fn a_step_that_would_break_an_invariant_is_not_taken() {
    let model = "global g: int = 0  automaton p(i) { initial location a  location b { invariant g <= 1 }
        transition a -> b { g := g + 1 } }";
    assert_meaning(model, "count(i: q[i] = b) <= 1", "g = 0", "1/1");
    assert_meaning("global k: nat = 1  transition down() { k := k - 1 }", "k >= 0", "k > 0", "1/1");
    assert_meaning("global p: index = none  transition up() { p := p + 1 }", "p <= N", "p != 2", "2/2");
}

#[test]
fn updates_read_the_old_state() {
    let model = "global a: int = 0  global b: int = 1  transition swap() { a := b; b := a }";
    assert_meaning(model, "a + b = 1", "a = 0", "1/1");
}

#[test]
fn reading_through_none_gives_anything_of_the_type_and_writing_does_nothing() {
    let model = "global p: index = none  global copy: int = 0  global v[i]: nat = 0
        transition read() { copy := v[p] }  transition write() { v[p] := 7 }";
    assert_meaning(model, "copy >= 0 and forall i: v[i] = 0", "copy != 3", "1/1");
    let text = crate::library::report(&search(&format!("{model} property p: copy != 3")));
    assert!(text.contains("relies on reading through none") && text.contains("v[none] = 3"), "{text}");
}

#[test]
fn movers_are_distinct_and_choices_obey_the_guards() {
    let model = "global link[i, j]: int = 0
        transition join(i, j) { choose weight: int; when 0 < weight < 3; link[i, j] := weight }";
    assert_meaning(model, "forall i, j: link[i, i] = 0 and link[i, j] <= 2", "forall i, j: link[i, j] < 2", "2/1");
}

#[test]
fn data_is_only_copied() {
    let model = "type D  global memory: D  global cache[i]: D = memory  global dirty: bool = false
        transition write() { memory := any; dirty := true }";
    assert_meaning(model, "dirty or forall i: cache[i] = memory", "forall i: cache[i] = memory", "1/1");
}

#[test]
fn a_handshake_needs_a_partner_and_carries_a_value() {
    let model = "channel c  global wire: int = 0  automaton p(i) { var got: int = 0
        initial location a  location sent  location heard
        transition a -> sent { send c; wire := 7 }  transition a -> heard { receive c; got := wire } }";
    assert_meaning(model, "forall i: q[i] = heard implies got[i] = 7", "forall i: q[i] != sent", "2/1");
}

#[test]
fn a_broadcast_reaches_all_that_listen_and_waits_for_nobody() {
    let model = "broadcast channel c
        automaton p(i) { initial location a  location b  location c
            transition a -> b { receive c }  transition a -> c { receive c } }
        automaton boss { initial location quiet  location said  transition quiet -> said { send c } }";
    assert_meaning(model, "forall i: q[boss] = said iff q[i] != a", "forall i, j: q[i] = q[j]", "2/1");
}

#[test]
fn urgency_stops_time_and_commitment_takes_priority() {
    let model = |kind| {
        format!(
            "automaton p(i) {{ var x: clock = 0  initial location a  {kind} location b
             transition a -> b {{ x := 0 }}  transition b -> a }}"
        )
    };
    let (instant, alone) = ("forall i: q[i] = b implies x[i] = 0", "count(i: q[i] = b) <= 1");
    assert_meaning(&model("urgent"), instant, alone, "2/2");
    assert_meaning(&model("committed"), alone, "forall i: q[i] = a", "1/1");
    let channel = "urgent channel c  global t: clock = 0
        automaton s { initial location a  location b  transition a -> b { send c } }
        automaton r { initial location a  transition a { receive c } }";
    assert_meaning(channel, "q[s] = a implies t = 0", "t = 0", "1/1");
}

#[test]
fn a_binder_is_not_excluded_from_itself() {
    let model = "automaton p(i) { initial location idle  location cs  transition idle -> cs }";
    assert_meaning(model, "forall i, j != i: N > 1", "forall i, j != i: not (q[i] = cs and q[j] = cs)", "2/2");
    let links = "global link[i, j]: bool = false  transition connect { forall i, j != i: link[i, j] := true }";
    assert_meaning(links, "forall i: not link[i, i]", "forall i, j: not link[i, j]", "2/1");
}

#[test]
fn a_receiver_leaves_the_committed_location_that_the_sender_points_it_to() {
    let pointed = "channel c  global g: index = none  global fast: bool = false
        automaton p(i) { initial committed location a  location b }
        transition s(j) { send c; g := j; fast := fast or q[j] = a }
        transition r { receive c; q[g] := b; g := none }";
    assert_meaning(pointed, "g = none", "not fast", "1/1");
    let receivers = [
        ("channel c", "transition r { receive c; q[g] := b }"),
        ("channel c", "transition r { receive c; forall j where j = g: q[j] := b }"),
        ("broadcast channel c", "automaton r { initial location l  transition l { receive c; q[g] := b } }"),
    ];
    for (channel, receiver) in receivers {
        let model = |old: &str, new: &str| {
            format!(
                "{channel}  global g: index = {old}  global moved: bool = false  {receiver}
                 automaton p(i) {{ initial committed location a  location b }}
                 transition s {{ send c; g := {new}; moved := true }}  property stuck: not moved"
            )
        };
        assert_eq!(verdicts(&prove(&model("1", "none"))), "proved", "{receiver}");
        assert_eq!(verdicts(&prove(&model("none", "1"))), "violated 1/1", "{receiver}");
    }
}

#[test]
fn a_run_shows_the_choices_of_both_parties() {
    let outcome = search(
        "channel c  global a, b: int = 0  reachable r: a = 1 and b = 2
         transition s { send c; choose d: int; a := d }  transition r { receive c; choose d: int; b := d }",
    );
    let report = crate::library::report(&outcome);
    assert!(report.contains("d = 1") && report.contains("receiver's d = 2"), "{report}");
}

#[test]
fn reachable_asks_for_a_run() {
    let text =
        "global k: int = 0  transition up() { when k < 2; k := k + 1 }  reachable two: k = 2  reachable three: k > 2";
    assert_eq!(verdicts(&crate::library::check(text)), "reached 1/2, unreachable");
}
