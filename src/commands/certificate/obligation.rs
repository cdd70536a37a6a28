//! The file for one proof obligation: that the invariant holds at first, or that one step keeps it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::hints::{Hints, Premises};
use super::script::Script;
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::Sizes;
use crate::kernel::semantics::{Choice, Semantics, Step, StepKind, legal_facts};
use crate::logic::smtlib::comment;
use crate::logic::{Symbol, Term};
use crate::model::{CELL, Fact, Role};

/// What is asked: `None` is initiation.
pub type Obligation = Option<Step>;

/// The script, if its instances alone are found to be unsatisfiable.
pub fn write(
    semantics: &Semantics,
    sizes: &Sizes,
    obligation: &Obligation,
    budget: &Budget,
) -> Result<Option<String>, GaveUp> {
    budget.check()?;
    let mut writer = Writer { script: Script::new(semantics), premises: Premises::default() };
    writer.script.section("What holds in every state: assumptions, types, location invariants and constraints.");
    let legal = legal_facts(semantics.model);
    writer.premises.legal = writer.assert_facts("always", &legal);
    writer.script.section("The invariant.");
    let properties = semantics.model.properties.iter();
    let invariant = properties.map(|property| writer.script.named(&property.name, &property.formula)).collect_vec();
    let goals = match obligation {
        None => {
            writer.script.section("The state is initial.");
            writer.premises.step = writer.assert_facts("initially", &semantics.model.initial);
            invariant
        }
        Some(step) => writer.consecution(step, &legal, invariant),
    };
    let Writer { mut script, premises } = writer;
    script.section("The invariant is false there. No model means that this cannot happen.");
    script.assert(&Term::all(goals.iter().cloned()).not());
    let movers = obligation.as_ref().map_or(0, |step| step.movers.len());
    let Some(hints) = Hints::find(&script, &premises, &goals, movers, sizes, budget)? else { return Ok(None) };
    hints.write(&mut script);
    Ok(Some(script.text + "\n(check-sat)\n"))
}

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

    /// Returns the invariant after the step.
    fn consecution(&mut self, step: &Step, legal: &[Fact], invariant: Vec<Term>) -> Vec<Term> {
        let model = self.script.semantics.model;
        self.script.section("The invariant holds before the step.");
        invariant.iter().for_each(|part| self.script.assert(part));
        self.premises.invariant = invariant.clone();
        self.script.section(&match step.kind {
            StepKind::Transition(position) => {
                format!("The step of line {} is enabled.", model.transitions[position].span.line())
            }
            StepKind::Delay { .. } => {
                "Time passes, in a straight line that crosses no boundary of a stop or of a non-convex\n\
                                       invariant. Every trajectory is a chain of such lines."
                    .to_owned()
            }
        });
        step.movers.iter().for_each(|mover| self.script.declare_process(mover, "mover"));
        self.premises.step = step.guard.conjuncts().iter().map(|part| self.assert("guard", part)).collect();
        self.script.section("The state after the step. What has no primed name keeps its value.");
        let formulas =
            legal.iter().map(|fact| &fact.formula).chain(model.properties.iter().map(|property| &property.formula));
        let primed = self.define_state_after(step, &formulas.collect_vec());
        self.script.section("That state is legal too.");
        let changed =
            legal.iter().map(|fact| (fact, primed.of(&fact.formula))).filter(|(fact, after)| fact.formula != *after);
        let changed = changed.map(|(fact, formula)| Fact { formula, span: fact.span.clone() }).collect_vec();
        let legal_after = self.assert_facts("always'", &changed);
        self.premises.legal.extend(legal_after);
        self.script.section("The invariant in that state, where the step can change it.");
        let goals =
            model.properties.iter().zip(invariant).map(|(property, before)| match primed.of(&property.formula) {
                after if after == property.formula => before,
                after => self.script.named(&format!("{}'", property.name), &after),
            });
        goals.collect()
    }

    /// Defines as much of it as `formulas` read.
    fn define_state_after(&mut self, step: &Step, formulas: &[&Term]) -> Primed {
        let semantics = self.script.semantics;
        let (choice, mut primed) = (Choice::new(semantics, vec![step.clone()]), Primed::default());
        let reads = formulas.iter().flat_map(|formula| formula.collect(|part| part.as_symbol().is_some()));
        let reads = reads.into_group_map_by(|read| read.as_symbol());
        for variable in semantics.model.variables.iter().filter(|variable| variable.role != Role::Input) {
            let Some(reads) = reads.get(&Some(variable.symbol(0))) else { continue };
            let (name, cell) = (format!("{}'", variable.name), variable.read(variable.any_cell()));
            let mut value = self.script.without_quantifiers(&name, &choice.cell_after(&cell));
            if !reads.iter().flat_map(Term::args).all(Term::names_a_process) {
                let through_none = choice.after(&variable.read(CELL[..variable.rank].iter().map(|_| Term::none())));
                value = Term::ite(
                    &self.script.are_processes(cell.args()),
                    value,
                    through_none.with_args(variable.any_cell()),
                );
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
