//! `check`, `prove` and `search`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use throng::counting::{Bounds, Family};
use throng::limits::MAX_PROCESSES;
use throng::runs::SavedRuns;
use throng::{
    Budget, CheckEngine, CheckOptions, Error, Network, Outcome, ProveEngine, ProveOptions, Sanity, SearchOptions,
    Verdict, report,
};

use super::Exit;
use super::certificate::Certification;
use super::options::{Common, Input};
use super::output::{print_result, save_runs, write_file};

/// What the three commands have in common: a model in, verdicts out.
#[derive(Args)]
struct Verification {
    #[command(flatten)]
    input: Input,
    /// Save the runs that are found, for `replay`
    #[arg(long, value_name = "FILE")]
    save_run: Option<PathBuf>,
    /// Also write a page with the verdicts, the automata and the counterexamples
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Verification {
    /// A grammar has one way to be proved, whatever the engine.
    fn run(
        &self,
        common: &Common,
        certification: &Certification,
        engine: impl FnOnce(&Network, &Budget) -> Result<Outcome, Error>,
    ) -> Result<Exit> {
        ensure!(
            !(certification.is_wanted() && self.input.is_grammar()),
            "a .gram file has no certificate; `export --format pnml` gives its nets"
        );
        self.run_either(common, certification, engine, |family, budget| family.prove(Bounds::default(), budget))
    }

    fn run_either(
        &self,
        common: &Common,
        certification: &Certification,
        on_network: impl FnOnce(&Network, &Budget) -> Result<Outcome, Error>,
        on_family: impl FnOnce(&Family, &Budget) -> Result<Outcome, Error>,
    ) -> Result<Exit> {
        let mut loaded = None;
        let (outcome, certified) = common.with_budget(|budget| -> Result<_, Error> {
            if self.input.is_grammar() {
                return Ok((on_family(&self.input.family()?, budget)?, Ok(())));
            }
            let network = loaded.insert(self.input.network()?);
            let mut outcome = on_network(network, budget)?;
            let certified = certification.write(network, &mut outcome, budget);
            Ok((outcome, certified))
        })?;
        print_result(&outcome, report::text, common)?;
        certified?;
        if let Some(path) = &self.save_run {
            save_runs(path, &SavedRuns::from(&outcome))?;
        }
        if let Some(path) = &self.html {
            let outline = loaded.as_ref().map(report::Outline::from).unwrap_or_default();
            write_file(path, &report::html(&self.input.model.display().to_string(), &outcome, &outline))?;
        }
        Ok(outcome.summary().into())
    }
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    verification: Verification,
    #[command(flatten)]
    certification: Certification,
    /// How obligations are decided
    #[arg(long, value_enum, default_value_t)]
    engine: CheckEngine,
    /// After a proof, how hard to look for parts of the model that never run
    #[arg(long, value_enum, default_value_t)]
    sanity: Sanity,
}

impl Check {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let options = CheckOptions { engine: self.engine, sanity: self.sanity };
        self.verification.run(common, &self.certification, |network, budget| throng::check(network, &options, budget))
    }
}

#[derive(Args)]
pub struct Prove {
    #[command(flatten)]
    verification: Verification,
    #[command(flatten)]
    certification: Certification,
    /// Where lemmas come from
    #[arg(long, value_enum, default_value_t)]
    engine: ProveEngine,
    /// Write the lemmas that were found to this file, for `check --queries`
    #[arg(long, value_name = "FILE")]
    lemmas: Option<PathBuf>,
    /// After a proof, how hard to look for parts of the model that never run
    #[arg(long, value_enum, default_value_t)]
    sanity: Sanity,
    /// For benchmarks: draw no candidate lemmas from small instances
    #[arg(long)]
    no_prepass: bool,
    /// For benchmarks: give the discrete part of the model no priority
    #[arg(long)]
    no_control_flow: bool,
}

impl Prove {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let options = ProveOptions {
            engine: self.engine,
            prepass: !self.no_prepass,
            control_flow: !self.no_control_flow,
            sanity: self.sanity,
        };
        let mut found = None;
        let exit = self.verification.run(common, &self.certification, |network, budget| {
            let outcome = throng::prove(network, &options, budget)?;
            let has_proof = outcome.properties.iter().any(|property| property.finding.verdict() == Verdict::Proved);
            found = has_proof.then(|| outcome.lemmas.iter().map(|lemma| format!("{lemma}\n")).collect::<String>());
            Ok(outcome)
        })?;
        // With no proof there is nothing to save, and an earlier file is worth more than an empty one.
        self.lemmas.zip(found).map_or(Ok(()), |(path, lemmas)| write_file(&path, &lemmas))?;
        Ok(exit)
    }
}

#[derive(Args)]
pub struct Search {
    #[command(flatten)]
    verification: Verification,
    /// The most processes [default: 4, or the least N that the model allows; for a grammar, a fixed effort]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_PROCESSES as u64))]
    max_n: Option<u64>,
    #[arg(long, value_name = "STEPS", help = format!("The most discrete steps [default: {}, for a grammar any]", SearchOptions::default().depth))]
    depth: Option<usize>,
}

impl Search {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let bounds = Bounds { max_n: self.max_n.map(|n| n as usize), depth: self.depth };
        self.verification.run_either(
            common,
            &Certification::default(),
            |network, budget| throng::search(network, &bounds.into(), budget),
            |family, budget| family.search(bounds, budget),
        )
    }
}
