//! The zone graph of one instance.

use super::alike::classes;
use super::bounds::{ClockBounds, Precision};
use super::dbm::{Clock, Zone};
use super::program::{Program, Question};
use super::symmetry::Symmetry;
use super::{Stop, Unfit};
use crate::base::budget::Budget;
use crate::model::Model;

const FIRST_HORIZON: i64 = 32;
const HORIZON_GROWTH: i64 = 8;
const LAST_HORIZON: i64 = 1 << 17;

/// How the graph is kept small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    pub precision: Precision,
    pub symmetry: bool,
    /// A clock that is measured is followed up to this.
    pub horizon: i64,
    /// The most steps of the instance, and the most ways to evaluate one guard in one state or at the start.
    pub breadth: usize,
}

impl Default for Reduction {
    fn default() -> Self {
        Self { precision: Precision::LowerUpper, breadth: 1 << 22, symmetry: true, horizon: FIRST_HORIZON }
    }
}

impl Reduction {
    /// The next to try where this one is too coarse. Only a measure gains from a further horizon.
    pub fn finer(self, measures: bool) -> Option<Self> {
        if measures && self.horizon < LAST_HORIZON {
            return Some(Self { horizon: self.horizon * HORIZON_GROWTH, ..self });
        }
        Some(Self { precision: self.precision.finer().filter(|_| !measures)?, ..self })
    }
}

pub struct Graph<'m> {
    pub program: Program<'m>,
    pub bounds: ClockBounds,
    pub symmetry: Symmetry,
    pub reduction: Reduction,
    /// It is looked at where one state has very many successors.
    pub budget: Budget,
}

/// A node of the graph: the cells, with any of the clock values in the zone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub cells: Vec<i32>,
    pub zone: Zone,
}

impl<'m> Graph<'m> {
    /// Renamings keep each question whose binders are not given, and the others if they keep those processes too.
    pub fn new(
        model: &'m Model,
        n: usize,
        questions: &[Question],
        reduction: Reduction,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let steps = model.transitions.iter().map(|transition| n.saturating_pow(transition.movers.len() as u32));
        if steps.fold(0, usize::saturating_add) > reduction.breadth {
            return Err(Unfit::LargeInstance.into());
        }
        let program = Program::new(model, n, questions, budget)?;
        let formulas = questions.iter().map(|question| &question.formula);
        let classes = if reduction.symmetry { classes(&program.layout, formulas) } else { Vec::new() };
        let symmetry = Symmetry::new(&program.layout, classes);
        let bounds = ClockBounds::new(&program, reduction.precision, Vec::new());
        Ok(Self { program, bounds, symmetry, reduction, budget: budget.clone() })
    }

    /// Allows for comparing `clock` with terms up to `value`. The states that were found before are of no use after.
    pub fn raise(&mut self, clock: Clock, value: i32) {
        let layout = &self.program.layout;
        let variable = layout.site_of_clock(clock).variable;
        let mut ceilings = std::mem::take(&mut self.bounds.ceilings);
        // Doubling keeps the number of fresh starts small.
        let ceiling = value.max(2 * ceilings[clock as usize]).min(self.program.greatest_constant);
        for (own, &site) in ceilings[1..].iter_mut().zip(&layout.clocks) {
            if layout.sites[site].variable == variable {
                *own = ceiling.max(*own);
            }
        }
        self.bounds = ClockBounds::new(&self.program, self.reduction.precision, ceilings);
    }

    /// A clock that the model does not have, with which a wait is timed.
    pub fn timer(&self) -> Clock {
        self.program.layout.clocks.len() as Clock + 1
    }
}
