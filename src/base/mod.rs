//! What every layer uses: sources and errors, limits, budgets, and small helpers.

pub mod budget;
pub mod error;
mod escapes;
pub mod limits;
#[allow(unsafe_code, reason = "it wraps the allocator, and asks the C library for limits")]
pub mod memory;
pub mod meter;
pub mod minimise;
pub mod source;
pub mod template;
pub mod threads;
pub mod wording;
