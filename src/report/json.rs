//! Anything as one versioned JSON document.

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::error::Error;
use crate::base::source::InputError;
use crate::outcome::FORMAT_VERSION;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

/// An outcome, or any other result, with the format version.
pub fn json(content: &impl Serialize) -> String {
    let document = serde_json::to_string_pretty(&Versioned { version: FORMAT_VERSION, content });
    let mut text = String::new();
    for character in document.expect("results have only strings for keys").chars() {
        // JSON needs no escape for these, but a terminal does. They can only be inside strings.
        if character > '~' && is_control(character) {
            text += &format!("\\u{:04x}", character as u32);
        } else {
            text.push(character);
        }
    }
    text + "\n"
}

/// Whether a terminal may obey `character`, and not show it: a control code, or a change of writing direction.
pub fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// An error as a document of its own.
pub fn error_json(error: &Error) -> String {
    json(&json!({ "error": error }))
}

fn input_error(error: &InputError) -> Value {
    json!({ "kind": "input", "message": error.message(), "place": error.place(), "help": error.help() })
}

impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Input(error) => {
                let mut fields = input_error(error);
                if !error.others().is_empty() {
                    fields["others"] = error.others().iter().map(input_error).collect();
                }
                fields
            }
            Self::Unknown(stop) => {
                json!({ "kind": "unknown", "message": stop.to_string(), "code": stop.reason.code() })
            }
            Self::Internal(message) => json!({ "kind": "internal", "message": message }),
        }
        .serialize(serializer)
    }
}
