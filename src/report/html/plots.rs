//! The numbers of a run, as lines across the columns of its timeline.

use itertools::Itertools;
use minijinja::{Value, context};

use super::scene::{Cell, Scene};
use super::words::clipped;
use crate::front::outline::Shape;
use crate::interpreter::APPROXIMATELY;
use crate::interpreter::trace::Action;
use crate::logic::Rational;

const HEIGHT: f64 = 44.0;
const MOST_PLOTS: usize = 8;
/// A longer number on an axis is rounded.
const AXIS_LENGTH: usize = 9;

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

    fn on_axis(&self) -> String {
        let rounded = self.value.to_f64();
        let forms =
            [self.text.clone(), format!("{APPROXIMATELY}{rounded:.3}"), format!("{APPROXIMATELY}{rounded:.1e}")];
        let fitting = forms.into_iter().find(|form| form.chars().count() <= AXIS_LENGTH);
        fitting.filter(|_| rounded.is_finite()).unwrap_or_else(|| clipped(&self.text, AXIS_LENGTH))
    }
}

/// A plot for each numeric variable that changes, those in the blamed text first. `edges` are those of the columns.
pub fn plots(scene: &Scene, edges: &[f64]) -> Value {
    let ever_changes = |cell: &&Cell| (1..=scene.last()).any(|state| scene.changes(state, cell));
    let numbers = scene.cells.iter().filter(|cell| cell.shape == Shape::Number).collect_vec();
    let variables = numbers.chunk_by(|a, b| a.variable == b.variable);
    let mut changing = variables.filter(|cells| cells.iter().any(ever_changes)).collect_vec();
    changing.sort_by_key(|cells| !scene.is_quoted(cells[0]));
    context! {
        height => HEIGHT,
        drawn => changing.iter().take(MOST_PLOTS).map(|cells| plot(scene, edges, cells)).collect::<Value>(),
        left_out => changing.iter().skip(MOST_PLOTS).map(|cells| &cells[0].variable).collect_vec(),
    }
}

/// The cells of one variable, as lines on a common scale.
fn plot(scene: &Scene, edges: &[f64], cells: &[&Cell]) -> Value {
    let series = cells.iter().map(|cell| columns(scene, cell)).collect_vec();
    let extremes = series.iter().flatten().flatten().minmax_by(|a, b| a.value.cmp(&b.value));
    let (low, high) = extremes.into_option().expect("a plot has a cell and a state");
    let range = if low.value == high.value { Rational::ONE } else { &high.value - &low.value };
    let depth = |point: &Point| HEIGHT * (&(&high.value - &point.value) / &range).to_f64();
    let lines = cells.iter().zip(&series).map(|(cell, columns)| {
        context! { path => path(columns, edges, depth), name => cell.name, owner => cell.owner }
    });
    context! { name => cells[0].variable, low => low.on_axis(), high => high.on_axis(), lines => lines.collect::<Value>() }
}

/// For each state, the values of `cell` at evenly spaced places in its column, from edge to edge.
fn columns(scene: &Scene, cell: &Cell) -> Vec<Vec<Point>> {
    let mut columns = Vec::new();
    for state in 0..=scene.last() {
        let delay = scene.step_into(state).filter(|step| matches!(step.action, Action::Delay { .. }));
        let mut points = vec![Point::new(scene.value(state - usize::from(delay.is_some()), cell))];
        // A curve has waypoints. They are rounded, so those of a cell that stands still would bend its line.
        let waypoints = delay.and_then(|step| step.waypoints.get(&cell.name));
        for value in waypoints.filter(|values| !values.iter().all_equal()).into_iter().flatten() {
            points.push(Point::new(&format!("{APPROXIMATELY}{value:.4}")));
        }
        points.push(Point::new(scene.value(state, cell)));
        columns.push(points);
    }
    columns
}

/// An SVG path through all the points. It jumps where one column ends on another value than the next begins with.
fn path(columns: &[Vec<Point>], edges: &[f64], depth: impl Fn(&Point) -> f64) -> String {
    let mut corners = Vec::new();
    for (points, (left, right)) in columns.iter().zip(edges.iter().tuple_windows()) {
        let spacing = (right - left) / (points.len() - 1) as f64;
        for (position, point) in points.iter().enumerate() {
            corners.push(format!("{:.1} {:.1}", left + spacing * position as f64, depth(point)));
        }
    }
    format!("M{}", corners.iter().dedup().format("L"))
}
