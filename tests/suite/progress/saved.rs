//! Runs that go on for ever: saved, drawn, and judged by the interpreter after they have been tampered with.

use serde_json::{Value, json};

use crate::process::Folder;

const MODEL: &str = "global x, age: clock = 0
param limit: real = -1
automaton m {
    initial location start
    location round { invariant x <= 1 and (limit < 0 or age <= limit) }
    location out
    transition go: start -> round { x := 0 }
    transition turn: round { when x = 1; x := 0 }
    transition spin: round
    transition leave: round -> out
}
property leaves: q[m] = round leadsto q[m] = out
property soon: q[m] = round leadsto q[m] = out within 1
property always_leaves: q[m] = round --> q[m] = out
property returns: q[m] = out --> q[m] = round
property avoids: E[] q[m] != out
";

fn step(transition: &str, changes: Value) -> Value {
    json!({ "transition": format!("m: {transition}"), "movers": [], "changes": changes })
}

/// `go`, a delay of 1, and then `rest`.
fn replay(property: &str, rest: &[Value], ending: Value, options: &str) -> String {
    let start = [step("go", json!({ "q[m]": "round" })), json!({ "delay": "1", "changes": { "x": "1", "age": "1" } })];
    let steps = [&start, rest].concat();
    let trace = json!({
        "n": 1, "has_processes": false, "parameters": {}, "initial": { "q[m]": "start", "x": "0", "age": "0" },
        "length": steps.iter().filter(|step| step.get("transition").is_some()).count(), "steps": steps, "ending": ending,
    });
    let folder = Folder::new();
    folder.write("m.rha", MODEL);
    folder.write("run.json", &json!({ "version": 1, "runs": [{ "property": property, "trace": trace }] }).to_string());
    let ran = folder.throng(&format!("replay m.rha run.json {options}"));
    ran.out + &ran.err
}

#[test]
fn the_interpreter_accepts_only_what_breaks_the_claim() {
    let turn = [step("turn", json!({ "x": "0" }))];
    let spin = [step("spin", json!({}))];
    let leave = [step("leave", json!({ "q[m]": "out" }))];
    let looping = |since: usize, from: usize| json!({ "since": since, "tail": "loop", "from": from });
    let ending = |since: usize, tail: &str| json!({ "since": since, "tail": tail });
    for (property, rest, ending, options, expected) in [
        ("leaves", &turn[..], looping(1, 1), "", "replays"),
        ("leaves", &turn, looping(1, 1), "--set limit=1000000", "may stand in the way of a later round"),
        ("leaves", &turn, looping(1, 2), "", "its loop takes no time"),
        ("leaves", &turn, looping(0, 1), "", "its premise does not hold"),
        ("leaves", &turn, looping(2, 1), "", "no loop lies between"),
        ("leaves", &turn, looping(1, 99), "", "no loop lies between"),
        ("leaves", &turn, looping(99, 1), "", "after its end"),
        ("leaves", &turn, Value::Null, "", "has no `ending`"),
        ("leaves", &turn, ending(1, "overdue"), "", "goes on for ever"),
        ("leaves", &[], ending(1, "waits"), "", "it cannot go on for ever"),
        ("leaves", &leave, looping(1, 1), "", "answers the wait"),
        ("leaves", &spin, looping(1, 2), "", "its loop takes no time"),
        ("always_leaves", &spin, looping(1, 2), "", "replays"),
        ("always_leaves", &turn, looping(1, 2), "", "it cannot go on for ever"),
        ("always_leaves", &[], ending(1, "stuck"), "", "does not end in a deadlock"),
        ("returns", &leave, ending(3, "stuck"), "", "replays"),
        ("avoids", &spin, looping(0, 2), "", "replays"),
        ("avoids", &spin, looping(1, 2), "", "about the start of a run"),
        ("soon", &turn, ending(1, "overdue"), "", "before the bound has passed"),
    ] {
        let ruling = replay(property, rest, ending.clone(), options);
        assert!(ruling.contains(expected), "{property} {ending}: {ruling}");
        assert_eq!(ruling.contains("refused"), expected != "replays", "{property} {ending}: {ruling}");
    }
}

#[test]
fn a_loop_is_marked_saved_and_drawn() {
    let folder = Folder::new();
    folder.write("m.rha", MODEL);
    let found = folder.throng("search m.rha --property leaves --property soon --save-run run.json --html run.html");
    assert_eq!(found.exit, 1, "{}", found.err);
    for mark in ["-- the wait begins --", "-- the loop begins --", "-- the loop repeats for ever --"] {
        assert!(found.out.contains(mark), "{}", found.out);
    }
    let replayed = folder.throng("replay m.rha run.json");
    assert_eq!(replayed.out.matches(" replays.").count(), 2, "{}", replayed.out);
    let page = folder.read("run.html");
    assert!(page.contains("class=\"stretch loop\"") && page.contains("repeats for ever"), "{page}");
}
