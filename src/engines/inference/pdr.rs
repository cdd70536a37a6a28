//! Universal property-directed reachability over cubes of processes.
//!
//! Bradley's IC3 (2011), as lifted by Karbyshev et al., "Property-Directed Inference of Universal Invariants" (2015).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::context::{AbstractTrace, Context, Progress, Source};
use super::lemma::Lemma;
use super::mic::Mic;
use super::scope::MAX_WIDTH;
use crate::base::budget::GaveUp;
use crate::kernel::semantics::StepKind;
use crate::logic::cube::Cube;

/// A cube from which a root can be reached.
struct Obligation {
    cube: Cube,
    /// The step towards the root, and the obligation that it leads into.
    onwards: Option<(StepKind, usize)>,
}

/// A lemma that holds in the frames up to `level`.
struct FrameLemma {
    lemma: Lemma,
    level: usize,
    /// Unique among the lemmas of one search.
    number: usize,
    /// The numbers of the lemmas relative to which it was last found inductive. In any frame that has them, it is again.
    support: Option<Vec<usize>>,
}

/// An obligation to block at a level. The greatest comes first: the lowest level, then the narrowest, then the newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Queued {
    level: Reverse<usize>,
    width: Reverse<usize>,
    obligation: usize,
}

/// Frame k holds the lemmas of level k and above, and every state within k steps of the start.
pub struct Pdr {
    /// The first obligations are the roots.
    roots: usize,
    /// In the order of their numbers.
    lemmas: Vec<FrameLemma>,
    lemmas_made: usize,
    obligations: Vec<Obligation>,
    queue: BinaryHeap<Queued>,
    /// The level of the last frame.
    top: usize,
}

impl Pdr {
    pub fn new(roots: &[Cube]) -> Self {
        let obligations = roots.iter().map(|root| Obligation { cube: root.clone(), onwards: None }).collect();
        Self { roots: roots.len(), lemmas: Vec::new(), lemmas_made: 0, obligations, queue: BinaryHeap::new(), top: 0 }
    }

    pub fn status(&self) -> String {
        format!("{} frames, {} lemmas", self.top, self.lemmas.len())
    }

    fn frame(&self, level: usize) -> Vec<Lemma> {
        self.lemmas.iter().filter(|known| known.level >= level).map(|known| known.lemma.clone()).collect()
    }

    fn enqueue(&mut self, obligation: usize, level: usize) {
        if level <= self.top {
            let width = self.obligations[obligation].cube.width;
            self.queue.push(Queued { level: Reverse(level), width: Reverse(width), obligation });
        }
    }

    /// Works until the abstraction has made `limit` queries in all.
    pub fn advance(&mut self, context: &mut Context, limit: usize) -> Result<Progress, GaveUp> {
        while context.abstraction.queries < limit {
            let Some(Queued { level: Reverse(level), obligation, .. }) = self.queue.pop() else {
                if self.push_lemmas(context)? {
                    return Ok(Progress::Proved);
                }
                self.top += 1;
                self.obligations.truncate(self.roots);
                for root in 0..self.roots {
                    self.enqueue(root, self.top);
                }
                continue;
            };
            match self.examine(context, obligation, level) {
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

    /// Blocks the obligation at `level`, or queues a predecessor of it. `Some` if that ends the search.
    fn examine(&mut self, context: &mut Context, obligation: usize, level: usize) -> Result<Option<Progress>, GaveUp> {
        let cube = self.obligations[obligation].cube.clone();
        if context.excludes(&cube) {
            return Ok(None);
        }
        let covering = self.lemmas.iter().filter(|known| known.level >= level && known.lemma.cube.covers(&cube));
        if let Some(blocked_at) = covering.map(|known| known.level).max() {
            self.enqueue(obligation, blocked_at + 1);
            return Ok(None);
        }
        let frame = self.frame(level - 1);
        let own = Lemma::tentative(&cube);
        let assumed = frame.iter().chain(context.invariants.iter()).chain([&own]).collect_vec();
        if let Some(blocked) = context.abstraction.block(&cube, &assumed, level == 1)? {
            let general = Mic { context, frame: &frame, from_start: level == 1, cube }.run(&blocked.literals)?;
            let reached = self.add_lemma(context, general.into(), level)?;
            self.enqueue(obligation, reached + 1);
            return Ok(None);
        }
        let (step, before) = context.abstraction.predecessor(&cube);
        // Frame 0 is the initial states.
        if let Some(from) = context.source_in(&before)?.or((level == 1).then_some(Source::Abstract)) {
            let steps = self.steps_to_root(step, obligation);
            return Ok(Some(Progress::Counterexample(AbstractTrace { first: before, from, steps })));
        }
        if before.width > MAX_WIDTH || self.is_stuck(context, &before, level) {
            return Ok(Some(Progress::TooWide));
        }
        self.obligations.push(Obligation { cube: before, onwards: Some((step, obligation)) });
        self.enqueue(obligation, level);
        self.enqueue(self.obligations.len() - 1, level - 1);
        Ok(None)
    }

    /// A predecessor that a lemma already denies has a process that the query did not see.
    fn is_stuck(&self, context: &Context, predecessor: &Cube, level: usize) -> bool {
        self.frame(level - 1).iter().chain(context.invariants.iter()).any(|lemma| lemma.cube.covers(predecessor))
    }

    /// `step`, which leads into `obligation`, and the steps from there on.
    fn steps_to_root(&self, step: StepKind, obligation: usize) -> Vec<(StepKind, Cube)> {
        let mut steps = Vec::new();
        let mut next = Some((step, obligation));
        while let Some((step, obligation)) = next {
            let Obligation { cube, onwards } = &self.obligations[obligation];
            steps.push((step, cube.clone()));
            next = onwards.clone();
        }
        steps
    }

    /// Moves the lemma at `position` up one level, if it is inductive relative to the frame that it ends with.
    fn push(&mut self, context: &mut Context, position: usize) -> Result<bool, GaveUp> {
        let FrameLemma { lemma, level, support, .. } = &self.lemmas[position];
        let level_of = |number: &usize| {
            let position = self.lemmas.binary_search_by_key(number, |known| known.number).ok()?;
            Some(self.lemmas[position].level)
        };
        if !support.as_ref().is_some_and(|support| support.iter().all(|number| level_of(number) >= Some(*level))) {
            let frame = self.lemmas.iter().filter(|known| known.level >= *level).collect_vec();
            let Some(used) = context.support(lemma, &frame.iter().map(|known| &known.lemma).collect_vec())? else {
                return Ok(false);
            };
            let support = used.into_iter().filter_map(|k| Some(frame.get(k)?.number)).collect();
            self.lemmas[position].support = Some(support);
        }
        self.lemmas[position].level += 1;
        Ok(true)
    }

    /// Returns the level that the lemma could be pushed to.
    fn add_lemma(&mut self, context: &mut Context, lemma: Lemma, level: usize) -> Result<usize, GaveUp> {
        let number = self.lemmas_made;
        let position = self.lemmas.len();
        self.lemmas_made += 1;
        self.lemmas.push(FrameLemma { lemma: lemma.clone(), level, number, support: None });
        while self.lemmas[position].level < self.top && self.push(context, position)? {}
        let level = self.lemmas[position].level;
        self.lemmas
            .retain(|known| known.number == number || known.level > level || !lemma.cube.covers(&known.lemma.cube));
        Ok(level)
    }

    /// Moves each lemma as high as it goes. If a level empties, those above it are inductive.
    fn push_lemmas(&mut self, context: &mut Context) -> Result<bool, GaveUp> {
        for level in 1..=self.top {
            for position in self.lemmas.iter().positions(|known| known.level == level).collect_vec() {
                self.push(context, position)?;
            }
            if self.lemmas.iter().all(|known| known.level != level) {
                context.adopt(self.frame(level));
                return Ok(true);
            }
        }
        Ok(false)
    }
}
