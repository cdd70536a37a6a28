//! The answer of `synth`, for the terminal.

use itertools::Itertools;

use super::text::{covering, remark_line, table, trace_text};
use crate::base::wording::count;
use crate::commands::synth::Synthesis;
use crate::outcome::Verdict;

/// The condition and what is claimed of it, then the last run that ruled values out.
pub fn synthesis_text(synthesis: &Synthesis) -> String {
    let Synthesis { verdict, condition, exact, known_unsafe, reason, assumptions, runs, .. } = synthesis;
    let sizes = covering(synthesis.sizes);
    let claim = match (verdict, exact) {
        (Verdict::Proved, true) if runs.is_empty() => format!("exact: all allowed values are proved safe{sizes}"),
        (Verdict::Proved, true) => format!("exact: proved{sizes}, and all other allowed values break a property"),
        (Verdict::Proved, false) => format!("sufficient: proved{sizes}, but other values may be safe too"),
        (Verdict::Violated, _) => "exact: no values are safe".to_owned(),
        _ => "unknown: no values are proved safe".to_owned(),
    };
    let assumed = assumptions.iter().map(|assumption| ("assuming", Some(assumption.as_str())));
    let rows = [("condition", condition.as_deref()), ("verdict", Some(claim.as_str())), ("reason", reason.as_deref())];
    let rows = rows.into_iter().chain([("unsafe", (!exact && !runs.is_empty()).then_some(known_unsafe.as_str()))]);
    let rows = rows.chain(assumed).filter_map(|(label, text)| Some(vec![label.to_owned(), text?.to_owned()]));
    let example = runs
        .last()
        .map(|run| format!("With unsafe values, this run breaks `{}`:\n{}", run.property, trace_text(&run.trace)));
    let warnings = synthesis.warnings.iter().map(|warning| remark_line("warning", warning));
    let remarks = warnings.chain(synthesis.notes.iter().map(|note| remark_line("note", note))).join("\n");
    let summary = format!("{} ruled values out ({:.3} s)", count(runs.len(), "run"), synthesis.seconds);
    let sections = [table(&rows.collect_vec())].into_iter().chain(example).chain([remarks, summary]);
    sections.filter(|section| !section.is_empty()).join("\n\n") + "\n"
}
