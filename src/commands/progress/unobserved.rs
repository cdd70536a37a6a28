//! From a run of an observed model to the run of the model itself, and back.

use std::sync::Arc;

use itertools::Itertools;

use crate::front::network::Network;
use crate::interpreter::Instance;
use crate::interpreter::trace::{Action, Ending, Step, Tail, Trace};
use crate::kernel::progress::{Observed, watch_name};
use crate::model::{Goal, Model, Property};

fn transition_of(step: &Step) -> Option<&String> {
    match &step.action {
        Action::Transition { transition, .. } => Some(transition),
        Action::Delay { .. } => None,
    }
}

/// `trace` without the observer of `property`, whose step becomes the start of the wait. `None` if it takes none.
///
/// A position in `tail` is one in `trace`. Nothing here is trusted: the interpreter judges the result afresh.
pub fn unobserved(plain: &Model, property: &Property, trace: &Trace, tail: Tail) -> Option<Trace> {
    let watch = watch_name(plain, property);
    let since = trace.steps.iter().position(|step| transition_of(step) == Some(&watch))?;
    let mut trace = trace.clone();
    let removed = trace.steps.remove(since);
    trace.length -= 1;
    // With that step gone, the reads through `none` on either side of it are one stretch.
    let earlier = trace.steps[..since].iter_mut().rfind(|step| transition_of(step).is_some());
    earlier.map_or(&mut trace.through_none, |step| &mut step.through_none).extend(removed.through_none);

    let instance = Instance::new(plain, trace.n);
    let cells = instance.cells(&instance.naming_for(&trace.sizes).ok()?);
    let cells = cells.into_iter().map(|cell| cell.name).collect_vec();
    for values in trace.steps.iter_mut().map(|step| &mut step.changes).chain([&mut trace.initial]) {
        values.retain(|cell, _| cells.contains(cell));
    }
    let tail = match tail {
        Tail::Loop { from } => Tail::Loop { from: from.checked_sub(1)? },
        other => other,
    };
    trace.ending = Some(Ending { since, tail });
    Some(trace)
}

/// The positions in `model` of the transitions of `trace`. If a wait begins in it, the last of all stands there, which
/// in an observed model is the observer's.
pub fn watched_transitions(model: &Model, trace: &Trace) -> Vec<usize> {
    let positions = |steps: &[Step]| {
        let position = |name: &String| model.transitions.iter().position(|known| known.name == *name);
        steps
            .iter()
            .filter_map(transition_of)
            .map(|name| position(name).expect("the run is one of this model"))
            .collect_vec()
    };
    match trace.ending {
        Some(Ending { since, .. }) => {
            let (before, after) = trace.steps.split_at(since);
            [positions(before), vec![model.transitions.len() - 1], positions(after)].concat()
        }
        None => positions(&trace.steps),
    }
}

/// The model of which the runs against `property` are runs. For a lemma about an observer, that has the observer.
pub fn model_of_runs(network: &Network, property: Option<&str>) -> Arc<Model> {
    let plain = &network.model;
    let Some(observed) = property.and_then(|name| Observed::new(plain, plain.observer_in(name)?)) else {
        return plain.clone();
    };
    let lemmas = plain.properties.iter().filter(|lemma| Some(lemma.name.as_str()) == property);
    let goals = lemmas.map(|lemma| Property { goal: Goal::Invariant, ..lemma.clone() }).collect();
    observed.with_goals(goals).model().clone()
}
