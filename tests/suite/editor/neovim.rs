//! A real editor, set up by the very lines of docs/editors.md.

use std::path::Path;
use std::process::Command;

use super::LOCK;
use crate::process::{Folder, Ran};

#[test]
fn neovim_shows_verdicts_and_inserts_lemmas() {
    let (_, block) = include_str!("../../../docs/editors.md").split_once("```lua\n").unwrap();
    let folder = Folder::new();
    folder.write("init.lua", block.split_once("```").unwrap().0);
    folder.write("session.lua", include_str!("session.lua"));
    folder.write("my lock [é].rha", LOCK);
    let binaries = Path::new(env!("CARGO_BIN_EXE_throng")).parent().unwrap();
    let launched = Command::new("nvim")
        .args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "-c", "luafile session.lua", "my lock [é].rha"])
        .current_dir(folder.path(""))
        .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()))
        .envs(["CACHE", "CONFIG", "DATA", "STATE"].map(|kind| (format!("XDG_{kind}_HOME"), folder.path(kind))))
        .output();
    if launched.is_err() && std::env::var_os("CI").is_none() {
        return eprintln!("skipped: nvim is not on PATH");
    }
    let ran = launched.expect("CI needs nvim on PATH");
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    assert!(folder.read("my lock [é].rha").starts_with(&format!("{LOCK}\nlemma inferred_1: ")));
    assert_eq!(Ran::of(folder.command("check --sanity off").arg("my lock [é].rha")).exit, 0);
}
