//! The written system and every N: which is the question, what is said of the other, and `--set`.

use throng::outcome::Outcome;
use throng::runs::SavedRuns;
use throng::{Budget, ProveOptions, Source, Verdict};

use super::Model;
use super::uppaal::xta;
use super::uppaal_meaning::{assert_fails, found, model};
use crate::library::report;
use crate::process::{Folder, throng};

const PETERSON: &str = "typedef int[0, 1] side_t; bool want[2]; side_t turn;
    process P(const side_t me) { state idle, set, wait, cs; init idle;
        trans idle -> set { assign want[me] = true; }, set -> wait { assign turn = 1 - me; },
            wait -> cs { guard !want[1 - me] || turn == me; }, cs -> idle { assign want[me] = false; }; }
    P0 = P(0); P1 = P(1); system P0, P1;";
const MUTEX: &str = "A[] forall (i : side_t) forall (j : side_t) P(i).cs && P(j).cs imply i == j";

fn proved(model: &Model) -> Outcome {
    throng::prove(&model.load().unwrap(), &ProveOptions::default(), &Budget::default()).unwrap()
}

fn replays(model: &Model, json: &str) -> bool {
    let saved = SavedRuns::from_source(&Source::new("run.json", json)).unwrap();
    saved.replay(&model.load().unwrap(), &Budget::default()).unwrap().all_replay()
}

#[test]
fn the_written_system_is_the_question_unless_every_n_is() {
    let peterson = model(PETERSON, MUTEX);
    assert_eq!(proved(&peterson).verdict("1"), Some(Verdict::Proved));
    let outcome = proved(&peterson.clone().every_n());
    assert_eq!(outcome.properties[0].finding.trace().map(|trace| trace.n), Some(3));
    assert!(replays(&peterson, &throng::report::json(&outcome)));
    assert_eq!(proved(&peterson.replacing("turn == me", "turn != me")).verdict("1"), Some(Verdict::Violated));
}

/// The attempt has a second, so on a busy machine it may decide nothing. It must never say the opposite.
#[test]
fn the_attempt_for_every_n_is_reported() {
    let model = xta("", "a -> b { assign n++; }", "", "A[] n >= 0\nA[] n <= 3\nA[] n <= 2").written();
    let outcome = proved(&model);
    let text = report(&outcome);
    let says = |line: usize, words: &str| {
        let line = text.lines().nth(line).unwrap();
        line.contains(words) || line.contains("not decided for every N")
    };
    assert!(says(0, "; and for every N") && says(1, "; but violated for N = 4"), "{text}");
    assert!(outcome.properties[2].every_n.is_none());
    assert_eq!(outcome.verdict("2"), Some(Verdict::Proved));
    let table = xta("const int T[N] = { 1, 2, 3 };", "", "", "A[] n == 0").written();
    assert!(report(&proved(&table)).contains("not tried for every N: a table"));
    assert!(table.every_n().load().unwrap_err().help().unwrap().contains("no `--every-n`"));
}

#[test]
fn ranges_hold_only_at_the_written_size() {
    let counted = xta("int[0, 3] k;", "a -> b { assign k++; }", "", "A[] k <= 3");
    assert_eq!(proved(&counted).properties[0].finding.trace().map(|trace| trace.n), Some(4));
    assert_eq!(proved(&counted).verdict("in-range"), Some(Verdict::Proved));
    let with_loop =
        xta("int[0, 3] k; void f() { for (j : int[0, 1]) m = j; }", "a -> b { assign k++, f(); }", "", "E<> k > 3");
    assert_eq!(proved(&with_loop).verdict("1"), Some(Verdict::Reached));
    assert_eq!(proved(&counted.replacing("N = 3", "N = 4")).verdict("in-range"), Some(Verdict::Violated));
}

#[test]
fn no_arithmetic_rests_on_a_range_that_other_sizes_leave() {
    // With three processes, `c` gets to -1, which C rounds up.
    let text = "const int N = 2; typedef int[0, N - 1] id_t; int[0, 2] c = 2; int[0, 1] flag[id_t];
        process P(const id_t i) { state a, b; init a; trans a -> b { assign c--; }; } system P;";
    let falling = model(text, "E<> c == -1 && c / 2 == 0\nE<> c == -1 && c / 2 == -1").every_n();
    assert_eq!(found(&falling), [true, false]);

    // And here to 11, which is more than the two multiples of N that its range has room for.
    let rising = model(&text.replace("c--", "c += 3"), "E<> c / N == 3 && N == 3").every_n();
    assert_eq!(found(&rising), [true]);

    let summed = |update| model(&text.replace("c--", update), "E<> (sum (j : id_t) flag[j]) == 3").every_n();
    assert_eq!(found(&summed("flag[i] = 1 - flag[i]")), [true]);
    assert_fails(&summed("flag[i] = i"), "a `sum` over the processes");

    let ring = model(&text.replace("c--", "c = (c + 1) % N").replace("int[0, 2] c = 2", "id_t c"), "A[] c < N");
    assert!(!ring.every_n().rha().contains("mod("));
}

#[test]
fn any_constant_can_be_set() {
    let sized =
        xta("const int K = 2; const int T[2] = { 0, 0 }; int a[K];", "", "", "E<> (sum (i : int[1, K]) 1) + T[1] == 3");
    let sized = sized.written();
    assert_eq!(found(&sized), [false]);
    assert_eq!(found(&sized.clone().with_value("K", "1 + 2")), [true]);
    assert_eq!(found(&sized.clone().with_value("T", "{ 0, 1 }")), [true]);
    assert_fails(&sized.clone().with_value("n", "1"), "no constant named `n`");
    assert_fails(&sized.with_value("K", "0.5"), "expected an integer");

    let counted = xta("", "a -> b { assign n++; }", "", "E<> n == 4").written();
    assert_eq!(found(&counted), [false]);
    assert_eq!(found(&counted.clone().with_value("N", "4")), [true]);
    let unnamed = counted.replacing("const int N = 3; typedef int[0, N - 1]", "typedef int[0, 2]");
    assert_eq!(found(&unnamed.with_value("N", "4")), [true]);
}

#[test]
fn a_constant_of_a_template_is_set_for_all_its_instances() {
    let text = "int v; process P(const int j) { const int k = 1; state a, b; init a; trans a -> b { assign v += k; }; }
        process Q() { const int k = 0; state a; init a; } A = P(0); B = P(1); system A, B, Q;";
    assert_eq!(found(&model(text, "E<> v == 6").with_value("P.k", "3")), [true]);
    assert_eq!(found(&model(text, "E<> v == 6").with_value("Q.k", "3")), [false]);
    assert_fails(&model(text, "").with_value("k", "3"), "several templates");
}

#[test]
fn a_run_of_the_first_release_replays() {
    let text = "typedef int[0, 1] id_t; chan go; int n = 5; int[0, 3] k;
        process P(const id_t id) { state a, b; init a; trans a -> b { sync go!; assign n = n / 2; }; }
        process G() { state u; init u; trans u -> u { sync go?; assign k = n; }; } system P, G;";
    let saved = r#"{ "version": 1, "runs": [{ "property": "1", "trace": { "n": 1, "length": 1, "parameters": {},
        "initial": { "q[1]": "a", "q[G]": "u", "n": "5", "k": "0" },
        "steps": [{ "transition": "a -> b & G: u -> u", "movers": [1], "choices": { "quotient": "2" },
            "changes": { "q[1]": "b", "n": "2", "k": "2" } }] } }] }"#;
    let model = model(text, "A[] k == 0");
    assert!(replays(&model, saved));
    assert!(!replays(&model.replacing("n / 2", "n / 3"), saved));
}

#[test]
fn the_command_line_and_a_batch_job_ask_for_every_n() {
    let folder = Folder::new();
    let model = folder.write("m.xta", PETERSON);
    let queries = folder.write("m.q", MUTEX);
    assert_eq!(throng(&["prove", &model, "--queries", &queries]).exit, 0);
    assert_eq!(throng(&["prove", &model, "--queries", &queries, "--every-n"]).exit, 1);
    let job = "[[job]]\nmodel = 'm.xta'\nqueries = 'm.q'\ncommand = 'prove'\n";
    let every = format!("{job}name = 'every'\nevery-n = true\nexpect.1 = {{ verdict = 'violated', n = 3 }}");
    assert_eq!(throng(&["batch", &folder.write("jobs.toml", &format!("{job}{every}"))]).exit, 0);
}
