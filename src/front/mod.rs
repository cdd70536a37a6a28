//! From a file to a typed model. Importers only translate: each builds the syntax tree of `.rha`.

pub mod diagnosis;
pub mod elaborate;
pub mod gram;
pub mod import;
pub mod network;
pub mod outline;
pub mod symbols;
pub mod syntax;
