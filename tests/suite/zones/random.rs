//! Random timed networks of one size, on which zones and the symbolic engines must agree.

use std::ffi::OsStr;
use std::fmt::Write;
use std::ops::Range;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use throng::{Budget, Network, Outcome, ProveEngine, ProveOptions, Sanity, SearchOptions, Verdict};

use super::{explore, options};

const LOCATIONS: usize = 3;
const PROPERTIES: usize = 4;

struct Writer {
    random: Rng,
    text: String,
    /// It keeps to what TChecker has: no diagonals, stops, copies of clocks or bounds that vary.
    is_classic: bool,
}

/// The names that a formula may use.
#[derive(Clone)]
struct Scope {
    clocks: Vec<String>,
    is_process: bool,
}

impl Writer {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn constant(&mut self) -> String {
        match self.random.u8(..20) {
            0 => "3/2".to_owned(),
            1 if !self.is_classic => "v + 1".to_owned(),
            _ => self.random.u8(..4).to_string(),
        }
    }

    fn comparison(&mut self, clocks: &[String]) -> String {
        let relation = self.pick(&["<", "<=", "=", ">=", ">=", ">"]);
        let clock = self.pick(clocks);
        let other = self.pick(clocks);
        let left =
            if clock != other && !self.is_classic && self.chance(40) { format!("{clock} - {other}") } else { clock };
        format!("{left} {relation} {}", self.constant())
    }

    fn guard(&mut self, scope: &Scope) -> String {
        match self.random.u8(..12) {
            0 | 1 => format!("v {} {}", self.pick(&["=", "!=", "<"]), self.random.u8(..3)),
            2 => format!("{} or {}", self.comparison(&scope.clocks), self.guard(scope)),
            3 if scope.is_process => self.pick(&["owner = i", "owner = none", "forall j != i: q[j] != l2"]).to_owned(),
            4 if scope.is_process && !self.is_classic => format!("owner != none and x[owner] > {}", self.constant()),
            _ => self.comparison(&scope.clocks),
        }
    }

    fn transition(&mut self, scope: &Scope, source: usize) {
        let mut statements = Vec::new();
        let port = self.chance(30).then(|| (self.pick(&["send", "receive"]), self.pick(&["pair", "all", "now"])));
        statements.extend(port.map(|(direction, channel)| format!("{direction} {channel}")));
        for _ in 0..self.random.usize(..3) {
            let is_urgent = port.is_some_and(|(_, channel)| channel == "now");
            let guard = if is_urgent { format!("v != {}", self.random.u8(..3)) } else { self.guard(scope) };
            statements.push(format!("when {guard}"));
        }
        // A process that receives a broadcast writes only its own variables.
        let writes_globals = !scope.is_process || port != Some(("receive", "all"));
        for clock in scope.clocks.iter().unique().filter(|clock| writes_globals || *clock != "g") {
            let value = match self.random.u8(..40) {
                0..=12 => "0".to_owned(),
                13 => "1".to_owned(),
                14 if !self.is_classic => self.pick(&scope.clocks),
                _ => continue,
            };
            statements.push(format!("{clock} := {value}"));
        }
        if writes_globals && self.chance(30) {
            statements.push(format!("v := {}", self.pick(&["0", "1", "2", "if v < 2 then v + 1 else 0"])));
        }
        if writes_globals && scope.is_process && self.chance(30) {
            statements.push(format!("owner := {}", self.pick(&["i", "i", "none"])));
        }
        let target = self.random.usize(..LOCATIONS);
        writeln!(self.text, "    transition l{source} -> l{target} {{ {} }}", statements.join("; ")).unwrap();
    }

    fn automaton(&mut self, head: &str, own: &str, scope: &Scope) {
        writeln!(self.text, "automaton {head} {{\n    var {own}: clock = 0").unwrap();
        for location in 0..LOCATIONS {
            let kind = match self.random.u8(..12) {
                _ if location == 0 => "initial ",
                0 => "urgent ",
                1 => "committed ",
                _ => "",
            };
            let clock = self.pick(&scope.clocks);
            let limit = self.random.u8(1..5);
            let body = match self.random.u8(..10) {
                0..=2 => format!("invariant {clock} {} {limit}", self.pick(&["<", "<=", "<="])),
                3 if !self.is_classic => format!("stop {clock} {} {limit}", self.pick(&[">", ">="])),
                _ => String::new(),
            };
            writeln!(self.text, "    {kind}location l{location} {{ {body} }}").unwrap();
        }
        for edge in 0..self.random.usize(LOCATIONS..LOCATIONS + 3) {
            self.transition(scope, edge % LOCATIONS);
        }
        self.text += "}\n";
    }

    fn network(&mut self) {
        self.text +=
            "global v: int = 0\nglobal g: clock = 0\nchannel pair\nbroadcast channel all\nurgent channel now\n";
        let mut places = Vec::new();
        let mut clocks = vec!["g".to_owned()];
        let has_processes = self.random.bool();
        if has_processes {
            writeln!(self.text, "assume N = {}\nglobal owner: index = none", self.random.usize(2..4)).unwrap();
            self.automaton(
                "p(i)",
                "x",
                &Scope { clocks: vec!["x[i]".into(), "x[i]".into(), "g".into()], is_process: true },
            );
            let second = self.pick(&["j", "j", "1"]);
            places.extend(["q[i]".to_owned(), format!("q[{second}]")]);
            clocks.extend(["x[i]".to_owned(), format!("x[{second}]")]);
        }
        let singles = if has_processes { self.random.usize(..2) } else { self.random.usize(2..4) };
        for name in ["a", "b", "c"].into_iter().take(singles) {
            let own = format!("{name}.y");
            self.automaton(name, "y", &Scope { clocks: vec![own.clone(), "g".to_owned()], is_process: false });
            places.push(format!("q[{name}]"));
            clocks.push(own);
        }
        for property in 0..PROPERTIES {
            let mut bad = Vec::new();
            for _ in 0..self.random.usize(1..3) {
                bad.push(format!("{} = l{}", self.pick(&places), self.random.usize(..LOCATIONS)));
            }
            for _ in 0..self.random.usize(..3) {
                bad.push(self.comparison(&clocks));
            }
            let head = if has_processes { "forall i, j != i: " } else { "" };
            writeln!(self.text, "property p{property}: {head}not ({})", bad.join(" and ")).unwrap();
        }
    }
}

fn network_text(seed: u64) -> String {
    let mut writer = Writer { random: Rng::with_seed(seed), text: String::new(), is_classic: seed % 3 == 2 };
    writer.network();
    writer.text
}

#[derive(Debug, Default)]
struct Tally {
    networks: usize,
    /// Verdicts of zones that a symbolic engine gives too.
    proved: usize,
    violated: usize,
    /// Proofs by zones of which the symbolic engines say nothing.
    unconfirmed: usize,
    undecided: usize,
    /// Networks in which the first zones allowed a path that no run follows.
    too_coarse: Vec<u64>,
    judged_by_peer: usize,
    faulty: Vec<u64>,
}

/// Has TChecker decide each property of the export, and returns how many it has. It takes no diagonals.
fn judge_by_peer(peer: &OsStr, network: &Network, text: &str) -> usize {
    let Ok(export) = network.to_tchecker(&Budget::for_jobs(1)) else { return 0 };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &export).unwrap();
    let labels = export.lines().filter_map(|line| line.split(" -l ").nth(1));
    let mut judged = 0;
    for (labels, entry) in labels.zip(explore(network, true).properties) {
        let arguments = ["10".as_ref(), peer, "-a".as_ref(), "covreach".as_ref(), "-l".as_ref(), labels.as_ref()];
        let output = Command::new("timeout").args(arguments).arg(file.path()).output().unwrap();
        let answer = String::from_utf8_lossy(&output.stdout);
        if !answer.contains("REACHABLE") {
            println!("// TChecker: {}", String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default());
            continue;
        }
        let expected = if answer.contains("REACHABLE true") { Verdict::Violated } else { Verdict::Proved };
        assert_eq!(entry.finding.verdict(), expected, "{}\n{text}\n{export}", entry.name);
        judged += 1;
    }
    judged
}

fn compare(seeds: Range<u64>) -> Tally {
    let verdicts = |outcome: Outcome| outcome.properties.iter().map(|entry| entry.finding.verdict()).collect_vec();
    let mut tally = Tally::default();
    for seed in seeds {
        let text = network_text(seed);
        let Ok(network) = Network::parse(&text) else { continue };
        println!("// seed {seed}");
        if let Some(peer) = std::env::var_os("TCHECKER") {
            tally.judged_by_peer += judge_by_peer(&peer, &network, &text);
        }
        let budget = || Budget::for_jobs(1).with_timeout(Duration::from_secs(1));
        let symbolic = ProveOptions { engine: ProveEngine::Symbolic, sanity: Sanity::Off, ..ProveOptions::default() };
        let was_refined = Arc::new(AtomicBool::new(false));
        let noted = was_refined.clone();
        let listen = move |status: &str| _ = noted.fetch_or(status.starts_with("finer"), Ordering::Relaxed);
        let watched = Budget::for_jobs(1).with_timeout(Duration::from_secs(30)).with_progress(listen);
        let reduced = verdicts(throng::prove(&network, &options(true), &watched).unwrap());
        tally.too_coarse.extend(was_refined.load(Ordering::Relaxed).then_some(seed));
        let plain = verdicts(explore(&network, false));
        let proved = verdicts(throng::prove(&network, &symbolic, &budget()).unwrap());
        let searched =
            verdicts(throng::search(&network, &SearchOptions { max_n: Some(3), depth: 5 }, &budget()).unwrap());
        tally.networks += 1;
        for property in 0..PROPERTIES {
            let all = [&reduced, &plain, &proved, &searched].map(|verdicts| verdicts[property]);
            match all {
                _ if all.contains(&Verdict::Proved) && all.contains(&Verdict::Violated) => {
                    println!("// p{property}: {all:?}\n{text}");
                    tally.faulty.push(seed);
                }
                [Verdict::Unknown, ..] | [_, Verdict::Unknown, ..] => {
                    println!("// p{property} is undecided\n{text}");
                    tally.undecided += 1;
                }
                [Verdict::Proved, _, Verdict::Proved, _] => tally.proved += 1,
                [Verdict::Proved, ..] => tally.unconfirmed += 1,
                _ => tally.violated += 1,
            }
        }
    }
    println!("{tally:?}");
    tally
}

#[test]
fn zones_agree_with_the_symbolic_engines_on_a_slice_of_random_networks() {
    let tally = compare(0..20);
    assert!(tally.faulty.is_empty() && tally.too_coarse.is_empty() && tally.undecided == 0, "{tally:?}");
    // Agreement means little unless both answers are common.
    assert!(tally.proved > 10 && tally.violated > 10, "{tally:?}");
}

#[test]
#[ignore = "runs the seeds in THRONG_SEEDS, as in `0..2000`"]
fn zones_agree_with_the_symbolic_engines_on_a_range_of_random_networks() {
    assert_eq!(compare(crate::library::chosen_seeds()).faulty, [0; 0]);
}
