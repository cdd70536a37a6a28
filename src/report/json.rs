//! Anything as one versioned JSON document.

use serde::Serialize;
use serde_json::json;

use crate::error::Error;

/// The `version` of every JSON document that throng writes.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

/// An outcome, or any other result, with the format version.
pub fn json(content: &impl Serialize) -> String {
    let document = serde_json::to_string_pretty(&Versioned { version: FORMAT_VERSION, content });
    document.expect("results have only strings for keys") + "\n"
}

/// An error as a document of its own.
pub fn error_json(error: &Error) -> String {
    json(&json!({ "error": error }))
}

impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Input(error) => {
                json!({ "kind": "input", "message": error.message(), "place": error.place(), "help": error.help() })
            }
            Self::Internal(message) => json!({ "kind": "internal", "message": message }),
        }
        .serialize(serializer)
    }
}
