//! The variants of `mutate` for the terminal.

use itertools::Itertools;

use super::text::table;
use crate::base::wording::count;
use crate::commands::mutate::{Fate, Mutant, Mutants};

/// Each class with its word in the summary and its heading. What needs attention comes last.
const CLASSES: [(&str, &str); 5] = [
    ("caught", "Caught by a real run:"),
    ("only breaking the proof", "Only the proof breaks; no run within the bounds violates a property:"),
    ("set apart", "Set apart, as they are no models:"),
    ("unknown", "Unknown:"),
    ("surviving", "Survivors; a property is missing, or the properties do not need what was changed:"),
];

/// The variants by class, each with its line.
pub fn mutants_text(mutants: &Mutants) -> String {
    let by_class = mutants.variants.iter().map(row).into_group_map().into_iter().sorted_by_key(|(class, _)| *class);
    let by_class = by_class.collect_vec();
    let sections = by_class.iter().map(|(class, rows)| format!("{}\n{}", CLASSES[*class].1, table(rows)));
    let ignored = (!mutants.ignored.is_empty())
        .then(|| format!("note: ignored, as not proved of the model itself: {}", mutants.ignored.join(", ")));
    let tally = by_class.iter().map(|(class, rows)| format!("{} {}", rows.len(), CLASSES[*class].0));
    let summary = [count(mutants.variants.len(), "variant")].into_iter().chain(tally).join(", ");
    sections.chain(ignored).chain([format!("{summary} ({:.3} s)\n", mutants.seconds)]).join("\n\n")
}

/// With the position of its class in `CLASSES`.
fn row(mutant: &Mutant) -> (usize, Vec<String>) {
    let (class, evidence) = match &mutant.fate {
        Fate::Caught { property, trace } => {
            (0, format!("{property} in {}, N = {}", count(trace.length, "step"), trace.n))
        }
        Fate::BreaksProof { properties } => (1, properties.join(", ")),
        Fate::Invalid { reason } => (2, reason.clone()),
        Fate::Unknown { reason } => (3, reason.to_string()),
        Fate::Survives => (4, String::new()),
    };
    let line = format!("  line {}", mutant.place.line);
    (
        class,
        if class < 2 {
            vec![line, evidence, mutant.change.clone()]
        } else {
            vec![line, mutant.change.clone(), evidence]
        },
    )
}
