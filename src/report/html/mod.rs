//! Outcomes as one page that needs nothing else.
//!
//! The modules work out what is shown and where, `templates` writes it as HTML and SVG, and `assets` has the styles
//! and scripts. A page holds every state of a run, and is complete as it is written: scripts only pick another state,
//! draw the pointers' arrows and arrange for print.

mod automaton;
mod cards;
mod evidence;
mod instance;
mod layout;
mod marks;
mod plots;
mod scene;
mod timeline;
mod when;
mod words;

use itertools::Itertools;
use minijinja::{Value, context};

use super::batch::batch_summary;
use super::evidence::evidence;
use super::text::{grounds, summary};
use crate::base::template::render;
use crate::commands::batch::{BatchResults, Status};
use crate::front::outline::Outline;
use crate::outcome::{Finding, Outcome};

/// In a larger batch, the rest of the jobs show their evidence as text.
const MOST_JOBS_DRAWN: usize = 40;

/// The first is the page, which takes in the others.
const TEMPLATES: &[(&str, &str)] = &[
    ("page.html", include_str!("templates/page.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("model.html", include_str!("templates/model.html")),
    ("evidence.html", include_str!("templates/evidence.html")),
    ("timeline.html", include_str!("templates/timeline.html")),
    ("cards.html", include_str!("templates/cards.html")),
    ("automata.html", include_str!("templates/automata.html")),
    ("colours.css", include_str!("assets/colours.css")),
    ("page.css", include_str!("assets/page.css")),
    ("figures.css", include_str!("assets/figures.css")),
    ("media.css", include_str!("assets/media.css")),
    ("figures.js", include_str!("assets/figures.js")),
    ("stepper.js", include_str!("assets/stepper.js")),
    ("print.js", include_str!("assets/print.js")),
];

/// The verdicts on the model named `title`, with pictures of the model and of each counterexample.
pub fn html(title: &str, outcome: &Outcome, outline: &Outline) -> String {
    render(TEMPLATES, context! { title, summary => summary(outcome), model => model(outcome, Some(outline)) })
}

/// The page of [`html`] for each job of a batch. Only jobs that have an outline get pictures, those that failed first.
pub fn batch_html(title: &str, results: &BatchResults) -> String {
    let by_urgency = (0..results.jobs.len()).sorted_by_key(|&position| results.jobs[position].status != Status::Failed);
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
    render(TEMPLATES, context! { title, summary => batch_summary(results), jobs })
}

/// The part of a page that is about one model. With no `outline`, it has no pictures.
fn model(outcome: &Outcome, outline: Option<&Outline>) -> Value {
    let mut properties = Vec::new();
    let mut has_pictures = false;
    for property in &outcome.properties {
        let pictures = outline.and_then(|outline| evidence::pictures(&property.finding, outline));
        let is_first_pictured = pictures.is_some() && !has_pictures;
        has_pictures |= pictures.is_some();
        let advice = match &property.finding {
            Finding::Unknown { reason } => reason.advice(),
            _ => None,
        };
        properties.push(context! {
            name => property.name,
            formula => outline.and_then(|outline| outline.formulas.get(&property.name)),
            verdict => property.finding.verdict(),
            grounds => grounds(property, outcome),
            advice,
            cutoff => property.cutoff,
            text => evidence(property),
            pictures,
            is_first_pictured,
        });
    }
    // The pictures of a counterexample include the automata.
    let automata = outline.filter(|_| !has_pictures).map(|outline| automaton::drawings(outline, None));
    context! {
        properties,
        has_cutoffs => outcome.properties.iter().any(|property| property.cutoff.is_some()),
        constants => outline.map(|outline| &outline.constants),
        assumptions => outline.map(|outline| &outline.assumptions),
        automata,
        lemmas => outcome.lemmas,
        warnings => outcome.warnings,
        notes => outcome.notes,
    }
}
