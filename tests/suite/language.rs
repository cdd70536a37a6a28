//! What the language accepts, how it groups, and what it says of near misses.

use throng::{Network, limits};

use crate::library::{check, network, prove, verdicts};

const HEAD: &str = "enum Colour { red, green }
param A: real
global g: index = none
automaton p(i) {
    var x: clock = 0
    var next: index
    var colour: Colour
    initial location idle
    location busy
";

fn error(members: &str, rest: &str) -> String {
    let error = Network::parse(&format!("{HEAD}{members}\n}}\n{rest}")).expect_err(&format!("{members} {rest}"));
    let place = error.place().expect("every error is located");
    format!("{}:{} {} | {}", place.line, place.column, error.message(), error.help().unwrap_or_default())
}

#[test]
fn operators_group_as_documented() {
    let truths = [
        "false implies false implies false",
        "not (false implies true iff false)",
        "true or true and false",
        "not 1 = 2",
        "1 + 2 * 3 = 7 and 8 - 2 - 1 = 5 and 8 / 2 / 2 = 2 and -2 + 3 = 1",
        "12.25 = 49/4 and 1 < 2 <= 2 and not (1 < 2 < 2)",
        "not (false and exists i: false or true)",
        "(if true then 1 else 2 + 5) = 1",
        "exists i, j: i = j",
        "∀i, j ∈ [N]. ¬(i ≠ j) ∨ i ≤ j ∨ i ≥ j ∧ i ≠ ⊥ ⇒ true",
        "forall i: !(i == none) && (false || true) => 1 <= i <= N",
        "forall i: forall j != i: N >= 2",
        "1e-3 = 1/1000 and .5 = 5E-1 and 2.5e+2 – 250. = 0 and −1e−1 = –.1",
        "(exists i, j != i: true) iff N >= 2",
        "(forall i, j != i: false) iff N = 1",
        "(exists i, j != j, i: true) iff N >= 2",
        "(exists i, j, k != i: j != k) iff N >= 3",
        "forall i: (exists j, k != i: j = k) iff N >= 2",
        "forall i: not exists j, k != i: j = i or k = i",
        "forall i: count(j != i: true) >= 2 iff N >= 3",
        "count(i: i = 1) = 1 and count(i: false) < 1",
        "forall i, j: adjacent(i, j) iff (j = i + 1 or i = N and j = 1)",
        "N >= 3 implies between(2, 3, 1) and not between(2, 1, 3)",
    ];
    for truth in truths {
        let text = format!("assume N <= 4  property p: {truth}  property opposite: not ({truth})");
        for text in [network(&text).to_rha(), text] {
            assert_eq!(verdicts(&check(&text)), "proved, violated 1/0", "{text}");
        }
    }
}

#[test]
fn a_value_from_outside_is_typed_as_in_a_model() {
    for value in ["-5e-1", "–.5", "−0.05E+1"] {
        let changes = throng::Changes { values: vec![("A".to_owned(), value.to_owned())], ..Default::default() };
        let network = crate::library::changed("param A: real  property p: 2 * A + 1 = 0", changes);
        let outcome = throng::check(&network, &Default::default(), &Default::default()).unwrap();
        assert_eq!(verdicts(&outcome), "proved", "{value}");
    }
}

#[test]
fn ordinary_words_are_free_for_users() {
    let text = "param check, A: real  global set, when, final: bool = false
        automaton wait(test) {
            var last, first, stop: real = 0
            initial location initial  location A  location location
            transition A: initial -> A { when not when; when := true; stop[test] := check }
        }
        property A: forall next: q[next] = A implies when";
    assert_eq!(verdicts(&check(text)), "proved");
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let clean = crate::library::case_study("fischer");
    let saved = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace("    ", "\t").trim_end().to_owned(),
        clean.replace(": ", ":\u{a0}") + "// последняя строка 終",
    ];
    for text in saved {
        assert_eq!(network(&text).to_rha(), network(&clean).to_rha());
    }
}

#[test]
fn near_misses_are_located_and_explained() {
    let cases = [
        ("", "property p: forall i: q[i] = bussy", "12:30 unknown name `bussy` | did you mean `busy`?"),
        ("", "property p: forall i: nxet[i] = none", "12:23 unknown name `nxet` | did you mean `next`?"),
        ("transition idle -> bsy", "", "10:20 `p` has no location `bsy` | did you mean `busy`?"),
        ("var y: rael", "", "10:8 unknown type `rael` | did you mean `real`?"),
        ("transiton idle -> busy", "", "10:1 expected "),
        ("", "property p: x > 0", "12:13 `x` has a value for each process: write `x[i]`"),
        ("", "property p: g[1] = none", "12:13 `g` takes no subscript"),
        ("", "property p: forall i: x[i] = none", "12:23 one side is a real number, and the other a process"),
        ("", "property p: forall i: x[i] = g", "12:23 one side is a real number, and the other a process"),
        ("", "property p: forall i: colour[i] = idle", "12:23 one side is a `Colour`, and the other a location of `p`"),
        ("", "property p: forall i: colour[i] < red", "12:23 a `Colour` has no order"),
        ("", "property p: A", "12:13 expected a truth value, found a real number"),
        ("", "property p: true property p: true", "12:27 there is already a property named `p`"),
        ("", "property p: 1 / A > 0", "12:13 this divisor is not a number | only polynomials"),
        ("", "property p: sin(A) > 0", "12:13 `sin` is not supported | only polynomials"),
        ("", "property p: 2^A > 0", "12:15 an exponent is a whole number from 0 to 64 | only polynomials"),
        ("", "property p: A^-1 > 0", "12:15 an exponent is a whole number from 0 to 64"),
        ("", "property p: A^4 * A^5 > 0", "12:13 the degree of this product is above the limit of 8"),
        (
            "location l { flow x[i]' = 1; invariant x[i]^2 >= 1 }",
            "",
            "10:40 in an invariant or a stop, continuous variables cannot multiply each other",
        ),
        ("", "property p: 1 / (2 - 2) > 0", "12:13 division by zero"),
        ("location l { flow x[i]' in [2, 1] }", "", "10:14 no rate lies within these bounds"),
        ("location l { flow next[i]' = 1 }", "", "10:19 `next` cannot flow"),
        ("transition idle { A := 1 }", "", "10:19 `A` is not a variable"),
        ("transition idle { g := 1.5 }", "", "10:24 expected a process, found a real number"),
        ("transition idle { x[i] := 0; forall j: x[j] := 1 }", "", "10:30 this step already updates that cell of `x`"),
        ("transition idle { send go }", "", "10:24 unknown channel `go`"),
        ("", "assume g = none", "12:8 an assumption may use only constants and `N`, but `g` is a variable"),
        ("", "param B: real = C  param C: real = B", "12:36 `B` is defined in terms of itself"),
        ("", "predicate f(a) = f(a)  property p: f(1)", "12:18 `f` is defined in terms of itself"),
        ("", "global N: int", "12:8 `N` is already the number of processes"),
        ("", "property p: forall i: exists i != i: true", "12:35 `i` cannot differ from itself"),
        ("transition idle { forall i != i: x[i] := 0 }", "", "10:31 `i` cannot differ from itself"),
        ("transition idle { choose i: index }", "", "10:26 there is already a mover or a choice named `i`"),
        ("", "automaton r { var q: int  initial location a }", "12:19 `q` is already the location"),
        ("", "global red: Colour  property p: red = green", "12:33 `red` is both a variable and a member of its type"),
        (
            "",
            "enum E { a, b }  global a: Colour  global red: E  property p: a = red",
            "12:63 either of `a` and `red` could be the variable",
        ),
        ("", "property p: A < 1e99999999999", "12:17 expected a number such as"),
        ("", "automaton r { location a }", "12:11 `r` has no initial location"),
        ("", "// é終\r\nproperty é: (true", "13:18 expected "),
    ];
    for (members, rest, expected) in cases {
        let found = error(members, rest);
        assert!(found.starts_with(expected), "expected: {expected}\n   found: {found}");
    }
}

fn refusal(text: &str) -> String {
    Network::parse(text).expect_err(text).message().to_owned()
}

#[test]
fn nothing_hides_the_number_of_processes() {
    let texts = [
        "param N: int",
        "predicate N = 3",
        "predicate unused(N) = N",
        "global x[N]: int",
        "automaton p(N) { initial location a }",
        "automaton p(i) { var N: int  initial location a }",
        "automaton p(i) { initial location a  transition a with N }",
        "automaton p(i) { initial location a  at a(N): true }",
        "automaton ctl { const N: int = 3  initial location a }",
        "automaton ctl { var `N`: int  initial location a }",
        "transition t(N) {}",
        "transition t { choose N: int }",
        "transition t { choose d[N]: int }",
        "global x[i]: int  transition t { forall N: x[N] := 0 }",
        "property p: forall i, N: true",
        "property p: exists N: true",
        "property p: count(N: true) = 1",
    ];
    for text in texts {
        assert_eq!(refusal(text), "`N` is already the number of processes", "{text}");
    }
    // A member is told from the number by its type.
    let compass = "enum Way { N, S }  global way: Way = N  property p: way = N and N = way  property size: N <= 3";
    assert_eq!(verdicts(&prove(compass)), "proved, violated 4/0");
}

#[test]
fn a_bare_name_in_an_automaton_is_never_that_of_another() {
    let gate = "automaton gate { var y: real = 0  const c: int = 1  initial location a }";
    let strays = [
        "automaton ctl { initial location a  transition a { y := 0 } }",
        "automaton ctl { initial location a { flow y' = 1 } }",
        "automaton ctl { const d: int = c  initial location a }",
        "automaton p(i) { initial location b { invariant y < 1 } }",
        "automaton p(i) { initial location b }  at b: y = 0",
    ];
    for stray in strays {
        assert!(refusal(&format!("{gate} {stray}")).ends_with("belongs to the automaton `gate`"), "{stray}");
    }
    let qualified = "automaton ctl { initial location a  transition a { gate.y := gate.c } }  property p: y = 0";
    assert_eq!(verdicts(&prove(&format!("{gate} {qualified}"))), "violated 1/1");
    let lookalike = "global z, `gate.z`: int  initially z != `gate.z`  at gate.a: z != `gate.z`";
    assert_eq!(verdicts(&check(&format!("{gate} {lookalike}"))), "proved");
}

#[test]
fn the_subscript_of_a_location_has_one_meaning() {
    let model = |name: &str, members: &str, rest: &str| {
        format!(
            "automaton {name} {{ initial location idle }}
             automaton p(i) {{ initial location idle  location cs  transition idle -> cs  {members} }} {rest}"
        )
    };
    let ambiguous = [
        model("lock", "", "global lock: index"),
        model("lock", "", "param lock: int = 1"),
        model("lock", "", "predicate lock = N"),
        model("N", "", ""),
        model("lock", "var lock: index  transition idle { when q[lock] = idle }", ""),
    ];
    for text in ambiguous {
        assert!(refusal(&text).ends_with("is ambiguous"), "{text}");
    }
    for (members, rest) in [("", "global lock: bool"), ("", "global lock[i]: index"), ("var lock: index", "")] {
        let properties = "property single: q[lock] = idle  property hidden: forall lock: q[lock] = idle";
        assert_eq!(verdicts(&prove(&model("lock", members, &format!("{rest} {properties}")))), "proved, violated 1/1");
    }
}

#[test]
fn an_error_shows_its_line() {
    insta::assert_snapshot!(Network::parse("global total: int\n\tproperty p: totl > 0\n").unwrap_err());
}

#[test]
fn input_past_a_limit_is_refused() {
    let deep = limits::MAX_NESTING + 1;
    let doubling =
        (1..40).map(|k| format!("predicate p{k}(a) = p{0}(a + 1) or p{0}(a - 1)\n", k - 1)).collect::<String>();
    let squaring = (1..40).map(|k| format!("param a{k}: int = a{0} * a{0}\n", k - 1)).collect::<String>();
    let cases = [
        format!("property p: {}true{}", "(".repeat(deep), ")".repeat(deep)),
        format!("property p: {}true", "not ".repeat(deep)),
        format!("property p: {}true", "true implies ".repeat(deep)),
        format!("property p: 0 < {}1", "1 + ".repeat(deep)),
        format!("property p: {}", "(".repeat(400_000)),
        format!("property p: {}", "if ".repeat(400_000)),
        format!(
            "property p: forall {}i: true",
            (0..limits::MAX_QUANTIFIED).map(|k| format!("i{k}, ")).collect::<String>()
        ),
        format!("property p: {} > 0", "9".repeat(limits::MAX_DIGITS + 1)),
        "property p: 1e30000 > 0".to_owned(),
        format!("param a0: int = 10\n{squaring}"),
        format!("global x: int\npredicate p0(a) = a > 0\n{doubling}property p: p39(x)"),
    ];
    for text in cases {
        let folder = crate::process::Folder::new();
        let script = r#"ulimit -d 2000000; ulimit -t 120; exec "$0" check "$1""#;
        let arguments = ["-c", script, env!("CARGO_BIN_EXE_throng"), &folder.write("model.rha", &text)];
        let output = std::process::Command::new("sh").args(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{:.60}: {message}", text);
        assert!(message.contains("limit of") || message.contains("at most"), "{:.60}: {message}", text);
    }
}
