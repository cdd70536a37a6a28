//! Comparisons of clocks. One that the zone does not decide cuts it, and the present way keeps one part.

use super::Machine;
use crate::kernel::zones::circuit::{Node, NodeId};
use crate::kernel::zones::dbm::{Constraint, bound};
use crate::kernel::zones::{Stop, Unfit};

/// Convex sets of clock values in which the network is not stuck.
#[derive(Default)]
pub struct Escapes {
    /// A step can be taken, now or after a delay.
    pub by_step: Vec<Vec<Constraint>>,
    /// Time can pass without bound.
    pub by_waiting: Option<Vec<Constraint>>,
}

impl Machine<'_> {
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

    /// Keeps to the part of the zone in which a node of the kind `Clocks` holds. `false` if there is none.
    pub(super) fn require(&mut self, comparison: NodeId) -> bool {
        let constraint = self.constraint(comparison);
        self.insist(constraint)
    }

    /// Starts a way that is about the part of the zone in which `constraints` hold. `false` if there is none.
    pub fn narrow(&mut self, constraints: &[Constraint]) -> bool {
        self.start_way();
        constraints.iter().all(|&constraint| self.insist(constraint))
    }

    /// Keeps to the part of the zone that meets `constraint`. `false` if there is none.
    #[inline]
    fn insist(&mut self, constraint: Constraint) -> bool {
        let decided = self.zone().decides(constraint);
        self.constraints.push(constraint);
        if decided.is_none() {
            self.cut(constraint);
        }
        decided != Some(false)
    }

    /// The truth of `constraint` in the present way. If it can have either, another way gets the other.
    pub(super) fn test(&mut self, constraint: Constraint) -> bool {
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
        if !self.is_cut {
            self.part.clone_from(&self.whole);
            self.is_cut = true;
        }
        self.was_blind |= self.part.difference(constraint.left, constraint.right).is_none();
        self.part.constrain(constraint);
    }

    /// Whether the present way is outside all the escapes. Waiting for ever is one only from a timelock.
    #[inline(never)]
    pub(super) fn is_stuck(&mut self, needs_time_to_stop: bool) -> bool {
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
