//! Universal property-directed reachability over cubes of processes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::abstraction::{Lemma, MAX_WIDTH};
use super::generalise::Generaliser;
use super::oracle::Hit;
use super::workbench::{Path, Progress, Workbench};
use crate::base::budget::GaveUp;
use crate::kernel::semantics::StepKind;
use crate::logic::cube::Cube;

/// A cube from which a root can be reached.
struct Obligation {
    cube: Cube,
    /// The step towards the root, and the obligation that it leads into.
    onwards: Option<(StepKind, usize)>,
}

/// Frame k holds the lemmas of level k and above, and every state within k steps of the start.
pub struct Pdr {
    roots: usize,
    lemmas: Vec<(Lemma, usize)>,
    obligations: Vec<Obligation>,
    /// By level, then width, then the newest first.
    queue: BinaryHeap<(Reverse<usize>, Reverse<usize>, usize)>,
    top: usize,
}

impl Pdr {
    pub fn new(roots: &[Cube]) -> Self {
        let obligations = roots.iter().map(|root| Obligation { cube: root.clone(), onwards: None }).collect();
        Self { roots: roots.len(), lemmas: Vec::new(), obligations, queue: BinaryHeap::new(), top: 0 }
    }

    pub fn status(&self) -> String {
        format!("{} frames, {} lemmas", self.top, self.lemmas.len())
    }

    fn frame(&self, level: usize) -> Vec<Lemma> {
        self.lemmas.iter().filter(|(_, own)| *own >= level).map(|(lemma, _)| lemma.clone()).collect()
    }

    fn enqueue(&mut self, obligation: usize, level: usize) {
        if level <= self.top {
            self.queue.push((Reverse(level), Reverse(self.obligations[obligation].cube.width), obligation));
        }
    }

    /// Works until the abstraction has made `limit` queries in all.
    pub fn advance(&mut self, bench: &mut Workbench, limit: usize) -> Result<Progress, GaveUp> {
        while bench.abstraction.queries < limit {
            let Some((Reverse(level), _, obligation)) = self.queue.pop() else {
                if self.push_lemmas(bench)? {
                    return Ok(Progress::Proved);
                }
                self.top += 1;
                self.obligations.truncate(self.roots);
                (0..self.roots).for_each(|root| self.enqueue(root, self.top));
                continue;
            };
            match self.examine(bench, obligation, level) {
                Ok(None) => {}
                Ok(Some(end)) => return Ok(end),
                Err(reason) => {
                    // The next turn takes it up again.
                    self.enqueue(obligation, level);
                    return Err(reason);
                }
            }
        }
        Ok(Progress::Paused)
    }

    fn examine(&mut self, bench: &mut Workbench, obligation: usize, level: usize) -> Result<Option<Progress>, GaveUp> {
        let cube = self.obligations[obligation].cube.clone();
        if bench.invariants.iter().any(|known| known.cube.covers(&cube)) {
            return Ok(None);
        }
        if let Some(blocked_at) = self
            .lemmas
            .iter()
            .filter(|(lemma, own)| *own >= level && lemma.cube.covers(&cube))
            .map(|(_, own)| *own)
            .max()
        {
            self.enqueue(obligation, blocked_at + 1);
            return Ok(None);
        }
        let (frame, own) = (self.frame(level - 1), Lemma::tentative(&cube));
        let assumed = frame.iter().chain(bench.invariants.iter()).chain([&own]).collect_vec();
        if let Some(blocked) = bench.abstraction.block(&cube, &assumed, level == 1)? {
            let general = Generaliser { bench, frame: &frame, from_start: level == 1, cube }.run(&blocked.literals)?;
            let reached = self.add_lemma(bench, general.into(), level)?;
            self.enqueue(obligation, reached + 1);
            return Ok(None);
        }
        let (step, before) = bench.abstraction.predecessor(&cube);
        if let Some(from) = bench.reachable(&before)?.or((level == 1).then_some(None)) {
            return Ok(Some(Progress::Counterexample(self.path(from, before.width, (step, obligation)))));
        }
        if before.width > MAX_WIDTH || self.is_stuck(bench, &before, level) {
            return Ok(Some(Progress::TooWide));
        }
        self.obligations.push(Obligation { cube: before, onwards: Some((step, obligation)) });
        self.enqueue(obligation, level);
        self.enqueue(self.obligations.len() - 1, level - 1);
        Ok(None)
    }

    /// A predecessor that a lemma already denies has a process that the query did not see.
    fn is_stuck(&self, bench: &Workbench, predecessor: &Cube, level: usize) -> bool {
        self.frame(level - 1).iter().chain(bench.invariants.iter()).any(|lemma| lemma.cube.covers(predecessor))
    }

    fn path(&self, from: Option<Hit>, width: usize, first: (StepKind, usize)) -> Path {
        let chain = std::iter::successors(Some(first), |(_, obligation)| self.obligations[*obligation].onwards.clone());
        let steps = chain.map(|(step, obligation)| (step, self.obligations[obligation].cube.clone())).collect_vec();
        Path { from, width: steps.iter().map(|(_, cube)| cube.width).fold(width, usize::max), steps }
    }

    fn holds_one_later(&self, bench: &mut Workbench, lemma: &Lemma, level: usize) -> Result<bool, GaveUp> {
        let frame = self.frame(level);
        let assumed = frame.iter().chain(bench.invariants.iter()).chain([lemma]).collect_vec();
        Ok(bench.abstraction.block(&lemma.cube, &assumed, false)?.is_some())
    }

    /// Returns the level that the lemma could be pushed to.
    fn add_lemma(&mut self, bench: &mut Workbench, lemma: Lemma, mut level: usize) -> Result<usize, GaveUp> {
        while level < self.top && self.holds_one_later(bench, &lemma, level)? {
            level += 1;
        }
        self.lemmas.retain(|(other, own)| *own > level || !lemma.cube.covers(&other.cube));
        self.lemmas.push((lemma, level));
        Ok(level)
    }

    /// Moves each lemma as high as it goes. If a level empties, those above it are inductive.
    fn push_lemmas(&mut self, bench: &mut Workbench) -> Result<bool, GaveUp> {
        for level in 1..=self.top {
            for k in self.lemmas.iter().positions(|(_, own)| *own == level).collect_vec() {
                if self.holds_one_later(bench, &self.lemmas[k].0, level)? {
                    self.lemmas[k].1 += 1;
                }
            }
            if self.lemmas.iter().all(|(_, own)| *own != level) {
                bench.adopt(self.frame(level));
                return Ok(true);
            }
        }
        Ok(false)
    }
}
