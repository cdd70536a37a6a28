//! Each command on a model with several kinds.

use serde_json::json;
use throng::{Budget, ProveOptions, Verdict};

use crate::certificates::audit;
use crate::library::{case_study, check, network, prove, verdicts, without_lemmas};
use crate::process::{Folder, Ran};

/// Workers hold a lease on a machine, whose clock may run slow. Both kinds have an `x`.
const LEASE: &str = "param lease: real = 4
param patience: real = 5
automaton machine(m) {
    var x: real = 0
    var user: worker = none
    flow x' in [1, 5/4]
    initial location free
    location lent
    transition reclaim: lent -> free { when x >= patience; user := none }
}
automaton worker(w) {
    var x: clock = 0
    var on: machine = none
    initial location idle
    location busy { invariant x < lease }
    transition take: idle -> busy with m in machine {
        when q[m] = free
        q[m] := lent; user[m] := w; x[m] := 0; on := m; x := 0
    }
    transition quit: busy -> idle { on := none }
}
property kept: forall w in worker, m in machine: on[w] = m implies user[m] = w
";
const LEMMAS: &str = "lemma busy: forall w in worker: on[w] != none implies q[w] = busy
lemma lent: forall w in worker, m in machine: on[w] = m implies q[m] = lent and x[m] <= 5/4 * x[w]";

fn folder() -> Folder {
    let folder = Folder::new();
    let railway = without_lemmas(&case_study("railway"));
    folder.write("railway.rha", &railway);
    folder.write("bug.rha", &railway.replace("free: owner[s] = none", "true"));
    folder.write("lease.rha", &format!("{LEASE}{LEMMAS}"));
    folder.write("bare.rha", LEASE);
    folder
}

#[track_caller]
fn assert_shows(ran: &Ran, exit: i32, pieces: &[&str]) {
    assert_eq!(ran.exit, exit, "{}{}", ran.out, ran.err);
    for piece in pieces {
        assert!(ran.out.contains(piece), "no `{piece}` in:\n{}", ran.out);
    }
    assert!(!ran.out.contains("of another kind") && !ran.out.contains("last("), "{}", ran.out);
}

#[test]
fn inferred_lemmas_name_the_kinds_and_cvc5_confirms_them() {
    let network = network(LEASE);
    let outcome = throng::prove(&network, &ProveOptions::default(), &Budget::default()).unwrap();
    assert_eq!(outcome.verdict("kept"), Some(Verdict::Proved));
    assert!(outcome.lemmas.iter().all(|lemma| lemma.contains(" in worker") || lemma.contains(" in machine")));
    audit(&network, &outcome);
    assert_eq!(check(&format!("{LEASE}{}", outcome.lemmas.join("\n"))).summary(), Verdict::Proved);
    assert_eq!(verdicts(&prove(&LEASE.replace("real = 5", "real = 4.9"))), "violated 2/2");
}

#[test]
fn a_run_is_shown_saved_and_drawn_by_kind() {
    let folder = folder();
    let found = folder.throng("search bug.rha --save-run run.json --html run.html");
    let shown = ["with size(segment) = 1, size(train) = 2", ", segment 1: start", "here[train 2] = segment 1"];
    assert_shows(&found, 1, &shown);
    assert_shows(&folder.throng("replay bug.rha run.json"), 0, &["(size(segment) = 1, size(train) = 2, 4 steps)"]);
    assert_shows(&folder.throng("replay railway.rha run.json"), 1, &["is refused at step 2"]);

    let page = folder.read("run.html");
    assert!(page.contains(">segment 1</b>") && page.contains(">train 2</b>") && page.contains("class=\"pointer\""));
    assert!(!page.contains("of another kind") && !page.contains("process 3"));

    let saved = folder.read("run.json");
    let trace = &serde_json::from_str::<serde_json::Value>(&saved).unwrap()["runs"][0]["trace"];
    assert_eq!(trace["sizes"], json!({ "segment": 1, "train": 2 }));
    assert_eq!(trace["steps"][0]["kinds"], json!(["train", "segment"]));
    assert_eq!(trace["initial"].as_object().unwrap().len(), 9);
    let edits = [
        ("\"train\": 2", "\"train\": 1", "the sizes add up to 2"),
        ("\"train\": 2", "\"tram\": 2", "`tram`"),
        ("\"here[train 1]\": \"none\"", "\"here[train 1]\": \"train 1\"", "outside its type"),
        ("\"here[train 1]\": \"none\"", "\"here[segment 1]\": \"none\"", "has no variable"),
    ];
    for (old, new, reason) in edits {
        folder.write("edited.json", &saved.replace(old, new));
        let ran = folder.throng("replay bug.rha edited.json");
        assert!(ran.exit == 1 && ran.out.contains(reason), "{new}: {}{}", ran.out, ran.err);
    }
}

#[test]
fn a_simulation_with_delays_replays() {
    let folder = folder();
    let simulated = folder.throng("simulate lease.rha --save-run run.json");
    assert_shows(&simulated, 0, &["size(machine) = 2, size(worker) = 2", "wait", "x[machine 2] =", "x[worker 2] ="]);
    assert_shows(&folder.throng("replay lease.rha run.json"), 0, &["replays"]);
    let sized = folder.throng("simulate lease.rha --set size(machine)=1 --set size(worker)=3");
    assert_shows(&sized, 0, &["size(machine) = 1, size(worker) = 3"]);
}

#[test]
fn sizes_can_be_fixed_but_n_cannot() {
    let folder = folder();
    let fixed = folder.throng("prove railway.rha --set size(train)=2 --set size(segment)=2 --json");
    let sizes =
        json!([{ "kind": "segment", "least": 2, "greatest": 2 }, { "kind": "train", "least": 2, "greatest": 2 }]);
    assert_eq!((fixed.exit, &fixed.json()["sizes"]["kinds"]), (0, &sizes));
    assert_eq!(folder.throng("prove bug.rha --set size(train)=1 --set size(segment)=2").exit, 0);
    assert_shows(&folder.throng("prove bug.rha --set size(train)=2 --set size(segment)=3"), 1, &["size(segment) = 3"]);
    let total = folder.throng("prove railway.rha --set N=3");
    assert!(total.exit == 2 && total.err.contains("`size(segment)` or `size(train)`"), "{}", total.err);

    let job = "version = 1\n[[job]]\nname = \"two\"\nmodel = \"bug.rha\"\ncommand = \"search\"\nset.\"size(train)\" = 2
        expect.no_collision = { verdict = \"violated\", n = 3 }";
    folder.write("jobs.toml", job);
    assert_shows(&folder.throng("batch jobs.toml"), 0, &["size(segment) = 1, size(train) = 2, 4 steps"]);
}

#[test]
fn explore_makes_a_conjecture_about_kinds() {
    let ran = Ran::of(folder().command("explore bare.rha").write_stdin("only on[j] = i, q[j] = idle\n"));
    let conjecture = "forall i in machine, j in worker: q[j] = idle implies on[j] != i";
    assert!(ran.out.contains("i = machine 1, j = worker 1") && ran.out.contains(conjecture), "{}{}", ran.out, ran.err);
}

#[test]
fn parameters_are_found_and_slips_are_caught() {
    let folder = folder();
    assert_shows(&folder.throng("synth bare.rha --for patience"), 0, &["patience >= 5", "every size(worker)"]);
    let lamps = "automaton room(r) { var lit: bool = false  initial location built }
        automaton guest(g) {
            var at: room = none
            initial location out
            location seated
            transition out -> seated with r in room { at := r; lit[r] := true }
        }
        property sees: forall g in guest, r in room: at[g] = r implies lit[r]";
    folder.write("lamps.rha", lamps);
    let ran = folder.throng("mutate lamps.rha");
    assert!(ran.out.contains("sees in 1 step, size(room) = 1, size(guest) = 1"), "{}{}", ran.out, ran.err);
}

#[test]
fn exports_keep_the_kinds() {
    let folder = folder();
    folder.write("again.rha", &folder.throng("export lease.rha --format rha").out);
    assert_shows(&folder.throng("check again.rha"), 0, &["3 proved for every size(machine) and every size(worker)"]);
    assert_shows(&folder.throng("export lease.rha --format dot"), 0, &["machine (each", "worker (each"]);
}

#[test]
fn progress_is_claimed_of_one_kind() {
    let folder = folder();
    let claims = "property ends: forall w in worker: q[w] = busy leadsto q[w] = idle within 4
        property soon: forall w in worker: q[w] = busy leadsto q[w] = idle within 3
        property back: forall m in machine: q[m] = lent leadsto q[m] = free
        property alive: not deadlock";
    folder.write("claims.rha", claims);
    let sizes = "assume size(machine) = 2 and size(worker) = 2";
    folder.write("lease.rha", &format!("{}{sizes}", LEASE.replace("in [1, 5/4]", "= 1")));
    let ran = folder.throng("prove lease.rha --queries claims.rha --save-run run.json --json");
    let found = ran.json()["properties"].as_array().unwrap().iter().map(|it| it["verdict"].clone()).collect::<Vec<_>>();
    assert_eq!(found, ["proved", "violated", "violated", "proved"]);
    assert_shows(&folder.throng("replay lease.rha run.json --queries claims.rha"), 0, &["for w = worker "]);
}

#[test]
fn a_bound_on_a_wait_is_proved_for_all_sizes() {
    let claim = "property ends: forall w in worker: q[w] = busy leadsto q[w] = idle within 4";
    let text = LEASE.replace("property kept", "// kept") + claim;
    assert_eq!(verdicts(&prove(&text)), "proved");
    assert_eq!(verdicts(&prove(&text.replace("within 4", "within 3.9"))), "violated 2/1");
}
