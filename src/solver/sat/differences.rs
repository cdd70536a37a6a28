//! Difference logic over the integers: atoms `a - b <= c`, checked as the SAT solver assigns them.
//!
//! The assigned atoms are the edges of a graph, and they can all hold unless it has a cycle of negative weight. A solution
//! is kept and repaired edge by edge, as in Cotton and Maler, "Fast and Flexible Difference Constraint Propagation for
//! DPLL(T)" (2006).

use std::collections::VecDeque;

use batsat::{Lit, Theory, TheoryArg};
use num_rational::BigRational;

use crate::logic::Rational;

/// An integer, by its number.
pub(super) type Unknown = usize;

/// Stands for the number 0, so that a bound on one integer is a difference too.
pub(super) const ZERO: Unknown = 0;

/// `to <= from + weight`, because `literal` is true.
#[derive(Clone, Copy)]
struct Edge {
    from: Unknown,
    to: Unknown,
    weight: i64,
    literal: Lit,
}

impl Edge {
    fn negated(self) -> Self {
        Self { from: self.to, to: self.from, weight: -self.weight - 1, literal: !self.literal }
    }
}

/// Invariant: `values` satisfy each edge in `outgoing`.
pub(super) struct Differences {
    /// For each variable of the SAT solver that is an atom, what it says.
    atoms: Vec<Option<Edge>>,
    values: Vec<i128>,
    outgoing: Vec<Vec<Edge>>,
    /// Where each edge starts, in the order in which they were added.
    added: Vec<Unknown>,
    /// How many of the solver's assignments have been looked at.
    read: usize,
    /// `read`, and the length of `added`, before each decision.
    levels: Vec<(usize, usize)>,
    /// For each unknown that the last repair has lowered, the edge that did so.
    causes: Vec<Option<Edge>>,
}

impl Differences {
    pub fn new() -> Self {
        Self {
            atoms: Vec::new(),
            values: vec![0],
            outgoing: vec![Vec::new()],
            added: Vec::new(),
            read: 0,
            levels: Vec::new(),
            causes: vec![None],
        }
    }

    pub fn unknown(&mut self) -> Unknown {
        self.values.push(0);
        self.outgoing.push(Vec::new());
        self.causes.push(None);
        self.values.len() - 1
    }

    /// Makes `literal`, which is a new variable, mean `a - b <= bound`. `a` and `b` differ.
    pub fn define(&mut self, literal: Lit, a: Unknown, b: Unknown, bound: i64) {
        self.atoms.resize(literal.var().idx() as usize, None);
        self.atoms.push(Some(Edge { from: b, to: a, weight: bound, literal }));
    }

    /// Call it before each query. Starting from zeros keeps the numbers in a model small.
    pub fn restart(&mut self) {
        self.remove_edges_from(0);
        self.read = 0;
        self.values.fill(0);
    }

    /// After `Sat`.
    pub fn value(&self, unknown: Unknown) -> Rational {
        BigRational::from_integer((self.values[unknown] - self.values[ZERO]).into()).into()
    }

    fn remove_edges_from(&mut self, position: usize) {
        for from in self.added.drain(position..) {
            self.outgoing[from].pop();
        }
    }

    /// Adds `new`, unless it closes a negative cycle.
    fn add(&mut self, new: Edge) -> Result<(), Vec<Edge>> {
        if self.is_broken(&new) {
            self.repair(new)?;
        }
        self.outgoing[new.from].push(new);
        self.added.push(new.from);
        Ok(())
    }

    fn is_broken(&self, edge: &Edge) -> bool {
        self.values[edge.to] > self.values[edge.from] + i128::from(edge.weight)
    }

    /// Lowers values until `new` holds too. If that would lower its own source, it leaves them and returns the cycle.
    fn repair(&mut self, new: Edge) -> Result<(), Vec<Edge>> {
        let mut earlier_values = Vec::new();
        let mut pending = VecDeque::from([new]);
        while let Some(edge) = pending.pop_front() {
            if !self.is_broken(&edge) {
                continue;
            }
            if edge.to == new.from {
                for (unknown, value) in earlier_values.into_iter().rev() {
                    self.values[unknown] = value;
                }
                let cause = |edge: &Edge| self.causes[edge.from].filter(|_| edge.from != new.from);
                return Err(std::iter::successors(Some(edge), cause).collect());
            }
            earlier_values.push((edge.to, self.values[edge.to]));
            self.values[edge.to] = self.values[edge.from] + i128::from(edge.weight);
            self.causes[edge.to] = Some(edge);
            pending.extend(self.outgoing[edge.to].iter().filter(|next| self.is_broken(next)));
        }
        Ok(())
    }
}

/// Whether the sum of these edges, each of which leads to where the one before it starts, is a contradiction.
fn is_negative_cycle(edges: &[Edge]) -> bool {
    let is_closed = edges.iter().zip(edges.iter().cycle().skip(1)).all(|(edge, before)| before.to == edge.from);
    is_closed && edges.iter().map(|edge| i128::from(edge.weight)).sum::<i128>() < 0
}

impl Theory for Differences {
    fn partial_check(&mut self, solver: &mut TheoryArg) {
        if self.atoms.is_empty() {
            return;
        }
        while let Some(&literal) = solver.model().get(self.read) {
            if let Some(&Some(atom)) = self.atoms.get(literal.var().idx() as usize)
                && let Err(cycle) = self.add(if atom.literal == literal { atom } else { atom.negated() })
            {
                // A proof rests on this clause, so it is checked apart from the search that found it.
                assert!(is_negative_cycle(&cycle), "a conflict is a negative cycle");
                return solver.raise_conflict(&cycle.iter().map(|edge| !edge.literal).collect::<Vec<_>>(), false);
            }
            self.read += 1;
        }
    }

    fn final_check(&mut self, solver: &mut TheoryArg) {
        self.partial_check(solver);
    }

    fn create_level(&mut self) {
        self.levels.push((self.read, self.added.len()));
    }

    fn pop_levels(&mut self, count: usize) {
        let (read, edges) = self.levels[self.levels.len() - count];
        self.levels.truncate(self.levels.len() - count);
        self.read = read;
        self.remove_edges_from(edges);
    }

    fn n_levels(&self) -> usize {
        self.levels.len()
    }

    fn explain_propagation(&mut self, _: Lit) -> &[Lit] {
        unreachable!("it propagates nothing")
    }
}
