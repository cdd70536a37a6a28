//! Input as people have it: encodings, standard input, control characters, entities and numbers.

use itertools::Itertools;
use serde_json::json;
use throng::{Changes, InputError, Network, Source};

use crate::process::{Folder, Ran};

const LOCK: &str = include_str!("../fixtures/lock.rha");

/// An UPPAAL file whose one query is proved.
fn uppaal(prolog: &str, comment: &str) -> String {
    format!(
        "{prolog}<nta><declaration>int n = 1; // {comment}</declaration>
         <template><name>P</name><location id='a'><name>a</name></location><init ref='a'/></template>
         <system>system P;</system><queries><query><formula>A[] n == 1</formula></query></queries></nta>"
    )
}

#[test]
fn utf16_reads_as_utf8_does() {
    let folder = Folder::new();
    let files = [
        ("check", "m.rha", format!("{LOCK}property café: owner = none")),
        ("check", "m.xml", uppaal("<?xml version='1.0' encoding='UTF-16'?>", "café")),
        ("batch", "b.toml", "[[job]]\nname = 'café'\nmodel = 'm.rha'".to_owned()),
    ];
    for (command, name, text) in files {
        let run = |bytes: Vec<u8>| {
            std::fs::write(folder.path(name), bytes).unwrap();
            let ran = folder.throng(&format!("{command} {name}"));
            assert_eq!(ran.err, "");
            ran.out.rsplit_once('(').unwrap().0.to_owned()
        };
        let plain = run(text.clone().into_bytes());
        for encode in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(run(format!("\u{feff}{text}").encode_utf16().flat_map(encode).collect()), plain, "{name}");
        }
    }
}

#[test]
fn an_xml_file_has_the_encoding_that_it_declares() {
    let folder = Folder::new();
    for (encoding, root) in [("ISO-8859-1", "<caf\u{e9}>"), ("windows-1251", "<caf\u{439}>")] {
        let prolog = format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>");
        std::fs::write(folder.path("m.xml"), [prolog.as_bytes(), b"<caf\xe9/>"].concat()).unwrap();
        let ran = folder.throng("check m.xml");
        assert!(ran.err.contains(&format!("found {root}")), "{}", ran.err);
    }
}

#[test]
fn entities_cannot_expand_past_the_size_limit() {
    let folder = Folder::new();
    let check = |references: &str| {
        let entities = format!("<!ENTITY b '{}'><!ENTITY a \"{}\">", "&a;".repeat(100), "x".repeat(10_000));
        folder.write("m.xml", &uppaal(&format!("<!DOCTYPE nta [{entities}]>"), references));
        folder.throng("check m.xml")
    };
    assert_eq!(check("&a; &amp;").exit, 0);
    for references in ["&a;".repeat(100_000), "&b;".repeat(9)] {
        let ran = check(&references);
        assert!(ran.exit == 2 && ran.err.contains("m.xml:1:") && ran.err.contains("limit of 8 MiB"), "{}", ran.err);
    }
}

#[test]
fn a_model_can_come_on_standard_input() {
    let folder = Folder::new();
    let piped = |arguments: &str, text: &str| Ran::of(folder.command(arguments).write_stdin(text));
    assert_eq!(piped("check -", LOCK).exit, 0);
    assert_eq!(piped("prove - --input-format xml", &uppaal("", "")).exit, 0);
    let grammar = include_str!("../../case-studies/grammars/star.gram");
    assert!(piped("export - --input-format gram --format pnml", grammar).out.contains("<net"));
    assert!(piped("check -", "\nproperty p: (").err.contains("<stdin>:2:"));
    assert!(piped("explore -", LOCK).err.contains("name a file"));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let folder = Folder::new();
    let code = "a\u{1b}[2J\u{7}\u{8}\u{7f}\u{9b}\u{202e}zz";
    let model = format!("{code}.rha");
    folder.write(&model, &format!("global x: int = 0  property `p\u{202e}zz`: x > // {code}\n 0"));
    folder.write("bad.rha", &format!("property p: `{code}`"));
    folder.write("bad.xml", "<zz\u{9b}/>");
    folder.write("b.toml", r#"job = [{ model = "\u001b[2Jzz.rha" }, { model = "bad.rha" }]"#);
    let commands = ["check M", "check M --json", "simulate M", "explore M", "export M", "export M -o /dev/stderr"];
    let refused = ["check bad.rha", "check bad.xml", "batch b.toml", "check M M", "check bad.rha --html M/page"];
    for command in commands.iter().chain(&refused) {
        let ran = folder.throng(&command.replace('M', &model));
        let printed = ran.out + &ran.err;
        let is_obeyed = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(printed.contains("zz") && !printed.contains(is_obeyed), "{command}: {printed:?}");
    }
    assert_eq!(folder.throng(&format!("check {model} --json")).json()["properties"][0]["place"]["file"], model);
}

#[test]
fn numbers_are_exact_however_they_are_written() {
    let folder = Folder::new();
    folder.write("m.rha", "param a: real  global x: real = a  property p: false");
    let bare = [("1e-3", "1/1000"), ("1E+3", "1000"), ("+1_0.5e-1", "21/20"), ("-2.5E-01", "-1/4")];
    let typed = [("1e-3", "1/1000"), (".5", "1/2"), ("\u{2013}2", "-2"), ("\u{2212}.5e1", "-5")];
    for (text, value) in typed {
        let document = folder.throng(&format!("check m.rha --set a={text} --timeout .6e2 --json")).json();
        assert_eq!(document["properties"][0]["trace"]["initial"]["x"], value, "{text}: {document}");
    }
    let quoted = typed.map(|(text, value)| (format!("'{text}'"), value));
    for (text, value) in bare.map(|(text, value)| (text.to_owned(), value)).into_iter().chain(quoted) {
        folder.write("b.toml", &format!("[[job]]\nmodel = 'm.rha'\nset.a = {text}"));
        let job = &folder.throng("batch b.toml --json").json()["jobs"][0];
        assert_eq!(job["properties"][0]["trace"]["initial"]["x"], value, "{text}: {job}");
    }
    let mut saved = folder.throng("check m.rha --json").json();
    for (text, value) in typed {
        saved["properties"][0]["trace"]["parameters"]["a"] = json!(value);
        saved["properties"][0]["trace"]["initial"]["x"] = json!(text);
        folder.write("run.json", &saved.to_string());
        let ran = folder.throng("replay m.rha run.json");
        assert_eq!(ran.exit, 0, "{text}: {}{}", ran.out, ran.err);
    }
    let refused = ["inf", "nan"].map(|text| {
        folder.write("b.toml", &format!("[[job]]\nmodel = 'm.rha'\nset.a = {text}"));
        folder.throng("batch b.toml").err
    });
    assert!(refused.iter().all(|error| error.contains("expected a finite number")), "{}", refused.iter().join(""));
}

fn error_in(name: &str, text: &str) -> InputError {
    Network::from_source(&Source::new(name, text), &Changes::default()).expect_err("it should be refused")
}

#[test]
fn an_error_in_the_indentation_or_on_a_blank_line_shows_no_line() {
    let indented = format!("\0{}{}", " ".repeat(60), "word ".repeat(30));
    assert_eq!(error_in("a.qrz", &indented).to_string(), "error: a.qrz:1:1: expected `module` or `macro`, found `\\0`");
    assert_eq!(error_in("a.qrz", "").to_string(), "error: a.qrz:1:1: the file has no module");
}

#[test]
fn what_a_word_processor_or_an_open_comment_does_is_named() {
    for (name, text, help) in [
        ("a.qrz", "module M(int x) { x = –1; }", "write `-`"),
        ("a.qrz", "module M(int x) { assert(x ≤ 1); }", "write `<=`"),
        ("a.xta", "int x = 1 − 2;", "write `-`"),
        ("a.qrz", "module M(int x) { /* x = 1; }", "never closed"),
        ("a.xta", "int x = 1 /* one;", "never closed"),
        ("a.rha", "global x: int\n/* property p: x = 0", "never closed"),
    ] {
        let error = error_in(name, text);
        assert!(error.help().is_some_and(|own| own.ends_with(help)), "{error}");
    }
    assert_eq!(error_in("a.rha", "property p: ≤ 1").help(), None);
    assert!(error_in("a.qrz", "module 'M'").message().ends_with("found `'`"));
}

#[test]
fn a_file_that_is_no_model_is_sent_to_where_it_belongs() {
    for (name, place) in [("a.cfg", "--queries"), ("a.q", "--queries"), ("a.toml", "throng batch")] {
        assert!(error_in(name, "").help().is_some_and(|help| help.contains(place)), "{name}");
    }
}
