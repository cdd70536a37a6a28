//! Every error of a file is reported, each once, and none that only follows from another.

use itertools::Itertools;
use throng::Source;
use throng::editor::{Reading, read};

use crate::process::Folder;

/// `marked` has `«` and `»` around just what is to be blamed.
#[track_caller]
fn assert_blames(marked: &str) {
    let (text, _) = super::unmarked(marked);
    let Reading::Errors(errors) = read(&Source::new("model.rha", &text)) else { panic!("no error in\n{text}") };
    let mut lines = text.split('\n').map(|line| line.chars().map(String::from).collect_vec()).collect_vec();
    for places in errors.iter().map(|error| error.places().unwrap()) {
        lines[places.start.line - 1][places.start.column - 1].insert(0, '«');
        lines[places.end.line - 1][places.end.column - 2].push('»');
    }
    let blamed = lines.iter().map(|line| line.concat()).join("\n");
    assert!(blamed == marked, "{blamed}\n{:#?}", errors.iter().map(|error| error.message()).collect_vec());
}

#[test]
fn each_declaration_and_statement_has_its_own_syntax_error() {
    assert_blames(
        "param A «real»
        global g: index = none
        automaton p(i) {
            var x: clock = 0
            initial location a { invariant x <= «*» 2; stop x «=» }
            location b
            transition a -> «,» b { when g = none }
            transition b -> a {
                when x «>»
                g := i
                x «=» 0
            }
            «transtion» a -> a { when true }
        }
        property one: forall i: q[i] = a «and»
        property two: (g = «none»
        property three: g = «nobody»",
    );
}

#[test]
fn every_name_and_type_error_is_found() {
    assert_blames(
        "enum Mode { on, off, «on» }
        param A: real = «B» + 1
        assume A > «limit»
        assume «g = 1»
        global g: int = «true»
        channel c
        automaton p(i) {
            var x: clock
            label tick
            initial location a { flow «y»' = 1; invariant x <= «bound» and «x» }
            transition «b» -> «d» { when «u» + «v» > 0 and «g = true»; «w» := «z»; x := «off»; send «e» }
            transition a { sync «tock» }
            at «nowhere»: true
        }
        automaton «single» { location l }
        property one: forall i: «r» implies q[i] = «gone»
        property «one»: «s» leadsto «t»",
    );
}

#[test]
fn the_uses_of_a_faulty_declaration_are_not_blamed() {
    let uses = "
        automaton p(i) {
            initial location a { invariant x[i] <= K }
            transition a -> a { when ready(i) and east = side; x[i] := K; side := east; send c }
        }
        property safe: forall i: x[i] >= 0 and ready(i) and «typo»";
    let declarations = [
        "enum Side { east, west }",
        "enum Wind { east }",
        "global side: Side",
        "global x[i]: real",
        "param K: real = 2",
        "predicate ready(j) = x[j] > 0",
        "channel c",
    ];
    let faulty = [
        (0, "enum Side { east «west» }"),
        (0, "enum Side { east, «west»"),
        (0, "«enm» Side { east, west }"),
        (1, "enum «Side» { east }"),
        (2, "global side: «Sde»"),
        (2, "global side«:»"),
        (3, "global x[i«:» real"),
        (3, "«globl» x[i]: real"),
        (3, "global x[i]: real global «x»: bool"),
        (4, "param K: real = «L»"),
        (4, "param K: «reel» = 2"),
        (4, "let K = 2 * «L»"),
        (5, "predicate ready(j) = «y»[j] > 0"),
        (5, "predicate ready(j) «x»[j] > 0"),
        (5, "predicate ready(j, «j») = true"),
        (6, "channel c«,»"),
    ];
    for (position, replacement) in faulty {
        let mut lines = declarations;
        lines[position] = replacement;
        assert_blames(&(lines.join("\n") + uses));
    }
}

#[test]
fn a_faulty_header_hides_nothing_but_its_own_names() {
    let property = "\nproperty safe: forall i: q[i] = b implies x[i] > «typo»";
    for automaton in [
        "automaton p(i «{»\n var x: real\n initial location a\n location b { stop x «<» }\n}",
        "automaton p(i) {\n var x«:»\n initial location a\n location b\n}",
        "«automton» p(i) {\n var x: real\n initial location a\n location b\n}",
        "automaton p(i) {\n var x: real\n initial «locaton» a\n location b\n transition a -> b\n}",
        "automaton p(i) {\n var x: real\n initial location a\n location b «c» { stop x = 1 }\n transition a -> b\n}",
    ] {
        assert_blames(&format!("global g: int\n{automaton}{property}"));
    }
}

#[test]
fn one_wrong_brace_is_one_error() {
    let model = |first: &str, second: &str, end: &str| {
        format!(
            "global g: int\nautomaton p(i) {first}\n    initial location a\n    transition a {second}\n    \
             location b {{ stop true }}\n    transition b -> a {{ g := 0 }}\n{end}\nproperty safe: g >= 0"
        )
    };
    assert_blames(&model("«{»", "{ g := 1 }", ""));
    assert_blames(&model("{", "«{»\n        g := 1", "}"));
    assert_blames(&model("{", "\n        «when» g = 0\n        g := 1\n    }", "}"));
    assert_blames(&model("{", "{ g := 1 }", "}«}»"));
    assert_blames(&model("{", "{ g := 1 } }", "}").replace("location b", "«location» b"));
    assert_blames(&model("{", "{ g := 1 }", "}").replace("(i) {", "(i«)»"));
    assert_blames("automaton p {\n    initial location a\n    transition a «{»\n}\nproperty safe: «typo»");
    assert_blames("global g: int «/*» what is { this\nproperty safe: g >= 0");
}

#[test]
fn an_unusual_layout_is_no_error() {
    assert_blames(
        "enum Word {
            stop,
            send
        }
        global flow, `a { b`: Word  global x[i]: int
        automaton p(i)
        {
            initial
            location stop location at
            transition
                stop -> at
                with j
            { // }
                when flow =
                    send
                    and x[j] > 0
                forall k != i:
                    x[k] := 0
                flow := stop
            }
        }
        property safe: flow = «)»",
    );
}

#[test]
fn one_error_brings_out_no_false_ones_in_the_case_studies() {
    for name in ["german", "railway", "rooms", "sats", "tank", "ttethernet"] {
        let path = format!("{}/case-studies/{name}.rha", env!("CARGO_MANIFEST_DIR"));
        assert_blames(&(std::fs::read_to_string(path).unwrap() + "property last: «)»"));
    }
}

#[test]
fn responses_of_one_name_and_different_widths_are_one_error() {
    let claims = ["A<> g = 1", "g = 0 leadsto g = 1 within 2", "forall i, j: g = i leadsto g = j within 2"];
    for pair in claims.into_iter().permutations(2) {
        assert_blames(&format!("global g: int\nproperty r: {}\nproperty «r»: {}", pair[0], pair[1]));
    }
}

#[test]
fn a_faulty_predicate_that_is_used_exponentially_often_is_one_error() {
    let doublings = (1..40).map(|k| format!("predicate p{k} = p{0} and p{0}\n", k - 1)).join("");
    assert_blames(&format!("global g: int\npredicate p0 = «typo»\n{doublings}property safe: p39"));
}

#[test]
fn the_command_line_shows_them_all() {
    let folder = Folder::new();
    folder.write("m.rha", "global g: int = zero\nglobal h: int = * 2\nproperty a: g > h\nproperty b: g > one\n");
    let ran = folder.throng("prove m.rha --json");
    assert_eq!(ran.exit, 2);
    let places = ran.err.lines().filter_map(|line| line.strip_prefix("error: m.rha:")?.split(": ").next());
    assert_eq!(places.collect_vec(), ["2:17", "1:17", "4:17"]);
    assert_eq!(ran.json()["error"]["others"][1]["message"], "unknown name `one`");
    assert!(ran.json().get("properties").is_none());

    // A property that is left out is not read.
    assert!(!folder.throng("prove m.rha --property a").err.contains("`one`"));
    folder.write("many.rha", &format!("global g: int\n{}", "global = 1\n".repeat(500)));
    assert!(folder.throng("check many.rha").err.ends_with("and 90 more errors\n"));
}
