//! Declares the system's variables, each as a parameter or a global.

use rustc_hash::FxHashSet;

use super::automata::Draft;
use super::instances::System;
use super::{assignments, flows};
use crate::front::import::tree;
use crate::front::syntax::ast::Document;

/// A `const` that no edge assigns is a parameter. Any other variable that a flow may leave out has any rate then.
pub fn declare(system: &System, drafts: &[Draft], document: &mut Document) {
    let updates = drafts.iter().flat_map(|draft| &draft.edges).flat_map(|edge| &edge.transition.updates);
    let assigned: FxHashSet<&str> = updates.map(assignments::target).collect();
    let time_can_pass = drafts.iter().all(|draft| !draft.governed.is_empty());
    let governed: FxHashSet<&String> = drafts.iter().flat_map(always_governed).collect();

    for variable in system.variables.values() {
        let name = &variable.name;
        let type_name = if variable.is_int && variable.is_const { "int" } else { "real" };
        let declared = tree::variable(name.clone(), Vec::new(), type_name);
        if variable.is_const && !assigned.contains(name.text.as_str()) {
            document.parameters.push(declared);
        } else {
            document.globals.push(declared);
        }
        if !variable.is_const && time_can_pass && !governed.contains(&name.text) {
            document.flows.push(flows::any_rate(name));
        }
        if variable.is_int && !variable.is_const {
            let text = format!("`{}` is no `const`, so it may flow, and is read as a real", variable.path);
            document.notes.push(tree::note(text, &name.span));
        }
        if name.text != variable.path {
            let text = format!("the name `{}` is taken, so this variable is called `{}`", variable.path, name.text);
            document.notes.push(tree::note(text, &name.span));
        }
    }
}

/// The variables that the instance gives a flow wherever it lets time pass.
fn always_governed(draft: &Draft) -> impl Iterator<Item = &String> {
    let candidates = draft.governed.first().into_iter().flatten();
    candidates.filter(|name| draft.governed.iter().all(|primed| primed.contains(*name)))
}
