//! Random flows against Runge-Kutta integration in floating point, which shares no code with throng.
//!
//! A system has two reals and two locations, and changes its location once, at time 1. A disturbance `w` from 0 to 1 is
//! absent, or an open parameter, or what a coupled flow leaves free.

use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;
use throng::{Budget, CheckOptions, Network, SearchOptions};

const HORIZON: f64 = 2.0;
const STEP: f64 = 1.0 / 256.0;
/// Far above the error of the integration, and of the digits that a run shows.
const TOLERANCE: f64 = 2e-3;

type Point = [f64; 2];
/// The coefficients of x, y and 1.
type Row = [f64; 3];

#[derive(Clone, Copy, PartialEq)]
enum Disturbance {
    Absent,
    Parameter,
    Coupled,
}

struct System {
    start: Point,
    /// For each location, the rates of x and y.
    modes: [[Row; 2]; 2],
    disturbance: Disturbance,
}

/// That a polynomial in x and y is at most `bound`.
struct Claim {
    /// Of x, y, x^2, x y and y^2.
    coefficients: [f64; 5],
    bound: f64,
}

impl Claim {
    fn excess(&self, [x, y]: Point) -> f64 {
        let terms = [x, y, x * x, x * y, y * y].into_iter().zip(self.coefficients);
        terms.map(|(monomial, coefficient)| monomial * coefficient).sum::<f64>() - self.bound
    }

    fn text(&self) -> String {
        let terms = self.coefficients.iter().zip(["x", "y", "x^2", "x * y", "y^2"]);
        format!(
            "{} <= {}",
            terms.map(|(coefficient, monomial)| format!("{coefficient} * {monomial}")).join(" + "),
            self.bound
        )
    }
}

fn small(random: &mut Rng) -> f64 {
    *random.choice(&[0.0, 0.0, 0.0, 1.0, -1.0, 0.5, -0.5]).unwrap()
}

impl System {
    fn random(random: &mut Rng) -> Self {
        let disturbance = *random.choice(&[Disturbance::Absent, Disturbance::Parameter, Disturbance::Coupled]).unwrap();
        let feedback = if disturbance != Disturbance::Absent && random.bool() { 0.0 } else { 1.0 };
        let mut row = || [feedback * small(random), feedback * small(random), small(random)];
        let modes = [[row(), row()], [row(), row()]];
        Self { start: [small(random), small(random)], modes, disturbance }
    }

    fn text(&self, claims: &[Claim]) -> String {
        let flows = |mode: &[Row; 2]| {
            let [f, g] = mode.map(|[a, b, c]| format!("({a} * x + {b} * y + {c})"));
            match self.disturbance {
                Disturbance::Absent => format!("flow x' = {f} flow y' = {g}"),
                Disturbance::Parameter => format!("flow x' = {f} + w flow y' = {g} + w"),
                Disturbance::Coupled => format!("flow x' - y' = {f} - {g} flow y' in [{g}, {g} + 1]"),
            }
        };
        let ([x, y], [first, second]) = (self.start, self.modes.each_ref().map(flows));
        let claims = claims.iter().enumerate().map(|(k, claim)| format!("property p{k}: {}\n", claim.text())).join("");
        format!(
            "param w: real assume 0 <= w <= 1 global x: real = {x} global y: real = {y} global t: clock = 0
            automaton a {{
                initial location first {{ {first} invariant t <= 1 }}
                location second {{ {second} invariant t <= {HORIZON} }}
                transition first -> second {{ when t = 1 }}
            }}\n{claims}"
        )
    }

    /// The points of a delay, by the classical method of Runge and Kutta.
    fn integrate(&self, mode: usize, w: f64, from: Point, duration: f64) -> Vec<Point> {
        let w = if self.disturbance == Disturbance::Absent { 0.0 } else { w };
        let rate = |[x, y]: Point| self.modes[mode].map(|[a, b, c]| a * x + b * y + c + w);
        let moved = |from: Point, rate: Point, time: f64| [0, 1].map(|k| from[k] + time * rate[k]);
        let steps = (duration / STEP).ceil().max(1.0);
        let h = duration / steps;
        let next = |&now: &Point| {
            let k1 = rate(now);
            let k2 = rate(moved(now, k1, h / 2.0));
            let k3 = rate(moved(now, k2, h / 2.0));
            let k4 = rate(moved(now, k3, h));
            Some(moved(now, [0, 1].map(|k| k1[k] + 2.0 * k2[k] + 2.0 * k3[k] + k4[k]), h / 6.0))
        };
        std::iter::successors(Some(from), next).take(steps as usize + 1).collect()
    }

    /// Points that it reaches with the least and with the greatest disturbance.
    fn reached(&self) -> Vec<Point> {
        let run = |w: f64| {
            let first = self.integrate(0, w, self.start, 1.0);
            [self.integrate(1, w, first[first.len() - 1], HORIZON - 1.0), first].concat()
        };
        [run(0.0), run(1.0)].concat()
    }

    /// Where `trace` ends. Each of its delays must be a solution for some disturbance that is allowed.
    fn follow(&self, trace: &Value) -> Result<Point, String> {
        let (mut now, mut mode) = (self.start, 0);
        for step in trace["steps"].as_array().unwrap() {
            let Some(duration) = number(&step["delay"]) else {
                mode = 1;
                continue;
            };
            let shown = [0, 1].map(|k| number(&step["changes"][["x", "y"][k]]).unwrap_or(now[k]));
            let end = |w: f64| *self.integrate(mode, w, now, duration).last().unwrap();
            let (least, greatest) = (end(0.0), end(1.0));
            // The end is affine in the disturbance.
            let k = usize::from((greatest[1] - least[1]).abs() > (greatest[0] - least[0]).abs());
            let w = match self.disturbance {
                Disturbance::Coupled => ((shown[k] - least[k]) / (greatest[k] - least[k])).clamp(0.0, 1.0),
                _ => number(&trace["parameters"]["w"]).unwrap(),
            };
            now = end(if w.is_nan() { 0.0 } else { w });
            if (0..2).any(|k| (now[k] - shown[k]).abs() > TOLERANCE) {
                return Err(format!("the run has {shown:?} where integration gives {now:?}"));
            }
        }
        Ok(now)
    }
}

fn number(value: &Value) -> Option<f64> {
    let text = value.as_str()?.trim_start_matches('~');
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    Some(numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?)
}

/// Claims whose bound is the value at the start, where a wrong rule for the boundary shows, or near the greatest.
fn claims(system: &System, random: &mut Rng) -> Vec<Claim> {
    let reached = system.reached();
    let claim = |k: usize| {
        let degree_two = if k == 3 { 1.0 } else { 0.0 };
        let coefficients = [1.0, 1.0, degree_two, degree_two, degree_two].map(|weight| weight * small(random));
        let value = |point: Point| Claim { coefficients, bound: 0.0 }.excess(point);
        let greatest = reached.iter().copied().map(value).fold(f64::MIN, f64::max);
        let bound = if k == 2 { (8.0 * greatest).round() / 8.0 } else { value(system.start) };
        Claim { coefficients, bound }
    };
    (0..4).map(claim).collect()
}

/// How many claims were proved, and how many violated.
fn compare(seed: u64) -> [usize; 2] {
    let random = &mut Rng::with_seed(seed);
    let system = System::random(random);
    let claims = claims(&system, random);
    let text = system.text(&claims);
    let network = Network::parse(&text).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
    let budget = |milliseconds| Budget::default().with_timeout(Duration::from_millis(milliseconds));
    let checked = throng::check(&network, &CheckOptions::default(), &budget(1000));
    let searched = throng::search(&network, &SearchOptions { depth: 1, max_n: None }, &budget(200));

    let mut counts = [0, 0];
    for outcome in [checked, searched] {
        let outcome = serde_json::to_value(outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}"))).unwrap();
        for (claim, result) in claims.iter().zip(outcome["properties"].as_array().unwrap()) {
            let context = format!("seed {seed}, {}:\n{text}", result["name"]);
            if result["verdict"] == "proved" && claim.coefficients != [0.0; 5] {
                let breach = system.reached().into_iter().find(|&point| claim.excess(point) > TOLERANCE);
                assert_eq!(breach, None, "a wrong proof: {context}");
                counts[0] += 1;
            } else if result["verdict"] == "violated" {
                let end = system.follow(&result["trace"]).unwrap_or_else(|why| panic!("{why}: {context}"));
                assert!(claim.excess(end) > -TOLERANCE, "a run that breaks nothing: {context}");
                counts[1] += 1;
            }
        }
    }
    counts
}

fn compare_all(seeds: std::ops::Range<u64>) {
    let [proved, violated] = seeds.map(compare).fold([0, 0], |sum, counts| [sum[0] + counts[0], sum[1] + counts[1]]);
    println!("{proved} proved, {violated} violated");
    assert!(proved > 0 && violated > 0, "the comparison judged too little");
}

#[test]
fn random_flows_agree_with_numerical_integration() {
    compare_all(0..24);
}

#[test]
#[ignore = "takes minutes"]
fn many_random_flows() {
    compare_all(24..1000);
}
