//! The library's entry points. Each composes engines, and neither prints nor exits.

pub mod batch;
pub mod certificate;
pub mod editor;
pub mod explore;
mod export;
mod helpers;
pub mod lemma_file;
mod loop_bound;
pub mod mutate;
mod other_sizes;
pub mod problem;
mod progress;
pub mod runs;
pub mod synth;
mod tchecker;
pub mod verify;
