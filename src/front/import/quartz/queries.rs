//! Files of queries, which speak of the program's labels, loops and `cont`s.

use std::ops::Range;

use itertools::Itertools;

use super::claims::Claims;
use super::machine::{Location, Machine};
use super::program::{Label, LabelGroup, cont};
use crate::front::import::Imported;
use crate::front::import::tree::{named, rewrite};
use crate::front::syntax::assertion::{LocationName, Region};
use crate::front::syntax::ast::{Document, Predicate};
use crate::front::syntax::expr::{Expr, Kind, Name};
use crate::model::PropertyKind;

/// Puts `files` in the automaton's names.
pub fn translate(files: &mut [Document], machine: &Machine, claims: &Claims) -> Imported<()> {
    let mut replaces_own = false;
    for file in files.iter_mut() {
        for predicate in &mut file.predicates {
            predicate.body = in_variables(&predicate.body, machine);
        }
        for property in &mut file.properties {
            property.formula = in_variables(&property.formula, machine);
            if let Kind::Within(region) = &mut property.formula.kind {
                in_locations(region, machine)?;
            }
            if property.kind == PropertyKind::Property && property.formula.temporal_claim().is_none() {
                property.formula = claims.with_no_conflict(property.formula.clone(), machine)?;
            }
            replaces_own |= property.kind != PropertyKind::Lemma;
        }
    }
    // Queries take the place of the program's assertions, and do not excuse its errors.
    if replaces_own && let Some(last) = files.last_mut() {
        last.properties.extend(claims.absence_of_errors());
    }
    Ok(())
}

/// Each label and each loop, with the labels that it stands for.
fn groups(machine: &Machine) -> impl Iterator<Item = LabelGroup> {
    let symbols = &machine.program.symbols;
    let alone = |(label, name): (Label, &Name)| LabelGroup { name: name.clone(), labels: label..label + 1 };
    symbols.labels.iter().enumerate().map(alone).chain(symbols.loops.iter().cloned())
}

/// The locations in which control is at one of `labels`.
fn locations_at(machine: &Machine, labels: Range<Label>) -> impl Iterator<Item = &Location> {
    machine.locations().filter(move |location| location.labels.iter().any(|label| labels.contains(label)))
}

/// For each label and each loop, a predicate of its name that says that control is there.
pub fn label_predicates(machine: &Machine) -> Imported<Vec<Predicate>> {
    let mut predicates = Vec::new();
    for LabelGroup { name, labels } in groups(machine) {
        let body = machine.program.growth.admit(machine.is_in(locations_at(machine, labels), &name.span))?;
        predicates.push(Predicate { name, parameters: Vec::new(), body });
    }
    Ok(predicates)
}

/// `formula` with each `cont(x)`, and each cell of a fixed array, as the variable of that name.
fn in_variables(formula: &Expr, machine: &Machine) -> Expr {
    rewrite(formula, &mut |part| match variable_name(&part, machine) {
        Some(name) => named(&Name::new(name, &part.span)),
        None => part,
    })
}

/// The name of the variable that `expr` means, if it is of the form `cont(x)` or `a[2]`.
fn variable_name(expr: &Expr, machine: &Machine) -> Option<String> {
    let [operand] = expr.operands.as_slice() else { return None };
    match (&expr.kind, &operand.kind) {
        (Kind::Call(function), _) if function.text == "cont" => Some(cont(&operand.as_name()?.text)),
        (Kind::Reference(array), Kind::Number(position)) => {
            let cell = format!("{}[{position}]", array.text);
            machine.program.symbols.variables.contains_key(&cell).then_some(cell)
        }
        _ => None,
    }
}

/// Replaces each label or loop by the locations at which control is there. Other names are left to mean locations.
fn in_locations(region: &mut Region, machine: &Machine) -> Imported<()> {
    let mut locations = Vec::new();
    for written in &region.locations {
        let span = &written.name.span;
        let text = written.automaton.iter().chain([&written.name]).map(|part| &part.text).join(".");
        let meant = match groups(machine).find(|group| group.name.text == text) {
            Some(group) => locations_at(machine, group.labels).collect_vec(),
            None if text == "start" => machine.steps[0].locations.iter().collect(),
            None => {
                locations.push(written.clone());
                continue;
            }
        };
        if meant.is_empty() {
            return Err(span.error(format!("control never gets to `{text}`")));
        }
        locations.extend(meant.iter().map(|at| LocationName { automaton: None, name: Name::new(&at.name.text, span) }));
    }
    region.locations = locations.into_iter().unique_by(|location| location.name.text.clone()).collect();
    Ok(())
}
