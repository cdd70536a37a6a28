//! Progress as safety: from a model with claims about progress to one whose claims are all invariants.
//!
//! | File | Job |
//! |---|---|
//! | `stuck` | `deadlock` and `timelock` as formulas about the state |
//! | `elimination`, `test_points` | Removing a step's choices and a delay's gains from such a formula |
//! | `observer` | A response as a bound on a ghost clock, and the rule that concludes it from a proof of that bound |

mod elimination;
mod observer;
mod stuck;
mod test_points;

pub use observer::{Observed, watch_name, with_observers};
pub use stuck::{StuckFormulas, running, with_stuck_expanded};
