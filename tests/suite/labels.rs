//! Labels: each rule from both sides, and what the other commands make of them.

use itertools::Itertools;
use throng::mutate::{Fate, MutateOptions, mutate};
use throng::{Budget, Network, Verdict};

use crate::library::{network, prove, search, verdicts};
use crate::meaning::assert_meaning;
use crate::process::Folder;

/// An automaton with the label `go`, the locations `s`, `t` and `u`, and these members.
fn party(name: &str, members: &str) -> String {
    format!("automaton {name} {{ label go  initial location s  location t  location u  {members} }}\n")
}

/// One with a single edge from `s` to `t`.
fn mover(name: &str, statements: &str) -> String {
    party(name, &format!("transition s -> t {{ sync go; {statements} }}"))
}

fn warnings(text: &str) -> Vec<String> {
    let outcome = prove(text);
    assert_eq!(outcome.summary(), Verdict::Proved, "{text}");
    outcome.warnings.into_iter().map(|warning| warning.text).collect()
}

#[test]
fn all_that_have_the_label_move_and_no_other() {
    let bystander = "automaton d { initial location s  location t  transition s -> t }";
    let model = ["a", "b", "c"].map(|name| mover(name, "")).concat() + bystander;
    assert_meaning(&model, "(q[a] = t iff q[b] = t) and (q[b] = t iff q[c] = t)", "q[a] = t implies q[d] = t", "1/1");
}

#[test]
fn a_party_with_no_enabled_edge_blocks_the_label() {
    let opener = "global open: bool = false  transition unlock { open := true }";
    let model = mover("a", "") + &mover("b", "when open") + opener;
    assert_meaning(&model, "q[a] = t implies open", "q[a] = s", "1/2");
}

#[test]
fn a_party_with_no_edge_at_all_is_named() {
    let text = mover("a", "") + &party("b", "") + "property stays: q[a] = s";
    assert_eq!(warnings(&text)[0], "`go` can never be taken: `b` has this label, and no transition with it");
    assert_eq!(verdicts(&prove(&text.replace("b { label go", "b {"))), "violated 1/1");
}

#[test]
fn every_process_is_a_party() {
    let model = party(
        "p(i)",
        "var ready: bool = false  transition s { ready := true }
        transition s -> t { sync go; when ready }  transition s -> u { sync go; when ready }",
    );
    assert_meaning(&model, "forall i, j: q[i] = s implies q[j] = s", "forall i, j: q[i] = q[j]", "2/3");
}

#[test]
fn all_updates_read_the_old_state() {
    let model = mover("a", "x := y") + &mover("b", "y := x") + "global x: int = 1  global y: int = 2";
    assert_meaning(&model, "x + y = 3", "x = 1", "1/1");
}

#[test]
fn parties_that_write_one_variable_must_agree() {
    let model = mover("a", "choose d: int; when d >= 2; x := d") + &mover("b", "choose d: int; when d <= 2; x := d");
    assert_meaning(&(model + "global x: int = 0"), "x = 0 or x = 2", "x = 0", "1/1");

    let partial = party("a", "transition s -> t { sync go; x := 1 }  transition s -> u { sync go }");
    let model = partial + &mover("b", "x := 2") + "global x: int = 0";
    assert_meaning(&model, "q[a] != t", "x = 0", "1/1");
}

#[test]
fn processes_that_write_one_global_must_agree() {
    let edges = "transition s -> t { sync go; owner := i }  transition s -> u { sync go }";
    let model = party("p(i)", edges) + "global owner: index = none";
    assert_meaning(&model, "forall i: q[i] = t implies owner = i", "owner = none or N = 1", "2/1");
}

#[test]
fn each_process_has_choices_of_its_own() {
    let model =
        party("p(i)", "var x: real = 0  transition s -> t { sync go; choose d: real; when 0 <= d <= 1; x := d }");
    assert_meaning(&model, "forall i: x[i] <= 1", "forall i, j: x[i] = x[j]", "2/1");
}

#[test]
fn a_committed_automaton_holds_up_a_label_unless_it_is_a_party() {
    let with = |members: &str| {
        let committed = format!("automaton a {{ initial committed location s  {members} }}");
        verdicts(&prove(&(committed + &mover("b", "") + "property stays: q[b] = s")))
    };
    assert_eq!(with("transition s"), "proved");
    assert_eq!(with("label go  transition s { sync go }"), "violated 1/1");
}

#[test]
fn the_product_of_the_edges_is_not_built() {
    let edges = "transition s -> t { sync go }  transition s -> u { sync go }  transition s { sync go }";
    let text = (0..40).map(|k| party(&format!("a{k}"), edges)).join("") + "reachable split: q[a0] = t and q[a39] = u";
    assert_eq!(verdicts(&search(&text)), "reached 1/1");
}

#[test]
fn the_words_stay_free_as_names() {
    let text = "global sync, label: int = 0
        automaton a { label sync, label  initial location label  transition label { sync sync  sync := label + 1 } }
        property small: sync = 0";
    assert_eq!(verdicts(&search(&network(text).to_rha())), "violated 1/1");
}

#[test]
fn what_a_label_cannot_do_is_refused() {
    for (text, cause) in [
        (party("a", "transition s { sync og }"), "`a` has no label `og`"),
        (party("a", "label go"), "already a label"),
        (mover("a", "sync go"), "at most one"),
        (mover("a", "send c") + "channel c", "at most one"),
        (party("a", "transition s with j { sync go }"), "no other movers"),
        (party("a", "") + "transition free { sync go }", "only a transition of an automaton"),
        (mover("p(i)", "x[1] := 0") + "global x[i]: int", "the cells of others"),
        (mover("p(i)", "forall j: x[j] := 0") + "global x[i]: int", "the cells of others"),
    ] {
        let error = Network::parse(&text).expect_err(&text);
        assert!(error.message().contains(cause) && error.place().is_some(), "{error}");
    }
}

#[test]
fn an_edge_that_is_never_picked_is_a_dead_part() {
    let text = "global x: int = 0
        automaton a { label go  initial location s  location bad
            transition plain: s { sync go }
            transition rare: s { sync go; when x < 0 }
            transition fail: s -> bad { sync go; when x < -1 } }
        automaton b { label go  initial location s  transition s { sync go; x := x + 1 } }
        property safe: q[a] != bad";
    assert_eq!(warnings(text), ["transition `rare` is never taken"]);
    assert_eq!(warnings(&text.replace("x < 0", "x > 2")), [""; 0]);
}

#[test]
fn runs_and_drawings_show_the_edges() {
    let folder = Folder::new();
    let forks = party("p(i)", "transition s -> t { sync go }  transition right: s -> u { sync go }");
    folder.write("m.rha", &(forks + &mover("a", "") + "property left: forall i: q[i] != u"));
    let found = folder.throng("search m.rha --save-run run.json");
    assert!(found.out.contains("go [process 1: right; a: s -> t]"), "{}", found.out);
    assert_eq!(folder.throng("replay m.rha run.json").exit, 0);

    folder.write("other.json", &folder.read("run.json").replace("1: right", "1: s -> t"));
    let replayed = folder.throng("replay m.rha other.json");
    assert!(replayed.out.contains("other edges"), "{}{}", replayed.out, replayed.err);
    assert_eq!(folder.throng("export m.rha --format dot").out.matches("sync go").count(), 3);
}

#[test]
fn mutate_edits_the_guard_of_one_party() {
    let model = mover("a", "x := x + 1") + &party("b", "transition s { sync go; when x < 0 }");
    let network = network(&(model + "global x: int = 0  property zero: x = 0"));
    let mutants = mutate(&network, &MutateOptions::default(), &Budget::default()).unwrap();
    let dropped = mutants.variants.iter().find(|variant| variant.change == "s: drop `x < 0`").unwrap();
    assert!(!matches!(dropped.fate, Fate::Survives | Fate::Unknown { .. }));
}
