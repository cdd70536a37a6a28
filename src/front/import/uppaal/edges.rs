//! Locations and edges.

use itertools::Itertools;

use super::arrays::Writes;
use super::ast::{Edge, Form, Node, State};
use super::channels::Alternative;
use super::division::Quotients;
use super::faults::{Fault, absences};
use super::in_range::Site;
use super::translator::{Instance, Translator};
use super::value::Value;
use crate::base::limits::MAX_UNROLLED;
use crate::front::import::{Imported, tree};
use crate::front::syntax::ast::{Flow, Labelled, Location, Transition};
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
    /// The quotients that it chooses, each with the guard that leaves it one value.
    quotients: Vec<(Name, Expr)>,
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

    /// The conjuncts of an invariant are evaluated in order. One such as `x' == 0` is a flow.
    fn location(&mut self, state: &'a State, name: Name, initial: bool) -> Imported<Location> {
        let mut flows = Vec::new();
        for part in state.invariants.iter().flat_map(Node::conjuncts) {
            match (&part.form, part.operands.as_slice()) {
                (Form::Binary(symbol), [rate, value]) if symbol.text == "==" && matches!(rate.form, Form::Rate) => {
                    let variable = self.pure(&rate.operands[0])?.expr;
                    let value = self.pure(value)?.into_real();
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

    /// Runs the labels of an edge in UPPAAL's order: the guards, the channel, the updates.
    fn run_labels(&mut self, edge: &'a Edge) -> Imported<Labels> {
        self.quotients = self.may_choose(edge).then(|| Quotients { binders: self.binders.len(), chosen: Vec::new() });
        for guard in &edge.guards {
            let formula = self.formula(guard)?;
            self.path.push(formula);
        }
        let syncs = edge.sync.as_ref().map(|sync| self.syncs(sync)).transpose()?;
        let guards = std::mem::take(&mut self.path);
        let guard_faults = self.take_faults();

        // A receiver's updates read what the sender has just written, of which its guards know nothing.
        let of_guards = self.quotients.take_if(|_| edge.receives());
        self.guards = if edge.receives() { Vec::new() } else { guards.clone() };
        for update in &edge.updates {
            self.run(update)?;
        }
        self.guards.clear();
        Ok(Labels {
            guards,
            syncs,
            guard_faults,
            writes: std::mem::take(&mut self.writes),
            update_faults: self.take_faults(),
            quotients: of_guards.or(self.quotients.take()).map(|all| all.chosen).unwrap_or_default(),
        })
    }

    /// A transition for each channel that the edge may use. None can be taken where the edge has a fault.
    pub fn edge(&mut self, edge: &'a Edge, mut transition: Transition) -> Imported<Vec<Transition>> {
        let Labels { guards, syncs, guard_faults, writes, update_faults, quotients } = self.run_labels(edge)?;
        let may_choose = self.may_choose(edge);
        let automaton = self.owner.expect("an edge belongs to an automaton");
        let mut definitions: Vec<Labelled> = Vec::new();
        for (name, definition) in quotients {
            transition.choices.push(tree::variable(name, Vec::new(), "int"));
            definitions.push(definition.into());
        }
        let with_definitions = |transition: &Transition| {
            let mut defined = transition.clone();
            defined.guards.extend(definitions.iter().cloned());
            defined
        };

        self.record(&guard_faults, || {
            let channels = syncs.iter().flatten().map(|alternative| alternative.sync.clone()).collect_vec();
            let transition = Transition { sync: channels.first().cloned(), ..with_definitions(&transition) };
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
            for transition in self.on_channels(with_definitions(&transition), syncs.as_deref())? {
                self.record(&update_faults, || Site::Updates { automaton, transition });
            }
            if may_choose && !edge.receives() {
                transition.guards.extend(absences(&update_faults, &[]).into_iter().map(Into::into));
            } else {
                self.fail_where(Expr::any(update_faults.iter().map(Fault::formula), &edge.span), &mut transition);
            }
        }
        transition.guards.extend(definitions);
        for (cell, value) in writes {
            let span = cell.span.clone();
            transition.updates.push(tree::assignment(cell, value, &span));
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
        let mut copy = Transition { sync: Some(sync.clone()), ..transition.clone() };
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
