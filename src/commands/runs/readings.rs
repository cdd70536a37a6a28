//! A saved run does not say in which reading of an UPPAAL file it was found, so `replay` tries each.

use crate::base::limits::MAX_PROCESSES;
use crate::front::network::Network;
use crate::front::syntax::ast::Breadth;
use crate::interpreter::trace::{Action, Trace};
use crate::model::Model;

/// The readings of the file of `network` other than its own.
pub fn other_readings(network: &Network) -> impl Iterator<Item = Network> {
    let all = [Breadth::Every, Breadth::WrittenAmongEvery, Breadth::Written];
    let others = all.into_iter().filter(|breadth| network.document.breadth != Some(*breadth));
    others.filter_map(|breadth| network.reread(breadth).ok().flatten())
}

/// `trace` in the terms of `model`. A run of release 0.1 chooses its quotients, and has no flags for range errors.
pub fn updated(trace: &Trace, model: &Model) -> Trace {
    let is_kept = |name: &String| !name.contains("quotient") || model.variables.iter().any(|it| it.name == *name);
    let mut trace = trace.clone();
    trace.parameters.retain(|name, _| is_kept(name));
    for step in &mut trace.steps {
        if let Action::Transition { choices, .. } = &mut step.action {
            choices.retain(|name, _| is_kept(name));
        }
    }
    for flag in model.variables.iter().filter(|variable| variable.name.contains("range_error")) {
        let cells = match flag.rank {
            0 => vec![flag.name.clone()],
            _ => (1..=trace.n.min(MAX_PROCESSES)).map(|k| format!("{}[{k}]", flag.name)).collect(),
        };
        for cell in cells {
            trace.initial.entry(cell).or_insert_with(|| false.to_string());
        }
    }
    trace
}
