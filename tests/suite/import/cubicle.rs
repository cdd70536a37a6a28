//! Cubicle's format, and the places where Cubicle itself departs from it.

use super::Model;

/// Processes go from `Idle` to `Busy` under the given guard.
pub fn lock(guard: &str, rest: &str) -> Model {
    let head = "type state = | Idle | Busy\narray S[proc] : state\ninit (z) { S[z] = Idle }";
    Model::new("lock.cub", format!("{head}\ntransition take (x) requires {{ {guard} }} {{ S[x] := Busy }}\n{rest}"))
}

pub const TWO_BUSY: &str = "unsafe (x y) { S[x] = Busy && S[y] = Busy }";

fn model(text: &str) -> Model {
    Model::new("model.cub", text)
}

#[test]
fn universal_guards_are_exact() {
    assert_eq!(lock("forall_other j. S[j] = Idle", TWO_BUSY).proofs(), [true]);
    assert_eq!(lock("true", TWO_BUSY).runs(), [Some((2, 2))]);
    assert_eq!(lock("forall j. j <> x", "unsafe (x) { S[x] = Busy }").runs(), [None]);
    assert_eq!(lock("exists_other j. S[j] = Idle", "unsafe (x) { S[x] = Busy }").runs(), [Some((2, 1))]);
}

#[test]
fn a_quantifier_runs_as_far_right_as_it_can() {
    let bad = "unsafe (x) { S[x] = Busy }";
    assert_eq!(lock("forall_other j. S[j] = Idle && false", bad).runs(), [Some((1, 1))]);
    assert_eq!(lock("(forall_other j. S[j] = Idle) && false", bad).runs(), [None]);
}

#[test]
fn operators_bind_as_cubicle_has_them() {
    for (formula, holds) in [
        ("false => false => false", true),
        ("true || true && false", true),
        ("not true && false", false),
        ("if true then true else true && false", false),
        ("not (if false then true else true)", false),
        ("false => true <=> false", true),
    ] {
        assert_eq!(lock("true", &format!("unsafe {{ {formula} }}")).runs()[0].is_some(), holds, "{formula}");
    }
}

#[test]
fn unused_parameters_do_not_raise_the_size() {
    assert_eq!(lock("true", "unsafe (x y z) { S[y] = Busy }").runs(), [Some((1, 1))]);
    assert_eq!(lock("true", "").proofs(), [true]);
}

#[test]
fn an_invariant_is_proved_and_never_assumed() {
    let model = lock("true", &format!("{TWO_BUSY}\ninvariant (x) {{ S[x] = Busy }}"));
    assert_eq!(model.runs(), [Some((2, 2)), Some((1, 1))]);
    assert_eq!(model.proofs(), [false, false]);
    model.assert_exports(&["property safe:", "lemma invariant_1:"]);
}

#[test]
fn predicates_take_members_and_capture_nothing() {
    let predicates = "predicate other(x, s) { exists y. y <> x && S[y] = s }";
    let model = lock("true", &format!("{predicates}\nunsafe (y) {{ S[y] = Busy && other(y, Busy) }}"));
    assert_eq!(model.runs(), [Some((2, 2))]);
    lock("true", "predicate p() { p() }\nunsafe { p() }").assert_refused("unknown predicate `p`", "p() }");
}

#[test]
fn pointers_may_lie_outside_the_processes() {
    let text = "var P : proc init (z) { P <> z } transition t () { P := ? } unsafe (x) { P = x }";
    assert_eq!(model(text).runs(), [Some((1, 1))]);
    assert_eq!(model("var P : proc init (z) { P = z } unsafe (x y) { x <> y }").runs(), [None]);
}

#[test]
fn init_covers_the_diagonal() {
    let text = "array M[proc, proc] : bool init (x y) { M[x, y] = False } unsafe (x) { M[x, x] = True }";
    assert_eq!(model(text).proofs(), [true]);
}

#[test]
fn a_case_for_single_cells_becomes_plain_updates() {
    let swap = "transition swap (x y) { S[j] := case | j = x : S[y] | y = j && S[j] = Idle : S[x] | _ : S[j] }";
    lock("true", swap).assert_exports(&["S[x] := S[y]", "S[y] := if S[y] = Idle then S[x] else S[y]"]);
}

#[test]
fn the_first_arm_wins_and_an_unmatched_cell_is_arbitrary() {
    let with =
        |arms: &str| lock("false", &format!("transition t (x) {{ S[j] := case {arms} }} unsafe (x) {{ S[x] = Busy }}"));
    assert_eq!(with("| j = x : Idle | j = x : Busy | _ : S[j]").runs(), [None]);
    assert_eq!(with("| j = x : Idle").runs(), [Some((2, 1))]);
    assert_eq!(with("| j <> x : Busy | _ : S[j]").runs(), [Some((2, 1))]);
}

#[test]
fn a_fixed_process_may_be_the_mover() {
    let text = "number_procs 2 array A[proc] : int init (z) { A[z] = 0 } unsafe { A[#1] = 1 }
        transition t (x) { A[j] := case | j = x : 1 | j = #1 : 2 | _ : A[j] }";
    assert_eq!(model(text).runs(), [Some((2, 1))]);
    model(text).replacing("{ A[#1]", "{ A[#3]").assert_refused("#1 to #2", "#3");
}

#[test]
fn updates_are_simultaneous_and_let_is_substituted() {
    let text = "var X : int var Y : int init { X = 0 && Y = -5 } unsafe { X = -4 && Y = 0 }
        transition t () { let v = Y + 1 in X := v; Y := X; }";
    assert_eq!(model(text).runs(), [Some((1, 1))]);
}

#[test]
fn a_const_is_constant() {
    let model = model(
        "const C : real var X : real var Y : real init { X = 0. && Y = 0.0 } unsafe { X < Y }
         transition t () requires { 0.0 < C } { X := X + C; Y := Y + 1 * C; C := case | _ : 2.5 }",
    );
    assert_eq!(model.proofs(), [true]);
    model.assert_exports(&["`C` has one value for the whole run", "`C` is a const, so this update does nothing"]);
}

#[test]
fn names_that_rha_uses_are_free() {
    let text = "type id = N | M type index type none = A array Q[proc] : id var D : index init (q) { Q[q] = N }
        transition any (none) { Q[none] := M } transition any () { } unsafe (and) { Q[and] = M }";
    assert_eq!(model(text).runs(), [Some((1, 1))]);
}

#[test]
fn faults_are_located() {
    let with = |rest| lock("true", rest);
    with("unsafe { N > 2 }").assert_refused("unknown name `N`", "N >");
    with("init { true }").assert_refused("already an `init`", "init { true");
    with("var Idle : bool").assert_refused("already declared", "Idle : bool");
    with("var C : clock").assert_refused("unknown type", "clock");
    with("transition t (x) { S[x] := case | _ : Busy }").assert_refused("must be a new name", "x] := case");
    with("transition t (x y) { S[x] := Busy; S[y] := Idle }").assert_refused("already updates `S`", "S[y]");
    with("transition t (x) require { true }").assert_refused("`requires`", "require ");
    with("unsafe (x) { S[x] = 1 }").assert_refused("one side is", "S[x] = 1");
    with("(* (* *) unsafe { true }").assert_refused("expected", "(* (*");
}
