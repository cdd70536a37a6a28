//! The replies of `explore`, for the terminal.

use itertools::Itertools;

use super::evidence::{evidence, failed_step};
use super::table::table;
use super::text::{remark_line, tally, text};
use crate::base::wording::count;
use crate::commands::explore::{COMMANDS, Counterexample, Group, Reply, Session};
use crate::interpreter::trace::{Action, process_text};
use crate::outcome::{Outcome, Verdict};

/// What to show after a command, given the session as it is afterwards.
pub fn reply_text(session: &Session, reply: &Reply) -> String {
    let shown = session.counterexample();
    let lines = match reply {
        Reply::Standing => status(session),
        Reply::Added(lemma) => format!("Added {lemma}\n{}", status(session)),
        Reply::Conjecture => conjecture(session),
        Reply::Tested(outcome) => match shown {
            Some(shown) if keeps_all(shown) && outcome.summary() == Verdict::Violated => {
                format!("{}\nThis run meets all the facts, so `{}` itself may be false.", found(outcome), shown.broken)
            }
            _ => found(outcome),
        },
        Reply::Refused(outcome) => format!("{}\nThe lemma is not added.", found(outcome)),
        Reply::Minimised { depth, max_n } => {
            let sizes = if session.outcome().sizes.is_some() { format!(" for N <= {max_n}") } else { String::new() };
            format!("{}\nNo violation in {}{sizes}.", conjecture(session), count(*depth, "step"))
        }
        Reply::Values => shown.map(values).unwrap_or_default(),
        Reply::List => session.properties().into_iter().chain(session.lemmas()).join("\n"),
        Reply::Help => help(),
        Reply::Nothing => return String::new(),
    };
    lines + "\n"
}

fn keeps_all(shown: &Counterexample) -> bool {
    shown.facts.iter().all(|fact| fact.kept)
}

/// Where the session stands: its counterexample, or else its verdicts.
fn status(session: &Session) -> String {
    let outcome = session.outcome();
    match session.counterexample() {
        Some(shown) if keeps_all(shown) => facts(shown),
        Some(shown) => format!("{}\n{}", facts(shown), conjecture(session)),
        None if outcome.summary() == Verdict::Proved => {
            let names = outcome.properties.iter().map(|property| &property.name).join(", ");
            let warnings = outcome.warnings.iter().map(|warning| remark_line("warning", warning));
            [format!("{}: {names}", tally([outcome]))].into_iter().chain(warnings).join("\n")
        }
        None => text(outcome).trim_end().to_owned(),
    }
}

/// The numbered facts of a counterexample, under the heading of each group.
fn facts(shown: &Counterexample) -> String {
    let step = match &shown.values.step.action {
        Action::Delay { .. } => "the passing of time".to_owned(),
        Action::Transition { transition, movers, .. } if movers.is_empty() => format!("`{transition}`"),
        Action::Transition { transition, .. } => {
            let movers = shown.values.step.mover_ids(&shown.values.sizes);
            format!("`{transition}` by {}", movers.iter().map(|mover| &shown.processes[mover - 1]).format(", "))
        }
    };
    let rows = shown.facts.iter().enumerate().map(|(k, fact)| {
        let starts_group = k == 0 || shown.facts[k - 1].group != fact.group;
        let heading = match fact.group {
            _ if !starts_group => "",
            Group::State => "state",
            Group::Needed => "the step needs",
            Group::Relation => "also true",
            Group::Added => "added",
        };
        let mark = if fact.kept { "" } else { "  (dropped)" };
        vec![format!("  {heading}"), format!("{:>3}", k + 1), format!("{}{mark}", fact.text)]
    });
    let size = shown.values.size().map(|size| format!("with {size}, ")).unwrap_or_default();
    let kinds = if shown.values.sizes.is_empty() { String::new() } else { format!(" Here {}.", names(shown)) };
    format!("`{}` is not inductive: {size}{step} breaks it.{kinds}\n{}", shown.broken, table(&rows.collect_vec()))
}

fn conjecture(session: &Session) -> String {
    let facts = session.counterexample().into_iter().flat_map(|shown| &shown.facts);
    let kept = facts.positions(|fact| fact.kept).map(|k| k + 1).join(" ");
    let kept = if kept.is_empty() { "no facts" } else { &kept };
    format!("Conjecture, from {kept}: {}", session.conjecture().unwrap_or_default())
}

/// The run that a search for one formula found, or else how far it looked.
fn found(outcome: &Outcome) -> String {
    let result = |property| evidence(property).unwrap_or_else(|| format!("Not refuted: {}.", property.finding.gist()));
    outcome.properties.iter().map(result).join("\n")
}

/// The counterexample with its values, and which process each name in the facts stands for.
fn values(shown: &Counterexample) -> String {
    let step = failed_step(&shown.broken, &shown.values);
    if !shown.values.has_processes {
        return step;
    }
    format!("{step}\n  In the facts, {}.", names(shown))
}

/// The process that each name in the facts stands for, as in `i = 1, j = 2`.
fn names(shown: &Counterexample) -> String {
    let process = |id| process_text(&shown.values.sizes, id);
    shown.processes.iter().zip(1..).map(|(name, id)| format!("{name} = {}", process(id))).join(", ")
}

fn help() -> String {
    let rows = COMMANDS.iter().map(|(name, arguments, job)| vec![format!("  {name} {arguments}"), (*job).to_owned()]);
    let facts = "The conjecture says that no processes ever satisfy all the facts that are kept.\n\
                 FACTS are numbers, ranges or formulas, as in `1 3-5, x[i] > x[j]`.";
    format!("{}\n{facts}", table(&rows.collect_vec()))
}
