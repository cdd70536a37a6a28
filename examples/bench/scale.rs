//! Generated models of the usual size and of 100 times that, through the commands and the library.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use throng::{Budget, Changes, Error, Network, Outcome, Source};

use crate::case_study;
use crate::families::{FAMILIES, Generated, Pipeline, USUAL};
use crate::measure::{Bench, Measurement};

const LIMIT: Duration = Duration::from_secs(5);
/// The exit code of a command that does not take such a model.
const REFUSED: i32 = 2;

/// A column of the table.
struct Column {
    title: &'static str,
    /// A word in capitals stands for a file of the row.
    arguments: &'static str,
    /// The exit codes with which it has done its job.
    exits: &'static [i32],
}

const COLUMNS: [Column; 12] = [
    Column { title: "check", arguments: "check MODEL", exits: &[0] },
    Column { title: "prove", arguments: "prove BARE", exits: &[0] },
    Column { title: "search", arguments: "search MODEL", exits: &[4] },
    Column { title: "simulate", arguments: "simulate MODEL --save-run RUN", exits: &[0] },
    Column { title: "replay", arguments: "replay MODEL RUN", exits: &[0] },
    Column { title: "synth", arguments: "synth MODEL --for=D", exits: &[0] },
    Column { title: "explore", arguments: "explore BARE", exits: &[0, 3, 4] },
    Column { title: "mutate", arguments: "mutate MODEL", exits: &[0, 4] },
    Column { title: "batch", arguments: "batch CONFIG", exits: &[0] },
    Column { title: "export", arguments: "export MODEL", exits: &[0] },
    Column { title: "certify", arguments: "check MODEL --certificate FOLDER", exits: &[0] },
    Column { title: "reports", arguments: "check MODEL --html PAGE --json", exits: &[0] },
];

/// The paths of one generated model.
struct Files {
    model: String,
    /// The model without its lemmas.
    bare: String,
    queries: Option<String>,
    /// A batch that checks it.
    config: String,
}

impl Files {
    fn write(bench: &Bench, generated: &Generated) -> Result<Self> {
        let mut paths = Vec::new();
        for (name, text) in &generated.files {
            let bare = text.lines().filter(|line| !line.trim_start().starts_with("lemma ")).join("\n");
            paths.push([bench.write(name, text)?, bench.write(&format!("bare-{name}"), &bare)?]);
        }
        let [model, bare] = paths.swap_remove(0);
        let queries = generated.queries.map(|name| Path::new(&model).with_file_name(name).display().to_string());
        let mut config = format!("[[job]]\nmodel = '{}'\n", generated.files[0].0);
        config.extend(generated.queries.map(|name| format!("queries = '{name}'")));
        Ok(Self { config: bench.write("jobs.toml", &config)?, model, bare, queries })
    }

    fn arguments(&self, column: &Column) -> Vec<String> {
        let fill_in = |word: &str| match word {
            "MODEL" => self.model.clone(),
            "BARE" => self.bare.clone(),
            "CONFIG" => self.config.clone(),
            "RUN" => format!("{}.json", self.model),
            "PAGE" => format!("{}.html", self.model),
            "FOLDER" => format!("{}.proof", self.model),
            _ => word.to_owned(),
        };
        let mut arguments = column.arguments.split(' ').map(fill_in).collect_vec();
        arguments.push(format!("--timeout={}", LIMIT.as_secs()));
        arguments.extend(self.queries_option().filter(|_| column.title != "batch"));
        arguments
    }

    fn queries_option(&self) -> Option<String> {
        self.queries.as_ref().map(|queries| format!("--queries={queries}"))
    }
}

fn cell(column: &Column, run: &Measurement) -> String {
    match run.exit {
        _ if run.seconds >= LIMIT.as_secs_f64() => "-".to_owned(),
        Some(exit) if column.exits.contains(&exit) => format!("{:.2}", run.seconds),
        Some(REFUSED) => "n/a".to_owned(),
        _ => "?".to_owned(),
    }
}

fn row(bench: &Bench, title: &str, generated: &Generated) -> Result<()> {
    let files = Files::write(bench, generated)?;
    print!("  {title:24}");
    for column in &COLUMNS {
        print!("{:>9}", cell(column, &bench.throng_once(&files.arguments(column))?));
    }
    // In a process of its own: memory that this one took would count against every later child.
    let arguments = [format!("--library={}", files.model)].into_iter().chain(files.queries_option()).collect_vec();
    print!("  {}", bench.once(&std::env::current_exe()?, &arguments)?.output);
    Ok(())
}

/// Prints the seconds that the library takes to load a model and to check, prove and search it.
pub fn time_library(model: &Path, queries: Option<&Path>) -> Result<()> {
    type Call = fn(&Network, &Budget) -> Result<Outcome, Error>;
    let calls: [Call; 3] = [
        |network, budget| throng::check(network, &Default::default(), budget),
        |network, budget| throng::prove(network, &Default::default(), budget),
        |network, budget| throng::search(network, &Default::default(), budget),
    ];
    let changes = Changes { queries: queries.into_iter().map(Source::read).try_collect()?, ..Changes::default() };
    for call in calls {
        let started = Instant::now();
        call(&Network::from_source(&Source::read(model)?, &changes)?, &Budget::default().with_timeout(LIMIT))?;
        print!("{:6.2}", started.elapsed().as_secs_f64());
    }
    println!();
    Ok(())
}

/// The table has the families with `only` in their names.
pub fn run(bench: &mut Bench, only: &str) -> Result<()> {
    println!("\nSeconds on generated models: - is not done in {} s, ? is undecided, n/a is refused", LIMIT.as_secs());
    let titles = COLUMNS.map(|column| format!("{:>9}", column.title)).concat();
    println!("  {:24}{titles}  library check, prove, search", "");
    for family in FAMILIES.iter().filter(|family| family.name.contains(only)) {
        for size in [family.size, 100 * family.size] {
            row(bench, &format!("{}, {size} {}", family.name, family.unit), &(family.generate)(size))?;
        }
    }

    let long = Files::write(bench, &Pipeline { locations: 500, ..USUAL }.model())?.model;
    bench.within("mutate, 500 locations", &["mutate", &long], 0, 5.0)?;
    bench.within("certificate, 500 locations", &["check", &long, "--certificate", &format!("{long}.proof")], 0, 5.0)?;
    let large = Files::write(bench, &Pipeline { locations: 200, properties: 100, ..USUAL }.model())?.model;
    bench.within("200 locations, 100 properties", &["check", &large], 0, 5.0)?;
    bench.within("Fischer, N = 100", &["prove", &case_study("fischer.rha"), "--property=f", "--set=N=100"], 0, 0.2)?;
    batches(bench)
}

fn batches(bench: &mut Bench) -> Result<()> {
    for jobs in [10, 1000] {
        let job = |k: usize| {
            let (a, b) = (1 + k % 37, 1 + k % 41);
            let verdict = if a < b { "proved" } else { "not-inductive" };
            let model = toml::Value::from(case_study("fischer.rha"));
            format!(
                "[[job]]\nname = 'v{k}'\nmodel = {model}\nassumptions.timing = 'A = {a} and B = {b}'\nexpect.f = '{verdict}'\nexpect.e = '{verdict}'\nexpect.d = '{verdict}'\n"
            )
        };
        let run = bench.throng(&["batch", &bench.write("variants.toml", &(0..jobs).map(job).join("\n"))?])?;
        println!("  {:34}{run}", format!("batch of {jobs} variants"));
        if jobs == 1000 {
            bench.target("under 30 s and 500 MB", run.exit == Some(0) && run.seconds < 30.0 && run.megabytes < 500);
        }
    }
    Ok(())
}
