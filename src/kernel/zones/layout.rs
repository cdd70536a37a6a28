//! Where each cell of an instance is kept: in the discrete state, in the zone, or nowhere as it never changes.

use std::ops::RangeInclusive;

use super::circuit::Cell;
use super::dbm::Clock;
use crate::logic::{Rational, Sort};
use crate::model::{Floor, Model, Role, Variable, VariableId};

/// A process, from 1 to N.
pub type Process = i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Fixed(i64),
    Cell(Cell),
    Clock(Clock),
}

/// One cell of a variable.
#[derive(Clone, Debug)]
pub struct Site {
    pub variable: VariableId,
    pub subscripts: Vec<Process>,
    pub place: Place,
}

#[derive(Clone)]
pub struct Layout<'m> {
    pub model: &'m Model,
    pub n: usize,
    /// Reals, and so times, are counted in units of one over this.
    pub scale: i64,
    /// In the order of the variables, and within one, of the subscripts. Inputs have none.
    pub sites: Vec<Site>,
    /// Where each variable's sites start.
    offsets: Vec<usize>,
    /// For each cell of the discrete state, its site.
    pub cells: Vec<usize>,
    /// For each clock from 1, its site.
    pub clocks: Vec<usize>,
}

impl<'m> Layout<'m> {
    /// `fixed` gives the value of a site that never changes, by its position.
    pub fn new(model: &'m Model, n: usize, scale: i64, fixed: impl Fn(usize) -> Option<i64>) -> Self {
        let mut layout =
            Self { model, n, scale, sites: Vec::new(), offsets: Vec::new(), cells: Vec::new(), clocks: Vec::new() };
        for variable in &model.variables {
            layout.offsets.push(layout.sites.len());
            for subscripts in tuples(n, variable.rank).filter(|_| variable.role != Role::Input) {
                let site = layout.sites.len();
                let place = if variable.continuous {
                    layout.clocks.push(site);
                    Place::Clock(layout.clocks.len() as Clock)
                } else if let Some(value) = fixed(site) {
                    Place::Fixed(value)
                } else {
                    layout.cells.push(site);
                    Place::Cell(layout.cells.len() as Cell - 1)
                };
                layout.sites.push(Site { variable: variable.id, subscripts, place });
            }
        }
        layout
    }

    /// The position among the sites. `None` for an input, and if a subscript is no process.
    pub fn site(&self, variable: VariableId, subscripts: &[Process]) -> Option<usize> {
        if self.model.variables[variable].role == Role::Input || !subscripts.iter().all(|&it| self.is_process(it)) {
            return None;
        }
        let inside = subscripts.iter().fold(0, |earlier, &process| earlier * self.n + process as usize - 1);
        Some(self.offsets[variable] + inside)
    }

    pub fn place(&self, variable: VariableId, subscripts: &[Process]) -> Option<Place> {
        Some(self.sites[self.site(variable, subscripts)?].place)
    }

    pub fn is_process(&self, id: i64) -> bool {
        (1..=self.n as i64).contains(&id)
    }

    pub fn site_of_cell(&self, cell: Cell) -> &Site {
        &self.sites[self.cells[cell as usize]]
    }

    pub fn site_of_clock(&self, clock: Clock) -> &Site {
        &self.sites[self.clocks[clock as usize - 1]]
    }

    pub fn variable_of(&self, site: &Site) -> &'m Variable {
        &self.model.variables[site.variable]
    }

    /// How many locations the automaton has whose location `cell` holds, if it holds one.
    pub fn locations_in(&self, cell: Cell) -> Option<usize> {
        let variable = self.variable_of(self.site_of_cell(cell));
        let is_location = self.model.automata.iter().any(|automaton| automaton.location == variable.id);
        is_location.then(|| self.range(variable).count())
    }

    /// What is stored for `variable` is its value times this.
    pub fn unit(&self, variable: &Variable) -> i64 {
        if variable.sort == Sort::Real { self.scale } else { 1 }
    }

    pub fn value(&self, variable: VariableId, stored: i64) -> Rational {
        &Rational::from(stored) / &self.unit(&self.model.variables[variable]).into()
    }

    /// The stored values that the type of `variable` allows.
    pub fn range(&self, variable: &Variable) -> RangeInclusive<i64> {
        match (variable.sort, variable.floor) {
            (Sort::Bool, _) => 0..=1,
            (Sort::Enum { size, .. }, _) => 0..=i64::from(size) - 1,
            (Sort::Index, _) => 0..=self.n as i64,
            (_, Some(Floor::NonNegative)) => 0..=i64::MAX,
            (_, Some(Floor::Positive)) => 1..=i64::MAX,
            (_, None) => i64::MIN..=i64::MAX,
        }
    }
}

/// Every way to name `length` of the `n` processes, with repeats.
pub fn tuples(n: usize, length: usize) -> impl Iterator<Item = Vec<Process>> {
    itertools::Itertools::multi_cartesian_product(itertools::repeat_n(1..=n as Process, length))
}
