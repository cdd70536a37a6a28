//! Finds a smallest counterexample to induction, and the facts that describe it.
//!
//! Of all the counterexamples it takes the first in a fixed order: by size, by the property that
//! breaks, by the step, then by the answer to each question. So the facts do not depend on the solver.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::facts::{Counterexample, Fact, Group};
use super::questions::{self, Question, is_about_state, with_slots};
use super::slots::Slots;
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::base::limits::MAX_QUANTIFIED;
use crate::engines::bmc::extract::state_in;
use crate::engines::induction;
use crate::front::syntax::expr::Kind;
use crate::kernel::semantics::{Choice, Semantics, Step};
use crate::kernel::{Obligation, Obligations, Sizes};
use crate::logic::Inexact;
use crate::logic::Term;
use crate::logic::cube::is_numeric;
use crate::logic::shadow::shadow;
use crate::model::{Model, Split};
use crate::outcome::{Finding, Outcome, Verdict};

/// `outcome` is that of `check`. `None` if it has no counterexample, or if time runs out.
pub fn smallest(model: &Model, outcome: &Outcome, budget: &Budget) -> Result<Option<Counterexample>, Error> {
    let sizes = outcome.properties.iter().filter_map(|property| match &property.finding {
        Finding::NotInductive { counterexample } => Some(counterexample.n),
        _ => None,
    });
    let Some(largest) = sizes.max().filter(|_| outcome.summary() == Verdict::NotInductive) else { return Ok(None) };
    match search(&Semantics::new(model), largest.min(MAX_QUANTIFIED), budget) {
        Err(GaveUp::Internal(fault)) => Err(Error::Internal(fault)),
        result => Ok(result.unwrap_or(None)),
    }
}

/// The first counterexample with at most `largest` processes.
fn search(semantics: &Semantics, largest: usize, budget: &Budget) -> Result<Option<Counterexample>, GaveUp> {
    let formulas = semantics.model.properties.iter().map(|property| property.formula.clone()).collect_vec();
    let all = (0..formulas.len()).collect_vec();
    let obligation = Obligation::Consecution(&all);
    for n in Sizes::of(semantics, budget)?.up_to(largest) {
        let mut exact = Obligations::of_instance(semantics, &formulas, &all, n, budget)?;
        for &goal in &all {
            if exact.prove(obligation, goal)?.is_none() {
                return Diagram { semantics, n, goal, budget }.draw(&mut exact).map(Some);
            }
        }
    }
    Ok(None)
}

/// Describes a counterexample with `n` processes to the induction of the property at position `goal`.
struct Diagram<'s> {
    semantics: &'s Semantics<'s>,
    n: usize,
    goal: usize,
    budget: &'s Budget,
}

impl<'s> Diagram<'s> {
    /// `exact` has just found that there is such a counterexample. Each answer narrows down which one.
    fn draw(&self, exact: &mut Obligations<'s>) -> Result<Counterexample, GaveUp> {
        let Self { semantics, n, goal, .. } = *self;
        let model = semantics.model;
        let choice = exact.choice();
        let steps = (0..choice.steps.len()).map(|k| choice.selects(k)).collect_vec();
        let taken = self.answer(exact, &steps)?;
        let step = exact.choice().steps[taken].clone();
        let slots = Slots::new(model, n, &self.split(exact)?);
        let discrete = self.answers(exact, &questions::discrete(semantics, n))?;
        let relations = self.answers(exact, &questions::numeric(semantics, n))?;

        let assumed = model.properties.iter().collect_vec();
        let values =
            induction::Counterexample { semantics, obligations: exact, n }.failed_step(assumed[goal], &assumed)?;
        let state = state_in(semantics, &exact.query.solver, n);
        let needed = self.needed(exact, step)?;

        let mut facts = Vec::new();
        let mut borders = FxHashSet::default();
        for (group, terms) in [(Group::State, discrete), (Group::Needed, needed), (Group::Relation, relations)] {
            for term in terms {
                // One fact for each border: `x >= B` and `x > B` would say nearly the same.
                let border = if is_numeric(&term) { term.atom().0.args()[0].clone() } else { term.clone() };
                // The kinds alone settle what is said of idle cells, or of processes of different kinds.
                let is_plain = matches!(slots.written(model, &term).kind, Kind::Truth(true));
                if !is_plain && borders.insert(border) {
                    facts.push(Fact::new(model, &slots, term, group));
                }
            }
        }
        let processes = slots.names.iter().map(|name| name.text.clone()).collect();
        Ok(Counterexample { broken: model.properties[goal].name.clone(), processes, facts, values, state, slots })
    }

    /// Commits to the size of each kind, if there are several.
    fn split(&self, obligations: &mut Obligations) -> Result<Split, GaveUp> {
        let kinds = &self.semantics.model.kinds;
        if !kinds.are_several() {
            return Ok(Split::default());
        }
        let mut splits = kinds.splits(self.n, usize::MAX);
        let alternatives = splits.iter().map(|split| kinds.have_sizes(split)).collect_vec();
        Ok(splits.swap_remove(self.answer(obligations, &alternatives)?))
    }

    /// Answers each question in turn.
    fn answers(&self, obligations: &mut Obligations, questions: &[Question]) -> Result<Vec<Term>, GaveUp> {
        let mut answers = Vec::new();
        for alternatives in questions {
            answers.push(alternatives[self.answer(obligations, alternatives)?].clone());
        }
        Ok(answers)
    }

    /// Commits to the first alternative that some counterexample allows, and leaves the solver with a model.
    fn answer(&self, obligations: &mut Obligations, alternatives: &[Term]) -> Result<usize, GaveUp> {
        let ids = (1..=self.n).map(Term::id).collect_vec();
        for (k, alternative) in alternatives.iter().enumerate() {
            let alternative = obligations.query.ground(&alternative.fill_slots(&ids))?;
            obligations.assumptions.push(alternative);
            if obligations.query.is_sat(&obligations.assumptions)? {
                return Ok(k);
            }
            obligations.assumptions.pop();
        }
        Err(GaveUp::Internal("a counterexample to induction has no state".to_owned()))
    }

    /// What the numbers must satisfy for `step` to be possible and to break the goal.
    fn needed(&self, obligations: &mut Obligations, step: Step) -> Result<Vec<Term>, GaveUp> {
        let Self { semantics, n, .. } = *self;
        let taken = Choice::new(semantics, vec![step]);
        let breaks = taken.possible().and(&taken.after(&semantics.model.properties[self.goal].formula.not()));
        // The query has all of this already, so there is nothing to assert that would end its model.
        let breaks = [obligations.query.processes.ground(&breaks, &mut 0, self.budget)?];
        let cells = semantics.cells(n).collect_vec();
        let in_state = |read: &Term| cells.contains(read);
        let needed = shadow(&breaks, &mut obligations.query.solver.model(), in_state, Inexact::Relaxed, self.budget)?;
        Ok(needed.iter().filter(|term| is_about_state(semantics, term)).map(|term| with_slots(term, n)).collect())
    }
}
