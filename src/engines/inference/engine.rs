//! Takes each goal through ever finer scopes, until one gives lemmas that the kernel confirms, or a run.

use std::collections::VecDeque;
use std::sync::PoisonError;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracing::info;

use super::Aids;
use super::attempt::{Allowance, Attempt};
use super::bounds::Bounds;
use super::concretise::follow;
use super::context::Progress;
use super::plan::{first_moves, instances_decide, largest_sampled, scopes};
use super::scope::{MAX_WIDTH, Scope};
use super::shared::Shared;
use crate::base::budget::GaveUp;
use crate::engines::bmc::post_shortened;
use crate::engines::{Engine, Task, Turn};
use crate::interpreter::Run;
use crate::kernel::skolemize;
use crate::logic::Term;
use crate::logic::cube::Cube;
use crate::outcome::{Cause, GoalId};

/// Where the instances one by one would decide a goal, the scopes before them get only this many turns.
const TURNS_BEFORE_INSTANCES: u32 = 2;
const MAX_DOUBLINGS: u32 = 20;

/// The engine that infers lemmas.
pub struct Inference<'t> {
    task: Task<'t>,
    aids: Aids,
    shared: Shared<'t>,
    /// How often the samples have grown.
    sampling_rounds: u32,
    /// What each new goal starts with.
    scopes: VecDeque<Scope>,
    /// `None` if the model has no use for them.
    bounds: Option<Bounds<'t>>,
    goals: FxHashMap<GoalId, GoalState<'t>>,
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
    /// The rounds of linear bounds that it has been tried with.
    bound_rounds: usize,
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
            self.shared.sampled.samples().for_each(|samples| seen.add(samples, 0));
        }
        result
    }
}

impl<'t> Inference<'t> {
    pub fn new(task: Task<'t>, aids: Aids) -> Self {
        let scopes = scopes(task, aids);
        Self {
            task,
            aids,
            shared: Shared::new(task, aids),
            sampling_rounds: 0,
            bounds: Bounds::new(task, &scopes).filter(|_| aids.prepass),
            scopes,
            goals: FxHashMap::default(),
        }
    }

    fn take_turn(&mut self, goal: GoalId, state: &mut GoalState<'t>) -> Result<Turn, GaveUp> {
        if self.sampling_rounds <= state.turns {
            self.sample()?;
        }
        while self.task.board.is_open(goal) {
            if self.try_bounds(goal, state)? {
                continue;
            }
            let Some(&scope) = state.scopes.front() else { break };
            let ending = match self.work_in(scope, goal, state) {
                Err(reason @ (GaveUp::TooLarge | GaveUp::Undecided | GaveUp::Spurious)) => {
                    Ending::Failed(Cause::from(&reason))
                }
                ending => ending?,
            };
            let is_for_all = scope.is_for_all();
            match ending {
                Ending::Paused
                    if is_for_all && instances_decide(self.task) && state.turns >= TURNS_BEFORE_INSTANCES => {}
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

    /// More samples each round; the larger instances join later.
    fn sample(&mut self) -> Result<(), GaveUp> {
        let first = first_moves(self.task);
        self.shared.sampled.grow_to(((2 * first) << self.sampling_rounds.min(MAX_DOUBLINGS)) - first)?;
        self.shared.sampled.extend_to(largest_sampled(self.task, self.sampling_rounds as usize))?;
        self.sampling_rounds += 1;
        for goal in self.task.board.open() {
            if let Some(run) = self.shared.sampled.violation(self.task.formula(goal)) {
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
            Scope::NoOthers | Scope::PointedAt | Scope::Crowd(_) => cubes.iter().map(Cube::denial).collect(),
            Scope::Witnessed => self.shared.with_witnesses(goal, cubes)?,
            Scope::Instance(n) => {
                let has_this_size = Term::size().equals(&Term::id(n));
                let denial = |cube: &Cube| Cube::new(cube.literals.iter().chain([&has_this_size]).cloned()).denial();
                state.lemmas = state.lemmas.iter().cloned().chain(cubes.iter().map(denial)).unique().collect();
                if state.has_gap {
                    return Ok(());
                }
                task.board.reason(goal, |reason| reason.established.safe_up_to = Some(n));
                if !instances_decide(self.task) || task.system.sizes.largest != Some(n) {
                    return Ok(());
                }
                state.lemmas.clone()
            }
        };
        info!("{} lemmas for `{}` go to the kernel", lemmas.len(), task.goal(goal).name);
        if task.invariant.certify(task, goal, &lemmas)? {
            return Ok(());
        }
        // Where the goal says that some process exists, its roots hold more than its bad states. Their denials are
        // then lemmas too.
        if scope.is_for_all() && skolemize(&task.formula(goal).not(), 0).0.has_quantifier() {
            let roots = state.attempt.iter().flat_map(Attempt::roots).map(Cube::denial);
            if task.invariant.certify(task, goal, &lemmas.into_iter().chain(roots).collect_vec())? {
                return Ok(());
            }
        }
        if state.attempt.as_ref().is_some_and(Attempt::uses_symmetry) {
            state.avoids_symmetry = true;
            state.scopes.push_back(scope);
        } else {
            self.record_failure(goal, scope, Cause::LemmasUnconfirmed);
        }
        Ok(())
    }

    /// One turn on `goal` in `scope`.
    fn work_in(&mut self, scope: Scope, goal: GoalId, state: &mut GoalState<'t>) -> Result<Ending, GaveUp> {
        let task = self.task;
        let allowance = Allowance {
            queries: self.aids.first_allowance << state.turns.min(MAX_DOUBLINGS),
            is_first: state.turns == 0,
            has_numbers: task.model().has_numbers(),
        };
        let attempt = match &mut state.attempt {
            Some(attempt) => attempt,
            empty => empty.insert(self.shared.attempt(scope, goal, state.avoids_symmetry)?),
        };
        let status = || format!("inferring lemmas for `{}`: {}", task.goal(goal).name, attempt.status());
        info!("{}", status());
        task.budget.report(status);
        attempt.advance(&mut self.shared.context(scope)?, &allowance)?;
        Ok(match attempt.progress() {
            Progress::Paused => Ending::Paused,
            Progress::TooWide => Ending::Failed(Cause::LemmaTooWide(MAX_WIDTH)),
            Progress::Proved => {
                let mutexes = self.shared.mutexes.clone();
                Ending::Proved(attempt.lemmas(&mut self.shared.context(scope)?, &mutexes)?)
            }
            Progress::Counterexample(trace) => match follow(task, &mut self.shared.context(scope)?, goal, trace)? {
                Some(run) => Ending::Violated(run),
                None => Ending::Failed(Cause::SpuriousCounterexample),
            },
        })
    }

    /// Tries the next round of linear bounds on `goal`, if that is due. Returns whether it was.
    fn try_bounds(&mut self, goal: GoalId, state: &mut GoalState<'t>) -> Result<bool, GaveUp> {
        let has_failed = !state.scopes.front().is_some_and(|scope| scope.is_for_all());
        let Some(bounds) = self.bounds.as_mut().filter(|it| it.is_due(state.bound_rounds, state.turns, has_failed))
        else {
            return Ok(false);
        };
        let known = self.shared.common.len();
        match bounds.try_round(&mut self.shared, state.bound_rounds, goal) {
            Ok(()) | Err(GaveUp::TooLarge | GaveUp::Undecided) => state.bound_rounds += 1,
            Err(reason) => return Err(reason),
        }
        if has_failed && self.shared.common.len() > known {
            state.scopes.push_front(bounds.finest);
            state.attempt = None;
        }
        Ok(true)
    }
}
