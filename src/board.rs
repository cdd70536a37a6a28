//! The verdicts reached so far, so that a time-out or an interrupt loses none of them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::budget::{Budget, GaveUp};
use crate::error::Error;
use crate::model::{Model, PropertyKind};
use crate::outcome::{Finding, Outcome, PropertyOutcome, Remark};
use crate::source::InputError;
use crate::threads::supervise;

/// Why an engine returned early.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    #[error(transparent)]
    GaveUp(#[from] GaveUp),
    #[error(transparent)]
    Input(#[from] InputError),
}

struct Entries {
    outcome: Outcome,
    settled: Vec<bool>,
    /// For each open property, what is known of it.
    established: Vec<String>,
}

pub struct Board(Mutex<Entries>);

impl Board {
    /// `outcome` lists the properties; its findings do not matter.
    pub fn new(outcome: Outcome) -> Self {
        let count = outcome.properties.len();
        Self(Mutex::new(Entries { outcome, settled: vec![false; count], established: vec![String::new(); count] }))
    }

    pub fn for_model(model: &Model) -> Self {
        let properties = model.properties.iter().map(|property| PropertyOutcome {
            name: property.name.clone(),
            kind: property.kind,
            place: property.span.place(),
            finding: Finding::unknown(""),
            cutoff: None,
            cost: None,
        });
        Self::new(Outcome {
            properties: properties.collect(),
            notes: model.notes.iter().map(Remark::from).collect(),
            ..Outcome::default()
        })
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Settles a property. The first finding stands; a proof and a run that disagree are an internal error.
    pub fn post(&self, property: usize, finding: Finding) -> Result<(), GaveUp> {
        let mut entries = self.entries();
        let was_settled = std::mem::replace(&mut entries.settled[property], true);
        let entry = &mut entries.outcome.properties[property];
        let finding = match (entry.kind, finding) {
            (PropertyKind::Reachable, Finding::Proved { method }) => Finding::Unreachable { method },
            (PropertyKind::Reachable, Finding::Violated { trace, .. }) => Finding::Reached { trace },
            (_, finding) => finding,
        };
        let is_proof = |finding: &Finding| matches!(finding, Finding::Proved { .. } | Finding::Unreachable { .. });
        let refutes = |a: &Finding, b: &Finding| a.trace().is_some() && is_proof(b);
        if refutes(&entry.finding, &finding) || refutes(&finding, &entry.finding) {
            return Err(GaveUp::Internal(format!(
                "one engine proves `{}`, and another has a run that breaks it",
                entry.name
            )));
        }
        if !was_settled {
            entry.finding = finding;
        }
        Ok(())
    }

    /// Records what is known of a property, for the case that it stays open.
    pub fn establish(&self, property: usize, known: String) {
        self.entries().established[property] = known;
    }

    pub fn is_open(&self, property: usize) -> bool {
        !self.entries().settled[property]
    }

    pub fn open(&self) -> Vec<usize> {
        self.entries().settled.iter().enumerate().filter(|(_, settled)| !**settled).map(|(k, _)| k).collect()
    }

    /// For all but verdicts: warnings, notes, lemmas and figures.
    pub fn edit<R>(&self, edit: impl FnOnce(&mut Outcome) -> R) -> R {
        edit(&mut self.entries().outcome)
    }

    /// What stands now. Each open property is `unknown`, because of `reason` if there is one.
    pub fn outcome(&self, reason: Option<&GaveUp>) -> Outcome {
        let entries = self.entries();
        let mut outcome = entries.outcome.clone();
        for (k, entry) in outcome.properties.iter_mut().enumerate().filter(|(k, _)| !entries.settled[*k]) {
            let parts = [reason.map(GaveUp::to_string).unwrap_or_default(), entries.established[k].clone()];
            entry.finding =
                Finding::unknown(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; "));
        }
        outcome
    }

    /// Runs `engine` on a thread of its own, and returns soon after `budget` ends even if it does not.
    pub fn run(
        self,
        budget: &Budget,
        engine: impl FnOnce(&Board, &Budget) -> Result<(), Halt> + Send + 'static,
    ) -> Result<Outcome, Error> {
        let started = Instant::now();
        let board = Arc::new(self);
        let own_board = board.clone();
        let own_budget = budget.clone();
        let result = supervise(budget, move || engine(&own_board, &own_budget));
        let result = result.unwrap_or_else(|reason| Err(reason.into()));
        let reason = match result {
            Ok(()) => None,
            Err(Halt::Input(error)) => return Err(Error::Input(error)),
            Err(Halt::GaveUp(GaveUp::Internal(fault))) => return Err(Error::Internal(fault)),
            Err(Halt::GaveUp(reason)) => Some(reason),
        };
        Ok(Outcome { seconds: started.elapsed().as_secs_f64(), ..board.outcome(reason.as_ref()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Network, SearchOptions, Verdict};

    #[test]
    fn engines_that_contradict_each_other_give_an_internal_error() {
        let network = Network::parse("property p: false").unwrap();
        let found = crate::search(&network, &SearchOptions::default(), &Budget::default())
            .unwrap()
            .properties
            .remove(0)
            .finding;
        let result = Board::for_model(&network.model).run(&Budget::default(), move |board, _| {
            board.post(0, found)?;
            Ok(board.post(0, Finding::Proved { method: "a mock engine".to_owned() })?)
        });
        assert!(matches!(result, Err(Error::Internal(fault)) if fault.contains("another has a run")));
    }

    #[test]
    fn an_engine_that_ignores_its_budget_loses_no_verdict() {
        let network = Network::parse("property p: true  property r: true").unwrap();
        let outcome = Board::for_model(&network.model).run(&Budget::default(), |board, budget| {
            board.post(0, Finding::Proved { method: "a mock engine".to_owned() })?;
            budget.cancel();
            loop {
                std::thread::park();
            }
        });
        let outcome = outcome.unwrap();
        assert_eq!([outcome.verdict("p"), outcome.verdict("r")], [Some(Verdict::Proved), Some(Verdict::Unknown)]);
    }
}
