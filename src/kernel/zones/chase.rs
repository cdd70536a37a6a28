//! Looks for a run in which a response never comes.
//!
//! It searches the part of the zone graph in which the response is false, depth first, from each state in which the
//! premise holds. Such a run ends in a deadlock or an endless delay, or stays in a strongly connected component. Those
//! are found as in Couvreur's algorithm. A state is *cleared* once its component is complete, and so is each state that
//! a cleared one includes. Inclusion is used for nothing else, as it would make cycles that no run follows.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::conditions::Conditions;
use super::dbm::{Constraint, ORIGIN, bound};
use super::graph::{Graph, State};
use super::layout::Process;
use super::path::{End, Hop, Path, Tracer};
use super::search::Search;
use super::stepper::{Confinement, Expansion, Stepper};
use super::store::{StateId, Store, pack};
use super::symmetry::Symmetry;
use super::{Stop, Unfit};
use crate::base::budget::Budget;

/// A response, for one choice of its processes. The formulas are given by their positions in the program.
#[derive(Clone)]
pub struct Wait {
    /// `None` if it is awaited from the start.
    pub premise: Option<usize>,
    /// That the response does not hold.
    pub silence: usize,
    pub processes: Vec<Process>,
    pub runs: Runs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runs {
    /// Those in which more than this passes.
    Longer(i32),
    /// All that have endlessly many steps, end in an endless delay, or end in a deadlock.
    Maximal,
    /// The same without deadlocks. They include those in which time grows without bound.
    Endless,
    /// Just those in which it does: the timer reaches this and is reset, again and again.
    Ticking(i32),
}

/// A successor, by how it is computed.
#[derive(Clone, Copy)]
struct Edge {
    is_tick: bool,
    ordinal: u32,
}

struct Frame {
    /// Its position among the open states.
    state: usize,
    entered_by: Edge,
    untried: Vec<(Edge, State)>,
}

pub struct Chase {
    pub wait: Wait,
    symmetry: Symmetry,
    /// The reachable states that have yet to be tried for the premise. `None` stands for the start.
    sources: Vec<Option<StateId>>,
    source: Option<StateId>,
    seeds: Vec<(Edge, State)>,
    stack: Vec<Frame>,
    /// The depths in the stack at which the components start.
    roots: Vec<usize>,
    /// The states whose components are not complete, in the order in which they were found.
    open: IndexSet<State, FxBuildHasher>,
    cleared: Store,
    key: Vec<u8>,
}

impl Chase {
    /// `search` is complete, if there is a premise. With `symmetry`, a loop may end in a renaming of its start.
    pub fn new(graph: &Graph, search: &Search, wait: Wait, symmetry: bool) -> Self {
        let mut sources = if wait.premise.is_some() { search.kept().map(Some).collect() } else { vec![None] };
        sources.reverse();
        let layout = &graph.program.layout;
        Self {
            symmetry: if symmetry { graph.symmetry.fixing(layout, &wait.processes) } else { Symmetry::default() },
            wait,
            sources,
            source: None,
            seeds: Vec::new(),
            stack: Vec::new(),
            roots: Vec::new(),
            open: IndexSet::default(),
            cleared: Store::default(),
            key: Vec::new(),
        }
    }

    pub fn renames(&self) -> bool {
        !self.symmetry.is_trivial()
    }

    /// Whether there is no such run.
    pub fn is_complete(&self) -> bool {
        self.sources.is_empty() && self.seeds.is_empty() && self.stack.is_empty()
    }

    pub fn states(&self) -> usize {
        self.cleared.added() + self.open.len()
    }

    /// Follows about `quota` edges. After a path, or an error but the budget's, it is of no use.
    pub fn advance(
        &mut self,
        graph: &Graph,
        search: &Search,
        quota: usize,
        budget: &Budget,
    ) -> Result<Option<Path>, Stop> {
        const CLOCK_INTERVAL: usize = 64;
        let symmetry = self.symmetry.clone();
        let mut plain = Stepper::new(graph);
        let mut stepper = Stepper::new(graph);
        self.confine(&mut stepper, &symmetry);
        for round in 0..quota {
            if round % CLOCK_INTERVAL == 0 {
                budget.check()?;
            }
            let untried = self.stack.last_mut().map_or(&mut self.seeds, |frame| &mut frame.untried);
            if let Some((edge, state)) = untried.pop() {
                if let Some((edges, end)) = self.enter(&mut stepper, edge, state)? {
                    return self.trace(graph, search, &edges, end).map(Some);
                }
            } else if let Some(frame) = self.stack.pop() {
                if self.roots.pop_if(|root| *root == self.stack.len()).is_some() {
                    self.clear_from(frame.state);
                }
            } else if let Some(source) = self.sources.pop() {
                self.source = source;
                if let Some(id) = source {
                    let mut state = State::default();
                    search.read(id, &mut plain, &mut state);
                    stepper.leave(&state);
                }
                self.seeds = successors(&mut stepper, &[self.seeding(graph)])?;
            } else {
                break;
            }
        }
        Ok(None)
    }

    fn confine<'g>(&self, stepper: &mut Stepper<'g>, symmetry: &'g Symmetry) {
        let timer = match self.wait.runs {
            Runs::Longer(time) | Runs::Ticking(time) => Some(time.max(0)),
            Runs::Maximal | Runs::Endless => None,
        };
        stepper.symmetry = symmetry;
        stepper.confinement =
            Confinement { formula: Some(stepper.graph.program.formulas[self.wait.silence].node), timer };
    }

    fn seeding<'g>(&self, graph: &'g Graph) -> Expansion<'g> {
        self.wait.premise.map_or(Expansion::Start, |premise| Expansion::Where(&graph.program.formulas[premise].guard))
    }

    fn expansions(&self) -> Vec<Expansion<'static>> {
        match self.wait.runs {
            Runs::Ticking(time) => vec![Expansion::Steps, Expansion::Tick(time)],
            _ => vec![Expansion::Steps],
        }
    }

    /// Takes `edge` to `state`. If that shows a run, it gives the edges from the source on.
    fn enter(&mut self, stepper: &mut Stepper, edge: Edge, state: State) -> Result<Option<(Vec<Edge>, End)>, Stop> {
        self.key.clear();
        pack(&state.cells, &mut self.key);
        if self.cleared.covers(&self.key, &state.zone.bounds) {
            return Ok(None);
        }
        if let Some(known) = self.open.get_index_of(&state) {
            return self.close_cycle(stepper, edge, known);
        }
        stepper.leave(&state);
        if let Some(end) = self.ending(stepper)? {
            return Ok(Some((self.edges_to(edge), end)));
        }
        if let Runs::Longer(_) = self.wait.runs {
            // This is plain reachability, in which a state on the stack may cover too.
            self.cleared.add(&self.key, &state.zone.bounds, |_| {});
        }
        let untried = successors(stepper, &self.expansions())?;
        self.roots.push(self.stack.len());
        self.stack.push(Frame { state: self.open.insert_full(state).0, entered_by: edge, untried });
        Ok(None)
    }

    fn edges_to(&self, last: Edge) -> Vec<Edge> {
        self.stack.iter().map(|frame| frame.entered_by).chain([last]).collect()
    }

    /// How a run can end in the state that is left, if it can. `before` of the stepper then says where.
    fn ending(&self, stepper: &mut Stepper) -> Result<Option<End>, Stop> {
        let graph = stepper.graph;
        if let Runs::Longer(time) = self.wait.runs {
            // A response that comes just after the bound is late too, so it is enough that time can pass from there.
            let mut here = Conditions::default();
            here.read(&graph.program, &mut stepper.before, None)?;
            let is_due = Constraint { left: ORIGIN, right: graph.timer(), bound: bound(-time, true) };
            let goes_on = here.to_wait_a_little().map(|limits| [limits, vec![is_due]].concat());
            let is_late = stepper.before.narrow(&[is_past(graph, time)])
                || goes_on.is_some_and(|limits| stepper.before.narrow(&limits));
            stepper.conditions = here;
            return Ok(is_late.then_some(End::Overdue));
        }
        let silence = stepper.confinement.formula;
        let mut here = Conditions::default();
        here.read(&graph.program, &mut stepper.before, silence)?;
        if !here.stopped.is_empty() {
            return Err(Unfit::Stopwatch.into());
        }
        if here.allow_endless_delay() && stepper.before.narrow(&here.running) {
            return Ok(Some(End::Waits));
        }
        let is_stuck = self.wait.runs == Runs::Maximal && stepper.meets(&graph.program.deadlock, silence)?;
        Ok(is_stuck.then_some(End::Stuck))
    }

    /// `edge` leads to the open state `known`, so all that was found since is one component.
    fn close_cycle(
        &mut self,
        stepper: &mut Stepper,
        edge: Edge,
        known: usize,
    ) -> Result<Option<(Vec<Edge>, End)>, Stop> {
        let mut has_tick = edge.is_tick;
        while let Some(root) = self.roots.pop_if(|root| self.stack[*root].state > known) {
            has_tick |= self.stack[root].entered_by.is_tick;
        }
        if matches!(self.wait.runs, Runs::Ticking(_)) && !has_tick {
            return Ok(None);
        }
        let root = self.roots[self.roots.len() - 1];
        let mut edges = self.edges_to(edge);
        edges.extend(self.way(stepper, known, self.stack[root].state)?);
        Ok(Some((edges, End::Loop { from: root + 1 })))
    }

    /// A shortest way between two open states of one component.
    fn way(&self, stepper: &mut Stepper, from: usize, to: usize) -> Result<Vec<Edge>, Stop> {
        let mut came_by: FxHashMap<usize, (usize, Edge)> = FxHashMap::default();
        let mut waiting = VecDeque::from([from]);
        while let Some(next) = waiting.pop_front().filter(|&next| next != to) {
            stepper.leave(&self.open[next]);
            for (edge, state) in successors(stepper, &self.expansions())? {
                if let Some(found) =
                    self.open.get_index_of(&state).filter(|it| *it != from && !came_by.contains_key(it))
                {
                    came_by.insert(found, (next, edge));
                    waiting.push_back(found);
                }
            }
        }
        let backwards = std::iter::successors(came_by.get(&to), |(earlier, _)| came_by.get(earlier));
        let mut edges: Vec<Edge> = backwards.map(|(_, edge)| *edge).collect();
        edges.reverse();
        Ok(edges)
    }

    fn clear_from(&mut self, first: usize) {
        for state in self.open.drain(first..) {
            self.key.clear();
            pack(&state.cells, &mut self.key);
            self.cleared.add(&self.key, &state.zone.bounds, |_| {});
        }
    }

    fn trace(&self, graph: &Graph, search: &Search, edges: &[Edge], end: End) -> Result<Path, Stop> {
        let ordinals = self.source.map(|id| search.ordinals(id)).unwrap_or_default();
        let mut tracer = Tracer::along(Stepper::new(graph), &ordinals)?;
        let since = tracer.hops.len();
        self.confine(&mut tracer.stepper, &self.symmetry);
        tracer.follow(self.seeding(graph), edges[0].ordinal)?;
        for edge in &edges[1..] {
            tracer.follow(self.expansions()[usize::from(edge.is_tick)], edge.ordinal)?;
        }
        if let End::Loop { from } = end {
            return Ok(Path { hops: tracer.hops, wait: Some((since, End::Loop { from: since + from })) });
        }
        self.ending(&mut tracer.stepper)?;
        let last = tracer.stepper.conditions.clone();
        let mut hops = tracer.observe();
        if let (Runs::Longer(time), Some(due)) = (self.wait.runs, hops.last_mut()) {
            let overdue = Hop { guard: vec![is_past(graph, time)], ..due.clone() };
            due.conditions = last;
            hops.push(overdue);
        }
        Ok(Path { hops, wait: Some((since, end)) })
    }
}

/// That the timer is beyond `time`.
fn is_past(graph: &Graph, time: i32) -> Constraint {
    Constraint { left: ORIGIN, right: graph.timer(), bound: bound(-time, false) }
}

/// The first comes last, to be taken first.
fn successors<'g>(stepper: &mut Stepper<'g>, expansions: &[Expansion<'g>]) -> Result<Vec<(Edge, State)>, Stop> {
    let mut found = Vec::new();
    for &expansion in expansions {
        let mut edge = Edge { is_tick: matches!(expansion, Expansion::Tick(_)), ordinal: 0 };
        stepper.expand(expansion, &mut |stepper: &Stepper| {
            found.push((edge, stepper.next.clone()));
            edge.ordinal += 1;
            Ok(())
        })?;
    }
    found.reverse();
    Ok(found)
}
