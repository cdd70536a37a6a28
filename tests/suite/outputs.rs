//! No output harms an input or another output, and no lemma of a user's is lost.

use std::fs;
use std::os::unix::fs::symlink;

use crate::process::{Folder, Ran};

const FISCHER: &str = include_str!("../../case-studies/fischer.rha");
const PROVE: &str = "prove m.rha --property f";
const MINE: &str = "// Mine.\r\nlemma sign: forall i: x[i] >= 0 // and a reason";

fn with_model() -> Folder {
    let folder = Folder::new();
    folder.write("m.rha", FISCHER);
    folder
}

fn assert_refused(ran: &Ran, cause: &str) {
    assert!(ran.exit == 2 && ran.err.contains(cause), "exit {}, expected `{cause}` in: {}", ran.exit, ran.err);
    assert_eq!(ran.out, "", "no work is done");
}

#[test]
fn no_output_replaces_the_model_by_any_path() {
    let folder = with_model();
    symlink("m.rha", folder.path("soft")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    fs::hard_link(folder.path("m.rha"), folder.path("hard")).unwrap();
    folder.write("b.toml", "[[job]]\nmodel = 'other.rha'\n[[job]]\nmodel = 'm.rha'");
    let commands = [
        "prove m.rha --lemmas",
        "prove soft --input-format rha --html",
        "check m.rha --html",
        "search m.rha --save-run",
        "simulate m.rha --save-run",
        "export m.rha -o",
        "batch b.toml --junit",
        "batch b.toml --shard 1/2 --html",
    ];
    for command in commands {
        for path in ["m.rha", "./here/m.rha", "soft", "hard"] {
            assert_refused(&folder.throng(&format!("{command} {path}")), "is the same file as");
        }
    }
    assert_refused(&Ran::of(&mut folder.shell("throng check - --html m.rha < m.rha")), "the same file as the model");
    assert_eq!(folder.read("m.rha"), FISCHER);
}

#[test]
fn no_output_replaces_queries_a_config_or_another_output() {
    let folder = with_model();
    folder.write("l.rha", MINE);
    folder.write("empty.q", "");
    folder.write("b.toml", "[[job]]\nmodel = 'm.rha'\nqueries = 'l.rha'");
    symlink("new", folder.path("dangling")).unwrap();
    let cases = [
        ("check m.rha --queries l.rha --html l.rha", "a file of queries"),
        ("prove m.rha --queries empty.q --lemmas empty.q", "a file of queries"),
        ("prove m.rha --queries l.rha --lemmas l.rha --save-run l.rha", "the output of `--lemmas`"),
        ("batch b.toml --junit b.toml", "the batch file"),
        ("batch b.toml --html l.rha", "an input of a job"),
        ("batch b.toml --junit new --html ./new", "the output of `--junit`"),
        ("check m.rha --save-run new --html dangling", "the output of `--save-run`"),
        ("prove m.rha --certificate c --lemmas c/invariant.rha", "the certificate needs that name"),
        ("check m.rha --certificate c --html c", "the certificate needs a folder"),
        ("prove m.rha --lemmas b.toml", "holds more than lemmas"),
    ];
    for (command, cause) in cases {
        assert_refused(&folder.throng(command), cause);
    }
    assert_refused(&Ran::of(&mut folder.shell("throng check m.rha --html log > log")), "as standard output");
    assert_eq!(folder.read("l.rha"), MINE);
    assert_eq!(folder.throng("check m.rha --html /dev/null --save-run /dev/null").exit, 0);
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_the_work() {
    let folder = with_model();
    for options in ["--html no/page.html", "--lemmas .", "--save-run m.rha/run", "--certificate m.rha/c", "--html new/"]
    {
        assert_refused(&folder.throng(&format!("{PROVE} {options}")), "cannot write");
    }
}

#[test]
fn a_certificate_deletes_nothing_that_it_was_given_to_read() {
    let folder = with_model();
    assert_eq!(folder.throng("check m.rha --certificate c --html c/page.html").exit, 0);
    let invariant = folder.read("c/invariant.rha");
    symlink("c/invariant.rha", folder.path("link.rha")).unwrap();
    for inputs in ["c/model.rha --queries c/invariant.rha", "m.rha --queries link.rha"] {
        assert_refused(&folder.throng(&format!("check {inputs} --certificate c")), "that would delete");
    }
    let ran = folder.throng("prove m.rha --queries link.rha --lemmas link.rha --certificate c");
    assert_refused(&ran, "the certificate needs that name");
    assert_eq!(folder.read("c/invariant.rha"), invariant);
}

#[test]
fn lemmas_join_a_file_of_queries_once() {
    let folder = with_model();
    let own = b"// Za\xefdi's.\r\nproperty mutex: forall i, j: q[i] = crit and q[j] = crit implies i = j // last";
    fs::write(folder.path("l.rha"), own).unwrap();
    let prove = || {
        assert_eq!(folder.throng("prove m.rha --queries l.rha --lemmas ./l.rha").exit, 0);
        fs::read(folder.path("l.rha")).unwrap()
    };
    let first = prove();
    assert!(first.starts_with(own) && first[own.len()..].starts_with(b"\nlemma inferred_1"));
    assert_eq!(prove(), first);
    assert_eq!(folder.throng("check m.rha --queries l.rha").exit, 0);
}

#[test]
fn lemmas_join_a_file_that_was_not_read_under_free_names() {
    let own = MINE.replace("sign", "inferred_1");
    let utf16 = format!("\u{feff}{own}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [own.clone().into_bytes(), utf16] {
        let folder = with_model();
        folder.write("goal.rha", "property f: forall i, j: q[i] = crit and q[j] = crit implies i = j");
        fs::write(folder.path("l.rha"), bytes).unwrap();
        let prove = || {
            assert_eq!(folder.throng("prove m.rha --queries goal.rha --lemmas l.rha --jobs 1").exit, 0);
            folder.read("l.rha").replace('\r', "")
        };
        let first = prove();
        assert!(first.starts_with(&own.replace('\r', "")) && first.contains("\nlemma inferred_1_2:"), "{first}");
        assert_eq!(prove(), first);
        assert_eq!(folder.throng("check m.rha --queries goal.rha --queries l.rha").exit, 0);
    }
}

#[test]
fn earlier_output_is_replaced_only_if_it_is_unedited_and_no_input() {
    let folder = with_model();
    let save = || assert_eq!(folder.throng(&format!("{PROVE} --lemmas l.rha")).exit, 0);
    let save_none = |more: &str| {
        assert_eq!(folder.throng(&format!("prove m.rha --lemmas l.rha {more}")).exit, 0);
        folder.read("l.rha")
    };
    save();
    let found = folder.read("l.rha");
    assert_eq!(save_none("--queries l.rha"), found);
    assert!(!save_none("").contains("inferred_1"));
    for edited in [found.replace("inferred_1", "mine"), format!("{found}{MINE}")] {
        folder.write("l.rha", &edited);
        assert_eq!(save_none(""), edited);
    }
}

#[test]
fn explore_saves_over_nothing() {
    let folder = with_model();
    let explore =
        |options: &str, commands: &str| Ran::of(folder.command(&format!("explore {options}")).write_stdin(commands));
    let added = "lemma new: forall i: x[i] >= -1\n";
    for options in ["m.rha", "m.rha --queries l.rha"] {
        folder.write("l.rha", MINE);
        explore(options, &format!("{added}save l.rha\nsave l.rha\nsave m.rha"));
        assert_eq!(folder.read("l.rha"), format!("{MINE}\n{added}"));
    }
    explore("m.rha --queries l.rha", "forget sign\nsave l.rha");
    assert_eq!(folder.read("l.rha"), format!("// Mine.\n// lemma sign: forall i: x[i] >= 0 // and a reason\n{added}"));
    assert_eq!(folder.read("m.rha"), FISCHER);

    let crowded = "lemma one: true  lemma two: true";
    folder.write("l.rha", crowded);
    assert!(explore("m.rha --queries l.rha", "forget one\nsave l.rha").err.contains("has its lines to itself"));
    assert!(explore("l.rha", "lemma three: true\nsave l.rha").err.contains("the same file as the model"));
    assert_eq!(folder.read("l.rha"), crowded);
}

#[test]
fn json_is_one_document_whatever_happens() {
    let folder = with_model();
    for command in [
        "--json",
        "chekc --json",
        "check --json",
        "check m.rha --jobs 0 --json",
        "check m.rha --json --html /dev/stdout",
    ] {
        let ran = folder.throng(command);
        assert!(ran.exit == 2 && ran.json()["error"]["kind"] == "input", "{command}: {}", ran.out);
    }
    for (command, field) in
        [("--json --version", "text"), ("completions bash --json", "text"), ("export m.rha -o o --json", "file")]
    {
        let ran = folder.throng(command);
        assert!(ran.exit == 0 && ran.json()[field].is_string(), "{command}: {}", ran.out);
    }
    let ran = folder.throng("check m.rha --json --save-run /dev/full --html page.html");
    assert!(ran.exit == 2 && ran.json()["error"]["message"].as_str().unwrap().contains("cannot write /dev/full"));
    assert_eq!(ran.json()["properties"][0]["verdict"], "proved");
    assert!(folder.read("page.html").contains("proved"));
}
