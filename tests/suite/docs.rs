//! Runs the models and the commands in the docs.
//!
//! A block marked `rha NAME`, `qrz NAME`, `xml NAME` or `cfg NAME` is saved under that name, or added to it with `(append)`. In a
//! `console` block each `$ throng ...` is run, and the lines after it must be in its output, in order, with `...` for
//! anything.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;

use crate::process::Folder;

fn blocks(markdown: &str) -> impl Iterator<Item = (&str, &str)> {
    markdown.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Times vary, so a figure in seconds stands for any.
fn assert_shows(output: &str, expected: &str, context: &str) {
    let is_time = |(word, next): (&str, &str)| next.starts_with("s)") && word.starts_with('(');
    let times = expected.split_whitespace().tuple_windows().filter(|pair| is_time(*pair)).map(|(time, _)| time);
    let expected = times.fold(expected.to_owned(), |text, time| text.replace(time, "(..."));
    let mut rest = output;
    for piece in expected.lines().flat_map(|line| line.split("...")).map(str::trim) {
        let at = rest.find(piece).unwrap_or_else(|| panic!("{context}\ndoes not show: {piece}\n{output}"));
        rest = &rest[at + piece.len()..];
    }
}

fn run_page(page: &Path) -> usize {
    let (root, folder, mut ran) = (Path::new(env!("CARGO_MANIFEST_DIR")), Folder::new(), 0);
    std::os::unix::fs::symlink(root.join("case-studies"), folder.path("case-studies")).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_throng")).parent().unwrap();
    for (info, body) in blocks(&std::fs::read_to_string(page).unwrap()) {
        match info.split_whitespace().collect_vec()[..] {
            ["rha" | "qrz" | "xml" | "xta" | "q" | "cfg", name] => drop(folder.write(name, body)),
            ["rha", name, "(append)"] => drop(folder.write(name, &(folder.read(name) + body))),
            ["console"] => {
                for (command, expected) in
                    format!("\n{body}").split("\n$ ").skip(1).map(|run| run.split_once('\n').unwrap_or((run, "")))
                {
                    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
                    let output = Command::new("sh")
                        .args(["-c", command])
                        .env("PATH", path)
                        .current_dir(folder.path(""))
                        .output()
                        .unwrap();
                    let context = format!("{}: {command}", page.display());
                    let is_absent_tool = !command.starts_with("throng") && output.status.code() == Some(127);
                    if !is_absent_tool {
                        assert!(
                            matches!(output.status.code(), Some(0 | 1 | 3 | 4)),
                            "{context}\n{}",
                            String::from_utf8_lossy(&output.stderr)
                        );
                        assert_shows(&String::from_utf8_lossy(&output.stdout), expected, &context);
                        ran += 1;
                    }
                }
            }
            _ => {}
        }
    }
    ran
}

#[test]
fn the_commands_in_the_docs_do_what_the_docs_say() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "case-studies/README.md"].map(|page| root.join(page)));
    let ran: usize =
        pages.filter(|page| page.extension().is_some_and(|ending| ending == "md")).map(|page| run_page(&page)).sum();
    assert!(ran >= 15, "only {ran} commands were found");
}
