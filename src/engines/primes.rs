//! Short forms of a property, without processes, that lists its bad states one by one.

use crate::base::budget::{Budget, GaveUp};
use crate::logic::Term;
use crate::logic::cube::Cube;
use crate::solver::{Population, Solver};

/// A formula of more weight than this costs more in each query than the rest of most models.
const LONG: usize = 1000;

pub fn is_long(claim: &Term) -> bool {
    claim.weight() > LONG
}

/// A formula that is equivalent to `claim`, and shorter if that is long and denies cubes.
pub fn shortened(claim: &Term, budget: &Budget) -> Result<Term, GaveUp> {
    if !is_long(claim) || claim.has_quantifier() {
        return Ok(claim.clone());
    }
    let cubes = claim.conjuncts().iter().map(|conjunct| Cube::stated_by(&conjunct.not(), 0)).collect();
    match cubes {
        Some(cubes) => Ok(Term::all(prime_cover(cubes, budget)?.iter().map(Cube::denial))),
        None => Ok(claim.clone()),
    }
}

/// Prime implicants of the union of `roots` that cover it. A tool that lists each bad combination of locations
/// writes thousands of cubes where a few say the same.
pub fn prime_cover(roots: Vec<Cube>, budget: &Budget) -> Result<Vec<Cube>, GaveUp> {
    if roots.len() < 2 || roots.iter().all(|root| root.literals.len() < 2) {
        return Ok(roots);
    }
    let mut outside = Solver::new(Population::Exactly(1), budget);
    for root in &roots {
        outside.assert(&root.denial());
    }
    let mut primes: Vec<Cube> = Vec::new();
    for root in roots {
        if primes.iter().any(|prime| prime.covers(&root)) {
            continue;
        }
        let mut literals = root.literals;
        for position in (0..literals.len()).rev() {
            let literal = literals.remove(position);
            if outside.check(&literals)?.is_sat() {
                literals.insert(position, literal);
            }
        }
        let prime = Cube::new(literals);
        primes.retain(|earlier| !prime.covers(earlier));
        primes.push(prime);
    }
    Ok(primes)
}
