//! `export --format tchecker`. With `TCHECKER` set, `random` has the peer judge exports too.

use throng::Budget;

use crate::library::network;

fn export(text: &str) -> String {
    network(text).to_tchecker(&Budget::for_jobs(1)).unwrap_or_else(|error| error.to_string())
}

#[test]
fn each_process_has_its_own_edges_and_clock_bounds() {
    let text = "assume N = 2  global a: int = 1  global b: int = 2  channel go
        automaton gate { initial location up  committed location down
            transition up -> down { receive go; a := b; b := a }  transition down -> up }
        automaton train(i) { var x: clock = 0  initial location far  location near { invariant x < 2.5 }
            transition far -> near { when x >= 1; send go; x := 0 } }
        property apart: not (q[1] = near and q[2] = near)
        reachable late: q[1] = near and x[1] > 2";
    insta::assert_snapshot!(export(text));
}

#[test]
fn what_tchecker_cannot_say_is_refused() {
    let cases = [
        ("automaton p(i) { initial location a }", "more than one size"),
        ("global b: bool", "starts with several values"),
        ("global x: clock = 1", "a clock with any but 0"),
        ("global x: clock = 0  stop x >= 1", "a stop that reads a clock"),
        (
            "global x: clock = 0  automaton a { initial location l  location m { flow x' = 0 } transition l -> m }",
            "stands still",
        ),
    ];
    for (text, words) in cases {
        assert!(export(text).contains(words), "{text}: {}", export(text));
    }
}
