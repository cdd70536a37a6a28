//! Places where an UPPAAL file could be taken to mean something else: names, passing, order, grouping and size.

use super::Model;
use super::uppaal::{reaches, xml, xta};

pub fn model(text: &str, queries: &str) -> Model {
    Model::new("model.xta", text).with_queries("model.q", queries)
}

/// For each property, whether it has a run. Both readings of a written system must agree.
pub fn found(model: &Model) -> Vec<bool> {
    let found = |model: &Model| model.runs().iter().map(Option::is_some).collect();
    let answer = found(model);
    if !model.changes.every_n && model.rha().contains("runs as N processes") {
        assert_eq!(found(&model.flat()), answer, "in the flat reading");
    }
    answer
}

#[track_caller]
pub fn assert_fails(model: &Model, cause: &str) {
    let error = model.load().expect_err("it should be refused");
    assert!(error.message().contains(cause), "{error}");
}

#[test]
fn a_function_sees_the_names_that_are_declared_before_it() {
    let with = |declarations: &str| {
        let text = format!(
            "const int most = 1; int r; int f() {{ return 10; }}
             process P() {{ {declarations} state a, b; init a; trans a -> b {{ assign r = limit(); }}; }} system P;"
        );
        found(&model(&text, "E<> r == 11\nE<> r == 22"))
    };
    let function = "int limit() { return most + f(); }";
    let hiding = "const int most = 2; int f() { return 20; }";
    assert_eq!(with(&format!("{function} {hiding}")), [true, false]);
    assert_eq!(with(&format!("{hiding} {function}")), [false, true]);
    assert!(reaches("typedef bool t; t positive(int t) { return t; }", "n = positive(5)", "n == 1"));
    assert!(reaches("int f() { return INT8_MAX; } const int INT8_MAX = 1;", "n = f()", "n == 127"));
}

#[test]
fn nothing_is_used_before_it_is_declared() {
    xta("int f() { return late; } int late;", "a -> b { guard f(); }", "", "")
        .assert_refused("before it is", "late; }");
    let after_template = xta("", "a -> b { guard late; }", "", "").replacing("system", "int late; system");
    after_template.assert_refused("`late` is used before it is declared", "late; }");
    let in_system = xml().replacing("<system>", "<system>int late = 4; ");
    in_system.replacing("owner == 0", "late == 0").assert_refused("before it is declared", "late == 0");
    assert_eq!(found(&in_system.with_queries("own.q", "E<> late == 4")), [true]);
    let instance = "process P(const int k) { state a; init a; } A = P(late); const int late = 1; system A;";
    model(instance, "").assert_refused("before it is declared", "late);");
}

#[test]
fn a_location_or_a_template_may_be_called_n() {
    let text = "process Compass() { state S, N; init S; trans S -> N { }; }
        process N() { state a, b; init a; trans a -> b { select N : int[0, 20]; guard N == 7; }; } system Compass, N;";
    assert_eq!(found(&model(text, "E<> Compass.N && N.b\nE<> Compass.N && Compass.S")), [true, false]);
}

#[test]
fn a_query_does_not_choose_between_a_location_and_a_variable() {
    assert_fails(&xta("", "", "", "E<> G.v").replacing("int own;", "int v;"), "both a location and");
}

#[test]
fn receivers_update_in_the_order_of_the_system_line() {
    let text = "typedef int[0, 1] id_t; int g; broadcast chan c;
        process S() { state a, b; init a; trans a -> b { sync c!; assign g = 1; }; }
        process B() { state a, b; init a; trans a -> b { sync c?; assign g += 3; }; }
        process P(const id_t me) { int v; state a, b; init a; trans a -> b { sync c?; assign v = g; }; }
        P0 = P(0); P1 = P(1); system ORDER;";
    let queries = "E<> P0.v == 1 && P1.v == 4\nE<> P0.v == 4 && P1.v == 1\nE<> P0.v == 1 && P1.v == 1";
    let with = |order| model(text, queries).replacing("ORDER", order);
    assert_eq!(found(&with("P0, B, P1, S")), [true, false, false]);
    assert_eq!(found(&with("S, P1, B, P0")), [false, true, false]);
    assert_eq!(found(&with("P0, S, P1, B")), [false, false, true]);
    with("P0, S, P1, B").every_n().assert_exports(&["runs as N processes"]);
    let by_parameter = with("P0, B1, P1, S")
        .replacing(
            "B() { state a, b; init a; trans a -> b { sync c?",
            "B(broadcast chan &k) { state a, b; init a; trans a -> b { sync k?",
        )
        .replacing("P0 = ", "B1 = B(c); P0 = ");
    assert_eq!(found(&by_parameter), [true, false, false]);
}

#[test]
fn an_array_or_a_struct_with_no_ampersand_is_copied() {
    let reading = "int g[2] = { 1, 2 }; void f(const int c[2]) { g[0] = 9; n = c[0] + c[1]; }";
    assert!(reaches(reading, "g[1] = 5, f(g)", "n == 6"));
    assert!(reaches(&reading.replace("int c[", "int &c["), "g[1] = 5, f(g)", "n == 14"));
    let writing = "int g[2]; int f(int c[2]) { c[m] = 7; return c[0]; }";
    assert!(reaches(writing, "n = f(g)", "n == 7 && g[0] == 0"));
    assert!(reaches(&writing.replace("int c[", "int &c["), "n = f(g)", "n == 7 && g[0] == 7"));
    let nested = "typedef struct { int a[2]; } t; t g; void set(t &r) { r.a[1]++; }
        int inner(t c) { set(c); return c.a[1]; } int outer(t c) { set(c); return 10 * inner(c) + c.a[1]; }";
    assert!(reaches(nested, "n = outer(g)", "n == 21 && g.a[1] == 0"));
    let over_ids = "int g[N]; void f(id_t i, int c[N]) { g[i] = 9; c[i]++; n = c[i]; }";
    let model = xta(over_ids, "a -> b { assign f(id, g); }", "", "E<> n == 1\nE<> n > 1");
    model.assert_refused("passed by value here and changes", "f(id, g)");
    assert_eq!(found(&model.replacing("g[i] = 9; c[i]++; n = c[i]", "n = c[i] + 1")), [true, false]);
    assert_eq!(found(&model.written()), [true, false]);
}

#[test]
fn only_a_variable_is_passed_by_reference() {
    let with = |update: &str| xta("void bump(int &k) { k++; }", &format!("a -> b {{ assign {update}; }}"), "", "");
    with("bump(n > 0 ? n : m)").assert_refused("`k` is a reference", "n > 0");
    with("bump(id)").assert_refused("`k` is a reference", "id);");
}

#[test]
fn what_a_system_starts_with_is_constant() {
    let text =
        "int v = 1, w[2]; process P(int k) { state a, b; init a; trans a -> b { assign k++; }; } A = P(v); system A;";
    let shared = model(text, "E<> v == 2");
    shared.assert_refused("only a constant by value", "v);");
    assert_eq!(found(&shared.replacing("int k", "int &k")), [true]);
    assert_eq!(found(&shared.replacing("P(v)", "P(1)")), [false]);
    shared.replacing("int k", "int &k").replacing("P(v)", "P(w[v])").assert_refused("must be a constant", "v]);");
    xta("const int k = n + 1;", "", "", "").assert_refused("must be a constant", "n + 1");
    xta("void __ON_BEGIN__() { n = 1; }", "", "", "").assert_refused("not supported", "__ON_BEGIN__");
}

#[test]
fn what_versions_group_differently_needs_brackets() {
    let query = |text: &str| xta("bool t = true, f;", "", "", &format!("E<> {text}"));
    for unclear in [
        "not n == 1",
        "not t && f",
        "t && not f || t",
        "not n + 1",
        "f and t || t",
        "t || t and f",
        "t or f ? f : f",
        "f ? f : f imply t",
    ] {
        assert_fails(&query(unclear), "needs brackets");
    }
    xta("", "a -> b { assign n = m and m; }", "", "").assert_refused("`and` with `=` needs brackets", "and m");
    for (clear, truth) in [
        ("not (n == 1)", true),
        ("(not t) && f", false),
        ("not t and f", false),
        ("t && not f or f", true),
        ("f and t or f || t", true),
        ("t imply f || t", true),
        ("not exists (i : id_t) t && i < 0", true),
        ("t and forall (i : id_t) f || t", true),
    ] {
        assert_eq!(found(&query(clear)), [truth], "{clear}");
    }
}

#[test]
fn a_cell_that_is_not_read_does_not_leave_out_the_written_size() {
    for guard in ["N < 4 || up[3]", "!(N > 3 && up[3])", "N < 4 ? true : up[3]", "n == 0 || up[3]", "N > 3 imply up[N]"]
    {
        let edge = format!("a -> b {{ guard N == 3 && ({guard}); assign m = 1; }}");
        assert_eq!(xta("bool up[N];", &edge, "", "A[] m == 0").runs(), [Some((3, 1))], "{guard}");
    }
    let with = |query| xta("bool up[N];", "a -> b { guard N == 3; assign m = 1; }", "", query);
    assert_eq!(with("A[] m == 0 && (N < 4 || !up[3])").runs(), [Some((3, 1))]);
    assert_eq!(with("A[] m == 0 && !up[0] && !up[1] && (N < 5 || !up[3] && !up[4])").runs(), [Some((3, 1))]);
    assert_fails(&with("A[] !(up[2] && up[3])"), "a subscript of `up` is outside its range");
}

#[test]
fn a_query_names_only_processes_that_exist() {
    let with = |query| xta("", "a -> b { }", "", query);
    assert_fails(&with("A[] !(P(2).b && P(3).b)"), "no process `P(3)`");
    assert_fails(&with("A[] !P(N).b"), "no process `P(N)`");
    assert_eq!(with("A[] !(P(1).b && P(2).b)").runs(), [Some((3, 2))]);
}

#[test]
fn a_faulty_query_leaves_the_others_their_verdicts() {
    let queries = "A[] (n ==\nE<> P(7).b\nE<> P(0).b\nA[] (sum (i : id_t) i) <= n\nA[] !(n == 0 || (m = 1))
        A[] m == 0 || oops\nA[] m == 0";
    let model = xta("", "a -> b { }", "", queries);
    let network = model.load().unwrap();
    assert_eq!(network.properties().map(|(name, _)| name).collect::<Vec<_>>(), ["3", "7", "1", "2", "4", "5", "6"]);
    model.assert_exports(&["reachable 3:", "property 7: m = 0"]);
}

#[test]
fn a_meta_variable_is_read_only_in_the_step_that_writes_it() {
    assert!(reaches("meta int swap;", "n = 1, swap = n, n = m, m = swap", "n == 0 && m == 1"));
    let sent = xta(
        "meta int carried; chan go;",
        "a -> b { sync go!; assign carried = 4; }",
        "u -> v { sync go?; assign m = carried; }",
        "E<> m == 4",
    );
    assert_eq!(found(&sent), [true]);
    sent.replacing("a -> b {", "a -> c { sync go!; }, a -> b {").assert_refused("`meta` variable", "carried; }");
    sent.replacing("sync go?;", "guard carried == 0; sync go?;").assert_refused("`meta` variable", "carried == 0");
    // A file with a loop has names for its larger terms, which hide nothing.
    let kept = sent.replacing("carried = 4", "carried = n > 0 ? carried : 4").written();
    kept.flat().assert_refused("`meta` variable", "carried; }");
    sent.replacing("sync go?;", "").assert_refused("`meta` variable", "carried; }");
    assert_fails(&xta("meta int k;", "a -> b { assign k = 1; }", "", "E<> k == 1"), "`meta` variable `k`");
}

#[test]
fn of_two_templates_over_the_ids_the_one_that_needs_an_automaton_is_replicated() {
    let text = "typedef int[0, 1] id_t; broadcast chan go;
        process P(const id_t i) { state a, b; init a; trans a -> b { sync go!; }; }
        process Q(const id_t j) { state a, b; init a; trans a -> b { sync go?; }; }
        system P, Q;";
    let hearing = model(text, "E<> Q(0).b && Q(1).b\nE<> P(0).b && Q(0).a").every_n();
    hearing.assert_exports(&["`Q` runs as N processes"]);
    assert_eq!(found(&hearing), [true, false]);
    hearing.replacing("sync go?;", "").assert_exports(&["`P` runs as N processes"]);
}
