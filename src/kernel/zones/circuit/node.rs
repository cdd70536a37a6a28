//! The operations that a circuit is made of.

use crate::kernel::zones::Unfit;
use crate::kernel::zones::dbm::Clock;
use crate::logic::IntegerOp;
use crate::model::VariableId;

/// A position in the discrete part of a state.
pub type Cell = u32;

/// A node comes after those that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

/// Every circuit starts with the numbers 0 and 1.
pub const FALSE: NodeId = NodeId(0);
pub const TRUE: NodeId = NodeId(1);

/// One operation on the values of earlier nodes.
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

impl Node {
    /// The nodes that it reads.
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
