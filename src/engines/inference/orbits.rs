//! Proves a goal about a symmetric network for one root of each orbit, and maps the lemmas to the others.

use std::rc::Rc;

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::engines::symmetry::{Symmetries, Symmetry};
use crate::logic::cube::Cube;

/// The roots of a goal, sorted into orbits. A proof for one root of each orbit gives proofs for the rest.
pub struct Orbits<'s> {
    symmetries: Rc<Symmetries<'s>>,
    roots: Vec<Cube>,
    pub representatives: Vec<Cube>,
    /// For each other root, one that maps a representative to it.
    transversal: Vec<Symmetry>,
}

impl<'s> Orbits<'s> {
    /// `None` if no symmetry maps one of `roots` to another.
    pub fn of(symmetries: Rc<Symmetries<'s>>, roots: &[Cube], budget: &Budget) -> Result<Option<Self>, GaveUp> {
        let mut representatives = Vec::new();
        let mut transversal = Vec::new();
        let mut rest = roots.iter().rev().cloned().collect_vec();
        while let Some(root) = rest.pop() {
            budget.check()?;
            for (image, symmetry) in symmetries.orbit_within(&root, &rest) {
                rest.retain(|other| *other != image);
                transversal.push(symmetry);
            }
            representatives.push(root);
        }
        let orbits = Self { symmetries, roots: roots.to_vec(), representatives, transversal };
        Ok((!orbits.transversal.is_empty()).then_some(orbits))
    }

    /// From the `lemmas` that exclude the representatives, those that exclude all the roots.
    ///
    /// The `mutexes` imply their own images, which are written differently. So they stand in for those, if fewer.
    pub fn spread(&self, lemmas: &[Cube], mutexes: &[Cube]) -> Vec<Cube> {
        let (used_mutexes, mut others): (Vec<_>, Vec<_>) = lemmas.iter().partition(|lemma| mutexes.contains(lemma));
        others.extend(&self.representatives);
        let mut all = self.with_images(&used_mutexes);
        if all.len() > mutexes.len() {
            all = mutexes.to_vec();
        }
        all.extend(self.with_images(&others));
        all.retain(|lemma| !self.roots.iter().any(|root| root.covers(lemma)));
        all
    }

    fn with_images(&self, cubes: &[&Cube]) -> Vec<Cube> {
        let images = self.transversal.iter().cartesian_product(cubes);
        let images = images.map(|(symmetry, cube)| self.symmetries.image(symmetry, cube));
        cubes.iter().copied().cloned().chain(images).unique().collect()
    }
}
