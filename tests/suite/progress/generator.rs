//! Seeded random networks of a fixed size. The unit tests of the formulas for being stuck use them too.

#![allow(dead_code, reason = "each of its two users needs only a part")]

use fastrand::Rng;
use itertools::Itertools;

const LOCATIONS: [&str; 3] = ["a", "b", "c"];

/// Where a model may go beyond timed automata.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Timed,
    Hybrid,
}

pub struct Generator {
    pub random: Rng,
    pub class: Class,
}

impl Generator {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.random.usize(..options.len())]
    }

    /// One of `timed`, or in a hybrid model of `hybrid` too, with a small number for each `#`.
    fn fill(&mut self, timed: &[&str], hybrid: &[&str]) -> String {
        let options = if self.class == Class::Hybrid { [timed, hybrid].concat() } else { timed.to_vec() };
        let mut pieces = self.pick(&options).split('#');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| format!("{text}{}{piece}", self.random.u8(1..4)))
    }

    fn location(&mut self, name: &str, is_initial: bool) -> String {
        let urgency = self.pick(&["", "", "", "", "", "", "urgent", "committed"]);
        let timed = ["", "invariant x <= #", "invariant x <= #", "invariant x < #", "invariant x <= # and y <= # + 2"];
        let hybrid = [
            "stop x >= #",
            "stop y = #",
            "invariant x <= # or y >= #",
            "invariant g = i implies x <= #",
            "invariant x[g] <= #",
        ];
        let limit = self.fill(&timed, &hybrid);
        format!("{} {urgency} location {name} {{ {limit} }}", if is_initial { "initial" } else { "" })
    }

    fn transition(&mut self, source: &str) -> String {
        let target = self.pick(&LOCATIONS);
        let timed =
            ["true", "true", "x >= #", "x > #", "x = #", "x < #", "y >= #", "g = none", "g = i", "g != i and x >= #"];
        let hybrid = [
            "x - y > 0 and y < #",
            "forall j: x[j] >= #",
            "g != none and x[g] >= #",
            "x != # and x >= #",
            "exists j: j != i and x[j] < #",
        ];
        let guard = self.fill(&timed, &hybrid);
        let timed =
            ["", "x := 0", "x := 0", "x := 0; y := 0", "g := i; x := 0", "g := none", "choose k: index; g := k"];
        let update = self.fill(
            &timed,
            &[
                "x := any",
                "choose k: real; when # < k < y; x := k",
                "choose k[j]: nat; when k[g] < # - 1",
                "choose k: int; when k > # and k < 4; y := k",
                "choose k[j]: bool; when k[i] and forall j: k[j] implies q[j] = a",
            ],
        );
        format!("transition {source} -> {target} {{ when {guard}; {update} }}")
    }

    pub fn model(&mut self, n: usize) -> String {
        let flow = self.fill(&["", ""], &["flow x' in [1, 2]", "flow x' in [0, 1]"]);
        let locations = LOCATIONS.map(|name| self.location(name, name == "a")).join("\n");
        let count = self.random.usize(3..8);
        let transitions = (0..count).map(|k| self.transition(LOCATIONS[k % LOCATIONS.len()])).join("\n");
        format!(
            "assume N = {n}\nglobal g: index = none\nglobal y: clock = 0
            automaton p(i) {{\nvar x: clock = 0\n{flow}\n{locations}\n{transitions}\n}}\n"
        )
    }

    /// A premise and a response, of the process `i`.
    pub fn wait(&mut self) -> String {
        let from = self.pick(&["a", "a", "a", "b", "c"]);
        let to = self.pick(&["!= a", "= b", "= c", "= c and g = none"]);
        let premise = self.fill(&["true", "true", "true", "x[i] >= #", "g = none", "y < #"], &[]);
        let response = self.fill(&["false", "false", "false", "false", "false", "g = i", "x[i] > #", "x[i] = #"], &[]);
        format!("q[i] = {from} and {premise} leadsto q[i] {to} or {response}")
    }
}

/// So many seeds, or those that `THRONG_SEEDS` gives, as in `0..5000`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("THRONG_SEEDS") else { return 0..usual };
    let (first, end) = range.split_once("..").expect("THRONG_SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}
