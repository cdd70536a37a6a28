//! Outcomes as one page that needs nothing else. These files place things; the templates beside them draw.

mod automaton;
mod layout;
mod scene;
mod state;
mod timeline;

use itertools::{Itertools, chain, izip};
use minijinja::{Value, context};

use super::batch::batch_summary;
use super::evidence::{blamed_processes, blamed_value, evidence};
use super::instance::instance_svg;
use super::progress::{marks, standstill, unanswered};
use super::text::{grounds, summary};
use crate::base::template::render;
use crate::commands::batch::{BatchResults, Status};
use crate::front::outline::Outline;
use crate::interpreter::trace::{Action, Trace, Values, assignments};
use crate::outcome::{Blame, FailedStep, Finding, Outcome, PropertyOutcome};
use automaton::{Marks, drawings};
use scene::Scene;

/// In a larger batch, the rest of the jobs show their evidence as text.
const MOST_JOBS_DRAWN: usize = 40;
/// Values in all the states of a run. A longer one is shown as text.
const MOST_VALUES_DRAWN: usize = 20_000;

/// The verdicts on the model named `title`, with pictures of the model and of each counterexample.
pub fn html(title: &str, outcome: &Outcome, outline: &Outline) -> String {
    page(context! { title, summary => summary(outcome), model => model(outcome, Some(outline)) })
}

/// The page of [`html`] for each job of a batch. Only jobs that have an outline get pictures, those that failed first.
pub fn batch_html(title: &str, results: &BatchResults) -> String {
    let by_urgency = (0..results.jobs.len()).sorted_by_key(|&k| results.jobs[k].status != Status::Failed);
    let drawn = by_urgency.take(MOST_JOBS_DRAWN).collect_vec();
    let mut jobs = Vec::new();
    for (position, job) in results.jobs.iter().enumerate() {
        let outline = job.outline.as_ref().filter(|_| drawn.contains(&position));
        jobs.push(context! {
            name => job.name,
            path => job.model,
            status => job.status,
            error => job.error.as_ref().map(ToString::to_string),
            mismatches => job.mismatches.iter().map(ToString::to_string).collect_vec(),
            model => model(&job.outcome.without_cutoffs(), outline),
        });
    }
    page(context! { title, summary => batch_summary(results), jobs })
}

fn page(content: Value) -> String {
    let templates = [
        ("page.html", include_str!("page.html")),
        ("evidence.html", include_str!("evidence.html")),
        ("figures.html", include_str!("figures.html")),
        ("style.css", include_str!("style.css")),
        ("stepper.js", include_str!("stepper.js")),
    ];
    render(&templates, content)
}

/// The part of a page that is about one model. With no `outline`, it has no pictures.
fn model(outcome: &Outcome, outline: Option<&Outline>) -> Value {
    let mut properties = Vec::new();
    let mut has_pictures = false;
    for property in &outcome.properties {
        let pictures = outline.and_then(|outline| pictures(property, outline));
        has_pictures |= pictures.is_some();
        let advice = match &property.finding {
            Finding::Unknown { reason } => reason.advice(),
            _ => None,
        };
        properties.push(context! {
            name => property.name,
            formula => outline.and_then(|outline| outline.formulas.get(&property.name)),
            verdict => property.finding.verdict(),
            gist => grounds(property, outcome),
            advice,
            cutoff => property.cutoff,
            text => evidence(property),
            pictures,
        });
    }
    // The pictures of a counterexample include the automata.
    let automata = outline.filter(|_| !has_pictures).map(|outline| drawings(outline, Marks::default()));
    context! {
        properties,
        has_cutoffs => outcome.properties.iter().any(|property| property.cutoff.is_some()),
        automata,
        lemmas => outcome.lemmas,
        warnings => outcome.warnings,
        notes => outcome.notes,
    }
}

fn pictures(property: &PropertyOutcome, outline: &Outline) -> Option<Value> {
    match &property.finding {
        Finding::Violated { trace, broken } => run(trace, Some(broken), outline),
        Finding::Reached { trace } | Finding::Witnessed { trace } => run(trace, None, outline),
        Finding::NotInductive { counterexample } => Some(failed_step(counterexample, outline)),
        _ => None,
    }
}

/// The pictures of a run, unless it is too long to draw.
fn run(trace: &Trace, broken: Option<&Blame>, outline: &Outline) -> Option<Value> {
    if trace.initial.len().max(trace.n) * (trace.steps.len() + 1) > MOST_VALUES_DRAWN {
        return None;
    }
    let processes = if trace.has_processes { trace.n } else { 0 };
    let scene = Scene::new(outline, processes, &trace.sizes, &trace.steps, trace.states(), broken);
    let through_none = chain([&trace.through_none], trace.steps.iter().map(|step| &step.through_none));
    let mut states = Vec::new();
    for (caption, through_none, time, picture) in
        izip!(captions(trace), through_none, timeline::times(&scene), state::pictures(&scene))
    {
        states.push(context! { caption, through_none => assignments(through_none), time, picture });
    }
    let last_transition = (0..scene.states.len()).rev().find_map(|state| scene.transition_into(state));
    // No one step is to blame for a response that stays away.
    let culprit = broken.and(last_transition).filter(|_| trace.ending.is_none());
    let marks = Marks { scene: Some(&scene), transition: culprit, location: None };
    Some(context! {
        parameters => assignments(&trace.parameters),
        broken => broken.map(blame),
        states,
        timeline => timeline::timeline(&scene, trace.ending),
        automata => drawings(outline, marks),
        // Drawn by a template that escapes, too.
        instance => instance_svg(trace).map(Value::from_safe_string),
    })
}

/// For each state of a run, how it came about.
fn captions(trace: &Trace) -> Vec<String> {
    let mut captions = vec!["Start".to_owned()];
    let mut taken = 0;
    for step in &trace.steps {
        match step.action {
            Action::Delay { .. } => captions.push(format!("Then {}", step.title())),
            Action::Transition { .. } => {
                taken += 1;
                captions.push(format!("Step {taken} of {}, {}", trace.length, step.title()));
            }
        }
    }
    for (position, caption) in captions.iter_mut().enumerate() {
        caption.extend(marks(trace, position).into_iter().map(|mark| format!("; {mark}")));
    }
    captions
}

/// The pictures of a counterexample to induction.
fn failed_step(failed: &FailedStep, outline: &Outline) -> Value {
    // Only `before` lists what is read through `none`, which belongs to no process.
    let (before, outside): (Values, Values) =
        failed.before.clone().into_iter().partition(|(cell, _)| failed.after.contains_key(cell));
    let processes = if failed.has_processes { failed.n } else { 0 };
    let steps = std::slice::from_ref(&failed.step);
    let states = vec![before, failed.after.clone()];
    let scene = Scene::new(outline, processes, &failed.sizes, steps, states, Some(&failed.broken));
    let transition = scene.transition_into(1);
    let location = failed.place.as_ref().filter(|_| transition.is_none());
    context! {
        parameters => assignments(&failed.parameters),
        broken => blame(&failed.broken),
        assumed => failed.assumed,
        step => failed.step.title(),
        through_none => [assignments(&outside), assignments(&failed.step.through_none)],
        pair => state::pictures(&scene),
        automata => drawings(outline, Marks { scene: Some(&scene), transition, location }),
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
