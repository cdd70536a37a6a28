//! The jobs for one model, and what each adds to the outcome.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use super::hollow::{self, Doubt};
use super::ledger::{adopt, adopt_lemmas, adopt_remarks};
use super::waits::Wait;
use super::{Aim, Plan};
use crate::base::budget::Budget;
use crate::base::error::Error;
use crate::engines::vacuity::Sanity;
use crate::front::network::Network;
use crate::kernel::progress::with_stuck_expanded;
use crate::model::{Goal, Model, Property, Response, Runs};
use crate::outcome::{Board, Cause, GoalId, Outcome, Remark, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// The invariants of the model itself.
    States,
    /// The claims about progress that are no invariants, for an engine that takes them as they are.
    AsWritten,
    /// The invariants of the observer of this response: its bound, if it has one, and the lemmas.
    Observer(GoalId),
    /// A bound for this response, which has none.
    Bound(GoalId),
    /// A run in which this response never comes.
    Loop(GoalId),
}

/// What the jobs share. It can be sent to the thread of an engine.
#[derive(Clone)]
pub struct Jobs {
    /// With `deadlock` and `timelock` expanded, where they can be.
    pub network: Network,
    pub plan: Plan,
    /// Has an entry for each property of the network.
    pub board: Arc<Board>,
    /// The responses that have been examined for signs that they are hollow.
    examined: Arc<Mutex<BTreeSet<GoalId>>>,
    /// Ends with the command's own budget, or when the plan wants no more.
    budget: Budget,
    /// One for each property, which ends when that is settled.
    budgets: Vec<Budget>,
}

impl Jobs {
    pub fn new(network: &Network, plan: &Plan, budget: &Budget) -> Self {
        let model = Arc::new(with_stuck_expanded(&network.model, budget));
        let budget = budget.child();
        Self {
            board: Arc::new(Board::for_model(&model)),
            examined: Arc::default(),
            budgets: model.properties.iter().map(|_| budget.child()).collect(),
            budget,
            plan: plan.clone(),
            network: Network { model, ..network.clone() },
        }
    }

    pub fn property(&self, goal: GoalId) -> &Property {
        &self.network.model.properties[goal.0]
    }

    fn is_asked(&self, goal: GoalId) -> bool {
        goal.0 < self.plan.asked
    }

    /// Whether it is a response that an observer times. None follows maximal paths.
    fn is_observable(&self, goal: GoalId) -> bool {
        let response = self.property(goal).goal.response();
        self.plan.observes && response.is_some_and(|response| !matches!(response.runs, Runs::Maximal))
    }

    /// The goals that read the observer of `response`.
    pub fn lemmas_of(&self, response: GoalId) -> Vec<GoalId> {
        let owner = |lemma: GoalId| self.network.model.observer_in(&self.property(lemma).name);
        self.board
            .goals()
            .filter(|&lemma| owner(lemma).is_some_and(|it| it.name == self.property(response).name))
            .collect()
    }

    /// The goals to which `job` may give a verdict.
    pub fn goals_of(&self, job: Job) -> Vec<GoalId> {
        match job {
            Job::States => self.board.goals().filter(|&goal| self.property(goal).goal.is_invariant()).collect(),
            Job::AsWritten => {
                let is_wanted = |&goal: &GoalId| match self.property(goal).goal {
                    Goal::Invariant => false,
                    Goal::Observed => !self.plan.observes,
                    _ => self.is_asked(goal) && (self.plan.aim == Aim::Prove || !self.is_observable(goal)),
                };
                self.board.goals().filter(is_wanted).collect()
            }
            Job::Observer(goal) => {
                self.has_bound(goal).then_some(goal).into_iter().chain(self.lemmas_of(goal)).collect()
            }
            Job::Bound(goal) | Job::Loop(goal) => vec![goal],
        }
    }

    /// The responses with no bound that were asked for, and that follow from `goal` if that has one.
    pub fn followers(&self, goal: GoalId) -> Vec<GoalId> {
        let Some(own) = self.property(goal).goal.response().filter(|_| self.has_bound(goal)) else { return Vec::new() };
        let follows = |other: &Response| matches!(other.runs, Runs::Divergent) && own.has_same_wait(other);
        self.board
            .goals()
            .filter(|&it| self.is_asked(it) && self.property(it).goal.response().is_some_and(follows))
            .collect()
    }

    fn has_bound(&self, goal: GoalId) -> bool {
        self.property(goal).goal.response().is_some_and(|response| response.bound().is_some())
    }

    /// A written bound often makes a guessed one needless, and either the search for long loops.
    pub fn list(&self) -> Vec<Job> {
        let mut jobs = vec![Job::States, Job::AsWritten];
        let mut bounds = Vec::new();
        let mut loops = Vec::new();
        for goal in self.board.goals().filter(|&goal| self.is_observable(goal)) {
            let served = [vec![goal], self.lemmas_of(goal), self.followers(goal)].concat();
            if served.into_iter().any(|goal| self.is_asked(goal)) {
                jobs.push(Job::Observer(goal));
            }
            if self.is_asked(goal) && !self.has_bound(goal) {
                bounds.extend((self.plan.aim != Aim::Search).then_some(Job::Bound(goal)));
                loops.push(Job::Loop(goal));
            }
        }
        jobs.into_iter().chain(bounds).chain(loops).filter(|&job| !self.goals_of(job).is_empty()).collect()
    }

    pub fn budget_of(&self, job: Job) -> Budget {
        match job {
            Job::States | Job::AsWritten => self.budget.clone(),
            Job::Observer(goal) if !self.lemmas_of(goal).is_empty() => self.budget.clone(),
            Job::Observer(goal) | Job::Bound(goal) | Job::Loop(goal) => self.budgets[goal.0].clone(),
        }
    }

    /// Whether some goal of `job` has no verdict yet.
    pub fn is_open(&self, job: Job) -> bool {
        self.goals_of(job).into_iter().any(|goal| self.board.verdict(goal) == Verdict::Unknown)
    }

    pub fn run(&self, job: Job, budget: &Budget) -> Result<(), Error> {
        if !self.is_open(job) {
            return Ok(());
        }
        let _span = tracing::info_span!("job", ?job).entered();
        match job {
            Job::States | Job::AsWritten => self.settle_unobserved(job, budget)?,
            Job::Observer(goal) => Wait::new(self, goal).settle_invariants(budget)?,
            Job::Bound(goal) => Wait::new(self, goal).try_bounds(budget)?,
            Job::Loop(goal) => Wait::new(self, goal).look_for_loop(self.plan.loops, budget)?,
        }
        let goals = self.goals_of(job);
        for goal in goals.iter().flat_map(|&goal| self.followers(goal)).chain(goals.clone()) {
            match self.board.verdict(goal) {
                Verdict::Unknown => {}
                verdict if self.is_asked(goal) && self.plan.is_last_straw(self.property(goal).kind, verdict) => {
                    self.budget.cancel()
                }
                _ => self.budgets[goal.0].cancel(),
            }
        }
        goals.into_iter().try_for_each(|goal| self.warn_if_hollow(goal))
    }

    /// Once for each response that is proved. Its work is limited by counts, so it needs no slice of time.
    fn warn_if_hollow(&self, goal: GoalId) -> Result<(), Error> {
        let is_due = self.is_observable(goal) && self.is_asked(goal) && self.board.verdict(goal).is_proof();
        if !is_due || !self.examined.lock().unwrap_or_else(PoisonError::into_inner).insert(goal) {
            return Ok(());
        }
        let property = self.property(goal);
        let doubt = hollow::examine(&self.network, property, self.plan.sanity, &self.budget)?;
        self.board.edit(|outcome| match doubt {
            Doubt::None => {}
            Doubt::Warning(warning) => outcome.warnings.push(warning),
            Doubt::Unfinished(reason) => {
                let text = format!("the search for signs that `{}` is hollow is unfinished: {reason}", property.name);
                outcome.notes.push(Remark::new(text));
            }
        });
        Ok(())
    }

    fn settle_unobserved(&self, job: Job, budget: &Budget) -> Result<(), Error> {
        let goals = self.goals_of(job);
        let properties = goals.iter().map(|&goal| self.property(goal).clone()).collect();
        let model = Arc::new(Model { properties, ..(*self.network.model).clone() });
        let asked = goals.iter().filter(|&&goal| self.is_asked(goal)).count();
        let sanity = if job == Job::States { self.plan.sanity } else { Sanity::Off };
        let plan = Plan { sanity, asked, ..self.plan.clone() };
        let outcome = plan.on_plain_model(&Network { model, ..self.network.clone() }, budget)?;
        for (&goal, entry) in goals.iter().zip(&outcome.properties) {
            // The jobs with an observer have more to say of why a response is open.
            if entry.finding.verdict() != Verdict::Unknown || !self.is_observable(goal) {
                adopt(&self.board, goal, entry)?;
            }
        }
        adopt_remarks(&self.board, &outcome);
        adopt_lemmas(&self.board, &self.network, &outcome.lemmas);
        Ok(())
    }

    /// The outcome, with the reason for each response that is left open.
    pub fn finish(self) -> Outcome {
        let responses = self.board.goals().filter(|&goal| self.is_observable(goal) && self.is_asked(goal));
        for goal in responses.filter(|&goal| !self.has_bound(goal)) {
            self.board.reason(goal, |reason| {
                if self.plan.aim != Aim::Search {
                    reason.cause = Cause::NoBound;
                }
                if let Err(limit) = self.budget.check() {
                    reason.stop(Cause::from(&limit));
                }
            });
        }
        self.board.edit(|outcome| outcome.clone())
    }
}
