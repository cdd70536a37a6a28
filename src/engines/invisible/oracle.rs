//! The reachable states of one instance, which tell what parts of another state no run seems to reach.

use rustc_hash::FxHashMap;

use super::projection::Projection;
use crate::base::budget::{Budget, GaveUp};
use crate::engines::views::cells_in_view;
use crate::engines::zones::Reachable;
use crate::interpreter::{Instance, State};
use crate::logic::cube::Cube;
use crate::logic::{Rational, Sort};

/// Lemmas speak of at most this many processes.
const MAX_WIDTH: usize = 4;

pub struct Oracle<'m> {
    instance: Instance<'m>,
    /// At least one of each orbit.
    states: Vec<State>,
    /// By width. Made when they are first needed.
    views: FxHashMap<usize, Projection>,
}

impl<'m> Oracle<'m> {
    /// `reachable` is complete.
    pub fn new(instance: Instance<'m>, reachable: &Reachable) -> Self {
        let states = reachable.states().map(|(state, _)| state).collect();
        Self { instance, states, views: FxHashMap::default() }
    }

    pub fn n(&self) -> usize {
        self.instance.n
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// What `width` processes can look like.
    pub fn views(&mut self, width: usize, budget: &Budget) -> Result<&Projection, GaveUp> {
        if !self.views.contains_key(&width) {
            let cells = cells_in_view(self.instance.model, width);
            self.views.insert(width, Projection::new(&self.instance, &self.states, &cells, width, budget)?);
        }
        Ok(&self.views[&width])
    }

    /// What up to two processes can look like, and the pointers of three.
    pub fn narrow_views(&mut self, budget: &Budget) -> Result<Vec<Projection>, GaveUp> {
        let mut views = Vec::new();
        for width in 0..=2 {
            views.push(self.views(width, budget)?.clone());
        }
        let mut pointers = cells_in_view(self.instance.model, 3);
        pointers.retain(|cell| cell.sort() == Sort::Index);
        views.push(Projection::new(&self.instance, &self.states, &pointers, 3, budget)?);
        Ok(views)
    }

    /// A cube that holds in `state`, of an instance of any size, and in no reachable state. It is as narrow as can be.
    pub fn unreachable_part(
        &mut self,
        instance: &Instance,
        state: &[Rational],
        budget: &Budget,
    ) -> Result<Option<Cube>, GaveUp> {
        for width in 0..=MAX_WIDTH.min(self.n()) {
            if let Some(cube) = self.views(width, budget)?.unknown_part(instance, state) {
                return Ok(Some(cube));
            }
        }
        Ok(None)
    }
}
