//! Finds the steps or the invariants that apply in a state, without trying each.

use itertools::Itertools;

use super::circuit::Cell;

/// That a cell has a value: most often, that an automaton is in a location.
pub type Test = (Cell, i32);

/// A trie. Each item stands at the end of the path that its tests spell.
pub struct Index<T> {
    items: Vec<T>,
    switches: Vec<Switch<T>>,
}

struct Switch<T> {
    cell: Cell,
    values: Vec<i32>,
    /// One for each of the values.
    branches: Vec<Index<T>>,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { items: Vec::new(), switches: Vec::new() }
    }
}

impl<T> Index<T> {
    pub fn new(entries: Vec<(Vec<Test>, T)>) -> Self {
        let uses = entries.iter().flat_map(|(tests, _)| tests).map(|(cell, _)| *cell).counts();
        let mut root = Self::default();
        for (mut tests, item) in entries {
            // The cells that many items test come first, so that their paths are shared.
            tests.sort_by_key(|(cell, _)| (std::cmp::Reverse(uses[cell]), *cell));
            tests.into_iter().fold(&mut root, Self::branch).items.push(item);
        }
        root
    }

    fn branch(&mut self, (cell, value): Test) -> &mut Self {
        let position = self.switches.iter().position(|switch| switch.cell == cell).unwrap_or_else(|| {
            self.switches.push(Switch { cell, values: Vec::new(), branches: Vec::new() });
            self.switches.len() - 1
        });
        let Switch { values, branches, .. } = &mut self.switches[position];
        let position = values.iter().position(|&known| known == value).unwrap_or_else(|| {
            values.push(value);
            branches.push(Self::default());
            values.len() - 1
        });
        &mut branches[position]
    }

    /// Visits the items whose tests `cells` pass.
    #[inline]
    pub fn visit<'i>(&'i self, cells: &[i32], visit: &mut impl FnMut(&'i T)) {
        self.items.iter().for_each(&mut *visit);
        for switch in &self.switches {
            let value = cells[switch.cell as usize];
            if let Some(position) = switch.values.iter().position(|&known| known == value) {
                let branch = &switch.branches[position];
                if branch.switches.is_empty() {
                    branch.items.iter().for_each(&mut *visit);
                } else {
                    branch.visit(cells, visit);
                }
            }
        }
    }
}
