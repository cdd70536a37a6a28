//! What the reading says can be reached, and whether a reported run is a run.

use indexmap::IndexMap;
use throng::trace::{Action, Trace, Values};

use super::state::State;
use super::tree::{Program, Value};

const MOST_STATES: usize = 48;
const MOST_STEPS: usize = 6;

/// The result of a breadth-first search.
pub struct Reach {
    /// Every state that is at most `depth` discrete steps from the start, nearest first, with that number.
    pub distances: IndexMap<State, usize>,
    pub depth: usize,
    /// No other state can be reached.
    pub is_complete: bool,
}

impl Reach {
    pub fn of(program: &Program, n: Value) -> Self {
        let mut reach = Self { distances: IndexMap::new(), depth: 0, is_complete: false };
        let mut arrivals = program.initial_states(n);
        for depth in 0..=MOST_STEPS {
            let mut level = IndexMap::new();
            for state in arrivals {
                if !reach.distances.contains_key(&state) && !level.contains_key(&state) {
                    let delayed = program.delayed(&state).filter(|later| !reach.distances.contains_key(later));
                    level.insert(state, depth);
                    level.extend(delayed.map(|later| (later, depth)));
                }
            }
            reach.is_complete = level.is_empty();
            if reach.is_complete || (depth > 0 && reach.distances.len() + level.len() > MOST_STATES) {
                break;
            }
            arrivals = level.keys().flat_map(|state| program.successors(state)).map(|step| step.state).collect();
            reach.distances.extend(level);
            reach.depth = depth;
        }
        reach
    }

    /// The length of a shortest run to a state that passes `test`.
    pub fn distance(&self, test: impl Fn(&State) -> bool) -> Option<usize> {
        self.distances.iter().find(|(state, _)| test(state)).map(|(_, distance)| *distance)
    }
}

/// Follows a run that throng reports, and gives its last state.
pub fn follow(program: &Program, trace: &Trace) -> Result<State, String> {
    let matches = |state: &State, shown: &Values| {
        let same_time = shown.get("t").is_some_and(|time| time != "0") == state.time_has_passed;
        same_time && state.written(program).iter().all(|(cell, value)| shown.get(cell) == Some(value))
    };
    let shown = trace.states();
    let start = program.initial_states(trace.n as Value).into_iter().find(|state| matches(state, &shown[0]));
    let mut state = start.ok_or_else(|| format!("{:?} is no initial state", shown[0]))?;
    for (step, after) in trace.steps.iter().zip(&shown[1..]) {
        let next = match &step.action {
            Action::Delay { delay } if delay.sign().is_eq() => Some(state.clone()).filter(|same| matches(same, after)),
            Action::Delay { .. } => program.delayed(&state).filter(|later| matches(later, after)),
            Action::Transition { transition, .. } => {
                // The title is the sender's, then ` & ` and the receiver's; each may have its automaton in front.
                let sender = transition.split(" & ").next().unwrap_or_default();
                let mut successors = program.successors(&state).into_iter();
                successors
                    .find(|own| sender.ends_with(&own.name) && own.edges == step.edges && matches(&own.state, after))
                    .map(|own| own.state)
            }
        };
        state = next.ok_or_else(|| format!("{step:?} cannot be taken from {}", state.description(program)))?;
    }
    Ok(state)
}
