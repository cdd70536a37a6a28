//! Which variables keep to their declared ranges for every N.
//!
//! Ranges are enforced only at the file's size. A translation may rest on one at other sizes too if no write leaves it,
//! given that the other such variables keep to theirs. `inference` finds the greatest set of which that is true.

use super::arrays::Array;
use super::size::Range;
use super::translator::Translator;
use super::value::Value;
use crate::front::import::tree;
use crate::front::syntax::expr::Expr;

impl Translator<'_> {
    /// Bounds on a sum that hold in every system of this reading.
    pub fn sure_range_of(&mut self, expr: &Expr) -> Option<Range> {
        let mut names = tree::parts(expr).filter_map(tree::referent);
        if names.any(|name| self.reading.unconfined.contains(name)) {
            return None;
        }
        self.range_of(expr)
    }

    /// Notes the cells of `array` as unconfined, unless `value` fits them at every size.
    pub fn note_unless_confined(&mut self, array: &Array, value: &Value) {
        if !self.reading.has_many_sizes() || array.first_local.is_some() {
            return;
        }
        if self.limits_for(array, value).is_some_and(|limits| !self.is_always_within(value, &limits)) {
            let names = array.cells.iter().filter_map(|cell| tree::referent(&cell.expr));
            self.evidence.unconfined.extend(names.map(str::to_owned));
        }
    }
}
