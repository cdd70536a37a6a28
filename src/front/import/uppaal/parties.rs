//! An edge as one party to a step, renamed so that it can stand in a formula beside other edges.

use std::rc::Rc;

use itertools::Itertools;

use super::steps::{EdgeOf, Steps};
use super::store::{Write, Writes, content};
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::Sync;
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};

/// One edge of a step, with names of its own for its processes and choices.
#[derive(Clone)]
pub struct Party {
    pub automaton: usize,
    /// The process that takes it, unless the automaton exists once.
    pub own: Option<Name>,
    /// The processes that it speaks of, `own` among them.
    pub binders: Vec<Name>,
    /// It is at its source, and its guards hold.
    pub enabled: Expr,
    pub leaves_committed: bool,
    pub priority: u32,
    /// It stands for an automaton that may or may not receive a broadcast, and is only its writes.
    pub is_optional: bool,
    pub sync: Option<Sync>,
    pub writes: Writes,
    source: String,
    /// The edge's names, and what the party has in their place.
    written_names: Vec<Name>,
    new_names: Vec<Expr>,
}

impl Party {
    /// An expression of the edge, in the party's names.
    pub fn renamed(&self, expr: &Expr) -> Expr {
        tree::substitute(expr, &self.written_names, &self.new_names)
    }
}

impl Steps<'_, '_> {
    /// A name that nothing else in the model has.
    pub fn fresh(&mut self, wanted: &Name) -> Name {
        let name = tree::fresh(wanted, |text| self.taken.contains(text));
        self.taken.insert(name.text.clone());
        name
    }

    /// The edge as a party. A sender and a receiver share no name.
    pub fn party(&mut self, EdgeOf { automaton, transition }: EdgeOf) -> Party {
        let receives = transition.sync.as_ref().is_some_and(|sync| !sync.sends);
        let owner = &self.translator.document.automata[automaton];
        let movers = owner.process.iter().chain(&transition.movers).collect_vec();
        let mut written_names = movers.iter().copied().cloned().collect_vec();
        let mut binders = movers.iter().map(|mover| self.new_name(mover, receives, true)).collect_vec();
        let mut new_names = binders.iter().map(tree::named).collect_vec();
        let distinct = tree::distinct(&binders).collect_vec();
        for choice in &transition.choices {
            let is_process = choice.type_name.text == "index";
            let name = self.new_name(&choice.name, receives, is_process);
            written_names.push(choice.name.clone());
            new_names.push(tree::named(&name));
            if is_process {
                binders.push(name);
            } else if self.witnesses.iter().all(|witness| witness.text != name.text) {
                self.witnesses.push(name);
            }
        }

        let rename = |expr: &Expr| tree::substitute(expr, &written_names, &new_names);
        let own = owner.process.as_ref().map(|_| binders[0].clone());
        let source = &transition.sources[0];
        let at_source = self.translator.is_at(automaton, own.as_ref().map(tree::named), source);
        let guards = transition.guards.iter().map(|guard| rename(&guard.formula));
        let writes = transition.updates.iter().filter_map(|update| Some((&update.target, update.value.as_ref()?)));
        Party {
            automaton,
            own,
            binders,
            enabled: tree::all([at_source].into_iter().chain(distinct).chain(guards), &transition.span),
            leaves_committed: self.leaves_committed(EdgeOf { automaton, transition }),
            sync: transition.sync.clone().map(|sync| Sync { subscript: sync.subscript.as_ref().map(rename), ..sync }),
            writes: writes.map(|(cell, value)| Rc::new(Write { cell: rename(cell), value: rename(value) })).collect(),
            priority: transition.priority,
            is_optional: false,
            source: source.text.clone(),
            written_names,
            new_names,
        }
    }

    /// All `listeners` of an automaton that exists once as one party, each of whose writes depends on which receives.
    ///
    /// That spares a case for each set of receivers. It is `None` if two could receive at once, or one has a binder.
    pub fn optional_party(&mut self, sender: &Party, listeners: &[Party]) -> Imported<Option<Party>> {
        let span = &sender.enabled.span;
        let mut writes = Writes::new();
        if !listeners.iter().map(|listener| &listener.source).all_unique() {
            return Ok(None);
        }
        for listener in listeners {
            // No other definition has this form, so the name is used for the guard alone.
            let both = [Expr::truth(true, span), hears(sender, std::slice::from_ref(listener))];
            let receives = self.shared(Expr::new(Kind::Infix(Operator::And), both, span));
            let is_plain = listener.own.is_none() && listener.writes.iter().all(|write| write.cell.operands.is_empty());
            let Some(name) = tree::referent(&receives).filter(|_| is_plain) else { return Ok(None) };
            self.guards.insert(name.to_owned());
            for write in &listener.writes {
                let otherwise = content(&writes, &write.cell, &self.growth)?;
                let value = self.shared(tree::conditional(receives.clone(), write.value.clone(), otherwise));
                writes.push(Rc::new(Write { cell: write.cell.clone(), value }));
            }
        }
        let enabled = Expr::truth(true, span);
        let optional = |first: &Party| Party {
            enabled,
            leaves_committed: false,
            priority: 0,
            is_optional: true,
            writes,
            ..first.clone()
        };
        Ok(listeners.first().map(optional))
    }

    fn new_name(&mut self, written: &Name, receives: bool, is_process: bool) -> Name {
        let mut processes = self.translator.document.automata.iter().flat_map(|automaton| &automaton.process);
        if !receives && processes.any(|own| own.text == written.text) {
            return written.clone();
        }
        let key = (written.text.clone(), receives, is_process);
        if !self.new_names.contains_key(&key) {
            let prefix = if receives { "receiver" } else { "chosen" };
            let name = self.fresh(&Name::new(format!("{prefix}_{}", written.text), &written.span));
            self.new_names.insert(key.clone(), name);
        }
        self.new_names[&key].clone()
    }
}

/// The formula that says that the two agree on the channel's subscript, and are not one and the same.
pub fn answers(sender: &Party, receiver: &Party) -> Expr {
    let subscript = |party: &Party| party.sync.as_ref()?.subscript.clone();
    let mut conditions = Vec::new();
    if let (Some(sent), Some(awaited)) = (subscript(sender), subscript(receiver)) {
        conditions.push(sent.infix(Operator::Eq, awaited));
    }
    if let (Some(one), Some(other)) = (&sender.own, &receiver.own)
        && sender.automaton == receiver.automaton
    {
        conditions.push(differ(one, other));
    }
    tree::all(conditions, &receiver.enabled.span)
}

/// The formula that says that one of `listeners` can receive from `sender`.
pub fn hears(sender: &Party, listeners: &[Party]) -> Expr {
    let span = &sender.enabled.span;
    let can_receive = |listener: &Party| tree::all([listener.enabled.clone(), answers(sender, listener)], span);
    Expr::any(listeners.iter().map(can_receive), span)
}

pub fn differ(one: &Name, other: &Name) -> Expr {
    tree::named(one).infix(Operator::Ne, tree::named(other))
}
