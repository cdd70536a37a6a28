//! Assignments. An equation for one new value is an update. For any other relation the new values are chosen, and a
//! guard says which will do.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::automata::Draft;
use super::formulas::{self, PRIME, Scope, primed_variable, primed_variables, with_prime};
use super::instances::{Instance, Meaning, System};
use crate::front::import::text::Text;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Transition, Update};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

/// The names of an instance in one of its assignments.
struct InAssignment<'i>(&'i Instance<'i>);

impl Scope for InAssignment<'_> {
    fn value(&self, name: Name) -> Imported<Expr> {
        self.0.value(name)
    }

    fn primed(&self, name: Name) -> Imported<Expr> {
        match self.0.meaning(&name)? {
            Meaning::Variable(variable) => Ok(with_prime(variable, &name.span)),
            other => other.value(&name),
        }
    }

    fn assigns(&self) -> bool {
        true
    }
}

/// Adds the choices, guards and updates that say the same as `text`.
pub fn add(text: &Text, instance: &Instance, system: &System, transition: &mut Transition) -> Imported<()> {
    let conjuncts = formulas::conjuncts(Some(text), &InAssignment(instance))?;
    let is_relation = conjuncts.iter().any(|conjunct| conjunct.span.excerpt().contains(PRIME));
    let mentions: FxHashMap<&str, usize> = conjuncts.iter().flat_map(primed_variables).counts().into_iter().collect();
    let mut chosen = BTreeSet::new();
    for conjunct in &conjuncts {
        if let Some(update) = as_update(conjunct, &mentions) {
            transition.updates.push(update);
            continue;
        }
        if primed_variables(conjunct).next().is_none() {
            if is_identity_of_a_number(conjunct)? {
                continue;
            }
            if !is_relation && !matches!(conjunct.kind, Kind::Truth(_)) {
                let error = conjunct.span.error("this part of the assignment sets no variable");
                return Err(error.with_help("write `x := e` to set `x`, or move a condition to the guard"));
            }
        }
        require_same_variables(conjunct)?;
        choose_new_values(conjunct, system, &mut chosen, transition)?;
        transition.guards.push(conjunct.clone().into());
    }
    Ok(())
}

/// Gives each variable that `relation` primes a value of the transition's choice, unless it is among those `chosen`.
fn choose_new_values<'e>(
    relation: &'e Expr,
    system: &System,
    chosen: &mut BTreeSet<&'e str>,
    transition: &mut Transition,
) -> Imported<()> {
    for part in tree::parts(relation) {
        let Some(name) = primed_variable(part) else { continue };
        if !chosen.insert(name) {
            continue;
        }
        if system.variables[name].is_const {
            return Err(part.span.error("a relation cannot prime a `const`"));
        }
        // The choice has the primed name, so the relation reads it as it stands.
        let choice = Name::new(format!("{name}{PRIME}"), &part.span);
        transition.choices.push(tree::variable(choice, Vec::new(), "real"));
        let target = tree::named(&Name::new(name, &part.span));
        transition.updates.push(tree::assignment(target, part.clone(), &relation.span));
    }
    Ok(())
}

/// `x' == e` as `x := e`, if nothing else speaks of `x'`. `mentions` counts the primes on each variable.
fn as_update(conjunct: &Expr, mentions: &FxHashMap<&str, usize>) -> Option<Update> {
    for (primed, value) in tree::sides(conjunct) {
        let Some(name) = primed_variable(primed) else { continue };
        if mentions[name] == 1 && primed_variables(value).next().is_none() {
            let target = tree::named(&Name::new(name, &primed.span));
            return Some(tree::assignment(target, value.clone(), &conjunct.span));
        }
    }
    None
}

/// Whether `conjunct` was `c := c` for a param that is mapped to a number. Such a param can get no other value.
fn is_identity_of_a_number(conjunct: &Expr) -> Imported<bool> {
    let Some((target, value)) = tree::sides(conjunct).next() else { return Ok(false) };
    let Kind::Number(number) = &target.kind else { return Ok(false) };
    // Only the text tells such a param from a number that was written.
    if !target.span.text().starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return Ok(false);
    }
    match tree::evaluate(value, &|_| None) {
        Some(value) if value == *number => Ok(true),
        _ => Err(target.span.error(format!("`{}` is mapped to a number, so it cannot change", target.span.text()))),
    }
}

/// Refuses a relation such as `x' == 1 | y' == 1`: the variable that a case leaves out might keep its value, or take any.
fn require_same_variables(relation: &Expr) -> Imported<()> {
    for cases in tree::parts(relation).filter(|part| part.is(Operator::Or)) {
        if !cases.operands.iter().map(|case| primed_variables(case).collect::<BTreeSet<_>>()).all_equal() {
            let error = cases.span.error("the cases of this assignment set different variables");
            return Err(error.with_help("set each in every case: `x' == x` keeps its value"));
        }
    }
    Ok(())
}

/// Drops each `x := x`, unless it holds back another party to the label that would change `x`.
pub fn drop_identities(drafts: &mut [Draft]) {
    // For each label and variable, the instances that may change the variable on that label.
    let mut changers: FxHashMap<(String, String), BTreeSet<usize>> = FxHashMap::default();
    for (position, draft) in drafts.iter().enumerate() {
        for transition in draft.edges.iter().map(|edge| &edge.transition) {
            let Some(label) = &transition.label else { continue };
            for update in transition.updates.iter().filter(|update| !is_identity(update)) {
                changers.entry((label.text.clone(), target(update).to_owned())).or_default().insert(position);
            }
        }
    }
    for (position, draft) in drafts.iter_mut().enumerate() {
        for Transition { label, updates, .. } in draft.edges.iter_mut().map(|edge| &mut edge.transition) {
            let is_contested = |update: &Update| {
                let Some(label) = label.as_ref() else { return false };
                let changers = changers.get(&(label.text.clone(), target(update).to_owned()));
                changers.is_some_and(|changers| changers.iter().any(|&other| other != position))
            };
            updates.retain(|update| !is_identity(update) || is_contested(update));
        }
    }
}

/// The variable that an update of this importer sets.
pub fn target(update: &Update) -> &str {
    tree::referent(&update.target).expect("a target is a variable")
}

fn is_identity(update: &Update) -> bool {
    update.value.as_ref().and_then(tree::referent) == Some(target(update))
}
