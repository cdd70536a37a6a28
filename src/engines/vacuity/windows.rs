//! All-N queries that many small questions share. Making a solver costs more than such a question does.

use std::collections::hash_map::Entry;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::kernel::{Processes, Query, Window, ground_ids, skolemize};
use crate::logic::Term;

/// One query for each window that has been needed.
pub(super) struct Windows<'t> {
    task: Task<'t>,
    /// What every question takes for granted.
    facts: &'t [Term],
    queries: FxHashMap<Vec<Term>, Query<'t>>,
}

impl<'t> Windows<'t> {
    pub fn new(task: Task<'t>, facts: &'t [Term]) -> Self {
        Self { task, facts, queries: FxHashMap::default() }
    }

    /// Whether `formula`, whose witnesses are those below `witnesses`, may hold together with the closed formula `also`.
    pub fn allow(&mut self, formula: &Term, witnesses: usize, also: &Term) -> Result<bool, GaveUp> {
        let (formula, ids) = with_window(formula, witnesses);
        let query = match self.queries.entry(ids) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let query = query_over(self.task, new.key().clone(), self.facts)?;
                new.insert(query)
            }
        };
        let flags = [query.flag_for(&formula)?, query.flag_for(also)?];
        query.is_sat(&flags)
    }
}

/// A query of its own, which knows the closed `formula` and nothing else.
pub(super) fn query_about<'t>(task: Task<'t>, formula: &Term) -> Result<Query<'t>, GaveUp> {
    let (formula, ids) = with_window(formula, 0);
    query_over(task, ids, &[formula])
}

fn query_over<'t>(task: Task<'t>, ids: Vec<Term>, facts: &[Term]) -> Result<Query<'t>, GaveUp> {
    let mut query = Query::empty(task.semantics(), Processes::Window(Window::over(ids)), task.budget);
    facts.iter().try_for_each(|fact| query.assert(fact))?;
    Ok(query)
}

/// `formula` skolemised, and the ids that a query about it needs.
fn with_window(formula: &Term, witnesses: usize) -> (Term, Vec<Term>) {
    let (formula, witnesses) = skolemize(formula, witnesses);
    let mut ids = (0..witnesses.max(1)).map(Term::witness).collect_vec();
    ground_ids(&formula, true, &mut Default::default(), &mut ids);
    (formula, ids)
}
