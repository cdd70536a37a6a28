//! Integers for classes of ids, given which are below which.

use batsat::Lit;
use itertools::Itertools;

use super::classes::Classes;
use super::ids::{Edge, Node};

/// Gives each class an integer that respects the affirmed order.
pub(super) struct Placement<'a> {
    classes: &'a Classes,
    /// For each class, the edges from those that are said to be below it.
    incoming: Vec<Vec<Edge>>,
    /// For a class with a constant: that node and its value.
    anchors: Vec<Option<(Node, i64)>>,
}

/// Literals that cannot all be true.
type Conflict = Vec<Lit>;

impl<'a> Placement<'a> {
    pub fn new(classes: &'a Classes, ascents: &[Edge], constants: &[Option<i64>]) -> Self {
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

    /// A value for each node, unless the order has a cycle, or too long a chain between two constants.
    pub fn values(&self) -> Result<Vec<i64>, Conflict> {
        let count = self.incoming.len();
        let mut ascending = Vec::new();
        let mut placed = vec![false; count];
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
        // Classes that no constant hems in go beyond all constants, each to a value of its own.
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
                // The chain that forces the floor leads down to a constant.
                let further = |edge: &Edge| {
                    let source = self.source(edge);
                    if self.anchors[source].is_some() { None } else { tightest(source, &floors) }
                };
                let descent = std::iter::successors(tightest(class, &floors), further).collect_vec();
                let lowest = self.source(&descent[descent.len() - 1]);
                let (bottom, _) = self.anchors[lowest].expect("a floor rests on a constant");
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
