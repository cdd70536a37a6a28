//! Synchronisations. A channel of `.rha` has one subscript at most, so other dimensions become separate channels.

use itertools::Itertools;

use super::arrays::{Dimension, Role};
use super::ast::{Edge, Node};
use super::translator::{Entity, Translator};
use crate::import::{Imported, tree};
use crate::syntax::ast::{Automaton, Channel, Sync};
use crate::syntax::expr::{Expr, Name};

impl<'a> Translator<'a> {
    /// The channels that `node` may be, each with the condition that it is.
    pub fn syncs(&mut self, node: &'a Node, sends: bool) -> Imported<Vec<(Expr, Sync)>> {
        let place = match self.entity(node)? {
            _ if !self.writes.is_empty() => return Err(node.span.error("a variable cannot change here")),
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
        let sync = |(test, cell): (Expr, Expr)| {
            let channel = Name::new(tree::referent(&cell).unwrap_or_default(), &node.span);
            // A process's own channel has that process as its subscript, which no other agrees with.
            (test, Sync { channel, sends, subscript: cell.operands.iter().chain(&subscripts).next().cloned() })
        };
        Ok(self.fixed_cells(&place, &node.span)?.into_iter().map(|(test, cell)| sync((test, cell.expr))).collect())
    }

    /// Whether the edge's channel is urgent, and whether it receives a broadcast. Neither kind of step has choices.
    pub fn limits_on_choice(&self, edge: &Edge) -> (bool, bool) {
        let limits = edge.sync.as_ref().and_then(|(node, sends)| {
            let Entity::Place(place) = self.lookup(node.root()?).ok()? else { return None };
            let channel = self.channel_named(tree::referent(&place.array.cells[0].expr)?)?;
            Some((channel.urgent, channel.broadcast && !sends))
        });
        limits.unwrap_or_default()
    }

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
            if let Some(cell) = read.flat_map(tree::parts).find(is_foreign) {
                let text = "reading a cell that another receiver of the same broadcast may write is not supported";
                return Err(cell.span.error(text));
            }
        }
        Ok(())
    }
}
