//! The answer of `synth`, for the terminal.

use super::evidence::trace_text;
use super::table::{paragraphs, table};
use super::text::{covering, remarks};
use crate::base::wording::count;
use crate::commands::synth::Synthesis;
use crate::outcome::Verdict;

/// The condition and what is claimed of it, then the last run that ruled values out.
pub fn synthesis_text(synthesis: &Synthesis) -> String {
    let row = |label: &str, text: &str| vec![label.to_owned(), text.to_owned()];
    let mut rows = Vec::new();
    rows.extend(synthesis.condition.iter().map(|condition| row("condition", condition)));
    rows.push(row("verdict", &claim(synthesis)));
    rows.extend(synthesis.reason.iter().map(|reason| row("reason", reason)));
    if !synthesis.exact && !synthesis.runs.is_empty() {
        rows.push(row("unsafe", &synthesis.known_unsafe));
    }
    rows.extend(synthesis.assumptions.iter().map(|assumption| row("assuming", assumption)));

    let mut sections = vec![table(&rows)];
    if let Some(run) = synthesis.runs.last() {
        sections.push(format!("With unsafe values, this run breaks `{}`:\n{}", run.property, trace_text(&run.trace)));
    }
    sections.push(remarks(&synthesis.warnings, &synthesis.notes));
    sections.push(format!("{} ruled values out ({:.3} s)", count(synthesis.runs.len(), "run"), synthesis.seconds));
    paragraphs(sections)
}

fn claim(synthesis: &Synthesis) -> String {
    let sizes = covering(synthesis.sizes.as_ref());
    match synthesis.verdict {
        Verdict::Proved if !synthesis.exact => format!("sufficient: proved{sizes}, but other values may be safe too"),
        Verdict::Proved if synthesis.runs.is_empty() => format!("exact: all allowed values are proved safe{sizes}"),
        Verdict::Proved => format!("exact: proved{sizes}, and all other allowed values break a property"),
        Verdict::Violated => "exact: no values are safe".to_owned(),
        _ => "unknown: no values are proved safe".to_owned(),
    }
}
