//! Warnings that a response holds for no good reason.

use std::sync::Arc;
use std::sync::mpsc::channel;

use itertools::Itertools;

use super::unobserved::unobserved;
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::base::wording::count;
use crate::commands::verify;
use crate::engines::Task;
use crate::engines::vacuity::{HollowWait, Sanity, hollow_wait, where_time_stops};
use crate::front::network::Network;
use crate::interpreter::audit::standstill_at_end;
use crate::interpreter::trace::{Tail, Trace};
use crate::kernel::progress::StuckFormulas;
use crate::kernel::semantics::Semantics;
use crate::model::{Model, Property};
use crate::outcome::Remark;

/// The warning for `property` of `plain`, which `task` has just proved in the model with its observer.
pub fn warning_for(task: Task, plain: &Model, property: &Property, sanity: Sanity) -> Result<Option<Remark>, GaveUp> {
    let Some(response) = property.goal.response().filter(|_| sanity != Sanity::Off) else { return Ok(None) };
    let semantics = Semantics::new(plain);
    let formulas = StuckFormulas::new(&semantics, task.budget);
    let timelock = formulas.deadlock().and_then(|deadlock| formulas.timelock_given(&deadlock));
    let no_wait = response.waits_at_most(plain, None);
    let name = &property.name;
    Ok(match hollow_wait(task, &no_wait, timelock.as_ref(), &property.span, sanity) {
        Ok(Some(HollowWait::NeverBegins)) => {
            let text = format!("`{name}` says nothing: its premise never holds unless its response does too");
            Some(Remark::at(&property.span, text))
        }
        Ok(Some(HollowWait::TimeStops(trace))) => timelock_warning(plain, property, &trace),
        Err(fault @ GaveUp::Internal(_)) => return Err(fault),
        Ok(None) => None,
        Err(reason) => {
            let text = format!("the search for signs that `{name}` is hollow is unfinished: {reason}");
            task.board.edit(|outcome| outcome.notes.push(Remark::new(text)));
            None
        }
    })
}

/// `None` unless the interpreter agrees that `observed` ends in a timelock of the model itself.
fn timelock_warning(plain: &Model, property: &Property, observed: &Trace) -> Option<Remark> {
    let trace = unobserved(plain, property, observed, Tail::Stuck)?;
    let limit = standstill_at_end(plain, &trace)?.time_stops_at?;
    let size = if trace.has_processes { format!(" with N = {}", trace.n) } else { String::new() };
    let text = format!(
        "`{}` holds only because time stops: after {}{size}, a wait is unanswered in a timelock, at `{}`",
        property.name,
        count(trace.length, "step"),
        limit.conjunct
    );
    Some(Remark { text, place: Some(limit.place) })
}

/// The warning for the responses called `names`, if time can stop anywhere in `network`.
pub fn warning_for_all(
    network: &Network,
    names: &[&str],
    sanity: Sanity,
    budget: &Budget,
) -> Result<Option<Remark>, Error> {
    if names.is_empty() || sanity == Sanity::Off {
        return Ok(None);
    }
    let (sender, receiver) = channel();
    let responses = network.model.properties.iter().filter(|it| names.contains(&it.name.as_str())).cloned().collect();
    let model = Arc::new(Model { properties: responses, ..(*network.model).clone() });
    verify::run(&Network { model, ..network.clone() }, budget, move |task| {
        sender.send(where_time_stops(task, sanity)?).ok();
        Ok(())
    })?;
    Ok(receiver.try_recv().ok().flatten().map(|Remark { text, place }| Remark {
        text: format!("`{}` may hold only because time stops: {text}", names.iter().format("`, `")),
        place,
    }))
}
