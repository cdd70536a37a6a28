//! Guesses lemmas that are linear in clocks, ids and N, such as `w[i] - y <= 5 * (turn - i) - 5` where `i < turn`.
//!
//! It is the template polyhedra of Sankaranarayanan, Sipma and Manna, "Scalable Analysis of Linear Systems Using
//! Mathematical Programming" (2005), computed by simulation, with bounds that depend on the place in the network:
//!
//! 1. `template` cuts what one or two processes see into *regions*, by locations, flags and the order of the ids. In a
//!    region, a distance on the ring is linear in the ids and N.
//! 2. `extremes` runs small instances, and finds how far each *direction*, such as `w[i] - y`, goes in each region for
//!    each value of the *features*: the ids, the global pointers, N and the parameters.
//! 3. `envelope` lays a plane over those values, as a function of the features.
//! 4. Each plane is then claimed for as many regions as it holds in.

mod envelope;
mod extremes;
mod template;

use std::rc::Rc;

use indexmap::IndexSet;
use itertools::Itertools;

use super::starts::{Start, Starts};
use super::views::Row;
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::{Instance, Walker};
use crate::kernel::System;
use crate::logic::cube::Cube;
use crate::logic::{Linear, Relation, Term};
use envelope::{Plane, Point, envelope};
use extremes::{Explorer, Reach, Table};
pub use template::ties_numbers_to_ids;
use template::{Shape, Template, marker_bounds, parameters};

/// The work for one set of guesses.
struct Round {
    shapes: &'static [Shape],
    /// How many sizes are run, from the least.
    sizes: usize,
    /// The states that are expanded, in all instances together.
    expansions: usize,
}

const ONE: Shape = Shape { width: 1, splits_numbers: false };
const TWO: Shape = Shape { width: 2, splits_numbers: false };
const ONE_SPLIT: Shape = Shape { width: 1, splits_numbers: true };
const TWO_SPLIT: Shape = Shape { width: 2, splits_numbers: true };

const PLAN: [Round; 3] = [
    Round { shapes: &[ONE], sizes: 3, expansions: 1500 },
    Round { shapes: &[ONE, TWO], sizes: 4, expansions: 4000 },
    Round { shapes: &[ONE, ONE_SPLIT, TWO, TWO_SPLIT], sizes: 4, expansions: 8000 },
];

/// Each round has more work, and richer lemmas, than the one before.
pub const ROUNDS: usize = PLAN.len();

/// Larger instances have too many pairs of processes.
const MAX_SIZE: usize = 12;
const MAX_GUESSES: usize = 400;

/// Cubes that no run of the small instances has entered. Those of one process come first.
pub fn guesses(system: &System, round: usize, budget: &Budget) -> Result<Vec<Cube>, GaveUp> {
    let Round { shapes, sizes, expansions } = PLAN[round];
    let model = system.model();
    let mut tables = shapes.iter().map(|&shape| Table::new(Template::new(model, shape))).collect_vec();
    let sizes = system.instances().filter(|&n| n > 1).take(sizes).filter(|&n| n <= MAX_SIZE).collect_vec();
    let total: usize = sizes.iter().map(|n| n * n).sum();
    for n in sizes {
        let instance = Rc::new(Instance::new(model, n));
        let walker = Walker::new(instance.clone(), round as u64);
        let starts = varied_starts(system, &walker, n, budget)?;
        Explorer::new(&instance, &walker, &mut tables).run(starts, expansions * n * n / total, budget)?;
    }
    let mut cubes = marker_bounds(model);
    for table in &tables {
        for cube in bounds_of(table, budget)? {
            if cubes.len() < MAX_GUESSES
                && !cube.literals.iter().any(Term::is_false)
                && !cubes.iter().any(|earlier| earlier.covers(&cube))
            {
                cubes.push(cube);
            }
        }
    }
    Ok(cubes)
}

/// Initial states with enough values of the parameters to tell a slope in each, and some variations of the rest.
fn varied_starts(system: &System, walker: &Walker, n: usize, budget: &Budget) -> Result<Vec<Start>, GaveUp> {
    const TRIES: usize = 3;
    const VARIATIONS: usize = 40;
    let parameters = parameters(system.model());
    let mut solver = Starts::new(&system.semantics, n, budget)?;
    let mut starts = Vec::new();
    for _ in 0..=parameters.len() {
        let Some(mut start) = solver.satisfying(&[])? else { break };
        let mut fixed = Vec::new();
        for parameter in &parameters {
            // An assumption may put one parameter far above another.
            for scale in (0..TRIES as u32).map(|k| 8usize.pow(k + 1)) {
                fixed.push(parameter.equals(&Term::int((1 + walker.below(scale)) as i64)));
                if let Some(found) = solver.satisfying(&fixed)? {
                    start = found;
                    break;
                }
                fixed.pop();
            }
        }
        starts.push(start);
    }
    if let Some(first) = starts.first().cloned().filter(|_| parameters.is_empty()) {
        for _ in 0..n * n {
            let state = walker.vary_start(first.state.clone(), &first.arbitrary, VARIATIONS);
            starts.push(Start { state, ..first.clone() });
        }
    }
    Ok(starts)
}

/// For each direction and each plane over it, the cubes of the states beyond the plane.
fn bounds_of(table: &Table, budget: &Budget) -> Result<Vec<Cube>, GaveUp> {
    let Template { atoms, features, directions, order, .. } = &table.template;
    let mut cubes = Vec::new();
    for (position, direction) in directions.iter().enumerate() {
        budget.check()?;
        let regions = table.reaches(position);
        let mut planes = IndexSet::new();
        for (row, reach) in &regions {
            if let Reach::Points(points) = reach
                && table.template.is_wanted(direction, *row)
            {
                planes.extend(envelope(points).into_iter().map(|plane| (plane, *row)));
            }
        }
        // A plane that fits many regions is claimed for all of them at once.
        let mut claims: Vec<(Plane, Row, Row)> = Vec::new();
        for (plane, row) in planes {
            if claims.iter().any(|(known, other, bits)| *known == plane && (other ^ row) & bits == 0) {
                continue;
            }
            let is_under = |points: &[Point]| points.iter().all(|point| point.value <= plane.at(&point.features));
            let beyond =
                regions.iter().filter(|(_, reach)| !matches!(reach, Reach::Points(points) if is_under(points)));
            let bits = atoms.separate(row, &beyond.map(|(other, _)| *other).collect_vec());
            let mut excess =
                direction.expression.clone().plus_scaled(&Linear::number(plane.offset.clone()), &(-1).into());
            for (feature, slope) in features.iter().zip(&plane.slopes) {
                excess = excess.plus_scaled(&Linear::of(feature), &-slope);
            }
            let exceeds = excess.negated().compare(Relation::Lt);
            cubes.push(Cube::new(atoms.literals(row, bits).into_iter().chain([exceeds, order.clone()])));
            claims.push((plane, row, bits));
        }
    }
    cubes.sort_by_key(|cube| (cube.width, cube.literals.len()));
    Ok(cubes)
}
