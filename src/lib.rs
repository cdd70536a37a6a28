//! Verifies networks of any number of hybrid automata.
//!
//! Load a [`Network`], and give it to [`check`], [`prove`] or [`search`] with a [`Budget`]. Each
//! returns an [`Outcome`] as data, and [`report`] turns that into text. Nothing here prints or exits.
//! For a file that may also hold grammars, load a [`Problem`] and ask it a [`Question`].
//!
//! ```
//! use throng::{Budget, CheckOptions, Network, Verdict};
//!
//! let network = Network::parse(
//!     "global owner: index = none
//!      automaton process(i) {
//!          initial location idle
//!          location busy
//!          transition idle -> busy { when owner = none; owner := i }
//!          transition busy -> idle { owner := none }
//!      }
//!      property mutex: forall i, j: q[i] = busy and q[j] = busy implies i = j
//!      lemma owned: forall i: q[i] = busy implies owner = i",
//! )?;
//! let outcome = throng::check(&network, &CheckOptions::default(), &Budget::default())?;
//! assert_eq!(outcome.verdict("mutex"), Some(Verdict::Proved));
//! assert!(throng::report::text(&outcome).contains("proved"));
//! # Ok::<(), throng::Error>(())
//! ```

#![warn(missing_docs)]

// docs/architecture.md has the order of the layers.
mod base;
mod commands;
mod engines;
mod families;
mod front;
mod interpreter;
mod kernel;
mod logic;
mod model;
pub mod outcome;
pub mod report;
mod solver;

pub use base::budget::{Budget, GaveUp};
pub use base::error::{CutShort, Error};
pub use base::source::{InputError, Place, Source};
pub use base::{limits, memory};
pub use commands::problem::{Problem, Question};
pub use commands::verify::{CheckOptions, check, prove, search};
pub use commands::{batch, certificate, explore, lemma_file, mutate, runs, synth};
pub use engines::bmc::SearchOptions;
pub use engines::portfolio::{ProveEngine, ProveOptions};
pub use engines::vacuity::Sanity;
pub use front::network::{Changes, Network};
pub use interpreter::trace;
pub use kernel::CheckEngine;
pub use logic::Rational;
pub use model::PropertyKind;
pub use outcome::{Outcome, Verdict};
pub use solver::{QUERY_TARGET, z3_version};

/// What an editor shows of a file: every error, what a name means, and verdicts in one line.
pub mod editor {
    pub use crate::commands::editor::{Reading, read};
    pub use crate::report::glance::{Glance, glance};
    pub use crate::report::hover::{Explanation, explain};
}

/// Rings, stars and trees: families of networks that a graph grammar generates, verified by counting abstraction.
pub mod counting {
    pub use crate::families::{Bounds, Family};
}
