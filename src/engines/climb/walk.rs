//! One run that takes, of a few random moves, the one that comes nearest to its aim.

use std::rc::Rc;

use itertools::Itertools;

use super::distance::distance;
use crate::base::budget::{Budget, GaveUp};
use crate::engines::starts::{Start, first_start};
use crate::interpreter::{Arbitrary, Instance, Move, Run, Stride, Walker};
use crate::kernel::System;
use crate::logic::{Evaluator, Op, Term};
use crate::model::Model;

/// A walk makes at most this many moves for each process,
const MOVES_PER_PROCESS: usize = 12;
/// and ends sooner if it has come no nearer in this many.
const PATIENCE_PER_PROCESS: usize = 4;
/// Movers that are tried for one transition, for each process.
const TRIES_PER_PROCESS: usize = 2;

/// How a walk treats a transition. Walks that differ in this go to different extremes: Groce et al., "Swarm Testing"
/// (2012).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Liking {
    /// Taken first, unless it leads away from the aim.
    Eager,
    Plain,
    /// Taken only if there is nothing else.
    Shunned,
}

/// An instance to walk on.
pub struct Terrain<'m> {
    instance: Rc<Instance<'m>>,
    start: Start,
}

/// A move that could be made.
struct Choice {
    stride: Stride,
    liking: Liking,
    distance: f64,
}

impl<'m> Terrain<'m> {
    /// `None` if the instance has no initial state.
    pub fn new(system: &'m System<'m>, n: usize, budget: &Budget) -> Result<Option<Self>, GaveUp> {
        let instance = Rc::new(Instance::new(system.model(), n));
        Ok(first_start(system, &instance, budget)?.map(|start| Self { instance, start }))
    }

    /// A run that breaks `goal`, if the walk with this strategy finds one. Strategy 0 heads straight for that.
    pub fn climb(&self, goal: &Term, strategy: u64, budget: &Budget) -> Result<Option<Run>, GaveUp> {
        let Instance { model, n, .. } = *self.instance;
        let walker = Walker::new(self.instance.clone(), strategy);
        let some_liking = |_| match strategy {
            0 => Liking::Plain,
            _ => [Liking::Eager, Liking::Plain, Liking::Shunned][walker.below(3)],
        };
        let likings = model.transitions.iter().map(some_liking).collect_vec();
        let broken = goal.not();
        // The numbers that matter may be in the guard of a step on the way.
        let guards = numeric_guards(model, &broken);
        let heads_for_guard = strategy % 2 == 1 && !guards.is_empty();
        let mut waypoint = heads_for_guard.then(|| &guards[strategy as usize / 2 % guards.len()]);

        let mut at = self.start.clone();
        if strategy > 1 {
            at.state = walker.vary_start(at.state, &at.arbitrary, n);
        }
        let mut run = Run { n, start: at.state.clone(), moves: Vec::new(), arbitrary: vec![at.arbitrary.clone()] };
        let mut nearest = f64::INFINITY;
        let mut last_gain = 0;
        while run.moves.len() < MOVES_PER_PROCESS * n && run.moves.len() < last_gain + PATIENCE_PER_PROCESS * n {
            budget.check()?;
            let aim = waypoint.map_or(&broken, |waypoint| &waypoint.enabled);
            let present = self.distance(aim, &at);
            let due = waypoint.filter(|_| present == 0.0).map(|waypoint| waypoint.transition);
            let forced = due.and_then(|transition| self.some_firing(&walker, &at, transition));
            if forced.is_some() {
                waypoint = None;
                nearest = f64::INFINITY;
            } else if present < nearest {
                nearest = present;
                last_gain = run.moves.len();
            }
            let Some(stride) = forced.or_else(|| self.best_move(&walker, &at, &likings, aim, present)) else { break };
            *run.arbitrary.last_mut().expect("a run has a stretch") = stride.before;
            if let Move::Fire { .. } = stride.step {
                run.arbitrary.push(stride.after.clone());
            }
            run.moves.push(stride.step);
            at = Start { state: stride.state, arbitrary: stride.after };
            if !self.instance.holds(goal, &at.state, &Arbitrary::known(at.arbitrary.clone())) {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    fn distance(&self, aim: &Term, from: &Start) -> f64 {
        distance(aim, true, &mut Evaluator::new(&self.instance.view(&from.state, &Arbitrary::plain())))
    }

    /// `transition`, by the first movers from a random place on that can take it.
    fn some_firing(&self, walker: &Walker, at: &Start, transition: usize) -> Option<Stride> {
        let n = self.instance.n;
        let count = self.instance.model.transitions[transition].movers.len();
        let first = walker.below(n);
        let tries = match count {
            0 => 1,
            1 => n,
            _ => TRIES_PER_PROCESS * n * count,
        };
        (0..tries).find_map(|tried| {
            let mover = |k: usize| 1 + if k == 0 { (first + tried) % n } else { walker.below(n) } as i64;
            walker.fire(&at.state, &at.arbitrary, transition, &(0..count).map(mover).collect_vec())
        })
    }

    /// `present` is the distance of `at` from `aim`.
    fn best_move(&self, walker: &Walker, at: &Start, likings: &[Liking], aim: &Term, present: f64) -> Option<Stride> {
        let mut choices = Vec::new();
        let mut consider = |stride: Stride, liking: Liking| {
            let distance = self.distance(aim, &Start { state: stride.state.clone(), arbitrary: Default::default() });
            choices.push(Choice { stride, liking, distance });
        };
        for (transition, &liking) in likings.iter().enumerate() {
            if let Some(stride) = self.some_firing(walker, at, transition) {
                consider(stride, liking);
            }
        }
        if let Some(stride) = walker.longest_delay(&at.state, &at.arbitrary) {
            consider(stride, Liking::Plain);
        }
        if let Some(stride) = (walker.below(4) == 0).then(|| walker.any_delay(&at.state, &at.arbitrary)).flatten() {
            consider(stride, Liking::Plain);
        }
        let rank = |choice: &Choice| match choice.liking {
            Liking::Eager if choice.distance > present => (Liking::Plain, choice.distance),
            liking => (liking, choice.distance),
        };
        let mut best =
            choices.into_iter().min_set_by(|a, b| rank(a).partial_cmp(&rank(b)).expect("no distance is NaN"));
        (!best.is_empty()).then(|| best.swap_remove(walker.below(best.len())).stride)
    }
}

/// A transition to head for.
struct Waypoint {
    transition: usize,
    /// Some processes meet its guard.
    enabled: Term,
}

/// The transitions whose guards compare numbers. Those that write what `broken` reads come first.
fn numeric_guards(model: &Model, broken: &Term) -> Vec<Waypoint> {
    let reads = |variable: usize| broken.contains(|part| part.as_symbol().is_some_and(|it| it.id as usize == variable));
    let mut waypoints = Vec::new();
    for (position, transition) in model.transitions.iter().enumerate() {
        let movers = transition.movers.iter().map(|mover| mover.id).collect_vec();
        let enabled = Term::exists(&movers, transition.guard());
        if enabled.contains(|part| matches!(part.op(), Op::Compare(_))) {
            waypoints.push(Waypoint { transition: position, enabled });
        }
    }
    let writes_goal =
        |it: &Waypoint| model.transitions[it.transition].updates.iter().any(|update| reads(update.variable));
    waypoints.sort_by_key(|waypoint| !writes_goal(waypoint));
    waypoints
}
