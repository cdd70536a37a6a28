//! The zone engine beside TChecker's `covreach`, which runs on our export of the same model.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::measure::{Bench, Measurement};
use crate::peers::{Pair, SpeedUp, verdict};

/// The models in `timed/`, each with the sizes that take the peer from 1 to 20 s.
pub const MODELS: [(&str, &[usize]); 4] =
    [("fischer", &[8, 9]), ("csma", &[9, 10]), ("fddi", &[10, 11]), ("trains", &[7, 8])];
const SECONDS_A_MODEL: &str = "120";

pub fn path_of(model: &str) -> String {
    crate::root().join(format!("examples/bench/timed/{model}.rha")).display().to_string()
}

/// The peer's run, and its verdict in our words.
fn peer(bench: &Bench, binary: &Path, model: &[&str]) -> Result<(Measurement, &'static str)> {
    let export = bench.throng(&[&["export", "--format=tchecker"], model].concat())?.output;
    let labels = export.lines().find_map(|line| line.split(" -l ").nth(1)).context("the export names no labels")?;
    let file = bench.write("model.tck", &export)?;
    let binary = binary.display().to_string();
    let run =
        bench.program(Path::new("timeout"), &[SECONDS_A_MODEL, &binary, "-a", "covreach", "-l", labels, &file])?;
    ensure!(run.output.contains("REACHABLE"), "TChecker has no answer for {model:?}");
    let verdict = if run.output.contains("REACHABLE true") { "violated" } else { "proved" };
    Ok((run, verdict))
}

pub fn run(bench: &mut Bench, only: &str) -> Result<()> {
    let binary = std::env::var_os("TCHECKER").map(PathBuf::from);
    println!("\nTimed models of one size: zones on one thread with no symmetry, the defaults, and TChecker");
    let mut plain_pairs = Vec::new();
    let mut default_pairs = Vec::new();
    let mut faults = Vec::new();
    for (name, sizes) in MODELS.into_iter().filter(|(name, _)| name.contains(only)) {
        for n in sizes {
            let file = path_of(name);
            let model = [file.as_str(), &format!("--set=N={n}")];
            let prove = [&["prove", "--json", "--timeout", SECONDS_A_MODEL], &model[..]].concat();
            let plain = bench.throng(&[&prove[..], &["--engine=zones", "--jobs=1", "--no-symmetry"]].concat())?;
            let default = bench.throng(&prove)?;
            let ours = verdict(&plain)?;
            let title = format!("{name}, N = {n}");
            print!("  {title:18}{ours:9}{plain}   {default}");
            faults.extend((ours == "unknown" || verdict(&default)? != ours).then(|| format!("{title}: verdict")));
            if let Some(binary) = &binary {
                let (theirs, their_verdict) = peer(bench, binary, &model)?;
                print!("   {theirs}");
                faults.extend((their_verdict != ours).then(|| format!("{title}: verdict")));
                faults.extend((plain.megabytes > theirs.megabytes).then(|| format!("{title}: memory")));
                plain_pairs.push(Pair { theirs: theirs.clone(), ours: plain });
                default_pairs.push(Pair { theirs, ours: default });
            }
            println!();
        }
    }
    bench.target(&format!("the same verdicts, in no more memory, but for {faults:?}"), faults.is_empty());
    for (pairs, factor) in [(plain_pairs, 2.0), (default_pairs, 20.0)] {
        if let Some(least) = pairs.iter().map(|pair| pair.theirs.seconds / pair.ours.seconds).reduce(f64::min) {
            let SpeedUp { wall, cpu, .. } = SpeedUp::of(&pairs, 0.0);
            let title =
                format!("at least {least:.1} times faster, of {factor}; {wall:.1} in the mean ({cpu:.1} in CPU time)");
            bench.target(&title, least >= factor);
        }
    }
    Ok(())
}
