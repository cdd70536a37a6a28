//! The parts of UPPAAL's language that need the system as it is written. Each stands beside a near miss.

use itertools::Itertools;
use throng::outcome::{Cause, Finding};
use throng::runs::SimulateOptions;
use throng::{Budget, Changes, CheckOptions, Network, ProveEngine, ProveOptions, Sanity, Source, Verdict};

use super::Model;
use super::uppaal::{reaches, xta};
use super::uppaal_meaning::{assert_fails, found, model};

/// The updates lead to `state`, and to nothing else.
#[track_caller]
fn assert_gives(declarations: &str, updates: &str, state: &str) {
    assert!(reaches(declarations, updates, state), "{updates}");
    assert!(!reaches(declarations, updates, &format!("!({state})")), "{updates}");
}

fn verdict(model: &Model, property: &str) -> Option<Verdict> {
    throng::prove(&model.load().unwrap(), &ProveOptions::default(), &Budget::default()).unwrap().verdict(property)
}

#[test]
fn loops_of_every_form_run_as_in_c() {
    for body in [
        "int i; for (i = 0; i < k; i++) m += i;",
        "int i = 0; while (i < k) m += i++;",
        "int i = k; do { i--; m += i; } while (i > 0);",
        "for (i : int[0, 9]) { if (i == k) return; m += i; }",
        "int i; for (;;) { if (i >= k) return; m += i; ++i; }",
        "int i, j; for (i = 0, j = 0; i < k; i++, j = 0) while (j < i) { j++; m++; }",
    ] {
        assert_gives(&format!("int[0, 6] k = 4; void f() {{ {body} }}"), "f()", "m == 6");
    }
    assert_gives("void f() { do m++; while (false); while (false) n++; }", "f()", "m == 1 && n == 0");
}

#[test]
fn a_loop_is_bounded_by_an_array_or_by_the_values_that_steer_it() {
    let scan = "int a[4] = { 3, 4, 5, 0 }; void f() { int i; for (i = n; a[i] != 0; i++) m += a[i]; }";
    assert_gives(scan, "f()", "m == 12");
    assert!(!reaches(&scan.replace("5, 0", "5, 6"), "f()", "true"));
    let chase = "int[-1, 2] next[3] = { 2, -1, 1 }; void f() { int p = 0; while (p != -1) { p = next[p]; m++; } }";
    assert_gives(chase, "f()", "m == 3");
    let ring = "int[0, 4] head = 3, tail = 1; void f() { int i; for (i = head; i != tail; i = (i + 1) % 5) m += i; }";
    assert_gives(ring, "f()", "m == 7");
    let euclid = "int[0, 20] a = 18, b = 12; void f() { while (b != 0) { int r = a % b; a = b; b = r; } }";
    assert_gives(euclid, "f()", "a == 6");
    assert_gives("void f() { int i; for (i = 0; i < 600; i++) m += 2; }", "f()", "m == 1200");
}

#[test]
fn a_loop_that_never_ends_is_a_range_error() {
    let with = |next: &str| {
        let chase = format!("int[-1, 2] next[3] = {next}; void f() {{ int p; while (p != -1) p = next[p]; }}");
        xta(&chase, "", "u -> v { assign f(); }", "E<> G.v").written()
    };
    assert_eq!(verdict(&with("{ 1, 2, 0 }"), "in-range"), Some(Verdict::Violated));
    assert_eq!(verdict(&with("{ 1, 2, -1 }"), "in-range"), Some(Verdict::Proved));
    assert!(!reaches("void f() { while (true) { } }", "f()", "true"));
}

#[test]
fn a_loop_with_no_plain_bound_is_followed_as_far_as_the_limit() {
    let with = |body: &str, start: u32| {
        let text = format!(
            "int n = {start}, m; int f() {{ {body} }}
            process P() {{ state a, b; init a; trans a -> b {{ assign m = f(); }}; }} system P;"
        );
        model(&text, "A[] P.a\nE<> P.a\nE<> deadlock && P.a")
    };
    let verdicts = |model: &Model| {
        let options = ProveOptions { engine: ProveEngine::Zones, sanity: Sanity::Off, ..ProveOptions::default() };
        let outcome = throng::prove(&model.load().unwrap(), &options, &Budget::default()).unwrap();
        outcome.properties.iter().map(|entry| format!("{} {}", entry.name, entry.finding.verdict())).join(", ")
    };
    let countdown = "while (n > 0) n--; return 1;";
    assert_eq!(verdicts(&with(countdown, 256)), "1 violated, 2 reached, 3 unreachable, loop-bound proved");
    // The step is blocked, which must neither prove the first query nor count as a deadlock.
    assert_eq!(verdicts(&with(countdown, 257)), "1 unknown, 2 reached, 3 unknown, loop-bound violated");
    let mut first_alone = with("for (;;) { if (n <= 0) return n; n--; }", 300);
    first_alone.changes.only.push("1".to_owned());
    assert_eq!(verdicts(&first_alone), "1 unknown, loop-bound violated");
}

#[test]
fn nothing_is_concluded_from_the_values_of_a_loop_that_was_cut_short() {
    let text = "int n; int[0,43] rest; int count(int k) { int c = 0; while (k > 0) { k--; c++; } return c; }
        process P() { state a, b, c; init a;
            trans a -> b { assign n = 400; }, b -> c { assign rest = n - count(n); }, c -> c {}; }
        system P;";
    let network = model(text, "A[] not deadlock\nA[] not P.c").load().unwrap();
    let budget = Budget::default();
    let steps = SimulateOptions { n: 1, steps: 5, seed: 0 };
    let export = Source::new("export.rha", &network.to_rha());
    let queries = vec![Source::new("queries.rha", "property stays: q[P] != c")];
    let exported = Network::from_source(&export, &Changes { queries, ..Changes::default() }).unwrap();
    let zones = ProveOptions { engine: ProveEngine::Zones, ..ProveOptions::default() };
    let outcomes = [
        throng::prove(&network, &zones, &budget).unwrap(),
        throng::prove(&exported, &zones, &budget).unwrap(),
        throng::runs::simulate(&network, &steps, &budget).unwrap().outcome,
    ];
    for entry in outcomes.iter().flat_map(|outcome| &outcome.properties) {
        match &entry.finding {
            Finding::Unknown { reason } => assert_eq!(reason.cause, Cause::LoopCutShort, "{}", entry.name),
            other => assert_eq!((entry.name.as_str(), other.verdict()), ("loop-bound", Verdict::Violated)),
        }
    }
}

#[test]
fn a_range_that_only_hundreds_of_processes_leave_is_not_relied_on_for_every_n() {
    let text = "const int N = 2; typedef int[1,N] id_t; int[0,300] r = 0;
        process P(const id_t id) { state a, b; init a; trans a -> b { assign r = 300 - id; }; } system P;";
    let changes = Changes { every_n: true, queries: vec![Source::new("m.q", "A[] r % 3 >= 0")], ..Changes::default() };
    let network = Network::from_source(&Source::new("m.xta", text), &changes).unwrap();
    let outcome = throng::check(&network, &CheckOptions::default(), &Budget::default()).unwrap();
    assert_eq!(outcome.verdict("1"), Some(Verdict::Unknown));
}

#[test]
fn a_loop_that_is_surely_too_long_or_has_no_bound_for_every_n_is_refused() {
    let with = |body: &str| xta(&format!("void f() {{ {body} }}"), "", "u -> v { assign f(); }", "");
    with("while (n > 0) n--;").assert_refused("more than the limit of 256 times", "while");
    with("int i; while (i < 30000) i++;").written().assert_refused("more than the limit of 10000 times", "while");
}

#[test]
fn nesting_past_the_limit_is_refused_with_that_limit() {
    let nested = format!("{}1{}", "(".repeat(10_001), ")".repeat(10_001));
    let error = xta(&format!("int deep = {nested};"), "", "u -> v {}", "").load().unwrap_err();
    assert!(error.message().contains("limit of 10000 levels"), "{}", error.message());
}

#[test]
fn a_failed_assertion_stops_the_step() {
    for claim in ["assert(n < 2);", "assert n < 2;"] {
        let checked = format!("void f() {{ {claim} m = 1; }}");
        assert!(reaches(&checked, "n = n + 1, f()", "m == 1"));
        let failing = xta(&checked, "", "u -> v { assign n = n + 2, f(); }", "").written();
        assert_eq!(verdict(&failing, "in-range"), Some(Verdict::Violated));
    }
    assert!(reaches("void assert(bool claim) { m = 7; } void f() { assert(false); }", "f()", "m == 7"));
}

#[test]
fn a_result_takes_a_field_or_a_subscript() {
    let make = "typedef struct { int a; int b[2]; } t; t f(int k) { t s = { k, { k + 1, k + 2 } }; return s; }";
    assert_gives(make, "m = f(1).a + f(10).b[n + 1]", "m == 13");
    assert!(!reaches(make, "m = f(1).b[n + 2]", "true"));
    let changing = xta(make, "", "u -> v { assign f(1).a = 2; }", "").written();
    changing.assert_refused("cannot change", "f(1).a");
}

#[test]
fn newer_keywords_may_be_names_and_built_in_types_dimensions() {
    assert!(reaches("int probability = 2; bool spawn[uint8_t];", "spawn[255] = probability", "spawn[255]"));
    xta("", "", "", "").replacing("state u,", "state u { n <= 1; 2 : 3 },").assert_exports(&["exponential rate"]);
}

#[test]
fn sorting_grows_with_its_steps_and_not_with_its_paths() {
    let sort = "int a[8] = { 5, 3, 8, 1, 9, 2, 7, 4 };
        void sort() { int i, j; for (i = 0; i < 8; i++) for (j = 0; j < 7 - i; j++)
            if (a[j] > a[j + 1]) { int t = a[j]; a[j] = a[j + 1]; a[j + 1] = t; } }";
    let model = xta(sort, "", "u -> v { assign sort(); }", "E<> a[0] == 1 && a[3] == 4 && a[7] == 9").written();
    assert!(model.rha().len() < 10_000);
    assert_eq!(verdict(&model, "1"), Some(Verdict::Reached));
}

#[test]
fn a_queue_keeps_its_order() {
    let queue = "id_t list[N + 1]; int[0, N] len; chan join[N];
        void push(id_t e) { list[len++] = e; }
        void pop() { int i = 0; m = list[0]; len--; while (i < len) { list[i] = list[i + 1]; i++; } list[i] = 0; }";
    let gate = "u -> u { select e : id_t; sync join[e]?; assign push(e); }, u -> v { guard len == 2; assign pop(); }";
    let queries = "E<> G.v && m == 2 && list[0] == 1\nE<> G.v && m == list[0]";
    let model = xta(queue, "a -> b { sync join[id]!; }", gate, queries).written();
    assert_eq!(found(&model), [true, false]);
    assert_eq!(verdict(&model, "in-range"), Some(Verdict::Proved));
    assert_eq!(verdict(&model.replacing("a -> b", "a -> a"), "in-range"), Some(Verdict::Violated));
}

#[test]
fn a_function_has_arrays_structs_and_types_of_its_own() {
    let local = "int f(int k) { typedef struct { int a; bool b[2]; } t; t s = { 1, { false, true } }; int c[3];
        c[k] = 5; s.a += c[1] + c[2]; return s.b[k] ? s.a : -1; }";
    assert_gives(local, "m = f(n + 1), n = f(n)", "m == 6 && n == -1");
    let pair = "typedef struct { int a, b; } t; t p = { 1, 2 }, r; const t ONE = { 7, 7 };
        t swapped(t s) { int a = s.a; s.a = s.b; s.b = a; if (n > 0) return ONE; return s; }";
    assert_gives(pair, "r = swapped(p)", "r.a == 2 && r.b == 1 && p.a == 1");
    assert_gives(pair, "n = 1, r = swapped(p), p = n > 0 ? r : p", "r == ONE && p == ONE");
    assert_gives("const int T[2] = { 1, 2 }; int f(int c[2]) { return ++c[0]; }", "m = f(T) + f(T)", "m == 4");
    assert!(!reaches("int g[2] = { 0, 5 }; void f(int[0, 1] c[2]) { }", "f(g)", "true"));
    assert!(!reaches("int f() { if (n > 0) return 1; }", "m = f()", "true"));
    assert_gives("", "(n == 0 ? m : n) = 3", "m == 3 && n == 0");
}

#[test]
fn integers_divide_shift_and_mask_as_in_c() {
    let values = "int p = -7; int[0, 7] k = 2; int[0, 15] w = 12;";
    assert_gives(values, "n = p / k, m = p % k", "n == -3 && m == -1");
    assert_gives(values, "n = w / -k, m = w % p", "n == -6 && m == 5");
    assert_gives(values, "n = w << k, m = p >> 1", "n == 48 && m == -4");
    assert_gives(values, "n = p & w, m = p | w, w ^= 5, k |= 1 << k", "n == 8 && m == -3 && w == 9 && k == 6");
    assert_gives("int[65535, 65537] big = 65536; const int K = 65537;", "big = big * K", "big == 65536");
    for invalid in ["m = w / n", "m = w % n", "m = w << p", "m = w >> 32"] {
        assert!(!reaches(values, invalid, "true"), "{invalid}");
    }
    let anywhere = xta(
        "broadcast chan go; int k = 5;",
        "a -> b { guard forall (i : id_t) (i + k) / 2 > 1; sync go?; assign mine = n % 4; }",
        "u -> v { sync go!; assign n = 7; }",
        "E<> P(1).mine % 2 == 1\nE<> P(1).mine / 2 == 2",
    );
    assert_eq!(found(&anywhere.replacing("clock x;", "int mine;").written()), [true, false]);
}

const RIVALS: &str = "chan low, high[2]; int[0, 1] k; ORDER
    process A() { state a, b, c; init a; trans a -> b { sync low!; }, a -> c { sync high[1]!; }; }
    process B() { state a, b; init a; trans a -> b { sync low?; }; }
    process C() { state a, b; init a; trans a -> b { sync high[1]?; }; }
    process D() { state a, b; init a; trans a -> b { }; }
    system A, B, C, D;";

#[test]
fn priorities_go_by_channel_and_then_by_process() {
    // Which can be the first step: on `low`, on `high[1]`, or that of `D`.
    let first = |order: &str, system: &str| {
        let text = RIVALS.replace("ORDER", order).replace("A, B, C, D", system);
        found(&model(&text, "E<> A.b && D.a\nE<> A.c && D.a\nE<> A.a && D.b"))
    };
    assert_eq!(first("", "A, B, C, D"), [true, true, true]);
    assert_eq!(first("chan priority default < high;", "A, B, C, D"), [false, true, false]);
    assert_eq!(first("chan priority default < high[0];", "A, B, C, D"), [true, true, true]);
    assert_eq!(first("chan priority low < default, high[1];", "A, B, C, D"), [false, true, true]);
    // With no `default`, what is not listed has the lowest level, and shares it.
    assert_eq!(first("chan priority high[0] < low;", "A, B, C, D"), [true, false, false]);
    assert_eq!(first("chan priority low < high[0];", "A, B, C, D"), [true, true, true]);
    assert_eq!(first("", "A, C, D < B"), [true, false, false]);
    assert_eq!(first("", "B, C < A, D"), [true, true, true]);
    assert_eq!(first("chan priority low < default;", "A, C < D < B"), [false, false, true]);
    model(&RIVALS.replace("ORDER", "chan priority low < low;"), "").assert_refused("already has a priority", "low;");
    model(&RIVALS.replace("ORDER", "chan priority k;"), "").assert_refused("expected a channel", "k;");
}

#[test]
fn a_step_that_is_outranked_has_no_range_error() {
    let text = RIVALS.replace("sync low!;", "sync low!; assign k += 2;");
    let with = |order| verdict(&model(&text.replace("ORDER", order), ""), "in-range");
    assert_eq!(with("chan priority default < high;"), Some(Verdict::Proved));
    assert_eq!(with("chan priority default, high;"), Some(Verdict::Violated));
}

#[test]
fn a_receiver_of_a_broadcast_selects() {
    let hearing = "u -> v { select e : id_t, k : int[1, 2]; sync go[e]?; assign n = e, m = k; }";
    let queries = "E<> n == 2 && m == 2\nE<> n == 2 && P(2).a\nE<> G.u && P(1).b";
    let model = xta("broadcast chan go[N];", "a -> b { sync go[id]!; }", hearing, queries).written();
    assert_eq!(found(&model), [true, false, false]);
}

#[test]
fn a_rate_may_depend_on_the_discrete_state() {
    let text = "clock t, x[2]; int[0, 1] turn; bool runs(int k) { return turn == k; }
        process P() { state a { forall (i : int[0, 1]) x[i]' == runs(i) }; init a;
            trans a -> a { guard turn == 0 && t == 2; assign turn = 1; }; } system P;";
    assert_eq!(found(&model(text, "E<> x[0] == 2 && x[1] == 3\nE<> x[0] == 3 && x[1] > 0")), [true, false]);
}

#[test]
fn templates_take_tables_variables_and_other_instances() {
    let text =
        "int v; const int T[2] = { 4, 5 }; typedef struct { int a; } t; const t NIL = { 9 }; t all[2] = { NIL, { 1 } };
        process P(int &x, int k, int row[2]) { state a, switch; init a;
            trans a -> switch { assign row[0]++, x = k++ + row[0] + all[0].a; }; }
        Q(const int j) = P(v, j + 1, T); R(const int[0, 2] j) = Q(2 * j); A = R(1); system A;";
    assert_eq!(found(&model(text, "E<> v == 17 && A.k == 4\nE<> A.switch && (v != 17 || T[0] != 4)")), [true, false]);
    model(text, "").replacing("R(1)", "R(3)").assert_refused("`j` is outside its range", "3);");
    model(text, "").replacing("= P(v", "= R(v").assert_refused("no template `R`", "R(v");
}

#[test]
fn a_query_may_name_a_process_by_the_state() {
    let with = |query| xta("", "a -> b { assign n = id + 1; }", "", query).written();
    assert_eq!(found(&with("E<> n == 2 && P(n - 1).b\nE<> n > 0 && P(n - 1).a")), [true, false]);
    assert_eq!(verdict(&with("A[] P(n).a || true"), "in-range"), Some(Verdict::Violated));
    assert_fails(&with("A[] P(3).a"), "no process `P(3)`");
}

#[test]
fn queries_about_paths_and_deadlock_are_translated() {
    let queries = "G.u --> G.v\nn-->m\nA<> G.v\nE[] G.u\nA[] not deadlock\nE<> deadlock && G.v\nPr[<=1](<> G.v)";
    let model = xta("", "", "", queries);
    model.clone().written().assert_exports(&[
        "property 1: q[G] = u --> q[G] = v",
        "property 2: n != 0 --> m != 0",
        "property 3: A<> q[G] = v",
        "property 4: E[] q[G] = u",
        "property 5: not deadlock",
        "reachable 6: deadlock and q[G] = v",
        "query 7 is skipped",
    ]);
    model.assert_exports(&["query 1 is skipped: `-->` is answered for one size", "property 5: not deadlock"]);
    xta("", "a -> b { guard deadlock; }", "", "").assert_refused("only a query", "deadlock");
}

#[test]
fn queries_about_paths_and_extremes_are_answered() {
    let text = "int t[2] = { 4, 7 }; int[0, 2] k;
        process P() { clock x; state a { x <= 5 }, b; init a;
            trans a -> a { guard k < 2 && x >= 2; assign k++, x = 0; }, a -> b { guard x > 3; }; } system P;";
    let queries = "P.a --> P.b\nA<> k == 2\nE[] k == 0\nsup{P.a}: P.x, k\ninf{k == 1 && P.b}: P.x, t[k]";
    let report = |model: &Model| {
        let outcome = throng::prove(&model.load().unwrap(), &ProveOptions::default(), &Budget::default()).unwrap();
        crate::library::report(&outcome).lines().take(5).map(str::to_owned).collect::<Vec<_>>()
    };
    let lines = report(&model(text, queries));
    for (line, words) in lines.iter().zip(["proved", "violated", "proved", "P.x <= 5, k <= 2", "P.x > 3, t[k] >= 7"]) {
        assert!(line.contains(words), "{line}");
    }
    assert!(report(&model(text, queries).replacing("a { x <= 5 }", "a"))[0].contains("violated"));

    let extreme = model(text, "sup: k").load().unwrap();
    let searched = throng::search(&extreme, &Default::default(), &Budget::default()).unwrap();
    assert!(crate::library::report(&searched).contains("no engine here decides"));
}
