//! `prove` beside Cubicle, on a folder of its models.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::measure::{Bench, Measurement};
use crate::peers::{Pair, QUICK, SECONDS_A_FILE, SpeedUp, time_peer, time_throng, verdict};

/// How many times faster throng should be, in the geometric mean.
const TARGET: f64 = 4.0;
const OPTION_SETS: [&str; 3] = ["", "-brab 2", "-brab 2 -forward-depth 6"];

/// Cubicle's time with the options that cubicle.tsv found best; where it has none, with the best of all.
fn peer(bench: &Bench, binary: &Path, file: &str, options: &str) -> Result<Option<Measurement>> {
    let sets = if options == "-" { OPTION_SETS.to_vec() } else { vec![options.trim_start_matches("default")] };
    let mut answers = Vec::new();
    for set in sets {
        let arguments: Vec<&str> =
            ["-quiet", "-nocolor"].into_iter().chain(set.split_whitespace()).chain([file]).collect();
        let run = time_peer(bench, binary, &arguments)?;
        if run.output.contains("SAFE") {
            answers.push(run);
        }
    }
    Ok(answers.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)))
}

/// Compares the two on the files that cubicle.tsv in `folder` lists.
pub fn run(bench: &mut Bench, folder: &Path) -> Result<()> {
    let table = std::fs::read_to_string(folder.join("cubicle.tsv"))
        .with_context(|| format!("no cubicle.tsv in {}", folder.display()))?;
    let binary = std::env::var_os("CUBICLE").map(PathBuf::from);
    println!("\nCubicle's models, {SECONDS_A_FILE} s a file");
    let mut pairs = Vec::new();
    let mut undecided = Vec::new();
    let mut slow = Vec::new();
    // Files that only throng decides.
    let mut beyond = 0;
    let mut megabytes = 0;
    for row in table.lines().skip(1) {
        let [name, answer, _, options] = row.split('\t').collect::<Vec<_>>()[..] else {
            anyhow::bail!("a row of cubicle.tsv has four columns")
        };
        if answer == "syntax-error" {
            continue;
        }
        let file = folder.join(name).display().to_string();
        let ours = time_throng(bench, &file)?;
        let theirs = binary.as_ref().map(|binary| peer(bench, binary, &file, options)).transpose()?;
        let column = theirs
            .as_ref()
            .map(|run| run.as_ref().map_or("no answer".to_owned(), |run| format!("{:7.3} s", run.seconds)));
        let verdict = verdict(&ours)?;
        println!("  {name:31}{verdict:9}{ours}   {answer:9}{}", column.unwrap_or_default());
        let is_decided = ["proved", "violated", "vacuous"].contains(&verdict.as_str());
        megabytes = megabytes.max(ours.megabytes);
        match (answer, theirs.flatten()) {
            ("timeout" | "doubtful", _) => beyond += usize::from(is_decided),
            _ if !is_decided => undecided.push(name),
            (_, Some(theirs)) => {
                slow.extend((theirs.seconds < QUICK && ours.seconds >= QUICK).then_some(name));
                pairs.push(Pair { theirs, ours });
            }
            _ => {}
        }
    }
    bench.target(&format!("all that Cubicle decides, but for {undecided:?}"), undecided.is_empty());
    bench.target(&format!("{beyond} of the files that it does not decide, of 6"), beyond >= 6);
    bench.target(&format!("at most {megabytes} MB, of 1024"), megabytes < 1024);
    if binary.is_some() {
        let SpeedUp { wall, files, .. } = SpeedUp::of(&pairs, 0.0);
        bench.target(
            &format!("{wall:.2} times faster on all {files} files that both decide, of {TARGET}"),
            wall >= TARGET,
        );
        SpeedUp::of(&pairs, QUICK).require(bench, TARGET);
        bench.target(&format!("under {QUICK} s on the rest, but for {slow:?}"), slow.is_empty());
    }
    Ok(())
}
