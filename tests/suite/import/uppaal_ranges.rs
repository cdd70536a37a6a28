//! Values and subscripts outside their ranges. UPPAAL stops there, so no run may go on.

use super::Model;
use super::uppaal::reaches;
use super::uppaal_meaning::{found, model};

/// The system as it is written.
pub fn xta(declarations: &str, edges: &str, single_edges: &str, queries: &str) -> Model {
    super::uppaal::xta(declarations, edges, single_edges, queries).written()
}

#[test]
fn an_initial_value_is_within_its_range() {
    let with = |declarations| xta(declarations, "", "", "E<> true");
    with("int[1, 3] c = 7;").assert_refused("`c` is outside its range", "7;");
    with("int[1, 3] c;").assert_refused("`c` is outside its range", "c;");
    with("const int[1, 3] c[2] = { 1, 0 };").assert_refused("`c` is outside its range", "0 }");
    with("struct { int[0, 1] a; } s = { 2 };").assert_refused("`s.a` is outside its range", "2 }");
    with("const int BIG = 40000; int c = BIG;").assert_refused("`c` is outside its range", "BIG;");
    with("id_t c = N;").assert_refused("`c` is outside its range", "N;");
    with("const int T[2] = { 1, 2 }; int c = T[2];").assert_refused("a subscript of `T`", "T[2];");
    with("").replacing("clock x;", "int[0, 1] own = id;").assert_refused("`own` is outside its range", "id;");
    let argument = "process P(const int[1, 2] k) { state a; init a; } A = P(3); system A;";
    model(argument, "").assert_refused("`k` is outside its range", "3);");
    assert_eq!(
        with("int[1, 3] c = 3; const int BIG = 40000; int[0, N] half = N / 2;").every_n().runs(),
        [Some((1, 0))]
    );
    assert_eq!(with("id_t last = 2;").every_n().runs(), [Some((3, 0))]);
    with("const int K = 2; int[1, 3] c = K;").with_value("K", "4").assert_refused("`c` is outside its range", "K;");
}

#[test]
fn no_run_goes_through_a_value_outside_its_range() {
    for (declarations, valid, invalid) in [
        ("int[0, 3] k;", "k = 3", "k = 4, k = 0"),
        ("", "n = 32766, n++", "n = 32767, n++"),
        ("clock y;", "y = n", "y = n - 1"),
        ("void f(int[0, 1] k) { }", "f(n + 1)", "f(n + 2)"),
        ("int[0, 1] f(int k) { return k; }", "m = f(n + 1)", "m = f(n + 2)"),
        ("void f(int j) { int[1, 2] k; if (j > 0) k = j; }", "f(n), f(n + 2)", "f(n + 3)"),
        ("int a[2];", "a[n + 1] = 1", "a[n + 2] = 1"),
        ("int a[2];", "m = n == 0 ? 0 : a[2]", "m = a[2]"),
        ("int a[2];", "m = n == 0 || a[n - 1]", "m = n == 0 && a[n - 1]"),
        ("int a[N];", "m = a[n + N - 1]", "m = a[n + N]"),
        ("int a[2] = { 0, 1 };", "m = exists (i : int[0, 2]) a[i] == 1", "m = exists (i : int[0, 2]) a[i] == 2"),
        ("int a[N];", "m = exists (i : id_t) a[i + n] == 0", "m = forall (i : id_t) a[i + 1] == 0"),
        ("int a[N];", "m = N > 1 && exists (i : id_t) a[i + 1] == 0", "m = exists (i : id_t) a[i + 1] == 1"),
    ] {
        assert!(reaches(declarations, valid, "true"), "{valid}");
        assert!(!reaches(declarations, invalid, "true"), "{invalid}");
    }
}

#[test]
fn no_run_goes_through_a_guard_a_channel_or_an_invariant_that_is_invalid() {
    let declarations = "int a[2], k = 1; chan go[2];";
    let edges = "a -> b { sync go[k]?; }";
    for single in ["u -> v { guard a[k] == 0; }", "u -> v { sync go[k]!; }"] {
        let model = xta(declarations, edges, single, "E<> G.v");
        assert_eq!(found(&model), [true]);
        assert_eq!(found(&model.replacing("k = 1", "k = 2")), [false]);
    }
    let model = xta(declarations, "", "u -> v { }", "E<> G.v").replacing("u, v;", "u, v { a[k] == 0 };");
    assert_eq!(found(&model), [true]);
    assert_eq!(found(&model.replacing("k = 1", "k = 2")), [false]);
}

#[test]
fn a_receiver_is_checked_against_what_the_sender_wrote() {
    for channel in ["chan go;", "broadcast chan go;"] {
        let edges = "a -> b { guard n == 0; sync go?; assign small = n; }";
        let model = xta(channel, edges, "u -> v { sync go!; assign n = 1; }", "E<> G.v")
            .replacing("clock x;", "int[0, 1] small;");
        assert_eq!(found(&model), [true]);
        assert_eq!(found(&model.replacing("n = 1", "n = 2")), [false]);
    }
}

#[test]
fn an_invalid_edge_holds_back_a_broadcast_and_time() {
    let heard = xta(
        "broadcast chan go; int a[2], k = 1;",
        "a -> b { guard a[k] == 1; sync go?; }",
        "u -> v { sync go!; }",
        "E<> G.v",
    );
    assert_eq!(found(&heard), [true]);
    assert_eq!(found(&heard.replacing("k = 1", "k = 2")), [false]);
    let urgent =
        xta("urgent broadcast chan go; int[0, 1] k;", "", "u -> v { sync go!; assign k++; }", "E<> P(0).x > 0");
    assert_eq!(found(&urgent), [true]);
    assert_eq!(found(&urgent.replacing("] k;", "] k = 1;")), [false]);
}

#[test]
fn a_query_is_not_judged_where_it_is_invalid() {
    let model = xta("int a[2] = { 0, 1 }, k = 1;", "", "", "A[] a[k] == 0\nE<> a[k] == 1");
    assert_eq!(found(&model), [true, true]);
    assert_eq!(found(&model.replacing("k = 1", "k = 2")), [false, false]);
}

#[test]
fn in_range_is_added_only_if_something_may_leave_its_range() {
    let is_checked = |edge: &str| {
        let declarations = "int[0, 3] k; int a[N]; id_t turn; int[-1, N - 1] owner = -1; const int K = 3;";
        xta(declarations, &format!("a -> b {{ {edge} }}"), "", "").rha().contains("in-range")
    };
    for edge in ["assign k++;", "guard k < 4; assign k++;", "guard a[id + 1];", "guard a[owner]; assign owner = id;"] {
        assert!(is_checked(edge), "{edge}");
    }
    for edge in [
        "guard k < 3; assign k++;",
        "guard k != K; assign k++;",
        "guard id > 0 && a[id - 1]; assign n = id, turn = (turn + 1) % N;",
        "guard owner == -1 || a[owner]; assign owner = id;",
    ] {
        assert!(!is_checked(edge), "{edge}");
    }
}

#[test]
fn a_constant_that_is_set_is_checked_too() {
    let model = xta("const int K = 3; int[0, 3] k;", "", "u -> v { assign k = K; }", "E<> G.v");
    assert_eq!(found(&model), [true]);
    assert_eq!(found(&model.with_value("K", "4")), [false]);
}
