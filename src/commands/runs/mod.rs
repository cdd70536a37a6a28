//! Runs outside the engines: saved as JSON, replayed against a model, or made at random.
//!
//! ```
//! use throng::runs::SavedRuns;
//! use throng::{Budget, Network, SearchOptions, Source};
//!
//! let buggy = Network::load("case-studies/sats-no-guard.rha")?;
//! let budget = Budget::default();
//! let outcome = throng::search(&buggy, &SearchOptions::default(), &budget)?;
//! let json = throng::report::json(&SavedRuns::from(&outcome));
//! let saved = SavedRuns::from_source(&Source::new("run.json", &json))?;
//! assert!(saved.replay(&buggy, &budget)?.all_replay());
//! assert!(!saved.replay(&Network::load("case-studies/sats.rha")?, &budget)?.all_replay());
//! # Ok::<(), throng::Error>(())
//! ```

mod readings;
mod replay;
mod saved;
mod simulate;

pub use crate::interpreter::ruling::{Refusal, Ruling};
pub use replay::{Replay, Replays};
pub use saved::{SavedRun, SavedRuns};
pub use simulate::{Ending, SimulateOptions, Simulation, simulate};
