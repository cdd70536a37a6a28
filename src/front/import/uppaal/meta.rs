//! `meta` variables, which UPPAAL keeps outside the state. A value is good only in the step that wrote it.
//!
//! If no other value is ever read, they mean the same as ordinary variables. Writes on an edge are substituted into its
//! later reads, so any mention that remains is of a value from before the edge.

use itertools::Itertools;

use super::translator::Translator;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Transition;
use crate::front::syntax::expr::Expr;

impl Translator<'_> {
    /// Refuses a model that reads a `meta` variable in a later step than the one that wrote it.
    pub fn check_meta_variables(&mut self) -> Imported<()> {
        let automata = &self.document.automata;
        let edges = automata.iter().flat_map(|automaton| &automaton.transitions).collect_vec();
        let targets = edges.iter().flat_map(|edge| &edge.updates).filter_map(|update| tree::referent(&update.target));
        let written = targets.unique().collect_vec();
        self.meta.retain(|name, _| written.contains(&name.as_str()));
        if self.meta.is_empty() {
            return Ok(());
        }
        for location in automata.iter().flat_map(|automaton| &automaton.locations) {
            location.invariants.iter().try_for_each(|invariant| self.check_meta_reads(invariant, |_| false))?;
        }
        for edge in &edges {
            let subscript = edge.sync.iter().flat_map(|sync| &sync.subscript);
            for read in edge.guards.iter().map(|guard| &guard.formula).chain(subscript) {
                self.check_meta_reads(read, |_| false)?;
            }
            for update in &edge.updates {
                // A write under a condition keeps the old value otherwise, which is no use of it.
                let is_good =
                    |name: &str| tree::referent(&update.target) == Some(name) || self.is_sent(name, edge, &edges);
                for read in update.value.iter().chain(&update.target.operands) {
                    self.check_meta_reads(read, is_good)?;
                }
            }
        }
        Ok(())
    }

    /// Refuses any mention of a `meta` variable that changes, unless `is_good` accepts its name.
    pub fn check_meta_reads(&self, expr: &Expr, is_good: impl Fn(&str) -> bool) -> Imported<()> {
        if self.meta.is_empty() {
            return Ok(());
        }
        for part in &self.lets.references([expr]) {
            if let Some((name, written)) = tree::referent(part).and_then(|name| self.meta.get_key_value(name))
                && !is_good(name)
            {
                let text = format!("the `meta` variable `{written}` is read in a step that may not have written it");
                return Err(part
                    .span
                    .error(text)
                    .with_help("UPPAAL does not keep its value; leave out `meta` to keep it"));
            }
        }
        Ok(())
    }

    /// Whether the edge receives, and each of its senders gives the variable a value that owes nothing to its old one.
    fn is_sent(&self, name: &str, edge: &Transition, all: &[&Transition]) -> bool {
        let Some(received) = edge.sync.as_ref().filter(|sync| !sync.sends) else { return false };
        let is_sender = |other: &Transition| {
            other.sync.as_ref().is_some_and(|sync| sync.sends && sync.channel.text == received.channel.text)
        };
        all.iter().filter(|other| is_sender(other)).all(|sender| {
            sender.updates.iter().any(|update| {
                let is_whole = update.target.as_name().is_some_and(|target| target.text == name);
                is_whole && update.value.as_ref().is_some_and(|value| !self.lets.names_in(value).contains(name))
            })
        })
    }
}
