//! Regenerates the result tables of Johnson and Mitra, "A Small Model Theorem for Rectangular Hybrid Automata
//! Networks" (FMOODS/FORTE 2012), beside their figures. Fails if a verdict or a cutoff differs.

use std::process::ExitCode;

use anyhow::{Context, Result};
use throng::batch::{Batch, BatchOptions, BatchResults, JobResult};
use throng::outcome::{Cost, PropertyOutcome};
use throng::{Budget, CheckEngine, Verdict};

/// Whether the property was proved, the seconds, and the quantifier instantiations.
type Figures = (bool, f64, u64);
/// The example, the property, its N0, e and k, and the figures for the correct and the buggy model.
type Row = (&'static str, &'static str, (usize, usize, usize), Figures, Figures);

const PUBLISHED: [Row; 14] = [
    ("SATS", "A", (9, 2, 1), (true, 0.47, 166), (true, 24.429, 63)),
    ("SATS", "B", (12, 2, 2), (true, 0.591, 373), (true, 0.595, 197)),
    ("SATS", "C", (12, 2, 2), (true, 0.586, 703), (false, 1.041, 113_485)),
    ("SATS", "D", (12, 2, 2), (true, 0.757, 8298), (false, 1.256, 1659)),
    ("Timed SATS", "A", (9, 2, 1), (true, 0.349, 66), (true, 0.34, 61)),
    ("Timed SATS", "B", (12, 2, 2), (true, 0.304, 673), (true, 0.317, 460)),
    ("Timed SATS", "C", (12, 2, 2), (true, 0.244, 373), (false, 1.763, 140_512)),
    ("Timed SATS", "E", (12, 2, 2), (true, 0.467, 3032), (false, 2.204, 26_958)),
    ("Fischer", "a", (8, 1, 2), (true, 0.498, 305), (true, 0.491, 305)),
    ("Fischer", "b", (6, 1, 1), (true, 0.33, 204), (true, 0.325, 204)),
    ("Fischer", "c", (6, 1, 1), (true, 0.376, 544), (true, 0.33, 544)),
    ("Fischer", "d", (8, 1, 2), (true, 0.396, 618), (false, 0.533, 2548)),
    ("Fischer", "e", (8, 1, 2), (true, 0.435, 1306), (false, 0.532, 1202)),
    ("Fischer", "f", (8, 1, 2), (true, 0.414, 1036), (false, 0.437, 3162)),
];

/// The same jobs, by both engines.
struct Runs {
    mbqi: BatchResults,
    auto: BatchResults,
}

fn job<'a>(results: &'a BatchResults, name: &str) -> Result<&'a JobResult> {
    let job = results.jobs.iter().find(|job| job.name == name).with_context(|| format!("no job `{name}`"))?;
    job.error.clone().map_or(Ok(job), |error| Err(error.into()))
}

fn property<'a>(job: &'a JobResult, name: &str) -> Result<&'a PropertyOutcome> {
    let found = job.outcome.properties.iter().find(|property| property.name == name);
    found.with_context(|| format!("job `{}` has no property `{name}`", job.name))
}

impl Runs {
    /// Prints one line, and returns whether both engines agree with what was published.
    fn compare(&self, row: &Row, buggy: bool) -> Result<bool> {
        let &(example, name, (n0, e, k), correct_figures, buggy_figures) = row;
        let (title, (proved, seconds, instantiations)) =
            if buggy { (format!("{example}, buggy"), buggy_figures) } else { (example.to_owned(), correct_figures) };
        let published = if proved { Verdict::Proved } else { Verdict::NotInductive };
        let (swept, auto) = (property(job(&self.mbqi, &title)?, name)?, job(&self.auto, &title)?);
        let agrees = [swept, property(auto, name)?].iter().all(|found| {
            let cutoff = found.cutoff.as_ref().map(|cutoff| (cutoff.n0, cutoff.e, cutoff.k));
            found.finding.verdict() == published && cutoff == Some((n0, e, k))
        });
        let cutoff = swept.cutoff.as_ref().context("no cutoff")?;
        let Cost { seconds: own_seconds, instantiations: own_instantiations } = swept.cost.context("no cost")?;
        println!(
            "{title:17} {name} | {:13} {own_seconds:6.3} {own_instantiations:7} {:3} {} {} \
             | {published:13} {seconds:6.3} {instantiations:7} {n0:3} {e} {k} | {:7.3}{}",
            swept.finding.verdict(),
            cutoff.n0,
            cutoff.e,
            cutoff.k,
            auto.outcome.seconds,
            if agrees { "" } else { "  DIFFERS" }
        );
        Ok(agrees)
    }

    fn table(&self, title: &str, includes: impl Fn(&Row) -> bool, models: &[bool]) -> Result<bool> {
        let columns = format!("{:13} {:>6} {:>7} {:>3} e k", "verdict", "time", "QI", "N0");
        println!("{title:19} | {:36} | {:36} | default", "--engine mbqi", "published");
        println!("{:19} | {columns} | {columns} | per job", "");
        let mut agrees = true;
        for &buggy in models {
            for row in PUBLISHED.iter().filter(|row| includes(row)) {
                agrees &= self.compare(row, buggy)?;
            }
        }
        println!();
        Ok(agrees)
    }
}

fn main() -> Result<ExitCode> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "case-studies/published.toml".to_owned());
    let batch = Batch::load(path)?;
    let run = |engine| {
        let options = BatchOptions { engine: Some(engine), ..BatchOptions::default() };
        batch.run(&options, &Budget::default().with_jobs(1), |_| {})
    };
    let runs = Runs { mbqi: run(CheckEngine::Mbqi), auto: run(CheckEngine::Auto) };
    let agrees = runs.table("SATS", |row| row.0 == "SATS" || row.1 == "E", &[false])?
        & runs.table("Fischer", |row| row.0 == "Fischer", &[false])?
        & runs.table("Correct and buggy", |_| true, &[false, true])?;
    println!("Times are in seconds, and QI counts quantifier instantiations. The published figures are from 2012.");
    println!("On one thread, mbqi took {:.3} s in all and the default {:.3} s.", runs.mbqi.seconds, runs.auto.seconds);
    println!(
        "{}",
        if agrees { "Every verdict and cutoff is as published." } else { "Some verdict or cutoff DIFFERS." }
    );
    Ok(if agrees { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
