//! The published procedure: each obligation, for each n up to the cutoff, as a quantified query.
//!
//! Johnson and Mitra, "A Small Model Theorem for Rectangular Hybrid Automata Networks" (2012), leave the quantifiers
//! to Z3's model-based instantiation. A clean sweep is a proof only under the side condition of `cutoff`. Where that
//! fails, the all-N query has to confirm it.

use std::time::Instant;

use itertools::Itertools;

use super::all_n::{Patience, prove_by_any_window};
use super::cutoff::Sweep;
use super::decision::{Context, Cost, Decision, Doubt, Event, Procedure};
use super::instantiate::Processes;
use super::obligations::{Obligation, Statement};
use super::proof::Method;
use super::semantics::Step;
use crate::base::budget::GaveUp;
use crate::solver::Population;

pub(super) struct Mbqi<'s>(pub Context<'s>);

/// One query: a goal, a size and a step.
struct Answer {
    /// The assumed formulas that its proof needs, or `None` if it has a counterexample.
    needs: Result<Option<Vec<usize>>, GaveUp>,
    cost: Cost,
}

/// What the sweep has found so far for one goal.
#[derive(Default)]
struct Tally {
    needs: Vec<usize>,
    fails_at: Option<usize>,
    has_undecided_query: bool,
}

impl Procedure<'_> for Mbqi<'_> {
    fn decide(&mut self, obligation: Obligation, goals: &[usize]) -> Result<Vec<Decision>, GaveUp> {
        let context = &self.0;
        let sweeps = context.sweeps(obligation, goals);
        let farthest = sweeps.iter().map(|sweep| sweep.bound).max().unwrap_or(0);
        let cases: Vec<Vec<Step>> = match obligation {
            Obligation::Initiation => vec![Vec::new()],
            Obligation::Consecution(_) => {
                context.system.semantics.steps_for(context.formulas).into_iter().map(|step| vec![step]).collect()
            }
        };
        let mut tallies = goals.iter().map(|_| Tally::default()).collect_vec();
        for n in context.system.sizes.up_to(farthest) {
            let is_open = |&k: &usize| n <= sweeps[k].bound && tallies[k].fails_at.is_none();
            let open = (0..goals.len()).filter(is_open).collect_vec();
            if open.is_empty() {
                break;
            }
            let open_goals = open.iter().map(|&k| goals[k]).collect_vec();
            for answers in context.budget.map(&cases, |steps| self.solve(obligation, steps, &open_goals, n)) {
                for (&k, answer) in open.iter().zip(answers?) {
                    context.tell(goals[k], Event::Spent(answer.cost))?;
                    tallies[k].add(answer.needs, n)?;
                }
            }
            if let Obligation::Consecution(_) = obligation {
                for &k in open.iter().filter(|&&k| tallies[k].is_clean()) {
                    context.tell(goals[k], Event::InductiveUpTo(n))?;
                }
            }
        }
        let tallies = tallies.into_iter().enumerate();
        tallies.map(|(k, tally)| self.conclude(obligation, goals[k], &sweeps[k], tally)).collect()
    }
}

impl Tally {
    fn add(&mut self, needs: Result<Option<Vec<usize>>, GaveUp>, n: usize) -> Result<(), GaveUp> {
        match needs {
            Ok(Some(needs)) => self.needs.extend(needs),
            Ok(None) => self.fails_at = Some(n),
            Err(GaveUp::Undecided) => self.has_undecided_query = true,
            Err(reason) => return Err(reason),
        }
        Ok(())
    }

    fn is_clean(&self) -> bool {
        self.fails_at.is_none() && !self.has_undecided_query
    }
}

impl Mbqi<'_> {
    /// All goals share one solver, so the hypotheses and the step are asserted once.
    fn solve(&self, obligation: Obligation, steps: &[Step], goals: &[usize], n: usize) -> Result<Vec<Answer>, GaveUp> {
        let context = &self.0;
        let mut started = Instant::now();
        let statement = Statement::new(&context.system.semantics, steps.to_vec(), context.formulas, goals);
        let mut obligations = statement.solve(Processes::Quantified(Population::Exactly(n)), context.budget)?;
        let mut answers = Vec::new();
        for &goal in goals {
            let before = obligations.query.solver.instantiations();
            let needs = obligations.prove(obligation, goal);
            let instantiations = obligations.query.solver.instantiations().saturating_sub(before);
            answers.push(Answer { needs, cost: Cost { seconds: started.elapsed().as_secs_f64(), instantiations } });
            started = Instant::now();
        }
        Ok(answers)
    }

    fn conclude(&self, obligation: Obligation, goal: usize, sweep: &Sweep, tally: Tally) -> Result<Decision, GaveUp> {
        if let Some(n) = tally.fails_at {
            return Ok(Decision::Fails { n });
        }
        if tally.has_undecided_query {
            return Ok(Decision::Open(Doubt::SolverUndecided));
        }
        if sweep.obstacle.is_some()
            && let Some(needs) = prove_by_any_window(&self.0, obligation, goal, Patience::Unlimited)?
        {
            return Ok(Decision::Holds { needs, method: Method::OneQueryAfterSweep { bound: sweep.bound } });
        }
        Ok(self.0.after_clean(sweep, tally.needs.into_iter().unique().collect()))
    }
}
