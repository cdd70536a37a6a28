//! Seeded random moves.

use std::cell::RefCell;
use std::rc::Rc;

use fastrand::Rng;
use itertools::Itertools;

use super::delay::Boundary;
use super::random_delay::MAX_BOUNDARIES;
use super::{Arbitrary, Instance, Move, Reading, Readings, State};
use crate::logic::{Linear, Op, Rational, Sort};
use crate::model::{Role, Variable};

/// Ways to take a transition that one walker keeps; an instance with more has them sampled.
const MAX_ACTIONS: usize = 20_000;

pub struct Walker<'i> {
    pub(super) instance: Rc<Instance<'i>>,
    random: RefCell<Rng>,
    /// Each transition with each choice of movers, in an order that drifts as they are tried.
    actions: Vec<(usize, Vec<i64>)>,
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
        let (model, mut random) = (instance.model, Rng::with_seed(seed));
        let share = (MAX_ACTIONS / model.transitions.len().max(1)).max(1);
        let mut actions = Vec::new();
        for (k, transition) in model.transitions.iter().enumerate() {
            let (processes, movers) = (1..=instance.n as i64, transition.movers.len());
            if instance.n.saturating_pow(movers as u32) <= share || movers > instance.n {
                actions.extend(processes.permutations(movers).map(|movers| (k, movers)));
            } else {
                let mut processes = processes.collect_vec();
                actions.extend((0..share).map(|_| {
                    random.shuffle(&mut processes);
                    (k, processes[..movers].to_vec())
                }));
            }
        }
        let formulas = || model.terms().chain(model.properties.iter().map(|property| &property.formula));
        let is_arithmetic = model.variables.iter().any(|variable| matches!(variable.sort, Sort::Int | Sort::Real));
        let comparisons = formulas()
            .filter(|_| is_arithmetic)
            .flat_map(|formula| formula.collect(|part| matches!(part.op(), Op::Compare(_))));
        let landmarks = comparisons
            .map(|comparison| -&Linear::of(&comparison.args()[0]).constant)
            .chain((0..6).map(Rational::from));
        let mut boundaries = if model.is_timed() { Boundary::all_in(model, formulas()) } else { Vec::new() };
        if boundaries.len() > MAX_BOUNDARIES {
            random.shuffle(&mut boundaries);
        }
        Self {
            random: random.into(),
            actions,
            boundaries,
            landmarks: landmarks.unique().collect(),
            variables: instance.cell_variables().collect(),
            instance,
        }
    }

    pub fn below(&self, limit: usize) -> usize {
        self.random.borrow_mut().usize(..limit)
    }

    fn value(&self, variable: &Variable, state: &[Rational]) -> Rational {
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
                    _ => &self.landmarks[self.below(self.landmarks.len())],
                };
                let offset = Rational::from([0, 0, 0, 2, -2, 1, -1, 6][self.below(8)]);
                let value = near + &(&offset / &2.into());
                if variable.sort == Sort::Int { value.floor() } else { value }
            }
        }
    }

    /// Another initial state, found by changing `start` here and there.
    pub fn vary_start(&self, mut start: State, arbitrary: &Readings, attempts: usize) -> State {
        let recorded = |reading: &Reading| arbitrary.get(reading).cloned();
        for _ in 0..if start.is_empty() { 0 } else { attempts } {
            let position = self.below(start.len());
            let (variable, old) = (self.variables[position], start[position].clone());
            let (mut varied, new) = (start.clone(), self.value(variable, &start));
            varied[position] = new.clone();
            // Cells that start equal may have to change together.
            if self.below(3) == 0 && !matches!(variable.sort, Sort::Bool | Sort::Enum { .. }) {
                let alike = varied
                    .iter_mut()
                    .zip(&self.variables)
                    .filter(|(value, other)| **value == old && other.sort == variable.sort);
                alike.for_each(|(value, _)| *value = new.clone());
            }
            if new != old && self.instance.check_initial(&varied, &Arbitrary::from(&recorded)).is_ok() {
                start = varied;
            }
        }
        start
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
        let is_timed = self.variables.iter().any(|variable| variable.continuous && variable.role == Role::State);
        let early = (is_timed && !has_waited && self.below(5) < 2).then(|| self.any_delay(state, known)).flatten();
        early
            .or_else(|| self.any_transition(state, known))
            .or_else(|| is_timed.then(|| self.any_delay(state, known)).flatten())
    }
}
