//! What random runs have come across, and more runs for what they have not.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Plan;
use super::parts::{Kind, Part, parts};
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::sampling::Samples;
use crate::interpreter::Move;
use crate::kernel::semantics::StepKind;
use crate::logic::Term;
use crate::model::{Automaton, Model};

/// Random moves between two looks at what is still missing.
const BATCH: usize = 40;
/// So many transitions are more than a walk gets through.
const LONG_CHAIN: usize = 40;

#[derive(Clone)]
pub struct Seen {
    /// The parts that no run has brought into play.
    pub(super) missing: Vec<Part>,
    pub(super) time_has_passed: bool,
}

impl Seen {
    pub fn new(model: &Model) -> Self {
        Self { missing: parts(model), time_has_passed: false }
    }

    /// Takes in the samples from the one at `first` on.
    pub(in crate::engines) fn add(&mut self, samples: &Samples, first: usize) {
        let instance = &samples.instance;
        let fresh = first..samples.found.len();
        let occupied = |automaton: &Automaton| {
            let mut occupied = vec![false; automaton.locations.len()];
            for sample in &samples.found[fresh.clone()] {
                for location in sample.state[instance.positions(automaton.location)].iter().filter_map(|at| at.to_i64())
                {
                    occupied[location as usize] = true;
                }
            }
            occupied
        };
        let occupied = instance.model.automata.iter().map(occupied).collect_vec();
        let is_never_true = |formula: &Term| !fresh.clone().any(|sample| samples.satisfies(sample, formula));
        let is_missing = |part: &Part| match &part.kind {
            Kind::Location { automaton, location } => !occupied[*automaton][*location],
            Kind::Transition { taken_in, enabled, .. } => {
                taken_in.iter().all(|&transition| samples.taken[transition] == 0)
                    || enabled.as_ref().is_some_and(is_never_true)
            }
            Kind::Condition(formula) => is_never_true(formula),
        };
        let seen: FxHashSet<_> = self.missing.iter().filter(|part| !is_missing(part)).map(Part::identity).collect();
        if !seen.is_empty() {
            self.missing.retain(|part| !seen.contains(&part.identity()));
        }
        self.time_has_passed |= samples.has_waited;
    }

    fn untaken(&self) -> Vec<usize> {
        let taken_in = self.missing.iter().flat_map(|part| match &part.kind {
            Kind::Transition { taken_in, .. } => taken_in.as_slice(),
            _ => &[],
        });
        taken_in.copied().unique().collect()
    }
}

/// Random runs on the smallest instances.
pub(super) struct Walks<'t> {
    task: Task<'t>,
    plan: &'static Plan,
    pub seen: Seen,
    /// `None` for a size with no initial state.
    by_size: BTreeMap<usize, Option<Samples<'t>>>,
}

impl<'t> Walks<'t> {
    pub fn new(task: Task<'t>, plan: &'static Plan, seen: Seen) -> Self {
        Self { task, plan, seen, by_size: BTreeMap::new() }
    }

    /// Two processes show nearly everything, so they go first, and one goes last.
    pub fn sizes(task: Task, plan: &Plan) -> Vec<usize> {
        task.system.instances().take(plan.sizes).sorted_by_key(|&n| (n == 1, n)).collect()
    }

    pub fn samples(&mut self, n: usize) -> Result<Option<&mut Samples<'t>>, GaveUp> {
        let samples = match self.by_size.entry(n) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Samples::new(self.task.system, n, self.task.budget)?),
        };
        Ok(samples.as_mut())
    }

    /// Walks until every part has been seen, or nothing new has turned up for a while.
    pub fn cover(&mut self) -> Result<(), GaveUp> {
        for n in Self::sizes(self.task, self.plan) {
            if !self.seen.missing.is_empty() && self.samples(n)?.is_some() {
                self.walk(n)?;
            }
        }
        Ok(())
    }

    fn walk(&mut self, n: usize) -> Result<(), GaveUp> {
        let Some(Some(samples)) = self.by_size.get_mut(&n) else { return Ok(()) };
        let mut first_new = 0;
        let mut fruitless = 0;
        while !self.seen.missing.is_empty() && fruitless < self.plan.patience {
            let missing = self.seen.missing.len();
            samples.grow(BATCH, self.task.budget)?;
            let mut untaken = self.seen.untaken();
            untaken.truncate(self.plan.examined);
            aim_at(self.task, &untaken, samples, first_new)?;
            self.seen.add(samples, first_new);
            first_new = samples.found.len();
            fruitless = if self.seen.missing.len() < missing { 0 } else { fruitless + BATCH };
        }
        Ok(())
    }
}

/// A walk misses some among many enabled transitions, and the end of a long chain. So the `untaken` ones are tried
/// from a few of the samples from `first` on, and again from wherever that leads.
fn aim_at(task: Task, untaken: &[usize], samples: &mut Samples, first: usize) -> Result<(), GaveUp> {
    let mut pending = (first..samples.found.len()).step_by(4).collect_vec();
    // A few samples are unlikely to include the one from which a long chain goes on.
    if untaken.len() > LONG_CHAIN {
        let is_news = |sample: &usize| match samples.origin(*sample) {
            Some((_, Move::Fire { transition, .. })) => samples.taken[*transition] == 1,
            _ => false,
        };
        for sample in (first..samples.found.len()).filter(is_news).collect_vec() {
            pending.push(sample);
            pending
                .extend(task.semantics().delays.iter().take(1).flat_map(|delay| samples.branch(sample, &delay.kind)));
        }
    }
    while let Some(from) = pending.pop() {
        task.budget.check()?;
        let known = samples.found.len();
        for &transition in untaken {
            if samples.taken[transition] == 0 {
                samples.branch(from, &StepKind::Transition(transition));
            }
        }
        if let Some(delay) = task.semantics().delays.first().filter(|_| samples.found.len() > known) {
            samples.branch(samples.found.len() - 1, &delay.kind);
        }
        pending.extend(known..samples.found.len());
    }
    Ok(())
}
