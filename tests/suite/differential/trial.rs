//! One random network, put to every command.

use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use throng::runs::{SimulateOptions, simulate};
use throng::trace::Trace;
use throng::{
    Budget, Changes, CheckEngine, CheckOptions, Error, Network, Outcome, ProveEngine, ProveOptions, Sanity,
    SearchOptions, Source,
};

use super::ledger::{Claim, Command, Ledger};
use super::networks::Generator;
use super::sketch::{Sketch, renamed};

const CONJECTURES: usize = 8;
const SEARCH: SearchOptions = SearchOptions { max_n: Some(2), depth: 3 };

pub struct Trial {
    /// The network as it was last put to a command.
    pub text: String,
    pub ledger: Ledger,
    /// The time that each command took.
    pub times: Vec<(String, Duration)>,
    /// For each command.
    timeout: Duration,
    random: Rng,
}

/// A formula, and a run that breaks it if one was seen.
type Candidate = (String, Option<Claim>);

impl Trial {
    /// The ledger has no verdicts if no initial state was found.
    pub fn run(seed: u64, timeout: Duration) -> Self {
        let mut generator = Generator::new(seed);
        let network = generator.network();
        let random = generator.writer.random.fork();
        let mut trial = Self { text: String::new(), ledger: Ledger::default(), times: Vec::new(), timeout, random };
        let properties = trial.properties(&network, &mut generator);
        if !properties.is_empty() {
            trial.compare(&network.with(properties));
        }
        trial
    }

    fn load(&mut self, text: &str, n: Option<usize>) -> Option<Network> {
        let values = n.map(|n| ("N".to_owned(), n.to_string())).into_iter().collect();
        let network = Network::from_source(&Source::new("random.rha", text), &Changes { values, ..Changes::default() });
        network.map_err(|error| self.ledger.faults.push(format!("it does not load: {error}"))).ok()
    }

    /// The only input error that a network which loads can have is that it cannot start.
    fn call<T>(&mut self, source: &str, command: impl FnOnce(&Budget) -> Result<T, Error>) -> Option<T> {
        let started = Instant::now();
        let result = command(&Budget::default().with_jobs(1).with_timeout(self.timeout));
        self.times.push((source.to_owned(), started.elapsed()));
        if let Err(Error::Internal(fault)) = &result {
            self.ledger.faults.push(format!("{source}: internal error: {fault}"));
        }
        result.ok()
    }

    /// A random run, which also notes the candidates that it breaks.
    fn walk(&mut self, network: &Network, sizes: &[usize], steps: usize, seen: &mut [Candidate]) -> Option<Trace> {
        let options = SimulateOptions { n: *self.random.choice(sizes)?, steps, seed: self.random.u64(..) };
        let simulation = self.call("simulate", |budget| simulate(network, &options, budget))?;
        for ((_, broken), query) in seen.iter_mut().zip(&simulation.outcome.properties) {
            *broken = broken.or(query.finding.trace().map(|run| Claim::Broken { n: run.n, length: run.length }));
        }
        simulation.trace
    }

    /// Conjectures that survive random runs are true or subtly false; the others are known to be false.
    fn properties(&mut self, network: &Sketch, generator: &mut Generator) -> Vec<String> {
        let mut candidates = (0..CONJECTURES).map(|_| (generator.writer.conjecture(), None)).collect_vec();
        let queries = candidates.iter().enumerate().map(|(k, (formula, _))| format!("reachable p{k}: not ({formula})"));
        self.text = network.with(queries).to_string();
        let Some(queried) = self.load(&self.text.clone(), None) else { return Vec::new() };
        let short = self.walk(&queried, &[1, 2, 2, 2], SEARCH.depth, &mut candidates);
        let long = self.walk(&queried, &[2, 3, 3, 4, 5, 6], 12, &mut candidates);
        let runs = short.iter().chain(long.iter().filter(|_| short.is_none() || self.random.u8(..4) == 0));
        let visited = runs.map(|run| {
            let broken = Claim::Broken { n: run.n, length: run.length };
            (format!("not ({})", generator.writer.description(run)), Some(broken))
        });
        let visited = visited.collect_vec();
        if visited.is_empty() {
            return Vec::new();
        }
        let (survivors, broken): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|(_, broken)| broken.is_none());
        let hardest = broken.into_iter().max_by_key(|(_, broken)| match broken {
            Some(Claim::Broken { n, length }) => (*n, *length),
            _ => (0, 0),
        });
        let chosen = survivors.into_iter().take(3).chain(hardest).chain(visited);
        chosen.enumerate().map(|(k, candidate)| self.declare(&format!("p{k}"), candidate)).collect()
    }

    fn declare(&mut self, name: &str, (formula, broken): Candidate) -> String {
        broken.into_iter().for_each(|broken| self.ledger.claim(name, "simulate", broken));
        match self.random.u8(..100) {
            0 => format!("reachable {name}: not ({formula})"),
            1..=15 => format!("lemma {name}: {formula}"),
            _ => format!("property {name}: {formula}"),
        }
    }

    /// `check` and `search` see every network. The others take turns, the costly ones less often.
    fn compare(&mut self, sketch: &Sketch) -> Option<()> {
        self.text = sketch.to_string();
        let (text, n) = (self.text.clone(), self.random.usize(1..=5));
        let network = self.load(&text, None)?;
        self.check("check", &network, CheckEngine::Auto, None);
        self.search("search", &network);
        let plain = ProveOptions { sanity: Sanity::Off, ..ProveOptions::default() };
        match self.random.u8(..20) {
            0..=3 => self.prove("prove", &text, ProveOptions::default(), None),
            4 => self.prove("prove, pdr", &text, ProveOptions { engine: ProveEngine::Pdr, ..plain }, None),
            5 => self.prove("prove, no pre-pass", &text, ProveOptions { prepass: false, ..plain }, None),
            6 => self.prove("prove, no control flow", &text, ProveOptions { control_flow: false, ..plain }, None),
            7 => self.prove("prove, horn", &text, ProveOptions { engine: ProveEngine::Horn, ..plain }, None),
            8 => self.prove("prove, one N", &text, plain, Some(n.min(3))),
            9 | 10 => self.check("check, mbqi", &network, CheckEngine::Mbqi, None),
            11..=14 => {
                let instance = self.load(&text, Some(n))?;
                self.check("check, one N", &instance, CheckEngine::Auto, Some(n))
            }
            15..=17 => {
                let rewritten = renamed(&sketch.shuffled(&mut self.random).to_string());
                self.repeat("rewritten", &rewritten)
            }
            _ => self.repeat("round trip", &network.to_rha()),
        }
    }

    fn repeat(&mut self, how: &str, text: &str) -> Option<()> {
        let network = self.load(text, None)?;
        self.check(&format!("check, {how}"), &network, CheckEngine::Auto, None);
        self.search(&format!("search, {how}"), &network)
    }

    fn check(&mut self, source: &str, network: &Network, engine: CheckEngine, n: Option<usize>) -> Option<()> {
        let options = CheckOptions { engine, sanity: Sanity::Off };
        let outcome = self.call(source, |budget| throng::check(network, &options, budget))?;
        self.ledger.record(source, Command::Check { n }, &outcome);
        Some(())
    }

    fn search(&mut self, source: &str, network: &Network) -> Option<()> {
        let outcome = self.call(source, |budget| throng::search(network, &SEARCH, budget))?;
        self.ledger.record(source, Command::Search(SEARCH), &outcome);
        Some(())
    }

    fn prove(&mut self, source: &str, text: &str, options: ProveOptions, n: Option<usize>) -> Option<()> {
        let network = self.load(text, n)?;
        let outcome = self.call(source, |budget| throng::prove(&network, &options, budget))?;
        self.ledger.record(source, Command::Prove { n }, &outcome);
        if outcome.lemmas.is_empty() { Some(()) } else { self.confirm(text, &outcome, n) }
    }

    /// With the lemmas that `prove` printed, `check` may reject nothing that it proved.
    fn confirm(&mut self, text: &str, proof: &Outcome, n: Option<usize>) -> Option<()> {
        let network = self.load(&format!("{text}{}", proof.lemmas.join("\n")), n)?;
        let options = CheckOptions { sanity: Sanity::Off, ..CheckOptions::default() };
        let outcome = self.call("check, with lemmas", |budget| throng::check(&network, &options, budget))?;
        let mut ledger = Ledger::default();
        ledger.record("prove", Command::Check { n: None }, proof);
        ledger.record("check, with lemmas", Command::Check { n: None }, &outcome);
        self.ledger.faults.append(&mut ledger.faults);
        Some(())
    }
}
