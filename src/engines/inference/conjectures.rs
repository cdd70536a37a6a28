//! The pre-pass: draws candidate lemmas from small instances, as the proof calls for them.
//!
//! Each cube that can step into a denied one is cut down to a part that no sample meets, and that
//! is denied too. A guess that turns out to be reachable is withdrawn, and the samples learn from it.

use itertools::Itertools;

use super::abstraction::{Lemma, MAX_WIDTH};
use super::guess::{smallest_unmet, widened};
use super::oracle::Hit;
use super::workbench::{Path, Progress, Workbench};
use crate::base::budget::GaveUp;
use crate::kernel::semantics::StepKind;
use crate::logic::cube::{Cube, is_numeric, with_outsiders_excluded};

/// Random moves around a state that refuted a guess.
const MOVES_AFTER_REFUTATION: usize = 200;
const LEAST_WIDEST: usize = 4;

struct Node {
    lemma: Lemma,
    /// The node that it can step into.
    parent: Option<(usize, StepKind)>,
    /// More than a predecessor of its parent, so reaching it shows nothing of the parent.
    is_guess: bool,
    alive: bool,
    /// The nodes that block it, once it is blocked.
    needs: Option<Vec<usize>>,
}

#[derive(Default)]
pub struct Conjectures {
    nodes: Vec<Node>,
    /// Reachable as far as the abstraction can tell, though no sample shows it.
    refuted: Vec<Cube>,
    salvaged: usize,
    /// Needing a wider cube than this is the sign of a bad guess.
    widest: usize,
}

impl Conjectures {
    pub fn new(roots: &[Cube]) -> Self {
        let nodes = roots.iter().map(|root| Node {
            lemma: root.clone().into(),
            parent: None,
            is_guess: false,
            alive: true,
            needs: None,
        });
        let widest = roots.iter().map(|root| root.width + 2).fold(LEAST_WIDEST, usize::max).min(MAX_WIDTH);
        Self { nodes: nodes.collect(), widest, ..Self::default() }
    }

    fn alive(&self) -> Vec<usize> {
        self.nodes.iter().positions(|node| node.alive).collect()
    }

    /// Works until the abstraction has made `limit` queries in all.
    pub fn advance(&mut self, bench: &mut Workbench, limit: usize) -> Result<Progress, GaveUp> {
        self.withdraw_sampled(bench);
        while bench.abstraction.queries < limit {
            let alive = self.alive();
            let open = alive.iter().copied().filter(|&k| self.nodes[k].needs.is_none());
            let Some(next) = open.min_by_key(|&k| self.nodes[k].lemma.cube.width.max(2)) else {
                bench.adopt(alive.iter().map(|&k| self.nodes[k].lemma.clone()));
                return Ok(Progress::Proved);
            };
            let assumed = alive.iter().map(|&k| &self.nodes[k].lemma).chain(bench.invariants.iter()).collect_vec();
            match bench.abstraction.block(&self.nodes[next].lemma.cube, &assumed, false)? {
                Some(blocked) => {
                    self.nodes[next].needs =
                        Some(blocked.lemmas.into_iter().filter_map(|k| alive.get(k).copied()).collect())
                }
                None => {
                    if let Some(end) = self.expand(bench, next)? {
                        return Ok(end);
                    }
                }
            }
        }
        Ok(Progress::Paused)
    }

    /// Hands over the guesses that are inductive by themselves.
    pub fn salvage(&mut self, bench: &mut Workbench) -> Result<(), GaveUp> {
        let guesses = self.nodes.iter().filter(|node| node.alive && node.is_guess && node.needs.is_some());
        let fresh = guesses.filter(|node| !bench.invariants.iter().any(|known| known.cube.covers(&node.lemma.cube)));
        let fresh = fresh.map(|node| node.lemma.clone()).collect_vec();
        if std::mem::replace(&mut self.salvaged, self.nodes.len()) < self.nodes.len() {
            bench.keep_inductive(fresh)
        } else {
            Ok(())
        }
    }

    fn expand(&mut self, bench: &mut Workbench, node: usize) -> Result<Option<Progress>, GaveUp> {
        let (step, cube) = bench.abstraction.predecessor(&self.nodes[node].lemma.cube);
        // Chains of pointers and counters need a process to spare before they show all that they can do.
        let spare = usize::from(cube.literals.iter().any(is_numeric) || bench.abstraction.semantics.model.is_timed());
        bench.oracle.extend_to(cube.width + spare)?;
        let known = self.refuted.iter().any(|reachable| cube.covers(reachable));
        match bench.reachable(&cube)? {
            Some(from) => return Ok(self.refute(bench, from, cube.width, (node, step), true)),
            None if known && self.chain((node, step.clone())).1.is_some() => {
                return Ok(self.refute(bench, None, cube.width, (node, step), false));
            }
            None => {}
        }
        let guess = self.guess(bench, &cube)?.filter(|guess| *guess != cube);
        let is_guess = guess.is_some();
        let lemma = Lemma::from(guess.unwrap_or(cube));
        let is_stuck = self.nodes.iter().any(|node| node.alive && node.lemma.cube == lemma.cube);
        if lemma.cube.width > self.widest || is_stuck {
            return Ok(self.refute(bench, None, 0, (node, step), false).map(|_| Progress::TooWide));
        }
        self.nodes.push(Node { lemma, parent: Some((node, step)), is_guess, alive: true, needs: None });
        Ok(None)
    }

    fn guess(&self, bench: &mut Workbench, cube: &Cube) -> Result<Option<Cube>, GaveUp> {
        let Workbench { abstraction, oracle, aids, invariants } = bench;
        let denied = self.nodes.iter().filter(|node| node.alive).map(|node| &node.lemma).chain(invariants.iter());
        let cube = &with_outsiders_excluded(cube, denied.map(|lemma| &*lemma.cube));
        let mut accept = |guess: &Cube| {
            Ok(!self.refuted.iter().any(|reachable| guess.covers(reachable)) && !abstraction.meets_start(guess)?)
        };
        let mut guess = None;
        if aids.control_flow && cube.literals.iter().any(is_numeric) {
            guess = smallest_unmet(oracle, &cube.retain(|literal| !is_numeric(literal)), &mut accept)?;
        }
        if guess.is_none() {
            guess = smallest_unmet(oracle, cube, &mut accept)?;
        }
        guess.map(|guess| widened(oracle, guess, &mut accept)).transpose()
    }

    /// The steps from here to the nearest guess, and that guess; or to a root, if there is no guess on the way.
    fn chain(&self, first: (usize, StepKind)) -> (Vec<(usize, StepKind)>, Option<usize>) {
        let onwards =
            |(node, _): &(usize, StepKind)| self.nodes[*node].parent.clone().filter(|_| !self.nodes[*node].is_guess);
        let chain = std::iter::successors(Some(first), onwards).collect_vec();
        let last = chain[chain.len() - 1].0;
        (chain, self.nodes[last].is_guess.then_some(last))
    }

    /// A predecessor of `first` is reachable, or has to be taken to be.
    fn refute(
        &mut self,
        bench: &mut Workbench,
        from: Option<Hit>,
        width: usize,
        first: (usize, StepKind),
        is_new: bool,
    ) -> Option<Progress> {
        let (chain, guess) = self.chain(first);
        let steps = chain.into_iter().map(|(node, step)| (step, (*self.nodes[node].lemma.cube).clone())).collect_vec();
        let path = Path { from, width: steps.iter().map(|(_, cube)| cube.width).fold(width, usize::max), steps };
        let Some(guess) = guess else { return Some(Progress::Counterexample(path)) };
        match bench.follow(&path) {
            Some(hit) => bench.oracle.wander(hit, MOVES_AFTER_REFUTATION),
            None => self.refuted.extend(path.steps.into_iter().map(|(_, cube)| cube)),
        }
        self.withdraw(guess);
        if is_new {
            self.withdraw_sampled(bench);
        }
        None
    }

    fn withdraw_sampled(&mut self, bench: &mut Workbench) {
        for k in self.alive() {
            if self.nodes[k].alive && self.nodes[k].is_guess && bench.oracle.hit(&self.nodes[k].lemma.cube).is_some() {
                self.withdraw(k);
            }
        }
    }

    /// Removes a guess, and whatever is then of no use to a root.
    fn withdraw(&mut self, guess: usize) {
        self.nodes[guess].alive = false;
        let mut wanted = self.nodes.iter().map(|node| node.parent.is_none()).collect_vec();
        let children = self
            .nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| node.alive)
            .filter_map(|(k, node)| Some((node.parent.as_ref()?.0, k)))
            .into_group_map();
        let mut frontier = wanted.iter().positions(|wanted| *wanted).collect_vec();
        while let Some(node) = frontier.pop() {
            let needed = self.nodes[node].needs.iter().flatten().filter(|&&other| self.nodes[other].is_guess);
            for &other in needed.chain(children.get(&node).into_iter().flatten()) {
                if self.nodes[other].alive && !std::mem::replace(&mut wanted[other], true) {
                    frontier.push(other);
                }
            }
        }
        for (node, is_wanted) in self.nodes.iter_mut().zip(&wanted) {
            node.alive = *is_wanted;
            node.needs.take_if(|needs| needs.iter().any(|&other| !wanted[other]));
        }
    }
}
