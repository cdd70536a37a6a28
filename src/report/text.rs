//! Outcomes for the terminal.

use indexmap::IndexMap;
use itertools::Itertools;

use super::evidence::evidence;
use super::table::{paragraphs, table};
use crate::outcome::{Coverage, Elsewhere, Finding, Method, Outcome, PropertyOutcome, Remark, Verdict};

/// Follows a table of verdicts that shows cutoffs.
const CUTOFF_LEGEND: &str = "N0 = (e + 1)(k + 2) is the size up to which the published method checks: e variables hold ids, k processes are quantified.";

/// The verdicts, then the evidence for each failure, then lemmas, warnings and a summary.
///
/// Cutoffs are shown and explained, unless [`Outcome::without_cutoffs`] has taken them out.
pub fn text(outcome: &Outcome) -> String {
    let rows = outcome.properties.iter().map(|property| row(property, outcome)).collect_vec();
    let mut sections = vec![table(&rows)];
    if outcome.properties.iter().any(|property| property.cutoff.is_some()) {
        sections.push(CUTOFF_LEGEND.to_owned());
    }
    sections.extend(outcome.properties.iter().filter_map(evidence));
    if !outcome.lemmas.is_empty() {
        let mut proofs = outcome.properties.iter().filter_map(|property| property.finding.proof());
        let has_search = proofs.any(|proof| matches!(proof.method(), Method::Zones { .. }));
        let but = if has_search { ", but for those by a full search" } else { "" };
        sections
            .push(format!("With these lemmas, `check` gives the same proofs{but}:\n\n{}", outcome.lemmas.join("\n")));
    }
    sections.push(advice(outcome));
    sections.push(remarks(&outcome.warnings, &outcome.notes));
    sections.push(summary(outcome));
    paragraphs(sections)
}

fn row(property: &PropertyOutcome, outcome: &Outcome) -> Vec<String> {
    let cutoff =
        property.cutoff.as_ref().map(|cutoff| format!("N0 = {} (e = {}, k = {})", cutoff.n0, cutoff.e, cutoff.k));
    let cost = property.cost.map(|cost| format!("{:.3} s, {} instantiations", cost.seconds, cost.instantiations));
    vec![
        property.name.clone(),
        property.finding.verdict().to_string(),
        cutoff.unwrap_or_default(),
        cost.unwrap_or_default(),
        grounds(property, outcome),
    ]
}

/// What follows the verdict on a property: its evidence in a few words, and the sizes that it is about.
pub(super) fn grounds(property: &PropertyOutcome, outcome: &Outcome) -> String {
    let gist = property.finding.gist();
    // The words for the other methods name their sizes themselves.
    let is_from_lemmas = matches!(
        &property.finding,
        Finding::Proved { method } | Finding::Unreachable { method } if matches!(method.method(), Method::WithLemmas { .. })
    );
    let sized = match (property.only_n, &outcome.sizes) {
        (Some(n), _) => format!("{gist}; it speaks only of N = {n}"),
        (None, Some(sizes)) if is_from_lemmas => format!("{sizes}: {gist}"),
        (None, _) => gist,
    };
    sized + &other_sizes(property)
}

/// What became of the property at the sizes that were not asked about, to follow the gist of its verdict.
pub(super) fn other_sizes(property: &PropertyOutcome) -> String {
    let Some(Elsewhere { verdict, n, sizes }) = property.every_n.as_ref().or(property.as_written.as_ref()) else {
        return String::new();
    };
    let hint = if property.every_n.is_some() { " (`--every-n`)" } else { "" };
    match n {
        Some(n) => format!("; but {verdict} for N = {n}{hint}"),
        None if *verdict == Verdict::Unknown => format!("; not decided for every N{hint}"),
        None if *verdict == property.finding.verdict() => format!("; and{}", covering(sizes.as_ref())),
        None => format!("; but {verdict}{}{hint}", covering(sizes.as_ref())),
    }
}

/// What to try next for each `unknown`. Properties that get the same advice share a line.
fn advice(outcome: &Outcome) -> String {
    const MOST_NAMED: usize = 5;
    let mut by_advice: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for property in &outcome.properties {
        if let Finding::Unknown { reason } = &property.finding
            && let Some(advice) = reason.advice()
        {
            by_advice.entry(advice).or_default().push(&property.name);
        }
    }
    let line = |(advice, names): (&str, Vec<&str>)| {
        let more =
            if names.len() > MOST_NAMED { format!(" and {} more", names.len() - MOST_NAMED) } else { String::new() };
        format!("next, for `{}`{more}: {advice}", names.iter().take(MOST_NAMED).format("`, `"))
    };
    by_advice.into_iter().map(line).join("\n")
}

/// The abstract counterexample of each `unknown` that has one. Empty if none has.
pub fn abstract_counterexamples(outcome: &Outcome) -> String {
    let mut text = String::new();
    for PropertyOutcome { name, finding, .. } in &outcome.properties {
        let Finding::Unknown { reason } = finding else { continue };
        let mut rows = Vec::new();
        for step in &reason.abstract_counterexample {
            rows.push(vec![format!("  {}", step.transition.as_deref().unwrap_or("wait")), step.reaches.clone()]);
        }
        if !rows.is_empty() {
            text += &format!("No run follows these steps from a reachable state, which break `{name}`:\n");
            text += &format!("{}\n", table(&rows));
        }
    }
    text
}

/// A line for each warning, and then for each note.
pub(super) fn remarks(warnings: &[Remark], notes: &[Remark]) -> String {
    let warnings = warnings.iter().map(|warning| remark_line("warning", warning));
    let notes = notes.iter().map(|note| remark_line("note", note));
    warnings.chain(notes).join("\n")
}

pub(super) fn remark_line(kind: &str, remark: &Remark) -> String {
    match &remark.place {
        Some(place) => format!("{kind}: {place}: {}", remark.text),
        None => format!("{kind}: {}", remark.text),
    }
}

pub(super) fn summary(outcome: &Outcome) -> String {
    format!("{} ({:.3} s)", tally([outcome]), outcome.seconds)
}

/// How many have each verdict, and which sizes the proofs cover.
pub(super) fn tally<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> String {
    let mut counts: IndexMap<(Verdict, String), usize> = IndexMap::new();
    for outcome in outcomes {
        for property in &outcome.properties {
            let verdict = property.finding.verdict();
            let sizes = match property.only_n {
                _ if !verdict.is_proof() => String::new(),
                Some(n) => format!(" for N = {n}"),
                None => covering(outcome.sizes.as_ref()),
            };
            *counts.entry((verdict, sizes)).or_default() += 1;
        }
    }
    counts.into_iter().map(|((verdict, sizes), count)| format!("{count} {verdict}{sizes}")).join(", ")
}

/// Follows "proved", with a space in front unless there are no sizes to speak of.
pub(super) fn covering(sizes: Option<&Coverage>) -> String {
    sizes.map(|sizes| format!(" {sizes}")).unwrap_or_default()
}
