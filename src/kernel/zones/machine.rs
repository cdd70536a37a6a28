//! Evaluates nodes in a symbolic state.
//!
//! Where the state does not settle a value, as for a choice or a comparison that cuts the zone, the machine takes a
//! decision and notes it on a trail. It then evaluates again for each other way to decide, so the ways cover all.

use smallvec::SmallVec;

use super::circuit::{Circuit, Node, NodeId};
use super::dbm::{Constraint, Zone, bound};
use super::graph::Graph;
use super::program::{Guard, Limit};
use super::{Stop, Unfit};
use crate::base::budget::GaveUp;
use crate::logic::Sort;
use crate::model::VariableId;

/// The most values that one choice is tried with.
const MAX_OPTIONS: i64 = 1 << 16;
const WAYS_BETWEEN_CHECKS: usize = 1024;

/// What a [`Node::Choice`] has given.
#[derive(Clone, Debug)]
pub struct Reading {
    pub variable: VariableId,
    pub subscripts: SmallVec<[i64; 2]>,
    pub value: i64,
}

#[derive(Clone, Copy)]
struct Decision {
    value: i64,
    last: i64,
}

#[derive(Clone, Copy, Default)]
struct Remembered {
    stamp: u64,
    value: i64,
}

/// Convex sets of clock values in which the network is not stuck.
#[derive(Default)]
pub struct Escapes {
    /// A step can be taken, now or after a delay.
    pub by_step: Vec<Vec<Constraint>>,
    /// Time can pass without bound.
    pub by_waiting: Option<Vec<Constraint>>,
}

pub struct Machine<'g> {
    graph: &'g Graph<'g>,
    circuit: &'g Circuit,
    pub cells: Vec<i32>,
    pub whole: Zone,
    /// The part of `whole` that the decisions so far leave, once that is less than all.
    part: Zone,
    is_cut: bool,
    trail: Vec<Decision>,
    /// How many decisions the present way has taken.
    depth: usize,
    /// How many ways have been tried since the last restart.
    ways: usize,
    limits: &'g [Limit],
    /// The choices of the present way.
    pub readings: Vec<Reading>,
    /// The comparisons of clocks that the present way relies on.
    pub constraints: Vec<Constraint>,
    /// A clock was compared that the zone does not track, and so both answers were taken to be possible.
    pub was_blind: bool,
    pub escapes: Escapes,
    memory: Vec<Remembered>,
    /// Values that depend only on the cells carry the first stamp, and all others the second.
    stamps: [u64; 2],
    fault: Option<Stop>,
}

impl<'g> Machine<'g> {
    pub fn new(graph: &'g Graph<'g>, circuit: &'g Circuit) -> Self {
        Self {
            graph,
            circuit,
            cells: Vec::new(),
            whole: Zone::default(),
            part: Zone::default(),
            is_cut: false,
            trail: Vec::new(),
            depth: 0,
            ways: 0,
            limits: &[],
            readings: Vec::new(),
            constraints: Vec::new(),
            was_blind: false,
            escapes: Escapes::default(),
            memory: vec![Remembered::default(); circuit.size()],
            stamps: [1, 1],
            fault: None,
        }
    }

    pub fn circuit(&self) -> &'g Circuit {
        self.circuit
    }

    /// Call it after any change to `cells`.
    pub fn forget(&mut self) {
        self.restart();
        self.start_way();
        self.stamps[0] = self.stamps[1];
    }

    /// The next call of `next_way` will give the first.
    #[inline]
    pub fn restart(&mut self) {
        self.trail.clear();
        self.ways = 0;
    }

    #[inline]
    fn start_way(&mut self) {
        self.stamps[1] += 1;
        self.depth = 0;
        self.is_cut = false;
        self.readings.clear();
        self.constraints.clear();
    }

    /// Finds another way for `guard` to hold. What is evaluated before the next call belongs to that way.
    pub fn next_way(&mut self, guard: &'g Guard) -> Result<bool, Stop> {
        self.limits = &guard.limits;
        while self.ways == 0 || self.backtrack() {
            self.ways += 1;
            if self.ways.is_multiple_of(WAYS_BETWEEN_CHECKS) {
                self.check_limits()?;
            }
            self.start_way();
            let holds = guard.conjuncts.iter().all(|&conjunct| self.holds(conjunct))
                && guard.clocks.iter().all(|&comparison| self.require(comparison));
            self.check()?;
            if holds {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[cold]
    fn check_limits(&self) -> Result<(), Stop> {
        match self.graph.budget.check() {
            _ if self.ways > self.graph.reduction.breadth => Err(Unfit::LargeInstance.into()),
            // The work on one state cannot be taken up again, so it runs past the end of a turn.
            Ok(()) | Err(GaveUp::Preempted) => Ok(()),
            Err(reason) => Err(reason.into()),
        }
    }

    #[inline]
    fn backtrack(&mut self) -> bool {
        while let Some(decision) = self.trail.last_mut() {
            if decision.value < decision.last {
                decision.value += 1;
                return true;
            }
            self.trail.pop();
        }
        false
    }

    fn decide(&mut self, first: i64, last: i64) -> i64 {
        if self.depth == self.trail.len() {
            self.trail.push(Decision { value: first, last });
        }
        self.depth += 1;
        self.trail[self.depth - 1].value
    }

    /// Fails if some value since the last call was not what it should be. No value may be used before this.
    #[inline]
    pub fn check(&mut self) -> Result<(), Stop> {
        match self.fault.is_some() {
            true => Err(self.take_fault()),
            false => Ok(()),
        }
    }

    #[cold]
    fn take_fault(&mut self) -> Stop {
        self.forget();
        self.fault.take().expect("there is a fault")
    }

    #[cold]
    pub fn fail(&mut self, fault: impl Into<Stop>) -> i64 {
        self.fault.get_or_insert(fault.into());
        0
    }

    /// The part of the zone that the present way is about.
    #[inline]
    pub fn zone(&self) -> &Zone {
        if self.is_cut { &self.part } else { &self.whole }
    }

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

    fn remembered(&mut self, node: NodeId) -> i64 {
        let reads = self.circuit.reads(node);
        let stamp = self.stamps[usize::from(reads.clocks | reads.choices)];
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
        let mut first = i128::from(*range.start());
        let mut last = i128::from(*range.end());
        for limit in self.limits.iter().filter(|limit| limit.choice == node) {
            let most = (-i128::from(self.value(limit.rest))).div_euclid(i128::from(limit.coefficient).abs());
            match limit.coefficient > 0 {
                true => last = last.min(most),
                false => first = first.max(-most),
            }
        }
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

    /// What a node of the kind `Clocks` says in this state.
    #[inline]
    pub fn constraint(&mut self, comparison: NodeId) -> Constraint {
        let Node::Clocks { left, right, is_weak, limit } = self.circuit[comparison] else {
            unreachable!("it compares clocks")
        };
        let constant = self.time(limit);
        if !matches!(self.circuit[limit], Node::Number(_)) {
            for clock in [left, right] {
                if constant.abs() > self.graph.bounds.ceilings[clock as usize] {
                    self.fail(Stop::Raise(clock, constant.abs()));
                }
            }
        }
        Constraint { left, right, bound: bound(constant, is_weak) }
    }

    /// The value of `node`, which a clock is compared with or set to.
    #[inline]
    pub fn time(&mut self, node: NodeId) -> i32 {
        match self.value(node) {
            value if value.unsigned_abs() <= self.graph.program.greatest_constant as u64 => value as i32,
            _ => self.fail(Unfit::LargeNumber) as i32,
        }
    }

    fn require(&mut self, comparison: NodeId) -> bool {
        let constraint = self.constraint(comparison);
        self.insist(constraint)
    }

    /// Starts a way that is about the part of the zone in which `constraints` hold. `false` if there is none.
    pub fn narrow(&mut self, constraints: &[Constraint]) -> bool {
        self.start_way();
        constraints.iter().all(|&constraint| self.insist(constraint))
    }

    #[inline]
    fn insist(&mut self, constraint: Constraint) -> bool {
        let decided = self.zone().decides(constraint);
        self.constraints.push(constraint);
        if decided.is_none() {
            self.cut(constraint);
        }
        decided != Some(false)
    }

    fn test(&mut self, constraint: Constraint) -> bool {
        let decided = self.zone().decides(constraint);
        let holds = decided.unwrap_or_else(|| self.decide(0, 1) == 0);
        let taken = if holds { constraint } else { constraint.negated() };
        self.constraints.push(taken);
        if decided.is_none() {
            self.cut(taken);
        }
        holds
    }

    fn cut(&mut self, constraint: Constraint) {
        if !std::mem::replace(&mut self.is_cut, true) {
            self.part.clone_from(&self.whole);
        }
        self.was_blind |= self.part.difference(constraint.left, constraint.right).is_none();
        self.part.constrain(constraint);
    }

    #[inline(never)]
    fn is_stuck(&mut self, needs_time_to_stop: bool) -> bool {
        let escapes = std::mem::take(&mut self.escapes);
        let by_waiting = escapes.by_waiting.iter().filter(|_| needs_time_to_stop);
        let can_escape = by_waiting.chain(&escapes.by_step).any(|region| self.is_within(region));
        self.escapes = escapes;
        !can_escape
    }

    fn is_within(&mut self, region: &[Constraint]) -> bool {
        // One that is false already spares the cuts for the others.
        match region.iter().find(|&&constraint| self.zone().decides(constraint) == Some(false)) {
            Some(&broken) => self.test(broken),
            None => region.iter().all(|&constraint| self.test(constraint)),
        }
    }
}
