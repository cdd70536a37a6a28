//! From candidates to proofs, by mutual induction.
//!
//! A set of formulas is invariant if each holds initially, and each holds after every step from a state that satisfies
//! the set and the invariants that are known. Every proof about a network of automata is made in [`Induction::proof`],
//! for a survivor of Houdini whose initiation has been shown.

use std::sync::Mutex;

use itertools::Itertools;

use super::all_n::{Attempt, FirstWindow, Patience, prove_by_any_window, prove_in_larger_windows};
use super::decision::{Context, Decision, Doubt, Event, Procedure, Stage};
use super::escalate::Escalation;
use super::houdini::Houdini;
use super::mbqi::Mbqi;
use super::obligations::Obligation;
use super::proof::{Method, Proof};
use super::system::System;
use crate::base::budget::{Budget, GaveUp};
use crate::logic::Term;

/// How `check` decides an obligation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CheckEngine {
    /// One quantifier-free query for every N, with a sweep over exact instances behind it
    #[default]
    Auto,
    /// The published method: a quantified query for each obligation and each n up to the cutoff
    Mbqi,
}

/// Told of each [`Event`], with the position of the candidate that it is about.
type Listener<'a> = dyn Fn(usize, Event) -> Result<(), GaveUp> + Sync + 'a;

/// Closed formulas that may be invariants of a system.
#[derive(Clone, Copy)]
pub struct Conjecture<'a> {
    pub system: &'a System<'a>,
    /// Invariants of the same system, which the induction may assume.
    pub known: &'a [Proof],
    pub candidates: &'a [Term],
    pub budget: &'a Budget,
}

impl Conjecture<'_> {
    /// Proves the candidates that the first window shows to be inductive together. Of each of the others it says
    /// which stage is open.
    pub fn check_quickly(&self) -> Result<Vec<Result<Proof, Stage>>, GaveUp> {
        let formulas = self.formulas()?;
        let induction = self.induction(&formulas, &|_, _| Ok(()));
        induction.in_first_window(&mut FirstWindow::new(induction.context, &induction.candidates))
    }

    /// Proves the greatest subset of the candidates that is inductive, and says why each of the others is not in it.
    pub fn check(&self, engine: CheckEngine, listener: &Listener) -> Result<(), GaveUp> {
        let formulas = self.formulas()?;
        let induction = self.induction(&formulas, listener);
        let context = induction.context;
        if engine == CheckEngine::Mbqi {
            return induction.by(&mut Mbqi(context));
        }
        // Most lists pass at once, and what does so is not held up by what is hard.
        let mut first_window = FirstWindow::new(context, &induction.candidates);
        let mut rest = Vec::new();
        for (candidate, result) in induction.in_first_window(&mut first_window)?.into_iter().enumerate() {
            match result {
                Ok(proof) => listener(candidate, Event::Proved(proof))?,
                Err(_) => rest.push(candidate),
            }
        }
        let mut procedure = Escalation::new(context, first_window, rest.clone());
        Induction { candidates: rest, ..induction }.by(&mut procedure)
    }

    /// The proofs of all the candidates, if they are inductive together.
    pub fn prove_all(&self) -> Result<Option<Vec<Proof>>, GaveUp> {
        let proofs = Mutex::new(vec![None; self.candidates.len()]);
        self.check(CheckEngine::Auto, &|candidate, event| {
            if let Event::Proved(proof) = event {
                proofs.lock().expect("nothing panics with the lock held")[candidate] = Some(proof);
            }
            Ok(())
        })?;
        Ok(proofs.into_inner().expect("nothing panics with the lock held").into_iter().collect())
    }

    /// Whether some window shows each candidate inductive. It spares the sweeps, for guesses that mostly fail.
    pub fn holds_in_windows(&self) -> Result<bool, GaveUp> {
        let formulas = self.formulas()?;
        let context = self.induction(&formulas, &|_, _| Ok(())).context;
        let all = (0..formulas.len()).collect_vec();
        let obligations = [Obligation::Initiation, Obligation::Consecution(&all)];
        for (goal, obligation) in (0..self.candidates.len()).cartesian_product(obligations) {
            if prove_in_larger_windows(&context, obligation, goal, Patience::Unlimited)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The candidates that keep the last one true, and each other, if windows show that. It proves nothing, and only
    /// tells a guesser which of its lemmas are worth a proof.
    pub fn support_of_last(&self) -> Result<Option<Vec<usize>>, GaveUp> {
        let formulas = self.formulas()?;
        let induction = self.induction(&formulas, &|_, _| Ok(()));
        let all = (0..formulas.len()).collect_vec();
        let obligation = Obligation::Consecution(&all);
        let mut window = FirstWindow::new(induction.context, &induction.candidates);
        let last = self.candidates.len() - 1;
        let support = induction.houdini().support([last], |goal| match window.prove(obligation, &[goal])?.pop() {
            Some(Attempt::Holds(needs)) => Ok(Some(needs)),
            _ => prove_by_any_window(&induction.context, obligation, goal, Patience::Limited),
        })?;
        Ok(support.map(|support| support.into_iter().filter(|&candidate| candidate < last).collect()))
    }

    /// The candidates, and then the known invariants.
    fn formulas(&self) -> Result<Vec<Term>, GaveUp> {
        let mut formulas = self.candidates.to_vec();
        for proof in self.known {
            match proof.invariant_of(self.system.id()) {
                Some(invariant) => formulas.push(invariant.clone()),
                None => return Err(GaveUp::Internal("a proof about another model is assumed".to_owned())),
            }
        }
        Ok(formulas)
    }

    fn induction<'s>(&'s self, formulas: &'s [Term], listener: &'s Listener<'s>) -> Induction<'s> {
        Induction {
            context: Context { system: self.system, formulas, budget: self.budget, listener },
            candidates: (0..self.candidates.len()).collect(),
            first_known: self.candidates.len(),
        }
    }
}

impl Proof {
    /// This proof, credited to so many inferred lemmas. What it proves stays as it is.
    pub(crate) fn credited_to(self, lemmas: usize) -> Self {
        self.with_method(Method::WithLemmas { lemmas })
    }
}

/// Invariant: each formula of `context` that is not among the `candidates` has been proved.
struct Induction<'s> {
    context: Context<'s>,
    candidates: Vec<usize>,
    /// The formulas from here on were proved before the conjecture was made, and the listener does not know them.
    first_known: usize,
}

/// The state of Houdini under a procedure that may leave an obligation open.
struct Sifting {
    houdini: Houdini,
    /// For each formula that is kept: how its consecution was shown, or why it is in doubt.
    grounds: Vec<Option<Result<Method, Doubt>>>,
    /// Those that were dropped for being in doubt.
    doubted: Vec<usize>,
}

impl Induction<'_> {
    fn proof(&self, goal: usize, method: Method) -> Proof {
        Proof::of_invariant(self.context.system.id(), &self.context.formulas[goal], method)
    }

    /// What is proved needs nothing, so it is never pending.
    fn houdini(&self) -> Houdini {
        let count = self.context.formulas.len();
        let mut houdini = Houdini::new(count);
        for proved in (0..count).filter(|formula| self.candidates.binary_search(formula).is_err()) {
            houdini.keep(proved, Vec::new());
        }
        houdini
    }

    /// Houdini, in which whatever the first window does not show counts as a failure.
    fn in_first_window(&self, window: &mut FirstWindow) -> Result<Vec<Result<Proof, Stage>>, GaveUp> {
        let mut houdini = self.houdini();
        let mut open = vec![None; self.context.formulas.len()];
        for (&goal, attempt) in self.candidates.iter().zip(window.prove(Obligation::Initiation, &self.candidates)?) {
            if let Attempt::Open(stage) = attempt {
                houdini.drop(goal);
                open[goal] = Some(stage);
            }
        }
        loop {
            let pending = houdini.pending().collect_vec();
            if pending.is_empty() {
                break;
            }
            let attempts = window.prove(Obligation::Consecution(&houdini.alive()), &pending)?;
            for (goal, attempt) in pending.into_iter().zip(attempts) {
                match attempt {
                    Attempt::Holds(needs) => houdini.keep(goal, needs),
                    Attempt::Open(stage) => {
                        houdini.drop(goal);
                        open[goal] = Some(stage);
                    }
                }
            }
        }
        let result = |&goal: &usize| match open[goal].take() {
            Some(stage) => Err(stage),
            None => Ok(self.proof(goal, self.context.one_query())),
        };
        Ok(self.candidates.iter().map(result).collect())
    }

    /// Houdini under `procedure`. A candidate in doubt is assumed for as long as others fail regardless, so that
    /// `NotInductive` never comes from a solver's weakness. Then it is dropped, before anything is proved.
    fn by(&self, procedure: &mut dyn Procedure) -> Result<(), GaveUp> {
        let grounds = vec![None; self.context.formulas.len()];
        let mut sifting = Sifting { houdini: self.houdini(), grounds, doubted: Vec::new() };
        let mut doubts = self.initiation(procedure, &mut sifting.houdini)?;
        loop {
            self.consecution(procedure, &mut sifting)?;
            for &goal in &self.candidates {
                if let Some(Err(doubt)) = &sifting.grounds[goal] {
                    doubts.push((goal, doubt.clone()));
                }
            }
            doubts.retain(|(goal, _)| sifting.houdini.is_alive(*goal));
            if doubts.is_empty() {
                break;
            }
            for (goal, doubt) in doubts.drain(..).unique_by(|(goal, _)| *goal) {
                sifting.houdini.drop(goal);
                sifting.doubted.push(goal);
                self.context.tell(goal, Event::Undecided(doubt))?;
            }
        }
        for &goal in self.candidates.iter().filter(|&&goal| sifting.houdini.is_alive(goal)) {
            if let Some(Ok(method)) = sifting.grounds[goal] {
                self.context.tell(goal, Event::Proved(self.proof(goal, method)))?;
            }
        }
        Ok(())
    }

    /// Drops the candidates that are false in an initial state, and returns those that are in doubt.
    fn initiation(&self, procedure: &mut dyn Procedure, houdini: &mut Houdini) -> Result<Vec<(usize, Doubt)>, GaveUp> {
        let mut doubts = Vec::new();
        let mut pending = self.candidates.clone();
        while !pending.is_empty() {
            let decisions = procedure.decide(Obligation::Initiation, &pending)?;
            for (goal, decision) in std::mem::take(&mut pending).into_iter().zip(decisions) {
                match decision {
                    Decision::Holds { .. } => {}
                    Decision::Open(doubt) => doubts.push((goal, doubt)),
                    Decision::Postponed => pending.push(goal),
                    Decision::Fails { n } => {
                        houdini.drop(goal);
                        self.context.tell(goal, Event::FalseInitially { n })?;
                    }
                }
            }
        }
        Ok(doubts)
    }

    /// Runs Houdini until nothing is pending.
    fn consecution(&self, procedure: &mut dyn Procedure, sifting: &mut Sifting) -> Result<(), GaveUp> {
        loop {
            let pending = sifting.houdini.pending().collect_vec();
            if pending.is_empty() {
                return Ok(());
            }
            let assumed = sifting.houdini.alive();
            let decisions = procedure.decide(Obligation::Consecution(&assumed), &pending)?;
            for (goal, decision) in pending.into_iter().zip(decisions) {
                match decision {
                    Decision::Holds { needs, method } => {
                        sifting.houdini.keep(goal, needs);
                        sifting.grounds[goal] = Some(Ok(method));
                    }
                    // With any hypothesis fewer it may fail outright, so it is asked again then.
                    Decision::Open(doubt) => {
                        sifting.houdini.keep(goal, assumed.clone());
                        sifting.grounds[goal] = Some(Err(doubt));
                    }
                    Decision::Fails { n } => {
                        sifting.houdini.drop(goal);
                        let event = match sifting.doubted.as_slice() {
                            [] => {
                                let assumed = assumed.iter().copied().filter(|&k| k < self.first_known).collect();
                                Event::NotInductive { n, assumed, instance: procedure.instance_of(n) }
                            }
                            doubted => Event::Undecided(Doubt::NeedsUndecided(doubted.to_vec())),
                        };
                        self.context.tell(goal, event)?;
                    }
                    Decision::Postponed => {}
                }
            }
        }
    }
}

#[cfg(test)]
mod tests;
