//! Runs and counterexamples to induction, as text.

use itertools::Itertools;
use serde::Serialize;

use super::progress::{extent, marks, standstill, unanswered};
use super::table::table;
use crate::base::wording::count;
use crate::interpreter::trace::{Action, Step, Trace, Values, assignments, parse_process};
use crate::outcome::{Blame, FailedStep, Finding, PropertyOutcome};

impl Finding {
    /// The evidence in a few words.
    pub(crate) fn gist(&self) -> String {
        let with_size = |size: Option<String>| size.map(|size| format!(", with {size}")).unwrap_or_default();
        match self {
            Self::Proved { method } | Self::Unreachable { method } => method.to_string(),
            Self::Violated { trace, .. } | Self::Reached { trace } | Self::Witnessed { trace } => {
                format!("{}{}", extent(trace), with_size(trace.size()))
            }
            Self::Measured { values, method } => format!("{}; {method}", values.iter().format(", ")),
            Self::Refuted { method } => format!("there is no such run: {method}"),
            Self::NotInductive { counterexample } => {
                let size = with_size(counterexample.size());
                match &counterexample.step.action {
                    Action::Transition { transition, .. } => format!("broken by `{transition}`{size}"),
                    Action::Delay { .. } => format!("broken by a trajectory{size}"),
                }
            }
            Self::Unknown { reason } => reason.to_string(),
        }
    }
}

/// The run or the failed step that comes with a verdict, in full.
pub(super) fn evidence(property: &PropertyOutcome) -> Option<String> {
    let name = &property.name;
    match &property.finding {
        Finding::Violated { trace, broken } => {
            let last = broken.standstill.as_ref().map(|_| last_state(trace)).unwrap_or_default();
            Some(format!("`{name}` is violated by this run:\n{}{last}\n  {}", trace_text(trace), blame(broken)))
        }
        Finding::Reached { trace } => Some(format!("`{name}` is reached by this run:\n{}", trace_text(trace))),
        Finding::Witnessed { trace } => Some(format!("`{name}` is shown by this run:\n{}", trace_text(trace))),
        Finding::NotInductive { counterexample } => Some(failed_step(name, counterexample)),
        _ => None,
    }
}

/// What is false in the last state, or what never comes true. Lines after the first are indented.
pub(super) fn blame(blame: &Blame) -> String {
    let is_false =
        || format!("Now `{}` ({}) is {}{}.", blame.conjunct, blame.place, blamed_value(blame), for_whom(blame));
    let mut lines = vec![unanswered(blame).unwrap_or_else(is_false)];
    lines.extend(blame.standstill.as_deref().into_iter().flat_map(standstill));
    lines.join("\n  ")
}

/// As in ` for i = 1`, if any process is blamed.
pub(super) fn for_whom(blame: &Blame) -> String {
    if blame.processes.is_empty() { String::new() } else { format!(" for {}", blamed_processes(blame)) }
}

/// Completes "the blamed text is ...".
pub(super) fn blamed_value(blame: &Blame) -> String {
    if blame.out_of_range { "about to go out of range".to_owned() } else { blame.value.to_string() }
}

/// As in `i = 1, j = 2`.
pub(super) fn blamed_processes(blame: &Blame) -> String {
    let binding = |(name, number): (&String, &usize)| match blame.kinds.get(name) {
        Some(kind) => format!("{name} = {kind} {number}"),
        None => format!("{name} = {number}"),
    };
    blame.processes.iter().map(binding).join(", ")
}

/// As in `N = 2, 8 steps`. A model with no processes has no N to speak of.
pub(super) fn size_and_length(size: Option<String>, length: usize) -> String {
    size.into_iter().chain([count(length, "step")]).join(", ")
}

/// As in `N = 2, A = 1`.
fn constants(size: Option<String>, parameters: &Values) -> String {
    size.into_iter().chain(parameters.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
}

/// One line for the globals, and one for each process.
fn state_lines(state: &Values) -> Vec<String> {
    let owner = |cell: &str| {
        let (_, subscripts) = cell.split_once('[')?;
        let (kind, number) = parse_process(subscripts.split([',', ']']).next()?)?;
        Some((kind.map(str::to_owned), number))
    };
    let by_owner = state.iter().map(|(cell, value)| (owner(cell), format!("{cell} = {value}"))).into_group_map();
    by_owner.into_iter().sorted().map(|(_, cells)| cells.join(", ")).collect()
}

/// The whole state at the end of a run, on lines of its own.
fn last_state(trace: &Trace) -> String {
    let lines = trace.states().last().map(state_lines).unwrap_or_default();
    format!("\n  It is stuck in this state:\n    {}", lines.join("\n    "))
}

/// A line in the table of a run.
#[derive(Serialize)]
pub(super) struct Row {
    /// The position of the state that it tells of.
    state: usize,
    /// Transitions are numbered, and nothing else is.
    number: String,
    title: String,
    values: String,
}

impl Row {
    fn new(state: usize, title: &str, values: String) -> Self {
        Self { state, number: String::new(), title: title.to_owned(), values }
    }
}

/// A run, with only what changes at each step.
pub(super) fn trace_text(trace: &Trace) -> String {
    let cells = |row: Row| vec![format!("  {}", row.number), row.title, row.values];
    table(&trace_rows(trace).into_iter().map(cells).collect_vec())
}

/// The rows of [`trace_text`].
pub(super) fn trace_rows(trace: &Trace) -> Vec<Row> {
    let remarks = |state: usize, through_none: &Values| {
        let mut rows = Vec::new();
        if !through_none.is_empty() {
            rows.push(Row::new(state, "relies on reading through none", assignments(through_none)));
        }
        for mark in marks(trace, state) {
            rows.push(Row::new(state, &format!("-- {mark} --"), String::new()));
        }
        rows
    };
    let mut rows = Vec::new();
    let constants = constants(trace.size(), &trace.parameters);
    if !constants.is_empty() {
        rows.push(Row::new(0, "with", constants));
    }
    for (position, line) in state_lines(&trace.initial).into_iter().enumerate() {
        rows.push(Row::new(0, if position == 0 { "start" } else { "" }, line));
    }
    rows.extend(remarks(0, &trace.through_none));
    let mut taken = 0;
    for (state, step) in (1..).zip(&trace.steps) {
        let mut row = Row::new(state, &step_title(trace, step), assignments(&step.changes));
        if matches!(step.action, Action::Transition { .. }) {
            taken += 1;
            row.number = taken.to_string();
        }
        rows.push(row);
        rows.extend(remarks(state, &step.through_none));
    }
    rows
}

/// What happens in a step of `trace`. A grammar's processes go by their terms, as in `fork[4].take + diner[3].left`.
pub(super) fn step_title(trace: &Trace, step: &Step) -> String {
    match (&trace.instance, &step.action) {
        (Some(instance), Action::Transition { transition, movers, .. }) => {
            let ports = movers.iter().zip(transition.split('+'));
            ports.map(|(&process, label)| format!("{}.{label}", instance.cell(process))).join(" + ")
        }
        _ => step.title(),
    }
}

/// A counterexample to the induction of the property called `name`.
pub(super) fn failed_step(name: &str, failed: &FailedStep) -> String {
    let mut lines = vec![format!("`{name}` is not inductive, assuming {}:", failed.assumed.join(", "))];
    let constants = constants(failed.size(), &failed.parameters);
    if !constants.is_empty() {
        lines.push(format!("  with {constants}"));
    }
    let kind = match failed.step.action {
        Action::Transition { .. } => "transition",
        Action::Delay { .. } => "trajectory",
    };
    let place = failed.place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
    lines.push(format!("  {kind}{place}: {}", failed.step.title()));
    lines.push(before_and_after(failed));
    lines.push(format!("  {}", blame(&failed.broken)));
    lines.push("  It may still be true, if the state before is unreachable: `throng prove` finds out.".to_owned());
    lines.join("\n")
}

fn before_and_after(failed: &FailedStep) -> String {
    let mut rows = vec![vec!["  ".to_owned(), "before".to_owned(), "after".to_owned()]];
    for cell in failed.before.keys().chain(failed.step.through_none.keys()).unique() {
        let before = failed.before.get(cell).cloned().unwrap_or_default();
        let after = failed.after.get(cell).or(failed.step.through_none.get(cell)).cloned().unwrap_or_default();
        let mark = if failed.step.changes.contains_key(cell) { "changed" } else { "" };
        rows.push(vec![format!("  {cell}"), before, after, mark.to_owned()]);
    }
    table(&rows)
}
