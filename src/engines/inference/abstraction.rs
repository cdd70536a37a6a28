//! Questions about cubes, each answered by an all-N query on as many processes as the cube has.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::preimage::Scene;
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::semantics::{Choice, Semantics, Step, StepKind};
use crate::kernel::{Processes, Query, Window, ground_ids, skolemize};
use crate::logic::Term;
use crate::logic::cube::Cube;
use crate::model::Role;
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
        if cube.width <= MAX_DENIED_OF_ALL {
            return cube.clone().into();
        }
        let placements = (0..cube.width).map(Term::slot).permutations(cube.width).take(24);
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

/// A solver for cubes of one width.
struct Lens<'s> {
    query: Query<'s>,
    named: Vec<Term>,
    /// How many of the facts it has been given.
    facts: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    Start,
    Step,
}

pub struct Abstraction<'s> {
    pub semantics: &'s Semantics<'s>,
    pub scope: Scope,
    choice: Choice<'s>,
    step: Term,
    witnesses: usize,
    /// Properties that are proved.
    facts: Vec<Term>,
    lenses: FxHashMap<(Purpose, usize), Lens<'s>>,
    after: FxHashMap<Term, Term>,
    starts: FxHashMap<Cube, bool>,
    /// Queries so far, weighted by width: a measure of work that is the same on every machine.
    pub queries: usize,
    budget: &'s Budget,
}

impl<'s> Abstraction<'s> {
    pub fn new(semantics: &'s Semantics<'s>, steps: Vec<Step>, scope: Scope, budget: &'s Budget) -> Self {
        let choice = Choice::new(semantics, steps);
        let (step, witnesses) = choice.possible_with_witnesses();
        let (facts, lenses, after, starts) = Default::default();
        Self { semantics, scope, choice, step, witnesses, facts, lenses, after, starts, queries: 0, budget }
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

    fn global_pointers(&self) -> Vec<Term> {
        let variables = self.semantics.model.variables.iter().filter(|_| self.scope == Scope::PointedAt);
        variables
            .filter(|variable| variable.sort.is_id() && variable.rank == 0 && variable.role != Role::Input)
            .map(|pointer| pointer.read([]))
            .collect()
    }

    /// A solver that knows `formula`, whose witnesses are those below `witnesses`.
    fn open(&self, width: usize, formula: &Term, witnesses: usize) -> Result<Lens<'s>, GaveUp> {
        let mut named = (0..self.slots_for(width)).map(Term::slot).collect_vec();
        let population = match self.scope {
            Scope::Instance(n) => Population::Exactly(n),
            _ => {
                named.extend(
                    (0..witnesses.max(usize::from(width == 0))).map(Term::witness).chain(self.global_pointers()),
                );
                ground_ids(formula, true, &mut FxHashSet::default(), &mut named);
                Population::Any
            }
        };
        let mut query =
            Query::new(self.semantics, Processes::Window(Window::over(named.clone()).among(population)), self.budget)?;
        query.solver.introduce(&named);
        query.assert(formula)?;
        Ok(Lens { query, named, facts: 0 })
    }

    fn lens(&mut self, purpose: Purpose, width: usize, lemmas_in_use: usize) -> Result<&mut Lens<'s>, GaveUp> {
        let key = (purpose, self.slots_for(width));
        if self.lenses.get(&key).is_none_or(|lens| lens.query.flag_count() > 2 * lemmas_in_use + MAX_STALE_LEMMAS) {
            let (formula, witnesses) = match purpose {
                Purpose::Start => skolemize(&self.semantics.initial, 0),
                Purpose::Step => (self.step.clone(), self.witnesses),
            };
            self.lenses.remove(&key);
            let lens = self.open(width, &formula, witnesses)?;
            self.lenses.insert(key, lens);
        }
        let lens = self.lenses.get_mut(&key).expect("made just above");
        if purpose == Purpose::Step {
            self.facts[lens.facts..].iter().try_for_each(|fact| lens.query.assert(fact))?;
            lens.facts = self.facts.len();
        }
        self.queries += if purpose == Purpose::Step { QUERY_COST[key.1.min(MAX_WIDTH)] } else { 0 };
        Ok(lens)
    }

    /// Whether the cube may hold in an initial state.
    pub fn meets_start(&mut self, cube: &Cube) -> Result<bool, GaveUp> {
        if let Some(known) = self.starts.get(cube) {
            return Ok(*known);
        }
        let meets = self.lens(Purpose::Start, cube.width, 0)?.query.is_sat(&cube.literals)?;
        self.starts.insert(cube.clone(), meets);
        Ok(meets)
    }

    /// Why no step leads into `cube` from a state that satisfies `lemmas`; or `None`, and then `predecessor` shows one.
    /// With `from_start`, only from initial states.
    pub fn block(&mut self, cube: &Cube, lemmas: &[&Lemma], from_start: bool) -> Result<Option<Blocked>, GaveUp> {
        let semantics = self.semantics;
        let choice = &self.choice;
        let arrives = cube
            .literals
            .iter()
            .map(|literal| self.after.entry(literal.clone()).or_insert_with(|| choice.after(literal)).clone());
        let arrives = arrives.collect_vec();
        let lens = self.lens(Purpose::Step, cube.width, lemmas.len())?;
        let mut assumptions: Vec<Term> = lemmas.iter().map(|lemma| lens.query.flag_for(&lemma.denial)).try_collect()?;
        for literal in &arrives {
            assumptions.push(lens.query.ground(literal)?);
        }
        if from_start {
            assumptions.push(lens.query.flag_for(&semantics.initial)?);
        }
        if lens.query.is_sat(&assumptions)? {
            return Ok(None);
        }
        let (used, literals): (Vec<usize>, Vec<usize>) =
            lens.query.solver.core().into_iter().partition(|&k| k < lemmas.len());
        Ok(Some(Blocked {
            lemmas: used,
            literals: literals.into_iter().map(|k| k - lemmas.len()).filter(|&k| k < arrives.len()).collect(),
        }))
    }

    /// Right after `block` has failed for `cube`: a step, and states from which it leads there.
    pub fn predecessor(&self, cube: &Cube) -> (StepKind, Cube) {
        let lens = &self.lenses[&(Purpose::Step, self.slots_for(cube.width))];
        let step = &self.choice.steps[self.choice.selected(&mut lens.query.solver.model(), 0)];
        let mut scene = Scene::new(self.semantics, &lens.query.solver, &lens.named, self.slots_for(cube.width));
        if step.is_delay() || step.guard.has_quantifier() {
            self.global_pointers().iter().for_each(|pointer| drop(scene.include(pointer)));
        }
        (step.kind.clone(), scene.predecessor(step, cube))
    }

    /// Cubes that between them hold every legal state in which `property` is false.
    pub fn roots(&mut self, property: &Term) -> Result<Vec<Cube>, GaveUp> {
        let mut roots: Vec<Cube> = Vec::new();
        for conjunct in property.conjuncts() {
            let (broken, witnesses) = skolemize(&conjunct.not(), 0);
            if let Some(cube) = Cube::stated_by(&broken, witnesses) {
                roots.push(cube);
                continue;
            }
            let first_of_conjunct = roots.len();
            let mut lens = self.open(0, &broken, witnesses)?;
            while lens.query.is_sat(&[])? {
                let mut scene = Scene::new(self.semantics, &lens.query.solver, &lens.named, self.slots_for(0));
                if broken.has_quantifier() {
                    self.global_pointers().iter().for_each(|pointer| drop(scene.include(pointer)));
                }
                let cube = scene.cube(|_| broken.clone());
                if roots.len() == MAX_ROOTS || cube.width > MAX_WIDTH {
                    return Err(GaveUp::TooLarge);
                }
                if roots[first_of_conjunct..].contains(&cube) {
                    return Err(GaveUp::Undecided);
                }
                let flag = lens.query.flag_for(&cube.denial())?;
                lens.query.solver.assert(&flag);
                roots.push(cube);
            }
        }
        Ok(roots.into_iter().unique().collect())
    }
}
