//! Renamings under which a network without processes stays the same, such as swapping two copies of one automaton.
//!
//! They are automorphisms of a graph of the model's formulas, found by colour refinement with individualisation: McKay
//! and Piperno, "Practical Graph Isomorphism, II" (2014). There is no backtracking, so some may be missed. The image of
//! an invariant is an invariant, and the kernel checks it like any other lemma.

mod graph;

use fastrand::Rng;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::base::budget::{Budget, GaveUp};
use crate::kernel::semantics::Semantics;
use crate::logic::cube::Cube;
use crate::logic::{Op, Sort, Term};
use crate::model::Role;
use graph::{Colouring, Graph};

/// A permutation of the variables, and of the members that each variable of an enum can hold.
#[derive(Clone, PartialEq, Eq)]
pub struct Symmetry {
    /// The image of each of the graph's atoms.
    images: Vec<usize>,
}

impl Symmetry {
    fn then(&self, next: &Self) -> Self {
        Self { images: self.images.iter().map(|&atom| next.images[atom]).collect() }
    }
}

/// Symmetries that generate a group.
pub struct Symmetries<'s> {
    semantics: &'s Semantics<'s>,
    graph: Graph,
    generators: Vec<Symmetry>,
}

impl<'s> Symmetries<'s> {
    /// Tries to map each variable to each that looks like it, unless the symmetries so far do that.
    pub fn of(semantics: &'s Semantics<'s>, budget: &Budget) -> Result<Self, GaveUp> {
        let graph = Graph::of(semantics);
        let stable = graph.stable_colouring();
        let in_state = semantics.model.variables.iter().filter(|variable| variable.role == Role::State);
        let mut first_of_colour = FxHashMap::default();
        let mut orbits = UnionFind::new(graph.atoms);
        let mut generators = Vec::new();
        for variable in in_state.map(|variable| variable.id) {
            budget.check()?;
            let first = *first_of_colour.entry(stable[variable]).or_insert(variable);
            if !orbits.equiv(first, variable)
                && let Some(images) = automorphism(&graph, &stable, first, variable)
            {
                for (atom, &image) in images.iter().enumerate() {
                    orbits.union(atom, image);
                }
                generators.push(Symmetry { images });
            }
        }
        Ok(Self { semantics, graph, generators })
    }

    pub fn is_trivial(&self) -> bool {
        self.generators.is_empty()
    }

    /// Products of generators, all different and the same in every run of the program. The identity is not among them.
    pub fn some_elements(&self, attempts: usize) -> Vec<Symmetry> {
        let mut random = Rng::with_seed(0);
        let mut elements = vec![self.identity()];
        let mut product = self.identity();
        for _ in 0..attempts {
            for generator in self.generators.iter().filter(|_| random.bool()) {
                product = product.then(generator);
            }
            if !elements.contains(&product) {
                elements.push(product.clone());
            }
        }
        elements.split_off(1)
    }

    fn identity(&self) -> Symmetry {
        Symmetry { images: (0..self.graph.atoms).collect() }
    }

    pub fn image(&self, symmetry: &Symmetry, cube: &Cube) -> Cube {
        Cube::new(cube.literals.iter().map(|literal| self.renamed(symmetry, literal)))
    }

    pub fn renamed(&self, symmetry: &Symmetry, term: &Term) -> Term {
        term.rewrite(&mut |part| {
            if let Some(variable) = self.semantics.variable_of(part) {
                return Some(self.semantics.symbols[symmetry.images[variable.id]].read([]));
            }
            let (Op::Eq, [cell, member]) = (part.op(), part.args()) else { return None };
            let Sort::Enum { .. } = cell.sort() else { return None };
            let variable = self.semantics.variable_of(cell)?.id;
            let atom = self.graph.member(variable, member.as_value()?);
            let image = &self.semantics.symbols[symmetry.images[variable]];
            let position = symmetry.images[atom] - self.graph.first_members[image.id];
            Some(image.read([]).equals(&Term::member(image.sort, position)))
        })
    }

    /// The others of `cubes` that generators lead to from `start`, by way of `cubes` alone, each with a symmetry that
    /// maps `start` to it.
    pub fn orbit_within(&self, start: &Cube, cubes: &[Cube]) -> Vec<(Cube, Symmetry)> {
        let mut orbit = vec![(start.clone(), self.identity())];
        let mut done = 0;
        while let Some((cube, symmetry)) = orbit.get(done).cloned() {
            for generator in &self.generators {
                let image = self.image(generator, &cube);
                if cubes.contains(&image) && orbit.iter().all(|(known, _)| *known != image) {
                    orbit.push((image, symmetry.then(generator)));
                }
            }
            done += 1;
        }
        orbit.split_off(1)
    }
}

/// The images of the atoms under an automorphism that maps `from` to `to`, and moves as little else as it can.
fn automorphism(graph: &Graph, stable: &Colouring, from: usize, to: usize) -> Option<Vec<usize>> {
    let mut left = stable.clone();
    let mut right = stable.clone();
    let mut pairs = vec![(from, to)];
    loop {
        for (tag, &(from, to)) in pairs.iter().enumerate() {
            left.individualise(from, tag);
            right.individualise(to, tag);
        }
        graph.refine(&mut left);
        graph.refine(&mut right);
        if !left.has_the_colours_of(&right) {
            return None;
        }
        let classes = (0..graph.atoms).into_group_map_by(|&atom| right[atom]);
        let class_of = |atom: usize| classes.get(&left[atom]).map_or(&[][..], Vec::as_slice);
        let open = (0..graph.atoms).filter(|&atom| class_of(atom).len() > 1).collect_vec();
        let Some(&first) = open.first() else {
            return (0..graph.atoms).map(|atom| class_of(atom).first().copied()).collect();
        };
        pairs = open.iter().filter(|&&atom| left[atom] == right[atom]).map(|&atom| (atom, atom)).collect();
        if pairs.is_empty() {
            pairs.push((first, class_of(first)[0]));
        }
    }
}
