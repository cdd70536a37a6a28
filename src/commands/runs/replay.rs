//! `replay`: does a model allow these runs, and do they show what they claim?

use std::sync::mpsc::channel;

use serde::Serialize;

use super::readings::{other_readings, updated};
use super::{SavedRun, SavedRuns};
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::base::source::Source;
use crate::commands::progress::model_of_runs;
use crate::families::Family;
use crate::front::network::Network;
use crate::front::syntax::expr::{Expr, Name, Operator};
use crate::interpreter::audit::audit;
use crate::interpreter::ruling::Ruling;
use crate::interpreter::trace::{Sizes, Trace};
use crate::logic::Rational;
use crate::outcome::{Board, Outcome};

/// What became of each saved run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Replays {
    /// In the order of the file.
    pub runs: Vec<Replay>,
}

/// What became of one saved run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// The property that it is meant to violate, or the query that it is meant to reach.
    pub property: Option<String>,
    /// The number of processes, as saved.
    pub n: usize,
    /// How they are shared among the kinds, as saved.
    #[serde(skip_serializing_if = "Sizes::is_empty")]
    pub sizes: Sizes,
    /// Whether the saved run has processes at all.
    #[serde(skip)]
    pub has_processes: bool,
    /// The number of discrete steps, as saved.
    pub length: usize,
    /// Whether it replays.
    #[serde(flatten)]
    pub ruling: Ruling,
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
            let rule = |network: &Network, trace: &Trace| {
                let (network, trace) = pin_parameters(network, trace);
                audit(&model_of_runs(&network, run.property.as_deref()), &trace, run.property.as_deref(), budget)
            };
            let ruling = rule(&network, &run.trace)?;
            if matches!(ruling, Ruling::Refused(_)) && network.document.breadth.is_some() {
                for reading in [network.clone()].into_iter().chain(other_readings(&network)) {
                    if let replays @ Ruling::Replays { .. } = rule(&reading, &updated(&run.trace, &reading.model))? {
                        return Ok(replays);
                    }
                }
            }
            Ok(ruling)
        })
    }

    /// Has `judge` rule on each run in turn. Returns soon after `budget` ends, even if `judge` does not.
    fn replay_by(
        &self,
        budget: &Budget,
        judge: impl Fn(&SavedRun, &Budget) -> Result<Ruling, GaveUp> + Send + 'static,
    ) -> Result<Replays, Error> {
        let saved = self.runs.clone();
        let (sender, rulings) = channel();
        Board::new(Outcome::default()).run(budget, move |_, budget| {
            for run in &saved {
                sender.send(judge(run, budget)?).ok();
            }
            Ok(())
        })?;
        // Taken at once: a ruling that came in later could be given to the wrong run.
        let mut rulings = rulings.try_iter().collect::<Vec<_>>().into_iter();
        let unfinished = || Ruling::Unknown { reason: budget.check().err().unwrap_or(GaveUp::Undecided) };
        let mut runs = Vec::new();
        for SavedRun { property, trace } in &self.runs {
            runs.push(Replay {
                property: property.clone(),
                n: trace.n,
                sizes: trace.sizes.clone(),
                has_processes: trace.has_processes,
                length: trace.length,
                ruling: rulings.next().unwrap_or_else(unfinished),
            });
        }
        Ok(Replays { runs })
    }
}

impl Family {
    /// Derives each run's instance again, takes its steps, and checks that it violates the query that it names.
    pub fn replay(&self, saved: &SavedRuns, budget: &Budget) -> Result<Replays, Error> {
        let family = self.clone();
        saved.replay_by(budget, move |run, budget| family.audit(&run.trace, run.property.as_deref(), budget))
    }
}

/// Where the run chooses a number for a parameter that this model defines, the choice becomes an assumption.
fn pin_parameters(network: &Network, trace: &Trace) -> (Network, Trace) {
    let mut document = (*network.document).clone();
    let mut rest = trace.clone();
    for parameter in network.document.parameters.iter().filter(|parameter| parameter.value.is_some()) {
        let name = &parameter.name.text;
        let Some(value) = trace.parameters.get(name).and_then(|text| text.parse::<Rational>().ok()) else { continue };
        let source = Source::new("<saved run>", &format!("{name} = {value}"));
        let span = source.span(0..source.text().len());
        let reference = Expr::reference(&Name::new(name, &span), []);
        document.assumptions.push(reference.infix(Operator::Eq, Expr::number(value, &span)).into());
        rest.parameters.shift_remove(name);
    }
    match Network::from_document(document) {
        Ok(pinned) => (pinned, rest),
        // The types do not fit, and the audit refuses the parameter by name.
        Err(_) => (network.clone(), trace.clone()),
    }
}
