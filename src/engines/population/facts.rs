//! Rounds of sampling, guessing and Houdini.

use itertools::Itertools;
use tracing::{debug, info};

use super::table::Table;
use super::{counts, neighbours};
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::engines::aside::inductive_among;
use crate::front::syntax::unparse;
use crate::kernel::{Houdini, Obligation, Obligations};
use crate::logic::Term;
use crate::model::Model;

/// Random moves on each instance before the first guesses. Each later round has twice as many.
const FIRST_MOVES: usize = 400;
const ROUNDS: u32 = 4;
/// Most guesses that are not inductive fail with this many processes.
const REFUTING_SIZE: usize = 3;
/// With more than this, a solver takes longer over the sums than over the regions.
const LARGEST_REFUTING: usize = 6;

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
}

impl<'t> Facts<'t> {
    pub fn new(task: Task<'t>) -> Self {
        Self { task, table: None, inductive: Vec::new(), doubtful: Vec::new(), pending: None, rounds: 0 }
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
            let houdini = houdini_on_an_instance(task, &guesses)?;
            let unrefuted = picked(&guesses, houdini.alive());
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
            return Ok(None);
        }
        let mut guesses = self.inductive.clone();
        if counts::are_written(task) || counts::has_counter(task.model()) {
            guesses.extend(counts::guesses(task, table)?);
        }
        if neighbours::are_read(task) {
            guesses.extend(neighbours::guesses(task.model(), table));
        }
        Ok(Some(guesses.into_iter().unique().collect()))
    }
}

/// The formulas at these positions. Those past the end are proved already.
pub fn picked(formulas: &[Term], positions: Vec<usize>) -> Vec<Term> {
    positions.into_iter().filter_map(|position| formulas.get(position).cloned()).collect()
}

/// Houdini on a small instance, where a counterexample is far cheaper to find than in the all-N query. If the model has
/// none, all are kept.
pub fn houdini_on_an_instance(task: Task, guesses: &[Term]) -> Result<Houdini, GaveUp> {
    let formulas = [guesses, &task.invariant.formulas()].concat();
    let goals = (0..guesses.len()).collect_vec();
    let mut houdini = Houdini::new(formulas.len());
    let sizes = task.system.instances().take(REFUTING_SIZE).collect_vec();
    let size = sizes.iter().find(|&&n| n >= REFUTING_SIZE).or(sizes.last());
    let Some(&n) = size.filter(|&&n| n <= LARGEST_REFUTING) else {
        goals.iter().for_each(|&goal| houdini.keep(goal, goals.clone()));
        return Ok(houdini);
    };
    let mut obligations = Obligations::of_instance(task.semantics(), &formulas, &goals, n, task.budget)?;
    (guesses.len()..formulas.len()).for_each(|proved| houdini.keep(proved, Vec::new()));
    for &goal in &goals {
        if obligations.prove(Obligation::Initiation, goal)?.is_none() {
            houdini.drop(goal);
        }
    }
    loop {
        let Some(goal) = houdini.pending().next_back() else { break };
        match obligations.prove(Obligation::Consecution(&houdini.alive()), goal)? {
            Some(needs) => houdini.keep(goal, needs),
            None => houdini.drop(goal),
        }
    }
    Ok(houdini)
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
