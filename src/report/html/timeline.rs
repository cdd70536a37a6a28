//! A run from left to right: a column for each state, a lane for each party, and under them the plots.
//!
//! A transition happens at the left edge of the column of the state that it leads to, and a delay lasts all through it.
//! Lengths are the least in pixels: the page stretches them all alike to fill its width.

use std::ops::RangeInclusive;

use itertools::{Itertools, izip};
use minijinja::{Value, context};

use super::plots::plots;
use super::scene::{Party, Scene};
use super::when::When;
use super::words::{clipped, width_of};
use crate::interpreter::trace::{Action, Ending, Step, Tail};
use crate::logic::Rational;

const LEAST_COLUMN: f64 = 30.0;
/// The longest delay is wider than a transition by this many times a transition's width.
const DELAY_STRETCH: f64 = 1.0;
/// Round the text of a heading or a stay.
const PADDING: f64 = 10.0;
/// Longer headings and longer names of locations are cut short, and have a tooltip.
const HEADING_LENGTH: usize = 10;
const STAY_LENGTH: usize = 36;

struct Timeline<'a> {
    scene: &'a Scene<'a>,
    /// Where each column begins, and where the last ends.
    edges: Vec<f64>,
}

/// All that the template needs to draw the timeline of `scene`, whose states have these `captions`.
pub fn timeline(scene: &Scene, captions: &[String], ending: Option<Ending>) -> Value {
    let headings = headings(scene);
    let widths = widths(scene, &headings);
    let mut edges = vec![0.0];
    for width in &widths {
        edges.push(edges[edges.len() - 1] + width);
    }
    let timeline = Timeline { scene, edges };
    let columns = izip!(0.., &headings, &widths, captions).map(|(state, heading, width, caption)| {
        context! { when => When::only(state, scene.last()), heading, width, caption, is_delay => timeline.is_delay(state) }
    });
    context! {
        width => timeline.width(&(0..=scene.last())),
        columns => columns.collect::<Value>(),
        lanes => scene.parties.iter().map(|party| timeline.lane(party)).collect::<Value>(),
        stretches => ending.map(|ending| timeline.stretches(ending)).unwrap_or_default(),
        plots => plots(scene, &timeline.edges),
    }
}

fn duration(step: &Step) -> Option<&Rational> {
    match &step.action {
        Action::Delay { delay } => Some(delay),
        Action::Transition { .. } => None,
    }
}

/// For each state, the number of the transition that leads to it, or the duration of the delay.
fn headings(scene: &Scene) -> Vec<String> {
    let mut headings = vec!["start".to_owned()];
    let mut taken = 0;
    for step in scene.steps {
        match duration(step) {
            Some(delay) => headings.push(clipped(&format!("+{delay}"), HEADING_LENGTH)),
            None => {
                taken += 1;
                headings.push(taken.to_string());
            }
        }
    }
    headings
}

/// The width of each column: more for a longer delay, and enough for every heading and the name of every stay.
fn widths(scene: &Scene, headings: &[String]) -> Vec<f64> {
    let longest = scene.steps.iter().filter_map(duration).max().filter(|longest| !longest.is_zero());
    let mut widths = Vec::new();
    for (state, heading) in headings.iter().enumerate() {
        let share = match (scene.step_into(state).and_then(duration), longest) {
            (Some(delay), Some(longest)) => (delay / longest).to_f64(),
            _ => 0.0,
        };
        widths.push((LEAST_COLUMN * (1.0 + DELAY_STRETCH * share)).max(width_of(heading) + PADDING).ceil());
    }
    // Short stays come first, as the room that they get counts for the longer ones round them.
    let leads = scene.parties.iter().filter_map(|party| party.lead.as_ref());
    for stay in leads.flat_map(|lead| scene.stays_of(lead)).sorted_by_key(|stay| stay.states.clone().count()) {
        let needed = width_of(&clipped(stay.value, STAY_LENGTH)) + PADDING;
        let columns = &mut widths[stay.states];
        let more = ((needed - columns.iter().sum::<f64>()).max(0.0) / columns.len() as f64).ceil();
        for width in columns {
            *width += more;
        }
    }
    widths
}

impl Timeline<'_> {
    fn width(&self, states: &RangeInclusive<usize>) -> f64 {
        self.edges[states.end() + 1] - self.edges[*states.start()]
    }

    fn is_delay(&self, state: usize) -> bool {
        self.scene.step_into(state).and_then(duration).is_some()
    }

    /// A bar for each stay, and a mark for each transition that `party` takes part in.
    fn lane(&self, party: &Party) -> Value {
        let scene = self.scene;
        let stays = party.lead.iter().flat_map(|lead| scene.stays_of(lead)).map(|stay| {
            context! { width => self.width(&stay.states), label => stay.value, colour => scene.colour(stay.value) }
        });
        let takes_part = |&state: &usize| {
            party.id().is_some_and(|id| scene.movers(state).contains(&id))
                || party.lead.as_ref().is_some_and(|lead| scene.changes(state, lead))
                || scene.listed_edges(state, party).next().is_some()
        };
        // Without a location, the lane shows some variable, and must say which.
        let name = match (&party.lead, party.location()) {
            (Some(lead), None) => &lead.name,
            _ => &party.name,
        };
        context! {
            name,
            token => party.token,
            blamed => scene.is_blamed(party),
            stays => stays.collect::<Value>(),
            moves => (1..=scene.last()).filter(takes_part).map(|state| self.edges[state]).collect::<Value>(),
        }
    }

    /// The wait for a response, and the part of it that goes on for ever. Both last to the end.
    fn stretches(&self, Ending { since, tail }: Ending) -> Vec<Value> {
        let last = self.scene.last();
        let stretch =
            |kind: &str, label: &str, first: usize| context! { kind, label, left => self.edges[first.min(last)] };
        // The state after a delay is only reached at the right edge of its column.
        let mut stretches = vec![stretch("wait", "no response", since + usize::from(self.is_delay(since)))];
        match tail {
            Tail::Loop { from } => stretches.push(stretch("loop", "repeats", from + 1)),
            Tail::Waits => stretches.push(stretch("endless", "for ever", last)),
            Tail::Overdue | Tail::Stuck => {}
        }
        stretches
    }
}
