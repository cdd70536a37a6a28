//! Committed locations and priorities as formulas: which steps they rule out.

use itertools::Itertools;

use super::parties::{Party, hears};
use super::steps::{EdgeOf, Step, Steps};
use crate::base::source::Span;
use crate::front::import::tree;
use crate::front::syntax::ast::{Sync, Urgency};
use crate::front::syntax::expr::{Expr, Kind, Name};

impl Steps<'_, '_> {
    /// The formula that says that no committed location rules out the step. Any receiver of a broadcast may leave one.
    pub fn respects_commitment(&mut self, step: &Step) -> Expr {
        let sender = &step.parties[0];
        let span = &sender.enabled.span;
        if step.parties.iter().any(|party| party.leaves_committed) {
            return Expr::truth(true, span);
        }
        let mut ways = vec![self.nobody_is_committed(span)];
        for automaton in 0..self.translator.document.automata.len() {
            let mut listeners = self.listeners(sender, automaton);
            listeners.retain(|listener| listener.leaves_committed);
            if let Some(first) = listeners.first() {
                ways.push(tree::exists(&first.binders, hears(sender, &listeners)));
            }
        }
        Expr::any(ways, span)
    }

    /// The formula that says that no step with a higher priority can be taken. Any receiver of a broadcast may raise its own.
    pub fn is_not_outranked(&mut self, step: &Step) -> Expr {
        let sender = &step.parties[0];
        let span = &sender.enabled.span;
        let highest = self.highest_priority;
        let is_unopposed = |priority: u32| {
            let level = Expr::number(i64::from(priority).into(), span);
            let outranked = Expr::new(Kind::Call(Name::new("outranked", span)), [level], span);
            if priority == highest { Expr::truth(true, span) } else { outranked.negation() }
        };
        let least = step.parties.iter().map(|party| party.priority).max().unwrap_or(0);
        let mut ways = vec![is_unopposed(least)];
        for automaton in (0..self.translator.document.automata.len()).filter(|_| least < highest) {
            for listener in self.listeners(sender, automaton).into_iter().filter(|listener| listener.priority > least) {
                let takes_part = tree::exists(&listener.binders, hears(sender, std::slice::from_ref(&listener)));
                ways.push(tree::all([takes_part, is_unopposed(listener.priority)], span));
            }
        }
        Expr::any(ways, span)
    }

    /// The formula that says that no committed location rules out an edge on one of `channels`, whatever its guard is.
    pub fn is_considered(&mut self, party: &Party, channels: &[Sync]) -> Expr {
        let span = &party.enabled.span;
        if party.leaves_committed {
            return Expr::truth(true, span);
        }
        let mut ways = vec![self.nobody_is_committed(span)];
        for sync in channels {
            let mut others = self.on_channel(&sync.channel, !sync.sends);
            if self.is_broadcast(sync) && !sync.sends {
                others.extend(self.on_channel(&sync.channel, false));
            }
            others.retain(|&edge| self.leaves_committed(edge));
            ways.extend(others.iter().map(|edge| self.is_occupied(edge.automaton, &edge.transition.sources[0])));
        }
        Expr::any(ways.into_iter().unique_by(Expr::to_string), span)
    }

    fn nobody_is_committed(&self, span: &Span) -> Expr {
        let mut vacant = Vec::new();
        for (automaton, one) in self.translator.document.automata.iter().enumerate() {
            let committed = one.locations.iter().filter(|location| location.urgency == Urgency::Committed);
            vacant.extend(committed.map(|location| tree::opposite(self.is_occupied(automaton, &location.name))));
        }
        tree::all(vacant, span)
    }

    /// The formula that says that the automaton, or some process of it, is at the location.
    fn is_occupied(&self, automaton: usize, location: &Name) -> Expr {
        let own = &self.translator.document.automata[automaton].process;
        tree::exists(own.as_slice(), self.translator.is_at(automaton, own.as_ref().map(tree::named), location))
    }

    pub fn leaves_committed(&self, edge: EdgeOf) -> bool {
        let source = &edge.transition.sources[0].text;
        let mut locations = self.translator.document.automata[edge.automaton].locations.iter();
        locations.any(|location| location.name.text == *source && location.urgency == Urgency::Committed)
    }
}
