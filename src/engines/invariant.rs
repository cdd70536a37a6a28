//! What is proved so far, and the way from an engine's lemmas to the kernel.
//!
//! A lemma is printed and read back before the kernel sees it, so that what `prove` prints is what was checked.

use std::sync::{Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use tracing::info;

use super::Task;
use crate::base::budget::GaveUp;
use crate::front::network::Network;
use crate::front::syntax::expr::Kind;
use crate::front::syntax::unparse;
use crate::kernel::{Conjecture, Proof};
use crate::logic::Term;
use crate::model::Model;
use crate::outcome::GoalId;

const LEMMAS_PER_QUERY: usize = 8;

/// The proofs that all engines of a task share.
pub struct Invariant<'n> {
    /// `None` if lemmas are not for the user to see.
    network: Option<&'n Network>,
    state: Mutex<State>,
}

#[derive(Clone, Default)]
struct State {
    /// Of the goals and of the lemmas.
    proofs: Vec<Proof>,
    proved_goals: Vec<Term>,
    /// As the engines found them.
    lemmas: Vec<Term>,
    /// How many lemmas there were when they were last tried on all the open goals.
    tried_on_all: Option<usize>,
}

impl<'n> Invariant<'n> {
    pub fn new(network: &'n Network) -> Self {
        Self { network: Some(network), state: Mutex::default() }
    }

    /// For a model that is not the user's.
    pub fn unprinted() -> Self {
        Self { network: None, state: Mutex::default() }
    }

    /// A copy for questions that are not the user's. What it comes to prove is not printed.
    pub fn fork(&self) -> Self {
        Self { network: None, state: Mutex::new(self.state().clone()) }
    }

    /// Whether the user sees what is found: the lemmas, and so the runs.
    pub fn is_shown(&self) -> bool {
        self.network.is_some()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn proofs(&self) -> Vec<Proof> {
        self.state().proofs.clone()
    }

    /// What the proofs say, of goals and of lemmas.
    pub fn formulas(&self) -> Vec<Term> {
        self.state().proofs.iter().filter_map(|proof| proof.formula().cloned()).collect()
    }

    pub fn lemmas(&self) -> Vec<Term> {
        self.state().lemmas.clone()
    }

    /// The formulas of the goals that are proved.
    pub fn proved_goals(&self) -> Vec<Term> {
        self.state().proved_goals.clone()
    }

    /// Posts the proof of a goal, and lets later proofs assume it.
    pub fn post(&self, task: Task, goal: GoalId, proof: Proof) -> Result<(), GaveUp> {
        info!("`{}` is proved", task.goal(goal).name);
        task.board.post_proof(goal, proof.clone())?;
        let mut state = self.state();
        state.proofs.push(proof);
        state.proved_goals.push(task.formula(goal).clone());
        Ok(())
    }

    /// Posts `goal` as proved if the kernel finds it inductive together with `lemmas` and what was proved before.
    pub fn certify(&self, task: Task, goal: GoalId, lemmas: &[Term]) -> Result<bool, GaveUp> {
        self.certify_together(task, &[goal], lemmas)
    }

    /// The same for goals that may need each other. It posts all or none.
    pub fn certify_together(&self, task: Task, goals: &[GoalId], lemmas: &[Term]) -> Result<bool, GaveUp> {
        let State { proofs: known, lemmas: earlier, .. } = self.state().clone();
        let lemmas = &without_plain_truths(task.model(), lemmas);
        let fresh = lemmas.iter().unique().filter(|lemma| !earlier.contains(lemma)).cloned().collect_vec();
        let Some(mut candidates) = self.read_back(&fresh) else { return Ok(false) };
        if task.system.coverage().is_none() {
            // With no windows to keep small, one query can do for several lemmas.
            candidates = candidates.chunks(LEMMAS_PER_QUERY).map(|lemmas| Term::all(lemmas.iter().cloned())).collect();
        }
        candidates.extend(goals.iter().map(|&goal| task.formula(goal).clone()));
        let conjecture =
            Conjecture { system: task.system, known: &known, candidates: &candidates, budget: task.budget };
        let Some(mut proofs) = conjecture.prove_all()? else { return Ok(false) };
        let is_proved = |goal: GoalId| !task.board.is_open(goal) && task.board.verdict(goal).is_proof();
        if goals.iter().all(|&goal| is_proved(goal)) {
            return Ok(true);
        }
        let of_goals = proofs.split_off(proofs.len() - goals.len());
        self.adopt(task, &fresh, proofs);
        for (&goal, proof) in goals.iter().zip(of_goals).filter(|(goal, _)| !is_proved(**goal)) {
            self.post(task, goal, proof.credited_to(lemmas.len()))?;
        }
        // Lemmas that have served twice are likely to serve again.
        if fresh.len() < lemmas.len() || lemmas.is_empty() {
            self.reuse_lemmas(task)?;
        }
        Ok(true)
    }

    /// `lemmas` as the front end reads their text.
    fn read_back(&self, lemmas: &[Term]) -> Option<Vec<Term>> {
        let Some(network) = self.network.filter(|_| !lemmas.is_empty()) else { return Some(lemmas.to_vec()) };
        let names = network.fresh_names("inferred");
        let text = names.zip(lemmas).map(|(name, lemma)| network.print_lemma(&name, lemma)).collect_vec();
        network.formulas_of(Network::parse_lemmas("<inferred lemmas>", &text).ok()?).ok()
    }

    /// Adds lemmas that are proved, and puts their text on the board.
    fn adopt(&self, task: Task, lemmas: &[Term], proofs: Vec<Proof>) {
        let mut state = self.state();
        if let Some(network) = self.network {
            let names = network.fresh_names("inferred").skip(state.lemmas.len());
            let text = names.zip(lemmas).map(|(name, lemma)| network.print_lemma(&name, lemma)).collect_vec();
            task.board.edit(|outcome| outcome.lemmas.extend(text));
        }
        state.lemmas.extend_from_slice(lemmas);
        state.proofs.extend(proofs);
    }

    /// Posts, all at once, the open goals for which the lemmas so far are plainly enough.
    fn reuse_lemmas(&self, task: Task) -> Result<(), GaveUp> {
        let open = task.board.open();
        let mut state = self.state();
        let count = Some(state.lemmas.len());
        if open.len() < 2 || std::mem::replace(&mut state.tried_on_all, count) == count {
            return Ok(());
        }
        let known = state.proofs.clone();
        drop(state);
        let candidates = open.iter().map(|&goal| task.formula(goal).clone()).collect_vec();
        let conjecture =
            Conjecture { system: task.system, known: &known, candidates: &candidates, budget: task.budget };
        for (goal, result) in open.into_iter().zip(conjecture.check_quickly()?) {
            if let Ok(proof) = result {
                self.post(task, goal, proof.credited_to(0))?;
            }
        }
        Ok(())
    }
}

/// `lemmas`, but for those that only repeat what the kinds of process are, and so are written as `true`.
fn without_plain_truths(model: &Model, lemmas: &[Term]) -> Vec<Term> {
    let is_plain = |lemma: &Term| model.kinds.are_several() && matches!(unparse(model, lemma).kind, Kind::Truth(true));
    lemmas.iter().filter(|lemma| !is_plain(lemma)).cloned().collect()
}
