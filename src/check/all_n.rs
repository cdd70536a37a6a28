//! One quantifier-free query for every N.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;

use super::obligations::{Obligation, Obligations, Statement};
use crate::budget::{Budget, GaveUp};
use crate::logic::Term;
use crate::semantics::{Processes, Semantics, name_witnesses};

/// Goals that share a solver. More of them are split up, to be solved in parallel.
const GOALS_PER_SOLVER: usize = 96;
/// Goals with up to this many witnesses share their window.
const NARROW: usize = 2;
/// A hard query is put off after this, so that it cannot keep the easy ones from their verdicts.
const FIRST_EFFORT: u32 = 3_000_000;
const LAYERS: usize = 3;
/// Instances of one hypothesis in a deeper window.
const MAX_INSTANCES: usize = 20_000;

/// For each goal, the assumed formulas that its proof needs, if it has one.
pub type Proofs = Vec<Option<Vec<usize>>>;

struct Group<'s> {
    goals: Vec<usize>,
    obligations: Mutex<Option<Obligations<'s>>>,
}

pub struct AllN<'s> {
    semantics: &'s Semantics<'s>,
    formulas: &'s [Term],
    groups: Vec<Group<'s>>,
    budget: &'s Budget,
}

fn undecided_as_unproved(result: Result<Option<Vec<usize>>, GaveUp>) -> Result<Option<Vec<usize>>, GaveUp> {
    match result {
        Err(GaveUp::Undecided | GaveUp::TooLarge) => Ok(None),
        other => other,
    }
}

impl<'s> AllN<'s> {
    pub fn new(semantics: &'s Semantics<'s>, formulas: &'s [Term], budget: &'s Budget) -> Self {
        let width = |&goal: &usize| name_witnesses(&formulas[goal].not(), 0).1.max(NARROW);
        let by_width = (0..formulas.len()).into_group_map_by(width).into_iter().sorted().rev();
        let groups =
            by_width.flat_map(|(_, goals)| goals.chunks(GOALS_PER_SOLVER).map(<[usize]>::to_vec).collect_vec());
        Self {
            semantics,
            formulas,
            groups: groups.map(|goals| Group { goals, obligations: Mutex::new(None) }).collect(),
            budget,
        }
    }

    fn statement(&self, goals: &[usize]) -> Statement<'s> {
        Statement::of_steps(self.semantics, self.semantics.steps(), self.formulas, goals)
    }

    /// Tries each of `goals` in the first window, with limited effort.
    pub fn prove(&self, obligation: Obligation, goals: &[usize]) -> Result<Proofs, GaveUp> {
        let busy = self.groups.iter().filter(|group| group.goals.iter().any(|goal| goals.contains(goal))).collect_vec();
        let mut proofs = vec![None; self.formulas.len()];
        for result in self.budget.map(&busy, |group| self.prove_in(group, obligation, goals)) {
            result?.into_iter().for_each(|(goal, proof)| proofs[goal] = proof);
        }
        Ok(goals.iter().map(|&goal| proofs[goal].take()).collect())
    }

    fn prove_in(
        &self,
        group: &Group<'s>,
        obligation: Obligation,
        wanted: &[usize],
    ) -> Result<Vec<(usize, Option<Vec<usize>>)>, GaveUp> {
        let mut slot = group.obligations.lock().unwrap_or_else(PoisonError::into_inner);
        let mut prove = |goal| {
            let obligations = match &mut *slot {
                Some(obligations) => obligations,
                empty => {
                    let statement = self.statement(&group.goals);
                    let window = statement.first_window();
                    empty.insert(statement.solve(Processes::Window(window), self.budget)?)
                }
            };
            obligations.query.solver.limit_effort(Some(FIRST_EFFORT));
            obligations.prove(obligation, goal)
        };
        let goals = group.goals.iter().filter(|goal| wanted.contains(goal));
        goals.map(|&goal| Ok((goal, undecided_as_unproved(prove(goal))?))).collect()
    }

    /// Tries one goal in ever larger windows. With `patient`, a query takes as long as it needs.
    pub fn prove_deeply(
        &self,
        obligation: Obligation,
        goal: usize,
        patient: bool,
    ) -> Result<Option<Vec<usize>>, GaveUp> {
        let depth =
            self.formulas.iter().chain(&self.semantics.legal).map(Term::quantifier_depth).max().unwrap_or(0).max(1);
        let attempt = || {
            let mut window = self.statement(&[goal]).first_window();
            for layer in 0..=LAYERS {
                let (statement, size) = (self.statement(&[goal]), window.terms().len());
                if layer > 0 {
                    window = statement.next_window(window, obligation, self.budget)?;
                    if window.terms().len() == size || window.terms().len().saturating_pow(depth as u32) > MAX_INSTANCES
                    {
                        break;
                    }
                } else if !patient {
                    continue;
                }
                let mut obligations = statement.solve(Processes::Window(window.widened([])), self.budget)?;
                obligations.query.solver.limit_effort((!patient || layer > 1).then_some(FIRST_EFFORT));
                if let Some(needed) = obligations.prove(obligation, goal)? {
                    return Ok(Some(needed));
                }
            }
            Ok(None)
        };
        undecided_as_unproved(attempt())
    }

    /// The greatest subset that the first window shows to be inductive, each with what its proof needs.
    /// Those that are `given` have been proved before.
    pub fn inductive_subset(&self, given: &[usize]) -> Result<Proofs, GaveUp> {
        let all = (0..self.formulas.len()).collect_vec();
        let mut proofs: Proofs = vec![Some(Vec::new()); all.len()];
        let mut pending = all.iter().copied().filter(|goal| !given.contains(goal)).collect_vec();
        for (&goal, proof) in pending.iter().zip(self.prove(Obligation::Initiation, &pending)?) {
            proofs[goal] = proof;
        }
        pending.retain(|&goal| proofs[goal].is_some());
        while !pending.is_empty() {
            let assumed = all.iter().copied().filter(|&goal| proofs[goal].is_some()).collect_vec();
            for (&goal, proof) in pending.iter().zip(self.prove(Obligation::Consecution(&assumed), &pending)?) {
                proofs[goal] = proof;
            }
            pending = all
                .iter()
                .copied()
                .filter(|&goal| proofs[goal].iter().flatten().any(|&needed| proofs[needed].is_none()))
                .collect();
        }
        Ok(proofs)
    }
}
