//! `replay`: does a model allow these runs, and do they show what they claim?

use std::sync::mpsc::channel;

use serde::Serialize;

use super::audit::audit;
use super::{SavedRun, SavedRuns};
use crate::board::Board;
use crate::budget::GaveUp;
use crate::logic::Rational;
use crate::outcome::{Blame, Outcome};
use crate::source::Source;
use crate::syntax::expr::{Expr, Name, Operator};
use crate::trace::{Action, Trace};
use crate::{Budget, Error, Network};

/// What became of each saved run.
#[derive(Clone, Debug, Serialize)]
pub struct Replays {
    /// In the order of the file.
    pub runs: Vec<Replay>,
}

/// What became of one saved run.
#[derive(Clone, Debug, Serialize)]
pub struct Replay {
    /// The property that it is meant to violate, or the query that it is meant to reach.
    pub property: Option<String>,
    /// The number of processes, as saved.
    pub n: usize,
    /// The number of discrete steps, as saved.
    pub length: usize,
    /// Whether it replays.
    #[serde(flatten)]
    pub ruling: Ruling,
}

/// Whether a run replays.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Ruling {
    /// The model allows it, with the saved values, and it ends as it claims.
    Replays {
        /// What is false at its end, if it violates a property.
        #[serde(skip_serializing_if = "Option::is_none")]
        broken: Option<Blame>,
    },
    /// It is not a run of this model, or does not end as it claims.
    Refused(Refusal),
    /// The budget ended first.
    Unknown {
        /// How it ended.
        reason: String,
    },
}

/// Where and why a run is refused.
#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    /// The number of the transition at fault. For a delay it is that of the one before, and 0 is the start.
    pub step: usize,
    /// The same in words, such as "at step 3 (process 1: set -> check)".
    pub at: String,
    /// What is wrong there.
    pub reason: String,
}

impl Refusal {
    pub(crate) fn at_start(reason: String) -> Self {
        Self { step: 0, at: "at the start".to_owned(), reason }
    }

    pub(crate) fn at_end(trace: &Trace, reason: String) -> Self {
        Self { step: trace.length, at: "at the end".to_owned(), reason }
    }

    /// `position` counts delays too.
    pub(crate) fn in_step(trace: &Trace, position: usize, reason: String) -> Self {
        let (step, title) = (transitions(&trace.steps[..=position]), trace.steps[position].title());
        let at = match trace.steps[position].action {
            Action::Transition { .. } => format!("at step {step} ({title})"),
            Action::Delay { .. } if step == 0 => format!("before step 1 ({title})"),
            Action::Delay { .. } => format!("after step {step} ({title})"),
        };
        Self { step, at, reason }
    }
}

pub(super) fn transitions(steps: &[crate::trace::Step]) -> usize {
    steps.iter().filter(|step| matches!(step.action, Action::Transition { .. })).count()
}

impl Replays {
    /// Whether every run replays.
    pub fn all_replay(&self) -> bool {
        self.runs.iter().all(|run| matches!(run.ruling, Ruling::Replays { .. }))
    }
}

impl SavedRuns {
    /// Takes each run through the interpreter, and compares every saved value with what the model gives.
    pub fn replay(&self, network: &Network, budget: &Budget) -> Result<Replays, Error> {
        let network = network.clone();
        self.replay_by(budget, move |run, budget| {
            let (network, trace) = pin_parameters(&network, &run.trace);
            audit(&network.model, &trace, run.property.as_deref(), budget)
        })
    }

    /// Returns soon after `budget` ends, even if `judge` does not.
    pub(crate) fn replay_by(
        &self,
        budget: &Budget,
        judge: impl Fn(&SavedRun, &Budget) -> Result<Ruling, GaveUp> + Send + 'static,
    ) -> Result<Replays, Error> {
        let (runs, (sender, rulings)) = (self.runs.clone(), channel());
        Board::new(Outcome::default()).run(budget, move |_, budget| {
            for run in &runs {
                sender.send(judge(run, budget)?).ok();
            }
            Ok(())
        })?;
        let unfinished = || Ruling::Unknown { reason: budget.check().err().unwrap_or(GaveUp::Undecided).to_string() };
        let rulings = rulings.try_iter().collect::<Vec<_>>().into_iter().chain(std::iter::repeat_with(unfinished));
        let replays = self.runs.iter().zip(rulings).map(|(SavedRun { property, trace }, ruling)| Replay {
            property: property.clone(),
            n: trace.n,
            length: trace.length,
            ruling,
        });
        Ok(Replays { runs: replays.collect() })
    }
}

/// Where the run chooses a number for a parameter that this model defines, the choice becomes an assumption.
fn pin_parameters(network: &Network, trace: &Trace) -> (Network, Trace) {
    let (mut document, mut rest) = ((*network.document).clone(), trace.clone());
    for name in network.document.parameters.iter().filter(|p| p.value.is_some()).map(|p| &p.name.text) {
        if let Some(value) = trace.parameters.get(name).and_then(|text| text.parse::<Rational>().ok()) {
            let source = Source::new("<saved run>", &format!("{name} = {value}"));
            let span = source.span(0..source.text().len());
            let parameter = Expr::reference(&Name::new(name, &span), []);
            document.assumptions.push(parameter.infix(Operator::Eq, Expr::number(value, &span)).into());
            rest.parameters.shift_remove(name);
        }
    }
    // If the types do not fit, the audit refuses the parameter by name.
    Network::from_document(document).map_or_else(|_| (network.clone(), trace.clone()), |pinned| (pinned, rest))
}
