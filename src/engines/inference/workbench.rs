//! What the inference algorithms work with, and what they come back with.

use itertools::Itertools;

use super::Aids;
use super::abstraction::{Abstraction, Lemma};
use super::guess::discrete_candidates;
use super::oracle::{Hit, Oracle};
use crate::base::budget::GaveUp;
use crate::kernel::Houdini;
use crate::kernel::semantics::StepKind;
use crate::logic::cube::Cube;

/// Trying to do without each lemma in turn is worth it up to this many.
const MAX_PRUNED: usize = 80;

pub struct Workbench<'w, 's> {
    pub abstraction: &'w mut Abstraction<'s>,
    pub oracle: &'w mut Oracle<'s>,
    /// Lemmas that are inductive together.
    pub invariants: &'w mut Vec<Lemma>,
    pub aids: Aids,
}

/// Cubes that lead, step by step, from a reachable state to a bad one, as far as the abstraction can tell.
pub struct Path {
    /// A sample in the first cube. Without one, that cube may hold at the start.
    pub from: Option<Hit>,
    /// The steps, each with the cube that it leads into.
    pub steps: Vec<(StepKind, Cube)>,
    /// The most processes in any of the cubes.
    pub width: usize,
}

pub enum Progress {
    /// The invariants now exclude every root.
    Proved,
    Counterexample(Path),
    /// The allowance of queries is used up; it can go on from here.
    Paused,
    /// It would need a lemma about too many processes.
    TooWide,
}

impl Workbench<'_, '_> {
    /// `Some` if a sample is in the cube, or it may hold at the start.
    pub fn reachable(&mut self, cube: &Cube) -> Result<Option<Option<Hit>>, GaveUp> {
        match self.oracle.hit(cube) {
            Some(hit) => Ok(Some(Some(hit))),
            None => Ok(self.abstraction.meets_start(cube)?.then_some(None)),
        }
    }

    /// Follows a path with the interpreter, adding to the samples. Returns a sample in its last cube.
    pub fn follow(&mut self, path: &Path) -> Option<Hit> {
        path.steps.iter().try_fold(path.from?, |hit, (step, cube)| {
            self.oracle.explore(hit, step);
            self.oracle.hit(cube)
        })
    }

    /// Those of `lemmas` that `lemma` needs; `None` if it is not blocked. Positions past the end are invariants.
    fn support(&mut self, lemma: &Lemma, lemmas: &[&Lemma]) -> Result<Option<Vec<usize>>, GaveUp> {
        let assumed = lemmas.iter().copied().chain(self.invariants.iter()).collect_vec();
        Ok(self.abstraction.block(&lemma.cube, &assumed, false)?.map(|blocked| blocked.lemmas))
    }

    /// Adds to the invariants the greatest inductive subset of `candidates`, none of which holds at the start.
    pub fn keep_inductive(&mut self, candidates: Vec<Lemma>) -> Result<(), GaveUp> {
        let mut houdini = Houdini::new(candidates.len());
        loop {
            let Some(next) = houdini.pending().next_back() else { break };
            let alive = houdini.alive();
            match self.support(&candidates[next], &alive.iter().map(|&k| &candidates[k]).collect_vec())? {
                Some(used) => houdini.keep(next, used.into_iter().filter_map(|k| alive.get(k).copied()).collect()),
                None => houdini.drop(next),
            }
        }
        self.adopt(houdini.alive().into_iter().map(|k| candidates[k].clone()));
        Ok(())
    }

    /// Facts about locations, flags and pointers, which keep PDR from exploring numbers where control never goes.
    pub fn learn_discrete_facts(&mut self) -> Result<(), GaveUp> {
        let mut candidates = Vec::new();
        for cube in discrete_candidates(self.oracle, self.abstraction.semantics.model) {
            if !self.abstraction.meets_start(&cube)? {
                candidates.push(cube.into());
            }
        }
        self.keep_inductive(candidates)
    }

    /// Once the invariants exclude every root: those that it takes, or all if that cannot be told.
    pub fn lemmas_for(&mut self, roots: &[Cube]) -> Result<Vec<Cube>, GaveUp> {
        let needed = self.needed_for(roots)?;
        Ok(needed.unwrap_or_else(|| self.invariants.iter().map(|lemma| (*lemma.cube).clone()).collect()))
    }

    pub fn adopt(&mut self, lemmas: impl IntoIterator<Item = Lemma>) {
        for lemma in lemmas {
            if !self.invariants.iter().any(|known| known.cube.covers(&lemma.cube)) {
                self.invariants.retain(|known| !lemma.cube.covers(&known.cube));
                self.invariants.push(lemma);
            }
        }
    }

    /// The invariants that it takes to make the denial of `roots` inductive.
    pub fn needed_for(&mut self, roots: &[Cube]) -> Result<Option<Vec<Cube>>, GaveUp> {
        let others = std::mem::take(self.invariants);
        let useful = others.iter().filter(|lemma| !roots.iter().any(|root| root.covers(&lemma.cube))).cloned();
        let pool = roots.iter().cloned().map(Lemma::from).chain(useful).collect_vec();
        let result = self.prune(&pool, roots.len());
        *self.invariants = others;
        Ok(result?.map(|kept| kept.into_iter().skip(roots.len()).map(|k| (*pool[k].cube).clone()).collect()))
    }

    fn prune(&mut self, pool: &[Lemma], roots: usize) -> Result<Option<Vec<usize>>, GaveUp> {
        let mut needs = vec![None; pool.len()];
        let Some(mut kept) = self.closure(pool, roots, &(0..pool.len()).collect_vec(), &mut needs)? else {
            return Ok(None);
        };
        for candidate in (roots..pool.len()).rev() {
            if kept.len() <= MAX_PRUNED && kept.contains(&candidate) {
                let fewer = kept.iter().copied().filter(|&k| k != candidate).collect_vec();
                kept = self.closure(pool, roots, &fewer, &mut needs)?.unwrap_or(kept);
            }
        }
        Ok(Some(kept))
    }

    /// The roots and all that they need among `allowed`, if that is enough. `needs` remembers proofs.
    fn closure(
        &mut self,
        pool: &[Lemma],
        roots: usize,
        allowed: &[usize],
        needs: &mut [Option<Vec<usize>>],
    ) -> Result<Option<Vec<usize>>, GaveUp> {
        let assumed = allowed.iter().map(|&k| &pool[k]).collect_vec();
        let (mut kept, mut done) = ((0..roots).collect_vec(), 0);
        while let Some(&next) = kept.get(done) {
            if needs[next].as_ref().is_none_or(|needs| needs.iter().any(|other| allowed.binary_search(other).is_err()))
            {
                let Some(used) = self.support(&pool[next], &assumed)? else { return Ok(None) };
                needs[next] = Some(used.into_iter().map(|k| allowed[k]).collect());
            }
            let new = needs[next].iter().flatten().copied().filter(|k| !kept.contains(k)).collect_vec();
            kept.extend(new);
            done += 1;
        }
        kept.sort_unstable();
        Ok(Some(kept))
    }
}
