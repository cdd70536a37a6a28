//! Random networks without processes: copies of one automaton around a hub, joined by labels.
//!
//! `prove` has engines and lemmas of its own for these. `search` and `check` use none of them.

use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use throng::{Budget, CheckOptions, Network, ProveEngine, ProveOptions, Sanity, SearchOptions, Verdict};

const LOCATIONS: usize = 3;
const SEARCH: SearchOptions = SearchOptions { max_n: None, depth: 5 };

fn pick<'a>(random: &mut Rng, texts: &[&'a str]) -> &'a str {
    texts[random.usize(..texts.len())]
}

/// The locations and the edges of an automaton, with `#` for the number of the copy in each label.
fn body(random: &mut Rng) -> (String, String) {
    let mut locations = String::from("var x: real = 0\ninitial ");
    for location in 0..LOCATIONS {
        let flow = pick(random, &["x' = 1", "x' = 1", "x' = 0", "x' in [1, 2]"]);
        let invariant = pick(random, &["", "", "invariant x <= 2", "invariant x < 4"]);
        locations += &format!("location l{location} {{ flow {flow}\n {invariant} }}\n");
    }
    let mut edges = String::from("label a#, b#\n");
    for (edge, label) in
        ["sync a#", "sync b#", "sync a#", "", "sync b#"].into_iter().take(random.usize(3..=5)).enumerate()
    {
        let source = edge % LOCATIONS;
        let target = if random.u8(..3) == 0 { random.usize(..LOCATIONS) } else { (source + 1) % LOCATIONS };
        let guard = pick(random, &["", "", "when x >= 1", "when x > 2", "when x <= 1", "when x = 2"]);
        let update = pick(random, &["", "x := 0"]);
        edges += &format!("transition l{source} -> l{target} {{ {label}\n {guard}\n {update} }}\n");
    }
    (locations, edges)
}

fn network(random: &mut Rng) -> String {
    let copies = random.usize(2..=3);
    let (hub_locations, hub_edges) = body(random);
    let hub_edges = (1..=copies).map(|copy| hub_edges.replace('#', &copy.to_string())).join("");
    let mut text = format!("automaton hub {{\n{hub_locations}{hub_edges}}}\n");
    let (locations, edges) = body(random);
    for copy in 1..=copies {
        let mut edges = edges.replace('#', &copy.to_string());
        // A near miss of a symmetry.
        if copy == copies && random.u8(..4) == 0 {
            edges = edges.replace("x > 2", "x > 1").replace("x <= 1", "x <= 2");
        }
        text += &format!("automaton c{copy} {{\n{locations}{edges}}}\n");
    }
    for property in 0..3 {
        let first = random.usize(1..LOCATIONS);
        let second = random.usize(1..LOCATIONS);
        let rest = pick(random, &["true", "q[hub] = l0", "c$.x > c#.x + 1", "hub.x > 3 and c$.x < 1"]);
        let bad = format!("not (q[c#] = l{first} and q[c$] = l{second} and {rest})");
        let pairs = (1..=copies).permutations(2).take(if property == 0 { 1 } else { usize::MAX });
        let claims = pairs.map(|pair| bad.replace('#', &pair[0].to_string()).replace('$', &pair[1].to_string()));
        text += &format!("property p{property}: {}\n", claims.format(" and "));
    }
    text
}

#[test]
fn engines_agree_on_random_networks_without_processes() {
    const SEEDS: u64 = 30;
    let budget = || Budget::default().with_jobs(1).with_timeout(Duration::from_secs(5));
    let mut verdicts = Vec::new();
    let mut lemmas = 0;
    for seed in 0..SEEDS {
        let text = network(&mut Rng::with_seed(seed));
        let network = Network::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let options = ProveOptions { engine: ProveEngine::Symbolic, sanity: Sanity::Off, ..ProveOptions::default() };
        let proof = throng::prove(&network, &options, &budget()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let searched = throng::search(&network, &SEARCH, &budget()).unwrap();
        let annotated = Network::parse(&format!("{text}{}", proof.lemmas.join("\n"))).unwrap();
        let options = CheckOptions { sanity: Sanity::Off, ..CheckOptions::default() };
        let checked = throng::check(&annotated, &options, &Budget::default()).unwrap();
        for (k, property) in proof.properties.iter().enumerate() {
            let verdict = property.finding.verdict();
            let shortest = searched.properties[k].finding.trace().map(|run| run.length);
            match property.finding.trace() {
                Some(run) => assert!(shortest.is_none_or(|shortest| shortest <= run.length), "seed {seed}:\n{text}"),
                None if verdict == Verdict::Proved => assert_eq!(shortest, None, "seed {seed}:\n{text}"),
                None => {}
            }
            let is_confirmed = checked.properties[k].finding.verdict() == Verdict::Proved;
            assert!(
                verdict == Verdict::Unknown || is_confirmed == (verdict == Verdict::Proved),
                "seed {seed}:\n{text}"
            );
            verdicts.push(verdict);
        }
        lemmas += proof.lemmas.len();
    }
    // Agreement means little unless both answers are common, and the proofs need lemmas.
    let count = |wanted: Verdict| verdicts.iter().filter(|verdict| **verdict == wanted).count() as u64;
    assert!(count(Verdict::Proved) > SEEDS / 2 && count(Verdict::Violated) > SEEDS / 2, "{verdicts:?}");
    assert!(lemmas as u64 > SEEDS / 2);
}
