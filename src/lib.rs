//! Verifies networks of any number of rectangular hybrid automata.
//!
//! Load a [`Network`], and give it to [`check`], [`prove`] or [`search`] with a [`Budget`]. Each
//! returns an [`Outcome`] as data, and [`report`] turns that into text. Nothing here prints or exits.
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

mod assertions;
pub mod batch;
mod board;
mod budget;
pub mod certificate;
mod check;
mod commands;
pub mod counting;
mod cutoff;
mod error;
pub mod explore;
mod horn;
mod import;
mod infer;
mod interpreter;
pub mod lemma_file;
pub mod limits;
mod logic;
pub mod memory;
mod model;
pub mod mutate;
mod network;
pub mod outcome;
mod query;
pub mod report;
pub mod runs;
mod sample;
mod sanity;
mod search;
mod semantics;
mod shadow;
mod shed;
mod sizes;
mod smtlib;
mod solver;
mod source;
mod syntax;
pub mod synth;
mod threads;
pub mod trace;
mod wording;

pub use budget::Budget;
pub use check::CheckEngine;
pub use commands::{CheckOptions, check, prove, search};
pub use error::Error;
pub use infer::{ProveEngine, ProveOptions};
pub use logic::Rational;
pub use model::PropertyKind;
pub use network::{Changes, Network};
pub use outcome::{Outcome, Verdict};
pub use sanity::Sanity;
pub use search::SearchOptions;
pub use solver::z3_version;
pub use source::{InputError, Place, Source};
