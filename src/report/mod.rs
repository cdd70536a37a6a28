//! Outcomes as text and JSON.

mod json;
mod text;

pub use json::{FORMAT_VERSION, error_json, json};
pub use text::{text, trace_text};
