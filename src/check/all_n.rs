//! One quantifier-free query for every N.

use itertools::Itertools;

use super::obligations::{Obligation, Obligations, Statement};
use crate::budget::{Budget, GaveUp};
use crate::logic::Term;
use crate::semantics::{Processes, Semantics, name_witnesses};

/// Goals that share a solver. More of them are split up, to be solved in parallel.
const GOALS_PER_SOLVER: usize = 200;
/// Goals with up to this many witnesses share their window.
const NARROW: usize = 2;
/// A hard query is put off after this, so that it cannot keep the easy ones from their verdicts.
const FIRST_EFFORT: u32 = 3_000_000;
const LAYERS: usize = 3;
/// Instances of one hypothesis in a deeper window.
const MAX_INSTANCES: usize = 20_000;

/// The assumed formulas that a goal's proof needs, if it has one.
pub type Proof = Option<Vec<usize>>;

/// The all-N query for a list of formulas.
#[derive(Clone, Copy)]
pub struct AllN<'s> {
    pub semantics: &'s Semantics<'s>,
    pub formulas: &'s [Term],
    pub budget: &'s Budget,
}

/// The same, keeping its solvers from one round to the next.
pub struct Rounds<'s> {
    pub all_n: AllN<'s>,
    /// Goals of one width, and their solver once it is made.
    groups: Vec<(Vec<usize>, Option<Obligations<'s>>)>,
}

fn undecided_as_unproved(result: Result<Proof, GaveUp>) -> Result<Proof, GaveUp> {
    match result {
        Err(GaveUp::Undecided | GaveUp::TooLarge) => Ok(None),
        other => other,
    }
}

impl<'s> AllN<'s> {
    pub fn rounds(self) -> Rounds<'s> {
        let width = |&goal: &usize| name_witnesses(&self.formulas[goal].not(), 0).1.max(NARROW);
        let by_width = (0..self.formulas.len()).into_group_map_by(width).into_iter().sorted().rev();
        let groups = by_width
            .flat_map(|(_, goals)| goals.chunks(GOALS_PER_SOLVER).map(|goals| (goals.to_vec(), None)).collect_vec());
        Rounds { all_n: self, groups: groups.collect() }
    }

    fn statement(&self, goals: &[usize]) -> Statement<'s> {
        Statement::of_steps(self.semantics, self.semantics.steps(), self.formulas, goals)
    }

    /// Tries those of a group's goals that are `wanted`, making its solver if need be.
    fn prove_group(
        &self,
        group: &[usize],
        solver: &mut Option<Obligations<'s>>,
        obligation: Obligation,
        wanted: &[usize],
    ) -> Result<Vec<(usize, Proof)>, GaveUp> {
        let mut prove = |goal| {
            let obligations = match &mut *solver {
                Some(obligations) => obligations,
                empty => {
                    let statement = self.statement(group);
                    let window = statement.first_window();
                    empty.insert(statement.solve(Processes::Window(window), self.budget)?)
                }
            };
            obligations.query.solver.limit_effort(Some(FIRST_EFFORT));
            obligations.prove(obligation, goal)
        };
        let goals = group.iter().filter(|goal| wanted.contains(goal));
        goals.map(|&goal| Ok((goal, undecided_as_unproved(prove(goal))?))).collect()
    }

    /// Tries one goal in ever larger windows. With `patient`, a query takes as long as it needs.
    pub fn prove_deeply(&self, obligation: Obligation, goal: usize, patient: bool) -> Result<Proof, GaveUp> {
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
}

impl Rounds<'_> {
    /// Tries each of `goals` in the first window, with limited effort.
    pub fn prove(&mut self, obligation: Obligation, goals: &[usize]) -> Result<Vec<Proof>, GaveUp> {
        let all_n = self.all_n;
        let results = if goals.len() > GOALS_PER_SOLVER && matches!(obligation, Obligation::Consecution(_)) {
            let groups = self.groups.iter().map(|(group, _)| group).collect_vec();
            all_n.budget.map(&groups, |group| all_n.prove_group(group, &mut None, obligation, goals))
        } else {
            self.groups.iter_mut().map(|(group, solver)| all_n.prove_group(group, solver, obligation, goals)).collect()
        };
        let mut proofs = vec![None; all_n.formulas.len()];
        for result in results {
            result?.into_iter().for_each(|(goal, proof)| proofs[goal] = proof);
        }
        Ok(goals.iter().map(|&goal| proofs[goal].take()).collect())
    }

    /// The greatest subset that the first window shows to be inductive, each with what its proof needs.
    /// Those that are `given` have been proved before.
    pub fn inductive_subset(&mut self, given: &[usize]) -> Result<Vec<Proof>, GaveUp> {
        let all = (0..self.all_n.formulas.len()).collect_vec();
        let mut proofs: Vec<Proof> = vec![Some(Vec::new()); all.len()];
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
