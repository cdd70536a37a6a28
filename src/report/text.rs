//! Outcomes for the terminal.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::base::wording::count;
use crate::interpreter::trace::{Action, Trace, Values, assignments};
use crate::outcome::{Blame, Coverage, FailedStep, Finding, Outcome, PropertyOutcome, Remark, Verdict};

/// The verdicts, then the evidence for each failure, then lemmas, warnings and a summary.
pub fn text(outcome: &Outcome) -> String {
    let rows = outcome.properties.iter().map(row).collect_vec();
    let evidence = outcome.properties.iter().filter_map(evidence);
    let lemmas = (!outcome.lemmas.is_empty())
        .then(|| format!("With these lemmas, `check` gives the same proofs:\n\n{}", outcome.lemmas.join("\n")));
    let remarks = [("warning", &outcome.warnings), ("note", &outcome.notes)];
    let remarks = remarks
        .iter()
        .flat_map(|(kind, remarks)| remarks.iter().map(move |remark| remark_line(kind, remark)))
        .join("\n");
    let sections =
        [table(&rows)].into_iter().chain(evidence).chain(lemmas).chain([advice(outcome), remarks, summary(outcome)]);
    sections.filter(|section| !section.is_empty()).join("\n\n") + "\n"
}

/// Left-aligned columns, two spaces apart. A column with nothing in it takes no room.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect_vec();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        cells
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.chars().count())))
            .join("  ")
            .trim_end()
            .to_owned()
    };
    rows.iter().map(line).join("\n")
}

fn row(property: &PropertyOutcome) -> Vec<String> {
    let cutoff =
        property.cutoff.as_ref().map(|cutoff| format!("N0 = {} (e = {}, k = {})", cutoff.n0, cutoff.e, cutoff.k));
    let cost = property.cost.map(|cost| format!("{:.3} s, {} instantiations", cost.seconds, cost.instantiations));
    vec![
        property.name.clone(),
        property.finding.verdict().to_string(),
        cutoff.unwrap_or_default(),
        cost.unwrap_or_default(),
        property.finding.gist(),
    ]
}

impl Finding {
    /// The evidence in a few words.
    pub(crate) fn gist(&self) -> String {
        match self {
            Self::Proved { method } | Self::Unreachable { method } => method.to_string(),
            Self::Violated { trace, .. } | Self::Reached { trace } => {
                format!("in {}{}", count(trace.length, "step"), with_size(trace.n, trace.has_processes))
            }
            Self::NotInductive { counterexample } => {
                let size = with_size(counterexample.n, counterexample.has_processes);
                match &counterexample.step.action {
                    Action::Transition { transition, .. } => format!("broken by `{transition}`{size}"),
                    Action::Delay { .. } => format!("broken by a trajectory{size}"),
                }
            }
            Self::Unknown { reason } => reason.to_string(),
        }
    }
}

/// A model with no processes has no N to speak of.
fn with_size(n: usize, has_processes: bool) -> String {
    if has_processes { format!(", with N = {n}") } else { String::new() }
}

/// As in `N = 2, 8 steps`.
pub(super) fn size_and_length(n: usize, has_processes: bool, length: usize) -> String {
    let size = if has_processes { format!("N = {n}, ") } else { String::new() };
    format!("{size}{}", count(length, "step"))
}

/// As in `N = 2, A = 1`.
fn constants(n: usize, has_processes: bool, parameters: &Values) -> String {
    let size = has_processes.then(|| format!("N = {n}"));
    size.into_iter().chain(parameters.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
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
    for property in &outcome.properties {
        let Finding::Unknown { reason } = &property.finding else { continue };
        let rows = reason
            .abstract_counterexample
            .iter()
            .map(|step| vec![format!("  {}", step.transition.as_deref().unwrap_or("wait")), step.reaches.clone()]);
        let rows = rows.collect_vec();
        if !rows.is_empty() {
            let name = &property.name;
            text += &format!(
                "No run follows these steps from a reachable state, which break `{name}`:\n{}\n",
                table(&rows)
            );
        }
    }
    text
}

pub(super) fn evidence(property: &PropertyOutcome) -> Option<String> {
    let name = &property.name;
    match &property.finding {
        Finding::Violated { trace, broken } => {
            Some(format!("`{name}` is violated by this run:\n{}\n  {}", trace_text(trace), blame(broken)))
        }
        Finding::Reached { trace } => Some(format!("`{name}` is reached by this run:\n{}", trace_text(trace))),
        Finding::NotInductive { counterexample } => Some(failed_step(name, counterexample)),
        _ => None,
    }
}

pub(super) fn blame(blame: &Blame) -> String {
    let processes = blame.processes.iter().map(|(name, process)| format!("{name} = {process}")).join(", ");
    let whom = if processes.is_empty() { String::new() } else { format!(" for {processes}") };
    format!("Now `{}` ({}) is {}{whom}.", blame.conjunct, blame.place, blame.value)
}

/// One line for the globals, and one for each process.
fn state_lines(state: &Values) -> Vec<String> {
    let owner =
        |cell: &str| cell.split_once('[').and_then(|(_, rest)| rest.split([',', ']']).next()?.parse::<usize>().ok());
    let by_owner = state.iter().map(|(cell, value)| (owner(cell), format!("{cell} = {value}"))).into_group_map();
    by_owner.into_iter().sorted().map(|(_, cells)| cells.join(", ")).collect()
}

/// A run, with only what changes at each step.
pub(super) fn trace_text(trace: &Trace) -> String {
    let row = |number: String, title: &str, values: String| vec![format!("  {number}"), title.to_owned(), values];
    let relies = |values: &Values| {
        (!values.is_empty()).then(|| row(String::new(), "relies on reading through none", assignments(values)))
    };
    let constants = constants(trace.n, trace.has_processes, &trace.parameters);
    let mut rows = Vec::new();
    if !constants.is_empty() {
        rows.push(row(String::new(), "with", constants));
    }
    rows.extend(
        state_lines(&trace.initial)
            .into_iter()
            .enumerate()
            .map(|(k, line)| row(String::new(), if k == 0 { "start" } else { "" }, line)),
    );
    rows.extend(relies(&trace.through_none));
    let mut taken = 0;
    for step in &trace.steps {
        let is_discrete = matches!(step.action, Action::Transition { .. });
        taken += usize::from(is_discrete);
        rows.push(row(
            if is_discrete { taken.to_string() } else { String::new() },
            &step.title(),
            assignments(&step.changes),
        ));
        rows.extend(relies(&step.through_none));
    }
    table(&rows)
}

pub(super) fn failed_step(name: &str, failed: &FailedStep) -> String {
    let place = failed.place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
    let step = match failed.step.action {
        Action::Transition { .. } => format!("transition{place}: {}", failed.step.title()),
        Action::Delay { .. } => format!("trajectory{place}: {}", failed.step.title()),
    };
    let constants = constants(failed.n, failed.has_processes, &failed.parameters);
    let with = if constants.is_empty() { constants } else { format!("\n  with {constants}") };
    let mut rows = vec![vec!["  ".to_owned(), "before".to_owned(), "after".to_owned()]];
    let after =
        |cell: &String| failed.after.get(cell).or(failed.step.through_none.get(cell)).cloned().unwrap_or_default();
    for cell in failed.before.keys().chain(failed.step.through_none.keys()).unique() {
        let mark = if failed.step.changes.contains_key(cell) { "changed" } else { "" };
        rows.push(vec![
            format!("  {cell}"),
            failed.before.get(cell).cloned().unwrap_or_default(),
            after(cell),
            mark.to_owned(),
        ]);
    }
    let assumed = failed.assumed.iter().format(", ");
    let advice = "It may still be true, if the state before is unreachable: `throng prove` finds out.";
    format!(
        "`{name}` is not inductive, assuming {assumed}:{with}\n  {step}\n{}\n  {}\n  {advice}",
        table(&rows),
        blame(&failed.broken)
    )
}

pub(super) fn remark_line(kind: &str, remark: &Remark) -> String {
    format!("{kind}: {}{}", remark.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default(), remark.text)
}

pub(super) fn summary(outcome: &Outcome) -> String {
    format!("{} ({:.3} s)", tally([outcome]), outcome.seconds)
}

/// How many have each verdict, and which sizes the proofs cover.
pub(super) fn tally<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> String {
    let mut counts: IndexMap<(Verdict, String), usize> = IndexMap::new();
    for outcome in outcomes {
        for verdict in outcome.properties.iter().map(|property| property.finding.verdict()) {
            let sizes = if verdict.is_proof() { covering(outcome.sizes) } else { String::new() };
            *counts.entry((verdict, sizes)).or_default() += 1;
        }
    }
    counts.into_iter().map(|((verdict, sizes), count)| format!("{count} {verdict}{sizes}")).join(", ")
}

/// Follows "proved", with a space in front unless there are no sizes to speak of.
pub(super) fn covering(sizes: Option<Coverage>) -> String {
    sizes.map(|sizes| format!(" {sizes}")).unwrap_or_default()
}
