//! Replays and simulations for the terminal.

use itertools::Itertools;

use super::text::{blame, remark_line, size_and_length, trace_text};
use crate::base::wording::count;
use crate::commands::runs::{Ending, Refusal, Replay, Replays, Ruling, Simulation};
use crate::outcome::Finding;

/// Whether each run replays, and if not, where it stops.
pub fn replay_text(replays: &Replays) -> String {
    let paragraph = |Replay { property, n, has_processes, length, ruling }: &Replay| {
        let purpose = property.as_ref().map(|name| format!(" for `{name}`")).unwrap_or_default();
        let (ruling, detail) = match ruling {
            Ruling::Replays { broken } => ("replays.".to_owned(), broken.as_ref().map(blame)),
            Ruling::Refused(Refusal { at, reason, .. }) => (format!("is refused {at}:"), Some(reason.clone())),
            Ruling::Unknown { reason } => (format!("is undecided: {reason}."), None),
        };
        let heading = format!("The run{purpose} ({}) {ruling}", size_and_length(*n, *has_processes, *length));
        [heading].iter().chain(&detail).map(|line| line.replace(char::is_control, " ")).join("\n  ") + "\n"
    };
    replays.runs.iter().map(paragraph).collect()
}

/// The run, what it shows of the properties, and why it ends.
pub fn simulation_text(Simulation { seed, ending, trace, outcome }: &Simulation) -> String {
    let run = trace.iter().map(trace_text).join("");
    let findings = outcome.properties.iter().filter_map(|property| match &property.finding {
        Finding::Violated { broken, .. } => Some(format!("`{}` is violated. {}", property.name, blame(broken))),
        Finding::Reached { trace } => {
            Some(format!("`{}` is reached in {}.", property.name, count(trace.length, "step")))
        }
        _ => None,
    });
    let findings = findings.chain(outcome.notes.iter().map(|note| remark_line("note", note))).join("\n");
    let ending = match ending {
        Ending::Complete => "it violates no property, which proves nothing",
        Ending::Violation => "it stops at the first violation",
        Ending::Stuck => "then no enabled transition was found",
        Ending::LongNumbers => "then its numbers grew too long",
        Ending::CutShort => "then it was interrupted or ran out of time",
    };
    let steps = count(trace.as_ref().map_or(0, |trace| trace.length), "step");
    let sections = [run, findings, format!("A random run of {steps}, from seed {seed}; {ending}.")];
    sections.iter().filter(|section| !section.is_empty()).join("\n\n") + "\n"
}
