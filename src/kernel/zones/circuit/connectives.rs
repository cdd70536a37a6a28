//! Builds negations, conjunctions, disjunctions and conditionals.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Circuit, FALSE, Node, NodeId, TRUE};

/// Each longer table is a copy of the one before, so their cost is quadratic.
const MAX_TABLE: usize = 256;

/// That a term has a value.
#[derive(PartialEq, Eq)]
struct Equation {
    term: NodeId,
    value: i64,
}

impl Circuit {
    /// The negation of a comparison of clocks is such a comparison too.
    pub fn not(&mut self, node: NodeId) -> NodeId {
        match self[node] {
            Node::Number(value) => self.number((value == 0).into()),
            Node::Not(inner) => inner,
            Node::Clocks { left, right, is_weak, limit } => {
                let limit = self.sum([(limit, -1)], 0);
                self.add(Node::Clocks { left: right, right: left, is_weak: !is_weak, limit })
            }
            _ => self.add(Node::Not(node)),
        }
    }

    pub fn all(&mut self, operands: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.junction(operands, TRUE, FALSE, Node::All)
    }

    pub fn any(&mut self, operands: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.junction(operands, FALSE, TRUE, Node::Any)
    }

    /// A `neutral` operand is dropped, and a `decisive` one is the result.
    fn junction(
        &mut self,
        operands: impl IntoIterator<Item = NodeId>,
        neutral: NodeId,
        decisive: NodeId,
        make: fn(Box<[NodeId]>) -> Node,
    ) -> NodeId {
        let mut kept = operands.into_iter().filter(|&operand| operand != neutral).unique().collect_vec();
        // A zone is split only where the cells do not settle the matter.
        kept.sort_by_key(|&operand| self.reads(operand).clocks);
        match kept[..] {
            _ if kept.contains(&decisive) => decisive,
            [] => neutral,
            [only] => only,
            _ => self.add(make(kept.into())),
        }
    }

    /// `if condition then ... else ...`.
    pub fn choose(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        match condition {
            _ if then == otherwise => then,
            TRUE => then,
            FALSE => otherwise,
            _ => {
                let table = self.as_table(condition, then, otherwise);
                self.add(table.unwrap_or(Node::If { condition, then, otherwise }))
            }
        }
    }

    /// An `if` that compares a term with one number after another is how an array is read, and needs only one look.
    fn as_table(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> Option<Node> {
        let Equation { term: index, value: first } = self.as_equation(condition)?;
        let next = Equation { term: index, value: first + 1 };
        match self[otherwise].clone() {
            Node::Select { index: term, first: value, options, otherwise } => {
                if (Equation { term, value }) != next || options.len() >= MAX_TABLE {
                    return None;
                }
                Some(Node::Select { index, first, options: [&[then], &*options].concat().into(), otherwise })
            }
            Node::If { condition, then: second, otherwise } if self.as_equation(condition)? == next => {
                Some(Node::Select { index, first, options: [then, second].into(), otherwise })
            }
            _ => None,
        }
    }

    /// `formula` as an equation whose value has 32 bits, if it is one.
    fn as_equation(&mut self, formula: NodeId) -> Option<Equation> {
        match self[formula] {
            Node::Is(cell, value) => Some(Equation { term: self.add(Node::Cell(cell)), value: value.into() }),
            Node::IsZero(sum) => {
                let (terms, constant) = self.as_sum(sum);
                let constant = i32::try_from(constant).ok()?;
                Some(Equation { term: self.sum(terms, 0), value: -i64::from(constant) })
            }
            _ => None,
        }
    }

    /// `choose` among truths, with connectives.
    pub fn choose_truth(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        let opposite = self.not(condition);
        let cases = [self.all([condition, then]), self.all([opposite, otherwise])];
        self.any(cases)
    }

    /// Formulas that all hold just when `formula` does, as small as its form allows.
    pub fn conjuncts(&mut self, formula: NodeId) -> Vec<NodeId> {
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        let mut open = vec![formula];
        while let Some(next) = open.pop() {
            if next == TRUE || !seen.insert(next) {
                continue;
            }
            match &self[next] {
                Node::All(parts) => open.extend(parts.iter().rev()),
                Node::Not(inner) if matches!(self[*inner], Node::Any(_)) => {
                    let parts = self[*inner].operands();
                    open.extend(parts.into_iter().rev().map(|part| self.not(part)));
                }
                _ => found.push(next),
            }
        }
        found
    }
}
