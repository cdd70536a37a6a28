//! Looks for a run in which a response never comes.
//!
//! It searches the part of the zone graph in which the response is false, depth first, from each state in which the
//! premise holds. Such a run ends in a deadlock or an endless delay, or stays in a strongly connected component. Those
//! are found as in Couvreur's algorithm. A state is *cleared* once its component is complete, and so is each state that
//! a cleared one includes. Inclusion is used for nothing else, as it would make cycles that no run follows.

mod wait;
mod witness;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub use wait::{Runs, Wait};

use super::Stop;
use super::graph::{Graph, State};
use super::path::{End, Path};
use super::search::Search;
use super::stepper::{Expansion, Stepper};
use super::store::{StateId, Store, pack};
use super::symmetry::Symmetry;
use crate::base::budget::Budget;

const EDGES_BETWEEN_CHECKS: usize = 64;

/// A successor, by how it is computed.
#[derive(Clone, Copy)]
struct Edge {
    is_tick: bool,
    ordinal: u32,
}

/// A run in which the response never comes.
struct Silence {
    /// From the source on.
    edges: Vec<Edge>,
    end: End,
}

/// A state on the stack of the depth-first search.
struct Frame {
    /// Its position among the open states.
    state: usize,
    entered_by: Edge,
    untried: Vec<(Edge, State)>,
}

/// The search for one wait.
pub struct Chase {
    pub wait: Wait,
    symmetry: Symmetry,
    /// The reachable states that have yet to be tried for the premise. `None` stands for the start.
    sources: Vec<Option<StateId>>,
    /// The one that is being tried, and the states that it leads to where the premise holds.
    source: Option<StateId>,
    seeds: Vec<(Edge, State)>,
    stack: Vec<Frame>,
    /// The depths in the stack at which the components start.
    roots: Vec<usize>,
    /// The states whose components are not complete, in the order in which they were found.
    open: IndexSet<State, FxBuildHasher>,
    cleared: Store,
    /// Working space for packed cells.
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

    /// Whether it uses symmetry.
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
        let symmetry = self.symmetry.clone();
        let mut plain = Stepper::new(graph);
        let mut stepper = Stepper::new(graph);
        self.wait.confine(&mut stepper, &symmetry);
        for round in 0..quota {
            if round % EDGES_BETWEEN_CHECKS == 0 {
                budget.check()?;
            }
            let untried = self.stack.last_mut().map_or(&mut self.seeds, |frame| &mut frame.untried);
            if let Some((edge, state)) = untried.pop() {
                if let Some(silence) = self.enter(&mut stepper, edge, state)? {
                    return self.trace(graph, search, &silence).map(Some);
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
                self.seeds = successors(&mut stepper, &[self.wait.seeding(graph)])?;
            } else {
                break;
            }
        }
        Ok(None)
    }

    /// Takes `edge` to `state`. That may show a run.
    fn enter(&mut self, stepper: &mut Stepper, edge: Edge, state: State) -> Result<Option<Silence>, Stop> {
        self.key.clear();
        pack(&state.cells, &mut self.key);
        if self.cleared.covers(&self.key, &state.zone.bounds) {
            return Ok(None);
        }
        if let Some(known) = self.open.get_index_of(&state) {
            return self.close_cycle(stepper, edge, known);
        }
        stepper.leave(&state);
        if let Some(end) = self.wait.ending(stepper)? {
            return Ok(Some(Silence { edges: self.edges_to(edge), end }));
        }
        if let Runs::Longer(_) = self.wait.runs {
            // This is plain reachability, in which a state on the stack may cover too.
            self.cleared.add(&self.key, &state.zone.bounds, |_| {});
        }
        let untried = successors(stepper, &self.wait.expansions())?;
        self.roots.push(self.stack.len());
        self.stack.push(Frame { state: self.open.insert_full(state).0, entered_by: edge, untried });
        Ok(None)
    }

    /// Those along the stack, and then `last`.
    fn edges_to(&self, last: Edge) -> Vec<Edge> {
        self.stack.iter().map(|frame| frame.entered_by).chain([last]).collect()
    }

    /// `edge` leads to the open state `known`, so all that was found since is one component.
    fn close_cycle(&mut self, stepper: &mut Stepper, edge: Edge, known: usize) -> Result<Option<Silence>, Stop> {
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
        Ok(Some(Silence { edges, end: End::Loop { from: root + 1 } }))
    }

    /// Clears the open states from position `first` on, which are a complete component.
    fn clear_from(&mut self, first: usize) {
        for state in self.open.drain(first..) {
            self.key.clear();
            pack(&state.cells, &mut self.key);
            self.cleared.add(&self.key, &state.zone.bounds, |_| {});
        }
    }
}

/// The successors of the state that `stepper` leaves. The first comes last, to be taken first.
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
