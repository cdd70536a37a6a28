//! Certificates, with cvc5 as the auditor.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use throng::certificate::{Certificate, NoCertificate};
use throng::outcome::PropertyOutcome;
use throng::{Budget, CheckOptions, Network, Outcome, PropertyKind, ProveEngine, ProveOptions, Verdict};

use crate::library;
use crate::process::throng;

const FISCHER: &str = "case-studies/fischer-classic.rha";

/// The model in this file, with its lemmas and assertions left out.
pub fn without_lemmas(path: impl AsRef<Path>) -> Network {
    let network = library::network(&library::without_lemmas(&fs::read_to_string(path).unwrap()));
    assert!(network.properties().all(|(_, kind)| kind != PropertyKind::Lemma));
    network
}

/// The answers of cvc5, one for each query. `None` if it is not installed, which CI does not allow.
pub fn cvc5(script: &str, options: &[&str]) -> Option<Vec<String>> {
    let answers = answers_of("cvc5", &[&["--lang=smt2", "--tlimit=120000"], options].concat(), script);
    assert!(answers.is_some() || std::env::var_os("CI").is_none(), "cannot run cvc5");
    answers
}

/// The answers of the Z3 program. `None` if it is not installed: the build needs only the library.
pub fn z3(script: &str, options: &[&str]) -> Option<Vec<String>> {
    answers_of("z3", &[&["-in", "-T:120"], options].concat(), script)
}

fn answers_of(solver: &str, options: &[&str], script: &str) -> Option<Vec<String>> {
    match assert_cmd::Command::new(solver).args(options).write_stdin(script).output() {
        Ok(output) => {
            let answers = String::from_utf8(output.stdout).unwrap();
            assert!(output.status.success(), "{answers}{}", String::from_utf8_lossy(&output.stderr));
            Some(answers.lines().map(str::to_owned).collect())
        }
        Err(error) => {
            eprintln!("skipped: cannot run {solver}: {error}");
            None
        }
    }
}

fn check(network: &Network) -> Outcome {
    throng::check(network, &CheckOptions::default(), &Budget::default()).unwrap()
}

/// Has cvc5 confirm the certificate of `outcome`, and `check` confirm its invariant.
#[track_caller]
pub fn audit(network: &Network, outcome: &Outcome) -> Certificate {
    let certificate = Certificate::new(network, outcome, &Budget::default()).unwrap();
    if let Some(answers) = cvc5(&certificate.clone().joined().obligations[0].text, &[]) {
        assert_eq!(answers, vec!["unsat"; certificate.obligations.len()]);
    }
    let stated = check(&Network::parse(&certificate.statement.iter().map(|file| &file.text).join("")).unwrap());
    let is_proof = |verdict| matches!(verdict, Some(Verdict::Proved | Verdict::Unreachable));
    assert!(stated.properties.iter().all(|property| is_proof(Some(property.finding.verdict()))));
    for property in &outcome.properties {
        assert_eq!(stated.verdict(&property.name).is_some(), is_proof(outcome.verdict(&property.name)));
    }
    certificate
}

#[track_caller]
fn audit_all_proved(text: &str) -> (Outcome, Certificate) {
    let network = Network::parse(text).unwrap_or_else(|error| panic!("{error}"));
    let outcome = check(&network);
    let is_proof = |property: &PropertyOutcome| property.finding.proof().is_some();
    assert!(outcome.properties.iter().all(is_proof), "{}", throng::report::text(&outcome));
    let certificate = audit(&network, &outcome);
    (outcome, certificate)
}

fn case_studies_but(left_out: &[&str]) -> Vec<std::path::PathBuf> {
    let paths = fs::read_dir("case-studies").unwrap().map(|entry| entry.unwrap().path());
    let models = paths.filter(|path| path.extension().is_some_and(|extension| extension == "rha")).collect_vec();
    assert!(models.len() >= 15);
    models.into_iter().filter(|path| !left_out.iter().any(|name| path.ends_with(name))).collect()
}

#[test]
fn cvc5_confirms_what_check_proves_of_each_case_study() {
    // Those come with no lemmas, so `check` proves nothing of them. The platoon is refused below.
    for path in case_studies_but(&["sats-all-pairs.rha", "rooms.rha", "platoon.rha"]) {
        println!("{}", path.display());
        let network = Network::load(&path).unwrap();
        audit(&network, &check(&network));
    }
}

#[test]
fn cvc5_confirms_what_prove_finds_for_each_case_study() {
    // The platoon's polynomial lemmas are beyond inference, and the other two would take as long as all the rest.
    for path in case_studies_but(&["platoon.rha", "sats-all-pairs.rha", "broadcast.rha"]) {
        println!("{}", path.display());
        let network = without_lemmas(&path);
        let options = ProveOptions { engine: ProveEngine::Symbolic, ..ProveOptions::default() };
        audit(&network, &throng::prove(&network, &options, &Budget::default()).unwrap());
    }
}

#[test]
fn cvc5_finds_a_model_once_a_lemma_is_removed() {
    let (_, certificate) = audit_all_proved(&fs::read_to_string(FISCHER).unwrap());
    let enter = certificate.obligations.iter().find(|file| file.name == "5-transition-enter.smt2").unwrap();
    // As if the lemma had never been written: it is neither assumed nor claimed. The hints about it stay.
    let weakened = enter.text.replace("(assert $late_writer)\n", "").replace("|$owner'| |$late_writer'|", "|$owner'|");
    assert_eq!(enter.text.len() - weakened.len(), "(assert $late_writer)\n |$late_writer'|".len());
    if let Some(answers) = cvc5(&weakened, &["--fmf-bound"]) {
        assert_eq!(answers, ["sat"]);
    }
}

#[test]
fn polynomials_along_the_curves_of_many_processes_are_refused_by_name() {
    let network = Network::load("case-studies/platoon.rha").unwrap();
    let refusal = Certificate::new(&network, &check(&network), &Budget::default()).unwrap_err();
    assert_eq!(refusal.code(), "curved-products");
}

#[test]
fn a_claim_that_lacks_its_lemmas_gets_no_certificate() {
    let claimed = check(&Network::load(FISCHER).unwrap());
    let refusal = Certificate::new(&without_lemmas(FISCHER), &claimed, &Budget::default()).unwrap_err();
    assert!(matches!(&refusal, NoCertificate::NoInstances(title) if title == "transition enter"), "{refusal}");
}

#[test]
fn a_proof_by_a_sweep_over_few_processes_has_a_certificate() {
    // Each node points to the next colour, so there are at least seven; no window of a few layers sees that.
    let follows =
        (0..7).map(|k| format!("(colour[j] = c{k} implies colour[next[j]] = c{})", (k + 1) % 7)).join(" and ");
    let (outcome, _) = audit_all_proved(&format!(
        "assume N <= 3
         enum Colour {{ c0, c1, c2, c3, c4, c5, c6 }}
         automaton node(i) {{
             var colour: Colour; var next: index
             initial location ok; location bad
             transition ok -> bad {{ when forall j: next[j] != none and {follows} }}
         }}
         property never_bad: forall i: q[i] != bad"
    ));
    assert!(throng::report::text(&outcome).contains("for each allowed N"));
}

#[test]
fn quantifiers_are_certified_wherever_they_stand() {
    audit_all_proved(
        "type Datum
         global all_done: bool = false; global left: nat = 1; global kept: Datum; global share: real = 0
         automaton worker(i) {
             var buddy: index; var load: nat; var datum: Datum = kept
             initial location busy; location done
             transition busy -> done { when exists j: j = buddy[i]; datum[i] := datum[buddy[i]]; share := load[buddy[buddy[i]]] / 2 }
             transition done { all_done := forall j: q[j] = done; left := if exists j: q[j] = busy then 1 else 0 }
         }
         property finished: all_done or left = 0 implies forall i: q[i] = done
         property paired: forall i: q[i] = done implies exists j: buddy[i] = j
         property shared: share >= 0 and forall i: datum[i] = kept
         reachable early: all_done and exists i: q[i] = busy",
    );
}

#[test]
fn names_stay_text() {
    let (_, certificate) = audit_all_proved(
        "enum Int { `a|b`, `c\\d`, `check-sat`, `1` }
         global `) (assert false) (`: int = 0; global abs, select, é, w, mover, is_process, `x'`, x: real = 0
         global mode: Int = `a|b`
         automaton set { var card: int = 0; initial location let; location `;`
             transition `../../up`: let -> `;` { mode := `c\\d`; card := card + 1; x := x + 1 /* a
             (assert false) */ + abs } }
         property `and`: abs = 0 and x >= 0 and set.card >= 0 /* \r (assert false) */ and mode != `1`",
    );
    let step = &certificate.obligations[1];
    assert_eq!(step.name, "2-transition-set-up.smt2");
    let (hypotheses, _) = step.text.split_once("; The invariant is false").unwrap();
    if let Some(answers) = cvc5(&format!("{hypotheses}(check-sat)"), &[]) {
        assert_eq!(answers, ["sat"]);
    }
}

/// Words that the standard, cvc5, Z3 or our own scripts use.
const TAKEN_WORDS: &str = "bag choice Bag Set Seq Table Tuple Relation String Array Int Real Bool RoundingMode set.card \
    bvadd str.len witness lambda match par as let select store abs mod pi exp nil insert is_process mover w Inv1 Broken \
    unused check-sat @x .x :named #b01 ! _ $x x!1";

/// Models that give each of those words to a variable, an array, a member, a type and a property, in turn.
pub fn models_with_taken_words() -> Vec<String> {
    let declarations = [
        "global NAME: int = 0; transition tK() { NAME := NAME + 1 } property pK: NAME >= 0",
        "global NAME[p]: int = 0; property pK: forall p: NAME[p] = 0",
        "enum EK { NAME, otherK } global vK: EK = NAME; property pK: vK = NAME",
        "enum NAME { aK, bK } global vK: NAME = aK; property pK: vK = aK",
        "type NAME; global uK: NAME; global vK: NAME = uK; property pK: uK = vK",
        "global vK: int = 0; property NAME: vK = 0",
    ];
    let model = |declaration: &str| {
        let declare =
            |(k, word): (usize, &str)| declaration.replace('K', &k.to_string()).replace("NAME", &format!("`{word}`"));
        TAKEN_WORDS.split_whitespace().enumerate().map(declare).join("\n")
    };
    declarations.map(model).into()
}

#[test]
fn no_name_is_one_that_a_solver_reserves() {
    for model in models_with_taken_words() {
        let (_, certificate) = audit_all_proved(&model);
        let expected = vec!["unsat"; certificate.obligations.len()];
        if let Some(answers) = z3(&certificate.joined().obligations[0].text, &[]) {
            assert_eq!(answers, expected);
        }
    }
}

/// The exit code and the output.
fn certify(model: &str, folder: &Path, more: &[&str]) -> (i32, String) {
    let ran = throng(&[&["check", model, "--certificate", folder.to_str().unwrap()], more].concat());
    (ran.exit, ran.out + &ran.err)
}

fn files_in(folder: &Path) -> String {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted().join(" ")
}

#[test]
fn a_new_certificate_replaces_the_last_and_nothing_else() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = &scratch.path().join("new/audit");
    assert_eq!(certify(FISCHER, folder, &[]).0, 0);
    fs::write(folder.join("9-mine.smt2"), "(check-sat)").unwrap();
    fs::copy(folder.join("7-trajectory.smt2"), folder.join("copy.smt2")).unwrap();
    assert_eq!(certify("case-studies/barrier.rha", folder, &["--joined"]).0, 0);
    assert_eq!(files_in(folder), "9-mine.smt2 copy.smt2 invariant.rha model.rha obligations.smt2");

    let (exit, output) = certify(FISCHER, folder, &["--property", "mutex"]);
    assert!(exit == 3 && output.contains("there is no certificate: nothing is proved"), "{output}");
    assert_eq!(files_in(folder), "9-mine.smt2 copy.smt2");

    fs::write(folder.join("model.rha"), "// mine").unwrap();
    let (exit, output) = certify(FISCHER, folder, &[]);
    assert!(exit == 2 && output.contains("is no part of a certificate") && !output.contains("proved"), "{output}");
    assert_eq!(files_in(folder), "9-mine.smt2 copy.smt2 model.rha");
    assert_eq!(fs::read_to_string(folder.join("model.rha")).unwrap(), "// mine");
}

#[test]
fn a_grammar_has_no_certificate() {
    let (exit, output) = certify("case-studies/grammars/star.gram", tempfile::tempdir().unwrap().path(), &[]);
    assert!(exit == 2 && output.contains("has no certificate"), "{output}");
}

/// As a tree, the value of `m30` has more than 3^30 nodes.
#[test]
fn shared_values_and_integer_functions_are_certified() {
    let lets = (1..=30).map(|k| format!("let m{k} = if m{0} < {k} then {k} else m{0}", k - 1)).join("\n");
    let (outcome, _) = audit_all_proved(&format!(
        "global a: int = 0  global c: int = 0  global r: int = 30  let m0 = a  {lets}
         transition step {{ r := m30  a := any  c := c + 4 }}
         property high: r >= 30  property even: div(c, 2) * 2 = c and bitand(c, 3) = 0"
    ));
    assert_eq!(outcome.summary(), Verdict::Proved);
}

#[test]
fn a_lemma_about_the_observer_of_a_broken_response_costs_no_other_proof_its_certificate() {
    let network = library::network(
        "automaton p(i) { var x: clock = 0  initial location a { invariant x <= 3 }  location b  transition a -> b }
         property soon: forall i: q[i] = a leadsto q[i] = b within 2
         property positive: forall i: x[i] >= 0
         lemma watched: forall i: soon.pending[i] implies soon.waited <= x[i]",
    );
    let outcome = throng::prove(&network, &ProveOptions::default(), &Budget::default()).unwrap();
    assert_eq!(library::verdicts(&outcome).matches("proved").count(), 2);
    let certificate = Certificate::new(&network, &outcome, &Budget::default()).unwrap();
    assert!(certificate.statement[1].text.contains("positive") && !certificate.statement[1].text.contains("soon"));
}
