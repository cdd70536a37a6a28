//! The priority of committed locations: while one is occupied, the next step must leave one.

use rustc_hash::FxHashMap;

use super::transitions::Part;
use crate::front::syntax::ast::{Automaton, Document, Urgency};
use crate::logic::Term;
use crate::model::{self, Model, OWN, VariableId};

/// Which locations of a model are committed.
pub(super) struct Commitment {
    /// For each variable that holds a location, the formula that says that it is a committed one.
    committed: FxHashMap<VariableId, Term>,
    /// No process and no automaton is in a committed location.
    none_committed: Term,
}

impl Commitment {
    pub fn of(document: &Document, model: &Model) -> Self {
        let mut committed = FxHashMap::default();
        let mut none_committed = Term::truth(true);
        for (written, automaton) in document.automata.iter().zip(&model.automata) {
            let formula = in_committed_location(written, automaton);
            none_committed = none_committed.and(&formula.not().closed());
            committed.insert(automaton.location, formula);
        }
        Self { committed, none_committed }
    }

    /// The guard that the priority adds to a whole step. It cannot be put together from the step's parties one by
    /// one, as whose location a receiver assigns may depend on what the sender writes.
    pub fn allows(&self, step: &Part) -> Term {
        let mut leaves = vec![step.loops_in_committed.clone()];
        for update in &step.transition.updates {
            let Some(committed) = self.committed.get(&update.variable) else { continue };
            let was_committed = committed.bind(&[OWN], &update.subscripts);
            let names_a_process = Term::all(update.subscripts.iter().map(Term::is_process));
            let moves_it = Term::all([names_a_process, update.condition.clone(), was_committed]);
            leaves.push(Term::exists(&update.binders, moves_it));
        }
        Term::any(leaves).or(&self.none_committed)
    }
}

/// The formula that says that the automaton, or its copy `OWN`, is in a committed location.
pub(super) fn in_committed_location(written: &Automaton, automaton: &model::Automaton) -> Term {
    let locations = written.locations.iter().zip(&automaton.locations);
    let committed = locations.filter(|(written, _)| written.urgency == Urgency::Committed);
    Term::any(committed.map(|(_, location)| location.occupied.clone()))
}
