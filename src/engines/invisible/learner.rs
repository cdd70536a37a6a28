//! Makes some goals inductive on one instance, by denying a part of each counterexample to induction.

use itertools::Itertools;
use tracing::debug;

use super::oracle::Oracle;
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::bmc::extract::state_in;
use crate::front::syntax::unparse;
use crate::interpreter::Instance;
use crate::kernel::semantics::Choice;
use crate::kernel::{Processes, Query, skolemize};
use crate::logic::{Op, Term};
use crate::outcome::GoalId;

const MAX_LEMMAS: usize = 600;
const QUERIES_PER_TURN: usize = 40;

/// A goal or a lemma.
struct Claim {
    formula: Term,
    flag: Term,
    /// The claims that keep it through every step, once those are known.
    support: Option<Vec<usize>>,
}

pub struct Learner<'t> {
    task: Task<'t>,
    pub goals: Vec<GoalId>,
    pub n: usize,
    choice: Choice<'t>,
    /// Knows that some step of `choice` is taken.
    query: Query<'t>,
    /// The goals, and then the lemmas.
    claims: Vec<Claim>,
}

impl<'t> Learner<'t> {
    pub fn new(task: Task<'t>, goals: Vec<GoalId>, n: usize) -> Result<Self, GaveUp> {
        let semantics = task.semantics();
        let choice = Choice::among(semantics, &semantics.transitions, n)?;
        let mut query = Query::new(semantics, Processes::Exactly(n), task.budget)?;
        query.assert(&choice.possible())?;
        for proved in task.invariant.proved_goals() {
            query.assert(&proved)?;
        }
        let mut learner = Self { task, goals: goals.clone(), n, choice, query, claims: Vec::new() };
        goals.iter().try_for_each(|&goal| learner.add(task.formula(goal).clone()))?;
        Ok(learner)
    }

    /// A learner on `n` processes for all its goals but the `dropped`, which starts with the same lemmas.
    pub fn restarted(&self, n: usize, dropped: &[GoalId]) -> Result<Self, GaveUp> {
        let goals = self.goals.iter().copied().filter(|goal| !dropped.contains(goal));
        let mut learner = Self::new(self.task, goals.collect(), n)?;
        self.lemmas().into_iter().try_for_each(|lemma| learner.add(lemma))?;
        Ok(learner)
    }

    fn add(&mut self, formula: Term) -> Result<(), GaveUp> {
        let flag = self.query.flag_for(&formula)?;
        self.claims.push(Claim { formula, flag, support: None });
        Ok(())
    }

    /// The goals, and the claims that are known to be needed for them.
    fn needed(&self) -> Vec<usize> {
        self.needed_for((0..self.goals.len()).collect())
    }

    fn needed_for(&self, mut needed: Vec<usize>) -> Vec<usize> {
        let mut done = 0;
        while let Some(&claim) = needed.get(done) {
            let new = self.claims[claim].support.iter().flatten().filter(|other| !needed.contains(other)).collect_vec();
            needed.extend(new);
            done += 1;
        }
        needed
    }

    pub fn is_done(&self) -> bool {
        self.needed().into_iter().all(|claim| self.claims[claim].support.is_some())
    }

    pub fn lemmas(&self) -> Vec<Term> {
        let lemmas = self.needed().into_iter().skip(self.goals.len()).sorted();
        lemmas.map(|claim| self.claims[claim].formula.clone()).sorted_by_key(Term::quantifier_depth).collect()
    }

    /// Makes a few queries. Returns the goals that have a counterexample of which the oracle can deny no part.
    pub fn advance(&mut self, oracle: &mut Oracle) -> Result<Vec<GoalId>, GaveUp> {
        let semantics = self.task.semantics();
        let instance = Instance::new(semantics.model, self.n);
        for _ in 0..QUERIES_PER_TURN {
            let needed = self.needed();
            let Some(&open) = needed.iter().find(|&&claim| self.claims[claim].support.is_none()) else { break };
            // A core tends to have the early assumptions, and those cost nothing more.
            let assumed = needed.into_iter().chain(0..self.claims.len()).unique().collect_vec();
            let mut assumptions = vec![self.query.flag_for(&self.broken_by_step(&self.claims[open].formula))?];
            assumptions.extend(assumed.iter().map(|&claim| self.claims[claim].flag.clone()));
            if !self.query.is_sat(&assumptions)? {
                let core = self.query.solver.core().into_iter().filter_map(|k| k.checked_sub(1));
                self.claims[open].support = Some(core.map(|k| assumed[k]).collect());
                continue;
            }
            let state = state_in(semantics, &self.query.solver, self.n);
            let Some(cube) = oracle.unreachable_part(&instance, &state, self.task.budget)? else {
                return Ok(self.goals_stuck_at(open));
            };
            if self.claims.len() >= MAX_LEMMAS {
                return Err(GaveUp::TooLarge);
            }
            debug!("{}", unparse(semantics.model, &cube.denial()));
            self.add(cube.denial())?;
        }
        Ok(Vec::new())
    }

    /// A goal may just be false, and then those that lean on it deserve another try.
    fn goals_stuck_at(&self, claim: usize) -> Vec<GoalId> {
        if let Some(&goal) = self.goals.get(claim) {
            return vec![goal];
        }
        let stuck = (0..self.goals.len()).filter(|&goal| self.needed_for(vec![goal]).contains(&claim));
        stuck.map(|goal| self.goals[goal]).collect()
    }

    /// That `formula` is false after the step. By symmetry, the processes that break it may be taken to be the first.
    fn broken_by_step(&self, formula: &Term) -> Term {
        let mut cases = Vec::new();
        for conjunct in formula.conjuncts() {
            let (broken, witnesses) = skolemize(&conjunct.not(), 0);
            let mut choices = vec![Vec::new()];
            for _ in 0..witnesses {
                let extend = |ids: Vec<usize>| {
                    let next_new = ids.iter().max().map_or(1, |last| last + 1);
                    (1..=next_new.min(self.n)).map(move |id| [&ids[..], &[id]].concat())
                };
                choices = choices.into_iter().flat_map(extend).collect();
            }
            for ids in choices {
                cases.push(broken.rename(&|op: &Op| op.as_witness().map(|k| Term::id(ids[k]))));
            }
        }
        self.choice.after(&Term::any(cases))
    }
}
