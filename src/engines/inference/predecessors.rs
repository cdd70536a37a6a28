//! Cubes from the models of an abstraction's queries: the predecessors of a cube, and the states that break a goal.

use itertools::Itertools;

use super::abstraction::{Abstraction, CubeSolver};
use super::diagram::Diagram;
use super::scope::MAX_WIDTH;
use crate::base::budget::GaveUp;
use crate::kernel::semantics::{Step, StepKind};
use crate::kernel::skolemize;
use crate::logic::Term;
use crate::logic::cube::Cube;

/// The negation of a property has at most this many cubes.
const MAX_ROOTS: usize = 500;

impl Abstraction<'_> {
    /// The diagram of the model that `solver` has just found for a cube of this width.
    fn diagram<'a>(&'a self, solver: &'a CubeSolver, width: usize, with_pointer_targets: bool) -> Diagram<'a> {
        let mut diagram =
            Diagram::new(self.semantics, &solver.query.solver, &solver.named, self.scope.slots_for(width));
        if with_pointer_targets {
            for pointer in self.global_pointers() {
                diagram.include(&pointer);
            }
        }
        diagram
    }

    /// Right after `block` has failed for `cube`: a step, and states from which it leads there.
    pub fn predecessor(&self, cube: &Cube) -> (StepKind, Cube) {
        let solver = self.last_solver(cube);
        let step = &self.choice.steps[self.choice.selected(&mut solver.query.solver.model(), 0)];
        let depends_on_all = step.is_delay() || step.guard.has_quantifier();
        (
            step.kind.clone(),
            self.diagram(solver, cube.width, depends_on_all).predecessor(step, cube, &self.semantics.legal),
        )
    }

    /// Like `predecessor` where the step is a delay, but as if the components that `cube` does not mention could wait
    /// for any time. So it is a larger cube, and far shorter in a large network. `None` if that leaves nothing out.
    pub fn local_predecessor(&self, cube: &Cube) -> Option<(StepKind, Cube)> {
        let components = self.components.as_ref()?;
        let solver = self.last_solver(cube);
        let step = &self.choice.steps[self.choice.selected(&mut solver.query.solver.model(), 0)];
        let mentioned = cube.literals.iter().flat_map(|literal| components.read_by(literal)).unique().collect_vec();
        if !step.is_delay() || mentioned.len() == components.count {
            return None;
        }
        let is_local = |fact: &Term| components.owner(fact).is_none_or(|owner| mentioned.contains(&owner));
        let local = Step { guard: Term::all(step.guard.conjuncts().into_iter().filter(is_local)), ..step.clone() };
        let legal = self.semantics.legal.iter().filter(|fact| is_local(fact)).cloned().collect_vec();
        Some((step.kind.clone(), self.diagram(solver, cube.width, false).predecessor(&local, cube, &legal)))
    }

    /// Cubes that between them hold every legal state in which `property` is false.
    pub fn roots(&mut self, property: &Term) -> Result<Vec<Cube>, GaveUp> {
        let mut roots: Vec<Cube> = Vec::new();
        for conjunct in property.conjuncts() {
            let (broken, witnesses) = skolemize(&conjunct.not(), 0);
            match Cube::stated_by(&broken, witnesses) {
                Some(cube) => roots.push(cube),
                None => self.enumerate_cubes(&broken, witnesses, &mut roots)?,
            }
        }
        Ok(roots.into_iter().unique().collect())
    }

    /// Adds to `cubes` until the new ones cover `formula`: each is the diagram of a model that those before it miss.
    fn enumerate_cubes(&self, formula: &Term, witnesses: usize, cubes: &mut Vec<Cube>) -> Result<(), GaveUp> {
        let first = cubes.len();
        let mut solver = self.open(0, formula, witnesses)?;
        while solver.query.is_sat(&[])? {
            let cube = self.diagram(&solver, 0, formula.has_quantifier()).cube(|_| formula.clone());
            if cubes.len() == MAX_ROOTS || cube.width > MAX_WIDTH {
                return Err(GaveUp::TooLarge);
            }
            if cubes[first..].contains(&cube) {
                return Err(GaveUp::Undecided);
            }
            let flag = solver.query.flag_for(&cube.denial())?;
            solver.query.solver.assert(&flag);
            cubes.push(cube);
        }
        Ok(())
    }
}
