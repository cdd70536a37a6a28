//! Locations and edges.

use itertools::Itertools;

use super::ast::{Binding, Edge, Form, Node, State};
use super::division::Quotients;
use super::faults::{Fault, absences};
use super::in_range::Site;
use super::size::Range;
use super::translator::{Entity, Instance, Translator};
use super::value::{Sort, Value};
use crate::base::limits::MAX_UNROLLED;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Flow, Labelled, Location, Sync, Transition};
use crate::front::syntax::expr::{Expr, Kind, Name, Operator};
use crate::logic::Rational;

/// A `select` over more values than this is a choice, and no longer an edge for each value.
const MOST_COPIES: usize = 16;
/// Each selected process that is a mover multiplies the copies of an edge.
const MOST_MOVERS: usize = 3;

impl<'a> Translator<'a> {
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
            let sources = vec![template.location(&edge.source)];
            let target = Some(template.location(&edge.target));
            let transition = Transition { sources, target, ..Transition::empty(&edge.span) };
            let copies = self.inside(scope, |this| this.select(edge, &edge.selects, transition, MAX_UNROLLED))?;
            self.document.automata[automaton].transitions.extend(copies);
        }
        self.check_broadcast_order(&self.document.automata[automaton])?;
        self.owner = None;
        Ok(())
    }

    fn location(&mut self, state: &'a State, name: Name, initial: bool) -> Imported<Location> {
        let mut flows = Vec::new();
        for part in state.invariants.iter().flat_map(Node::conjuncts) {
            match (&part.form, part.operands.as_slice()) {
                (Form::Binary(symbol), [rate, value]) if symbol.text == "==" && matches!(rate.form, Form::Rate) => {
                    let (variable, value) = (self.pure(&rate.operands[0])?.expr, self.pure(value)?.into_real());
                    flows.push(Flow::bounds(variable, Some(value.clone()), Some(value), &part.span));
                }
                _ => {
                    let formula = self.formula(part)?;
                    self.path.push(formula);
                }
            }
        }
        let mut invariants = std::mem::take(&mut self.path);
        let faults = self.take_faults();
        invariants.extend(absences(&faults, &invariants));
        let automaton = self.owner.expect("a location belongs to an automaton");
        self.record(&faults, || Site::Invariant { automaton, location: name.clone() });
        Ok(Location { name, initial, urgency: state.urgency, invariants, stops: Vec::new(), flows })
    }

    /// At most `room` copies of the edge, one for each way to settle `selects`.
    fn select(
        &mut self,
        edge: &'a Edge,
        selects: &'a [Binding],
        mut transition: Transition,
        room: usize,
    ) -> Imported<Vec<Transition>> {
        let Some((Binding { name, of }, rest)) = selects.split_first() else {
            return self.edge(edge, transition);
        };
        let range = self.range(of)?;
        let with = |this: &mut Self, value, transition, room| {
            this.nested(&name.span, |this| {
                this.inside(this.scope, |this| {
                    this.define(name, Entity::Value(value))?;
                    this.select(edge, rest, transition, room)
                })
            })
        };
        let (is_urgent, hears_broadcast) = self.limits_on_choice(edge);
        let most = if is_urgent || hears_broadcast { room } else { room.min(MOST_COPIES) };
        let cases = match (range.values(most), range.id_offset()) {
            (Some(values), _) => {
                values.into_iter().map(|value| (Value::number(value, &name.span), transition.clone())).collect()
            }
            _ if hears_broadcast => {
                let text = "an edge that receives a broadcast can `select` only from a small range of a fixed size";
                return Err(name.span.error(text));
            }
            (_, Some(offset)) if is_urgent && transition.movers.len() < MOST_MOVERS => {
                self.as_mover(name, &offset, transition)?
            }
            _ => vec![(self.choose(name, &range, edge, &mut transition)?, transition)],
        };
        let room = room / cases.len().max(1);
        cases.into_iter().map(|(value, transition)| with(self, value, transition, room)).flatten_ok().collect()
    }

    /// The selected process is one that takes part already, or else one more mover.
    fn as_mover(
        &mut self,
        name: &Name,
        offset: &Rational,
        transition: Transition,
    ) -> Imported<Vec<(Value, Transition)>> {
        let id = |process: &Name| Value { expr: tree::named(process), sort: Sort::Id(offset.clone()) };
        let (mover, mut widened) = (self.bind(name, Range::up_to_processes(Rational::ONE))?, transition.clone());
        widened.movers.push(mover.clone());
        let known = self.own_process().into_iter().chain(&transition.movers);
        Ok(known.map(|process| (id(process), transition.clone())).chain([(id(&mover), widened)]).collect())
    }

    fn choose(&mut self, name: &Name, range: &Range, edge: &Edge, transition: &mut Transition) -> Imported<Value> {
        let span = &name.span;
        let Some(offset) = range.id_offset() else {
            let choice = self.bind(name, range.clone())?;
            let (lower, upper) = (range.lower.to_expr(span), range.upper.to_expr(span));
            let bounds =
                [lower.infix(Operator::Le, tree::named(&choice)), tree::named(&choice).infix(Operator::Le, upper)];
            transition.guards.push(Expr::all(bounds, span).into());
            transition.choices.push(tree::variable(choice.clone(), Vec::new(), "int"));
            return Ok(Value::integer(tree::named(&choice)));
        };
        let process = self.bind(name, Range::up_to_processes(Rational::ONE))?;
        // Movers are distinct, so the selected process can be one only if there is no other.
        if self.own_process().is_none() && edge.sync.is_none() && transition.movers.is_empty() {
            transition.movers.push(process.clone());
        } else {
            transition.guards.push(tree::named(&process).infix(Operator::Ne, Expr::new(Kind::None, [], span)).into());
            transition.choices.push(tree::variable(process.clone(), Vec::new(), "index"));
        }
        Ok(Value { expr: tree::named(&process), sort: Sort::Id(offset) })
    }

    /// A transition for each channel that the edge may use.
    fn edge(&mut self, edge: &'a Edge, mut transition: Transition) -> Imported<Vec<Transition>> {
        let may_choose = self.limits_on_choice(edge) == (false, false);
        let receives = matches!(edge.sync, Some((_, false)));
        self.quotients = may_choose.then(|| Quotients { binders: self.binders.len(), chosen: Vec::new() });
        for guard in &edge.guards {
            let formula = self.formula(guard)?;
            self.path.push(formula);
        }
        let syncs = edge.sync.as_ref().map(|(channel, sends)| self.syncs(channel, *sends)).transpose()?;
        let guards = std::mem::take(&mut self.path);
        let guard_faults = self.take_faults();

        // A receiver's updates read what the sender has just written, of which its guards know nothing.
        let early = self.quotients.take_if(|_| receives);
        self.guards = if receives { Vec::new() } else { guards.clone() };
        edge.updates.iter().try_for_each(|update| self.run(update))?;
        self.guards.clear();
        let update_faults = self.take_faults();

        let mut definitions: Vec<Labelled> = Vec::new();
        for (name, definition) in early.or(self.quotients.take()).into_iter().flat_map(|all| all.chosen) {
            transition.choices.push(tree::variable(name, Vec::new(), "int"));
            definitions.push(definition.into());
        }
        let automaton = self.owner.expect("an edge belongs to an automaton");
        self.record(&guard_faults, || {
            let mut transition = transition.clone();
            transition.guards.extend(definitions.iter().cloned());
            let channels = syncs.iter().flatten().map(|(_, sync)| sync.clone()).collect_vec();
            transition.sync = channels.first().cloned();
            Site::Guard { automaton, transition, channels }
        });

        // On an urgent or a broadcast channel, an edge that is merely disabled would let time or the sender go on.
        let mut invalid = None;
        if !may_choose && !guard_faults.is_empty() {
            let invalid = invalid.insert(transition.clone());
            invalid.guards.push(Expr::any(guard_faults.iter().map(Fault::formula), &edge.span).into());
            self.fail_where(Expr::truth(true, &edge.span), invalid);
        }
        let checks = absences(&guard_faults, &guards);
        transition.guards.extend(guards.into_iter().chain(checks).map(Into::into));
        if !update_faults.is_empty() {
            let mut unchecked = transition.clone();
            unchecked.guards.extend(definitions.iter().cloned());
            for transition in self.on_channels(unchecked, syncs.as_deref())? {
                self.record(&update_faults, || Site::Updates { automaton, transition });
            }
            if may_choose && !receives {
                transition.guards.extend(absences(&update_faults, &[]).into_iter().map(Into::into));
            } else {
                self.fail_where(Expr::any(update_faults.iter().map(Fault::formula), &edge.span), &mut transition);
            }
        }
        transition.guards.extend(definitions);
        for (cell, value) in self.writes.drain(..) {
            let span = cell.span.clone();
            transition.updates.push(tree::assignment(cell, value, &span));
        }
        let variants = [transition].into_iter().chain(invalid);
        variants.map(|variant| self.on_channels(variant, syncs.as_deref())).flatten_ok().collect()
    }

    /// A copy of the transition for each of `syncs`, or just itself if the edge has no channel.
    fn on_channels(&self, transition: Transition, syncs: Option<&[(Expr, Sync)]>) -> Imported<Vec<Transition>> {
        let Some(syncs) = syncs else { return Ok(vec![transition]) };
        syncs.iter().map(|(test, sync)| self.on_channel(&transition, test.clone(), sync.clone())).collect()
    }

    /// The transition on one of its channels, which it uses where `test` holds.
    fn on_channel(&self, transition: &Transition, test: Expr, sync: Sync) -> Imported<Transition> {
        let mut copy = Transition { sync: Some(sync), ..transition.clone() };
        copy.guards.extend(Some(test).filter(|test| !tree::is_true(test)).map(Into::into));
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
            let flag =
                self.variable(&Name::new("range_error", span), &[], None, Value::truth(Expr::truth(false, span)));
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
