//! Extra+LU, of Behrmann, Bouyer, Larsen and Pelánek: forgets what no comparison with the constants can tell.

use super::{AT_MOST_ZERO, NO_CONSTANT, UNBOUNDED, Zone, add, bound, constant_of};

/// Working space for [`Zone::extrapolate`].
#[derive(Default)]
pub struct Loosened {
    /// The rows and columns of the bounds that were dropped for being above their row's constant.
    entries: Vec<(usize, usize)>,
    /// Those of the clocks that are past every constant which bounds them from above.
    columns: Vec<usize>,
}

impl Zone {
    /// `lower` and `upper` have the greatest constant that bounds each clock from that side. Whatever they are, the zone
    /// only grows.
    pub fn extrapolate(&mut self, lower: &[i32], upper: &[i32], loosened: &mut Loosened) {
        let size = self.clocks.len();
        let is_past = |&column: &usize| self.least(column) > upper[self.clocks[column] as usize];
        loosened.columns.clear();
        loosened.columns.extend((1..size).filter(is_past));
        loosened.entries.clear();
        for row in 1..size {
            self.loosen_row(row, lower[self.clocks[row] as usize], loosened);
        }
        self.tighten_entries(&loosened.entries);
        for &column in &loosened.columns {
            self.refill_column(column, upper[self.clocks[column] as usize]);
        }
    }

    /// The constant that bounds the clock at `position` from below.
    #[inline]
    fn least(&self, position: usize) -> i32 {
        -constant_of(self.bounds[position])
    }

    /// Drops the bounds in `row` that no comparison with up to `constant` can tell, and those in the loosened columns.
    #[inline]
    fn loosen_row(&mut self, row: usize, constant: i32, loosened: &mut Loosened) {
        let size = self.clocks.len();
        let is_past_all = self.least(row) > constant;
        let own = &mut self.bounds[row * size..][..size];
        if is_past_all {
            own.fill(UNBOUNDED);
        } else {
            for &column in &loosened.columns {
                own[column] = UNBOUNDED;
            }
            let greatest = bound(constant, true);
            for (column, entry) in own.iter_mut().enumerate() {
                if *entry > greatest && *entry != UNBOUNDED {
                    *entry = UNBOUNDED;
                    loosened.entries.push((row, column));
                }
            }
        }
        own[row] = AT_MOST_ZERO;
    }

    /// Floyd and Warshall's algorithm, for the entries that were loosened. The others are still tight.
    #[inline]
    fn tighten_entries(&mut self, entries: &[(usize, usize)]) {
        if entries.is_empty() {
            return;
        }
        let size = self.clocks.len();
        for via in 0..size {
            for &(row, column) in entries {
                let around = add(self.at(row, via), self.at(via, column));
                let entry = &mut self.bounds[row * size + column];
                *entry = (*entry).min(around);
            }
        }
    }

    /// Leaves of the clock in `column` that it is above `constant`. No shortest path leads through such a column.
    #[inline]
    fn refill_column(&mut self, column: usize, constant: i32) {
        let size = self.clocks.len();
        let floor = if constant == NO_CONSTANT { AT_MOST_ZERO } else { bound(-constant, false) };
        for row in (0..size).filter(|&row| row != column) {
            self.bounds[row * size + column] = add(self.at(row, 0), floor);
        }
    }
}
