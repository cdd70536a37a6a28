//! The formulas of a model as a coloured graph, in which neither names nor the order of operands show.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::kernel::semantics::{Semantics, Step, StepKind};
use crate::logic::{Constraint, Op, Rational, Relation, Sort, Term};
use crate::model::VariableId;

type Colour = u64;

/// The first vertices are the *atoms*: the variables, and then each member for each variable of an enum.
pub struct Graph {
    pub atoms: usize,
    /// For each variable of an enum, the vertex of its first member.
    pub first_members: Vec<usize>,
    colours: Vec<Colour>,
    /// For each vertex, its neighbours, each with the colour of the edge as seen from here.
    neighbours: Vec<Vec<(usize, Colour)>>,
    /// The vertex of each term so far.
    vertices: FxHashMap<Term, usize>,
}

/// A colour for each vertex.
#[derive(Clone)]
pub struct Colouring(Vec<Colour>);

fn colour(of: impl Hash) -> Colour {
    mix(FxBuildHasher.hash_one(of))
}

/// The finaliser of SplitMix64. Sums of its results stand for multisets.
fn mix(mut bits: u64) -> Colour {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

fn members(sort: Sort) -> usize {
    if let Sort::Enum { size, .. } = sort { size as usize } else { 0 }
}

impl Graph {
    pub fn of(semantics: &Semantics) -> Self {
        let mut graph = Self {
            atoms: 0,
            first_members: Vec::new(),
            colours: Vec::new(),
            neighbours: Vec::new(),
            vertices: FxHashMap::default(),
        };
        for variable in &semantics.symbols {
            // Copies of an automaton have an enum each, so only the size of an enum counts.
            let plain_sort = Some(variable.sort).filter(|sort| members(*sort) == 0);
            graph.add(colour((variable.role as u8, plain_sort)), []);
        }
        for variable in &semantics.symbols {
            graph.first_members.push(graph.colours.len());
            for _ in 0..members(variable.sort) {
                graph.add(colour("member"), [(variable.id, 0)]);
            }
        }
        graph.atoms = graph.colours.len();
        graph.add_conjunction(colour("legal"), &semantics.legal);
        graph.add_conjunction(colour("initial"), &semantics.initial.conjuncts());
        for step in semantics.transitions.iter().chain(semantics.delays.first()) {
            graph.add_step(step);
        }
        graph
    }

    /// The atom that says that `variable` holds this member.
    pub fn member(&self, variable: VariableId, member: &Rational) -> usize {
        self.first_members[variable] + member.to_i64().expect("a member is a small number") as usize
    }

    /// A new vertex, with an edge of the given colour to each of `parts`.
    fn add(&mut self, own: Colour, parts: impl IntoIterator<Item = (usize, Colour)>) -> usize {
        let vertex = self.colours.len();
        self.colours.push(own);
        self.neighbours.push(Vec::new());
        for (part, edge) in parts {
            self.neighbours[vertex].push((part, edge));
            self.neighbours[part].push((vertex, !edge));
        }
        vertex
    }

    fn add_conjunction(&mut self, own: Colour, conjuncts: &[Term]) -> usize {
        let parts = conjuncts.iter().map(|conjunct| (self.vertex(conjunct), 0)).collect_vec();
        self.add(own, parts)
    }

    /// The order of the updates is left out. It matters only where two write one variable at once.
    fn add_step(&mut self, step: &Step) {
        let mut parts = vec![(self.add_conjunction(colour("guard"), &step.guard.conjuncts()), 0)];
        for update in &step.updates {
            let value = match (update.value.sort(), update.value.as_value()) {
                (Sort::Enum { .. }, Some(member)) => self.member(update.variable, member),
                (sort, _) => {
                    self.fix_members(update.variable, sort);
                    self.vertex(&update.value)
                }
            };
            let condition = self.vertex(&update.condition);
            parts.push((self.add(colour("update"), [(update.variable, 0), (condition, 1), (value, 2)]), 0));
        }
        self.add(colour(matches!(step.kind, StepKind::Delay { .. })), parts);
    }

    /// The members of a variable that is copied or compared with another keep their places.
    fn fix_members(&mut self, variable: VariableId, sort: Sort) {
        for position in 0..members(sort) {
            self.colours[self.first_members[variable] + position] = colour((sort, position));
        }
    }

    fn vertex(&mut self, term: &Term) -> usize {
        if let Some(&known) = self.vertices.get(term) {
            return known;
        }
        let vertex = self.new_vertex(term);
        self.vertices.insert(term.clone(), vertex);
        vertex
    }

    fn new_vertex(&mut self, term: &Term) -> usize {
        // The normal form of a comparison depends on the order of the variables, and that of a constraint does not.
        if let Some(Constraint { expression, relation }) = Constraint::of(term) {
            let mut sides = vec![(self.vertex(&expression.to_term()), 0)];
            if matches!(relation, Relation::Eq | Relation::Ne) {
                sides.push((self.vertex(&expression.negated().to_term()), 0));
            }
            return self.add(colour(relation), sides);
        }
        match (term.op(), term.args()) {
            (Op::Read(symbol), _) => {
                self.fix_members(symbol.id as VariableId, term.sort());
                symbol.id as VariableId
            }
            (Op::Eq, [cell, value]) if members(cell.sort()) > 0 && cell.as_symbol().is_some() && !value.has_read() => {
                let variable = cell.as_symbol().expect("it is a read").id as VariableId;
                self.member(variable, value.as_value().expect("a term that reads nothing is a value"))
            }
            (Op::Sum(coefficients), args) => {
                let parts = args.iter().zip(coefficients).map(|(arg, factor)| (self.vertex(arg), colour(factor)));
                let parts = parts.collect_vec();
                self.add(colour(("sum", coefficients.last())), parts)
            }
            (op, args) => {
                let is_commutative = matches!(op, Op::And | Op::Or | Op::Eq);
                let edge = |position: usize| if is_commutative { 0 } else { position as Colour };
                let parts = args.iter().enumerate().map(|(k, arg)| (self.vertex(arg), edge(k))).collect_vec();
                self.add(colour(op), parts)
            }
        }
    }

    /// The coarsest colouring in which vertices of one colour have neighbours of the same colours.
    pub fn stable_colouring(&self) -> Colouring {
        let mut colouring = Colouring(self.colours.clone());
        self.refine(&mut colouring);
        colouring
    }

    /// Adds the neighbours' colours to each vertex, until that tells no more vertices apart.
    pub fn refine(&self, colouring: &mut Colouring) {
        let mut classes = 0;
        loop {
            let old = &colouring.0;
            let refined = |(own, neighbours): (&Colour, &Vec<(usize, Colour)>)| {
                let around = neighbours.iter().map(|&(other, edge)| mix(old[other].wrapping_add(edge)));
                mix(around.fold(own.rotate_left(1), Colour::wrapping_add))
            };
            colouring.0 = old.iter().zip(&self.neighbours).map(refined).collect();
            let now = colouring.0.iter().collect::<FxHashSet<_>>().len();
            if now <= classes {
                return;
            }
            classes = now;
        }
    }
}

impl Colouring {
    /// Gives `vertex` a colour of its own, which depends only on its old one and on `tag`.
    pub fn individualise(&mut self, vertex: usize, tag: usize) {
        self.0[vertex] = colour((self.0[vertex], tag));
    }

    /// Whether each colour is as frequent here as in `other`.
    pub fn has_the_colours_of(&self, other: &Self) -> bool {
        let sum = |colouring: &Self| colouring.0.iter().copied().fold(0, Colour::wrapping_add);
        sum(self) == sum(other)
    }
}

impl Index<usize> for Colouring {
    type Output = Colour;

    fn index(&self, vertex: usize) -> &Colour {
        &self.0[vertex]
    }
}
