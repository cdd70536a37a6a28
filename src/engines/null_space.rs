//! The solutions of homogeneous linear equations, by Gaussian elimination.

use itertools::Itertools;

use crate::logic::{Linear, Rational, Term};

/// A basis in reduced row echelon form: each vector leads with a 1, in a coordinate that is 0 in all the others.
pub struct NullSpace(Vec<Vec<Rational>>);

impl NullSpace {
    /// All vectors of this dimension.
    pub fn whole(dimension: usize) -> Self {
        let unit = |k: usize| (0..dimension).map(|other| Rational::from(other == k)).collect();
        Self((0..dimension).map(unit).collect())
    }

    /// Keeps the vectors whose product with `equation` is zero.
    pub fn restrict(&mut self, equation: &[Rational]) {
        let used = equation.iter().positions(|coefficient| !coefficient.is_zero()).collect_vec();
        let residue = |vector: &[Rational]| {
            let shared = used.iter().filter(|&&k| !vector[k].is_zero());
            shared.fold(Rational::ZERO, |sum, &k| &sum + &(&vector[k] * &equation[k]))
        };
        let Some(last_broken) = self.0.iter().rposition(|vector| !residue(vector).is_zero()) else { return };
        let pivot = self.0.remove(last_broken);
        let pivot_residue = residue(&pivot);
        for vector in &mut self.0[..last_broken] {
            let factor = &residue(vector) / &pivot_residue;
            if !factor.is_zero() {
                *vector = vector.iter().zip(&pivot).map(|(own, other)| own - &(other * &factor)).collect();
            }
        }
    }

    /// Each vector of the basis: its leading coordinate, and the sum of `terms` that it gives the coefficients of.
    pub fn combinations(&self, terms: &[Term]) -> impl DoubleEndedIterator<Item = (usize, Linear)> {
        self.0.iter().map(|vector| {
            let leading = vector.iter().position(|entry| !entry.is_zero()).expect("a basis has no zero vector");
            let add = |sum: Linear, (term, coefficient)| sum.plus_scaled(&Linear::of(term), coefficient);
            (leading, terms.iter().zip(vector).fold(Linear::number(Rational::ZERO), add))
        })
    }
}
