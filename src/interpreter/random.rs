//! Seeded random moves.

use std::cell::RefCell;
use std::rc::Rc;

use fastrand::Rng;
use itertools::Itertools;

use super::delay::Boundary;
use super::gates::Gate;
use super::random_delay::MAX_BOUNDARIES;
use super::{Arbitrary, Instance, Move, Reading, Readings, State};
use crate::logic::{Linear, Op, Rational, Sort, Term};
use crate::model::{Model, Role, Variable};

/// Ways to take a transition that one walker keeps; an instance with more has them sampled.
const MAX_ACTIONS: usize = 20_000;

pub struct Walker<'i> {
    pub(super) instance: Rc<Instance<'i>>,
    random: RefCell<Rng>,
    /// Each transition with each choice of movers, in an order that drifts as they are tried.
    actions: Vec<(usize, Vec<i64>)>,
    /// For each transition.
    gates: Vec<Vec<Gate>>,
    /// Some variable changes as time passes.
    is_timed: bool,
    /// Where a guard, an invariant, a stop or a property changes its truth.
    pub(super) boundaries: Vec<Boundary>,
    /// The numbers that the model compares with.
    landmarks: Vec<Rational>,
    variables: Vec<&'i Variable>,
}

/// A move that was made, with the arbitrary values before and after it.
pub struct Stride {
    pub step: Move,
    pub state: State,
    pub before: Readings,
    pub after: Readings,
}

impl<'i> Walker<'i> {
    pub fn new(instance: Rc<Instance<'i>>, seed: u64) -> Self {
        let model = instance.model;
        let mut random = Rng::with_seed(seed);
        let actions = actions(&instance, &mut random);
        let claims = model.properties.iter().map(|property| &property.formula);
        let formulas = model.terms().chain(claims).collect_vec();
        let mut boundaries = Vec::new();
        if model.is_timed() {
            boundaries = Boundary::all_in(model, formulas.iter().copied());
        }
        if boundaries.len() > MAX_BOUNDARIES {
            random.shuffle(&mut boundaries);
        }
        Self {
            random: random.into(),
            actions,
            gates: model.transitions.iter().map(|transition| Gate::leading(&instance, transition)).collect(),
            is_timed: model.variables.iter().any(|variable| variable.continuous && variable.role == Role::State),
            boundaries,
            landmarks: landmarks(model, &formulas),
            variables: instance.cell_variables().collect(),
            instance,
        }
    }

    /// Each transition with each choice of movers or, where those are too many, with some.
    pub fn actions(&self) -> &[(usize, Vec<i64>)] {
        &self.actions
    }

    pub fn below(&self, limit: usize) -> usize {
        self.random.borrow_mut().usize(..limit)
    }

    fn value(&self, variable: &Variable, state: &[Rational]) -> Rational {
        self.value_near(&self.landmarks, variable, state)
    }

    fn value_near(&self, landmarks: &[Rational], variable: &Variable, state: &[Rational]) -> Rational {
        let below = |limit: usize| Rational::from(self.below(limit) as i64);
        match variable.sort {
            Sort::Bool => below(2),
            Sort::Enum { size, .. } => below(size as usize),
            Sort::Index => below(self.instance.n + 1),
            Sort::Id => below(self.instance.n + 2),
            Sort::Data(_) => below(3),
            Sort::Int | Sort::Real => {
                let near = match self.below(3) {
                    0 if !state.is_empty() => &state[self.below(state.len())],
                    _ => &landmarks[self.below(landmarks.len())],
                };
                let offset = Rational::from([0, 0, 0, 2, -2, 1, -1, 6][self.below(8)]);
                let value = near + &(&offset / &2.into());
                if variable.sort == Sort::Int { value.floor() } else { value }
            }
        }
    }

    /// The cells of `start` that runs show, and whose variables have no plain initial value.
    fn free_positions(&self, start: &[Rational]) -> Vec<usize> {
        let given = &self.instance.model.kinds.given;
        let shown = self.instance.shown_positions(start).into_iter();
        shown.filter(|&position| !given.contains(&self.variables[position].id)).collect()
    }

    /// Another initial state, found by changing `start` here and there.
    pub fn vary_start(&self, mut start: State, arbitrary: &Readings, attempts: usize) -> State {
        let recorded = |reading: &Reading| arbitrary.get(reading).cloned();
        // With several kinds most cells are idle, and picking among them all would seldom change one.
        let free = self.instance.model.kinds.are_several().then(|| self.free_positions(&start));
        let choices = free.as_ref().map_or(start.len(), Vec::len);
        for _ in 0..if choices == 0 { 0 } else { attempts } {
            let choice = self.below(choices);
            let position = free.as_ref().map_or(choice, |free| free[choice]);
            let variable = self.variables[position];
            let old = start[position].clone();
            let new = self.value(variable, &start);
            let mut varied = start.clone();
            varied[position] = new.clone();
            // Cells that start equal may have to change together.
            if self.below(3) == 0 && !matches!(variable.sort, Sort::Bool | Sort::Enum { .. }) {
                for (value, other) in varied.iter_mut().zip(&self.variables) {
                    if *value == old && other.sort == variable.sort {
                        *value = new.clone();
                    }
                }
            }
            if new != old && self.instance.check_initial(&varied, &Arbitrary::from(&recorded)).is_ok() {
                start = varied;
            }
        }
        start
    }

    /// Whether random changes to the cells that `formula` reads lead from `start` to a legal state that breaks it.
    pub fn finds_legal_breach(&self, start: &[Rational], formula: &Term, attempts: usize) -> bool {
        let reads = formula.collect(|part| part.as_symbol().is_some());
        let positions = reads.iter().flat_map(|read| self.positions_read_by(read)).unique().collect_vec();
        // Among the numbers and the members of a large model, those that the formula names would seldom come up.
        let landmarks = landmarks(self.instance.model, &[formula]);
        let members = formula.collect(|part| matches!(part.sort(), Sort::Enum { .. }) && part.as_value().is_some());
        let arbitrary = Arbitrary::plain();
        let mut state = State::from(start);
        for _ in 0..if positions.is_empty() { 0 } else { attempts } {
            let position = positions[self.below(positions.len())];
            let variable = self.variables[position];
            let member = members.get(self.below(2 * members.len() + 1)).filter(|member| member.sort() == variable.sort);
            let new = member.and_then(Term::as_value).cloned();
            let new = new.unwrap_or_else(|| self.value_near(&landmarks, variable, &state));
            let old = std::mem::replace(&mut state[position], new);
            if self.instance.check_legal(&state, &arbitrary).is_err() {
                state[position] = old;
            } else if !self.instance.holds(formula, &state, &arbitrary) {
                return true;
            }
        }
        false
    }

    /// The one cell that `read` names by numbers, or else all the cells of its variable.
    fn positions_read_by(&self, read: &Term) -> std::ops::Range<usize> {
        let variable = read.as_symbol().expect("it is a read").id as usize;
        let subscripts: Option<Vec<Rational>> = read.args().iter().map(|it| it.as_value().cloned()).collect();
        match subscripts.and_then(|subscripts| self.instance.position(variable, &subscripts)) {
            Some(position) => position..position + 1,
            None => self.instance.positions(variable),
        }
    }

    /// Takes `step` if it can, with random values for all that `known` leaves open.
    pub fn attempt(
        &self,
        state: &[Rational],
        known: &Readings,
        step: impl FnOnce(&Arbitrary, &Arbitrary) -> Option<(Move, State)>,
    ) -> Option<Stride> {
        let draw = |(id, _): &Reading| Some(self.value(&self.instance.model.variables[*id], state));
        let (before, after) = (Arbitrary::from(&draw), Arbitrary::from(&draw));
        if !known.is_empty() {
            before.read.replace(known.clone());
        }
        let (step, state) = step(&before, &after)?;
        let before = before.read.into_inner();
        let after = if matches!(step, Move::Wait { .. }) { before.clone() } else { after.read.into_inner() };
        Some(Stride { step, state, before, after })
    }

    pub fn fire(&self, state: &[Rational], known: &Readings, transition: usize, movers: &[i64]) -> Option<Stride> {
        const TRIES_WITH_CHOICES: usize = 6;
        if !self.gates[transition].iter().all(|gate| gate.is_open(&self.instance, state, movers)) {
            return None;
        }
        let tries = if self.instance.model.transitions[transition].choices.is_empty() { 1 } else { TRIES_WITH_CHOICES };
        (0..tries).find_map(|_| {
            self.attempt(state, known, |before, after| {
                let next = self.instance.fire(state, transition, movers, before, after).ok()?;
                Some((Move::Fire { transition, movers: movers.to_vec() }, next))
            })
        })
    }

    /// A random enabled transition, if there is one.
    fn any_transition(&mut self, state: &[Rational], known: &Readings) -> Option<Stride> {
        (0..self.actions.len()).find_map(|tried| {
            let pick = tried + self.below(self.actions.len() - tried);
            self.actions.swap(tried, pick);
            self.fire(state, known, self.actions[tried].0, &self.actions[tried].1)
        })
    }

    /// A transition or, unless time has just passed, a delay.
    pub fn any_move(&mut self, state: &[Rational], known: &Readings, has_waited: bool) -> Option<Stride> {
        let waits_first = self.is_timed && !has_waited && self.below(5) < 2;
        if waits_first && let Some(delay) = self.any_delay(state, known) {
            return Some(delay);
        }
        match self.any_transition(state, known) {
            None if self.is_timed => self.any_delay(state, known),
            taken => taken,
        }
    }
}

/// Each transition with each choice of movers or, where those are too many, with some.
fn actions(instance: &Instance, random: &mut Rng) -> Vec<(usize, Vec<i64>)> {
    let transitions = &instance.model.transitions;
    let share = (MAX_ACTIONS / transitions.len().max(1)).max(1);
    let mut actions = Vec::new();
    for (position, transition) in transitions.iter().enumerate() {
        let count = transition.movers.len();
        let mut processes = (1..=instance.n as i64).collect_vec();
        if instance.n.saturating_pow(count as u32) <= share || count > instance.n {
            actions.extend(processes.into_iter().permutations(count).map(|movers| (position, movers)));
            continue;
        }
        for _ in 0..share {
            random.shuffle(&mut processes);
            actions.push((position, processes[..count].to_vec()));
        }
    }
    actions
}

/// The numbers that `formulas` compare with, and a few small ones.
fn landmarks(model: &Model, formulas: &[&Term]) -> Vec<Rational> {
    let mut landmarks = Vec::new();
    if model.has_numbers() {
        let comparisons = formulas.iter().flat_map(|it| it.collect(|part| matches!(part.op(), Op::Compare(_))));
        landmarks.extend(comparisons.map(|comparison| -&Linear::of(&comparison.args()[0]).constant));
    }
    landmarks.into_iter().chain((0..6).map(Rational::from)).unique().collect()
}
