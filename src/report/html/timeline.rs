//! A run from left to right: a lane for each process, and under them a plot of each number.

use itertools::Itertools;
use minijinja::{Value, context};

use super::scene::{CHARACTER_WIDTH, Cell, Scene, clipped};
use crate::front::outline::Shape;
use crate::interpreter::trace::Action;
use crate::logic::Rational;

/// Room for the names of lanes and plots.
const LEFT: f64 = 104.0;
/// What the steps share, unless there are too many of them.
const WIDTH: f64 = 560.0;
const LEAST_COLUMN: f64 = 34.0;
/// Before the first state and after the last.
const OVERHANG: f64 = 26.0;
const PLOT_HEIGHT: f64 = 44.0;
const MOST_PLOTS: usize = 8;

struct Timeline<'a> {
    scene: &'a Scene<'a>,
    /// Where each state is. A transition takes no time, but needs room: it happens halfway between two.
    xs: Vec<f64>,
}

/// The time at each state.
pub fn times(scene: &Scene) -> Vec<Rational> {
    let later = scene.steps.iter().scan(Rational::ZERO, |time, step| {
        if let Action::Delay { delay } = &step.action {
            *time = &*time + delay;
        }
        Some(time.clone())
    });
    [Rational::ZERO].into_iter().chain(later).collect()
}

pub fn timeline(scene: &Scene) -> Value {
    let times = times(scene);
    let durations = times.iter().tuple_windows().map(|(from, to)| to - from).collect_vec();
    let longest = durations.iter().max().filter(|longest| !longest.is_zero()).unwrap_or(&Rational::ONE).clone();
    let weights = durations.iter().map(|duration| 1.0 + 1.5 * (duration / &longest).to_f64()).collect_vec();
    let unit = (WIDTH / weights.iter().sum::<f64>()).max(LEAST_COLUMN);
    let mut xs = vec![LEFT + OVERHANG];
    weights.iter().for_each(|weight| xs.push((xs[xs.len() - 1] + weight * unit).round()));
    let timeline = Timeline { scene, xs };
    let processes =
        (1..=scene.n).map(|process| timeline.lane(&format!("process {process}"), process, scene.lead(process)));
    let singles = scene.singles().map(|(name, cell)| timeline.lane(&clipped(name, 11), 0, Some(cell)));
    let mut taken = 0;
    let columns = scene.steps.iter().enumerate().map(|(k, step)| {
        let is_delay = matches!(step.action, Action::Delay { .. });
        taken += usize::from(!is_delay);
        let (left, right) = (timeline.xs[k], timeline.xs[k + 1]);
        let label = if is_delay { format!("+{}", durations[k]) } else { taken.to_string() };
        let label = clipped(&label, ((right - left) / CHARACTER_WIDTH) as usize);
        context! { left, right, is_delay, label, tip => step.title() }
    });
    context! {
        left => LEFT,
        right => timeline.right(),
        xs => timeline.xs,
        plot_height => PLOT_HEIGHT,
        columns => columns.collect::<Value>(),
        lanes => processes.chain(singles).collect::<Value>(),
        plots => timeline.plots(),
    }
}

impl Timeline<'_> {
    fn right(&self) -> f64 {
        self.xs[self.xs.len() - 1].max(LEFT + WIDTH) + OVERHANG
    }

    /// Where the step into a state happens.
    fn entry(&self, state: usize) -> f64 {
        match state {
            0 => LEFT,
            _ if state == self.xs.len() => self.right(),
            _ => (self.xs[state - 1] + self.xs[state]) / 2.0,
        }
    }

    /// `process` is 0 for an automaton that exists once.
    fn lane(&self, title: &str, process: usize, cell: Option<&Cell>) -> Value {
        let Scene { states, steps, .. } = self.scene;
        let value = |state: usize| cell.map_or("", |cell| &states[state][&cell.name]);
        let starts = (0..states.len()).filter(|&k| k == 0 || value(k) != value(k - 1)).chain([states.len()]);
        let stays = starts.tuple_windows().map(|(from, to)| {
            let (left, right) = (self.entry(from), self.entry(to));
            let label = clipped(value(from), ((right - left - 6.0) / CHARACTER_WIDTH) as usize);
            context! { left, right, label, tip => value(from), colour => self.scene.colour(value(from)) }
        });
        let moves = (1..states.len()).filter(|&k| match &steps[k - 1].action {
            Action::Transition { movers, .. } => movers.contains(&process) || value(k) != value(k - 1),
            Action::Delay { .. } => false,
        });
        context! {
            title,
            process,
            stays => stays.collect::<Value>(),
            moves => moves.map(|k| self.entry(k)).collect::<Value>(),
        }
    }

    /// One for each number that changes.
    fn plots(&self) -> Value {
        let Scene { cells, steps, .. } = self.scene;
        let variables = cells.iter().filter(|cell| cell.shape == Shape::Number).chunk_by(|cell| &cell.variable);
        let changing = (variables.into_iter().map(|(_, cells)| cells.collect_vec()))
            .filter(|cells| cells.iter().any(|cell| steps.iter().any(|step| step.changes.contains_key(&cell.name))));
        changing.take(MOST_PLOTS).map(|cells| self.plot(&cells)).collect()
    }

    fn plot(&self, cells: &[&Cell]) -> Value {
        let number = |text: &String| Rational::parse_unbounded(text).unwrap_or(Rational::ZERO);
        let series = |cell: &&Cell| self.scene.states.iter().map(|state| number(&state[&cell.name])).collect_vec();
        let series = cells.iter().map(series).collect_vec();
        let (low, high) = series.iter().flatten().minmax().into_option().expect("a plot has a cell and a state");
        let range = if low == high { Rational::ONE } else { high - low };
        let y = |value: &Rational| PLOT_HEIGHT * (&(high - value) / &range).to_f64();
        let lines = cells.iter().zip(&series).map(|(cell, values)| {
            let legs = values.iter().enumerate().skip(1).map(|(k, value)| match self.scene.transition_into(k) {
                Some(_) => format!("H{}V{:.1}H{}", self.entry(k), y(value), self.xs[k]),
                None => format!("L{} {:.1}", self.xs[k], y(value)),
            });
            let path = format!("M{LEFT} {:.1}H{}{}H{}", y(&values[0]), self.xs[0], legs.format(""), self.right());
            context! { path, name => cell.name, process => cell.owner.unwrap_or(0) }
        });
        let [low, high] = [low, high].map(|end| clipped(&end.to_string(), 12));
        context! { name => clipped(&cells[0].variable, 11), low, high, lines => lines.collect::<Value>() }
    }
}
