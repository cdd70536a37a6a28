//! A cap on work that is the same on every machine.

use crate::base::budget::{Budget, GaveUp};

/// How many units pass between two looks at the clock.
const CLOCK_INTERVAL: usize = 4096;

/// Counts units of work, each about one machine word read or stored, so it bounds memory as well as time.
pub struct Meter<'a> {
    budget: &'a Budget,
    left: usize,
    until_clock: usize,
}

impl<'a> Meter<'a> {
    pub fn new(budget: &'a Budget, units: usize) -> Self {
        Self { budget, left: units, until_clock: 0 }
    }

    /// Fails with `TooLarge` once the units are used up, and when the budget ends.
    pub fn spend(&mut self, units: usize) -> Result<(), GaveUp> {
        self.left = self.left.checked_sub(units).ok_or(GaveUp::TooLarge)?;
        self.until_clock = self.until_clock.saturating_sub(units);
        if self.until_clock == 0 {
            self.budget.check()?;
            self.until_clock = CLOCK_INTERVAL;
        }
        Ok(())
    }
}
