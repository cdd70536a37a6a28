//! Sorts, terms, substitution and exact arithmetic. Knows nothing of models or solvers.

mod construct;
pub mod cube;
mod eval;
mod linear;
mod product;
mod project;
mod rational;
mod rewrite;
pub mod shadow;
pub mod smtlib;
mod term;

pub use eval::{Evaluator, Valuation};
pub use linear::{Constraint, Linear, Relation};
pub use project::{eliminate_by_pairs, implicant, project};
pub use rational::Rational;
pub use term::{BinderId, Frame, Op, Sort, Symbol, Term, WitnessId};
