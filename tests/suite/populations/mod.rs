//! Counts, neighbours and induction over the ids. Each rule is shown beside a near miss.

mod formulas;
mod random;

use std::time::Duration;

use itertools::Itertools;
use throng::{Budget, CheckEngine, Network, ProveOptions, Verdict};

use crate::certificates::{audit, cvc5};
use crate::library::{case_study, check, check_with, network, prove, verdicts, without_lemmas};
use crate::process::{Folder, throng};

/// Any state of it is initial, so what `check` proves is true of all sets.
const SETS: &str =
    "param K: nat  global a[i]: bool  global b[i]: bool  global c[i]: bool  global v[i]: int  global g: index";

/// `valid` is proved, with a certificate that cvc5 confirms, and `near_miss` is not.
#[track_caller]
fn rule(valid: &str, near_miss: &str) {
    let text = format!("{SETS}  property p: {valid}");
    let outcome = check(&text);
    assert_eq!(verdicts(&outcome), "proved", "{valid}");
    audit(&network(&text), &outcome);
    // Small instances refute most near misses before the rule is tried, so this one fails only on larger ones.
    let outcome = check(&format!("{SETS}  property p: N >= 4 implies ({near_miss})"));
    assert_ne!(outcome.summary(), Verdict::Proved, "{near_miss}");
}

#[test]
fn a_count_lies_between_the_named_processes_and_the_size() {
    rule("count(j: a[j]) <= N", "count(j: a[j]) < N");
    rule("forall i: a[i] implies count(j: a[j]) + K > K", "forall i: a[i] implies count(j: a[j]) + K > K + 1");
    rule("forall i: not a[i] implies count(j: a[j]) < N", "not a[g] implies count(j: a[j]) < N");
    rule(
        "forall i, k: i != k and a[i] and a[k] implies count(j: a[j]) + K >= K + 2",
        "forall i, k: a[i] and a[k] implies count(j: a[j]) + K >= K + 2",
    );
}

#[test]
fn a_positive_count_has_a_member() {
    rule("count(j: a[j]) > K implies exists j: a[j]", "count(j: a[j]) >= K implies exists j: a[j]");
    rule("(forall j: a[j]) implies count(j: a[j]) = N", "(exists j: a[j]) implies count(j: a[j]) = N");
}

#[test]
fn a_subset_is_no_larger() {
    let sizes = "count(j: a[j]) <= count(j: b[j])";
    rule(
        &format!("(forall j: a[j] implies b[j]) implies {sizes}"),
        &format!("(forall j: b[j] implies a[j]) implies {sizes}"),
    );
    rule("count(j: v[j] > 3) <= count(j: v[j] > 2)", "count(j: v[j] > 2) <= count(j: v[j] > 3)");
}

#[test]
fn two_majorities_meet_and_two_halves_need_not() {
    let meet = |relation| {
        format!("2 * count(j: a[j]) {relation} N and 2 * count(j: b[j]) {relation} N implies exists j: a[j] and b[j]")
    };
    rule(&meet(">"), &meet(">="));
    let correct = |resilience| {
        format!(
            "{resilience} and count(j: c[j]) <= K and count(j: a[j]) >= N - K and count(j: b[j]) >= N - K
             implies exists j: a[j] and b[j] and not c[j]"
        )
    };
    rule(&correct("N > 3 * K"), &correct("N >= 3 * K"));
}

#[test]
fn counts_split_over_cases_and_may_hold_quantifiers_and_counts() {
    rule(
        "count(j: a[j] or b[j]) = count(j: a[j]) + count(j: b[j]) - count(j: a[j] and b[j])",
        "count(j: a[j] or b[j]) = count(j: a[j]) + count(j: b[j])",
    );
    rule("count(j: forall k: v[k] < v[j]) + K = K", "count(j: forall k: v[k] <= v[j]) + K = K");
    rule(
        "(forall j: a[j] implies exists k: v[k] < v[j] and b[j]) implies count(j: a[j]) <= count(j: b[j])",
        "(forall j: a[j] implies exists k: v[k] < v[j] and b[k]) implies count(j: a[j]) <= count(j: b[j])",
    );
    rule("count(j: count(k: v[k] = v[j]) > N) + K = K", "count(j: count(k: v[k] = v[j]) >= N) + K = K");
}

#[test]
fn a_set_of_ids_has_a_least_and_a_greatest() {
    let all_pairs = |neighbours| {
        format!("(forall i: {neighbours} implies v[i] < v[i + 1]) implies forall i, j: i < j implies v[i] < v[j]")
    };
    rule(&all_pairs("i < N"), &all_pairs("i < N - 1"));
    rule(
        "a[1] and (forall i: a[i] implies a[succ(i)]) implies forall i: a[i]",
        "a[2] and (forall i: a[i] and i < N implies a[succ(i)]) implies forall i: a[i]",
    );
}

#[test]
fn the_functions_on_the_ring_agree_with_each_other() {
    rule(
        "forall i: pred(succ(i)) = i and distance(i, succ(i)) <= 1",
        "forall i: distance(i, succ(i)) = 1 and succ(i) > i",
    );
    rule(
        "forall i, j: i != j implies distance(i, j) + distance(j, i) = N",
        "forall i, j: distance(i, j) + distance(j, i) = N",
    );
    let own = "predicate succ(i) = i  property p: forall i: succ(i) = i";
    assert_eq!(verdicts(&check(own)), "proved");
}

#[test]
fn a_neighbour_may_be_spelt_in_any_way() {
    let spellings = [
        "not on[succ(i)]",
        "forall j: j = succ(i) implies not on[j]",
        "forall j: pred(j) = i and j = succ(i) implies not on[j]",
        "forall j: j = i + 1 or i = N and j = 1 implies not on[j]",
        "forall j: adjacent(i, j) implies not on[j]",
        "not exists j: (j - 1 = i or j = 1 and i = N) and on[j]",
    ];
    for spelling in spellings {
        let ring = |other_side: &str| {
            format!(
                "assume N >= 2
                 automaton p(i) {{
                     var on: bool = false
                     initial location s
                     transition s {{ when {spelling}; when {other_side}; on[i] := true }}
                     transition s {{ on[i] := false }}
                 }}
                 property apart: forall i: not (on[i] and on[succ(i)])"
            )
        };
        assert_eq!(verdicts(&check(&ring("forall j: adjacent(j, i) implies not on[j]"))), "proved", "{spelling}");
        assert_eq!(
            check(&ring("forall j: j = i - 1 implies not on[j]")).summary(),
            Verdict::NotInductive,
            "{spelling}"
        );
    }
}

#[test]
fn what_nothing_writes_keeps_its_initial_condition() {
    let text = |update: &str| {
        format!(
            "global m[k, j]: bool
             automaton p(i) {{ initial location s  transition s with k {{ when exists l: forall j: m[l, j]; {update} }} }}
             initially forall a, b: exists j: m[a, j] and m[b, j]
             property same: forall x, y: exists j: m[y, j] and m[x, j]"
        )
    };
    assert_eq!(verdicts(&check(&text(""))), "proved");
    assert_eq!(prove(&text("m[i, k] := false")).summary(), Verdict::Violated);
}

#[test]
fn a_step_that_writes_every_cell_changes_a_count_by_a_relation_between_sets() {
    let text = |value: &str| {
        format!(
            "param K: nat  global a[i]: bool  global b[i]: bool
             initially count(j: a[j]) <= K
             transition thin() {{ forall j: a[j] := {value} }}
             property few: count(j: a[j]) <= K"
        )
    };
    assert_eq!(verdicts(&check(&text("a[j] and b[j]"))), "proved");
    assert_eq!(check(&text("a[j] or b[j]")).summary(), Verdict::NotInductive);
}

#[test]
fn the_cutoff_does_not_apply_to_a_count() {
    let text =
        "automaton p(i) { initial location s  location t  transition s -> t }  property few: count(i: q[i] = t) <= 20";
    for engine in [CheckEngine::Auto, CheckEngine::Mbqi] {
        assert_eq!(check_with(engine, text).summary(), Verdict::Unknown);
    }
    assert_eq!(verdicts(&check_with(CheckEngine::Mbqi, &case_study("semaphore"))), "proved, proved, proved");
}

#[test]
fn a_count_may_set_a_rate_and_a_variable() {
    let text = |bound: &str| {
        format!(
            "global T: real = 0  global t: clock = 0  global seen: int = 0
             flow T' = count(j: q[j] = on)
             automaton p(i) {{
                 initial location off
                 location on
                 transition off -> on {{ seen := count(j: q[j] = on) }}
             }}
             assume N <= 3
             property slow: T <= {bound} * t
             property others: seen < N"
        )
    };
    assert_eq!(verdicts(&check(&text("3"))), "proved, proved");
    assert_eq!(prove(&text("2")).verdict("slow"), Some(Verdict::Violated));
}

#[test]
fn a_count_that_time_changes_is_refused_where_it_would_have_to_be_watched() {
    let text = |place: &str| {
        format!("param K: nat  global y: real  automaton p(i) {{ var x: clock  initial location s }}  {place}")
    };
    for place in ["constraint count(j: x[j] > 1) <= K", "stop count(j: x[j] > 1) > K", "flow y' = count(j: x[j] > 1)"] {
        assert!(Network::parse(&text(place)).is_err(), "{place}");
    }
    for place in ["count(j: x[j] > 1) <= 7", "count(j: x[j] > 1) > -1", "count(j: x[1] > 1) <= 2"] {
        assert!(Network::parse(&text(&format!("constraint {place}"))).is_ok(), "{place}");
    }
}

const READERS: &str = "global readers: int = 0  global writing: bool = false
    automaton p(i) {
        initial location idle
        location read
        location write
        transition idle -> read { when not writing; readers := readers + 1 }
        transition read -> idle { readers := readers - 1 }
        transition idle -> write { when readers = 0 and not writing; writing := true }
        transition write -> idle { writing := false }
    }
    property alone: forall i, j: not (q[i] = write and q[j] = read)";

const SEATS: &str = "param K: posnat  global free: int = 2 * K + 1
    automaton p(i) {
        initial location idle
        location small
        location big
        transition idle -> small { when free >= 1; free := free - 1 }
        transition idle -> big { when free >= 2; free := free - 2 }
        transition small -> idle { free := free + 1 }
        transition big -> idle { free := free + 2 }
    }
    property few: count(i: q[i] = big) <= K";

const COMMIT: &str = "global yes: int = 0
    automaton p(i) {
        initial location working
        location prepared
        location committed
        location aborted
        transition working -> prepared { when q[manager] = asking; yes := yes + 1 }
        transition working -> aborted
        transition prepared -> committed { when q[manager] = commit }
        transition prepared -> aborted { when q[manager] = abort }
    }
    automaton manager {
        initial location asking
        location commit
        location abort
        transition asking -> commit { when yes = N }
        transition asking -> abort
    }
    property agreed: forall i, j: not (q[i] = committed and q[j] = aborted)";

const ROBOTS: &str = "automaton robot(i) {
        var x: int
        initial location s
        transition s { when forall j: j = i + 1 implies x[j] - x[i] >= 2; x[i] := x[i] + 1 }
    }
    initially forall i: i < N implies x[i] < x[i + 1]
    property ordered: forall i, j: i < j implies x[i] < x[j]";

/// Its counter counts only as long as a process at work has the barrier's sense.
const BARRIER: &str = "global arrived: int = 0  global sense: bool = false
    automaton p(i) {
        var mine: bool = false
        var round: int = 0
        initial location work
        location wait
        transition work -> wait { when arrived < N - 1; arrived := arrived + 1; mine[i] := not mine[i] }
        transition last: work -> wait { when arrived = N - 1; arrived := 0; mine[i] := not mine[i]; sense := not sense }
        transition wait -> work { when mine[i] = sense; round[i] := round[i] + 1 }
    }
    property close: forall i, j: round[i] <= round[j] + 1";

const CHOSEN_VALUE: &str = "enum Value { undecided, yes, no }
    automaton node(i) {
        var vote: Value = undecided
        var decision: Value = undecided
        initial location up
        transition cast: up { choose v: Value; when vote = undecided; vote := v }
        transition decide: up { choose v: Value; when 2 * count(j: vote[j] = v) > N; decision := v }
    }
    property agreed: forall i, j: not (decision[i] = yes and decision[j] = no)";

#[test]
fn prove_finds_lemmas_that_count_and_the_bug_beside_them() {
    let variants = [
        (READERS, "when readers = 0 and", "when readers <= 1 and"),
        (SEATS, "when free >= 2", "when free >= 1"),
        (COMMIT, "yes = N", "yes >= N - 1"),
        (ROBOTS, ">= 2", ">= 1"),
        (BARRIER, "when arrived = N - 1", "when arrived >= N - 2"),
        (CHOSEN_VALUE, "> N", ">= N"),
    ];
    for (text, right, wrong) in variants {
        let outcome = prove(text);
        assert_eq!(verdicts(&outcome), "proved", "{text}");
        audit(&network(text), &outcome);
        assert_eq!(prove(&text.replace(right, wrong)).summary(), Verdict::Violated, "{wrong}");
    }
}

#[test]
fn a_certificate_names_its_axioms_and_needs_them() {
    let network = network(&without_lemmas(&case_study("semaphore")));
    let budget = Budget::default().with_timeout(Duration::from_secs(60));
    let certificate = audit(&network, &throng::prove(&network, &ProveOptions::default(), &budget).unwrap());
    let script = &certificate.obligations[1].text;
    let parts = script.split("\n\n").collect_vec();
    let without_axioms = parts.iter().filter(|part| !part.starts_with("; AXIOMS about counts")).join("\n\n");
    assert!(without_axioms.len() < script.len());
    if let Some(answers) = cvc5(&without_axioms, &["--finite-model-find"]) {
        assert_eq!(answers, ["sat"]);
    }
}

/// With N fixed, and each count defined as the sum that it is, no state breaks an axiom about sums or partitions.
#[test]
fn the_axioms_of_a_certificate_are_true_of_real_counts() {
    const SIZE: usize = 4;
    let text = case_study("broadcast");
    let mut checked = 0;
    for file in audit(&network(&text), &check(&text)).obligations {
        let (stated, axioms): (Vec<&str>, Vec<&str>) =
            file.text.split("\n\n").partition(|it| !it.starts_with("; AXIOMS"));
        let defined = |line: &str| match line.split_once(" () Int) ; counts the processes with ") {
            Some((head, body)) => {
                let ones = (1..=SIZE).map(|id| format!("(ite ({body} {id}) 1 0)")).join(" ");
                format!("{} () Int (+ {ones}))", head.replace("declare-fun", "define-fun"))
            }
            None => line.to_owned(),
        };
        // A command goes on in indented lines.
        let commands = stated.join("\n").replace("\n ", " ");
        let is_declaration = |line: &&str| !line.starts_with("(assert") && !line.starts_with("(check-sat");
        let declarations = commands.lines().filter(is_declaration).map(defined).join("\n");
        for part in axioms.iter().filter(|part| !part.contains("has a member")) {
            let denied = part.replace("(assert", "(not");
            let script = format!("{declarations}\n(assert (= N {SIZE}))\n(assert (or false {denied}\n))\n(check-sat)");
            if let Some(answers) = cvc5(&script, &[]) {
                assert_eq!(answers, ["unsat"], "{script}");
            }
            checked += 1;
        }
    }
    assert!(checked >= 2);
}

#[test]
fn every_command_takes_a_model_that_counts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("semaphore.rha");
    std::fs::write(&path, format!("assume N >= 2\n{}", without_lemmas(&case_study("semaphore")))).unwrap();
    let commands: [(&[&str], &str); 5] = [
        (&["explore"], "count("),
        (&["synth", "--for", "K"], "exact"),
        (&["simulate", "--set", "N=5"], "N = 5"),
        (&["export", "--format", "horn"], "(check-sat)"),
        (&["prove", "--set", "N=30"], "proved for N = 30"),
    ];
    for (arguments, expected) in commands {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_throng"));
        let output =
            command.arg(arguments[0]).arg(&path).args(&arguments[1..]).write_stdin("show\nquit\n").output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(out.contains(expected) && !err.contains("internal"), "{arguments:?}: {out}{err}");
    }
}

#[test]
fn a_token_that_goes_to_the_successor_is_never_lost() {
    let ring = |next: &str| {
        format!(
            "global turn: index = 1
             automaton p(i) {{ initial location s  transition s {{ when turn = i; turn := {next} }} }}
             property moves: not deadlock"
        )
    };
    assert_eq!(verdicts(&check(&ring("succ(i)"))), "proved");
    assert_eq!(prove(&ring("i + 1")).summary(), Verdict::Violated);
}

#[test]
fn a_file_of_queries_may_define_a_built_in_name_unless_the_model_uses_it() {
    let folder = Folder::new();
    let queries = folder.write("own.rha", "predicate succ(i) = i  property p: forall i: succ(i) = i");
    let check_with_guard = |guard: &str| {
        let model = format!(
            "predicate my_succ(i) = i  automaton a(i) {{ initial location s  transition s {{ when {guard} = 1 }} }}"
        );
        throng(&["check", &folder.write("model.rha", &model), "--queries", &queries]).exit
    };
    assert_eq!(["my_succ(i)", "succ(i)"].map(check_with_guard), [0, 2]);
}
