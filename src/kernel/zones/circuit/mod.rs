//! Terms of one instance, with quantifiers spelled out and constants folded. Equal parts are one node.
//!
//! All values are whole numbers. Truths are 0 and 1.

mod arithmetic;
mod connectives;
mod node;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub use node::{Cell, FALSE, Node, NodeId, TRUE};

use super::Unfit;

/// What the value of a node depends on, besides the cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    pub clocks: bool,
    pub choices: bool,
    /// `deadlock` or `timelock`.
    pub stuck: bool,
}

/// Nodes, each stored once. The methods that build one fold what they can.
pub struct Circuit {
    nodes: IndexSet<Node, FxBuildHasher>,
    /// For each node.
    reads: Vec<Reads>,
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

    /// A node whose evaluation ends the search.
    pub fn refuse(&mut self, reason: Unfit) -> NodeId {
        self.add(Node::Refuse(Box::new(reason)))
    }

    pub fn as_number(&self, node: NodeId) -> Option<i64> {
        if let Node::Number(value) = self[node] { Some(value) } else { None }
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
}
