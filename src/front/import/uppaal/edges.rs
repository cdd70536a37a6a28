//! Locations and edges.

use itertools::Itertools;

use super::ast::{Edge, Form, Node, State};
use super::channels::Alternative;
use super::faults::{Fault, absences};
use super::in_range::Site;
use super::store::Writes;
use super::translator::{Entity, Instance, Translator};
use super::value::Value;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Flow, Location, Transition};
use crate::front::syntax::expr::{Expr, Name};

/// What the labels of an edge come to.
struct Labels {
    guards: Vec<Expr>,
    /// `None` if it has no channel.
    syncs: Option<Vec<Alternative>>,
    /// Those of the channel's subscripts too.
    guard_faults: Vec<Fault>,
    writes: Writes,
    update_faults: Vec<Fault>,
    /// No state satisfies its guards.
    is_dead: bool,
}

impl<'a> Translator<'a> {
    /// Gives an automaton its template's locations and edges.
    pub fn fill(&mut self, Instance { automaton, template, scope }: Instance<'a>) -> Imported<()> {
        let initial = &template.initial;
        if template.states.iter().all(|state| state.name.text != initial.text) {
            return Err(initial.span.error(format!("there is no location `{}`", initial.text)));
        }
        self.owner = Some(automaton);
        for state in &template.states {
            let is_initial = state.name.text == initial.text;
            let location =
                self.inside(scope, |this| this.location(state, template.location(&state.name), is_initial))?;
            self.document.automata[automaton].locations.push(location);
        }
        for edge in &template.edges {
            self.start_afresh();
            let sources = vec![template.location(&edge.source)];
            let target = Some(template.location(&edge.target));
            let transition =
                Transition { sources, target, priority: self.priority(None), ..Transition::empty(&edge.span) };
            let copies =
                self.inside(scope, |this| this.select(edge, &edge.selects, transition, this.most_unrolled()))?;
            self.document.automata[automaton].transitions.extend(copies);
        }
        self.check_broadcast_order(&self.document.automata[automaton])?;
        self.owner = None;
        Ok(())
    }

    /// Puts the conjuncts of an invariant on the path, in order. One such as `x' == 0` goes to `flows`.
    fn invariant(&mut self, node: &'a Node, flows: &mut Vec<Flow>) -> Imported<()> {
        let is_rate = |node: &Node| matches!(node.form, Form::Rate);
        for part in node.conjuncts() {
            match (&part.form, part.operands.as_slice()) {
                (Form::Binary(symbol), [a, b]) if symbol.text == "==" && (is_rate(a) || is_rate(b)) => {
                    let [rate, value] = if is_rate(a) { [a, b] } else { [b, a] };
                    let variable = self.pure(&rate.operands[0])?.expr;
                    let value = self.pure(value)?.into_real();
                    flows.push(Flow::bounds(variable, Some(value.clone()), Some(value), &part.span));
                }
                (Form::Quantified(word, binding), [body]) if word == "forall" && body.parts().any(is_rate) => {
                    let values = self.range(&binding.of)?.values(self.most_unrolled());
                    for value in
                        values.ok_or_else(|| part.span.error("rates are given only over a small, fixed range"))?
                    {
                        self.inside(self.scope, |this| {
                            this.define(&binding.name, Entity::Value(Value::number(value, &part.span)))?;
                            this.nested(&part.span, |this| this.invariant(body, flows))
                        })?;
                    }
                }
                _ => {
                    let formula = self.formula(part)?;
                    self.pass_test(formula);
                }
            }
        }
        Ok(())
    }

    fn location(&mut self, state: &'a State, name: Name, initial: bool) -> Imported<Location> {
        self.start_afresh();
        let mut flows = Vec::new();
        for invariant in &state.invariants {
            self.invariant(invariant, &mut flows)?;
        }
        let mut invariants = std::mem::take(&mut self.path);
        let faults = self.take_faults();
        invariants.extend(absences(&faults, &invariants));
        let automaton = self.owner.expect("a location belongs to an automaton");
        self.record(&faults, || Site::Invariant { automaton, location: name.clone() });
        Ok(Location { name, initial, urgency: state.urgency, invariants, stops: Vec::new(), flows })
    }

    /// Runs the labels of an edge in UPPAAL's order: the guards, the channel, the updates.
    fn run_labels(&mut self, edge: &'a Edge) -> Imported<Labels> {
        self.start_afresh();
        for guard in &edge.guards {
            let formula = self.formula(guard)?;
            self.pass_test(formula);
        }
        let syncs = edge.sync.as_ref().map(|sync| self.syncs(sync)).transpose()?;
        let guards = std::mem::take(&mut self.path);
        let guard_faults = self.take_faults();

        // A receiver's updates read what the sender has just written, of which its guards know nothing.
        let is_dead = self.store.is_dead && guard_faults.is_empty();
        if edge.receives() {
            self.store.facts = Default::default();
        }
        self.guards = if edge.receives() { Vec::new() } else { guards.clone() };
        for update in &edge.updates {
            self.run(update)?;
        }
        self.guards.clear();
        Ok(Labels {
            guards,
            syncs,
            guard_faults,
            writes: std::mem::take(&mut self.store).writes,
            update_faults: self.take_faults(),
            is_dead,
        })
    }

    /// A transition for each channel that the edge may use. None can be taken where the edge has a fault.
    pub fn edge(&mut self, edge: &'a Edge, mut transition: Transition) -> Imported<Vec<Transition>> {
        let Labels { guards, syncs, guard_faults, writes, update_faults, is_dead } = self.run_labels(edge)?;
        if is_dead && self.reading.is_flat() {
            return Ok(Vec::new());
        }
        let may_choose = self.may_choose(edge);
        let automaton = self.owner.expect("an edge belongs to an automaton");
        self.record(&guard_faults, || {
            let channels = syncs.iter().flatten().map(|alternative| alternative.sync.clone()).collect_vec();
            let transition = Transition { sync: channels.first().cloned(), ..transition.clone() };
            Site::Guard { automaton, transition, channels }
        });
        // On an urgent or a broadcast channel, an edge that is merely disabled would let time or the sender go on.
        let mut invalid = None;
        if !may_choose && !guard_faults.is_empty() {
            let mut failing = transition.clone();
            failing.guards.push(Expr::any(guard_faults.iter().map(Fault::formula), &edge.span).into());
            self.fail_where(Expr::truth(true, &edge.span), &mut failing);
            invalid = Some(failing);
        }
        let checks = absences(&guard_faults, &guards);
        transition.guards.extend(guards.into_iter().chain(checks).map(Into::into));

        if !update_faults.is_empty() {
            for transition in self.on_channels(transition.clone(), syncs.as_deref())? {
                self.record(&update_faults, || Site::Updates { automaton, transition });
            }
            if may_choose && !edge.receives() {
                transition.guards.extend(absences(&update_faults, &[]).into_iter().map(Into::into));
            } else {
                self.fail_where(Expr::any(update_faults.iter().map(Fault::formula), &edge.span), &mut transition);
            }
        }
        for write in writes {
            transition.updates.push(tree::assignment(write.cell.clone(), write.value.clone(), &write.cell.span));
        }
        let variants = [transition].into_iter().chain(invalid);
        variants.map(|variant| self.on_channels(variant, syncs.as_deref())).flatten_ok().collect()
    }

    /// A copy of the transition for each of `syncs`, or just itself if the edge has no channel.
    fn on_channels(&self, transition: Transition, syncs: Option<&[Alternative]>) -> Imported<Vec<Transition>> {
        let Some(syncs) = syncs else { return Ok(vec![transition]) };
        syncs.iter().map(|alternative| self.on_channel(&transition, alternative)).collect()
    }

    /// The transition on one of its channels.
    fn on_channel(&self, transition: &Transition, Alternative { test, sync }: &Alternative) -> Imported<Transition> {
        let mut copy =
            Transition { sync: Some(sync.clone()), priority: self.priority(Some(&sync.channel)), ..transition.clone() };
        if !tree::is_true(test) {
            copy.guards.push(test.clone().into());
        }
        let formulas = copy.guards.iter().map(|guard| &guard.formula);
        for expr in formulas.chain(copy.updates.iter().flat_map(|update| &update.value)) {
            self.growth.count(expr)?;
        }
        Ok(copy)
    }

    /// Leaves the edge enabled, but rules out its step where `fault` holds: it sets a flag that its target forbids.
    fn fail_where(&mut self, fault: Expr, transition: &mut Transition) {
        let owner = self.owner.expect("an edge belongs to an automaton");
        let span = &transition.span;
        if !self.error_flags.contains_key(&owner) {
            let initial = Value::truth(Expr::truth(false, span));
            let flag = self.variable(&Name::new("range_error", span), &[], None, initial);
            self.error_flags.insert(owner, flag.expr);
        }
        let flag = &self.error_flags[&owner];
        transition.updates.push(tree::assignment(flag.clone(), fault, span));
        let forbidden = tree::not(flag.clone());
        for location in &mut self.document.automata[owner].locations {
            let is_target = transition.target.as_ref().is_some_and(|target| target.text == location.name.text);
            if is_target && !location.invariants.iter().any(|invariant| tree::same(invariant, &forbidden)) {
                location.invariants.push(forbidden.clone());
            }
        }
    }
}
