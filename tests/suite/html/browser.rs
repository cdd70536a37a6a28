//! The pages in Chromium. One launch serves all the checks, which are in `checks.js`.

use std::process::Command;

use serde_json::json;

use super::{HOSTILE, hostile_batch, page};
use crate::process::Folder;

/// One run of 24 steps with 8 processes: long names, short stays, three pointers to one process, and a wide automaton.
const RELAY: &str = "
    assume N = 8
    global the_first_long_pointer: index = none
    global the_second_long_pointer: index = none
    global the_third_long_pointer: index = none
    automaton runner(i) {
        var predecessor: index = none
        initial location idle
        location holding_the_baton_tightly
        location running
        location done
        transition take: idle -> holding_the_baton_tightly {
            when forall j: j < i implies q[j] = done
            predecessor[i] := the_first_long_pointer
            the_first_long_pointer := i; the_second_long_pointer := i; the_third_long_pointer := i
        }
        transition run: holding_the_baton_tightly -> running {}
        transition finish: running, done -> done { when q[i] = running }
        transition stumble_on_the_first_stone: running { when false }
        transition stumble_on_the_second_stone: running { when false }
        transition stumble_on_the_third_stone: running { when false }
    }
    property somebody_is_always_still_on_the_way: exists i: q[i] != done";

/// The lines that `checks.js` reports. `None` where there is no Chromium, except in CI.
fn run_checks(inputs: serde_json::Value) -> Option<String> {
    let folder = Folder::new();
    // No `<` may end the script early.
    let inputs = inputs.to_string().replace('<', "\\u003c");
    let host = format!("<!DOCTYPE html><body><script>const inputs = {inputs};{}</script>", include_str!("checks.js"));
    let file = folder.write("host.html", &host);
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let launched = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"])
        .args(["--disable-component-update", "--disable-sync", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .args([format!("--user-data-dir={}", folder.path("profile")), format!("file://{file}")])
        .output();
    if launched.is_err() && std::env::var_os("CI").is_none() {
        eprintln!("skipped: chromium is not on PATH");
        return None;
    }
    let dom = String::from_utf8(launched.expect("CI needs chromium on PATH").stdout).unwrap();
    let (_, report) = dom.split_once("<body><pre>").expect("the checks ran");
    Some(report.split_once("</pre>").unwrap().0.to_owned())
}

#[test]
fn pages_hold_up_in_a_browser() {
    let folder = Folder::new();
    let pages = json!({
        "relay": page(&["prove", "--engine", "zones", &folder.write("relay.rha", RELAY)]),
        "sats": page(&["search", "case-studies/sats-no-guard.rha", "--property", "C"]),
        "grammar": page(&["search", "case-studies/grammars/token-ring.gram", "--property", "3"]),
        "batch": hostile_batch(&folder),
    });
    if let Some(report) = run_checks(json!({ "pages": pages, "hostile": HOSTILE })) {
        assert!(report.lines().all(|line| line.starts_with("ok: ")), "{report}");
    }
}
