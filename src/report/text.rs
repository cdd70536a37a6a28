//! Outcomes for the terminal.

use itertools::Itertools;

use crate::outcome::{Blame, FailedStep, Finding, Outcome, PropertyOutcome, Remark, Verdict};
use crate::trace::{Action, Step, Trace, Values};
use crate::wording::count;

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
    let sections = [table(&rows)].into_iter().chain(evidence).chain(lemmas).chain([remarks, summary(outcome)]);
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
            Self::Proved { method } | Self::Unreachable { method } => method.clone(),
            Self::Violated { trace, .. } | Self::Reached { trace } => {
                format!("in {}, with N = {}", count(trace.length, "step"), trace.n)
            }
            Self::NotInductive { counterexample } => match &counterexample.step.action {
                Action::Transition { transition, .. } => {
                    format!("broken by `{transition}`, with N = {}", counterexample.n)
                }
                Action::Delay { .. } => format!("broken by a trajectory, with N = {}", counterexample.n),
            },
            Self::Unknown { reason } => reason.clone(),
        }
    }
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

fn assignments(values: &Values) -> String {
    values.iter().map(|(cell, value)| format!("{cell} = {value}")).join(", ")
}

/// One line for the globals, and one for each process.
fn state_lines(state: &Values) -> Vec<String> {
    let owner =
        |cell: &str| cell.split_once('[').and_then(|(_, rest)| rest.split([',', ']']).next()?.parse::<usize>().ok());
    let by_owner = state.iter().map(|(cell, value)| (owner(cell), format!("{cell} = {value}"))).into_group_map();
    by_owner.into_iter().sorted().map(|(_, cells)| cells.join(", ")).collect()
}

impl Step {
    /// What happens, in a few words.
    pub(crate) fn title(&self) -> String {
        match &self.action {
            Action::Delay { delay } => format!("wait {delay}"),
            Action::Transition { transition, movers, choices } => {
                let who = match movers.as_slice() {
                    [] => String::new(),
                    [mover] => format!("process {mover}: "),
                    _ => format!("processes {}: ", movers.iter().format(", ")),
                };
                let chosen =
                    if choices.is_empty() { String::new() } else { format!(" (choosing {})", assignments(choices)) };
                format!("{who}{transition}{chosen}")
            }
        }
    }
}

/// A run, with only what changes at each step.
pub(super) fn trace_text(trace: &Trace) -> String {
    let row = |number: String, title: &str, values: String| vec![format!("  {number}"), title.to_owned(), values];
    let relies = |values: &Values| {
        (!values.is_empty()).then(|| row(String::new(), "relies on reading through none", assignments(values)))
    };
    let size = [format!("N = {}", trace.n), assignments(&trace.parameters)]
        .into_iter()
        .filter(|part| !part.is_empty())
        .join(", ");
    let mut rows = vec![row(String::new(), "with", size)];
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
    let size = [format!("N = {}", failed.n), assignments(&failed.parameters)]
        .into_iter()
        .filter(|part| !part.is_empty())
        .join(", ");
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
        "`{name}` is not inductive, assuming {assumed}:\n  with {size}\n  {step}\n{}\n  {}\n  {advice}",
        table(&rows),
        blame(&failed.broken)
    )
}

pub(super) fn remark_line(kind: &str, remark: &Remark) -> String {
    format!("{kind}: {}{}", remark.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default(), remark.text)
}

pub(super) fn summary(outcome: &Outcome) -> String {
    format!("{} ({:.3} s)", tally(outcome.properties.iter()), outcome.seconds)
}

/// How many have each verdict.
pub(super) fn tally<'a>(properties: impl Iterator<Item = &'a PropertyOutcome>) -> String {
    let verdicts = properties.map(|property| property.finding.verdict()).collect_vec();
    let mut tally = verdicts.iter().unique().map(|verdict| {
        let scope = if *verdict == Verdict::Proved { " for every N" } else { "" };
        format!("{} {verdict}{scope}", verdicts.iter().filter(|other| *other == verdict).count())
    });
    tally.join(", ")
}
