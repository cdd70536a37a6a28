//! Finds long runs of a network without processes, in which many automata each make a few moves.
//!
//! Bounded model checking pays for every interleaving, and for every number of every automaton in every step. Here
//! `planner` chooses the transitions, at first with no regard to numbers, and `timing` solves for the numbers alone. If
//! there are none, `detours` tries other paths, and the planner comes to see the numbers of the components that are to
//! blame. In all of them, each component has a time of its own (`encoding`). The runs need not be the shortest,
//! and finding none shows nothing.

mod detours;
mod encoding;
mod groups;
mod planner;
mod timeline;
mod timing;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracing::{debug, info};

use super::bmc::post_shortened;
use super::components::Components;
use super::primes::shortened;
use super::{Engine, Task, Turn};
use crate::base::budget::GaveUp;
use crate::logic::Term;
use crate::outcome::GoalId;
use detours::Detours;
use encoding::View;
use groups::{Group, groups};
use planner::{Focus, Plan, Planner};
use timing::Timing;

const FIRST_EFFORT: u32 = 1_000_000;
/// The weight of all the formulas in the planners, to keep their memory small.
const MAX_WEIGHT: usize = 2_000_000;
/// One round in so many is for all the transitions, and not only for those near the goal. Once a plan has shown which
/// components matter, the others are seldom needed.
const FIRST_PERIOD: usize = 3;
const REFINED_PERIOD: usize = 8;
/// What `try_briefly` spends at most: rounds on each goal, weight on each, and goals.
const BRIEF_ROUNDS: usize = 2;
const BRIEF_WEIGHT: usize = 10_000;
const BRIEF_GOALS: usize = 4;
/// A shortest run is looked for only where the run in hand, times the number of transitions, is at most this.
const MAX_SHORTENED: usize = 40;

/// The engine. It has nothing to try on a model whose transitions all touch the same components.
pub struct LocalTimeSearch<'t> {
    task: Task<'t>,
    components: Components,
    groups: Vec<Group<'t>>,
    goals: FxHashMap<GoalId, GoalSearch<'t>>,
}

struct GoalSearch<'t> {
    claim: Term,
    planner: Planner<'t>,
    /// A plan that has yet to be timed. A turn that is cut off does not lose it.
    plan: Option<Plan>,
    /// For each component, whether the planner sees its numbers.
    timed: Vec<bool>,
    effort: u32,
}

/// What one more round comes to.
#[derive(PartialEq, Eq)]
enum Step {
    NoPlan,
    NoTiming,
    Posted,
}

impl Engine for LocalTimeSearch<'_> {
    fn turn(&mut self, goal: GoalId) -> Result<Turn, GaveUp> {
        let task = self.task;
        self.goals.retain(|&goal, _| task.board.is_open(goal));
        let weight: usize = self.goals.values().map(|search| search.planner.weight).sum();
        let mut turn = Turn::Exhausted;
        if self.groups.len() > 1 && weight <= MAX_WEIGHT {
            turn = match self.advance(goal)? {
                Step::NoTiming => self.refine(goal)?,
                Step::NoPlan | Step::Posted => Turn::MoreToDo,
            };
        }
        if turn == Turn::Exhausted {
            self.goals.remove(&goal);
        }
        Ok(turn)
    }
}

impl<'t> LocalTimeSearch<'t> {
    /// The model must have no processes.
    pub fn new(task: Task<'t>) -> Self {
        let components = Components::of(task.semantics());
        Self { task, groups: groups(task.semantics(), &components), components, goals: FxHashMap::default() }
    }

    /// Tries the first plan for each of the first goals. That takes less time than the other engines take to start.
    pub fn try_briefly(mut self) -> Result<(), GaveUp> {
        let _span = tracing::info_span!("local time").entered();
        let round_weight: usize = self.groups.iter().map(Group::weight).sum();
        if self.groups.len() < 2 || round_weight > BRIEF_WEIGHT {
            return Ok(());
        }
        for goal in self.task.board.open().into_iter().take(BRIEF_GOALS) {
            for _ in 0..BRIEF_ROUNDS {
                if self.advance(goal)? != Step::NoPlan {
                    break;
                }
            }
        }
        Ok(())
    }

    /// `used` are the components that earlier plans have moved.
    fn new_search(&self, claim: Term, timed: Vec<bool>, used: &[usize]) -> GoalSearch<'t> {
        let view = View::new(self.task.semantics(), &self.components, &timed);
        let focus = Focus {
            components: [&self.components.read_by(&claim), used].concat(),
            period: if timed.contains(&true) { REFINED_PERIOD } else { FIRST_PERIOD },
        };
        let planner = Planner::new(view, &self.groups, focus, self.task.budget);
        GoalSearch { claim, planner, plan: None, timed, effort: FIRST_EFFORT }
    }

    /// Looks for a plan with one round more than last time, and posts a run that follows it.
    fn advance(&mut self, goal: GoalId) -> Result<Step, GaveUp> {
        let task = self.task;
        if !self.goals.contains_key(&goal) {
            let claim = shortened(task.formula(goal), task.budget)?;
            self.goals.insert(goal, self.new_search(claim, vec![false; self.components.count], &[]));
        }
        let GoalSearch { claim, planner, plan, effort, .. } = self.goals.get_mut(&goal).expect("made just above");
        if plan.is_none() {
            match planner.next(&self.groups, claim, *effort) {
                // It is often easier to find a plan with a round to spare than to show that there is none without.
                Err(GaveUp::Undecided) => *effort = effort.saturating_mul(2),
                result => *plan = result?,
            }
            debug!("{} rounds, of weight {}", planner.rounds, planner.weight);
        }
        if plan.is_none() {
            return Ok(Step::NoPlan);
        }
        let Some(timing) = self.timing(goal, &vec![true; self.components.count])? else { return Ok(Step::NoTiming) };
        let Some(run) = timing.run(task.goal(goal))? else { return Ok(Step::NoTiming) };
        info!("a plan of {} steps breaks `{}`", run.length(), task.goal(goal).name);
        if run.length() * task.model().transitions.len() <= MAX_SHORTENED {
            post_shortened(task, goal, &run)?;
        } else {
            task.post_run(goal, &run)?;
        }
        Ok(Step::Posted)
    }

    /// The numbers of the `timed` components for the goal's plan, if there are any.
    fn timing(&self, goal: GoalId, timed: &[bool]) -> Result<Option<Timing<'t>>, GaveUp> {
        let GoalSearch { claim, plan: Some(plan), .. } = &self.goals[&goal] else { return Ok(None) };
        let view = View::new(self.task.semantics(), &self.components, timed);
        match Timing::solve(view, &self.components, plan, claim, self.task.budget) {
            Err(GaveUp::Undecided) => Ok(None),
            result => result,
        }
    }

    /// Starts the planner again, with the numbers of a minimal set of further components that rules out its plan.
    fn refine(&mut self, goal: GoalId) -> Result<Turn, GaveUp> {
        let GoalSearch { claim, plan, timed: seen, .. } = &self.goals[&goal];
        let steps = plan.iter().flat_map(|plan| &plan.steps);
        let steps = steps.map(|step| &self.task.semantics().transitions[step.transition]);
        let used = steps.flat_map(|step| self.components.footprint(step)).unique().collect_vec();

        // A component that neither moves nor matters to the goal is to blame only if it stops time.
        let mut timed = seen.clone();
        for &component in used.iter().chain(&self.components.read_by(claim)) {
            timed[component] = true;
        }
        if self.timing(goal, &timed)?.is_some() {
            timed.fill(true);
        }
        for component in (0..timed.len()).rev() {
            if timed[component] && !seen[component] {
                timed[component] = false;
                timed[component] = self.timing(goal, &timed)?.is_some();
            }
        }
        // Then the solver's delays allow more than the flows do, or the timing is too hard.
        if timed == *seen || self.timing(goal, &timed)?.is_some() {
            return Ok(Turn::Exhausted);
        }
        debug!("{} components are timed", timed.iter().filter(|timed| **timed).count());
        let Task { budget, .. } = self.task;
        let detours = Detours { semantics: self.task.semantics(), components: &self.components, claim, budget };
        let start = plan.as_ref().map_or(&[][..], |plan| &plan.start);
        // Its work is capped, and would all be lost if the turn were cut off.
        budget.start_turn(None);
        let plan = detours.search(start, &used, &timed)?;
        debug!("a detour is found: {}", plan.is_some());
        self.goals.insert(goal, GoalSearch { plan, ..self.new_search(claim.clone(), timed, &used) });
        Ok(Turn::MoreToDo)
    }
}
