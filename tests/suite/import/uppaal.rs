//! UPPAAL's models and queries, for every N unless a test says otherwise.

use super::Model;
use super::uppaal_meaning::found;

pub const XML: &str = r#"<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE nta PUBLIC '-//Uppaal Team//DTD Flat System 1.1//EN' 'flat-1_2.dtd'>
<nta>
  <declaration><![CDATA[typedef int[1,4] id_t; // 1 < 4 & so on
int owner;]]></declaration>
  <template>
    <name>P</name> <parameter>const id_t pid</parameter> <declaration>clock x; const int k = 2;</declaration>
    <location id="a"><name>idle</name></location>
    <location id="b"><label kind="invariant">x &lt;= k</label></location>
    <location id="c"><name>wait</name></location>
    <location id="d"><name>cs</name><label kind="comments">the goal</label></location>
    <init ref="a"/>
    <transition><source ref="a"/><target ref="b"/>
      <label kind="guard">owner == 0</label><label kind="assignment">x := 0</label></transition>
    <transition><source ref="b"/><target ref="c"/><label kind="assignment">x = 0, owner = pid</label></transition>
    <transition><source ref="c"/><target ref="d"/>
      <label kind="guard">x &gt; k &amp;&amp; owner == pid</label><nail x="1" y="2"/></transition>
  </template>
  <system>system P;</system>
  <queries>
    <query><formula> </formula><comment>a heading</comment></query>
    <query><formula>A[] not (P(1).cs &amp;&amp; P(2).cs)</formula></query>
    <query><formula>Pr[&lt;=9](&lt;&gt; P(1).cs)</formula></query>
    <query><formula>E&lt;&gt; P(3).cs</formula></query>
    <query><formula>P(1).idle --&gt; P(1).cs</formula></query>
  </queries>
</nta>"#;

pub fn xml() -> Model {
    Model::new("model.xml", XML).every_n()
}

/// Processes 0 to N - 1, three as written, with locations `a`, `b` and `c`, and an automaton `G` with `u` and `v`.
pub fn xta(declarations: &str, edges: &str, single_edges: &str, queries: &str) -> Model {
    let trans = |edges: &str| if edges.is_empty() { String::new() } else { format!("trans {edges};") };
    let (edges, single_edges) = (trans(edges), trans(single_edges));
    let text = format!(
        "const int N = 3; typedef int[0, N - 1] id_t; int n, m;
         {declarations}
         process P(const id_t id) {{ clock x; state a, b, c; init a; {edges} }}
         process G() {{ int own; state u, v; init u; {single_edges} }}
         system P, G;"
    );
    Model::new("model.xta", text).with_queries("model.q", queries).every_n()
}

/// Whether the query's state is reached by one step with these updates, in the system as written.
pub fn reaches(declarations: &str, updates: &str, state: &str) -> bool {
    let model = xta(declarations, "", &format!("u -> v {{ assign {updates}; }}"), &format!("E<> G.v && {state}"));
    found(&Model { depth: 1, ..model.written() })[0]
}

#[test]
fn the_range_of_a_template_becomes_n() {
    assert_eq!(xml().runs(), [None, Some((3, 3))]);
    assert_eq!(xml().replacing("x &gt; k", "x &gt;= k").runs()[0], Some((2, 6)));
    xml().assert_exports(&["N is the size of `int[1,4]`", "global owner: index = none", "property 1: forall p1, p2"]);
    xml().assert_exports(&["reachable 3:"]);
    xml().replacing("int[1,4]", "scalar[4]").replacing("P(", "P(-1 + ").assert_exports(&["process 1 is the file's 0"]);
}

#[test]
fn constants_computed_from_the_size_grow_with_it() {
    let model = xta("const int M = N + 1;", "a -> b { assign n++; }", "", "E<> n == M - 1 && n == 3");
    assert_eq!(model.runs(), [Some((3, 3))]);
}

#[test]
fn zero_is_a_process_where_ids_start_there() {
    let model = xta("int last = -1;", "a -> b { assign last = id; }", "", "E<> last == 0\nE<> last == 1 && P(1).b");
    assert_eq!(model.runs(), [Some((1, 1)), Some((2, 1))]);
    model.assert_exports(&["global last: index = none"]);
    let counted = model.replacing("last = id", "last = id, last += 5").with_queries("more.q", "E<> last == 6");
    assert_eq!(counted.runs()[2], Some((2, 1)));
}

#[test]
fn fixed_ids_stay_fixed_where_ids_differ() {
    let model = xta("", "a -> b { guard id == 0; }", "", "A[] not P(1).b\nA[] P(0).a\nA[] P(2).a");
    assert_eq!(model.runs(), [None, Some((1, 1)), None]);
    assert_eq!(model.proofs(), [true, false, true]);
}

#[test]
fn updates_run_in_sequence() {
    assert!(reaches("", "n = 1, m = n + 1, n = m * 2", "n == 4 && m == 2"));
    assert!(reaches("", "m = n++, own = ++n", "m == 0 && n == 2 && G.own == 2"));
    assert!(reaches("int a[3] = { 4, 5, 6 };", "n = 2, a[n] = 1, m = a[2] + a[n - 1]", "m == 6 && a[0] == 4"));
    assert!(reaches("bool f;", "f = 5, n = f + 1, m = n > 1 ? -7 / 2 : 0", "n == 2 && m == -3"));
    assert!(!reaches("", "n = 1, n == 0 && (m = 1)", "m == 1"));
}

#[test]
fn functions_are_expanded() {
    let functions = "int twice(int k) { int r = k; r += k; return r; }
        void bump(int &k) { if (k > 0) return; k = twice(3); m++; }
        int sign(int k) { if (k < 0) { return -1; } else if (k == 0) return 0; return 1; }";
    assert!(reaches(functions, "bump(n), bump(n), own = sign(-n)", "n == 6 && m == 1 && G.own == -1"));
    let looping = xta("void drain() {\nwhile (n > 0) n--; }", "a -> b { assign drain(); }", "", "");
    looping.assert_refused("may go round more than", "while");
    let queue = "id_t list[N + 1]; void push(id_t e) { list[n++] = e; }";
    xta(queue, "a -> b { assign push(id); }", "", "").assert_refused("only an id can subscript it", "list[n++]");
    xta("int f() { return f(); }", "a -> b { guard f(); }", "", "").assert_refused("recursion", "f(); }");
}

#[test]
fn a_receiver_sees_what_the_sender_wrote() {
    let model = xta(
        "chan go;",
        "a -> b { sync go !; assign n = 4; }",
        "u -> v { guard n == 0; sync go?; assign m = n; }",
        "E<> m == 4",
    );
    assert_eq!(model.runs(), [Some((1, 1))]);
}

#[test]
fn a_select_reaches_each_process_over_an_array_of_channels() {
    let queries = "E<> P(1).b && P(0).a\nE<> exists (i : id_t) P(i).b && n != i";
    let model = xta(
        "chan call[N];",
        "a -> b { sync call[id]?; }",
        "u -> v { select e : id_t; sync call[e]!; assign n = e; }",
        queries,
    );
    assert_eq!(model.runs(), [Some((2, 1)), None]);
    let own = xta(
        "",
        "a -> b { select e : id_t, k : int[3, 4]; guard e == id; assign n = k; }",
        "",
        "E<> n == 4\nE<> n == 5",
    );
    assert_eq!(own.runs(), [Some((1, 1)), None]);
}

#[test]
fn a_broadcast_takes_all_who_listen() {
    let model = xta(
        "broadcast chan all;",
        "a -> b { sync all?; }",
        "u -> v { sync all!; }",
        "E<> G.v && P(0).a\nE<> P(0).b && P(1).b",
    );
    assert_eq!(model.runs(), [None, Some((2, 1))]);
}

#[test]
fn urgency_stops_time_and_commitment_others() {
    let model = xta("", "a -> b { assign x = 0; }, b -> c { }", "", "E<> P(0).b && P(0).x > 0\nE<> P(0).b && P(1).b");
    assert_eq!(model.runs(), [Some((1, 1)), Some((2, 2))]);
    assert_eq!(model.replacing("init a", "urgent b; init a").runs(), [None, Some((2, 2))]);
    assert_eq!(model.replacing("init a", "commit b; init a").runs(), [None, None]);
    assert_eq!(model.replacing("a, b, c", "a, b { x' == 0 }, c").runs(), [None, Some((2, 2))]);
}

#[test]
fn arrays_and_rings_follow_the_ids() {
    let edges = "a -> b { guard turn == id; assign seen[id] = true, turn = (turn + 1) % N; }";
    let queries = "E<> seen[2] && turn == 0\nE<> seen[1] && !seen[0]\nE<> (sum (i : id_t) P(i).b) >= 2";
    let model = xta("bool seen[N]; id_t turn;", edges, "", queries);
    assert_eq!(model.runs(), [Some((3, 3)), None, Some((2, 2))]);
    assert_eq!(model.replacing("seen[N]", "seen[3]").runs(), model.runs());
}

#[test]
fn a_sum_is_compared_only_in_brackets() {
    for query in ["A[] sum (i : id_t) P(i).b <= 1", "A[] n == 0 && sum (i : id_t) P(i).b <= 1 && m == 0"] {
        let error = xta("", "a -> b { }", "", query).load().unwrap_err();
        assert!(error.message().contains("`sum` needs brackets"), "{error}");
    }
    assert_eq!(xta("", "a -> b { }", "", "A[] (sum (i : id_t) P(i).b == 1) <= 1").runs(), [Some((2, 2))]);
}

#[test]
fn named_instances_over_a_named_range_are_replicated() {
    let named = xml().replacing("int[1,4]", "int[1,2]").replacing("system P;", "P1 = P(1); P2 := P(2); system P1, P2;");
    let model = named.with_queries("own.q", "E<> P2.cs\nE<> exists (i : id_t) P(i).cs");
    assert_eq!(model.runs(), [Some((2, 3)), Some((1, 3))]);
}

#[test]
fn a_system_with_no_range_of_ids_is_checked_as_it_is() {
    let text = "const step 2; int total; chan go; int table[2];
        process A(int &sum_, const me; chan &c) { state s, t; init s;
            trans s -> t { guard me == 0 || table[me - 1] == 0, true; assign sum_ += me * step; }, -> s { sync c!; }; }
        A0 = A(total, 0, go); A2 = A(total, 2, go); system A0, A2;";
    let model = Model::new("old.xta", text).with_queries("old.q", "E<> total == 4 && A0.t\nE<> total == 8");
    assert_eq!(model.runs(), [Some((1, 2)), None]);
    model.every_n().assert_exports(&["verdicts are about this one system"]);
}

#[test]
fn a_constant_is_set_before_it_shapes_the_translation() {
    assert_eq!(xml().replacing("x &gt; k", "x &gt; 2").with_value("k", "3").runs()[0], Some((2, 6)));
    assert_eq!(xta("const int K = 2; int a[K];", "", "", "E<> a[2] == 0").with_value("K", "3").runs(), [Some((1, 0))]);
}

#[test]
fn query_files_have_comments_and_continued_lines() {
    let queries = "// one\n/* two\nthree */\nA[] n == 0 && \\\n m == 0 // four\n\nA<> G.v\nsup: n\nE<> not G.u and G.v";
    let model = xta("", "", "", queries);
    model.assert_exports(&["property 1: n = 0 and m = 0", "reachable 4:"]);
    assert!(xta("", "", "", "A[ G.u").load().unwrap_err().message().contains("expected"));
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let with = |declarations| xta(declarations, "", "", "");
    with("double d;").assert_refused("`double` is not supported", "double");
    with("const int d[N] = { 1, 2, 3 };").assert_refused("a different value for each process", "{ 1, 2, 3 }");
    with("").replacing("G()", "G(int[1, N - 1] k)").assert_refused("grows with N", "G;");
    xta("", "a -> b { guard n++ > 0; }", "", "").assert_refused("cannot change here", "n++");
    xta("", "a -> b { guard x % 2 > 0; }", "", "").assert_refused("only on integers", "% 2");
    xml()
        .replacing("<init", "<branchpoint id=\"e\"/><init")
        .assert_refused("<branchpoint> is not supported", "branchpoint");
}

#[test]
fn faults_are_located_through_cdata_and_entities() {
    xml()
        .replacing("int owner;]]>", "int owner;]]> int a = 1 &lt; <![CDATA[oops;]]>")
        .assert_refused("unknown name", "oops");
    xml().replacing("owner == pid", "ownr == pid").assert_refused("unknown name `ownr`", "ownr");
    let one_query = xml().replacing("A[] not (P(1).cs &amp;&amp; P(2).cs)", "");
    one_query.replacing("P(3).cs", "P(3).sc").assert_refused("no location or variable `sc`", "sc<");
    one_query.replacing("P(3).cs", "P(0).cs").assert_refused("no process `P(0)`", "P(0).cs");
    xml().replacing("<init ref=\"a\"", "<init ref=\"z\"").assert_refused("no location has the id", "z\"");
}

#[test]
fn the_old_syntax_passes_variables_by_reference() {
    let text = "int v, w[2];
        process P(const pid; int[0, 5] to, row[2]) { state a, b; init a;
            trans a -> b { assign to := pid, row[1] := 3; }; }
        P1 := P(1, v, w); system P1;";
    assert_eq!(Model::new("old.xta", text).with_queries("old.q", "E<> v == 1 && w[1] == 3").runs(), [Some((1, 1))]);
}

#[test]
fn a_sum_counts_flags() {
    let queries = "A[] (sum (i : id_t) P(i).b) <= 1 && n == 0\nA[] (sum (i : id_t) flag[i]) == 3 imply n == 1";
    let model = xta("int[0, 1] flag[N];", "a -> b { assign flag[id] = 1; }", "", queries);
    assert_eq!(model.runs(), [Some((2, 2)), Some((3, 3))]);
}

#[test]
fn a_template_shares_its_own_channel_with_nobody() {
    let model = xta("", "a -> b { sync k!; }, a -> c { sync k?; }", "", "E<> P(0).b\nE<> P(0).c");
    assert_eq!(model.replacing("clock x;", "chan k;").runs(), [None, None]);
    assert_eq!(model.replacing("clock x;", "broadcast chan k;").runs(), [Some((1, 1)), None]);
}

#[test]
fn arrays_of_channels_have_several_dimensions() {
    let edges = "a -> b { sync k[id][0]?; }, a -> c { sync k[id][1]?; }";
    let queries = "E<> P(2).c\nE<> P(0).b";
    let model =
        xta("chan k[N][2];", edges, "u -> v { assign n = 1; }, v -> v { select e : id_t; sync k[e][n]!; }", queries);
    assert_eq!(model.runs(), [Some((3, 2)), None]);
    assert_eq!(model.replacing("k[N][2]", "k[3][2]").runs(), model.runs());
    model.replacing("k[N][2]", "k[N][N]").assert_refused("several dimensions for the processes", "k[id][0]");
}

#[test]
fn an_edge_on_an_urgent_channel_may_select_a_process() {
    let queries = "E<> P(0).a && P(0).x > 0\nE<> P(1).b && P(1).x > 0";
    let model = xta("urgent chan k[N];", "a -> b { sync k[id]?; }", "u -> u { select e : id_t; sync k[e]!; }", queries);
    assert_eq!(model.runs(), [None, Some((2, 2))]);
    let edges = "a -> b { select e : id_t; sync k[e]!; assign n = e - id; }";
    let model =
        xta("urgent chan k[N];", edges, "u -> v { select e : id_t; sync k[e]?; }", "E<> G.v && n == 0\nE<> n == 1");
    assert_eq!(model.runs(), [Some((1, 1)), Some((2, 1))]);
}

#[test]
fn receivers_of_a_broadcast_do_not_see_each_other() {
    let with = |edge| xta("broadcast chan k[N]; int got[N];", edge, "u -> v { sync k[0]!; }", "E<> got[1] == 1");
    assert_eq!(with("a -> b { sync k[0]?; assign got[id]++; }").runs(), [Some((2, 1))]);
    with("a -> b { sync k[0]?; assign got[id] = got[0] + 1; }").assert_refused("another receiver", "got[0]");
    with("a -> b { select e : id_t; sync k[e]?; }").assert_refused("receives a broadcast", "e : id_t");
}

#[test]
fn an_edge_divides_any_integer_by_a_constant() {
    let with = |updates, state| xta("int k = -7;", updates, "", state).runs();
    let edges = "a -> b { guard id % 2 == 1; assign n = k / 2, m = (n + 10) % 4 + k % 2; }";
    assert_eq!(
        with(edges, "E<> n == -3 && m == 2\nE<> P(2).b\nE<> n != 0 && (n != -3 || m != 2)"),
        [Some((2, 1)), None, None]
    );
}

#[test]
fn a_majority_grows_with_the_size() {
    let queries = "E<> n == MOST && n == 2 && N == 3\nA[] 2 * MOST > N && 2 * MOST <= N + 2";
    let model = xta("const int MOST = N / 2 + 1;", "a -> b { assign n++; }", "", queries);
    assert_eq!(model.runs(), [Some((3, 2)), None]);
    assert!(model.proofs()[1]);
}

#[test]
fn a_struct_is_a_variable_for_each_field() {
    let declarations = "typedef struct { int a; bool b[2]; } pair_t;
        const pair_t FIRST = { 4, { false, true } }; pair_t p, all[2]; struct { pair_t inner; int a; } s;
        void bump(pair_t &r) { r.a++; }";
    assert!(reaches(
        declarations,
        "n = 1, all[n] = FIRST, bump(all[1])",
        "all[1].a == 5 && all[1].b[1] && all[0] == p"
    ));
    assert!(reaches(declarations, "s.inner = FIRST, p.b = s.inner.b", "s.a == 0 && p.b[1] && p != FIRST"));
    assert!(!reaches(declarations, "p = FIRST", "p != FIRST"));
    let by_value = "typedef struct { int a; } t; t g; int old(t copy) { g.a = 7; return copy.a + 1; }";
    assert!(reaches(by_value, "n = old(g)", "n == 1 && g.a == 7"));
    xta(declarations, "a -> b { assign p.c = 1; }", "", "").assert_refused("no field `c`", "c = 1");
    xta(declarations, "a -> b { assign p = s; }", "", "").assert_refused("same fields", "p = s");
    xta(declarations, "a -> b { assign all.a = 1; }", "", "").assert_refused("needs a subscript", "a = 1");
}

#[test]
fn structs_follow_the_ids() {
    let declarations = "typedef struct { int from; bool full; } slot_t; slot_t slots[N];";
    let edges = "a -> b { assign mine.from = id, mine.full = true, slots[id] = mine; }";
    let queries = "E<> slots[2].from == 2 && P(2).mine.full\nE<> slots[1].full && P(1).a";
    assert_eq!(
        xta(declarations, edges, "", queries).replacing("clock x;", "slot_t mine;").runs(),
        [Some((3, 1)), None]
    );
}

#[test]
fn meta_variables_and_built_in_names_are_read() {
    assert!(reaches("meta int8_t k = INT8_MIN;", "n = abs(k), m = abs(3)", "n == 128 && m == 3"));
    assert!(reaches("const int INT8_MAX = 1; int abs(int k) { return 9; }", "n = abs(0) + INT8_MAX", "n == 10"));
}

#[test]
fn a_query_may_call_the_functions_of_a_template() {
    let model = xta("", "a -> b { assign k = 1; }", "", "E<> P(1).total() == 2 && P(0).total() == 0");
    assert_eq!(model.replacing("clock x;", "int k; int total() { return k + id; }").runs(), [Some((2, 1))]);
}

/// `G` too has a copy for each id.
fn two_templates(declarations: &str, edges: &str, second_edges: &str, queries: &str) -> Model {
    xta(declarations, edges, second_edges, queries)
        .replacing("G() { int own;", "G(const id_t id) { int own = id; clock x;")
}

#[test]
fn a_second_template_over_the_ids_talks_to_the_first() {
    let queries = "E<> P(1).b && G(1).v && n == 1\nE<> exists (i : id_t) P(i).b != G(i).v\nE<> P(0).c && G(0).u";
    let edges = "a -> b { sync k[id]!; }, a -> c { sync all?; }";
    let second_edges = "u -> v { sync k[id]?; assign n = own; }, u -> u { sync all!; }";
    let model = two_templates("chan k[N]; broadcast chan all; int u, v;", edges, second_edges, queries);
    assert_eq!(model.runs(), [Some((2, 1)), None, Some((1, 1))]);
    assert!(model.clone().with_queries("more.q", "A[] P(0).b == G(0).v").proofs()[3]);
    assert_eq!(model.replacing("system P, G", "system G, P").replacing("all?", "all!").runs(), model.runs());
    model.replacing("all!", "all?").assert_refused("receiving a broadcast", "all?");
}

#[test]
fn a_second_template_keeps_time() {
    let queries = "E<> G(1).v && G(1).x > 2\nE<> G(1).v && G(1).x > 0\nE<> G(0).v && G(1).v";
    let model = two_templates("", "", "u -> v { assign x = 0; }", queries);
    assert_eq!(model.replacing("u, v;", "u, v { x <= 2 };").runs(), [None, Some((2, 1)), Some((2, 2))]);
    assert_eq!(model.replacing("init u", "urgent v; init u").runs(), [None, None, Some((2, 2))]);
    let committed = model.replacing("init u", "commit v; init u");
    assert_eq!(committed.runs(), [None, None, None]);
    committed.replacing("init a", "commit b; init a").assert_refused("a committed location", "v; commit");
}

#[test]
fn a_copy_of_a_second_template_never_answers_itself() {
    let model = two_templates("chan k;", "", "u -> v { sync k!; }, u -> v { sync k?; }", "E<> G(0).v");
    assert_eq!(model.runs(), [Some((2, 1))]);
    model.replacing("init a", "commit b; init a").assert_refused("on the same channel", "k?");
}

#[test]
fn one_cell_may_be_reached_through_an_id_and_through_its_copy() {
    let edges = "a -> b { assign n = id, cell[n] = 4, cell[id]++, n = 9; }";
    assert_eq!(xta("int cell[N];", edges, "", "E<> cell[1] == 5").runs(), [Some((2, 1))]);
}
