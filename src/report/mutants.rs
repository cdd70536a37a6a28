//! The variants of `mutate` for the terminal.

use std::collections::BTreeMap;

use super::table::{paragraphs, table};
use crate::base::wording::count;
use crate::commands::mutate::{Fate, Mutant, Mutants};

/// A fate without its evidence, in the order of the report: what needs attention comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Caught,
    BreaksProof,
    Invalid,
    Unknown,
    Survives,
}

impl Class {
    fn of(fate: &Fate) -> Self {
        match fate {
            Fate::Caught { .. } => Self::Caught,
            Fate::BreaksProof { .. } => Self::BreaksProof,
            Fate::Invalid { .. } => Self::Invalid,
            Fate::Unknown { .. } => Self::Unknown,
            Fate::Survives => Self::Survives,
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Caught => "Caught by a real run:",
            Self::BreaksProof => "Only the proof breaks; no run within the bounds violates a property:",
            Self::Invalid => "Set apart, as they are no models:",
            Self::Unknown => "Unknown:",
            Self::Survives => "Survivors; a property is missing, or the properties do not need what was changed:",
        }
    }

    fn in_summary(self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::BreaksProof => "only breaking the proof",
            Self::Invalid => "set apart",
            Self::Unknown => "unknown",
            Self::Survives => "surviving",
        }
    }
}

/// The variants by class, each with its line.
pub fn mutants_text(mutants: &Mutants) -> String {
    let mut by_class: BTreeMap<Class, Vec<Vec<String>>> = BTreeMap::new();
    for mutant in &mutants.variants {
        by_class.entry(Class::of(&mutant.fate)).or_default().push(row(mutant));
    }
    let mut sections = Vec::new();
    let mut tally = vec![count(mutants.variants.len(), "variant")];
    for (class, rows) in by_class {
        sections.push(format!("{}\n{}", class.heading(), table(&rows)));
        tally.push(format!("{} {}", rows.len(), class.in_summary()));
    }
    if !mutants.ignored.is_empty() {
        sections.push(format!("note: ignored, as not proved of the model itself: {}", mutants.ignored.join(", ")));
    }
    sections.push(format!("{} ({:.3} s)", tally.join(", "), mutants.seconds));
    paragraphs(sections)
}

/// Short evidence stands before the change, and long evidence after it.
fn row(mutant: &Mutant) -> Vec<String> {
    let line = format!("  line {}", mutant.place.line);
    let change = mutant.change.clone();
    match &mutant.fate {
        Fate::Caught { property, trace } => {
            let size = trace.size().map(|size| format!(", {size}")).unwrap_or_default();
            vec![line, format!("{property} in {}{size}", count(trace.length, "step")), change]
        }
        Fate::BreaksProof { properties } => vec![line, properties.join(", "), change],
        Fate::Invalid { reason } => vec![line, change, reason.to_string()],
        Fate::Unknown { reason } => vec![line, change, reason.to_string()],
        Fate::Survives => vec![line, change],
    }
}
