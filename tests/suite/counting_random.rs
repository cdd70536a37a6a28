//! The abstraction against explicit search, on random grammars.

use fastrand::Rng;
use itertools::Itertools;
use throng::Budget;
use throng::counting::{Bounds, Family};
use throng::outcome::{Finding, Verdict};

const SEEDS: u64 = 130;
const TERMS: usize = 3;
const STATES: usize = 3;

/// A term or nonterminal, with its number of ports.
type Callee = (String, usize);

fn ports(count: usize) -> String {
    (0..count).map(|port| format!("p{port}")).join(", ")
}

/// Mostly a pipeline, whose second port waits for its first: the shape in which folding loses the most.
fn term(rng: &mut Rng, (name, arity): &Callee) -> String {
    let mut edges = (0..*arity).map(|port| [port, port, rng.usize(0..STATES).max(1 - port)]).collect_vec();
    edges.extend((0..rng.usize(0..3)).map(|_| [rng.usize(0..STATES), rng.usize(0..=*arity), rng.usize(0..STATES)]));
    let edges = edges.iter().map(|[from, label, to]| format!("(s{from}) -> [p{label}] -> (s{to});")).join(" ");
    let states = (0..STATES).map(|state| format!("(s{state});")).join(" ");
    format!("term {name}({}) ::= {{ {states} {edges} token (s{}); }}\n", ports(*arity), rng.usize(0..4) / 3)
}

fn rule(rng: &mut Rng, label: usize, (head, arity): &Callee, callees: &[Callee]) -> String {
    let size = if *arity == 0 { rng.usize(3..=5) } else { rng.usize(1..=2) };
    let atoms = (0..size).map(|_| &callees[rng.usize(0..callees.len())]).collect_vec();
    let mut arguments = atoms.iter().map(|(_, arity)| vec![Vec::new(); *arity]).collect_vec();
    let slots = (0..size).flat_map(|atom| (0..atoms[atom].1).map(move |port| (atom, port))).collect_vec();
    // Each port is dealt once. One that is dealt again becomes a copy.
    let mut deck = slots.clone();
    deck.extend((0..rng.usize(0..3).max(arity.saturating_sub(slots.len()))).map(|_| rng.choice(&slots).unwrap()));
    rng.shuffle(&mut deck);
    for (port, (atom, slot)) in deck.drain(..*arity).enumerate() {
        arguments[atom][slot].push(format!("p{port}"));
    }
    while !deck.is_empty() {
        let (name, parties) = (format!("h{}", deck.len()), 2 + rng.usize(0..8) / 7);
        for (atom, slot) in deck.iter().copied().unique_by(|(atom, _)| *atom).take(parties).collect_vec() {
            deck.remove(deck.iter().position(|dealt| *dealt == (atom, slot)).unwrap());
            arguments[atom][slot].push(name.clone());
        }
    }
    let written = |((name, _), ports): (&&Callee, &Vec<Vec<String>>)| {
        format!("{name}({})", ports.iter().map(|names| names.join("!")).join(", "))
    };
    format!("r{label}: {head}({}) -> {};\n", ports(*arity), atoms.iter().zip(&arguments).map(written).join(" || "))
}

fn query(rng: &mut Rng) -> String {
    let tags =
        (0..rng.usize(0..6).saturating_sub(3)).map(|tag| format!("t{}*c{tag}", rng.usize(0..TERMS))).collect_vec();
    let count = |rng: &mut Rng| {
        let who = tags.get(rng.usize(0..3)).cloned().unwrap_or_else(|| format!("t{}", rng.usize(0..TERMS)));
        format!("{who}.(s{})", rng.usize(0..STATES).max(rng.usize(0..STATES)))
    };
    let sum =
        |rng: &mut Rng| format!("{} > {}", (0..rng.usize(1..3)).map(|_| count(rng)).join(" + "), rng.usize(0..4) / 3);
    let connective = if rng.u8(0..4) == 0 { r" \/ " } else { r" /\ " };
    let condition = (0..rng.usize(1..3)).map(|_| sum(rng)).join(connective);
    format!("do {{ {} safety EF ({condition}); }}\n", tags.iter().map(|tag| format!("choose {tag};")).join(" "))
}

fn file(rng: &mut Rng) -> String {
    let names = (0..TERMS).map(|term| format!("t{term}")).chain(["A".into(), "B".into()]);
    let callees = names.map(|name| (name, rng.usize(1..=2))).collect_vec();
    let (terms, start) = (&callees[..TERMS], ("S".to_owned(), 0));
    let [a, b] = [&callees[TERMS], &callees[TERMS + 1]];
    let heads = [(&start, &callees[..]), (&start, &callees), (a, terms), (b, terms), (a, &callees), (b, &callees)];
    let rules = heads.iter().enumerate().map(|(label, (head, callees))| rule(rng, label, head, callees)).join("");
    let terms = terms.iter().map(|callee| term(rng, callee)).join("");
    format!("{terms}gram g ::= {{ start S();\n{rules}}}\nwith g do {{\n{}}}", (0..6).map(|_| query(rng)).join(""))
}

#[test]
fn nothing_that_search_violates_is_proved() {
    let budget = Budget::default().with_jobs(1);
    let (mut violated, mut methods) = (0, Vec::new());
    for seed in 0..SEEDS {
        let text = file(&mut Rng::with_seed(seed));
        let family = Family::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let searched = family.search(Bounds { max_n: Some(7), depth: None }, &budget).unwrap();
        // With no instance to search, a violation cannot come first and hide a wrong proof.
        let abstracted = family.prove(Bounds { max_n: Some(0), depth: None }, &budget).unwrap();
        for (concrete, folded) in searched.properties.iter().zip(abstracted.properties) {
            let is_violated = concrete.finding.verdict() == Verdict::Violated;
            violated += usize::from(is_violated);
            if let Finding::Proved { method } = folded.finding {
                assert!(!is_violated, "seed {seed}: query {} is violated, yet proved by {method}\n{text}", folded.name);
                methods.push(method.to_string());
            }
        }
    }
    let proved_by = |technique: &str| methods.iter().filter(|method| method.contains(technique)).count();
    let counts = [violated, proved_by("equation"), proved_by("contracts"), proved_by("nets")];
    assert!(
        counts.iter().zip([300, 300, 5, 5]).all(|(count, least)| *count >= least),
        "the grammars are too dull: {counts:?}"
    );
}
