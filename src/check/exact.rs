//! Obligations on exact instances, where a failure is real and the interpreter confirms it.

use itertools::Itertools;

use super::obligations::{Obligation, Obligations, Statement};
use crate::budget::{Budget, GaveUp};
use crate::interpreter::{Arbitrary, Instance, Move, Reading, Refusal, Run};
use crate::logic::{Sort, Term};
use crate::model::Role;
use crate::outcome::{FailedStep, Finding};
use crate::search::extract::{move_of, reading_in, state_in};
use crate::semantics::{Choice, Processes, Semantics, StepKind};

pub struct Exact<'s> {
    semantics: &'s Semantics<'s>,
    pub obligations: Obligations<'s>,
    n: usize,
    budget: &'s Budget,
}

impl<'s> Exact<'s> {
    pub fn new(
        semantics: &'s Semantics<'s>,
        formulas: &'s [Term],
        goals: &[usize],
        n: usize,
        budget: &'s Budget,
    ) -> Result<Self, GaveUp> {
        let statement = Statement::new(semantics, Choice::among(semantics, &semantics.steps(), n)?, formulas, goals);
        Ok(Self { semantics, obligations: statement.solve(Processes::Exactly(n), budget)?, n, budget })
    }

    /// After `prove` has failed for the property at `goal`: the failure, for the user.
    pub fn finding(&mut self, obligation: Obligation, goal: usize) -> Result<Finding, GaveUp> {
        let (model, instance) = (self.semantics.model, Instance::new(self.semantics.model, self.n));
        let run = self.simplest_run(obligation)?;
        let (solver, property) = (&self.obligations.query.solver, &model.properties[goal]);
        let source =
            |stretch: usize, reading: &Reading| Some(reading_in(self.semantics, solver, stretch as u32, reading));
        let assumed = if let Obligation::Consecution(assumed) = obligation { assumed } else { &[] };
        let admit = |start: &[_], arbitrary: &Arbitrary| match obligation {
            Obligation::Initiation => instance.check_initial(start, arbitrary),
            Obligation::Consecution(_) => match assumed
                .iter()
                .map(|&k| &model.properties[k])
                .find(|p| !instance.holds(&p.formula, start, arbitrary))
            {
                Some(false_one) => Err(Refusal { reason: "it breaks the property", span: &false_one.span }),
                None => Ok(()),
            },
        };
        let fault =
            |what: String| GaveUp::Internal(format!("a counterexample to `{}` does not replay: {what}", property.name));
        let replayed =
            instance.follow(&run, &source, admit, Some(property)).map_err(|(_, refusal)| fault(refusal.to_string()))?;
        let Some(step) = run.moves.first() else { return instance.violation(&replayed.run, property, self.budget) };
        let broken = replayed.broken.clone().ok_or_else(|| fault("the property holds after it".to_owned()))?;
        let place = match step {
            Move::Fire { transition, .. } => Some(model.transitions[*transition].span.place()),
            Move::Wait { .. } => {
                let is_blamed = |process: i64| broken.processes.values().any(|&blamed| blamed as i64 == process);
                let occupied = instance
                    .occupied(&run.start)
                    .min_by_key(|(process, location)| (!is_blamed(*process), location.flows.is_empty()));
                occupied.map(|(_, location)| location.span.place())
            }
        };
        let mut trace = instance.trace(&replayed);
        let before = trace.initial.into_iter().chain(trace.through_none).collect();
        let (step, after) = (trace.steps.remove(0), instance.values(&replayed.states[1], Role::State));
        let assumed = assumed.iter().map(|&k| model.properties[k].name.clone()).collect();
        let counterexample =
            FailedStep { n: self.n, assumed, parameters: trace.parameters, before, step, place, after, broken };
        Ok(Finding::NotInductive { counterexample: Box::new(counterexample) })
    }

    fn simplest_run(&mut self, obligation: Obligation) -> Result<Run, GaveUp> {
        let Obligations { statement, query, assumptions, .. } = &mut self.obligations;
        let mut numbers = self.semantics.cells(self.n).filter(|cell| cell.sort() == Sort::Real).collect_vec();
        let mut pinned = assumptions.clone();
        let mut taken = None;
        if let Obligation::Consecution(_) = obligation {
            let position = statement.choice.selected(&mut query.solver.model(), 0);
            pinned.push(statement.choice.selects(position));
            let step = taken.insert(&statement.choice.steps[position]);
            if let StepKind::Delay { duration } = &step.kind {
                let after = numbers.iter().map(|cell| statement.choice.cell_after(cell)).collect_vec();
                numbers.extend(after.into_iter().chain([duration.clone()]));
            }
        }
        query.prefer_simple(pinned, &numbers.into_iter().unique().map(|number| (number, false)).collect_vec())?;
        let moves = taken.map(|step| move_of(self.semantics, &query.solver, step, self.n, 0)).into_iter().collect();
        Ok(Run { n: self.n, start: state_in(self.semantics, &query.solver, self.n), moves, arbitrary: Vec::new() })
    }
}
