//! A judge of the claims about progress that shares no code with the engine: random networks, run on a grid of times.
//!
//! Each run on the grid is a real one, so zones may prove nothing that the grid breaks. What zones call violated, the
//! interpreter has replayed.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use throng::Verdict;

use super::explore;
use crate::library::network;

const LOCATIONS: usize = 3;
const GREATEST: u32 = 3;
/// Clocks count in parts of this. A delay takes two, so that one lands between any two moments at which a guard changes.
const PARTS: u32 = 6;
const CAP: u32 = GREATEST * PARTS + 2;

/// A bound on the clock of an automaton. Each has one, and may read and reset the other's.
#[derive(Clone, Copy)]
struct Limit {
    clock: usize,
    relation: &'static str,
    constant: u32,
}

struct Edge {
    source: usize,
    target: usize,
    guard: Vec<Limit>,
    reset: Option<usize>,
}

struct Automaton {
    urgent: Option<usize>,
    invariants: Vec<Option<Limit>>,
    edges: Vec<Edge>,
}

/// That an automaton is in a location; or, with a limit, that it is there or the limit holds.
#[derive(Clone, Copy)]
struct Formula {
    automaton: usize,
    location: usize,
    limit: Option<Limit>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    locations: [usize; 2],
    clocks: [u32; 2],
}

impl Limit {
    fn random(random: &mut Rng, relations: &[&'static str]) -> Self {
        Self {
            clock: random.usize(..2),
            relation: relations[random.usize(..relations.len())],
            constant: random.u32(1..=GREATEST),
        }
    }

    fn holds(&self, state: &State) -> bool {
        let order = state.clocks[self.clock].cmp(&(self.constant * PARTS));
        order.is_lt() && self.relation.contains('<')
            || order.is_eq() && self.relation.contains('=')
            || order.is_gt() && self.relation.contains('>')
    }
}

impl Display for Limit {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "x{} {} {}", self.clock, self.relation, self.constant)
    }
}

impl Formula {
    fn random(random: &mut Rng) -> Self {
        let limit = (random.u8(..3) == 0).then(|| Limit::random(random, &["<", "<=", ">=", ">"]));
        Self { automaton: random.usize(..2), location: random.usize(..LOCATIONS), limit }
    }

    fn holds(&self, state: &State) -> bool {
        state.locations[self.automaton] == self.location || self.limit.is_some_and(|limit| limit.holds(state))
    }
}

impl Display for Formula {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let limit = self.limit.map(|limit| format!(" or {limit}")).unwrap_or_default();
        write!(out, "(q[a{}] = l{}{limit})", self.automaton, self.location)
    }
}

impl Automaton {
    fn random(random: &mut Rng) -> Self {
        let invariants =
            (0..LOCATIONS).map(|_| (random.u8(..3) > 0).then(|| Limit::random(random, &["<", "<=", "<="])));
        let invariants = invariants.collect();
        let edges = (0..random.usize(LOCATIONS..LOCATIONS + 2)).map(|edge| Edge {
            source: edge % LOCATIONS,
            target: (edge + random.usize(1..=LOCATIONS + 1)) % LOCATIONS,
            guard: (0..random.usize(..2)).map(|_| Limit::random(random, &["<", "<=", "=", ">=", ">=", ">"])).collect(),
            reset: (random.u8(..4) > 0).then(|| random.usize(..2)),
        });
        Self { edges: edges.collect(), invariants, urgent: (random.u8(..4) == 0).then(|| random.usize(..LOCATIONS)) }
    }

    fn text(&self, number: usize) -> String {
        let locations = self.invariants.iter().enumerate().map(|(location, invariant)| {
            let initial = if location == 0 { "initial " } else { "" };
            let urgent = if self.urgent == Some(location) { "urgent " } else { "" };
            let body = invariant.map(|limit| format!("invariant {limit}")).unwrap_or_default();
            format!("{initial}{urgent}location l{location} {{ {body} }}")
        });
        let edges = self.edges.iter().map(|Edge { source, target, guard, reset }| {
            let guard = guard.iter().map(|limit| format!("when {limit}"));
            let body = guard.chain(reset.map(|clock| format!("x{clock} := 0"))).join("; ");
            format!("transition l{source} -> l{target} {{ {body} }}")
        });
        format!("automaton a{number} {{\n{}\n}}\n", locations.chain(edges).join("\n"))
    }
}

struct Grid([Automaton; 2]);

impl Grid {
    fn is_legal(&self, state: &State) -> bool {
        self.0.iter().zip(state.locations).all(|(it, at)| it.invariants[at].is_none_or(|limit| limit.holds(state)))
    }

    fn steps(&self, state: State) -> Vec<State> {
        let mut next = Vec::new();
        for (own, automaton) in self.0.iter().enumerate() {
            for edge in automaton.edges.iter().filter(|edge| edge.source == state.locations[own]) {
                let mut after = state;
                after.locations[own] = edge.target;
                edge.reset.into_iter().for_each(|clock| after.clocks[clock] = 0);
                next.extend((edge.guard.iter().all(|it| it.holds(&state)) && self.is_legal(&after)).then_some(after));
            }
        }
        next
    }

    fn after(&self, state: State, parts: u32) -> Option<State> {
        let is_urgent = self.0.iter().zip(state.locations).any(|(automaton, at)| automaton.urgent == Some(at));
        let later = State { clocks: state.clocks.map(|clock| CAP.min(clock + parts)), ..state };
        (parts == 0 || !is_urgent && self.is_legal(&later)).then_some(later)
    }

    fn future(&self, state: State) -> impl Iterator<Item = State> {
        (0..=CAP).map_while(move |parts| self.after(state, parts))
    }

    fn is_deadlock(&self, state: State) -> bool {
        self.future(state).all(|later| self.steps(later).is_empty())
    }

    /// The states that `seeds` lead to within `kept`, and the moves among them, each with whether it is a delay.
    fn explore(
        &self,
        seeds: Vec<State>,
        kept: impl Fn(&State) -> bool,
    ) -> (IndexSet<State>, Vec<(usize, usize, bool)>) {
        let mut states: IndexSet<State> = seeds.into_iter().filter(&kept).collect();
        let mut moves = Vec::new();
        let mut from = 0;
        while let Some(&state) = states.get_index(from) {
            let delay = self.after(state, 2).filter(|_| self.after(state, 1).is_some_and(|between| kept(&between)));
            let steps = self.steps(state).into_iter().map(|next| (next, false));
            for (next, is_delay) in steps.chain(delay.map(|next| (next, true))).filter(|(next, _)| kept(next)) {
                moves.push((from, states.insert_full(next).0, is_delay));
            }
            from += 1;
        }
        (states, moves)
    }

    /// Whether `response` can stay false from one of `seeds` on: on a maximal path, with time diverging, and for longer than 2.
    fn can_starve(&self, seeds: Vec<State>, response: Formula) -> [bool; 3] {
        let (states, moves) = self.explore(seeds.clone(), |state| !response.holds(state));
        let graph = DiGraphMap::<usize, ()>::from_edges(moves.iter().map(|&(from, to, _)| (from, to)));
        let mut components = vec![0; states.len()];
        for (number, component) in kosaraju_scc(&graph).iter().enumerate() {
            component.iter().for_each(|&state| components[state] = number);
        }
        let in_cycles = moves.iter().filter(|&&(from, to, _)| components[from] == components[to]).collect_vec();
        let is_end = |&state: &State| self.is_deadlock(state) && self.future(state).all(|it| !response.holds(&it));

        // The most delays that lead to each state, counted no further than it takes to pass 2.
        let mut delays = states.iter().map(|state| seeds.contains(state).then_some(0)).collect_vec();
        while let Some((to, more)) = moves.iter().find_map(|&(from, to, is_delay)| {
            let more = delays[from].map(|count: u32| (count + u32::from(is_delay)).min(PARTS + 1));
            (more > delays[to]).then_some((to, more))
        }) {
            delays[to] = more;
        }
        let goes_on = |state: &State| self.after(*state, 1).is_some();
        let is_late = states.iter().zip(delays).any(|(state, count)| count > Some(PARTS - u32::from(goes_on(state))));
        [!in_cycles.is_empty() || states.iter().any(is_end), in_cycles.iter().any(|it| it.2), is_late]
    }
}

/// For each property, how often zones proved it, had a run against it that the grid has too, had another, and did neither.
fn judge(seeds: Range<u64>) -> [[usize; 4]; 6] {
    let mut tally = [[0; 4]; 6];
    for seed in seeds {
        let random = &mut Rng::with_seed(seed);
        let grid = Grid([Automaton::random(random), Automaton::random(random)]);
        let a = Formula::random(random);
        let b = Formula::random(random);
        let claims = [
            "not deadlock".to_owned(),
            "not timelock".to_owned(),
            format!("A<> {b}"),
            format!("{a} --> {b}"),
            format!("{a} leadsto {b}"),
            format!("{a} leadsto {b} within 2"),
        ];
        let claims = claims.iter().enumerate().map(|(number, claim)| format!("property p{number}: {claim}")).join("\n");
        let text =
            format!("global x0: clock = 0\nglobal x1: clock = 0\n{}{}{claims}", grid.0[0].text(0), grid.0[1].text(1));

        let start = State { locations: [0; 2], clocks: [0; 2] };
        let (reachable, _) = grid.explore(vec![start], |_| true);
        let deadlocks = reachable.iter().filter(|&&state| grid.is_deadlock(state)).collect_vec();
        let has_timelock = deadlocks.iter().any(|&&state| grid.after(state, CAP).is_none());
        let from_start = grid.can_starve(vec![start], b);
        let from_premise = grid.can_starve(reachable.iter().copied().filter(|state| a.holds(state)).collect(), b);
        let broken = [!deadlocks.is_empty(), has_timelock, from_start[0]].into_iter().chain(from_premise);

        println!("// seed {seed}");
        let outcome = explore(&network(&text), true);
        for ((entry, is_broken), counts) in outcome.properties.iter().zip(broken).zip(&mut tally) {
            let verdict = entry.finding.verdict();
            assert!(!is_broken || verdict != Verdict::Proved, "seed {seed}: the grid breaks `{}`\n{text}", entry.name);
            if verdict == Verdict::Unknown {
                println!("// `{}` is undecided, and the grid breaks it: {is_broken}\n{text}", entry.name);
            }
            counts[match verdict {
                Verdict::Proved => 0,
                Verdict::Violated if is_broken => 1,
                Verdict::Violated => 2,
                _ => 3,
            }] += 1;
        }
    }
    println!("{tally:?}");
    tally
}

#[test]
fn zones_prove_no_progress_that_a_run_on_a_grid_breaks() {
    for [proved, confirmed, finer, undecided] in judge(0..60) {
        assert!(proved >= 5 && confirmed >= 5, "both answers are common");
        assert!(finer + undecided <= 5, "the grid misses little, and zones decide nearly all");
    }
}

#[test]
#[ignore = "runs the seeds in THRONG_SEEDS, as in `0..20000`"]
fn zones_prove_no_progress_that_a_grid_breaks_on_a_range_of_seeds() {
    judge(crate::library::chosen_seeds());
}
