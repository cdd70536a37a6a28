//! Warnings that a response holds for no good reason.

use std::sync::mpsc::channel;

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
use crate::kernel::progress::{Observed, StuckFormulas};
use crate::kernel::semantics::Semantics;
use crate::model::{Model, Property};
use crate::outcome::Remark;

/// What a look at a response that is proved comes to.
pub enum Doubt {
    None,
    Warning(Remark),
    Unfinished(GaveUp),
}

/// Looks for a timelock during a wait, a premise that starts none, and then any state from which time cannot go on.
pub fn examine(network: &Network, property: &Property, sanity: Sanity, budget: &Budget) -> Result<Doubt, Error> {
    let Some(observed) = Observed::new(&network.model, property).filter(|_| sanity != Sanity::Off) else {
        return Ok(Doubt::None);
    };
    let plain = network.model.clone();
    let own = property.clone();
    let of_wait = move |task: Task| warning_of_wait(task, &plain, &own, sanity);
    let doubt = ask(network, observed.model(), property, budget, of_wait)?;
    if !matches!(doubt, Doubt::None) {
        return Ok(doubt);
    }
    let name = property.name.clone();
    ask(network, &network.model, property, budget, move |task| {
        Ok(where_time_stops(task, sanity)?.map(|Remark { text, place }| Remark {
            text: format!("`{name}` may hold only because time stops: {text}"),
            place,
        }))
    })
}

/// Runs `look` on `model`, with `property` for its only goal.
fn ask(
    network: &Network,
    model: &Model,
    property: &Property,
    budget: &Budget,
    look: impl FnOnce(Task) -> Result<Option<Remark>, GaveUp> + Send + 'static,
) -> Result<Doubt, Error> {
    let model = Model { properties: vec![property.clone()], ..model.clone() }.into();
    let (sender, receiver) = channel();
    verify::run(&Network { model, ..network.clone() }, budget, move |task| {
        sender.send(look(task)).ok();
        Ok(())
    })?;
    match receiver.try_recv().unwrap_or_else(|_| Err(budget.check().err().unwrap_or(GaveUp::Undecided))) {
        Ok(warning) => Ok(warning.map_or(Doubt::None, Doubt::Warning)),
        Err(GaveUp::Internal(fault)) => Err(Error::Internal(fault)),
        Err(reason) => Ok(Doubt::Unfinished(reason)),
    }
}

/// `task` is about `plain` with the observer of `property`.
fn warning_of_wait(task: Task, plain: &Model, property: &Property, sanity: Sanity) -> Result<Option<Remark>, GaveUp> {
    let Some(response) = property.goal.response() else { return Ok(None) };
    let semantics = Semantics::new(plain);
    let formulas = StuckFormulas::new(&semantics, task.budget);
    let timelock = formulas.deadlock().and_then(|deadlock| formulas.timelock_given(&deadlock));
    let no_wait = response.waits_at_most(plain, None);
    Ok(match hollow_wait(task, &no_wait, timelock.as_ref(), &property.span, sanity)? {
        Some(HollowWait::NeverBegins) => {
            let text =
                format!("`{}` says nothing: its premise never holds unless its response does too", property.name);
            Some(Remark::at(&property.span, text))
        }
        Some(HollowWait::TimeStops(trace)) => timelock_warning(plain, property, &trace),
        None => None,
    })
}

/// `None` unless the interpreter agrees that `observed` ends in a timelock of the model itself.
fn timelock_warning(plain: &Model, property: &Property, observed: &Trace) -> Option<Remark> {
    let trace = unobserved(plain, property, observed, Tail::Stuck)?;
    let limit = standstill_at_end(plain, &trace)?.time_stops_at?;
    let size = trace.size().map(|size| format!(" with {size}")).unwrap_or_default();
    let text = format!(
        "`{}` holds only because time stops: after {}{size}, a wait is unanswered in a timelock, at `{}`",
        property.name,
        count(trace.length, "step"),
        limit.conjunct
    );
    Some(Remark { text, place: Some(limit.place) })
}
