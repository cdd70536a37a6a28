//! Comparisons of integers as atoms of difference logic, where they are that simple.

use std::collections::BTreeMap;

use batsat::Lit;
use rustc_hash::FxHashMap;

use super::differences::{Unknown, ZERO};
use super::{Content, NeedsSmt, SatCore};
use crate::logic::{Linear, Op, Rational, Relation, Sort, Term};

/// With more comparisons than this, Z3's propagation of bounds is worth its start.
const MAX_COMPARISONS: usize = 3000;
/// Each pair of cells that may be the same takes two atoms, so the integers are limited too.
const MAX_UNKNOWNS: usize = 300;
/// Z3 also takes over a query that takes more decisions than this.
const MAX_DECISIONS: u32 = 50_000;

#[derive(Default)]
pub(super) struct Integers {
    unknowns: FxHashMap<Term, Unknown>,
    /// For `(a, b)` with `a > b`, the literal for each bound on `a - b`.
    bounds: FxHashMap<(Unknown, Unknown), BTreeMap<i64, Lit>>,
    comparisons: usize,
}

impl Integers {
    /// The decisions after which a query goes to Z3. `None` if it has no integers.
    pub fn patience(&self) -> Option<u32> {
        (!self.bounds.is_empty()).then_some(MAX_DECISIONS)
    }
}

impl SatCore {
    /// The literal that compares `sum` with zero, split on each `if` in it.
    pub(super) fn compare_integers(&mut self, sum: &Term, relation: Relation) -> Result<Lit, NeedsSmt> {
        let mut linear = Linear::of(sum);
        self.integers.comparisons += 1;
        let is_simple = linear.terms.len() <= 2 && linear.terms.iter().all(|(term, _)| term.sort() == Sort::Int);
        if !is_simple || self.integers.comparisons > MAX_COMPARISONS {
            return Err(NeedsSmt);
        }
        let Some(position) = linear.terms.iter().position(|(term, _)| *term.op() == Op::Ite) else {
            return self.compare_difference(&linear, relation);
        };
        let (choice, factor) = linear.terms.remove(position);
        let in_branch = |branch: &Term| linear.clone().plus_scaled(&Linear::of(branch), &factor).compare(relation);
        let condition = self.literal(&choice.args()[0])?;
        let then = self.literal(&in_branch(&choice.args()[1]))?;
        let otherwise = self.literal(&in_branch(&choice.args()[2]))?;
        Ok(self.clauses.ite(condition, then, otherwise))
    }

    fn compare_difference(&mut self, linear: &Linear, relation: Relation) -> Result<Lit, NeedsSmt> {
        let is_one = |factor: &Rational| *factor == Rational::ONE;
        let (a, b) = match linear.terms.as_slice() {
            [(a, factor)] if is_one(factor) => (self.unknown(a)?, ZERO),
            [(a, factor), (b, other)] if is_one(factor) && is_one(&-other) => (self.unknown(a)?, self.unknown(b)?),
            _ => return Err(NeedsSmt),
        };
        let constant = linear.constant.to_i64().and_then(|constant| i32::try_from(constant).ok()).ok_or(NeedsSmt)?;
        let bound = -i64::from(constant);
        match relation {
            Relation::Le => Ok(self.at_most(a, b, bound)),
            Relation::Eq => {
                let both = [self.at_most(a, b, bound), self.at_most(b, a, -bound)];
                Ok(self.clauses.and(&both))
            }
            Relation::Lt | Relation::Ne => Err(NeedsSmt),
        }
    }

    fn unknown(&mut self, term: &Term) -> Result<Unknown, NeedsSmt> {
        if let Some(known) = self.integers.unknowns.get(term) {
            return Ok(*known);
        }
        let Op::Read(symbol) = term.op() else { return Err(NeedsSmt) };
        if self.integers.unknowns.len() == MAX_UNKNOWNS {
            return Err(NeedsSmt);
        }
        let unknown = self.clauses.differences.unknown();
        self.integers.unknowns.insert(term.clone(), unknown);
        self.add_cell(*symbol, term.args(), Content::Integer(unknown))?;
        Ok(unknown)
    }

    /// The literal for `a - b <= bound`, where `a` and `b` differ.
    pub(super) fn at_most(&mut self, a: Unknown, b: Unknown, bound: i64) -> Lit {
        if a < b {
            return !self.at_most(b, a, -bound - 1);
        }
        let known = self.integers.bounds.entry((a, b)).or_default();
        if let Some(literal) = known.get(&bound) {
            return *literal;
        }
        let literal = self.clauses.variable();
        self.clauses.differences.define(literal, a, b, bound);
        // The theory would find these out too, but only by conflicts.
        if let Some((_, &tighter)) = known.range(..bound).next_back() {
            self.clauses.add([!tighter, literal]);
        }
        if let Some((_, &looser)) = known.range(bound..).next() {
            self.clauses.add([!literal, looser]);
        }
        known.insert(bound, literal);
        literal
    }
}
