//! The pre-pass: backward reachability with approximations and backtracking, the BRAB of Conchon et al., "Invariants
//! for Finite Instances and Beyond" (2013).
//!
//! Each cube that can step into a denied one is cut down to a part that no sample meets, and that
//! is denied too. A guess that turns out to be reachable is withdrawn, and the samples learn from it.

use itertools::Itertools;
use tracing::debug;

use super::candidates::{smallest_unmet, widened};
use super::context::{AbstractTrace, Context, Progress, Source};
use super::lemma::Lemma;
use super::scope::MAX_WIDTH;
use crate::base::budget::GaveUp;
use crate::front::syntax::unparse;
use crate::kernel::semantics::StepKind;
use crate::logic::cube::{Cube, is_numeric, with_outsiders_excluded};

/// Random moves around a state that refuted a guess.
const MOVES_AFTER_REFUTATION: usize = 200;
/// Cubes may have this many processes, or `SPARE_WIDTH` more than the widest root.
const LEAST_WIDEST: usize = 4;
const SPARE_WIDTH: usize = 2;
/// Cubes of up to this width are expanded in the order in which they were found, and wider ones after them.
const NARROW: usize = 2;

/// With fewer members than this, a lemma for each costs less than a wrong guess about all.
const LARGE_ENUM: usize = 16;
/// With wiring, lemmas are about more processes, and there would be one for each combination of their members.
const LARGE_ENUM_WITH_WIRING: usize = 8;
/// Without processes an enum often has a member for each automaton, and a lemma is repeated for each of those too.
const LARGE_ENUM_WITHOUT_PROCESSES: usize = 4;

/// Where the samples are a good guide, they leave far fewer wrong guesses than this unexplained.
const MANY_REFUTED: usize = 300;

/// A step into a node.
#[derive(Clone)]
struct Arrow {
    step: StepKind,
    into: usize,
}

/// A cube that is denied, for now.
struct Node {
    lemma: Lemma,
    /// `None` for a root.
    parent: Option<Arrow>,
    /// More than a predecessor of its parent, so reaching it shows nothing of the parent.
    is_guess: bool,
    alive: bool,
    /// The nodes that block it, once it is blocked.
    needs: Option<Vec<usize>>,
}

/// The tree of backward reachability from the roots. Once all its living nodes are blocked, they are inductive.
#[derive(Default)]
pub struct Brab {
    nodes: Vec<Node>,
    /// Reachable as far as the abstraction can tell, though no sample shows it.
    refuted: Vec<Cube>,
    /// How many nodes there were at the last `salvage`.
    salvaged: usize,
    /// Needing a wider cube than this is the sign of a bad guess.
    widest: usize,
}

impl Brab {
    pub fn new(roots: &[Cube]) -> Self {
        let nodes = roots.iter().map(|root| Node {
            lemma: root.clone().into(),
            parent: None,
            is_guess: false,
            alive: true,
            needs: None,
        });
        let widest = roots.iter().map(|root| root.width + SPARE_WIDTH).fold(LEAST_WIDEST, usize::max).min(MAX_WIDTH);
        Self { nodes: nodes.collect(), widest, ..Self::default() }
    }

    fn alive(&self) -> Vec<usize> {
        self.nodes.iter().positions(|node| node.alive).collect()
    }

    /// Whether its guesses keep being refuted by what no sample shows, as when they are true but have no proof of this kind.
    pub fn is_astray(&self) -> bool {
        self.refuted.len() > MANY_REFUTED
    }

    /// Works until the abstraction has made `limit` queries in all.
    pub fn advance(&mut self, context: &mut Context, limit: usize) -> Result<Progress, GaveUp> {
        self.withdraw_sampled(context);
        while context.abstraction.queries < limit {
            let alive = self.alive();
            let open = alive.iter().copied().filter(|&k| self.nodes[k].needs.is_none());
            let Some(next) = open.min_by_key(|&k| self.nodes[k].lemma.cube.width.max(NARROW)) else {
                context.adopt(alive.iter().map(|&k| self.nodes[k].lemma.clone()));
                return Ok(Progress::Proved);
            };
            let assumed = alive.iter().map(|&k| &self.nodes[k].lemma).chain(context.invariants.iter()).collect_vec();
            match context.abstraction.block(&self.nodes[next].lemma.cube, &assumed, false)? {
                Some(blocked) => {
                    self.nodes[next].needs =
                        Some(blocked.lemmas.into_iter().filter_map(|k| alive.get(k).copied()).collect())
                }
                None => {
                    if let Some(end) = self.expand(context, next)? {
                        return Ok(end);
                    }
                }
            }
        }
        Ok(Progress::Paused)
    }

    /// Hands over the guesses that are inductive by themselves.
    pub fn salvage(&mut self, context: &mut Context) -> Result<(), GaveUp> {
        if self.salvaged == self.nodes.len() {
            return Ok(());
        }
        self.salvaged = self.nodes.len();
        let guesses = self.nodes.iter().filter(|node| node.alive && node.is_guess && node.needs.is_some());
        let fresh = guesses.filter(|node| !context.excludes(&node.lemma.cube)).map(|node| node.lemma.clone());
        context.keep_inductive(fresh.collect())
    }

    /// Right after `node` has failed to be blocked: denies a predecessor of it, or backtracks. `Some` ends the search.
    fn expand(&mut self, context: &mut Context, node: usize) -> Result<Option<Progress>, GaveUp> {
        if self.expand_locally(context, node)? {
            return Ok(None);
        }
        let (step, cube) = context.abstraction.predecessor(&self.nodes[node].lemma.cube);
        let arrow = Arrow { step, into: node };
        // Chains of pointers and counters need a process to spare before they show all that they can do.
        let needs_spare = cube.literals.iter().any(is_numeric) || context.abstraction.semantics.model.is_timed();
        context.sampled.extend_to(cube.width + usize::from(needs_spare))?;

        context.sampled.seed(&cube)?;

        let (steps, nearest_guess) = self.steps_to_guess(arrow.clone());
        if let Some(mut from) = context.source_in(&cube)? {
            if let (Source::Abstract, true) = (from, nearest_guess.is_some() && context.abstraction.has_processes()) {
                from = context.sampled.start_in(&cube)?.map_or(from, Source::Sample);
            }
            let trace = AbstractTrace { first: cube, from, steps };
            let Some(guess) = nearest_guess else { return Ok(Some(Progress::Counterexample(trace))) };
            self.backtrack(context, guess, trace);
            self.withdraw_sampled(context);
            return Ok(None);
        }
        let trace = AbstractTrace { first: cube.clone(), from: Source::Abstract, steps };
        if let Some(guess) = nearest_guess
            && (self.is_refuted(&cube) || !context.abstraction.has_processes() && context.sampled.is_met(&cube))
        {
            self.backtrack(context, guess, trace);
            return Ok(None);
        }

        let guess = self.guess(context, &cube)?.filter(|guess| *guess != cube);
        let is_guess = guess.is_some();
        let lemma = Lemma::from(guess.unwrap_or(cube));
        if lemma.cube.width > self.widest || self.is_denied(&lemma.cube) {
            let Some(guess) = nearest_guess else { return Ok(Some(Progress::TooWide)) };
            self.backtrack(context, guess, trace);
            return Ok(None);
        }
        self.add(context, lemma, arrow, is_guess);
        Ok(None)
    }

    /// Like `expand`, with a predecessor that leaves out other components. `false` if that gets nowhere.
    fn expand_locally(&mut self, context: &mut Context, node: usize) -> Result<bool, GaveUp> {
        let Some((step, cube)) = context.abstraction.local_predecessor(&self.nodes[node].lemma.cube) else {
            return Ok(false);
        };
        let arrow = Arrow { step, into: node };
        if context.sampled.is_met(&cube) {
            // The other components seldom stand in the way, so the guess that this leads to is most likely wrong.
            let (steps, Some(guess)) = self.steps_to_guess(arrow) else { return Ok(false) };
            let from = context.sampled.sample_in(&cube).map_or(Source::Abstract, Source::Sample);
            self.backtrack(context, guess, AbstractTrace { first: cube, from, steps });
            self.withdraw_sampled(context);
            return Ok(true);
        }
        match self.guess(context, &cube)? {
            Some(guess) if !self.is_denied(&guess) => self.add(context, guess.into(), arrow, true),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add(&mut self, context: &Context, lemma: Lemma, parent: Arrow, is_guess: bool) {
        debug!(is_guess, "{}", unparse(context.abstraction.semantics.model, &lemma.cube.denial()));
        self.nodes.push(Node { lemma, parent: Some(parent), is_guess, alive: true, needs: None });
    }

    fn is_denied(&self, cube: &Cube) -> bool {
        self.nodes.iter().any(|node| node.alive && *node.lemma.cube == *cube)
    }

    fn is_refuted(&self, cube: &Cube) -> bool {
        self.refuted.iter().any(|reachable| cube.covers(reachable))
    }

    /// An approximation of `cube`: a larger cube that nothing shows to be reachable.
    fn guess(&self, context: &mut Context, cube: &Cube) -> Result<Option<Cube>, GaveUp> {
        let Context { abstraction, sampled, aids, invariants } = context;
        let denied = self.nodes.iter().filter(|node| node.alive).map(|node| &node.lemma).chain(invariants.iter());
        let cube = &with_outsiders_excluded(cube, denied.map(|lemma| &*lemma.cube));
        let large_enum = match abstraction.has_processes() {
            true if sampled.is_seeded() => LARGE_ENUM_WITH_WIRING,
            true => LARGE_ENUM,
            false => LARGE_ENUM_WITHOUT_PROCESSES,
        };
        let mut accept = |guess: &Cube| Ok(!self.is_refuted(guess) && !abstraction.meets_start(guess)?);
        let mut guess = None;
        if aids.control_flow && cube.literals.iter().any(is_numeric) {
            guess = smallest_unmet(sampled, &cube.retain(|literal| !is_numeric(literal)), &mut accept)?;
        }
        if guess.is_none() {
            guess = smallest_unmet(sampled, cube, &mut accept)?;
        }
        match guess {
            Some(guess) => Ok(Some(widened(sampled, guess, large_enum, &mut accept)?)),
            None => Ok(None),
        }
    }

    /// The steps from `arrow` to the nearest guess, and that guess; or to a root, if there is no guess on the way.
    fn steps_to_guess(&self, mut arrow: Arrow) -> (Vec<(StepKind, Cube)>, Option<usize>) {
        let mut steps = Vec::new();
        loop {
            let node = &self.nodes[arrow.into];
            steps.push((arrow.step, (*node.lemma.cube).clone()));
            match &node.parent {
                _ if node.is_guess => return (steps, Some(arrow.into)),
                Some(parent) => arrow = parent.clone(),
                None => return (steps, None),
            }
        }
    }

    /// Withdraws `guess`, into which `trace` leads, and makes sure that it is not guessed again.
    fn backtrack(&mut self, context: &mut Context, guess: usize, trace: AbstractTrace) {
        match context.follow(&trace) {
            Some(sample) => context.sampled.wander(sample, MOVES_AFTER_REFUTATION),
            None => self.refuted.extend(trace.steps.into_iter().map(|(_, cube)| cube)),
        }
        self.withdraw(guess);
    }

    /// Withdraws the guesses that a sample is in.
    fn withdraw_sampled(&mut self, context: &mut Context) {
        for k in self.alive() {
            let node = &self.nodes[k];
            if node.alive && node.is_guess && context.sampled.is_met(&node.lemma.cube) {
                self.withdraw(k);
            }
        }
    }

    /// Removes a guess, and whatever is then of no use to a root.
    fn withdraw(&mut self, guess: usize) {
        self.nodes[guess].alive = false;
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (k, node) in self.nodes.iter().enumerate() {
            if let Some(parent) = &node.parent {
                children[parent.into].push(k);
            }
        }
        let mut wanted = self.nodes.iter().map(|node| node.parent.is_none()).collect_vec();
        let mut frontier = wanted.iter().positions(|wanted| *wanted).collect_vec();
        while let Some(node) = frontier.pop() {
            let needed = self.nodes[node].needs.iter().flatten().filter(|&&other| self.nodes[other].is_guess);
            for &other in needed.chain(&children[node]) {
                if self.nodes[other].alive && !wanted[other] {
                    wanted[other] = true;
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
