//! What the reports say of sizes, and the codes of reasons that come with no verdict.

use serde_json::{Value, json};
use throng::certificate::Certificate;
use throng::runs::SavedRuns;
use throng::{Budget, Changes, Problem, Question, Source, Verdict, report};

use crate::library::{check, network, search};
use crate::process::{Folder, Ran};

/// `even` is true but not inductive, `low` is false, and `signed` is inductive.
const COUNTER: &str = "global x: int = 0  global y: int = 0
    transition up { x := x + 2; y := y + 1 }
    property low: x <= 2  property signed: x >= 0  property even: x != 7";
const LOCK: &str = "automaton p(i) { initial location idle  location cs
        transition idle -> cs { when forall j: q[j] = idle }  transition cs -> idle }
    property mutex: forall i, j: q[i] = cs and q[j] = cs implies i = j";

/// The first line that speaks of N, of N0 or of a numbered process.
fn line_about_sizes(text: &str) -> Option<&str> {
    let has_word = |line: &str| line.split(|c: char| !c.is_alphanumeric()).any(|word| word == "N" || word == "N0");
    text.lines().find(|line| has_word(line) || line.contains("process 1") || line.contains("--max-n"))
}

/// Everything that the commands print and write for `model`, each with the arguments that gave it.
fn reports(model: &str) -> Vec<(&'static str, String)> {
    let folder = Folder::new();
    folder.write("m.rha", model);
    folder.write("b.toml", "[[job]]\nmodel = 'm.rha'\ncommand = 'search'");
    let runs = [
        ("check m.rha --html out", "out"),
        ("search m.rha --depth 2 --html out --save-run run.json", "out"),
        ("batch b.toml --html out", "out"),
        ("batch b.toml --junit out", "out"),
        ("check m.rha --certificate proof --joined", "proof/obligations.smt2"),
        ("replay m.rha run.json", ""),
        ("simulate m.rha", ""),
        ("mutate m.rha", ""),
        ("explore m.rha --property even", ""),
    ];
    let mut reports = Vec::new();
    for (arguments, file) in runs {
        let ran = Ran::of(folder.command(arguments).write_stdin("values\ntest\nminimise\nlist\n"));
        assert!(ran.err.is_empty(), "{arguments}: {}", ran.err);
        reports.push((arguments, if file.is_empty() { ran.out } else { folder.read(file) }));
    }
    reports
}

#[test]
fn only_a_model_with_processes_has_reports_that_speak_of_sizes() {
    // Without this guard `signed` is false, so `mutate` has a run to show.
    let model = format!("{COUNTER}\ntransition down {{ when x >= 2; x := x - 2 }}");
    for (arguments, text) in reports(&model) {
        assert_eq!(line_about_sizes(&text), None, "{arguments}");
    }
    for (arguments, text) in reports(&format!("{model}\nglobal spare[i]: bool = false")) {
        assert!(line_about_sizes(&text).is_some(), "{arguments}: {text}");
    }
}

#[test]
fn an_expected_size_says_why_a_model_with_no_processes_misses_it() {
    let folder = Folder::new();
    folder.write("m.rha", COUNTER);
    let job = "[[job]]\nmodel = 'm.rha'\ncommand = 'search'\nproperties = ['low']";
    folder.write("b.toml", &format!("{job}\nexpect.low = {{ verdict = 'violated', n = 2 }}"));
    let out = folder.throng("batch b.toml").out;
    assert!(out.contains("with N = 2, but is violated in 2 steps in a model with no processes"), "{out}");
}

#[test]
fn a_certificate_says_which_sizes_it_covers() {
    for (assumption, claim) in [("", "for every N."), ("assume N >= 3", "for every N >= 3.")] {
        let text = format!("{assumption}\n{LOCK}");
        let certificate = Certificate::new(&network(&text), &check(&text), &Budget::default()).unwrap();
        assert!(certificate.obligations[0].text.contains(claim), "{}", certificate.obligations[0].text);
    }
    // The assumption is asserted, so N must be declared although nothing depends on it.
    let text = format!("assume N >= 3\n{COUNTER}");
    let certificate = Certificate::new(&network(&text), &check(&text), &Budget::default()).unwrap();
    assert!(certificate.obligations[0].text.contains("(declare-const N Int)"));
}

#[test]
fn the_page_says_what_to_try_next() {
    let page = report::html("m", &search(COUNTER), &report::Outline::default());
    assert!(page.contains("<strong>Next:</strong> raise <code>--depth</code>"), "{page}");
}

#[test]
fn reasons_with_no_verdict_have_codes_beside_their_words() {
    let spent = Budget::default();
    spent.cancel();
    let parse = |text: String| serde_json::from_str::<Value>(&text).unwrap();

    let replays = SavedRuns::from(&search(COUNTER)).replay(&network(COUNTER), &spent).unwrap();
    let run = &parse(report::json(&replays))["runs"][0];
    assert_eq!(json!([run["result"], run["reason"], run["code"]]), json!(["unknown", "interrupted", "interrupted"]));

    let (_keep_waiting, never) = std::sync::mpsc::channel::<()>();
    let error = spent.load(move || Ok(never.recv())).unwrap_err();
    let message = "interrupted while the input was loading";
    let expected = json!({ "kind": "unknown", "message": message, "code": "interrupted" });
    assert_eq!(parse(report::error_json(&error))["error"], expected);

    let folder = Folder::new();
    folder.write("m.rha", &format!("{COUNTER}\nconstraint y >= 0"));
    let uncertified = folder.throng("check m.rha --property low --certificate proof --json").json();
    assert_eq!(uncertified["no_certificate"], json!({ "reason": "nothing is proved", "code": "nothing-proved" }));
    let mutants = folder.throng("mutate m.rha --json").json();
    let invalid = mutants["variants"].as_array().unwrap().iter().find(|variant| variant["fate"] == "invalid").unwrap();
    assert_eq!(invalid["code"], "no-start");
    assert!(invalid["reason"].as_str().unwrap().contains("no initial state"), "{invalid}");
}

#[test]
fn a_batch_points_at_the_name_that_an_error_is_about() {
    let folder = Folder::new();
    folder.write("m.rha", COUNTER);
    folder.write("g.gram", "");
    for model in ["m.rha", "g.gram"] {
        folder.write("b.toml", &format!("[[job]]\nmodel = '{model}'\nset.K = 1"));
        assert_eq!(folder.throng("batch b.toml --json").json()["jobs"][0]["error"]["place"]["line"], 3, "{model}");
    }
}

#[test]
fn a_problem_is_a_network_or_a_family_by_its_format() {
    let grammar = "term p() := { (a) -> [go] -> (b); token(a); }
        gram g := { start S(); one: S() -> p(); }
        with g do { safety EF (p.(b) > 0); }";
    for (name, text, property) in [("m.rha", COUNTER, "low"), ("m.GRAM", grammar, "1")] {
        let problem = Problem::from_source(&Source::new(name, text), &Changes::default()).unwrap();
        assert_eq!(problem.network().is_some(), name == "m.rha");
        let verdict = |depth| {
            let question = Question::Search { max_n: Some(1), depth };
            problem.answer(&question, &Budget::default()).unwrap().verdict(property)
        };
        assert_eq!([verdict(Some(0)), verdict(None)], [Some(Verdict::Unknown), Some(Verdict::Violated)], "{name}");
    }
}
