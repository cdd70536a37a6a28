//! Tries other paths for the few automata of a plan that has no timing, the shortest first.
//!
//! It is A* over paths, with the distance in the graph of discrete states as its estimate and a linear program for each
//! path: the path-oriented search of Bu et al., "BACH: Bounded ReAchability CHecker for Linear Hybrid Automata" (2008).

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::rc::Rc;

use indexmap::IndexSet;
use itertools::Itertools;

use super::encoding::{Assignment, Encoding, Jump, View};
use super::planner::{Plan, PlannedStep};
use crate::base::budget::{Budget, GaveUp};
use crate::engines::components::Components;
use crate::kernel::semantics::{Choice, Semantics};
use crate::logic::{Sort, Term};
use crate::solver::{Population, Solver};

/// Discrete states times the weight of all guards. Beyond this the plan moves too many automata to build their product.
const MAX_GRAPH_WEIGHT: usize = 200_000;
const MAX_STATES: usize = 1000;
/// For one transition.
const MAX_INPUT_VALUES: usize = 200;
const MAX_PATHS: usize = 1000;

/// A transition with values for its discrete inputs.
struct Action {
    step: PlannedStep,
    jump: Rc<Jump>,
}

/// The discrete states that the actions reach. The first is the start.
struct StateGraph {
    /// For each state, the actions that it enables, each with its target.
    arrows: Vec<Vec<(usize, usize)>>,
    /// From each state to one that may break the claim.
    distances: Vec<Option<usize>>,
}

/// A run of the actions at these positions.
struct Path<'s> {
    actions: Vec<usize>,
    state: usize,
    encoding: Encoding<'s>,
}

pub struct Detours<'a, 's> {
    pub semantics: &'s Semantics<'s>,
    pub components: &'a Components,
    pub claim: &'a Term,
    pub budget: &'a Budget,
}

impl<'s> Detours<'_, 's> {
    /// A plan from `start` that moves only the `used` components, and has a timing for those that are `timed`.
    pub fn search(&self, start: &[Assignment], used: &[usize], timed: &[bool]) -> Result<Option<Plan>, GaveUp> {
        let actions = self.actions(used);
        let Some(graph) = self.graph(start, &actions)? else { return Ok(None) };
        let first = Encoding::new(View::new(self.semantics, self.components, timed), start);
        let jumps = actions.iter().map(|action| first.view.shown_jump(&action.jump)).collect_vec();

        let mut paths = vec![Path { actions: Vec::new(), state: 0, encoding: first }];
        // By the least length to the goal, and then the newest first.
        let mut queue = BinaryHeap::from([(Reverse(0), 0)]);
        for _ in 0..MAX_PATHS {
            let Some((_, next)) = queue.pop() else { break };
            let path = &paths[next];
            if !self.has_timing(&path.encoding)? {
                continue;
            }
            if graph.distances[path.state] == Some(0) && self.has_timing(&self.ended(&path.encoding))? {
                let steps = path.actions.iter().map(|&action| actions[action].step.clone()).collect();
                return Ok(Some(Plan { start: start.to_vec(), steps }));
            }
            let mut longer = Vec::new();
            for &(action, state) in &graph.arrows[path.state] {
                let Some(distance) = graph.distances[state] else { continue };
                let mut encoding = path.encoding.clone();
                encoding.take(&jumps[action], &actions[action].step.inputs);
                queue.push((Reverse(path.actions.len() + 1 + distance), paths.len() + longer.len()));
                longer.push(Path { actions: [&path.actions[..], &[action]].concat(), state, encoding });
            }
            paths.extend(longer);
        }
        Ok(None)
    }

    /// Those of the transitions within the `used` components.
    fn actions(&self, used: &[usize]) -> Vec<Action> {
        let semantics = self.semantics;
        let mut actions = Vec::new();
        for (transition, step) in semantics.transitions.iter().enumerate() {
            let footprint = self.components.footprint(step);
            if step.updates.is_empty() || !footprint.iter().all(|component| used.contains(component)) {
                continue;
            }
            let jump = Rc::new(Jump::of(semantics, &Choice::new(semantics, vec![step.clone()]), footprint));
            let choices = semantics.model.transitions[transition].choices.iter();
            let values = choices.filter_map(|&variable| {
                let sort = semantics.symbols[variable].sort;
                let size = match sort {
                    Sort::Enum { size, .. } => size as usize,
                    Sort::Bool => 2,
                    _ => return None,
                };
                Some(
                    (0..size)
                        .map(move |member| Assignment { variable, value: Term::value((member as i64).into(), sort) }),
                )
            });
            for inputs in values.multi_cartesian_product().take(MAX_INPUT_VALUES) {
                actions.push(Action { step: PlannedStep { transition, inputs }, jump: jump.clone() });
            }
        }
        actions
    }

    /// `None` if it is too large.
    fn graph(&self, start: &[Assignment], actions: &[Action]) -> Result<Option<StateGraph>, GaveUp> {
        let untimed = View::new(self.semantics, self.components, &vec![false; self.components.count]);
        let jumps = actions.iter().map(|action| untimed.shown_jump(&action.jump)).collect_vec();
        let weight: usize = jumps.iter().map(|jump| jump.guard.weight()).sum();
        let state_of = |run: &Encoding| start.iter().map(|pinned| run.value_of(pinned.variable)).collect_vec();
        let is_possible = |run: &Encoding| !run.facts.iter().any(Term::is_false);

        let mut runs = vec![Encoding::new(untimed, start)];
        let mut states = IndexSet::from([state_of(&runs[0])]);
        let mut arrows: Vec<Vec<(usize, usize)>> = Vec::new();
        while arrows.len() < runs.len() {
            self.budget.check()?;
            if runs.len() > MAX_STATES || runs.len() * weight > MAX_GRAPH_WEIGHT {
                return Ok(None);
            }
            let mut leaving = Vec::new();
            for (position, (action, jump)) in actions.iter().zip(&jumps).enumerate() {
                let mut run = runs[arrows.len()].clone();
                run.take(jump, &action.step.inputs);
                if !is_possible(&run) {
                    continue;
                }
                let (target, is_new) = states.insert_full(state_of(&run));
                // An input that this state has no use for gives the same step for each of its values. So of two edges
                // with one label between the same states, only the first is tried.
                let is_same = |&(other, end): &(usize, usize)| {
                    end == target && actions[other].step.transition == action.step.transition
                };
                if !leaving.iter().any(is_same) {
                    leaving.push((position, target));
                }
                runs.extend(is_new.then_some(run));
            }
            arrows.push(leaving);
        }
        let goals = runs.iter().positions(|run| is_possible(&self.ended(run)));
        Ok(Some(StateGraph { distances: distances_to(goals, &arrows), arrows }))
    }

    fn ended(&self, run: &Encoding<'s>) -> Encoding<'s> {
        let mut ended = run.clone();
        ended.end_against(self.claim);
        ended
    }

    fn has_timing(&self, run: &Encoding) -> Result<bool, GaveUp> {
        let mut solver = Solver::new(Population::Exactly(1), self.budget);
        solver.assert(&Term::all(run.facts.iter().cloned()));
        Ok(solver.check(&[])?.is_sat())
    }
}

/// Breadth first, against the arrows.
fn distances_to(goals: impl Iterator<Item = usize>, arrows: &[Vec<(usize, usize)>]) -> Vec<Option<usize>> {
    let mut distances = vec![None; arrows.len()];
    let mut pending: VecDeque<(usize, usize)> = goals.map(|goal| (goal, 0)).collect();
    while let Some((state, distance)) = pending.pop_front() {
        if distances[state].is_none() {
            distances[state] = Some(distance);
            let sources = arrows.iter().positions(|leaving| leaving.iter().any(|&(_, target)| target == state));
            pending.extend(sources.map(|source| (source, distance + 1)));
        }
    }
    distances
}
