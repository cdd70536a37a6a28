//! Replays and simulations for the terminal.

use itertools::Itertools;

use super::evidence::{blame, size_and_length, trace_text};
use super::table::paragraphs;
use super::text::remark_line;
use crate::base::wording::count;
use crate::commands::runs::{Ending, Refusal, Replay, Replays, Ruling, Simulation};
use crate::interpreter::trace::size_text;
use crate::outcome::{Finding, PropertyOutcome};

/// Whether each run replays, and if not, where it stops.
pub fn replay_text(replays: &Replays) -> String {
    replays.runs.iter().map(ruling_text).collect()
}

fn ruling_text(replay: &Replay) -> String {
    let purpose = replay.property.as_ref().map(|name| format!(" for `{name}`")).unwrap_or_default();
    let size = size_text(replay.n, replay.has_processes, &replay.sizes);
    let run = format!("The run{purpose} ({})", size_and_length(size, replay.length));
    let lines = match &replay.ruling {
        Ruling::Replays { broken: None } => vec![format!("{run} replays.")],
        Ruling::Replays { broken: Some(broken) } => {
            [format!("{run} replays.")].into_iter().chain(blame(broken).split("\n  ").map(str::to_owned)).collect()
        }
        Ruling::Refused(Refusal { at, reason, .. }) => vec![format!("{run} is refused {at}:"), reason.clone()],
        Ruling::Unknown { reason } => vec![format!("{run} is undecided: {reason}.")],
    };
    // Names come from the saved file, and must not start lines of their own.
    lines.iter().map(|line| line.replace(char::is_control, " ")).join("\n  ") + "\n"
}

/// The run, what it shows of the properties, and why it ends.
pub fn simulation_text(Simulation { seed, ending, trace, outcome }: &Simulation) -> String {
    let run = trace.iter().map(trace_text).join("");
    let mut findings = Vec::new();
    for PropertyOutcome { name, finding, .. } in &outcome.properties {
        match finding {
            Finding::Violated { broken, .. } => findings.push(format!("`{name}` is violated. {}", blame(broken))),
            Finding::Reached { trace } => {
                findings.push(format!("`{name}` is reached in {}.", count(trace.length, "step")))
            }
            _ => {}
        }
    }
    findings.extend(outcome.notes.iter().map(|note| remark_line("note", note)));
    let ending = match ending {
        Ending::Complete => "it violates no property, which proves nothing",
        Ending::Violation => "it stops at the first violation",
        Ending::Stuck => "then no enabled transition was found",
        Ending::LongNumbers => "then its numbers grew too long",
        Ending::CutShort => "then it was interrupted or ran out of time",
    };
    let steps = count(trace.as_ref().map_or(0, |trace| trace.length), "step");
    paragraphs([run, findings.join("\n"), format!("A random run of {steps}, from seed {seed}; {ending}.")])
}
