//! Guessers for a response with no bound: a bound that may prove it, and a loop that refutes it.

mod bounds;
mod lasso;

pub use bounds::{guessed_bounds, stated_bounds};
pub use lasso::{Lasso, LassoSearch};
