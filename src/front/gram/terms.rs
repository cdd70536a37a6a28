//! `term` declarations.

use indexmap::IndexSet;
use itertools::Itertools;

use super::{Pair, Parsed, Reader, Rule};
use crate::base::limits::{MAX_GRAMMAR_ITEMS, MAX_TERM_STATES};
use crate::front::syntax::pest_support::Children;
use crate::model::family::Automaton;

/// Where a chain that ends in a label leads. No user's state can have this name.
const FINAL_STATE: &str = "(end)";

impl Reader<'_> {
    pub(super) fn term(&mut self, term: &Pair) -> Parsed<()> {
        let name = term.required(Rule::name);
        let mut names = std::mem::take(&mut self.term_names);
        self.declare(&mut names, &name, "term", MAX_GRAMMAR_ITEMS)?;
        self.term_names = names;
        let ports = self.ports(term)?;
        let mut automaton = Automaton {
            name: name.as_str().to_owned(),
            states: IndexSet::new(),
            start: 0,
            labels: ports.iter().map(|port| port.as_str().to_owned()).collect(),
            ports: ports.len(),
            edges: vec![Vec::new(); ports.len()],
        };
        for chain in term.all(Rule::chain) {
            self.chain(&chain, &mut automaton)?;
        }
        automaton.edges = automaton.edges.into_iter().map(|edges| edges.into_iter().unique().collect()).collect();
        automaton.start = self.start_state(term, &automaton)?;
        for (port, _) in ports.iter().zip(&automaton.edges).filter(|(_, edges)| edges.is_empty()) {
            self.warn(
                port,
                format!("no edge of `{}` is labelled `{}`, so that port never fires", automaton.name, port.as_str()),
            );
        }
        self.declared.terms.push(automaton);
        Ok(())
    }

    /// Adds the states and the edges of a chain such as `(a) -> [x] -> (b)`.
    fn chain(&self, chain: &Pair, automaton: &mut Automaton) -> Parsed<()> {
        let mut states = Vec::new();
        for state in chain.all(Rule::state) {
            let position = automaton.states.insert_full(state.required(Rule::name).as_str().to_owned()).0;
            self.within(&state, "state", position, MAX_TERM_STATES)?;
            states.push(position);
        }
        for (k, label) in chain.all(Rule::label).enumerate() {
            let label = automaton.labels.insert_full(label.required(Rule::name).as_str().to_owned()).0;
            let to = match states.get(k + 1) {
                Some(&next) => next,
                None => automaton.states.insert_full(FINAL_STATE.into()).0,
            };
            automaton.edges.resize(automaton.labels.len(), Vec::new());
            automaton.edges[label].push((states[k], to));
        }
        Ok(())
    }

    fn start_state(&self, term: &Pair, automaton: &Automaton) -> Parsed<usize> {
        match term.all(Rule::token).collect_vec().as_slice() {
            [token] => self.state(token, automaton),
            [] => Err(self
                .span(&term.required(Rule::name))
                .error(format!("`{}` has no `token`", automaton.name))
                .with_help("name its start state, as in `token (idle);`")),
            [_, second, ..] => Err(self
                .span(second)
                .error(format!("`{}` already has a `token`", automaton.name))
                .with_help("a process is in one state at a time")),
        }
    }

    /// The `(state)` that `owner` names.
    pub(super) fn state(&self, owner: &Pair, automaton: &Automaton) -> Parsed<usize> {
        let name = owner.required(Rule::state).required(Rule::name);
        self.resolve(&automaton.states, &name, &format!("state of `{}`", automaton.name))
    }
}
