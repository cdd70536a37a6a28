//! The classes of ids that an assignment makes equal.

use std::collections::VecDeque;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::ids::{Edge, Node};

/// The nodes grouped by the equalities that an assignment affirms.
pub(super) struct Classes {
    /// For each node, the one that represents its class.
    pub class: Vec<Node>,
    affirmed: Vec<Edge>,
}

impl Classes {
    pub fn new(nodes: usize, affirmed: Vec<Edge>) -> Self {
        let mut sets = UnionFind::new(nodes);
        for edge in &affirmed {
            sets.union(edge.from, edge.to);
        }
        Self { class: sets.into_labeling(), affirmed }
    }

    /// A shortest chain of affirmed equalities between two nodes of one class.
    pub fn path(&self, start: Node, end: Node) -> Vec<Edge> {
        let inside = self.affirmed.iter().filter(|edge| self.class[edge.from] == self.class[start]);
        let both_ways = inside.flat_map(|&edge| [edge, Edge { from: edge.to, to: edge.from, ..edge }]).collect_vec();
        let mut towards_end: Vec<Option<Edge>> = vec![None; self.class.len()];
        let mut frontier = VecDeque::from([end]);
        while let Some(node) = frontier.pop_front().filter(|_| towards_end[start].is_none()) {
            for edge in both_ways.iter().filter(|edge| edge.to == node && edge.from != end) {
                if towards_end[edge.from].is_none() {
                    towards_end[edge.from] = Some(*edge);
                    frontier.push_back(edge.from);
                }
            }
        }
        std::iter::successors(towards_end[start], |edge| towards_end[edge.to]).collect()
    }
}
