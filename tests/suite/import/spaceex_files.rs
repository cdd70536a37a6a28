//! The two files of a SpaceEx model: how they are found and kept safe, and what is refused in each.

use itertools::Itertools;
use throng::{Budget, ProveOptions, Verdict};

use super::Model;
use super::spaceex::{NESTED_START, base, edge, file, model, nested, network, verdict};
use crate::process::Folder;

const CONFIGURATION: &str = "system = top\ninitially = \"loc() == a & x == 0\"\nforbidden = \"x < 0\"\n";

fn timer() -> String {
    base("top", "x", "x' == 1", &edge("", "x >= 1", "x := 0"))
}

fn configured(configuration: &str) -> Model {
    Model::new("model.xml", file(&timer())).with_queries("model.cfg", configuration)
}

/// The message has `cause`, and points at a place in the configuration that starts with `culprit`.
#[track_caller]
fn assert_configuration_refused(model: &Model, cause: &str, culprit: &str) {
    let error = model.load().expect_err("it should be refused");
    let place = error.place().unwrap_or_else(|| panic!("no place in {error}"));
    let line = model.changes.queries[0].text().lines().nth(place.line - 1).unwrap_or_default();
    let is_there = place.file == "model.cfg" && line[place.column - 1..].starts_with(culprit);
    assert!(error.message().contains(cause) && is_there, "{error}");
}

#[test]
fn the_configuration_is_beside_the_model_or_given() {
    let folder = Folder::new();
    folder.write("m.xml", &file(&timer()));
    let lacking = folder.throng("prove m.xml");
    assert!(lacking.exit == 2 && lacking.err.contains("has no configuration"), "{}", lacking.err);

    folder.write("m.cfg", CONFIGURATION);
    folder.write("other.cfg", &CONFIGURATION.replace("x < 0", "x > 0"));
    folder.write("own.rha", "property early: q[top] = a");
    folder.write("b.toml", "[[job]]\nmodel = 'm.xml'\n[[job]]\nname = 'other'\nmodel = 'm.xml'\nqueries = 'other.cfg'\ncommand = 'prove'\nexpect.safe = 'violated'");
    for (command, exit) in [
        ("prove m.xml", 0),
        ("prove m.xml --queries other.cfg", 1),
        ("prove m.xml --queries own.rha --property early", 1),
        ("prove m.xml --queries m.cfg --queries other.cfg", 2),
        ("prove own.rha --queries m.cfg", 2),
        ("batch b.toml", 0),
    ] {
        let ran = folder.throng(command);
        assert_eq!(ran.exit, exit, "{command}: {}{}", ran.out, ran.err);
    }
}

#[test]
fn no_output_replaces_the_configuration() {
    let folder = Folder::new();
    folder.write("m.xml", &file(&timer()));
    folder.write("m.cfg", CONFIGURATION);
    folder.write("b.toml", "[[job]]\nmodel = 'm.xml'");
    for command in ["prove m.xml --lemmas", "check m.xml --html", "export m.xml -o", "batch b.toml --junit"] {
        let ran = folder.throng(&format!("{command} ./m.cfg"));
        assert!(ran.exit == 2 && ran.err.contains("is the same file as"), "{command}: {}", ran.err);
    }
    assert_eq!(folder.read("m.cfg"), CONFIGURATION);
}

#[test]
fn the_way_that_a_configuration_is_typed_changes_nothing() {
    let typed = "\u{feff}# 互斥\r\n\r\n  system=\"top\" # the network\r\nscenario = supp\r\n#forbidden = \"x > 0\"\r\n\
        initially = \"loc( ) = a &&\r\n\tx==0\"\r\noutput-variables = t, x\r\nforbidden\t= x < 0 # bare\r\niter-max = -1";
    assert_eq!(configured(typed).rha(), configured(CONFIGURATION).rha());
}

#[test]
fn a_bound_for_other_tools_gets_a_note() {
    for key in ["iter-max", "time-horizon"] {
        let note = format!("// the answer is for unbounded time and steps, regardless of `{key}`");
        configured(&format!("{CONFIGURATION}{key} = 20")).assert_exports(&[&note]);
        assert!(!configured(&format!("{CONFIGURATION}{key} = -1")).rha().contains("//"));
    }
}

#[test]
fn without_forbidden_states_the_property_comes_from_rha() {
    for open in
        ["initially = x == 0", "initially = x == 0\nforbidden = \"\"", "initially = x == 0\nforbidden = \"# none\""]
    {
        assert_eq!(configured(open).load().unwrap().properties().count(), 0);
        assert_eq!(verdict(&configured(open).with_queries("own.rha", "property p: x >= 0")), Verdict::Proved);
    }
}

#[test]
fn faults_in_the_configuration_are_located() {
    for (old, new, cause, culprit) in [
        ("= top", "= tpo", "no component `tpo`", "tpo"),
        ("forbidden", "forbiden", "unknown key", "forbiden"),
        ("initially", "initial", "unknown key", "initial"),
        ("forbidden", "forbidden-states", "unknown key", "forbidden-states"),
        ("initially", "Initially", "unknown key", "Initially"),
        ("x < 0", "y < 0", "no variable `y`", "y"),
        ("x < 0", "x' < 0", "prime", "x'"),
        ("x < 0", "x := 0", "only in an assignment", ":="),
        ("x < 0", "x < 0 & & true", "expected an expression", "& true"),
        ("x < 0", "exp(x) < 0", "the function `exp`", "exp"),
        ("x < 0\"", "x < 0\"\nforbidden = \"x > 0\"", "already set on line 3", "forbidden"),
        ("loc() == a", "loc() == c", "no location `c`", "c"),
        ("loc() == a", "loc(other) == a", "no instance `other`", "other"),
        ("x == 0\"", "x == 0", "found `x`", "x < 0"),
    ] {
        assert_configuration_refused(&configured(&CONFIGURATION.replace(old, new)), cause, culprit);
    }
}

#[test]
fn a_short_name_must_have_one_meaning() {
    for (forbidden, cause, culprit) in [
        ("one.x > 0", "could be `left.one.x` or `right.one.x`", "one.x"),
        ("loc(two) == a", "could be `left.two` or `right.two`", "two"),
        ("loc() == a", "must name one", ")"),
    ] {
        assert_configuration_refused(&model(&nested(), NESTED_START, forbidden), cause, culprit);
    }
    let components = base("timer", "x:local", "x' == 1", "") + &network("top", "", &["timer as only"]);
    model(&components, "x == 0", "x < 0").assert_exports(&["initially only.x = 0"]);
}

#[test]
fn faults_in_a_base_component_are_located() {
    let timer = configured(CONFIGURATION);
    for (old, new, cause, culprit) in [
        ("x' == 1", "x' == sin(x)", "the function `sin`", "sin"),
        ("x' == 1", "x' == 1 &amp; x &lt;= z", "no param `z`", "z"),
        ("x' == 1", "x' == 1 &amp; x == 2", "no derivative", "x == 2"),
        ("x' == 1", "x' == x * x", "multiplies two moving variables", "x' == x * x"),
        ("x' == 1", "x' == 1 | x' == 2", "a choice between rates", "x' == 1"),
        ("x >= 1", "x' >= 1", "prime", "x'"),
        ("x := 0", "x == 0", "sets no variable", "x == 0"),
        ("x := 0", "x := 0 | true", "different variables", "x := 0"),
        ("<label></label>", "<label>go</label>", "no param `go`", "go"),
        ("target='_b'", "target='_c'", "no location with the id `_c`", "_c"),
        ("<transition", "<transition timedriven='true'", "not supported", "true"),
        ("<middlepoint", "<probability", "not supported", "probability"),
        ("d1='1'", "d1='3'", "not supported", "3"),
        ("dynamics='any'", "dynamics='const'", "the rate of a `const`", "x' == 1"),
    ] {
        timer.replacing(old, new).assert_refused(cause, culprit);
    }
}

#[test]
fn faults_in_a_network_are_located() {
    let nested = model(&nested(), NESTED_START, "false");
    for (old, new, cause, culprit) in [
        ("key='r'>2", "key='s'>2", "no param `s`", "s'>2"),
        ("key='r'>k", "key='r'>j", "no param `j`", "j"),
        ("key='r'>k", "key='r'>k + 1", "a param's name or a number", "k + 1"),
        ("<map key='go'>go</map>", "", "no map for `go`", "bind"),
        ("<map key='go'>go</map>", "<map key='go'>r</map>", "no label", "go"),
        ("<map key='go'>go</map>", "<map key='go'>go</map><map key='x'>1</map>", "is local", "x'>1"),
        ("as='right'", "as='left'", "already an instance", "left"),
        ("component='timer' as='two'", "component='pair' as='two'", "contains itself", "pair"),
        ("<assignment>", "<assignment>rate := 5", "mapped to a number", "rate"),
    ] {
        nested.replacing(old, new).assert_refused(cause, culprit);
    }
}

#[test]
fn what_is_too_deep_or_doubles_too_often_is_refused() {
    let level = |k: usize| network(&format!("n{k}"), "", &[&format!("n{} as l", k + 1), &format!("n{} as r", k + 1)]);
    let doubling = network("top", "", &["n0 as n"]) + &(0..40).map(level).join("") + &base("n40", "", "", "");
    let deep = format!("{}true{}", "(".repeat(20_000), ")".repeat(20_000));
    for model in [model(&doubling, "true", "false"), model(&timer(), "true", &deep)] {
        let error = model.load().expect_err("it should be refused");
        assert!(error.message().contains("the limit of"), "{}", error.message());
    }
}

#[test]
fn a_key_that_starts_like_ours_is_ignored_beside_it() {
    assert_eq!(configured(&format!("init-sampling = 3\n{CONFIGURATION}")).rha(), configured(CONFIGURATION).rha());
}

#[test]
fn a_name_has_at_most_1000_characters_with_the_instances_around_it() {
    let bound_as = |name: &str| {
        let components = network("top", "", &[&format!("timer as {name}")]) + &base("timer", "x", "", "");
        model(&components, "true", "false")
    };
    assert!(bound_as(&"é".repeat(998)).load().is_ok());
    bound_as(&"é".repeat(999)).assert_refused("limit of 1000 characters", "x'");
    bound_as(&"a.".repeat(501)).assert_refused("limit of 1000 characters", "a.a.");
}

#[test]
fn entities_and_namespace_prefixes_are_few() {
    let plain = configured(CONFIGURATION);
    let with_entities = |count: usize| {
        let entities = (0..count).map(|k| format!("<!ENTITY e{k} 'a'>")).join("");
        plain.replacing("<sspaceex", &format!("<!DOCTYPE sspaceex [{entities}]><sspaceex"))
    };
    let with_prefixes = |count: usize| {
        let notes = (0..1000).map(|k| format!("<note xmlns:p{}='u'/>", k % count)).join("");
        plain.replacing("</sspaceex>", &format!("{notes}</sspaceex>"))
    };
    assert_eq!(with_entities(256).rha(), plain.rha());
    assert_eq!(with_prefixes(256).rha(), plain.rha());
    with_entities(257).assert_refused("limit of 256 entities", "<!ENTITY e256");
    with_prefixes(257).assert_refused("limit of 256 namespace", "xmlns:p256");
}

#[test]
fn a_long_disjunction_is_no_nesting() {
    let cases = (1..=5000).map(|k| format!("(loc() == b & x == -{k})")).join(" | ");
    assert_eq!(model(&timer(), "x == 0", &cases).load().unwrap().properties().count(), 1);
}

#[test]
fn a_file_cut_short_anywhere_is_read_or_refused_with_a_place() {
    let whole = configured(CONFIGURATION);
    let of_model = (0..whole.text.len()).map(|end| Model { text: whole.text[..end].to_owned(), ..whole.clone() });
    for cut in of_model.chain((0..CONFIGURATION.len()).map(|end| configured(&CONFIGURATION[..end]))) {
        assert!(cut.load().err().is_none_or(|error| error.place().is_some()), "{}", cut.text);
    }
}

/// The warnings that come with a proof.
fn warnings(model: &Model) -> Vec<String> {
    let outcome = throng::prove(&model.load().unwrap(), &ProveOptions::default(), &Budget::default()).unwrap();
    assert_eq!(outcome.summary(), Verdict::Proved);
    outcome.warnings.into_iter().map(|warning| warning.text).collect()
}

#[test]
fn a_part_of_a_component_is_dead_only_if_it_is_in_every_instance() {
    let gated = base("gated", "x:local open:const", "x' == 1", &edge("", "open > 0", ""));
    let with = |second: &str| {
        let top = network("top", "", &["gated as one: open=0", second]);
        warnings(&model(&(gated.clone() + &top), "loc(one) == a & loc(two) == a & one.x == 0", "one.x < 0"))
    };
    assert_eq!(with("gated as two: open=1"), [""; 0]);
    assert_eq!(with("gated as two: open=-1"), ["location `b` is never reached", "transition `a -> b` is never taken"]);
}

#[test]
fn a_variable_that_stands_still_on_purpose_gets_no_warning() {
    for flow in ["false", "x' == 0"] {
        let discrete = base("top", "x", flow, &edge("", "", "x := 0"));
        assert_eq!(warnings(&model(&discrete, "loc() == a & x == 0", "x > 1")), [""; 0]);
    }
}
