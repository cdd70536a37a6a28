//! What is done differently for large models, each beside a case in which it must not apply.

use throng::{Budget, ProveEngine, ProveOptions, Verdict};

use crate::certificates::audit;
use crate::library::{check, network, report};

/// A lock for 40 processes, with this guard on entering.
fn lock_of_forty(guard: &str) -> String {
    format!(
        "assume N = 40
         global owner: index = none
         automaton p(i) {{
             var x: clock = 0
             initial location idle
             location busy
             transition idle -> busy {{ when x[i] >= 1 and ({guard}); owner := i }}
             transition busy -> idle {{ owner := none }}
         }}
         property mutex: forall i, j: q[i] = busy and q[j] = busy implies i = j"
    )
}

#[test]
fn a_large_fixed_size_gets_its_own_verdict_whatever_holds_of_small_ones() {
    let options = ProveOptions { engine: ProveEngine::Symbolic, sanity: throng::Sanity::Off, ..Default::default() };
    for (guard, verdict) in [
        ("owner = none", Verdict::Proved),
        ("owner = none or N < 40", Verdict::Proved),
        ("true", Verdict::Violated),
        ("owner = none or N >= 40", Verdict::Violated),
    ] {
        let network = network(&lock_of_forty(guard));
        let outcome = throng::prove(&network, &options, &Budget::default()).unwrap();
        assert_eq!(outcome.summary(), verdict, "{guard}: {}", report(&outcome));
        match outcome.properties[0].finding.trace() {
            Some(trace) => assert_eq!(trace.n, 40),
            None => drop(audit(&network, &outcome)),
        }
    }
}

#[test]
fn a_script_leaves_out_the_invariants_of_other_locations_unless_it_needs_them() {
    let stages: String = (1..=33).map(|k| format!("location s{k} {{ invariant level <= 3 }}\n")).collect();
    let text = format!(
        "global level, copy: int = 0
         automaton p {{
             initial location s0 {{ invariant level <= 3 }}
             {stages}
             transition named: s0 -> s1 {{ copy := level }}
         }}
         transition anywhere {{ copy := level }}
         property low: copy <= 3"
    );
    let certificate = audit(&network(&text), &check(&text));
    let invariants = certificate.obligations.iter().map(|file| file.text.matches(": level <= 3").count());
    assert_eq!(invariants.collect::<Vec<_>>(), [1, 2 + 2, 34]);
}
