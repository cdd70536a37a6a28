//! Differences, `div`, `mod` and the bit functions, and `let`.

use itertools::Itertools;
use throng::{Network, Verdict};

use crate::certificates::audit;
use crate::library::{check, network, prove, search, verdicts};

fn error(text: &str) -> String {
    Network::parse(text).expect_err("it should be refused").message().to_owned()
}

/// The operands are variables, so the solver proves the one property and the interpreter confirms the run to the other.
#[test]
fn the_solver_and_the_interpreter_compute_what_rust_does() {
    for (a, b) in [(7_i32, 2_i32), (-7, 2), (7, -3), (-7, -3), (6, 3), (5, 0), (-1, 12)] {
        let quotient = a.checked_div_euclid(b).unwrap_or(0);
        let values =
            [("div", quotient), ("mod", a - b * quotient), ("bitand", a & b), ("bitor", a | b), ("bitxor", a ^ b)];
        for second in ["b".to_owned(), b.to_string()] {
            let claim = values.iter().map(|(name, value)| format!("{name}(a, {second}) = {value}")).join(" and ");
            let text = format!(
                "global a: int = {a}  global b: int = {b}
                 property right: a = {a} and b = {b} and {claim}  reachable seen: {claim}"
            );
            assert_eq!(verdicts(&check(&text)), "proved, reached 1/0", "{text}");
        }
    }
}

#[test]
fn a_bound_on_a_difference_is_proved_and_one_that_is_tighter_by_one_is_broken() {
    let readers = "global sent: int = 0
        automaton reader(i) {
            var seen: int = 0
            initial location on
            transition read: on -> on { when seen[i] < sent; seen[i] := seen[i] + 1 }
        }
        transition send { when forall j: sent - seen[j] < 3; sent := sent + 1 }
        property close: forall i, j: seen[i] - seen[j] <= 3";
    let outcome = prove(readers);
    assert_eq!(verdicts(&outcome), "proved");
    audit(&network(readers), &outcome);
    assert_eq!(prove(&readers.replace("<= 3", "<= 2")).summary(), Verdict::Violated);
}

#[test]
fn a_remainder_is_reasoned_about_for_all_values() {
    let counter = "global c: int = 0  transition up { c := c + 4 }  property p: mod(c, 2) = 0 and bitand(c, 3) = 0";
    assert_eq!(verdicts(&check(counter)), "proved");
    assert_eq!(verdicts(&search(&counter.replace("+ 4", "+ 2"))), "violated 1/1");
    let ids = "automaton P(i) { initial location a  location b  transition a -> b { when mod(i, 2) = 1 } }
        property p: forall i: q[i] = b implies i != 2";
    assert_eq!(verdicts(&prove(ids)), "proved");
    assert_eq!(verdicts(&search(&ids.replace("!= 2", "!= 3"))), "violated 3/1");
}

#[test]
fn the_functions_take_two_integers_and_reserve_no_name() {
    assert!(error("global x: real  property p: div(x, 2) = 0").contains("expected an integer"));
    assert!(error("property p: mod(1) = 0").contains("takes two integers"));
    assert_eq!(verdicts(&check("global div: int = 1  predicate mod(a) = a + 1  property p: mod(div) = 2")), "proved");
}

/// Each `let` uses the one before three times, so as a tree the last has more than 3^40 nodes.
#[test]
fn a_let_is_shared_and_not_copied() {
    let lets = (1..=40).map(|k| format!("let m{k} = if m{0} < {k} then m{0} + 1 else m{0}", k - 1)).join("\n");
    let text = format!(
        "global a: int = 0  global r: int = 0  let m0 = a  {lets}
         transition step {{ r := m40 }}  property low: r < 40  property bounded: a = 0 and r <= 40"
    );
    assert_eq!(verdicts(&prove(&network(&text).to_rha())), "violated 1/1, proved");
    assert!(error("let a = b  let b = 1").contains("unknown name `b`"));
}
