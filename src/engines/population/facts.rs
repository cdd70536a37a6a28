//! Rounds of sampling, guessing and Houdini.

use itertools::Itertools;
use tracing::{debug, info};

use super::table::Table;
use super::{counts, neighbours, trial};
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::aside::inductive_among;
use crate::engines::inference::discrete_guesses;
use crate::front::syntax::unparse;
use crate::logic::Term;
use crate::model::Model;

/// Random moves on each instance before the first guesses. Each later round has twice as many.
const FIRST_MOVES: usize = 400;
const ROUNDS: u32 = 4;
const MAX_DISCRETE: usize = 60;

pub struct Facts<'t> {
    task: Task<'t>,
    table: Option<Table<'t>>,
    /// The guesses so far that are inductive together.
    pub inductive: Vec<Term>,
    /// The others. Runs that break them make the next round's guesses better.
    doubtful: Vec<Term>,
    /// The guesses of the present round, and those that a small instance leaves. A turn may be cut off before the kernel
    /// has seen them.
    pending: Option<(Vec<Term>, Vec<Term>)>,
    rounds: u32,
    /// The round from which on the guesses include the denials of short cubes.
    discrete_since: Option<u32>,
}

impl<'t> Facts<'t> {
    pub fn new(task: Task<'t>) -> Self {
        Self {
            task,
            table: None,
            inductive: Vec::new(),
            doubtful: Vec::new(),
            pending: None,
            rounds: 0,
            discrete_since: None,
        }
    }

    /// Whether `goal` holds in all samples. Makes the first round if that is still to do.
    pub fn hold_with(&mut self, goal: &Term) -> Result<bool, GaveUp> {
        if self.rounds == 0 {
            self.guess()?;
        }
        Ok(self.table.as_ref().is_some_and(|table| table.holds(goal)))
    }

    pub fn may_grow(&self) -> bool {
        !self.doubtful.is_empty() && self.rounds < ROUNDS
    }

    /// One more round.
    pub fn guess(&mut self) -> Result<(), GaveUp> {
        let task = self.task;
        if self.pending.is_none() {
            let Some(guesses) = self.new_guesses()? else {
                self.doubtful.clear();
                return Ok(());
            };
            guesses.iter().for_each(|guess| debug!("guess: {}", unparse(task.model(), guess)));
            let unrefuted = trial::unrefuted(task, &guesses)?;
            self.pending = Some((guesses, unrefuted));
        }
        let (guesses, unrefuted) = self.pending.as_ref().expect("set just above");
        let inductive = inductive_among(task, unrefuted)?;
        info!("{} of {} guesses about counts and neighbours are inductive", inductive.len(), guesses.len());
        self.doubtful = guesses.iter().filter(|guess| !inductive.contains(guess)).cloned().collect();
        self.inductive = inductive.into_iter().chain(unwritten_facts(task.model())).unique().collect();
        self.pending = None;
        self.rounds += 1;
        Ok(())
    }

    /// `None` if further samples break none of the doubtful guesses, which would then only be made again.
    fn new_guesses(&mut self) -> Result<Option<Vec<Term>>, GaveUp> {
        let task = self.task;
        let table = match &mut self.table {
            Some(table) => table,
            empty => empty.insert(Table::new(task)?),
        };
        table.grow_to(FIRST_MOVES << self.rounds, task.budget)?;
        table.add_runs_against(task, &self.doubtful)?;
        if self.rounds > 0 && self.doubtful.iter().all(|guess| table.holds(guess)) {
            // Then they are likely true. That a counter counts a set often rests on what no count says, such as that a
            // process is not yet in the set when it adds to the counter.
            let lacks_support = self.doubtful.iter().any(|guess| counts::explains_a_counter(task.model(), guess));
            if !lacks_support || *self.discrete_since.get_or_insert(self.rounds) < self.rounds {
                return Ok(None);
            }
        }
        let mut guesses = self.inductive.clone();
        if self.discrete_since.is_some() {
            guesses.extend(discrete_guesses(task)?.into_iter().take(MAX_DISCRETE));
        }
        if counts::are_written(task) || counts::has_counter(task.model()) {
            guesses.extend(counts::guesses(task, table)?);
        }
        if neighbours::are_read(task) {
            guesses.extend(neighbours::guesses(task.model(), table));
        }
        Ok(Some(guesses.into_iter().unique().collect()))
    }
}

/// The initial conditions on variables that no step writes.
pub fn unwritten_facts(model: &Model) -> Vec<Term> {
    let updates = model.transitions.iter().flat_map(|transition| &transition.updates);
    let written = updates.map(|update| update.variable).unique().collect_vec();
    let may_change = |part: &Term| {
        let Some(variable) = part.as_symbol().and_then(|symbol| model.variable(symbol)) else { return false };
        variable.continuous || written.contains(&variable.id) || !part.args().iter().all(Term::names_a_process)
    };
    let conjuncts = model.initial.iter().flat_map(|fact| fact.formula.conjuncts());
    conjuncts.filter(|conjunct| conjunct.has_read() && !conjunct.contains(may_change)).collect()
}
