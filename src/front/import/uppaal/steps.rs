//! The steps that an edge takes part in, as formulas about the state before them.
//!
//! The elaborator pairs senders with receivers too, but only after the constants have their values. A property has to
//! be stated before that, so that it follows `--set` and can be exported.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lets::Rewritten;
use super::parties::{Party, answers, differ, hears};
use super::store::{Writes, content};
use super::translator::Translator;
use crate::front::import::Imported;
use crate::front::import::tree::{self, Growth};
use crate::front::syntax::ast::{Sync, Transition};
use crate::front::syntax::expr::{Expr, Kind, Name};

/// Edges that are taken together.
#[derive(Clone)]
pub struct Step {
    /// In the order of their updates, so a sender comes first.
    pub parties: Vec<Party>,
    /// What must hold besides the guards of the parties.
    pub conditions: Vec<Expr>,
    /// For a broadcast, the arrays that processes other than the parties may write.
    unseen_writes: Vec<String>,
}

/// Which of a step's updates have run when a formula is evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Those of the parties before the edge in question.
    DuringEdge,
    AfterStep,
}

/// An edge of a translated automaton.
#[derive(Clone, Copy)]
pub struct EdgeOf<'t> {
    pub automaton: usize,
    pub transition: &'t Transition,
}

/// Builds the steps of a translated model, and keeps the names that they need.
pub struct Steps<'t, 'a> {
    pub translator: &'t Translator<'a>,
    /// The names that a new binder or witness may not have.
    pub taken: FxHashSet<String>,
    /// The new name for each name of an edge, by whether the edge receives and whether the name is a process.
    pub new_names: FxHashMap<(String, bool, bool), Name>,
    /// Free parameters that stand for the integers that edges choose. What holds for all their values holds for every
    /// choice, which `.rha` has no quantifier to say.
    pub witnesses: Vec<Name>,
    /// The `let`s that are guards. They read the state before a step, wherever in it they are used.
    pub guards: FxHashSet<String>,
    pub highest_priority: u32,
    pub growth: Growth,
}

impl<'t, 'a> Steps<'t, 'a> {
    pub fn new(translator: &'t Translator<'a>) -> Self {
        let edges = translator.document.automata.iter().flat_map(|automaton| &automaton.transitions);
        Self {
            translator,
            highest_priority: edges.map(|edge| edge.priority).max().unwrap_or(0),
            taken: translator.taken.union(&translator.quantified).cloned().collect(),
            new_names: FxHashMap::default(),
            witnesses: Vec::new(),
            guards: FxHashSet::default(),
            growth: Growth::default(),
        }
    }

    pub fn edges(&self) -> impl Iterator<Item = EdgeOf<'t>> + use<'t, 'a> {
        let automata = self.translator.document.automata.iter().enumerate();
        automata
            .flat_map(|(automaton, one)| one.transitions.iter().map(move |transition| EdgeOf { automaton, transition }))
    }

    /// The steps that `party` takes part in. They differ in all that bears on the value of `formula` at `moment`.
    pub fn with(&mut self, party: &Party, formula: &Expr, moment: Moment) -> Imported<Vec<Step>> {
        let Some(sync) = &party.sync else { return Ok(vec![Step::of(vec![party.clone()], Vec::new())]) };
        let is_broadcast = self.is_broadcast(sync);
        if is_broadcast && sync.sends {
            return match moment {
                Moment::DuringEdge => Ok(vec![Step::of(vec![party.clone()], Vec::new())]),
                Moment::AfterStep => self.broadcasts(party, None, formula, moment),
            };
        }
        let mut steps = Vec::new();
        for edge in self.on_channel(&sync.channel, !sync.sends) {
            if edge.automaton == party.automaton && party.own.is_none() {
                continue;
            }
            let partner = self.party(edge);
            if is_broadcast {
                steps.extend(self.broadcasts(&partner, Some(party), formula, moment)?);
                continue;
            }
            let parties = if sync.sends { vec![party.clone(), partner] } else { vec![partner, party.clone()] };
            let answers = answers(&parties[0], &parties[1]);
            steps.push(Step::of(parties, vec![answers]));
        }
        Ok(steps)
    }

    /// The ways in which `sender`'s broadcast is received, by `receiver` among others.
    fn broadcasts(
        &mut self,
        sender: &Party,
        receiver: Option<&Party>,
        formula: &Expr,
        moment: Moment,
    ) -> Imported<Vec<Step>> {
        // Built from the last receiver back, since what a later one reads makes an earlier one matter.
        let mut read = self.translator.lets.names_in(formula);
        let mut steps = vec![Step::of(Vec::new(), Vec::new())];
        let automata = &self.translator.document.automata;
        let last = match receiver {
            Some(receiver) if moment == Moment::DuringEdge => receiver.automaton,
            _ => automata.len() - 1,
        };
        for automaton in (0..=last).rev() {
            let given = receiver.filter(|receiver| receiver.automaton == automaton);
            let listeners = self.listeners(sender, automaton);
            let writes = listeners.iter().flat_map(|listener| &listener.writes);
            let written =
                writes.clone().filter_map(|write| tree::referent(&write.cell)).map(str::to_owned).collect_vec();
            let matters = written.iter().any(|name| read.contains(name));
            if matters {
                let parts = writes.flat_map(|write| [&write.cell, &write.value]);
                read.extend(parts.flat_map(|part| self.translator.lets.names_in(part)));
            }
            let is_replicated = automata[automaton].process.is_some();
            if is_replicated && !(given.is_some() && moment == Moment::DuringEdge) {
                steps.iter_mut().for_each(|step| step.unseen_writes.extend(written.iter().cloned()));
            }
            if let Some(given) = given {
                steps = steps.iter().map(|step| step.after_receiver(sender, given)).collect();
            } else if matters && let Some(optional) = self.optional_party(sender, &listeners)? {
                steps.iter_mut().for_each(|step| step.parties.insert(0, optional.clone()));
            } else if matters && !is_replicated {
                let deaf = tree::not(hears(sender, &listeners));
                let mut cases = Vec::new();
                for mut step in steps {
                    cases.extend(listeners.iter().map(|listener| step.after_receiver(sender, listener)));
                    step.conditions.push(deaf.clone());
                    cases.push(step);
                }
                let parties = cases.iter().flat_map(|step| &step.parties);
                parties.map(|party| &party.enabled).try_for_each(|enabled| self.growth.count(enabled))?;
                steps = cases;
            }
        }
        steps.iter_mut().for_each(|step| step.parties.insert(0, sender.clone()));
        Ok(steps)
    }

    /// The edges of `automaton` that may receive what `sender` broadcasts. There are none for another kind of edge.
    pub fn listeners(&mut self, sender: &Party, automaton: usize) -> Vec<Party> {
        let Some(sync) = sender.sync.as_ref().filter(|sync| self.is_broadcast(sync)) else { return Vec::new() };
        if sender.automaton == automaton && sender.own.is_none() {
            return Vec::new();
        }
        let edges = self.on_channel(&sync.channel, false);
        edges.into_iter().filter(|edge| edge.automaton == automaton).map(|edge| self.party(edge)).collect()
    }

    /// The formula that says that `automaton`, or this process of it, takes no part in the step.
    pub fn stands_by(&mut self, step: &Step, automaton: usize, process: Option<&Name>) -> Expr {
        let sender = &step.parties[0];
        let span = &sender.enabled.span;
        let listeners = self.listeners(sender, automaton);
        let mut hears = hears(sender, &listeners);
        if let Some(own) = listeners.first().and_then(|listener| listener.own.clone()) {
            hears = tree::substitute(&hears, &[own], &Vec::from_iter(process.map(tree::named)));
        }
        let mut conditions = vec![tree::not(hears)];
        for party in step.parties.iter().filter(|party| party.automaton == automaton && !party.is_optional) {
            conditions.push(match party.own.as_ref().zip(process) {
                Some((own, process)) => differ(own, process),
                None => Expr::truth(false, span),
            });
        }
        tree::all(conditions, span)
    }

    /// The formula that says that the step can be taken, but for the invariants after it.
    pub fn enabled(&mut self, step: &Step) -> Expr {
        let span = &step.parties[0].enabled.span;
        let mut conditions = step.parties.iter().map(|party| party.enabled.clone()).collect_vec();
        conditions.extend(step.conditions.iter().cloned());
        conditions.push(self.respects_commitment(step));
        conditions.push(self.is_not_outranked(step));
        tree::all(conditions, span)
    }

    pub fn on_channel(&self, channel: &Name, sends: bool) -> Vec<EdgeOf<'t>> {
        let is_wanted = |sync: &Sync| sync.sends == sends && sync.channel.text == channel.text;
        self.edges().filter(|edge| edge.transition.sync.as_ref().is_some_and(is_wanted)).collect()
    }

    pub fn is_broadcast(&self, sync: &Sync) -> bool {
        self.translator.channel_named(&sync.channel.text).is_some_and(|channel| channel.broadcast)
    }

    /// The weakest precondition: what `formula` comes to once the first `updated` parties have run their updates.
    ///
    /// `bystander` is a process of an automaton that is known to receive nothing.
    pub fn before(
        &self,
        step: &Step,
        formula: &Expr,
        updated: usize,
        bystander: Option<(usize, &Name)>,
    ) -> Imported<Expr> {
        let parties = step.parties.iter().filter_map(|party| Some((party.automaton, party.own.as_ref()?)));
        // A process may receive while its companion does something else.
        let replicated = parties.chain(bystander).filter(|(owner, _)| !self.translator.companions.contains_key(owner));
        let known = replicated.map(|(_, process)| tree::named(process)).collect_vec();
        let is_unseen = |cell: &&Expr| {
            tree::referent(cell).is_some_and(|name| step.unseen_writes.iter().any(|array| array == name))
                && !cell.operands.first().is_some_and(|process| known.iter().any(|one| tree::same(one, process)))
        };
        let mut formula = formula.clone();
        for party in step.parties[..updated].iter().rev() {
            if !step.unseen_writes.is_empty()
                && let Some(cell) = self.translator.lets.references([&formula]).iter().find(is_unseen)
            {
                return Err(cell.span.error(format!(
                    "on line {}, a range depends on what other processes write as they receive a broadcast",
                    cell.span.line()
                )));
            }
            formula = self.through(&party.writes, &formula, &mut Rewritten::default())?;
        }
        self.growth.admit(formula)
    }

    /// `expr` after `writes`, in terms of the state before them.
    fn through(&self, writes: &Writes, expr: &Expr, done: &mut Rewritten) -> Imported<Expr> {
        if writes.is_empty() || tree::referent(expr).is_some_and(|name| self.guards.contains(name)) {
            return Ok(expr.clone());
        }
        if let Some(definition) = self.translator.lets.definition(expr) {
            let name = tree::referent(expr).unwrap_or_default();
            if !done.contains_key(name) {
                let after = self.growth.admit(self.through(writes, &definition, done)?)?;
                done.insert(name.to_owned(), self.shared(after));
            }
            return self.growth.admit(done[name].clone());
        }
        let operands: Vec<Expr> =
            expr.operands.iter().map(|operand| self.through(writes, operand, done)).try_collect()?;
        let expr = Expr::new(expr.kind.clone(), operands, &expr.span);
        match expr.kind {
            Kind::Reference(_) => content(writes, &expr, &self.growth),
            _ => Ok(expr),
        }
    }

    /// A name for `expr`, unless it mentions a process or a choice.
    pub fn shared(&self, expr: Expr) -> Expr {
        let Translator { quantified, taken, lets, .. } = self.translator;
        let is_local = |name: &str| quantified.contains(name) || self.taken.contains(name) && !taken.contains(name);
        if tree::parts(&expr).filter_map(tree::referent).any(is_local) { expr } else { lets.name(expr) }
    }

    /// Counts a formula against the limits on size.
    pub fn admit(&self, formula: Expr) -> Imported<Expr> {
        self.growth.admit(formula)
    }
}

impl Step {
    fn of(parties: Vec<Party>, conditions: Vec<Expr>) -> Self {
        Self { parties, conditions, unseen_writes: Vec::new() }
    }

    /// The same step, with one more receiver ahead of its own.
    fn after_receiver(&self, sender: &Party, receiver: &Party) -> Self {
        let mut step = self.clone();
        step.parties.insert(0, receiver.clone());
        step.conditions.push(answers(sender, receiver));
        step
    }
}
