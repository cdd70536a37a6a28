//! The default engine: the all-N query, then exact instances and larger windows for what it leaves.

use itertools::Itertools;

use super::all_n::Rounds;
use super::exact::Exact;
use super::obligations::Obligation;
use super::{BY_ALL_N_QUERY, Decide, Decision, Task};
use crate::budget::GaveUp;

/// Nearly every counterexample is among the first few sizes, so these come before larger windows.
const SMALL_SIZES: usize = 3;

pub(super) struct Auto<'s> {
    task: Task<'s>,
    rounds: Rounds<'s>,
    /// The smallest instances, kept from round to round.
    small: Vec<Exact<'s>>,
}

type Decisions = Vec<Option<Decision>>;

fn holds(needed: Vec<usize>) -> Decision {
    Decision::Holds { needed, method: BY_ALL_N_QUERY.to_owned() }
}

fn failure(exact: &mut Exact, obligation: Obligation, goal: usize) -> Result<Option<Decision>, GaveUp> {
    match exact.obligations.prove(obligation, goal)? {
        Some(_) => Ok(None),
        None => Ok(Some(Decision::Fails(exact.finding(obligation, goal)?))),
    }
}

fn undecided(decisions: &Decisions) -> Vec<usize> {
    decisions.iter().positions(Option::is_none).collect()
}

fn has_failure(decisions: &Decisions) -> bool {
    decisions.iter().any(|decision| matches!(decision, Some(Decision::Fails(_))))
}

impl<'s> Auto<'s> {
    pub fn new(task: Task<'s>, rounds: Rounds<'s>) -> Self {
        Self { task, rounds, small: Vec::new() }
    }

    fn try_small(&mut self, obligation: Obligation, goals: &[usize], decisions: &mut Decisions) -> Result<(), GaveUp> {
        let Task { semantics, formulas, sizes, board, budget } = self.task;
        for (rank, n) in sizes.allowed().take(SMALL_SIZES).enumerate() {
            for k in undecided(decisions) {
                if rank == self.small.len() {
                    self.small.push(Exact::new(semantics, formulas, &board.open(), n, budget)?);
                }
                decisions[k] = failure(&mut self.small[rank], obligation, goals[k])?;
            }
        }
        Ok(())
    }

    fn try_windows(
        &self,
        obligation: Obligation,
        goals: &[usize],
        decisions: &mut Decisions,
        patient: bool,
    ) -> Result<(), GaveUp> {
        let open = undecided(decisions);
        let all_n = self.rounds.all_n;
        let proofs = self.task.budget.map(&open, |&k| all_n.prove_deeply(obligation, goals[k], patient));
        for (k, proof) in open.into_iter().zip(proofs) {
            decisions[k] = proof?.map(holds);
        }
        Ok(())
    }

    /// The sizes after the small ones, a few at a time, for each goal up to its bound.
    fn try_larger(
        &self,
        obligation: Obligation,
        goals: &[usize],
        bounds: &[usize],
        decisions: &mut Decisions,
    ) -> Result<(), GaveUp> {
        let Task { semantics, formulas, sizes, board, budget } = self.task;
        let larger = sizes.up_to(bounds.iter().copied().max().unwrap_or(0)).skip(SMALL_SIZES).collect_vec();
        for wave in larger.chunks(budget.jobs()) {
            let open = undecided(decisions);
            let examine = |&n: &usize| -> Result<Vec<(usize, Option<Decision>)>, GaveUp> {
                let examine_one = |&k: &usize| {
                    Ok((
                        k,
                        failure(&mut Exact::new(semantics, formulas, &goals[k..=k], n, budget)?, obligation, goals[k])?,
                    ))
                };
                open.iter().filter(|&&k| n <= bounds[k]).map(examine_one).collect()
            };
            for (n, results) in wave.iter().zip(budget.map(wave, examine)) {
                for (k, decision) in results? {
                    if decisions[k].is_none() {
                        decisions[k] = decision;
                        board.establish(goals[k], format!("no counterexample to induction for N <= {n}"));
                    }
                }
            }
        }
        Ok(())
    }
}

impl Decide for Auto<'_> {
    fn decide(&mut self, obligation: Obligation, goals: &[usize]) -> Result<Vec<Decision>, GaveUp> {
        let mut decisions: Decisions =
            self.rounds.prove(obligation, goals)?.into_iter().map(|proof| proof.map(holds)).collect();
        self.try_small(obligation, goals, &mut decisions)?;
        let few_sizes = self.task.sizes.largest.is_some_and(|_| self.task.sizes.allowed().count() <= SMALL_SIZES);
        if !has_failure(&decisions) && !few_sizes {
            self.try_windows(obligation, goals, &mut decisions, false)?;
        }
        if has_failure(&decisions) || undecided(&decisions).is_empty() {
            return Ok(decisions.into_iter().map(|decision| decision.unwrap_or(Decision::Postponed)).collect());
        }
        let sweeps = self.task.sweeps(obligation, goals);
        self.try_larger(obligation, goals, &sweeps.iter().map(|sweep| sweep.bound).collect_vec(), &mut decisions)?;
        let assumed = if let Obligation::Consecution(assumed) = obligation { assumed } else { &[] };
        for k in undecided(&decisions).into_iter().filter(|&k| sweeps[k].obstacle.is_none()) {
            decisions[k] = Some(self.task.after_clean(&sweeps[k], assumed.to_vec()));
        }
        if !has_failure(&decisions) {
            self.try_windows(obligation, goals, &mut decisions, true)?;
        }
        Ok(decisions
            .into_iter()
            .zip(&sweeps)
            .map(|(decision, sweep)| decision.unwrap_or_else(|| self.task.after_clean(sweep, assumed.to_vec())))
            .collect())
    }
}
