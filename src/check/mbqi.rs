//! The published method: each obligation, for each n up to the cutoff, as a quantified query.

use std::time::Instant;

use itertools::Itertools;

use super::exact::Exact;
use super::obligations::{Obligation, Statement};
use super::{AllN, BY_ALL_N_QUERY, Decide, Decision, Task};
use crate::budget::GaveUp;
use crate::outcome::Cost;
use crate::semantics::{Processes, Step};
use crate::solver::Population;

pub(super) struct Mbqi<'s> {
    pub task: Task<'s>,
    /// Confirms a clean sweep that the theorem does not cover.
    pub all_n: AllN<'s>,
}

/// For each goal: the assumed formulas that it needs, `None` if it fails, or the solver's excuse.
type Results = Vec<(Result<Option<Vec<usize>>, GaveUp>, Cost)>;

impl Mbqi<'_> {
    /// All goals share one solver, so the hypotheses and the step are asserted once.
    fn solve(&self, obligation: Obligation, steps: &[Step], goals: &[usize], n: usize) -> Result<Results, GaveUp> {
        let mut started = Instant::now();
        let statement = Statement::of_steps(self.task.semantics, steps.to_vec(), self.task.formulas, goals);
        let mut obligations = statement.solve(Processes::Quantified(Population::Exactly(n)), self.task.budget)?;
        let results = goals.iter().map(|&goal| {
            let before = obligations.query.solver.instantiations();
            let result = obligations.prove(obligation, goal);
            let instantiations = obligations.query.solver.instantiations().saturating_sub(before);
            (
                result,
                Cost {
                    seconds: std::mem::replace(&mut started, Instant::now()).elapsed().as_secs_f64(),
                    instantiations,
                },
            )
        });
        Ok(results.collect())
    }

    fn charge(&self, goal: usize, cost: Cost) {
        self.task.board.edit(|outcome| {
            let total = outcome.properties[goal].cost.get_or_insert_default();
            total.seconds += cost.seconds;
            total.instantiations += cost.instantiations;
        });
    }

    /// The exact instance shows the failure, and is a second opinion on it.
    fn failure(&self, obligation: Obligation, goal: usize, n: usize) -> Result<Decision, GaveUp> {
        let mut exact = Exact::new(self.task.semantics, self.task.formulas, &[goal], n, self.task.budget)?;
        match exact.obligations.prove(obligation, goal)? {
            None => Ok(Decision::Fails(exact.finding(obligation, goal)?)),
            Some(_) => Err(GaveUp::Internal(format!("the quantified and the exact query disagree for N = {n}"))),
        }
    }
}

impl Decide for Mbqi<'_> {
    fn decide(&mut self, obligation: Obligation, goals: &[usize]) -> Result<Vec<Decision>, GaveUp> {
        let Task { semantics, sizes, board, budget, .. } = self.task;
        let sweeps = self.task.sweeps(obligation, goals);
        let cases: Vec<Vec<Step>> = match obligation {
            Obligation::Initiation => vec![Vec::new()],
            Obligation::Consecution(_) => semantics.steps().into_iter().map(|step| vec![step]).collect(),
        };
        let mut decisions: Vec<Option<Decision>> = goals.iter().map(|_| None).collect();
        let mut needed = vec![Vec::new(); goals.len()];
        for n in sizes.up_to(sweeps.iter().map(|sweep| sweep.bound).max().unwrap_or(0)) {
            let is_open = |&k: &usize| n <= sweeps[k].bound && !matches!(decisions[k], Some(Decision::Fails(_)));
            let open = (0..goals.len()).filter(is_open).collect_vec();
            let open_goals = open.iter().map(|&k| goals[k]).collect_vec();
            for results in budget
                .map(if open.is_empty() { &[] } else { &cases }, |steps| self.solve(obligation, steps, &open_goals, n))
            {
                for (&k, (result, cost)) in open.iter().zip(results?) {
                    self.charge(goals[k], cost);
                    match result {
                        _ if matches!(decisions[k], Some(Decision::Fails(_))) => {}
                        Ok(Some(more)) => needed[k].extend(more),
                        Ok(None) => decisions[k] = Some(self.failure(obligation, goals[k], n)?),
                        Err(GaveUp::Undecided) => {
                            decisions[k].get_or_insert(Decision::Open(format!(
                                "the solver could not decide a query for N = {n}"
                            )));
                        }
                        Err(reason) => return Err(reason),
                    }
                }
            }
            for &k in
                open.iter().filter(|&&k| decisions[k].is_none() && matches!(obligation, Obligation::Consecution(_)))
            {
                board.establish(goals[k], format!("no counterexample to induction for N <= {n}"));
            }
        }
        let conclude = |(k, decision): (usize, Option<Decision>)| match (decision, &sweeps[k]) {
            (Some(decision), _) => Ok(decision),
            (None, sweep) => {
                match sweep.obstacle.map(|_| self.all_n.prove_deeply(obligation, goals[k], true)).transpose()?.flatten()
                {
                    Some(needed) => Ok(Decision::Holds {
                        needed,
                        method: format!("{BY_ALL_N_QUERY}, after a sweep to N = {}", sweep.bound),
                    }),
                    None => Ok(self.task.after_clean(sweep, needed[k].iter().copied().unique().collect())),
                }
            }
        };
        decisions.into_iter().enumerate().map(conclude).collect()
    }
}
