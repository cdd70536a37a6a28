//! The search of the zone graph, with subsumption.
//!
//! It is breadth first. That can expand exponentially many states which are covered later. Once most are, a state that
//! covers an expanded one does not wait for the next level: its successors then cover those of the smaller one before
//! they multiply, much as in the ranking of Herbreteau and Tran.
//!
//! When it ends, each successor of a kept state is covered by a kept state, and so the kept states hold every reachable
//! one, up to a renaming. Threads only compute successors: one of them adds those to the store, in a fixed order.

use std::collections::VecDeque;
use std::ops::Range;
use std::thread::Builder;

use fixedbitset::FixedBitSet;

use super::dbm::Bound;
use super::graph::{Graph, State};
use super::stepper::{Expansion, Stepper};
use super::store::{StateId, Store, pack};
use super::{Stop, Unfit};
use crate::base::budget::{Budget, GaveUp};
use crate::base::threads::STACK_BYTES;

/// States that a thread expands between two looks at the store.
const BATCH: usize = 1024;
/// The same with one thread, where a small batch wastes less on states that are about to be covered.
const LONE_BATCH: usize = 16;
/// States that are added for each that is kept, before the order of the search changes.
const MOST_WASTE: usize = 3;
const NO_PARENT: StateId = StateId::MAX;

/// A state is the successor with this number of its parent.
#[derive(Clone, Copy)]
struct Origin {
    parent: StateId,
    ordinal: u32,
}

/// What has become of a formula that was watched for.
pub enum Sighting {
    /// It holds somewhere in this state.
    At(StateId),
    /// It holds at the end of the path with these ordinals.
    After(Vec<u32>),
    Unfit(Unfit),
}

#[derive(Default)]
pub struct Search {
    pub store: Store,
    origins: Vec<Origin>,
    /// The states of this level of the search that are yet to be expanded, and those of the next.
    level: VecDeque<StateId>,
    next_level: VecDeque<StateId>,
    /// Some states have left `level`, and their successors are not in the store.
    has_lost_states: bool,
    expanded: FixedBitSet,
    /// Breadth first has proved wasteful.
    hurries: bool,
    /// The discrete states of which the formulas that read no clock have been asked.
    asked: FixedBitSet,
    /// The formulas that no state has met so far, by their positions in the program.
    pub watched: Vec<usize>,
    /// Those that have left `watched`, until somebody takes them.
    pub sightings: Vec<(usize, Sighting)>,
}

struct Job {
    id: StateId,
    is_new_discrete_state: bool,
}

/// Successors that are yet to be added.
#[derive(Default)]
struct Harvest {
    successors: Vec<(Origin, Range<usize>, Range<usize>)>,
    keys: Vec<u8>,
    matrices: Vec<Bound>,
    sightings: Vec<(usize, Sighting)>,
}

struct Worker<'g> {
    stepper: Stepper<'g>,
    state: State,
    harvest: Harvest,
}

impl Search {
    /// A search that has found the initial states.
    pub fn new(graph: &Graph, watched: Vec<usize>) -> Result<Self, Stop> {
        let mut search = Self { watched, ..Self::default() };
        let mut harvest = Harvest::default();
        let mut origin = Origin { parent: NO_PARENT, ordinal: 0 };
        Stepper::new(graph).expand(Expansion::Start, &mut |stepper: &Stepper| {
            harvest.add(origin, &stepper.next, None);
            search.absorb(&mut harvest);
            origin.ordinal += 1;
            Ok(())
        })?;
        Ok(search)
    }

    pub fn is_complete(&self) -> bool {
        self.waiting() == 0 && !self.has_lost_states
    }

    fn waiting(&self) -> usize {
        self.level.len() + self.next_level.len()
    }

    /// Expands about `quota` states, or fewer if there is a sighting. After an error but the budget's it is of no use.
    pub fn advance(&mut self, graph: &Graph, quota: usize, threads: usize, budget: &Budget) -> Result<(), Stop> {
        let mut workers = vec![Worker::new(graph)];
        let mut jobs = Vec::new();
        let mut done = 0;
        while done < quota && self.waiting() > 0 && self.sightings.is_empty() {
            budget.check()?;
            if self.store.added() > NO_PARENT as usize / 2 {
                return Err(GaveUp::OutOfMemory.into());
            }
            if self.level.is_empty() {
                std::mem::swap(&mut self.level, &mut self.next_level);
                self.hurries |= self.store.added() > MOST_WASTE * self.store.kept();
            }
            let busy = threads.min(self.level.len() / (BATCH / 2)).max(1);
            self.take_jobs(if busy == 1 { LONE_BATCH } else { busy * BATCH }, &mut jobs);
            workers.resize_with(busy.max(workers.len()), || Worker::new(graph));
            let result = match busy {
                1 => workers[0].expand(self, &jobs, None),
                _ => self.share(&jobs, &mut workers[..busy]),
            };
            result.inspect_err(|_| self.has_lost_states = true)?;
            workers.iter_mut().for_each(|worker| self.absorb(&mut worker.harvest));
            done += jobs.len();
        }
        Ok(())
    }

    fn take_jobs(&mut self, count: usize, jobs: &mut Vec<Job>) {
        jobs.clear();
        self.asked.grow(self.store.discrete_states().next_power_of_two());
        self.expanded.grow(self.store.added().next_power_of_two());
        while jobs.len() < count
            && let Some(id) = self.level.pop_front()
        {
            if !self.store.is_covered(id) {
                self.expanded.insert(id as usize);
                jobs.push(Job { id, is_new_discrete_state: !self.asked.put(self.store.discrete_state(id)) });
            }
        }
    }

    fn share(&self, jobs: &[Job], workers: &mut [Worker]) -> Result<(), Stop> {
        let mut shares = jobs.chunks(jobs.len().div_ceil(workers.len()).max(1)).zip(workers);
        let Some((own_jobs, own)) = shares.next() else { return Ok(()) };
        std::thread::scope(|scope| {
            let mut others = Vec::new();
            for (jobs, worker) in shares {
                let work = move || worker.expand(self, jobs, Some(&self.store));
                let thread = Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
                others.push(thread.map_err(|_| GaveUp::OutOfMemory)?);
            }
            own.expand(self, own_jobs, Some(&self.store))?;
            others
                .into_iter()
                .try_for_each(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    fn absorb(&mut self, harvest: &mut Harvest) {
        for (origin, key, matrix) in harvest.successors.drain(..) {
            // The successors of what has covered the parent will cover this one.
            if origin.parent != NO_PARENT && self.store.is_covered(origin.parent) {
                continue;
            }
            let mut is_urgent = false;
            let note = |covered| is_urgent |= covered != origin.parent && self.expanded.contains(covered as usize);
            if let Some(id) = self.store.add(&harvest.keys[key], &harvest.matrices[matrix], note) {
                self.origins.push(origin);
                if is_urgent && self.hurries { self.level.push_back(id) } else { self.next_level.push_back(id) }
            }
        }
        harvest.keys.clear();
        harvest.matrices.clear();
        for (formula, sighting) in harvest.sightings.drain(..) {
            self.note(formula, sighting);
        }
    }

    /// Stops watching for `formula`, and keeps the sighting if it is the first.
    pub fn note(&mut self, formula: usize, sighting: Sighting) {
        if let Some(position) = self.watched.iter().position(|&watched| watched == formula) {
            self.watched.remove(position);
            self.sightings.push((formula, sighting));
        }
    }

    /// The states that are not covered.
    pub fn kept(&self) -> impl Iterator<Item = StateId> {
        (0..self.store.added() as StateId).filter(|&id| !self.store.is_covered(id))
    }

    /// Gives a state that is not covered.
    pub fn read(&self, id: StateId, stepper: &mut Stepper, state: &mut State) {
        self.store.read_cells(id, &mut state.cells);
        stepper.tracked(&state.cells, &mut state.zone.clocks);
        self.store.read_matrix(id, state.zone.clocks.len().pow(2), &mut state.zone.bounds);
    }

    /// Which initial state leads to `id`, which of its successors, and so on.
    pub fn ordinals(&self, id: StateId) -> Vec<u32> {
        let parent = |origin: &&Origin| self.origins.get(origin.parent as usize);
        let origins = std::iter::successors(self.origins.get(id as usize), parent);
        let mut ordinals: Vec<u32> = origins.map(|origin| origin.ordinal).collect();
        ordinals.reverse();
        ordinals
    }
}

impl Harvest {
    /// Leaves out a state that `known` covers.
    fn add(&mut self, origin: Origin, state: &State, known: Option<&Store>) {
        let start = self.keys.len();
        pack(&state.cells, &mut self.keys);
        if known.is_some_and(|store| store.covers(&self.keys[start..], &state.zone.bounds)) {
            return self.keys.truncate(start);
        }
        let matrix = self.matrices.len()..self.matrices.len() + state.zone.bounds.len();
        self.matrices.extend_from_slice(&state.zone.bounds);
        self.successors.push((origin, start..self.keys.len(), matrix));
    }
}

impl<'g> Worker<'g> {
    fn new(graph: &'g Graph<'g>) -> Self {
        Self { stepper: Stepper::new(graph), state: State::default(), harvest: Harvest::default() }
    }

    fn expand(&mut self, search: &Search, jobs: &[Job], known: Option<&Store>) -> Result<(), Stop> {
        let program = &self.stepper.graph.program;
        for job in jobs {
            search.read(job.id, &mut self.stepper, &mut self.state);
            self.stepper.leave(&self.state);
            for &position in &search.watched {
                let formula = &program.formulas[position];
                if !job.is_new_discrete_state && !program.circuit.reads(formula.node).clocks {
                    continue;
                }
                match self.stepper.meets(formula, None) {
                    Ok(false) => {}
                    Ok(true) => self.harvest.sightings.push((position, Sighting::At(job.id))),
                    Err(Stop::Unfit(reason)) => self.harvest.sightings.push((position, Sighting::Unfit(reason))),
                    Err(stop) => return Err(stop),
                }
            }
            let mut origin = Origin { parent: job.id, ordinal: 0 };
            self.stepper.expand(Expansion::Steps, &mut |stepper: &Stepper| {
                self.harvest.add(origin, &stepper.next, known);
                origin.ordinal += 1;
                Ok(())
            })?;
        }
        Ok(())
    }
}
