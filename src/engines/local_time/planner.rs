//! Chooses the transitions of a run, in rounds.
//!
//! A round has a few slots for each group of transitions, in a fixed order, and each slot takes one of its group or
//! nothing. So all automata can get a few steps further in one round: the parallel plans of Rintanen, Heljanko and
//! Niemelä, "Planning as Satisfiability" (2006).

use itertools::Itertools;

use super::encoding::{Assignment, Encoding, Jump, View};
use super::groups::{Group, IDLE};
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::semantics::StepKind;
use crate::logic::Term;
use crate::model::{Role, VariableId};
use crate::solver::{Population, Solver};

/// Slots in a row for one group, in the first round. Each round has one more, up to `MOST_REPEATS`.
const FIRST_REPEATS: usize = 2;
const MOST_REPEATS: usize = 4;
/// For each attempt to leave out a step.
const SHORTENING_EFFORT: u32 = 2_000_000;

/// A run without its numbers.
pub struct Plan {
    pub start: Vec<Assignment>,
    pub steps: Vec<PlannedStep>,
}

#[derive(Clone)]
pub struct PlannedStep {
    pub transition: usize,
    pub inputs: Vec<Assignment>,
}

/// Only one round in `period` has slots for the groups that touch more than `components` and their neighbours.
pub struct Focus {
    pub components: Vec<usize>,
    pub period: usize,
}

/// The plans of some rounds, in one incremental solver.
pub struct Planner<'s> {
    encoding: Encoding<'s>,
    solver: Solver,
    /// For each group, as the view shows it.
    jumps: Vec<Jump>,
    focus: Focus,
    slots: Vec<Slot>,
    pub rounds: usize,
    /// Of all that has been asserted.
    pub weight: usize,
    /// The last query was cut off, so no round is added before the next.
    was_interrupted: bool,
}

struct Slot {
    group: usize,
    frame: u32,
    is_idle: Term,
}

impl<'s> Planner<'s> {
    pub fn new(view: View<'s>, groups: &[Group], focus: Focus, budget: &Budget) -> Self {
        Self {
            jumps: groups.iter().map(|group| view.shown_jump(&group.jump)).collect(),
            focus,
            encoding: Encoding::new(view, &[]),
            solver: Solver::new(Population::Exactly(1), budget),
            slots: Vec::new(),
            rounds: 0,
            weight: 0,
            was_interrupted: false,
        }
    }

    /// Adds a round, and looks for a plan at whose end `claim` is false.
    pub fn next(&mut self, groups: &[Group], claim: &Term, effort: u32) -> Result<Option<Plan>, GaveUp> {
        if !self.was_interrupted {
            self.add_round(groups);
        }
        // The last wait is no part of the rounds that may follow.
        let mut ending = self.encoding.clone();
        ending.end_against(claim);
        self.encoding.frames = ending.frames;
        let ends_badly = self.solver.guarded(&Term::all(ending.facts));

        self.solver.limit_effort(Some(effort));
        let result = match self.solver.check(std::slice::from_ref(&ends_badly)) {
            Ok(answer) if answer.is_sat() => self.shortened_plan(groups, ends_badly.clone()).map(Some),
            answer => answer.map(|_| None),
        };
        self.was_interrupted = matches!(result, Err(GaveUp::Preempted));
        self.solver.assert(&ends_badly.not());
        result
    }

    fn add_round(&mut self, groups: &[Group]) {
        let repeats = MOST_REPEATS.min(FIRST_REPEATS + self.rounds);
        let mut order = (0..groups.len()).collect_vec();
        if !(self.rounds + 1).is_multiple_of(self.focus.period) {
            let is_in_focus = |component: &usize| self.focus.components.contains(component);
            let footprints = self.jumps.iter().map(|jump| &jump.footprint);
            let near = footprints.filter(|footprint| footprint.iter().any(is_in_focus)).flatten().collect_vec();
            order.retain(|&group| self.jumps[group].footprint.iter().all(|component| near.contains(&component)));
        }
        // A message may have to go either way along a chain.
        if self.rounds.is_multiple_of(2) {
            order.reverse();
        }
        for (group, repeat) in order.into_iter().cartesian_product(0..repeats) {
            let frame = self.encoding.new_frame();
            let is_idle = self.encoding.view.semantics.shifted(&groups[group].choice.selects(IDLE), frame);
            if let Some(last) = self.slots.last().filter(|_| repeat > 0) {
                // Of a group's slots in a row, the first are used first.
                self.encoding.facts.push(last.is_idle.implies(&is_idle));
            }
            self.encoding.jump(&self.jumps[group], frame, &is_idle.not());
            self.slots.push(Slot { group, frame, is_idle });
        }
        for fact in self.encoding.facts.drain(..) {
            self.weight += fact.weight();
            self.solver.assert(&fact);
        }
        self.rounds += 1;
    }

    /// After `Sat`: a plan within the slots that the model uses, with as many of them idle as is easily found. A step
    /// that serves no purpose may well have no timing.
    fn shortened_plan(&mut self, groups: &[Group], ends_badly: Term) -> Result<Plan, GaveUp> {
        let mut plan = self.plan(groups);
        let mut idle = self.idle_slots();
        self.solver.limit_effort(Some(SHORTENING_EFFORT));
        for slot in (0..self.slots.len()).rev() {
            if idle.contains(&slot) {
                continue;
            }
            let fewer = idle.iter().chain([&slot]).map(|&slot| self.slots[slot].is_idle.clone());
            match self.solver.check(&fewer.chain([ends_badly.clone()]).collect_vec()) {
                Ok(answer) if answer.is_sat() => {
                    plan = self.plan(groups);
                    idle = self.idle_slots();
                }
                Ok(_) => {}
                Err(GaveUp::Undecided) => break,
                Err(reason) => return Err(reason),
            }
        }
        Ok(plan)
    }

    fn idle_slots(&self) -> Vec<usize> {
        self.slots.iter().positions(|slot| self.solver.model().holds(&slot.is_idle)).collect()
    }

    /// The plan in the solver's model.
    fn plan(&self, groups: &[Group]) -> Plan {
        let model = self.encoding.view.semantics.model;
        let mut steps = Vec::new();
        for &Slot { group, frame, .. } in &self.slots {
            let choice = &groups[group].choice;
            let selected = choice.selected(&mut self.solver.model(), frame);
            if let StepKind::Transition(transition) = choice.steps[selected].kind
                && selected != IDLE
            {
                let inputs = self.discrete_values(model.transitions[transition].choices.iter().copied(), frame);
                steps.push(PlannedStep { transition, inputs });
            }
        }
        let in_state = model.variables.iter().filter(|variable| variable.role != Role::Input);
        Plan { start: self.discrete_values(in_state.map(|variable| variable.id), 0), steps }
    }

    fn discrete_values(&self, variables: impl Iterator<Item = VariableId>, frame: u32) -> Vec<Assignment> {
        let variables = variables.map(|variable| &self.encoding.view.semantics.symbols[variable]);
        let values = variables.filter(|variable| !variable.sort.is_numeric()).map(|variable| {
            let value = self.solver.model().value(&Term::read(variable.symbol(frame), variable.sort, []));
            Assignment { variable: variable.id, value: Term::value(value, variable.sort) }
        });
        values.collect()
    }
}
