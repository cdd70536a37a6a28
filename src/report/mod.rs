//! Outcomes as text and JSON.

mod instance;
mod json;
mod text;

pub use instance::instance_svg;
pub use json::{FORMAT_VERSION, error_json, json};
pub(crate) use text::count;
pub use text::{text, trace_text};
