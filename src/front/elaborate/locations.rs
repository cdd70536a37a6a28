//! Locations, with their invariants, stops and flows.

use super::flows::require_affine;
use super::{Checked, Elaborator};
use crate::front::syntax::ast::{self, Automaton, Document, Location, Urgency};
use crate::front::syntax::expr::Expr;
use crate::logic::{Op, Sort, Term};
use crate::model::{self, Fact, Flow, VariableId};

/// Flows outside any location, each with the variables that it governs.
type Defaults = Vec<(Flow, Vec<VariableId>)>;

impl<'a> Elaborator<'a> {
    pub(super) fn locations(&mut self, document: &'a Document) -> Checked<()> {
        // Flows come first, as they decide which variables are continuous.
        let mut defaults = self.default_flows(&document.flows)?;
        for (position, automaton) in document.automata.iter().enumerate() {
            defaults.extend(self.scoped(|this| this.declare_locations(position, automaton))?);
        }
        for (flow, governed) in defaults {
            if !self.is_incomplete() {
                self.attempt(|this| this.require_replaced_whole(&flow, &governed))?;
            }
            let condition = Term::all(governed.iter().map(|&id| self.model.is_ungoverned(id))).and(&flow.condition);
            self.model.flows.push(Flow { condition, ..flow });
        }
        for position in 0..self.model.flows.len() {
            self.attempt(|this| require_affine(&this.model, &this.model.flows[position]))?;
        }
        for (position, automaton) in document.automata.iter().enumerate() {
            self.scoped(|this| this.restrict_locations(position, automaton))?;
        }
        Ok(())
    }

    fn declare_locations(&mut self, position: usize, automaton: &'a Automaton) -> Checked<Defaults> {
        self.enter(position, automaton);
        let mut defaults = self.default_flows(&automaton.flows)?;
        for (flow, _) in &mut defaults {
            flow.condition = self.runs(position, &Term::bound(model::OWN)).and(&flow.condition);
        }
        let place = self.model.variables[self.model.automata[position].location].read(self.scope.own.clone());
        let mut starts = Vec::new();
        for (k, Location { name, initial, flows, .. }) in automaton.locations.iter().enumerate() {
            let occupied = place.equals(&Term::member(place.sort(), k));
            starts.extend(initial.then(|| occupied.clone()));
            let flows = self.flows(flows)?;
            for (flow, _) in flows.others {
                self.model.flows.push(Flow { condition: occupied.and(&flow.condition), ..flow });
            }
            self.model.automata[position].locations.push(model::Location {
                name: name.text.clone(),
                span: name.span.clone(),
                occupied,
                invariants: Vec::new(),
                stops: Vec::new(),
                flows: flows.rates.into_iter().map(|(id, rate, _)| (id, rate)).collect(),
            });
        }
        // That there is none was reported when the automaton was declared.
        let Some(first) = automaton.locations.iter().find(|location| location.initial) else { return Ok(defaults) };
        self.note_given(self.model.automata[position].location, starts.len() == 1);
        let formula = self.encoded(Term::any(starts).closed(), &first.name.span)?;
        self.model.initial.push(Fact { formula, span: first.name.span.clone() });
        Ok(defaults)
    }

    fn restrict_locations(&mut self, position: usize, automaton: &'a Automaton) -> Checked<()> {
        self.enter(position, automaton);
        for (k, written) in automaton.locations.iter().enumerate() {
            let invariants = self.lasting_conditions(&written.invariants)?;
            let mut stops = self.lasting_conditions(&written.stops)?;
            if written.urgency != Urgency::Ordinary {
                stops.push(Fact { formula: Term::truth(true), span: written.name.span.clone() });
            }
            let location = &mut self.model.automata[position].locations[k];
            location.invariants = invariants;
            location.stops = stops;
        }
        Ok(())
    }

    pub(super) fn lasting_conditions(&mut self, exprs: &'a [Expr]) -> Checked<Vec<Fact>> {
        let mut facts = Vec::new();
        for expr in exprs {
            facts.extend(self.attempt(|this| this.fact(expr).and_then(|fact| this.lasting(fact)))?);
        }
        Ok(facts)
    }

    /// A condition that is watched while time passes: where the state moves in a straight line, so must its comparisons.
    pub(super) fn lasting(&self, fact: Fact) -> Checked<Fact> {
        let bends = |part: &Term| {
            *part.op() == Op::Ite && part.sort() != Sort::Bool && self.model.reads_continuous(&part.args()[0])
        };
        if fact.formula.contains(bends) {
            let error = fact
                .span
                .error("in an invariant or a stop, an `if` that gives a value cannot test a continuous variable");
            return Err(error.with_help("let the `if` choose between two comparisons instead"));
        }
        if fact.formula.has_count()
            && fact.formula.contains(|part| part.is_count() && self.model.reads_continuous(part))
        {
            let message = "in an invariant or a stop, a count that tests a continuous variable can only be compared \
                           with a small whole number";
            return Err(fact.span.error(message));
        }
        if self.model.multiplies_moving(&fact.formula) && !self.model.is_curved() {
            let error = fact.span.error("in an invariant or a stop, continuous variables cannot multiply each other");
            return Err(error.with_help("one factor may flow, as in `x * (1 + rho) <= A`"));
        }
        Ok(fact)
    }

    /// If a location replaced a coupled default for just some of its variables, it would be open what the others do.
    fn require_replaced_whole(&self, default: &Flow, governed: &[VariableId]) -> Checked<()> {
        for location in self.model.locations() {
            let is_replaced = |id: &&VariableId| location.flows.iter().any(|(own, _)| own == *id);
            let replaced = governed.iter().find(is_replaced);
            if let Some((&replaced, &left)) = replaced.zip(governed.iter().find(|id| !is_replaced(id))) {
                let [replaced, left] = [replaced, left].map(|id| &self.model.variables[id].name);
                let error = default.span.error(format!(
                    "this flow couples `{left}` to `{replaced}`, and location `{}` replaces it for `{replaced}` alone",
                    location.name
                ));
                return Err(error.with_help(format!("give `{left}` a flow in that location too")));
            }
        }
        Ok(())
    }

    fn default_flows(&mut self, written: &'a [ast::Flow]) -> Checked<Defaults> {
        let flows = self.flows(written)?;
        for (id, rate, span) in flows.rates {
            if !self.with_default_rate.insert(id) {
                let message = format!("`{}` already has a flow outside any location", self.model.variables[id].name);
                let help = "keep one of the two, or move this one into the locations that it is for";
                self.recover(span.error(message).with_help(help))?;
            }
            self.model.variables[id].rate = rate;
        }
        Ok(flows.others)
    }
}
