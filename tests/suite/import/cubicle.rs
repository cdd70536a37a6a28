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
         transition t () requires { 0.0 <= C } { X := X + C; Y := Y + 1 * C; C := case | _ : 2.5 }",
    );
    assert_eq!(model.proofs(), [true]);
    model.assert_exports(&["param C", "`C` is a const, so this update does nothing"]);
}

/// One step adds `C` to `X`, and the next adds it to `Y`, under these guards.
fn two_steps(first: &str, second: &str) -> Model {
    model(&format!(
        "const C : real var X : real var Y : real var P : int
         init {{ X = 0.0 && Y = 0.0 && P = 0 }} unsafe {{ P = 2 && X < Y }}
         transition t () requires {{ P = 0 && {first} }} {{ X := X + C; P := 1 }}
         transition u () requires {{ P = 1 && {second} }} {{ Y := Y + C; P := 2 }}"
    ))
}

#[test]
fn a_guard_that_a_const_is_positive_picks_a_new_one() {
    for guard in ["0.0 < C", "C > 0.0", "not C <= 0.0", "0.0 < 2 * C", "X < X + C", "1.0 < C + 1.0"] {
        assert_eq!(two_steps(guard, guard).runs(), [Some((1, 2))], "{guard}");
    }
    for guard in ["0.0 <= C", "1.0 < C", "C < 0.0", "-1 * C < 0.0", "0.0 < C + 1.0", "not 0.0 < C"] {
        assert_eq!(two_steps(guard, guard).runs(), [None], "{guard}");
    }
}

#[test]
fn the_new_const_is_positive_serves_its_own_step_and_lasts() {
    assert_eq!(two_steps("true", "0.0 < C").runs(), [Some((1, 2))]);
    let lasting = two_steps("0.0 < C", "true");
    assert_eq!(lasting.runs(), [None]);
    lasting.assert_exports(&["global C"]);
    assert!(!two_steps("0.0 < C", "0.0 < C").rha().contains("global C"));
    assert_eq!(lasting.replacing("P = 2 && X < Y", "P = 1 && C <= 0.0").runs(), [None]);
    let from_zero = lasting.replacing("init { ", "init { C = 0.0 && ");
    assert_eq!(from_zero.replacing("P = 2 && X < Y", "X = 0.5").runs(), [Some((1, 1))]);
    lasting.replacing("P := 2", "C := 1.0").assert_refused("cannot be assigned", "C := 1.0");
}

#[test]
fn a_const_is_tested_for_being_positive_only_where_that_has_one_meaning() {
    let refusal = "Cubicle may pick a new `C` here";
    two_steps("(0.0 < C || P = 7)", "true").assert_refused(refusal, "0.0 < C");
    two_steps("forall_other j. 0.0 < C", "true").assert_refused(refusal, "0.0 < C");
    let plain = two_steps("true", "true");
    plain.replacing("X < Y", "0.0 < C").assert_refused(refusal, "0.0 < C");
    plain.replacing("P := 1", "P := case | C <= 0.0 : 0 | _ : 1").assert_refused(refusal, "C <= 0.0");
    assert_eq!(plain.replacing("init { ", "init { 0.0 < C && ").runs(), [None]);
}

#[test]
fn a_leading_exists_adds_distinct_processes() {
    for bad in ["exists y. S[x] = Busy && S[y] = Busy", "not forall y. S[x] = Idle || S[y] = Idle"] {
        let bad = format!("unsafe (x) {{ {bad} }}");
        assert_eq!(lock("forall_other j. S[j] = Idle", &bad).proofs(), [true]);
        assert_eq!(lock("true", &bad).runs(), [Some((2, 2))]);
    }
}

#[test]
fn a_disjunct_needs_only_the_processes_that_it_mentions() {
    let alone = |bad: &str| lock("true", bad).replacing("type state", "number_procs 1 type state");
    assert_eq!(alone("unsafe (x y) { S[x] = Busy || S[y] = Busy }").runs(), [Some((1, 1))]);
    assert_eq!(alone("unsafe (x y) { S[y] = Busy && (S[x] = Busy => true) }").runs(), [Some((1, 1))]);
    assert_eq!(alone("unsafe { exists x <> y. S[x] = Busy }").runs(), [Some((1, 1))]);
    assert_eq!(alone("unsafe (x y) { S[x] = Busy && (S[y] = Busy || S[y] = Idle) }").proofs(), [true]);
}

#[test]
fn init_cannot_ask_for_distinct_processes_by_a_quantifier() {
    let text = "array M[proc, proc] : bool init { forall x <> y. M[x, y] = False } unsafe (x) { M[x, x] = True }";
    model(text).assert_refused("lets the processes coincide", "forall");
}

#[test]
fn a_pointer_that_may_lie_between_processes_is_not_ordered() {
    let free = model("var P : proc init (z) { true } unsafe (x y) { x < P && P < y }");
    assert_eq!(free.runs(), [Some((3, 0))]);
    free.replacing("true", "P <> z").assert_refused("ordering a `proc` value", "x < P");
    let two = free.replacing("var P", "number_procs 2 var P");
    two.assert_refused("ordering a `proc` value", "x < P");
    let set = two.replacing("true", "P = #1");
    assert_eq!(set.proofs(), [true]);
    set.replacing("unsafe", "transition t () { P := ? } unsafe").assert_refused("ordering a `proc` value", "x < P");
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
