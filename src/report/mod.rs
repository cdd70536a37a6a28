//! Outcomes as text, JSON, HTML and JUnit XML, and models as dot.

mod batch;
mod dot;
mod evidence;
mod explore;
pub(crate) mod glance;
pub(crate) mod hover;
mod html;
mod json;
mod junit;
mod methods;
mod mutants;
mod progress;
mod reasons;
mod runs;
mod synth;
mod table;
mod text;

pub use crate::front::outline::Outline;
pub use batch::batch_text;
pub use dot::dot;
pub use explore::reply_text;
pub use html::{batch_html, html};
pub use json::{error_json, is_control, json};
pub use junit::junit;
pub use mutants::mutants_text;
pub use runs::{replay_text, simulation_text};
pub use synth::synthesis_text;
pub use text::{abstract_counterexamples, text};
