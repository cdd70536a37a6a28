//! `prove` on one thread and on two, for the slowest files of the other benchmarks.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use crate::measure::{Bench, Measurement};
use crate::peers::{Pair, SECONDS_A_FILE, SpeedUp};
use crate::{PROOFS, tchecker, without_lemmas};

const FILES: usize = 10;
const TARGET: f64 = 1.5;

/// The arguments of each `prove` in the other benchmarks. `folders` hold Cubicle's and SpaceEx's models.
fn commands(bench: &Bench, folders: &[&Path]) -> Result<Vec<Vec<String>>> {
    let mut commands: Vec<_> =
        PROOFS.iter().map(|(name, property, _)| without_lemmas(bench, name, *property)).try_collect()?;
    for (name, sizes) in tchecker::MODELS {
        commands
            .extend(sizes.iter().map(|n| vec!["prove".to_owned(), tchecker::path_of(name), format!("--set=N={n}")]));
    }
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        let files: Vec<PathBuf> = folder.read_dir()?.map_ok(|entry| entry.path()).try_collect()?;
        let models = files.iter().filter(|file| file.extension().is_some_and(|it| it == "cub" || it == "xml"));
        commands.extend(models.map(|file| vec!["prove".to_owned(), file.display().to_string()]));
    }
    Ok(commands)
}

fn is_decided(run: &Measurement) -> bool {
    matches!(run.exit, Some(0 | 1))
}

pub fn run(bench: &mut Bench, folders: &[&Path]) -> Result<()> {
    println!("\nThe {FILES} slowest files that are decided, on one thread and on two");
    let on = |jobs: usize, command: &[String]| {
        [command, &[format!("--jobs={jobs}"), format!("--timeout={SECONDS_A_FILE}")]].concat()
    };
    let mut surveyed = Vec::new();
    for command in commands(bench, folders)? {
        surveyed.push((bench.once(&bench.binary, &on(2, &command))?, command));
    }
    surveyed.retain(|(run, _)| is_decided(run));
    surveyed.sort_by(|(a, _), (b, _)| b.seconds.total_cmp(&a.seconds));

    let mut pairs = Vec::new();
    for (_, command) in surveyed.into_iter().take(FILES) {
        let one = bench.throng(&on(1, &command))?;
        let two = bench.throng(&on(2, &command))?;
        let file = Path::new(&command[1]).file_name().unwrap_or_default().display();
        let title = format!("{file} {}", command[2..].join(" "));
        let remark = if is_decided(&one) { "" } else { ", undecided on one" };
        println!("  {title:28}{one}   {two}   {:4.1} times{remark}", one.seconds / two.seconds);
        pairs.push(Pair { theirs: one, ours: two });
    }
    let SpeedUp { wall, .. } = SpeedUp::of(&pairs, 0.0);
    bench.target(&format!("{wall:.2} times faster on two threads, of {TARGET}"), wall >= TARGET);
    Ok(())
}
