//! Sorts, terms, substitution and exact arithmetic. Knows nothing of models or solvers.

mod bounds;
mod construct;
pub mod cube;
mod eval;
mod implicant;
mod integer;
mod linear;
mod one_point;
mod product;
mod project;
mod rational;
mod rewrite;
mod ring;
pub mod shadow;
mod sharing;
pub mod smtlib;
mod term;

pub use eval::{Evaluator, Valuation};
pub use implicant::{Literals, implicant};
pub use integer::IntegerOp;
pub use linear::{Constraint, Linear, Relation};
pub use project::{Inexact, eliminate_by_pairs, project};
pub use rational::Rational;
pub use ring::RingFunction;
pub use sharing::Memo;
pub use term::{BinderId, Frame, Op, Sort, Symbol, Term, WitnessId};

#[cfg(test)]
mod tests;
