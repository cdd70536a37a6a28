//! Products in models, from the language to each command that must take them or refuse them.

use std::fs;

use throng::synth::synth;
use throng::{Budget, CheckOptions, Network, ProveOptions, Verdict};

use crate::certificates::{audit, z3};
use crate::process::{Folder, throng};

/// A tank that is filled in portions, each of which may be too large by the share `error`.
const TANK: &str = "param capacity, portion, mark, error: posreal
    assume room: mark + portion * (1 + error) <= capacity
    global level: real = 0
    transition fill { choose d: posreal; when level <= mark and d <= portion * (1 + error); level := level + d }
    transition drain { level := level / 2 }
    property safe: level <= capacity";

fn verdict(text: &str) -> Verdict {
    throng::prove(&Network::parse(text).unwrap(), &ProveOptions::default(), &Budget::default()).unwrap().summary()
}

#[test]
fn powers_group_as_in_mathematics() {
    let table =
        ["-2^2 = -4", "2^3^2 = 512", "2 * 3^2 = 18", "(1/2)^2 = 1/4", "2**3 = 8", "a^0 = 1", "(a + 1)^2 > 2 * a"];
    for formula in table {
        let network = Network::parse(&format!("param a: real property p: {formula}")).unwrap();
        let read_back = Network::parse(&network.to_rha()).unwrap();
        for network in [network, read_back] {
            let outcome = throng::check(&network, &CheckOptions::default(), &Budget::default()).unwrap();
            assert_eq!(outcome.summary(), Verdict::Proved, "{formula}");
        }
    }
}

#[test]
fn a_proof_with_products_has_a_certificate_and_its_near_miss_a_run() {
    let network = Network::parse(TANK).unwrap();
    let outcome = throng::prove(&network, &ProveOptions::default(), &Budget::default()).unwrap();
    assert_eq!(outcome.summary(), Verdict::Proved);
    audit(&network, &outcome);
    assert_eq!(verdict(&TANK.replace("mark + portion * (1 + error)", "mark + portion + error")), Verdict::Violated);
}

#[test]
fn a_value_that_only_an_irrational_number_reaches_is_not_proved_unreachable() {
    let model = "global x: real = 0 transition t { choose y: real; x := y^2 } property p: x != 2";
    let folder = Folder::new();
    let ran = throng(&["check", &folder.write("root.rha", model), "--timeout", "60"]);
    assert_eq!(ran.exit, 4, "{}", ran.out);
    assert_eq!(verdict(&model.replace("x != 2", "x != 4")), Verdict::Violated);
    assert_eq!(verdict(&model.replace("x != 2", "x != -2")), Verdict::Proved);
}

#[test]
fn a_condition_is_written_with_its_factors() {
    let table = [
        ("A * (1 + r) < B * (1 - r)", "A * (1 + r) < B * (1 - r)"),
        ("A + A * r + 2 * B + 2 * r * B <= 3", "(A + 2 * B) * (1 + r) <= 3"),
        ("A * B * r > A^2", "A^2 < A * B * r"),
    ];
    for (property, condition) in table {
        let network = Network::parse(&format!("param A, B, r: real property p: {property}")).unwrap();
        let synthesis = synth(&network, &["A", "B", "r"], &Budget::default()).unwrap();
        assert_eq!((synthesis.condition.as_deref(), synthesis.exact), (Some(condition), true));
    }
}

#[test]
fn horn_clauses_refuse_products_by_name() {
    let folder = Folder::new();
    // This is true, but not inductive.
    let tank = folder.write("tank.rha", &TANK.replace("safe: level <= capacity", "safe: level != capacity + 1"));
    let exported = throng(&["export", &tank, "--format", "horn"]);
    assert!(exported.exit == 2 && exported.err.contains("products of variables"), "{}", exported.err);
    assert_eq!(throng(&["export", &tank, "--format", "horn", "--set", "error=0.1"]).exit, 0);
    let proved = throng(&["prove", &tank, "--engine", "horn", "--timeout", "2"]);
    assert!(proved.exit == 4 && proved.out.contains("products of variables"), "{}", proved.out);
}

#[test]
fn z3_gives_each_dumped_query_the_answer_that_it_got() {
    let folder = Folder::new();
    for model in [&folder.write("tank.rha", TANK), "case-studies/fischer-classic.rha"] {
        let queries = tempfile::tempdir().unwrap();
        let arguments = ["check", model, "--dump-queries", queries.path().to_str().unwrap()];
        assert_eq!(throng(&arguments).exit, 0);
        let read = |entry: std::io::Result<fs::DirEntry>| fs::read_to_string(entry.unwrap().path()).unwrap();
        let scripts: Vec<String> = fs::read_dir(&queries).unwrap().map(read).collect();
        for status in ["sat", "unsat"] {
            let head = format!("(set-info :status {status})");
            let alike: Vec<&str> = scripts.iter().map(String::as_str).filter(|it| it.starts_with(&head)).collect();
            assert!(!alike.is_empty());
            if let Some(answers) = z3(&alike.join("(reset)\n"), &[]) {
                assert_eq!(answers, vec![status; alike.len()]);
            }
        }
        let again = throng(&arguments);
        assert!(again.exit == 2 && again.err.contains("it is not empty"), "{}", again.err);
    }
}
