//! Equality and order between integers that are only ever compared.
//!
//! Each comparison is a SAT variable. An assignment that breaks transitivity is answered with
//! clauses that are true of all integers; one that does not is turned into actual integers.

use batsat::Lit;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::Classes;
use super::clauses::Clauses;
use super::placement::Placement;

/// Between constants further apart than this, placing ids is a pigeonhole problem, which arithmetic is better at.
const WIDEST_SPLIT: u32 = 4;

/// An id that is compared, by its number.
pub(super) type Node = usize;

/// `literal` says that `from` equals `to`, or that it is below it.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: Node,
    pub to: Node,
    pub literal: Lit,
}

/// Whether integers exist that compare as an assignment says.
pub(super) enum Consistency {
    Consistent,
    /// Clauses were added that rule the assignment out, or comparisons that it lacks.
    Refuted,
    /// Several ids lie between two constants, and simple placement found no room for them.
    Crowded,
}

#[derive(Default)]
pub(super) struct Comparisons {
    /// For each node, its value if it is a number.
    constants: Vec<Option<i64>>,
    node_of_constant: FxHashMap<i32, Node>,
    equalities: Vec<Edge>,
    orders: Vec<Edge>,
    equality_of: FxHashMap<(Node, Node), Lit>,
    order_of: FxHashMap<(Node, Node), Lit>,
    /// The triples whose equalities are known to be transitive.
    triangles: FxHashSet<[Node; 3]>,
    /// For each node, in the last consistent assignment.
    values: Vec<i64>,
}

impl Comparisons {
    pub fn node(&mut self, constant: Option<i32>) -> Node {
        let fresh = self.constants.len();
        let node = constant.map_or(fresh, |value| *self.node_of_constant.entry(value).or_insert(fresh));
        if node == fresh {
            self.constants.push(constant.map(i64::from));
        }
        node
    }

    pub fn value(&self, node: Node) -> i64 {
        self.values[node]
    }

    /// A process that is above every node.
    pub fn unused_value(&self) -> i64 {
        self.values.iter().copied().fold(0, i64::max) + 1
    }

    pub fn equal(&mut self, clauses: &mut Clauses, a: Node, b: Node) -> Lit {
        match (self.constants[a], self.constants[b]) {
            _ if a == b => clauses.constant(true),
            (Some(a), Some(b)) => clauses.constant(a == b),
            _ => *self.equality_of.entry((a.min(b), a.max(b))).or_insert_with(|| {
                let literal = clauses.variable();
                self.equalities.push(Edge { from: a, to: b, literal });
                literal
            }),
        }
    }

    pub fn less(&mut self, clauses: &mut Clauses, a: Node, b: Node) -> Lit {
        match (self.constants[a], self.constants[b], self.order_of.get(&(a, b))) {
            _ if a == b => clauses.constant(false),
            (Some(a), Some(b), _) => clauses.constant(a < b),
            (_, _, Some(known)) => *known,
            _ => {
                // Just one of a < b, b < a and a = b holds.
                let cases = [clauses.variable(), clauses.variable(), self.equal(clauses, a, b)];
                clauses.add(cases);
                cases.iter().tuple_combinations().for_each(|(&x, &y)| clauses.add([!x, !y]));
                for (from, to, literal) in [(a, b, cases[0]), (b, a, cases[1])] {
                    self.orders.push(Edge { from, to, literal });
                    self.order_of.insert((from, to), literal);
                }
                cases[0]
            }
        }
    }

    /// Looks at the assignment that `clauses` has just found.
    pub fn examine(&mut self, clauses: &mut Clauses) -> Consistency {
        let affirmed = self.equalities.iter().copied().filter(|edge| clauses.holds(edge.literal)).collect();
        let classes = Classes::new(self.constants.len(), affirmed);
        let wrongly_apart = self.wrongly_apart(&classes, clauses);
        for &(a, b) in &wrongly_apart {
            let path = classes.path(a, b);
            for step in &path[1..] {
                self.add_triangle(clauses, [a, step.from, step.to]);
            }
        }
        if !wrongly_apart.is_empty() {
            return Consistency::Refuted;
        }
        let ascents = self.orders.iter().copied().filter(|edge| clauses.holds(edge.literal)).collect_vec();
        match Placement::new(&classes, &ascents, &self.constants).values() {
            Err(reasons) => {
                clauses.add(reasons.into_iter().map(|reason| !reason));
                Consistency::Refuted
            }
            Ok(values) => {
                let agrees = |edge: &Edge, truth: bool| clauses.holds(edge.literal) == truth;
                let faithful = self.equalities.iter().all(|edge| agrees(edge, values[edge.from] == values[edge.to]))
                    && self.orders.iter().all(|edge| agrees(edge, values[edge.from] < values[edge.to]));
                self.values = values;
                if faithful { Consistency::Consistent } else { self.split_on_constants(clauses) }
            }
        }
    }

    /// Has the SAT solver itself place each id, if the constants lie close together. An id then equals a number among them
    /// or lies beyond them all, and nothing is crowded. This adds only comparisons, and no claim about them.
    fn split_on_constants(&mut self, clauses: &mut Clauses) -> Consistency {
        let range = self.node_of_constant.keys().copied().minmax().into_option();
        let Some((least, greatest)) = range.filter(|(least, greatest)| least.abs_diff(*greatest) <= WIDEST_SPLIT)
        else {
            return Consistency::Crowded;
        };
        let ids = self.constants.iter().positions(Option::is_none).collect_vec();
        let constants = (least..=greatest).map(|value| self.node(Some(value))).collect_vec();
        let known = self.orders.len();
        for (&id, &constant) in ids.iter().cartesian_product(&constants) {
            self.less(clauses, id, constant);
        }
        if self.orders.len() > known { Consistency::Refuted } else { Consistency::Crowded }
    }

    /// Pairs that are said to differ although a chain of equalities joins them.
    fn wrongly_apart(&self, classes: &Classes, clauses: &Clauses) -> Vec<(Node, Node)> {
        let denied =
            self.equalities.iter().filter(|edge| !clauses.holds(edge.literal)).map(|edge| (edge.from, edge.to));
        let constants = (0..self.constants.len()).filter(|&node| self.constants[node].is_some()).collect_vec();
        let unequal_constants =
            constants.into_iter().tuple_combinations().filter(|&(a, b)| self.constants[a] != self.constants[b]);
        denied.chain(unequal_constants).filter(|&(a, b)| classes.class[a] == classes.class[b]).collect()
    }

    /// States that any two of the equalities among three nodes imply the third.
    fn add_triangle(&mut self, clauses: &mut Clauses, mut corners: [Node; 3]) {
        corners.sort_unstable();
        if self.triangles.insert(corners) {
            let [a, b, c] = corners;
            let [x, y, z] = [(a, b), (b, c), (a, c)].map(|(from, to)| self.equal(clauses, from, to));
            for clause in [[x, !y, !z], [!x, y, !z], [!x, !y, z]] {
                clauses.add(clause);
            }
        }
    }
}
