//! One instance of a model, compiled: a step for each transition and each way to pick its movers.

mod demands;
mod guards;
mod steps;

use std::ops::RangeInclusive;

pub use demands::Demand;
pub use guards::{Guard, Limit};
pub use steps::{Step, Target, Write};

use super::circuit::{Circuit, Node, NodeId};
use super::dbm::greatest_constant;
use super::index::Index;
use super::layout::{Layout, Process};
use super::rates::{RateRules, rate_rules, require_clocks};
use super::start::{Start, initial_values};
use super::translate::Translator;
use super::{Stop, Unfit};
use crate::base::budget::{Budget, GaveUp};
use crate::logic::{BinderId, Sort, Term};
use crate::model::Model;
use demands::demands;
use steps::steps;

const MAX_SITES: usize = 100_000;
const MAX_CLOCKS: usize = 1000;
/// The finest fraction of a time unit.
const MAX_SCALE: i64 = 1 << 24;

/// A formula that will be asked of states, with processes for the binders that are free in it.
#[derive(Clone)]
pub struct Question {
    pub formula: Term,
    pub binders: Vec<BinderId>,
    pub processes: Vec<Process>,
}

impl From<Term> for Question {
    fn from(formula: Term) -> Self {
        Self { formula, binders: Vec::new(), processes: Vec::new() }
    }
}

/// A [`Question`], compiled.
pub struct Formula {
    pub node: NodeId,
    /// If it is a number, `node` is that times this.
    pub unit: i64,
    pub guard: Guard,
}

impl Formula {
    fn new(circuit: &mut Circuit, node: NodeId, unit: i64) -> Self {
        let conjuncts = circuit.conjuncts(node);
        Self { node, unit, guard: Guard::new(circuit, conjuncts) }
    }
}

/// All that a search needs of the model. The indexes hold positions in `steps` and in `demands`.
pub struct Program<'m> {
    pub layout: Layout<'m>,
    pub circuit: Circuit,
    pub start: Start,
    pub steps: Vec<Step>,
    pub step_index: Index<u32>,
    pub demands: Vec<Demand>,
    pub demand_index: Index<u32>,
    pub rates: Vec<RateRules>,
    /// In the order in which they were given.
    pub formulas: Vec<Formula>,
    pub deadlock: Formula,
    /// For each cell, the values of its type.
    pub ranges: Vec<RangeInclusive<i64>>,
    /// No clock may be compared with more, in units of the scale.
    pub greatest_constant: i32,
}

impl<'m> Program<'m> {
    /// Compiles the instance with `n` processes, on the coarsest scale that makes all its reals whole.
    pub fn new(model: &'m Model, n: usize, questions: &[Question], budget: &Budget) -> Result<Self, Stop> {
        require_clocks(model)?;
        let sites = model.variables.iter().map(|variable| n.saturating_pow(variable.rank as u32));
        if sites.fold(0, usize::saturating_add) > MAX_SITES {
            return Err(Unfit::LargeInstance.into());
        }
        let mut scale = 1;
        loop {
            match Self::on_scale(model, n, scale, questions, budget) {
                Err(Stop::Rescale(factor)) => scale = scale.saturating_mul(factor),
                Err(Stop::GaveUp(GaveUp::TooLarge)) => return Err(Unfit::LargeInstance.into()),
                result => return result,
            }
            if scale > MAX_SCALE {
                return Err(Unfit::FineFractions.into());
            }
        }
    }

    /// The question at this position, which is a number, in the units of the clocks.
    pub fn time(&self, question: usize) -> Result<i32, Unfit> {
        let Formula { node, unit, .. } = self.formulas[question];
        let time = self.circuit.as_number(node).ok_or(Unfit::OpenBound)?.saturating_mul(self.layout.scale / unit);
        if time.unsigned_abs() > self.greatest_constant as u64 {
            return Err(Unfit::LargeNumber);
        }
        Ok(time as i32)
    }

    /// Counts reals in units of `1 / scale`, and fails with [`Stop::Rescale`] if that is too coarse.
    fn on_scale(model: &'m Model, n: usize, scale: i64, questions: &[Question], budget: &Budget) -> Result<Self, Stop> {
        let values = initial_values(model, n, scale, budget)?;
        let mut is_written = vec![false; model.variables.len()];
        for update in model.transitions.iter().flat_map(|transition| &transition.updates) {
            is_written[update.variable] = true;
        }
        let at_start = Layout::new(model, n, scale, |site| values[site]);
        let lasting_value = |site: usize| values[site].filter(|_| !is_written[at_start.sites[site].variable]);
        let layout = Layout::new(model, n, scale, lasting_value);
        if layout.clocks.len() > MAX_CLOCKS {
            return Err(Unfit::LargeInstance.into());
        }
        let start = Start::new(&at_start, &layout, budget)?;

        let mut translator = Translator::new(&layout, budget);
        let steps = steps(&mut translator)?;
        let demands = demands(&mut translator)?;
        let rates = rate_rules(&mut translator)?;
        let mut formulas = Vec::new();
        for question in questions {
            let unit = if question.formula.sort() == Sort::Real { scale } else { 1 };
            let value = translator.with(&question.binders, &question.processes, |it| it.value(&question.formula))?;
            let node = translator.in_units(value, unit)?;
            formulas.push(Formula::new(&mut translator.circuit, node, unit));
        }
        let mut circuit = translator.circuit;
        let deadlock = circuit.add(Node::Stuck { needs_time_to_stop: false });
        Ok(Self {
            formulas,
            deadlock: Formula::new(&mut circuit, deadlock, 1),
            step_index: Index::new(steps.iter().map(|step| step.tests.clone()).zip(0..).collect()),
            demand_index: Index::new(demands.iter().map(|demand| demand.tests.clone()).zip(0..).collect()),
            ranges: layout.cells.iter().map(|&site| layout.range(layout.variable_of(&layout.sites[site]))).collect(),
            greatest_constant: greatest_constant(layout.clocks.len()),
            layout,
            circuit,
            start,
            steps,
            demands,
            rates,
        })
    }
}
