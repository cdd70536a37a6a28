//! The side condition, as tables of what it accepts and of the near misses that it must not.

use super::Obstacle::*;
use super::*;
use crate::base::budget::Budget;
use crate::front::network::Network;

/// The sweep for a model with one transition that has this guard.
fn sweep(declarations: &str, guard: &str) -> Sweep {
    let text = format!(
        "global next[i], prev[i]: index  global on[i]: bool  global g: index  global k: int  global bad: bool
         {declarations}
         transition t(m) {{ when {guard}; bad := true }}
         property p: not bad"
    );
    let network = Network::parse(&text).unwrap_or_else(|error| panic!("{error}"));
    let semantics = Semantics::new(&network.model);
    let sizes = Sizes::of(&semantics, &Budget::default()).unwrap();
    let property = &network.model.properties[0].formula;
    SmallModel::new(&semantics, &sizes, [property].into_iter()).sweep(property)
}

#[test]
fn each_rule_accepts_its_case_and_refuses_the_near_miss() {
    let table = [
        ("on[next[m]]", "forall j: on[next[j]]", ReadThroughPointer),
        ("forall j: next[j] = none", "forall j: next[j] != none", PointerMustStay),
        ("forall j: next[j] = prev[j]", "forall j: next[j] != prev[j]", PointerMustStay),
        ("forall j: next[j] != m", "forall j: next[j] != g", PointerMustStay),
        ("forall j: next[j] != 1", "forall j: next[j] = none implies on[j]", PointerMustStay),
        ("forall j: next[j] = m iff on[j]", "forall j: next[j] = g iff on[j]", PointerMustStay),
        ("forall j: j < g implies on[j]", "forall j: j < next[j]", PointerMustStay),
        ("exists i: forall j: next[j] = i", "forall j: exists i: next[i] = j", Alternation),
        ("m = 1 or m = N", "m = 2", ArithmeticOnIds),
        ("m < g", "m + 1 = g", ArithmeticOnIds),
        ("k > 3", "k > N", ArithmeticOnIds),
        ("on[g]", "on[k]", ArithmeticOnIds),
        ("(if bad then g else m) = m", "(if bad then k else m) = 3", ArithmeticOnIds),
    ];
    for (accepted, near_miss, obstacle) in table {
        assert_eq!(sweep("", accepted).obstacle, None, "{accepted}");
        assert_eq!(sweep("", near_miss).obstacle, Some(obstacle), "{near_miss}");
    }
}

#[test]
fn the_condition_covers_every_part_of_the_model() {
    let pointing = "forall j: next[j] != none";
    for declaration in [format!("initially {pointing}"), format!("constraint {pointing}")] {
        assert_eq!(sweep(&declaration, "true").obstacle, Some(PointerMustStay), "{declaration}");
    }
    assert_eq!(sweep("global far: id", "far = m").obstacle, Some(OutsideIds));
}

#[test]
fn the_sweep_has_room_for_every_process_that_the_formulas_name() {
    let chain = (0..12).fold("m".to_owned(), |id, _| format!("next[{id}]"));
    assert_eq!(sweep("", "true").bound, 8);
    assert_eq!(sweep("", &format!("on[{chain}]")).bound, 13);
}

#[test]
fn the_sweep_ends_on_an_allowed_size() {
    assert_eq!(sweep("assume N >= 20", "true").bound, 20);
    assert_eq!(sweep("assume N >= 1000", "true").obstacle, Some(ArithmeticOnIds));
}

#[test]
fn a_small_bound_on_n_needs_no_condition() {
    let guard = "forall j: on[next[j]]";
    let bounded = sweep("assume N <= 16", guard);
    assert_eq!((bounded.bound, bounded.obstacle), (16, None));
    assert_eq!(sweep("assume N <= 17", guard).obstacle, Some(ReadThroughPointer));
}
