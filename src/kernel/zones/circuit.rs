//! Terms of one instance, with quantifiers spelled out and constants folded. Equal parts are one node.
//!
//! All values are whole numbers. Truths are 0 and 1.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Unfit;
use super::dbm::Clock;
use crate::logic::IntegerOp;
use crate::model::VariableId;

/// A position in the discrete part of a state.
pub type Cell = u32;

/// A node comes after those that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

/// Each longer table is a copy of the one before, so their cost is quadratic.
const MAX_TABLE: usize = 256;

pub const FALSE: NodeId = NodeId(0);
pub const TRUE: NodeId = NodeId(1);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Number(i64),
    Cell(Cell),
    /// The cell has this value.
    Is(Cell, i32),
    /// A value that the state does not give: a step's choice, a read through `none`, or an open initial value.
    Choice {
        variable: VariableId,
        subscripts: Box<[NodeId]>,
    },
    Not(NodeId),
    All(Box<[NodeId]>),
    Any(Box<[NodeId]>),
    If {
        condition: NodeId,
        then: NodeId,
        otherwise: NodeId,
    },
    /// `options[index - first]`, if there is one.
    Select {
        index: NodeId,
        first: i64,
        options: Box<[NodeId]>,
        otherwise: NodeId,
    },
    /// Nodes with their coefficients, and a constant.
    Sum(Box<[(NodeId, i64)]>, i64),
    Product(NodeId, NodeId),
    Integer(IntegerOp, NodeId, NodeId),
    IsZero(NodeId),
    AtMostZero(NodeId),
    /// `left - right` is less than `limit`, or if it is weak, at most that.
    Clocks {
        left: Clock,
        right: Clock,
        is_weak: bool,
        limit: NodeId,
    },
    /// `timelock`, or if time need not stop, `deadlock`.
    Stuck {
        needs_time_to_stop: bool,
    },
    /// Evaluating it ends the search.
    Refuse(Box<Unfit>),
}

/// What the value of a node depends on, besides the cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    pub clocks: bool,
    pub choices: bool,
    pub stuck: bool,
}

pub struct Circuit {
    nodes: IndexSet<Node, FxBuildHasher>,
    reads: Vec<Reads>,
}

impl Node {
    pub fn operands(&self) -> Vec<NodeId> {
        match self {
            Self::Number(_) | Self::Cell(_) | Self::Is(..) | Self::Stuck { .. } | Self::Refuse(_) => Vec::new(),
            Self::Choice { subscripts: parts, .. } | Self::All(parts) | Self::Any(parts) => parts.to_vec(),
            Self::Not(part) | Self::IsZero(part) | Self::AtMostZero(part) => vec![*part],
            Self::Clocks { limit, .. } => vec![*limit],
            Self::If { condition, then, otherwise } => vec![*condition, *then, *otherwise],
            Self::Select { index, options, otherwise, .. } => [&[*index, *otherwise], &**options].concat(),
            Self::Sum(terms, _) => terms.iter().map(|(term, _)| *term).collect(),
            Self::Product(a, b) | Self::Integer(_, a, b) => vec![*a, *b],
        }
    }
}

impl std::ops::Index<NodeId> for Circuit {
    type Output = Node;

    #[inline(always)]
    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0 as usize]
    }
}

impl Default for Circuit {
    fn default() -> Self {
        let mut circuit = Self { nodes: IndexSet::default(), reads: Vec::new() };
        circuit.number(0);
        circuit.number(1);
        circuit
    }
}

impl Circuit {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    pub fn reads(&self, node: NodeId) -> Reads {
        self.reads[node.0 as usize]
    }

    /// Adds `node` as it is.
    pub fn add(&mut self, node: Node) -> NodeId {
        let (position, is_new) = self.nodes.insert_full(node);
        if is_new {
            let node = &self.nodes[position];
            let mut reads = Reads {
                clocks: matches!(node, Node::Clocks { .. } | Node::Stuck { .. }),
                choices: matches!(node, Node::Choice { .. }),
                stuck: matches!(node, Node::Stuck { .. }),
            };
            for operand in node.operands() {
                reads.clocks |= self.reads(operand).clocks;
                reads.choices |= self.reads(operand).choices;
                reads.stuck |= self.reads(operand).stuck;
            }
            self.reads.push(reads);
        }
        NodeId(position as u32)
    }

    pub fn number(&mut self, value: i64) -> NodeId {
        self.add(Node::Number(value))
    }

    pub fn refuse(&mut self, reason: Unfit) -> NodeId {
        self.add(Node::Refuse(Box::new(reason)))
    }

    pub fn as_number(&self, node: NodeId) -> Option<i64> {
        if let Node::Number(value) = self[node] { Some(value) } else { None }
    }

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
        let (index, first) = self.as_equation(condition)?;
        match self[otherwise].clone() {
            Node::Select { index: same, first: next, options, otherwise } if same == index && next - 1 == first => {
                let options = (options.len() < MAX_TABLE).then(|| [&[then], &*options].concat())?;
                Some(Node::Select { index, first, options: options.into(), otherwise })
            }
            Node::If { condition, then: second, otherwise } if self.as_equation(condition)? == (index, first + 1) => {
                Some(Node::Select { index, first, options: [then, second].into(), otherwise })
            }
            _ => None,
        }
    }

    /// The term and the number of which `formula` says that they are equal.
    fn as_equation(&mut self, formula: NodeId) -> Option<(NodeId, i64)> {
        match self[formula] {
            Node::Is(cell, value) => Some((self.add(Node::Cell(cell)), value.into())),
            Node::IsZero(sum) => {
                let (terms, constant) = self.as_sum(sum);
                let constant = i32::try_from(constant).ok()?;
                Some((self.sum(terms, 0), -i64::from(constant)))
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

    pub fn sum(&mut self, terms: impl IntoIterator<Item = (NodeId, i64)>, constant: i64) -> NodeId {
        match self.gather(terms, constant) {
            None => self.refuse(Unfit::LargeNumber),
            Some((terms, constant)) => match terms[..] {
                [] => self.number(constant),
                [(only, 1)] if constant == 0 => only,
                _ => self.add(Node::Sum(terms.into(), constant)),
            },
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
        match self.as_number(a).zip(self.as_number(b)).and_then(|(a, b)| operator.on_i64(a, b)) {
            Some(value) => self.number(value),
            None => self.add(Node::Integer(operator, a, b)),
        }
    }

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

    /// `nodes` and all that they read, each once.
    pub fn below(&self, nodes: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let mut found: IndexSet<NodeId, FxBuildHasher> = nodes.into_iter().collect();
        let mut done = 0;
        while let Some(&next) = found.get_index(done) {
            found.extend(self[next].operands());
            done += 1;
        }
        found.into_iter().collect()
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
