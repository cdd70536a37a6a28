//! A broadcast as one transition: the sender's, with each receiver's updates on the condition that it takes part.

use itertools::Itertools;

use super::channels::after;
use super::priorities::Rank;
use super::transitions::Part;
use super::{Checked, Elaborator};
use crate::logic::Term;
use crate::model::{Fact, Receiver, Role, Transition};

impl<'a> Elaborator<'a> {
    /// `receivers` are in the order of their automata, which is the order in which they update.
    pub(super) fn broadcast(&mut self, sender: &Part<'a>, receivers: &[&Part<'a>]) -> Checked<Part<'a>> {
        let mut joined = sender.clone();
        for alternatives in receivers.chunk_by(|one, next| one.automaton == next.automaton) {
            self.add_listener(&mut joined, sender, alternatives)?;
            // Where automata count as they receive, each value shares the one before it, as an unrolled loop does.
            self.shares_terms |=
                joined.transition.updates.iter().any(|it| it.value.is_heavy() && !it.value.has_bound());
            self.spend_on(&joined.transition)?;
        }
        Ok(joined)
    }

    /// Every copy of one automaton that can take one of `alternatives` does.
    fn add_listener(&mut self, joined: &mut Part<'a>, sender: &Part<'a>, alternatives: &[&Part<'a>]) -> Checked<()> {
        alternatives.iter().try_for_each(|receiver| check_listener(receiver))?;
        // One binder stands for each of the processes. An automaton that exists once needs none.
        let binders = alternatives[0].own.iter().map(|_| self.fresh_binder()).collect_vec();
        let listener = binders.iter().map(|&binder| Term::bound(binder)).collect_vec();
        let as_listener = |receiver: &Part, term: &Term| {
            term.bind(&receiver.transition.movers.iter().map(|mover| mover.id).collect_vec(), &listener)
        };
        let not_the_sender =
            Term::all(listener.iter().zip(&sender.own).map(|(listener, sender)| listener.differs(sender)));

        let mut enabled = Vec::new();
        for receiver in alternatives {
            let can_receive = receiver.transition.guard().and(&self.same_subscript(sender, receiver)?);
            enabled.push(not_the_sender.and(&as_listener(receiver, &can_receive)));
        }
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
            let priority = receiver.ranks[0].priority;
            if priority > sender.ranks[0].priority {
                joined.ranks.push(Rank { priority, takes_part: Term::exists(&binders, taken.clone()) });
            }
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
        let edges = alternatives.iter().map(|receiver| &receiver.transition.edges[0]).collect_vec();
        if edges.iter().flat_map(|edge| &edge.sources).all_unique() {
            return enabled.to_vec();
        }
        let name = format!("edge of {}", self.model.automata[edges[0].automaton].name);
        let members = (1..).zip(&edges).map(|(k, edge)| format!("{k}: {}", edge.title)).collect();
        let sort = self.new_enum("edge", "an edge".to_owned(), members);
        let choice = self.new_variable(name, &step.span, sort, listener.len(), Role::Input);
        let pick = self.model.variables[choice].read(listener.iter().cloned());
        let is_picked = |k: usize| pick.equals(&Term::member(sort, k));
        let taken = enabled.iter().enumerate().map(|(k, enabled)| enabled.and(&is_picked(k))).collect_vec();

        // A listener that can receive must pick an alternative by which it does.
        let formula = Term::any(enabled.iter().cloned()).implies(&Term::any(taken.iter().cloned()));
        step.choices.push(choice);
        step.guards.push(Fact { formula: Term::forall(&pick.free_binders(), formula), span: step.span.clone() });
        taken
    }
}

/// Refuses a receiver whose effect would depend on the order of the processes, or on more than its own guard.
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
