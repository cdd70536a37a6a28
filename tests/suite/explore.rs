//! `explore`, with its commands from a pipe.

use crate::process::{Folder, Ran, throng};

const FISCHER: &str = include_str!("../../case-studies/fischer-classic.rha");
const BARE: [&str; 3] = ["fischer.rha", "--property", "mutex"];

fn with_fischer() -> Folder {
    let folder = Folder::new();
    folder.write("fischer.rha", FISCHER);
    folder
}

fn explore(folder: &Folder, arguments: &[&str], commands: impl Into<Vec<u8>>) -> Ran {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("throng");
    Ran::of(command.current_dir(folder.path("")).arg("explore").args(arguments).write_stdin(commands))
}

/// A line of `...` stands for the lines up to the one that follows it.
fn assert_transcript(expected: &[&str], actual: &str) {
    let (mut lines, mut skipping) = (actual.lines(), false);
    for &line in expected {
        if line.trim() != "..." {
            let found = if skipping { lines.find(|other| *other == line) } else { lines.next() };
            assert_eq!(found, Some(line), "in:\n{actual}");
        }
        skipping = line.trim() == "...";
    }
    assert_eq!(lines.next(), None);
}

#[test]
fn the_walk_in_the_manual_proves_fischer() {
    let manual = std::fs::read_to_string("docs/explore.md").unwrap();
    let blocks = manual.split("```text\n").skip(1);
    let walk: Vec<&str> = blocks.flat_map(|block| block.lines().take_while(|line| *line != "```")).collect();
    let commands: Vec<&str> = walk.iter().filter_map(|line| line.strip_prefix("> ")).collect();
    let folder = with_fischer();
    let ran = explore(&folder, &BARE, commands.join("\n"));
    assert_transcript(&walk, &ran.out);
    assert_eq!((ran.exit, ran.err.as_str()), (0, ""));

    let bare = folder.write("bare.rha", FISCHER.split("\nlemma ").next().unwrap());
    assert_eq!(throng(&["check", &bare]).exit, 3);
    let checked = throng(&["check", &bare, "--queries", &folder.path("lemmas.rha"), "--json"]);
    assert_eq!((checked.exit, checked.json()["properties"][0]["name"].as_str()), (0, Some("mutex")));
}

#[test]
fn minimising_alone_proves_fischer() {
    assert_eq!(explore(&with_fischer(), &BARE, "minimise\nlemma\n".repeat(6)).exit, 0);
}

#[test]
fn a_command_that_makes_no_sense_changes_nothing() {
    let table: [(&[u8], &str); 17] = [
        (b"dorp 1", "did you mean `drop`?"),
        (b"drop", "needs facts"),
        (b"drop 2 99", "there is no fact 99"),
        (b"drop 0", "there is no fact 0"),
        (b"drop 5-3", "neither the number of a fact nor a range"),
        (b"keep q[i] != idle, q[i] = cs", "false in the counterexample"),
        (b"keep nobody > 0", "unknown name `nobody`"),
        (b"keep forall k: x[k] > 0", "no quantifier"),
        (b"test many", "expected a number of steps"),
        (b"lemma mutex", "already a property or lemma named `mutex`"),
        (b"lemma forall i: x[i] >=", "expected an expression"),
        (b"lemma a: true param Z: int", "nothing after it"),
        (b"forget sing", "did you mean `sign`?"),
        (b"save fischer.rha", "is not replaced"),
        (b"save missing/lemmas.rha", "cannot write"),
        (b"show 1", "takes nothing after it"),
        (b"\xff", "not UTF-8"),
    ];
    let (folder, start) = (with_fischer(), b"lemma sign: forall i: x[i] >= 0\r\ndrop 1\n".as_slice());
    let ending = |ran: &Ran| ran.out.rsplit("> show\n").next().unwrap().to_owned();
    let untouched = explore(&folder, &BARE, [start, b"show\n"].concat());
    let ran = explore(&folder, &BARE, [start, &table.map(|(line, _)| line).join(&b'\n'), b"\nshow\n"].concat());
    assert_eq!((ran.exit, ending(&ran)), (3, ending(&untouched)));
    assert_eq!(folder.read("fischer.rha"), FISCHER);
    let errors: Vec<&str> = ran.err.split("error: ").skip(1).collect();
    assert_eq!(errors.len(), table.len());
    table.iter().zip(errors).for_each(|((_, message), error)| assert!(error.contains(message), "{error}"));
}

#[test]
fn unsaved_lemmas_are_printed_at_the_end() {
    let (folder, sign) = (with_fischer(), "lemma sign: forall i: x[i] >= 0\n");
    let farewell = format!("These lemmas are not saved:\n{sign}");
    for (then, is_printed) in
        [("", true), ("quit", true), ("forget sign\nundo", true), ("undo", false), ("save l.rha", false)]
    {
        assert_eq!(explore(&folder, &BARE, format!("{sign}{then}")).out.ends_with(&farewell), is_printed, "{then}");
    }
}

#[test]
fn saving_over_earlier_lemmas_keeps_them() {
    let (folder, earlier) = (with_fischer(), "lemma sign: forall i: x[i] >= 0\n");
    folder.write("goal.rha", "property mutex: forall i, j: q[i] = cs and q[j] = cs implies i = j");
    for only in [&[][..], &["--property", "mutex"]] {
        folder.write("l.rha", earlier);
        let arguments = [&["fischer.rha", "--queries", "goal.rha", "--queries", "l.rha"], only].concat();
        explore(&folder, &arguments, "only q[j] = cs and g != j\nlemma holder\nsave l.rha");
        assert_eq!(folder.read("l.rha"), format!("{earlier}lemma holder: forall i: q[i] = cs implies g = i\n"));
    }
}

#[test]
fn false_lemmas_prove_nothing() {
    let commands = "lemma no: false\nonly q[j] = cs\nminimise\nlemma never\ntest";
    let ran = explore(&with_fischer(), &[&BARE[..], &["--json"]].concat(), commands);
    assert!(ran.err.contains("The lemma is not added") && ran.err.contains("`conjecture` is violated"));
    assert!(ran.err.contains("`never` itself may be false"));
    assert_eq!((ran.exit, &ran.json()["lemmas"]), (3, &serde_json::json!(["lemma never: forall i: q[i] != cs"])));
    assert_eq!(ran.json()["properties"][0]["verdict"], "not-inductive");
}

#[test]
fn a_model_that_is_settled_has_no_facts() {
    let folder = with_fischer();
    folder.write("broken.rha", "global x: int = 0 property p: x > 0");
    for (model, exit) in [("fischer.rha", 0), ("broken.rha", 1)] {
        let ran = explore(&folder, &[model], "drop 1");
        assert!(ran.exit == exit && ran.err.contains("no counterexample to work on"), "{}", ran.err);
    }
}

#[test]
fn a_model_with_only_claims_that_are_left_out_is_told_so() {
    let folder = Folder::new();
    folder.write("m.rha", "global x: int = 0\nreachable zero: x = 0");
    let ran = explore(&folder, &["m.rha"], "");
    assert!(ran.exit == 2 && ran.err.contains("no property that `explore` takes"), "{}", ran.err);
}
