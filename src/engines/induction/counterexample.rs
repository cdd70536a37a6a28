//! Draws a counterexample to an obligation out of the solver, and has the interpreter confirm it.

use itertools::Itertools;

use crate::base::budget::GaveUp;
use crate::base::source::Place;
use crate::engines::bmc::extract::{confirmed, move_of, reading_in, state_in};
use crate::engines::bmc::simple::{Preference, prefer_simple};
use crate::interpreter::{Arbitrary, Instance, Move, Reading, Refusal, Run};
use crate::kernel::Obligations;
use crate::kernel::semantics::{Semantics, StepKind};
use crate::logic::{Rational, Sort, Term};
use crate::model::Property;
use crate::outcome::FailedStep;

/// The obligations of an exact instance, right after one of them has failed.
pub struct Counterexample<'a, 's> {
    pub semantics: &'s Semantics<'s>,
    pub obligations: &'a mut Obligations<'s>,
    pub n: usize,
}

impl Counterexample<'_, '_> {
    /// For initiation: a run of no steps that breaks `property`.
    pub fn initial_state(mut self, property: &Property) -> Result<Run, GaveUp> {
        let reals = self.reals();
        self.simplify(Vec::new(), reals)?;
        confirmed(self.semantics, &self.obligations.query.solver, self.n, Vec::new(), Some(property))
    }

    /// For consecution: a step that breaks `property`, from a state that satisfies all that is `assumed`.
    pub fn failed_step(mut self, property: &Property, assumed: &[&Property]) -> Result<FailedStep, GaveUp> {
        let run = self.simplest_step()?;
        let instance = Instance::new(self.semantics.model, self.n);
        let solver = &self.obligations.query.solver;
        let source = |frame: usize, reading: &Reading| Some(reading_in(self.semantics, solver, frame as u32, reading));
        let admit = |start: &[Rational], arbitrary: &Arbitrary| match assumed
            .iter()
            .find(|assumed| !instance.holds(&assumed.formula, start, arbitrary))
        {
            Some(false_one) => Err(Refusal { reason: "it breaks the property", span: &false_one.span }),
            None => Ok(()),
        };
        let fault = |why: &str| instance.does_not_replay(&property.name, why);
        let replayed = instance.follow(&run, &source, admit, Some(property));
        let replayed = replayed.map_err(|(_, refusal)| fault(&refusal.to_string()))?;
        let broken = replayed.broken().ok_or_else(|| fault("the property holds after it"))?.clone();

        let mut trace = instance.trace(&replayed);
        Ok(FailedStep {
            n: self.n,
            has_processes: trace.has_processes,
            assumed: assumed.iter().map(|assumed| assumed.name.clone()).collect(),
            parameters: trace.parameters,
            before: trace.initial.into_iter().chain(trace.through_none).collect(),
            step: trace.steps.remove(0),
            place: place_of(&instance, &run, &broken.ids(&trace.sizes).collect_vec()),
            sizes: trace.sizes,
            after: instance.values_in(&replayed, 1),
            broken,
        })
    }

    fn reals(&self) -> Vec<Term> {
        self.semantics.cells(self.n).filter(|cell| cell.sort() == Sort::Real).collect()
    }

    /// Moves the solver to a counterexample that satisfies `pinned` too, and in which `numbers` are simple.
    fn simplify(&mut self, pinned: Vec<Term>, numbers: Vec<Term>) -> Result<(), GaveUp> {
        let assumptions = [self.obligations.assumptions.clone(), pinned].concat();
        let numbers = numbers.into_iter().unique().map(|number| (number, Preference::Round)).collect_vec();
        prefer_simple(&mut self.obligations.query, assumptions, &numbers)
    }

    fn simplest_step(&mut self) -> Result<Run, GaveUp> {
        let choice = self.obligations.choice();
        let position = choice.selected(&mut self.obligations.query.solver.model(), 0);
        let step = choice.steps[position].clone();
        let mut numbers = self.reals();
        if let StepKind::Delay { duration } = &step.kind {
            numbers.extend(self.reals().iter().map(|cell| choice.cell_after(cell)));
            numbers.push(duration.clone());
        }
        self.simplify(vec![choice.selects(position)], numbers)?;
        let solver = &self.obligations.query.solver;
        Ok(Run {
            n: self.n,
            start: state_in(self.semantics, solver, self.n),
            moves: vec![move_of(self.semantics, solver, &step, self.n, 0)],
            arbitrary: Vec::new(),
        })
    }
}

/// Where the step is written. For a delay that is the location of a process that is blamed, and has a flow.
fn place_of(instance: &Instance, run: &Run, blamed: &[usize]) -> Option<Place> {
    if let Move::Fire { transition, .. } = &run.moves[0] {
        return Some(instance.model.transitions[*transition].span.place());
    }
    let is_blamed = |process: i64| blamed.contains(&(process as usize));
    let occupied = instance.occupied(&run.start);
    let (_, location) = occupied.min_by_key(|(process, location)| (!is_blamed(*process), location.flows.is_empty()))?;
    Some(location.span.place())
}
