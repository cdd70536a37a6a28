//! Equality and order between integers that are only ever compared.
//!
//! Each comparison is a SAT variable. An assignment that breaks transitivity is answered with
//! clauses that are true of all integers; one that does not is turned into actual integers.

use std::collections::VecDeque;

use batsat::Lit;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::clauses::Clauses;

pub(super) type Node = usize;

#[derive(Clone, Copy)]
struct Edge {
    from: Node,
    to: Node,
    literal: Lit,
}

pub(super) enum Consistency {
    Consistent,
    /// Clauses were added that rule the assignment out.
    Refuted,
    /// Several ids lie between two constants, and simple placement found no room for them.
    Crowded,
}

#[derive(Default)]
pub(super) struct Comparisons {
    constants: Vec<Option<i64>>,
    equalities: Vec<Edge>,
    orders: Vec<Edge>,
    equality_of: FxHashMap<(Node, Node), Lit>,
    order_of: FxHashMap<(Node, Node), Lit>,
    triangles: FxHashSet<[Node; 3]>,
    values: Vec<i64>,
}

impl Comparisons {
    pub fn node(&mut self, constant: Option<i32>) -> Node {
        self.constants.push(constant.map(i64::from));
        self.constants.len() - 1
    }

    pub fn value(&self, node: Node) -> i64 {
        self.values[node]
    }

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

    pub fn examine(&mut self, clauses: &mut Clauses) -> Consistency {
        let classes = Classes::of(self, clauses);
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
                if faithful { Consistency::Consistent } else { Consistency::Crowded }
            }
        }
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

/// The nodes grouped by the equalities that an assignment affirms.
struct Classes {
    class: Vec<Node>,
    affirmed: Vec<Edge>,
}

impl Classes {
    fn of(comparisons: &Comparisons, clauses: &Clauses) -> Self {
        let affirmed = comparisons.equalities.iter().copied().filter(|edge| clauses.holds(edge.literal)).collect_vec();
        let mut sets = UnionFind::new(comparisons.constants.len());
        for edge in &affirmed {
            sets.union(edge.from, edge.to);
        }
        Self { class: sets.into_labeling(), affirmed }
    }

    /// A shortest chain of affirmed equalities between two nodes of one class.
    fn path(&self, start: Node, end: Node) -> Vec<Edge> {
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

/// Gives each class an integer that respects the affirmed order.
struct Placement<'a> {
    classes: &'a Classes,
    incoming: Vec<Vec<Edge>>,
    /// For a class with a constant: that node and its value.
    anchors: Vec<Option<(Node, i64)>>,
}

/// Literals that cannot all be true.
type Conflict = Vec<Lit>;

impl<'a> Placement<'a> {
    fn new(classes: &'a Classes, ascents: &[Edge], constants: &[Option<i64>]) -> Self {
        let mut incoming = vec![Vec::new(); constants.len()];
        ascents.iter().for_each(|edge| incoming[classes.class[edge.to]].push(*edge));
        let mut anchors = vec![None; constants.len()];
        for (node, constant) in constants.iter().enumerate().filter(|(_, constant)| constant.is_some()) {
            anchors[classes.class[node]] = constant.map(|value| (node, value));
        }
        Self { classes, incoming, anchors }
    }

    fn source(&self, edge: &Edge) -> Node {
        self.classes.class[edge.from]
    }

    fn values(&self) -> Result<Vec<i64>, Conflict> {
        let count = self.incoming.len();
        let (mut ascending, mut placed) = (Vec::new(), vec![false; count]);
        for class in (0..count).filter(|&node| self.classes.class[node] == node) {
            self.place(class, &mut Vec::new(), &mut placed, &mut ascending)?;
        }
        let floors = self.floors(&ascending)?;
        let mut below_a_constant = vec![false; count];
        for &class in ascending.iter().rev() {
            if below_a_constant[class] || self.anchors[class].is_some() {
                self.incoming[class].iter().for_each(|edge| below_a_constant[self.source(edge)] = true);
            }
        }
        let reach = self.anchors.iter().flatten().map(|(_, value)| value.abs()).max().unwrap_or(0);
        let mut values = vec![0; count];
        for (rank, &class) in (1..).zip(&ascending) {
            values[class] = match floors[class] {
                Some(floor) if below_a_constant[class] || self.anchors[class].is_some() => floor,
                _ if below_a_constant[class] => rank - 1 - reach - count as i64,
                _ => reach + rank,
            };
        }
        Ok(self.classes.class.iter().map(|&class| values[class]).collect())
    }

    /// Appends `class` after all that is below it. `descent` holds the edges that led down to it.
    fn place(
        &self,
        class: Node,
        descent: &mut Vec<Edge>,
        placed: &mut [bool],
        ascending: &mut Vec<Node>,
    ) -> Result<(), Conflict> {
        if placed[class] {
            return Ok(());
        }
        if let Some(start) = descent.iter().position(|edge| self.classes.class[edge.to] == class) {
            return Err(self.reasons(descent[start].to, &descent[start..], descent[start].to));
        }
        for edge in &self.incoming[class] {
            descent.push(*edge);
            self.place(self.source(edge), descent, placed, ascending)?;
            descent.pop();
        }
        placed[class] = true;
        ascending.push(class);
        Ok(())
    }

    /// The least value that the constants below each class leave to it.
    fn floors(&self, ascending: &[Node]) -> Result<Vec<Option<i64>>, Conflict> {
        let mut floors: Vec<Option<i64>> = vec![None; self.incoming.len()];
        let tightest = |class: Node, floors: &[Option<i64>]| {
            self.incoming[class].iter().copied().max_by_key(|edge| floors[self.source(edge)])
        };
        for &class in ascending {
            let floor = tightest(class, &floors).and_then(|edge| floors[self.source(&edge)]).map(|floor| floor + 1);
            if let Some((top, _)) = self.anchors[class].filter(|(_, value)| floor > Some(*value)) {
                let further = |edge: &Edge| {
                    tightest(self.source(edge), &floors).filter(|_| self.anchors[self.source(edge)].is_none())
                };
                let descent = std::iter::successors(tightest(class, &floors), further).collect_vec();
                let (bottom, _) =
                    self.anchors[self.source(&descent[descent.len() - 1])].expect("a floor rests on a constant");
                return Err(self.reasons(top, &descent, bottom));
            }
            floors[class] = self.anchors[class].map(|(_, value)| value).or(floor);
        }
        Ok(floors)
    }

    /// The edges of a descent from `top` to `bottom`, and the equalities that link them.
    fn reasons(&self, top: Node, descent: &[Edge], bottom: Node) -> Conflict {
        let leaves = [top].into_iter().chain(descent.iter().map(|edge| edge.from));
        let enters = descent.iter().map(|edge| edge.to).chain([bottom]);
        let links = leaves.zip(enters).flat_map(|(a, b)| self.classes.path(a, b));
        links.chain(descent.iter().copied()).map(|edge| edge.literal).collect()
    }
}
