//! The default procedure: from the cheapest way to decide an obligation to the dearest.
//!
//! An obligation holds if some window refutes it, or if the cutoff theorem applies and no instance up to its bound has
//! a counterexample. It fails only on an exact instance, and the smallest is tried first.

use itertools::Itertools;

use super::all_n::{Attempt, FirstWindow, Patience, prove_by_extremes, prove_in_larger_windows};
use super::cutoff::Sweep;
use super::decision::{Context, Decision, Event, Procedure};
use super::obligations::{Obligation, Obligations};
use crate::base::budget::GaveUp;

/// Nearly every counterexample is among the first few sizes, so these come before larger windows.
const SMALL_SIZES: usize = 3;

pub(super) struct Escalation<'s> {
    context: Context<'s>,
    first_window: FirstWindow<'s>,
    /// All the goals that it may be asked about.
    goals: Vec<usize>,
    /// The smallest instances, kept from round to round.
    small: Vec<Obligations<'s>>,
}

/// One obligation of several goals, with the decisions so far.
struct Round<'a> {
    obligation: Obligation<'a>,
    goals: &'a [usize],
    decisions: Vec<Option<Decision>>,
}

impl Round<'_> {
    /// Positions in `goals`.
    fn undecided(&self) -> Vec<usize> {
        self.decisions.iter().positions(Option::is_none).collect()
    }

    fn has_failure(&self) -> bool {
        self.decisions.iter().any(|decision| matches!(decision, Some(Decision::Fails { .. })))
    }
}

impl<'s> Procedure<'s> for Escalation<'s> {
    fn instance_of(&mut self, n: usize) -> Option<&mut Obligations<'s>> {
        self.small.get_mut(self.context.system.sizes.allowed().position(|size| size == n)?)
    }

    fn decide(&mut self, obligation: Obligation, goals: &[usize]) -> Result<Vec<Decision>, GaveUp> {
        let mut round = Round { obligation, goals, decisions: goals.iter().map(|_| None).collect() };
        self.try_first_window(&mut round)?;
        self.try_small_instances(&mut round)?;
        if !round.has_failure() && !self.small_instances_are_all() {
            self.try_larger_windows(&mut round, Patience::Limited)?;
        }
        // A failure takes a hypothesis away, and dear work that relied on it would have to be done again.
        if round.has_failure() || round.undecided().is_empty() {
            return Ok(round.decisions.into_iter().map(|decision| decision.unwrap_or(Decision::Postponed)).collect());
        }

        let sweeps = self.context.sweeps(obligation, goals);
        for k in round.undecided().into_iter().filter(|&k| sweeps[k].obstacle.is_some()) {
            round.decisions[k] = prove_by_extremes(&self.context, obligation, goals[k])?.map(|needs| self.holds(needs));
        }
        self.sweep(&mut round, &sweeps)?;
        let after_clean = |k: usize| self.context.after_clean(&sweeps[k], obligation.assumed().to_vec());
        for k in round.undecided().into_iter().filter(|&k| sweeps[k].obstacle.is_none()) {
            round.decisions[k] = Some(after_clean(k));
        }
        if !round.has_failure() {
            self.try_larger_windows(&mut round, Patience::Unlimited)?;
        }
        let decisions = round.decisions.into_iter().enumerate();
        Ok(decisions.map(|(k, decision)| decision.unwrap_or_else(|| after_clean(k))).collect())
    }
}

impl<'s> Escalation<'s> {
    pub fn new(context: Context<'s>, first_window: FirstWindow<'s>, goals: Vec<usize>) -> Self {
        Self { context, first_window, goals, small: Vec::new() }
    }

    fn holds(&self, needs: Vec<usize>) -> Decision {
        Decision::Holds { needs, method: self.context.one_query() }
    }

    fn instance(context: &Context<'s>, goals: &[usize], n: usize) -> Result<Obligations<'s>, GaveUp> {
        Obligations::of_instance(&context.system.semantics, context.formulas, goals, n, context.budget)
    }

    fn small_instances_are_all(&self) -> bool {
        let sizes = &self.context.system.sizes;
        sizes.largest.is_some() && sizes.allowed().count() <= SMALL_SIZES
    }

    fn try_first_window(&mut self, round: &mut Round) -> Result<(), GaveUp> {
        for (k, attempt) in self.first_window.prove(round.obligation, round.goals)?.into_iter().enumerate() {
            match attempt {
                Attempt::Holds(needs) => round.decisions[k] = Some(self.holds(needs)),
                Attempt::Open(stage) => self.context.tell(round.goals[k], Event::Open(stage))?,
            }
        }
        Ok(())
    }

    fn try_small_instances(&mut self, round: &mut Round) -> Result<(), GaveUp> {
        for (rank, n) in self.context.system.sizes.allowed().take(SMALL_SIZES).enumerate() {
            for k in round.undecided() {
                if rank == self.small.len() {
                    self.small.push(Self::instance(&self.context, &self.goals, n)?);
                }
                if self.small[rank].prove(round.obligation, round.goals[k])?.is_none() {
                    round.decisions[k] = Some(Decision::Fails { n });
                }
            }
        }
        Ok(())
    }

    fn try_larger_windows(&self, round: &mut Round, patience: Patience) -> Result<(), GaveUp> {
        let context = &self.context;
        let undecided = round.undecided();
        let attempt = |&k: &usize| prove_in_larger_windows(context, round.obligation, round.goals[k], patience);
        let proofs = context.budget.map(&undecided, attempt);
        for (k, needs) in undecided.into_iter().zip(proofs) {
            round.decisions[k] = needs?.map(|needs| self.holds(needs));
        }
        Ok(())
    }

    /// Tries each undecided goal on every allowed size after the small ones, up to its bound.
    fn sweep(&self, round: &mut Round, sweeps: &[Sweep]) -> Result<(), GaveUp> {
        let context = &self.context;
        let farthest = sweeps.iter().map(|sweep| sweep.bound).max().unwrap_or(0);
        let sizes = context.system.sizes.up_to(farthest).skip(SMALL_SIZES).collect_vec();
        for wave in sizes.chunks(context.budget.jobs()) {
            let undecided = round.undecided();
            let examine = |&n: &usize| {
                let mut results = Vec::new();
                for &k in undecided.iter().filter(|&&k| n <= sweeps[k].bound) {
                    let goal = round.goals[k];
                    let holds = Self::instance(context, &[goal], n)?.prove(round.obligation, goal)?.is_some();
                    results.push((k, holds));
                }
                Ok::<_, GaveUp>(results)
            };
            for (&n, results) in wave.iter().zip(context.budget.map(wave, examine)) {
                for (k, holds) in results? {
                    match (&round.decisions[k], holds, round.obligation) {
                        (None, false, _) => round.decisions[k] = Some(Decision::Fails { n }),
                        (None, true, Obligation::Consecution(_)) => {
                            context.tell(round.goals[k], Event::InductiveUpTo(n))?;
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }
}
