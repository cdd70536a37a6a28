//! The words for what a proof rests on and what it covers, and their form in JSON.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::base::wording::count;
use crate::outcome::{Coverage, Cutoff, Extreme, Measured, Method, Obstacle, Proof};

impl Method {
    /// Its name in JSON, which no release changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::OneQuery { .. } => "one-query",
            Self::OneQueryAfterSweep { .. } => "one-query-after-sweep",
            Self::EachSize { .. } => "each-size",
            Self::Cutoff { .. } => "cutoff",
            Self::WithLemmas { .. } => "with-lemmas",
            Self::Bounded => "bounded",
            Self::Zones { .. } => "zones",
            Self::StateEquation { .. } => "state-equation",
            Self::Coverability { .. } => "coverability",
            Self::NoSuchInstance => "no-such-instance",
        }
    }
}

impl Display for Method {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let on_nets = |nets: usize, contracts: bool| {
            format!("on {}{}", count(nets, "folded net"), if contracts { ", with contracts" } else { "" })
        };
        match *self {
            Self::OneQuery { every_n: true } => write!(out, "inductive, by one query for every N"),
            Self::OneQuery { every_n: false } => write!(out, "inductive, by one query"),
            Self::OneQueryAfterSweep { bound } => write!(out, "inductive, by one query after a sweep to N = {bound}"),
            Self::EachSize { bound } => write!(out, "inductive for each allowed N, all at most {bound}"),
            Self::Cutoff { bound } => write!(out, "inductive for each N <= {bound}, and the cutoff theorem applies"),
            Self::WithLemmas { lemmas: 0 } => write!(out, "inductive, with what else is proved"),
            Self::WithLemmas { lemmas } => write!(out, "inductive with {}", count(lemmas, "inferred lemma")),
            Self::Bounded => write!(out, "it comes within a bound that is proved"),
            Self::Zones { states, has_clocks } => {
                write!(out, "a full search, of {}", count(states, if has_clocks { "zone" } else { "state" }))
            }
            Self::StateEquation { nets, traps, contracts } => {
                write!(out, "the state equation {}{}", if traps { "and traps " } else { "" }, on_nets(nets, contracts))
            }
            Self::Coverability { nets, contracts } => write!(out, "backward coverability {}", on_nets(nets, contracts)),
            Self::NoSuchInstance => write!(out, "no instance has all the processes that it chooses"),
        }
    }
}

impl Display for Proof {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.method().fmt(out)
    }
}

impl Serialize for Proof {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("method", &self.to_string())?;
        fields.serialize_entry("code", self.method().code())?;
        fields.end()
    }
}

impl Display for Measured {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self { expression, is_supremum, extreme } = self;
        let side = if *is_supremum { '<' } else { '>' };
        match extreme {
            Extreme::Attained(value) => write!(out, "{expression} {side}= {value}"),
            Extreme::Approached(value) => write!(out, "{expression} {side} {value}"),
            Extreme::Unbounded => write!(out, "{expression} is unbounded"),
            Extreme::Empty => write!(out, "{expression} has no value, as no state meets the condition"),
        }
    }
}

impl Serialize for Measured {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (code, value) = match &self.extreme {
            Extreme::Attained(value) => ("attained", Some(value)),
            Extreme::Approached(value) => ("approached", Some(value)),
            Extreme::Unbounded => ("unbounded", None),
            Extreme::Empty => ("empty", None),
        };
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("expression", &self.expression)?;
        fields.serialize_entry(if self.is_supremum { "sup" } else { "inf" }, &value)?;
        fields.serialize_entry("code", code)?;
        fields.end()
    }
}

impl Display for Coverage {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.kinds.is_empty() {
            write!(out, "for {}", range("N", self.least, self.greatest))?;
        } else {
            let ranges = self.kinds.iter().map(|it| range(&format!("size({})", it.kind), it.least, it.greatest));
            write!(out, "for {}", ranges.format(" and "))?;
        }
        if self.complete { Ok(()) } else { write!(out, " that the model allows") }
    }
}

/// As in "every N >= 2".
fn range(size: &str, least: usize, greatest: Option<usize>) -> String {
    match (least, greatest) {
        (least, Some(greatest)) if least == greatest => format!("{size} = {least}"),
        (1, None) => format!("every {size}"),
        (least, None) => format!("every {size} >= {least}"),
        (1, Some(greatest)) => format!("every {size} <= {greatest}"),
        (least, Some(greatest)) => format!("every {size} from {least} to {greatest}"),
    }
}

impl Serialize for Coverage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("text", &self.to_string())?;
        fields.serialize_entry("least", &self.least)?;
        fields.serialize_entry("greatest", &self.greatest)?;
        fields.serialize_entry("complete", &self.complete)?;
        if !self.kinds.is_empty() {
            fields.serialize_entry("kinds", &self.kinds)?;
        }
        fields.end()
    }
}

impl Display for Obstacle {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::ReadThroughPointer => "a fact about all processes reads through a pointer",
            Self::PointerMustStay => {
                "a fact about all processes needs a pointer to be set, to differ from another, or to be in order"
            }
            Self::Alternation => "a fact says that for all processes there is another",
            Self::ArithmeticOnIds => "the model computes with ids or with N",
            Self::OutsideIds => "ids may lie outside the network",
            Self::CurvedFlow => "a rate depends on the state",
            Self::Counting => "processes are counted",
        })
    }
}

impl Obstacle {
    /// Its name in JSON, which no release changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::ReadThroughPointer => "read-through-pointer",
            Self::PointerMustStay => "pointer-must-stay",
            Self::Alternation => "alternation",
            Self::ArithmeticOnIds => "arithmetic-on-ids",
            Self::OutsideIds => "outside-ids",
            Self::CurvedFlow => "curved-flow",
            Self::Counting => "counting",
        }
    }
}

impl Serialize for Cutoff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("e", &self.e)?;
        fields.serialize_entry("k", &self.k)?;
        fields.serialize_entry("n0", &self.n0)?;
        fields.serialize_entry("applies", &self.applies)?;
        if let Some(obstacle) = self.obstacle {
            fields.serialize_entry("obstacle", &obstacle.to_string())?;
            fields.serialize_entry("code", obstacle.code())?;
        }
        fields.end()
    }
}
