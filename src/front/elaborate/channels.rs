//! Steps on channels, as plain transitions with several movers.
//!
//! Guards read the old state. A receiver's updates read the state that the sender's leave, which is
//! how a value travels with a message.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::transitions::{Part, Port};
use super::{Checked, Elaborator};
use crate::front::syntax::ast::Channel;
use crate::logic::Term;
use crate::model::{Binder, Fact, Transition, Update, apply_updates, value_after};

/// A mover of the receiver that is one of the sender's.
#[derive(Clone, Copy)]
struct Alias<'m> {
    of_receiver: &'m Binder,
    of_sender: &'m Binder,
}

impl<'a> Elaborator<'a> {
    /// The steps that `parts` make: each one that has no port, and each sender joined with its receivers.
    pub(super) fn synchronise(&mut self, parts: &[Part<'a>]) -> Checked<Vec<Part<'a>>> {
        let mut listeners: FxHashMap<&str, Vec<&Part>> = FxHashMap::default();
        for part in parts {
            if let Some(Port { channel, sends: false, .. }) = part.port {
                listeners.entry(&channel.name.text).or_default().push(part);
            }
        }
        let mut steps = Vec::new();
        for part in parts {
            match part.port {
                None => steps.push(part.clone()),
                Some(Port { sends: false, .. }) => {}
                Some(Port { channel, .. }) => {
                    let listening = listeners.get(channel.name.text.as_str()).into_iter().flatten().copied();
                    let receivers = listening.filter(|receiver| part.can_meet(receiver)).collect_vec();
                    steps.extend(self.send(part, channel, &receivers)?);
                }
            }
        }
        Ok(steps)
    }

    /// The steps in which `sender` sends on `channel`.
    fn send(&mut self, sender: &Part<'a>, channel: &Channel, receivers: &[&Part<'a>]) -> Checked<Vec<Part<'a>>> {
        if channel.broadcast {
            let step = self.broadcast(sender, receivers)?;
            // The sender of a broadcast never waits, so its guard alone says whether the step is enabled.
            if channel.urgent {
                self.stop_time_while_enabled(&sender.transition)?;
            }
            return Ok(vec![step]);
        }
        let mut steps = Vec::new();
        for receiver in receivers {
            steps.extend(self.handshakes(sender, receiver)?);
        }
        if channel.urgent {
            for step in &steps {
                self.stop_time_while_enabled(&step.transition)?;
            }
        }
        Ok(steps)
    }

    fn stop_time_while_enabled(&mut self, transition: &Transition) -> Checked<()> {
        if !transition.choices.is_empty() {
            return Err(transition.span.error("a transition on an urgent channel cannot choose a value"));
        }
        let movers = transition.movers.iter().map(|mover| mover.id).collect_vec();
        let distinct = Term::distinct(&movers.iter().map(|&mover| Term::bound(mover)).collect_vec());
        let formula = Term::exists(&movers, distinct.and(&transition.guard()));
        let stop = self.lasting(Fact { formula, span: transition.span.clone() })?;
        self.model.stops.push(stop);
        Ok(())
    }

    /// The movers of one step are distinct, so there is a step for each way in which the two sides can name the
    /// same processes, as in `with j { send go[j] }`. Only the sender and the receiver themselves always differ.
    fn handshakes(&mut self, sender: &Part<'a>, receiver: &Part<'a>) -> Checked<Vec<Part<'a>>> {
        let senders_movers = &sender.transition.movers;
        let receivers_movers = &receiver.transition.movers;
        self.scoped(|this| this.widen(senders_movers.len() + receivers_movers.len(), &receiver.transition.span))?;
        self.tell_choices_apart(&sender.transition, &receiver.transition);

        // Each of the receiver's movers is either a further process, or one of the sender's.
        let is_itself = |part: &Part, mover: &Binder| part.own == Some(Term::bound(mover.id));
        let ranges = &self.model.kinds.ranges;
        let options = receivers_movers.iter().map(|of_receiver| {
            let aliases = senders_movers.iter().map(move |of_sender| Alias { of_receiver, of_sender });
            let possible = aliases
                .filter(|it| ranges.get(&it.of_sender.id) == ranges.get(&it.of_receiver.id))
                .filter(|it| !(is_itself(sender, it.of_sender) && is_itself(receiver, it.of_receiver)));
            [None].into_iter().chain(possible.map(Some))
        });
        let mut steps = Vec::new();
        for picked in options.map(Vec::from_iter).multi_cartesian_product() {
            let aliases = picked.into_iter().flatten().collect_vec();
            if aliases.iter().map(|alias| alias.of_sender.id).all_unique() {
                steps.push(self.handshake(sender, &aliased(receiver, &aliases))?);
            }
        }
        // If none can be taken they stay, so that a warning says so.
        if steps.iter().any(may_be_taken) {
            steps.retain(may_be_taken);
        }
        Ok(steps)
    }

    /// A run lists the choices of a step by name, so the two parties may not share one.
    fn tell_choices_apart(&mut self, sender: &Transition, receiver: &Transition) {
        let variables = &mut self.model.variables;
        for &choice in &receiver.choices {
            if sender.choices.iter().any(|&other| variables[other].name == variables[choice].name) {
                variables[choice].name.insert_str(0, "receiver's ");
            }
        }
    }

    /// The formula that says that the two mean the same cell of their channel.
    pub(super) fn same_subscript(&mut self, sender: &Part, receiver: &Part) -> Checked<Term> {
        let span = &receiver.transition.span;
        match [sender, receiver].map(|part| part.port.as_ref().and_then(|port| port.subscript.as_ref())) {
            [Some(sent), Some(awaited)] => {
                self.require_one_kind(sent, awaited, span)?;
                self.encoded(sent.equals(awaited), span)
            }
            [None, None] => Ok(Term::truth(true)),
            _ => Err(span.error("this channel is used both with and without a subscript")),
        }
    }

    /// One sender with one receiver, whose movers all differ from its own.
    fn handshake(&mut self, sender: &Part<'a>, receiver: &Part<'a>) -> Checked<Part<'a>> {
        let mut joined = sender.clone();
        let step = &mut joined.transition;
        let received = &receiver.transition;
        step.name = format!("{} & {}", step.name, received.name);
        step.movers.extend(received.movers.iter().cloned());
        step.choices.extend(&received.choices);
        step.edges.extend(received.edges.iter().cloned());
        step.guards.extend(received.guards.iter().cloned());
        step.guards.push(Fact { formula: self.same_subscript(sender, receiver)?, span: received.span.clone() });
        step.updates.extend(received.updates.iter().map(|update| after(&sender.transition.updates, update)));
        joined.loops_in_committed = sender.loops_in_committed.or(&receiver.loops_in_committed);
        joined.ranks[0].priority = sender.ranks[0].priority.max(receiver.ranks[0].priority);
        self.spend_on(&joined.transition)?;
        Ok(joined)
    }
}

/// `receiver`, with the sender's movers in place of those that `aliases` lists.
fn aliased<'a>(receiver: &Part<'a>, aliases: &[Alias]) -> Part<'a> {
    let replaced = aliases.iter().map(|alias| alias.of_receiver.id).collect_vec();
    let processes = aliases.iter().map(|alias| Term::bound(alias.of_sender.id)).collect_vec();
    let rename = |term: &Term| term.bind(&replaced, &processes);

    let mut part = receiver.clone();
    let Transition { name, movers, guards, updates, .. } = &mut part.transition;
    name.extend(aliases.iter().map(|alias| format!(" as {} = {}", alias.of_sender.name, alias.of_receiver.name)));
    movers.retain(|mover| !replaced.contains(&mover.id));
    for guard in guards {
        guard.formula = rename(&guard.formula);
    }
    for update in updates {
        *update = update.map_terms(rename);
    }
    if let Some(port) = &mut part.port {
        port.subscript = port.subscript.as_ref().map(rename);
    }
    part.loops_in_committed = rename(&part.loops_in_committed);
    part
}

/// False if the guard is plainly false for distinct movers.
fn may_be_taken(part: &Part) -> bool {
    let movers = part.transition.movers.iter().map(|mover| mover.id).collect_vec();
    let distinct = (0..movers.len()).map(Term::slot).collect_vec();
    !part.transition.guard().bind(&movers, &distinct).is_false()
}

/// `update`, reading the state that the `earlier` ones leave.
pub(super) fn after(earlier: &[Update], update: &Update) -> Update {
    update.map_terms(|term| apply_updates(term, &mut |cell| value_after(earlier, cell), &Term::clone))
}
