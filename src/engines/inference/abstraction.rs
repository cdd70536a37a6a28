//! Questions about cubes, each answered by an all-N query on as many processes as the cube has.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::diagram::Diagram;
use crate::base::budget::{Budget, GaveUp};
use crate::engines::components::Components;
use crate::kernel::semantics::{Choice, Semantics, Step, StepKind};
use crate::kernel::{Processes, Query, Window, ground_ids, skolemize};
use crate::logic::Term;
use crate::logic::cube::Cube;
use crate::model::{Role, Variable};
use crate::solver::Population;

/// Lemmas speak of at most this many processes.
pub const MAX_WIDTH: usize = 7;
/// Roughly what a query of each width costs.
const QUERY_COST: [usize; MAX_WIDTH + 1] = [1, 1, 1, 2, 6, 25, 120, 600];
/// The negation of a property has at most this many cubes.
const MAX_ROOTS: usize = 500;
/// A solver is made anew once it holds this many more lemmas than are in use.
const MAX_STALE_LEMMAS: usize = 150;

/// Which processes a query sees, besides those of the cube and the step. Later ones are finer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    NoOthers,
    /// No others, but lemmas about some process strengthen the guards that speak of all.
    Witnessed,
    /// The targets of global pointers, which may be what blocks a step or stops time.
    PointedAt,
    /// All of them, in the instance of this size. Lemmas then hold for that size only.
    Instance(usize),
}

pub fn is_global_pointer(variable: &Variable) -> bool {
    variable.sort.is_id() && variable.rank == 0 && variable.role != Role::Input
}

/// A cube with the formula that denies it.
#[derive(Clone, Debug)]
pub struct Lemma {
    pub cube: Rc<Cube>,
    denial: Term,
}

impl From<Cube> for Lemma {
    fn from(cube: Cube) -> Self {
        Self { denial: cube.denial(), cube: Rc::new(cube) }
    }
}

impl Lemma {
    /// Denies the cube of the query's own slots only, where denying it of all would cost more than it helps.
    pub fn tentative(cube: &Cube) -> Self {
        const MAX_DENIED_OF_ALL: usize = 2;
        const MAX_PLACEMENTS: usize = 24;
        if cube.width <= MAX_DENIED_OF_ALL {
            return cube.clone().into();
        }
        let placements = (0..cube.width).map(Term::slot).permutations(cube.width).take(MAX_PLACEMENTS);
        let denials =
            placements.map(|slots| Term::any(cube.literals.iter().map(|literal| literal.fill_slots(&slots).not())));
        Self { denial: Term::all(denials), cube: Rc::new(cube.clone()) }
    }
}

/// Why no step leads into a cube.
pub struct Blocked {
    /// The positions of the assumed lemmas that matter.
    pub lemmas: Vec<usize>,
    /// The positions of the cube's literals that matter.
    pub literals: Vec<usize>,
}

/// An incremental solver for the cubes of one width.
struct CubeSolver<'s> {
    query: Query<'s>,
    /// The ids at which it instantiates universals.
    named: Vec<Term>,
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
    components: Option<Components>,
    choice: Choice<'s>,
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
            budget,
        }
    }

    /// From now on, `formula` is taken to hold in every state.
    pub fn learn(&mut self, formula: &Term) {
        if !self.facts.contains(formula) {
            self.facts.push(formula.clone());
        }
    }

    fn slots_for(&self, width: usize) -> usize {
        if let Scope::Instance(n) = self.scope { n } else { width }
    }

    /// The pointers whose targets the scope adds to each query.
    fn global_pointers(&self) -> Vec<Term> {
        if self.scope != Scope::PointedAt {
            return Vec::new();
        }
        let variables = self.semantics.model.variables.iter();
        variables.filter(|variable| is_global_pointer(variable)).map(|pointer| pointer.read([])).collect()
    }

    /// A solver that knows `formula`, whose witnesses are those below `witnesses`.
    fn open(&self, width: usize, formula: &Term, witnesses: usize) -> Result<CubeSolver<'s>, GaveUp> {
        let mut named = (0..self.slots_for(width)).map(Term::slot).collect_vec();
        let population = match self.scope {
            Scope::Instance(n) => Population::Exactly(n),
            _ => {
                // A window is never empty.
                let witnesses = if width == 0 { witnesses.max(1) } else { witnesses };
                named.extend((0..witnesses).map(Term::witness));
                named.extend(self.global_pointers());
                ground_ids(formula, true, &mut FxHashSet::default(), &mut named);
                Population::Any
            }
        };
        let window = Window::over(named.clone()).among(population);
        let mut query = Query::new(self.semantics, Processes::Window(window), self.budget)?;
        query.solver.introduce(&named);
        query.assert(formula)?;
        Ok(CubeSolver { query, named, facts: 0 })
    }

    /// The solver for one more query. It is made anew if it is cluttered with lemmas that are no longer in use.
    fn solver(&mut self, purpose: Purpose, width: usize, lemmas_in_use: usize) -> Result<&mut CubeSolver<'s>, GaveUp> {
        let slots = self.slots_for(width);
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

    /// The diagram of the model that `solver` has just found for a cube of this width.
    fn diagram<'a>(&'a self, solver: &'a CubeSolver, width: usize, with_pointer_targets: bool) -> Diagram<'a> {
        let mut diagram = Diagram::new(self.semantics, &solver.query.solver, &solver.named, self.slots_for(width));
        if with_pointer_targets {
            for pointer in self.global_pointers() {
                diagram.include(&pointer);
            }
        }
        diagram
    }

    /// Right after `block` has failed for `cube`: a step, and states from which it leads there.
    pub fn predecessor(&self, cube: &Cube) -> (StepKind, Cube) {
        let solver = &self.solvers[&(Purpose::Consecution, self.slots_for(cube.width))];
        let step = &self.choice.steps[self.choice.selected(&mut solver.query.solver.model(), 0)];
        let depends_on_all = step.is_delay() || step.guard.has_quantifier();
        (
            step.kind.clone(),
            self.diagram(solver, cube.width, depends_on_all).predecessor(step, cube, &self.semantics.legal),
        )
    }

    pub fn has_processes(&self) -> bool {
        self.components.is_none()
    }

    /// Like `predecessor` where the step is a delay, but as if the components that `cube` does not mention could wait
    /// for any time. So it is a larger cube, and far shorter in a large network. `None` if that leaves nothing out.
    pub fn local_predecessor(&self, cube: &Cube) -> Option<(StepKind, Cube)> {
        let components = self.components.as_ref()?;
        let solver = &self.solvers[&(Purpose::Consecution, self.slots_for(cube.width))];
        let step = &self.choice.steps[self.choice.selected(&mut solver.query.solver.model(), 0)];
        let mentioned = cube.literals.iter().flat_map(|literal| components.read_by(literal)).unique().collect_vec();
        if !step.is_delay() || mentioned.len() == components.count {
            return None;
        }
        let is_local = |fact: &Term| components.owner(fact).is_none_or(|owner| mentioned.contains(&owner));
        let local = Step { guard: Term::all(step.guard.conjuncts().into_iter().filter(is_local)), ..step.clone() };
        let legal = self.semantics.legal.iter().filter(|fact| is_local(fact)).cloned().collect_vec();
        Some((step.kind.clone(), self.diagram(solver, cube.width, false).predecessor(&local, cube, &legal)))
    }

    /// Cubes that between them hold every legal state in which `property` is false.
    pub fn roots(&mut self, property: &Term) -> Result<Vec<Cube>, GaveUp> {
        let mut roots: Vec<Cube> = Vec::new();
        for conjunct in property.conjuncts() {
            let (broken, witnesses) = skolemize(&conjunct.not(), 0);
            match Cube::stated_by(&broken, witnesses) {
                Some(cube) => roots.push(cube),
                None => self.enumerate_cubes(&broken, witnesses, &mut roots)?,
            }
        }
        Ok(roots.into_iter().unique().collect())
    }

    /// Adds to `cubes` until the new ones cover `formula`: each is the diagram of a model that those before it miss.
    fn enumerate_cubes(&self, formula: &Term, witnesses: usize, cubes: &mut Vec<Cube>) -> Result<(), GaveUp> {
        let first = cubes.len();
        let mut solver = self.open(0, formula, witnesses)?;
        while solver.query.is_sat(&[])? {
            let cube = self.diagram(&solver, 0, formula.has_quantifier()).cube(|_| formula.clone());
            if cubes.len() == MAX_ROOTS || cube.width > MAX_WIDTH {
                return Err(GaveUp::TooLarge);
            }
            if cubes[first..].contains(&cube) {
                return Err(GaveUp::Undecided);
            }
            let flag = solver.query.flag_for(&cube.denial())?;
            solver.query.solver.assert(&flag);
            cubes.push(cube);
        }
        Ok(())
    }
}
