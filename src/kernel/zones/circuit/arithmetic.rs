//! Builds sums, products and comparisons of whole numbers.

use super::{Circuit, Node, NodeId};
use crate::kernel::zones::Unfit;
use crate::logic::IntegerOp;

impl Circuit {
    /// `constant` plus each of `terms` times its coefficient.
    pub fn sum(&mut self, terms: impl IntoIterator<Item = (NodeId, i64)>, constant: i64) -> NodeId {
        let Some((terms, constant)) = self.gather(terms, constant) else { return self.refuse(Unfit::LargeNumber) };
        match terms[..] {
            [] => self.number(constant),
            [(only, 1)] if constant == 0 => only,
            _ => self.add(Node::Sum(terms.into(), constant)),
        }
    }

    /// Opens inner sums, and adds up like terms. `None` on overflow.
    fn gather(
        &self,
        terms: impl IntoIterator<Item = (NodeId, i64)>,
        mut constant: i64,
    ) -> Option<(Vec<(NodeId, i64)>, i64)> {
        let mut gathered: Vec<(NodeId, i64)> = Vec::new();
        for (term, factor) in terms {
            let (parts, offset) = self.as_sum(term);
            constant = constant.checked_add(offset.checked_mul(factor)?)?;
            for (part, coefficient) in parts {
                let coefficient = coefficient.checked_mul(factor)?;
                match gathered.iter_mut().find(|(known, _)| *known == part) {
                    Some((_, total)) => *total = total.checked_add(coefficient)?,
                    None => gathered.push((part, coefficient)),
                }
            }
        }
        gathered.retain(|(_, coefficient)| *coefficient != 0);
        Some((gathered, constant))
    }

    /// Any node as terms and a constant.
    pub fn as_sum(&self, node: NodeId) -> (Vec<(NodeId, i64)>, i64) {
        match &self[node] {
            Node::Number(value) => (Vec::new(), *value),
            Node::Sum(terms, constant) => (terms.to_vec(), *constant),
            _ => (vec![(node, 1)], 0),
        }
    }

    pub fn product(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match [a, b].map(|factor| self.as_number(factor)) {
            [Some(factor), _] => self.sum([(b, factor)], 0),
            [_, Some(factor)] => self.sum([(a, factor)], 0),
            _ => self.add(Node::Product(a, b)),
        }
    }

    pub fn integer(&mut self, operator: IntegerOp, a: NodeId, b: NodeId) -> NodeId {
        if let Some(a) = self.as_number(a)
            && let Some(b) = self.as_number(b)
            && let Some(value) = operator.on_i64(a, b)
        {
            return self.number(value);
        }
        self.add(Node::Integer(operator, a, b))
    }

    /// An equation about one cell becomes [`Node::Is`], which an index can test.
    pub fn is_zero(&mut self, node: NodeId) -> NodeId {
        let (terms, constant) = self.as_sum(node);
        if terms.is_empty() {
            return self.number((constant == 0).into());
        }
        if let [(only, coefficient)] = terms[..]
            && let Node::Cell(cell) = self[only]
            && constant.checked_rem(coefficient) == Some(0)
            && let Ok(value) = i32::try_from(-i128::from(constant / coefficient))
        {
            return self.add(Node::Is(cell, value));
        }
        self.add(Node::IsZero(node))
    }

    pub fn equals(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let difference = self.sum([(a, 1), (b, -1)], 0);
        self.is_zero(difference)
    }

    pub fn at_most_zero(&mut self, node: NodeId) -> NodeId {
        match self.as_number(node) {
            Some(value) => self.number((value <= 0).into()),
            None => self.add(Node::AtMostZero(node)),
        }
    }
}
