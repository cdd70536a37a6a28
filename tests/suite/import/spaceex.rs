//! What a SpaceEx model means, each rule beside a near miss.

use throng::{Budget, ProveOptions, Sanity, Verdict};

use super::Model;

/// A param for each word: `x` is a real, `x:const`, `x:int` and `x:label` are what they say, and `x:local` is local.
pub fn params(words: &str) -> String {
    let param = |word: &str| {
        let has = |mark: &str| word.split(':').skip(1).any(|own| own == mark);
        let name = word.split(':').next().unwrap();
        let kind = ["label", "int"].into_iter().find(|kind| has(kind)).unwrap_or("real");
        let dynamics = if has("const") { "const" } else { "any" };
        format!("<param name='{name}' type='{kind}' local='{}' d1='1' dynamics='{dynamics}'/>\n", has("local"))
    };
    words.split_whitespace().map(param).collect()
}

fn escaped(tag: &str, formula: &str) -> String {
    format!("<{tag}>{}</{tag}>", formula.replace('&', "&amp;").replace('<', "&lt;"))
}

pub fn location(name: &str, invariant: &str, flow: &str) -> String {
    let formulas = escaped("invariant", invariant) + &escaped("flow", flow);
    format!("<location id='_{name}' name='{name}' x='1' y='2'>{formulas}</location>\n")
}

/// An edge from `a` to `b`.
pub fn edge(label: &str, guard: &str, assignment: &str) -> String {
    let formulas = escaped("label", label) + &escaped("guard", guard) + &escaped("assignment", assignment);
    format!("<transition source='_a' target='_b'>{formulas}<middlepoint x='0' y='0'/></transition>\n")
}

/// A component with the locations `a` and `b`, which have the same flow.
pub fn base(id: &str, declared: &str, flow: &str, edges: &str) -> String {
    let locations = location("a", "", flow) + &location("b", "", flow);
    format!("<component id='{id}'>\n{}{locations}{edges}</component>\n", params(declared))
}

/// Each of `binds` is `component as name: key=value ...`, where a key alone maps to its own name.
pub fn network(id: &str, declared: &str, binds: &[&str]) -> String {
    let map = |word: &str| {
        let (key, value) = word.split_once('=').unwrap_or((word, word));
        format!("<map key='{key}'>{value}</map>")
    };
    let bind = |text: &&str| {
        let (head, maps) = text.split_once(':').unwrap_or((text, ""));
        let (component, name) = head.split_once(" as ").unwrap();
        let maps: String = maps.split_whitespace().map(map).collect();
        format!("<bind component='{component}' as='{name}'>{maps}</bind>\n")
    };
    format!("<component id='{id}'>\n{}{}</component>\n", params(declared), binds.iter().map(bind).collect::<String>())
}

pub fn file(components: &str) -> String {
    let head = "<?xml version='1.0' encoding='iso-8859-1'?>";
    format!("{head}\n<sspaceex xmlns='http://www-verimag.imag.fr/xml-namespaces/sspaceex'>\n{components}</sspaceex>")
}

/// The component `top`, with a configuration.
pub fn model(components: &str, initially: &str, forbidden: &str) -> Model {
    let configuration = format!("system = top\ninitially = \"{initially}\"\nforbidden = \"{forbidden}\"\n");
    Model::new("model.xml", file(components)).with_queries("model.cfg", &configuration)
}

#[track_caller]
pub fn verdict(model: &Model) -> Verdict {
    model.answer(|network| {
        let options = ProveOptions { sanity: Sanity::Off, ..ProveOptions::default() };
        throng::prove(network, &options, &Budget::default().with_jobs(1)).unwrap().summary()
    })
}

#[track_caller]
fn assert_meaning(components: &str, initially: &str, unreachable: &str, reachable: &str) {
    assert_eq!(verdict(&model(components, initially, unreachable)), Verdict::Proved, "{unreachable}");
    assert_eq!(verdict(&model(components, initially, reachable)), Verdict::Violated, "{reachable}");
}

const AT_REST: &str = "loc() == a & x == 0 & y == 0";

/// One automaton whose `x` and `y` change only by one assignment.
fn assigning(assignment: &str) -> String {
    base("top", "x y", "x' == 0 & y' == 0", &edge("", "", assignment))
}

#[test]
fn a_variable_with_no_flow_has_any_rate_unless_it_is_const() {
    let top = base("top", "t x c:const", "t' == 1", "");
    let start = "t == 0 & x == 0 & 0 <= c <= 1";
    assert_meaning(&top, start, "c > 1 | t == 0 & x != 0", "t < 0.001 & x < -1000");
}

#[test]
fn a_flow_in_any_occupied_location_binds_the_variable() {
    let holder = location("a", "", "x' == 0") + &location("b", "", "") + &edge("", "", "");
    let components = format!("<component id='holder'>{}{holder}</component>", params("x"))
        + &base("reader", "x", "", "")
        + &network("top", "x", &["holder as h: x", "reader as r: x"]);
    assert_meaning(&components, "loc(h) == a & x == 0", "loc(h) == a & x > 0", "x > 0");
}

#[test]
fn the_flows_of_all_instances_hold_together() {
    let components = base("fast", "x t", "x' >= 2 & t' == 1", "")
        + &base("slow", "x", "3 >= x'", "")
        + &network("top", "x t", &["fast as f: x t", "slow as s: x"]);
    assert_meaning(&components, "x == 0 & t == 0", "x < 2*t | x > 3*t", "t == 1 & x == 3");
}

#[test]
fn rates_may_be_coupled_or_strict() {
    let top = base("top", "t x y", "t' == 1 && - x' + y' <= 1 && x' < 2", "");
    assert_meaning(&top, "t == 0 & x == 0 & y == 0", "y - x > t | t > 0 & x >= 2*t", "t == 1 & y > 2.9");
}

#[test]
fn a_rate_may_depend_on_a_const_with_no_value() {
    let top = base("top", "t x rho:const", "t' == 1 & 1 - rho <= x' <= 1 + rho", "");
    assert_meaning(&top, "t == 0 & x == 0 & 0 <= rho <= 0.1", "x > 1.1 * t", "x > 1.05 * t");
}

#[test]
fn an_affine_flow_may_have_an_input() {
    let heater = location("a", "0 <= u <= 1", "x' == -x + u");
    let top = format!("<component id='top'>{}{heater}</component>", params("x u"));
    assert_meaning(&top, "x == 0", "x > 1.5", "x > 0.5");
}

#[test]
fn a_flow_false_stops_time_for_all() {
    let stopper = location("a", "", "false") + &location("b", "", "true") + &edge("", "", "");
    let components = format!("<component id='stopper'>{stopper}</component>")
        + &base("timer", "t", "t' == 1", "")
        + &network("top", "t", &["stopper as s", "timer as c: t"]);
    assert_meaning(&components, "loc(s) == a & t == 0", "loc(s) == a & t > 0", "t > 0");
}

#[test]
fn a_label_joins_every_instance_that_declares_it() {
    let mover = base("mover", "go:label", "", &edge("go", "", ""));
    let three = ["mover as m1: go", "mover as m2: go", "mover as m3: go"];
    let start = "loc(m1) == a & loc(m2) == a & loc(m3) == a";
    let joined = mover.clone() + &network("top", "go:label", &three);
    assert_meaning(&joined, start, "loc(m1) == b & loc(m3) != b", "loc(m1) == b");

    let with = |fourth: &str| {
        let top = network("top", "go:label other:label", &[&three[..], &[fourth]].concat());
        verdict(&model(&(mover.clone() + &base("mute", "go:label", "", "") + &top), start, "loc(m1) == b"))
    };
    assert_eq!(with("mute as blocker: go"), Verdict::Proved);
    assert_eq!(with("mute as bystander: go=other"), Verdict::Violated);
}

#[test]
fn a_local_label_or_none_moves_alone() {
    for (declared, label) in [("go:label:local", "go"), ("", "")] {
        let components =
            base("mover", declared, "", &edge(label, "", "")) + &network("top", "", &["mover as m1", "mover as m2"]);
        let asked = model(&components, "loc(m1) == a & loc(m2) == a", "loc(m1) == b & loc(m2) == a");
        assert_eq!(verdict(&asked), Verdict::Violated);
    }
}

#[test]
fn assignments_read_the_old_values_in_each_spelling() {
    for swap in ["x := y + 1 & y := x + 2", "x = y + 1 && y = x + 2", "x' == y + 1 & (x + 2 == y')", "x' := 1 & y' = 2"]
    {
        assert_meaning(&assigning(swap), AT_REST, "loc() == b & (x != 1 | y != 2)", "loc() == b");
    }
}

#[test]
fn a_relation_allows_each_solution_and_keeps_the_other_variables() {
    assert_meaning(&assigning("x < x' <= x + 2"), AT_REST, "x > 2 | y != 0 | loc() == b & x == 0", "x == 1.5");
    assert_meaning(&assigning("x' + y' == 3 & x' == 2*y'"), AT_REST, "loc() == b & y != 1", "x == 2");
    assert_meaning(&assigning("x := 1 | x := 3"), AT_REST, "x == 2", "x == 3");
    assert_meaning(&assigning("x' == 1 & y >= 1"), "loc() == a & x == 0", "x == 1 & y < 1", "x == 1");
}

#[test]
fn parties_that_assign_one_variable_must_agree_even_to_keep_it() {
    let with = |first: &str, second: &str| {
        let components = base("first", "x go:label", "x' == 0", &edge("go", "", first))
            + &base("second", "x go:label", "", &edge("go", "", second))
            + &network("top", "x go:label", &["first as f: x go", "second as s: x go"]);
        verdict(&model(&components, "loc(f) == a & loc(s) == a & x == 0", "loc(f) == b"))
    };
    assert_eq!(with("x := x", "x := 1"), Verdict::Proved);
    assert_eq!(with("", "x := 1"), Verdict::Violated);
    assert_eq!(with("x' > 1", "x' <= 1"), Verdict::Proved);
    assert_eq!(with("x' >= 1", "x' <= 1"), Verdict::Violated);
}

#[test]
fn time_stands_while_an_asap_edge_is_enabled() {
    let urgent = |label| edge(label, "t >= 2", "").replace("<transition", "<transition asap='true'");
    let alone = base("top", "t", "t' == 1", &urgent(""));
    assert_meaning(&alone, "loc() == a & t == 0", "loc() == a & t > 2", "loc() == a & t == 2");

    let components = base("eager", "t go:label", "t' == 1", &urgent("go"))
        + &base("late", "t go:label", "", &edge("go", "t >= 5", ""))
        + &network("top", "t go:label", &["eager as e: t go", "late as l: t go"]);
    assert_meaning(&components, "loc(e) == a & loc(l) == a & t == 0", "loc(e) == a & t > 5", "loc(e) == a & t == 5");
}

/// Two pairs of timers, in which each timer has its own `x`, and each pair its own label.
pub fn nested() -> String {
    base("timer", "x:local rate:const go:label", "x' == rate & rate' == 0", &edge("go", "", ""))
        + &network("pair", "r:const go:label:local", &["timer as one: rate=r go", "timer as two: rate=-1/2 go"])
        + &network("top", "k:const", &["pair as left: r=2", "pair as right: r=k"])
}

pub const NESTED_START: &str = "k == 3 & left.one.x == 0 & left.two.x == 0 & right.one.x == 0 & top.right.two.x == 0 \
    & loc(left.one) == a & loc(left.two) == a & loc(right.one) == a & loc(right.two) == a";

#[test]
fn networks_nest_with_locals_of_their_own() {
    let unreachable = "left.one.x != -4 * right.two.x | right.one.x != 1.5 * left.one.x | left.one.rate != 2 \
        | loc(left.one) == b & loc(left.two) == a";
    assert_meaning(&nested(), NESTED_START, unreachable, "loc(left.one) == b & loc(right.one) == a & left.one.x > 9");
}

#[test]
fn a_const_that_initially_fixes_can_be_set() {
    let top = base("top", "x limit:const half:const", "x' == 0", &edge("", "", "x := half"));
    let asked = model(&top, "loc() == a & x == 0 & half == limit / 2 & 4 == limit", "x > 2");
    assert_eq!(verdict(&asked), Verdict::Proved);
    assert_eq!(verdict(&asked.with_value("limit", "4.5")), Verdict::Violated);
}

#[test]
fn a_const_may_have_a_name_that_rha_keeps_for_itself() {
    let top = base("top", "q N:const none", "q' == 0 & none' == 0", &edge("", "", "q := N + none"));
    let asked = model(&top, "loc() == a & q == 0 & none == 0 & N == 2", "q > 2");
    assert_eq!(verdict(&asked), Verdict::Proved);
    assert_eq!(verdict(&asked.with_value("N", "3")), Verdict::Violated);
}

#[test]
fn a_const_changes_only_where_it_is_assigned() {
    let top = base("top", "n:const:int", "", &edge("", "", "n := n + 1"));
    assert_meaning(&top, "loc() == a & 0 < n < 2", "loc() == a & n != 1", "n == 2");
}

#[test]
fn what_initially_does_not_place_starts_anywhere() {
    let top = base("top", "x", "x' == 0", "");
    assert_meaning(&top, "x == 0", "x != 0", "loc() == b");
    assert_meaning(&top, "loc() == a & x == 0 | loc() == b & x == 1", "loc() == a & x == 1", "loc(top) == b");
    model(&top, "loc() == a & loc() == b", "x > 0").assert_has_no_initial_state();
}

#[test]
fn numbers_and_operators_are_read_written() {
    let top = base("top", "x", "x' == 00", "");
    for value in [".5", "5e-1", "00.50", "2^-1", "2^(-1)", "1 - 1/4 - 0.25", "-2^2 + 4.5", "+1/2 /* half */"] {
        let wrong = format!("x < {value} || x > {value}");
        assert_meaning(&top, "x == 0.5", &wrong, &format!("0 <= x = {value} | x > 1 & x < 0"));
    }
}
