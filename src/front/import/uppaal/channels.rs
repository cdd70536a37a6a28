//! Synchronisations. A channel of `.rha` has one subscript at most, so other dimensions become separate channels.

use itertools::Itertools;

use super::arrays::{Candidate, Role};
use super::ast::{Declaration, Edge, Synchronisation, Template};
use super::dimensions::Dimension;
use super::translator::{Entity, Translator};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Automaton, Channel, Sync};
use crate::front::syntax::expr::{Expr, Name};

/// One of the channels that an edge may use, since it subscripts an array of them.
pub struct Alternative {
    /// When it is this one.
    pub test: Expr,
    pub sync: Sync,
}

impl<'a> Translator<'a> {
    /// The channels that an edge may use.
    pub fn syncs(
        &mut self,
        Synchronisation { channel: node, sends }: &'a Synchronisation,
    ) -> Imported<Vec<Alternative>> {
        let place = match self.entity(node)? {
            _ if !self.store.writes.is_empty() => return Err(node.span.error("a variable cannot change here")),
            Entity::Place(place)
                if place.array.role == Role::Channel && place.subscripts.len() == place.array.dimensions.len() =>
            {
                place
            }
            _ => return Err(node.span.error("expected a single channel")),
        };
        // Sender and receiver only have to agree on a subscript, so it need not be a process.
        let mut subscripts = Vec::new();
        for (dimension, subscript) in place.array.dimensions.iter().zip(&place.subscripts) {
            if let Dimension::Processes { offset, .. } = dimension {
                subscripts.push(subscript.clone().less(offset));
            }
        }
        if subscripts.len() > 1 {
            let text = "an array of channels with several dimensions for the processes is not supported";
            return Err(node.span.error(text));
        }
        let mut alternatives = Vec::new();
        for Candidate { test, position } in self.candidates(&place, &node.span) {
            let cell = &place.array.cells[position];
            let channel = Name::new(tree::referent(&cell.expr).unwrap_or_default(), &node.span);
            // A process's own channel has that process as its subscript, which no other agrees with.
            let subscript = cell.expr.operands.first().or(subscripts.first()).cloned();
            alternatives.push(Alternative { test, sync: Sync { channel, sends: *sends, subscript } });
        }
        Ok(alternatives)
    }

    /// Whether the edge is on an urgent channel.
    pub fn is_urgent(&self, edge: &Edge) -> bool {
        self.channel_of(edge).is_some_and(|channel| channel.urgent)
    }

    /// Whether the edge receives a broadcast.
    pub fn hears_broadcast(&self, edge: &Edge) -> bool {
        edge.receives() && self.channel_of(edge).is_some_and(|channel| channel.broadcast)
    }

    fn channel_of(&self, edge: &Edge) -> Option<&Channel> {
        self.channel_called(edge.sync.as_ref()?.channel.root()?)
    }

    /// Whether an edge with updates may receive a broadcast. Only the global names need to be declared.
    pub fn may_update_on_broadcast(&self, template: &Template) -> bool {
        let variables = template.declarations.iter().filter_map(|declared| match declared {
            Declaration::Variable(variable) => Some(variable),
            _ => None,
        });
        let own = template.parameters.iter().chain(variables).map(|variable| &variable.name.text).collect_vec();
        let may_broadcast = |name: &Name| {
            if own.contains(&&name.text) {
                self.document.channels.iter().any(|channel| channel.broadcast)
            } else {
                self.channel_called(name).is_some_and(|channel| channel.broadcast)
            }
        };
        let updating = template.edges.iter().filter(|edge| edge.receives() && !edge.updates.is_empty());
        updating.flat_map(|edge| &edge.sync).filter_map(|sync| sync.channel.root()).any(may_broadcast)
    }

    /// The channel that the file calls `name`, or the first of that array.
    fn channel_called(&self, name: &Name) -> Option<&Channel> {
        let Entity::Place(place) = self.lookup(name).ok()? else { return None };
        self.channel_named(tree::referent(&place.array.cells[0].expr)?)
    }

    /// The channel with this name of ours.
    pub fn channel_named(&self, name: &str) -> Option<&Channel> {
        self.document.channels.iter().find(|channel| channel.name.text == name)
    }

    /// UPPAAL updates the receivers of a broadcast in turn, and `.rha` at once, so none may see another's writes.
    pub fn check_broadcast_order(&self, automaton: &Automaton) -> Imported<()> {
        let Some(own) = automaton.process.as_ref().map(tree::named) else { return Ok(()) };
        let received = automaton.transitions.iter().filter_map(|transition| {
            let channel = &transition.sync.as_ref().filter(|sync| !sync.sends)?.channel.text;
            self.channel_named(channel)?.broadcast.then_some((channel, &transition.updates))
        });
        for (_, edges) in received.into_group_map().into_iter().sorted_by_key(|(channel, _)| *channel) {
            let updates = || edges.iter().copied().flatten();
            let written = updates().filter_map(|update| tree::referent(&update.target)).unique().collect_vec();
            let is_foreign = |cell: &&Expr| {
                tree::referent(cell).is_some_and(|name| written.contains(&name))
                    && cell.operands.first().is_some_and(|process| !tree::same(process, &own))
            };
            let read = updates().flat_map(|update| update.value.iter().chain(&update.target.operands));
            if let Some(cell) = self.lets.references(read).iter().find(is_foreign) {
                let text = "reading a cell that another receiver of the same broadcast may write is not supported";
                return Err(cell.span.error(text));
            }
        }
        Ok(())
    }
}
