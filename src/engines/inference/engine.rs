//! Takes each goal through ever finer scopes, until one gives lemmas that the kernel confirms, or a run.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::PoisonError;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracing::info;

use super::Aids;
use super::abstraction::{Abstraction, Lemma, MAX_WIDTH, Scope};
use super::attempt::{Allowance, Attempt};
use super::concretise::{concretise, describe};
use super::context::{AbstractTrace, Context, Progress};
use super::mutexes::mutexes;
use super::orbits::Orbits;
use super::plan::{first_moves, sampled_sizes, scopes};
use super::prune::{MAX_PRUNED, needed_for};
use super::sampled::SampledStates;
use super::witnessed::{Strengthening, strengthened, strengthenings};
use crate::base::budget::GaveUp;
use crate::engines::bmc::post_shortened;
use crate::engines::primes::prime_cover;
use crate::engines::symmetry::Symmetries;
use crate::engines::{Engine, Task, Turn};
use crate::interpreter::Run;
use crate::logic::cube::Cube;
use crate::logic::{Sort, Term};
use crate::outcome::{Cause, GoalId};

/// Instances up to this size are sampled from the start. One more joins every second round.
const FIRST_LARGEST_SAMPLED: usize = 3;
/// Where the instances one by one would decide a goal, the scopes before them get only this many turns.
const TURNS_BEFORE_INSTANCES: u32 = 2;
const MAX_DOUBLINGS: u32 = 20;

/// The engine that infers lemmas.
pub struct Inference<'t> {
    task: Task<'t>,
    aids: Aids,
    sampled: SampledStates<'t>,
    /// How often the samples have grown.
    sampling_rounds: u32,
    /// What each new goal starts with.
    scopes: VecDeque<Scope>,
    open_scopes: FxHashMap<Scope, OpenScope<'t>>,
    strengthenings: Vec<Strengthening>,
    /// Of a network without processes.
    mutexes: Vec<Cube>,
    /// Of a network without processes, if it has any.
    symmetries: Option<Rc<Symmetries<'t>>>,
    goals: FxHashMap<GoalId, GoalState<'t>>,
}

/// What the goals share in one scope.
struct OpenScope<'t> {
    abstraction: Abstraction<'t>,
    /// Inductive together.
    invariants: Vec<Lemma>,
}

/// How far the work on one goal has come.
#[derive(Default)]
struct GoalState<'t> {
    /// The scopes still to try, the present one first.
    scopes: VecDeque<Scope>,
    attempt: Option<Attempt<'t>>,
    /// The images of its lemmas were not confirmed, as happens if they rest on a goal that is not symmetric.
    avoids_symmetry: bool,
    turns: u32,
    /// For the instances that are done.
    lemmas: Vec<Term>,
    /// Some instance has been left undecided.
    has_gap: bool,
}

/// What a turn in one scope comes to.
enum Ending {
    Paused,
    /// Denying these cubes makes the goal inductive in the scope.
    Proved(Vec<Cube>),
    Violated(Run),
    Failed(Cause),
}

impl Engine for Inference<'_> {
    fn turn(&mut self, goal: GoalId) -> Result<Turn, GaveUp> {
        let new = || GoalState { scopes: self.scopes.clone(), ..GoalState::default() };
        let mut state = self.goals.remove(&goal).unwrap_or_else(new);
        let result = self.take_turn(goal, &mut state);
        if self.task.board.is_open(goal) {
            self.goals.insert(goal, state);
        } else if self.task.board.open().is_empty() {
            let mut seen = self.task.seen.lock().unwrap_or_else(PoisonError::into_inner);
            self.sampled.samples().for_each(|samples| seen.add(samples, 0));
        }
        result
    }
}

impl<'t> Inference<'t> {
    pub fn new(task: Task<'t>, aids: Aids) -> Self {
        let sizes = if aids.prepass { sampled_sizes(task) } else { Vec::new() };
        Self {
            task,
            aids,
            sampled: SampledStates::new(task.system, sizes, task.budget),
            sampling_rounds: 0,
            scopes: scopes(task, aids),
            open_scopes: FxHashMap::default(),
            strengthenings: Vec::new(),
            mutexes: Vec::new(),
            symmetries: None,
            goals: FxHashMap::default(),
        }
    }

    fn take_turn(&mut self, goal: GoalId, state: &mut GoalState<'t>) -> Result<Turn, GaveUp> {
        if self.sampling_rounds <= state.turns {
            self.sample()?;
        }
        while self.task.board.is_open(goal) {
            let Some(&scope) = state.scopes.front() else { break };
            let ending = match self.work_in(scope, goal, state) {
                Err(reason @ (GaveUp::TooLarge | GaveUp::Undecided | GaveUp::Spurious)) => {
                    Ending::Failed(Cause::from(&reason))
                }
                ending => ending?,
            };
            let is_for_all = !matches!(scope, Scope::Instance(_));
            match ending {
                Ending::Paused if is_for_all && self.instances_decide() && state.turns >= TURNS_BEFORE_INSTANCES => {}
                Ending::Paused => {
                    state.turns += 1;
                    return Ok(Turn::MoreToDo);
                }
                Ending::Violated(run) => self.post_run(goal, &run)?,
                Ending::Failed(cause) => {
                    state.has_gap |= !is_for_all;
                    self.record_failure(goal, scope, cause);
                }
                Ending::Proved(cubes) => self.certify(goal, scope, state, &cubes)?,
            }
            state.scopes.pop_front();
            state.attempt = None;
        }
        Ok(Turn::Exhausted)
    }

    /// Whether the scopes of single instances cover every allowed size.
    fn instances_decide(&self) -> bool {
        let system = self.task.system;
        system.coverage().is_some() && system.sizes.largest.is_some_and(|largest| largest <= MAX_WIDTH)
    }

    /// More samples each round; the larger instances join later.
    fn sample(&mut self) -> Result<(), GaveUp> {
        let first = first_moves(self.task);
        self.sampled.grow_to(((2 * first) << self.sampling_rounds.min(MAX_DOUBLINGS)) - first)?;
        self.sampled.extend_to(FIRST_LARGEST_SAMPLED + self.sampling_rounds as usize / 2)?;
        self.sampling_rounds += 1;
        for goal in self.task.board.open() {
            if let Some(run) = self.sampled.violation(self.task.formula(goal)) {
                self.post_run(goal, &run)?;
            }
        }
        Ok(())
    }

    fn post_run(&self, goal: GoalId, run: &Run) -> Result<(), GaveUp> {
        if self.aids.shortens_runs { post_shortened(self.task, goal, run) } else { self.task.post_run(goal, run) }
    }

    /// The first failure is the one that the user hears of.
    fn record_failure(&self, goal: GoalId, scope: Scope, cause: Cause) {
        info!("`{}` fails in scope {scope:?}: {cause:?}", self.task.goal(goal).name);
        self.task.board.reason(goal, |reason| {
            if reason.cause == Cause::Bounds {
                reason.cause = cause;
            }
        });
    }

    /// Hands the denials of `cubes`, which prove `goal` in `scope`, to the kernel once they cover every size.
    fn certify(&mut self, goal: GoalId, scope: Scope, state: &mut GoalState, cubes: &[Cube]) -> Result<(), GaveUp> {
        let task = self.task;
        let lemmas = match scope {
            Scope::NoOthers | Scope::PointedAt => cubes.iter().map(Cube::denial).collect(),
            Scope::Witnessed => self.with_witnesses(goal, cubes)?,
            Scope::Instance(n) => {
                let has_this_size = Term::size().equals(&Term::id(n));
                let denial = |cube: &Cube| Cube::new(cube.literals.iter().chain([&has_this_size]).cloned()).denial();
                state.lemmas = state.lemmas.iter().cloned().chain(cubes.iter().map(denial)).unique().collect();
                if state.has_gap {
                    return Ok(());
                }
                task.board.reason(goal, |reason| reason.established.safe_up_to = Some(n));
                if !self.instances_decide() || task.system.sizes.largest != Some(n) {
                    return Ok(());
                }
                state.lemmas.clone()
            }
        };
        info!("{} lemmas for `{}` go to the kernel", lemmas.len(), task.goal(goal).name);
        if task.invariant.certify(task, goal, &lemmas)? {
            return Ok(());
        }
        if state.attempt.as_ref().is_some_and(Attempt::uses_symmetry) {
            state.avoids_symmetry = true;
            state.scopes.push_back(scope);
        } else {
            self.record_failure(goal, scope, Cause::LemmasUnconfirmed);
        }
        Ok(())
    }

    fn abstraction(&self, scope: Scope, strengthenings: &[Strengthening]) -> Abstraction<'t> {
        let semantics = self.task.semantics();
        let mut abstraction =
            Abstraction::new(semantics, strengthened(semantics, strengthenings), scope, self.task.budget);
        self.task.invariant.proved_goals().iter().for_each(|proved| abstraction.learn(proved));
        abstraction
    }

    /// The lemmas of a proof with strengthened guards, with just the strengthenings that it needs.
    fn with_witnesses(&mut self, goal: GoalId, cubes: &[Cube]) -> Result<Vec<Term>, GaveUp> {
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

    fn has_numbers(&self) -> bool {
        self.task.model().variables.iter().any(|variable| matches!(variable.sort, Sort::Int | Sort::Real))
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
        } else if self.has_numbers() && self.aids.control_flow {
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
        self.open_scopes.insert(scope, OpenScope { abstraction, invariants });
        Ok(())
    }

    /// One turn on `goal` in `scope`.
    fn work_in(&mut self, scope: Scope, goal: GoalId, state: &mut GoalState<'t>) -> Result<Ending, GaveUp> {
        let task = self.task;
        self.sampled.only = if let Scope::Instance(n) = scope { Some(n) } else { None };
        if !self.open_scopes.contains_key(&scope) {
            self.open_scope(scope)?;
        }
        let allowance = Allowance {
            queries: self.aids.first_allowance << state.turns.min(MAX_DOUBLINGS),
            is_first: state.turns == 0,
            has_numbers: self.has_numbers(),
        };
        let OpenScope { abstraction, invariants } = self.open_scopes.get_mut(&scope).expect("the scope is open");
        task.invariant.proved_goals().iter().for_each(|proved| abstraction.learn(proved));
        let context = &mut Context { abstraction, sampled: &mut self.sampled, invariants, aids: self.aids };
        let attempt = match &mut state.attempt {
            Some(attempt) => attempt,
            empty => {
                let mut roots = context.abstraction.roots(task.formula(goal))?;
                let mut orbits = None;
                if task.system.coverage().is_none() {
                    roots = prime_cover(roots, task.budget)?;
                    if let Some(symmetries) = self.symmetries.clone().filter(|_| !state.avoids_symmetry) {
                        orbits = Orbits::of(symmetries, &roots, task.budget)?;
                    }
                }
                empty.insert(Attempt::new(context, roots, orbits)?)
            }
        };
        let status = || format!("inferring lemmas for `{}`: {}", task.goal(goal).name, attempt.status());
        info!("{}", status());
        task.budget.report(status);
        attempt.advance(context, &allowance)?;
        Ok(match attempt.progress() {
            Progress::Paused => Ending::Paused,
            Progress::TooWide => Ending::Failed(Cause::LemmaTooWide(MAX_WIDTH)),
            Progress::Proved => Ending::Proved(attempt.lemmas(context, &self.mutexes)?),
            Progress::Counterexample(trace) => follow(task, context, goal, trace)?,
        })
    }
}

/// Looks for a run along an abstract counterexample: first with the interpreter, then with a solver.
fn follow(task: Task, context: &mut Context, goal: GoalId, trace: &AbstractTrace) -> Result<Ending, GaveUp> {
    context.follow(trace);
    if let Some(run) = context.sampled.violation(task.formula(goal)) {
        return Ok(Ending::Violated(run));
    }
    if let Some(run) = concretise(task, context.sampled, trace, goal)? {
        return Ok(Ending::Violated(run));
    }
    task.board.reason(goal, |reason| {
        if reason.abstract_counterexample.is_empty() {
            reason.abstract_counterexample = describe(task.model(), trace);
        }
    });
    Ok(Ending::Failed(Cause::SpuriousCounterexample))
}
