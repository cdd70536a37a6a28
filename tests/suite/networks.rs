//! Networks of many automata and no processes: long runs, symmetries, and exclusive locations.

use std::time::Duration;

use itertools::Itertools;
use throng::{Budget, Outcome, ProveEngine, ProveOptions, Sanity, Verdict};

use crate::library::{check, network};

/// Zones would settle these small networks first. The limit only keeps a lost engine from hanging the suite.
fn prove(text: &str) -> Outcome {
    let options = ProveOptions { engine: ProveEngine::Symbolic, sanity: Sanity::Off, ..ProveOptions::default() };
    throng::prove(&network(text), &options, &Budget::default().with_timeout(Duration::from_secs(200))).unwrap()
}

/// Proves the last property, and has `check` confirm the printed lemmas.
fn assert_proved(text: &str) -> Outcome {
    let outcome = prove(text);
    assert_eq!(outcome.summary(), Verdict::Proved);
    assert_eq!(check(&format!("{text}\n{}", outcome.lemmas.join("\n"))).summary(), Verdict::Proved);
    outcome
}

fn length_of_run(text: &str) -> usize {
    prove(text).properties[0].finding.trace().expect("it is violated").length
}

/// Fischer's protocol around an automaton for the shared variable. Each process has its own time to write it.
fn fischer(deadlines: &[u32]) -> String {
    let processes = 1..=deadlines.len();
    let everywhere = (0..=deadlines.len()).map(|k| format!("k{k}")).join(", ");
    let mut text = String::from("automaton lock {\n initial location k0\n");
    for i in processes.clone() {
        text += &format!(
            "label free{i}, write{i}, own{i}, leave{i}
            location k{i}
            transition k0 -> k0 {{ sync free{i} }}
            transition {everywhere} -> k{i} {{ sync write{i} }}
            transition k{i} -> k{i} {{ sync own{i} }}
            transition k{i} -> k0 {{ sync leave{i} }}\n"
        );
    }
    text += "}\n";
    for (i, deadline) in processes.zip(deadlines) {
        text += &format!(
            "automaton p{i} {{
                label free{i}, write{i}, own{i}, leave{i}
                var x: clock = 0
                initial location idle
                location set {{ invariant x <= {deadline} }}
                location test
                location cs
                transition idle -> set {{ sync free{i}; x := 0 }}
                transition set -> test {{ sync write{i}; x := 0 }}
                transition test -> cs {{ sync own{i}; when x > 2 }}
                transition cs -> idle {{ sync leave{i} }}
            }}\n"
        );
    }
    text
}

fn mutex(processes: usize) -> String {
    let pairs = (1..=processes).tuple_combinations().map(|(i, j)| format!("not (q[p{i}] = cs and q[p{j}] = cs)"));
    format!("property mutex: {}", pairs.format(" and "))
}

#[test]
fn a_run_in_which_every_automaton_moves_is_found() {
    const PROCESSES: usize = 14;
    let all_inside = (1..=PROCESSES).map(|i| format!("q[p{i}] = cs")).join(" and ");
    let text = format!("{}property apart: not ({all_inside})", fischer(&[100; PROCESSES]));
    assert_eq!(length_of_run(&text), 3 * PROCESSES);
}

#[test]
fn the_lemmas_for_one_pair_of_copies_serve_for_all() {
    let outcome = assert_proved(&(fischer(&[2; 4]) + &mutex(4)));
    let mentions = |i: usize| outcome.lemmas.join("\n").matches(&format!("p{i}")).count();
    assert!(mentions(1) > 0);
    assert!((1..=4).map(mentions).all_equal(), "{:#?}", outcome.lemmas);
}

#[test]
fn a_copy_with_another_deadline_is_no_copy() {
    assert!(length_of_run(&(fischer(&[2, 2, 2, 3]) + &mutex(4))) >= 6);
    assert_proved(&(fischer(&[2, 2, 2, 1]) + &mutex(4)));
}

#[test]
fn a_property_that_lists_every_bad_state_gets_the_lemmas_of_a_short_one() {
    let states = (0..=3).cartesian_product(["idle", "set", "test", "cs"]);
    let listed = states.map(|(k, third)| format!("q[lock] = k{k} and q[p1] = cs and q[p2] = cs and q[p3] = {third}"));
    let long = assert_proved(&format!("{}property mutex: not ({})", fischer(&[2; 3]), listed.format(" or ")));
    assert_eq!(long.lemmas, assert_proved(&(fischer(&[2; 3]) + &mutex(2))).lemmas);
}

/// Two carts that have to change up a gear to arrive by the deadline, and a bell that each rings on the way.
fn carts(deadline: u32) -> String {
    let cart = |i: usize| {
        format!(
            "automaton cart{i} {{
                label ring{i}
                var x: real = 0
                initial location slow {{ flow x' = 1 }}
                location fast {{ flow x' = 5; invariant x <= 30 }}
                location done
                transition slow -> fast {{ when x >= 1 }}
                transition fast -> slow {{ when x = 30 }}
                transition slow -> done {{ sync ring{i}; when x = 31 }}
            }}\n"
        )
    };
    format!(
        "global t: clock = 0
        {}{}
        automaton bell {{
            label ring1, ring2
            initial location on
            transition on {{ sync ring1 }}
            transition on {{ sync ring2 }}
        }}
        property late: q[cart1] = done and q[cart2] = done implies t > {deadline}",
        cart(1),
        cart(2)
    )
}

#[test]
fn a_plan_that_has_no_timing_gives_way_to_one_that_has() {
    // The quickest way takes 1 + 29/5 + 1.
    assert_eq!(length_of_run(&carts(8)), 6);
    assert_proved(&carts(7));
}

/// Clients that take turns at a server. With `is_hasty`, the server can also start again while it is in use.
fn clients(count: usize, is_hasty: bool) -> String {
    let mut text = String::new();
    let mut server = String::from("automaton server { initial location free; location busy\n");
    for i in 1..=count {
        text += &format!(
            "automaton c{i} {{
                label take{i}, give{i}
                var x: clock = 0
                initial location away
                location served
                transition away -> served {{ sync take{i}; when x >= {i}; x := 0 }}
                transition served -> away {{ sync give{i} }}
            }}\n"
        );
        server += &format!("label take{i}, give{i}\n transition free -> busy {{ sync take{i} }}\n");
        server += &format!("transition busy -> free {{ sync give{i} }}\n");
    }
    if is_hasty {
        server += "transition busy -> free\n";
    }
    format!("{text}{server}}}\nproperty alone: not (q[c1] = served and q[c{count}] = served)")
}

#[test]
fn at_most_one_of_many_takes_a_lemma_for_each_and_not_for_each_pair() {
    assert!(assert_proved(&clients(12, false)).lemmas.len() <= 13);
    assert!(length_of_run(&clients(12, true)) >= 3);
}
