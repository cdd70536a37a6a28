//! The pictures that come with a verdict: those of a run, or of a step that breaks an induction.

use itertools::{chain, izip};
use minijinja::{Value, context};

use super::automaton::drawings;
use super::cards::cards;
use super::instance::instance;
use super::marks::{Culprit, Marks};
use super::scene::Scene;
use super::timeline::timeline;
use super::when::When;
use crate::front::outline::Outline;
use crate::interpreter::trace::{Action, Trace, Values, assignments};
use crate::logic::Rational;
use crate::outcome::{Blame, FailedStep, Finding};
use crate::report::evidence::{blamed_processes, blamed_value, step_title, trace_rows};
use crate::report::progress::{self, standstill, unanswered};

/// Values in all the states of a run. A longer one is shown as text.
const MOST_VALUES_DRAWN: usize = 20_000;

/// `None` if the finding has no evidence, or a run that is too long to draw.
pub fn pictures(finding: &Finding, outline: &Outline) -> Option<Value> {
    match finding {
        Finding::Violated { trace, broken } => run(trace, Some(broken), outline),
        Finding::Reached { trace } | Finding::Witnessed { trace } => run(trace, None, outline),
        Finding::NotInductive { counterexample } => Some(failed_step(counterexample, outline)),
        _ => None,
    }
}

fn run(trace: &Trace, broken: Option<&Blame>, outline: &Outline) -> Option<Value> {
    if trace.initial.len().max(trace.n) * (trace.steps.len() + 1) > MOST_VALUES_DRAWN {
        return None;
    }
    let scene = Scene::of_run(outline, trace, broken);
    let captions = captions(trace);
    let through_none = chain([&trace.through_none], trace.steps.iter().map(|step| &step.through_none));
    let states = izip!(0.., &captions, through_none, times(trace)).map(|(state, caption, through_none, time)| {
        context! { when => When::only(state, scene.last()), caption, through_none => assignments(through_none), time }
    });
    let culprit = match trace.steps.last().map(|step| &step.action) {
        // No one step is to blame for a response that stays away.
        _ if broken.is_none() || trace.ending.is_some() => Culprit::Nothing,
        Some(Action::Transition { .. }) => Culprit::LastTransition,
        Some(Action::Delay { .. }) | None => Culprit::LocationsOfTheBlamed,
    };
    Some(context! {
        parameters => assignments(&trace.parameters),
        broken => broken.map(blame),
        states => states.collect::<Value>(),
        rows => trace_rows(trace),
        timeline => timeline(&scene, &captions, trace.ending),
        cards => cards(&scene),
        automata => drawings(outline, Some(Marks { scene: &scene, culprit })),
        instance => instance(&scene),
    })
}

/// For each state of a run, how it came about.
fn captions(trace: &Trace) -> Vec<String> {
    let mut captions = vec!["Start".to_owned()];
    let mut taken = 0;
    for step in &trace.steps {
        let title = step_title(trace, step);
        match step.action {
            Action::Delay { .. } => captions.push(format!("Then {title}")),
            Action::Transition { .. } => {
                taken += 1;
                captions.push(format!("Step {taken} of {}, {title}", trace.length));
            }
        }
    }
    for (state, caption) in captions.iter_mut().enumerate() {
        caption.extend(progress::marks(trace, state).into_iter().map(|mark| format!("; {mark}")));
    }
    captions
}

/// The time at each state.
fn times(trace: &Trace) -> Vec<Rational> {
    let mut now = Rational::ZERO;
    let mut times = vec![now.clone()];
    for step in &trace.steps {
        if let Action::Delay { delay } = &step.action {
            now = &now + delay;
        }
        times.push(now.clone());
    }
    times
}

/// The pictures of a counterexample to induction.
fn failed_step(failed: &FailedStep, outline: &Outline) -> Value {
    // Only `before` lists what is read through `none`, which belongs to no process.
    let (before, outside): (Values, Values) =
        failed.before.clone().into_iter().partition(|(cell, _)| failed.after.contains_key(cell));
    let scene = Scene::of_failed_step(outline, failed, before);
    let culprit = match (&failed.step.action, &failed.place) {
        (Action::Transition { .. }, _) => Culprit::LastTransition,
        (Action::Delay { .. }, Some(place)) => Culprit::Location(place),
        (Action::Delay { .. }, None) => Culprit::Nothing,
    };
    context! {
        parameters => assignments(&failed.parameters),
        broken => blame(&failed.broken),
        assumed => failed.assumed,
        step => failed.step.title(),
        through_none => context! { before => assignments(&outside), after => assignments(&failed.step.through_none) },
        cards => cards(&scene),
        automata => drawings(outline, Some(Marks { scene: &scene, culprit })),
    }
}

fn blame(blame: &Blame) -> Value {
    context! {
        conjunct => blame.conjunct,
        value => blamed_value(blame),
        place => blame.place.to_string(),
        processes => blamed_processes(blame),
        unanswered => unanswered(blame),
        standstill => blame.standstill.as_deref().map(standstill),
    }
}
