//! What the inference algorithms work with, and what they come back with.

use itertools::Itertools;

use super::Aids;
use super::abstraction::Abstraction;
use super::candidates::discrete_candidates;
use super::lemma::Lemma;
use super::sampled::{SampleId, SampledStates};
use crate::base::budget::GaveUp;
use crate::kernel::Houdini;
use crate::kernel::semantics::StepKind;
use crate::logic::cube::Cube;

/// What the algorithms share in one scope.
pub struct Context<'w, 's> {
    pub abstraction: &'w mut Abstraction<'s>,
    pub sampled: &'w mut SampledStates<'s>,
    /// Lemmas that are inductive together: the frame at infinity.
    pub invariants: &'w mut Vec<Lemma>,
    pub aids: Aids,
}

/// Why a cube counts as reachable.
#[derive(Clone, Copy)]
pub enum Source {
    Sample(SampleId),
    /// No sample is in it, but the abstraction cannot rule it out: it may hold at the start, say.
    Abstract,
}

/// Cubes that lead, step by step, from a reachable state to a bad one, as far as the abstraction can tell.
pub struct AbstractTrace {
    pub first: Cube,
    /// Why that counts as reachable.
    pub from: Source,
    /// The steps, each with the cube that it leads into.
    pub steps: Vec<(StepKind, Cube)>,
}

impl AbstractTrace {
    /// The most processes in any of the cubes.
    pub fn width(&self) -> usize {
        self.steps.iter().map(|(_, cube)| cube.width).fold(self.first.width, usize::max)
    }
}

/// Where an algorithm stands after a turn.
pub enum Progress {
    /// The invariants now exclude every root.
    Proved,
    Counterexample(AbstractTrace),
    /// The allowance of queries is used up; it can go on from here.
    Paused,
    /// It would need a lemma about too many processes.
    TooWide,
}

/// Candidates on their way through Houdini.
pub struct Sifting {
    candidates: Vec<Lemma>,
    houdini: Houdini,
}

impl Sifting {
    pub fn new(candidates: Vec<Lemma>) -> Self {
        Self { houdini: Houdini::new(candidates.len()), candidates }
    }
}

impl Context<'_, '_> {
    /// `Some` if a sample is in the cube, or it may hold at the start.
    pub fn source_in(&mut self, cube: &Cube) -> Result<Option<Source>, GaveUp> {
        if let Some(sample) = self.sampled.sample_in(cube) {
            return Ok(Some(Source::Sample(sample)));
        }
        Ok(self.abstraction.meets_start(cube)?.then_some(Source::Abstract))
    }

    /// Follows a trace with the interpreter, adding to the samples. Returns a sample in its last cube.
    pub fn follow(&mut self, trace: &AbstractTrace) -> Option<SampleId> {
        let Source::Sample(mut sample) = trace.from else { return None };
        for (step, cube) in &trace.steps {
            self.sampled.explore(sample, step);
            sample = self.sampled.sample_in(cube)?;
        }
        Some(sample)
    }

    /// Whether some invariant plainly denies all of `cube`.
    pub fn excludes(&self, cube: &Cube) -> bool {
        self.invariants.iter().any(|known| known.cube.covers(cube))
    }

    /// Those of `lemmas` that `lemma` needs; `None` if it is not blocked. Positions past the end are invariants.
    pub fn support(&mut self, lemma: &Lemma, lemmas: &[&Lemma]) -> Result<Option<Vec<usize>>, GaveUp> {
        let assumed = lemmas.iter().copied().chain(self.invariants.iter()).collect_vec();
        Ok(self.abstraction.block(&lemma.cube, &assumed, false)?.map(|blocked| blocked.lemmas))
    }

    /// Adds to the invariants the greatest inductive subset of `candidates`, none of which holds at the start.
    pub fn keep_inductive(&mut self, candidates: Vec<Lemma>) -> Result<(), GaveUp> {
        self.sift(&mut Sifting::new(candidates))
    }

    /// The same, for candidates that may take several turns.
    pub fn sift(&mut self, Sifting { candidates, houdini }: &mut Sifting) -> Result<(), GaveUp> {
        loop {
            let Some(next) = houdini.pending().next_back() else { break };
            let alive = houdini.alive();
            match self.support(&candidates[next], &alive.iter().map(|&k| &candidates[k]).collect_vec()) {
                Ok(Some(used)) => houdini.keep(next, used.into_iter().filter_map(|k| alive.get(k).copied()).collect()),
                Ok(None) | Err(GaveUp::Undecided) => houdini.drop(next),
                Err(reason) => return Err(reason),
            }
        }
        self.adopt(houdini.alive().into_iter().map(|k| candidates[k].clone()));
        Ok(())
    }

    /// Those of `cubes` that are not denied yet and do not hold at the start.
    pub fn candidates(&mut self, cubes: Vec<Cube>) -> Result<Vec<Lemma>, GaveUp> {
        let mut candidates = Vec::new();
        for cube in cubes {
            if !self.excludes(&cube) && !self.abstraction.meets_start(&cube)? {
                candidates.push(cube.into());
            }
        }
        Ok(candidates)
    }

    /// Facts about locations, flags and pointers, which keep PDR from exploring where control never goes.
    pub fn learn_discrete_facts(&mut self) -> Result<(), GaveUp> {
        let cubes = discrete_candidates(self.sampled, self.abstraction.semantics.model);
        let candidates = self.candidates(cubes)?;
        self.keep_inductive(candidates)
    }

    /// Adds lemmas that are inductive together with the invariants, and drops those that are subsumed.
    pub fn adopt(&mut self, lemmas: impl IntoIterator<Item = Lemma>) {
        for lemma in lemmas {
            if !self.excludes(&lemma.cube) {
                self.invariants.retain(|known| !lemma.cube.covers(&known.cube));
                self.invariants.push(lemma);
            }
        }
    }
}
