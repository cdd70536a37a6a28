//! What is proved of kinds, beside near misses, and what is refused.

use throng::{Budget, CheckOptions, Network, Sanity, Verdict};

use crate::library::{check, network, prove, report, search, verdicts};

const TWO: &str = "automaton a(i) { var x: bool = false; var to: b = none; initial location s; location t }
automaton b(j) { var x: bool = true; var back: a = none; initial location s; location u }
automaton once { initial location here }
";

#[test]
fn mixing_two_kinds_is_a_located_error() {
    const MIXES: &str = "this mixes two kinds of process";
    let binders = "forall i in a, j in b:";
    let formulas = [
        ("i = j", "i = j", MIXES),
        ("i < j", "i < j", MIXES),
        ("i + 1 = j", "i + 1 = j", MIXES),
        ("i + j = 3", "i + j", MIXES),
        ("succ(i) = j", "succ(i) = j", MIXES),
        ("distance(i, j) = 1", "distance", MIXES),
        ("to[i] = back[j]", "to[i] = back[j]", MIXES),
        ("(if x[i] then i else j) = 1", "(if x[i] then i else j)", MIXES),
        ("to[j] = none", "j", "expected a `a`, found a `b`"),
        ("back[i - 1] = none", "i - 1", "expected a `b`, found a `a`"),
        ("a.x[to[i]]", "to[i]", "expected a `a`, found a `b`"),
        ("q[i] = q[j]", "q[i] = q[j]", "one side is a location of `a`, and the other a location of `b`"),
        ("x[1]", "x", "several kinds have a `x`"),
        ("i <= N", "N", "each has a size of its own"),
        ("succ(1) = 1", "succ", "each kind has a ring of its own"),
        ("exists k: true", "k", "so which is `k`?"),
        ("count(k: true) = 1", "k", "so which is `k`?"),
        ("exists k in c: true", "c", "unknown kind of process `c`"),
        ("size(once) = 1", "once", "`once` exists once"),
    ];
    let declarations = [
        ("global g: index", "index", "so which does this point to?"),
        ("global g[k]: bool", "k", "so which is `k`?"),
        ("global g: a = to[1]", "to[1]", "expected a `a`, found a `b`"),
        ("param p: a = 1  property r: back[p] = none", "p", "expected a `b`, found a `a`"),
        ("transition m(i in a) { to[i] := i }", "i", "expected a `b`, found a `a`"),
        ("transition m(i) { }", "i", "so which is `i`?"),
        ("predicate f(k in a) = true  property r: forall j in b: f(j)", "j", "expected a `a`, found a `b`"),
        ("automaton c(k) { initial location s  transition s { when back = none } }", "back", "a value for each `b`"),
        ("automaton c(k) { var y, y: int  initial location s }", "y", "already declared"),
        (
            "channel c  transition m(i in a) { send c[i] }  transition n(j in b) { receive c[j] }",
            "transition n(j in b) { receive c[j] }",
            MIXES,
        ),
    ];
    let properties = formulas.map(|(formula, at, message)| (format!("property p: {binders} {formula}"), at, message));
    for (text, at, message) in properties.into_iter().chain(declarations.map(|(text, at, it)| (text.into(), at, it))) {
        let error = Network::parse(&format!("{TWO}{text}")).expect_err(&text);
        assert!(error.message().contains(message), "{text}: {error}");
        let place = error.place().unwrap();
        assert!(place.line == 4 && text[place.column - 1..].starts_with(at), "{text}: {error}");
    }
}

#[test]
fn each_kind_has_its_own_processes_and_numbers() {
    let claims = [
        ("forall i in a: not x[i]", true),
        ("forall j in b: x[j] and q[j] = s", true),
        ("forall j in b: 1 <= j <= size(b)", true),
        ("forall j in b: j <= size(a)", false),
        ("forall j in b: succ(j) = 1 iff j = size(b)", true),
        ("count(j in b: true) = size(b)", true),
        ("count(j in b: x[j]) <= size(b)", true),
        ("count(j in b: true) = size(a)", false),
        ("b.x[1] and b.x[size(b)]", true),
        // Outside its kind, a subscript reads neither another kind's cell nor an idle one.
        ("not a.x[size(a) + 1]", false),
        ("b.x[0]", false),
        ("forall j in b: b.back[j - 1] = none", false),
        // What is read through `none` is still of its type.
        ("a.q[none] = s or a.q[none] = t", true),
        ("a.q[none] = s", false),
        ("0 <= to[none] <= size(b)", true),
        ("back[none] <= size(a)", true),
        ("to[none] = none", false),
    ];
    for (claim, holds) in claims {
        let options = CheckOptions { sanity: Sanity::Off, ..CheckOptions::default() };
        let network = network(&format!("{TWO}property p: {claim}"));
        let outcome = throng::check(&network, &options, &Budget::default()).unwrap();
        assert_eq!(outcome.verdict("p"), Some(if holds { Verdict::Proved } else { Verdict::Violated }), "{claim}");
    }
}

#[test]
fn one_kind_may_be_named_too() {
    let typed = "global g: p = none  automaton p(i) { initial location s  transition s with j in p { g := j } }
        property within: forall i in p: i <= size(p) and number(g) <= N";
    let plain =
        typed.replace(" in p", "").replace("g: p", "g: index").replace("size(p)", "N").replace("number(g)", "g");
    assert_eq!(report(&check(typed)), report(&check(&plain)));
    assert_eq!(verdicts(&check(typed)), "proved");
}

/// Nothing that is said of one kind may hold up time for the ids of another.
#[test]
fn the_ids_of_other_kinds_never_stop_time() {
    let members = [
        "var x: nnreal = 1  flow x' = -1  initial location s { flow x' = 0 }",
        "var x: nnreal = 1  flow x' = -size(a)  initial location s { flow x' = 0 }",
        "var x: clock = 0  initial location s { invariant x <= 1  flow x' = 0 }",
        "var x: clock = 0  initial location s  urgent location u  committed location v",
    ];
    for members in members {
        let text = format!(
            "global now: clock = 0  automaton a(i) {{ {members} }}  automaton b(j) {{ initial location s }}
            property early: now < 5"
        );
        assert_eq!(verdicts(&search(&text)), "violated 2/0", "{members}");
    }
}

#[test]
fn urgency_and_labels_reach_just_their_own_kinds() {
    let text = "global now: clock = 0  global done: bool = false  urgent channel go
        automaton a(i) { label all  initial location s  location t  transition s -> t { sync all; done := true } }
        automaton b(j) { initial location s  location t  transition s -> t { send go } }
        automaton c(k) { initial location s  transition s { receive go } }
        property together: forall i in a: q[i] = t iff done
        property prompt: forall j in b: now > 0 implies q[j] = t
        lemma forward: now >= 0
        reachable taken: done and now > 0";
    assert_eq!(verdicts(&check(text)), "proved, proved, proved, reached 3/2");
    assert_eq!(verdicts(&search(&text.replace("urgent ", ""))), "unknown, violated 3/0, unknown, reached 3/1");
}

#[test]
fn an_assertion_speaks_of_the_processes_of_its_automaton() {
    let text = "automaton a(i) { var x: int = 0  initial location s  location t  location u
            transition s -> t { x := 1 }  transition t -> u { x := x + 1 } }
        automaton b(j) { var x: int = 7  initial location s }
        at a.u: x = 2
        at b.s(k): x[k] = 7";
    let outcome = check(text);
    assert_eq!(verdicts(&outcome), "proved, proved");
    assert!(outcome.lemmas.iter().any(|lemma| lemma.ends_with("forall i in a: q[i] = t implies x[i] = 1")));
    assert_eq!(verdicts(&prove(&text.replace("x = 2", "x = 1"))), "violated 2/2, proved");
}

#[test]
fn the_summary_says_which_sizes_of_each_kind_are_covered() {
    let covered = |restriction: &str| {
        let network = network(&format!("{TWO}{restriction}\nproperty p: forall i in a: not x[i]"));
        let options = CheckOptions { sanity: Sanity::Off, ..CheckOptions::default() };
        match throng::check(&network, &options, &Budget::default()) {
            Ok(outcome) => outcome.sizes.unwrap().to_string(),
            Err(error) => error.to_string(),
        }
    };
    let cases = [
        ("", "for every size(a) and every size(b)"),
        ("assume size(b) >= 2", "for every size(a) and every size(b) >= 2"),
        ("assume size(a) = 12 and 2 <= size(b) < 5", "for size(a) = 12 and every size(b) from 2 to 4"),
        ("assume size(a) = 2 and size(b) = size(a) + 1", "for size(a) = 2 and size(b) = 3"),
        ("assume size(a) < size(b)", "for every size(a) and every size(b) >= 2 that the model allows"),
        ("param K: int  assume size(b) <= K", "for every size(a) and every size(b) that the model allows"),
        ("initially exists j, k in b: j != k", "for every size(a) and every size(b) >= 2"),
    ];
    for (restriction, expected) in cases {
        assert_eq!(covered(restriction), expected);
    }
    let crowded = covered("initially size(a) <= size(b) + 1");
    assert!(crowded.contains("no initial state for size(a) = 3, size(b) = 1"), "{crowded}");
    assert!(covered("assume size(b) = 0").contains("the assumptions are contradictory"));
}
