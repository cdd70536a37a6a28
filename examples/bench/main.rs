//! The benchmarks behind docs/performance.md. Exits 1 if a target is missed.

mod cubicle;
mod editor;
mod families;
mod measure;
mod peers;
mod scale;
mod spaceex;
mod tchecker;
mod threads;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use measure::Bench;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Published,
    Prove,
    Ablation,
    Others,
    Scale,
    Editor,
    Cubicle,
    Spaceex,
    Tchecker,
    Threads,
}

#[derive(Parser)]
struct Arguments {
    /// What to run; by default, everything
    parts: Vec<Part>,
    /// A folder of .cub files with cubicle.tsv [default: ../shared/corpus/cubicle beside the checkout]
    #[arg(long)]
    corpus: Option<PathBuf>,
    /// A folder of SpaceEx models with phaverlite.tsv [default: ../shared/targets/spaceex beside the checkout]
    #[arg(long)]
    spaceex_corpus: Option<PathBuf>,
    /// Prints a SpaceEx model as a PHAVerLite script [default: ../shared/tools/spaceex-to-phaver]
    #[arg(long)]
    converter: Option<PathBuf>,
    /// Take only the SpaceEx, timed and generated models with this in their names
    #[arg(long, default_value = "", hide_default_value = true)]
    only: String,
    #[arg(long, hide = true)]
    library: Option<PathBuf>,
    #[arg(long, hide = true)]
    queries: Option<PathBuf>,
}

/// Case studies to prove with their lemmas removed, and the seconds that each may take.
const PROOFS: [(&str, Option<&str>, f64); 12] = [
    ("fischer", Some("f"), 0.3),
    ("fischer-classic", None, 0.3),
    ("fischer-drift", None, 0.3),
    ("timed-sats", Some("E"), 0.3),
    ("sats-separation", None, 0.3),
    ("sats-all-pairs", None, 3.0),
    ("leader-election", None, 1.0),
    ("ticket-lock", None, 1.0),
    ("lynch-shavit", None, 1.0),
    ("train-gate", None, 1.0),
    ("barrier", None, 1.0),
    ("german", None, 1.0),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn case_study(name: &str) -> String {
    root().join("case-studies").join(name).display().to_string()
}

fn main() -> Result<ExitCode> {
    let Arguments { parts, corpus, spaceex_corpus, converter, only, library, queries } = Arguments::parse();
    if let Some(model) = library {
        return scale::time_library(&model, queries.as_deref()).map(|()| ExitCode::SUCCESS);
    }
    let wanted = |part| parts.is_empty() || parts.contains(&part);
    let mut bench = Bench::new()?;
    if wanted(Part::Published) {
        published(&mut bench)?;
    }
    if wanted(Part::Prove) {
        proofs(&mut bench)?;
    }
    if wanted(Part::Ablation) {
        ablation(&bench)?;
    }
    if wanted(Part::Others) {
        others(&mut bench)?;
    }
    if wanted(Part::Scale) {
        scale::run(&mut bench, &only)?;
    }
    if wanted(Part::Editor) && (editor::has_neovim() || !parts.is_empty()) {
        editor::run(&mut bench)?;
    }
    let corpus = corpus.unwrap_or_else(|| root().join("../shared/corpus/cubicle"));
    if wanted(Part::Cubicle) && (corpus.is_dir() || !parts.is_empty()) {
        cubicle::run(&mut bench, &corpus)?;
    }
    let spaceex_corpus = spaceex_corpus.unwrap_or_else(|| root().join("../shared/targets/spaceex"));
    if wanted(Part::Spaceex) && (spaceex_corpus.is_dir() || !parts.is_empty()) {
        let converter = converter.unwrap_or_else(|| root().join("../shared/tools/spaceex-to-phaver"));
        spaceex::run(&mut bench, &spaceex_corpus, &converter, &only)?;
    }
    if wanted(Part::Tchecker) {
        tchecker::run(&mut bench, &only)?;
    }
    if wanted(Part::Threads) {
        threads::run(&mut bench, &[&corpus, &spaceex_corpus])?;
    }
    Ok(if bench.misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn published(bench: &mut Bench) -> Result<()> {
    println!("\nThe 28 published verdicts, and the bugs behind them");
    let config = case_study("published.toml");
    let auto = bench.throng(&["batch", &config])?;
    let mbqi = bench.throng(&["batch", &config, "--engine=mbqi", "--jobs=1"])?;
    println!("  default engine      {auto}\n  mbqi on one thread  {mbqi}");
    let ratio = mbqi.seconds / auto.seconds;
    bench.target(&format!("{ratio:.1} times faster, of 25"), ratio >= 25.0 && [auto.exit, mbqi.exit] == [Some(0); 2]);
    bench.target("under 150 MB", auto.megabytes < 150);
    bench.within("search, buggy Fischer", &["search", &case_study("fischer-buggy.rha")], 1, 0.3)?;
    for model in ["fischer.rha", "sats.rha"] {
        let run = bench.throng(&["mutate", &case_study(model), "--json"])?;
        let variants =
            serde_json::from_str::<serde_json::Value>(&run.output)?["variants"].as_array().map_or(0, Vec::len);
        let rate = variants as f64 / run.seconds;
        bench.target(&format!("mutate {model}: {variants} variants at {rate:.0} a second, of 20"), rate >= 20.0);
    }
    Ok(())
}

fn others(bench: &mut Bench) -> Result<()> {
    println!("\nParameters and grammars");
    let untimed = std::fs::read_to_string(case_study("fischer.rha"))?.replace("assume timing: A < B", "");
    let untimed = bench.write("untimed.rha", &untimed)?;
    bench.within("synth, Fischer", &["synth", &untimed, "--for=A,B"], 0, 2.0)?;
    bench.within("synth, SATS separation", &["synth", &case_study("sats-separation.rha"), "--for=G"], 0, 2.0)?;
    for name in ["key-ring", "token-ring", "star", "tree", "philosophers"] {
        bench.within(name, &["prove", &case_study(&format!("grammars/{name}.gram"))], 1, 0.3)?;
    }
    Ok(())
}

/// The arguments that prove a case study from its property alone.
fn without_lemmas(bench: &Bench, name: &str, property: Option<&str>) -> Result<Vec<String>> {
    let text = throng::Network::load(case_study(&format!("{name}.rha")))?.to_rha();
    let kept: Vec<&str> = text.lines().filter(|line| !line.starts_with("lemma ")).collect();
    let file = bench.write(&format!("{name}.rha"), &kept.join("\n"))?;
    Ok(["prove".to_owned(), file].into_iter().chain(property.map(|name| format!("--property={name}"))).collect())
}

fn proofs(bench: &mut Bench) -> Result<()> {
    println!("\nProofs from the property alone");
    for (name, property, limit) in PROOFS {
        bench.within(name, &without_lemmas(bench, name, property)?, 0, limit)?;
    }
    let too_close = [without_lemmas(bench, "sats-separation", None)?, vec!["--set=G=12.2".to_owned()]].concat();
    bench.within("sats-separation, G = 12.2", &too_close, 1, 0.3)
}

fn ablation(bench: &Bench) -> Result<()> {
    println!("\nSeconds to a proof on one thread, with each aid switched off; - is no proof in 10 s");
    println!("  {:18}{:>10}{:>14}{:>17}", "", "default", "no pre-pass", "no control flow");
    for (name, property, _) in PROOFS {
        let time = |switch: Option<&str>| -> Result<String> {
            let options = ["--jobs=1", "--timeout=10", "--engine=pdr"].into_iter().chain(switch).map(str::to_owned);
            let run =
                bench.throng(&without_lemmas(bench, name, property)?.into_iter().chain(options).collect::<Vec<_>>())?;
            Ok(if run.exit == Some(0) { format!("{:.3}", run.seconds) } else { "-".to_owned() })
        };
        println!(
            "  {name:18}{:>10}{:>14}{:>17}",
            time(None)?,
            time(Some("--no-prepass"))?,
            time(Some("--no-control-flow"))?
        );
    }
    Ok(())
}
