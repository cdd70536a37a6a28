//! Proofs for one instance, by exploring its zone graph. With no clocks, that is an explicit search.
//!
//! A proof rests on one thing: that the states which were kept hold every reachable state, up to a renaming of the
//! processes. Zones may be too large, so a bad state is only a [`Path`], which has yet to be timed and replayed.
//!
//! | File | Job |
//! |---|---|
//! | `layout`, `circuit`, `translate` | The cells of an instance, and its terms as nodes over whole numbers |
//! | `program`, `start`, `rates`, `index` | Its steps, invariants and initial states |
//! | `dbm` | Zones, and their extrapolation |
//! | `machine`, `conditions`, `stepper` | The successors of a symbolic state |
//! | `uses`, `bounds` | What may be forgotten of a zone. No proof rests on these |
//! | `alike`, `symmetry` | Which processes may be renamed, and their standard order |
//! | `store`, `search` | Reachability |
//! | `walks` | Random walks, for deep states. No proof rests on these either |
//! | `stuck`, `chase`, `extremes` | Deadlocks, runs that never respond, and `sup` and `inf` |
//! | `path`, `prover` | From those to paths and proofs |

mod alike;
mod bounds;
mod chase;
pub mod circuit;
mod conditions;
pub mod dbm;
mod extremes;
mod graph;
mod index;
mod layout;
mod machine;
mod path;
mod program;
mod prover;
mod rates;
mod search;
mod start;
mod stepper;
mod store;
mod stuck;
mod symmetry;
mod translate;
mod uses;
mod walks;

pub use bounds::Precision;
pub use extremes::Extreme;
pub use graph::{Graph, Reduction, State};
pub use layout::{Layout, Place};
pub use path::{Action, End, Hop, Path, Tracer};
pub use program::{Demand, Program, Question, Step, Target, Write};
pub use prover::{Answer, Prover};
pub use search::Search;
pub use stepper::Stepper;

use crate::base::budget::GaveUp;

/// What keeps a model or a property from being explored with zones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unfit {
    /// The model allows more than one size.
    OpenSize,
    /// This variable, parameter or choice may take too many values to list.
    OpenValue(String),
    /// This constant has no value, and `E[]` would need a run for each.
    OpenParameter(String),
    /// This continuous variable has a rate other than 1 and 0.
    Rate(String),
    /// This clock is neither compared with a number or another clock, nor set to one.
    UseOfClock(String),
    /// This clock may be below 0.
    NegativeClock(String),
    /// This array is read through `none` by an invariant, a stop or a response, or where that decides a deadlock.
    ThroughNone(String),
    /// The clock values that an invariant, a stop or a response allows are no convex set.
    NotConvex,
    /// A clock stands still, and the property is about more than the reachable states.
    Stopwatch,
    /// The time within which a response is due is not one number.
    OpenBound,
    /// A value is too large for a machine word.
    LargeNumber,
    /// The reals have no common unit of a workable size.
    FineFractions,
    /// There are too many cells, steps or initial states.
    LargeInstance,
}

/// Why work on a zone graph has ended early.
#[derive(Debug)]
pub enum Stop {
    Unfit(Unfit),
    GaveUp(GaveUp),
    /// The unit of the reals has to be divided by this. [`Graph::new`] sees to it.
    Rescale(i64),
    /// This clock is compared with more than was allowed for. Call [`Graph::raise`], and search again.
    Raise(dbm::Clock, i32),
}

impl From<Unfit> for Stop {
    fn from(reason: Unfit) -> Self {
        Self::Unfit(reason)
    }
}

impl From<GaveUp> for Stop {
    fn from(reason: GaveUp) -> Self {
        Self::GaveUp(reason)
    }
}
