//! Outcomes as text and JSON.

mod batch;
mod instance;
mod json;
mod junit;
mod runs;
mod template;
mod text;

pub use batch::batch_text;
pub use instance::instance_svg;
pub use json::{FORMAT_VERSION, error_json, json};
pub use junit::junit;
pub use runs::{replay_text, simulation_text};
pub(crate) use template::render;
pub(crate) use text::count;
pub use text::{text, trace_text};
