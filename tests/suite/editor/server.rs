//! `throng lsp` over its pipes.

use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::{Value, json};

use super::LOCK;
use super::client::{Client, position, range};
use crate::process::Folder;

const URI: &str = "untitled:Untitled-1";
const ERROR: u8 = 1;
const HINT: u8 = 4;

#[test]
fn a_verdict_is_only_ever_shown_for_its_own_text() {
    let mut client = Client::start();
    client.open(URI, LOCK);
    let proved = client.diagnostics_with(URI, 1, "mutex: proved for every N");
    assert_eq!(proved[0]["range"], range(7, 9..70));
    assert_eq!(proved[0]["severity"], HINT);

    // The guard is true in the even versions, right in the odd ones, and misspelt in the last.
    let mut guard = "owner = none";
    for version in 2..=12 {
        let new = if version % 2 == 0 { "true" } else { "owner = none" };
        client.edit(URI, version, &range(4, 35..35 + guard.len()), new);
        guard = new;
    }
    let violated = client.diagnostics_with(URI, 12, "mutex: violated in 2 steps, with N = 2: process ");
    assert_eq!(violated[0]["severity"], ERROR);
    let hints = client.ask("inlayHint", URI, json!({ "range": range(7, 0..70) }));
    assert_eq!(
        hints,
        json!([{ "position": position(7, 70), "label": "violated in 2 steps, with N = 2", "paddingLeft": true }])
    );
    let hover = client.ask("hover", URI, json!({ "position": position(7, 10) }));
    assert!(hover["contents"]["value"].as_str().unwrap().contains("`mutex` is violated by this run"), "{hover}");

    client.edit(URI, 13, &range(4, 35..39), "ture");
    assert_eq!(client.ask("inlayHint", URI, json!({ "range": range(7, 0..70) })), json!([]));
    assert_eq!(client.diagnostics_with(URI, 13, "unknown name `ture`\nhelp: did you mean `true`?").len(), 1);

    let versions = client.published.iter().map(|it| it["version"].as_i64().unwrap()).collect_vec();
    assert!(versions.is_sorted() && versions.contains(&2), "{versions:?}");
    for (published, version) in client.published.iter().zip(versions) {
        let wrong = if version % 2 == 0 || version == 13 { "proved" } else { "violated" };
        assert!(!published.to_string().contains(wrong), "{published}");
    }
}

/// Lemmas may be found after the verdicts are shown, so this asks until they are.
fn offered_action(client: &mut Client) -> Value {
    let started = Instant::now();
    loop {
        let asked = json!({ "range": range(0, 0..0), "context": { "diagnostics": [] } });
        if let Some(action) = client.ask("codeAction", URI, asked).get(0) {
            return action.clone();
        }
        assert!(started.elapsed() < Duration::from_secs(120), "no action is offered");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn check_proves_the_file_with_the_inserted_lemmas() {
    let ends_in_a_comment = format!("{LOCK}// end").replace('\n', "\r\n");
    // A full search proves this one first, and that leaves no lemmas.
    let of_one_size = format!("assume N = 2\n{LOCK}");
    for text in [ends_in_a_comment, of_one_size] {
        let mut client = Client::start();
        client.open(URI, &text);
        client.diagnostics_with(URI, 1, "proved");
        let action = offered_action(&mut client);
        let change = &action["edit"]["documentChanges"][0];
        assert_eq!(change["textDocument"]["version"], 1);
        assert_eq!(
            change["edits"][0]["range"],
            range(8, text.trim_end().lines().last().map(|it| it.len()..it.len()).unwrap())
        );
        let added = change["edits"][0]["newText"].as_str().unwrap();
        assert_eq!(added.contains("\r\n"), text.contains("\r\n"));

        let folder = Folder::new();
        folder.write("before.rha", &text);
        folder.write("after.rha", &format!("{}{added}", text.trim_end()));
        assert_eq!(folder.throng("check before.rha --sanity off").exit, 3);
        assert_eq!(folder.throng("check after.rha --sanity off").exit, 0);
    }
}

#[test]
fn positions_count_utf16_units_whatever_the_line_endings() {
    let mut client = Client::start();
    client.open(URI, "\u{feff}/* 😀 */ global 𝑥: int = one\r\nglobal y: int\rproperty p: /* é😀 */ 𝑥 > two\n");
    let errors = client.diagnostics_with(URI, 1, "`one`");
    assert_eq!(errors.iter().map(|error| &error["range"]).collect_vec(), [&range(0, 27..30), &range(2, 27..30)]);
    let found = client.ask("definition", URI, json!({ "position": position(2, 22) }));
    assert_eq!(found, json!([{ "uri": URI, "range": range(0, 17..19) }]));
    assert_eq!(client.ask("hover", URI, json!({ "position": position(0, 17) }))["range"], range(0, 17..19));
    assert_eq!(client.ask("hover", URI, json!({ "position": position(70, 70) })), Value::Null);

    // An end past the line stops before its line ending.
    client.edit(URI, 2, &range(0, 27..99), "y");
    let errors = client.diagnostics_with(URI, 2, "`two`");
    assert_eq!(errors.iter().map(|error| &error["range"]).collect_vec(), [&range(2, 27..30)]);
}

#[test]
fn several_files_are_kept_apart_and_other_formats_are_read() {
    const CUBICLE: &str = "var X : bool\ninit () { X = False }\nunsafe () { X = True }\n\
                           transition t ()\nrequires { X = False }\n{ X := True }\n";
    const SPACEEX: &str = r#"<sspaceex version="0.2"><component id="c">
        <param name="x" type="real" local="false" dynamics="any"/>
        <location id="1" name="l"><flow>x' == 1</flow></location></component></sspaceex>"#;
    let folder = Folder::new();
    folder.write("a b/é.cfg", "system = c\ninitially = \"x == 0\"\nforbidden = \"x < 0\"\n");
    let spaceex = format!("file://{}/%C3%A9.xml", folder.path("a%20b"));

    let mut client = Client::start();
    client.open("file:///unsaved/m.CUB", CUBICLE);
    client.open("file:///unsaved/bad.cub", "var X : bool\nunsafe (");
    client.open("file:///unsaved/lemmas.rha", "lemma l: g = 0");
    client.open(&spaceex, SPACEEX);
    assert_eq!(
        client.diagnostics_with("file:///unsaved/m.CUB", 1, "violated in 1 step")[0]["range"]["start"]["line"],
        2
    );
    assert_eq!(client.diagnostics_with("file:///unsaved/bad.cub", 1, "expected")[0]["range"]["start"]["line"], 1);
    client.diagnostics_with("file:///unsaved/lemmas.rha", 1, "only its syntax is checked");
    client.diagnostics_with(&spaceex, 1, "proved");

    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": "file:///unsaved/bad.cub" } }));
    assert_eq!(client.ask("hover", "file:///unsaved/bad.cub", json!({ "position": position(0, 0) })), Value::Null);
    let last = client.published.iter().rfind(|it| it["uri"] == "file:///unsaved/bad.cub").unwrap();
    assert_eq!(last["diagnostics"], json!([]));
}

#[test]
fn a_hard_property_holds_up_neither_the_others_nor_the_next_edit() {
    const ENDLESS: &str = "global x: int = 0\ntransition up { x := x + 1 }\n\
                           property easy: x >= 0\nproperty far: x != 1000000000\n";
    let mut client = Client::start();
    client.open(URI, ENDLESS);
    let messages = client.diagnostics_with(URI, 1, "easy: proved");
    assert!(
        ["far: checking...", "far: unknown: "]
            .iter()
            .any(|start| messages[1]["message"].as_str().unwrap().starts_with(start))
    );
    client.edit(URI, 2, &Value::Null, "global x: int = y");
    client.diagnostics_with(URI, 2, "unknown name `y`");
}

#[test]
fn it_keeps_to_the_protocol_until_the_end() {
    let mut client = Client::start();
    assert_eq!(client.request("textDocument/rename", json!({})).unwrap_err().code, -32601);
    assert_eq!(client.request("textDocument/hover", json!({ "position": 3 })).unwrap_err().code, -32602);
    client.edit("file:///never/opened.rha", 2, &range(0, 0..0), "x");
    client.open(URI, LOCK);
    assert_eq!(client.request("shutdown", Value::Null).unwrap(), Value::Null);
    assert_eq!(client.request("textDocument/hover", json!({})).unwrap_err().code, -32600);
    assert_eq!(client.exit(), Some(0));
    assert_eq!(Client::start().exit(), Some(1));
}
