//! The value of a node in the present way.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::Machine;
use crate::kernel::zones::Unfit;
use crate::kernel::zones::circuit::{Node, NodeId};
use crate::logic::Sort;
use crate::model::VariableId;

/// The most values that one choice is tried with.
const MAX_OPTIONS: i64 = 1 << 16;

/// What a [`Node::Choice`] has given.
#[derive(Clone, Debug)]
pub struct Reading {
    pub variable: VariableId,
    pub subscripts: SmallVec<[i64; 2]>,
    pub value: i64,
}

/// The value of a node, which is good while `stamp` is the machine's.
#[derive(Clone, Copy, Default)]
pub(super) struct Remembered {
    stamp: u64,
    value: i64,
}

impl Machine<'_> {
    #[inline(always)]
    pub fn holds(&mut self, node: NodeId) -> bool {
        self.value(node) != 0
    }

    #[inline(always)]
    pub fn value(&mut self, node: NodeId) -> i64 {
        match self.circuit[node] {
            Node::Number(value) => value,
            Node::Cell(cell) => self.cells[cell as usize].into(),
            Node::Is(cell, value) => (self.cells[cell as usize] == value).into(),
            _ => self.remembered(node),
        }
    }

    /// Computes a node at most once for each state, or for each way if it depends on that.
    fn remembered(&mut self, node: NodeId) -> i64 {
        let reads = self.circuit.reads(node);
        let stamp = if reads.clocks | reads.choices { self.stamp_of_way } else { self.stamp_of_cells };
        let known = self.memory[node.0 as usize];
        if known.stamp == stamp {
            return known.value;
        }
        let value = self.compute(node);
        self.memory[node.0 as usize] = Remembered { stamp, value };
        value
    }

    #[inline(always)]
    fn compute(&mut self, node: NodeId) -> i64 {
        let circuit = self.circuit;
        match &circuit[node] {
            Node::Number(_) | Node::Cell(_) | Node::Is(..) => unreachable!("`value` reads these"),
            Node::Choice { variable, subscripts } => self.choice(node, *variable, subscripts),
            Node::Not(inner) => (!self.holds(*inner)).into(),
            Node::All(parts) => parts.iter().all(|&part| self.holds(part)).into(),
            Node::Any(parts) => parts.iter().any(|&part| self.holds(part)).into(),
            Node::If { condition, then, otherwise } => {
                let branch = if self.holds(*condition) { then } else { otherwise };
                self.value(*branch)
            }
            Node::Select { index, first, options, otherwise } => {
                let position = self.value(*index).checked_sub(*first).and_then(|it| usize::try_from(it).ok());
                self.value(*position.and_then(|position| options.get(position)).unwrap_or(otherwise))
            }
            Node::Sum(terms, constant) => {
                let add =
                    |sum: i64, &(term, factor): &(NodeId, i64)| sum.checked_add(self.value(term).checked_mul(factor)?);
                let sum = terms.iter().try_fold(*constant, add);
                sum.unwrap_or_else(|| self.fail(Unfit::LargeNumber))
            }
            Node::Product(a, b) => {
                let product = self.value(*a).checked_mul(self.value(*b));
                product.unwrap_or_else(|| self.fail(Unfit::LargeNumber))
            }
            Node::Integer(operator, a, b) => {
                let result = operator.on_i64(self.value(*a), self.value(*b));
                result.unwrap_or_else(|| self.fail(Unfit::LargeNumber))
            }
            Node::IsZero(inner) => (self.value(*inner) == 0).into(),
            Node::AtMostZero(inner) => (self.value(*inner) <= 0).into(),
            Node::Clocks { .. } => {
                let constraint = self.constraint(node);
                self.test(constraint).into()
            }
            Node::Stuck { needs_time_to_stop } => self.is_stuck(*needs_time_to_stop).into(),
            Node::Refuse(reason) => self.fail((**reason).clone()),
        }
    }

    /// Decides on a value for the cell, unless the present way has one for it.
    #[inline(never)]
    fn choice(&mut self, node: NodeId, variable: VariableId, subscripts: &[NodeId]) -> i64 {
        let subscripts: SmallVec<[i64; 2]> = subscripts.iter().map(|&subscript| self.value(subscript)).collect();
        let is_same = |reading: &&Reading| reading.variable == variable && reading.subscripts == subscripts;
        if let Some(reading) = self.readings.iter().find(is_same) {
            return reading.value;
        }
        let layout = &self.graph.program.layout;
        let declared = &layout.model.variables[variable];
        let range = layout.range(declared);
        let (first, last) = self.within_limits(node, &range).into_inner();
        if matches!(declared.sort, Sort::Real | Sort::Data(_)) || last - first >= MAX_OPTIONS.into() {
            return self.fail(Unfit::OpenValue(declared.name.clone()));
        }
        let Ok(first) = i64::try_from(first) else { return self.fail(Unfit::LargeNumber) };
        // If no value is left, any one of the type serves to make the guard false.
        let first = first.min(*range.end());
        let value = self.decide(first, last.max(first.into()) as i64);
        self.readings.push(Reading { variable, subscripts, value });
        value
    }

    /// The part of `range` that the present guard leaves for `choice`.
    fn within_limits(&mut self, choice: NodeId, range: &RangeInclusive<i64>) -> RangeInclusive<i128> {
        let mut first = i128::from(*range.start());
        let mut last = i128::from(*range.end());
        for limit in self.limits.iter().filter(|limit| limit.choice == choice) {
            let room = -i128::from(self.value(limit.rest));
            let most = room.div_euclid(i128::from(limit.coefficient).abs());
            if limit.coefficient > 0 {
                last = last.min(most);
            } else {
                first = first.max(-most);
            }
        }
        first..=last
    }
}
