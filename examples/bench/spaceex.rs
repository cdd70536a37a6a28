//! `prove` beside PHAVerLite, on a folder of SpaceEx models.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::measure::{Bench, Measurement};
use crate::peers::{Pair, QUICK, SECONDS_A_FILE, SpeedUp, time_peer, time_throng, verdict};

/// How many times faster throng should be on the files that take the peer `QUICK` or more: in the mean, and on each.
const MEAN_FACTOR: f64 = 10.0;
const LEAST_FACTOR: f64 = 2.0;

/// A row of phaverlite.tsv.
struct Row<'a> {
    file: &'a str,
    /// `safe`, `unsafe`, or `none` if no setting gives an answer in time.
    answer: &'a str,
    /// The best order of search, which the converter writes into the script.
    mode: &'a str,
    /// The best kind of polyhedra.
    kind: &'a str,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Result<Self> {
        match line.split('\t').collect::<Vec<_>>()[..] {
            [file, answer, _, mode, kind] => Ok(Self { file, answer, mode, kind }),
            _ => bail!("a row of phaverlite.tsv has five columns"),
        }
    }

    /// The verdict that agrees with the peer's answer, if it has one.
    fn expected(&self) -> Option<&str> {
        match self.answer {
            "safe" => Some("proved"),
            "unsafe" => Some("violated"),
            _ => None,
        }
    }
}

/// PHAVerLite, with the program that prints a SpaceEx model as one of its scripts.
struct Peer<'a> {
    binary: PathBuf,
    converter: &'a Path,
}

impl Peer<'_> {
    /// Its time with the row's settings, conversion aside, if it gives the row's answer in time.
    fn time(&self, bench: &Bench, file: &str, row: &Row) -> Result<Option<Measurement>> {
        if row.expected().is_none() {
            return Ok(None);
        }
        let converted = Command::new(self.converter).args([file, row.mode]).output();
        let converted = converted.with_context(|| format!("cannot run {}", self.converter.display()))?;
        ensure!(converted.status.success(), "cannot convert {file}: {}", String::from_utf8_lossy(&converted.stderr));
        let script = bench.write("model.pha", &String::from_utf8(converted.stdout)?)?;

        let run = time_peer(bench, &self.binary, &[&format!("-p={}", row.kind), &script])?;
        // The script ends by asking whether the forbidden states that were reached are empty.
        let reply = if row.answer == "safe" { "empty" } else { "not empty" };
        Ok(run.output.lines().any(|line| line.trim() == reply).then_some(run))
    }
}

/// Compares the two on the files of `folder` whose names have `only` in them.
pub fn run(bench: &mut Bench, folder: &Path, converter: &Path, only: &str) -> Result<()> {
    let table = std::fs::read_to_string(folder.join("phaverlite.tsv"))
        .with_context(|| format!("no phaverlite.tsv in {}", folder.display()))?;
    let peer = std::env::var_os("PHAVERLITE").map(|binary| Peer { binary: binary.into(), converter });
    println!("\nSpaceEx models, {SECONDS_A_FILE} s a file");

    let mut pairs = Vec::new();
    let mut disagreeing = Vec::new();
    let mut undecided = Vec::new();
    let mut slow = Vec::new();
    let mut megabytes = 0;
    for line in table.lines().skip(1) {
        let row = Row::parse(line)?;
        if !row.file.contains(only) {
            continue;
        }
        let file = folder.join(row.file).display().to_string();
        let ours = time_throng(bench, &file)?;
        let verdict = verdict(&ours)?;
        let theirs = match &peer {
            Some(peer) => peer.time(bench, &file, &row)?,
            None => None,
        };
        let column = match &theirs {
            Some(theirs) => format!("{:7.3} s {:7.1} times", theirs.seconds, theirs.seconds / ours.seconds),
            None if peer.is_some() => "no answer".to_owned(),
            None => String::new(),
        };
        println!("  {:21}{verdict:9}{ours}   {:7}{column}", row.file, row.answer);

        megabytes = megabytes.max(ours.megabytes);
        if !["proved", "violated"].contains(&verdict.as_str()) {
            undecided.push(row.file);
        } else if row.expected().is_some_and(|expected| expected != verdict) {
            disagreeing.push(row.file);
        } else if let Some(theirs) = theirs {
            if theirs.seconds >= QUICK && theirs.seconds < LEAST_FACTOR * ours.seconds {
                slow.push(row.file);
            }
            pairs.push(Pair { theirs, ours });
        }
    }

    bench.target(&format!("every file decided, but for {undecided:?}"), undecided.is_empty());
    bench.target(&format!("as PHAVerLite answers, but for {disagreeing:?}"), disagreeing.is_empty());
    bench.target(&format!("at most {megabytes} MB, of 1024"), megabytes < 1024);
    if peer.is_some() {
        SpeedUp::of(&pairs, QUICK).require(bench, MEAN_FACTOR);
        bench.target(&format!("{LEAST_FACTOR} times faster on each of those, but for {slow:?}"), slow.is_empty());
    }
    Ok(())
}
