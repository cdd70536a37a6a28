//! A run in the user's own names: what reports show, and what is saved and replayed.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::logic::Rational;

/// Cells such as `g` or `x[2]`, in declaration order, with values such as `none`, `crit` or `49/3`.
/// One that is not rational is shown as in `~21.4381`.
pub type Values = IndexMap<String, String>;

/// A run of an exact instance. It is finite, unless its `ending` says how it goes on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Trace {
    /// The number of processes.
    pub n: usize,
    /// Whether the model has processes at all. If not, `n` means nothing.
    #[serde(default = "yes", skip_serializing_if = "bool::clone")]
    pub has_processes: bool,
    /// The number of discrete steps.
    pub length: usize,
    /// The constants that the model leaves open.
    pub parameters: Values,
    /// Every variable at the start.
    pub initial: Values,
    /// What the run takes reads through `none` to give at the start.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub through_none: Values,
    /// Transitions and delays, in order.
    pub steps: Vec<Step>,
    /// For a grammar-defined network: which of its instances runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<Instance>,
    /// For a claim about runs: when the wait begins, and how the run goes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
}

/// How a run fails to respond. Positions count the steps before them, delays included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    /// The position of the state in which the premise holds. From there on, the response does not.
    pub since: usize,
    /// What follows the last step.
    #[serde(flatten)]
    pub tail: Tail,
}

/// What follows the last step of a run that fails to respond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "tail", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tail {
    /// It does not matter, as the bound has passed.
    Overdue,
    /// The last steps repeat for ever, with the same durations. A number that they never reset may drift.
    Loop {
        /// The position at which they begin.
        from: usize,
    },
    /// The last step is a delay, and goes on for ever.
    Waits,
    /// Nothing: the last state is a deadlock. Only UPPAAL's queries count such a run.
    Stuck,
}

fn yes() -> bool {
    true
}

/// One of the networks that a grammar generates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Instance {
    /// The grammar's name.
    pub grammar: String,
    /// The rules that derive it, each applied to the leftmost nonterminal.
    pub derivation: Vec<String>,
    /// The term of each process. The first is process 1.
    pub processes: Vec<String>,
    /// The ports that fire together.
    pub synchronisations: Vec<Vec<Participant>>,
}

/// A port of a process.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Participant {
    /// The process.
    pub process: usize,
    /// The port's name in the process's term.
    pub label: String,
}

impl Instance {
    /// The cell that holds the state of one of its processes, such as `client[2]`.
    pub(crate) fn cell(&self, process: usize) -> String {
        format!("{}[{process}]", self.processes[process - 1])
    }
}

/// One transition or delay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// What happens.
    #[serde(flatten)]
    pub action: Action,
    /// For a step on a label, the edge that each party takes, as in `gate: up -> down`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edges: Vec<String>,
    /// The cells that change, with their new values.
    pub changes: Values,
    /// What the run takes reads through `none` to give from this transition to the next.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub through_none: Values,
    /// For drawing a delay along curves: where each moving cell is at evenly spaced times between its ends.
    #[serde(skip)]
    pub(crate) waypoints: IndexMap<String, Vec<f64>>,
}

/// What happens in a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Action {
    /// A discrete step.
    Transition {
        /// Its name in the model.
        transition: String,
        /// The processes that take it.
        movers: Vec<usize>,
        /// The values that it chooses.
        #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
        choices: Values,
    },
    /// Time passes, with each variable at a constant rate, or at the one that its flow ties to the state.
    Delay {
        /// For how long.
        delay: Rational,
    },
}

impl Trace {
    /// The first state and the state after each step.
    pub fn states(&self) -> Vec<Values> {
        let mut states = vec![self.initial.clone()];
        for step in &self.steps {
            let mut next = states[states.len() - 1].clone();
            next.extend(step.changes.clone());
            states.push(next);
        }
        states
    }
}

impl From<Action> for Step {
    /// A step that changes nothing.
    fn from(action: Action) -> Self {
        Self {
            action,
            edges: Vec::new(),
            changes: Values::new(),
            through_none: Values::new(),
            waypoints: IndexMap::new(),
        }
    }
}

impl Step {
    /// What happens, in a few words.
    pub(crate) fn title(&self) -> String {
        match &self.action {
            Action::Delay { delay } => format!("wait {delay}"),
            Action::Transition { transition, movers, choices } => {
                let who = match movers.as_slice() {
                    [] => String::new(),
                    [mover] => format!("process {mover}: "),
                    _ => format!("processes {}: ", movers.iter().format(", ")),
                };
                let chosen =
                    if choices.is_empty() { String::new() } else { format!(" (choosing {})", assignments(choices)) };
                let edges = if self.edges.is_empty() { String::new() } else { format!(" [{}]", self.edges.join("; ")) };
                format!("{who}{transition}{edges}{chosen}")
            }
        }
    }
}

/// As in `x = 1, y = 2`.
pub(crate) fn assignments(values: &Values) -> String {
    values.iter().map(|(cell, value)| format!("{cell} = {value}")).join(", ")
}
