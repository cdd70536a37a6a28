//! `check`, `prove` and `search`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use serde::Serialize;
use throng::certificate::NoCertificate;
use throng::limits::MAX_PROCESSES;
use throng::runs::SavedRuns;
use throng::{
    Budget, CheckEngine, CheckOptions, Network, Outcome, Problem, ProveEngine, ProveOptions, Question, Sanity,
    SearchOptions, Verdict, report,
};

use super::Exit;
use super::allocator;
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

/// What `--json` prints.
#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    no_certificate: Option<&'a NoCertificate>,
}

/// All that is done within the time limit.
struct Work {
    problem: Problem,
    outcome: Outcome,
    /// What `Certification::write` returned.
    certified: Result<Option<NoCertificate>>,
}

impl Verification {
    fn run(&self, common: &Common, proof: &Proof, question: &Question) -> Result<Exit> {
        self.check_outputs(common, proof)?;
        let Work { problem, outcome, certified } = common.with_budget(|budget| self.work(proof, question, budget))?;
        if common.verbose > 0 {
            print_aside(&report::abstract_counterexamples(&outcome));
        }

        let shows_cutoffs = matches!(question, Question::Check(_)) || common.verbose > 0;
        let shown = if shows_cutoffs { &outcome } else { &outcome.without_cutoffs() };

        // One output that fails does not keep the others from being written.
        let document = Document { outcome: &outcome, no_certificate: certified.as_ref().ok().and_then(Option::as_ref) };
        let printed = print_result(&document, |_| report::text(shown), common);
        let mut results = vec![printed, certified.map(drop)];
        if let Some(path) = &proof.lemmas
            && let Some(network) = problem.network()
        {
            results.push(self.save_lemmas(path, &outcome, network));
        }
        if let Some(path) = &self.save_run {
            results.push(save_runs(path, &SavedRuns::from(&outcome)));
        }
        if let Some(path) = &self.html {
            results.push(write_file(path, report::html(&self.input.name(), shown, &problem.outline())));
        }
        results.into_iter().collect::<Result<()>>()?;

        let exit = outcome.summary().into();
        if exit == Exit::Success && proof.deny_warnings && !outcome.warnings.is_empty() {
            print_aside("error: there is a warning, and `--deny-warnings` is given\n");
            return Ok(Exit::Warned);
        }
        Ok(exit)
    }

    fn work(&self, proof: &Proof, question: &Question, budget: &Budget) -> Result<Work> {
        let problem = self.input.problem(budget)?;
        let Some(network) = problem.network() else {
            let wants_certificate = proof.certification.is_wanted();
            ensure!(!wants_certificate, "a .gram file has no certificate; `export --format pnml` gives its nets");
            let extends_queries = proof.lemmas.as_ref().is_some_and(|path| self.may_extend(path));
            ensure!(!extends_queries, "a .gram file has no lemmas to add to a file of queries");
            return Ok(Work { outcome: problem.answer(question, budget)?, problem, certified: Ok(None) });
        };
        let mut outcome = problem.answer(question, budget)?;
        let certified = proof.certification.write(network, &mut outcome, budget);
        Ok(Work { problem, outcome, certified })
    }

    /// Fails unless every output can be written, with no harm to another file.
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
        self.input.queries.iter().any(|file| is_same_file(file, path) && !is_uppaal(file))
    }

    fn save_lemmas(&self, path: &Path, outcome: &Outcome, network: &Network) -> Result<()> {
        // With no proof there is nothing to save, and an earlier file is worth more than an empty one.
        if outcome.properties.iter().all(|property| property.finding.verdict() != Verdict::Proved) {
            return Ok(());
        }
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
        self.verification.run(common, &self.proof, &Question::Check(options))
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
    /// For benchmarks: explore zones without renaming processes
    #[arg(long)]
    no_symmetry: bool,
}

impl Prove {
    pub fn run(self, common: &Common) -> Result<Exit> {
        // An exploration leaves no formula to save.
        let wants_formulas = self.lemmas.is_some() || self.proof.certification.is_wanted();
        let engine = match self.engine {
            ProveEngine::Zones if wants_formulas => bail!("`--engine zones` gives no lemmas and no certificate"),
            ProveEngine::Auto if wants_formulas => ProveEngine::Symbolic,
            engine => engine,
        };
        if engine == ProveEngine::Zones {
            allocator::keep_small();
        }
        let options = ProveOptions {
            engine,
            symmetry: !self.no_symmetry,
            prepass: !self.no_prepass,
            control_flow: !self.no_control_flow,
            sanity: self.sanity,
        };
        let proof = Proof { lemmas: self.lemmas, ..self.proof };
        self.verification.run(common, &proof, &Question::Prove(options))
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
        let question = Question::Search { max_n: self.max_n.map(|n| n as usize), depth: self.depth };
        self.verification.run(common, &Proof::default(), &question)
    }
}
