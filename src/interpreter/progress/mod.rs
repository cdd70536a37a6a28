//! The interpreter's own reading of progress: whether a state is stuck, and whether a run never responds.
//!
//! Both ask about infinitely many steps: all delays from a state, or all rounds of a loop. So they run the model on a
//! state whose cells are linear in a few unknowns (`symbolic`), and decide the result by elimination (`unknowns`). Neither
//! a solver nor the kernel's formulas take part.

mod fourier_motzkin;
mod loops;
mod response;
mod stuck;
mod symbolic;
mod unknowns;
mod waiting;

pub use response::Unanswered;
pub use stuck::{Blocked, Quotation, Standstill};

/// The question is beyond what the interpreter decides.
#[derive(Clone, Copy, Debug)]
pub struct Undecided;
