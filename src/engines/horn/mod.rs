//! Relational invariants: Horn clauses over k processes at a time, for Spacer or for export.

mod clauses;
mod engine;
mod lemmas;
mod relation;
mod text;

pub use clauses::System;
pub use engine::Horn;
