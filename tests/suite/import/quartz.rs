//! Quartz programs: each construct beside a near miss, and all that is refused.

use std::path::Path;

use throng::outcome::{Finding, Outcome};
use throng::{Budget, CheckOptions, ProveOptions, Sanity, Verdict};

use super::Model;

fn program(interface: &str, body: &str) -> Model {
    Model::new("a.qrz", format!("module M({interface}) {{\n{body}\n}}"))
}

fn case_study(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("case-studies/quartz").join(name)).unwrap()
}

impl Model {
    fn outcome(&self) -> Outcome {
        let network = self.load().unwrap_or_else(|error| panic!("{error}"));
        throng::prove(&network, &ProveOptions::default(), &Budget::default()).unwrap()
    }

    /// The properties that are violated, in the program and in its export. All others must be proved.
    #[track_caller]
    fn violated(&self) -> Vec<String> {
        self.answer(|network| {
            let mut properties =
                throng::prove(network, &ProveOptions::default(), &Budget::default()).unwrap().properties;
            properties.retain(|property| property.finding.verdict() != Verdict::Proved);
            assert!(properties.iter().all(|it| it.finding.verdict() == Verdict::Violated), "{properties:?}");
            properties.into_iter().map(|property| property.name).collect()
        })
    }

    /// The assertion `yes` holds, and its near miss `no` does not.
    #[track_caller]
    fn assert_tells_apart(&self) {
        assert!(self.text.contains("yes: assert"));
        assert_eq!(self.violated(), ["no"], "{}", self.text);
    }
}

#[test]
fn a_variable_has_one_value_in_a_macro_step() {
    for (interface, body) in [
        ("int x, y", "yes: assert(y == 3); no: assert(y == 1); y = x + 1; x = 2;"),
        ("int x", "next(x) = 1; no: assert(x == 1); pause; yes: assert(x == 1);"),
        ("int x, event int e", "x = 1; e = 1; pause; yes: assert(x == 1 and e == 0); no: assert(e == 1);"),
        ("event bool e", "next(e) = true; pause; yes: assert(e); pause; no: assert(e);"),
        ("bool ?i, bool x", "x = i; yes: assert(x == i); pause; no: assert(x == i);"),
        ("nat ?i", "pause; yes: assert(i >= 0); no: assert(i > 0);"),
        ("int ?i", "assume(i > 0); yes: assert(i > 0); pause; no: assert(i > 0);"),
        ("real x", "x = 1 / 2.0; yes: assert(2 * x == 1); no: assert(x == 0);"),
        ("int q, N, none", "q = 1; N = 2; none = 3; yes: assert(q + N == none); no: assert(N == 1);"),
    ] {
        program(interface, body).assert_tells_apart();
    }
}

#[test]
fn an_event_with_no_type_is_a_bool() {
    let body = "event TYPE e; e = i; o = e; pause; assert(!o);";
    let with = |of: &str| program(&format!("event {of} ?i, !o"), &body.replace("TYPE", of)).rha();
    assert_eq!(with(""), with("bool"));
}

#[test]
fn operators_bind_as_in_c() {
    let truths =
        "(false -> false -> false) and (true or true and false) and !(false <-> true or true) and 1 - 2 - 3 == -4";
    program("", &format!("yes: assert({truths} and (true ? 1 : false ? 2 : 3) == 1); no: assert(1 + 2 * 3 == 9);"))
        .assert_tells_apart();
}

#[test]
fn threads_run_in_lock_step_and_end_together() {
    let count = "|| loop { next(t) = t + 1; pause; }";
    for body in [
        "{ pause; || pause; pause; } yes: assert(t == 2); no: assert(t == 1);",
        "do pause; while (t < 3); yes: assert(t == 3); no: assert(t == 4);",
        "if (i) pause; else { pause; pause; }; yes: assert(t == 1 or t == 2); no: assert(t == 1);",
    ] {
        program("bool ?i, int t", &format!("{body} {count}")).assert_tells_apart();
    }
}

#[test]
fn a_loop_that_enters_a_scope_again_has_two_of_its_variables_in_one_step() {
    program("", "loop { bool x; yes: assert(!x); pause; x = true; no: assert(!x); }").assert_tells_apart();
    program("", "loop { int x; next(x) = x + 1; pause; yes: assert(x == 1); no: assert(x == 0); next(x) = 7; }")
        .assert_tells_apart();
}

#[test]
fn each_call_has_variables_and_assertions_of_its_own() {
    let text = "module Sum(int ?step, !total) { int kept; loop { total = kept; next(kept) = kept + step; small: assert(kept < 9); pause; } }
                module M(int a, b) { Sum(0, a); || twice: Sum(a + 2, b); }";
    assert_eq!(Model::new("a.qrz", text).violated(), ["twice.small"]);
}

#[test]
fn arrays_have_a_fixed_length_or_every_length() {
    let fill = "do { a[k] = true; next(k) = k + 1; pause; } while (k < N); yes: assert(a[0]); no: assert(N < 3);";
    for length in ["3", "?"] {
        let model = Model::new("a.qrz", format!("macro N = {length}; module M(nat k) {{ [N]bool a; {fill} }}"));
        model.assert_tells_apart();
        assert!(model.replacing("k < N", "k <= N").violated().contains(&"in-range".to_owned()));
    }
    program("[2]int a, int ?k", "a[1] = a[0] + 1; yes: assert(k < 0 or k > 1 or a[k] == k); no: assert(a[1] == 0);")
        .assert_tells_apart();
}

#[test]
fn a_macro_is_a_parameter() {
    let model = Model::new("a.qrz", "macro N = 3; macro L = 2; module M([L]bool a) { small: assert(N < 4); }");
    assert!(model.violated().is_empty());
    assert_eq!(model.clone().with_value("N", "4").violated(), ["small"]);
    model.with_value("L", "4").assert_refused("cannot be set", "L = 2");
}

#[test]
fn a_conflict_is_a_run_and_leaves_nothing_proved() {
    for (body, harmless) in [
        ("x = 1; || x = 2;", "x = 2 - 1;"),
        ("next(x) = 1; || next(x) = 2;", "next(x) = 2 - 1;"),
        ("next(x) = 1; pause; x = 2;", "x = 1;"),
        ("assume(x == 3 - 2); if (i) x = 1; else x = 3 - 2; x = 2;", "x = 1;"),
    ] {
        let model = program("bool ?i, int x", &format!("a: assert(x < 5); {body}"));
        assert_eq!(model.violated(), ["a", "no-conflict"], "{body}");
        let last_write = &body[body.rfind("next(x) = 2").or(body.rfind("x = 2")).unwrap()..];
        assert!(model.replacing(last_write, harmless).violated().is_empty(), "{body}");
        assert_eq!(model.with_queries("q.rha", "property p: x < 5").violated(), ["p", "no-conflict"]);
    }
    assert_eq!(program("int x", "x = 1; x = 2; assume(x == 3);").violated(), ["no-conflict"]);
    assert_eq!(program("[2]int a, bool ?i", "a[i ? 0 : 1] = 1; a[0] = 2;").violated(), ["no-conflict"]);
}

#[test]
fn a_nat_below_zero_is_a_run_and_blocks_nothing() {
    let model = program("nat n", "n = 1; loop { next(n) = n - 1; pause; a: assert(n >= 0); }");
    assert_eq!(model.violated(), ["a", "in-range"]);
    assert!(model.replacing("next", "if (n > 0) next").violated().is_empty());
}

#[test]
fn flows_share_a_delay_that_ends_with_the_first_release() {
    let rise = "flow { drv(x) <- 1.0; } until (cont(x) >= 3);";
    for body in [
        format!("{rise} yes: assert(x == 3); no: assert(x < 3);"),
        format!("y = x; next(z) = x; {rise} yes: assert(y == 0 and z == 0); no: assert(z == 3);"),
        format!("{rise} no: assert(y == 6); yes: assert(y == 4); || flow {{ drv(y) <- 2.0; }} until (cont(y) >= 4);"),
        format!("{rise} || pause; yes: assert(x == 3); no: assert(x == 0);"),
        "x = 1.0; flow { drv(x) <- 1.0; } until (cont(x) >= x + 2); yes: assert(x == 3); no: assert(x == 2);".to_owned(),
        "flow { x <- 0.5; drv(x) <- 1.0; drv(y) <- 1.0; } until (cont(x) >= 1); yes: assert(y == 0.5); no: assert(y == 1);"
            .to_owned(),
        "flow { y <- 2 * cont(x) + 1; drv(x) <- 1.0; } until (cont(y) >= 5); yes: assert(x == 2); no: assert(y < 5);"
            .to_owned(),
        format!("if (i) {rise} else pause; yes: assert(x == 0 or x == 3); no: assert(x == 3);"),
    ] {
        program("bool ?i, hybrid real x, y, z", &body).assert_tells_apart();
    }
}

#[test]
fn a_condition_with_no_first_moment_releases_at_its_border() {
    let model = program("hybrid real x", "flow { drv(x) <- 1.0; } until (cont(x) > 0); a: assert(false);");
    assert_eq!(model.violated(), ["a"]);
    assert_eq!(model.replacing("cont(x) > 0", "!(cont(x) <= 2)").violated(), ["a"]);
    assert_eq!(model.replacing("cont(x) > 0", "cont(x) != 0").violated(), ["a"]);
    assert!(model.replacing("1.0", "-1.0").violated().is_empty());
    assert!(model.replacing("1.0", "0.0").violated().is_empty());
}

#[test]
fn what_has_no_meaning_or_is_not_read_is_refused_with_its_place() {
    for (body, cause, culprit) in [
        ("if (!b) b = true;", "`b` (line 2) needs `b`", "b = true"),
        ("x = n; || n = x;", "`x` (line 2) needs `n` (line 2) needs `x`", "x = n"),
        ("if (b) pause; b = true;", "cyclic", "b = true"),
        ("loop { if (i) pause; }", "need not pause", "loop"),
        ("do { x = 1; || if (i) pause; } while (i);", "need not pause", "do"),
        ("i = true;", "an input cannot be assigned", "i = true"),
        ("x = 1.5;", "type `int`, found `real`", "1.5"),
        ("x = x / 2;", "division of whole numbers", "x / 2"),
        ("if (x) pause;", "type `bool`, found `int`", "x)"),
        ("y = 1;", "unknown name `y`", "y"),
        ("a[2] = true;", "cells 0 to 1", "a[2]"),
        ("b = a;", "is an array", "a;"),
        ("p: pause; p: pause;", "is taken", "p: pause;"),
        ("p, r: pause;", "only a flow has two labels", "r:"),
        ("p: flow {} until (true);", "two labels, or none", "p:"),
        ("assert(cont(h) > 0);", "only in a flow", "cont"),
        ("flow { drv(x) <- 1; } until (b);", "not `hybrid`", "x)"),
        ("flow { drv(h) <- 1; } until (b); || flow { drv(h) <- 2; } until (b);", "conflicts with", "drv(h) <- 2"),
        ("flow { h <- cont(h) + 1; } until (b);", "cyclic", "h <-"),
        ("M(i, b, x, n, a, h);", "calls itself", "M(i"),
        ("Other();", "unknown module", "Other"),
        ("x = 1", "`;`", "}"),
        ("while (b) pause;", "`while` is not in the subset", "while"),
        ("x = n % 2;", "`%` is not in the subset", "%"),
        ("nat{4} k;", "`nat{` is not in the subset", "nat{"),
        ("pause; ||| pause;", "`|||` is not in the subset", "|||"),
    ] {
        program("bool ?i, b, int x, nat n, [2]bool a, hybrid real h", body).assert_refused(cause, culprit);
    }
    for word in ["await", "abort", "suspend", "emit", "halt", "nothing", "for", "always", "every", "choose", "weak"] {
        program("bool b", &format!("pause; {word} (b);"))
            .assert_refused(&format!("`{word}` is not in the subset"), word);
    }
    let caller = |call: &str| {
        Model::new("a.qrz", format!("module S(int !x) {{ x = 1; }} module M(int ?i, bool b) {{ {call} }}"))
    };
    caller("S(i);").assert_refused("no input", "i);");
    caller("S(b);").assert_refused("declared as it is", "b);");
    caller("S();").assert_refused("takes 1 arguments, not 0", "S();");
}

#[test]
fn programs_past_a_limit_are_refused() {
    let doubling = (1..30).map(|k| format!("module M{k}() {{ M{0}(); M{0}(); }}", k - 1));
    let calls = format!("module M0() {{ }} {}", doubling.collect::<String>());
    let long_calls = format!("module S() {{ /*{}*/ }} module M() {{ {} }}", " ".repeat(10_000), "S();".repeat(300));
    let arrays = (0..60).map(|k| format!("a{k}")).collect::<Vec<_>>().join(", ");
    let inputs = (0..30).map(|k| format!("?i{k}")).collect::<Vec<_>>().join(", ");
    let threads = |count| (0..count).map(|k| format!("if (i{k}) pause;")).collect::<Vec<_>>().join(" || ");
    for (model, limit) in [
        (Model::new("a.qrz", calls), "20000 statements"),
        (Model::new("a.qrz", long_calls), "2 MiB"),
        (program("", &"; ".repeat(1 << 20)), "2 MiB"),
        (program(&format!("int {}", "x".repeat(1001)), ""), "1000 characters"),
        (program(&format!("bool {inputs}, [256]int {arrays}"), &threads(9)), "4000000 terms"),
        (program(&format!("bool {inputs}"), &threads(30)), "10000 ways"),
        (program("", &"pause; ".repeat(1001)), "1000 sets of labels"),
        (program("", &format!("{}{}", "{".repeat(1100), "}".repeat(1100))), "1000 levels"),
    ] {
        let error = model.load().unwrap_err();
        assert!(error.message().contains(limit) && error.place().is_some(), "{}", error.message());
    }
}

#[test]
fn a_run_is_in_macro_steps_with_their_lines() {
    let outcome = program("int x", "p: pause;\nx = 1;\nr: pause;\nx = 2;\na: assert(x < 2);").outcome();
    let Finding::Violated { trace, broken } = &outcome.properties[0].finding else { panic!("{outcome:?}") };
    let steps = serde_json::to_value(&trace.steps).unwrap();
    assert_eq!(steps[1]["transition"], "M: p -> r (line 4)");
    assert_eq!(trace.states().iter().map(|state| state["x"].as_str()).collect::<Vec<_>>(), ["0", "1", "2"]);
    assert_eq!((broken.conjunct.as_str(), broken.place.line), ("x < 2", 6));
}

#[test]
fn queries_speak_of_labels_loops_and_cells() {
    let model =
        program("[2]int a", "outer: loop { p: pause; a[0] = 1; r: pause; a[0] = 2; } || loop { s: pause; t: pause; }");
    let asked = |text: &str| model.clone().with_queries("q.rha", text).outcome().properties[0].finding.verdict();
    for holds in
        ["at p: a[0] = 1", "at outer: a[0] > 0", "at start: a[0] = 0", "scc t: a[0] > 0", "property x: p iff s"]
    {
        assert_eq!(asked(holds), Verdict::Proved, "{holds}");
    }
    for fails in ["at r: a[0] = 1", "loop l {outer}: a[0] = 1", "at p, t: a[0] = 1", "property x: p iff t"] {
        assert_eq!(asked(fails), Verdict::Violated, "{fails}");
    }
    let dead = program("", "if (false) p: pause;").with_queries("q.rha", "at p: false");
    assert!(dead.load().unwrap_err().message().contains("control never gets to `p`"));
}

#[test]
fn each_method_proves_the_tank_and_none_proves_it_with_a_longer_start() {
    let tank = Model::new("tank.qrz", case_study("tank.qrz"));
    assert!(tank.proofs().contains(&false));
    for method in ["states", "scc-trans", "scc-path", "loop-trans", "loop-path"] {
        let guided = tank.clone().with_queries("q.rha", &case_study(&format!("tank-{method}.rha")));
        let outcome = throng::check(&guided.load().unwrap(), &CheckOptions::default(), &Budget::default()).unwrap();
        assert_eq!((outcome.summary(), outcome.warnings.len()), (Verdict::Proved, 0), "{method}: {outcome:?}");
        assert!(guided.replacing(">= 2.0", ">= 5.0").proofs().contains(&false), "{method}");
    }
    assert!(tank.violated().is_empty());
    assert_eq!(tank.replacing(">= 2.0", ">= 5.0").violated(), ["no_overflow"]);
}

#[test]
fn one_ball_is_proved_without_help() {
    assert_eq!(Model::new("a.qrz", case_study("ball.qrz")).outcome().summary(), Verdict::Proved);
}

#[test]
fn the_energies_of_two_balls_bound_their_speeds_and_no_more() {
    let energies = "lemma a: cont(a.height) >= 0 and 19.62 * cont(a.height) + cont(a.speed)^2 <= 294.3
                    lemma b: cont(b.height) >= 0 and 19.62 * cont(b.height) + cont(b.speed)^2 <= 197.2";
    let balls = Model::new("a.qrz", case_study("two-balls.qrz")).with_queries("q.rha", energies);
    let proofs = |model: &Model| {
        let options = CheckOptions { sanity: Sanity::Off, ..CheckOptions::default() };
        let outcome = throng::check(&model.load().unwrap(), &options, &Budget::default()).unwrap();
        outcome.properties.iter().map(|property| property.finding.verdict() == Verdict::Proved).collect::<Vec<_>>()
    };
    assert_eq!(proofs(&balls), [true; 4]);
    // The first ball leaves the ground at 8.58, and the second at 7.02.
    assert_eq!(proofs(&balls.replacing("9.0", "8.5")), [false, true, true, true]);
}

#[test]
fn what_the_translation_adds_gets_no_warning() {
    let writes = "if (x > 0) y = 1; if (x < 0) y = 2; a: assert(x > 0 -> y == 1);";
    let branches = "loop { if (x > 0) p: pause; else r: pause; } || loop { if (x <= 0) s: pause; else t: pause; }";
    let outcome = program("int ?x, event int y", &format!("{writes} {{ {branches} }}")).outcome();
    assert_eq!(outcome.summary(), Verdict::Proved);
    assert!(outcome.warnings.is_empty(), "{:?}", outcome.warnings);
    let hollow = program("int ?x", "if (x > 0 and x < 0) a: assert(x == 5);").outcome();
    assert!(hollow.warnings.iter().any(|warning| warning.text.contains("is never true")), "{:?}", hollow.warnings);
}
