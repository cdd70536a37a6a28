//! Everything after the front end that `proved` rests on, and the only maker of a [`Proof`].
//!
//! Engines hand formulas to a [`Conjecture`], and get back a proof for those that are inductive for every N. A fault
//! in an engine can therefore cost a verdict, but cannot make a false one. Read the files in this order:
//!
//! | File | Job |
//! |---|---|
//! | `semantics` | Initial states, legal states and steps, as formulas that quantify over processes |
//! | `skolem`, `instantiate`, `on_demand`, `breach`, `census`, `query` | Removing those quantifiers and the counts, and asking a solver |
//! | `sizes`, `start`, `coverage`, `system` | Which N are allowed, and that the model can start |
//! | `obligations` | Initiation and consecution for a list of formulas |
//! | `all_n`, `cutoff` | The two arguments from finitely many queries to every N |
//! | `extremes` | Induction over the ids, for the all-N query |
//! | `escalate`, `mbqi` | Two ways to decide an obligation with those arguments |
//! | `houdini`, `induction` | From decided obligations to proofs |
//! | `progress` | Deadlock and response, as invariants |
//! | `zones` | Proofs for one instance, by exploring its zone graph |
//! | `nets` | Proofs for the networks of a graph grammar, by counting abstraction |

mod all_n;
mod breach;
mod census;
mod coverage;
mod cutoff;
mod decision;
mod escalate;
mod extremes;
mod houdini;
mod induction;
mod instantiate;
mod mbqi;
pub mod nets;
mod obligations;
mod on_demand;
pub mod progress;
mod proof;
mod query;
pub mod semantics;
mod sizes;
mod skolem;
mod start;
mod system;
pub mod zones;

pub use breach::{Atoms, Breach, NamedValues};
pub use census::{AxiomKind, Census};
pub use coverage::Coverage;
pub use cutoff::{Cutoff, Obstacle};
pub use decision::{Cost, Doubt, Event, Stage};
pub use extremes::Extremes;
pub use houdini::Houdini;
pub use induction::{CheckEngine, Conjecture};
pub use instantiate::{Processes, Window, ground_ids};
pub use obligations::{Obligation, Obligations};
pub use proof::{Method, Proof};
pub use query::Query;
pub use sizes::{Sizes, restricts_size};
pub use skolem::{skolemize, width};
pub use start::{contradiction, initial_states};
pub use system::System;
