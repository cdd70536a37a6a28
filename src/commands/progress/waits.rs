//! The jobs for one response, on the model with its observer.

use std::sync::Arc;

use itertools::Itertools;

use super::jobs::{Job, Jobs};
use super::ledger::{adopt, adopt_lemmas, adopt_remarks};
use super::unobserved::unobserved;
use super::{Aim, IsEnough};
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::{Error, Halt};
use crate::commands::verify;
use crate::engines::Task;
use crate::engines::bmc::{Bounds, SearchOptions};
use crate::engines::induction::prove_plainly;
use crate::engines::progress::{Lasso, LassoSearch, guessed_bounds, stated_bounds};
use crate::front::network::Network;
use crate::interpreter::audit::unanswered_in;
use crate::interpreter::trace::{Tail, Trace};
use crate::interpreter::{Instance, Violation};
use crate::kernel::progress::Observed;
use crate::logic::Term;
use crate::model::{Goal, Property, PropertyKind};
use crate::outcome::{Board, Cause, Finding, GoalId, Outcome, Verdict};

/// Most loops are this short, and looking for them costs less than refuting a bound.
const SHORT_LOOPS: SearchOptions = SearchOptions { max_n: Some(2), depth: 5 };
/// Rounds of ever greater bounds.
const ROUNDS: u32 = 4;
/// For each query about loops, unless the user has set the bounds of the search.
const LOOP_EFFORT: u32 = 5_000_000;

/// One response. It can be sent to the thread of an engine.
#[derive(Clone)]
pub struct Wait {
    jobs: Jobs,
    goal: GoalId,
}

impl Wait {
    pub fn new(jobs: &Jobs, goal: GoalId) -> Self {
        Self { jobs: jobs.clone(), goal }
    }

    fn property(&self) -> &Property {
        self.jobs.property(self.goal)
    }

    fn observed(&self) -> Observed {
        Observed::new(&self.jobs.network.model, self.property()).expect("a job is for a response that has a premise")
    }

    fn is_open(&self) -> bool {
        self.jobs.board.is_open(self.goal)
    }

    /// Settles the bound that is written, if one is, and the lemmas about the observer.
    pub fn settle_invariants(&self, budget: &Budget) -> Result<(), Error> {
        let goals = self.jobs.goals_of(Job::Observer(self.goal));
        let bound = self.property().goal.response().and_then(|response| response.bound());
        let bounds = Vec::from_iter(bound.map(|bound| bound.formula.clone()));
        let count = goals.len();
        let outcome = self.run(&bounds, budget, move |board| board.goals().take(count).all(|it| !board.is_open(it)))?;
        for (&goal, entry) in goals.iter().zip(&outcome.properties) {
            match &entry.finding {
                _ if goal != self.goal => adopt(&self.jobs.board, goal, entry)?,
                Finding::Violated { trace, .. } => self.post_overdue(trace)?,
                // Only the kernel's own conclusion counts as a proof of the response.
                Finding::Proved { .. } => {}
                _ => adopt(&self.jobs.board, goal, entry)?,
            }
        }
        if goals.iter().any(|&goal| self.jobs.board.verdict(goal).is_proof()) {
            adopt_lemmas(&self.jobs.board, &self.jobs.network, &outcome.lemmas);
        }
        Ok(())
    }

    fn post_overdue(&self, observed: &Trace) -> Result<(), Error> {
        let board = &self.jobs.board;
        match self.violation(observed, Tail::Overdue) {
            Ok(violation) => board.post_violation(self.goal, violation).map_err(as_fault),
            Err(_) if self.may_be_spurious(observed) => {
                board.reason(self.goal, |reason| reason.cause = Cause::SpuriousCounterexample);
                Ok(())
            }
            Err(why) => {
                Err(Error::Internal(format!("a run against `{}` does not replay: {why}", self.property().name)))
            }
        }
    }

    /// The observer's step may change what is read through `none`, and along curves the interpreter may be unsure.
    fn may_be_spurious(&self, observed: &Trace) -> bool {
        self.jobs.network.model.is_curved() || observed.steps.iter().any(|step| !step.through_none.is_empty())
    }

    /// What the interpreter makes of a run of the observed model, once the observer is taken out of it.
    fn violation(&self, observed: &Trace, tail: Tail) -> Result<Violation, String> {
        let plain = &self.jobs.network.model;
        let trace = unobserved(plain, self.property(), observed, tail).ok_or("no wait begins in it")?;
        unanswered_in(plain, &trace, self.property())
    }

    /// Tries to prove that the response comes within some bound.
    pub fn try_bounds(&self, budget: &Budget) -> Result<(), Error> {
        self.look_for_loop(SHORT_LOOPS, budget)?;
        let plain = &self.jobs.network.model;
        let observed = self.observed();
        let mut bounds = stated_bounds(plain, &observed);
        for round in 0..if self.jobs.plan.aim == Aim::Prove { ROUNDS } else { 1 } {
            if !self.is_open() || budget.check().is_err() {
                break;
            }
            let has_stated = !bounds.is_empty();
            let guesses = guessed_bounds(plain, &observed, round);
            bounds.retain(|bound| !guesses.contains(bound));
            bounds.extend(guesses);
            let greatest = GoalId(bounds.len() - 1);
            let outcome = self.run(&bounds, budget, move |board| {
                let candidates = || board.goals().take(greatest.0 + 1);
                candidates().any(|goal| board.verdict(goal).is_proof())
                    || candidates().all(|goal| !board.is_open(goal))
                    || board.verdict(greatest) == Verdict::Violated && !has_stated
            })?;
            let proved = outcome.properties.iter().zip(&bounds).find(|(it, _)| it.finding.verdict().is_proof());
            if let Some((_, bound)) = proved {
                self.adopt_bound(&observed.waits_at_most(bound), outcome.lemmas);
            }
            bounds.clear();
        }
        Ok(())
    }

    /// With `bound` among the lemmas, `check` has no need to guess it.
    fn adopt_bound(&self, bound: &Term, mut lemmas: Vec<String>) {
        let network = &self.jobs.network;
        let line = network.print_lemma("bound", bound);
        let mut stated =
            network.document.properties.iter().map(|property| format!("lemma bound: {}", property.formula));
        lemmas.extend((!stated.contains(&line)).then_some(line));
        adopt_lemmas(&self.jobs.board, network, &lemmas);
    }

    /// Runs the engines on the observed model. Its goals are the `bounds`, then the observer's lemmas, then helpers.
    fn run(
        &self,
        bounds: &[Term],
        budget: &Budget,
        is_enough: impl Fn(&Board) -> bool + Send + Sync + 'static,
    ) -> Result<Outcome, Error> {
        let Jobs { network, plan, .. } = &self.jobs;
        let observed = self.observed();
        let as_goal = |bound: &Term| {
            let span = &self.property().conjuncts[0].span;
            let Property { name, kind, span: place, .. } = self.property().clone();
            Property { name, kind, span: place, ..Property::unwritten(observed.waits_at_most(bound), span) }
        };
        let mut goals = bounds.iter().map(as_goal).collect_vec();
        let lemmas = self.jobs.lemmas_of(self.goal).into_iter().map(|lemma| self.jobs.property(lemma).clone());
        goals.extend(lemmas.map(|lemma| Property { goal: Goal::Invariant, ..lemma }));
        let first_helper = goals.len();
        // The observer can always move, so what is said of being stuck does not carry over.
        let may_help = |property: &&Property| {
            let is_about_stuck = property.conjuncts.iter().any(|it| network.model.reads_stuck(&it.formula));
            property.goal.is_invariant() && property.kind != PropertyKind::Reachable && !is_about_stuck
        };
        goals.extend(network.model.properties.iter().filter(may_help).filter(|_| plan.aim != Aim::Search).cloned());

        let observed = observed.with_goals(goals);
        let network = Network { model: observed.model().clone(), ..network.clone() };
        let wait = self.clone();
        let bounds = bounds.to_vec();
        let outcome = verify::run(&network, budget, move |task| {
            let worked = wait.work(task, first_helper, &is_enough);
            wait.conclude(task, &observed, &bounds)?;
            worked
        })?;
        adopt_remarks(&self.jobs.board, &outcome);
        Ok(outcome)
    }

    fn work(&self, task: Task, first_helper: usize, is_enough: IsEnough) -> Result<(), Halt> {
        // Another job infers lemmas for the other properties. Here they help only if they need none.
        let others = task.board.goals().skip(first_helper).filter(|&it| task.goal(it).kind == PropertyKind::Property);
        let others = others.collect_vec();
        if self.jobs.plan.aim == Aim::Prove && !others.is_empty() {
            prove_plainly(task)?;
            others.into_iter().for_each(|goal| task.board.give_up(goal));
        }
        (self.jobs.plan.engines)(task, is_enough)
    }

    /// Posts the response as proved if one of `bounds` is, and so those that follow from it.
    fn conclude(&self, task: Task, observed: &Observed, bounds: &[Term]) -> Result<(), GaveUp> {
        let entries = task.board.edit(|outcome| outcome.properties.clone());
        let proved = entries.iter().zip(bounds).find_map(|(entry, bound)| Some((entry, entry.finding.proof()?, bound)));
        let Some((entry, proof, bound)) = proved.filter(|_| self.is_open()) else { return Ok(()) };
        let board = &self.jobs.board;
        for goal in self.jobs.followers(self.goal).into_iter().chain([self.goal]) {
            let claim = self.jobs.property(goal).goal.response();
            let Some(proof) = claim.and_then(|it| observed.conclude(it, task.system, proof, bound)) else { continue };
            board.post_proof(goal, proof)?;
            board.edit(|outcome| outcome.properties[goal.0].cutoff = entry.cutoff.clone());
        }
        Ok(())
    }

    /// Looks for a run in which the response never comes: fewest processes first, then fewest steps.
    pub fn look_for_loop(&self, options: SearchOptions, budget: &Budget) -> Result<(), Error> {
        if self.jobs.network.model.is_curved() {
            return Ok(());
        }
        let observed = self.observed().with_goals(vec![self.property().clone()]);
        let network = Network { model: Arc::clone(observed.model()), ..self.jobs.network.clone() };
        let wait = self.clone();
        let outcome = verify::run(&network, budget, move |task| {
            let sizes = Bounds::new(task.system, &options).sizes;
            // Long runs of one size must not hold up the short runs of the next.
            let short = options.depth.min(SearchOptions::default().depth);
            let depths =
                if wait.jobs.plan.aim == Aim::Search { vec![options.depth] } else { vec![short, options.depth] };
            for (depth, &n) in depths.into_iter().dedup().cartesian_product(&sizes) {
                match wait.search_instance(task, &observed, n, depth) {
                    Ok(()) if !wait.is_open() => break,
                    Ok(()) | Err(GaveUp::Undecided | GaveUp::TooLarge) => {}
                    Err(reason) => return Err(reason.into()),
                }
            }
            Ok(())
        })?;
        adopt_remarks(&self.jobs.board, &outcome);
        Ok(())
    }

    fn search_instance(&self, task: Task, observed: &Observed, n: usize, depth: usize) -> Result<(), GaveUp> {
        let effort = (self.jobs.plan.aim != Aim::Search).then_some(LOOP_EFFORT);
        let mut search = LassoSearch::new(task.semantics(), observed.response().observer, n, effort, task.budget)?;
        let instance = Instance::new(task.model(), n);
        let confirm = |Lasso { run, from }| {
            let trace = instance.trace(&instance.replay(&run, None).ok()?);
            let judged = self.violation(&trace, Tail::Loop { from });
            judged.inspect_err(|why| tracing::debug!("a loop is not confirmed: {why}")).ok()
        };
        // One of the transitions is the observer's.
        while search.depth() <= depth && self.is_open() {
            search.deepen()?;
            task.budget.report(|| format!("searching loops in runs of {} steps, N = {n}", search.depth() - 1));
            if let Some(violation) = search.find(confirm)? {
                self.jobs.board.post_violation(self.goal, violation)?;
            }
        }
        Ok(())
    }
}

/// Posting fails only where a proof and a run disagree.
fn as_fault(reason: GaveUp) -> Error {
    match reason {
        GaveUp::Internal(fault) => Error::Internal(fault),
        other => Error::Internal(other.to_string()),
    }
}
