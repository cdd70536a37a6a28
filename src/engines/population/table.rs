//! Sampled states of small instances, each seen from each of its processes.

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::engines::Task;
use crate::engines::bmc::Bmc;
use crate::engines::sampling::Samples;
use crate::engines::unmet::Bits;
use crate::interpreter::{Arbitrary, Instance, State};
use crate::logic::{Evaluator, Rational, Term};
use crate::model::{OWN, Property};

const SIZES: usize = 3;
/// Larger instances than this are too dear to sample.
pub const LARGEST: usize = 40;
/// Moves between two looks at the clock, so that a turn that is cut off loses little.
const STRETCH: usize = 200;
/// The runs that a solver is asked for are this short, and it gets this much for each.
const DEPTH: usize = 4;
const EFFORT: u32 = 200_000;

/// A row is a sample with one process for [`OWN`], and a column is a term in which no other binder is free.
pub struct Table<'t> {
    instances: Vec<Samples<'t>>,
    /// Further states of the largest, from a solver.
    solved: Vec<State>,
    /// The moves that each has had.
    moves: usize,
}

impl<'t> Table<'t> {
    pub fn new(task: Task<'t>) -> Result<Self, GaveUp> {
        let allowed = task.system.instances().take_while(|&n| n <= LARGEST).take(SIZES + 1).collect_vec();
        let sizes = &allowed[allowed.len().saturating_sub(SIZES)..];
        let instances = sizes.iter().map(|&n| Samples::new(task.system, n, task.budget)).flatten_ok().try_collect()?;
        Ok(Self { instances, solved: Vec::new(), moves: 0 })
    }

    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.instances.iter().map(|samples| samples.instance.n)
    }

    pub fn grow_to(&mut self, moves: usize, budget: &Budget) -> Result<(), GaveUp> {
        while self.moves < moves {
            self.instances.iter_mut().try_for_each(|samples| samples.grow(STRETCH, budget))?;
            self.moves += STRETCH;
        }
        Ok(())
    }

    /// Adds short runs that break some of `claims`. They find what needs a rare choice of the constants.
    pub fn add_runs_against(&mut self, task: Task, claims: &[Term]) -> Result<(), GaveUp> {
        let mut claims = claims.iter().filter(|claim| self.holds(claim)).collect_vec();
        let Some(Samples { instance, .. }) = self.instances.last().filter(|_| !claims.is_empty()) else {
            return Ok(());
        };
        let mut bmc = Bmc::new(task.semantics(), instance.n, task.model().is_symmetric(), task.budget)?;
        bmc.limit_effort(Some(EFFORT));
        let mut depth = 0;
        while depth <= DEPTH && !claims.is_empty() {
            bmc.go_to(depth);
            let broken = match bmc.find(&claims) {
                Ok(Some(position)) => claims.remove(position),
                Ok(None) => {
                    depth += 1;
                    continue;
                }
                Err(GaveUp::Undecided | GaveUp::TooLarge) => break,
                Err(reason) => return Err(reason),
            };
            let run = bmc.run(&Property::unwritten(broken.clone(), &task.goals[0].span))?;
            let Ok(replayed) = instance.follow(&run, &run.recorded(), |_, _| Ok(()), None) else { continue };
            for state in replayed.states() {
                claims.retain(|claim| instance.holds(claim, state, &Arbitrary::plain()));
                self.solved.push(state.clone());
            }
        }
        Ok(())
    }

    /// The value of `term` in each row.
    pub fn column(&self, term: &Term) -> Vec<Rational> {
        let is_of_a_process = term.mentions_binder(OWN);
        let mut column = Vec::new();
        let mut add = |instance: &Instance, state: &State, arbitrary: &Arbitrary| {
            let view = instance.view(state, arbitrary);
            let value = |process: usize| Evaluator::new(&view).with(&[OWN], &[process as i64], |own| own.value(term));
            if is_of_a_process {
                column.extend((1..=instance.n).map(value));
            } else {
                column.extend(std::iter::repeat_n(value(1), instance.n));
            }
        };
        for Samples { instance, found, .. } in &self.instances {
            found.iter().for_each(|sample| add(instance, &sample.state, &Arbitrary::known(sample.arbitrary.clone())));
        }
        if let Some(Samples { instance, .. }) = self.instances.last() {
            self.solved.iter().for_each(|state| add(instance, state, &Arbitrary::plain()));
        }
        column
    }

    /// The truth of `formula` in each row.
    pub fn truth(&self, formula: &Term) -> Bits {
        let word = |rows: &[Rational]| rows.iter().rfold(0, |word, truth| word << 1 | u64::from(!truth.is_zero()));
        self.column(formula).chunks(u64::BITS as usize).map(word).collect()
    }

    pub fn holds(&self, formula: &Term) -> bool {
        !self.column(formula).iter().any(Rational::is_zero)
    }
}
