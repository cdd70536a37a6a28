//! What `.gram` files may say, and how mistakes in them are reported.

use itertools::Itertools;
use throng::Budget;
use throng::Changes;
use throng::Source;
use throng::counting::{Bounds, Family};
use throng::outcome::Verdict;

const SAMPLE: &str = r"term cell(in, out) ::= { (a) -> [in] -> (b) -> [out] -> (a); token (a); }
term seed(out) ::= { (a) -> [out]; token (a); }
gram ring ::= { start S();
join: S() -> seed(t) || cell(x!t, y) || L(y, x);
more: L(p, q) -> cell(p, m) || L(m, q);
last: L(u, v) -> cell(u, v); }
with ring do { do { choose cell*i; safety EF (cell*i.(b) > 0 /\ cell.(a) > 1); }
safety EF (cell.(b) > 1); }";

fn edited(old: &str, new: &str) -> String {
    assert!(SAMPLE.contains(old), "{old}");
    SAMPLE.replacen(old, new, 1)
}

fn verdicts(family: &Family) -> Vec<(String, Verdict)> {
    let outcome = family.prove(Bounds::default(), &Budget::default()).unwrap();
    outcome.properties.into_iter().map(|query| (query.name, query.finding.verdict())).collect()
}

#[test]
fn other_spellings_mean_the_same() {
    let spellings = [
        SAMPLE.to_owned(),
        format!("\u{feff}{}", SAMPLE.replace('\n', " // note\r\n")),
        SAMPLE.replace("::=", ":=").replace("->", "→").replace(r"/\", "∧"),
        SAMPLE.replace("> 1", ">= 2").replace(' ', "\u{a0}"),
        SAMPLE.replace("cell", "token'").replace("more", "start").replace("seed", "do"),
        SAMPLE.lines().skip(2).chain(SAMPLE.lines().take(2)).join("\n"),
        edited("cell.(b) > 1", r"cell.(b) + cell.(b) > 2 \/ seed.(a) > 1"),
    ];
    for text in spellings {
        let family = Family::parse(&text).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(verdicts(&family), [("1".into(), Verdict::Violated), ("2".into(), Verdict::Proved)], "{text}");
    }
}

#[test]
fn mistakes_are_located() {
    let cases = [
        (" token (a); }", " }", "1:6: `cell` has no `token`"),
        ("token (a);", "token (a); token (b);", "1:73: `cell` already has a `token`"),
        ("token (a);", "token (c);", "1:69: there is no state of `cell` named `c`"),
        ("cell(in, out)", "cell(in, in)", "1:15: there is already a port named `in`"),
        ("term seed", "term cell", "2:6: there is already a term named `cell`"),
        ("(a) -> [out];", "(a) -> (b);", "2:29: expected a label such as `[send]`, found `(`"),
        ("start S();", "", "4:1: expected `start`, found `join`"),
        ("start S", "start T", "3:23: there is no nonterminal named `T`"),
        ("start S", "start L", "3:23: `L` has 2 ports, not 0"),
        ("seed(t)", "seed(t, s)", "4:14: `seed` has 1 port, not 2"),
        ("seed(t)", "sead(t)", "4:14: there is no term or nonterminal named `sead`"),
        ("x!t, y", "x!t, x", "4:35: `x` occurs twice in one atom"),
        ("L(m, q)", "L(m, r)", "5:12: port `q` is not used in the rule's body"),
        ("cell(p, m)", "cell(p, q)", "5:37: port `q` is used twice in the rule's body"),
        ("last: L(u, v)", "last: L(u)", "6:7: `L` has 2 ports, not 1"),
        ("last: L", "last: cell", "6:7: `cell` is a term, so no rule can define it"),
        ("last:", "more:", "6:1: there is already a rule named `more`"),
        ("cell(u, v)", "L(u, v)", "3:23: `ring` has no instance: no derivation from `S` ends"),
        ("with ring", "with rung", "7:6: there is no grammar named `rung`"),
        ("cell*i;", "cell*i; choose seed*i;", "7:48: there is already a chosen process named `i`"),
        ("cell.(b) > 1", "cell*i.(b) > 1", "8:17: `cell*i` has not been chosen"),
        ("cell.(b) > 1", "L.(b) > 1", "8:12: there is no term named `L`"),
        ("(b) > 1", "(b) < 1", "8:21: expected `>`, `>=` or `+`, found `<`"),
        ("(b) > 1", "(b) > 4294967295", "8:23: this number is past the limit of 4294967294"),
        (SAMPLE, "// nothing", "1:1: the file has no `gram`, so it describes no network"),
    ];
    let report = |(old, new, _): (&str, &str, &str)| {
        let error = Family::parse(&edited(old, new)).unwrap_err();
        let place = error.place().unwrap();
        format!("{}:{}: {}", place.line, place.column, error.message())
    };
    let wrong = cases.into_iter().map(|case| (report(case), case.2)).filter(|(found, expected)| found != expected);
    assert_eq!(wrong.collect_vec(), []);
}

#[test]
fn likely_slips_give_warnings() {
    let cases = [
        ("[in]", "[inn]", "no edge of `cell` is labelled `in`, so that port never fires"),
        ("x!t", "x!t!s", "`s` has no partner and is not in the rule's head, so it never fires"),
        ("last:", "spare: T() -> T(); last:", "rule `spare` takes part in no instance"),
        ("(a) -> [out];", "(a); (b) -> [out];", "nothing in `ring` can move"),
        (
            "with ring do {",
            "term ghost() ::= { (a); token (a); } with ring do { safety EF (ghost.(a) > 0);",
            "no instance of `ring` has a `ghost`, so this count is always 0",
        ),
    ];
    for (old, new, expected) in cases {
        let bounds = Bounds { max_n: Some(1), depth: None };
        let warnings = Family::parse(&edited(old, new)).unwrap().search(bounds, &Budget::default()).unwrap().warnings;
        assert!(warnings.iter().any(|warning| warning.text.starts_with(expected)), "{warnings:?}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let many =
        |count: usize, item: &str, between: &str| (0..count).map(|k| item.replace('#', &k.to_string())).join(between);
    let texts = [
        format!("{SAMPLE} with ring {}{}", "do {".repeat(1001), "}".repeat(1001)),
        format!("{SAMPLE} with ring {}", "do{".repeat(2_000_000)),
        format!("{SAMPLE} with ring do {{ {} }}", many(13, "choose cell*t#;", "")),
        format!("{SAMPLE} with ring do {{ {} }}", many(1000, "safety EF (cell.(a) > #);", "")),
        edited("cell(in, out)", &format!("cell({})", many(65, "p#", ","))),
        edited("token (a);", &many(10_000, "(s#);", "")),
        edited("seed(t)", &many(256, "seed(t)", "||")),
    ];
    for text in texts {
        let error = Family::parse(&text).unwrap_err();
        assert!(error.message().contains("the limit of"), "{error}");
    }
}

#[test]
fn queries_can_be_picked_or_replaced() {
    let load = |changes: Changes| Family::from_source(&Source::new("ring.gram", SAMPLE), &changes);
    let only = |name: &str| Changes { only: vec![name.into()], ..Changes::default() };
    assert_eq!(verdicts(&load(only("2")).unwrap()), [("2".into(), Verdict::Proved)]);
    assert_eq!(load(only("3")).unwrap_err().message(), "the model has no property named `3`");
    let queries = vec![Source::new("more.gram", "with ring do { safety EF (seed.(a) > 1); }")];
    assert_eq!(verdicts(&load(Changes { queries, ..Changes::default() }).unwrap()), [("1".into(), Verdict::Proved)]);
    let set = load(Changes { values: vec![("N".into(), "3".into())], ..Changes::default() });
    assert!(set.unwrap_err().message().starts_with("cannot set `N`"));
}
