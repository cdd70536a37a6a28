//! What the goals share: the samples, and for each scope an abstraction with the invariants that are known in it.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Aids;
use super::abstraction::Abstraction;
use super::attempt::Attempt;
use super::context::Context;
use super::lemma::Lemma;
use super::mutexes::mutexes;
use super::orbits::Orbits;
use super::plan::sampled_sizes;
use super::prune::{MAX_PRUNED, needed_for};
use super::sampled::SampledStates;
use super::scope::Scope;
use super::witnessed::{Strengthening, strengthened, strengthenings};
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::primes::prime_cover;
use crate::engines::symmetry::Symmetries;
use crate::logic::Term;
use crate::logic::cube::Cube;
use crate::outcome::GoalId;

/// Of the roots of a goal, this many at most give seeds to the samples.
const MAX_SEEDS: usize = 8;

pub struct Shared<'t> {
    task: Task<'t>,
    aids: Aids,
    pub sampled: SampledStates<'t>,
    open_scopes: FxHashMap<Scope, OpenScope<'t>>,
    strengthenings: Vec<Strengthening>,
    /// Of a network without processes.
    pub mutexes: Vec<Cube>,
    /// Of a network without processes, if it has any.
    symmetries: Option<Rc<Symmetries<'t>>>,
    /// Invariants that one scope has found for all.
    pub common: Vec<Lemma>,
}

struct OpenScope<'t> {
    abstraction: Abstraction<'t>,
    /// Inductive together.
    invariants: Vec<Lemma>,
    /// How many of the common invariants it has been given.
    common: usize,
}

impl<'t> Shared<'t> {
    pub fn new(task: Task<'t>, aids: Aids) -> Self {
        let sizes = if aids.prepass { sampled_sizes(task) } else { Vec::new() };
        Self {
            task,
            aids,
            sampled: SampledStates::new(task.system, sizes, task.budget),
            open_scopes: FxHashMap::default(),
            strengthenings: Vec::new(),
            mutexes: Vec::new(),
            symmetries: None,
            common: Vec::new(),
        }
    }

    /// What the algorithms work with in `scope`, with all that has been proved so far.
    pub fn context(&mut self, scope: Scope) -> Result<Context<'_, 't>, GaveUp> {
        self.sampled.only = if let Scope::Instance(n) = scope { Some(n) } else { None };
        if !self.open_scopes.contains_key(&scope) {
            self.open_scope(scope)?;
        }
        let OpenScope { abstraction, invariants, common } = self.open_scopes.get_mut(&scope).expect("it is open");
        self.task.invariant.proved_goals().iter().for_each(|proved| abstraction.learn(proved));
        let mut context = Context { abstraction, sampled: &mut self.sampled, invariants, aids: self.aids };
        if scope.is_for_all() {
            context.adopt(self.common[*common..].iter().cloned());
            *common = self.common.len();
        }
        Ok(context)
    }

    pub fn attempt(&mut self, scope: Scope, goal: GoalId, avoids_symmetry: bool) -> Result<Attempt<'t>, GaveUp> {
        let task = self.task;
        let mut roots = self.context(scope)?.abstraction.roots(task.formula(goal))?;
        let mut orbits = None;
        if task.system.coverage().is_none() {
            roots = prime_cover(roots, task.budget)?;
            if let Some(symmetries) = self.symmetries.clone().filter(|_| !avoids_symmetry) {
                orbits = Orbits::of(symmetries, &roots, task.budget)?;
            }
        } else {
            for root in roots.iter().take(MAX_SEEDS) {
                self.sampled.seed(root)?;
            }
        }
        Attempt::new(&mut self.context(scope)?, roots, orbits)
    }

    fn abstraction(&self, scope: Scope, strengthenings: &[Strengthening]) -> Abstraction<'t> {
        let semantics = self.task.semantics();
        let mut abstraction =
            Abstraction::new(semantics, strengthened(semantics, strengthenings), scope, self.task.budget);
        self.task.invariant.proved_goals().iter().for_each(|proved| abstraction.learn(proved));
        abstraction
    }

    /// The lemmas of a proof with strengthened guards, with just the strengthenings that it needs.
    pub fn with_witnesses(&mut self, goal: GoalId, cubes: &[Cube]) -> Result<Vec<Term>, GaveUp> {
        let invariants = cubes.iter().cloned().map(Lemma::from).collect_vec();
        let mut needed = self.strengthenings.clone();
        for k in (0..needed.len()).rev() {
            let fewer = [&needed[..k], &needed[k + 1..]].concat();
            let abstraction = &mut self.abstraction(Scope::Witnessed, &fewer);
            let roots = abstraction.roots(self.task.formula(goal))?;
            if needed_for(abstraction, &invariants, &roots, MAX_PRUNED)?.is_some() {
                needed = fewer;
            }
        }
        Ok(cubes.iter().map(Cube::denial).chain(needed.into_iter().map(|strengthening| strengthening.lemma)).collect())
    }

    fn open_scope(&mut self, scope: Scope) -> Result<(), GaveUp> {
        let mut abstraction = match scope {
            Scope::Witnessed => {
                self.strengthenings = strengthenings(self.task, &mut self.sampled)?;
                self.abstraction(scope, &self.strengthenings)
            }
            _ => self.abstraction(scope, &[]),
        };
        let mut invariants = Vec::new();
        if self.task.system.coverage().is_none() && self.aids.control_flow {
            self.mutexes = mutexes(self.task.semantics(), self.task.budget)?;
            invariants.extend(self.mutexes.iter().cloned().map(Lemma::from));
        } else if self.task.model().has_numbers() && self.aids.control_flow {
            let sampled = &mut self.sampled;
            Context { abstraction: &mut abstraction, sampled, invariants: &mut invariants, aids: self.aids }
                .learn_discrete_facts()?;
        }
        if self.task.system.coverage().is_none() {
            let symmetries = Rc::new(Symmetries::of(self.task.semantics(), self.task.budget)?);
            if !symmetries.is_trivial() {
                self.sampled.mirror_by(symmetries.clone());
                self.symmetries = Some(symmetries);
            }
        }
        self.open_scopes.insert(scope, OpenScope { abstraction, invariants, common: 0 });
        Ok(())
    }
}
