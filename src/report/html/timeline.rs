//! A run from left to right: a lane for each process, and under them a plot of each number.

use itertools::Itertools;
use minijinja::{Value, context};

use super::scene::{CHARACTER_WIDTH, Cell, Scene, clipped};
use crate::front::outline::Shape;
use crate::interpreter::APPROXIMATELY;
use crate::interpreter::trace::{Action, Ending, Tail};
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
/// The characters of a name that fit to the left of a lane or a plot.
const NAME_LENGTH: usize = 11;
/// The longest delay is wider than a transition by this many times a transition's width.
const DELAY_STRETCH: f64 = 1.5;

struct Timeline<'a> {
    scene: &'a Scene<'a>,
    /// Where each state is. A transition takes no time, but needs room: it happens halfway between two.
    xs: Vec<f64>,
}

/// A value in a plot.
struct Point {
    value: Rational,
    text: String,
}

impl Point {
    fn new(text: &str) -> Self {
        let value = Rational::parse_unbounded(text.trim_start_matches(APPROXIMATELY)).unwrap_or(Rational::ZERO);
        Self { value, text: text.to_owned() }
    }
}

/// The time at each state.
pub fn times(scene: &Scene) -> Vec<Rational> {
    let mut now = Rational::ZERO;
    let mut times = vec![now.clone()];
    for step in scene.steps {
        if let Action::Delay { delay } = &step.action {
            now = &now + delay;
        }
        times.push(now.clone());
    }
    times
}

/// All that the template needs to draw the timeline of `scene`.
pub fn timeline(scene: &Scene, ending: Option<Ending>) -> Value {
    let durations = times(scene).iter().tuple_windows().map(|(from, to)| to - from).collect_vec();
    let timeline = Timeline { scene, xs: positions(&durations) };
    let mut lanes = Vec::new();
    for process in 1..=scene.n {
        let (kind, number) = scene.kind_and_number(process);
        let title = format!("{} {number}", clipped(kind.unwrap_or("process"), NAME_LENGTH - 2));
        lanes.push(timeline.lane(&title, process, scene.lead(process)));
    }
    for (name, location) in scene.singles() {
        lanes.push(timeline.lane(&clipped(name, NAME_LENGTH), 0, Some(location)));
    }
    context! {
        left => LEFT,
        right => timeline.right(),
        xs => timeline.xs,
        plot_height => PLOT_HEIGHT,
        columns => timeline.columns(),
        lanes,
        plots => timeline.plots(),
        stretches => ending.map(|ending| timeline.stretches(ending)).unwrap_or_default(),
    }
}

/// Where each state stands, given how long each step takes.
fn positions(durations: &[Rational]) -> Vec<f64> {
    let longest = durations.iter().max().filter(|longest| !longest.is_zero()).unwrap_or(&Rational::ONE).clone();
    let weights = durations.iter().map(|duration| 1.0 + DELAY_STRETCH * (duration / &longest).to_f64()).collect_vec();
    let unit = (WIDTH / weights.iter().sum::<f64>()).max(LEAST_COLUMN);
    let mut x = LEFT + OVERHANG;
    let mut xs = vec![x];
    for weight in weights {
        x = (x + weight * unit).round();
        xs.push(x);
    }
    xs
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

    /// A column for each step, headed by its number or its duration.
    fn columns(&self) -> Vec<Value> {
        let mut columns = Vec::new();
        let mut taken = 0;
        for (step, (left, right)) in self.scene.steps.iter().zip(self.xs.iter().tuple_windows()) {
            let label = match &step.action {
                Action::Delay { delay } => format!("+{delay}"),
                Action::Transition { .. } => {
                    taken += 1;
                    taken.to_string()
                }
            };
            let label = clipped(&label, ((right - left) / CHARACTER_WIDTH) as usize);
            let is_delay = matches!(step.action, Action::Delay { .. });
            columns.push(context! { left, right, is_delay, label, tip => step.title() });
        }
        columns
    }

    /// The wait for a response, and the part of it that goes on for ever. Both last to the end.
    fn stretches(&self, Ending { since, tail }: Ending) -> Vec<Value> {
        let last = self.xs.len() - 1;
        let stretch = |kind: &str, from: usize, label: &str| {
            context! { kind, label, left => self.xs[from.min(last)], right => self.xs[last] }
        };
        let endless = match tail {
            Tail::Loop { from } => Some(stretch("loop", from, "for ever")),
            Tail::Waits => Some(stretch("endless", last.saturating_sub(1), "for ever")),
            Tail::Overdue | Tail::Stuck => None,
        };
        [stretch("wait", since, "no response")].into_iter().chain(endless).collect()
    }

    /// A bar for each stretch in which `cell` keeps its value, and a tick for each step that the process takes part in.
    /// `process` is 0 for an automaton that exists once.
    fn lane(&self, title: &str, process: usize, cell: Option<&Cell>) -> Value {
        let count = self.scene.states.len();
        let value = |state: usize| cell.map_or("", |cell| self.scene.value(state, cell));
        let changes = |state: usize| value(state) != value(state - 1);

        let mut stays = Vec::new();
        let mut from = 0;
        for to in (1..=count).filter(|&state| state == count || changes(state)) {
            let left = self.entry(from);
            let right = self.entry(to);
            let label = clipped(value(from), ((right - left - 6.0) / CHARACTER_WIDTH) as usize);
            stays.push(context! { left, right, label, tip => value(from), colour => self.scene.colour(value(from)) });
            from = to;
        }
        let moves_into = |&state: &usize| {
            let step = &self.scene.steps[state - 1];
            let is_transition = matches!(step.action, Action::Transition { .. });
            is_transition && (step.mover_ids(self.scene.sizes).contains(&process) || changes(state))
        };
        let moves = (1..count).filter(moves_into).map(|state| self.entry(state)).collect_vec();
        context! { title, process, stays, moves }
    }

    /// A plot for each numeric variable that changes.
    fn plots(&self) -> Value {
        let changes = |cell: &&Cell| self.scene.steps.iter().any(|step| step.changes.contains_key(&cell.name));
        let numbers = self.scene.cells.iter().filter(|cell| cell.shape == Shape::Number).collect_vec();
        let variables = numbers.chunk_by(|a, b| a.variable == b.variable);
        let changing = variables.filter(|cells| cells.iter().any(changes));
        changing.take(MOST_PLOTS).map(|cells| self.plot(cells)).collect()
    }

    /// The cells of one variable, as lines on a common scale.
    fn plot(&self, cells: &[&Cell]) -> Value {
        const AXIS_LENGTH: usize = 12;
        let series = cells.iter().map(|cell| self.points(cell)).collect_vec();
        let extremes = series.iter().flatten().flatten().minmax_by_key(|point| point.value.clone()).into_option();
        let (low, high) = extremes.expect("a plot has a cell and a state");
        let range = if low.value == high.value { Rational::ONE } else { &high.value - &low.value };
        let height = |point: &Point| PLOT_HEIGHT * (&(&high.value - &point.value) / &range).to_f64();
        let mut lines = Vec::new();
        for (cell, points) in cells.iter().zip(&series) {
            let ys = points.iter().map(|of_step| of_step.iter().map(height).collect()).collect_vec();
            lines.push(context! { path => self.path(&ys), name => cell.name, process => cell.owner.unwrap_or(0) });
        }
        context! {
            name => clipped(&cells[0].variable, NAME_LENGTH),
            low => clipped(&low.text, AXIS_LENGTH),
            high => clipped(&high.text, AXIS_LENGTH),
            lines,
        }
    }

    /// For each state, the points that lead to it: those inside a curved delay, and last its own.
    fn points(&self, cell: &Cell) -> Vec<Vec<Point>> {
        let mut points = self.scene.states.iter().map(|state| vec![Point::new(&state[&cell.name])]).collect_vec();
        for (step, points) in self.scene.steps.iter().zip(&mut points[1..]) {
            let inside = step.waypoints.get(&cell.name).filter(|values| !values.iter().all_equal());
            points.splice(
                ..0,
                inside.into_iter().flatten().map(|value| Point::new(&format!("{APPROXIMATELY}{value:.4}"))),
            );
        }
        points
    }

    /// An SVG path through the heights of `points`: it jumps at a transition, and slopes or bends during a delay.
    fn path(&self, ys: &[Vec<f64>]) -> String {
        let mut path = format!("M{LEFT} {:.1}H{}", ys[0][0], self.xs[0]);
        for (state, (x, ys)) in self.xs.iter().zip(ys).enumerate().skip(1) {
            let spacing = (x - self.xs[state - 1]) / ys.len() as f64;
            let line = |(k, y): (usize, &f64)| format!("L{} {y:.1}", x - spacing * (ys.len() - 1 - k) as f64);
            path += &match self.scene.transition_into(state) {
                Some(_) => format!("H{}V{:.1}H{x}", self.entry(state), ys[0]),
                None => ys.iter().enumerate().map(line).join(""),
            };
        }
        format!("{path}H{}", self.right())
    }
}
