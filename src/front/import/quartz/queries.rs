//! Files of queries, which speak of the program's labels, loops and `cont`s.

use std::ops::Range;

use itertools::Itertools;

use super::claims::Claims;
use super::machine::{Location, Machine};
use super::program::{Label, cont};
use crate::front::import::Imported;
use crate::front::import::tree::{named, referent, rewrite};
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
    if let Some(last) = files.last_mut().filter(|_| replaces_own) {
        last.properties.extend(claims.absence_of_errors());
    }
    Ok(())
}

/// Each label and each loop, with the labels that it stands for.
fn groups(machine: &Machine) -> impl Iterator<Item = (&Name, Range<Label>)> {
    let symbols = &machine.program.symbols;
    let labels = symbols.labels.iter().enumerate().map(|(label, name)| (name, label..label + 1));
    labels.chain(symbols.loops.iter().map(|(name, labels)| (name, labels.clone())))
}

fn locations_at(machine: &Machine, labels: Range<Label>) -> impl Iterator<Item = &Location> {
    machine.locations().filter(move |location| location.labels.iter().any(|label| labels.contains(label)))
}

/// In a formula, a label or a loop says that control is there.
pub fn label_predicates(machine: &Machine) -> Imported<Vec<Predicate>> {
    let predicate = |(name, labels): (&Name, Range<Label>)| {
        let body = machine.program.growth.admit(machine.is_in(locations_at(machine, labels), &name.span))?;
        Ok(Predicate { name: name.clone(), parameters: Vec::new(), body })
    };
    groups(machine).map(predicate).collect()
}

/// `cont(x)` and `a[2]` are the names of variables.
fn in_variables(formula: &Expr, machine: &Machine) -> Expr {
    rewrite(formula, &mut |part| {
        let name = match (&part.kind, part.operands.as_slice()) {
            (Kind::Call(function), [variable]) if function.text == "cont" => {
                variable.as_name().map(|it| cont(&it.text))
            }
            (Kind::Reference(_), [Expr { kind: Kind::Number(position), .. }]) => {
                let cell = referent(&part).map(|array| format!("{array}[{position}]"));
                cell.filter(|cell| machine.program.symbols.variables.contains_key(cell))
            }
            _ => None,
        };
        name.map_or(part.clone(), |name| named(&Name::new(name, &part.span)))
    })
}

/// Replaces each label or loop by the locations at which control is there. Other names are left to mean locations.
fn in_locations(region: &mut Region, machine: &Machine) -> Imported<()> {
    let mut locations = Vec::new();
    for written in &region.locations {
        let span = &written.name.span;
        let text = written.automaton.iter().chain([&written.name]).map(|part| &part.text).join(".");
        let meant = match groups(machine).find(|(name, _)| name.text == text) {
            Some((_, labels)) => locations_at(machine, labels).collect_vec(),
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
