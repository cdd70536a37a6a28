//! Splits a network without processes into the parts that time moves independently.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::kernel::semantics::{Semantics, Step, StepKind};
use crate::logic::Term;
use crate::model::{Role, VariableId};

/// Classes of variables that invariants or flows tie together. Most often each is an automaton with its own variables.
///
/// Invariant: a delay of the network is a delay of each component, all of one duration.
pub struct Components {
    pub count: usize,
    /// For each symbol. Constants, the duration and the inputs of transitions are in none.
    of_variables: Vec<Option<usize>>,
    /// The input that is the length of a delay. `None` if the model is not timed.
    pub duration: Option<Term>,
}

impl Components {
    pub fn of(semantics: &Semantics) -> Self {
        let mut ties = semantics.legal.clone();
        let mut duration = None;
        if let Some(Step { kind: StepKind::Delay { duration: length }, guard, updates, .. }) = semantics.delays.first()
        {
            duration = Some(length.clone());
            ties.extend(guard.conjuncts());
            ties.extend(updates.iter().map(|update| update.value.clone()));
        }
        let mut classes = UnionFind::new(semantics.symbols.len());
        for tie in ties {
            let reads = tie.collect(|part| part.as_symbol().is_some() && Some(part) != duration.as_ref());
            let variables = reads.iter().filter_map(|read| semantics.variable_of(read));
            for (a, b) in variables.filter(|variable| variable.role != Role::Constant).tuple_windows() {
                classes.union(a.id, b.id);
            }
        }
        let in_state = semantics.model.variables.iter().filter(|variable| variable.role == Role::State);
        let leaders = in_state.map(|variable| classes.find(variable.id)).unique().collect_vec();
        let component = |variable: VariableId| leaders.iter().position(|&leader| leader == classes.find(variable));
        Self { count: leaders.len(), of_variables: (0..semantics.symbols.len()).map(component).collect(), duration }
    }

    pub fn of_variable(&self, variable: VariableId) -> Option<usize> {
        self.of_variables[variable]
    }

    /// The component of the variable that `term` is a read of.
    pub fn of_read(&self, term: &Term) -> Option<usize> {
        self.of_variable(term.as_symbol()?.id as VariableId)
    }

    /// The component that a legal fact or a conjunct of a delay's guard is about, unless it is about none.
    pub fn owner(&self, fact: &Term) -> Option<usize> {
        self.of_read(fact.find(&mut |part| self.of_read(part).is_some())?)
    }

    /// Those that `term` reads, with repeats.
    pub fn read_by(&self, term: &Term) -> Vec<usize> {
        term.collect(|part| part.as_symbol().is_some()).iter().filter_map(|read| self.of_read(read)).collect()
    }

    /// Those that a transition reads or writes, in ascending order.
    pub fn footprint(&self, step: &Step) -> Vec<usize> {
        let mut touched = self.read_by(&step.guard);
        for update in &step.updates {
            touched.extend(self.of_variable(update.variable));
            touched.extend(self.read_by(&update.condition));
            touched.extend(self.read_by(&update.value));
        }
        touched.into_iter().sorted().dedup().collect()
    }
}
