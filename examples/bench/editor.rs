//! `throng lsp` under headless Neovim, set up by the lines of docs/editors.md.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::measure::Bench;

/// What editor.lua prints.
#[derive(Deserialize)]
struct Figures {
    /// From each edit to its verdicts.
    milliseconds: Vec<f64>,
    /// The server's resident memory after every 100 edits.
    megabytes: Vec<f64>,
}

pub fn has_neovim() -> bool {
    Command::new("nvim").arg("--version").output().is_ok()
}

pub fn run(bench: &mut Bench) -> Result<()> {
    println!("\nFrom an edit of Fischer to its six verdicts in Neovim");
    let Figures { mut milliseconds, megabytes } = edit_in_neovim(bench)?;
    milliseconds.sort_by(f64::total_cmp);
    let percentile = |percent: usize| milliseconds[milliseconds.len() * percent / 100];
    let delays = format!("{:.0} ms in the median, and {:.0} ms for 95% of the edits", percentile(50), percentile(95));
    bench.target(&format!("{delays}, of 100"), percentile(95) < 100.0);
    // A single sample depends on how much of the last proof has been freed.
    let (early, late) = megabytes.split_at(megabytes.len() / 2);
    let least = |samples: &[f64]| samples.iter().copied().fold(f64::INFINITY, f64::min);
    bench.target(&format!("MB after every 100 edits: {megabytes:.0?}"), least(late) < 1.1 * least(early));
    Ok(())
}

fn edit_in_neovim(bench: &Bench) -> Result<Figures> {
    let page = include_str!("../../docs/editors.md");
    let lines = page.split("```").find_map(|block| block.strip_prefix("lua\n")).context("the docs have no Lua")?;
    let set_up = bench.write("init.lua", lines)?;
    let script = bench.write("editor.lua", include_str!("editor.lua"))?;
    let model = bench.write("fischer.rha", &std::fs::read_to_string(crate::case_study("fischer.rha"))?)?;
    let binaries = bench.binary.parent().unwrap_or(Path::new("."));
    let ran = Command::new("nvim")
        .args(["--headless", "-n", "-i", "NONE", "-u", &set_up, "-S", &script, &model])
        .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH")?))
        .output()
        .context("cannot run nvim")?;
    ensure!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    Ok(serde_json::from_slice(&ran.stdout)?)
}
