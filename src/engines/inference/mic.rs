//! Inductive generalisation: makes a blocked cube as large as it can be while it stays blocked.
//!
//! It is the MIC of Bradley, "SAT-Based Model Checking without Unrolling" (2011), with further moves for processes,
//! numbers and enums.

use itertools::Itertools;

use super::context::Context;
use super::lemma::Lemma;
use crate::base::budget::GaveUp;
use crate::logic::cube::{Cube, as_exclusions, is_numeric, slots_of};
use crate::logic::{Sort, Term, eliminate_by_pairs};

/// Enums with more members than this are not widened member by member.
const MAX_WIDENED: usize = 16;

/// The generalisation of one cube.
pub struct Mic<'a, 'w, 's> {
    pub context: &'a mut Context<'w, 's>,
    /// The lemmas of the frame before.
    pub frame: &'a [Lemma],
    /// That frame is the initial states.
    pub from_start: bool,
    /// The largest cube so far that is blocked relative to the frame.
    pub cube: Cube,
}

impl Mic<'_, '_, '_> {
    /// Moves to `candidate` if no state is known to be in it and no step leads into it from outside.
    fn attempt(&mut self, candidate: Cube) -> Result<bool, GaveUp> {
        if candidate == self.cube || self.context.source_in(&candidate)?.is_some() {
            return Ok(false);
        }
        let own = Lemma::tentative(&candidate);
        let assumed = self.frame.iter().chain(self.context.invariants.iter()).chain([&own]).collect_vec();
        let Some(blocked) = self.context.abstraction.block(&candidate, &assumed, self.from_start)? else {
            return Ok(false);
        };
        self.cube = candidate;
        self.shrink_to(&blocked.literals)?;
        Ok(true)
    }

    /// A core from a wider query proves nothing of a narrower cube, so that is asked again.
    fn shrink_to(&mut self, core: &[usize]) -> Result<(), GaveUp> {
        let smaller = self.cube.select(core.iter().copied());
        if smaller.width < self.cube.width {
            self.attempt(smaller)?;
        } else if smaller != self.cube && self.context.source_in(&smaller)?.is_none() {
            self.cube = smaller;
        }
        Ok(())
    }

    /// `core` holds the literals that the query which blocked the cube needed.
    pub fn run(mut self, core: &[usize]) -> Result<Cube, GaveUp> {
        let is_discrete =
            self.context.aids.control_flow && self.attempt(self.cube.retain(|literal| !is_numeric(literal)))?;
        if !is_discrete {
            self.shrink_to(core)?;
        }
        for slot in (0..self.cube.width).rev() {
            self.attempt(self.cube.retain(|literal| slots_of(literal) & (1 << slot) == 0))?;
        }
        self.drop_literals()?;
        self.eliminate_numbers()?;
        self.widen_enums()?;
        Ok(self.cube)
    }

    /// Tries to do without each literal, the discrete ones first.
    fn drop_literals(&mut self) -> Result<(), GaveUp> {
        let mut needed: Vec<Term> = Vec::new();
        loop {
            let untried = self.cube.literals.iter().filter(|literal| !needed.contains(literal));
            let Some(literal) = untried.min_by_key(|literal| is_numeric(literal)).cloned() else { return Ok(()) };
            if !self.attempt(self.cube.retain(|other| *other != literal))? {
                needed.push(literal);
            }
        }
    }

    /// Two bounds on a number may matter only for what they say of each other.
    fn eliminate_numbers(&mut self) -> Result<(), GaveUp> {
        let is_number = |part: &Term| part.as_symbol().is_some() && matches!(part.sort(), Sort::Int | Sort::Real);
        for number in Term::all(self.cube.literals.iter().cloned()).collect(is_number) {
            let without = Cube::new(eliminate_by_pairs(&self.cube.literals, &number));
            let is_new = without.literals.iter().any(|literal| !self.cube.literals.contains(literal));
            if is_new && without.literals.len() <= self.cube.literals.len() && self.attempt(without)? {
                self.drop_literals()?;
            }
        }
        Ok(())
    }

    /// Turns `cell = member` into a set of members, and adds to that set one member at a time.
    fn widen_enums(&mut self) -> Result<(), GaveUp> {
        for literal in self.cube.literals.clone() {
            let Some(mut excluded) = as_exclusions(&literal) else { continue };
            if excluded.len() >= MAX_WIDENED || !self.cube.literals.contains(&literal) {
                continue;
            }
            let width = self.cube.width;
            for member in excluded.clone() {
                let rest = self.cube.literals.iter().filter(|other| **other != literal && !excluded.contains(other));
                let wider = Cube::new(rest.chain(excluded.iter().filter(|other| **other != member)).cloned());
                if self.cube.width == width && self.attempt(wider)? {
                    excluded.retain(|other| self.cube.literals.contains(other));
                }
            }
        }
        Ok(())
    }
}
