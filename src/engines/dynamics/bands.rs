//! Abstraction and refinement by bands: the range of each variable that drives a rate is cut into intervals.
//!
//! Inference proves the goal of the rectangular model that `hybridise` makes of the bands. Its lemmas are only guesses
//! about the real model. If there are none, or the kernel refuses them, the bands are cut finer.

use itertools::Itertools;
use tracing::info;

use super::conserved::own_cell;
use super::hybridise::Hybridised;
use super::sampled_range;
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::aside::Aside;
use crate::engines::sampling::Samples;
use crate::logic::{Constraint, Op, Rational, Term};
use crate::model::{Model, OWN, VariableId};
use crate::outcome::GoalId;

/// Combinations of bands, beyond which the rectangular model is too large to be worth it.
const MOST_CELLS: usize = 64;
/// The turns that inference gets on each goal of one rectangular model.
const TURNS: usize = 5;

/// The bands of one variable.
pub(super) struct Axis {
    pub variable: VariableId,
    /// Ascending: the least value that it is taken to have, the cuts, and the greatest.
    pub marks: Vec<Rational>,
}

/// An axis for each variable that drives a rate.
pub(super) struct Bands(Vec<Axis>);

impl Bands {
    /// One band for each variable: between its bounds in the goal and the invariants, or else around its samples.
    pub fn first(task: Task, goal: GoalId, samples: &Samples) -> Self {
        let model = task.model();
        let of_locations = model.locations().flat_map(|location| &location.invariants);
        let lasting = of_locations.chain(&model.constraints).map(|fact| &fact.formula);
        let stated = lasting.chain([task.formula(goal)]).collect_vec();
        let axes = model.variables.iter().filter(|variable| model.drives_a_rate(variable.id)).map(|variable| {
            let range = sampled_range(samples, &Term::truth(true), &own_cell(variable));
            let (least, greatest) = range.expect("there is an initial sample");
            let slack = &(&(&greatest - &least) / &4.into()) + &Rational::ONE;
            let stated = stated.iter().flat_map(|formula| thresholds(formula, variable.id)).collect_vec();
            let below = stated.iter().filter(|&value| *value <= least).min().cloned();
            let above = stated.iter().filter(|&value| *value >= greatest).max().cloned();
            let lowest = below.unwrap_or_else(|| (&least - &slack).floor());
            let highest = above.unwrap_or_else(|| (&greatest + &slack).ceil());
            Axis { variable: variable.id, marks: vec![lowest, highest] }
        });
        Self(axes.collect())
    }

    /// Cuts at the numbers that the model compares with or, once that is done, halves every band. False if there would
    /// be too many.
    pub fn refine(&mut self, model: &Model) -> bool {
        let cells = |bands: &Self| bands.0.iter().map(|axis| axis.marks.len() - 1).fold(1, usize::saturating_mul);
        let before = cells(self);
        for axis in &mut self.0 {
            let compared = model.terms().flat_map(|term| thresholds(term, axis.variable));
            axis.cut_at(compared.collect());
        }
        if cells(self) == before {
            for axis in &mut self.0 {
                let middles = axis.marks.iter().tuple_windows().map(|(low, high)| &(low + high) / &2.into());
                axis.cut_at(middles.collect());
            }
        }
        (before + 1..=MOST_CELLS).contains(&cells(self))
    }

    /// Lemmas that make `goal` inductive in the rectangular model, if inference finds some.
    pub fn lemmas(&self, task: Task, goal: GoalId) -> Result<Option<Vec<Term>>, GaveUp> {
        info!("bands: {}", self.0.iter().map(|axis| axis.marks.iter().join(" ")).join("; "));
        let Some(rectangular) = Hybridised::new(task.model(), &self.0) else { return Ok(None) };
        let asked = task.goal(goal);
        let wanted = [std::slice::from_ref(&asked.formula), &rectangular.ranges].concat();
        let Aside::Proved(inferred) = Aside::infer(task, goal, &rectangular.model, &[], &wanted, TURNS)? else {
            return Ok(None);
        };
        let inferred = inferred.into_iter().map(|lemma| rectangular.without_bands(&lemma));
        let stated = asked.formula.conjuncts().iter().map(about_own).collect_vec();
        let ranges = rectangular.ranges.iter().filter(|range| !stated.contains(range));
        Ok(Some(inferred.chain(ranges.chain(&rectangular.cuts).cloned()).filter(|lemma| !lemma.is_true()).collect()))
    }
}

impl Axis {
    fn cut_at(&mut self, values: Vec<Rational>) {
        let inside = values.into_iter().filter(|value| self.marks[0] < *value && Some(value) < self.marks.last());
        self.marks = inside.chain(self.marks.iter().cloned()).sorted().dedup().collect();
    }
}

/// `fact` with [`OWN`] for its outermost binder, as the ranges have.
fn about_own(fact: &Term) -> Term {
    match fact.op() {
        Op::Forall(binder) => fact.args()[0].bind(&[*binder], &[Term::bound(OWN)]).closed(),
        _ => fact.clone(),
    }
}

/// The numbers that `formula` compares a cell of `variable` with.
fn thresholds(formula: &Term, variable: VariableId) -> Vec<Rational> {
    let threshold = |comparison: &Term| {
        let Constraint { expression, .. } = Constraint::of(comparison)?;
        let [(cell, coefficient)] = expression.terms.as_slice() else { return None };
        (cell.as_symbol()?.id as VariableId == variable).then(|| -&(&expression.constant / coefficient))
    };
    formula.collect(|part| matches!(part.op(), Op::Compare(_))).iter().filter_map(threshold).collect()
}
