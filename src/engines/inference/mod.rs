//! Infers lemmas that deny cubes, by two algorithms over one abstraction.
//!
//! `conjectures` is backward reachability with guesses from samples, and `pdr` is property-directed reachability.
//! `attempt` runs both for one goal in one scope, and `engine` goes from scope to scope.

mod abstraction;
mod attempt;
mod concretise;
mod conjectures;
mod engine;
mod generalise;
mod guess;
mod oracle;
mod pdr;
mod preimage;
mod witnessed;
mod workbench;

pub use engine::Inference;

/// What inference may use. Switching one off measures what it buys.
#[derive(Clone, Copy, Debug)]
pub struct Aids {
    /// Draw candidate lemmas from samples of small instances.
    pub prepass: bool,
    /// Prove facts about the discrete part first, and try each cube without its numbers.
    pub control_flow: bool,
    /// Queries for each algorithm in a goal's first turn. Each turn has twice as many as the one before.
    pub first_allowance: usize,
    /// Search for a shorter run before one is posted.
    pub shortens_runs: bool,
}

impl Default for Aids {
    fn default() -> Self {
        Self { prepass: true, control_flow: true, first_allowance: 150, shortens_runs: true }
    }
}
