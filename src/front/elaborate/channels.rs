//! Handshakes and broadcasts as plain transitions with several movers.
//!
//! Guards read the old state. A receiver's updates read the state that the sender's leave, which is
//! how a value travels with a message.

use itertools::Itertools;

use super::transitions::Part;
use super::{Checked, Elaborator};
use crate::logic::Term;
use crate::model::{Binder, Fact, Receiver, Role, Transition, Update, apply_updates, value_after};

impl<'a> Elaborator<'a> {
    pub(super) fn synchronise(&mut self, parts: &[Part<'a>]) -> Checked<Vec<Part<'a>>> {
        let ports = parts
            .iter()
            .filter_map(|part| Some((part.port.as_ref().filter(|port| !port.sends)?.channel.name.text.as_str(), part)));
        let listeners = ports.into_group_map();
        let mut steps = Vec::new();
        for part in parts {
            let Some(port) = &part.port else {
                steps.push(part.clone());
                continue;
            };
            if !port.sends {
                continue;
            }
            let receivers = listeners
                .get(port.channel.name.text.as_str())
                .into_iter()
                .flatten()
                .copied()
                .filter(|receiver| part.can_meet(receiver))
                .collect_vec();
            let joined = match port.channel.broadcast {
                true => vec![self.broadcast(part, &receivers)?],
                false => receivers.iter().map(|receiver| self.handshakes(part, receiver)).flatten_ok().try_collect()?,
            };
            if port.channel.urgent {
                let enabling = if port.channel.broadcast { std::slice::from_ref(part) } else { &joined };
                enabling.iter().try_for_each(|step| self.stop_time_while_enabled(&step.transition))?;
            }
            steps.extend(joined);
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
        let (own, others) = (&sender.transition.movers, &receiver.transition.movers);
        self.scoped(|this| this.widen(own.len() + others.len(), &receiver.transition.span))?;
        self.tell_choices_apart(&sender.transition, &receiver.transition);
        let is_itself = |part: &Part, mover: &Binder| part.own == Some(Term::bound(mover.id));
        let aliases = others.iter().map(|other| {
            let possible = own.iter().filter(move |mover| !(is_itself(sender, mover) && is_itself(receiver, other)));
            [None].into_iter().chain(possible.map(move |mover| Some((other, mover))))
        });
        let mut steps = Vec::new();
        for aliases in aliases.multi_cartesian_product() {
            let aliases = aliases.into_iter().flatten().collect_vec();
            if aliases.iter().map(|(_, mover)| mover.id).all_unique() {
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

    fn handshake(&mut self, sender: &Part<'a>, receiver: &Part<'a>) -> Checked<Part<'a>> {
        let mut joined = sender.clone();
        let (step, received) = (&mut joined.transition, &receiver.transition);
        step.name = format!("{} & {}", step.name, received.name);
        step.movers.extend(received.movers.iter().cloned());
        step.choices.extend(&received.choices);
        step.edges.extend(received.edges.iter().cloned());
        step.guards.extend(received.guards.iter().cloned());
        step.guards.push(Fact { formula: same_subscript(sender, receiver)?, span: received.span.clone() });
        step.updates.extend(received.updates.iter().map(|update| after(&sender.transition.updates, update)));
        joined.loops_in_committed = sender.loops_in_committed.or(&receiver.loops_in_committed);
        self.spend_on(&joined.transition)?;
        Ok(joined)
    }

    /// Counts a step that is made of several written ones against the limit on expansion.
    pub(super) fn spend_on(&mut self, step: &Transition) -> Checked<()> {
        let terms =
            step.guards.iter().map(|guard| &guard.formula).chain(step.updates.iter().map(|update| &update.value));
        self.spend(terms.map(Term::weight).sum(), &step.span)
    }

    fn broadcast(&mut self, sender: &Part<'a>, receivers: &[&Part<'a>]) -> Checked<Part<'a>> {
        let mut joined = sender.clone();
        for (_, alternatives) in &receivers.iter().chunk_by(|receiver| receiver.automaton) {
            self.add_listener(&mut joined, sender, &alternatives.copied().collect_vec())?;
            self.spend_on(&joined.transition)?;
        }
        Ok(joined)
    }

    /// Every copy of one automaton that can take one of `alternatives` does.
    fn add_listener(&mut self, joined: &mut Part<'a>, sender: &Part<'a>, alternatives: &[&Part<'a>]) -> Checked<()> {
        alternatives.iter().try_for_each(|receiver| check_listener(receiver))?;
        let binders = alternatives[0].own.iter().map(|_| self.fresh_binder()).collect_vec();
        let listener = binders.iter().map(|&binder| Term::bound(binder)).collect_vec();
        let as_listener = |receiver: &Part, term: &Term| {
            term.bind(&receiver.transition.movers.iter().map(|mover| mover.id).collect_vec(), &listener)
        };
        let not_the_sender =
            Term::all(listener.iter().zip(&sender.own).map(|(listener, sender)| listener.differs(sender)));
        let enabled = |receiver: &&Part| {
            Ok(not_the_sender
                .and(&as_listener(receiver, &receiver.transition.guard().and(&same_subscript(sender, receiver)?))))
        };
        let enabled: Vec<Term> = alternatives.iter().map(enabled).collect::<Checked<_>>()?;
        let taken = self.pick_one(&mut joined.transition, alternatives, &enabled, &listener);
        let earlier = joined.transition.updates.clone();
        for (receiver, taken) in alternatives.iter().zip(&taken) {
            for update in &receiver.transition.updates {
                let mut update = after(&earlier, &update.map_terms(|term| as_listener(receiver, term)));
                update.binders.extend(&binders);
                update.condition = taken.and(&update.condition);
                joined.transition.updates.push(update);
            }
            let loops = Term::exists(&binders, taken.and(&as_listener(receiver, &receiver.loops_in_committed)));
            joined.loops_in_committed = joined.loops_in_committed.or(&loops);
            joined.transition.receivers.push(Receiver {
                title: receiver.transition.name.clone(),
                span: receiver.transition.span.clone(),
                taken: Term::exists(&binders, taken.clone()),
            });
            joined.transition.edges.extend(receiver.transition.edges.iter().cloned());
        }
        Ok(())
    }

    /// When each alternative is taken. A choice is needed only if two of them leave one location.
    fn pick_one(
        &mut self,
        step: &mut Transition,
        alternatives: &[&Part],
        enabled: &[Term],
        listener: &[Term],
    ) -> Vec<Term> {
        let edges = || alternatives.iter().map(|receiver| &receiver.transition.edges[0]);
        if edges().flat_map(|edge| &edge.sources).all_unique() {
            return enabled.to_vec();
        }
        let name = format!("edge of {}", self.model.automata[alternatives[0].transition.edges[0].automaton].name);
        let sort = self.new_enum(
            "edge",
            "an edge".to_owned(),
            (1..).zip(edges()).map(|(k, edge)| format!("{k}: {}", edge.title)).collect(),
        );
        let choice = self.new_variable(name, &step.span, sort, listener.len(), Role::Input);
        let pick = self.model.variables[choice].read(listener.iter().cloned());
        let taken = enabled
            .iter()
            .enumerate()
            .map(|(k, enabled)| enabled.and(&pick.equals(&Term::member(sort, k))))
            .collect_vec();
        let formula = Term::any(enabled.iter().cloned()).implies(&Term::any(taken.iter().cloned()));
        step.choices.push(choice);
        step.guards.push(Fact { formula: Term::forall(&pick.free_binders(), formula), span: step.span.clone() });
        taken
    }
}

/// `receiver`, where the first of each pair of movers is the second, who is one of the sender's.
fn aliased<'a>(receiver: &Part<'a>, aliases: &[(&Binder, &Binder)]) -> Part<'a> {
    let (binders, processes): (Vec<_>, Vec<_>) = aliases.iter().map(|(a, b)| (a.id, Term::bound(b.id))).unzip();
    let rename = |term: &Term| term.bind(&binders, &processes);
    let mut part = receiver.clone();
    let Transition { name, movers, guards, updates, .. } = &mut part.transition;
    name.extend(aliases.iter().map(|(a, b)| format!(" as {} = {}", b.name, a.name)));
    movers.retain(|mover| !binders.contains(&mover.id));
    updates.iter_mut().for_each(|update| *update = update.map_terms(rename));
    let subscript = part.port.iter_mut().flat_map(|port| &mut port.subscript);
    let formulas = guards.iter_mut().map(|guard| &mut guard.formula).chain([&mut part.loops_in_committed]);
    formulas.chain(subscript).for_each(|term| *term = rename(term));
    part
}

fn may_be_taken(part: &Part) -> bool {
    let (movers, distinct): (Vec<_>, Vec<_>) =
        part.transition.movers.iter().enumerate().map(|(k, mover)| (mover.id, Term::slot(k))).unzip();
    !part.transition.guard().bind(&movers, &distinct).is_false()
}

fn check_listener(receiver: &Part) -> Checked<()> {
    let Transition { movers, choices, updates, span, .. } = &receiver.transition;
    if receiver.automaton.is_none() || movers.len() > receiver.own.iter().len() || !choices.is_empty() {
        return Err(
            span.error("a broadcast is received by an automaton alone, with no other movers and no choice of values")
        );
    }
    match &receiver.own {
        Some(own) if updates.iter().any(|update| update.subscripts.first() != Some(own)) => Err(span
            .error("a process that receives a broadcast may update only its own variables, as many receive at once")),
        _ => Ok(()),
    }
}

fn same_subscript(sender: &Part, receiver: &Part) -> Checked<Term> {
    match [sender, receiver].map(|part| part.port.as_ref().and_then(|port| port.subscript.as_ref())) {
        [Some(sent), Some(awaited)] => Ok(sent.equals(awaited)),
        [None, None] => Ok(Term::truth(true)),
        _ => Err(receiver.transition.span.error("this channel is used both with and without a subscript")),
    }
}

fn after(earlier: &[Update], update: &Update) -> Update {
    update.map_terms(|term| apply_updates(term, &mut |cell| value_after(earlier, cell), &Term::clone))
}
