//! `prove` beside Cubicle, on a folder of its models.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::measure::{Bench, Measurement};

const SECONDS_A_FILE: &str = "15";
const OPTION_SETS: [&str; 3] = ["", "-brab 2", "-brab 2 -forward-depth 6"];
/// Below this, start-up dominates, so times are not compared.
const QUICK: f64 = 0.1;

/// Cubicle's time with the options that cubicle.tsv found best; where it has none, with the best of all.
fn peer(bench: &Bench, binary: &Path, file: &str, options: &str) -> Result<Option<Measurement>> {
    let sets = if options == "-" { OPTION_SETS.to_vec() } else { vec![options.trim_start_matches("default")] };
    let mut answers = Vec::new();
    for set in sets {
        let binary = binary.display().to_string();
        let arguments: Vec<&str> = [SECONDS_A_FILE, &binary, "-quiet", "-nocolor"]
            .into_iter()
            .chain(set.split_whitespace())
            .chain([file])
            .collect();
        answers
            .extend(Some(bench.program(Path::new("timeout"), &arguments)?).filter(|run| run.output.contains("SAFE")));
    }
    Ok(answers.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)))
}

fn verdict(run: &Measurement) -> Result<String> {
    let document: serde_json::Value = serde_json::from_str(&run.output)?;
    let safe = document["properties"].as_array().into_iter().flatten().find(|property| property["name"] == "safe");
    let is_vacuous = document["error"]["message"].as_str().is_some_and(|message| message.contains("no initial state"));
    Ok(safe
        .and_then(|safe| safe["verdict"].as_str())
        .unwrap_or(if is_vacuous { "vacuous" } else { "refused" })
        .to_owned())
}

/// The geometric means, by the clock and in CPU time, over the files that take Cubicle `least` seconds; and their number.
fn speed_up(pairs: &[(Measurement, Measurement)], least: f64) -> (f64, f64, usize) {
    let counted: Vec<_> = pairs.iter().filter(|(theirs, _)| theirs.seconds >= least).collect();
    let mean = |time: fn(&Measurement) -> f64| {
        let logs = counted.iter().map(|(theirs, ours)| (time(theirs) / time(ours)).ln());
        (logs.sum::<f64>() / counted.len() as f64).exp()
    };
    (mean(|run| run.seconds), mean(|run| run.cpu_seconds), counted.len())
}

pub fn run(bench: &mut Bench, folder: &Path) -> Result<()> {
    let table = std::fs::read_to_string(folder.join("cubicle.tsv"))
        .with_context(|| format!("no cubicle.tsv in {}", folder.display()))?;
    let binary = std::env::var_os("CUBICLE").map(PathBuf::from);
    println!("\nCubicle's models, {SECONDS_A_FILE} s a file");
    let (mut pairs, mut undecided, mut slow, mut beyond, mut megabytes) = (Vec::new(), Vec::new(), Vec::new(), 0, 0);
    for row in table.lines().skip(1) {
        let [name, answer, _, options] = row.split('\t').collect::<Vec<_>>()[..] else {
            anyhow::bail!("a row of cubicle.tsv has four columns")
        };
        if answer == "syntax-error" {
            continue;
        }
        let file = folder.join(name).display().to_string();
        let ours = bench.throng(&["prove", &file, "--json", "--timeout", SECONDS_A_FILE])?;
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
                pairs.push((theirs, ours));
            }
            _ => {}
        }
    }
    bench.target(&format!("all that Cubicle decides, but for {undecided:?}"), undecided.is_empty());
    bench.target(&format!("{beyond} of the files that it does not decide, of 6"), beyond >= 6);
    bench.target(&format!("at most {megabytes} MB, of 1024"), megabytes < 1024);
    if binary.is_some() {
        let (wall, _, files) = speed_up(&pairs, 0.0);
        println!("  {wall:.1} times faster on all {files} files that both decide");
        let (wall, cpu, files) = speed_up(&pairs, QUICK);
        let title =
            format!("{wall:.1} times faster ({cpu:.1} in CPU time) on the {files} files that take it {QUICK} s");
        bench.target(&format!("{title}, of 2"), wall >= 2.0);
        bench.target(&format!("under {QUICK} s on the rest, but for {slow:?}"), slow.is_empty());
    }
    Ok(())
}
