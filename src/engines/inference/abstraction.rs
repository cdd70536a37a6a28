//! Questions about cubes, each answered by an all-N query on as many processes as the cube has.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lemma::Lemma;
use super::scope::{MAX_WIDTH, Scope, is_global_pointer};
use crate::base::budget::{Budget, GaveUp};
use crate::engines::components::Components;
use crate::kernel::semantics::{Choice, Semantics, Step};
use crate::kernel::{Processes, Query, Window, ground_ids, skolemize};
use crate::logic::Term;
use crate::logic::cube::Cube;
use crate::model::Role;
use crate::solver::Population;

/// Roughly what a query of each width costs.
const QUERY_COST: [usize; MAX_WIDTH + 1] = [1, 1, 1, 2, 6, 25, 120, 600];
/// A solver is made anew once it holds this many more lemmas than are in use.
const MAX_STALE_LEMMAS: usize = 150;

/// Why no step leads into a cube.
pub struct Blocked {
    /// The positions of the assumed lemmas that matter.
    pub lemmas: Vec<usize>,
    /// The positions of the cube's literals that matter.
    pub literals: Vec<usize>,
}

/// An incremental solver for the cubes of one width.
pub(super) struct CubeSolver<'s> {
    pub query: Query<'s>,
    /// The ids at which it instantiates universals.
    pub named: Vec<Term>,
    /// How many of the facts it has been given.
    facts: usize,
}

/// What a solver knows from the start.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    /// The state is initial.
    Initiation,
    /// A step is taken from the state.
    Consecution,
}

/// The model as cubes see it in one scope. It over-approximates the steps of every instance that the scope covers.
pub struct Abstraction<'s> {
    pub semantics: &'s Semantics<'s>,
    pub scope: Scope,
    /// `None` if the model has processes.
    pub(super) components: Option<Components>,
    pub(super) choice: Choice<'s>,
    /// Some step of `choice` is taken.
    step: Term,
    /// How many witnesses `step` has.
    witnesses: usize,
    /// Properties that are proved.
    facts: Vec<Term>,
    solvers: FxHashMap<(Purpose, usize), CubeSolver<'s>>,
    /// Each literal in the state after the step.
    after: FxHashMap<Term, Term>,
    /// The answers of `meets_start`.
    starts: FxHashMap<Cube, bool>,
    /// Queries so far, weighted by width: a measure of work that is the same on every machine.
    pub queries: usize,
    /// The cap on each query about a step.
    pub effort: Option<u32>,
    budget: &'s Budget,
}

impl<'s> Abstraction<'s> {
    pub fn new(semantics: &'s Semantics<'s>, steps: Vec<Step>, scope: Scope, budget: &'s Budget) -> Self {
        let choice = Choice::new(semantics, steps);
        let (step, witnesses) = choice.possible_with_witnesses();
        Self {
            semantics,
            scope,
            components: (!semantics.model.has_processes()).then(|| Components::of(semantics)),
            choice,
            step,
            witnesses,
            facts: Vec::new(),
            solvers: FxHashMap::default(),
            after: FxHashMap::default(),
            starts: FxHashMap::default(),
            queries: 0,
            effort: None,
            budget,
        }
    }

    /// From now on, `formula` is taken to hold in every state.
    pub fn learn(&mut self, formula: &Term) {
        if !self.facts.contains(formula) {
            self.facts.push(formula.clone());
        }
    }

    /// The pointers whose targets the scope adds to each query.
    pub(super) fn global_pointers(&self) -> Vec<Term> {
        if !self.scope.sees_pointer_targets() {
            return Vec::new();
        }
        let variables = self.semantics.model.variables.iter();
        variables.filter(|variable| is_global_pointer(variable)).map(|pointer| pointer.read([])).collect()
    }

    /// A solver that knows `formula`, whose witnesses are those below `witnesses`.
    pub(super) fn open(&self, width: usize, formula: &Term, witnesses: usize) -> Result<CubeSolver<'s>, GaveUp> {
        let mut named = (0..self.scope.slots_for(width)).map(Term::slot).collect_vec();
        let population = match self.scope {
            Scope::Instance(n) => Population::Exactly(n),
            _ => {
                // A window is never empty.
                let witnesses = if width == 0 { witnesses.max(1) } else { witnesses };
                named.extend((0..witnesses).map(Term::witness));
                named.extend(self.global_pointers());
                ground_ids(formula, true, &mut FxHashSet::default(), &mut named);
                if *formula == self.step {
                    self.add_neighbours(width, &mut named);
                }
                Population::Any
            }
        };
        let window = Window::over(named.clone()).among(population);
        let mut query = Query::new(self.semantics, Processes::Window(window), self.budget)?;
        // A predecessor could not say why a process outside the window rules it out.
        query.follows_pointers = false;
        query.solver.introduce(&named);
        query.assert(formula)?;
        Ok(CubeSolver { query, named, facts: 0 })
    }

    /// Adds the ids such as `i - 1` from which a step computes the cells of `width` slots.
    fn add_neighbours(&self, width: usize, named: &mut Vec<Term>) {
        let variables = self.semantics.model.variables.iter();
        let arrays = variables.filter(|variable| variable.rank == 1 && variable.role == Role::State);
        let mut read = Vec::new();
        let mut seen = FxHashSet::default();
        for (array, slot) in arrays.cartesian_product(0..width) {
            ground_ids(&self.choice.cell_after(&array.read([Term::slot(slot)])), true, &mut seen, &mut read);
        }
        read.retain(|id| !id.has_read() && id.has_named() && !named.contains(id));
        named.extend(read);
    }

    /// The solver that `block` last asked about `cube`.
    pub(super) fn last_solver(&self, cube: &Cube) -> &CubeSolver<'s> {
        &self.solvers[&(Purpose::Consecution, self.scope.slots_for(cube.width))]
    }

    /// The solver for one more query. It is made anew if it is cluttered with lemmas that are no longer in use.
    fn solver(&mut self, purpose: Purpose, width: usize, lemmas_in_use: usize) -> Result<&mut CubeSolver<'s>, GaveUp> {
        let slots = self.scope.slots_for(width);
        let key = (purpose, slots);
        let is_cluttered = |solver: &CubeSolver| solver.query.flag_count() > 2 * lemmas_in_use + MAX_STALE_LEMMAS;
        if self.solvers.get(&key).is_none_or(is_cluttered) {
            let (formula, witnesses) = match purpose {
                Purpose::Initiation => skolemize(&self.semantics.initial, 0),
                Purpose::Consecution => (self.step.clone(), self.witnesses),
            };
            self.solvers.remove(&key);
            let solver = self.open(width, &formula, witnesses)?;
            self.solvers.insert(key, solver);
        }
        let solver = self.solvers.get_mut(&key).expect("made just above");
        if purpose == Purpose::Consecution {
            for fact in &self.facts[solver.facts..] {
                solver.query.assert(fact)?;
            }
            solver.facts = self.facts.len();
            solver.query.solver.limit_effort(self.effort);
            self.queries += QUERY_COST[slots.min(MAX_WIDTH)];
        }
        Ok(solver)
    }

    /// Whether the cube may hold in an initial state.
    pub fn meets_start(&mut self, cube: &Cube) -> Result<bool, GaveUp> {
        if let Some(known) = self.starts.get(cube) {
            return Ok(*known);
        }
        let meets = self.solver(Purpose::Initiation, cube.width, 0)?.query.is_sat(&cube.literals)?;
        self.starts.insert(cube.clone(), meets);
        Ok(meets)
    }

    /// The least of `sizes`, which ascend, for which `cube` may hold in an initial state.
    pub fn least_size(&mut self, cube: &Cube, sizes: &[usize]) -> Result<Option<usize>, GaveUp> {
        let query = &mut self.solver(Purpose::Initiation, cube.width, 0)?.query;
        let mut untried = sizes;
        let mut least = None;
        while let Some(&n) = untried.get(untried.len() / 2) {
            let assumed = cube.literals.iter().cloned().chain([Term::size().at_most(&Term::id(n))]).collect_vec();
            if query.is_sat(&assumed)? {
                least = Some(n);
                untried = &untried[..untried.len() / 2];
            } else {
                untried = &untried[untried.len() / 2 + 1..];
            }
        }
        Ok(least)
    }

    fn after(&mut self, literal: &Term) -> Term {
        self.after.entry(literal.clone()).or_insert_with(|| self.choice.after(literal)).clone()
    }

    /// Why no step leads into `cube` from a state that satisfies `lemmas`; or `None`, and then `predecessor` shows one.
    /// With `from_start`, only from initial states.
    pub fn block(&mut self, cube: &Cube, lemmas: &[&Lemma], from_start: bool) -> Result<Option<Blocked>, GaveUp> {
        let semantics = self.semantics;
        let arrives = cube.literals.iter().map(|literal| self.after(literal)).collect_vec();
        let solver = self.solver(Purpose::Consecution, cube.width, lemmas.len())?;
        let mut assumptions: Vec<Term> =
            lemmas.iter().map(|lemma| solver.query.flag_for(&lemma.denial)).try_collect()?;
        for literal in &arrives {
            assumptions.push(solver.query.ground(literal)?);
        }
        if from_start {
            assumptions.push(solver.query.flag_for(&semantics.initial)?);
        }
        if solver.query.is_sat(&assumptions)? {
            return Ok(None);
        }
        let mut blocked = Blocked { lemmas: Vec::new(), literals: Vec::new() };
        for position in solver.query.solver.core() {
            if position < lemmas.len() {
                blocked.lemmas.push(position);
            } else if position - lemmas.len() < arrives.len() {
                blocked.literals.push(position - lemmas.len());
            }
        }
        Ok(Some(blocked))
    }

    pub fn has_processes(&self) -> bool {
        self.components.is_none()
    }
}
