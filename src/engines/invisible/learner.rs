//! Makes some goals inductive on one instance, by denying a part of each counterexample to induction.

use std::cmp::Reverse;

use itertools::Itertools;
use tracing::debug;

use super::oracle::Oracle;
use super::projection::Projection;
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::bmc::extract::state_in;
use crate::engines::small_support::small_support;
use crate::front::syntax::unparse;
use crate::interpreter::{Arbitrary, Instance, State};
use crate::kernel::semantics::Choice;
use crate::kernel::{Houdini, Processes, Query, skolemize};
use crate::logic::{Op, Term};
use crate::model::Role;
use crate::outcome::GoalId;

const MAX_LEMMAS: usize = 600;
const QUERIES_PER_TURN: usize = 40;
/// Trying to do without each lemma in turn is worth it up to this many.
const MAX_PRUNED: usize = 80;

/// A goal or a lemma.
struct Claim {
    formula: Term,
    flag: Term,
    /// The flag that says that the step breaks it, once that has been asked.
    broken: Option<Term>,
    /// The claims that keep it through every step, once those are known.
    support: Option<Vec<usize>>,
    is_withdrawn: bool,
}

/// What the parts of a counterexample are compared with.
#[derive(Clone)]
pub enum Evidence {
    /// The reachable states of the oracle, which are taken to show all that larger instances can do.
    Exact,
    /// Views of few processes. Where a state that has only those views steps to one that has others, these join them.
    Narrow(Vec<Projection>),
}

pub struct Learner<'t> {
    task: Task<'t>,
    goals: Vec<GoalId>,
    instance: Instance<'t>,
    evidence: Evidence,
    /// Narrow lemmas come and go, so those that are left have much to spare.
    needs_pruning: bool,
    choice: Choice<'t>,
    /// Knows that some step of `choice` is taken.
    query: Query<'t>,
    /// The goals, and then the lemmas.
    claims: Vec<Claim>,
}

impl<'t> Learner<'t> {
    pub fn new(task: Task<'t>, goals: Vec<GoalId>, n: usize, evidence: Evidence) -> Result<Self, GaveUp> {
        let semantics = task.semantics();
        let choice = Choice::among(semantics, &semantics.transitions, n)?;
        let mut query = Query::new(semantics, Processes::Exactly(n), task.budget)?;
        query.assert(&choice.possible())?;
        for proved in task.invariant.proved_goals() {
            query.assert(&proved)?;
        }
        let instance = Instance::new(semantics.model, n);
        let needs_pruning = matches!(evidence, Evidence::Narrow(_));
        let mut learner =
            Self { task, goals: goals.clone(), instance, evidence, needs_pruning, choice, query, claims: Vec::new() };
        goals.iter().try_for_each(|&goal| learner.add(task.formula(goal).clone()))?;
        Ok(learner)
    }

    /// A learner on `n` processes, which starts with the same lemmas.
    pub fn restarted(&self, n: usize) -> Result<Self, GaveUp> {
        let mut learner = Self::new(self.task, self.goals(), n, self.evidence.clone())?;
        self.lemmas().into_iter().try_for_each(|lemma| learner.add(lemma))?;
        Ok(learner)
    }

    pub fn n(&self) -> usize {
        self.instance.n
    }

    /// Those that it has not given up.
    pub fn goals(&self) -> Vec<GoalId> {
        self.standing(self.goals.len()).map(|claim| self.goals[claim]).collect()
    }

    /// The claims below `end` that are not withdrawn.
    fn standing(&self, end: usize) -> impl Iterator<Item = usize> {
        (0..end).filter(|&claim| !self.claims[claim].is_withdrawn)
    }

    fn add(&mut self, formula: Term) -> Result<(), GaveUp> {
        let flag = self.query.flag_for(&formula)?;
        self.claims.push(Claim { formula, flag, broken: None, support: None, is_withdrawn: false });
        Ok(())
    }

    fn withdraw(&mut self, claim: usize) {
        self.claims[claim].is_withdrawn = true;
        for other in &mut self.claims {
            other.support.take_if(|support| support.contains(&claim));
        }
    }

    /// The goals, and the claims that are known to be needed for them.
    fn needed(&self) -> Vec<usize> {
        self.needed_for(self.standing(self.goals.len()).collect())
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

    /// Those that the goals are known to need, the narrowest first.
    pub fn lemmas(&self) -> Vec<Term> {
        let lemmas = self.needed().into_iter().filter(|&claim| claim >= self.goals.len()).sorted();
        lemmas.map(|claim| self.claims[claim].formula.clone()).sorted_by_key(Term::quantifier_depth).collect()
    }

    /// Once it is done: withdraws the lemmas that the goals can do without on the instance, the longest first.
    pub fn prune(&mut self) -> Result<(), GaveUp> {
        if !self.needs_pruning {
            return Ok(());
        }
        let mut houdini = Houdini::new(self.claims.len());
        for (position, claim) in self.claims.iter().enumerate() {
            match claim.support.clone().filter(|_| !claim.is_withdrawn) {
                Some(support) => houdini.keep(position, support),
                None => houdini.drop(position),
            }
        }
        let goals = self.standing(self.goals.len()).collect_vec();
        let size = |formula: &Term| (formula.quantifier_depth(), formula.weight());
        let lemmas = self.goals.len()..self.claims.len();
        let longest_first = lemmas.sorted_by_key(|&lemma| Reverse(size(&self.claims[lemma].formula)));
        let check = |claim: usize, assumed: &[usize]| self.support(claim, assumed);
        if let Some(kept) = small_support(houdini, &goals, longest_first, MAX_PRUNED, check)? {
            for (position, claim) in self.claims.iter_mut().enumerate() {
                claim.is_withdrawn = !kept.contains(&position);
                claim.support = Some(kept.clone());
            }
        }
        self.needs_pruning = false;
        Ok(())
    }

    /// Makes a few queries.
    pub fn advance(&mut self, oracle: &mut Oracle) -> Result<(), GaveUp> {
        let semantics = self.task.semantics();
        for _ in 0..QUERIES_PER_TURN {
            let needed = self.needed();
            let Some(&open) = needed.iter().find(|&&claim| self.claims[claim].support.is_none()) else { break };
            // A core tends to have the early assumptions, and those cost nothing more.
            let assumed = needed.into_iter().chain(self.standing(self.claims.len())).unique().collect_vec();
            self.claims[open].support = self.support(open, &assumed)?;
            if self.claims[open].support.is_some() {
                continue;
            }
            let state = state_in(semantics, &self.query.solver, self.n());
            let unreachable = match &self.evidence {
                Evidence::Exact => oracle.unreachable_part(&self.instance, &state, self.task.budget)?,
                Evidence::Narrow(views) => views.iter().find_map(|views| views.unknown_part(&self.instance, &state)),
            };
            match unreachable {
                Some(_) if self.claims.len() >= MAX_LEMMAS => return Err(GaveUp::TooLarge),
                Some(cube) => {
                    debug!("{}", unparse(semantics.model, &cube.denial()));
                    self.add(cube.denial())?;
                }
                None => self.give_up(open),
            }
        }
        Ok(())
    }

    /// Those of the `assumed` claims that keep `claim` through every step. If they do not, the solver shows why.
    fn support(&mut self, claim: usize, assumed: &[usize]) -> Result<Option<Vec<usize>>, GaveUp> {
        let broken = match &self.claims[claim].broken {
            Some(flag) => flag.clone(),
            None => self.query.guarded(&self.broken_by_step(&self.claims[claim].formula))?,
        };
        self.claims[claim].broken = Some(broken.clone());
        let flags = assumed.iter().map(|&claim| self.claims[claim].flag.clone());
        if self.query.is_sat(&[broken].into_iter().chain(flags).collect_vec())? {
            return Ok(None);
        }
        Ok(Some(self.query.solver.core().into_iter().filter_map(|k| k.checked_sub(1)).map(|k| assumed[k]).collect()))
    }

    /// The solver has a step that breaks `claim`, from a state of which no part can be denied.
    fn give_up(&mut self, claim: usize) {
        debug!("withdrawn: {}", unparse(self.task.model(), &self.claims[claim].formula));
        let after = self.state_after();
        let lost = match &mut self.evidence {
            Evidence::Narrow(views) => {
                views.iter_mut().for_each(|views| views.add(&self.instance, &after));
                let holds = |formula: &Term| self.instance.holds(formula, &after, &Arbitrary::plain());
                let lemmas = self.standing(self.claims.len()).filter(|&other| other >= self.goals.len());
                lemmas.filter(|&lemma| !holds(&self.claims[lemma].formula)).chain([claim]).collect()
            }
            // A goal may just be false, and then those that lean on it deserve another try.
            Evidence::Exact if claim < self.goals.len() => vec![claim],
            Evidence::Exact => {
                (0..self.goals.len()).filter(|&goal| self.needed_for(vec![goal]).contains(&claim)).collect()
            }
        };
        lost.into_iter().for_each(|claim| self.withdraw(claim));
    }

    /// The state that the step of the solver's model leads to.
    fn state_after(&self) -> State {
        let mut model = self.query.solver.model();
        let mut state = Vec::new();
        for variable in self.task.model().variables.iter().filter(|variable| variable.role != Role::Input) {
            let subscripts = itertools::repeat_n((1..=self.n()).map(Term::id), variable.rank).multi_cartesian_product();
            state.extend(subscripts.map(|ids| model.value(&self.choice.cell_after(&variable.read(ids)))));
        }
        state.into()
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
                    (1..=next_new.min(self.n())).map(move |id| [&ids[..], &[id]].concat())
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
