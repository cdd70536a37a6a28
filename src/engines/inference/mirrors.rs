//! The images of literals under some symmetries of a network.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::engines::symmetry::{Symmetries, Symmetry};
use crate::logic::Term;

/// Symmetries under which a guess is tested as well.
const MIRRORS: usize = 32;

pub struct Mirrors<'i> {
    group: Rc<Symmetries<'i>>,
    elements: Vec<Symmetry>,
    /// The images of each literal so far.
    images: FxHashMap<Term, Vec<Term>>,
}

impl<'i> Mirrors<'i> {
    pub fn new(group: Rc<Symmetries<'i>>) -> Self {
        Self { elements: group.some_elements(MIRRORS), group, images: FxHashMap::default() }
    }

    pub fn images_of(&mut self, literal: &Term) -> &[Term] {
        let images = || self.elements.iter().map(|element| self.group.renamed(element, literal)).collect();
        self.images.entry(literal.clone()).or_insert_with(images)
    }
}
