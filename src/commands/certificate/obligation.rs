//! The file for one proof obligation: that the invariant holds at first, or that one step keeps it.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::hints::{Hints, Premises};
use super::script::Script;
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::Sizes;
use crate::kernel::semantics::{Choice, Semantics, Step, StepKind, legal_facts, legal_facts_in};
use crate::logic::smtlib::comment;
use crate::logic::{Sort, Symbol, Term};
use crate::model::{CELL, Fact, Role};

/// A part of the induction.
pub enum Obligation {
    /// The invariant holds in every initial state.
    Initiation,
    /// This step keeps it.
    Consecution(Step),
}

/// With more locations that have invariants, a script leaves out those that it has no use for. There is a script for
/// each transition, so they would grow with the square of the model.
const FEW_INVARIANTS: usize = 32;

/// The script, if its instances alone are found to be unsatisfiable.
pub fn write(
    semantics: &Semantics,
    sizes: &Sizes,
    obligation: &Obligation,
    budget: &Budget,
) -> Result<Option<String>, GaveUp> {
    let model = semantics.model;
    if model.locations().filter(|location| !location.invariants.is_empty()).count() > FEW_INVARIANTS
        && let Some(named) = named_members(semantics, obligation)
    {
        let facts = legal_facts_in(model, |location| location.occupied.contains(|part| named.contains(part)));
        let title =
            "Some of what holds in every state. The invariants of locations that no formula below names are left out.";
        if let Some(script) = write_given(semantics, sizes, obligation, (title, &facts), budget)? {
            return Ok(Some(script));
        }
    }
    let title = "What holds in every state: assumptions, types, location invariants and constraints.";
    write_given(semantics, sizes, obligation, (title, &legal_facts(model)), budget)
}

/// The locations and other members that the step and the invariant name. `None` for a delay, which concerns them all.
fn named_members(semantics: &Semantics, obligation: &Obligation) -> Option<FxHashSet<Term>> {
    let mut terms = semantics.model.properties.iter().map(|property| &property.formula).collect_vec();
    match obligation {
        Obligation::Initiation => terms.push(&semantics.initial),
        Obligation::Consecution(step) if step.is_delay() => return None,
        Obligation::Consecution(step) => {
            terms.push(&step.guard);
            terms.extend(step.updates.iter().flat_map(|update| [&update.condition, &update.value]));
        }
    }
    let is_member = |part: &Term| part.as_value().is_some() && matches!(part.sort(), Sort::Enum { .. });
    Some(terms.into_iter().flat_map(|term| term.collect(is_member)).collect())
}

/// `write`, where the `legal` facts, under this `title`, are all that is known of every state.
fn write_given(
    semantics: &Semantics,
    sizes: &Sizes,
    obligation: &Obligation,
    (title, legal): (&str, &[Fact]),
    budget: &Budget,
) -> Result<Option<String>, GaveUp> {
    budget.check()?;
    let mut writer = Writer { script: Script::new(semantics), premises: Premises::default() };
    writer.script.section(title);
    writer.premises.legal = writer.assert_facts("always", legal);
    writer.script.section("The invariant.");
    let properties = semantics.model.properties.iter();
    let invariant = properties.map(|property| writer.script.named(&property.name, &property.formula)).collect_vec();
    let goals = match obligation {
        Obligation::Initiation => {
            writer.script.section("The state is initial.");
            writer.premises.step = writer.assert_facts("initially", &semantics.model.initial);
            invariant
        }
        Obligation::Consecution(step) => writer.consecution(step, legal, invariant),
    };
    let Writer { mut script, premises } = writer;
    script.section("The invariant is false there. No model means that this cannot happen.");
    script.assert(&Term::all(goals.iter().cloned()).not());
    let movers = match obligation {
        Obligation::Initiation => 0,
        Obligation::Consecution(step) => step.movers.len(),
    };
    let Some(hints) = Hints::find(&mut script, &premises, &goals, movers, sizes, budget)? else { return Ok(None) };
    hints.write(&mut script);
    if script.has_products {
        script.section("This file multiplies variables, which not every solver can decide. Try both cvc5 and Z3.");
    }
    Ok(Some(script.text + "\n(check-sat)\n"))
}

/// A script, and what it has asserted so far.
struct Writer<'s> {
    script: Script<'s>,
    premises: Premises,
}

impl Writer<'_> {
    fn assert(&mut self, name: &str, formula: &Term) -> Term {
        let plain = self.script.without_quantifiers(name, formula);
        self.script.assert(&plain);
        plain
    }

    fn assert_facts(&mut self, name: &str, facts: &[Fact]) -> Vec<Term> {
        let assert = |fact: &Fact| {
            self.script.text += &comment(&format!("line {}: {}", fact.span.line(), fact.span.excerpt()));
            self.assert(name, &fact.formula)
        };
        facts.iter().map(assert).collect()
    }

    /// States that `step` leads from a state within the invariant to a legal one. Returns the invariant in that state.
    fn consecution(&mut self, step: &Step, legal: &[Fact], invariant: Vec<Term>) -> Vec<Term> {
        let model = self.script.semantics.model;
        self.script.section("The invariant holds before the step.");
        for part in &invariant {
            self.script.assert(part);
        }
        self.premises.invariant = invariant.clone();
        self.assert_enabled(step);

        self.script.section("The state after the step. What has no primed name keeps its value.");
        let mut formulas = legal.iter().map(|fact| &fact.formula).collect_vec();
        formulas.extend(model.properties.iter().map(|property| &property.formula));
        let primed = self.define_state_after(step, &formulas);

        self.script.section("That state is legal too.");
        let mut changed = Vec::new();
        for fact in legal {
            let formula = primed.of(&fact.formula);
            if formula != fact.formula {
                changed.push(Fact { formula, span: fact.span.clone() });
            }
        }
        let legal_after = self.assert_facts("always'", &changed);
        self.premises.legal.extend(legal_after);

        self.script.section("The invariant in that state, where the step can change it.");
        let mut goals = invariant;
        for (goal, property) in goals.iter_mut().zip(&model.properties) {
            let after = primed.of(&property.formula);
            if after != property.formula {
                *goal = self.script.named(&format!("{}'", property.name), &after);
            }
        }
        goals
    }

    fn assert_enabled(&mut self, step: &Step) {
        match step.kind {
            StepKind::Transition(position) => {
                let line = self.script.semantics.model.transitions[position].span.line();
                self.script.section(&format!("The step of line {line} is enabled."));
            }
            StepKind::Delay { .. } if self.script.semantics.model.is_curved() => self.script.section(
                "Time passes, along a curve on which no comparison changes its sign, and no derivative of one.\n\
                 Every trajectory is a chain of such curves. These facts are true of each.",
            ),
            StepKind::Delay { .. } => self.script.section(
                "Time passes, in a straight line that crosses no boundary of a stop or of a non-convex\n\
                 invariant. Every trajectory is a chain of such lines.",
            ),
        }
        for mover in &step.movers {
            self.script.declare_process(mover, "mover");
        }
        self.premises.step = step.guard.conjuncts().iter().map(|part| self.assert("guard", part)).collect();
    }

    /// Defines as much of the state after `step` as `formulas` read.
    fn define_state_after(&mut self, step: &Step, formulas: &[&Term]) -> Primed {
        let semantics = self.script.semantics;
        let choice = Choice::new(semantics, vec![step.clone()]);
        let mut primed = Primed::default();
        let reads = formulas.iter().flat_map(|formula| formula.collect(|part| part.as_symbol().is_some()));
        let reads = reads.into_group_map_by(|read| read.as_symbol());
        for variable in semantics.model.variables.iter().filter(|variable| variable.role != Role::Input) {
            let Some(reads) = reads.get(&Some(variable.symbol(0))) else { continue };
            let name = format!("{}'", variable.name);
            let cell = variable.read(variable.any_cell());
            let mut value = self.script.without_quantifiers(&name, &choice.cell_after(&cell));
            if !reads.iter().flat_map(Term::args).all(Term::names_a_process) {
                // A read outside the network gets a value of its own in each state.
                let through_none = choice.after(&variable.read(CELL[..variable.rank].iter().map(|_| Term::none())));
                let is_inside = self.script.are_processes(cell.args());
                value = Term::ite(&is_inside, value, through_none.with_args(variable.any_cell()));
            }
            if value != cell {
                primed.0.insert(variable.symbol(0), self.script.define(&name, variable.rank, variable.sort, value));
            }
        }
        primed
    }
}

/// The function for the new value of each variable that has one.
#[derive(Default)]
struct Primed(FxHashMap<Symbol, Symbol>);

impl Primed {
    fn of(&self, term: &Term) -> Term {
        term.rewrite(&mut |part| {
            let symbol = self.0.get(&part.as_symbol()?)?;
            Some(Term::read(*symbol, part.sort(), part.args().iter().map(|subscript| self.of(subscript))))
        })
    }
}
