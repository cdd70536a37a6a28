//! Outcomes as one page that needs nothing else. These files place things; the templates beside them draw.

mod automaton;
mod layout;
mod scene;
mod state;
mod timeline;

use itertools::Itertools;
use minijinja::{Value, context};

use super::batch::{batch_summary, explanation};
use super::instance::instance_svg;
use super::text::summary;
use crate::base::template::render;
use crate::commands::batch::{BatchResults, Status};
use crate::front::outline::Outline;
use crate::interpreter::trace::{Action, Trace, Values};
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

/// The same for each job. Only jobs that have an outline get pictures, those that failed first.
pub fn batch_html(title: &str, results: &BatchResults) -> String {
    let by_urgency = (0..results.jobs.len()).sorted_by_key(|&k| results.jobs[k].status != Status::Failed);
    let drawn = by_urgency.take(MOST_JOBS_DRAWN).collect_vec();
    let jobs = results.jobs.iter().enumerate().map(|(k, job)| {
        context! {
            name => job.name,
            path => job.model,
            status => job.status,
            error => job.error.as_ref().map(ToString::to_string),
            mismatches => job.mismatches.iter().map(ToString::to_string).collect_vec(),
            model => model(&job.outcome, job.outline.as_ref().filter(|_| drawn.contains(&k))),
        }
    });
    page(context! { title, summary => batch_summary(results), jobs => jobs.collect::<Value>() })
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

fn model(outcome: &Outcome, outline: Option<&Outline>) -> Value {
    let pictures = outcome.properties.iter().map(|property| pictures(property, outline?)).collect_vec();
    let automata = outline.filter(|_| pictures.iter().all(Option::is_none));
    let properties = outcome.properties.iter().zip(pictures).map(|(property, pictures)| {
        let is_unknown = matches!(property.finding, Finding::Unknown { .. });
        context! {
            name => property.name,
            formula => outline.and_then(|outline| outline.formulas.get(&property.name)),
            verdict => property.finding.verdict(),
            gist => property.finding.gist(),
            cutoff => property.cutoff,
            text => explanation(property).filter(|_| !is_unknown),
            pictures,
        }
    });
    context! {
        properties => properties.collect::<Value>(),
        automata => automata.map(|outline| drawings(outline, Marks::default())),
        lemmas => outcome.lemmas,
        warnings => outcome.warnings,
        notes => outcome.notes,
    }
}

fn pictures(property: &PropertyOutcome, outline: &Outline) -> Option<Value> {
    match &property.finding {
        Finding::Violated { trace, broken } => run(trace, Some(broken), outline),
        Finding::Reached { trace } => run(trace, None, outline),
        Finding::NotInductive { counterexample } => Some(failed_step(counterexample, outline)),
        _ => None,
    }
}

fn run(trace: &Trace, broken: Option<&Blame>, outline: &Outline) -> Option<Value> {
    if trace.initial.len().max(trace.n) * (trace.steps.len() + 1) > MOST_VALUES_DRAWN {
        return None;
    }
    let scene = Scene::new(outline, trace.n, &trace.steps, trace.states(), broken);
    let mut taken = 0;
    let captions = trace.steps.iter().map(|step| match step.action {
        Action::Delay { .. } => (format!("Then {}", step.title()), &step.through_none),
        Action::Transition { .. } => {
            taken += 1;
            (format!("Step {taken} of {}, {}", trace.length, step.title()), &step.through_none)
        }
    });
    let captions = [("Start".to_owned(), &trace.through_none)].into_iter().chain(captions);
    let states = captions.zip(timeline::times(&scene)).zip(state::pictures(&scene));
    let states = states.map(|(((caption, through_none), time), picture)| {
        context! { caption, through_none => pairs(through_none), time, picture }
    });
    let last = (0..scene.states.len()).rev().find_map(|state| scene.transition_into(state));
    Some(context! {
        parameters => pairs(&trace.parameters),
        broken => broken.map(blame),
        states => states.collect::<Value>(),
        timeline => timeline::timeline(&scene),
        automata => drawings(outline, Marks { scene: Some(&scene), transition: broken.and(last), location: None }),
        // Drawn by a template that escapes, too.
        instance => instance_svg(trace).map(Value::from_safe_string),
    })
}

fn failed_step(failed: &FailedStep, outline: &Outline) -> Value {
    // Only `before` lists what is read through `none`, which belongs to no process.
    let (before, outside): (Values, Values) =
        failed.before.clone().into_iter().partition(|(cell, _)| failed.after.contains_key(cell));
    let (steps, states) = (std::slice::from_ref(&failed.step), vec![before, failed.after.clone()]);
    let scene = Scene::new(outline, failed.n, steps, states, Some(&failed.broken));
    let transition = scene.transition_into(1);
    let location = failed.place.as_ref().filter(|_| transition.is_none());
    context! {
        parameters => pairs(&failed.parameters),
        broken => blame(&failed.broken),
        assumed => failed.assumed,
        step => failed.step.title(),
        through_none => [pairs(&outside), pairs(&failed.step.through_none)],
        pair => state::pictures(&scene),
        automata => drawings(outline, Marks { scene: Some(&scene), transition, location }),
    }
}

fn blame(blame: &Blame) -> Value {
    context! { conjunct => blame.conjunct, value => blame.value.to_string(), place => blame.place.to_string(), processes => pairs(&blame.processes) }
}

/// In their own order, which a template's maps do not keep.
fn pairs<V: std::fmt::Display>(values: &indexmap::IndexMap<String, V>) -> String {
    values.iter().map(|(name, value)| format!("{name} = {value}")).join(", ")
}
