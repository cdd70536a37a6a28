//! Generated inputs of the usual size and of 10 and 100 times that, through the commands and the library.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use throng::{Budget, Error, Network, Outcome};

use crate::case_study;
use crate::measure::Bench;

/// A timed pipeline of stages, of which all but the first are behind one lock.
struct Pipeline {
    locations: usize,
    /// Besides the one from each stage to the next.
    shortcuts: usize,
    variables: usize,
    properties: usize,
}

const USUAL: Pipeline = Pipeline { locations: 5, shortcuts: 2, variables: 2, properties: 3 };

impl Pipeline {
    fn text(&self) -> String {
        let Self { locations, shortcuts, variables, properties } = *self;
        let stage = |k: usize| 1 + k % (locations - 1);
        let mut lines =
            vec!["param D: real = 2\nglobal owner: index = none\nautomaton worker(i) {\nvar x: clock = 0\ninitial location s0".to_owned()];
        lines.extend((0..variables).map(|k| format!("var v{k}: int = 0")));
        lines.extend((1..locations).map(|k| format!("location s{k} {{ invariant x[i] <= D + {} }}", k % 7)));
        lines.push("transition s0 -> s1 { when owner = none; owner := i; x[i] := 0 }".to_owned());
        for k in 1..locations {
            let counts =
                (0..variables).filter(|&v| stage(v) == k).map(|v| format!("v{v}[i] := v{v}[i] + 1; ")).join("");
            let (next, release) = if k + 1 == locations { (0, "owner := none") } else { (k + 1, "") };
            lines.push(format!("transition s{k} -> s{next} {{ when x[i] >= 1; x[i] := 0; {counts}{release} }}"));
        }
        lines.extend((0..shortcuts).map(|k| {
            format!("transition t{k}: s{} -> s{} {{ when x[i] >= 1/{}; x[i] := 0 }}", stage(k), stage(7 * k + 3), k + 2)
        }));
        lines.push("}\nproperty held: forall i: q[i] != s0 implies owner = i".to_owned());
        lines.extend((1..properties).map(|k| match k % 2 {
            0 => format!(
                "property p{k}: forall i: q[i] = s{} implies v{}[i] >= -{k} and x[i] <= {}",
                stage(k),
                k % variables,
                8 + k
            ),
            _ => format!("property p{k}: forall i, j: q[i] = s{} and q[j] = s{} implies i = j", stage(k), stage(3 * k)),
        }));
        lines.push(format!(
            "property counted: forall i: {}",
            (0..variables).map(|v| format!("v{v}[i] >= 0")).join(" and ")
        ));
        lines.join("\n")
    }
}

const LIMIT: Duration = Duration::from_secs(20);
const COMMANDS: [&str; 10] =
    ["check", "prove", "search", "simulate", "replay", "synth", "explore", "mutate", "certify", "export"];

/// The same model without the property that makes the others inductive.
fn bare(text: &str) -> String {
    text.lines().filter(|line| !line.starts_with("property held")).join("\n")
}

fn commands(bench: &Bench, title: &str, pipeline: &Pipeline) -> Result<()> {
    let text = pipeline.text();
    let (file, bare) = (bench.write("pipeline.rha", &text)?, bench.write("bare.rha", &bare(&text))?);
    let (saved, folder) = (format!("{file}.json"), format!("{file}.proof"));
    let runs: [(&[&str], i32); COMMANDS.len()] = [
        (&["check", &file], 0),
        (&["prove", &bare], 0),
        (&["search", &file], 4),
        (&["simulate", &file, "--save-run", &saved], 0),
        (&["replay", &file, &saved], 0),
        (&["synth", &file, "--for=D"], 0),
        (&["explore", &bare], 3),
        (&["mutate", &file], 0),
        (&["check", &file, "--certificate", &folder], 0),
        (&["export", &file], 0),
    ];
    print!("  {title:16}");
    for (arguments, exit) in runs {
        let run = bench.throng(&[arguments, &["--timeout", &LIMIT.as_secs().to_string()]].concat())?;
        let is_done = run.exit == Some(exit) && run.seconds < LIMIT.as_secs_f64();
        print!("{:>9}", if is_done { format!("{:.3}", run.seconds) } else { "-".to_owned() });
    }
    // In a process of its own: memory that this one took would count against every later child.
    print!("  {}", bench.program(&std::env::current_exe()?, &["--library", &file])?.output);
    Ok(())
}

/// Prints the seconds that the library takes to load a model and to check, prove and search it.
pub fn time_library(model: &Path) -> Result<()> {
    type Call<'a> = &'a dyn Fn(&Network, &Budget) -> Result<Outcome, Error>;
    let text = std::fs::read_to_string(model)?;
    let calls: [(&str, Call); 3] = [
        (&text, &|network, budget| throng::check(network, &Default::default(), budget)),
        (&bare(&text), &|network, budget| throng::prove(network, &Default::default(), budget)),
        (&text, &|network, budget| throng::search(network, &Default::default(), budget)),
    ];
    for (text, call) in calls {
        let started = Instant::now();
        call(&Network::parse(text)?, &Budget::default().with_timeout(LIMIT))?;
        print!("{:7.3}", started.elapsed().as_secs_f64());
    }
    println!();
    Ok(())
}

pub fn run(bench: &mut Bench) -> Result<()> {
    println!("\nSeconds on generated models; - is not done in {} s", LIMIT.as_secs());
    println!("  {:16}{}  library check, prove, search", "", COMMANDS.map(|title| format!("{title:>9}")).concat());
    commands(bench, "usual", &USUAL)?;
    for factor in [10, 100] {
        commands(bench, &format!("{} locations", 5 * factor), &Pipeline { locations: 5 * factor, ..USUAL })?;
        commands(bench, &format!("{} transitions", 7 * factor), &Pipeline { shortcuts: 7 * factor - 5, ..USUAL })?;
        commands(bench, &format!("{} variables", 2 * factor), &Pipeline { variables: 2 * factor, ..USUAL })?;
        commands(bench, &format!("{} properties", 4 * factor), &Pipeline { properties: 4 * factor - 1, ..USUAL })?;
    }
    let large = bench.write("large.rha", &Pipeline { locations: 200, properties: 99, ..USUAL }.text())?;
    bench.within("200 locations, 100 properties", &["check", &large], 0, 5.0)?;
    for jobs in [10, 100, 1000] {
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
