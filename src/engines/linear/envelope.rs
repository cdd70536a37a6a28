//! Planes that lie on top of a set of points: facets of its upper convex hull.
//!
//! The facet above a point is the solution of a small linear program, which is solved exactly in its dual form.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::logic::Rational;

const MAX_FACETS: usize = 3;
/// A plane has to touch one point in this many. The rest may lie lower, as extremes that the search has missed.
const TOUCHED_SHARE: usize = 4;

#[derive(Clone)]
pub struct Point {
    pub features: Vec<Rational>,
    pub value: Rational,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plane {
    /// One for each feature.
    pub slopes: Vec<Rational>,
    pub offset: Rational,
}

impl Plane {
    pub fn at(&self, features: &[Rational]) -> Rational {
        let parts = self.slopes.iter().zip(features).map(|(slope, feature)| slope * feature);
        parts.fold(self.offset.clone(), |sum, part| &sum + &part)
    }
}

/// The facets that touch more points than it takes to define them, and so are unlikely to be accidents.
pub fn envelope(points: &[Point]) -> Vec<Plane> {
    let points = &highest(points);
    let touches = |plane: &Plane, point: &Point| plane.at(&point.features) == point.value;
    let top = points.iter().map(|point| &point.value).max().expect("a region has a point");
    let level = Plane { slopes: vec![Rational::ZERO; points[0].features.len()], offset: top.clone() };
    let at_top = points.iter().filter(|point| touches(&level, point)).count();
    if at_top == points.len() {
        return vec![level];
    }
    let mut planes = Vec::from_iter((at_top > 1 && TOUCHED_SHARE * at_top >= points.len()).then_some(level));
    let mut untouched = points.iter().collect_vec();
    for _ in 0..MAX_FACETS {
        let Facet { plane, rank } = facet_above(points, &untouched);
        let before = untouched.len();
        untouched.retain(|point| !touches(&plane, point));
        let touched = points.iter().filter(|point| touches(&plane, point)).count();
        if touched > rank && TOUCHED_SHARE * touched >= points.len() && !planes.contains(&plane) {
            planes.push(plane);
        }
        if untouched.len() <= 1 || untouched.len() == before {
            break;
        }
    }
    planes
}

/// Of the points with the same features, the highest.
fn highest(points: &[Point]) -> Vec<Point> {
    let mut highest: IndexMap<&[Rational], &Point> = IndexMap::new();
    for point in points {
        let known = highest.entry(&point.features).or_insert(point);
        if point.value > known.value {
            *known = point;
        }
    }
    highest.into_values().cloned().collect()
}

struct Facet {
    plane: Plane,
    /// How many points it takes to define a plane.
    rank: usize,
}

/// The plane that is lowest at the centre of `targets`, of those that no point is above.
///
/// In the dual, the centre is a mixture of the points, whose mean value is to be greatest.
fn facet_above(points: &[Point], targets: &[&Point]) -> Facet {
    let mut tableau = Tableau::new(points, targets);
    tableau.find_basis();
    tableau.maximise();
    tableau.facet()
}

/// A simplex tableau. It has a row for the sum of the weights and for each feature, and last the costs. It has a
/// column for each point, then one for each of those rows, and last the right-hand side.
struct Tableau {
    rows: Vec<Vec<Rational>>,
    points: usize,
    /// For each row, its basic point. `None` if the row depends on those before it.
    basis: Vec<Option<usize>>,
}

impl Tableau {
    fn new(points: &[Point], targets: &[&Point]) -> Self {
        let count = points[0].features.len() + 1;
        let coordinate =
            |point: &Point, row: usize| row.checked_sub(1).map_or(Rational::ONE, |k| point.features[k].clone());
        let mut rows = Vec::new();
        for row in 0..count {
            let sum = targets.iter().fold(Rational::ZERO, |sum, target| &sum + &coordinate(target, row));
            let unit = (0..count).map(|other| Rational::from(other == row));
            rows.push(points.iter().map(|point| coordinate(point, row)).chain(unit).chain([sum]).collect_vec());
        }
        let costs = points.iter().map(|point| -&point.value);
        rows.push(costs.chain(vec![Rational::ZERO; count + 1]).collect());
        Self { rows, points: points.len(), basis: vec![None; count] }
    }

    fn pivot(&mut self, row: usize, column: usize) {
        let scale = self.rows[row][column].clone();
        let scaled = self.rows[row].iter().map(|entry| entry / &scale).collect_vec();
        for other in &mut self.rows {
            let factor = other[column].clone();
            if !factor.is_zero() {
                for (entry, part) in other.iter_mut().zip(&scaled) {
                    *entry = &*entry - &(&factor * part);
                }
            }
        }
        self.rows[row] = scaled;
        self.basis[row] = Some(column);
    }

    fn right_side(&self, row: usize) -> &Rational {
        self.rows[row].last().expect("a row has a right-hand side")
    }

    /// Gaussian elimination, and then the dual simplex method with no costs until no weight is negative.
    fn find_basis(&mut self) {
        for row in 0..self.basis.len() {
            if let Some(column) = (0..self.points).find(|&column| !self.rows[row][column].is_zero()) {
                self.pivot(row, column);
            }
        }
        // Bland's rule, here and below, keeps it from cycling.
        let is_negative = |tableau: &Self, row: usize| tableau.right_side(row).sign().is_lt();
        while let Some(row) =
            (0..self.basis.len()).filter(|&row| is_negative(self, row)).min_by_key(|&row| self.basis[row])
        {
            let column = (0..self.points).find(|&column| self.rows[row][column].sign().is_lt());
            self.pivot(row, column.expect("the targets are a solution"));
        }
    }

    fn maximise(&mut self) {
        let costs = self.basis.len();
        while let Some(column) = (0..self.points).find(|&column| self.rows[costs][column].sign().is_lt()) {
            let limiting = (0..costs).filter(|&row| self.rows[row][column].sign().is_gt());
            let row = limiting.min_by_key(|&row| (self.right_side(row) / &self.rows[row][column], self.basis[row]));
            self.pivot(row.expect("the weights have a fixed sum"), column);
        }
    }

    fn facet(&self) -> Facet {
        let count = self.basis.len();
        let prices = &self.rows[count][self.points..self.points + count];
        let plane = Plane { offset: prices[0].clone(), slopes: prices[1..].to_vec() };
        Facet { plane, rank: self.basis.iter().flatten().count() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planes_over(value: impl Fn(i64, i64) -> i64) -> Vec<Vec<i64>> {
        // The third feature depends on the others.
        let point = |(a, b): (i64, i64)| Point {
            features: vec![Rational::from(a), Rational::from(b), (a + b).into()],
            value: value(a, b).into(),
        };
        let points = (1..=6).cartesian_product(1..=5).map(point).collect_vec();
        let whole = |plane: Plane| plane.slopes.iter().chain([&plane.offset]).map(|it| it.to_i64().unwrap()).collect();
        envelope(&points).into_iter().map(whole).sorted().collect()
    }

    #[test]
    fn a_plane_is_found_though_some_points_fall_short_of_it() {
        assert_eq!(planes_over(|a, b| 5 * a - 3 * b + 7 - i64::from((a + 2 * b) % 7 == 0)), [[5, -3, 0, 7]]);
    }

    #[test]
    fn a_roof_has_two_planes_and_a_dome_has_none() {
        assert_eq!(planes_over(|a, b| (2 * a + b).min(12 - a + b)), [[-1, 1, 0, 12], [2, 1, 0, 0]]);
        assert_eq!(planes_over(|a, b| -a * a - b * b), [[0; 4]; 0]);
    }
}
