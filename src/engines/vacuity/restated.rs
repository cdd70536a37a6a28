//! Properties that say nothing of what the model does.

use itertools::Itertools;

use super::Audit;
use super::probe::{for_some_movers, only, probe};
use super::seen::Walks;
use super::windows::{Windows, query_about};
use crate::base::budget::GaveUp;
use crate::kernel::contradiction;
use crate::kernel::semantics::{Step, StepKind, legal_facts};
use crate::logic::{Constraint, Op, Relation, Sort, Term};
use crate::model::{Fact, Location, Model, Property, Role, Variable};
use crate::outcome::{Remark, Verdict};

/// What a property amounts to, if it follows from the types and invariants alone.
enum Emptiness {
    Valid,
    /// It restates this, which blocks the step where the property would break.
    Restates(String, StepKind),
}

pub(super) fn warn_of_empty_properties(audit: &Audit, walks: &mut Walks) -> Result<(), GaveUp> {
    let model = audit.task.model();
    let facts = legal_facts(model);
    let mut samples = None;
    if let Some(&n) = Walks::sizes(audit.task, audit.plan).first() {
        samples = walks.samples(n)?;
    }
    // Nearly always such a state is easy to find, and spares the solver.
    let has_breach = |property: &Property| samples.as_ref().is_some_and(|it| it.finds_legal_breach(&property.formula));
    let breached = audit.properties().map(has_breach).collect_vec();
    let excuses_deadlines = breached.contains(&true);
    let mut found = Vec::new();
    for (property, says_more) in audit.properties().zip(breached) {
        found.push(if says_more { None } else { emptiness(audit, property, &facts, excuses_deadlines)? });
    }
    let some_property_says_more = found.iter().any(Option::is_none);
    for (property, emptiness) in audit.properties().zip(found) {
        let name = &property.name;
        let (what, effect) = match emptiness {
            None => continue,
            Some(Emptiness::Valid) => {
                let text = format!("`{name}` simplifies to true, so it says nothing of the model's runs");
                audit.warn(Remark::at(&property.span, text));
                continue;
            }
            // An invariant is the usual way to state a deadline, and a list of properties may well repeat it.
            Some(Emptiness::Restates(_, StepKind::Delay { .. })) if some_property_says_more => continue,
            Some(Emptiness::Restates(what, StepKind::Delay { .. })) => (what, "stops time".to_owned()),
            Some(Emptiness::Restates(what, StepKind::Transition(position))) => {
                let transition = &model.transitions[position];
                (what, format!("blocks `{}` (line {})", transition.name, transition.span.line()))
            }
        };
        let text = format!("`{name}` only restates {what}, which {effect} where the property would break");
        audit.warn(Remark::at(&property.span, text));
    }
    Ok(())
}

/// With `excuses_deadlines`, a property that restates an invariant which only stops time is of no interest.
fn emptiness(
    audit: &Audit,
    property: &Property,
    facts: &[Fact],
    excuses_deadlines: bool,
) -> Result<Option<Emptiness>, GaveUp> {
    let model = audit.task.model();
    let Some(culprits) = implying_facts(audit, property, facts)? else { return Ok(None) };
    let what = match culprits.iter().find(|&&k| k >= model.assumptions.len()) {
        Some(&restated) => describe(model, &facts[restated]),
        // What follows from the assumptions is a fact about the constants, and may well be worth checking.
        None if !culprits.is_empty() => return Ok(None),
        None => match bounded_pointer(model, property) {
            Some(pointer) => type_of(pointer),
            None => return Ok(Some(Emptiness::Valid)),
        },
    };
    // The legal facts imply the property, and most steps need no more than that of them.
    let mut tests = [&[], audit.task.semantics().legal.as_slice()].map(|facts| Windows::new(audit.task, facts));
    for step in audit.task.semantics().steps() {
        let is_excused = excuses_deadlines && !culprits.is_empty() && matches!(step.kind, StepKind::Delay { .. });
        if !is_excused && may_be_blocked(audit, &step, property, &mut tests)? {
            return Ok(Some(Emptiness::Restates(what, step.kind)));
        }
    }
    Ok(culprits.is_empty().then_some(Emptiness::Valid))
}

/// A minimal set of `facts` from which `property` follows, if it follows from all.
fn implying_facts(audit: &Audit, property: &Property, facts: &[Fact]) -> Result<Option<Vec<usize>>, GaveUp> {
    let model = audit.task.model();
    let read = property.formula.collect(|part| part.as_symbol().is_some());
    let shares_a_variable = |fact: &Fact| {
        fact.formula
            .contains(|part| part.as_symbol().is_some() && read.iter().any(|own| own.as_symbol() == part.as_symbol()))
    };
    // A fact about none of its variables could help only by way of the constants, which the assumptions are about.
    let relevant =
        (0..facts.len()).filter(|&k| k < model.assumptions.len() || shares_a_variable(&facts[k])).collect_vec();
    let formulas = relevant.iter().map(|&k| facts[k].formula.clone()).collect_vec();
    let mut query = query_about(audit.task, &property.formula.not())?;
    let core = contradiction(&mut query, &formulas)?;
    Ok(core.map(|core| core.into_iter().map(|k| relevant[k]).collect()))
}

fn describe(model: &Model, fact: &Fact) -> String {
    match model.variables.iter().find(|variable| variable.span.range() == fact.span.range()) {
        Some(variable) => type_of(variable),
        None => format!("`{}` (line {})", fact.span.excerpt(), fact.span.line()),
    }
}

fn type_of(variable: &Variable) -> String {
    format!("the type of `{}` (line {})", variable.name, variable.span.line())
}

/// An `index` that `property` reads. The solver knows its range without being told.
fn bounded_pointer<'m>(model: &'m Model, property: &Property) -> Option<&'m Variable> {
    let read = property.formula.find(&mut |part| part.as_symbol().is_some() && part.sort() == Sort::Index)?;
    model.variable(read.as_symbol()?)
}

/// `false` if, wherever the guard of `step` holds in a reachable state, the step keeps `property` by itself.
///
/// `tests` may show that for any state, and are tried in turn.
fn may_be_blocked(audit: &Audit, step: &Step, property: &Property, tests: &mut [Windows]) -> Result<bool, GaveUp> {
    let semantics = audit.task.semantics();
    let after = only(semantics, step).after(&property.formula);
    if after == property.formula {
        return Ok(false);
    }
    let would_break = written_guard(semantics.model, step).and(&after.not());
    for test in tests {
        if !test.allow(&would_break, step.movers.len(), &property.formula)? {
            return Ok(false);
        }
    }
    let target = for_some_movers(semantics, step, &would_break);
    Ok(probe(audit, vec![(target, &property.span)])? != [Verdict::Unreachable])
}

/// The guard of `step`, without the check that a computed id is in range.
fn written_guard(model: &Model, step: &Step) -> Term {
    let StepKind::Transition(position) = step.kind else { return step.guard.clone() };
    let transition = &model.transitions[position];
    let binders = transition.movers.iter().map(|mover| mover.id).collect_vec();
    Term::distinct(&step.movers).and(&transition.guard().bind(&binders, &step.movers))
}

/// A real with no flow that is only ever given the value that it starts with was probably meant to be a clock.
pub(super) fn warn_of_frozen_reals(audit: &Audit) {
    let model = audit.task.model();
    let stops_time = |location: &Location| location.stops.iter().any(|stop| stop.formula.is_true());
    if model.automata.iter().any(|automaton| automaton.locations.iter().all(stops_time)) {
        return;
    }
    // A rate of 0 that is written out is no oversight.
    let has_flow = |id| model.locations().flat_map(|location| &location.flows).any(|(flowing, _)| *flowing == id);
    let is_still = |variable: &&Variable| {
        variable.role == Role::State && variable.sort == Sort::Real && !variable.continuous && !has_flow(variable.id)
    };
    for variable in model.variables.iter().filter(is_still) {
        let Some(start) = initial_value(model, variable) else { continue };
        let updates = model.transitions.iter().flat_map(|transition| &transition.updates);
        let mut writes = updates.filter(|update| update.variable == variable.id);
        let reads_it = |part: &Term| part.as_symbol() == Some(variable.symbol(0));
        let bounds_it =
            |part: &Term| matches!(part.op(), Op::Compare(Relation::Le | Relation::Lt)) && part.contains(reads_it);
        let matters =
            writes.clone().next().is_some() || audit.properties().any(|goal| goal.formula.contains(bounds_it));
        if matters && writes.all(|update| update.value == start) {
            let value = start.as_value().expect("it is a number");
            let text = format!("`{}` is always {value}: it has no flow, so time does not change it", variable.name);
            audit.warn(Remark::at(&variable.span, text));
        }
    }
}

/// The number that every cell of `variable` starts with, if the model plainly says so.
fn initial_value(model: &Model, variable: &Variable) -> Option<Term> {
    model.initial.iter().flat_map(|fact| fact.formula.conjuncts()).find_map(|conjunct| {
        let mut equation = &conjunct;
        while let Op::Forall(_) = equation.op() {
            equation = &equation.args()[0];
        }
        let Constraint { expression, relation } = Constraint::of(equation)?;
        let [(cell, _)] = expression.terms.as_slice() else { return None };
        let is_every_cell = cell.args().iter().all(Term::has_bound) && cell.args().iter().all_unique();
        let is_about_it = cell.as_symbol() == Some(variable.symbol(0)) && is_every_cell;
        (is_about_it && relation == Relation::Eq).then(|| expression.solved_for(cell))?.map(|value| value.to_term())
    })
}
