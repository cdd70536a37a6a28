//! The denial of a cube.

use std::rc::Rc;

use itertools::Itertools;

use crate::logic::Term;
use crate::logic::cube::Cube;

/// A cube with the formula that denies it.
#[derive(Clone, Debug)]
pub struct Lemma {
    pub cube: Rc<Cube>,
    pub denial: Term,
}

impl From<Cube> for Lemma {
    fn from(cube: Cube) -> Self {
        Self { denial: cube.denial(), cube: Rc::new(cube) }
    }
}

impl Lemma {
    /// Denies the cube of the query's own slots only, where denying it of all would cost more than it helps.
    pub fn tentative(cube: &Cube) -> Self {
        const MAX_DENIED_OF_ALL: usize = 2;
        const MAX_PLACEMENTS: usize = 24;
        if cube.width <= MAX_DENIED_OF_ALL {
            return cube.clone().into();
        }
        let placements = (0..cube.width).map(Term::slot).permutations(cube.width).take(MAX_PLACEMENTS);
        let denials =
            placements.map(|slots| Term::any(cube.literals.iter().map(|literal| literal.fill_slots(&slots).not())));
        Self { denial: Term::all(denials), cube: Rc::new(cube.clone()) }
    }
}
