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
//! 4. `claims` states each plane for as many regions as it holds in.

mod claims;
mod envelope;
mod extremes;
mod template;

use std::rc::Rc;

use itertools::Itertools;

use super::starts::{Start, Starts};
use crate::base::budget::{Budget, GaveUp};
use crate::interpreter::{Instance, Walker};
use crate::kernel::System;
use crate::logic::Term;
use crate::logic::cube::Cube;
use claims::claims;
use extremes::{Explorer, Table};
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
        for cube in claims(table, budget)? {
            if cubes.len() < MAX_GUESSES && !cubes.iter().any(|earlier| earlier.covers(&cube)) {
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
