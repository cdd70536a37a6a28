//! A batch file as TOML has it, before its parts are checked against each other.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::Expectation;
use crate::engines::vacuity::Sanity;
use crate::outcome::Verdict;

pub type Text = Spanned<String>;

/// Read on its own, so that a newer file is refused for its version and not for some new key.
#[derive(Deserialize)]
pub struct Header {
    pub version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub timeout: Option<Spanned<f64>>,
    #[serde(default, rename = "job")]
    pub jobs: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Entry {
    pub name: Option<Text>,
    pub model: Text,
    #[serde(default)]
    pub command: CommandName,
    pub properties: Option<Spanned<Vec<Text>>>,
    pub queries: Option<Text>,
    pub inline: Option<String>,
    #[serde(default)]
    pub set: IndexMap<Text, Spanned<toml::Value>>,
    #[serde(default)]
    pub guards: IndexMap<Text, String>,
    #[serde(default)]
    pub assumptions: IndexMap<Text, String>,
    #[serde(default)]
    pub every_n: bool,
    pub engine: Option<Text>,
    pub sanity: Option<Spanned<Sanity>>,
    pub max_n: Option<Spanned<usize>>,
    pub depth: Option<Spanned<usize>>,
    pub timeout: Option<Spanned<f64>>,
    #[serde(default)]
    pub expect: IndexMap<Text, VerdictOrTable>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CommandName {
    #[default]
    Check,
    Prove,
    Search,
}

/// `"proved"` is short for `{ verdict = "proved" }`.
pub struct VerdictOrTable(pub Expectation);

// An untagged enum would lose the place and the cause of an error.
impl<'de> Deserialize<'de> for VerdictOrTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Expectation;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(r#"a verdict, as in "proved" or { verdict = "violated", n = 2, length = 5 }"#)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Expectation, E> {
                Verdict::deserialize(text.into_deserializer()).map(Expectation::from)
            }

            fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Expectation, M::Error> {
                Expectation::deserialize(de::value::MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(Either).map(Self)
    }
}
