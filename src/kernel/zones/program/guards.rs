//! Formulas, taken apart so that they are quick to try.

use crate::kernel::zones::circuit::{Circuit, Node, NodeId};
use crate::kernel::zones::index::Test;

/// A formula, in the parts in which it is tried.
#[derive(Clone, Default)]
pub struct Guard {
    /// The conjuncts that are no plain comparisons of clocks. Those that read no clock come first.
    pub conjuncts: Vec<NodeId>,
    /// Nodes of the kind `Clocks`. Only the part of a zone that meets them is of interest.
    pub clocks: Vec<NodeId>,
    pub limits: Vec<Limit>,
}

/// A conjunct that bounds a choice: `coefficient * choice + rest <= 0`.
#[derive(Clone, Copy)]
pub struct Limit {
    pub choice: NodeId,
    pub coefficient: i64,
    pub rest: NodeId,
}

impl Guard {
    pub fn new(circuit: &mut Circuit, conjuncts: Vec<NodeId>) -> Self {
        let mut guard = Self::default();
        for conjunct in conjuncts {
            guard.add_limits(circuit, conjunct);
            match circuit[conjunct] {
                Node::Clocks { .. } => guard.clocks.push(conjunct),
                _ => guard.conjuncts.push(conjunct),
            }
        }
        guard.conjuncts.sort_by_key(|&conjunct| circuit.reads(conjunct).clocks);
        guard
    }

    /// Notes what `conjunct` says of the last choice in it, if it is a linear comparison.
    fn add_limits(&mut self, circuit: &mut Circuit, conjunct: NodeId) {
        if !circuit.reads(conjunct).choices {
            return;
        }
        // Each of these is at most zero.
        let sums = match circuit[conjunct] {
            Node::AtMostZero(sum) => vec![sum],
            Node::IsZero(sum) => vec![sum, circuit.sum([(sum, -1)], 0)],
            Node::Not(inner) => match circuit[inner] {
                Node::AtMostZero(sum) => vec![circuit.sum([(sum, -1)], 1)],
                _ => return,
            },
            _ => return,
        };
        for sum in sums {
            let (terms, _) = circuit.as_sum(sum);
            // The rest has only earlier nodes, so no choice is needed to find its own bounds.
            let last = terms.into_iter().filter(|(term, _)| circuit.reads(*term).choices).max();
            if let Some((choice, coefficient)) = last
                && matches!(circuit[choice], Node::Choice { .. })
            {
                let rest = circuit.sum([(sum, 1), (choice, -coefficient)], 0);
                self.limits.push(Limit { choice, coefficient, rest });
            }
        }
    }
}

/// The conjuncts of a formula.
#[derive(Default)]
pub(super) struct Conjuncts {
    /// Those that an index can test.
    pub tests: Vec<Test>,
    pub others: Vec<NodeId>,
}

impl Conjuncts {
    pub fn of(circuit: &mut Circuit, formula: NodeId) -> Self {
        let mut conjuncts = Self::default();
        for conjunct in circuit.conjuncts(formula) {
            match circuit[conjunct] {
                Node::Is(cell, value) => conjuncts.tests.push((cell, value)),
                _ => conjuncts.others.push(conjunct),
            }
        }
        conjuncts
    }
}
