//! Infers lemmas that deny cubes, by two algorithms over one abstraction.
//!
//! `brab` is backward reachability with approximations, and `pdr` is property-directed reachability. Both put their
//! queries to `abstraction`, and test their guesses on `sampled` states first. `attempt` runs both for one goal in one
//! scope, and `engine` goes from scope to scope. Where they make no headway, `bounds` brings in the guesses of `linear`.

mod abstraction;
mod attempt;
mod bounds;
mod brab;
mod candidates;
mod concretise;
mod context;
mod diagram;
mod engine;
mod lemma;
mod mic;
mod mirrors;
mod mutexes;
mod orbits;
mod pdr;
mod placed;
mod plan;
mod predecessors;
mod prune;
mod sampled;
mod sampled_instance;
mod scope;
mod shared;
mod truth_table;
mod wiring;
mod witnessed;

pub use candidates::discrete_guesses;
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
