//! Hover and go to definition.

use itertools::Itertools;
use throng::Source;
use throng::editor::explain;

/// In `marked`, `«1` before a name marks a declaration, and `«a` before another a use of it. `«2` goes with `«b`.
#[track_caller]
fn assert_resolves(marked: &str) {
    let mut parts = marked.split('«');
    let first = parts.next().unwrap();
    let (tags, parts): (Vec<u8>, Vec<&str>) = parts.map(|part| (part.as_bytes()[0], &part[1..])).unzip();
    let (text, places) = super::unmarked(&format!("{first}«{}", parts.join("«")));
    let source = Source::new("model.rha", &text);
    let marks = tags.into_iter().zip(places).collect_vec();
    for &(tag, (line, column)) in marks.iter().filter(|(tag, _)| tag.is_ascii_lowercase()) {
        let wanted = marks.iter().filter(|(other, _)| *other == tag - b'a' + b'1').map(|(_, place)| *place);
        let found = explain(&source, line, column).map(|found| found.declarations).unwrap_or_default();
        let found = found.iter().map(|places| (places.start.line, places.start.column));
        assert_eq!(found.collect_vec(), wanted.collect_vec(), "at {line}:{column}");
    }
}

#[test]
fn the_innermost_declaration_wins() {
    assert_resolves(
        "global «1x: int
        predicate unused(«2x) = «bx > 0
        automaton «3gate {
            var «4x: int = 0
            initial location a { invariant «dx <= 2 }
            transition a { when «ex > 0; choose «5x: int }
            transition a { when (forall «6x: «fx > 0) and «dx = 1 }
            at a: «dx >= 0
        }
        automaton p(«7i) { initial location a  transition a with «8j { when «gi < «hj; «ax := «cgate.«dx } }
        property safe: «ax >= 0 and (exists «9i: «ii = 1) and q[«cgate] = a",
    );
}

#[test]
fn a_member_or_a_location_is_known_by_its_type() {
    assert_resolves(
        "enum «1Side { «2up, down }
        global side: «aSide = «bup
        global «3up: int
        channel «4up
        automaton one { label «5up  initial location «6up  transition «fup -> «fup { sync «eup; side := «bup } }
        automaton two { initial location «7up  transition «gup { send «dup; «cup := 1 }  at «gup: true }
        property safe: q[one] = «fup and «gup = q[two] and side != «bup and «cup > 0",
    );
}

#[test]
fn a_subscript_says_which_kind_is_meant() {
    assert_resolves(
        "automaton «1train(i) { var «2x: int  var at: «csegment  initial location «4a  transition a { «bx := «ex[at] } }
        automaton «3segment(i) { var «5x: int  initial location «6a }
        property safe: forall t in «atrain, s in segment: «bx[t] = «ex[s] and q[t] = «da and q[s] = «fa and size(«atrain) > 0",
    );
}

#[test]
fn names_are_found_beside_errors() {
    assert_resolves(
        "global «1g: int
        global h: = 1
        automaton p(i) {
            var «2x: real
            initial location a
            transition a {
                when typo + «ag > «bx and «ctypo
                x :=",
    );
}

#[test]
fn hover_shows_types_and_values() {
    let (text, places) = super::unmarked(
        "param A: real  param B: real = 2 * C + 1/2  param C: int = 6
        assume A < B
        enum Side { east, west }
        automaton p(i) {
            var x: clock = 0  // since the request
            var side: Side
            initial location a { invariant «x <= «B + «A }
        }
        property safe: forall i: «side[i] = east or «q[i] = a or «N > 1",
    );
    let expected: [&[&str]; 6] = [
        &["var x: clock = 0", "A variable of each `p`", "grows at rate 1", "// since the request"],
        &["param B: real = 2 * C + 1 / 2", "Value: `25/2`"],
        &["param A: real\nassume A < B", "every value that the assumptions allow"],
        &["one of `east`, `west`"],
        &["The location of each `p`: one of `a`"],
        &["the number of processes"],
    ];
    for ((line, column), parts) in places.into_iter().zip_eq(expected) {
        let markdown = explain(&Source::new("model.rha", &text), line, column).unwrap().markdown;
        assert!(parts.iter().all(|part| markdown.contains(part)), "{markdown}");
    }
}
