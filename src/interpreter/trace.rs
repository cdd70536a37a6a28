//! A run in the user's own names: what reports show, and what is saved and replayed.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::logic::Rational;
use crate::model::{Split, describe_sizes};

/// Cells such as `g` or `x[2]`, in declaration order, with values such as `none`, `crit` or `49/3`.
/// One that is not rational is shown as in `~21.4381`. With several kinds, a process is written as in `train 2`.
pub type Values = IndexMap<String, String>;

/// The number of processes of each kind. Empty unless the model has several.
pub type Sizes = IndexMap<String, usize>;

/// A run of an exact instance. It is finite, unless its `ending` says how it goes on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Trace {
    /// The number of processes.
    pub n: usize,
    /// How they are shared among the kinds.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub sizes: Sizes,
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
    /// The kind of each mover, if there are several. The movers are then numbered within their kinds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<String>,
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
    /// As in `N = 2`. `None` if the model has no processes.
    pub(crate) fn size(&self) -> Option<String> {
        size_text(self.n, self.has_processes, &self.sizes)
    }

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
            kinds: Vec::new(),
            edges: Vec::new(),
            changes: Values::new(),
            through_none: Values::new(),
            waypoints: IndexMap::new(),
        }
    }
}

impl Step {
    /// The ids from 1 to N of the movers.
    pub(crate) fn mover_ids(&self, sizes: &Sizes) -> Vec<usize> {
        let Action::Transition { movers, .. } = &self.action else { return Vec::new() };
        let id = |(k, &number): (usize, &usize)| id_of(sizes, self.kinds.get(k).map(String::as_str), number);
        movers.iter().enumerate().map(id).collect()
    }

    /// What happens, in a few words.
    pub(crate) fn title(&self) -> String {
        match &self.action {
            Action::Delay { delay } => format!("wait {delay}"),
            Action::Transition { transition, movers, choices } => {
                let mut parts = transition.split(" & ").map(str::to_owned).collect_vec();
                if !movers.is_empty() {
                    // In a handshake, the part of an automaton that exists once begins with its name already.
                    let theirs = parts.iter().position(|part| !part.contains(": ")).unwrap_or(0);
                    parts[theirs].insert_str(0, &format!("{}: ", party(movers, &self.kinds)));
                }
                let chosen =
                    if choices.is_empty() { String::new() } else { format!(" (choosing {})", assignments(choices)) };
                let edges = if self.edges.is_empty() { String::new() } else { format!(" [{}]", self.edges.join("; ")) };
                format!("{}{edges}{chosen}", parts.join(" & "))
            }
        }
    }
}

/// As in `x = 1, y = 2`.
pub(crate) fn assignments(values: &Values) -> String {
    values.iter().map(|(cell, value)| format!("{cell} = {value}")).join(", ")
}

/// As in `N = 2` or `size(segment) = 2, size(train) = 1`. A model with no processes has no size to speak of.
pub(crate) fn size_text(n: usize, has_processes: bool, sizes: &Sizes) -> Option<String> {
    has_processes.then(|| if sizes.is_empty() { format!("N = {n}") } else { describe_sizes(sizes) })
}

/// As in `process 1`, `processes 1, 2` or, with `kinds`, `train 1, segment 2`.
pub(super) fn party(numbers: &[usize], kinds: &[String]) -> String {
    match numbers {
        _ if !kinds.is_empty() => kinds.iter().zip(numbers).map(|(kind, number)| format!("{kind} {number}")).join(", "),
        [only] => format!("process {only}"),
        _ => format!("processes {}", numbers.iter().format(", ")),
    }
}

/// The id from 1 to N of the process with this number in its kind. With one kind, that is the number.
pub(crate) fn id_of(sizes: &Sizes, kind: Option<&str>, number: usize) -> usize {
    let earlier = sizes.iter().take_while(|(own, _)| kind.is_some_and(|kind| kind != *own));
    number + earlier.map(|(_, size)| size).sum::<usize>()
}

/// The inverse of [`id_of`].
pub(crate) fn kind_and_number(sizes: &Sizes, id: usize) -> (Option<&str>, usize) {
    let split = Split { sizes: sizes.values().copied().collect() };
    let process = split.process(id).and_then(|(kind, number)| Some((sizes.get_index(kind)?.0.as_str(), number)));
    process.map_or((None, id), |(kind, number)| (Some(kind), number))
}

/// The process with this id, as in `2` or `train 2`.
pub(crate) fn process_text(sizes: &Sizes, id: usize) -> String {
    match kind_and_number(sizes, id) {
        (Some(kind), number) => format!("{kind} {number}"),
        (None, number) => number.to_string(),
    }
}

/// The kind, if one is written, and the number of a process that a run writes as `2` or `train 2`.
pub(crate) fn parse_process(text: &str) -> Option<(Option<&str>, usize)> {
    let (kind, number) = text.rsplit_once(' ').map_or((None, text), |(kind, number)| (Some(kind), number));
    Some((kind, number.parse().ok()?))
}
