//! `check`, `prove` and `search`.

use std::path::{Path, PathBuf};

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
use super::files::{is_same_file, save_runs, write_file};
use super::input::Input;
use super::lemmas;
use super::options::Common;
use super::output::{print_aside, print_result};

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

/// What `check` and `prove` do with a proof.
#[derive(Args, Default)]
struct Proof {
    #[command(flatten)]
    certification: Certification,
    /// Exit with 5 if all holds but there is a warning
    #[arg(long)]
    deny_warnings: bool,
    /// From `prove --lemmas`.
    #[arg(skip)]
    lemmas: Option<PathBuf>,
}

impl Verification {
    /// A grammar has one way to be proved, whatever the engine.
    fn run(
        &self,
        common: &Common,
        proof: &Proof,
        engine: impl FnOnce(&Network, &Budget) -> Result<Outcome, Error>,
    ) -> Result<Exit> {
        ensure!(
            !(proof.certification.is_wanted() && self.input.is_grammar()),
            "a .gram file has no certificate; `export --format pnml` gives its nets"
        );
        self.run_either(common, proof, engine, |family, budget| family.prove(Bounds::default(), budget))
    }

    fn run_either(
        &self,
        common: &Common,
        proof: &Proof,
        on_network: impl FnOnce(&Network, &Budget) -> Result<Outcome, Error>,
        on_family: impl FnOnce(&Family, &Budget) -> Result<Outcome, Error>,
    ) -> Result<Exit> {
        self.check_outputs(common, proof)?;
        let mut loaded = None;
        let (outcome, certified) = common.with_budget(|budget| -> Result<_, Error> {
            if self.input.is_grammar() {
                return Ok((on_family(&self.input.family(budget)?, budget)?, Ok(())));
            }
            let network = loaded.insert(self.input.network(budget)?);
            let mut outcome = on_network(network, budget)?;
            let certified = proof.certification.write(network, &mut outcome, budget);
            Ok((outcome, certified))
        })?;
        // One output that fails does not keep the others from being written.
        let network = loaded.as_ref();
        if common.verbose > 0 {
            print_aside(&report::abstract_counterexamples(&outcome));
        }
        let printed = print_result(&outcome, report::text, common);
        let lemmas = proof.lemmas.as_ref().map_or(Ok(()), |path| self.save_lemmas(path, &outcome, network));
        let runs = self.save_run.as_ref().map_or(Ok(()), |path| save_runs(path, &SavedRuns::from(&outcome)));
        let page = self.html.as_ref().map_or(Ok(()), |path| {
            let outline = network.map(report::Outline::from).unwrap_or_default();
            write_file(path, report::html(&self.input.name(), &outcome, &outline))
        });
        printed.and(certified).and(lemmas).and(runs).and(page)?;

        let exit = outcome.summary().into();
        if exit == Exit::Success && proof.deny_warnings && !outcome.warnings.is_empty() {
            print_aside("error: there is a warning, and `--deny-warnings` is given\n");
            return Ok(Exit::Warned);
        }
        Ok(exit)
    }

    fn check_outputs(&self, common: &Common, proof: &Proof) -> Result<()> {
        let extended = proof.lemmas.as_deref().filter(|path| self.may_extend(path));
        let mut files = self.input.files(extended, common.json);
        proof.certification.reserve(&mut files)?;
        files.output("--lemmas", proof.lemmas.as_deref())?;
        files.output("--save-run", self.save_run.as_deref())?;
        files.output("--html", self.html.as_deref())?;
        match &proof.lemmas {
            Some(path) if extended.is_none() => lemmas::require_only_lemmas(path),
            _ => Ok(()),
        }
    }

    /// Whether `path` is one of the files of queries, and in a language that has lemmas.
    fn may_extend(&self, path: &Path) -> bool {
        let is_uppaal = |file: &Path| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("q"));
        !self.input.is_grammar() && self.input.queries.iter().any(|file| is_same_file(file, path) && !is_uppaal(file))
    }

    fn save_lemmas(&self, path: &Path, outcome: &Outcome, network: Option<&Network>) -> Result<()> {
        let has_proof = outcome.properties.iter().any(|property| property.finding.verdict() == Verdict::Proved);
        // With no proof there is nothing to save, and an earlier file is worth more than an empty one.
        let Some(network) = network.filter(|_| has_proof) else { return Ok(()) };
        let found: String = outcome.lemmas.iter().map(|lemma| format!("{lemma}\n")).collect();
        lemmas::save_found(path, &found, self.may_extend(path), network)
    }
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    verification: Verification,
    #[command(flatten)]
    proof: Proof,
    /// How obligations are decided
    #[arg(long, value_enum, default_value_t)]
    engine: CheckEngine,
    /// After a proof, how hard to look for signs that it is hollow
    #[arg(long, value_enum, default_value_t)]
    sanity: Sanity,
}

impl Check {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let options = CheckOptions { engine: self.engine, sanity: self.sanity };
        self.verification.run(common, &self.proof, |network, budget| throng::check(network, &options, budget))
    }
}

#[derive(Args)]
pub struct Prove {
    #[command(flatten)]
    verification: Verification,
    #[command(flatten)]
    proof: Proof,
    /// Where lemmas come from
    #[arg(long, value_enum, default_value_t)]
    engine: ProveEngine,
    /// Save the lemmas that were found in this file, for `check --queries`; what you wrote there stays
    #[arg(long, value_name = "FILE")]
    lemmas: Option<PathBuf>,
    /// After a proof, how hard to look for signs that it is hollow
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
        let proof = Proof { lemmas: self.lemmas, ..self.proof };
        self.verification.run(common, &proof, |network, budget| throng::prove(network, &options, budget))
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
            &Proof::default(),
            |network, budget| throng::search(network, &bounds.into(), budget),
            |family, budget| family.search(bounds, budget),
        )
    }
}
